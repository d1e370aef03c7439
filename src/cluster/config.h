/* The engine that a run uses, and its settings. */
#pragma once

#include "base/arena.h"

typedef enum tn_engine { TN_LOCAL, TN_HADOOP, TN_SPARK } tn_engine;

/* What each task may hold unless the user says. The submitter's own machine is no guide. */
#define TN_TASK_MEMORY (512 * TN_MIB)

typedef struct tn_cluster_config {
    tn_engine engine;
    const char **passed; /* KEY=VALUE, for Hadoop or Spark */
    size_t passed_count;

    /* Those named `tenon.*`. */
    size_t split_size, broadcast_size, survey_size;
    size_t reducers;               /* 0: by the size of a job's input */
    const char *scratch, *program; /* NULL for the defaults */

    char *const *arguments; /* that make the program a task; they end in NULL */
} tn_cluster_config;

const char *tn_engine_name(tn_engine engine);

/* `engine` may be NULL. Each of `settings` is KEY=VALUE, and is copied. Leaves `arguments` NULL. */
TN_MUST_USE tn_status tn_cluster_config_init(tn_cluster_config *config, tn_arena *arena,
                                             const char *engine, const char *const *settings,
                                             size_t count);
