/* How batches flow: morsel-driven parallelism (Leis and others, 2014). While a pipeline runs, each
 * thread is a worker that claims morsels (splits of an input, or partitions of a shuffle) and
 * pushes their batches through the pipeline's stages. A stage is the global state of a streaming
 * operator, and gives each worker a local state. */
#pragma once

#include "base/threads.h"
#include "data/batch.h"
#include "engine/run.h"

typedef struct tn_worker {
    tn_run *run;
    size_t index;    /* below run->threads */
    uint64_t morsel; /* the number of the current morsel, counted from 0 in each pipeline */
    tn_arena arena;  /* lasts for the pipeline */
    /* While local states open, in pipeline order: all the rows of any one key of the latest join
     * will come in one morsel. A stage that joins or groups sets it for those after it. */
    bool has_whole_keys;
    bool has_lone_keys; /* if so, whether each key also has just one row */
    size_t giant_depth; /* calls of tn_worker_begin_giant that have not ended */
    struct tn_pipeline_state *shared;
} tn_worker;

/* A local state only ever calls `push` on the next one. The engine makes the other calls, on each
 * local state in pipeline order, so what one flushes reaches the next in time. */
typedef struct tn_local_state {
    /* A batch has from 1 to run->batch_rows rows. */
    tn_status (*push)(struct tn_local_state *local, const tn_batch *batch);
    tn_status (*end_morsel)(struct tn_local_state *local); /* optional */
    /* Optional. For work that should not delay other workers: they may take their turns by now. */
    tn_status (*after_turn)(struct tn_local_state *local);
    tn_status (*end_pipeline)(
        struct tn_local_state *local); /* optional; not called after a failure */
    tn_batch_form form;                /* in which `push` is given its batches */
    struct tn_local_state *next;       /* set by the engine */
    tn_arena *converted; /* set by the engine; holds a batch that came in another form */
} tn_local_state;

typedef struct tn_stage {
    /* Makes a local state in the worker's arena, once for each pipeline that feeds it. */
    tn_status (*open)(struct tn_stage *stage, tn_worker *worker, tn_local_state **local);
    size_t width;              /* the columns that each of its local states holds, for tn_demand */
    size_t memory;             /* the bytes that each holds besides */
    bool takes_turns;          /* its local states call tn_worker_await_turn */
    _Atomic bool is_satisfied; /* set by a stage that wants no more rows, as LIMIT does */
} tn_stage;

typedef struct tn_pipeline {
    tn_stage *stage;
    const struct tn_pipeline *next;
} tn_pipeline;

/* Whether a stage of the pipeline wants no more rows. */
bool tn_pipeline_is_satisfied(const tn_pipeline *pipeline);

/* Puts `stage` before `*pipeline`. */
TN_MUST_USE tn_status tn_pipeline_prepend(const tn_pipeline **pipeline, tn_arena *arena,
                                          tn_stage *stage);

/* For a stage that hands rows to another outside its pipeline. It must pass on the other calls too.
 */
TN_MUST_USE tn_status tn_local_state_open(tn_stage *stage, tn_worker *worker,
                                          tn_local_state **local);

/* The same for all the stages of a pipeline, whose local states it links. */
TN_MUST_USE tn_status tn_pipeline_open(const tn_pipeline *pipeline, tn_worker *worker,
                                       tn_local_state **first);

/* Takes a batch in any form, and converts it to the local state's. */
TN_MUST_USE tn_status tn_push(tn_local_state *local, const tn_batch *batch);

/* Where a pipeline's morsels come from. */
typedef struct tn_producer {
    /* Optional. Makes the worker's own state, which the other calls get back. */
    tn_status (*open)(struct tn_producer *producer, tn_worker *worker, void **state);
    /* Optional. Sets `worker->morsel` to the next number. Without it, there are `morsels` morsels.
     */
    tn_status (*claim)(void *state, tn_worker *worker, bool *found);
    /* Pushes the morsel's rows to `out`, which is NULL if the pipeline is. */
    tn_status (*produce)(struct tn_producer *producer, void *state, tn_worker *worker,
                         tn_local_state *out);
    uint64_t morsels;
    size_t most_workers; /* 0 for all */
    bool has_whole_keys; /* as a worker's */
} tn_producer;

/* Runs one pipeline, until the morsels run out or a stage of the pipeline is satisfied. */
TN_MUST_USE tn_status tn_pipeline_run(tn_run *run, tn_producer *producer,
                                      const tn_pipeline *pipeline);

/* Whether no more rows are wanted of the current morsel. */
bool tn_worker_may_stop(const tn_worker *worker);

/* Waits until all earlier morsels have ended. The turn lasts until this one has. */
TN_MUST_USE tn_status tn_worker_await_turn(tn_worker *worker);
bool tn_worker_has_turn(const tn_worker *worker);

/* Between these, no other worker of the pipeline is between them. That keeps the copies of a giant
 * record from multiplying with the threads. They may nest, and a batch may be pushed in between.
 * A `begin` that fails needs no `end`. */
TN_MUST_USE tn_status tn_worker_begin_giant(tn_worker *worker);
void tn_worker_end_giant(tn_worker *worker);
