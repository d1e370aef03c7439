/* libtenon: MapReduce and joins on files of any size.
 *
 *     input ─ mapper ─ [more mappers] ─ [combiner] ─┐
 *     input ─ mapper ─ [more mappers] ─ [combiner] ─┴─ sort ─ reducer ─ [more mappers] ─ output
 *
 * A program describes a job, runs it once, and frees it. Callbacks run on many threads at once,
 * each for a task of its own. The library has no global state, and never prints, exits or handles
 * a signal. docs/library.md is the guide.
 *
 * Zero is the default for every field of the structs that a program fills in. They are copied,
 * with their texts and lists. Later versions only add fields at the end, and still run programs
 * that were compiled against this one. */
#ifndef TENON_H
#define TENON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TN_VERSION "0.1.0"

#define TN_API __attribute__((visibility("default")))
#define TN_MUST_USE __attribute__((warn_unused_result))
#define TN_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* The version of the library that is running. */
TN_API const char *tn_version(void);

/* ---- Statuses and bytes ---- */

typedef enum tn_status {
    TN_OK = 0,
    TN_FAILED = 1,    /* a file, the data or the run failed */
    TN_INVALID = 2,   /* the options or the query are wrong */
    TN_CANCELLED = 3, /* the caller asked to stop */
    TN_CLOSED = 4,    /* whoever was reading the output went away */
    TN_TASK_DONE = 5  /* this process was a cluster's task, and should now end */
} tn_status;

/* Passes a failure up. Whoever first returned it has left its message. */
#define TN_TRY(call)                                                                               \
    do {                                                                                           \
        tn_status tn_tried = (call);                                                               \
        if (__builtin_expect(tn_tried != TN_OK, 0))                                                \
            return tn_tried;                                                                       \
    } while (0)

/* A borrowed run of bytes. It has no terminator, and no alignment. */
typedef struct tn_bytes {
    const char *data;
    size_t size;
} tn_bytes;

/* For printf: `"%.*s", TN_SPLAT(bytes)`. */
#define TN_SPLAT(bytes) (int)(bytes).size, (bytes).data

/* The bytes of a number or a struct, to emit as a value. TN_NEXT_INTO reads it back. */
#define TN_PACK(variable) tn_bytes_at(&(variable), sizeof(variable))

/* As a key or a value, leaves that half and its tab out of a line of output. */
#define TN_NOTHING tn_bytes_at(NULL, 0)

/* A list of texts. Any array that ends in NULL will do, and C++ needs one. */
#define TN_LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static inline tn_bytes tn_bytes_at(const void *data, size_t size) {
    tn_bytes bytes = {(const char *)data, size};
    return bytes;
}

static inline tn_bytes tn_bytes_of(const char *text) {
    return tn_bytes_at(text, strlen(text));
}

