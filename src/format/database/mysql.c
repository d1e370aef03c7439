/* MySQL and MariaDB, through MariaDB's connector. Rows travel by prepared statements, whose binary
 * protocol keeps every digit of a float, and which never splice a value into SQL. */
#include <mysql.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/socket.h>

#include "base/dynamic_library.h"
#include "data/batch.h"
#include "data/calendar.h"
#include "data/decimal.h"
#include "data/print.h"
#include "format/database/connection.h"
#include "format/database/url.h"

// clang-format off
#define FUNCTIONS(X)                                                                               \
    X(mysql_init) X(mysql_options) X(mysql_real_connect) X(mysql_close) X(mysql_error)             \
    X(mysql_get_socket) X(mysql_get_ssl_cipher) X(mysql_real_query) X(mysql_use_result)            \
    X(mysql_free_result) X(mysql_affected_rows) X(mysql_fetch_fields) X(mysql_stmt_init)           \
    X(mysql_stmt_close) X(mysql_stmt_error) X(mysql_stmt_prepare) X(mysql_stmt_execute)            \
    X(mysql_stmt_field_count) X(mysql_stmt_result_metadata) X(mysql_stmt_bind_result)              \
    X(mysql_stmt_bind_param) X(mysql_stmt_fetch) X(mysql_stmt_fetch_column)
// clang-format on
TN_DYNAMIC_LIBRARY(lib, "libmariadb.so.3", "libmariadb3", FUNCTIONS);

typedef enum { AS_BYTES, AS_INTEGER, AS_DOUBLE, AS_BIT, AS_MOMENT } wire;

/* Where the library puts one column of a row. A longer value takes a second call. */
typedef struct {
    union {
        int64_t integer;
        double real;
        MYSQL_TIME time;
        char bytes[256];
    };
    unsigned long size;
    my_bool is_null;
} slot;

typedef struct {
    tn_connection base;
    MYSQL *server;
    MYSQL_STMT *statement;
    bool is_within_result;
    tn_buffer scratch;
    MYSQL_BIND *binds;

    const tn_fetch *fetch;
    slot *slots;

    const char *insert;                  /* up to VALUES */
    size_t width, most_rows, bound_rows; /* `statement` inserts `bound_rows` at a time */
    tn_value *pending;
    size_t pending_rows;
    tn_arena *pending_arena;
} mysql_connection;

static mysql_connection *own(tn_connection *c) {
    return TN_OWNER(c, mysql_connection, base);
}

static tn_status fail(mysql_connection *self) {
    return tn_connection_fail(&self->base, lib.mysql_error(self->server));
}

static tn_status check(mysql_connection *self, int code) {
    return code ? tn_connection_fail(&self->base, lib.mysql_stmt_error(self->statement)) : TN_OK;
}

static tn_status run(tn_connection *c, const char *sql, uint64_t *changed) {
    mysql_connection *self = own(c);
    if (lib.mysql_real_query(self->server, sql, strlen(sql)))
        return fail(self);
    if (changed)
        *changed = lib.mysql_affected_rows(self->server);
    lib.mysql_free_result(lib.mysql_use_result(self->server));
    return TN_OK;
}

typedef struct {
    const char *user, *password, *socket;
    bool needs_tls;
} credentials;

static tn_status set_tls_mode(mysql_connection *self, const char *mode, credentials *login) {
    static const char *const modes[] = {"disabled", "preferred", "required", "verify_ca",
                                        "verify_identity"};
    size_t level = 0;
    while (level < TN_COUNT(modes) && strcasecmp(mode, modes[level]) != 0)
        level++;
    if (level == TN_COUNT(modes))
        return tn_invalid(
            self->base.arena->cx,
            "ssl-mode is disabled, preferred, required, verify_ca or verify_identity, not %s",
            tn_show(tn_bytes_of(mode)).text);
    login->needs_tls = level >= 2;
    lib.mysql_options(self->server, MYSQL_OPT_SSL_ENFORCE, &(my_bool){(my_bool)(level >= 1)});
    lib.mysql_options(self->server, MYSQL_OPT_SSL_VERIFY_SERVER_CERT,
                      &(my_bool){(my_bool)(level >= 3)});
    return TN_OK;
}

