/* Reads a table or a query. A table that the driver can split is read over several connections,
 * each of which runs one split at a time. Any other result is one stream, and each batch of it is a
 * split, so that the threads share at least the work that follows. */
#include <stdio.h>

#include "format/database.h"
#include "format/database/condition.h"
#include "format/database/pool.h"

enum { MOST_CONNECTIONS = 8, GUESSED_ROWS = 1000000, GUESSED_TEXT_BYTES = 24 };

typedef struct {
    tn_reader base;
    tn_arena *arena;
    tn_connection *leader;
    tn_database_table table; /* zeroed for a query */
    const char *query;
    tn_read_options options;
    tn_result_columns columns;

    /* Only claims use these. */
    size_t split_count; /* 0 before the first claim */
    size_t next_split;
    uint64_t rows_given;
    bool has_ended;
    tn_fetch stream; /* its fields are those of the cursor that claims */

    tn_monitor pool; /* guards these: */
    tn_connection *idle[MOST_CONNECTIONS];
    size_t idle_count, live_count, most_live;
} database_reader;

typedef struct {
    tn_cursor base;
    database_reader *reader;
    const tn_request *request;
    tn_batch batch;
    tn_fetch fetch;
    tn_buffer sql, wire;
    size_t common_size;        /* of `sql`, without a split's condition */
    tn_connection *connection; /* while it reads a split of its own */
    uint64_t next_row;
    bool has_batch;
} database_cursor;

static tn_status fetch_rows(tn_connection *c, const tn_arena *arena, size_t *rows,
                            bool *has_ended) {
    const size_t most = *rows;
    bool found = true;
    for (*rows = 0; found && *rows < most && arena->held < 2 * TN_FETCH_BYTES; *rows += found)
        TN_TRY(c->driver->fetch(c, *rows, &found));
    *has_ended = !found;
    return TN_OK;
}

static tn_status fetch_batch(database_cursor *self, tn_connection *c, bool *has_ended) {
    size_t rows = self->request->batch_rows;
    tn_arena_reset(self->fetch.arena);
    TN_TRY(c->driver->fetch_batch ? c->driver->fetch_batch(c, &rows, has_ended)
                                  : fetch_rows(c, self->fetch.arena, &rows, has_ended));
    self->batch.rows = rows;
    for (size_t p = 0; p < self->batch.width; p++) {
        tn_vector *column = &self->batch.columns[p];
        column->count = rows;
        for (size_t i = 0; self->request->projection[p].kind == TN_SCAN_ORIGIN && i < rows; i++)
            column->cells[i] =
                tn_value_of_integer(self->request->origin + (int64_t)(self->next_row + i + 1));
    }
    self->next_row += rows;
    return TN_OK;
}

static tn_status claim_batch(database_cursor *self, bool *found) {
    database_reader *reader = self->reader;
    tn_connection *c = reader->leader;
    if (!(*found = !reader->has_ended))
        return TN_OK;
    reader->stream = self->fetch;
    if (!reader->next_split++)
        TN_TRY(c->driver->start(c, self->sql.data, &reader->stream));
    self->next_row = reader->rows_given;
    TN_TRY(fetch_batch(self, c, &reader->has_ended));
    reader->rows_given = self->next_row;
    self->has_batch = true;
    return TN_OK;
}

/* Those who hold the connections have earlier splits, so they never wait for this cursor. Once the
 * server refuses a connection, the reader makes do with those that it has. */
static tn_status take_connection(database_cursor *self) {
    database_reader *reader = self->reader;
    tn_status status = TN_OK;
    tn_monitor_enter(&reader->pool);
    while (status == TN_OK && !reader->idle_count && reader->live_count >= reader->most_live)
        status = tn_monitor_wait(&reader->pool);
    const bool has_others = reader->live_count > 0;
    if (reader->idle_count)
        self->connection = reader->idle[--reader->idle_count];
    else
        reader->live_count++;
    tn_monitor_leave(&reader->pool);
    if (status != TN_OK || self->connection)
        return status;
    tn_arena *arena = tn_arena_child(reader->arena);
    if (arena &&
        tn_connection_follow(arena, reader->leader, has_others, &self->connection) == TN_OK)
        return TN_OK;
    TN_TRY(tn_check(reader->arena->cx));
    tn_monitor_enter(&reader->pool);
    reader->most_live = tn_max(--reader->live_count, 1);
    tn_monitor_leave(&reader->pool);
    return take_connection(self);
}

/* A connection that is left within a result is not used again. It stays open, since it may be the
 * one that holds the snapshot. */
