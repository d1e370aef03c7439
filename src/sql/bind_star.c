/* The columns of a SELECT's result, and their names. */
#include "sql/hive/binding.h"

typedef struct {
    tn_scope *scope;
    tn_star_syntax star;
    bool *is_applied; /* for each of its changes */
    tn_result_item item;
    tn_items *items;
} expansion;

tn_status tn_name_matches(tn_scope *scope, const char *function, const char *name,
                          const tn_syntax *pattern, bool *matches) {
    tn_binder *b = scope->binder;
    const tn_expr *text, *verdict;
    TN_TRY(tn_planner_text(&b->planner, name, &text));
    TN_TRY(tn_bind(&(tn_place){.scope = scope, .clause = "a pattern"}, pattern, &verdict));
    TN_TRY(tn_binder_locate(b, pattern->at,
                            tn_planner_call(&b->planner, &verdict, function, text, verdict)));
    if (verdict->kind != TN_EXPR_LITERAL || verdict->literal.kind != TN_BOOLEAN)
        return tn_binder_refuse(b, pattern->at, "a pattern of names must be a constant text");
    *matches = verdict->literal.integer;
    return TN_OK;
}

tn_status tn_items_add(tn_binder *b, tn_items *items, tn_result_item item) {
    if (items->count == TN_MOST_COLUMNS)
        return tn_binder_refuse(b, item.at, "a result can have at most %d columns",
                                TN_MOST_COLUMNS);
    TN_APPEND(b->planner.arena, items->items, items->count, item);
    return TN_OK;
}

/* Adds the column `number` of `names`, as the star's changes leave it. */
static tn_status offer(const expansion *e, const char *alias, const tn_schema *names, size_t number,
                       tn_result_item item, bool is_kept) {
    item.name = names->columns[number].name;
    item.table = alias;
    bool matches = !e->star.is_negated;
    if (e->star.pattern)
        TN_TRY(tn_name_matches(e->scope, e->star.matcher, item.name, e->star.pattern, &matches));
    for (size_t i = 0; i < e->star.change_count; i++) {
        const tn_star_change *change = &e->star.changes[i];
        const tn_name_list *name = &change->column->names;
        if (name->count > 2 || (name->count == 2 && !tn_is_called(alias, name->items[0].text)) ||
            tn_schema_find(names, name->items[name->count - 1].text) != number)
            continue;
        e->is_applied[i] = true;
        is_kept &= change->value || change->name;
        item.syntax = change->value ? change->value : item.syntax;
        item.name = change->name ? change->name : item.name;
    }
    return is_kept && matches != e->star.is_negated ? tn_items_add(e->scope->binder, e->items, item)
                                                    : TN_OK;
}

typedef enum { ALL_COLUMNS, JOIN_KEYS, OTHER_COLUMNS } portion;

static tn_status expand_table(const expansion *e, tn_table *table, bool is_bare, portion wanted) {
    if (table->scan)
        TN_TRY(tn_dataset_learn_columns(table->scan->dataset));
    for (size_t c = 0; c < table->names->count; c++) {
        tn_table_column *column;
        tn_result_item item = e->item;
        TN_TRY(tn_table_column_at(e->scope->binder, table, c, &column));
        if (wanted != ALL_COLUMNS && column->is_join_key != (wanted == JOIN_KEYS))
            continue;
        item.column = is_bare && column->merged ? column->merged : column->own;
        TN_TRY(offer(e, table->alias, table->names, c, item, !(is_bare && column->is_hidden)));
    }
    return TN_OK;
}

static tn_status expand_struct(const expansion *e, const tn_syntax *star) {
    tn_binder *b = e->scope->binder;
    const tn_name_syntax *path = star->names.items;
    const size_t length = star->names.count;
    const tn_place place = {.scope = e->scope, .clause = "*"};
    const tn_syntax whole = {.kind = TN_SYNTAX_NAME, .at = star->at, .names = star->names};
    if (length == 1 && !tn_names_a_column(&place, &whole))
        return tn_scope_refuse_table(e->scope, (tn_table_range){0, e->scope->table_count}, *path);
    const tn_expr *value;
    TN_TRY(tn_bind(&place, &whole, &value));
    if (value->type.kind != TN_STRUCT)
        return tn_binder_refuse(b, star->at,
                                "%s is of type %s, and .* is for tables and structs; name each "
                                "field",
                                tn_show(tn_bytes_of(path[length - 1].text)).text,
                                tn_type_name(value->type).text);
    tn_schema fields = {0};
    for (size_t i = 0; i < value->type.field_count; i++)
        TN_TRY(tn_schema_add(&fields, b->planner.arena,
                             (tn_column){.name = value->type.fields[i].name}));
    for (size_t i = 0; i < fields.count; i++) {
        tn_syntax *field;
        TN_NEW(field, b->planner.arena, 1);
        *field = whole;
        TN_NEW(field->names.items, b->planner.arena, length + 1);
        memcpy(field->names.items, path, length * sizeof *path);
        field->names.items[field->names.count++] =
            (tn_name_syntax){value->type.fields[i].name, star->at};
        tn_result_item item = e->item;
        item.syntax = field;
        TN_TRY(offer(e, path[length - 1].text, &fields, i, item, true));
    }
    return TN_OK;
}

