#include "format/database/connection.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/os.h"
#include "data/cast.h"
#include "format/database.h"
#include "format/database/url.h"

static const tn_driver *driver_of_url(const char *path) {
    static const struct {
        const char *prefix;
        const tn_driver *driver;
    } schemes[] = {{"postgresql://", &tn_postgres_driver},
                   {"postgres://", &tn_postgres_driver},
                   {"mysql://", &tn_mysql_driver},
                   {"mariadb://", &tn_mysql_driver}};
    for (size_t i = 0; path && i < TN_COUNT(schemes); i++)
        if (tn_bytes_start_with(tn_bytes_of(path), tn_bytes_of(schemes[i].prefix)))
            return schemes[i].driver;
    return NULL;
}

bool tn_is_database_url(const char *path) {
    return driver_of_url(path);
}

tn_status tn_database_name(tn_arena *arena, const char *url, const char **name) {
    tn_database_url parts;
    TN_TRY(tn_database_url_parse(arena, url, &parts));
    *name = parts.plain;
    return TN_OK;
}

static bool has_sqlite_suffix(const char *path) {
    static const char *const suffixes[] = {".db", ".db3", ".sqlite", ".sqlite3"};
    bool has = false;
    for (size_t i = 0; i < TN_COUNT(suffixes); i++)
        has |= tn_has_suffix(tn_bytes_of(path), suffixes[i]);
    return has;
}

static bool has_sqlite_magic(const char *path) {
    static const char magic[] = "SQLite format 3";
    char start[sizeof magic] = "";
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    const bool is = pread(fd, start, sizeof start, 0) > 0 && !memcmp(start, magic, sizeof magic);
    close(fd);
    return is;
}

bool tn_is_database_file(const char *path, const tn_read_options *options) {
    return (options->table || options->query || has_sqlite_suffix(path)) && has_sqlite_magic(path);
}

bool tn_is_database_output(const char *path, const tn_write_options *options) {
    return path && !options->declared &&
           (tn_is_database_url(path) || has_sqlite_suffix(path) ||
            (options->values[TN_WRITE_TABLE] && has_sqlite_magic(path)));
}

/* Ends the connection's blocking calls when the run fails or is cancelled. */
static void *watch(void *connection) {
    tn_connection *c = connection;
    tn_monitor_enter(&c->watchdog.monitor);
    while (!c->watchdog.is_dismissed && tn_monitor_wait(&c->watchdog.monitor) == TN_OK) {
    }
    const bool interrupts = !c->watchdog.is_dismissed;
    tn_monitor_leave(&c->watchdog.monitor);
    if (interrupts && c->watchdog.socket >= 0)
        shutdown(c->watchdog.socket, SHUT_RDWR);
    if (interrupts && c->driver->interrupt)
        c->driver->interrupt(c);
    return NULL;
}

static tn_status start_watchdog(tn_connection *c) {
    tn_monitor_init(&c->watchdog.monitor, c->arena->cx);
    if (c->socket >= 0 && (c->watchdog.socket = fcntl(c->socket, F_DUPFD_CLOEXEC, 3)) < 0)
        return tn_fail_errno(c->arena->cx, "connect to", c->name);
    if ((errno = tn_thread_start(&c->watchdog.thread, watch, c)))
        return tn_fail_errno(c->arena->cx, "start a thread for", c->name);
    c->watchdog.is_running = true;
    return TN_OK;
}

static void close_connection(void *connection) {
    tn_connection *c = connection;
    if (c->watchdog.is_running) {
        tn_monitor_enter(&c->watchdog.monitor);
        c->watchdog.is_dismissed = true;
        tn_monitor_announce(&c->watchdog.monitor);
        pthread_join(c->watchdog.thread, NULL);
    }
    c->driver->close(c);
    if (c->watchdog.socket >= 0)
        close(c->watchdog.socket);
}

