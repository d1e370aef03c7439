/* PostgreSQL, through libpq. Rows are read by binary COPY, and written by text COPY, which lets the
 * server convert them to the table's types. A large table is split into ranges of its pages, and
 * each connection imports the first one's snapshot. */
#include <inttypes.h>
#include <libpq-fe.h>
#include <stdlib.h>
#include <time.h>

#include "base/dynamic_library.h"
#include "format/database/connection.h"
#include "format/database/postgres_text.h"
#include "format/database/postgres_values.h"
#include "format/database/url.h"

// clang-format off
#define FUNCTIONS(X)                                                                               \
    X(PQconnectdbParams) X(PQfinish) X(PQstatus) X(PQsocket) X(PQerrorMessage) X(PQserverVersion)  \
    X(PQsetNoticeProcessor) X(PQexec) X(PQexecParams) X(PQprepare) X(PQdescribePrepared)           \
    X(PQgetResult) X(PQresultStatus) X(PQresultErrorField) X(PQclear) X(PQcmdTuples) X(PQntuples)  \
    X(PQnfields) X(PQfname) X(PQftype) X(PQfmod) X(PQgetvalue) X(PQgetCopyData) X(PQputCopyData)   \
    X(PQputCopyEnd) X(PQfreemem) X(PQsendQuery) X(PQsetSingleRowMode) X(PQgetisnull)            \
    X(PQgetlineAsync) X(PQconsumeInput)
// clang-format on
TN_DYNAMIC_LIBRARY(lib, "libpq.so.5", "libpq5", FUNCTIONS);

typedef struct {
    tn_connection base;
    PGconn *server;
    const tn_fetch *fetch;
    uint64_t received; /* bytes of the COPY in hand */
    tn_buffer out;
    size_t count; /* of the columns that are being loaded */

    const char *snapshot; /* once it has split a table, */
    uint64_t pages;       /* which has so many */
} postgres_connection;

static postgres_connection *own(const tn_connection *c) {
    return TN_OWNER(c, postgres_connection, base);
}

static tn_status fail(postgres_connection *self) {
    return tn_connection_fail(&self->base, lib.PQerrorMessage(self->server));
}

static const char *error_field(const PGresult *result, int code) {
    const char *text = lib.PQresultErrorField(result, code);
    return text ? text : "";
}

