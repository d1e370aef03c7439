/* A job as the program described it. Nothing here but the counters changes once it runs, so another
 * process that runs the same program holds the same description. */
#pragma once

#include "api/counters.h"
#include "api/requests.h"
#include "cluster/config.h"
#include "engine/run.h"
#include "format/read_options.h"
#include "format/writer.h"

/* A chain of callbacks. Each passes what it emits to the next. */
typedef struct tn_chain_def {
    tn_callbacks *links;
    size_t count;
} tn_chain_def;

typedef struct tn_input_def {
    const char *path;
    tn_read_options options;
    const char *const *fields; /* ends in NULL; or NULL for all */
    size_t tag;                /* its place among the job's tags */
    bool is_side;
    tn_chain_def mappers;
} tn_input_def;

struct tn_job {
    tn_context cx;
    tn_arena arena; /* lasts until the job is freed */
    tn_settings settings;
    tn_run_options run_options;
    tn_cluster_config cluster;

    tn_input_def *inputs;
    size_t input_count;
    int *tags; /* each once */
    size_t tag_count;
    tn_chain_def combiner, reducer; /* with no links if there is none */
    tn_chain_def *latest;           /* the one that tn_job_chain adds to */
    tn_sorting sorting;
    bool has_sorting;

    tn_destination output;
    const char **output_names; /* of the named ones */
    size_t output_name_count;
    size_t first_part; /* in a cluster's task, the number that its part files get */

    /* Set by the calls of tenon_avro.h. A writer takes the place of the main output's lines. Its
     * batches are a key and a value, as tn_value_of_half gives them, and are not padded. */
    struct tn_avro_job *avro;
    bool has_typed_shuffle;
    tn_writer *writer;
    const char *part_suffix;

    /* Of a join, a diff or a query. The reports are NULL until there is one. */
    tn_extra_options extra;
    const char *stats, *audit, *plan;
    struct tn_arrow_result *arrow_result; /* set by tn_job_set_arrow_output */

    tn_error_place error_place;
    tn_counters counters;
    pthread_mutex_t counters_lock;
    bool has_started, has_succeeded;
};

/* Copies a program's struct of `size` bytes into this version's, of `known` bytes. Fields that the
 * program lacks are zero. Fails if it sets one that this version lacks, or the job has failed. */
TN_MUST_USE tn_status tn_job_take(tn_job *job, const char *what, void *into, size_t known,
                                  const void *from, size_t size);

/* Points a text, which may be NULL, at a copy that lasts as long as the job. */
TN_MUST_USE tn_status tn_job_keep(tn_job *job, const char **text);

/* The same for a list that ends in NULL, or is NULL. */
TN_MUST_USE tn_status tn_job_keep_list(tn_job *job, const char *const **list);

/* Starts the job's one run, unless its description has failed. */
TN_MUST_USE tn_status tn_job_start(tn_job *job);

/* Does a started job's work, on its engine. `arena` lasts for the run. */
typedef tn_status tn_job_work(tn_job *job, tn_arena *arena, const void *subject);
TN_MUST_USE tn_status tn_job_perform(tn_job *job, tn_job_work *work, const void *subject);

/* A piece of work, and a callback that measures its progress from another thread. */
typedef struct tn_watched {
    tn_status (*work)(void *subject);
    tn_job_progress (*measure)(const void *subject);
    void *subject;
} tn_watched;

/* Does the work, and meanwhile reports progress to the program. */
TN_MUST_USE tn_status tn_job_watch(tn_job *job, tn_watched watched);

/* The place of a tag among the job's, or `tag_count`. */
static inline size_t tn_job_find_tag(const tn_job *job, int tag) {
    size_t place = 0;
    while (place < job->tag_count && job->tags[place] != tag)
        place++;
    return place;
}

/* The place of a named output among the job's, or `output_name_count`. */
static inline size_t tn_job_find_output(const tn_job *job, const char *name) {
    size_t place = 0;
    while (place < job->output_name_count && strcmp(job->output_names[place], name) != 0)
        place++;
    return place;
}

static inline bool tn_job_has_output(const tn_job *job) {
    return job->output.folder || job->output.file || job->output.receive;
}