static void give_back(database_cursor *self, bool is_reusable) {
    database_reader *reader = self->reader;
    tn_monitor_enter(&reader->pool);
    if (is_reusable)
        reader->idle[reader->idle_count++] = self->connection;
    else
        reader->live_count--;
    tn_monitor_announce(&reader->pool);
    self->connection = NULL;
}

static void release_cursor(void *cursor) {
    database_cursor *self = cursor;
    if (self->connection)
        give_back(self, false);
}

static tn_status claim_split(database_cursor *self, bool *found) {
    database_reader *reader = self->reader;
    if (!(*found = reader->next_split < reader->split_count))
        return TN_OK;
    const size_t split = reader->next_split++;
    self->next_row = (uint64_t)split << 32; /* so that origins differ */
    self->sql.size = self->common_size;
    reader->leader->driver->splitter->put_condition(reader->leader, split, reader->split_count,
                                                    &self->sql);
    TN_TRY(tn_check(self->sql.cx));
    TN_TRY(take_connection(self));
    return self->connection->driver->start(self->connection, self->sql.data, &self->fetch);
}

static tn_status claim(tn_cursor *base, bool *found) {
    database_cursor *self = TN_OWNER(base, database_cursor, base);
    database_reader *reader = self->reader;
    const tn_table_splitter *splitter = reader->leader->driver->splitter;
    if (!reader->split_count) {
        reader->split_count = 1;
        reader->leader->has_read = true;
        if (splitter && !reader->query && self->request->threads > 1)
            TN_TRY(splitter->count(reader->leader, reader->table.quoted, &reader->split_count));
    }
    return reader->split_count > 1 ? claim_split(self, found) : claim_batch(self, found);
}

static tn_status next(tn_cursor *base, const tn_batch **batch) {
    database_cursor *self = TN_OWNER(base, database_cursor, base);
    *batch = self->has_batch || self->connection ? &self->batch : NULL;
    self->has_batch = false;
    bool has_ended = false;
    if (self->connection)
        TN_TRY(fetch_batch(self, self->connection, &has_ended));
    if (has_ended)
        give_back(self, true);
    return TN_OK;
}

/* The user's query is run as it stands. */
static tn_status write_select(database_cursor *self, tn_fetched *fields) {
    const database_reader *reader = self->reader;
    if (reader->query) {
        self->fetch.width = reader->columns.count;
        tn_buffer_printf(&self->sql, "%s", reader->query);
        return tn_check(self->sql.cx);
    }
    self->fetch.width = tn_max(self->fetch.count, 1);
    tn_buffer_printf(&self->sql, self->fetch.count ? "SELECT" : "SELECT 1");
    for (size_t i = 0; i < self->fetch.count; i++) {
        const char *name = tn_connection_quote(reader->leader, fields[i].column->column.name);
        tn_buffer_printf(&self->sql, "%s %s", i ? "," : "", name ? name : "");
        fields[i].position = i;
    }
    tn_buffer_printf(&self->sql, " FROM %s WHERE ", reader->table.quoted);
    tn_put_condition(reader->leader, &reader->columns, self->request->predicate, &self->sql);
    self->common_size = self->sql.size;
    return tn_check(self->sql.cx);
}

static tn_status open_cursor(tn_reader *base, tn_arena *arena, const tn_request *request,
                             tn_cursor **opened) {
    database_reader *reader = TN_OWNER(base, database_reader, base);
    database_cursor *self;
    tn_fetched *fields;
    TN_NEW(self, arena, 1);
    TN_NEW(fields, arena, request->projected_count);
    *self = (database_cursor){{.claim = claim, .next = next},
                              reader,
                              request,
                              .fetch = {fields, .arena = tn_arena_child(arena), &self->wire}};
    *opened = &self->base;
    TN_TRY(tn_buffer_init_in(&self->sql, arena));
    TN_TRY(tn_buffer_init_in(&self->wire, arena));
    TN_TRY(tn_batch_init(&self->batch, arena, request->projected_count, request->batch_rows));
    for (size_t p = 0; p < request->projected_count; p++) {
        const size_t column = request->projection[p].column;
        if (request->projection[p].kind == TN_SCAN_COLUMN)
            fields[self->fetch.count++] =
                (tn_fetched){&reader->columns.items[column], column, self->batch.columns[p].cells,
                             &self->batch.columns[p]};
    }
    TN_TRY(write_select(self, fields));
    return tn_arena_defer(arena, release_cursor, self);
}

/* "a, b, c", cut short. */
static tn_shown show_tables(const tn_database_tables *tables) {
    enum { MOST_SHOWN = 200 };
    tn_shown shown = {""};
    size_t used = 0;
    for (size_t i = 0; i < tables->count && used < MOST_SHOWN; i++)
        used +=
            (size_t)snprintf(shown.text + used, sizeof shown.text - used, "%s%.40s", i ? ", " : "",
                             tn_show_bare(tn_bytes_of(tables->items[i].name)).text);
    if (used >= MOST_SHOWN)
        memcpy(shown.text + used, "...", sizeof "...");
    return shown;
}