/* Fails for a result that is an error, and then clears it. */
static tn_status check(postgres_connection *self, PGresult *result) {
    const ExecStatusType status = lib.PQresultStatus(result);
    if (status != PGRES_FATAL_ERROR && status != PGRES_BAD_RESPONSE)
        return TN_OK;
    const char *message = error_field(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *detail = error_field(result, PG_DIAG_MESSAGE_DETAIL);
    const char *place = error_field(result, PG_DIAG_CONTEXT);
    if (*message && !self->base.is_optional)
        tn_record_failure(self->base.arena->cx, TN_FAILED, "%s: %s%s%s%s%s", self->base.name,
                          message, *detail ? "; " : "", detail, *place ? "; in " : "", place);
    else
        (void)fail(self);
    lib.PQclear(result);
    return TN_FAILED;
}

static tn_status finish(postgres_connection *self, PGresult *result) {
    TN_TRY(check(self, result));
    lib.PQclear(result);
    return TN_OK;
}

static tn_status run(tn_connection *c, const char *sql, uint64_t *changed) {
    PGresult *result = lib.PQexec(own(c)->server, sql);
    if (changed)
        *changed = strtoull(lib.PQcmdTuples(result), NULL, 10);
    return finish(own(c), result);
}

/* A result has one row at most. `*texts` is NULL before the first of a statement. */
static tn_status visit_result(tn_arena *arena, const PGresult *result, const char ***texts,
                              tn_row_visitor *visit, void *state) {
    const int count = lib.PQnfields(result);
    if (!*texts) {
        TN_NEW(*texts, arena, (size_t)count);
        for (int i = 0; i < count; i++)
            (*texts)[i] = lib.PQfname(result, i);
        TN_TRY(visit(state, *texts, (size_t)count, true));
    }
    if (!lib.PQntuples(result)) {
        *texts = NULL;
        return TN_OK;
    }
    for (int i = 0; i < count; i++)
        (*texts)[i] = lib.PQgetisnull(result, 0, i) ? NULL : lib.PQgetvalue(result, 0, i);
    return visit(state, *texts, (size_t)count, false);
}

/* The text may hold several statements. */
static tn_status evaluate(tn_connection *c, const char *sql, tn_row_visitor *visit, void *state,
                          uint64_t *changed) {
    postgres_connection *self = own(c);
    const char **texts = NULL;
    if (!lib.PQsendQuery(self->server, sql) || !lib.PQsetSingleRowMode(self->server))
        return fail(self);
    for (PGresult *result; (result = lib.PQgetResult(self->server));) {
        TN_TRY(check(self, result));
        const ExecStatusType kind = lib.PQresultStatus(result);
        tn_status status = TN_OK;
        if (kind == PGRES_COPY_IN || kind == PGRES_COPY_OUT)
            status = tn_connection_fail(c, "COPY cannot use STDIN or STDOUT here");
        else if (kind == PGRES_SINGLE_TUPLE || kind == PGRES_TUPLES_OK)
            status = visit_result(c->arena, result, &texts, visit, state);
        else
            *changed = strtoull(lib.PQcmdTuples(result), NULL, 10);
        lib.PQclear(result);
        TN_TRY(status);
    }
    return TN_OK;
}

/* The first value of the result, or an empty text. `parameter` may be NULL. */
static tn_status ask(postgres_connection *self, const char *sql, const char *parameter,
                     const char **answer) {
    PGresult *result =
        lib.PQexecParams(self->server, sql, parameter != NULL, NULL, &parameter, NULL, NULL, 0);
    TN_TRY(check(self, result));
    *answer = tn_arena_copy(self->base.arena,
                            tn_bytes_of(lib.PQntuples(result) ? lib.PQgetvalue(result, 0, 0) : ""));
    lib.PQclear(result);
    return *answer ? TN_OK : TN_FAILED;
}

static bool is_version_14(const postgres_connection *self) {
    return lib.PQserverVersion(self->server) >= 140000;
}

static void ignore_notice(void *unused, const char *message) {
    (void)unused, (void)message;
}

/* A later setting overrides an earlier one. */
static tn_status connect_to_server(tn_connection *c) {
    enum { OWN_SETTINGS = 5 };
    postgres_connection *self = own(c);
    tn_database_url url;
    const char **keys, **values;
    TN_TRY(tn_library_load(c->arena->cx, &lib_library));
    TN_TRY(tn_buffer_init_in(&self->out, c->arena));
    TN_TRY(tn_database_url_parse(c->arena, c->path, &url));
    TN_NEW(keys, c->arena, url.count + OWN_SETTINGS);
    TN_NEW(values, c->arena, url.count + OWN_SETTINGS);
    size_t count = 0;
    keys[count] = "dbname", values[count++] = url.plain;
    keys[count] = "fallback_application_name", values[count++] = "tenon";
    keys[count] = "connect_timeout", values[count++] = getenv("PGCONNECT_TIMEOUT") ? "" : "30";
    for (size_t i = 0; i < url.count; i++)
        keys[count] = url.keys[i], values[count++] = url.values[i];
    keys[count] = "client_encoding", values[count] = "UTF8";
    self->server = lib.PQconnectdbParams(keys, values, 1);
    if (lib.PQstatus(self->server) != CONNECTION_OK)
        return fail(self);
    lib.PQsetNoticeProcessor(self->server, ignore_notice, NULL);
    c->socket = lib.PQsocket(self->server);
    /* So that the server gives up a long statement once this side has gone. One that is older than
     * version 14, or runs on Windows, refuses. */
    lib.PQclear(lib.PQexec(self->server, "SET client_connection_check_interval = 1000"));
    return tn_connection_run(c, "SET DateStyle = ISO; SET extra_float_digits = 3");
}

static void disconnect(tn_connection *c) {
    if (own(c)->server)
        lib.PQfinish(own(c)->server);
}

static tn_status describe_column(postgres_connection *self, const PGresult *result, int number,
                                 tn_result_column *column) {
    const unsigned oid = lib.PQftype(result, number);
    const char *category = "";
    column->column.name = tn_arena_copy(self->base.arena, tn_bytes_of(lib.PQfname(result, number)));
    if (!tn_postgres_knows(oid))
        TN_TRY(ask(self, "SELECT typcategory FROM pg_catalog.pg_type WHERE oid = $1",
                   tn_arena_printf(self->base.arena, "%u", oid), &category));
    tn_postgres_column(column, oid, lib.PQfmod(result, number), *category == 'A');
    if (self->base.options && self->base.options->is_verbatim)
        tn_postgres_keep_form(column, oid);
    return tn_check(self->base.arena->cx);
}

static tn_status describe(tn_connection *c, const char *sql, tn_result_columns *columns) {
    postgres_connection *self = own(c);
    TN_TRY(finish(self, lib.PQprepare(self->server, "", sql, 0, NULL)));
    PGresult *result = lib.PQdescribePrepared(self->server, "");
    TN_TRY(check(self, result));
    columns->count = (size_t)lib.PQnfields(result);
    columns->items = tn_arena_zeroed(c->arena, columns->count, sizeof *columns->items);
    tn_status status = columns->items ? TN_OK : TN_FAILED;
    for (size_t i = 0; status == TN_OK && i < columns->count; i++)
        status = describe_column(self, result, (int)i, &columns->items[i]);
    lib.PQclear(result);
    return status;
}

static tn_status start(tn_connection *c, const char *sql, const tn_fetch *fetch) {
    postgres_connection *self = own(c);
    tn_buffer *copy = &self->out;
    self->fetch = fetch;
    self->received = 0;
    copy->size = 0;
    tn_buffer_printf(copy, "COPY (SELECT ");
    for (size_t i = 0; i < fetch->count; i++) {
        tn_buffer_printf(copy, "%s", i ? ", " : "");
        tn_postgres_put_selection(&fetch->fields[i], copy);
    }
    tn_buffer_printf(copy, " FROM (%s\n) AS t", sql);
    for (size_t i = 0; i < fetch->width; i++)
        tn_buffer_printf(copy, "%sc%zu", i ? ", " : "(", i);
    tn_buffer_printf(copy, ")) TO STDOUT (FORMAT binary)");
    return tn_connection_run(c, "%s", copy->data);
}

/* Takes the results that follow the data of a COPY. */
static tn_status end_copy(postgres_connection *self) {
    for (PGresult *result; (result = lib.PQgetResult(self->server));)
        TN_TRY(finish(self, result));
    return TN_OK;
}

/* After the trailer, or after the error that came in its place. */
static tn_status end_rows(postgres_connection *self, bool has_trailer) {
    char *data = NULL;
    const int size = has_trailer ? lib.PQgetCopyData(self->server, &data, 0) : -1;
    lib.PQfreemem(data);
    return size == -1 ? end_copy(self)
           : size < 0 ? fail(self)
                      : tn_connection_fail(&self->base, "the server sent rows after the last");
}

/* Appends the next message to the wire, or nothing at the end of the COPY.
 *
 * The server flushes every 8 KB. A reader that blocked as soon as it had caught up would be woken
 * for each flush, which costs both sides more than the rows do, so in a long result it first sleeps
 * while some gather. */
static tn_status await_message(postgres_connection *self, tn_buffer *wire) {
    static const struct timespec pause = {.tv_nsec = 2000000};
    if (self->received >= TN_FETCH_BYTES)
        nanosleep(&pause, NULL);
    char *data;
    const int size = lib.PQgetCopyData(self->server, &data, 0);
    if (size < 0)
        return size == -1 ? TN_OK : fail(self);
    tn_buffer_append(wire, data, (size_t)size);
    lib.PQfreemem(data);
    return tn_check(wire->cx);
}

/* The same. Unlike PQgetCopyData, PQgetlineAsync allocates nothing, but it gives only the part of a
 * message that fits. The row starts at `start`. */
static inline tn_status receive_message(postgres_connection *self, tn_buffer *wire, size_t start) {
    enum { LEAST_ROOM = 4096 };
    for (size_t missing = 1; missing;) {
        const int room = (int)tn_min(missing + LEAST_ROOM, INT32_MAX);
        char *to = tn_buffer_room(wire, (size_t)room);
        if (!to)
            return TN_FAILED;
        int size = lib.PQgetlineAsync(self->server, to, room);
        if (!size && !lib.PQconsumeInput(self->server))
            return fail(self);
        if (!size && !(size = lib.PQgetlineAsync(self->server, to, room)))
            return await_message(self, wire);
        wire->size += size < 0 ? 0 : (size_t)size;
        missing = size < room
                      ? 0
                      : tn_postgres_missing_bytes(tn_bytes_after(tn_buffer_view(wire), start));
    }
    return TN_OK;
}

/* The server sends a message for each row, and the file's header with the first. */
static tn_status fetch_batch(tn_connection *c, size_t *rows, bool *has_ended) {
    enum { HEADER_SIZE = 19 };
    postgres_connection *self = own(c);
    tn_buffer *wire = self->fetch->wire;
    size_t *bounds = tn_arena_alloc(self->fetch->arena, (*rows + 1) * sizeof *bounds), count = 0;
    if (!bounds)
        return TN_FAILED;
    if (wire->capacity > TN_GIANT_RECORD)
        tn_buffer_release(wire);
    wire->size = 0;
    bounds[0] = self->received ? 0 : HEADER_SIZE;
    for (*has_ended = false; !*has_ended && count < *rows && wire->size < TN_FETCH_BYTES;) {
        const size_t start = bounds[count];
        TN_TRY(receive_message(self, wire, start));
        *has_ended = wire->size <= start || wire->data[start] == '\xff'; /* the trailer is -1 */
        if (!*has_ended)
            bounds[++count] = wire->size;
    }
    self->received += wire->size;
    if (*has_ended)
        TN_TRY(end_rows(self, wire->size > bounds[count]));
    return tn_postgres_decode(c, self->fetch, bounds, *rows = count);
}

/* It names no column of a table, since the user may be allowed only some. */
static tn_status estimate(tn_connection *c, const char *query, const char *table, double *rows) {
    const char *plan,
        *sql = query ? tn_arena_printf(c->arena, "EXPLAIN SELECT * FROM (%s\n) AS t", query)
                     : tn_arena_printf(c->arena, "EXPLAIN SELECT 1 FROM %s", table);
    if (!sql)
        return TN_FAILED;
    /* Even a plan that is only explained would have the server load its compiler. */
    const bool has_jit = lib.PQserverVersion(own(c)->server) >= 110000;
    if (has_jit)
        TN_TRY(run(c, "SET LOCAL jit = off", NULL));
    TN_TRY(ask(own(c), sql, NULL, &plan));
    if (has_jit)
        TN_TRY(run(c, "SET LOCAL jit TO DEFAULT", NULL));
    if ((plan = strstr(plan, " rows=")))
        *rows = (double)strtoll(plan + strlen(" rows="), NULL, 10);
    return TN_OK;
}

/* Scans of a range of pages came with version 14. A table that others inherit from is not split. */
static tn_status count_splits(tn_connection *c, const char *table, size_t *count) {
    enum { PAGES_OF_A_SPLIT = 1024, MOST_SPLITS = 255 };
    postgres_connection *self = own(c);
    const char *pages;
    if (!is_version_14(self))
        return TN_OK;
    TN_TRY(ask(self,
               "SELECT pg_catalog.pg_relation_size(c.oid) / current_setting('block_size')::int "
               "FROM pg_catalog.pg_class c JOIN pg_catalog.pg_am a ON a.oid = relam "
               "WHERE c.oid = $1::regclass AND amname = 'heap' AND NOT relhassubclass "
               "AND pg_catalog.has_table_privilege(c.oid, 'SELECT')",
               table, &pages));
    self->pages = strtoull(pages, NULL, 10);
    if (self->pages < PAGES_OF_A_SPLIT)
        return TN_OK;
    /* A table of middle size gets smaller splits, so that each thread has some. */
    *count = tn_clamp(self->pages / PAGES_OF_A_SPLIT,
                      tn_min(4 * self->pages / PAGES_OF_A_SPLIT, 32), MOST_SPLITS);
    return ask(self, "SELECT pg_catalog.pg_export_snapshot()", NULL, &self->snapshot);
}

/* As in guided self-scheduling, the splits shrink toward the end, so the connections finish
 * together. */
static uint64_t first_page(uint64_t pages, size_t split, size_t count) {
    return pages - pages * (count - split) * (count - split) / (count * count);
}

static void put_page_range(const tn_connection *leader, size_t split, size_t count,
                           tn_buffer *sql) {
    const uint64_t pages = own(leader)->pages;
    tn_buffer_printf(sql, " AND ctid >= '(%" PRIu64 ",0)' AND ctid < '(%" PRIu64 ",0)'",
                     first_page(pages, split, count), first_page(pages, split + 1, count));
}

/* Another program's wish for an exclusive lock would put this behind itself, while the leader holds
 * that one up. The server cannot see such a deadlock, so the wait has a limit. */
static tn_status join_snapshot(tn_connection *follower, const tn_connection *leader) {
    return tn_connection_run(follower,
                             "%s; SET TRANSACTION SNAPSHOT '%s'; SET lock_timeout = '1min'",
                             leader->driver->begin_reading, own(leader)->snapshot);
}

static tn_status start_load(tn_connection *c, const char *table, const char *columns,
                            size_t count) {
    own(c)->count = count;
    own(c)->out.size = 0;
    return tn_connection_run(c, "COPY %s (%s) FROM STDIN", table, columns);
}

static tn_status send_rows(postgres_connection *self) {
    const bool is_sent = !self->out.size ||
                         lib.PQputCopyData(self->server, self->out.data, (int)self->out.size) == 1;
    self->out.size = 0;
    return is_sent ? TN_OK : fail(self);
}

static tn_status load(tn_connection *c, const tn_value *row) {
    postgres_connection *self = own(c);
    TN_TRY(tn_postgres_encode(row, self->count, &self->out));
    return self->out.size < 64 * TN_KIB ? TN_OK : send_rows(self);
}

static tn_status end_load(tn_connection *c) {
    postgres_connection *self = own(c);
    TN_TRY(send_rows(self));
    return lib.PQputCopyEnd(self->server, NULL) == 1 ? end_copy(self) : fail(self);
}

const tn_driver tn_postgres_driver = {
    .name = "PostgreSQL",
    .size = sizeof(postgres_connection),
    .quote = '"',
    .connect = connect_to_server,
    .close = disconnect,
    .run = run,
    .evaluate = evaluate,
    .describe = describe,
    .as_text = tn_postgres_as_text,
    .start = start,
    .fetch_batch = fetch_batch,
    .estimate = estimate,
    .splitter = &(const tn_table_splitter){count_splits, put_page_range, join_snapshot},
    .start_load = start_load,
    .load = load,
    .end_load = end_load,
    .put_array = tn_postgres_put_array,
    .put_type = tn_postgres_put_type,
    .begin_reading = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    .begin_writing = "BEGIN",
    .list_tables = "SELECT nspname, relname, (pg_catalog.pg_table_is_visible(c.oid) AND nspname <> "
                   "'pg_catalog')::int, (relkind <> 'f')::int, NULL, "
                   "(relkind IN ('r', 'p') AND NOT relispartition)::int FROM pg_catalog.pg_class c "
                   "JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace "
                   "WHERE relkind IN ('r', 'p', 'v', 'm', 'f') ORDER BY 2",
    .list_keys = "SELECT nspname, relname, attname FROM pg_catalog.pg_index "
                 "JOIN pg_catalog.pg_class c ON c.oid = indrelid "
                 "JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace "
                 "JOIN pg_catalog.pg_attribute ON attrelid = c.oid AND attnum = indkey[0] "
                 "WHERE indisprimary",
    .list_databases = "SELECT datname FROM pg_catalog.pg_database ORDER BY 1",
    .now = "SELECT now(), localtimestamp",
    .table_options = "",
    .utc_suffix = "+00",
    .has_schemas = true,
};