static tn_status set_option(mysql_connection *self, const char *key, const char *value,
                            credentials *login) {
    static const struct {
        const char *key;
        enum mysql_option option;
    } texts[] = {{"ssl-ca", MYSQL_OPT_SSL_CA},
                 {"ssl-capath", MYSQL_OPT_SSL_CAPATH},
                 {"ssl-cert", MYSQL_OPT_SSL_CERT},
                 {"ssl-key", MYSQL_OPT_SSL_KEY},
                 {"ssl-crl", MYSQL_OPT_SSL_CRL},
                 {"ssl-cipher", MYSQL_OPT_SSL_CIPHER},
                 {"tls-version", MARIADB_OPT_TLS_VERSION},
                 {"defaults-file", MYSQL_READ_DEFAULT_FILE}};
    const char **part = !strcmp(key, "user")       ? &login->user
                        : !strcmp(key, "password") ? &login->password
                        : !strcmp(key, "socket")   ? &login->socket
                                                   : NULL;
    if (part) {
        *part = value;
        return TN_OK;
    }
    if (!strcmp(key, "ssl-mode"))
        return set_tls_mode(self, value, login);
    for (size_t i = 0; i < TN_COUNT(texts); i++)
        if (!strcmp(key, texts[i].key))
            return lib.mysql_options(self->server, texts[i].option, value) ? fail(self) : TN_OK;
    return tn_invalid(
        self->base.arena->cx,
        "%s: the URL takes no option %s; it takes user, password, socket, "
        "defaults-file, tls-version, and ssl-mode, -ca, -capath, -cert, -key, -crl and -cipher",
        self->base.name, tn_show(tn_bytes_of(key)).text);
}

/* To name an authority is to ask that the server be checked against it, unless a mode is given. */
static tn_status set_options(mysql_connection *self, const tn_database_url *url,
                             credentials *login) {
    const char *mode = "preferred";
    for (size_t i = 0; i < url->count; i++)
        mode = strncmp(url->keys[i], "ssl-ca", strlen("ssl-ca")) ? mode : "verify_identity";
    lib.mysql_options(self->server, MYSQL_READ_DEFAULT_GROUP, "client");
    lib.mysql_options(self->server, MYSQL_OPT_CONNECT_TIMEOUT, &(unsigned){30});
    lib.mysql_options(self->server, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0});
    lib.mysql_options(self->server, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    TN_TRY(set_tls_mode(self, mode, login));
    for (size_t i = 0; i < url->count; i++)
        TN_TRY(set_option(self, url->keys[i], url->values[i], login));
    return TN_OK;
}

static tn_status connect_to_server(tn_connection *c) {
    mysql_connection *self = own(c);
    tn_database_url url;
    credentials login = {0};
    TN_TRY(tn_library_load(c->arena->cx, &lib_library));
    TN_TRY(tn_buffer_init_in(&self->scratch, c->arena));
    TN_TRY(tn_database_url_parse(c->arena, c->path, &url));
    if (!(self->server = lib.mysql_init(NULL)))
        return tn_connection_fail(c, "the client library has no memory");
    TN_TRY(set_options(self, &url, &login));
    const bool is_bracketed = *url.hosts == '[';
    const size_t size = strcspn(url.hosts + is_bracketed, is_bracketed ? "]" : ":");
    const char *host = tn_arena_copy(c->arena, (tn_bytes){url.hosts + is_bracketed, size});
    const char *port = strchr(url.hosts + is_bracketed + size, ':');
    if (port && !login.socket) /* or else `localhost` would mean the default socket */
        lib.mysql_options(self->server, MYSQL_OPT_PROTOCOL, &(unsigned){MYSQL_PROTOCOL_TCP});
    if (!lib.mysql_real_connect(self->server, size ? host : NULL, login.user, login.password,
                                *url.database ? url.database : NULL,
                                port ? (unsigned)strtoul(port + 1, NULL, 10) : 0, login.socket, 0))
        return fail(self);
    if (login.needs_tls && !lib.mysql_get_ssl_cipher(self->server))
        return tn_connection_fail(c, "the server offers no TLS, which the URL asks for");
    c->socket = (int)lib.mysql_get_socket(self->server);
    /* The server must wait while this side is busy, and must refuse a value rather than cut it. */
    return tn_connection_run(c,
                             "SET NAMES utf8mb4, time_zone = '+00:00', net_write_timeout = 86400, "
                             "net_read_timeout = 86400%s",
                             c->writes ? ", sql_mode = concat(@@sql_mode, ',STRICT_ALL_TABLES')"
                                       : "");
}

