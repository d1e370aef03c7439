/* Plans all the clauses of an INSERT as one plan, runs it, and commits the tables. */
#include "hive/insert.h"

#include <strings.h>

#include "format/storage.h"
#include "plan/query/shared.h"

typedef struct {
    const tn_insert_clause *clause;
    tn_table_write write;     /* its `table` is NULL unless the rows go to one */
    tn_output_options output; /* otherwise */
    size_t *sources;          /* for each column to write, the query's; or TN_NO_COLUMN */
    size_t width, source_count;
} target;

/* All that has been settled before planning, which may be done more than once. */
typedef struct {
    const tn_hive_statement *statement;
    tn_hive_session *session;
    tn_arena *arena;
    target *targets;
    size_t count;
} insertion;

#define refuse(self, at, ...)                                                                      \
    tn_sql_refuse((self)->arena->cx, (self)->statement->request, at, __VA_ARGS__)

tn_status tn_insert_find_table(const tn_insert_clause *clause, const tn_sql_request *request,
                               const tn_hive_session *session, tn_arena *arena,
                               tn_table_write *write) {
    tn_bytes *values = NULL;
    *write = (tn_table_write){.settings = &session->settings,
                              .overwrites = clause->overwrites,
                              .rewrites = clause->rewrites};
    TN_TRY(tn_sql_locate(arena->cx, request, clause->table.at,
                         tn_catalog_get_table(session->catalog, arena, clause->table.database,
                                              clause->table.name, &write->table)));
    const tn_catalog_columns *keys = &write->table->partition_columns;
    if (!clause->partition.count)
        return TN_OK;
    const size_t at = clause->partition.keys->at;
    TN_TRY(tn_sql_locate(
        arena->cx, request, at,
        tn_hive_partition_spec_values(&clause->partition, write->table, arena, &values)));
    write->partition = values;
    const size_t fixed = tn_table_write_static_count(write);
    for (size_t k = fixed; k < keys->count; k++)
        if (values[k].data)
            return tn_sql_refuse(arena->cx, request, at,
                                 "the partition column %s has a value, so %s needs one too",
                                 keys->items[k].name, keys->items[fixed].name);
    if (clause->partition.count < keys->count)
        return tn_sql_refuse(arena->cx, request, at,
                             "PARTITION must name all %zu partition columns of %s", keys->count,
                             write->table->name);
    write->keeps_existing = clause->if_not_exists;
    if (clause->if_not_exists && fixed < keys->count)
        return tn_sql_refuse(arena->cx, request, at,
                             "IF NOT EXISTS needs a value for each partition column");
    return TN_OK;
}

/* The table's columns, and then the partition columns that the rows give. */
static const tn_catalog_column *column_at(const target *t, size_t number) {
    const tn_catalog_table *table = t->write.table;
    if (number < table->columns.count)
        return &table->columns.items[number];
    return &table->partition_columns
                .items[number - table->columns.count + tn_table_write_static_count(&t->write)];
}

static size_t find_column(const target *t, const char *name) {
    size_t c = 0;
    while (c < t->width && strcasecmp(column_at(t, c)->name, name) != 0)
        c++;
    return c;
}

static tn_status match_columns(const insertion *self, target *t) {
    const tn_catalog_table *table = t->write.table;
    const tn_name_list *listed = &t->clause->columns;
    t->width = table->columns.count + table->partition_columns.count -
               tn_table_write_static_count(&t->write);
    t->source_count = listed->count ? listed->count : t->width;
    TN_NEW(t->sources, self->arena, t->width);
    for (size_t c = 0; c < t->width; c++)
        t->sources[c] = listed->count ? TN_NO_COLUMN : c;
    for (size_t i = 0; i < listed->count; i++) {
        const tn_name_syntax name = listed->items[i];
        const size_t c = find_column(t, name.text);
        if (c == t->width)
            return refuse(self, name.at, "the table %s has no column %s to insert into",
                          table->name, tn_show(tn_bytes_of(name.text)).text);
        if (t->sources[c] != TN_NO_COLUMN)
            return refuse(self, name.at, "the column %s is listed twice", name.text);
        t->sources[c] = i;
    }
    return TN_OK;
}

