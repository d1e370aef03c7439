/* The last stage of a task whose rows go on to other processes. */
#pragma once

#include "cluster/plan/cut.h"

typedef struct tn_dealer tn_dealer;

/* In a map task it deals rows as the round says. In a last task it stores them, and samples their
 * keys if the round asks. Make it before the run. */
TN_MUST_USE tn_status tn_dealer_new(tn_cluster_task *task, const tn_plan_round *round, size_t tag,
                                    tn_dealer **dealer);

tn_stage *tn_dealer_stage(tn_dealer *dealer);

TN_MUST_USE tn_status tn_dealer_close(tn_dealer *dealer);