static void end_statement(mysql_connection *self) {
    if (self->statement)
        lib.mysql_stmt_close(self->statement);
    self->statement = NULL;
}

/* The library would first read the rest of a result. */
static void disconnect(tn_connection *c) {
    mysql_connection *self = own(c);
    if (self->is_within_result)
        shutdown(c->watchdog.socket, SHUT_RDWR);
    if (self->server)
        lib.mysql_close(self->server);
    end_statement(self);
}

static tn_status prepare(mysql_connection *self, const char *sql) {
    end_statement(self);
    if (!(self->statement = lib.mysql_stmt_init(self->server)))
        return fail(self);
    return check(self, lib.mysql_stmt_prepare(self->statement, sql, strlen(sql)));
}

static tn_type decimal_type(const MYSQL_FIELD *field) {
    const unsigned long digits =
        field->length - (field->decimals > 0) - !(field->flags & UNSIGNED_FLAG);
    return digits <= TN_MOST_DIGITS && digits >= field->decimals
               ? (tn_type){TN_DECIMAL, (int)digits, .scale = (int)field->decimals}
               : (tn_type){TN_DECIMAL, .scale = TN_UNKNOWN_SCALE};
}

static tn_type type_of(const MYSQL_FIELD *field) {
    enum { BINARY_CHARSET = 63, MICROS = 6 };
    const bool is_unsigned = field->flags & UNSIGNED_FLAG;
    switch (field->type) {
    case MYSQL_TYPE_BIT: return (tn_type){.kind = field->length == 1 ? TN_BOOLEAN : TN_BINARY};
    case MYSQL_TYPE_TINY:
        return field->length == 1
                   ? (tn_type){.kind = TN_BOOLEAN}
                   : (tn_type){TN_INTEGER, .subtype = is_unsigned ? TN_UINT8 : TN_INT8};
    case MYSQL_TYPE_YEAR:
    case MYSQL_TYPE_SHORT:
        return (tn_type){TN_INTEGER, .subtype = is_unsigned ? TN_UINT16 : TN_INT16};
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
        return (tn_type){TN_INTEGER, .subtype = is_unsigned ? TN_UINT32 : TN_INT32};
    case MYSQL_TYPE_LONGLONG:
        return is_unsigned ? (tn_type){TN_DECIMAL, 20, .subtype = TN_UINT64}
                           : (tn_type){.kind = TN_INTEGER};
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL: return decimal_type(field);
    case MYSQL_TYPE_FLOAT: return (tn_type){.kind = TN_FLOAT};
    case MYSQL_TYPE_DOUBLE: return (tn_type){.kind = TN_DOUBLE};
    case MYSQL_TYPE_DATE: return (tn_type){.kind = TN_DATE};
    case MYSQL_TYPE_TIME: return (tn_type){TN_TIME, .scale = MICROS};
    case MYSQL_TYPE_DATETIME: return (tn_type){TN_LOCAL_TIMESTAMP, .scale = MICROS};
    case MYSQL_TYPE_TIMESTAMP: return (tn_type){TN_TIMESTAMP, .scale = MICROS};
    case MYSQL_TYPE_JSON: return (tn_type){TN_STRING, .subtype = TN_JSON_TEXT};
    case MYSQL_TYPE_NULL: return (tn_type){.kind = TN_STRING};
    default: return (tn_type){.kind = field->charsetnr == BINARY_CHARSET ? TN_BINARY : TN_STRING};
    }
}

static bool may_be_zero_date(tn_kind kind) {
    return kind == TN_DATE || kind == TN_TIMESTAMP || kind == TN_LOCAL_TIMESTAMP;
}

