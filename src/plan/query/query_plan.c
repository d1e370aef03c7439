#include "plan/query/query_plan.h"

#include <stdlib.h>

#include "base/machine.h"
#include "io/paths.h"
#include "ops/field_watch.h"
#include "plan/audit.h"
#include "plan/query/decorrelate.h"
#include "plan/query/estimate.h"
#include "plan/query/flow.h"
#include "plan/query/lowered_joins.h"
#include "plan/query/rewrites.h"
#include "plan/query/runtime_filters.h"
#include "plan/query/scan_pushdown.h"
#include "plan/query/shared.h"

typedef struct {
    tn_plan plan;
    tn_field_watch *fields;
    tn_lowered_joins joins;
} query_plan;

static void pool(tn_plan *plan, tn_journal *journal) {
    tn_field_watches_pool(TN_OWNER(plan, query_plan, plan)->fields, journal);
    tn_lowered_joins_pool(&TN_OWNER(plan, query_plan, plan)->joins, journal);
}

static void conclude(tn_plan *plan) {
    tn_field_watches_conclude(TN_OWNER(plan, query_plan, plan)->fields, plan->arena->cx);
    if (!plan->options.is_audited)
        tn_lowered_joins_warn(&TN_OWNER(plan, query_plan, plan)->joins, plan->arena->cx);
}

tn_status tn_planner_init(tn_planner *p, tn_arena *arena, const tn_plan_options *options) {
    query_plan *query;
    TN_NEW(query, arena, 1);
    query->plan = (tn_plan){.pool = pool, .conclude = conclude};
    *p = (tn_planner){
        .arena = arena, .builder.arena = arena, .plan = &query->plan, .joins = &query->joins};
    TN_TRY(tn_plan_init(p->plan, arena, options));
    p->builder.temp_folder = tn_machine_temp_dir(options->run.temp_dir);
    p->builder.profiler = p->plan->profiler;
    const char *setting = getenv("TENON_OPTIMIZER");
    p->optimizes = tn_journal_number(arena->cx->journal, !setting || strcmp(setting, "off") != 0);
    return TN_OK;
}

static tn_status inline_fields(void *planner, const tn_expr *node, const tn_expr **replacement) {
    tn_planner *p = planner;
    if (node->kind != TN_EXPR_COLUMN || p->columns[node->column].maker->kind != TN_RELATION_COMPUTE)
        return TN_OK;
    const tn_definitions *computed = &p->columns[node->column].maker->computed;
    for (size_t i = 0; i < computed->count; i++)
        if (computed->items[i].column->column == node->column &&
            tn_expr_is(computed->items[i].value, "field"))
            return tn_expr_rewrite(&p->builder, computed->items[i].value, inline_fields, p,
                                   replacement);
    return TN_OK;
}

/* Follows the parent of each required field through subqueries, so that its scan can check it. */
static tn_status trace_fields(tn_planner *p) {
    for (tn_field_watch *watch = p->builder.fields; watch; watch = watch->next)
        if (watch->parent)
            TN_TRY(tn_expr_rewrite(&p->builder, watch->parent, inline_fields, p, &watch->parent));
    return TN_OK;
}

static tn_status rewrite_groups(tn_planner *p, tn_relation *relation) {
    if (relation->kind == TN_RELATION_GROUP) {
        TN_TRY(tn_split_distinct(p, relation));
        tn_estimate_tree(p, relation);
        if (p->optimizes)
            TN_TRY(tn_aggregate_early(p, relation));
    }
    for (size_t i = 0; i < relation->input_count; i++)
        TN_TRY(rewrite_groups(p, relation->inputs[i]));
    return TN_OK;
}

/* The scan's column that a value is, if the output could take that within a span. */
static const tn_planned_column *spannable(const tn_planner *p, const tn_expr *value) {
    if (value->kind != TN_EXPR_COLUMN)
        return NULL;
    const tn_planned_column *column = &p->columns[value->column];
    char separator = tn_output_span_separator(&p->plan->options.output);
    bool is_offered =
        separator && !column->is_spooled && !column->is_held &&
        column->maker->kind == TN_RELATION_SCAN &&
        tn_dataset_offers_span(column->maker->dataset, column->projected.column, separator);
    return is_offered ? column : NULL;
}