static inline bool tn_bytes_equal(tn_bytes a, tn_bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* Unsigned bytes, a prefix first. */
static inline int tn_bytes_compare(tn_bytes a, tn_bytes b) {
    size_t shared = a.size < b.size ? a.size : b.size;
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool tn_is_blank(char byte) {
    return byte == ' ' || byte == '\t';
}

static inline tn_bytes tn_bytes_trim(tn_bytes bytes) {
    while (bytes.size && tn_is_blank(bytes.data[0]))
        bytes = tn_bytes_at(bytes.data + 1, bytes.size - 1);
    while (bytes.size && tn_is_blank(bytes.data[bytes.size - 1]))
        bytes.size--;
    return bytes;
}

/* One of the pieces that `separator` parts, counted from 0. Past the last, they are empty. */
TN_API tn_bytes tn_bytes_piece(tn_bytes bytes, char separator, size_t index);

/* ---- Callbacks ----
 *
 * A task is one stretch of an input, or of the sorted keys, and runs on one thread. What a callback
 * is handed, and all the bytes that it gets from the calls below, stay valid until it returns. A
 * call that fails stops the job, even if its status is ignored or it gives none. */

typedef struct tn_task tn_task;
typedef struct tn_record tn_record;
typedef struct tn_group tn_group;

typedef tn_status tn_map_function(tn_task *task, const tn_record *record);
typedef tn_status tn_reduce_function(tn_task *task, tn_bytes key, tn_group *group);
typedef tn_status tn_task_function(tn_task *task);

/* Hands a copy of the pair to what comes next: a chained mapper, the sort, or the output. */
TN_API tn_status tn_emit(tn_task *task, tn_bytes key, tn_bytes value);
TN_API TN_PRINTF(3) tn_status tn_emitf(tn_task *task, tn_bytes key, const char *format, ...);

/* Writes straight to an output that tn_job_add_named_output declared. */
TN_API tn_status tn_emit_to(tn_task *task, const char *name, tn_bytes key, tn_bytes value);

/* Hands on the record as it is. Where a pair is needed, its first field is the key, and the others,
 * joined by tabs, are the value. */
TN_API tn_status tn_forward(tn_task *task, const tn_record *record);

/* Stops the job. The message gets a mapper's file and line, or a reducer's key. */
TN_API TN_PRINTF(2) tn_status tn_error(tn_task *task, const char *format, ...);

/* Adds to one of the job's counters, which starts at 0. */
TN_API tn_status tn_count(tn_task *task, const char *name, int64_t amount);

/* The task's own `state_size` bytes, zeroed when it starts. */
TN_API void *tn_task_state(tn_task *task);

/* The `argument` that came with the callback, which all its tasks share. */
TN_API void *tn_task_argument(tn_task *task);

/* A NUL follows the bytes. */
TN_API TN_PRINTF(2) tn_bytes tn_printf(tn_task *task, const char *format, ...);

/* Numbers, in any locale. Outer blanks aside, text that is anything else is an error, and so is a
 * number that does not fit exactly. A decimal is given in units of its last place: with 2 `places`,
 * "12.5" is 1250. */
TN_API TN_MUST_USE tn_status tn_to_integer(tn_task *task, tn_bytes text, int64_t *number);
TN_API TN_MUST_USE tn_status tn_to_decimal(tn_task *task, tn_bytes text, unsigned places,
                                           int64_t *number);
TN_API TN_MUST_USE tn_status tn_to_double(tn_task *task, tn_bytes text, double *number);

/* ---- Records ----
 *
 * Fields are text, counted from 0, and empty where NULL. A raw line is one field. An emitted pair
 * reaches a chained mapper as two, named `key` and `value`. To ask for a field that is not there
 * is an error. */

TN_API tn_bytes tn_field(const tn_record *record, size_t index);
TN_API tn_bytes tn_field_named(const tn_record *record, const char *name);

/* `count` fields from `first` on, joined by tabs. If there are several, none may hold a tab. */
TN_API tn_bytes tn_fields(const tn_record *record, size_t first, size_t count);

TN_API size_t tn_field_count(const tn_record *record);
TN_API const char *tn_field_name(const tn_record *record, size_t index);
TN_API bool tn_field_is_null(const tn_record *record, size_t index);

/* Where the input's record was read. NULL and 0 after a reducer, a set-up or a clean-up. */
TN_API const char *tn_record_file(const tn_record *record);
TN_API uint64_t tn_record_line(const tn_record *record);

/* ---- Groups ---- */

/* A walk through some values. Copy it to keep a place. Every value stays valid and distinct until
 * the callback returns, even in a group that is larger than the memory. */
typedef struct tn_values {
    uint64_t count; /* in all */
    tn_bytes key;   /* the whole key that the latest value was emitted with */
    const void *internal[6];
} tn_values;

/* Starts a walk through the values from the inputs with this tag, as often as you like. They come
 * in the order of their keys, and then in input order. */
TN_API tn_values tn_group_values(tn_group *group, int tag);

/* The values that a side input has for a key, in input order. They last for the whole run. */
TN_API tn_values tn_lookup(tn_task *task, int tag, tn_bytes key);

/* False when there are no more, or the job has stopped. */
TN_API bool tn_next(tn_values *values, tn_bytes *value);

/* The same, into a variable of the type that TN_PACK was given. Another size is an error. */
#define TN_NEXT_INTO(values, variable) tn_next_into(values, &(variable), sizeof(variable))
TN_API bool tn_next_into(tn_values *values, void *variable, size_t size);

/* ---- Jobs ----
 *
 * The calls that describe a job give no status. Their first mistake is kept, and the run reports
 * it. All of them accept the NULL of a tn_job_new that had no memory. */

typedef struct tn_job tn_job;

typedef struct tn_job_progress {
    uint64_t bytes_read;
    uint64_t bytes_in_all; /* UINT64_MAX if an input is a pipe */
    uint64_t records_out;
    uint64_t spilled_bytes;
} tn_job_progress;

typedef struct tn_settings {
    size_t memory;        /* the cap, 32 MiB at least. Default: half of the machine's */
    size_t threads;       /* default: all usable cores */
    const char *temp_dir; /* default: $TMPDIR */
    /* Called on the thread that runs the job, ten times a second, and once when it is done. */
    void (*progress)(tn_job *job, const tn_job_progress *progress, void *argument);
    /* Hears of doubtful input, such as rows that were skipped, one call at a time. */
    void (*notice)(const char *message, void *argument);
    void *argument;
    /* "local" (the default), "hadoop" or "spark". A cluster runs this same program for each task,
     * with the arguments in `argv`, which is usually main's. With them, it must describe the same
     * job, and run it before any other with a cluster's engine. That run gives TN_TASK_DONE. */
    const char *engine;
    const char *const *conf; /* "KEY=VALUE", as for --conf */
    char *const *argv;
    const char *memory_size; /* `memory` as a text, such as "2G" */
} tn_settings;

/* `settings` may be NULL. */
static inline tn_job *tn_job_new(const tn_settings *settings);
TN_API void tn_job_free(tn_job *job);

typedef struct tn_input {
    const char *path;          /* a file, folder, glob or pipe, or `-` */
    const char *const *read;   /* read options, such as "header=false" or "format=lines" */
    const char *const *fields; /* the only ones to read, in this order. Default: all */
    int tag;                   /* tells the reducer where a value is from; inputs may share one */
    tn_map_function *map;      /* default: tn_forward */
    tn_task_function *setup;   /* these four are as in tn_callbacks */
    tn_task_function *cleanup;
    size_t state_size;
    void *argument;
} tn_input;

static inline void tn_job_add_input(tn_job *job, const tn_input *input);

/* What a side input emits is held in memory for tn_lookup, and reaches no reducer. Side inputs are
 * read first. */
static inline void tn_job_add_side_input(tn_job *job, const tn_input *input);

typedef struct tn_callbacks {
    tn_map_function *map; /* one of these two */
    tn_reduce_function *reduce;
    /* Optional, around each task. Both may emit. A task that was set up is always cleaned up. */
    tn_task_function *setup;
    tn_task_function *cleanup;
    size_t state_size;
    void *argument;
} tn_callbacks;

/* Adds a mapper to the end of the input, side input or reducer that was given last. */
static inline void tn_job_chain(tn_job *job, const tn_callbacks *mapper);

/* Gets each key once, in sorted order. A job with no reducer is map-only: its output is what the
 * mappers emit, in input order. */
static inline void tn_job_set_reducer(tn_job *job, const tn_callbacks *reducer);

/* Shrinks what a map task emits before it is sorted. It gets some of a key's values, all of one
 * tag, and emits values for the reducer under that tag. */
static inline void tn_job_set_combiner(tn_job *job, const tn_callbacks *combiner);

/* The functions are called from all threads. */
typedef struct tn_sorting {
    /* Keys that compare equal form a group. Default: tn_bytes_compare, which is much faster. */
    int (*compare)(tn_bytes a, tn_bytes b, void *argument);
    /* For a secondary sort: the part of the key that names its group, and that the reducer gets as
     * its key. The order must keep a group's keys together. */
    tn_bytes (*group)(tn_bytes key, void *argument);
    /* Gives a number below `partitions` for a group's name. Default: a hash of it. */
    size_t (*partition)(tn_bytes name, size_t partitions, void *argument);
    size_t partitions;     /* each is sorted, and is one part file. Default: 1 */
    bool whole_partitions; /* one reduce task for each, so that a task sees all of its keys */
    void *argument;
} tn_sorting;

static inline void tn_job_set_sorting(tn_job *job, const tn_sorting *sorting);

/* One of the first three. Files have a line for each pair, with a tab between key and value, and
 * appear only if the job succeeds. A line break within a pair is an error there. */
typedef struct tn_destination {
    const char *folder; /* gets part-r-00000 or part-m-00000, and _SUCCESS */
    const char *file;   /* or `-`. Always replaced, and compressed if it ends in .gz or .zst */
    /* Gets the pairs in order, one call at a time. `name` is NULL for the main output. */
    tn_status (*receive)(tn_task *task, const char *name, tn_bytes key, tn_bytes value);
    const char *compression; /* "gzip" or "zstd" */
    bool overwrite;          /* replaces a folder that exists, which is otherwise an error */
    bool sync;               /* the run ends only once the output is on disk */
    void *argument;          /* for `receive`, through tn_task_argument */
} tn_destination;

static inline void tn_job_set_output(tn_job *job, const tn_destination *output);

/* For tn_emit_to. In a folder, it makes NAME-m-00000 or NAME-r-00000 once it has a pair. */
TN_API void tn_job_add_named_output(tn_job *job, const char *name);

TN_API TN_MUST_USE tn_status tn_job_run(tn_job *job);

/* Makes the run end soon with TN_CANCELLED. Safe from any thread, and in a signal handler. */
TN_API void tn_job_cancel(tn_job *job);

/* Why the run failed, or "". Valid until the job is freed. */
TN_API const char *tn_job_error(const tn_job *job);

/* Where the error is, as far as that is known. The rest is NULL or 0. */
typedef struct tn_error_place {
    const char *file;   /* NULL in a query's text */
    uint64_t line;      /* of the file or the query, from 1 */
    const char *column; /* of the file: its name */
    uint64_t character; /* in the query's line, from 1 */
} tn_error_place;

/* Never NULL. Valid until the job is freed. */
TN_API const tn_error_place *tn_job_error_place(tn_job *job);

/* Counters hold what finished tasks have counted. Names come in sorted order, then NULL. */
TN_API int64_t tn_job_counter(tn_job *job, const char *name);
TN_API const char *tn_job_counter_name(tn_job *job, size_t index);

/* ---- Without callbacks ----
 *
 * Each of these runs a new job, in place of describing it and calling tn_job_run. Texts are as the
 * arguments of `tenon join`, `tenon diff` and `tenon sql`. */

/* The options that a join, a diff and a query share, and that most runs do without. */
typedef struct tn_extra_options {
    /* Further files of an input, read after its own path: "2=PATH", or "NAME=PATH" for a table. */
    const char *const *more_paths;
    const char *const *partition_by;
    const char *strategy, *rejects;
    bool explain; /* plan for tn_job_plan, and run nothing; no `output` is needed */
} tn_extra_options;

/* Call before the join, the diff or the query. */
static inline void tn_job_set_extra_options(tn_job *job, const tn_extra_options *options);

typedef struct tn_join_options {
    const char *const *inputs;
    const char *const *read; /* "KEY=VALUE" for all inputs, "2:KEY=VALUE" for the second */
    const char *on;
    const char *how; /* "inner" (the default), "left", "right", "full", "semi" or "anti" */
    const char *select, *indicator, *validate;
    bool numeric, ignore_case, overwrite, sync;
    const char *output;       /* a file, `-`, or a folder if it ends in `/` */
    const char *format;       /* default: by the output's suffix, or else CSV */
    const char *const *write; /* "KEY=VALUE", as after --write */
    const char *const *keys;  /* each is a further `on` */
    const char *asof, *direction, *within;
    const char *const *between, *const *any;
    const char *fuzzy, *edits, *where, *suffix, *min_match;
    bool audit;
    bool count_unmatched; /* gives each input an `unmatched` in tn_job_stats */
} tn_join_options;

TN_MUST_USE static inline tn_status tn_job_join(tn_job *job, const tn_join_options *join);

typedef struct tn_diff_options {
    const char *const *inputs; /* the old one, then the new one */
    const char *const *read;   /* as in tn_join_options, as are `on`, `keys` and the output */
    const char *on;
    const char *const *keys, *const *ignore;
    const char *tolerance;
    bool summary, overwrite, sync;
    const char *output, *format;
    const char *const *write;
} tn_diff_options;

/* The tables differ if `rows_out`, in tn_job_stats, is not 0. */
TN_MUST_USE static inline tn_status tn_job_diff(tn_job *job, const tn_diff_options *diff);

typedef enum tn_parameter_type {
    TN_PARAMETER_NULL,
    TN_PARAMETER_BOOLEAN, /* true or false */
    TN_PARAMETER_NUMBER,  /* exact, of up to 38 digits: 12 or -0.50 */
    TN_PARAMETER_DOUBLE,
    TN_PARAMETER_VARCHAR,
    TN_PARAMETER_BLOB, /* any bytes, as they are */
    TN_PARAMETER_DATE,
    TN_PARAMETER_TIME,
    TN_PARAMETER_TIMESTAMP,
    TN_PARAMETER_TIMESTAMPTZ,
    TN_PARAMETER_INTERVAL,
    TN_PARAMETER_LIST
} tn_parameter_type;

/* A value for ${name}. Its `text` is cast to its type, and is never read as SQL. */
typedef struct tn_parameter {
    const char *name; /* ignored in a list's items */
    tn_parameter_type type;
    tn_bytes text;
    const struct tn_parameter *items; /* of a list */
    size_t item_count;
} tn_parameter;

typedef struct tn_query_options {
    const char *sql;
    const char *const *tables;     /* "NAME=PATH" */
    const char *const *read;       /* "KEY=VALUE" for all inputs, "NAME:KEY=VALUE" for a table */
    const char *const *parameters; /* "NAME=VALUE", for ${NAME}; a value is never read as SQL */
    bool overwrite, sync;
    const char *output, *format; /* as in tn_join_options */
    const char *const *write;    /* the same */
    const tn_parameter *values;  /* parameters with a type */
    size_t value_count;
    bool audit;
} tn_query_options;

TN_MUST_USE static inline tn_status tn_job_query(tn_job *job, const tn_query_options *query);

/* In place of tn_job_query: checks the syntax and the names of tables and parameters, and opens no
 * file. `*is_copy` tells whether the query names its own output. */
TN_MUST_USE static inline tn_status tn_job_check_query(tn_job *job, const tn_query_options *query,
                                                       bool *is_copy);

/* Reports on a join, a diff or a query that has ended. Each is "" if there is none, and is valid
 * until the job is freed. An audit that fails `min_match` has the first two. */
TN_API const char *
tn_job_stats(const tn_job *job); /* the JSON of --stats, with an audit's counts */
TN_API const char *tn_job_audit(const tn_job *job); /* the text of --audit */
TN_API const char *tn_job_plan(const tn_job *job);  /* the text of --explain */

/* ---- How structs grow ----
 *
 * Each call tells the library how large its struct was when the program was compiled. Bindings for
 * other languages use these directly. */

TN_API tn_job *tn_job_new_sized(const tn_settings *settings, size_t size);
TN_API void tn_job_add_input_sized(tn_job *job, const tn_input *input, size_t size);
TN_API void tn_job_add_side_input_sized(tn_job *job, const tn_input *input, size_t size);
TN_API void tn_job_chain_sized(tn_job *job, const tn_callbacks *mapper, size_t size);
TN_API void tn_job_set_reducer_sized(tn_job *job, const tn_callbacks *reducer, size_t size);
TN_API void tn_job_set_combiner_sized(tn_job *job, const tn_callbacks *combiner, size_t size);
TN_API void tn_job_set_sorting_sized(tn_job *job, const tn_sorting *sorting, size_t size);
TN_API void tn_job_set_output_sized(tn_job *job, const tn_destination *output, size_t size);
TN_API tn_status tn_job_join_sized(tn_job *job, const tn_join_options *join, size_t size);
TN_API tn_status tn_job_query_sized(tn_job *job, const tn_query_options *query, size_t size);
TN_API tn_status tn_job_diff_sized(tn_job *job, const tn_diff_options *diff, size_t size);
TN_API tn_status tn_job_check_query_sized(tn_job *job, const tn_query_options *query, size_t size,
                                          bool *is_copy);
TN_API void tn_job_set_extra_options_sized(tn_job *job, const tn_extra_options *options,
                                           size_t size);

static inline tn_job *tn_job_new(const tn_settings *settings) {
    return tn_job_new_sized(settings, sizeof *settings);
}
static inline void tn_job_add_input(tn_job *job, const tn_input *input) {
    tn_job_add_input_sized(job, input, sizeof *input);
}
static inline void tn_job_add_side_input(tn_job *job, const tn_input *input) {
    tn_job_add_side_input_sized(job, input, sizeof *input);
}
static inline void tn_job_chain(tn_job *job, const tn_callbacks *mapper) {
    tn_job_chain_sized(job, mapper, sizeof *mapper);
}
static inline void tn_job_set_reducer(tn_job *job, const tn_callbacks *reducer) {
    tn_job_set_reducer_sized(job, reducer, sizeof *reducer);
}
static inline void tn_job_set_combiner(tn_job *job, const tn_callbacks *combiner) {
    tn_job_set_combiner_sized(job, combiner, sizeof *combiner);
}
static inline void tn_job_set_sorting(tn_job *job, const tn_sorting *sorting) {
    tn_job_set_sorting_sized(job, sorting, sizeof *sorting);
}
static inline void tn_job_set_output(tn_job *job, const tn_destination *output) {
    tn_job_set_output_sized(job, output, sizeof *output);
}
static inline tn_status tn_job_join(tn_job *job, const tn_join_options *join) {
    return tn_job_join_sized(job, join, sizeof *join);
}
static inline tn_status tn_job_query(tn_job *job, const tn_query_options *query) {
    return tn_job_query_sized(job, query, sizeof *query);
}
static inline tn_status tn_job_diff(tn_job *job, const tn_diff_options *diff) {
    return tn_job_diff_sized(job, diff, sizeof *diff);
}
static inline tn_status tn_job_check_query(tn_job *job, const tn_query_options *query,
                                           bool *is_copy) {
    return tn_job_check_query_sized(job, query, sizeof *query, is_copy);
}
static inline void tn_job_set_extra_options(tn_job *job, const tn_extra_options *options) {
    tn_job_set_extra_options_sized(job, options, sizeof *options);
}

#ifdef __cplusplus
}
#endif

#endif