static tn_status describe(tn_connection *c, const char *sql, tn_result_columns *columns) {
    mysql_connection *self = own(c);
    TN_TRY(prepare(self, sql));
    columns->count = lib.mysql_stmt_field_count(self->statement);
    TN_NEW(columns->items, c->arena, columns->count);
    MYSQL_RES *result = lib.mysql_stmt_result_metadata(self->statement);
    if (!result)
        return check(self, columns->count > 0);
    for (size_t i = 0; i < columns->count; i++) {
        const MYSQL_FIELD *field = &lib.mysql_fetch_fields(result)[i];
        const tn_type type = type_of(field);
        const bool is_year = field->type == MYSQL_TYPE_YEAR; /* which takes 24 for 2024 */
        columns->items[i] = (tn_result_column){
            {tn_arena_copy(c->arena, tn_bytes_of(field->name)), .type = type},
            .wire = tn_kind_is_real(type.kind)                            ? AS_DOUBLE
                    : field->type == MYSQL_TYPE_BIT && field->length == 1 ? AS_BIT
                    : type.kind <= TN_INTEGER                             ? AS_INTEGER
                    : may_be_zero_date(type.kind)                         ? AS_MOMENT
                                                                          : AS_BYTES,
            .compares_alike = (tn_kind_is_exact(type.kind) && !is_year) || type.kind == TN_DATE,
            .has_same_nulls = !may_be_zero_date(type.kind)};
    }
    lib.mysql_free_result(result);
    return tn_check(c->arena->cx);
}

static void as_text(tn_result_column *column) {
    *column = (tn_result_column){{column->column.name, .type.kind = TN_STRING},
                                 .wire = column->wire == AS_BIT ? AS_BIT : AS_BYTES};
}

static tn_status start(tn_connection *c, const char *sql, const tn_fetch *fetch) {
    static const enum enum_field_types types[] = {MYSQL_TYPE_STRING, MYSQL_TYPE_LONGLONG,
                                                  MYSQL_TYPE_DOUBLE, MYSQL_TYPE_STRING,
                                                  MYSQL_TYPE_DATETIME};
    mysql_connection *self = own(c);
    self->fetch = fetch;
    TN_TRY(prepare(self, sql));
    TN_TRY(check(self, lib.mysql_stmt_execute(self->statement)));
    self->is_within_result = true;
    if (lib.mysql_stmt_field_count(self->statement) != fetch->width)
        return tn_connection_fail(c, "the columns changed while they were being read");
    TN_NEW(self->binds, c->arena, fetch->width);
    TN_NEW(self->slots, c->arena, fetch->width);
    for (size_t i = 0; i < fetch->width; i++) {
        slot *own_slot = &self->slots[i];
        self->binds[i] = (MYSQL_BIND){.buffer_type = MYSQL_TYPE_STRING,
                                      .buffer = own_slot->bytes,
                                      .buffer_length = sizeof own_slot->bytes,
                                      .length = &own_slot->size,
                                      .is_null = &own_slot->is_null};
    }
    for (size_t i = 0; i < fetch->count; i++)
        self->binds[fetch->fields[i].position].buffer_type = types[fetch->fields[i].column->wire];
    return check(self, lib.mysql_stmt_bind_result(self->statement, self->binds));
}

static tn_status fetch_long_value(mysql_connection *self, size_t position, tn_bytes *bytes) {
    TN_TRY(tn_buffer_renew(&self->scratch, bytes->size + 1));
    bytes->data = self->scratch.data;
    MYSQL_BIND bind = {.buffer_type = MYSQL_TYPE_STRING,
                       .buffer = self->scratch.data,
                       .buffer_length = bytes->size + 1};
    return check(self, lib.mysql_stmt_fetch_column(self->statement, &bind, (unsigned)position, 0));
}

/* The zero date stays NULL. A date with only some parts zero is refused. */
static tn_status set_moment(mysql_connection *self, const tn_fetched *field, const MYSQL_TIME *t,
                            tn_value *cell) {
    const tn_date date = {t->year, (int)t->month, (int)t->day};
    const tn_type type = field->column->column.type;
    if (!t->year && !t->month && !t->day)
        return TN_OK;
    if (!tn_date_is_valid(date)) {
        tn_shown shown;
        snprintf(shown.text, sizeof shown.text, "'%04u-%02u-%02u'", t->year, t->month, t->day);
        return tn_fetched_refuse(&self->base, field, shown);
    }
    const int64_t days = tn_days_of_date(date);
    const int64_t seconds = ((days * 24 + t->hour) * 60 + t->minute) * 60 + t->second;
    *cell = (tn_value){
        .integer = type.kind == TN_DATE ? days : seconds * 1000000 + (int64_t)t->second_part,
        .kind = type.kind,
        .scale = (uint16_t)type.scale};
    return TN_OK;
}

