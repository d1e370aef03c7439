/* PIVOT and UNPIVOT. Their source is bound as the FROM of a SELECT of their own. */
#include "plan/query/pivot.h"
#include "sql/binder.h"

static tn_status bind_source(tn_binder *b, const tn_from_syntax *from, tn_scope *scope) {
    tn_select_syntax *select;
    TN_NEW(select, b->planner.arena, 1);
    select->from = from->left;
    *scope = (tn_scope){.binder = b, .select = select};
    return tn_bind_from(scope, NULL);
}

static tn_status list_items(tn_scope *scope, const tn_select_syntax *list, tn_items *items) {
    for (size_t i = 0; i < list->item_count; i++)
        TN_TRY(tn_list_item(scope, &list->items[i], 0, items));
    return TN_OK;
}

/* The name of the column that an expression is, or NULL. */
static const char *column_named_by(tn_scope *scope, const tn_syntax *syntax) {
    if (syntax->kind != TN_SYNTAX_NAME)
        return syntax->kind == TN_SYNTAX_COLUMN ? syntax->text : NULL;
    tn_syntax head = *syntax; /* without any fields */
    const char *name = NULL;
    for (; head.names.count && !name; head.names.count--)
        name = tn_declared_column_name(&(tn_place){.scope = scope}, &head);
    return name ? name : syntax->names.items->text;
}

static tn_status note_columns(tn_scope *scope, const tn_syntax *syntax, tn_schema *used) {
    const char *name = column_named_by(scope, syntax);
    if (name && tn_schema_find(used, name) == TN_NO_COLUMN)
        TN_TRY(tn_schema_add(used, scope->binder->planner.arena, (tn_column){.name = name}));
    for (size_t i = 0; i < syntax->arguments.count; i++)
        TN_TRY(note_columns(scope, syntax->arguments.items[i], used));
    for (size_t i = 0; i < syntax->order.count; i++)
        if (syntax->order.items[i].value)
            TN_TRY(note_columns(scope, syntax->order.items[i].value, used));
    return syntax->filter ? note_columns(scope, syntax->filter, used) : TN_OK;
}

static tn_status list_unused(tn_scope *scope, size_t at, const tn_schema *used, tn_items *unused) {
    tn_items all = {0};
    TN_TRY(tn_expand_star(scope, &(tn_syntax){.kind = TN_SYNTAX_STAR, .at = at},
                          (tn_result_item){.at = at}, &all));
    for (size_t c = 0; c < all.count; c++)
        if (tn_schema_find(used, all.items[c].name) == TN_NO_COLUMN)
            TN_TRY(tn_items_add(scope->binder, unused, all.items[c]));
    return TN_OK;
}

/* ---- PIVOT ---- */

/* As in DuckDB, values that are not listed are told apart, and ordered, as text. */
static tn_status as_text(tn_planner *p, const tn_expr **value) {
    TN_TRY(tn_expr_group_label(&p->builder, *value, value));
    return tn_expr_cast(&p->builder, *value, (tn_type){.kind = TN_STRING}, false, value);
}

static tn_status bind_key(tn_scope *scope, const tn_syntax *syntax, const tn_expr **key) {
    if (syntax->kind == TN_SYNTAX_STAR)
        return tn_binder_refuse(scope->binder, syntax->at, "PIVOT cannot be ON a star");
    return tn_bind(&(tn_place){.scope = scope, .clause = "the keys of PIVOT"}, syntax, key);
}

static tn_status bind_distinct_keys(tn_binder *b, const tn_from_syntax *from, const tn_syntax *key,
                                    tn_result *result) {
    tn_planner *p = &b->planner;
    tn_scope scope;
    const tn_expr *value, *test;
    TN_TRY(bind_source(b, from, &scope));
    TN_TRY(bind_key(&scope, key, &value));
    TN_TRY(as_text(p, &value));
    TN_TRY(tn_planner_call(p, &test, "is null", value));
    TN_TRY(tn_planner_call(p, &test, "not", test));
    TN_TRY(tn_relation_filter(p, &scope.rows, test));
    *result = (tn_result){.relation = scope.rows};
    TN_TRY(tn_exprs_add(p, &result->values, value));
    TN_TRY(tn_schema_add(&result->names, p->arena, (tn_column){.name = "value"}));
    TN_TRY(tn_drop_repeats(p, result));
    TN_TRY(tn_relation_wrap(p, TN_RELATION_ORDER, &result->relation));
    tn_sort_keys *order = &result->relation->order.keys;
    TN_APPEND(p->arena, order->items, order->count, (tn_sort_key){.value = *result->values.items});
    return TN_OK;
}

