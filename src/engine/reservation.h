/* Memory reservations. A blocking operator reserves from the run's pool just before its first row,
 * lowers the reservation once it knows what it needs, and returns the rest when it ends. So memory
 * is divided only among the operators that hold rows at the same time. Call these between
 * pipelines.
 */
#pragma once

#include "engine/run.h"

/* A set of operators that hold memory at the same time. */
typedef struct tn_load {
    size_t count;
    double weight; /* the sum of what each is expected to need, as a part of the pool, up to 1 */
} tn_load;

/* One operator, whose rows are estimated at `bytes`, which may be TN_UNKNOWN_SIZE. */
tn_load tn_load_of(const tn_context *cx, uint64_t bytes);

static inline tn_load tn_load_sum(tn_load a, tn_load b) {
    return (tn_load){a.count + b.count, a.weight + b.weight};
}

static inline tn_load tn_load_max(tn_load a, tn_load b) {
    return (tn_load){tn_max(a.count, b.count), a.weight > b.weight ? a.weight : b.weight};
}

/* Reserves all free memory except a share for the `rivals`: the operators that will reserve before
 * this reservation is returned. `outgoing` bytes of other reservations will be returned before any
 * of those do. */
size_t tn_reserve(tn_run *run, tn_load rivals, size_t outgoing);

/* Reserves all that is free, for an operator that will end before any other reserves. */
size_t tn_reserve_rest(tn_run *run);

void tn_unreserve(tn_run *run, size_t bytes);

/* Takes back bytes that were returned for a while, and that are free again. */
void tn_reserve_again(tn_run *run, size_t bytes);