/* The column's DEFAULT, or else NULL. Its text is the catalog's, so a failure points at `at`. */
static tn_status default_of(tn_arena *arena, const tn_sql_request *request,
                            const tn_catalog_column *column, size_t at, tn_syntax **value) {
    tn_sql_request *own;
    tn_parser p;
    TN_NEW(own, arena, 1);
    *own = *request;
    own->text = tn_bytes_of(column->default_value ? column->default_value : "NULL");
    TN_TRY(tn_parser_init(&p, arena, own, 0));
    TN_TRY(tn_parse_expression(&p, value));
    (*value)->at = at;
    return TN_OK;
}

static bool is_default_word(const tn_syntax *value) {
    return value->kind == TN_SYNTAX_NAME && value->names.count == 1 &&
           strcasecmp(value->names.items->text, "default") == 0;
}

tn_status tn_insert_cast_value(tn_arena *arena, const tn_sql_request *request,
                               const tn_catalog_column *column, tn_syntax *value,
                               tn_syntax **cast) {
    if (is_default_word(value))
        TN_TRY(default_of(arena, request, column, value->at, &value));
    TN_NEW(*cast, arena, 1);
    **cast = (tn_syntax){TN_SYNTAX_CAST, value->at, value->depth + 1, value->terms + 1,
                         .type = column->type};
    TN_APPEND(arena, (*cast)->arguments.items, (*cast)->arguments.count, value);
    return TN_OK;
}

/* Each value is cast to its column's type, so the rows need no type in common. */
static tn_status cast_values(const insertion *self, const target *t) {
    const tn_query_syntax *query = t->clause->query;
    for (size_t row = 0; query->is_values && row < query->part_count; row++) {
        const tn_select_syntax *values = query->parts[row]->select;
        for (size_t c = 0; values->item_count == t->source_count && c < t->width; c++) {
            if (t->sources[c] == TN_NO_COLUMN)
                continue;
            tn_syntax **value = &values->items[t->sources[c]].value;
            TN_TRY(tn_insert_cast_value(self->arena, self->statement->request, column_at(t, c),
                                        *value, value));
        }
    }
    return TN_OK;
}

static tn_status check_dynamic_is_allowed(const insertion *self, const target *t) {
    const char *mode = tn_session_setting(self->session, "hive.exec.dynamic.partition.mode");
    if (t->write.table->partition_columns.count && !tn_table_write_static_count(&t->write) &&
        mode && strcasecmp(mode, "strict") == 0)
        return refuse(self, t->clause->table.at,
                      "in strict mode, one partition column needs a value; or SET "
                      "hive.exec.dynamic.partition.mode=nonstrict");
    return TN_OK;
}

static tn_status aim_at_table(const insertion *self, target *t, bool *is_skipped) {
    const char *name;
    TN_TRY(tn_insert_find_table(t->clause, self->statement->request, self->session, self->arena,
                                &t->write));
    if (!t->clause->rewrites)
        TN_TRY(check_dynamic_is_allowed(self, t));
    TN_TRY(tn_table_write_static_name(&t->write, self->arena, &name));
    *is_skipped = t->write.keeps_existing && tn_catalog_find_partition(t->write.table, name);
    TN_TRY(match_columns(self, t));
    return cast_values(self, t);
}

static tn_status aim_at_new_table(const insertion *self, target *t, bool *is_skipped) {
    const tn_catalog_table *wanted = t->clause->created;
    tn_catalog_table *table;
    TN_TRY(tn_catalog_find_table(self->session->catalog, self->arena, wanted->database,
                                 wanted->name, &table));
    *is_skipped = table && table->is_temporary == wanted->is_temporary;
    if (*is_skipped && !t->clause->if_not_exists)
        return refuse(self, t->clause->at, "the table %s exists already", wanted->name);
    if (*is_skipped)
        return TN_OK;
    TN_NEW(table, self->arena, 1);
    *table = *wanted;
    t->write = (tn_table_write){table, .settings = &self->session->settings, .creates = true};
    return tn_catalog_prepare_table(self->session->catalog, self->arena, table);
}

