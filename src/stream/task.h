/* A running job, its tasks, and their attempts. */
#pragma once

#include "engine/sorter.h"
#include "engine/stage.h"
#include "io/staging.h"
#include "io/streaming/shipping.h"
#include "stream/spec.h"
#include "stream/splits.h"

typedef struct tn_stream_job {
    const tn_stream_request *request;
    tn_stream_spec spec;
    tn_conf conf; /* the request's, and those that describe the job to its tasks */
    const char *id;
    tn_splits splits;
    tn_shipment shipment;
    tn_run run;
    tn_producer tasks; /* of the pipeline in hand */
    tn_sorter *sorter;
    tn_staged_folder *folder;
    size_t first_task; /* the number of the first morsel of `tasks` */

    pthread_mutex_t tally_lock;
    tn_stream_tally *tally;
} tn_stream_job;

typedef struct tn_attempt {
    tn_stream_job *job;
    tn_worker *worker;
    tn_arena *arena;       /* lasts for the attempt */
    const tn_split *split; /* NULL for a reduce task */
    size_t task, number;   /* both from 0 */

    const char *failure; /* set when a program has failed, which another attempt may fix */
    uint64_t rows_in, rows_out;
    tn_stream_counters counters;
    const char *folder; /* this and the rest are set when the first program starts */
    char **environment;
    const char *search_path; /* for programs, if the task has a PATH of its own */
} tn_attempt;

/* What a task does. With `failure` set, it returns TN_FAILED and leaves the run's status alone. */
typedef struct tn_task_body {
    tn_status (*attempt)(tn_attempt *attempt);
    tn_status (*discard)(tn_attempt *attempt); /* takes back what a failed attempt wrote */
} tn_task_body;

/* Attempts the worker's morsel until that succeeds, or fails the run. */
TN_MUST_USE tn_status tn_stream_task_run(tn_stream_job *job, tn_worker *worker,
                                         const tn_split *split, const tn_task_body *body);

/* Runs a program on `input`, and collects its output, which has the given form. */
TN_MUST_USE tn_status tn_attempt_pipe(tn_attempt *attempt, const tn_stream_program *program,
                                      tn_feed *input, const tn_line_form *form, tn_line_sink *out);

/* Sets the attempt's `folder`, `environment` and `search_path`. */
TN_MUST_USE tn_status tn_attempt_prepare(tn_attempt *attempt);

/* Sets the job's `run`, and delivers the shipped files. */
TN_MUST_USE tn_status tn_stream_start(tn_stream_job *job, tn_arena *arena, tn_run_options options);

TN_MUST_USE tn_status tn_stream_open_sorter(tn_stream_job *job, tn_arena *arena);

/* Submits the planned job to a cluster, or in a task runs that task's part of it. */
TN_MUST_USE tn_status tn_stream_on_cluster(tn_stream_job *job, tn_arena *arena, const char *output);

/* The two phases. Each runs `count` tasks, from the number `first`. */
TN_MUST_USE tn_status tn_stream_map(tn_stream_job *job, size_t first, size_t count);
TN_MUST_USE tn_status tn_stream_reduce(tn_stream_job *job, size_t first, size_t count);
