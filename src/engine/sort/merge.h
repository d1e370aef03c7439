/* Reads several tapes as one. Records that tie come in the order of their tapes. */
#pragma once

#include "engine/sort/tape.h"

enum { TN_MOST_MERGED = UINT16_MAX };

typedef struct tn_merge {
    tn_tape_reader *readers;
    size_t count;

    const tn_collation *collation; /* the rest is the merge's own */
    struct tn_contender *tree;
    tn_tape_reader *last; /* the reader whose record was given last */
} tn_merge;

/* The memory that a merge takes for this tape. */
size_t tn_merge_share(const tn_tape *tape);

/* The merge lives as long as `arena`. Its readers are rewound. */
TN_MUST_USE tn_status tn_merge_init(tn_merge *merge, tn_arena *arena, const tn_tape *tapes,
                                    size_t count, tn_spill *spill, const tn_collation *collation,
                                    tn_tape_use use);

/* Call before the first record, and whenever the readers have been moved. */
void tn_merge_start(tn_merge *merge);

/* The next record, valid until the next call, or NULL. */
TN_MUST_USE tn_status tn_merge_next(tn_merge *merge, const tn_stored **record);
