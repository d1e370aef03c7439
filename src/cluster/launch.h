/* Runs a plan locally or on a cluster, according to its context. */
#pragma once

#include "plan/plan.h"

/* On a cluster, adds the exchanges to the plan. tn_plan_launch does this itself. */
TN_MUST_USE tn_status tn_plan_distribute(tn_plan *plan);

/* In a local run, this is tn_plan_execute. In a submitter it runs the plan's jobs on the cluster,
 * and commits the output. In a task it runs that task's part. A plan that reads or writes a
 * database runs in the submitter itself, with the cluster's files. */
TN_MUST_USE tn_status tn_plan_launch(tn_plan *plan);
