/* Named sums, in the order of their names, in an arena of their own. For one thread at a time. */
#pragma once

#include "base/arena.h"

typedef struct tn_counter {
    const char *name;
    int64_t value;
} tn_counter;

typedef struct tn_counters {
    tn_arena *arena;
    tn_counter *items;
    size_t count;
} tn_counters;

/* Copies a name that is new. */
TN_MUST_USE tn_status tn_counters_add(tn_counters *counters, const char *name, int64_t amount);

/* Moves what a task has counted to its job. */
TN_MUST_USE tn_status tn_counters_hand_in(tn_counters *counters, tn_job *job);
