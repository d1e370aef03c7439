/* Range partitioning, for a partition of a range join or an as-of join that is too large, and that
 * no hash can split because most of its rows have one key. */
#pragma once

#include "engine/partition.h"
#include "ops/join.h"

typedef struct tn_range_pieces {
    tn_reduction hot;      /* of the hot key, by value */
    tn_partition others;   /* the rows of all other keys */
    tn_partition spanning; /* if the join marks build rows: those that several pieces may match */
} tn_range_pieces;

/* Partitions the rows of a join of one step into pieces, which live as long as `arena`. Each probe
 * row is in one piece, with all that it may match; so a build row may be in several. If the join
 * marks build rows, each is in just one partition. It tries to make `wanted` pieces of the hot key.
 * It makes none, and sets nothing else, if the values have no order that would allow that. */
TN_MUST_USE tn_status tn_range_split(const tn_partition *partition, const tn_join_def *def,
                                     const tn_column_type *const types[2], size_t wanted,
                                     size_t memory, tn_arena *arena, tn_range_pieces *pieces);
