/* What differs among databases: a driver has the calls of one client library, and the words of one
 * dialect. All its calls may block; connection.c ends them when the run fails. */
#pragma once

#include "base/threads.h"
#include "format/read_options.h"

typedef struct tn_connection tn_connection;

/* A column of a query's result. */
typedef struct tn_result_column {
    tn_column column;
    int wire; /* the driver's own: how its values arrive */
    /* The database orders its values as tenon does, and has NULL in just the same rows. */
    bool compares_alike, has_same_nulls;
} tn_result_column;

typedef struct tn_result_columns {
    tn_result_column *items;
    size_t count;
} tn_result_columns;

/* A column that is wanted of a result, and where its values go. */
typedef struct tn_fetched {
    const tn_result_column *column;
    size_t position;
    tn_value *cells;   /* with room for a batch */
    tn_vector *vector; /* for `fetch_batch`, which may point it at `cells` */
} tn_fetched;

typedef struct tn_fetch {
    const tn_fetched *fields;
    size_t count;
    size_t width;    /* of the whole result */
    tn_arena *arena; /* for the bytes of values */
    tn_buffer *wire; /* for `fetch_batch`: the rows as they arrived, which values point into */
} tn_fetch;

/* A batch ends at the first row that takes its bytes past this. */
#define TN_FETCH_BYTES (128 * TN_KIB)

/* Reads one table over several connections, all of which see the same snapshot. */
typedef struct tn_table_splitter {
    /* `table` is quoted. Leaves `*count` if the table is small, or is not of a kind that can be
     * split. */
    tn_status (*count)(tn_connection *leader, const char *table, size_t *count);
    void (*put_condition)(const tn_connection *leader, size_t split, size_t count, tn_buffer *sql);
    tn_status (*join)(tn_connection *follower, const tn_connection *leader);
} tn_table_splitter;

/* Takes the names of a result's columns, and then each of its rows, with NULL for a NULL. */
typedef tn_status tn_row_visitor(void *state, const char *const *texts, size_t count,
                                 bool are_names);

typedef struct tn_driver {
    const char *name;
    size_t size; /* of its own struct, which starts with a tn_connection */
    char quote;

    /* Must set `socket`, if it has one. `close` is called even if this fails. */
    tn_status (*connect)(tn_connection *c);
    void (*close)(tn_connection *c);
    void (*interrupt)(tn_connection *c); /* optional; from another thread */

    /* Runs one statement, and drops any rows. `changed` may be NULL. */
    tn_status (*run)(tn_connection *c, const char *sql, uint64_t *changed);
    /* Optional: tn_connection_evaluate, where `start` can run only a plain query. */
    tn_status (*evaluate)(tn_connection *c, const char *sql, tn_row_visitor *visit, void *state,
                          uint64_t *changed);
    /* Does not run it. The columns live in the connection's arena. */
    tn_status (*describe)(tn_connection *c, const char *sql, tn_result_columns *columns);
    void (*as_text)(tn_result_column *column); /* has its values arrive as text */
    /* Borrows `fetch`. The result must be read to its end before the next statement. */
    tn_status (*start)(tn_connection *c, const char *sql, const tn_fetch *fetch);
    tn_status (*fetch)(tn_connection *c, size_t row, bool *found);
    /* Instead of `fetch`, in a driver that has `evaluate`. `*rows` is first the most to fetch. */
    tn_status (*fetch_batch)(tn_connection *c, size_t *rows, bool *has_ended);
    /* Optional. A guess for the user's query, or else of the quoted table. It may leave `*rows`. */
    tn_status (*estimate)(tn_connection *c, const char *query, const char *table, double *rows);
    const tn_table_splitter *splitter; /* may be NULL */

    /* The table and its list of columns are quoted. A value is NULL, a boolean, an
     * integer, a double, binary or a string. */
    tn_status (*start_load)(tn_connection *c, const char *table, const char *columns, size_t count);
    tn_status (*load)(tn_connection *c, const tn_value *row);
    tn_status (*end_load)(tn_connection *c);
    /* Optional. Appends a JSON list as the text of an array, for a column that reads as nested. */
    void (*put_array)(tn_bytes list, tn_buffer *text);
    /* Appends the name of the type for a new column. */
    void (*put_type)(tn_type type, bool is_key, tn_buffer *sql);

    const char *begin_reading, *begin_writing;
    /* Gives each table's schema and name, whether it is found without its schema, whether writes to
     * it can be rolled back, a guess at its rows or NULL, and whether it holds rows of its own: a
     * view does not, nor here a partition. */
    const char *list_tables;
    /* Gives each table's schema and name, and the first column of its primary key. */
    const char *list_keys;
    const char *list_databases;
    /* Gives the time twice: as an instant, and on the server's own clock, with no zone. */
    const char *now;
    const char *table_options; /* that end CREATE TABLE */
    const char *utc_suffix;    /* of a timestamp with a time zone */
    bool has_schemas;
    bool has_inexact_decimals; /* a column of numbers turns a numeral into a double */
    bool is_mysql;             /* its DDL commits, and it writes UPDATE with a join its own way */
} tn_driver;

extern const tn_driver tn_sqlite_driver, tn_postgres_driver, tn_mysql_driver;

struct tn_connection {
    const tn_driver *driver;
    tn_arena *arena;
    const char *path;               /* as the user gave it */
    const char *name;               /* for messages: no password, and no options */
    const tn_read_options *options; /* for advice; may be NULL */
    bool writes;
    bool is_optional; /* while set, what the server refuses fails and records nothing */
    bool has_read;    /* it has begun a scan, and may be within a result */
    int socket;       /* or -1 */

    struct {
        tn_monitor monitor;
        pthread_t thread;
        int socket; /* a duplicate, since a library may close its own at any failure */
        bool is_running, is_dismissed;
    } watchdog;
};

/* Records the library's or the server's message, without its final line break. */
#define tn_connection_fail(c, message) (tn_connection_record_failure(c, message), TN_FAILED)
void tn_connection_record_failure(const tn_connection *c, const char *message);

/* Call for a value of TN_GIANT_RECORD or more. Fails if it is over the limit. */
TN_MUST_USE tn_status tn_fetched_admit(const tn_connection *c, const tn_fetched *field,
                                       size_t size);

/* Sets a cell from bytes that the library owns. Text is parsed as the column's type. */
TN_MUST_USE tn_status tn_fetched_set(const tn_connection *c, const tn_fetched *field, size_t row,
                                     tn_bytes bytes, tn_arena *arena);

/* Fails for a value that the column's type cannot hold, with the way round. */
#define tn_fetched_refuse(c, field, shown) (tn_fetched_record_refusal(c, field, shown), TN_FAILED)
void tn_fetched_record_refusal(const tn_connection *c, const tn_fetched *field, tn_shown shown);
