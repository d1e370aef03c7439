/* The state that Sqoop's tools share while one table is imported or exported. */
#pragma once

#include "data/calendar.h"
#include "format/database/connection.h"
#include "plan/query/query_plan.h"
#include "sqoop/command.h"

typedef struct tn_sqoop_job {
    tn_arena *arena;
    const tn_sqoop_command *command;
    const tn_sqoop_host *host;
    tn_sqoop_settings settings;
    tn_sqoop_database database;
    tn_connection *connection; /* for metadata queries, until the plan takes it over */

    const char *table_name;  /* as typed; NULL for a query */
    tn_database_table table; /* zeroed for a query */
    tn_planner planner;
} tn_sqoop_job;

TN_MUST_USE tn_status tn_sqoop_import(tn_sqoop_job *job);
TN_MUST_USE tn_status tn_sqoop_export(tn_sqoop_job *job);

/* job.c */

/* Gives all the columns of a file, a folder or a database. */
TN_MUST_USE tn_status tn_sqoop_scan(tn_sqoop_job *job, const char *path,
                                    const tn_read_options *options, tn_result *rows);

TN_MUST_USE tn_status tn_sqoop_add_column(tn_sqoop_job *job, tn_result *rows, const char *name,
                                          const tn_expr *value);

/* Finds a column that `flag` names, which may have its table before it, or be in quotes. Without a
 * flag, a missing one is TN_NO_COLUMN and no failure. */
TN_MUST_USE tn_status tn_sqoop_find_column(const tn_sqoop_job *job, const tn_schema *columns,
                                           const char *flag, const char *name, size_t *column);

/* A column's name in Avro or Parquet: `unit price` becomes unit_price. NULL on failure. */
TN_MUST_USE const char *tn_sqoop_identifier(tn_arena *arena, const char *name);

/* The value for a column among --map-column-java's or --map-column-hive's, or NULL. */
const char *tn_sqoop_mapped(const tn_properties *types, const char *column);

/* Refuses a mapping for a column that is not there. */
TN_MUST_USE tn_status tn_sqoop_check_mappings(const tn_sqoop_job *job, const tn_schema *columns);

/* Casts a value, unless it has the type already. */
TN_MUST_USE tn_status tn_sqoop_cast(tn_sqoop_job *job, tn_type type, const tn_expr **value);

static inline bool tn_sqoop_is_time(tn_kind kind) {
    return tn_kind_is_instant(kind) || kind == TN_TIME;
}

/* Converts to milliseconds since 1970, or since midnight for a time of day. */
TN_MUST_USE tn_status tn_sqoop_to_milliseconds(tn_sqoop_job *job, const tn_expr **value);

/* Declares the job's files, for columns of the database. Untyped text becomes a string. */
TN_MUST_USE tn_status tn_sqoop_declare(tn_sqoop_job *job, const tn_schema *columns,
                                       tn_declared_table **table);

/* Finishes the plan and runs it. */
TN_MUST_USE tn_status tn_sqoop_launch(tn_sqoop_job *job, tn_store *store, bool takes_any_order);

/* source.c */

typedef struct tn_sqoop_source {
    tn_result rows;         /* the types of its names are those of the database, or as mapped */
    const char *next_value; /* for --last-value; may be NULL */
    bool is_up_to_date;     /* an incremental import has no new rows, and `rows` is unset */
    const tn_expr *split;   /* the number of each row's file; NULL if any file will do */
    size_t split_count;
    bool takes_any_order; /* so each thread may write a file of its own */
} tn_sqoop_source;

/* Plans the rows that are to be imported. */
TN_MUST_USE tn_status tn_sqoop_read(tn_sqoop_job *job, tn_sqoop_source *source);

/* import.c */

/* Converts the rows to what the job's files hold, and declares those. */
TN_MUST_USE tn_status tn_sqoop_shape(tn_sqoop_job *job, tn_result *rows, tn_declared_table **table);

/* Writes the rows to files with Sqoop's names, in a hidden folder within `place`. The names have
 * `m` or `r`, as `phase` says, and are numbered from `first`. */
typedef struct tn_sqoop_parts {
    const char *place;
    char phase;
    size_t first;
    const char *folder; /* set by the call, as is the next */
    tn_sqoop_list files;
} tn_sqoop_parts;

TN_MUST_USE tn_status tn_sqoop_write_parts(tn_sqoop_job *job, const tn_sqoop_source *source,
                                           const tn_declared_table *table, tn_sqoop_parts *parts);

/* hive.c */

/* Imports to a table of the warehouse, or for create-hive-table only creates that. */
TN_MUST_USE tn_status tn_sqoop_import_to_hive(tn_sqoop_job *job, tn_sqoop_source *source);

/* Gives the rows of --hcatalog-table. */
TN_MUST_USE tn_status tn_sqoop_scan_hive(tn_sqoop_job *job, tn_result *rows);
