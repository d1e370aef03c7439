/* The last stage of a run: workers encode rows side by side, and the result is committed
 * atomically. */
#pragma once

#include "engine/output/typing.h"
#include "format/writer.h"

/* What the files of a folder are called. */
typedef enum tn_part_names {
    TN_OWN_PARTS,        /* part-00000.csv */
    TN_HIVE_PARTS,       /* 000000_0; one to a folder from each process, and no _SUCCESS */
    TN_PIG_MAP_PARTS,    /* part-m-00000 */
    TN_PIG_REDUCE_PARTS, /* part-r-00000 */
} tn_part_names;

/* Adds to or renames the files of a folder output, once they are written and while it is hidden. */
typedef struct tn_folder_finisher {
    tn_status (*finish)(const struct tn_folder_finisher *self, const char *folder);
} tn_folder_finisher;

typedef struct tn_output_options {
    const char *path;   /* NULL or `-`: standard output. Ending in `/`: a folder */
    const char *format; /* `csv`, `csv.gz` or `.gz`; what it omits comes from the path's suffix */
    tn_write_options write;
    const char *const *partition_by;
    size_t partition_count;
    bool overwrite, sync;
    /* The folder is new and hidden, and the caller will move its files. It may lie in an input. */
    bool is_staging;
    tn_part_names part_names;
    const tn_folder_finisher *finisher; /* may be NULL */
    size_t first_part; /* if not 0, the folder is a later share of one, and may have no part */
    /* Optional. Called before the first byte is written, unless to a folder, from any thread. */
    void (*before_write)(void *listener);
    void *listener;
} tn_output_options;

typedef struct tn_output tn_output;

/* Refuses options that are wrong whatever the data. */
TN_MUST_USE tn_status tn_output_check(tn_context *cx, const tn_output_options *options);

/* How many of its parts hold rows, each within the run's `writer_memory`; for tn_demand. */
size_t tn_output_writers(const tn_output_options *options);

static inline bool tn_output_is_standard(const tn_output_options *options) {
    return !options->path || strcmp(options->path, "-") == 0;
}

/* Whether its bytes are binary or compressed, and so not for a terminal. */
bool tn_output_is_binary(const tn_output_options *options);

/* The separator of the spans that such an output can take, or 0 if it takes none. */
char tn_output_span_separator(const tn_output_options *options);

/* Refuses an output folder that holds `input`, or lies inside it. */
TN_MUST_USE tn_status tn_output_check_input(tn_context *cx, const tn_output_options *options,
                                            const char *input);

/* Refuses a second file, named by `option`, that the output would replace. `path` may be NULL. */
TN_MUST_USE tn_status tn_output_check_apart(tn_arena *arena, const tn_output_options *options,
                                            const char *option, const char *path);

/* Refuses two outputs of one plan if they are in the same place, or one lies in the other. */
TN_MUST_USE tn_status tn_output_check_overlap(tn_arena *arena, const tn_output_options *a,
                                              const tn_output_options *b);

/* Lists the columns whose types such an output must infer. There are none unless it is typed. */
TN_MUST_USE tn_status tn_output_open_columns(tn_arena *arena, const tn_output_options *options,
                                             const tn_schema *schema, tn_result_types *types);

/* Releasing `arena` before the commit leaves no trace. With `keeps_order`, rows are written in the
 * order of their morsels. `types` comes from tn_output_open_columns. A columnar output of many
 * columns may lower the run's threads, so open it before the pipelines that feed it. */
TN_MUST_USE tn_status tn_output_open(tn_arena *arena, tn_run *run, const tn_output_options *options,
                                     const tn_layout *layout, tn_result_types *types,
                                     bool keeps_order, tn_output **output);

tn_stage *tn_output_stage(tn_output *output);

/* Whether releasing it would take back all its rows, as it cannot those written to a pipe. */
bool tn_output_can_be_withdrawn(const tn_output *output);

/* So far. Safe from any thread. */
uint64_t tn_output_rows(const tn_output *output);

/* A commit has two phases, so that a run with several outputs can do all that may fail before it
 * replaces any. The first completes the files and flushes them. Both fail if the run has. */
TN_MUST_USE tn_status tn_output_prepare(tn_output *output);
TN_MUST_USE tn_status tn_output_commit(tn_output *output);

/* A CSV of the rows that `ignore_errors` skipped, under the same rules. */
TN_MUST_USE tn_status tn_rejects_file_open(tn_arena *arena, const char *path, tn_rejects **rejects);
TN_MUST_USE tn_status tn_rejects_file_prepare(tn_rejects *rejects);
TN_MUST_USE tn_status tn_rejects_file_commit(tn_rejects *rejects);
