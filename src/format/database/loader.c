/* Rows go straight into the table that is created or appended to. A replacement is loaded under
 * another name and swapped in at the end, so the query may read the old table meanwhile. An upsert
 * is loaded into a temporary table and merged. */
#include "data/print.h"
#include "data/reading.h"
#include "format/database.h"
#include "format/database/connection.h"

typedef enum { CREATE, APPEND, REPLACE, UPSERT, UPDATE, NO_MODE } load_mode;

typedef struct {
    const char *quoted;
    tn_type type; /* in the table */
    bool is_key;
} loaded_column;

struct tn_loader {
    tn_arena *arena, *row_arena;
    tn_connection *connection;
    const tn_write_options *options;
    load_mode mode;
    tn_database_table table, staging; /* `staging.name` is NULL if there is none */
    bool must_drop_staging;           /* since a rollback will not */

    loaded_column *columns;
    size_t count;
    tn_value *row;
    tn_buffer text;
};

static load_mode mode_of(const tn_write_options *options, load_mode otherwise) {
    static const char *const names[] = {"create", "append", "replace", "upsert", "update"};
    load_mode mode = CREATE;
    while (mode < NO_MODE && !tn_write_option_is(options, TN_WRITE_MODE, names[mode]))
        mode++;
    return options->values[TN_WRITE_MODE] ? mode : otherwise;
}

tn_status tn_loader_check(tn_context *cx, const tn_write_options *options) {
    const load_mode mode = mode_of(options, CREATE);
    if (!options->values[TN_WRITE_TABLE])
        return tn_invalid(cx,
                          "a database needs the name of a table to write, as in --write table=t");
    if (mode == NO_MODE)
        return tn_invalid(
            cx, "the write option `mode` takes create, append, replace, upsert or update, not %s",
            tn_show(tn_bytes_of(options->values[TN_WRITE_MODE])).text);
    if (mode >= UPSERT && !options->values[TN_WRITE_KEY])
        return tn_invalid(cx, "mode=%s needs the columns that identify a row, as in --write key=id",
                          options->values[TN_WRITE_MODE]);
    return TN_OK;
}

/* The run has failed, and its connection is closed. What this leaves is harmless. */
static void drop_staging(void *loader) {
    const tn_loader *self = loader;
    if (!self->must_drop_staging)
        return;
    tn_context cx;
    tn_arena arena;
    tn_connection *c;
    tn_context_init(&cx, TN_LEAST_MEMORY);
    tn_arena_init(&arena, &cx);
    if (tn_connection_open(&arena, self->connection->path, true, &c) == TN_OK &&
        tn_connection_run(c, "SET lock_wait_timeout = 10") == TN_OK)
        (void)!tn_connection_run(c, "DROP TABLE IF EXISTS %s", self->staging.quoted);
    tn_arena_release(&arena);
    tn_context_release(&cx);
}

static tn_status check_table(const tn_loader *self) {
    tn_context *cx = self->arena->cx;
    const char *name = self->connection->name;
    const tn_shown table = tn_show(tn_bytes_of(self->table.name));
    if (self->table.exists && self->mode == CREATE)
        return tn_fail(cx,
                       "%s has a table %s already; use the write option mode=append, mode=replace "
                       "or mode=upsert",
                       name, table.text);
    if (!self->table.exists && self->mode == UPDATE)
        return tn_fail(cx, "%s has no table %s to update", name, table.text);
    if (!tn_loader_creates(self) && !self->table.is_transactional)
        return tn_fail(cx,
                       "%s: a failed write to %s could not be rolled back; name a table whose "
                       "engine has transactions, or use mode=replace",
                       name, table.text);
    return TN_OK;
}

tn_status tn_loader_open(tn_arena *arena, const char *path, const tn_write_options *options,
                         bool overwrite, tn_loader **loader) {
    tn_loader *self;
    TN_NEW(self, arena, 1);
    *self = (tn_loader){arena, tn_arena_child(arena), .options = options,
                        .mode = mode_of(options, overwrite ? REPLACE : CREATE)};
    *loader = self;
    TN_TRY(tn_buffer_init_in(&self->text, arena));
    TN_TRY(tn_arena_defer(arena, drop_staging, self));
    TN_TRY(tn_connection_open(arena, path, true, &self->connection));
    TN_TRY(tn_connection_run(self->connection, "%s", self->connection->driver->begin_writing));
    TN_TRY(
        tn_connection_find_table(self->connection, options->values[TN_WRITE_TABLE], &self->table));
    return check_table(self);
}

