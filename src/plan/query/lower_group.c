/* A group shows a value for each of its keys. Where the key's own bytes determine that value, it is
 * read back from them. Otherwise one of the values is kept, in one more state. */
#include "ops/aggregates/states.h"
#include "plan/query/key_chain.h"
#include "plan/query/summary.h"

typedef struct {
    tn_planner *planner;
    const tn_relation *group;

    tn_exprs key;
    tn_key_part *parts;
    bool *is_read_back; /* for each part */

    tn_exprs inputs, states; /* for each state: the aggregates, then the keys that are kept */
    tn_aggregate_function *functions;
    size_t aggregate_count;
    tn_exprs listed; /* the states that --explain names */
} grouping;

static tn_status add_state(grouping *g, const tn_expr *state, const tn_expr *input,
                           tn_aggregate_function function) {
    size_t count = g->inputs.count;
    TN_APPEND(g->planner->arena, g->functions, count, function);
    TN_TRY(tn_exprs_add(g->planner, &g->states, state));
    return tn_exprs_add(g->planner, &g->inputs, input);
}

static tn_status list_aggregates(grouping *g, const tn_column_set *wanted) {
    for (size_t i = 0; i < g->group->group.state_count; i++) {
        const tn_planned_state *state = &g->group->group.states[i];
        if (!wanted->has[state->column->column])
            continue;
        TN_TRY(add_state(g, state->column, state->value, state->function));
        if (state->name)
            TN_TRY(tn_exprs_add(g->planner, &g->listed, state->column));
    }
    g->aggregate_count = g->states.count;
    return TN_OK;
}

static tn_status list_keys(grouping *g, const tn_column_set *wanted) {
    const tn_definitions *keys = &g->group->group.keys;
    const bool is_exact = g->group->group.is_exact;
    TN_NEW(g->parts, g->planner->arena, keys->count);
    TN_NEW(g->is_read_back, g->planner->arena, keys->count);
    for (size_t i = 0; i < keys->count; i++) {
        const tn_definition *key = &keys->items[i];
        const tn_expr *matched = key->value;
        if (!is_exact)
            TN_TRY(tn_expr_groupable(&g->planner->builder, &matched));
        TN_TRY(tn_exprs_add(g->planner, &g->key, matched));
        TN_TRY(tn_grouping_part(g->planner, matched, is_exact, &g->parts[i]));
        g->parts[i].groups_faults = g->group->group.groups_faults;
        if (!wanted->has[key->column->column])
            continue;
        g->is_read_back[i] = true;
        if (is_exact)
            continue;
        if (tn_key_is_decodable(key->value->type) && !tn_may_fault(g->planner, key->value))
            g->parts[i].type = key->value->type;
        else if (tn_groups_as_typed(g->planner, key->value))
            g->parts[i].match = TN_MATCH_VARCHAR;
        else
            g->is_read_back[i] = false;
        if (!g->is_read_back[i])
            TN_TRY(add_state(g, key->column, key->value,
                             (tn_aggregate_function){&tn_label_state, NULL}));
    }
    return TN_OK;
}

static tn_status lower_input(const grouping *g, tn_flow *flow) {
    tn_column_set used;
    TN_TRY(tn_column_set_init(g->planner, &used, NULL));
    tn_column_set_add(&used, &g->inputs);
    tn_column_set_add(&used, &g->key);
    TN_TRY(tn_lower(g->planner, g->group->inputs[0], &used, flow));
    return tn_flow_key(g->planner, flow, &g->inputs, &g->key, g->parts);
}

static const char *describe(const grouping *g, bool follows_join_key) {
    const char *line = "";
    tn_title_add(g->planner, &line, ": ", &g->listed);
    tn_title_add(g->planner, &line, g->listed.count ? "; group by " : ": group by ", &g->key);
    return line && follows_join_key
               ? tn_arena_printf(g->planner->arena, "%s\nin the join's partitions", line)
               : line;
}

static tn_status add_aggregate(const grouping *g, tn_flow *flow) {
    tn_planner *p = g->planner;
    const tn_key_chain *chain = flow->chain;
    tn_aggregate_spec spec = {
        .def = {.functions = g->functions,
                .function_count = g->states.count,
                .is_partial = g->group->group.is_partial,
                .follows_join_key = chain && tn_key_chain_is_fixed_by(chain, &g->key)},
        .input_bytes = tn_relation_estimate(g->group->inputs[0]),
        .has_key = g->key.count};
    if (spec.def.follows_join_key) {
        chain->by_key->gathers_null_keys = true;
        spec.grouped = chain->by_key;
        for (size_t i = 0; i < chain->count; i++)
            spec.def.rarely_repeats |= chain->links[i].relation->group.is_partial;
    }
    if (!(spec.details = describe(g, spec.def.follows_join_key)))
        return TN_FAILED;
    p->plan->job_count += !spec.def.follows_join_key && !spec.def.is_partial;
    *flow = (tn_flow){.op = flow->op};
    return tn_aggregate_operator(p->arena, spec, &flow->op);
}

/* The group of a faulty key lacks the rows that should be with it, so its aggregates are faults
 * too. Otherwise HAVING could drop it unseen. */
static tn_status spread_faults(const grouping *g, const tn_expr **aggregate) {
    tn_planner *p = g->planner;
    if (!g->group->group.groups_faults || g->group->group.is_distinct_phase ||
        p->columns[(*aggregate)->column].is_origin)
        return TN_OK;
    for (size_t i = g->aggregate_count; i < g->states.count; i++)
        if (tn_may_fault(p, g->states.items[i]))
            TN_TRY(tn_planner_call(p, aggregate, "unless faulty", *aggregate, g->states.items[i]));
    return TN_OK;
}

static tn_status name_columns(const grouping *g, tn_flow *flow) {
    tn_planner *p = g->planner;
    tn_exprs columns = {0}, shown = {0};
    for (size_t i = 0; i < g->states.count; i++)
        TN_TRY(tn_exprs_add(p, &columns, g->states.items[i]));
    for (size_t i = 0; i < g->key.count; i++)
        if (g->is_read_back[i])
            TN_TRY(tn_exprs_add(p, &columns, g->group->group.keys.items[i].column));
    for (size_t i = 0; i < columns.count; i++) {
        const tn_expr *value = columns.items[i];
        TN_TRY(tn_flow_name_next(p, flow, value));
        if (i >= g->aggregate_count && i < g->states.count)
            TN_TRY(tn_expr_group_label(&p->builder, value, &value));
        if (i < g->aggregate_count && g->functions[i].state->make_final)
            TN_TRY(
                g->functions[i].state->make_final(g->functions[i].argument, &p->builder, &value));
        if (i < g->aggregate_count)
            TN_TRY(spread_faults(g, &value));
        TN_TRY(tn_exprs_add(p, &shown, value));
    }
    TN_TRY(tn_flow_select(p, flow, &shown));
    for (size_t i = 0; i < columns.count; i++)
        flow->columns[i] = columns.items[i]->column;
    return TN_OK;
}

tn_status tn_lower_group(tn_planner *p, const tn_relation *group, const tn_column_set *wanted,
                         tn_flow *flow) {
    grouping g = {.planner = p, .group = group};
    TN_TRY(list_aggregates(&g, wanted));
    TN_TRY(list_keys(&g, wanted));
    TN_TRY(lower_input(&g, flow));
    TN_TRY(add_aggregate(&g, flow));
    TN_TRY(tn_unkey_operator(p->arena, g.parts, g.is_read_back, g.key.count, &flow->op));
    return name_columns(&g, flow);
}