static size_t span_size(const tn_planner *p, const tn_exprs *values, size_t start) {
    const tn_planned_column *first = spannable(p, values->items[start]), *next;
    size_t size = 1;
    while (first && start + size < values->count &&
           (next = spannable(p, values->items[start + size])) && next->maker == first->maker &&
           next->projected.column == first->projected.column + size)
        size++;
    return size;
}

/* Neighbours in a file that are neighbours in the result travel as one value. */
static tn_status merge_spans(tn_planner *p, const tn_result *result, tn_exprs *merged) {
    const tn_exprs *values = &result->values;
    size_t *fields;
    TN_NEW(fields, p->arena, values->count);
    for (size_t i = 0, size; i < values->count; i += size) {
        const tn_expr *value = values->items[i];
        fields[merged->count] = size = span_size(p, values, i);
        if (size > 1 || (result->spans_lone_columns && spannable(p, value))) {
            const tn_planned_column *first = &p->columns[value->column];
            TN_TRY(tn_scan_project(p, first->maker,
                                   (tn_scan_column){.kind = TN_SCAN_SPAN,
                                                    .column = first->projected.column,
                                                    .count = size},
                                   NULL, &value));
        }
        if (size > 1)
            p->plan->layout.fields = fields;
        TN_TRY(tn_exprs_add(p, merged, value));
    }
    return TN_OK;
}

/* Whether it may give rows before a group or a sort has seen all of its input. */
static bool may_give_rows_early(const tn_relation *relation) {
    if (relation->kind == TN_RELATION_GROUP || relation->kind == TN_RELATION_ORDER)
        return false;
    bool may = relation->kind == TN_RELATION_UNION;
    for (size_t i = 0; !may && i < relation->input_count; i++)
        may = may_give_rows_early(relation->inputs[i]);
    return may;
}

static bool runs_a_program(const tn_relation *relation) {
    bool does = relation->kind == TN_RELATION_TRANSFORM;
    for (size_t i = 0; !does && i < relation->input_count; i++)
        does = runs_a_program(relation->inputs[i]);
    return does;
}

static tn_status rewrite(tn_planner *p, tn_result *result) {
    TN_TRY(tn_plan_check_column_options(p->plan));
    TN_TRY(tn_adopt_first_uses(p, result->relation, result->relation));
    tn_inline_single_uses(&result->relation);
    const char *path = p->plan->options.output.path;
    if ((path && !tn_path_is_stream(path)) || !may_give_rows_early(result->relation))
        tn_plan_allow_restart(p->plan);
    /* A user's program may have side effects, so it is not run again just for a better plan. */
    p->plan->may_restart &= !runs_a_program(result->relation);
    TN_TRY(trace_fields(p));
    if (p->optimizes)
        TN_TRY(tn_factor_disjunctions(p, result->relation));
    if (p->optimizes)
        TN_TRY(tn_derive_grand_totals(p, &result->relation));
    TN_TRY(tn_decorrelate(p, &result->relation));
    TN_TRY(tn_defer_faults(p, &result->relation));
    if (p->optimizes)
        TN_TRY(tn_derive_bands(p, result->relation));
    TN_TRY(tn_push_down_filters(p, &result->relation));
    TN_TRY(tn_adopt_first_uses(p, result->relation, result->relation));
    if (p->optimizes)
        TN_TRY(tn_push_down_shared_filters(p, result->relation));
    for (size_t i = 0; i < p->plan->dataset_count; i++) /* declared tables wait until now */
        TN_TRY(tn_dataset_read_headers(p->plan->datasets[i]));
    TN_TRY(tn_gather_statistics(p, result->relation));
    TN_TRY(tn_order_joins(p, &result->relation));
    TN_TRY(rewrite_groups(p, result->relation));
    TN_TRY(tn_project_fields(p, result->relation, &result->values));
    tn_estimate_tree(p, result->relation);
    return TN_OK;
}