static tn_status set_cell(mysql_connection *self, const tn_fetched *field, size_t row) {
    const slot *given = &self->slots[field->position];
    const tn_kind kind = field->column->column.type.kind;
    const wire form = (wire)field->column->wire;
    tn_value *cell = &field->cells[row];
    tn_bytes bytes = {given->bytes, given->size};
    *cell = (tn_value){0};
    if (given->is_null)
        return TN_OK;
    if (form == AS_MOMENT)
        return set_moment(self, field, &given->time, cell);
    if (form == AS_INTEGER || form == AS_DOUBLE) {
        *cell = (tn_value){.integer = given->integer, .kind = kind};
        return kind != TN_BOOLEAN || (uint64_t)given->integer <= 1
                   ? TN_OK
                   : tn_fetched_refuse(
                         &self->base, field,
                         tn_value_show(&(tn_value){.integer = given->integer, .kind = TN_INTEGER}));
    }
    if (form == AS_BIT)
        bytes = tn_bytes_of(*given->bytes ? "1" : "0");
    if (bytes.size > sizeof given->bytes)
        TN_TRY(fetch_long_value(self, field->position, &bytes));
    return tn_fetched_set(&self->base, field, row, bytes, self->fetch->arena);
}

static tn_status fetch_row(tn_connection *c, size_t row, bool *found) {
    mysql_connection *self = own(c);
    const int code = lib.mysql_stmt_fetch(self->statement);
    if (!(*found = self->is_within_result = code != MYSQL_NO_DATA))
        return TN_OK;
    TN_TRY(check(self, code && code != MYSQL_DATA_TRUNCATED));
    for (size_t i = 0; i < self->fetch->count; i++)
        TN_TRY(set_cell(self, &self->fetch->fields[i], row));
    return TN_OK;
}

static tn_status start_load(tn_connection *c, const char *table, const char *columns,
                            size_t count) {
    enum { MOST_PARAMETERS = 4096 };
    mysql_connection *self = own(c);
    self->insert = tn_arena_printf(c->arena, "INSERT INTO %s (%s) VALUES ", table, columns);
    self->width = count;
    self->most_rows = tn_max(MOST_PARAMETERS / count, 1);
    self->pending_arena = tn_arena_child(c->arena);
    TN_NEW(self->pending, c->arena, self->most_rows * count);
    TN_NEW(self->binds, c->arena, self->most_rows * count);
    return tn_check(c->arena->cx);
}

static tn_status prepare_insert(mysql_connection *self) {
    self->bound_rows = self->pending_rows;
    self->scratch.size = 0;
    tn_buffer_printf(&self->scratch, "%s", self->insert);
    for (size_t i = 0; i < self->bound_rows * self->width; i++)
        tn_buffer_printf(&self->scratch, "%s?", !i ? "(" : i % self->width ? "," : "),(");
    tn_buffer_printf(&self->scratch, ")");
    TN_TRY(tn_check(self->scratch.cx));
    return prepare(self, self->scratch.data);
}

static MYSQL_BIND bind_value(tn_value *value) {
    if (tn_kind_has_bytes(value->kind))
        return (MYSQL_BIND){.buffer_type =
                                value->kind == TN_BINARY ? MYSQL_TYPE_BLOB : MYSQL_TYPE_STRING,
                            .buffer = value->size ? (void *)value->data : value,
                            .buffer_length = value->size};
    return (MYSQL_BIND){.buffer_type = value->kind == TN_NULL     ? MYSQL_TYPE_NULL
                                       : value->kind == TN_DOUBLE ? MYSQL_TYPE_DOUBLE
                                                                  : MYSQL_TYPE_LONGLONG,
                        .buffer = &value->integer};
}