bool tn_loader_creates(const tn_loader *loader) {
    return !loader->table.exists || loader->mode == REPLACE;
}

static tn_status name_columns(tn_loader *self, const tn_schema *schema) {
    tn_connection *c = self->connection;
    tn_schema existing = {0};
    tn_result_columns described = {0};
    if (!tn_loader_creates(self))
        TN_TRY(tn_connection_describe_table(c, &self->table, &described));
    for (size_t i = 0; i < described.count; i++)
        TN_TRY(tn_schema_add(&existing, self->arena, described.items[i].column));
    for (size_t i = 0; i < self->count; i++) {
        const tn_column *column = &schema->columns[i];
        const size_t found = tn_schema_find(&existing, column->name);
        if (found < described.count)
            column = &described.items[found].column;
        else if (!tn_loader_creates(self))
            return tn_fail(self->arena->cx, "%s: the table %s has no column %s; %s", c->name,
                           tn_show(tn_bytes_of(self->table.name)).text,
                           tn_show(tn_bytes_of(column->name)).text,
                           tn_schema_suggest(&existing, column->name).text);
        self->columns[i] =
            (loaded_column){tn_connection_quote(c, column->name), .type = column->type};
    }
    return tn_check(self->arena->cx);
}

static tn_status mark_key(tn_loader *self, const tn_schema *schema) {
    for (const char *rest = self->options->values[TN_WRITE_KEY], *end; rest;
         rest = *end ? end + 1 : NULL) {
        end = strchrnul(rest, ',');
        const char *name = tn_arena_copy(self->arena, (tn_bytes){rest, (size_t)(end - rest)});
        if (!name)
            return TN_FAILED;
        const size_t found = tn_schema_find(schema, name);
        if (found == TN_NO_COLUMN)
            return tn_invalid(self->arena->cx, "the key %s is not a column of the result; %s",
                              tn_show(tn_bytes_of(name)).text,
                              tn_schema_suggest(schema, name).text);
        self->columns[found].is_key = true;
    }
    return TN_OK;
}

typedef enum { ALL_COLUMNS, KEY_COLUMNS, OTHER_COLUMNS } column_choice;

/* `pattern` for each chosen column, with `@` for its name. It is empty after a failure. */
static const char *each(tn_loader *self, column_choice choice, const char *pattern,
                        const char *separator) {
    self->text.size = 0;
    for (const loaded_column *c = self->columns; c < self->columns + self->count; c++) {
        if (choice != ALL_COLUMNS && c->is_key != (choice == KEY_COLUMNS))
            continue;
        tn_buffer_printf(&self->text, "%s", self->text.size ? separator : "");
        for (const char *at = pattern; *at; at++)
            tn_buffer_append(&self->text, *at == '@' ? c->quoted : at,
                             *at == '@' ? strlen(c->quoted) : 1);
    }
    const char *text = tn_arena_copy(self->arena, tn_buffer_view(&self->text));
    return text ? text : "";
}

static tn_status create_table(tn_loader *self, const char *quoted) {
    const tn_driver *driver = self->connection->driver;
    const char *key = each(self, KEY_COLUMNS, "@", ", ");
    self->text.size = 0;
    for (const loaded_column *c = self->columns; c < self->columns + self->count; c++) {
        tn_buffer_printf(&self->text, "%s%s ", c > self->columns ? ", " : "", c->quoted);
        driver->put_type(c->type, c->is_key, &self->text);
    }
    if (*key)
        tn_buffer_printf(&self->text, ", PRIMARY KEY (%s)", key);
    return tn_connection_run(self->connection, "CREATE TABLE %s (%s)%s", quoted, self->text.data,
                             driver->table_options);
}

static bool merges(const tn_loader *self) {
    return self->mode >= UPSERT && self->table.exists;
}

