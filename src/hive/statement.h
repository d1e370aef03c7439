/* What the statements of HiveQL share.
 *
 * A script is walked twice. The first walk parses every statement, and so refuses what tenon lacks
 * before anything is written. The second fills in variables, parses each statement again, and runs
 * it. So a parser must not read the catalog or any data. A new kind of statement is a parser and a
 * row of the table in statements.c. */
#pragma once

#include "catalog/change.h"
#include "hive/hive.h"
#include "sql/parser.h"

/* The state that lasts from one statement to the next. */
typedef struct tn_hive_session {
    tn_arena *arena;
    const tn_hive_request *request;
    tn_catalog *catalog;
    const char *database; /* as USE set it */
    tn_properties settings, variables, system_properties;
    tn_properties macros;    /* each name's text from its parameters on: `(x INT) x + 1` */
    tn_properties functions; /* the built-in function that each name of CREATE FUNCTION means */
    const char **files;      /* the paths that ADD FILE gave */
    size_t file_count;
    const char *user;
    const tn_catalog_table *defined_view; /* while its query is bound, which must not read it */

    /* The state of the walk. */
    bool is_checking;         /* this is the first one */
    bool lacks_values;        /* and all there is, as with --check: variables need no values */
    bool may_have_made_files; /* an earlier statement, if it had been run */
    bool has_exited, has_last_failed;
    size_t report_count, source_depth;
    size_t journal_start; /* what follows in the journal is for one statement */
} tn_hive_session;

/* A setting as SET or --hiveconf left it, or NULL. */
const char *tn_session_setting(const tn_hive_session *session, const char *name);
bool tn_session_has_on(const tn_hive_session *session, const char *name, bool otherwise);

/* The first member of each statement's own struct. */
typedef struct tn_hive_statement {
    /* `arena` is the parser's, and is released when the statement ends. A TN_INVALID with no place
     * of its own is shown at the statement's start. */
    tn_status (*run)(const struct tn_hive_statement *statement, tn_hive_session *session,
                     tn_arena *arena);
    bool has_plan;      /* so EXPLAIN has something to show */
    bool is_of_session; /* it changes how later statements are parsed, so both walks run it */
    /* The walk sets these. */
    const tn_sql_request *request; /* its text is this statement alone, with variables filled in */
    bool explains;                 /* under EXPLAIN or --explain, so it must change nothing */
} tn_hive_statement;

/* Takes a statement from its first word on. */
typedef tn_status tn_hive_parser(tn_parser *p, tn_hive_session *session,
                                 tn_hive_statement **statement);

typedef struct tn_hive_name {
    const char *database, *name; /* in lower case; the database is the session's if none is typed */
    size_t at;
} tn_hive_name;

/* Takes `[database.]table`. */
TN_MUST_USE tn_status tn_hive_parse_name(tn_parser *p, const tn_hive_session *session,
                                         tn_hive_name *name);

typedef struct tn_hive_partition_key {
    const char *column; /* in lower case */
    const char *value;  /* NULL if none is given, as for a dynamic partition */
    size_t at;
} tn_hive_partition_key;

typedef struct tn_hive_partition_spec {
    tn_hive_partition_key *keys;
    size_t count;
} tn_hive_partition_spec;

/* Takes `PARTITION (a = 1, b)`, if that comes next. */
TN_MUST_USE tn_status tn_hive_parse_partition_spec(tn_parser *p, tn_hive_partition_spec *spec);

/* For each partition column, the spec's value in its type's plain form (`01` is `1` for an INT), or
 * NULL data if it has none. Refuses other columns, and values that do not fit. */
TN_MUST_USE tn_status tn_hive_partition_spec_values(const tn_hive_partition_spec *spec,
                                                    const tn_catalog_table *table, tn_arena *arena,
                                                    tn_bytes **values);

/* Takes `[ROW FORMAT ...] [STORED AS ...]`. With neither, the storage is Hive's default text. */
TN_MUST_USE tn_status tn_hive_parse_storage(tn_parser *p, tn_catalog_storage *storage);

/* CREATE TABLE ... AS query. The table has no columns yet, and its partition columns only names. */
typedef struct tn_hive_create_as {
    tn_catalog_table table;
    bool if_not_exists;
    size_t at; /* of its name */
} tn_hive_create_as;

/* Gives a column that a query has made its `type_name`, and the type that the name stands for. */
TN_MUST_USE tn_status tn_hive_declare_column(tn_arena *arena, const char *name, tn_type type,
                                             tn_catalog_column *column);

/* Releases the catalog's lock, and asks the front end to run the plan, or explain it if the
 * statement says so. */
TN_MUST_USE tn_status tn_hive_run_plan(tn_hive_session *session, const tn_hive_statement *statement,
                                       tn_plan *plan);
