/* A join of two inputs knows its unmatched rows anyway. Otherwise there is a census: each input's
 * keys are copied, as they pass, to a grouping that counts every key's rows in every input. */
#include "plan/join_checks.h"

#include <stdio.h>

#include "engine/reservation.h"
#include "ops/aggregates/states.h"
#include "ops/grouping.h"

/* Keys that are looked at in search of distinct examples. */
enum { MOST_CANDIDATES = 4096 };

struct tn_join_checks {
    tn_context *cx;
    const char *rule;
    bool counts_unmatched;
    const tn_join_chain *chain;
    tn_unmatched *unmatched; /* by input */
    tn_join_observer observer;
    tn_reducer *census;       /* may be NULL */
    const tn_pipeline *entry; /* to the census */
    tn_stage verdict;
    pthread_mutex_t lock;
    size_t *candidates; /* by input */
};

static bool must_be_unique(const tn_join_checks *checks, size_t input) {
    return checks->rule && checks->rule[input ? 2 : 0] == '1';
}

static void add_example(tn_unmatched *unmatched, tn_shown key) {
    for (size_t i = 0; i < unmatched->example_count; i++)
        if (strcmp(unmatched->examples[i].text, key.text) == 0)
            return;
    unmatched->examples[unmatched->example_count++] = key;
}

static void report(tn_join_checks *checks, size_t input, uint64_t rows, const tn_value *keys,
                   size_t count) {
    tn_unmatched *unmatched = &checks->unmatched[input];
    pthread_mutex_lock(&checks->lock);
    unmatched->rows += rows;
    count = checks->chain->key_parts ? count : 0;
    if (!checks->chain->key_parts) /* there is no key to show */
        count = 0;
    for (size_t i = 0; i < count && unmatched->example_count < TN_UNMATCHED_EXAMPLES &&
                       checks->candidates[input]++ < MOST_CANDIDATES;
         i++)
        add_example(unmatched, tn_key_show(checks->chain->key_parts, &keys[i]));
    pthread_mutex_unlock(&checks->lock);
}

static void observe(tn_join_observer *observer, bool is_build, const tn_value *keys, size_t count) {
    tn_join_checks *checks = TN_OWNER(observer, tn_join_checks, observer);
    report(checks, checks->chain->probe ^ is_build, count, keys, count);
}

typedef struct {
    tn_stage stage;
    tn_join_checks *checks;
    size_t input;
} tee_stage;

typedef struct {
    tn_local_state local;
    const tee_stage *stage;
    tn_local_state *census;
    tn_batch tallies; /* 1 for this input, 0 for the others, then the key */
} tee_local;

static tn_status push_tee(tn_local_state *local, const tn_batch *batch) {
    tee_local *self = TN_OWNER(local, tee_local, local);
    const tn_value *keys = batch->columns[batch->width - 1].cells;
    tn_value *copies = self->tallies.columns[self->tallies.width - 1].cells;
    size_t count = 0;
    for (size_t i = 0; i < batch->rows; i++) {
        copies[count] = keys[i];
        count += keys[i].kind != TN_NULL;
    }
    if (count < batch->rows)
        report(self->stage->checks, self->stage->input, batch->rows - count, &(tn_value){0}, 1);
    self->tallies.rows = count;
    TN_TRY(tn_push(self->census, &self->tallies));
    return tn_push(local->next, batch);
}

static tn_status end_tee(tn_local_state *local) {
    tn_local_state *census = TN_OWNER(local, tee_local, local)->census;
    return census->end_pipeline(census);
}

static tn_status open_tee(tn_stage *stage, tn_worker *worker, tn_local_state **local) {
    tee_local *self;
    TN_NEW(self, &worker->arena, 1);
    *self = (tee_local){{.push = push_tee, .end_pipeline = end_tee},
                        .stage = TN_OWNER(stage, tee_stage, stage)};
    *local = &self->local;
    const tn_join_checks *checks = self->stage->checks;
    const size_t inputs = checks->chain->count, rows = worker->run->batch_rows;
    TN_TRY(tn_batch_init(&self->tallies, &worker->arena, inputs + 1, rows));
    for (size_t c = 0; c < inputs; c++)
        for (size_t i = 0; i < rows; i++)
            self->tallies.columns[c].cells[i] = tn_value_of_integer(c == self->stage->input);
    return checks->entry->stage->open(checks->entry->stage, worker, &self->census);
}

