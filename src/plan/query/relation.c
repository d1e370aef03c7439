/* Building relations, and asking about them. */
#include "plan/query/relation.h"

#include <stdio.h>

#include "ops/aggregates/states.h"

/* This bounds the depth of every walk, and what views that use each other can grow to. */
enum { MOST_RELATIONS = 4096 };

tn_status tn_relation_wrap(tn_planner *p, tn_relation_kind kind, tn_relation **relation) {
    if (++p->relation_count > MOST_RELATIONS) {
        snprintf(p->builder.complaint.text, sizeof p->builder.complaint.text,
                 "the query needs more than %d steps, which is the limit", MOST_RELATIONS);
        return TN_INVALID;
    }
    tn_relation *input = *relation, *made;
    TN_NEW(made, p->arena, 1);
    made->kind = kind;
    if (input)
        TN_APPEND(p->arena, made->inputs, made->input_count, input);
    if (input && kind != TN_RELATION_JOIN) {
        made->name = input->name;
        made->hint = input->hint;
    }
    *relation = made;
    return TN_OK;
}

tn_status tn_relation_filter(tn_planner *p, tn_relation **relation, const tn_expr *test) {
    tn_exprs tests = {0};
    TN_TRY(tn_exprs_add_conjuncts(p, &tests, test));
    if (tests.count && (*relation)->kind != TN_RELATION_FILTER)
        TN_TRY(tn_relation_wrap(p, TN_RELATION_FILTER, relation));
    for (size_t i = 0; i < tests.count; i++)
        TN_TRY(tn_exprs_add(p, &(*relation)->conditions, tests.items[i]));
    return TN_OK;
}

tn_status tn_compute_add(tn_planner *p, tn_relation *compute, const tn_expr *value,
                         const char *name, const tn_expr **column) {
    const tn_expr *source = tn_text_source(value);
    TN_TRY(tn_column_for(p, compute, value, name, source ? source->origin : NULL, column));
    return tn_definitions_add(p, &compute->computed, *column, value);
}

tn_status tn_arms_add_column(tn_planner *p, tn_relation *relation, tn_column_ref ref,
                             const tn_exprs *values, const tn_expr **column) {
    for (size_t i = 0; i < values->count; i++) {
        TN_TRY(tn_exprs_add(p, &relation->arms[i], values->items[i]));
        if (values->items[i]->type.kind != TN_NULL)
            ref.column.type = values->items[i]->type;
    }
    TN_TRY(tn_expr_shared_traits(&p->builder, values->items, values->count, &ref.column.traits));
    TN_TRY(tn_column_like(p, relation, ref, values, column));
    return tn_exprs_add(p, &relation->columns, *column);
}

tn_status tn_constant_add_column(tn_planner *p, tn_relation *constant, const char *name,
                                 const tn_exprs *values, const tn_expr **column) {
    if (!constant->arms)
        TN_NEW(constant->arms, p->arena, constant->arm_count = values->count);
    const tn_column_ref ref = {.column.name = name, .origin = TN_NO_COLUMN};
    return tn_arms_add_column(p, constant, ref, values, column);
}

tn_status tn_relation_join(tn_planner *p, tn_relation **left, tn_join_kind kind,
                           tn_relation *right) {
    TN_TRY(tn_relation_wrap(p, TN_RELATION_JOIN, left));
    (*left)->join = kind;
    TN_APPEND(p->arena, (*left)->inputs, (*left)->input_count, right);
    return TN_OK;
}

tn_status tn_group_add_state(tn_planner *p, tn_relation *group, tn_planned_state state,
                             const tn_expr **column) {
    for (size_t i = 0; i < group->group.state_count; i++) {
        const tn_planned_state *known = &group->group.states[i];
        if (tn_aggregate_functions_equal(known->function, state.function) &&
            known->is_distinct == state.is_distinct && tn_expr_equal(known->value, state.value)) {
            *column = known->column;
            return TN_OK;
        }
    }
    TN_TRY(tn_column_for(p, group, state.value, state.name, NULL, &state.column));
    bool may_overflow = !state.ignores_repeats && state.function.state != &tn_count_state;
    bool may_object = state.function.state == &tn_extreme_state && tn_expr_profile(state.value);
    p->columns[state.column->column].may_fault |= may_overflow || may_object;
    p->columns[state.column->column].is_plain_text &= state.function.state == &tn_any_state;
    TN_APPEND(p->arena, group->group.states, group->group.state_count, state);
    *column = state.column;
    return TN_OK;
}

tn_status tn_group_add_key(tn_planner *p, tn_relation *group, const tn_expr *value,
                           const tn_expr **column) {
    if ((*column = tn_definitions_find(&group->group.keys, value)))
        return TN_OK;
    const tn_expr *source = tn_text_source(value), *origin = NULL;
    if (source) {
        tn_planned_state first_seen = {
            .value = source->origin, .function = {&tn_any_state, NULL}, .ignores_repeats = true};
        TN_TRY(tn_group_add_state(p, group, first_seen, &origin));
    }
    TN_TRY(tn_column_for(p, group, value, NULL, origin, column));
    return tn_definitions_add(p, &group->group.keys, *column, value);
}

bool tn_relation_contains(const tn_relation *tree, const tn_relation *sought) {
    bool is_found = tree == sought;
    for (size_t i = 0; i < tree->input_count && !is_found; i++)
        is_found = tn_relation_contains(tree->inputs[i], sought);
    return is_found;
}

bool tn_relation_makes(const tn_planner *p, const tn_relation *relation, size_t column) {
    return tn_relation_contains(relation, p->columns[column].maker);
}

typedef struct {
    const tn_planner *planner;
    const tn_relation *relation;
    bool has_inside, has_outside;
} reach;

static void note_reach(void *state, const tn_expr *column) {
    reach *r = state;
    *(tn_relation_makes(r->planner, r->relation, column->column) ? &r->has_inside
                                                                 : &r->has_outside) = true;
}

static reach reach_of(const tn_planner *p, const tn_relation *relation, const tn_expr *expr) {
    reach r = {.planner = p, .relation = relation};
    tn_expr_visit_columns(expr, note_reach, &r);
    return r;
}

bool tn_relation_covers(const tn_planner *p, const tn_relation *relation, const tn_expr *expr) {
    return !reach_of(p, relation, expr).has_outside;
}

bool tn_relation_touches(const tn_planner *p, const tn_relation *relation, const tn_expr *expr) {
    return reach_of(p, relation, expr).has_inside;
}

static bool belongs_to(const tn_planner *p, const tn_relation *relation, const tn_expr *expr) {
    reach r = reach_of(p, relation, expr);
    return r.has_inside && !r.has_outside;
}

bool tn_equality_between(const tn_planner *p, const tn_relation *left, const tn_relation *right,
                         const tn_expr *test, tn_equality *equality) {
    tn_equality e;
    if (!tn_expr_as_keys(test, e.sides, e.parts))
        return false;
    *equality = belongs_to(p, left, e.sides[0])
                    ? e
                    : (tn_equality){{e.sides[1], e.sides[0]}, {e.parts[1], e.parts[0]}};
    return belongs_to(p, left, equality->sides[0]) && belongs_to(p, right, equality->sides[1]);
}