static tn_status lower_result(tn_planner *p, const tn_relation *relation, const tn_exprs *values,
                              const tn_operator **op) {
    tn_flow flow;
    TN_TRY(tn_lower_for(p, relation, values, &flow));
    TN_TRY(tn_flow_select(p, &flow, values));
    *op = flow.op;
    return TN_OK;
}

static tn_schema schema_of(const tn_result *result) {
    for (size_t c = 0; c < result->names.count; c++) {
        result->names.columns[c].type = result->values.items[c]->type;
        result->names.columns[c].traits = result->values.items[c]->traits;
    }
    return result->names;
}

static tn_status complete(tn_planner *p, const tn_relation *root) {
    TN_TRY(tn_lower_spools(p, NULL));
    tn_lowered_joins_excuse(p, root);
    TN_TRY(tn_place_runtime_filters(p));
    tn_plan *plan = p->plan;
    TN_OWNER(plan, query_plan, plan)->fields = p->builder.fields;
    plan->job_count = tn_max(plan->job_count, 1);
    TN_TRY(tn_check(p->arena->cx));
    return tn_operator_verify(p->arena, plan->root, false);
}

tn_status tn_planner_finish(tn_planner *p, tn_result *result) {
    tn_plan *plan = p->plan;
    tn_exprs values = {0};
    if (plan->options.audit_query)
        TN_TRY(tn_audit_replace_result(p, result));
    TN_TRY(rewrite(p, result));
    TN_TRY(merge_spans(p, result, &values));
    TN_TRY(lower_result(p, result->relation, &values, &plan->root));
    TN_TRY(complete(p, result->relation));
    plan->keeps_order = plan->root->is_ordered;
    plan->layout.schema = schema_of(result);
    return TN_OK;
}

/* The rewrites take one tree. They see the stores as the inputs of a union that has no columns. */
static tn_status gather(tn_planner *p, const tn_store *stores, size_t count, tn_result *all) {
    *all = (tn_result){0};
    TN_TRY(tn_relation_wrap(p, TN_RELATION_UNION, &all->relation));
    tn_relation *root = all->relation;
    TN_NEW(root->arms, p->arena, root->arm_count = count);
    for (size_t i = 0; i < count; i++) {
        TN_APPEND(p->arena, root->inputs, root->input_count, stores[i].result.relation);
        for (size_t c = 0; c < stores[i].result.values.count; c++)
            TN_TRY(tn_exprs_add(p, &root->arms[i], stores[i].result.values.items[c]));
    }
    return TN_OK;
}

static tn_status check_store(const tn_plan *plan, const tn_store *stores, size_t number) {
    const tn_output_options *output = &stores[number].output;
    tn_context *cx = plan->arena->cx;
    TN_TRY(tn_plan_check_output(cx, output));
    for (size_t i = 0; i < plan->dataset_count; i++)
        TN_TRY(tn_output_check_input(cx, output, tn_dataset_path(plan->datasets[i])));
    for (size_t i = 0; i < number && !tn_journal_replays(cx->journal); i++)
        TN_TRY(tn_output_check_overlap(plan->arena, &stores[i].output, output));
    return TN_OK;
}

tn_status tn_planner_finish_stores(tn_planner *p, tn_store *stores, size_t count) {
    tn_plan *plan = p->plan;
    tn_result all;
    const tn_operator **roots;
    TN_NEW(roots, p->arena, count);
    TN_NEW(plan->outputs, p->arena, count);
    TN_TRY(gather(p, stores, count, &all));
    TN_TRY(rewrite(p, &all));
    for (size_t i = 0; i < count; i++) {
        TN_TRY(check_store(plan, stores, i));
        TN_TRY(lower_result(p, all.relation->inputs[i], &all.relation->arms[i], &roots[i]));
        plan->outputs[i] = (tn_plan_output){stores[i].output,
                                            {.schema = schema_of(&stores[i].result)},
                                            .keeps_order = roots[i]->is_ordered};
    }
    plan->output_count = count;
    TN_TRY(tn_outputs_operator_new(p->arena, roots, count, &plan->root));
    return complete(p, all.relation);
}
