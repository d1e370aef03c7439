/* The reduce side of a job: from sorted records to the output. It knows nothing of the mappers. */
#pragma once

#include "api/task.h"
#include "engine/sorter.h"

/* Runs a reduce task for each range of a finished sorter, whose tags are the numbers of inputs. */
TN_MUST_USE tn_status tn_reduce_sorted(tn_execution *execution, const tn_sorter *sorter);