static tn_status open_connection(tn_arena *arena, const char *path, bool writes, bool is_optional,
                                 tn_connection **connection) {
    const tn_driver *driver = driver_of_url(path);
    tn_database_url url = {.plain = path};
    if (driver)
        TN_TRY(tn_database_url_parse(arena, path, &url));
    else
        driver = &tn_sqlite_driver;
    tn_connection *c = *connection = tn_arena_zeroed(arena, 1, driver->size);
    if (!c)
        return TN_FAILED;
    *c = (tn_connection){driver,
                         arena,
                         path,
                         url.plain,
                         .writes = writes,
                         .is_optional = is_optional,
                         .socket = -1,
                         .watchdog.socket = -1};
    TN_TRY(tn_arena_defer(arena, close_connection, c));
    TN_TRY(driver->connect(c));
    c->is_optional = false;
    return start_watchdog(c);
}

tn_status tn_connection_open(tn_arena *arena, const char *path, bool writes,
                             tn_connection **connection) {
    return open_connection(arena, path, writes, false, connection);
}

tn_status tn_connection_follow(tn_arena *arena, const tn_connection *leader, bool is_optional,
                               tn_connection **connection) {
    tn_connection *c;
    TN_TRY(open_connection(arena, leader->path, false, is_optional, &c));
    c->options = leader->options;
    *connection = c;
    return c->driver->splitter->join(c, leader);
}

void tn_connection_record_failure(const tn_connection *c, const char *message) {
    size_t size = strlen(message);
    while (size && message[size - 1] == '\n')
        size--;
    if (!c->is_optional)
        tn_record_failure(c->arena->cx, TN_FAILED, "%s: %.*s", c->name, (int)size, message);
}

tn_status tn_connection_run(tn_connection *c, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *sql = tn_check(c->arena->cx) ? NULL : tn_arena_vprintf(c->arena, format, arguments);
    va_end(arguments);
    return sql ? c->driver->run(c, sql, NULL) : tn_check(c->arena->cx);
}

void tn_fetched_record_refusal(const tn_connection *c, const tn_fetched *field, tn_shown shown) {
    const tn_column *column = &field->column->column;
    tn_shown setting;
    const bool is_sqoop = c->options && c->options->is_verbatim; /* which only it sets here */
    snprintf(setting.text, sizeof setting.text,
             is_sqoop ? "--map-column-java %s=String" : "%s:VARCHAR", column->name);
    tn_record_failure(
        c->arena->cx, TN_FAILED,
        "%s: column %s has %s, which is not a valid %s; to read it as text, use %s", c->name,
        tn_show(tn_bytes_of(column->name)).text, shown.text, tn_type_name(column->type).text,
        is_sqoop ? setting.text : tn_read_options_advice(c->options, "types", setting.text).text);
}

tn_status tn_fetched_admit(const tn_connection *c, const tn_fetched *field, size_t size) {
    tn_context *cx = c->arena->cx;
    if (size > tn_record_limit(cx))
        return tn_fail(cx, "%s: column %s has a value of %s, over the limit of %s; raise --memory",
                       c->name, tn_show(tn_bytes_of(field->column->column.name)).text,
                       tn_show_size(size).text, tn_show_size(tn_record_limit(cx)).text);
    tn_note_giant_record(cx, size);
    return TN_OK;
}

tn_status tn_fetched_set(const tn_connection *c, const tn_fetched *field, size_t row,
                         tn_bytes bytes, tn_arena *arena) {
    const tn_type type = field->column->column.type;
    if (TN_UNLIKELY(bytes.size >= TN_GIANT_RECORD))
        TN_TRY(tn_fetched_admit(c, field, bytes.size));
    if (!(bytes.data = tn_arena_copy(arena, bytes)))
        return TN_FAILED;
    tn_value *cell = &field->cells[row];
    if (tn_kind_has_bytes(type.kind)) {
        *cell = tn_value_of_bytes(type.kind, bytes);
        return TN_OK;
    }
    const tn_value text = tn_value_of_bytes(TN_TEXT, bytes);
    return tn_value_cast(&text, type, arena, cell) ? TN_OK
                                                   : tn_fetched_refuse(c, field, tn_show(bytes));
}

