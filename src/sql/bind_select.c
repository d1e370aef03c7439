/* The clauses of a SELECT, in the order that they apply: WHERE, GROUP BY, HAVING, the windows,
 * QUALIFY, DISTINCT, ORDER BY. */
#include <stdlib.h>

#include "sql/hive/binding.h"

enum { ANYTHING = TN_AGGREGATES | TN_WINDOWS | TN_SUBQUERIES | TN_UNNESTS };

static tn_place place_in(tn_scope *scope, const char *clause, unsigned allows) {
    return (tn_place){.scope = scope,
                      .clause = clause,
                      .allows = allows,
                      .item_count = scope->select->item_count,
                      .is_grouped = scope->group && (allows & TN_AGGREGATES)};
}

/* Of all that follows WHERE. */
static tn_status find_traits(tn_scope *scope, const tn_items *items, const tn_order_list *order,
                             unsigned *traits) {
    const tn_select_syntax *select = scope->select;
    TN_NEW(scope->item_traits, scope->binder->planner.arena, select->item_count);
    tn_place place = {.scope = scope};
    *traits = select->grouping_sets.count || select->having ? TN_AGGREGATES : 0;
    for (const tn_result_item *item = items->items; item < items->items + items->count; item++) {
        place.item_count = item->number;
        *traits |= scope->item_traits[item->number] |= tn_traits_of(&place, item->syntax);
    }
    place.item_count = select->item_count;
    for (size_t i = 0; i < select->distinct_on.count; i++)
        *traits |= tn_traits_of(&place, select->distinct_on.items[i]);
    for (size_t i = 0; i < order->count; i++)
        *traits |= tn_traits_of(&place, order->items[i].value);
    *traits |= tn_traits_of(&place, select->qualify) | (select->groups_by_all ? TN_AGGREGATES : 0);
    return TN_OK;
}

static tn_status bind_item(tn_place place, const tn_result_item *item, const tn_expr **value) {
    place.item_count = item->number;
    if (item->syntax) {
        TN_TRY(tn_bind(&place, item->syntax, value));
        const tn_expr *key = NULL; /* a constant that is a key is NULL in the sets without it */
        if (place.is_grouped && place.scope->sets.count > 1 && (*value)->kind == TN_EXPR_LITERAL)
            key = tn_definitions_find(&place.scope->group->group.keys, *value);
        *value = key ? key : *value;
        return TN_OK;
    }
    *value = place.is_grouped ? tn_definitions_find(&place.scope->group->group.keys, item->column)
                              : item->column;
    return *value ? TN_OK : tn_refuse_ungrouped(place.scope->binder, item->at, item->name);
}

/* Otherwise Hive takes a number for a constant. */
static bool counts_positions(const tn_place *place) {
    const tn_sql_request *request = place->scope->binder->request;
    const bool is_order = strcmp(place->clause, "GROUP BY") != 0;
    return tn_hive_setting_is_on(request, "hive.groupby.orderby.position.alias", false) ||
           tn_hive_setting_is_on(
               request, is_order ? "hive.orderby.position.alias" : "hive.groupby.position.alias",
               is_order);
}

/* The column that a number in GROUP BY or ORDER BY stands for, or else TN_NO_COLUMN. */
static tn_status find_position(const tn_place *place, const tn_syntax *syntax, size_t count,
                               size_t *column) {
    *column = TN_NO_COLUMN;
    tn_binder *b = place->scope->binder;
    if (b->request->is_hive && (syntax->kind != TN_SYNTAX_NUMBER || !counts_positions(place)))
        return TN_OK;
    if (syntax->kind == TN_SYNTAX_STRING && !strcmp(place->clause, "ORDER BY"))
        return tn_binder_refuse(
            b, syntax->at,
            "a string literal orders nothing; a column's name goes in double quotes");
    if (syntax->kind == TN_SYNTAX_PARAMETER && !strcmp(place->clause, "ORDER BY"))
        return tn_binder_refuse(b, syntax->at,
                                "a parameter is a value and names no column; set it to the "
                                "column's position");
    if (syntax->kind != TN_SYNTAX_NUMBER)
        return TN_OK;
    char *end;
    size_t position = strtoull(syntax->text, &end, 10);
    if (*end || position < 1 || position > count)
        return tn_binder_refuse(b, syntax->at, "a position in %s must be from 1 to %zu",
                                place->clause, count);
    *column = position - 1;
    return TN_OK;
}

