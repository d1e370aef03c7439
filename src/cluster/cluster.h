/* The submitter's handle to a cluster: its files and its jobs. One driver serves a whole command.
 * It starts at the first call that needs it. Calls are safe from any thread. */
#pragma once

#include "base/file_system.h"
#include "base/text.h"
#include "cluster/channel.h"
#include "cluster/config.h"
#include "format/distributed.h"

typedef struct tn_cluster tn_cluster;

/* Makes the cluster the site of the arena's context, and starts a journal there. Releasing
 * `arena` kills any job that still runs, and removes all that was not committed. A census runs
 * jobs, so it lies above this layer, and is passed in: see cluster/census.h. */
TN_MUST_USE tn_status tn_cluster_attach(tn_arena *arena, const tn_cluster_config *config,
                                        tn_census_function *take_census);

/* NULL in a local run, and in a task. */
tn_cluster *tn_cluster_of(const tn_context *cx);

const tn_cluster_config *tn_cluster_config_of(const tn_cluster *cluster);

/* The URI of a folder that does not exist yet, within the scratch folder. */
TN_MUST_USE tn_status tn_cluster_new_folder(tn_cluster *cluster, tn_arena *arena, const char **uri);

/* Asks to copy, move or remove. `to` is NULL for the last. */
TN_MUST_USE tn_status tn_cluster_change(tn_cluster *cluster, tn_context *cx, tn_file_change what,
                                        const char *from, const char *to);

/* Where a map task's data lies. */
typedef struct tn_task_hint {
    const char *uri;
    uint64_t offset, size;
} tn_task_hint;

typedef struct tn_cluster_job {
    const char *description, *output; /* URIs */
    const tn_task_hint *hints;
    size_t map_tasks, reduce_tasks;

    void *owner;
    void (*progress)(void *owner, uint64_t tasks_done, uint64_t tasks);
    tn_status (*report)(void *owner, tn_journal *report);
} tn_cluster_job;

TN_MUST_USE tn_status tn_cluster_run(tn_cluster *cluster, tn_context *cx,
                                     const tn_cluster_job *job);

/* A job that has succeeded. */
typedef struct tn_job_account {
    tn_shown id; /* the cluster's own */
    uint64_t map_tasks, reduce_tasks, shuffled_bytes;
} tn_job_account;

/* Only from a job's `report`. */
void tn_cluster_count_shuffled(tn_cluster *cluster, uint64_t bytes);

/* For when no job runs. */
const tn_job_account *tn_cluster_accounts(const tn_cluster *cluster, size_t *count);