/* The first query of an axis. One row past the limit shows that there are too many. */
static tn_status bind_values_of_axis(tn_binder *b, const tn_sql_first_query *query,
                                     tn_result *result) {
    const tn_axis_syntax *axis = query->base.identity;
    if (axis->query) {
        TN_TRY(tn_bind_query(b, axis->query, result));
        if (result->values.count != 1)
            return tn_binder_refuse(b, axis->query->at, "this subquery must have one column");
        TN_TRY(as_text(&b->planner, result->values.items));
    } else {
        TN_TRY(bind_distinct_keys(b, query->from, axis->keys.items[0], result));
    }
    TN_TRY(tn_relation_wrap(&b->planner, TN_RELATION_LIMIT, &result->relation));
    result->relation->limit = TN_MOST_PIVOT_COLUMNS + 1;
    return TN_OK;
}

/* Adds a value's text to the name of its column. */
static tn_status extend_name(tn_planner *p, const tn_expr *value, const char **name) {
    TN_TRY(as_text(p, &value));
    const tn_bytes text =
        value->literal.kind == TN_NULL ? tn_bytes_of("NULL") : tn_value_bytes(&value->literal);
    *name =
        tn_arena_printf(p->arena, "%s%s%.*s", *name ? *name : "", *name ? "_" : "", TN_SPLAT(text));
    return *name ? TN_OK : TN_FAILED;
}

static tn_status find_values(tn_binder *b, const tn_from_syntax *from, const tn_axis_syntax *syntax,
                             tn_pivot_axis *axis) {
    tn_planner *p = &b->planner;
    const tn_sql_first_query query = tn_sql_first_query_of(b, syntax, from, bind_values_of_axis);
    tn_exprs found = {0};
    TN_TRY(tn_first_query_texts(p, &query.base, &found));
    if (!syntax->query || axis->keys.items[0]->type.kind != TN_TEXT)
        TN_TRY(as_text(p, axis->keys.items));
    for (size_t i = 0; i < found.count; i++) {
        const char *name = NULL;
        if (syntax->query && found.count <= TN_MOST_PIVOT_COLUMNS &&
            tn_exprs_have(axis->values, found.items[i]))
            continue;
        TN_TRY(extend_name(p, found.items[i], &name));
        TN_TRY(tn_exprs_add(p, axis->values, found.items[i]));
        TN_APPEND(p->arena, axis->names, axis->count, name);
    }
    return TN_OK;
}

/* A bare word stands for its text. */
static tn_status bind_listed_value(tn_binder *b, const tn_syntax *syntax, const tn_expr **value) {
    const tn_place place = {.scope = &(tn_scope){.binder = b}, .clause = "the values of PIVOT"};
    if (syntax->kind == TN_SYNTAX_NAME && syntax->names.count == 1)
        return tn_planner_text(&b->planner, syntax->names.items->text, value);
    if (syntax->kind != TN_SYNTAX_STAR)
        TN_TRY(tn_bind(&place, syntax, value));
    if (syntax->kind == TN_SYNTAX_STAR || (*value)->kind != TN_EXPR_LITERAL)
        return tn_binder_refuse(b, syntax->at, "the values of PIVOT must be constants");
    return TN_OK;
}

static tn_status list_values(tn_binder *b, const tn_axis_syntax *syntax, tn_pivot_axis *axis) {
    tn_planner *p = &b->planner;
    for (size_t i = 0; i < syntax->entry_count; i++) {
        const tn_entry_syntax *entry = &syntax->entries[i];
        const char *name = NULL;
        if (entry->values.count != axis->keys.count)
            return tn_binder_refuse(b, entry->values.items[0]->at,
                                    "this needs a value for each of the %zu keys",
                                    axis->keys.count);
        for (size_t k = 0; k < axis->keys.count; k++) {
            const tn_expr *value;
            TN_TRY(bind_listed_value(b, entry->values.items[k], &value));
            TN_TRY(tn_exprs_add(p, &axis->values[k], value));
            TN_TRY(extend_name(p, value, &name));
        }
        TN_APPEND(p->arena, axis->names, axis->count, entry->alias ? entry->alias : name);
    }
    return TN_OK;
}

