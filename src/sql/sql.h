/* SQL text in, a plan out. A script is parsed once, which opens no file; each of its statements can
 * then be planned, on any thread. The same text over the same files gives the same plan. */
#pragma once

#include "format/read_settings.h"
#include "plan/plan.h"

typedef struct tn_sql_table {
    const char *name, *path;
    tn_read_options options;
} tn_sql_table;

/* `${name}` alone is a number if its value is a plain numeral, and otherwise untyped text. Inside a
 * quoted text or path, it stands for its characters. */
typedef struct tn_sql_parameter {
    const char *name, *value;
    const tn_parameter *typed; /* if set, `${name}` alone is this; see typed_parameters.c */
} tn_sql_parameter;

typedef struct tn_sql_catalog tn_sql_catalog;

/* What it points at must outlive the script and its plans. */
typedef struct tn_sql_request {
    tn_bytes text;
    const char *file;  /* for messages; may be NULL */
    size_t first_line; /* how many lines of the file come before the text */
    /* The bytes at the start of the text that were given earlier, as the shell's views were. Lines
     * are counted from their end. */
    size_t preamble_size;
    const tn_sql_table *tables;
    size_t table_count;
    tn_read_options options; /* for the paths that the text names */
    bool takes_parameters;   /* without it, `${` in quotes is plain text */
    const tn_sql_parameter *parameters;
    size_t parameter_count;
    bool is_hive;                  /* the text is HiveQL */
    const char *time_zone;         /* of a HiveQL session; NULL for UTC */
    const tn_sql_catalog *catalog; /* of HiveQL, in place of `tables`; see hiveql.h */
} tn_sql_request;

/* Sets `tables` from NAME=PATH texts, and `options`. They live in the arena of `reads`. */
TN_MUST_USE tn_status tn_sql_request_name_tables(tn_sql_request *request, const char *const *typed,
                                                 size_t count, tn_read_settings *reads);

/* Sets `parameters` from NAME=VALUE texts. The last value for a name counts. */
TN_MUST_USE tn_status tn_sql_request_set_parameters(tn_sql_request *request, tn_arena *arena,
                                                    const char *const *typed, size_t count);

/* Adds to `parameters`, after the above. Each text of `values` must be followed by a NUL. */
TN_MUST_USE tn_status tn_sql_request_add_values(tn_sql_request *request, tn_arena *arena,
                                                const tn_parameter *values, size_t count);

/* NULL if none has that name. */
const tn_sql_parameter *tn_sql_request_find_parameter(const tn_sql_request *request, tn_bytes name);

/* `name value`, `name = value`, `name [a, b]` or `name (a, b)`. A bare `name` has no values. */
typedef struct tn_sql_option {
    const char *name; /* in lower case */
    const char **values;
    size_t value_count;
    bool is_list;
    size_t at; /* for tn_sql_refuse */
} tn_sql_option;

typedef enum tn_statement_kind {
    TN_SQL_QUERY, /* SELECT, PIVOT, DESCRIBE and the like */
    TN_SQL_COPY,  /* COPY (query) TO 'path' (options) */
    TN_SQL_RUN,   /* RUN 'command' (options) */
} tn_statement_kind;

typedef struct tn_sql_read {
    const char *path;
    const tn_read_options *options; /* NULL for a schema file */
} tn_sql_read;

/* CREATE VIEW makes no statement: a view is part of each later statement that uses it. */
typedef struct tn_statement {
    tn_statement_kind kind;
    bool explains;        /* it began with EXPLAIN */
    bool analyzes;        /* and ANALYZE */
    bool has_first_query; /* it may run one as it is planned; see plan/query/first_query.h */
    size_t at, line;
    uint64_t fingerprint; /* of its tokens, with parameters filled in, and those of its views */
    uint64_t text_fingerprint; /* the same, without the clock or chance that the query calls on */

    tn_sql_read
        *reads; /* the inputs and schema files that it reads, through views too, each once */
    size_t read_count;

    tn_output_options output; /* COPY */

    const char *command; /* RUN, as typed: parameters are not filled into it */
    tn_sql_option *options;
    size_t option_count;

    const tn_sql_request *request;
    struct tn_query_syntax *query;
} tn_statement;

typedef struct tn_script {
    tn_statement *statements;
    size_t count;
} tn_script;

/* The script lives as long as `arena`. The request is copied. */
TN_MUST_USE tn_status tn_script_parse(tn_arena *arena, const tn_sql_request *request,
                                      tn_script *script);

/* Plans any statement but RUN. COPY's output stands in for that of `options`, but for `sync` and
 * `overwrite`, which either may set. The plan lives as long as `arena`, and the script must too. */
TN_MUST_USE tn_status tn_statement_plan(tn_arena *arena, const tn_statement *statement,
                                        const tn_plan_options *options, tn_plan **plan);

/* Both of the above, for a text with one statement besides its views. `*explains` is set if that
 * begins with EXPLAIN alone; where `explains` is NULL, EXPLAIN and EXPLAIN ANALYZE are refused. */
TN_MUST_USE tn_status tn_sql_plan_new(tn_arena *arena, const tn_sql_request *request,
                                      const tn_plan_options *options, tn_plan **plan,
                                      bool *explains);

/* Records that the text is wrong at byte `at`, showing that line and a caret. Gives TN_INVALID. */
#define tn_sql_refuse(cx, request, at, ...)                                                        \
    (tn_sql_record_refusal(cx, request, at, __VA_ARGS__), TN_INVALID)

TN_PRINTF(4)
void tn_sql_record_refusal(tn_context *cx, const tn_sql_request *request, size_t at,
                           const char *format, ...);

/* Gives `status`. If that is TN_INVALID from a lower layer, its message gets the line and caret. */
TN_MUST_USE tn_status tn_sql_locate(tn_context *cx, const tn_sql_request *request, size_t at,
                                    tn_status status);

size_t tn_sql_line_of(tn_bytes text, size_t at);