static tn_status visit_rows(tn_connection *c, const char *sql, tn_result_columns columns,
                            tn_row_visitor *visit, void *state) {
    tn_fetched *fields;
    tn_value *cells;
    tn_fetch *fetch;
    const char **texts;
    TN_NEW(fields, c->arena, columns.count);
    TN_NEW(cells, c->arena, columns.count);
    TN_NEW(texts, c->arena, columns.count);
    TN_NEW(fetch, c->arena, 1);
    for (size_t i = 0; i < columns.count; i++) {
        c->driver->as_text(&columns.items[i]);
        fields[i] = (tn_fetched){&columns.items[i], i, .cells = &cells[i]};
        texts[i] = columns.items[i].column.name;
    }
    *fetch = (tn_fetch){fields, columns.count, columns.count, .arena = tn_arena_child(c->arena)};
    TN_TRY(fetch->arena ? c->driver->start(c, sql, fetch) : TN_FAILED);
    for (bool found = true, are_names = true; found; are_names = false) {
        TN_TRY(visit(state, texts, columns.count, are_names));
        tn_arena_reset(fetch->arena);
        TN_TRY(c->driver->fetch(c, 0, &found));
        for (size_t i = 0; i < columns.count; i++)
            texts[i] = cells[i].kind ? cells[i].data : NULL;
    }
    return TN_OK;
}

tn_status tn_connection_evaluate(tn_connection *c, const char *sql, tn_row_visitor *visit,
                                 void *state, uint64_t *changed) {
    tn_result_columns columns;
    if (c->driver->evaluate)
        return c->driver->evaluate(c, sql, visit, state, changed);
    TN_TRY(c->driver->describe(c, sql, &columns));
    return columns.count ? visit_rows(c, sql, columns, visit, state)
                         : c->driver->run(c, sql, changed);
}

typedef struct {
    tn_arena *arena;
    tn_text_rows *rows;
    size_t text_count;
} row_keeper;

static tn_status keep_row(void *state, const char *const *texts, size_t count, bool are_names) {
    row_keeper *self = state;
    self->rows->width = count;
    self->rows->count += !are_names;
    for (size_t i = 0; i < count && !are_names; i++)
        TN_APPEND(self->arena, self->rows->texts, self->text_count,
                  texts[i] ? tn_arena_copy(self->arena, tn_bytes_of(texts[i])) : NULL);
    return tn_check(self->arena->cx);
}

tn_status tn_connection_ask(tn_connection *c, const char *sql, tn_text_rows *rows) {
    uint64_t unused;
    *rows = (tn_text_rows){0};
    return tn_connection_evaluate(c, sql, keep_row, &(row_keeper){c->arena, rows, 0}, &unused);
}

const char *tn_connection_quote(const tn_connection *c, const char *name) {
    const char quote = c->driver->quote;
    char *quoted = tn_arena_alloc(c->arena, 2 * strlen(name) + 3), *end = quoted;
    if (!quoted)
        return NULL;
    for (*end++ = quote; *name; *end++ = *name++)
        if (*name == quote)
            *end++ = quote;
    *end++ = quote;
    *end = '\0';
    return quoted;
}

static tn_status quote_table(const tn_connection *c, tn_database_table *table) {
    table->quoted = tn_connection_quote(c, table->name);
    const char *schema = table->schema ? tn_connection_quote(c, table->schema) : NULL;
    if (schema && table->quoted)
        table->quoted = tn_arena_printf(c->arena, "%s.%s", schema, table->quoted);
    return tn_check(c->arena->cx);
}

enum { LISTED_SCHEMA, LISTED_NAME, IS_VISIBLE, IS_TRANSACTIONAL, LISTED_ROWS, IS_BASE_TABLE };