/* `keys` has the group's column for each expression of GROUP BY. */
static tn_status bind_sets(tn_scope *scope, const tn_exprs *keys) {
    tn_planner *p = &scope->binder->planner;
    const tn_sets_syntax *syntax = &scope->select->grouping_sets;
    scope->sets = (tn_grouping_sets){.group = scope->group, .count = syntax->count};
    TN_NEW(scope->sets.sets, p->arena, syntax->count);
    for (size_t i = 0; i < syntax->count; i++)
        for (size_t k = 0; k < syntax->items[i].count; k++)
            TN_TRY(tn_exprs_add(p, &scope->sets.sets[i], keys->items[syntax->items[i].keys[k]]));
    if (syntax->count == 1 && syntax->items->count < keys->count) { /* Hive's form, with one set */
        for (size_t i = 0; i < keys->count; i++)
            if (!tn_exprs_have(scope->sets.sets, keys->items[i]))
                return tn_binder_refuse(scope->binder, scope->select->group_by.items[i]->at,
                                        "this key is in no grouping set");
    }
    return TN_OK;
}

static tn_status bind_group_by(tn_scope *scope, const tn_items *items) {
    tn_planner *p = &scope->binder->planner;
    const tn_select_syntax *select = scope->select;
    TN_TRY(tn_relation_wrap(p, TN_RELATION_GROUP, &scope->rows));
    scope->group = scope->rows;
    const tn_place place = place_in(scope, "GROUP BY", TN_SUBQUERIES | TN_UNNESTS);
    const tn_expr *key;
    tn_exprs keys = {0};
    for (size_t i = 0; select->groups_by_all && i < items->count; i++) {
        if (scope->item_traits[items->items[i].number] & ~(unsigned)TN_SUBQUERIES)
            continue;
        TN_TRY(bind_item(place, &items->items[i], &key));
        if (key->kind != TN_EXPR_LITERAL)
            TN_TRY(tn_group_add_key(p, scope->group, key, &key));
    }
    for (size_t i = 0, column; i < select->group_by.count; i++) {
        const tn_syntax *syntax = select->group_by.items[i];
        TN_TRY(find_position(&place, syntax, items->count, &column));
        TN_TRY(column == TN_NO_COLUMN ? tn_bind(&place, syntax, &key)
                                      : bind_item(place, &items->items[column], &key));
        TN_TRY(tn_group_add_key(p, scope->group, key, &key));
        TN_TRY(tn_exprs_add(p, &keys, key));
    }
    scope->unnested_struct = NULL;
    TN_TRY(tn_place_unnests(scope, &scope->key_unnests, scope->group->inputs));
    return bind_sets(scope, &keys);
}

static tn_status bind_items(tn_scope *scope, const tn_items *items, tn_result *result) {
    for (const tn_result_item *item = items->items; item < items->items + items->count; item++) {
        const tn_expr *value;
        TN_TRY(bind_item(place_in(scope, "SELECT", ANYTHING), item, &value));
        TN_TRY(tn_result_add_item(scope, item, value, result));
    }
    return TN_OK;
}

/* A name alone is first of all one of the result's. */
static tn_status bind_sort_value(tn_scope *scope, const char *clause, const tn_syntax *syntax,
                                 const tn_result *result, const tn_expr **value) {
    const tn_place place = place_in(scope, clause, ANYTHING);
    size_t column;
    TN_TRY(find_position(&place, syntax, result->values.count, &column));
    if (syntax->kind == TN_SYNTAX_NAME && syntax->names.count == 1)
        column = tn_schema_find(&result->names, syntax->names.items[0].text);
    if (column == TN_NO_COLUMN)
        return tn_bind(&place, syntax, value);
    *value = result->values.items[column];
    return TN_OK;
}

static tn_status bind_order_by(tn_scope *scope, const tn_order_list *order, const tn_result *result,
                               tn_sort_keys *keys) {
    tn_planner *p = &scope->binder->planner;
    for (size_t i = 0; i < order->count; i++) {
        const tn_order_syntax *item = &order->items[i];
        tn_sort_key key = {.descending = item->descending, .nulls_first = item->nulls_first};
        for (size_t c = 0; c < (item->value ? 1 : result->values.count); c++) {
            if (item->value)
                TN_TRY(bind_sort_value(scope, "ORDER BY", item->value, result, &key.value));
            else
                key.value = result->values.items[c];
            if (item->value && scope->select->is_distinct &&
                !tn_is_made_of(p, key.value, &result->values))
                return tn_binder_refuse(scope->binder, item->value->at,
                                        "with DISTINCT, ORDER BY can use only what is selected");
            TN_TRY(tn_expr_sortable(&p->builder, &key.value));
            TN_APPEND(p->arena, keys->items, keys->count, key);
        }
    }
    return TN_OK;
}

