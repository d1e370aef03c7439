/* What names mean. A bare name is, in this order: a known column of the SELECT's own tables, an
 * alias, a known column of the query around it, or a JSON field that has not been seen yet. */
#include <stdio.h>

#include "sql/binder.h"

bool tn_is_called(const char *name, const char *typed) {
    return name && tn_same_name(tn_bytes_of(name), tn_bytes_of(typed));
}

tn_status tn_table_column_at(tn_binder *b, tn_table *table, size_t number,
                             tn_table_column **column) {
    while (table->column_count <= number)
        TN_APPEND(b->planner.arena, table->columns, table->column_count, (tn_table_column){0});
    *column = &table->columns[number];
    if ((*column)->own)
        return TN_OK;
    return tn_scan_project(&b->planner, table->scan,
                           (tn_scan_column){.kind = TN_SCAN_COLUMN, .column = number, .count = 1},
                           table->origin, &(*column)->own);
}

tn_status tn_scope_learn_columns(const tn_scope *scope) {
    for (size_t i = 0; i < scope->table_count; i++)
        if (scope->tables[i].scan)
            TN_TRY(tn_dataset_learn_columns(scope->tables[i].scan->dataset));
    return TN_OK;
}

/* Values are computed here, beneath any outer join that must make them NULL. */
static tn_status compute_values(tn_planner *p, tn_result *result) {
    const tn_relation *input = result->relation;
    for (size_t c = 0; c < result->values.count; c++) {
        const tn_expr **value = &result->values.items[c];
        if ((*value)->kind == TN_EXPR_COLUMN && tn_relation_covers(p, input, *value))
            continue;
        if (result->relation == input)
            TN_TRY(tn_relation_wrap(p, TN_RELATION_COMPUTE, &result->relation));
        TN_TRY(tn_compute_add(p, result->relation, *value, result->names.columns[c].name, value));
    }
    return TN_OK;
}

tn_status tn_scope_add_result(tn_scope *scope, const char *alias, const tn_name_list *new_names,
                              tn_result *result) {
    tn_planner *p = &scope->binder->planner;
    size_t count = result->values.count;
    if (new_names->count > count)
        return tn_binder_refuse(scope->binder, new_names->items[count].at,
                                "there are more names than the table's %zu column%s", count,
                                tn_plural(count));
    TN_TRY(compute_values(p, result));
    tn_schema *names;
    TN_NEW(names, p->arena, 1);
    tn_table table = {.alias = alias, .names = names};
    for (size_t c = 0; c < count; c++) {
        const char *name =
            c < new_names->count ? new_names->items[c].text : result->names.columns[c].name;
        TN_TRY(tn_schema_add(names, p->arena, (tn_column){.name = name}));
        TN_APPEND(p->arena, table.columns, table.column_count,
                  (tn_table_column){.own = result->values.items[c]});
    }
    TN_APPEND(p->arena, scope->tables, scope->table_count, table);
    return TN_OK;
}

/* A search for one column. With a `qualifier`, only tables of that alias count. */
typedef struct {
    tn_scope *scope;
    tn_table_range tables;
    const char *qualifier;
    tn_name_syntax name;

    tn_table *table, *rival; /* the first two that have it */
    size_t number;
} search;

static bool is_searched(const search *s, const tn_table *table) {
    return !s->qualifier || tn_is_called(table->alias, s->qualifier);
}

static bool find_known(search *s) {
    s->table = s->rival = NULL;
    for (size_t i = s->tables.first; i < s->tables.end && !s->rival; i++) {
        tn_table *table = &s->scope->tables[i];
        size_t number = tn_schema_find(table->names, s->name.text);
        if (number == TN_NO_COLUMN || !is_searched(s, table) ||
            (!s->qualifier && number < table->column_count && table->columns[number].is_hidden))
            continue;
        s->number = s->table ? s->number : number;
        *(s->table ? &s->rival : &s->table) = table;
    }
    return s->table != NULL;
}

static tn_dataset *open_ended(const search *s, size_t number) {
    const tn_table *table = &s->scope->tables[number];
    bool is_open =
        table->scan && is_searched(s, table) && tn_dataset_is_open_ended(table->scan->dataset);
    return is_open ? table->scan->dataset : NULL;
}

/* A star leaves out a column that only pruned files have, but it can still be named, and is NULL.
 */
