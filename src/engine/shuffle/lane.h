/* The inside of a shuffle, shared by its parts. */
#pragma once

#include "engine/shuffle.h"

/* On disk a page is its rows, then the extent of the page before it. So a bucket of any size takes
 * a fixed amount of memory. */
typedef struct tn_page {
    struct tn_page *next;
    char *filled; /* the end of the rows, once the page is closed */
    size_t size;  /* of the whole page */
    _Alignas(tn_row) char rows[];
} tn_page;

/* The rows that one thread's lane holds for one input and one partition. */
typedef struct tn_shuffle_bucket {
    char *next, *end; /* the room in the last page */
    uint64_t rows, bytes;
    tn_page *first, *last;
    tn_extent stored; /* the newest page on disk */
} tn_shuffle_bucket;

typedef struct tn_lane {
    tn_shuffle *shuffle;
    tn_shuffle_bucket *buckets; /* by tag, then partition */
    size_t tag;                 /* of the rows being added */
    bool is_spilling;
    size_t resident; /* the first partitions, whose pages stay in memory */
    size_t largest_page;

    size_t held;
    struct tn_slab *slabs;
    char *unused, *unused_end; /* of the newest slab */
    tn_page *spare;
    tn_arena *short_pages; /* not counted in `held` */
    tn_arena *scratch;     /* for the batch being added */
    char apart[64];        /* from the next lane's cache line */
} tn_lane;

struct tn_shuffle {
    tn_shuffle_def def;
    tn_run *run;
    tn_arena *arena;
    size_t fan_out, partitions, page_size;
    size_t pinned; /* the first partitions */
    tn_lane *lanes;
    tn_column_type *types; /* by tag, then column */
    tn_dictionary_pool *dictionaries;
    _Atomic size_t promised; /* of the memory, to lanes */
    pthread_mutex_t giant;   /* held while a lane has a copy of a giant row on its way to disk */
};

static inline tn_shuffle_bucket *tn_lane_bucket(const tn_lane *lane, size_t tag, size_t partition) {
    return &lane->buckets[tag * lane->shuffle->partitions + partition];
}

static inline bool tn_page_is_short(const tn_shuffle *shuffle, const tn_page *page) {
    return page->size < shuffle->page_size;
}

/* A spilling lane needs an open page for each partition, and that much is always kept for it. */
static inline size_t tn_lane_least_memory(const tn_shuffle *shuffle) {
    return shuffle->partitions * shuffle->page_size;
}

/* Gives the bucket a fresh page with room for `size` bytes. */
TN_MUST_USE tn_status tn_lane_turn_page(tn_lane *lane, tn_shuffle_bucket *bucket, size_t size);

/* Call when the row that a page was turned for has been written. */
TN_MUST_USE tn_status tn_lane_end_row(tn_lane *lane, tn_shuffle_bucket *bucket);

static inline size_t tn_largest_slab(const tn_shuffle *shuffle) {
    return tn_clamp(tn_power_of_two(shuffle->def.memory / 32 / shuffle->def.lanes),
                    shuffle->page_size, 4 * TN_MIB);
}

/* Sends to disk the pages of all but the first `resident` partitions, and those to come as well. */
TN_MUST_USE tn_status tn_lane_evict(tn_lane *lane, size_t resident);

/* Moves pages into the spare ones, to free as many slabs as it can. */
void tn_lane_compact(tn_lane *lane);

/* Forgets the rows of a bucket that is in memory. */
void tn_lane_drop(tn_lane *lane, tn_shuffle_bucket *bucket);

/* Frees the pages that are in memory. Takes a tn_lane, in a form that suits tn_arena_defer. */
void tn_lane_release(void *self);
