/* Runs a physical plan in one process, as pipelines. */
#pragma once

#include "engine/operator.h"

/* The state of one run of a plan. It cannot be reused. */
typedef struct tn_executor tn_executor;

/* REQUIRES: the plan has no exchange. The result lives as long as `arena`. */
TN_MUST_USE tn_status tn_executor_new(tn_arena *arena, const tn_operator *root,
                                      tn_executor **executor);

tn_demand tn_executor_demand(const tn_executor *executor);

/* Sends the root's rows to `out`. If the plan has several outputs, that is an array of them. */
TN_MUST_USE tn_status tn_executor_run(tn_executor *executor, tn_run *run, const tn_pipeline *out);