static tn_status add_if_pruned(const search *s, tn_table *table) {
    if (!table->starred || !tn_dataset_pruned_count(table->starred) || !is_searched(s, table))
        return TN_OK;
    size_t number;
    TN_TRY(tn_dataset_find(table->starred, s->name.text, &number));
    if (number == TN_NO_COLUMN || number < table->starred_count)
        return TN_OK;
    tn_planner *p = &s->scope->binder->planner;
    tn_column column = tn_dataset_schema(table->starred)->columns[number];
    const tn_expr *null;
    TN_TRY(tn_expr_literal(&p->builder, (tn_value){0}, &null));
    TN_TRY(tn_expr_cast(&p->builder, null, column.type, false, &null));
    TN_APPEND(p->arena, table->columns, table->column_count, (tn_table_column){.own = null});
    return tn_schema_add((tn_schema *)table->names, p->arena, column); /* a result's is its own */
}

/* One table may be trusted to have the name. Among several, only their data can tell. What is left
 * open after that is a table without a header, or one with pruned files. */
static tn_status find_unseen(search *s) {
    size_t count = 0, number;
    for (size_t i = s->tables.first; i < s->tables.end; i++)
        count += open_ended(s, i) != NULL;
    for (size_t i = s->tables.first; i < s->tables.end; i++) {
        tn_dataset *dataset = open_ended(s, i);
        if (dataset && count > 1)
            TN_TRY(tn_dataset_learn_columns(dataset));
    }
    for (size_t i = s->tables.first; i < s->tables.end && !find_known(s); i++)
        if (open_ended(s, i))
            TN_TRY(tn_dataset_find(open_ended(s, i), s->name.text, &number));
    for (size_t i = s->tables.first; i < s->tables.end && !find_known(s); i++)
        TN_TRY(add_if_pruned(s, &s->scope->tables[i]));
    (void)find_known(s);
    return TN_OK;
}

static tn_status offer(tn_schema *known, tn_arena *arena, const char *name) {
    if (!name || known->count == TN_MOST_COLUMNS || tn_schema_find(known, name) != TN_NO_COLUMN)
        return TN_OK;
    return tn_schema_add(known, arena, (tn_column){.name = name});
}

static bool is_first_word_of(const char *word, const char *name) {
    return tn_same_name(tn_bytes_of(word), (tn_bytes){name, strcspn(name, " -")});
}

static tn_status refuse_missing(const search *s, size_t item_count) {
    tn_binder *b = s->scope->binder;
    tn_schema known = {0};
    tn_shown wrapped = {""};
    for (size_t i = s->tables.first; i < s->tables.end; i++) {
        const tn_table *table = &s->scope->tables[i];
        const tn_dataset *dataset = table->scan ? table->scan->dataset : table->starred;
        if (dataset && is_searched(s, table) && !*wrapped.text)
            wrapped = tn_dataset_advise_records(dataset, s->name.text);
        for (size_t c = 0; is_searched(s, table) && c < table->names->count; c++)
            TN_TRY(offer(&known, b->planner.arena, table->names->columns[c].name));
    }
    for (size_t i = 0; !s->qualifier && i < item_count; i++)
        TN_TRY(offer(&known, b->planner.arena, s->scope->select->items[i].alias));
    bool is_quoted = b->request->text.data[s->name.at] == '"' && !s->qualifier;
    const char *advice = is_quoted ? " (text goes in single quotes)" : "";
    for (size_t c = 0; !is_quoted && !b->request->is_hive && c < known.count; c++)
        if (is_first_word_of(s->name.text, known.columns[c].name))
            advice = " (a name with a space or a hyphen goes in double quotes)";
    return tn_binder_refuse(
        b, s->name.at, "%s %s no column %s%s; %s",
        s->qualifier ? tn_show(tn_bytes_of(s->qualifier)).text : "there",
        s->qualifier ? "has" : "is", tn_show(tn_bytes_of(s->name.text)).text, advice,
        *wrapped.text ? wrapped.text : tn_schema_suggest(&known, s->name.text).text);
}

static tn_shown show_qualified(const tn_table *table, const char *name) {
    tn_shown shown;
    snprintf(shown.text, sizeof shown.text, "%.120s.%.120s",
             tn_show_bare(tn_bytes_of(table->alias)).text, tn_show_bare(tn_bytes_of(name)).text);
    return shown;
}

static tn_status refuse_ambiguous(const search *s) {
    tn_shown name = tn_show(tn_bytes_of(s->name.text));
    const char *first = s->table->alias, *second = s->rival->alias;
    if (!first || !second || tn_is_called(first, second))
        return tn_binder_refuse(s->scope->binder, s->name.at,
                                "the column %s is ambiguous; give each table an alias of its own",
                                name.text);
    return tn_binder_refuse(
        s->scope->binder, s->name.at, "the column %s is ambiguous; write %s or %s", name.text,
        show_qualified(s->table, s->name.text).text, show_qualified(s->rival, s->name.text).text);
}

