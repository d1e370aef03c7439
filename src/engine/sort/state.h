/* What the parts of the sorter share. */
#pragma once

#include "engine/sort/buffer.h"
#include "engine/sort/merge.h"
#include "engine/sorter.h"

struct tn_sort_writer {
    tn_sort_buffer buffer;
    tn_sorter *sorter;
    size_t index;
    tn_arena shelf;      /* holds the resident tapes */
    tn_buffer tapes;     /* of tn_tape, oldest first; the resident ones are the last */
    size_t resident;     /* how many are */
    tn_buffer discarded; /* of origins */
    tn_tape_writer to_shelf;
};

struct tn_sorter {
    tn_arena *arena;
    tn_run *run;
    tn_sorter_def def;
    tn_collation collation;
    size_t share; /* of the memory, for each thread */
    size_t disk_block_size;
    tn_sort_writer *writers;
    pthread_mutex_t giant_lock; /* held for work that needs more than a share */

    /* Set by tn_sorter_finish. */
    tn_tape *tapes;
    size_t tape_count;
    uint64_t *discarded; /* ascending */
    size_t discarded_count;
    tn_sort_bound *bounds; /* one more than there are ranges */
    size_t bound_count;
    size_t most_cursors;
};

/* For qsort and bsearch. */
int tn_origins_compare(const void *a, const void *b);

/* The memory that a merge of these tapes takes. */
size_t tn_tapes_merge_size(const tn_tape *tapes, size_t count);

/* Merges tapes into one on disk, and frees their disk space. `merged` may be one of them. */
TN_MUST_USE tn_status tn_tapes_merge(tn_sorter *sorter, size_t lane, const tn_tape *tapes,
                                     size_t count, tn_tape *merged);

/* Merges neighbours, in as many passes as it takes, until one tape is left or a merge of all of
 * them fits in `memory`. Threads write to the lanes from `first_lane` on. */
TN_MUST_USE tn_status tn_tapes_shrink(tn_sorter *sorter, tn_tape *tapes, size_t *count,
                                      size_t memory, size_t first_lane, size_t threads);

/* Sets the sorter's bounds. */
TN_MUST_USE tn_status tn_sorter_cut_ranges(tn_sorter *sorter);