static tn_status bind_axis(tn_scope *scope, const tn_from_syntax *from,
                           const tn_axis_syntax *syntax, tn_schema *used, tn_pivot_axis *axis) {
    tn_binder *b = scope->binder;
    for (size_t k = 0; k < syntax->keys.count; k++) {
        const tn_expr *key;
        TN_TRY(bind_key(scope, syntax->keys.items[k], &key));
        TN_TRY(tn_exprs_add(&b->planner, &axis->keys, key));
        TN_TRY(note_columns(scope, syntax->keys.items[k], used));
    }
    TN_NEW(axis->values, b->planner.arena, axis->keys.count);
    return syntax->entry_count ? list_values(b, syntax, axis) : find_values(b, from, syntax, axis);
}

static tn_status list_aggregates(tn_scope *scope, const tn_from_syntax *from, tn_schema *used,
                                 tn_items *aggregates) {
    tn_binder *b = scope->binder;
    TN_TRY(list_items(scope, &from->pivot->aggregates, aggregates));
    for (size_t i = 0; i < aggregates->count; i++) {
        const tn_syntax *syntax = aggregates->items[i].syntax;
        const unsigned traits = tn_traits_of(&(tn_place){.scope = scope}, syntax);
        if (!(traits & TN_AGGREGATES) || (traits & TN_WINDOWS))
            return tn_binder_refuse(b, aggregates->items[i].at,
                                    "PIVOT needs an aggregate here, such as sum or first");
        TN_TRY(note_columns(scope, syntax, used));
    }
    if (aggregates->count)
        return TN_OK;
    tn_syntax *count;
    TN_NEW(count, b->planner.arena, 1);
    *count = (tn_syntax){.kind = TN_SYNTAX_CALL, .at = from->at, .text = "count"};
    return tn_items_add(b, aggregates,
                        (tn_result_item){"count(*)", .at = from->at, .syntax = count});
}

/* Without an alias of its own, an item gets its name as if that were its text. */
static tn_status select_items(tn_binder *b, const tn_items *items, tn_select_syntax *select) {
    for (size_t i = 0; i < items->count; i++) {
        tn_item_syntax item = {.as_typed = tn_bytes_of(items->items[i].name)};
        TN_TRY(tn_item_as_syntax(b, &items->items[i], &item.value));
        TN_APPEND(b->planner.arena, select->items, select->item_count, item);
    }
    return TN_OK;
}

static tn_status bind_axes(tn_scope *scope, const tn_from_syntax *from, size_t width,
                           tn_schema *used, tn_pivot_axis *axes) {
    for (size_t i = 0; i < from->pivot->axis_count; i++) {
        const tn_axis_syntax *syntax = &from->pivot->axes[i];
        TN_TRY(bind_axis(scope, from, syntax, used, &axes[i]));
        if ((width *= axes[i].count) > TN_MOST_PIVOT_COLUMNS)
            return tn_binder_refuse(scope->binder, syntax->keys.items[0]->at,
                                    "a PIVOT can make at most %d columns; list the values that are "
                                    "wanted with IN (...)",
                                    TN_MOST_PIVOT_COLUMNS);
    }
    return TN_OK;
}

tn_status tn_bind_pivot(tn_binder *b, const tn_from_syntax *from, tn_result *result) {
    tn_planner *p = &b->planner;
    const tn_pivot_syntax *pivot = from->pivot;
    tn_scope scope;
    tn_schema used = {0};
    tn_items groups = {0}, aggregates = {0};
    tn_pivot_axis *axes;
    TN_NEW(axes, p->arena, pivot->axis_count);
    TN_TRY(bind_source(b, from, &scope));
    TN_TRY(list_aggregates(&scope, from, &used, &aggregates));
    TN_TRY(bind_axes(&scope, from, aggregates.count, &used, axes));
    TN_TRY(pivot->groups.item_count ? list_items(&scope, &pivot->groups, &groups)
                                    : list_unused(&scope, from->at, &used, &groups));
    const size_t group_count = groups.count;
    if (pivot->axis_count) {
        tn_result_item number = {.name = "pivot column", .at = from->at};
        TN_TRY(tn_pivot_number_rows(p, axes, pivot->axis_count, &scope.rows, &number.column));
        TN_TRY(tn_items_add(b, &groups, number));
    }
    tn_select_syntax select = {.groups_by_all = true};
    TN_TRY(select_items(b, &groups, &select));
    TN_TRY(select_items(b, &aggregates, &select));
    scope.select = &select;
    TN_TRY(tn_bind_select(&scope, &(tn_order_list){0}, result));
    if (!pivot->axis_count)
        return TN_OK;
    const bool shows_names =
        aggregates.count > 1 || (pivot->aggregates.item_count && pivot->aggregates.items->alias);
    return tn_pivot_gather(p, axes, pivot->axis_count, group_count, shows_names, result);
}