static tn_status send_rows(tn_connection *c) {
    mysql_connection *self = own(c);
    if (!self->pending_rows)
        return TN_OK;
    if (self->bound_rows != self->pending_rows)
        TN_TRY(prepare_insert(self));
    for (size_t i = 0; i < self->pending_rows * self->width; i++)
        self->binds[i] = bind_value(&self->pending[i]);
    TN_TRY(check(self, lib.mysql_stmt_bind_param(self->statement, self->binds)));
    TN_TRY(check(self, lib.mysql_stmt_execute(self->statement)));
    self->pending_rows = 0;
    tn_arena_reset(self->pending_arena);
    return TN_OK;
}

static tn_status load(tn_connection *c, const tn_value *row) {
    mysql_connection *self = own(c);
    tn_value *kept = self->pending + self->pending_rows++ * self->width;
    for (size_t i = 0; i < self->width; i++) {
        kept[i] = row[i];
        TN_TRY(tn_value_keep(&kept[i], self->pending_arena));
    }
    const bool is_full =
        self->pending_rows == self->most_rows || self->pending_arena->held > 512 * TN_KIB;
    return is_full ? send_rows(c) : TN_OK;
}

/* Only a column of bounded length can be a key. */
static void put_type(tn_type type, bool is_key, tn_buffer *sql) {
    static const char *const names[TN_MAP + 1] = {[TN_BOOLEAN] = "BOOLEAN",
                                                  [TN_INTEGER] = "BIGINT",
                                                  [TN_DOUBLE] = "DOUBLE",
                                                  [TN_FLOAT] = "FLOAT",
                                                  [TN_DATE] = "DATE",
                                                  [TN_TIME] = "TIME(6)",
                                                  [TN_TIMESTAMP] = "DATETIME(6)",
                                                  [TN_LOCAL_TIMESTAMP] = "DATETIME(6)"};
    if (type.kind == TN_DECIMAL)
        tn_buffer_printf(sql, "DECIMAL(%d,%d)", type.precision ? type.precision : TN_MOST_DIGITS,
                         type.scale);
    else if (type.subtype == TN_INT32)
        tn_buffer_printf(sql, "INT");
    else if (names[type.kind])
        tn_buffer_printf(sql, "%s", names[type.kind]);
    else if (type.kind == TN_BINARY)
        tn_buffer_printf(sql, is_key ? "VARBINARY(255)" : "LONGBLOB");
    else
        tn_buffer_printf(sql, is_key ? "VARCHAR(255) COLLATE utf8mb4_bin" : "LONGTEXT");
}

const tn_driver tn_mysql_driver = {
    .name = "MySQL",
    .size = sizeof(mysql_connection),
    .quote = '`',
    .connect = connect_to_server,
    .close = disconnect,
    .run = run,
    .describe = describe,
    .as_text = as_text,
    .start = start,
    .fetch = fetch_row,
    .start_load = start_load,
    .load = load,
    .end_load = send_rows,
    .put_type = put_type,
    .begin_reading = "START TRANSACTION READ ONLY",
    .begin_writing = "SET autocommit = 0",
    .list_tables = "SELECT table_schema, table_name, coalesce(table_schema = database(), 0), "
                   "coalesce(transactions = 'YES', 1), table_rows, table_type <> 'VIEW' "
                   "FROM information_schema.tables t "
                   "LEFT JOIN information_schema.engines e ON e.engine = t.engine "
                   "WHERE table_schema NOT IN ('information_schema', 'performance_schema', 'sys', "
                   "'mysql') OR table_schema = database() ORDER BY 2",
    .list_keys = "SELECT table_schema, table_name, column_name FROM information_schema.statistics "
                 "WHERE index_name = 'PRIMARY' AND seq_in_index = 1 AND table_schema = database()",
    .list_databases = "SELECT schema_name FROM information_schema.schemata ORDER BY 1",
    .now = "SELECT now(), CONVERT_TZ(now(), '+00:00', @@global.time_zone)",
    .table_options = " ENGINE = InnoDB CHARACTER SET utf8mb4",
    .utc_suffix = "",
    .has_schemas = true,
    .is_mysql = true,
};
