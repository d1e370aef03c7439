/* Hash aggregation, as a reducer. Mappers combine rows of the same key in tables of their own, and
 * shuffle what those cannot hold; each partition is then combined once more.
 *
 * A group's state is one value for each aggregate function. An input
 * batch has a column for each function, then the key, which is never NULL. The output is the same,
 * with one row for each key. All inputs are treated alike. */
#pragma once

#include "engine/reducer.h"
#include "ops/aggregate_function.h"

typedef struct tn_grouping_def {
    const tn_aggregate_function *functions;
    size_t function_count;
    /* The one input is a join, and the rows of a group all have the same join key. So where that
     * join runs by partitions, groups are finished there, with no second shuffle. */
    bool follows_join_key;
    bool rarely_repeats; /* few rows share a key, so local pre-aggregation would not help */
    bool is_partial; /* a later grouping aggregates its rows again, so a key may come out twice */
} tn_grouping_def;

/* Aggregates a batch that has no selection into its groups. Resets `scratch`. */
TN_MUST_USE static inline tn_status tn_grouping_update(const tn_grouping_def *def,
                                                       const tn_batch *batch,
                                                       const tn_group_rows *rows, tn_arena *arena,
                                                       tn_arena *scratch) {
    for (size_t f = 0; rows->count && f < def->function_count; f++)
        TN_TRY(tn_aggregate_update(def->functions[f], &batch->columns[f], rows, f, arena, scratch));
    tn_arena_reset(scratch);
    return TN_OK;
}

/* Copies `def`, but not its functions. */
TN_MUST_USE tn_status tn_grouping_reducer_new(tn_arena *arena, const tn_grouping_def *def,
                                              tn_reducer **reducer);