/* A database with one table needs no name for it. */
static tn_status choose_table(database_reader *reader) {
    tn_connection *c = reader->leader;
    const char *name = c->options->table;
    tn_database_tables tables;
    if (name)
        TN_TRY(tn_connection_find_table(c, name, &reader->table));
    if (reader->table.exists)
        return TN_OK;
    TN_TRY(tn_connection_list_tables(c, &tables));
    if (!tables.count)
        return tn_invalid(c->arena->cx, "%s has no tables", c->name);
    if (name)
        return tn_invalid(c->arena->cx, "%s has no table %s; it has %s", c->name,
                          tn_show(tn_bytes_of(name)).text, show_tables(&tables).text);
    reader->table = *tables.items;
    return tables.count == 1
               ? TN_OK
               : tn_invalid(c->arena->cx, "%s has the tables %s; to name one, use %s", c->name,
                            show_tables(&tables).text,
                            tn_read_options_advice(c->options, "table", tables.items->name).text);
}

static tn_status describe(database_reader *reader) {
    tn_connection *c = reader->leader;
    tn_bytes query = tn_bytes_of(c->options->query ? c->options->query : "");
    while (query.size && strchr("; \t\r\n", query.data[query.size - 1]))
        query.size--;
    if (c->options->query && !(reader->query = tn_arena_copy(reader->arena, query)))
        return TN_FAILED;
    if (!reader->query)
        TN_TRY(choose_table(reader));
    TN_TRY(reader->query ? c->driver->describe(c, reader->query, &reader->columns)
                         : tn_connection_describe_table(c, &reader->table, &reader->columns));
    return reader->columns.count ? TN_OK
                                 : tn_invalid(c->arena->cx, "%s: the %s gives no columns", c->name,
                                              reader->query ? "query" : "table");
}

/* A column that `types` names arrives as text, and the dataset converts it. */
static tn_status make_schema(database_reader *reader) {
    const tn_connection *c = reader->leader;
    tn_column_size *sizes;
    TN_NEW(sizes, reader->arena, reader->columns.count);
    reader->base.column_sizes = sizes;
    for (size_t i = 0; i < reader->columns.count; i++) {
        tn_result_column *column = &reader->columns.items[i];
        for (size_t t = 0; t < c->options->type_count; t++)
            if (tn_same_name(tn_bytes_of(c->options->types[t].column),
                             tn_bytes_of(column->column.name)))
                c->driver->as_text(column);
        TN_TRY(tn_schema_add(&reader->base.schema, reader->arena, column->column));
        sizes[i].bytes =
            reader->base.row_count *
            (tn_kind_has_bytes(column->column.type.kind) ? GUESSED_TEXT_BYTES : sizeof(int64_t));
    }
    return TN_OK;
}

tn_status tn_database_reader_open(tn_arena *arena, const char *path, const tn_read_options *options,
                                  tn_reader **opened) {
    if (options->table && options->query)
        return tn_invalid(arena->cx,
                          "give a database the read option `table` or `query`, not both");
    database_reader *reader;
    TN_NEW(reader, arena, 1);
    *reader = (database_reader){.base.open_cursor = open_cursor, .arena = arena};
    *opened = &reader->base;
    tn_monitor_init(&reader->pool, arena->cx);
    TN_TRY(tn_connection_borrow(options->connections, arena, path, &reader->leader));
    tn_connection *c = reader->idle[0] = reader->leader;
    reader->idle_count = reader->live_count = 1;
    reader->most_live = MOST_CONNECTIONS;
    reader->options = *options;
    c->options = &reader->options;
    TN_TRY(describe(reader));
    reader->options.table = reader->table.name; /* so that advice is about a database */
    double rows = reader->table.rows > 0 ? reader->table.rows : GUESSED_ROWS;
    if (c->driver->estimate)
        TN_TRY(c->driver->estimate(c, reader->query, reader->table.quoted, &rows));
    reader->base.row_count = (uint64_t)(rows < 1 ? 1 : rows > 1e12 ? 1e12 : rows);
    reader->base.description = reader->query
                                   ? tn_arena_printf(arena, "%s, a query", c->driver->name)
                                   : tn_arena_printf(arena, "%s, table %s", c->driver->name,
                                                     tn_show(tn_bytes_of(reader->table.name)).text);
    return reader->base.description ? make_schema(reader) : TN_FAILED;
}
