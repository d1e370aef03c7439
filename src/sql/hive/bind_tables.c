/* The tables and views of the catalog, their samples, and their virtual column. */
#include "sql/hive/binding.h"

const char *tn_hive_setting(const tn_sql_request *request, const char *key) {
    const tn_sql_catalog *catalog = request->catalog;
    return catalog && catalog->find_setting ? catalog->find_setting(catalog->state, key) : NULL;
}

bool tn_hive_setting_is_on(const tn_sql_request *request, const char *key, bool by_default) {
    const char *value = tn_hive_setting(request, key);
    return value ? tn_same_name(tn_bytes_of(value), tn_bytes_of("true")) : by_default;
}

tn_status tn_find_table(tn_binder *b, const tn_from_syntax *from, tn_catalog_entry *entry) {
    const tn_sql_catalog *catalog = b->request->catalog;
    tn_arena *arena = b->planner.arena;
    *entry = (tn_catalog_entry){0};
    return tn_sql_locate(
        arena->cx, b->request, from->at,
        catalog->find_table(catalog->state, arena, from->database, from->path, entry));
}

/* A view is parsed once for each statement, so that its mentions can share their work. */
typedef struct tn_parsed_view {
    struct tn_parsed_view *next;
    const char *database;
    tn_sql_request request;
    tn_query_syntax *query;
    bool is_open; /* it is being bound */
} parsed_view;

static tn_status parse_view(tn_binder *b, const tn_from_syntax *from, const tn_catalog_entry *entry,
                            parsed_view **parsed) {
    tn_arena *arena = b->planner.arena;
    const char *database = entry->database ? entry->database : "";
    for (*parsed = b->views; *parsed; *parsed = (*parsed)->next)
        if (!strcmp((*parsed)->database, database) &&
            tn_bytes_equal((*parsed)->request.text, tn_bytes_of(entry->view)))
            return TN_OK;
    parsed_view *view;
    TN_NEW(view, arena, 1);
    *view = (parsed_view){b->views, database, *b->request, NULL, false};
    view->request.text = tn_bytes_of(entry->view);
    view->request.file = tn_arena_printf(arena, "the view %s", from->path);
    view->request.first_line = 0;
    b->views = *parsed = view;
    tn_parser p;
    tn_named_query *own_names; /* so that the same text outside the view is not the same query */
    TN_TRY(tn_parser_init(&p, arena, &view->request, 0));
    TN_NEW(own_names, arena, 1);
    own_names->name = "";
    p.named = own_names;
    p.database = entry->database;
    TN_TRY(tn_parse_query(&p, &view->query));
    return p.token.kind == TN_TOKEN_END ? TN_OK : tn_parser_unexpected(&p, "the end of the view");
}

tn_status tn_bind_view(tn_scope *scope, const tn_from_syntax *from, const tn_catalog_entry *entry,
                       tn_relation **rows) {
    tn_binder *b = scope->binder;
    parsed_view *view;
    TN_TRY(parse_view(b, from, entry, &view));
    if (view->is_open)
        return tn_binder_refuse(b, from->at, "the view %s is defined by itself", from->path);
    const tn_sql_request *request = b->request;
    tn_outer *outer = b->outer;
    tn_result result;
    b->request = &view->request;
    b->outer = NULL;
    view->is_open = true;
    const tn_status status = tn_bind_query(b, view->query, &result);
    view->is_open = false;
    b->request = request;
    b->outer = outer;
    TN_TRY(status);

    tn_name_list names = {0};
    for (size_t c = 0; c < entry->columns.count; c++)
        TN_APPEND(b->planner.arena, names.items, names.count,
                  (tn_name_syntax){entry->columns.columns[c].name, from->at});
    if (names.count && names.count != result.values.count)
        return tn_binder_refuse(b, from->at,
                                "the view %s has %zu column%s, but its query now gives %zu; make "
                                "it again with CREATE OR REPLACE VIEW",
                                from->path, names.count, tn_plural(names.count),
                                result.values.count);
    TN_TRY(tn_scope_add_result(scope, from->alias, &names, &result));
    *rows = result.relation;
    (*rows)->name = from->alias;
    return TN_OK;
}

