/* The steps of a described job's run that a local run and a cluster's tasks share, in order. */
#pragma once

#include "api/task.h"
#include "engine/sorter.h"

/* Finds the inputs' fields. */
TN_MUST_USE tn_status tn_execution_choose(tn_execution *execution, tn_arena *arena);

/* Starts the run and reads the side inputs. `*sorting` is for the job's sorter, if it has one. */
TN_MUST_USE tn_status tn_execution_start(tn_execution *execution, tn_arena *arena,
                                         tn_sorter_def *sorting);