static tn_database_table listed_table(const char *const *row) {
    return (tn_database_table){
        row[LISTED_SCHEMA],
        row[LISTED_NAME],
        .exists = true,
        .is_transactional = *row[IS_TRANSACTIONAL] == '1',
        .is_base_table = *row[IS_BASE_TABLE] == '1',
        .rows = row[LISTED_ROWS] ? (double)strtoll(row[LISTED_ROWS], NULL, 10) : 0};
}

tn_status tn_connection_list_tables(tn_connection *c, tn_database_tables *tables) {
    tn_text_rows rows;
    *tables = (tn_database_tables){0};
    TN_TRY(tn_connection_ask(c, c->driver->list_tables, &rows));
    for (size_t i = 0; i < rows.count; i++) {
        const char *const *row = rows.texts + i * rows.width;
        if (*row[IS_VISIBLE] != '1')
            continue;
        TN_APPEND(c->arena, tables->items, tables->count, listed_table(row));
        TN_TRY(quote_table(c, &tables->items[tables->count - 1]));
    }
    return TN_OK;
}

static bool is_called(const char *const *row, const char *name,
                      int (*compare)(const char *, const char *, size_t)) {
    const size_t size = row[LISTED_SCHEMA] ? strlen(row[LISTED_SCHEMA]) : 0;
    return (*row[IS_VISIBLE] == '1' && !compare(row[LISTED_NAME], name, SIZE_MAX)) ||
           (size && !compare(row[LISTED_SCHEMA], name, size) && name[size] == '.' &&
            !compare(row[LISTED_NAME], name + size + 1, SIZE_MAX));
}

tn_status tn_connection_find_table(tn_connection *c, const char *name, tn_database_table *table) {
    tn_text_rows rows;
    TN_TRY(tn_connection_ask(c, c->driver->list_tables, &rows));
    size_t matches = 0;
    for (size_t i = 0; i < rows.count; i++) {
        const char *const *row = rows.texts + i * rows.width;
        if (!is_called(row, name, strncasecmp))
            continue;
        *table = listed_table(row);
        if (is_called(row, name, strncmp))
            return quote_table(c, table);
        matches++;
    }
    if (matches > 1)
        return tn_invalid(c->arena->cx, "%s has several tables like %s; give its letter case",
                          c->name, tn_show(tn_bytes_of(name)).text);
    if (!matches) {
        const char *dot = c->driver->has_schemas ? strchr(name, '.') : NULL;
        *table = (tn_database_table){
            dot ? tn_arena_copy(c->arena, (tn_bytes){name, (size_t)(dot - name)}) : NULL,
            .name = dot ? dot + 1 : name};
    }
    return quote_table(c, table);
}

tn_status tn_connection_find_key(tn_connection *c, const tn_database_table *table,
                                 const char **column) {
    tn_text_rows rows;
    *column = NULL;
    TN_TRY(tn_connection_ask(c, c->driver->list_keys, &rows));
    for (size_t i = 0; i < rows.count; i++) {
        const char *const *row = rows.texts + i * rows.width;
        if (!strcmp(row[LISTED_NAME], table->name) &&
            (!table->schema || !strcmp(row[LISTED_SCHEMA], table->schema)))
            *column = row[rows.width - 1];
    }
    return TN_OK;
}

tn_status tn_connection_name_beside(tn_connection *c, const tn_database_table *table,
                                    tn_database_table *beside) {
    uint64_t number;
    if (getrandom(&number, sizeof number, 0) != sizeof number)
        return tn_fail_errno(c->arena->cx, "name a table in", c->name);
    *beside = (tn_database_table){table->schema,
                                  .name = tn_arena_printf(c->arena, "_tenon_%016" PRIx64, number)};
    return beside->name ? quote_table(c, beside) : TN_FAILED;
}

tn_status tn_connection_describe_table(tn_connection *c, const tn_database_table *table,
                                       tn_result_columns *columns) {
    const char *sql = tn_arena_printf(c->arena, "SELECT * FROM %s", table->quoted);
    return sql ? c->driver->describe(c, sql, columns) : TN_FAILED;
}