static tn_status bind_distinct_on(tn_scope *scope, const tn_result *result, tn_exprs *keys) {
    const tn_syntax_list *list = &scope->select->distinct_on;
    for (size_t i = 0; i < list->count; i++) {
        const tn_expr *key;
        TN_TRY(bind_sort_value(scope, "DISTINCT ON", list->items[i], result, &key));
        TN_TRY(tn_exprs_add(&scope->binder->planner, keys, key));
    }
    return TN_OK;
}

static tn_status keep_first_rows(tn_planner *p, tn_exprs keys, const tn_sort_keys *order,
                                 tn_relation **rows) {
    tn_sort_keys within = {0};
    for (size_t i = 0; i < order->count; i++)
        if (!tn_exprs_have(&keys, order->items[i].value))
            TN_APPEND(p->arena, within.items, within.count, order->items[i]);
    return tn_keep_first_rows(p, keys, within, rows);
}

bool tn_obeys_distribution(const tn_binder *b) {
    return b->transform_count && tn_is_on_cluster(b->planner.arena->cx);
}

static tn_status bind_distribution(tn_scope *scope, const tn_order_list *order,
                                   const tn_result *result, tn_exprs *partition) {
    tn_binder *b = scope->binder;
    for (size_t i = 0; i < order->distribution.count; i++) {
        const tn_expr *key;
        TN_TRY(bind_sort_value(scope, "DISTRIBUTE BY", order->distribution.items[i], result, &key));
        if (tn_obeys_distribution(b))
            TN_TRY(tn_exprs_add(&b->planner, partition, key));
    }
    b->distribution_count += order->distribution.count > 0;
    return TN_OK;
}

static tn_status sort(tn_planner *p, tn_exprs partition, tn_sort_keys keys, bool is_distinct,
                      tn_result *result) {
    if (is_distinct)
        TN_TRY(tn_drop_repeats(p, result));
    for (size_t i = 0; is_distinct && i < keys.count; i++)
        TN_TRY(tn_group_add_key(p, result->relation, keys.items[i].value, &keys.items[i].value));
    for (size_t i = 0; is_distinct && i < partition.count; i++)
        TN_TRY(tn_group_add_key(p, result->relation, partition.items[i], &partition.items[i]));
    if (!keys.count && !partition.count)
        return TN_OK;
    TN_TRY(tn_relation_wrap(p, TN_RELATION_ORDER, &result->relation));
    result->relation->order.keys = keys;
    result->relation->order.partition = partition;
    return TN_OK;
}

static tn_status bind_clause(tn_scope *scope, const char *name, unsigned allows,
                             const tn_syntax *clause) {
    const tn_place place = place_in(scope, name, allows);
    TN_TRY(tn_expand_condition(scope, &clause));
    return tn_bind_filter(&place, clause);
}

tn_status tn_bind_select(tn_scope *scope, const tn_order_list *order, tn_result *result) {
    const tn_select_syntax *select = scope->select;
    tn_items items = {0};
    tn_sort_keys keys = {0};
    tn_exprs distinct_on = {0}, partition = {0};
    unsigned traits;
    *result = (tn_result){0};
    TN_TRY(tn_list_items(scope, &items));
    TN_TRY(find_traits(scope, &items, order, &traits));
    TN_TRY(bind_clause(scope, "WHERE", TN_SUBQUERIES, select->where));
    if (traits & TN_AGGREGATES)
        TN_TRY(bind_group_by(scope, &items));
    TN_TRY(bind_clause(scope, "HAVING", TN_AGGREGATES | TN_SUBQUERIES, select->having));
    TN_TRY(bind_items(scope, &items, result));
    TN_TRY(bind_order_by(scope, order, result, &keys));
    TN_TRY(bind_distribution(scope, order, result, &partition));
    TN_TRY(bind_distinct_on(scope, result, &distinct_on));
    TN_TRY(bind_clause(scope, "QUALIFY", ANYTHING & ~TN_UNNESTS, select->qualify));
    TN_TRY(tn_grouping_sets_expand(&scope->binder->planner, &scope->sets));
    TN_TRY(tn_place_unnests(scope, &scope->unnests, &scope->rows));
    if (distinct_on.count)
        TN_TRY(keep_first_rows(&scope->binder->planner, distinct_on, &keys, &scope->rows));
    result->relation = scope->rows;
    if (select == scope->binder->printed_select)
        TN_TRY(tn_qualify_names(scope, &items, result));
    return sort(&scope->binder->planner, partition, keys, select->is_distinct, result);
}