tn_status tn_loader_start(tn_loader *self, const tn_schema *schema) {
    tn_connection *c = self->connection;
    self->count = schema->count;
    TN_NEW(self->columns, self->arena, self->count);
    TN_NEW(self->row, self->arena, self->count);
    TN_TRY(name_columns(self, schema));
    TN_TRY(mark_key(self, schema));
    const char *names = each(self, ALL_COLUMNS, "@", ", ");
    if (merges(self)) {
        TN_TRY(tn_connection_name_beside(c, &(tn_database_table){0}, &self->staging));
        TN_TRY(tn_connection_run(c, "CREATE TEMPORARY TABLE %s AS SELECT %s FROM %s WHERE 1 = 0",
                                 self->staging.quoted, names, self->table.quoted));
    } else if (tn_loader_creates(self)) {
        if (self->table.exists || c->driver->is_mysql)
            TN_TRY(tn_connection_name_beside(c, &self->table, &self->staging));
        self->must_drop_staging = c->driver->is_mysql;
        TN_TRY(create_table(self, (self->staging.name ? self->staging : self->table).quoted));
    }
    return c->driver->start_load(c, (self->staging.name ? self->staging : self->table).quoted,
                                 names, self->count);
}

/* A numeral that the column would round goes as binary, which it leaves alone. */
static tn_value as_text(const tn_loader *self, const loaded_column *column, tn_bytes text) {
    enum { DIGITS_OF_A_DOUBLE = 15 };
    size_t digits = 0, significant = 0;
    if (self->connection->driver->has_inexact_decimals && column->type.kind == TN_DECIMAL) {
        for (size_t i = 0; i < text.size; i++) {
            digits += text.data[i] >= (digits ? '0' : '1') && text.data[i] <= '9';
            significant = text.data[i] >= '1' && text.data[i] <= '9' ? digits : significant;
        }
    }
    return tn_value_of_bytes(significant > DIGITS_OF_A_DOUBLE ? TN_BINARY : TN_STRING, text);
}

/* Untyped text goes to a text column as it was typed, and to any other in its plain form. */
static tn_status simplify(tn_loader *self, const loaded_column *column, tn_value *value) {
    if (value->kind == TN_FAULT)
        return tn_raise(self->arena->cx, value);
    if (tn_kind_is_untyped(value->kind) && !tn_kind_has_bytes(column->type.kind)) {
        if (tn_has_objection(value))
            return tn_raise_objection(value, self->row_arena);
        *value = tn_plain_form(value);
    }
    const tn_driver *driver = self->connection->driver;
    if (value->kind == TN_NESTED && column->type.kind == TN_NESTED && driver->put_array &&
        !tn_loader_creates(self)) {
        self->text.size = 0;
        driver->put_array(tn_value_bytes(value), &self->text);
        *value = tn_value_of_bytes(TN_STRING, tn_buffer_view(&self->text));
        return tn_value_keep(value, self->row_arena);
    }
    if (value->kind <= TN_INTEGER || value->kind == TN_DOUBLE || value->kind == TN_BINARY)
        return TN_OK;
    if (tn_kind_is_text(value->kind) || value->kind == TN_NESTED) {
        *value = as_text(self, column, tn_value_bytes(value));
        return TN_OK;
    }
    const char *suffix = value->kind == TN_TIMESTAMP ? driver->utc_suffix : "";
    if (value->kind == TN_TIMESTAMP)
        value->kind = TN_LOCAL_TIMESTAMP;
    const tn_bytes text = tn_value_text(value, &self->text);
    const size_t size = text.size + strlen(suffix);
    char *copy = tn_arena_alloc(self->row_arena, size + 1);
    if (!copy)
        return TN_FAILED;
    stpcpy(mempcpy(copy, text.data, text.size), suffix);
    *value = as_text(self, column, (tn_bytes){copy, size});
    return TN_OK;
}

tn_status tn_loader_add(tn_loader *self, const tn_batch *batch) {
    for (size_t row = 0; row < batch->rows; row++) {
        tn_arena_reset(self->row_arena);
        for (size_t c = 0; c < self->count; c++) {
            self->row[c] = batch->columns[c].cells[row];
            TN_TRY(simplify(self, &self->columns[c], &self->row[c]));
        }
        TN_TRY(self->connection->driver->load(self->connection, self->row));
    }
    return tn_check(self->arena->cx);
}