typedef struct {
    tn_local_state local;
    tn_join_checks *checks;
} verdict_local;

static uint64_t rows_of(const tn_batch *tallies, size_t input, size_t row) {
    return (uint64_t)tallies->columns[input].cells[row].integer;
}

static tn_status check_unique(const tn_join_checks *checks, size_t input, const tn_batch *tallies) {
    const tn_value *keys = tallies->columns[tallies->width - 1].cells;
    for (size_t row = 0; row < tallies->rows; row++)
        if (rows_of(tallies, input, row) > 1)
            return tn_fail(checks->cx, "--validate %s: the key %s is repeated in %s, on %s rows",
                           checks->rule, tn_key_show(checks->chain->key_parts, &keys[row]).text,
                           checks->chain->sides[input].name,
                           tn_show_count(rows_of(tallies, input, row)).text);
    return TN_OK;
}

static bool is_only_in(const tn_batch *tallies, size_t input, size_t row) {
    bool is = rows_of(tallies, input, row) > 0;
    for (size_t other = 0; is && other + 1 < tallies->width; other++)
        is = other == input || !rows_of(tallies, other, row);
    return is;
}

static void count_unmatched(tn_join_checks *checks, size_t input, const tn_batch *tallies) {
    tn_value keys[TN_MOST_BATCH_ROWS];
    size_t count = 0;
    uint64_t rows = 0;
    for (size_t row = 0; row < tallies->rows; row++) {
        if (is_only_in(tallies, input, row)) {
            keys[count++] = tallies->columns[tallies->width - 1].cells[row];
            rows += rows_of(tallies, input, row);
        }
    }
    if (count)
        report(checks, input, rows, keys, count);
}

static tn_status push_verdict(tn_local_state *local, const tn_batch *tallies) {
    tn_join_checks *checks = TN_OWNER(local, verdict_local, local)->checks;
    for (size_t input = 0; input < checks->chain->count; input++) {
        if (must_be_unique(checks, input))
            TN_TRY(check_unique(checks, input, tallies));
        if (checks->counts_unmatched)
            count_unmatched(checks, input, tallies);
    }
    return TN_OK;
}

static tn_status open_verdict(tn_stage *stage, tn_worker *worker, tn_local_state **local) {
    verdict_local *self;
    TN_NEW(self, &worker->arena, 1);
    *self = (verdict_local){{.push = push_verdict}, TN_OWNER(stage, tn_join_checks, verdict)};
    *local = &self->local;
    return TN_OK;
}

tn_status tn_join_checks_new(tn_arena *arena, const char *rule, bool counts_unmatched,
                             tn_join_checks **checks) {
    if (rule &&
        (strlen(rule) != 3 || !strchr("1mM", rule[0]) || rule[1] != ':' || !strchr("1mM", rule[2])))
        return tn_invalid(arena->cx, "--validate takes 1:1, m:1 or 1:m, not %s",
                          tn_show(tn_bytes_of(rule)).text);
    TN_NEW(*checks, arena, 1);
    **checks = (tn_join_checks){.cx = arena->cx,
                                .rule = rule,
                                .counts_unmatched = counts_unmatched,
                                .observer = {observe, .wants_build_rows = true},
                                .verdict.open = open_verdict,
                                .lock = PTHREAD_MUTEX_INITIALIZER};
    return TN_OK;
}

bool tn_join_checks_validate(const tn_join_checks *checks) {
    return checks->rule;
}

static tn_status make_tee(const tn_operator *op, tn_arena *arena, tn_stage **stage) {
    tee_stage *tee;
    TN_NEW(tee, arena, 1);
    *tee = *(const tee_stage *)op->def;
    *stage = &tee->stage;
    return TN_OK;
}

