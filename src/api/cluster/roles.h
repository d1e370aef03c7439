/* What the submitter and a task each do with a described job. Leaf N is input N. */
#pragma once

#include "api/task.h"
#include "cluster/work.h"

TN_MUST_USE tn_status tn_execution_submit(tn_execution *execution, const tn_work *work,
                                          tn_round *round);
TN_MUST_USE tn_status tn_execution_run_task(tn_execution *execution, const tn_work *work,
                                            tn_cluster_task *task);
