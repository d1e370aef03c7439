/* Removes dependent joins from the top down (Neumann, "Improving Unnesting of Complex Queries",
 * 2025). Each is gone before those inside it are looked at, so its left input is never correlated.
 */
#include "plan/query/decorrelate/dependent_join.h"

typedef struct {
    tn_dependent_join *join;
    tn_status status;
} outer_list;

static void list_column(void *state, const tn_expr *column) {
    outer_list *list = state;
    tn_dependent_join *d = list->join;
    if (list->status == TN_OK && !d->planner->columns[column->column].is_origin &&
        tn_uses_outer(d, column) && !tn_exprs_have(&d->outer, column))
        list->status = tn_exprs_add(d->planner, &d->outer, column);
}

static tn_status list_in_expr(void *join, const tn_expr **expr) {
    outer_list list = {join, TN_OK};
    tn_expr_visit_columns(*expr, list_column, &list);
    return list.status;
}

static tn_status list_outer_columns(tn_dependent_join *d, tn_relation *tree) {
    for (size_t i = 0; i < tree->input_count; i++)
        TN_TRY(list_outer_columns(d, tree->inputs[i]));
    return tn_relation_each_expr(tree, list_in_expr, d);
}

static bool is_dependent(const tn_planner *p, const tn_relation *relation) {
    return relation->kind == TN_RELATION_JOIN &&
           tn_depends_on(p, relation->inputs[1], relation->inputs[0]);
}

/* Moves an inner join's conditions to a filter above it, and gives the join's new place. */
static tn_status lift_conditions(tn_planner *p, tn_relation ***join) {
    const tn_exprs conditions = (**join)->conditions;
    if (!conditions.count)
        return TN_OK;
    (**join)->conditions = (tn_exprs){0};
    TN_TRY(tn_relation_wrap(p, TN_RELATION_FILTER, *join));
    (**join)->conditions = conditions;
    *join = (**join)->inputs;
    return TN_OK;
}

/* Pushes an inner join below the row-wise operators of its right input. They then see the outer
 * columns in their own input. */
static tn_status push_below_row_wise(tn_planner *p, tn_relation ***place) {
    tn_relation *join = **place;
    while (tn_is_row_wise(join->inputs[1]) && is_dependent(p, join)) {
        TN_TRY(lift_conditions(p, place));
        tn_relation *top = join->inputs[1];
        join->inputs[1] = top->inputs[0];
        join->inputs[1]->name = top->name;
        top->name = NULL;
        top->hint = TN_HINT_NONE;
        top->inputs[0] = join;
        **place = top;
        *place = top->inputs;
    }
    return TN_OK;
}

static tn_status remove_dependency(tn_planner *p, tn_relation **place) {
    tn_dependent_join d = {.planner = p, .join = *place};
    tn_relation *join = d.join, **right = &join->inputs[1];
    if (join->join == TN_JOIN_LEFT && !join->conditions.count && tn_gives_one_row(*right))
        join->join = TN_JOIN_INNER;
    if (join->join == TN_JOIN_INNER)
        TN_TRY(push_below_row_wise(p, &place));
    if (!is_dependent(p, join)) {
        if ((*right)->kind == TN_RELATION_CONSTANT && (*right)->arm_count == 1 &&
            !(*right)->columns.count)
            *place = join->inputs[0];
        return TN_OK;
    }
    /* An aggregate without GROUP BY gives a row for an outer row that has no others. NULL is the
     * state of no rows, so a left join makes that row, and count() of it is 0. */
    const bool is_scalar_aggregate = join->join == TN_JOIN_INNER &&
                                     (*right)->kind == TN_RELATION_GROUP &&
                                     tn_gives_one_row(*right);
    if (is_scalar_aggregate) {
        TN_TRY(lift_conditions(p, &place));
        join->join = TN_JOIN_LEFT;
    }
    tn_correlation correlation = {0};
    TN_TRY(list_outer_columns(&d, *right));
    TN_TRY(is_scalar_aggregate ? tn_decorrelate_group(&d, *right, &correlation)
                               : tn_decorrelate_part(&d, right, &correlation));
    join->is_for_subquery = true;
    return tn_correlation_tests(&d, &correlation, &join->conditions);
}

/* Each left row finds, by a dependent left join, the entries of the right side's domain that it
 * matches. The full join is then on their identity. */
static tn_status remove_third_input(tn_planner *p, tn_relation *full) {
    tn_relation *matches = full->inputs[--full->input_count];
    for (size_t i = 0; i < full->conditions.count; i++)
        TN_TRY(tn_relation_filter(p, &matches, full->conditions.items[i]));
    full->conditions = (tn_exprs){0};
    full->is_for_subquery = true;
    tn_dependent_join d = {.planner = p, .join = &(tn_relation){.inputs = &full->inputs[1]}};
    tn_correlation correlation = {0};
    TN_TRY(list_outer_columns(&d, matches));
    TN_TRY(tn_decorrelate_part(&d, &matches, &correlation));
    TN_TRY(tn_join_domain(&d, TN_JOIN_INNER, &matches, &correlation));
    TN_TRY(tn_relation_join(p, &full->inputs[0], TN_JOIN_LEFT, matches));
    return tn_correlation_tests(&d, &correlation, &full->conditions);
}

tn_status tn_decorrelate(tn_planner *p, tn_relation **relation) {
    if ((*relation)->kind == TN_RELATION_JOIN && (*relation)->input_count > 2)
        TN_TRY(remove_third_input(p, *relation));
    if (is_dependent(p, *relation))
        TN_TRY(remove_dependency(p, relation));
    if (is_dependent(p, *relation)) /* the left input has taken the join's place */
        return tn_decorrelate(p, relation);
    for (size_t i = 0; i < (*relation)->input_count; i++)
        TN_TRY(tn_decorrelate(p, &(*relation)->inputs[i]));
    return TN_OK;
}
