/* Lowers the relations that need no shuffle. Only wanted columns are read or computed. */
#include "ops/limit.h"
#include "plan/query/any_of.h"
#include "plan/query/recursion.h"
#include "plan/query/runtime_filters.h"
#include "plan/query/scan_pushdown.h"
#include "plan/query/shared.h"
#include "plan/query/transform.h"
#include "plan/query/unnest.h"

typedef struct {
    const tn_column_set *wanted;
    bool has_other;
} column_search;

static void note_unwanted(void *state, const tn_expr *column) {
    column_search *search = state;
    search->has_other |= !search->wanted->has[column->column];
}

/* A nested field is looked for in all the rows of its input, since the rows that pass a filter may
 * well lack it. */
static tn_status watch_fields(tn_planner *p, const tn_relation *scan, const tn_column_set *wanted,
                              tn_flow *flow) {
    for (tn_field_watch *watch = p->builder.fields; watch; watch = watch->next) {
        const tn_expr *parent = watch->parent, **compiled;
        if (!parent || !tn_relation_touches(p, scan, parent) ||
            !tn_relation_covers(p, scan, parent))
            continue;
        column_search search = {wanted, false};
        tn_expr_visit_columns(parent, note_unwanted, &search);
        if (search.has_other)
            continue;
        TN_TRY(tn_flow_compile(p, flow, &(tn_exprs){&parent, 1}, &compiled));
        TN_TRY(tn_field_watch_operator(p->arena, watch, compiled[0], &flow->op));
    }
    return TN_OK;
}

static tn_status lower_scan(tn_planner *p, const tn_relation *scan, const tn_column_set *wanted,
                            tn_flow *flow) {
    *flow = (tn_flow){0};
    tn_row_source source = {.dataset = scan->dataset};
    tn_scan_column *projection = NULL;
    for (size_t i = 0; i < p->column_count; i++) {
        if (p->columns[i].maker != scan || !wanted->has[i])
            continue;
        TN_APPEND(p->arena, projection, source.projected_count, p->columns[i].projected);
        TN_TRY(tn_flow_name_next(p, flow, p->columns[i].expr));
    }
    source.projection = projection;
    TN_TRY(tn_scan_pushdown(p, scan, projection, source.projected_count, &source.pushdown));
    TN_TRY(tn_scan_operator(p->arena, source, &flow->op));
    return tn_dataset_pruned_count(scan->dataset) ? TN_OK : watch_fields(p, scan, wanted, flow);
}

/* Appends those of an arm's values whose columns are wanted. */
static tn_status list_arm(tn_planner *p, const tn_relation *relation, const tn_exprs *arm,
                          const tn_column_set *wanted, tn_exprs *values) {
    for (size_t c = 0; c < relation->columns.count; c++)
        if (wanted->has[relation->columns.items[c]->column])
            TN_TRY(tn_exprs_add(p, values, arm->items[c]));
    return TN_OK;
}

static tn_status name_wanted(tn_planner *p, const tn_relation *relation,
                             const tn_column_set *wanted, tn_flow *flow) {
    *flow = (tn_flow){.op = flow->op};
    for (size_t c = 0; c < relation->columns.count; c++)
        if (wanted->has[relation->columns.items[c]->column])
            TN_TRY(tn_flow_name_next(p, flow, relation->columns.items[c]));
    return TN_OK;
}

static tn_status lower_constant(tn_planner *p, const tn_relation *constant, tn_flow *flow) {
    size_t width = constant->columns.count;
    tn_value *values;
    TN_NEW(values, p->arena, constant->arm_count * width);
    for (size_t i = 0; i < constant->arm_count * width; i++)
        values[i] = constant->arms[i / width].items[i % width]->literal;
    *flow = (tn_flow){0};
    TN_TRY(tn_values_operator(p->arena, values, constant->arm_count, width, &flow->op));
    for (size_t c = 0; c < width; c++)
        TN_TRY(tn_flow_name_next(p, flow, constant->columns.items[c]));
    return TN_OK;
}

static tn_status lower_compute(tn_planner *p, const tn_relation *compute,
                               const tn_column_set *wanted, tn_flow *flow) {
    tn_exprs values = {0}, columns = {0};
    for (size_t i = 0; i < compute->computed.count; i++) {
        if (!wanted->has[compute->computed.items[i].column->column])
            continue;
        TN_TRY(tn_exprs_add(p, &values, compute->computed.items[i].value));
        TN_TRY(tn_exprs_add(p, &columns, compute->computed.items[i].column));
    }
    tn_column_set used;
    TN_TRY(tn_column_set_init(p, &used, wanted));
    tn_column_set_add(&used, &values);
    TN_TRY(tn_lower(p, compute->inputs[0], &used, flow));
    if (!values.count)
        return TN_OK;
    TN_TRY(tn_flow_list(p, flow, wanted, &values));
    TN_TRY(tn_flow_select(p, flow, &values));
    for (size_t i = 0; i < columns.count; i++)
        flow->columns[i] = columns.items[i]->column;
    return TN_OK;
}

static tn_status lower_filter(tn_planner *p, const tn_relation *filter, const tn_column_set *wanted,
                              tn_flow *flow) {
    tn_column_set used;
    TN_TRY(tn_column_set_init(p, &used, wanted));
    tn_column_set_add(&used, &filter->conditions);
    TN_TRY(tn_lower(p, filter->inputs[0], &used, flow));
    return tn_flow_filter(p, flow, &filter->conditions, wanted);
}

