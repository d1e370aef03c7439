/* The callbacks through which a dataset uses the cluster that reads it. */
#pragma once

#include "base/file_system.h"
#include "format/dataset.h"

/* Counts the fields of a dataset's records. A task counts its share, and gives TN_TASK_DONE. */
typedef tn_status tn_census_function(tn_arena *arena, tn_dataset *dataset, tn_census *census);

/* A submitter and a task each mount the `files` of one of these. */
typedef struct tn_cluster_storage {
    tn_file_system files;
    tn_census_function *take_census;
} tn_cluster_storage;

/* REQUIRES: the run is on a cluster. */
static inline tn_cluster_storage *tn_cluster_storage_of(const tn_context *cx) {
    return TN_OWNER(tn_cluster_file_system(cx), tn_cluster_storage, files);
}

/* From now on a submitter's context plans and runs as a local one does, but keeps the cluster's
 * file system. Planning calls this when it meets a database, which tasks cannot reach. */
static inline void tn_stay_in_submitter(tn_context *cx) {
    if (cx->site.role != TN_SUBMITTER)
        return;
    cx->site.role = TN_LOCAL_RUN;
    cx->journal = NULL;
}
