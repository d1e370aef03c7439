/* What the files that bind `tenon join` share. */
#pragma once

#include "plan/join_plan.h"
#include "plan/query/query_plan.h"

typedef struct tn_join_input {
    tn_dataset *dataset;
    tn_relation *scan;
    tn_relation *rows;       /* the scan, or a projection above it */
    const tn_expr **columns; /* by the dataset's numbers; NULL until it is used */
    size_t column_count;
    size_t *key_columns; /* in the dataset; TN_NO_COLUMN for a nested field */
    tn_join_key key;
} tn_join_input;

typedef struct tn_join_binder {
    tn_planner planner;
    const tn_join_request *request;
    tn_join_input *inputs;
    size_t key_count;
    tn_exprs conditions;  /* that a pair must pass besides its key; only two inputs can have any */
    const tn_asof *asof;  /* or NULL */
    const tn_expr *where; /* or NULL */
} tn_join_binder;

/* Sets `scan` and `rows`, once the dataset's columns are known. */
TN_MUST_USE tn_status tn_join_input_scan(tn_planner *p, tn_join_input *input);

/* The query's column for one of an input's. */
TN_MUST_USE tn_status tn_join_input_column(tn_planner *p, tn_join_input *input, size_t number,
                                           const tn_expr **column);

/* The value that a name stands for in an input: a column, or a nested field such as `user.id`.
 * `*value` is NULL if there is none. `*column` is TN_NO_COLUMN unless it is a column. */
TN_MUST_USE tn_status tn_join_find_value(tn_planner *p, tn_join_input *input, const char *name,
                                         size_t *column, const tn_expr **value);

/* Binds the argument of an option that compares two inputs: `name`, or `name=other`. The first
 * input gives `values[0]`. The second gives `count` more, whose names have commas between them.
 * `example` is shown if the argument has another shape. */
TN_MUST_USE tn_status tn_join_bind_operands(tn_join_binder *join, const char *option,
                                            const char *text, const char *example, size_t count,
                                            const tn_expr **values);

/* Adds the conditions of --asof and --between. */
TN_MUST_USE tn_status tn_join_bind_ranges(tn_join_binder *join);

/* Adds the conditions of --any and --fuzzy. */
TN_MUST_USE tn_status tn_join_bind_likeness(tn_join_binder *join);

/* Sorts the rows by their places in the inputs. */
TN_MUST_USE tn_status tn_join_restore_order(tn_join_binder *join, tn_relation **rows);

/* Finds the --on columns, and sets each input's key. */
TN_MUST_USE tn_status tn_join_bind_keys(tn_join_binder *join);

/* Sets the result's names and values, and binds --where. */
TN_MUST_USE tn_status tn_join_bind_columns(tn_join_binder *join, tn_result *result);

/* Cuts `text` at each `separator` that is not inside double quotes. The pieces are copies. */
TN_MUST_USE tn_status tn_join_split_names(tn_arena *arena, const char *text, char separator,
                                          char ***pieces, size_t *count);

/* Drops the whitespace and the double quotes around a name, in place. */
char *tn_join_unquote(char *name);
