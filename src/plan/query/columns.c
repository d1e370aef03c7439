/* A query's columns, and expressions over them. */
#include "ops/compute.h"
#include "plan/query/relation.h"

bool tn_is_made_of(const tn_planner *p, const tn_expr *expr, const tn_exprs *values) {
    if (tn_exprs_have(values, expr))
        return true;
    bool is = expr->kind != TN_EXPR_COLUMN || p->columns[expr->column].is_origin;
    for (size_t i = 0; is && i < expr->count; i++)
        is = tn_is_made_of(p, expr->arguments[i], values);
    return is;
}

tn_status tn_order_part_for(tn_planner *p, const tn_sort_key *key, size_t column,
                            tn_order_part *part) {
    *part = (tn_order_part){.column = column,
                            .type = key->value->type,
                            .descending = key->descending,
                            .nulls_first = key->nulls_first};
    tn_profile_use(tn_expr_profile(key->value), TN_USE_ORDER);
    return tn_check(p->arena->cx);
}

typedef struct {
    const tn_planner *planner;
    bool may_fault;
} fault_search;

static void note_fault(void *state, const tn_expr *column) {
    fault_search *search = state;
    search->may_fault |= search->planner->columns[column->column].may_fault;
}

/* An integer grows to 38 digits, so a small constant cannot make it overflow. */
static bool shifts_integer(const tn_expr *expr) {
    return (tn_expr_is(expr, "+") || tn_expr_is(expr, "-")) &&
           expr->arguments[0]->type.kind == TN_INTEGER &&
           expr->arguments[1]->kind == TN_EXPR_LITERAL &&
           expr->arguments[1]->literal.kind == TN_INTEGER &&
           expr->arguments[0]->kind != TN_EXPR_LITERAL;
}

bool tn_may_fault(const tn_planner *p, const tn_expr *expr) {
    if (expr->can_fault && shifts_integer(expr))
        return tn_may_fault(p, expr->arguments[0]);
    fault_search search = {p, expr->can_fault};
    tn_expr_visit_columns(expr, note_fault, &search);
    return search.may_fault && !tn_expr_is(expr, "may hold");
}

bool tn_is_plain_text(const tn_planner *p, const tn_expr *expr) {
    if (expr->kind == TN_EXPR_COLUMN)
        return p->columns[expr->column].is_plain_text;
    bool is = tn_expr_is(expr, "coalesce");
    for (size_t i = 0; is && i < expr->count; i++)
        is = tn_is_plain_text(p, expr->arguments[i]);
    return is;
}

bool tn_groups_as_typed(const tn_planner *p, const tn_expr *expr) {
    return tn_is_plain_text(p, expr) && tn_profile_groups_as_typed(tn_expr_profile(expr));
}

tn_status tn_value_without_row(tn_planner *p, const tn_expr *expr, tn_value *value) {
    size_t *all_first;
    tn_batch nulls;
    tn_evaluator *evaluator;
    const tn_batch *results;
    tn_arena *scratch = tn_arena_child(p->arena);
    if (!scratch)
        return TN_FAILED;
    TN_NEW(all_first, scratch, p->column_count);
    TN_TRY(tn_expr_remap(&p->builder, expr, all_first, &expr));
    TN_TRY(tn_batch_init(&nulls, scratch, 1, 1));
    nulls.rows = 1;
    TN_TRY(tn_evaluator_new(scratch, &expr, 1, 1, &evaluator));
    TN_TRY(tn_evaluator_run(evaluator, &nulls, &results));
    *value = results->columns[0].cells[0];
    TN_TRY(tn_value_keep(value, p->arena));
    tn_arena_release(scratch);
    return TN_OK;
}

tn_status tn_column_new(tn_planner *p, const tn_relation *maker, tn_column_ref ref,
                        const tn_expr **column) {
    ref.index = p->column_count;
    TN_TRY(tn_expr_column(&p->builder, &ref, column));
    TN_APPEND(p->arena, p->columns, p->column_count,
              (tn_planned_column){.expr = *column, .maker = maker});
    return TN_OK;
}