static tn_status bind_bucket_keys(const tn_place *place, const tn_from_syntax *from,
                                  tn_exprs *keys) {
    tn_scope *scope = place->scope;
    tn_catalog_entry entry = {0};
    if (from->bucket->keys.count)
        return tn_bind_all(place, &from->bucket->keys, keys);
    if (from->kind == TN_FROM_CATALOG)
        TN_TRY(tn_find_table(scope->binder, from, &entry));
    if (!entry.bucket_column_count)
        return tn_binder_refuse(scope->binder, from->at,
                                "this table has no buckets, so its sample needs ON and a column");
    for (size_t i = 0; i < entry.bucket_column_count; i++) {
        tn_table_column *column;
        TN_TRY(tn_scope_require(scope, (tn_table_range){place->first_table, scope->table_count},
                                (tn_name_syntax){entry.bucket_columns[i], from->at}, &column));
        TN_TRY(tn_exprs_add(&scope->binder->planner, keys, column->own));
    }
    return TN_OK;
}

static tn_status bind_bucket(tn_scope *scope, const tn_from_syntax *from, tn_relation **rows) {
    tn_binder *b = scope->binder;
    tn_planner *p = &b->planner;
    uint64_t number = 0, count = 0;
    TN_TRY(tn_bind_count(b, "BUCKET", from->bucket->number, &number));
    TN_TRY(tn_bind_count(b, "OUT OF", from->bucket->count, &count));
    if (!number || number > count)
        return tn_binder_refuse(b, from->bucket->number->at,
                                "a bucket's number is from 1 to the count of buckets");
    tn_scope sampled = *scope;
    sampled.rows = *rows;
    const tn_place place = {&sampled, "TABLESAMPLE", TN_SUBQUERIES,
                            .first_table = scope->table_count - 1};
    tn_exprs keys = {0};
    const tn_expr *test, *constant;
    TN_TRY(bind_bucket_keys(&place, from, &keys));
    TN_TRY(tn_dialect_call(&p->builder, "murmur_hash", keys.items, keys.count, &test));
    TN_TRY(tn_planner_integer(p, INT32_MAX, &constant));
    TN_TRY(tn_planner_call(p, &test, "&", test, constant));
    TN_TRY(tn_planner_integer(p, count, &constant));
    TN_TRY(tn_planner_call(p, &test, "%", test, constant));
    TN_TRY(tn_planner_integer(p, number - 1, &constant));
    TN_TRY(tn_planner_call(p, &test, "=", test, constant));
    *rows = sampled.rows;
    return tn_relation_filter(p, rows, test);
}

tn_status tn_bind_hive_sample(tn_scope *scope, const tn_from_syntax *from, tn_relation **rows) {
    if (from->bucket)
        return bind_bucket(scope, from, rows);
    if (!from->first_rows)
        return TN_OK;
    TN_TRY(tn_relation_wrap(&scope->binder->planner, TN_RELATION_LIMIT, rows));
    return tn_bind_count(scope->binder, "TABLESAMPLE", from->first_rows, &(*rows)->limit);
}

tn_status tn_bind_virtual_column(const tn_place *place, const tn_syntax *name,
                                 const tn_expr **expr) {
    const tn_scope *scope = place->scope;
    tn_planner *p = &scope->binder->planner;
    const tn_name_list *parts = &name->names;
    const tn_table *table = NULL;
    *expr = NULL;
    if (parts->count > 2 || !tn_is_called(parts->items[parts->count - 1].text, "input__file__name"))
        return TN_OK;
    for (size_t i = place->first_table; i < scope->table_count; i++) {
        const tn_table *own = &scope->tables[i];
        if (!own->scan || (parts->count == 2 && !tn_is_called(own->alias, parts->items->text)))
            continue;
        if (table)
            return tn_binder_refuse(scope->binder, name->at,
                                    "INPUT__FILE__NAME is ambiguous; put a table's name before it");
        table = own;
    }
    if (!table)
        return TN_OK;
    const tn_expr *path, *is_local, *text;
    TN_TRY(tn_expr_origin_path(&p->builder, table->scan->dataset, table->origin, &path));
    TN_TRY(tn_expr_cast(&p->builder, path, (tn_type){.kind = TN_STRING}, false, &path));
    TN_TRY(tn_planner_text(p, "/", &text));
    TN_TRY(tn_planner_call(p, &is_local, "starts_with", path, text));
    TN_TRY(tn_planner_text(p, "file:", &text));
    TN_TRY(tn_planner_call(p, &text, "||", text, path));
    return tn_planner_call(p, expr, "case", is_local, text, path);
}
