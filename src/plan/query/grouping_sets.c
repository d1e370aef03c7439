#include "plan/query/grouping_sets.h"

#include "ops/aggregates/states.h"
#include "plan/query/aggregate.h"

static tn_status new_number(tn_planner *p, const tn_relation *maker, const tn_expr **column) {
    const tn_column_ref ref = {.column = {.name = "grouping set", .type = {.kind = TN_INTEGER}},
                               .origin = TN_NO_COLUMN};
    return tn_column_new(p, maker, ref, column);
}

static tn_status make_number(tn_planner *p, tn_grouping_sets *sets) {
    return sets->number ? TN_OK : new_number(p, sets->group, &sets->number);
}

/* `weight` in the rows of the sets that lack the key, and 0 in the others. */
static tn_status weigh_key(tn_planner *p, tn_grouping_sets *sets, const tn_expr *key, size_t weight,
                           const tn_expr **term) {
    tn_exprs lacking = {0};
    const tn_expr *number, *zero, *test;
    TN_TRY(make_number(p, sets));
    TN_TRY(tn_exprs_add(p, &lacking, sets->number));
    for (size_t i = 0; i < sets->count; i++) {
        if (tn_exprs_have(&sets->sets[i], key))
            continue;
        TN_TRY(tn_planner_integer(p, i, &number));
        TN_TRY(tn_exprs_add(p, &lacking, number));
    }
    TN_TRY(tn_planner_integer(p, 0, &zero));
    *term = zero;
    if (lacking.count == 1)
        return TN_OK;
    TN_TRY(tn_expr_call(&p->builder, "in", lacking.items, lacking.count, &test));
    TN_TRY(tn_planner_integer(p, weight, &number));
    return tn_planner_call(p, term, "case", test, number, zero);
}

tn_status tn_grouping_sets_mask(tn_planner *p, tn_grouping_sets *sets, const tn_exprs *keys,
                                const tn_expr **mask) {
    TN_TRY(tn_planner_integer(p, 0, mask));
    for (size_t i = 0; sets->count > 1 && i < keys->count; i++) {
        const tn_expr *term;
        TN_TRY(weigh_key(p, sets, keys->items[i], (size_t)1 << (keys->count - 1 - i), &term));
        if (i)
            TN_TRY(tn_planner_call(p, &term, "+", *mask, term));
        *mask = term;
    }
    return TN_OK;
}

static bool has_every_key(const tn_grouping_sets *sets, const tn_exprs *set) {
    const tn_definitions *keys = &sets->group->group.keys;
    for (size_t i = 0; i < keys->count; i++)
        if (!tn_exprs_have(set, keys->items[i].column))
            return false;
    return true;
}

static tn_status add_fine_key(tn_planner *p, tn_relation *fine, tn_definition *key) {
    const tn_expr *column;
    TN_TRY(tn_column_for(p, fine, key->value, NULL, NULL, &column));
    TN_TRY(tn_definitions_add(p, &fine->group.keys, column, key->value));
    key->value = column;
    return TN_OK;
}

/* A DISTINCT argument has to be a key here. With several, hardly any rows would merge. Unless one
 * set has all the keys, the finest groups may be far more than the result's, so they are only
 * pre-aggregated. */
static tn_status aggregate_finest(tn_planner *p, const tn_grouping_sets *sets) {
    tn_relation *group = sets->group;
    if (group->group.distinct.count > 1 || group->group.frequency || tn_group_is_holistic(group))
        return TN_OK;
    TN_TRY(tn_relation_wrap(p, TN_RELATION_GROUP, &group->inputs[0]));
    tn_relation *fine = group->inputs[0];
    fine->group.is_partial = group->group.keys.count > 0;
    for (size_t i = 0; i < sets->count; i++)
        fine->group.is_partial &= !has_every_key(sets, &sets->sets[i]);
    for (size_t i = 0; i < group->group.keys.count; i++)
        TN_TRY(add_fine_key(p, fine, &group->group.keys.items[i]));
    for (size_t i = 0; i < group->group.distinct.count; i++)
        TN_TRY(add_fine_key(p, fine, &group->group.distinct.items[i]));
    for (size_t i = 0; i < group->group.state_count; i++) {
        tn_planned_state *state = &group->group.states[i];
        if (!state->is_distinct)
            TN_TRY(tn_group_add_state(p, fine, *state, &state->value));
    }
    return TN_OK;
}

/* A value that the group reads, which is replaced by a column at each step on its way there. */
typedef struct {
    const tn_expr **value;
    const tn_expr *key;     /* the group's column, if it is a key */
    const tn_expr *nothing; /* what stands for no rows */
} group_input;

typedef struct {
    group_input *items;
    size_t count;
} group_inputs;

