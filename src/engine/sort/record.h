/* The sorter's records and their order. */
#pragma once

#include "base/bytes.h"

typedef struct tn_sort_record {
    tn_bytes key, value;
    size_t partition;
    uint16_t tag;
} tn_sort_record;

/* Zeroed: one partition, keys ordered as unsigned bytes, and a group for each distinct key. The
 * functions are called from all threads, on padded keys. */
typedef struct tn_sort_order {
    size_t partitions; /* at most 2^32 */
    /* Several times slower than keys that are encoded to sort as bytes. */
    int (*compare)(const void *argument, tn_bytes a, tn_bytes b);
    /* Makes groups wider than one key. The keys of a group must be neighbours in the order. */
    bool (*same_group)(const void *argument, tn_bytes a, tn_bytes b);
    const void *argument;
} tn_sort_order;