tn_status tn_column_like(tn_planner *p, const tn_relation *maker, tn_column_ref ref,
                         const tn_exprs *values, const tn_expr **column) {
    tn_planned_column made = {.maker = maker, .is_origin = true, .is_plain_text = true};
    for (size_t i = 0; i < values->count; i++) {
        const tn_expr *value = values->items[i];
        made.may_fault |= tn_may_fault(p, value);
        made.is_origin &= value->kind == TN_EXPR_COLUMN && p->columns[value->column].is_origin;
        made.is_plain_text &= tn_is_plain_text(p, value);
    }
    TN_TRY(tn_column_new(p, maker, ref, &made.expr));
    p->columns[made.expr->column] = made;
    *column = made.expr;
    return TN_OK;
}

const char *tn_planner_describe(tn_planner *p, const tn_expr *expr) {
    if (expr->kind == TN_EXPR_COLUMN)
        return expr->name;
    tn_buffer text;
    tn_buffer_init(&text, p->arena->cx);
    tn_expr_describe(expr, &text);
    const char *name =
        tn_arena_copy(p->arena, tn_bytes_of(tn_show_bare(tn_buffer_view(&text)).text));
    tn_buffer_release(&text);
    return name;
}

typedef struct {
    const tn_expr *column;
    bool is_mixed;
} source_search;

static void note_source(void *state, const tn_expr *column) {
    source_search *search = state;
    if (!tn_kind_is_text(column->type.kind) && !column->origin)
        return;
    search->column = search->column ? search->column : column;
    search->is_mixed = search->is_mixed || !column->origin ||
                       column->origin->column != search->column->origin->column;
}

const tn_expr *tn_text_source(const tn_expr *value) {
    source_search search = {0};
    if (value->kind == TN_EXPR_COLUMN || tn_kind_is_text(value->type.kind))
        tn_expr_visit_columns(value, note_source, &search);
    return search.is_mixed ? NULL : search.column;
}

tn_status tn_column_for(tn_planner *p, const tn_relation *maker, const tn_expr *value,
                        const char *name, const tn_expr *origin, const tn_expr **column) {
    const tn_expr *source = tn_text_source(value);
    tn_column_ref ref = {
        .column = {name ? name : tn_planner_describe(p, value), value->type, value->traits},
        .dataset = source ? source->dataset : NULL,
        .origin = origin ? origin->column : TN_NO_COLUMN};
    if (!ref.column.name)
        return TN_FAILED;
    return tn_column_like(p, maker, ref, &(tn_exprs){&value, 1}, column);
}

tn_status tn_scan_project(tn_planner *p, const tn_relation *scan, tn_scan_column projected,
                          const tn_expr *origin, const tn_expr **column) {
    bool is_origin = projected.kind == TN_SCAN_ORIGIN;
    tn_column_ref ref = {.column = {.name = "line", .type = {.kind = TN_INTEGER}},
                         .origin = origin ? origin->column : TN_NO_COLUMN};
    if (!is_origin) {
        ref.column = tn_dataset_schema(scan->dataset)->columns[projected.column];
        ref.dataset = scan->dataset;
    }
    if (projected.count > 1 &&
        !(ref.column.name = tn_arena_printf(p->arena, "%s..%s", ref.column.name,
                                            tn_dataset_schema(scan->dataset)
                                                ->columns[projected.column + projected.count - 1]
                                                .name)))
        return TN_FAILED;
    TN_TRY(tn_column_new(p, scan, ref, column));
    p->columns[(*column)->column].projected = projected;
    p->columns[(*column)->column].is_origin = is_origin;
    p->columns[(*column)->column].is_plain_text =
        ref.column.type.kind == TN_TEXT && !tn_dataset_has_json_kinds(scan->dataset);
    return TN_OK;
}