static tn_status lower_limit(tn_planner *p, const tn_relation *limit, const tn_column_set *wanted,
                             tn_flow *flow) {
    tn_relation input = *limit->inputs[0];
    if (input.kind != TN_RELATION_ORDER)
        tn_profiler_survey_guesses(p->plan->profiler);
    if (input.kind == TN_RELATION_ORDER && !input.order.call_count &&
        limit->limit < TN_NO_LIMIT - limit->offset) {
        input.order.top_n = limit->offset + limit->limit;
        input.order.top_n_by = TN_ROW_NUMBER;
        TN_TRY(tn_lower_order(p, &input, wanted, flow));
    } else {
        TN_TRY(tn_lower(p, limit->inputs[0], wanted, flow));
    }
    flow->chain = NULL;
    return tn_limit_operator(p->arena, limit->offset, limit->limit, &flow->op);
}

static tn_status lower_union(tn_planner *p, const tn_relation *all, const tn_column_set *wanted,
                             tn_flow *flow) {
    const tn_operator **inputs;
    TN_NEW(inputs, p->arena, all->input_count);
    for (size_t i = 0; i < all->input_count; i++) {
        tn_exprs values = {0};
        TN_TRY(list_arm(p, all, &all->arms[i], wanted, &values));
        TN_TRY(tn_lower_for(p, all->inputs[i], &values, flow));
        TN_TRY(tn_flow_select(p, flow, &values));
        inputs[i] = flow->op;
    }
    TN_TRY(tn_union_operator(p->arena, inputs, all->input_count, &flow->op));
    return name_wanted(p, all, wanted, flow);
}

static tn_status lower_repeat(tn_planner *p, const tn_relation *repeat, const tn_column_set *wanted,
                              tn_flow *flow) {
    tn_exprs values = {0};
    for (size_t i = 0; i < repeat->arm_count; i++)
        TN_TRY(list_arm(p, repeat, &repeat->arms[i], wanted, &values));
    TN_TRY(tn_lower_for(p, repeat->inputs[0], &values, flow));
    TN_TRY(tn_flow_select(p, flow, &values));
    TN_TRY(name_wanted(p, repeat, wanted, flow));
    return tn_repeat_operator(p->arena, repeat->arm_count, &flow->op);
}

static tn_status lower_by_kind(tn_planner *p, const tn_relation *relation,
                               const tn_column_set *wanted, tn_flow *flow) {
    switch (relation->kind) {
    case TN_RELATION_SCAN: return lower_scan(p, relation, wanted, flow);
    case TN_RELATION_CONSTANT: return lower_constant(p, relation, flow);
    case TN_RELATION_COMPUTE: return lower_compute(p, relation, wanted, flow);
    case TN_RELATION_FILTER: return lower_filter(p, relation, wanted, flow);
    case TN_RELATION_JOIN:
        return tn_any_of_condition(p, relation) ? tn_lower_any_of(p, relation, wanted, flow)
                                                : tn_lower_join(p, relation, wanted, flow);
    case TN_RELATION_LOWERED: *flow = *relation->flow; return TN_OK;
    case TN_RELATION_GROUP: return tn_lower_group(p, relation, wanted, flow);
    case TN_RELATION_ORDER: return tn_lower_order(p, relation, wanted, flow);
    case TN_RELATION_LIMIT: return lower_limit(p, relation, wanted, flow);
    case TN_RELATION_UNION: return lower_union(p, relation, wanted, flow);
    case TN_RELATION_SERIES: return tn_lower_series(p, relation, flow);
    case TN_RELATION_UNNEST: return tn_lower_unnest(p, relation, wanted, flow);
    case TN_RELATION_RECURSION: return tn_lower_recursion(p, relation, flow);
    case TN_RELATION_WORKING_TABLE: return tn_lower_working_table(p, relation, flow);
    case TN_RELATION_SHARED: return tn_lower_shared(p, relation, wanted, flow);
    case TN_RELATION_TRANSFORM: return tn_lower_transform(p, relation, flow);
    default: return lower_repeat(p, relation, wanted, flow);
    }
}

/* A relation that holds rows shows its estimate on the operator that holds them. */
static void show_estimate(const tn_relation *relation, const tn_operator *op) {
    const bool holds_rows = relation->kind == TN_RELATION_GROUP ||
                            relation->kind == TN_RELATION_ORDER ||
                            relation->kind == TN_RELATION_SCAN;
    while (holds_rows && op->type->role == TN_STREAMING)
        op = op->inputs[0].op;
    if (relation->kind != TN_RELATION_COMPUTE && !relation->estimate.is_unbounded)
        ((tn_operator *)op)->estimated_rows = relation->estimate.rows;
}

tn_status tn_lower(tn_planner *p, const tn_relation *relation, const tn_column_set *wanted,
                   tn_flow *flow) {
    if (tn_is_loop_invariant(p, relation))
        return tn_lower_invariant(p, relation, wanted, flow);
    TN_TRY(lower_by_kind(p, relation, wanted, flow));
    show_estimate(relation, flow->op);
    return tn_note_lowered(p, relation, flow);
}

tn_status tn_lower_for(tn_planner *p, const tn_relation *relation, const tn_exprs *uses,
                       tn_flow *flow) {
    tn_column_set used;
    TN_TRY(tn_column_set_init(p, &used, NULL));
    tn_column_set_add(&used, uses);
    return tn_lower(p, relation, &used, flow);
}
