/* Reading a shuffle's partitions. A partition can be read any number of times, or split. */
#pragma once

#include "engine/shuffle.h"

typedef struct tn_tally {
    uint64_t rows, bytes;
} tn_tally;

tn_tally tn_partition_tally(const tn_partition *partition, size_t tag);

/* Whether its rows are in memory, and so cost nothing more to hold. */
bool tn_partition_is_resident(const tn_partition *partition);

/* Whether it is the partition of rows that have no key. */
bool tn_partition_is_keyless(const tn_partition *partition);

/* Redistributes the rows among smaller partitions, on disk, which live as long as `arena`. `bytes`
 * is how much of this one a reducer would have had to hold. */
TN_MUST_USE tn_status tn_partition_split(const tn_partition *partition, tn_arena *arena,
                                         size_t memory, uint64_t bytes, tn_reduction *pieces);

/* An empty shuffle of one partition and one lane, for some of this partition's rows. */
TN_MUST_USE tn_status tn_partition_piece_new(const tn_partition *partition, tn_arena *arena,
                                             size_t memory, tn_shuffle **piece);

/* Handles skew: divides each spilled partition whose last input would keep one worker busy after
 * the others had ended. Every share has all the rows of the other tags. */
TN_MUST_USE tn_status tn_reduction_share_out(tn_reduction *reduction, tn_arena *arena);

/* A walk through the pages that one tag has in a partition. Every walk has the same order. */
typedef struct tn_page_walk {
    tn_partition partition;
    size_t tag, lane;
    const struct tn_shuffle_bucket *bucket;
    struct tn_page *page;
    tn_extent extent;
} tn_page_walk;

tn_page_walk tn_page_walk_start(const tn_partition *partition, size_t tag);

/* The room that the next page takes. 0 at the end. */
size_t tn_page_walk_peek(const tn_page_walk *walk);

/* A page that is on disk is appended to `buffer`, which may move unless it has that room. */
TN_MUST_USE tn_status tn_page_walk_next(tn_page_walk *walk, tn_buffer *buffer, tn_rows *rows);

/* The same walk, in batches that end in their key. */
typedef struct tn_partition_reader {
    tn_page_walk walk;
    tn_buffer page;
    tn_rows rows;
    tn_batch batch;
    tn_row_decoder decoder;
} tn_partition_reader;

/* For rows of up to `most_width` columns besides the key. */
TN_MUST_USE tn_status tn_partition_reader_init(tn_partition_reader *reader, tn_worker *worker,
                                               size_t most_width);

void tn_partition_reader_start(tn_partition_reader *reader, const tn_partition *partition,
                               size_t tag, size_t width);

/* The next rows, valid until the next call. NULL when there are no more. */
TN_MUST_USE tn_status tn_partition_reader_next(tn_partition_reader *reader, const tn_batch **batch);
