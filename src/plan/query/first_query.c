#include "plan/query/first_query.h"

#include "engine/output/typing.h"
#include "engine/row_collector.h"
#include "format/pipe_copies.h"

typedef struct answer {
    struct answer *earlier;
    const void *identity;
    tn_value *texts;
    tn_type *types;
    size_t count;
} answer;

/* Shared by a statement's plans: those of its first queries, and those of its restarts. */
struct tn_first_answers {
    tn_arena *arena;
    answer *latest;
};

typedef struct {
    tn_row_collector collector;
    const tn_first_query *query;
    tn_arena *arena; /* of the answer */
    answer *answer;
    bool surveys_types;
    tn_result_types types;
} run;

tn_status tn_allow_first_queries(tn_arena *arena, tn_plan_options *options) {
    if (options->first_answers)
        return TN_OK;
    TN_NEW(options->first_answers, arena, 1);
    if (!(options->first_answers->arena = tn_arena_child(arena)))
        return TN_FAILED;
    return tn_pipe_copies_new(arena, &options->pipe_copies);
}

static tn_status collect(tn_row_collector *collector, const tn_batch *batch, size_t row) {
    const run *r = TN_OWNER(collector, run, collector);
    tn_value text = batch->columns->cells[row];
    TN_TRY(tn_value_keep(&text, r->arena));
    TN_APPEND(r->arena, r->answer->texts, r->answer->count, text);
    return TN_OK;
}

static tn_status plan_again(const tn_plan *plan, const tn_plan_options *options, tn_plan **again);

static tn_status plan_run(run *r, tn_arena *arena, const tn_plan_options *options, tn_plan **plan) {
    TN_TRY(r->query->plan(r->query, arena, options, plan));
    (*plan)->replan = plan_again;
    (*plan)->subject = r;
    (*plan)->local = &r->collector.stage;
    *r->answer = (answer){.identity = r->query->identity};
    if (!r->surveys_types)
        return TN_OK;
    TN_TRY(tn_result_types_init(&r->types, arena, &(*plan)->layout.schema, NULL));
    return tn_type_survey_new(arena, &r->types, &(*plan)->local);
}

static tn_status plan_again(const tn_plan *plan, const tn_plan_options *options, tn_plan **again) {
    return plan_run((run *)plan->subject, plan->arena, options, again);
}

static tn_status execute(run *r, tn_arena *arena, const tn_plan_options *outer) {
    const tn_plan_options options = {.run = outer->run,
                                     .output.format =
                                         "jsonl", /* so that no fields travel as a span */
                                     .is_one_of_many = true,
                                     .first_answers = outer->first_answers,
                                     .pipe_copies = outer->pipe_copies};
    tn_plan *plan;
    tn_schema narrowest;
    TN_TRY(plan_run(r, arena, &options, &plan));
    TN_TRY(tn_plan_execute(plan));
    if (!r->surveys_types)
        return TN_OK;
    TN_TRY(tn_result_types_schema(&r->types, arena, &narrowest));
    for (size_t c = 0; c < narrowest.count; c++) {
        const tn_type type = narrowest.columns[c].type;
        TN_APPEND(r->arena, r->answer->types, r->answer->count,
                  (tn_type){type.kind, .precision = type.precision, .scale = type.scale});
    }
    return TN_OK;
}

/* A task gets an empty answer, which the journal fills. */
static tn_status ask(tn_planner *p, const tn_first_query *query, bool surveys_types,
                     answer **found) {
    struct tn_first_answers *answers = p->plan->options.first_answers;
    tn_context *cx = p->arena->cx;
    for (*found = answers->latest; *found; *found = (*found)->earlier)
        if ((*found)->identity == query->identity)
            return TN_OK;
    TN_NEW(*found, answers->arena, 1);
    if (tn_journal_replays(cx->journal))
        return TN_OK;

    run r = {.query = query, answers->arena, *found, .surveys_types = surveys_types};
    tn_row_collector_init(&r.collector, collect);
    tn_journal *journal = cx->journal;
    const tn_role role = cx->site.role;
    tn_arena arena;
    tn_arena_init(&arena, cx);
    if (journal) {
        cx->journal = NULL;
        cx->site.role = TN_LOCAL_RUN;
    }
    const tn_status status = execute(&r, &arena, &p->plan->options);
    tn_arena_release(&arena);
    if (journal) {
        cx->journal = journal;
        cx->site.role = role;
    }
    (*found)->earlier = answers->latest;
    answers->latest = *found;
    return status;
}

tn_status tn_first_query_texts(tn_planner *p, const tn_first_query *query, tn_exprs *texts) {
    tn_journal *journal = p->arena->cx->journal;
    answer *found;
    TN_TRY(ask(p, query, false, &found));
    for (size_t i = 0, count = tn_journal_count(journal, found->count); i < count; i++) {
        tn_value text = i < found->count ? found->texts[i] : (tn_value){0};
        const tn_expr *literal;
        if (tn_journal_number(journal, text.kind != TN_NULL))
            text = tn_value_of_bytes(TN_STRING, tn_journal_bytes(journal, tn_value_bytes(&text)));
        TN_TRY(tn_expr_literal(&p->builder, text, &literal));
        TN_TRY(tn_exprs_add(p, texts, literal));
    }
    return tn_check(p->arena->cx);
}

tn_status tn_first_query_types(tn_planner *p, const tn_first_query *query, tn_type *types,
                               size_t count) {
    tn_journal *journal = p->arena->cx->journal;
    answer *found;
    TN_TRY(ask(p, query, true, &found));
    for (size_t c = 0; c < count; c++) {
        types[c] = c < found->count ? found->types[c] : (tn_type){.kind = TN_TEXT};
        types[c].kind = tn_journal_index(journal, types[c].kind, TN_MAP + 1);
        TN_KEEP(journal, types[c].precision);
        TN_KEEP(journal, types[c].scale);
    }
    return tn_check(p->arena->cx);
}