/* `t.*` in a subquery may name a table of the nearest query around it that has one. */
static tn_status expand_outer_table(const expansion *e, const char *alias, size_t *tables) {
    for (tn_outer *outer = e->scope->binder->outer; outer && !*tables; outer = outer->next) {
        tn_scope *scope = outer->place->scope;
        for (size_t i = outer->place->first_table; i < scope->table_count; i++) {
            if (!tn_is_called(scope->tables[i].alias, alias))
                continue;
            if (outer->place->is_grouped)
                return tn_binder_refuse(scope->binder, e->item.at,
                                        "a star of an outer query's groups is not supported");
            TN_TRY(expand_table(e, &scope->tables[i], false, ALL_COLUMNS));
            outer->uses++;
            ++*tables;
        }
    }
    return TN_OK;
}

static tn_status refuse_change(tn_scope *scope, const tn_syntax *name) {
    const tn_expr *column;
    TN_TRY(tn_bind_column(&(tn_place){.scope = scope}, name, &column));
    return tn_binder_refuse(scope->binder, name->at, "this is not among the star's columns");
}

tn_status tn_expand_star(tn_scope *scope, const tn_syntax *star, tn_result_item item,
                         tn_items *items) {
    expansion e = {scope, star->star ? *star->star : (tn_star_syntax){0}, NULL, item, items};
    const tn_name_list *path = &star->names;
    TN_NEW(e.is_applied, scope->binder->planner.arena, e.star.change_count);
    size_t tables = 0;
    const bool has_keys_first = !path->count && scope->binder->request->is_hive;
    for (size_t i = 0; has_keys_first && i < scope->table_count; i++)
        TN_TRY(expand_table(&e, &scope->tables[i], true, JOIN_KEYS));
    for (size_t i = 0; path->count < 2 && i < scope->table_count; i++) {
        if (path->count && !tn_is_called(scope->tables[i].alias, path->items->text))
            continue;
        TN_TRY(expand_table(&e, &scope->tables[i], !path->count,
                            has_keys_first ? OTHER_COLUMNS : ALL_COLUMNS));
        tables++;
    }
    if (!tables && !path->count)
        return tn_binder_refuse(scope->binder, star->at, "* needs a FROM");
    const tn_syntax name = {.kind = TN_SYNTAX_NAME, .at = star->at, .names = *path};
    if (!tables && path->count == 1 && !tn_names_a_column(&(tn_place){.scope = scope}, &name))
        TN_TRY(expand_outer_table(&e, path->items->text, &tables));
    if (!tables)
        TN_TRY(expand_struct(&e, star));
    for (size_t i = 0; i < e.star.change_count; i++)
        if (!e.is_applied[i])
            return refuse_change(scope, e.star.changes[i].column);
    return TN_OK;
}

/* A column keeps its table's spelling of its name. Any other value goes by its text. */
static const char *name_of(tn_scope *scope, const tn_item_syntax *item) {
    const tn_name_list *names = &item->value->names;
    if (item->alias)
        return item->alias;
    if (item->value->kind != TN_SYNTAX_NAME)
        return tn_arena_copy(scope->binder->planner.arena, item->as_typed);
    const char *declared = tn_declared_column_name(&(tn_place){.scope = scope}, item->value);
    return declared ? declared : names->items[names->count - 1].text;
}

tn_status tn_list_item(tn_scope *scope, const tn_item_syntax *written, size_t number,
                       tn_items *items) {
    tn_result_item item = {.number = number, .at = written->value->at};
    if (written->value->kind == TN_SYNTAX_STAR) {
        const size_t first = items->count;
        TN_TRY(tn_expand_star(scope, written->value, item, items));
        return tn_note_view_star(scope, written, items, first);
    }
    item.syntax = written->value;
    if (!(item.name = name_of(scope, written)))
        return TN_FAILED;
    return tn_expand_columns(scope, item, written->alias, items);
}

tn_status tn_list_items(tn_scope *scope, tn_items *items) {
    const tn_select_syntax *select = scope->select;
    for (size_t i = 0; i < select->item_count; i++)
        TN_TRY(tn_list_item(scope, &select->items[i], i, items));
    const tn_syntax *last = select->items[select->item_count - 1].value;
    if (!items->count && last->star)
        return tn_binder_refuse(scope->binder, last->at, "%s leaves no column",
                                last->star->pattern ? "the pattern" : "EXCLUDE");
    return scope->binder->request->is_hive ? tn_name_hive_items(scope, items) : TN_OK;
}
