/* The names that Hive gives to the columns of a result. */
#include "sql/hive/binding.h"

static bool is_taken(const tn_items *items, size_t count, const char *name) {
    for (size_t c = 0; c < count; c++)
        if (!strcmp(items->items[c].name, name))
            return true;
    return false;
}

/* A column and a field keep their names, and a cast of a column does unless that is taken. */
static const char *inherited_name(const tn_items *items, size_t number) {
    const tn_syntax *value = items->items[number].syntax;
    if (tn_syntax_is_call(value, "required field"))
        return value->arguments.items[1]->text;
    if (tn_syntax_is_call(value, "grouping__id"))
        return value->text;
    const bool is_cast = value->kind == TN_SYNTAX_CAST;
    value = is_cast ? value->arguments.items[0] : value;
    if (value->kind != TN_SYNTAX_NAME)
        return NULL;
    const char *name = value->names.items[value->names.count - 1].text;
    return is_cast && is_taken(items, number, name) ? NULL : name;
}

tn_status tn_name_hive_items(tn_scope *scope, tn_items *items) {
    tn_arena *arena = scope->binder->planner.arena;
    for (size_t c = 0, windows = 0; c < items->count; c++) {
        tn_result_item *item = &items->items[c];
        const tn_item_syntax *written = &scope->select->items[item->number];
        if (written->value->kind == TN_SYNTAX_STAR)
            continue;
        windows += item->syntax->over != NULL;
        if (written->alias || (item->name = inherited_name(items, c)))
            continue;
        item->name = item->syntax->over
                         ? tn_arena_printf(arena, "%s_window_%zu", item->syntax->text, windows - 1)
                         : tn_arena_printf(arena, "_c%zu", c);
        TN_TRY(tn_check(arena->cx));
    }
    return TN_OK;
}

tn_status tn_qualify_names(tn_scope *scope, const tn_items *items, tn_result *result) {
    tn_arena *arena = scope->binder->planner.arena;
    const bool shows_tables = tn_hive_setting_is_on(scope->binder->request,
                                                    "hive.resultset.use.unique.column.names", true);
    for (size_t c = 0; c < items->count; c++) {
        const tn_result_item *item = &items->items[c];
        const tn_item_syntax *written = &scope->select->items[item->number];
        const tn_name_list *parts = &written->value->names;
        const char *table = item->table;
        if (!written->alias && written->value->kind == TN_SYNTAX_NAME && parts->count == 2 &&
            tn_declared_column_name(&(tn_place){.scope = scope}, written->value))
            table = parts->items->text;
        result->names.columns[c].name =
            table && shows_tables ? tn_arena_printf(arena, "%s.%s", table, item->name) : item->name;
    }
    return tn_check(arena->cx);
}
