/* The external merge sort that all operators use. It takes any number of records within a fixed
 * amount of memory.
 *
 * Records are ordered by partition, then by key, then as they were in the input: by tag, by morsel,
 * and as they were added. So the order is the same at any thread count.
 *
 * Each worker adds to a writer of its own. Once all have, the sorted whole is cut into ranges,
 * which are the morsels of the next pipeline: workers merge them side by side, each through a
 * cursor. */
#pragma once

#include "engine/run.h"
#include "engine/sort/record.h"

typedef struct tn_sorter tn_sorter;
typedef struct tn_sort_writer tn_sort_writer;
typedef struct tn_sort_cursor tn_sort_cursor;

/* A zeroed struct gives the defaults. */
typedef struct tn_sorter_def {
    tn_sort_order order;
    bool keeps_partitions_whole; /* range N is all of partition N */
    bool has_unordered_ranges;   /* no range waits for another, so they may be large */
    size_t memory;               /* 0 for all of the run's pool */
} tn_sorter_def;

/* The sorter lives as long as `arena`. Copies `def`. */
TN_MUST_USE tn_status tn_sorter_new(tn_arena *arena, tn_run *run, const tn_sorter_def *def,
                                    tn_sorter **sorter);

/* `worker` is below run->threads. A writer lasts across pipelines, for one thread at a time. */
tn_sort_writer *tn_sorter_writer(tn_sorter *sorter, size_t worker);

/* Sets the position in the input of the next records. Cheap enough to call for each batch. All the
 * records of one tag and morsel must go through the same writer. */
TN_MUST_USE tn_status tn_sort_writer_begin(tn_sort_writer *writer, uint16_t tag, uint64_t morsel);

/* Copies the key and the value, which need not be padded. */
TN_MUST_USE tn_status tn_sort_writer_add(tn_sort_writer *writer, size_t partition, tn_bytes key,
                                         tn_bytes value);

/* Discards all the records of the present tag and morsel. Another attempt needs another morsel. */
TN_MUST_USE tn_status tn_sort_writer_discard(tn_sort_writer *writer);

/* Ends the input. Call it between pipelines: it uses all the run's threads. */
TN_MUST_USE tn_status tn_sorter_finish(tn_sorter *sorter);

/* A range lies within one partition, and never splits a group. Each partition has one at least, so
 * a range may be empty. Ranges hold a few megabytes where groups and memory allow. */
size_t tn_sorter_range_count(const tn_sorter *sorter);
size_t tn_sorter_range_partition(const tn_sorter *sorter, size_t range);

/* How many cursors fit in memory at once, for a producer's `most_workers`. */
size_t tn_sorter_most_cursors(const tn_sorter *sorter);

/* The bytes of all its records, once it has finished. */
uint64_t tn_sorter_size(const tn_sorter *sorter);

/* Frees its disk space before the run ends. It cannot be read afterwards. */
TN_MUST_USE tn_status tn_sorter_discard(tn_sorter *sorter);

/* The most that it and its cursors will hold from now on. */
size_t tn_sorter_memory(const tn_sorter *sorter);

/* One for each thread. It lives as long as `arena`. */
TN_MUST_USE tn_status tn_sort_cursor_new(tn_arena *arena, const tn_sorter *sorter,
                                         tn_sort_cursor **cursor);

/* Moves to the start of a range. Any range can be read again; going forward is the cheaper. */
TN_MUST_USE tn_status tn_sort_cursor_seek(tn_sort_cursor *cursor, size_t range);

/* The range's next record, or NULL. It is padded, and valid until the next call. */
TN_MUST_USE tn_status tn_sort_cursor_next(tn_sort_cursor *cursor, const tn_sort_record **record);