static tn_status aim_at_screen(const insertion *self, target *t) {
    tn_declared_table *rows;
    for (size_t i = 0; i < self->count; i++)
        if (!self->targets[i].write.table && !self->targets[i].output.path)
            return refuse(self, t->clause->at, "only one SELECT of a statement can lack an INSERT");
    TN_NEW(rows, self->arena, 1);
    rows->storage.serde = TN_SERDE_HIVE_CLI;
    t->output.write.declared = rows;
    return TN_OK;
}

static tn_status add_target(insertion *self, const tn_insert_clause *clause) {
    target *t = &self->targets[self->count];
    bool is_skipped = false;
    *t = (target){.clause = clause};
    if (clause->created)
        TN_TRY(aim_at_new_table(self, t, &is_skipped));
    else if (clause->table.name)
        TN_TRY(aim_at_table(self, t, &is_skipped));
    else if (clause->directory)
        TN_TRY(tn_hive_directory_output(clause, self->session, self->arena, &t->output));
    else
        TN_TRY(aim_at_screen(self, t));
    self->count += !is_skipped;
    if (is_skipped || !t->write.table)
        return TN_OK;
    if (self->statement->explains)
        t->write.staged = "staged";
    return tn_table_write_stage(&t->write, self->arena);
}

static tn_status check_names_column(const insertion *self, const target *t, const char *name) {
    const tn_catalog_table *table = t->write.table;
    if (tn_catalog_columns_find(&table->columns, name) != SIZE_MAX)
        return TN_OK;
    return refuse(self, t->clause->at, "the query has no column %s for the buckets of %s",
                  tn_show(tn_bytes_of(name)).text, table->name);
}

/* A new table takes the query's columns, and its partition columns by their names. */
static tn_status declare_columns(const insertion *self, target *t, const tn_result *result) {
    tn_catalog_table *table = t->write.table;
    tn_catalog_columns *keys = &table->partition_columns;
    t->width = t->source_count = result->names.count;
    TN_NEW(t->sources, self->arena, t->width);
    for (size_t k = 0; k < keys->count; k++)
        if (tn_schema_find(&result->names, keys->items[k].name) == TN_NO_COLUMN)
            return refuse(self, t->clause->at, "the query has no column %s to partition by",
                          tn_show(tn_bytes_of(keys->items[k].name)).text);
    if (keys->count >= t->width)
        return refuse(self, t->clause->at,
                      "the table needs a column besides its partition columns");
    for (size_t c = 0; c < t->width; c++) {
        const char *name = result->names.columns[c].name;
        const tn_type type = result->values.items[c]->type;
        const size_t key = tn_catalog_columns_find(keys, name);
        tn_catalog_column column;
        if (type.kind == TN_NULL)
            return refuse(self, t->clause->at, "the column %s is only NULL; CAST it to a type",
                          name);
        TN_TRY(tn_hive_declare_column(self->arena, name, type, &column));
        t->sources[key == SIZE_MAX ? table->columns.count : t->width - keys->count + key] = c;
        if (key == SIZE_MAX)
            TN_APPEND(self->arena, table->columns.items, table->columns.count, column);
        else
            keys->items[key] = column;
    }
    for (size_t i = 0; i < table->bucket_column_count; i++)
        TN_TRY(check_names_column(self, t, table->bucket_columns[i]));
    for (size_t i = 0; i < table->sort_column_count; i++)
        TN_TRY(check_names_column(self, t, table->sort_columns[i].name));
    return TN_OK;
}

