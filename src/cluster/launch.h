/* Runs a plan wherever its context says. */
#pragma once

#include "plan/plan.h"

/* In a local run, this is tn_plan_execute. In a submitter it runs the plan's jobs on the cluster,
 * and commits the output. In a task it runs that task's part. */
TN_MUST_USE tn_status tn_plan_launch(tn_plan *plan);
