/* The join strategies, one of which is chosen once its build sides are in the shuffle. */
#pragma once

#include "engine/partition.h"
#include "ops/join/probe.h"

typedef struct tn_join_run {
    const tn_join_def *def;
    tn_run *run;
    tn_arena *arena;
    size_t memory; /* as first reserved */
    tn_shuffle
        *shuffle; /* a step's build rows have its number as their tag; the probe side is last */
    tn_key_range *ranges; /* of each step's build keys */
    size_t pinned;        /* in a hybrid join, the partitions that stay in memory; otherwise 0 */
    size_t filter_bytes, filter_room; /* that runtime filters take, and may take */
} tn_join_run;

/* The rows of a step's build side that have a key. */
uint64_t tn_join_build_rows(const tn_join_run *join, size_t step);

/* Call when the step's build side has ended. The filters last as long as the join's arena. */
TN_MUST_USE tn_status tn_join_publish_filters(tn_join_run *join, size_t step);

typedef struct tn_map_side tn_map_side;

/* What the build rows and their tables would take, or SIZE_MAX if some are on disk. */
size_t tn_map_side_memory(const tn_join_run *join);

/* Builds the tables, of just the pinned partitions if there are any, and gives the pipeline that
 * takes the probe side past them to `out`. */
TN_MUST_USE tn_status tn_map_side_build(const tn_join_run *join, const tn_pipeline *out,
                                        tn_map_side **map_side, const tn_pipeline **pipeline);

/* Call after the probe side, for the build rows that are still owed. Frees the tables. */
TN_MUST_USE tn_status tn_map_side_finish(tn_map_side *map_side);

/* How many partitions a hybrid join should pin. 0 if too few fit. */
size_t tn_hybrid_partitions(const tn_join_run *join);

/* Puts before `*pipeline` a stage that diverts the rows of the other partitions to the shuffle. */
TN_MUST_USE tn_status tn_hybrid_prepend_split(const tn_join_run *join,
                                              const tn_pipeline **pipeline);

/* For when the probe side has been shuffled too. */
TN_MUST_USE tn_status tn_reduce_side_run(const tn_join_run *join, const tn_pipeline *out);
