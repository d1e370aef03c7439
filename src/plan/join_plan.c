#include "engine/output/arrow.h"
#include "ops/functions/intervals.h"
#include "plan/join_plan/state.h"
#include "plan/query/join_ranges.h"

/* Inputs under this size in all keep their order. */
#define SMALL_INPUTS TN_MIB

/* A scan and a join for each are as many relations as a plan may have. */
enum { MOST_INPUTS = 2048 };

tn_status tn_join_input_scan(tn_planner *p, tn_join_input *input) {
    TN_TRY(tn_relation_wrap(p, TN_RELATION_SCAN, &input->scan));
    input->scan->dataset = input->dataset;
    input->scan->name = tn_dataset_path(input->dataset);
    input->rows = input->scan;
    return TN_OK;
}

static tn_status bind_inputs(tn_join_binder *join) {
    tn_planner *p = &join->planner;
    const tn_join_request *request = join->request;
    TN_NEW(join->inputs, p->arena, request->source_count);
    for (size_t i = 0; i < request->source_count; i++)
        TN_TRY(tn_plan_open_dataset(p->plan, request->sources[i].path, &request->sources[i].options,
                                    &join->inputs[i].dataset));
    for (size_t i = 0; i < request->source_count; i++) {
        tn_join_input *input = &join->inputs[i];
        tn_dataset *dataset = input->dataset;
        const bool is_output = i == 0 || !tn_join_kind_filters(request->kind);
        TN_TRY(is_output ? tn_dataset_learn_columns(dataset) : tn_dataset_read_headers(dataset));
        TN_TRY(tn_join_input_scan(p, input));
    }
    return TN_OK;
}

static bool promises_order(const tn_join_binder *join) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < join->request->source_count; i++) {
        const tn_dataset *dataset = join->inputs[i].dataset;
        bytes =
            tn_size_sum(bytes, tn_dataset_is_plain_file(dataset) ? tn_dataset_stored_size(dataset)
                                                                 : TN_UNKNOWN_SIZE);
    }
    return bytes < SMALL_INPUTS && join->planner.plan->options.strategy == TN_STRATEGY_AUTO &&
           !tn_is_on_cluster(join->planner.arena->cx);
}

static tn_status bind_joins(tn_join_binder *join, tn_relation **top) {
    tn_planner *p = &join->planner;
    const tn_join_request *request = join->request;
    *top = join->inputs[0].rows;
    for (size_t i = 1; i < request->source_count; i++) {
        TN_TRY(tn_relation_join(p, top, request->kind, join->inputs[i].rows));
        (*top)->written.identity = &request->sources[i];
        if (i == 1)
            (*top)->keys[0] = join->inputs[0].key;
        (*top)->keys[1] = join->inputs[i].key;
    }
    (*top)->conditions = join->conditions;
    (*top)->takes_closest = request->fuzzy;
    if (request->any_count > 1) { /* which is several joins, with no one order or count of misses */
        if (join->where)
            TN_TRY(tn_relation_filter(p, top, join->where));
        return promises_order(join) ? tn_join_restore_order(join, top) : TN_OK;
    }
    if (promises_order(join)) {
        (*top)->keeps_order = true;
        join->inputs[0].rows->hint = TN_HINT_STREAM;
        p->plan->options.run.threads = 1;
    }
    TN_TRY(tn_join_checks_new(p->arena, request->validate, request->counts_unmatched,
                              &(*top)->checks));
    p->plan->checks = (*top)->checks;
    if (join->asof)
        TN_TRY(tn_join_make_asof(p, top, join->asof));
    return join->where ? tn_relation_filter(p, top, join->where) : TN_OK;
}

/* With no key, some other option must say which rows match. */
static tn_status check_keyless(const tn_join_binder *join) {
    const tn_join_request *request = join->request;
    tn_context *cx = join->planner.arena->cx;
    const bool is_by_where =
        request->where && request->kind == TN_JOIN_INNER && request->source_count == 2;
    if (!join->conditions.count && !is_by_where)
        return tn_invalid(cx, "join needs a key: --on id, or --on id=customer_id where the "
                              "inputs have their own names for it");
    return request->validate ? tn_invalid(cx, "--validate checks the keys of --on, so it needs one")
                             : TN_OK;
}

static tn_status bind_and_plan(tn_join_binder *join) {
    tn_result result = {.spans_lone_columns = true};
    TN_TRY(bind_inputs(join));
    TN_TRY(tn_join_bind_keys(join));
    TN_TRY(tn_join_bind_ranges(join));
    TN_TRY(tn_join_bind_likeness(join));
    if (!join->key_count)
        TN_TRY(check_keyless(join));
    TN_TRY(tn_join_bind_columns(join, &result));
    TN_TRY(bind_joins(join, &result.relation));
    const bool keeps_intervals = tn_output_takes_intervals(&join->planner.plan->options.output);
    for (size_t c = 0; !keeps_intervals && c < result.values.count; c++)
        TN_TRY(tn_expr_writable(&join->planner.builder, &result.values.items[c]));
    return tn_planner_finish(&join->planner, &result);
}

static tn_status replan(const tn_plan *plan, const tn_plan_options *options, tn_plan **again) {
    return tn_join_plan_new(plan->arena, plan->subject, options, again);
}

tn_status tn_join_plan_new(tn_arena *arena, const tn_join_request *request,
                           const tn_plan_options *options, tn_plan **plan) {
    if (request->source_count < 2)
        return tn_invalid(arena->cx, "a join needs two inputs or more");
    if (request->source_count > MOST_INPUTS)
        return tn_invalid(arena->cx,
                          "a join takes at most %s inputs; a folder or a quoted glob is one input",
                          tn_show_count(MOST_INPUTS).text);
    tn_join_binder join = {.request = request};
    TN_TRY(tn_planner_init(&join.planner, arena, options));
    *plan = join.planner.plan;
    (*plan)->replan = replan;
    (*plan)->subject = request;
    tn_status status = bind_and_plan(&join);
    if (status == TN_INVALID && tn_check(arena->cx) == TN_OK)
        return tn_invalid(arena->cx, "%s", join.planner.builder.complaint.text);
    return status;
}

const tn_unmatched *tn_join_plan_unmatched(const tn_plan *plan, size_t source) {
    return plan->checks ? tn_join_checks_unmatched(plan->checks, source) : NULL;
}