/* Which of two rows with one key would win is not defined, so neither does. */
static tn_status check_key_is_unique(tn_loader *self) {
    const char *key = each(self, KEY_COLUMNS, "@", ", ");
    const char *sql = tn_arena_printf(
        self->arena, "SELECT %s FROM %s WHERE %s GROUP BY %s HAVING count(*) > 1 LIMIT 1", key,
        self->staging.quoted, each(self, KEY_COLUMNS, "@ IS NOT NULL", " AND "), key);
    tn_text_rows repeated;
    TN_TRY(tn_check(self->arena->cx));
    TN_TRY(tn_connection_ask(self->connection, sql, &repeated));
    if (!repeated.count)
        return TN_OK;
    self->text.size = 0;
    for (size_t i = 0; i < repeated.width; i++)
        tn_buffer_printf(&self->text, "%s%s", i ? ", " : "", repeated.texts[i]);
    return tn_fail(self->arena->cx,
                   "%s: several rows of the result have the key %s, so %s is unchanged",
                   self->connection->name, tn_show(tn_buffer_view(&self->text)).text,
                   tn_show(tn_bytes_of(self->table.name)).text);
}

static tn_status merge(tn_loader *self) {
    tn_connection *c = self->connection;
    const char *table = self->table.quoted, *staging = self->staging.quoted;
    const char *match = each(self, KEY_COLUMNS, "t.@ = s.@", " AND ");
    const char *changes =
        each(self, OTHER_COLUMNS, c->driver->is_mysql ? "t.@ = s.@" : "@ = s.@", ", ");
    TN_TRY(check_key_is_unique(self));
    if (*changes && c->driver->is_mysql)
        TN_TRY(tn_connection_run(c, "UPDATE %s AS t JOIN %s AS s ON %s SET %s", table, staging,
                                 match, changes));
    else if (*changes)
        TN_TRY(tn_connection_run(c, "UPDATE %s AS t SET %s FROM %s AS s WHERE %s", table, changes,
                                 staging, match));
    if (self->mode == UPDATE)
        return TN_OK;
    return tn_connection_run(
        c, "INSERT INTO %s (%s) SELECT %s FROM %s AS s LEFT JOIN %s AS t ON %s WHERE %s", table,
        each(self, ALL_COLUMNS, "@", ", "), each(self, ALL_COLUMNS, "s.@", ", "), staging, table,
        match, each(self, KEY_COLUMNS, "t.@ IS NULL", " AND "));
}

tn_status tn_loader_prepare(tn_loader *self) {
    tn_connection *c = self->connection;
    TN_TRY(c->driver->end_load(c));
    if (merges(self))
        return merge(self);
    if (!self->staging.name || c->driver->is_mysql)
        return TN_OK;
    TN_TRY(tn_connection_run(c, "DROP TABLE %s", self->table.quoted));
    const char *name = tn_connection_quote(c, self->table.name);
    return name ? tn_connection_run(c, "ALTER TABLE %s RENAME TO %s", self->staging.quoted, name)
                : TN_FAILED;
}

/* One RENAME TABLE is atomic. The old table ends up under the staging table's name. */
static tn_status swap_in_mysql(tn_loader *self) {
    tn_connection *c = self->connection;
    const char *table = self->table.quoted, *staging = self->staging.quoted;
    tn_database_table spare;
    if (!self->table.exists)
        return tn_connection_run(c, "RENAME TABLE %s TO %s", staging, table);
    TN_TRY(tn_connection_name_beside(c, &self->table, &spare));
    return tn_connection_run(c, "RENAME TABLE %s TO %s, %s TO %s, %s TO %s", table, spare.quoted,
                             staging, table, spare.quoted, staging);
}

tn_status tn_loader_commit(tn_loader *self) {
    TN_TRY(tn_connection_run(self->connection, "COMMIT"));
    if (self->must_drop_staging)
        TN_TRY(swap_in_mysql(self));
    self->must_drop_staging &= self->table.exists;
    return TN_OK;
}