static tn_status require(search *s, size_t item_count, tn_table_column **column) {
    if (!find_known(s))
        TN_TRY(find_unseen(s));
    if (!s->table)
        return refuse_missing(s, item_count);
    if (s->rival)
        return refuse_ambiguous(s);
    TN_TRY(
        tn_schema_check_name(s->scope->binder->planner.arena->cx, s->table->names, s->name.text));
    return tn_table_column_at(s->scope->binder, s->table, s->number, column);
}

tn_status tn_scope_require(tn_scope *scope, tn_table_range tables, tn_name_syntax name,
                           tn_table_column **column) {
    return require(&(search){.scope = scope, .tables = tables, .name = name}, 0, column);
}

/* In `a.b`, `a` is a table if there is one of that name, unless only a column `a` fits. */
static search start_search(const tn_place *place, const tn_syntax *name) {
    const tn_name_syntax *parts = name->names.items;
    search bare = {.scope = place->scope,
                   .tables = {place->first_table, place->scope->table_count},
                   .name = parts[0]};
    for (size_t i = bare.tables.first; name->names.count > 1 && i < bare.tables.end; i++) {
        if (!tn_is_called(place->scope->tables[i].alias, parts[0].text))
            continue;
        search qualified = bare;
        qualified.qualifier = parts[0].text;
        qualified.name = parts[1];
        return find_known(&qualified) || !find_known(&bare) ? qualified : bare;
    }
    return bare;
}

bool tn_names_a_column(const tn_place *place, const tn_syntax *name) {
    search s = start_search(place, name);
    return s.qualifier || find_known(&s);
}

size_t tn_find_alias(const tn_place *place, const tn_syntax *name) {
    for (size_t i = 0; name->names.count == 1 && i < place->item_count; i++)
        if (tn_is_called(place->scope->select->items[i].alias, name->names.items[0].text))
            return i;
    return TN_NO_COLUMN;
}

const char *tn_declared_column_name(const tn_place *place, const tn_syntax *name) {
    search s = start_search(place, name);
    bool is_whole = name->names.count == (s.qualifier ? 2 : 1);
    return is_whole && find_known(&s) ? s.table->names->columns[s.number].name : NULL;
}

tn_status tn_scope_refuse_table(const tn_scope *scope, tn_table_range tables, tn_name_syntax name) {
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (const tn_table *table = scope->tables; tables.first < tables.end; tables.first++) {
        const char *alias = table[tables.first].alias;
        size_t distance =
            alias ? tn_name_distance(tn_bytes_of(alias), tn_bytes_of(name.text)) : SIZE_MAX;
        nearest = distance < least ? alias : nearest;
        least = tn_min(least, distance);
    }
    return tn_binder_refuse(scope->binder, name.at, "no table here is called %s%s%s%s",
                            tn_show(tn_bytes_of(name.text)).text, nearest ? "; did you mean " : "",
                            nearest ? tn_show(tn_bytes_of(nearest)).text : "", nearest ? "?" : "");
}

tn_status tn_bind_column(const tn_place *place, const tn_syntax *name, const tn_expr **expr) {
    tn_planner *p = &place->scope->binder->planner;
    search s = start_search(place, name);
    if (name->names.count > 1 && !s.qualifier && !find_known(&s)) {
        TN_TRY(find_unseen(&s));
        if (!s.table)
            return tn_scope_refuse_table(s.scope, s.tables, s.name);
    }
    if (tn_is_called(name->names.items->text, "grouping__id") && !tn_names_a_column(place, name))
        return tn_binder_refuse(s.scope->binder, name->at,
                                "GROUPING__ID is not supported; use grouping(a, b, ...)");
    tn_table_column *column;
    TN_TRY(require(&s, place->item_count, &column));
    *expr = column->merged && !s.qualifier ? column->merged : column->own;
    for (size_t i = s.qualifier ? 2 : 1; i < name->names.count; i++) {
        if ((*expr)->type.kind == TN_LIST && !s.scope->binder->request->is_hive)
            return tn_binder_refuse(s.scope->binder, name->names.items[i - 1].at,
                                    "%s is a list, which has no field %s; pick an item with [1]",
                                    tn_show(tn_bytes_of(name->names.items[i - 1].text)).text,
                                    tn_show(tn_bytes_of(name->names.items[i].text)).text);
        const tn_expr *field;
        tn_value text = tn_value_of_bytes(TN_STRING, tn_bytes_of(name->names.items[i].text));
        TN_TRY(tn_expr_literal(&p->builder, text, &field));
        TN_TRY(tn_dialect_call(&p->builder, "required field", (const tn_expr *[]){*expr, field}, 2,
                               expr));
    }
    return TN_OK;
}