static tn_status list_inputs(tn_planner *p, tn_relation *group, group_inputs *inputs) {
    const tn_expr *null, *zero;
    TN_TRY(tn_expr_literal(&p->builder, (tn_value){0}, &null));
    TN_TRY(tn_planner_integer(p, 0, &zero));
    for (size_t i = 0; i < group->group.keys.count; i++) {
        tn_definition *key = &group->group.keys.items[i];
        TN_APPEND(p->arena, inputs->items, inputs->count,
                  (group_input){&key->value, key->column, null});
    }
    for (size_t i = 0; i < group->group.distinct.count; i++)
        TN_APPEND(p->arena, inputs->items, inputs->count,
                  (group_input){&group->group.distinct.items[i].value, NULL, null});
    for (size_t i = 0; i < group->group.state_count; i++) {
        tn_planned_state *state = &group->group.states[i];
        const bool is_count = state->function.state == &tn_count_state;
        if (!state->is_distinct)
            TN_APPEND(p->arena, inputs->items, inputs->count,
                      (group_input){&state->value, NULL, is_count ? zero : null});
    }
    return TN_OK;
}

static tn_status pass_through(tn_planner *p, tn_relation *relation, const tn_expr **value) {
    TN_TRY(tn_column_for(p, relation, *value, NULL, NULL, value));
    return tn_exprs_add(p, &relation->columns, *value);
}

static tn_status repeat_for_sets(tn_planner *p, const tn_grouping_sets *sets,
                                 const group_inputs *inputs, const tn_expr **number) {
    TN_TRY(tn_relation_wrap(p, TN_RELATION_REPEAT, &sets->group->inputs[0]));
    tn_relation *repeat = sets->group->inputs[0];
    TN_NEW(repeat->arms, p->arena, repeat->arm_count = sets->count);
    for (const group_input *input = inputs->items; input < inputs->items + inputs->count; input++) {
        for (size_t i = 0; i < sets->count; i++) {
            const bool is_kept = !input->key || tn_exprs_have(&sets->sets[i], input->key);
            TN_TRY(tn_exprs_add(p, &repeat->arms[i], is_kept ? *input->value : input->nothing));
        }
        TN_TRY(pass_through(p, repeat, input->value));
    }
    for (size_t i = 0; i < sets->count; i++) {
        TN_TRY(tn_planner_integer(p, i, number));
        TN_TRY(tn_exprs_add(p, &repeat->arms[i], *number));
    }
    TN_TRY(new_number(p, repeat, number));
    return tn_exprs_add(p, &repeat->columns, *number);
}

/* An empty set has a group even without input, so each gets a row of empty states. */
static tn_status seed_empty_sets(tn_planner *p, const tn_grouping_sets *sets,
                                 const group_inputs *inputs, const tn_expr **number) {
    tn_relation *seeds = NULL;
    const tn_expr *seed;
    for (size_t i = 0; i < sets->count; i++) {
        if (sets->sets[i].count)
            continue;
        if (!seeds)
            TN_TRY(tn_relation_wrap(p, TN_RELATION_CONSTANT, &seeds));
        tn_exprs row = {0};
        TN_TRY(tn_planner_integer(p, i, &seed));
        TN_TRY(tn_exprs_add(p, &row, seed));
        TN_APPEND(p->arena, seeds->arms, seeds->arm_count, row);
    }
    if (!seeds)
        return TN_OK;
    TN_TRY(new_number(p, seeds, &seed));
    TN_TRY(tn_exprs_add(p, &seeds->columns, seed));

    TN_TRY(tn_relation_wrap(p, TN_RELATION_UNION, &sets->group->inputs[0]));
    tn_relation *all = sets->group->inputs[0];
    TN_APPEND(p->arena, all->inputs, all->input_count, seeds);
    TN_NEW(all->arms, p->arena, all->arm_count = 2);
    for (size_t i = 0; i <= inputs->count; i++) {
        const group_input input =
            i < inputs->count ? inputs->items[i] : (group_input){number, NULL, seed};
        TN_TRY(tn_exprs_add(p, &all->arms[0], *input.value));
        TN_TRY(tn_exprs_add(p, &all->arms[1], input.nothing));
        TN_TRY(pass_through(p, all, input.value));
    }
    return TN_OK;
}

tn_status tn_grouping_sets_expand(tn_planner *p, tn_grouping_sets *sets) {
    if (sets->count < 2)
        return TN_OK;
    group_inputs inputs = {0};
    const tn_expr *number;
    TN_TRY(aggregate_finest(p, sets));
    TN_TRY(list_inputs(p, sets->group, &inputs));
    TN_TRY(repeat_for_sets(p, sets, &inputs, &number));
    TN_TRY(seed_empty_sets(p, sets, &inputs, &number));
    TN_TRY(make_number(p, sets));
    return tn_definitions_add(p, &sets->group->group.keys, sets->number, number);
}
