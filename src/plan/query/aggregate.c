#include "plan/query/aggregate.h"

#include "ops/aggregates.h"
#include "ops/aggregates/distinct_counts.h"
#include "plan/query/decorrelate.h"

/* Each of these has a column of its own in every arm of the distinct phase. Further counts share
 * one column, and one state. */
enum { MOST_UNTAGGED = 2 };

bool tn_aggregate_requests_equal(const tn_aggregate_request *a, const tn_aggregate_request *b) {
    return !strcmp(a->name, b->name) && a->is_distinct == b->is_distinct &&
           tn_exprs_equal(&a->arguments, &b->arguments) &&
           tn_sort_keys_equal(&a->order, &b->order) &&
           (a->filter && b->filter ? tn_expr_equal(a->filter, b->filter) : a->filter == b->filter);
}

bool tn_group_is_holistic(const tn_relation *group) {
    for (size_t i = 0; i < group->group.state_count; i++)
        if (group->group.states[i].function.state->make_final &&
            !group->group.states[i].is_distinct)
            return true;
    return false;
}

typedef struct {
    tn_planner *planner;
    tn_relation *group;
} deduplicator;

static tn_status deduplicate(void *state, const tn_expr **value, const tn_expr **frequency) {
    const deduplicator *d = state;
    tn_planner *p = d->planner;
    tn_definitions *distinct = &d->group->group.distinct;
    const tn_expr *once = tn_definitions_find(distinct, *value);
    if (!once) {
        TN_TRY(tn_column_for(p, d->group, *value, NULL, NULL, &once));
        TN_TRY(tn_definitions_add(p, distinct, once, *value));
    }
    *value = once;
    if (!frequency)
        return TN_OK;
    const tn_column_ref ref = {.column = {.name = "count(*)", .type.kind = TN_INTEGER},
                               .origin = TN_NO_COLUMN};
    if (!d->group->group.frequency)
        TN_TRY(tn_column_new(p, d->group, ref, &d->group->group.frequency));
    *frequency = d->group->group.frequency;
    return TN_OK;
}

static tn_status add_tagged_count(tn_planner *p, tn_relation *group,
                                  const tn_aggregate_request *request, const tn_expr **value) {
    const tn_expr *key = request->arguments.items[0], *counts;
    if (request->filter)
        TN_TRY(tn_planner_call(p, &key, "case", request->filter, key));
    tn_planned_state state = {.name = "count(DISTINCT ...)",
                              .function = {&tn_distinct_counts_state, NULL},
                              .is_distinct = true};
    for (size_t i = 0; i < group->group.state_count; i++)
        if (group->group.states[i].function.state == state.function.state)
            state = group->group.states[i];
    size_t *tags = (size_t *)state.function.argument;
    if (!tags)
        TN_NEW(tags, p->arena, 1);
    state.function.argument = tags;
    TN_TRY(tn_expr_tagged_key(&p->builder, key, *tags, &key));
    if (!state.value)
        TN_TRY(tn_column_for(p, group, key, "tagged value", NULL, &state.value));
    TN_TRY(tn_definitions_add(p, &group->group.distinct, state.value, key));
    TN_TRY(tn_group_add_state(p, group, state, &counts));
    return tn_expr_distinct_count(&p->builder, counts, (*tags)++, value);
}

static void note_origin(void *state, const tn_expr *column) {
    if (column->origin)
        *(const tn_expr **)state = column->origin;
}

/* The position of each row in its files, if the rows come straight from those. Otherwise NULL. */
static const tn_expr *file_order(const tn_planner *p, const tn_relation *group,
                                 const tn_expr *value) {
    const tn_relation *rows = group->inputs[0];
    while (rows->kind == TN_RELATION_FILTER || rows->kind == TN_RELATION_COMPUTE)
        rows = rows->inputs[0];
    const tn_expr *origin = NULL;
    tn_expr_visit_columns(value, note_origin, &origin);
    return rows->kind == TN_RELATION_SCAN && origin && p->columns[origin->column].maker == rows
               ? origin
               : NULL;
}

static tn_status describe_order(tn_planner *p, const tn_relation *group,
                                const tn_aggregate_request *request, tn_aggregate_call *call) {
    tn_sort_keys keys = request->order;
    tn_sort_key position = {0};
    const bool keeps_order = tn_aggregate_keeps_input_order(&p->builder, call->name);
    if (!keys.count && group->input_count && keeps_order)
        keys = tn_order_of(group->inputs[0]);
    if (!keys.count && call->count && group->input_count &&
        (keeps_order || tn_aggregate_is_positional(call->name)) &&
        (position.value = file_order(p, group, call->arguments[0])))
        keys = (tn_sort_keys){&position, 1};
    const tn_expr **values;
    tn_order_part *parts;
    TN_NEW(values, p->arena, keys.count);
    TN_NEW(parts, p->arena, keys.count);
    for (size_t i = 0; i < keys.count; i++) {
        values[i] = keys.items[i].value;
        TN_TRY(tn_order_part_for(p, &keys.items[i], i, &parts[i]));
    }
    call->order = (tn_aggregate_order){values, parts, keys.count};
    return TN_OK;
}

/* An aggregate of two parts is a mean. */
static const char *name_state(tn_planner *p, const tn_aggregate_request *request, size_t part_count,
                              size_t part) {
    const char *function = part_count == 1 ? request->name : part ? "count" : "sum";
    const char *of =
        request->arguments.count ? tn_planner_describe(p, request->arguments.items[0]) : "*";
    const char *filter = request->filter ? tn_planner_describe(p, request->filter) : "";
    return of && filter ? tn_arena_printf(p->arena, "%s(%s%s)%s%s%s", function,
                                          request->is_distinct ? "DISTINCT " : "", of,
                                          *filter ? " FILTER (" : "", filter, *filter ? ")" : "")
                        : NULL;
}

tn_status tn_group_add_aggregate(tn_planner *p, tn_relation *group,
                                 const tn_aggregate_request *request, const tn_expr **value) {
    if (request->is_distinct && !strcmp(request->name, "count") && request->arguments.count == 1 &&
        group->group.distinct.count >= MOST_UNTAGGED)
        return add_tagged_count(p, group, request, value);
    deduplicator d = {p, group};
    tn_aggregate_call call = {.name = request->name,
                              .arguments = request->arguments.items,
                              .count = request->arguments.count,
                              .filter = request->filter,
                              .is_distinct = request->is_distinct,
                              .deduplicate =
                                  group->input_count || request->is_distinct ? deduplicate : NULL,
                              .deduplicator = &d};
    tn_aggregate aggregate;
    TN_TRY(describe_order(p, group, request, &call));
    TN_TRY(tn_aggregate_bind(&p->builder, &call, &aggregate));
    const tn_expr *states[TN_MOST_AGGREGATE_PARTS];
    for (size_t i = 0; i < aggregate.part_count; i++) {
        tn_planned_state state = {.value = aggregate.parts[i].input,
                                  .name = name_state(p, request, aggregate.part_count, i),
                                  .function = aggregate.parts[i].function,
                                  .ignores_repeats = aggregate.ignores_repeats,
                                  .is_distinct = aggregate.is_deduplicated};
        TN_TRY(tn_group_add_state(p, group, state, &states[i]));
    }
    return tn_aggregate_result(&p->builder, &aggregate, states, value);
}