static tn_status bind_target(const insertion *self, tn_binder *b, target *t, tn_store *store) {
    tn_result result;
    TN_TRY(tn_bind_query(b, t->clause->query, &result));
    *store = (tn_store){result, t->output};
    if (!t->write.table)
        return TN_OK;
    if (!t->sources)
        TN_TRY(declare_columns(self, t, &result));
    if (result.values.count != t->source_count)
        return refuse(self, t->clause->table.at, "the query has %zu column%s, but %s takes %zu%s",
                      result.values.count, tn_plural(result.values.count), t->write.table->name,
                      t->source_count,
                      t->width > t->write.table->columns.count && !t->clause->columns.count
                          ? ", the partition columns last"
                          : "");
    tn_exprs values = {0};
    for (size_t c = 0; c < t->width; c++) {
        const tn_expr *value;
        tn_syntax *fallback;
        if (t->sources[c] != TN_NO_COLUMN) {
            value = result.values.items[t->sources[c]];
        } else {
            TN_TRY(default_of(self->arena, b->request, column_at(t, c), t->clause->at, &fallback));
            TN_TRY(tn_bind(&(tn_place){.scope = &(tn_scope){.binder = b}, .clause = "DEFAULT"},
                           fallback, &value));
        }
        TN_TRY(tn_exprs_add(&b->planner, &values, value));
    }
    return tn_table_write_store(&t->write, &b->planner, result.relation, &values, store);
}

static tn_status plan_insertion(const insertion *self, const tn_plan_options *options,
                                tn_plan **plan);

static tn_status replan(const tn_plan *plan, const tn_plan_options *options, tn_plan **again) {
    return plan_insertion(plan->subject, options, again);
}

static tn_status plan_insertion(const insertion *self, const tn_plan_options *options,
                                tn_plan **plan) {
    tn_binder b;
    tn_store *stores;
    TN_NEW(stores, self->arena, self->count);
    TN_TRY(tn_binder_init(&b, self->arena, self->statement->request, options));
    *plan = b.planner.plan;
    (*plan)->replan = replan;
    (*plan)->subject = self;
    for (size_t i = 0; i < self->count; i++)
        TN_TRY(tn_binder_locate(&b, self->targets[i].clause->at,
                                bind_target(self, &b, &self->targets[i], &stores[i])));
    TN_TRY(tn_binder_locate(&b, self->targets->clause->at,
                            tn_planner_finish_stores(&b.planner, stores, self->count)));
    tn_plan_options own = *options;
    bool should_replan;
    TN_TRY(tn_reconsider_spools(&b.planner, &own, &should_replan));
    if (!should_replan || !tn_plan_can_reread(*plan))
        return TN_OK;
    return plan_insertion(self, &own, plan);
}

/* Under --explain, later statements must find the table. The catalog then writes nothing. */
static tn_status rehearse_creation(const insertion *self) {
    tn_catalog_change *change;
    TN_TRY(tn_catalog_begin(self->session->catalog, self->arena, &change));
    TN_TRY(tn_catalog_put_table(change, self->targets->write.table));
    return tn_catalog_commit(change);
}

tn_status tn_hive_run_insert(const tn_hive_statement *statement, tn_hive_session *session,
                             tn_arena *arena) {
    const tn_insert *insert = TN_OWNER(statement, const tn_insert, statement);
    insertion *self;
    TN_NEW(self, arena, 1);
    *self = (insertion){.statement = statement, .session = session, .arena = arena};
    TN_NEW(self->targets, arena, insert->count);
    for (size_t i = 0; i < insert->count; i++)
        TN_TRY(add_target(self, &insert->clauses[i]));
    if (!self->count)
        return TN_OK;
    tn_plan_options options = session->request->options;
    tn_plan *plan;
    options.explains |= statement->explains;
    TN_TRY(plan_insertion(self, &options, &plan));
    const tn_status status = tn_hive_run_plan(session, statement, plan);
    if (status == TN_CLOSED && tn_context_recover(arena->cx))
        return tn_fail(arena->cx, "standard output was closed, so the statement wrote nothing");
    TN_TRY(status);
    if (session->request->explains && self->targets->write.creates)
        return rehearse_creation(self);
    if (statement->explains || tn_journal_replays(arena->cx->journal))
        return TN_OK;
    tn_table_write **writes = NULL;
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++)
        if (self->targets[i].write.table)
            TN_APPEND(arena, writes, count, &self->targets[i].write);
    return tn_table_writes_commit(session->catalog, arena, writes, count);
}
