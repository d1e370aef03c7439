/* The hash shuffle: rows in from all workers, partitions out, within a fixed amount of memory.
 *
 * Each worker fills pages of its own, so adding takes no lock. Pages stay in memory while there is
 * room, and go to disk once there is not. Rows without a key get a partition of their own. */
#pragma once

#include "data/loose_key.h"
#include "engine/row_codec.h"
#include "engine/stage.h"
#include "io/source.h"

typedef struct tn_shuffle tn_shuffle;

typedef struct tn_shuffle_def {
    size_t tags, lanes;
    size_t width;       /* the most columns that a row has, besides its key */
    size_t loose_parts; /* as for tn_loose_hash, by which rows are partitioned */
    size_t memory;
    uint64_t bytes;    /* a guess at what a reducer must hold in all, or TN_UNKNOWN_SIZE */
    bool is_single;    /* one partition only; each lane's rows keep their order in memory */
    bool is_hybrid;    /* it spills its last partitions first, and keeps as many others as fit */
    unsigned level;    /* how many splits led here; each uses other bits of the hash */
    size_t first_file; /* lane N spills to this file plus N, so that splits do not all share one */
    const char *refusal; /* if set, the run fails with this rather than spill */
} tn_shuffle_def;

/* The shuffle lives as long as `arena`. Copies `def`. */
TN_MUST_USE tn_status tn_shuffle_new(tn_arena *arena, tn_run *run, const tn_shuffle_def *def,
                                     tn_shuffle **shuffle);

/* The batch has any form, and ends in its key. One thread at a time may use a lane. */
TN_MUST_USE tn_status tn_shuffle_add(tn_shuffle *shuffle, size_t lane, size_t tag,
                                     const tn_batch *batch);
TN_MUST_USE tn_status tn_shuffle_add_rows(tn_shuffle *shuffle, size_t lane, size_t tag,
                                          tn_rows rows);

typedef struct tn_shuffle_local {
    tn_local_state local;
    tn_shuffle *shuffle;
    size_t lane, tag;
} tn_shuffle_local;

tn_shuffle_local tn_shuffle_local_for(tn_shuffle *shuffle, size_t lane, size_t tag);

/* A pipeline that adds its batches under `tag`. The shuffle needs a lane for each thread. */
TN_MUST_USE tn_status tn_shuffle_pipeline(tn_shuffle *shuffle, tn_arena *arena, size_t tag,
                                          const tn_pipeline **pipeline);

/* As tn_shuffle_add, but leaves out the rows of pinned partitions, and lists those in `others`. */
TN_MUST_USE tn_status tn_shuffle_add_unpinned(tn_shuffle *shuffle, size_t lane, size_t tag,
                                              const tn_batch *batch, tn_index *others,
                                              size_t *other_count);

/* The calls below are for when no lane is in use. */

/* For decoding the rows of a tag. */
const tn_column_type *tn_shuffle_types(const tn_shuffle *shuffle, size_t tag);

/* The memory that the rows take, or SIZE_MAX if some are on disk. */
size_t tn_shuffle_held(const tn_shuffle *shuffle);

/* The partitions of rows that have keys. One more follows them, for the rest. */
size_t tn_shuffle_fan_out(const tn_shuffle *shuffle);

/* How many of those, from the first, are wholly in memory, and what one of them takes there. */
size_t tn_shuffle_resident_count(const tn_shuffle *shuffle);
size_t tn_shuffle_partition_memory(const tn_shuffle *shuffle, size_t partition);

/* The memory that it needs besides, to add rows while this many partitions are pinned. */
size_t tn_shuffle_buffer_memory(const tn_shuffle *shuffle, size_t resident);

/* Spills all but the first `count` partitions, and frees their memory. The rows of those stay where
 * they then are, until they are dropped.
 * REQUIRES: `count` is at most tn_shuffle_resident_count. */
TN_MUST_USE tn_status tn_shuffle_pin(tn_shuffle *shuffle, size_t count);
void tn_shuffle_drop_pinned(tn_shuffle *shuffle);

/* At level 0. It depends on the top bits alone, which leaves the others to hash tables. */
static inline size_t tn_partition_of(uint64_t hash, size_t fan_out) {
    return ((hash >> 32) * fan_out) >> 32;
}

typedef struct tn_partition {
    tn_shuffle *shuffle;
    size_t index;
    uint64_t bytes;
    size_t share; /* if not 0, it has only the rows that lane `share - 1` gave of the last tag */
} tn_partition;

/* The partitions of a finished shuffle, as work for reducers. */
typedef struct tn_reduction {
    tn_partition *partitions; /* those with rows, largest first */
    size_t count;
    size_t workers;
    size_t memory; /* for each worker */
    bool has_shares;
} tn_reduction;

/* Ends the input, and divides `memory` between the stored rows and the reducers. The rows stay in
 * memory only if all are there and take half of it at most. */
TN_MUST_USE tn_status tn_shuffle_settle(tn_shuffle *shuffle, size_t memory,
                                        tn_reduction *reduction);
