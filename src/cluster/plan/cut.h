/* Cuts a plan into rounds. Its jobs, reducers and mappers stay as they are: an input that must be
 * shuffled is taken out to be a map task's, and a feeder of the shuffled blocks takes its place. */
#pragma once

#include "cluster/inbox.h"
#include "cluster/work.h"
#include "ops/order.h"
#include "plan/plan.h"

/* Which reduce task a row goes to. */
typedef enum tn_dealing {
    TN_TO_ONE,   /* there is only one */
    TN_BY_KEY,   /* in its last column */
    TN_BY_GROUP, /* of a ranking's PARTITION BY */
    TN_BY_RANGE, /* of a sort's keys */
} tn_dealing;

typedef struct tn_plan_round {
    tn_round base;
    tn_job_input *maps; /* by tag */
    size_t map_count;
    tn_job_input reduce;

    tn_dealing dealing;
    bool gathers_keyless;       /* rows without a key must meet too */
    tn_join_def *join;          /* if that is what the shuffle is for; or: */
    const tn_order_def *order;  /* that deals by group or by range */
    const tn_order_def *sorted; /* that the round's own rows are sampled for */
    tn_inbox *inbox;            /* set by a reduce task */
} tn_plan_round;

typedef struct tn_cut {
    tn_work work;
    tn_plan_round **rounds; /* each after those that it reads; the last gives the result */
    size_t round_count;
} tn_cut;

/* Changes the plan's jobs, which can then no longer run in one process. With `sorts_by_range`, a
 * whole sort has many reducers, at the cost of storing its input first. */
TN_MUST_USE tn_status tn_plan_cut(tn_plan *plan, bool sorts_by_range, tn_cut *cut);
