#include "plan/query/pivot.h"

#include "ops/aggregates/states.h"
#include "ops/expr/build.h"
#include "ops/pivot.h"
#include "plan/query/unnest.h"

/* Reads each text in quotes as `key = 'text'` would, so that it matches in the key's notation.
 * Beside keys like 1.1 and 1.10, a text means only itself. */
static tn_status read_beside(tn_planner *p, const tn_expr *key, tn_exprs *values) {
    if (key->type.kind != TN_TEXT || tn_profile_has_two_spellings(tn_expr_profile(key)))
        return TN_OK;
    for (size_t i = 0; i < values->count; i++) {
        const tn_expr **value = &values->items[i], *test;
        if ((*value)->type.kind != TN_STRING)
            continue;
        if (tn_expr_is_instant_literal(*value)) {
            TN_TRY(tn_expr_untype(&p->builder, tn_expr_profile(key), false, value));
        } else {
            TN_TRY(tn_planner_call(p, &test, "<=>", key, *value));
            *value = test->count == 2 ? test->arguments[1] : *value;
        }
    }
    return TN_OK;
}

static tn_status join_axis(tn_planner *p, const tn_pivot_axis *axis, size_t stride,
                           tn_relation **rows, const tn_expr **term) {
    tn_relation *table = NULL;
    tn_exprs terms = {0};
    TN_TRY(tn_relation_wrap(p, TN_RELATION_CONSTANT, &table));
    table->name = "values";
    for (size_t i = 0; i < axis->count; i++) {
        TN_TRY(tn_expr_literal(&p->builder, tn_value_of_integer((int64_t)(i * stride)), term));
        TN_TRY(tn_exprs_add(p, &terms, *term));
    }
    TN_TRY(tn_constant_add_column(p, table, "pivot column", &terms, term));
    TN_TRY(tn_relation_join(p, rows, TN_JOIN_LEFT, table));
    for (size_t k = 0; k < axis->keys.count; k++) {
        const tn_expr *test;
        TN_TRY(read_beside(p, axis->keys.items[k], &axis->values[k]));
        TN_TRY(tn_expr_unify(&p->builder, axis->values[k].items, axis->count));
        TN_TRY(tn_constant_add_column(p, table, "pivot value", &axis->values[k], &test));
        TN_TRY(tn_planner_call(p, &test, "<=>", axis->keys.items[k], test));
        TN_TRY(tn_exprs_add(p, &(*rows)->conditions, test));
    }
    return TN_OK;
}

static size_t count_combinations(const tn_pivot_axis *axes, size_t count) {
    size_t product = 1;
    for (size_t i = 0; i < count; i++)
        product *= axes[i].count;
    return product;
}

tn_status tn_pivot_number_rows(tn_planner *p, const tn_pivot_axis *axes, size_t count,
                               tn_relation **rows, const tn_expr **number) {
    if (!count_combinations(axes, count))
        return tn_expr_literal(&p->builder, (tn_value){0}, number);
    for (size_t i = 0; i < count; i++) {
        const tn_expr *term;
        TN_TRY(
            join_axis(p, &axes[i], count_combinations(axes + i + 1, count - i - 1), rows, &term));
        if (i)
            TN_TRY(tn_planner_call(p, &term, "+", *number, term));
        *number = term;
    }
    return TN_OK;
}

static const char *name_combination(tn_planner *p, const tn_pivot_axis *axes, size_t count,
                                    size_t number, const char *suffix) {
    for (size_t i = count; i--; number /= axes[i].count) {
        const char *name = axes[i].names[number % axes[i].count];
        if (!(suffix = suffix ? tn_arena_printf(p->arena, "%s_%s", name, suffix) : name))
            return NULL;
    }
    return suffix;
}

static tn_status gather_aggregate(tn_planner *p, tn_relation *group, const tn_expr *number,
                                  const tn_expr *value, size_t width, const tn_expr **columns) {
    tn_planned_state state = {.name = "pivot row",
                              .function = {&tn_append_state, "a row of PIVOT"}};
    const tn_expr *entries, *absent;
    tn_value of_no_rows;
    TN_TRY(tn_value_without_row(p, value, &of_no_rows));
    TN_TRY(tn_expr_literal(&p->builder, of_no_rows, &absent));
    TN_TRY(tn_expr_pivot_entry(&p->builder, number, value, &state.value));
    TN_TRY(tn_group_add_state(p, group, state, &entries));
    return tn_expr_pivot_columns(&p->builder, entries, value, absent, width, columns);
}

static tn_status add_column(tn_planner *p, tn_result *result, const char *name,
                            const tn_expr *value) {
    TN_TRY(name ? tn_exprs_add(p, &result->values, value) : TN_FAILED);
    return tn_schema_add(&result->names, p->arena, (tn_column){.name = name});
}

tn_status tn_pivot_gather(tn_planner *p, const tn_pivot_axis *axes, size_t count,
                          size_t group_count, bool shows_names, tn_result *result) {
    const tn_result given = *result;
    const size_t width = count_combinations(axes, count), first = group_count + 1;
    const size_t aggregate_count = given.values.count - first;
    *result = (tn_result){.relation = given.relation};
    TN_TRY(tn_relation_wrap(p, TN_RELATION_GROUP, &result->relation));
    for (size_t c = 0; c < group_count; c++) {
        const tn_expr *key;
        TN_TRY(tn_group_add_key(p, result->relation, given.values.items[c], &key));
        TN_TRY(add_column(p, result, given.names.columns[c].name, key));
    }
    const tn_expr **columns;
    TN_NEW(columns, p->arena, aggregate_count * width);
    for (size_t a = 0; width && a < aggregate_count; a++)
        TN_TRY(gather_aggregate(p, result->relation, given.values.items[group_count],
                                given.values.items[first + a], width, columns + a * width));
    for (size_t i = 0; i < width; i++) {
        for (size_t a = 0; a < aggregate_count; a++) {
            const char *suffix = shows_names ? given.names.columns[first + a].name : NULL;
            TN_TRY(add_column(p, result, name_combination(p, axes, count, i, suffix),
                              columns[a * width + i]));
        }
    }
    return TN_OK;
}

tn_status tn_unpivot(tn_planner *p, const tn_exprs *lists, size_t count, tn_relation **rows,
                     const tn_expr **columns) {
    TN_TRY(tn_relation_wrap(p, TN_RELATION_UNNEST, rows));
    for (size_t i = 0; i < count; i++) {
        const tn_expr *list;
        TN_TRY(tn_expr_call(&p->builder, "row of items", lists[i].items, lists[i].count, &list));
        TN_TRY(tn_unnest_add(p, *rows, list, NULL, &columns[i]));
    }
    return TN_OK;
}
