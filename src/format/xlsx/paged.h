/* An array of bytes that grows at its end and is read at random, in bounded memory. Its pages are
 * in a direct-mapped cache, and those that are evicted go to a temporary file. */
#pragma once

#include "base/os.h"

typedef struct tn_paged {
    uint64_t size;

    tn_arena *arena; /* the rest is private */
    const char *temp_dir;
    struct tn_paged_slot *slots;
    size_t slot_count;
    tn_file file;
} tn_paged;

/* It lives as long as `arena`, and takes about `memory` from that. */
TN_MUST_USE tn_status tn_paged_init(tn_paged *paged, tn_arena *arena, size_t memory,
                                    const char *temp_dir);

TN_MUST_USE tn_status tn_paged_append(tn_paged *paged, const void *data, size_t size);

/* REQUIRES: the range lies within `paged->size`. */
TN_MUST_USE tn_status tn_paged_read(tn_paged *paged, uint64_t offset, void *into, size_t size);
