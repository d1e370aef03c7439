/* A run as a cluster sees it: rounds, each of which is one job of Hadoop's or Spark's, and the
 * leaves that they read. The submitter and every task make the same ones. */
#pragma once

#include "cluster/task.h"
#include "engine/row_source.h"

/* A key from a round's rows, and how many rows it stands for. */
typedef struct tn_sample {
    tn_bytes key;
    uint64_t weight;
} tn_sample;

typedef struct tn_round {
    size_t number;
    bool has_reduce;
    size_t reducers;      /* 0: as the settings and the size of the input suggest */
    size_t scatters_over; /* as in tn_distribution */
    bool is_sampled;
    bool is_census;                 /* it only finds fields, so its counts of rows say nothing */
    const struct tn_round *sampled; /* for a sort by ranges: the round that made its input */

    /* In the submitter, once it has run. */
    tn_pieces stored;
    tn_sample *samples;
    size_t sample_count;
} tn_round;

/* Where rows enter a round. */
typedef struct tn_leaf {
    tn_feeder feeder;
    size_t number;
    tn_row_source source;   /* a dataset, or constant rows; or else: */
    const tn_round *stored; /* the rows of an earlier round */

    const tn_round *round;
    size_t tag;
    bool is_broadcast;   /* every task reads all of it; otherwise each map task has a share */
    bool is_reduce_side; /* it is broadcast to the reduce tasks */
} tn_leaf;

typedef struct tn_work {
    tn_arena *arena;
    tn_leaf **leaves;
    size_t leaf_count;
    const char **files; /* inputs that belong to no leaf's dataset */
    size_t file_count;
} tn_work;

/* Makes the source of `input`, or the rows of `stored` if that is not NULL, a leaf. In a task,
 * `input` then gives only what that task is to read. */
TN_MUST_USE tn_status tn_work_add_leaf(tn_work *work, tn_row_source *input, const tn_round *stored,
                                       tn_leaf **leaf);

/* Checks that a task has computed the same summary at this point as the submitter did. */
TN_MUST_USE tn_status tn_cluster_agree(tn_context *cx, tn_bytes summary);

/* The whole work of a task whose orders are surveys. */
TN_MUST_USE tn_status tn_work_survey(const tn_work *work, tn_cluster_task *task);

/* The leaf that a map task has a share of. */
static inline const tn_leaf *tn_work_own_leaf(const tn_work *work, const tn_cluster_task *task) {
    return work->leaves[task->orders.shares[task->number].leaf];
}

/* Whether the task reports on behalf of all those that read the same broadcast rows. */
static inline bool tn_cluster_task_is_first(const tn_cluster_task *task) {
    return task->is_reduce ? task->number == 0 : task->orders.shares[task->number].is_first;
}