/* ---- UNPIVOT ---- */

typedef struct {
    tn_scope scope;
    tn_schema used;
    tn_exprs *lists; /* of the names, and then of each column of values */
    size_t width;    /* those columns */
} unpivoter;

static const char *first_column_in(tn_scope *scope, const tn_syntax *syntax) {
    const char *name = column_named_by(scope, syntax);
    for (size_t i = 0; !name && i < syntax->arguments.count; i++)
        name = first_column_in(scope, syntax->arguments.items[i]);
    return name;
}

/* Adds one row of the result for each row of the source. `items` has a value for each column. */
static tn_status add_row(unpivoter *u, const tn_result_item *items, const char *alias) {
    tn_binder *b = u->scope.binder;
    const tn_place place = {.scope = &u->scope, .clause = "UNPIVOT"};
    const char *name = "";
    const tn_expr *value;
    for (size_t c = 0; c < u->width; c++) {
        tn_syntax *syntax;
        TN_TRY(tn_item_as_syntax(b, &items[c], &syntax));
        TN_TRY(tn_bind(&place, syntax, &value));
        TN_TRY(tn_exprs_add(&b->planner, &u->lists[c + 1], value));
        TN_TRY(note_columns(&u->scope, syntax, &u->used));
        const char *own = first_column_in(&u->scope, syntax);
        if (!own)
            return tn_binder_refuse(b, items[c].at, "each item of UNPIVOT must use a column");
        if (!(name = c ? tn_arena_printf(b->planner.arena, "%s_%s", name, own) : own))
            return TN_FAILED;
    }
    const tn_bytes text = tn_bytes_of(alias ? alias : name);
    TN_TRY(tn_expr_literal(&b->planner.builder, tn_value_of_bytes(TN_STRING, text), &value));
    return tn_exprs_add(&b->planner, u->lists, value);
}

static tn_status add_entry(unpivoter *u, const tn_entry_syntax *entry) {
    tn_items items = {0};
    for (size_t i = 0; i < entry->values.count; i++)
        TN_TRY(tn_list_item(&u->scope,
                            &(tn_item_syntax){entry->values.items[i], .as_typed = tn_bytes_of("")},
                            0, &items));
    const bool is_one_row = entry->values.count > 1 || u->width > 1;
    if (is_one_row && items.count != u->width)
        return tn_binder_refuse(u->scope.binder, entry->values.items[0]->at,
                                "this has %zu column%s, but UNPIVOT has %zu name%s for values",
                                items.count, tn_plural(items.count), u->width, tn_plural(u->width));
    for (size_t i = 0; i < items.count; i += u->width)
        TN_TRY(add_row(u, &items.items[i], entry->alias));
    return TN_OK;
}

tn_status tn_bind_unpivot(tn_binder *b, const tn_from_syntax *from, tn_result *result) {
    tn_planner *p = &b->planner;
    const tn_pivot_syntax *pivot = from->pivot;
    unpivoter u = {.width = pivot->values.count};
    tn_items kept = {0};
    const tn_expr **columns;
    TN_NEW(u.lists, p->arena, u.width + 1);
    TN_NEW(columns, p->arena, u.width + 1);
    TN_TRY(bind_source(b, from, &u.scope));
    for (size_t i = 0; i < pivot->unpivoted.entry_count; i++)
        TN_TRY(add_entry(&u, &pivot->unpivoted.entries[i]));
    if (!u.lists->count)
        return tn_binder_refuse(b, from->at, "UNPIVOT is left with no column");
    TN_TRY(list_unused(&u.scope, from->at, &u.used, &kept));
    *result = (tn_result){.relation = u.scope.rows};
    TN_TRY(tn_unpivot(p, u.lists, u.width + 1, &result->relation, columns));
    for (size_t c = 0; c < kept.count; c++)
        TN_TRY(tn_result_add(p, kept.items[c].name, kept.items[c].column, result));
    TN_TRY(tn_result_add(p, pivot->name.text, columns[0], result));
    for (size_t c = 0; c < u.width; c++) {
        const tn_expr *test;
        TN_TRY(tn_result_add(p, pivot->values.items[c].text, columns[c + 1], result));
        TN_TRY(tn_planner_call(p, &test, "is null", columns[c + 1]));
        TN_TRY(tn_planner_call(p, &test, "not", test));
        if (!pivot->keeps_nulls)
            TN_TRY(tn_relation_filter(p, &result->relation, test));
    }
    return TN_OK;
}
