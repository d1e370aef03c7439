/* A described job on a cluster: one round, with a reduce task for each partition. */
#pragma once

#include "api/task.h"

/* As the submitter or as a task, once the inputs are listed. */
TN_MUST_USE tn_status tn_execute_on_cluster(tn_execution *execution, tn_arena *arena);
