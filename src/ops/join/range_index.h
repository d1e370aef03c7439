/* The range index: the rows of one key of a hash table, in the order of the join's first bound.
 *
 * The rows that pass that bound are then a prefix. With a second bound, each entry links to the
 * nearest earlier one that passes it more easily. Those links form a tree with skew-binary jump
 * pointers (Myers, 1983), which finds each next match in logarithmic time, however ranges nest.
 *
 * Rows whose values are of other classes (ops/join/ordinal.h) are in segments of their own, each in
 * order. Rows with a NULL bound are left out. A range join keeps its short rings as they are. */
#pragma once

#include "ops/join/ordinal.h"
#include "ops/join/table.h"

typedef struct tn_range_entry {
    uint64_t ordinal; /* by the first bound, with the second's class in the free bits */
    tn_row *row;
} tn_range_entry;

/* `parent` and `jump` count entries from 1. 0 is none. */
typedef struct tn_range_link {
    uint64_t ordinal; /* by the second bound */
    uint32_t parent, jump;
} tn_range_link;

/* With two bounds, each entry is followed by its link, so that one cache miss fetches both. After
 * them all comes a directory. */
typedef struct tn_range_index {
    uint32_t count;
    _Atomic uint32_t marked; /* so many of the first rows are known to be marked */
    uint8_t shift;           /* from a tn_range_offset to its bucket */
    bool has_links, has_directory, has_segments;
    tn_range_entry entries[];
} tn_range_index;

static inline tn_range_entry *tn_range_entry_at(const tn_range_index *index, size_t number) {
    return (tn_range_entry *)index->entries + (number << index->has_links);
}

static inline tn_range_link *tn_range_link_at(const tn_range_index *index, size_t number) {
    return (tn_range_link *)(index->entries + 2 * number + 1);
}

static inline bool tn_range_share_segment(const tn_range_index *index, size_t a, size_t b) {
    return !((tn_range_entry_at(index, a)->ordinal ^ tn_range_entry_at(index, b)->ordinal) >>
             TN_SEGMENT_SHIFT);
}

/* The first entry of each bucket, and then the count. */
static inline uint32_t *tn_range_directory(const tn_range_index *index) {
    return (uint32_t *)tn_range_entry_at(index, index->count);
}

/* The buckets span all but the outermost entries, so that a few outliers, such as 0 or the year
 * 9999, do not crowd the others into one. */
static inline uint64_t tn_range_offset(const tn_range_index *index, uint64_t ordinal) {
    const size_t outliers = index->count / 32;
    const uint64_t least = tn_range_entry_at(index, outliers)->ordinal;
    return tn_clamp(ordinal, least,
                    tn_range_entry_at(index, index->count - 1 - outliers)->ordinal) -
           least;
}

static inline size_t tn_range_bucket(const tn_range_index *index, uint64_t ordinal) {
    return tn_range_offset(index, ordinal) >> index->shift;
}

/* The index that has taken the place of a key's ring, or NULL. */
static inline tn_range_index *tn_range_index_of(const tn_row *last) {
    const uintptr_t link = tn_row_link(last);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return link & 2 ? (tn_range_index *)(link & ~(uintptr_t)3) : NULL;
}

/* The most that the indexes of a step take for each build row. A multiple of 8. */
static inline size_t tn_range_index_row_bytes(const tn_join_step *step) {
    return !step->ranges.count ? 0 : step->ranges.asof ? 32 : step->ranges.count == 1 ? 24 : 40;
}

typedef struct tn_range_indexer {
    const tn_join_ranges *ranges;
    tn_bound_order orders[2];
    size_t width;
    char *room; /* for the next index */
} tn_range_indexer;

/* `room` has tn_range_index_row_bytes for each row that will be indexed. */
tn_range_indexer tn_range_indexer_for(const tn_join_step *step, const tn_column_type *types,
                                      void *room, tn_context *cx);

/* Indexes the keys of a shard that is complete: one that has slots, or else the keys whose last
 * rows are among `rows`, in a table that has an array. */
TN_MUST_USE tn_status tn_range_index_slots(tn_range_indexer *self, const tn_join_shard *shard);
TN_MUST_USE tn_status tn_range_index_array(tn_range_indexer *self, const tn_join_table *table,
                                           tn_rows rows);

/* Whether an as-of join takes row `a` and not `b`, which has the same key and time. */
bool tn_asof_prefers(const tn_range_indexer *self, const tn_row *a, const tn_row *b);

/* Raises a value of TN_CLASS_FAULT. */
TN_MUST_USE tn_status tn_asof_raise(tn_context *cx, const tn_value *value);