/* One process must see all the rows of a key, as it must for the join. */
static tn_status add_tee(tn_join_checks *checks, tn_arena *arena, size_t input,
                         const tn_operator **op) {
    static const tn_operator_class type = {TN_STREAMING, .make_stage = make_tee};
    tee_stage *tee;
    TN_NEW(tee, arena, 1);
    *tee = (tee_stage){{.open = open_tee, .width = 2 * checks->chain->count}, checks, input};
    return tn_operator_stack(
        arena, (tn_operator){&type, tee, .title = "Count rows by key", .width = (*op)->width},
        (tn_operator_input){.least_width = 1, .needs = checks->chain->by_key}, op);
}

static tn_status add_census(tn_join_checks *checks, tn_arena *arena, tn_join_chain *chain) {
    tn_aggregate_function *functions;
    TN_NEW(functions, arena, chain->count);
    for (size_t i = 0; i < chain->count; i++) {
        functions[i].state = &tn_count_state;
        if (checks->counts_unmatched || must_be_unique(checks, i))
            TN_TRY(add_tee(checks, arena, i, &chain->sides[i].input));
    }
    return tn_grouping_reducer_new(
        arena, &(tn_grouping_def){.functions = functions, .function_count = chain->count},
        &checks->census);
}

tn_status tn_join_checks_attach(tn_join_checks *checks, tn_arena *arena, tn_join_chain *chain) {
    checks->chain = chain;
    checks->counts_unmatched &= !chain->is_broadcast;
    TN_NEW(checks->unmatched, arena, chain->count);
    TN_NEW(checks->candidates, arena, chain->count);
    if (must_be_unique(checks, 0) || must_be_unique(checks, 1) ||
        (checks->counts_unmatched && chain->count > 2)) {
        /* A census knows only the keys. */
        checks->counts_unmatched &= !chain->sides[1].has_condition && !chain->ranges.count;
        return add_census(checks, arena, chain);
    }
    if (checks->counts_unmatched)
        chain->observer = &checks->observer;
    return TN_OK;
}

bool tn_join_checks_have_census(const tn_join_checks *checks) {
    return checks->census;
}

tn_status tn_join_checks_start(tn_join_checks *checks, tn_run *run, tn_arena *arena) {
    tn_reducer *census = checks->census;
    if (!census)
        return TN_OK;
    census->memory = tn_reserve(run, tn_load_of(run->cx, TN_UNKNOWN_SIZE), 0);
    TN_TRY(census->start(census, run, arena));
    return census->admit(census, 0, NULL, &checks->entry);
}

tn_status tn_join_checks_finish(tn_join_checks *checks) {
    tn_reducer *census = checks->census;
    if (!census)
        return TN_OK;
    TN_TRY(census->settle ? census->settle(census) : TN_OK);
    return census->reduce(census, &(tn_pipeline){.stage = &checks->verdict});
}

const tn_unmatched *tn_join_checks_unmatched(const tn_join_checks *checks, size_t side) {
    const bool is_counted = checks->counts_unmatched && !(side && checks->chain->ranges.asof);
    return is_counted ? &checks->unmatched[side] : NULL;
}

void tn_join_checks_pool(tn_join_checks *checks, tn_journal *journal) {
    for (size_t i = 0; i < checks->chain->count; i++) {
        tn_unmatched *own = &checks->unmatched[i];
        uint64_t rows = tn_journal_number(journal, own->rows);
        own->rows += journal->is_replay ? rows : 0;
        size_t count = tn_journal_index(journal, own->example_count, TN_UNMATCHED_EXAMPLES + 1);
        for (size_t e = 0; e < count; e++) {
            tn_shown key;
            tn_bytes text = tn_journal_put_text(journal, own->examples[e].text);
            snprintf(key.text, sizeof key.text, "%.*s", TN_SPLAT(text));
            if (own->example_count < TN_UNMATCHED_EXAMPLES)
                add_example(own, key);
        }
    }
}
