#include "plan/query/recursion.h"

#include "data/calendar.h"
#include "data/interval.h"
#include "ops/expr/build.h"
#include "plan/query/shared.h"

/* No column of a recursion holds a fault, since its step is planned before that could be known. */
static tn_status add_to_arm(tn_planner *p, tn_exprs *arm, const tn_expr *value) {
    if (tn_may_fault(p, value))
        TN_TRY(tn_planner_call(p, &value, "raise faults", value));
    return tn_exprs_add(p, arm, value);
}

static tn_status add_column(tn_planner *p, tn_relation *relation, tn_column column) {
    const tn_expr *made;
    TN_TRY(tn_column_new(p, relation, (tn_column_ref){.column = column, .origin = TN_NO_COLUMN},
                         &made));
    return tn_exprs_add(p, &relation->columns, made);
}

/* Gives the column a profile that the step's can join. If the anchor has none, an empty one notes
 * how the step uses the working table, so that those values come with their readings. */
static tn_status open_profile(tn_planner *p, tn_column *column) {
    tn_profile *parts[] = {column->traits.profile, NULL};
    if (!*parts && column->type.kind == TN_TEXT)
        TN_TRY(tn_profile_derive(p->builder.profiler, NULL, NULL, p->column_count, parts));
    return tn_profile_merge(p->arena, parts, TN_COUNT(parts), &column->traits.profile);
}

tn_status tn_recursion_begin(tn_planner *p, const tn_result *anchor, bool is_distinct,
                             tn_relation **recursion) {
    *recursion = anchor->relation;
    TN_TRY(tn_relation_wrap(p, TN_RELATION_RECURSION, recursion));
    tn_relation *made = *recursion;
    made->is_distinct = is_distinct;
    TN_NEW(made->arms, p->arena, made->arm_count = 2);
    for (size_t c = 0; c < anchor->values.count; c++) {
        const tn_expr *value = anchor->values.items[c];
        tn_column column = {anchor->names.columns[c].name, value->type, value->traits};
        if (column.type.kind == TN_NULL) /* untyped text can hold whatever the step gives */
            column.type.kind = TN_TEXT;
        if (tn_type_is_interval(column.type)) /* the step may add months to a duration */
            column.type = tn_interval_type;
        TN_TRY(open_profile(p, &column));
        TN_TRY(add_column(p, made, column));
        TN_TRY(add_to_arm(p, &made->arms[0], value));
    }
    return TN_OK;
}

tn_status tn_working_table_new(tn_planner *p, const tn_relation *recursion, tn_result *table) {
    table->relation = NULL;
    table->values = (tn_exprs){0};
    TN_TRY(tn_relation_wrap(p, TN_RELATION_WORKING_TABLE, &table->relation));
    table->relation->recursion = recursion;
    for (size_t c = 0; c < recursion->columns.count; c++) {
        const tn_expr *like = recursion->columns.items[c];
        TN_TRY(add_column(p, table->relation, (tn_column){like->name, like->type, like->traits}));
        TN_TRY(tn_exprs_add(p, &table->values, table->relation->columns.items[c]));
    }
    return TN_OK;
}

/* Casts for the column at this position, with a fault for a value that the cast would change. */
static tn_status cast_exactly(tn_planner *p, size_t position, tn_type type, const tn_expr **value) {
    const tn_expr *cast, *is_changed, *subject, *advice, *fault;
    TN_TRY(tn_expr_cast(&p->builder, *value, type, false, &cast));
    TN_TRY(tn_planner_call(p, &is_changed, "<>", *value, cast));
    const char *text = tn_arena_printf(
        p->arena, "column %zu of the recursive query starts as %s, which cannot hold ", position,
        tn_type_name(type).text);
    TN_TRY(tn_planner_text(p, text, &subject));
    TN_TRY(tn_planner_text(
        p, "; CAST its value before the UNION to a wider type, or the one after it to this type",
        &advice));
    TN_TRY(tn_planner_call(p, &fault, "concat", subject, *value, advice));
    TN_TRY(tn_planner_call(p, &fault, "error", fault));
    return tn_planner_call(p, value, "case", is_changed, fault, cast);
}

static bool may_round(tn_type type) {
    bool may = tn_kind_is_exact(type.kind) || tn_kind_is_instant(type.kind);
    for (size_t i = 0; i < type.field_count && !may; i++)
        may = may_round(type.fields[i].type);
    return may;
}

static tn_status convert_like(tn_planner *p, const tn_expr *column, size_t position,
                              const tn_expr **value) {
    const tn_type type = column->type;
    if (tn_type_equal((*value)->type, type))
        return TN_OK;
    if (type.kind == TN_TEXT)
        return tn_expr_untype(&p->builder, column->traits.profile, false, value);
    const bool is_inferred =
        type.kind == TN_ANY || (type.kind == TN_DECIMAL && type.scale == TN_UNKNOWN_SCALE);
    if (is_inferred)
        return tn_expr_convert(&p->builder, TN_READ_AS, type, value);
    return may_round(type) && (*value)->type.kind != TN_BOOLEAN
               ? cast_exactly(p, position, type, value)
               : tn_expr_cast(&p->builder, *value, type, false, value);
}

tn_status tn_recursion_end(tn_planner *p, tn_relation *recursion, const tn_result *step) {
    TN_APPEND(p->arena, recursion->inputs, recursion->input_count, step->relation);
    for (size_t c = 0; c < recursion->columns.count; c++) {
        const tn_expr *column = recursion->columns.items[c], *value = step->values.items[c];
        TN_TRY(convert_like(p, column, c + 1, &value));
        TN_TRY(add_to_arm(p, &recursion->arms[1], value));
        if (column->traits.profile)
            TN_TRY(tn_profile_extend(p->arena, column->traits.profile, tn_expr_profile(value)));
    }
    return TN_OK;
}

bool tn_reads_working_table(const tn_relation *relation, const tn_relation *recursion) {
    if (relation->kind == TN_RELATION_SHARED)
        return tn_shared_reads_working_table(relation->shared, recursion);
    bool does = relation->recursion == recursion;
    for (size_t i = 0; i < relation->input_count && !does; i++)
        does = tn_reads_working_table(relation->inputs[i], recursion);
    return does;
}
