#include "api/audit.h"

#include "cluster/launch.h"
#include "plan/query/first_query.h"

enum { BILLION = 1000000000 };

/* Digits past the seventh decimal place are refused, so the comparison is exact. */
static bool parse_percentage(const char *text, uint64_t *parts_per_billion) {
    const size_t whole = strspn(text, "0123456789");
    const char *fraction = text + whole + (text[whole] == '.');
    const size_t places = strspn(fraction, "0123456789");
    if (!whole || whole > 3 || places > 7 || strcmp(fraction + places, "%") != 0)
        return false;
    *parts_per_billion = 0;
    for (size_t i = 0; i < whole + 7; i++) {
        const int digit = i < whole ? text[i] : i - whole < places ? fraction[i - whole] : '0';
        *parts_per_billion = *parts_per_billion * 10 + (uint64_t)(digit - '0');
    }
    return *parts_per_billion <= BILLION;
}

tn_status tn_audit_new(tn_arena *arena, bool is_asked, const char *min_match,
                       tn_plan_options *options, tn_audit **audit) {
    *audit = NULL;
    if (!is_asked && !min_match)
        return TN_OK;
    TN_NEW(*audit, arena, 1);
    **audit = (tn_audit){arena, is_asked, .min_match = min_match};
    if (min_match && !parse_percentage(min_match, &(*audit)->least_rate))
        return tn_invalid(
            arena->cx, "--min-match takes a percentage up to 100%%, such as 99%% or 99.5%%, not %s",
            tn_show(tn_bytes_of(min_match)).text);
    options->is_audited = is_asked;
    return tn_allow_first_queries(arena, options);
}

static tn_status count_join(tn_audit *audit, tn_arena *arena, const tn_plan *plan,
                            tn_audit_query *query) {
    tn_plan *counting;
    TN_TRY(tn_audit_plan_new(arena, plan, query, &counting));
    if (!query->join_count || query->join.obstacle)
        return TN_OK;
    return tn_journal_replays(arena->cx->journal) ? tn_plan_launch(counting)
                                                  : audit->launch(audit->host, counting);
}

/* The user's own plan gives the warnings about its inputs, so the audit's are dropped. */
static tn_status count_silently(tn_audit *audit, const tn_plan *plan, tn_audit_query *query) {
    tn_context *cx = audit->arena->cx;
    const __typeof__(cx->notify) notify = cx->notify;
    const size_t notice_count = cx->notice_count;
    tn_arena arena;
    tn_arena_init(&arena, cx);
    cx->notify = NULL;
    const tn_status status = count_join(audit, &arena, plan, query);
    cx->notify = notify;
    cx->notice_count = notice_count;
    tn_arena_release(&arena);
    return status;
}

/* The audit reads rows that the query's own filters may spare it, and those may have faults. */
static tn_status note_failure(tn_audit *audit, tn_audit_query *query, tn_status status) {
    tn_context *cx = audit->arena->cx;
    if (status == TN_OK || audit->min_match || !query->join.condition || cx->may_pass)
        return status;
    char message[TN_MESSAGE_SIZE];
    snprintf(message, sizeof message, "%s", tn_context_message(cx));
    if (!tn_context_recover(cx))
        return status;
    query->join.obstacle = tn_arena_printf(audit->arena, "%s", message);
    return tn_check(cx);
}

static bool falls_short(const tn_audit *audit, const tn_audited_join *join) {
    return (tn_int128)join->sides[0].tallies[TN_MATCHED].rows * BILLION <
           (tn_int128)join->sides[0].rows * audit->least_rate;
}

/* The journal tells a task which join it audits, from 1, or 0 for the user's own plan. */
static tn_status keep_query(tn_journal *journal, tn_audit_query *query) {
    query->number = tn_journal_number(journal, query->number + 1) - 1;
    if (query->number != SIZE_MAX)
        TN_KEEP(journal, query->skips_near_misses);
    return tn_check(query->arena->cx);
}

static tn_status submit(tn_audit *audit, const tn_plan *plan, tn_audit_query *query) {
    tn_journal *journal = audit->arena->cx->journal;
    const size_t journal_size = journal ? journal->recorded.size : 0;
    TN_TRY(keep_query(journal, query));
    TN_TRY(note_failure(audit, query, count_silently(audit, plan, query)));
    if (journal)
        journal->recorded.size = journal_size;
    return TN_OK;
}

static tn_status check_min_match(tn_audit *audit) {
    tn_context *cx = audit->arena->cx;
    if (audit->min_match && !audit->count)
        return tn_invalid(cx, "--min-match cannot count this kind of join");
    for (size_t i = 0; audit->min_match && i < audit->count; i++) {
        const tn_audited_join *join = &audit->joins[i];
        const tn_audited_side *first = &join->sides[0];
        const uint64_t matched = first->tallies[TN_MATCHED].rows;
        if (join->obstacle)
            return tn_invalid(cx, "--min-match cannot count this join: %s", join->obstacle);
        if (!falls_short(audit, join))
            continue;
        audit->falls_short = true;
        return tn_fail(cx, "--min-match %s: only %s of the rows of %s match in %s (%s of %s)",
                       audit->min_match, tn_show_match_rate(first).text, first->name,
                       join->sides[1].name, tn_show_count(matched).text,
                       tn_show_count(first->rows).text);
    }
    return TN_OK;
}

/* --min-match alone looks for near misses only when it has a failure to explain. */
tn_status tn_audit_run(tn_audit *audit, const tn_plan *plan, bool *is_done) {
    tn_journal *journal = audit->arena->cx->journal;
    tn_audit_query query = {.arena = audit->arena};
    if (tn_journal_replays(journal)) {
        TN_TRY(keep_query(journal, &query));
        *is_done = query.number != SIZE_MAX;
        return *is_done ? count_silently(audit, plan, &query) : TN_OK;
    }
    do {
        query =
            (tn_audit_query){audit->arena, audit->count,
                             .skips_near_misses = !audit->is_asked && !audit->wants_near_misses};
        TN_TRY(submit(audit, plan, &query));
        if (query.skips_near_misses && falls_short(audit, &query.join) &&
            audit->explains_shortfall) {
            query.skips_near_misses = false;
            TN_TRY(submit(audit, plan, &query));
        }
        if (query.join_count)
            TN_APPEND(audit->arena, audit->joins, audit->count, query.join);
    } while (audit->count < query.join_count);
    query.number = SIZE_MAX;
    TN_TRY(keep_query(journal, &query));
    return check_min_match(audit);
}
