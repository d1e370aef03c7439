/* What a host of HiveQL statements needs to parse and bind their queries.
 *
 * The host sets `is_hive` and `catalog` in its request, and reads its own statements with the
 * calls of parser.h: tn_parse_query, tn_parse_expression, tn_parse_type, tn_parse_text and the
 * like all follow the request's dialect. Parsing opens nothing, and tables are looked up only when
 * a query is bound. tn_statement_plan plans a statement that has a `request` and a `query`. */
#pragma once

#include "sql/binder.h"
#include "sql/parser.h"

/* A table or a view of the catalog. */
typedef struct tn_catalog_entry {
    const char *path;        /* of a table */
    tn_read_options options; /* of a table, with `declared` set */
    const char *const *bucket_columns;
    size_t bucket_column_count;

    const char *view;     /* the text of a view's query */
    tn_schema columns;    /* if any, names for that query's columns */
    const char *database; /* in which a view's query looks for the tables that name none */
} tn_catalog_entry;

struct tn_sql_catalog {
    /* `database` is NULL for the current one. If there is no such table, it records that and gives
     * TN_INVALID. What the entry points at must live as long as `arena`. */
    tn_status (*find_table)(void *state, tn_arena *arena, const char *database, const char *name,
                            tn_catalog_entry *entry);
    /* These may be NULL, and each gives NULL for what it does not know. The parser asks them too.
     * A macro is the text `(name type, ...) body`. An alias is the name of a built-in function. */
    const char *(*find_macro)(void *state, const char *name);
    const char *(*find_alias)(void *state, const char *name);
    const char *(*find_setting)(void *state, const char *key);
    void *state;

    const char *database, *user; /* the current ones; may be NULL */
    const char *const *files;    /* of ADD FILE, for TRANSFORM */
    size_t file_count;
};

/* The value that SET gave a key, or NULL. */
const char *tn_hive_setting(const tn_sql_request *request, const char *key);
bool tn_hive_setting_is_on(const tn_sql_request *request, const char *key, bool by_default);

/* Whether it is a table function, such as explode. */
bool tn_is_generator(const char *name);

/* Takes `[database.]name`, in lower case. Without a database, `*database` is NULL. */
TN_MUST_USE tn_status tn_parse_table_name(tn_parser *p, const char **database, const char **name);

/* Takes `SELECT ...`, with all its clauses but FROM, as a query of `from`. That came from
 * tn_parse_from. The queries over one FROM that one binder binds read it once. */
TN_MUST_USE tn_status tn_parse_query_over(tn_parser *p, tn_from_syntax *from,
                                          tn_query_syntax **query);

/* Takes `WITH name AS (...), ...`, if that comes next, and adds those to `p->named`. The caller
 * restores that at the end of its statement. */
TN_MUST_USE tn_status tn_parse_with(tn_parser *p);

/* Takes one clause of ROW FORMAT DELIMITED, and gives the property that it sets. If none comes
 * next, `*key` is NULL. */
TN_MUST_USE tn_status tn_parse_delimiter(tn_parser *p, const char **key, const char **value);

/* Binds the query of a new view. `*text` is the part of the request that holds it, and is replaced
 * by a copy with its stars written out. */
TN_MUST_USE tn_status tn_bind_new_view(tn_binder *b, const tn_query_syntax *query, tn_bytes *text,
                                       tn_result *result);
