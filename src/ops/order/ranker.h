/* Rows as the sorter holds them, and their ranks.
 *
 * A record's key is the row's group, if there is a PARTITION BY, and then its order key. Its value
 * is the packed row. Where ties matter, the size of the key up to the end of the stretch that tied
 * rows share comes before that. */
#pragma once

#include "engine/sort/stored.h"
#include "ops/order.h"

enum { TN_RANKINGS = TN_DENSE_RANK + 1, TN_LONG_GROUP = UINT8_MAX, TN_MOST_GROUP_LEAD = 5 };

typedef struct tn_order_shape {
    bool has_groups, has_ties;
} tn_order_shape;

/* A group leads with its size, so that none is a prefix of another. Returns the end. */
static inline char *tn_group_put(char *to, tn_bytes key) {
    uint32_t size = (uint32_t)key.size;
    *to++ = (char)tn_min(size, TN_LONG_GROUP);
    memcpy(to, &size, sizeof size);
    return tn_copy_exact(to + (size < TN_LONG_GROUP ? 0 : sizeof size), key);
}

static inline tn_bytes tn_group_of(tn_order_shape shape, tn_bytes key) {
    if (!shape.has_groups)
        return (tn_bytes){key.data, 0};
    size_t size = (uint8_t)key.data[0];
    return (tn_bytes){key.data, size < TN_LONG_GROUP
                                    ? 1 + size
                                    : TN_MOST_GROUP_LEAD + (uint32_t)tn_load64(key.data + 1)};
}

/* The start of the key that a record shares with those that it ties with. */
static inline tn_bytes tn_tied_part(tn_order_shape shape, const tn_sort_record *record) {
    return shape.has_ties ? (tn_bytes){record->key.data, (uint32_t)tn_load64(record->value.data)}
                          : tn_group_of(shape, record->key);
}

typedef struct tn_ranker {
    uint64_t ranks[TN_RANKINGS]; /* of the latest record. Zero them to start again */
    tn_order_shape shape;
    tn_buffer latest; /* its tied part */
} tn_ranker;

/* Records come in their order. Without `has_ties`, only TN_ROW_NUMBER counts. */
TN_MUST_USE static inline tn_status tn_ranker_next(tn_ranker *ranker,
                                                   const tn_sort_record *record) {
    uint64_t *ranks = ranker->ranks;
    tn_buffer *latest = &ranker->latest;
    tn_bytes tied = tn_tied_part(ranker->shape, record);
    if (ranks[TN_ROW_NUMBER]) {
        if (tied.size == latest->size && tn_equal_padded(tied.data, latest->data, tied.size)) {
            ranks[TN_ROW_NUMBER]++;
            return TN_OK;
        }
        size_t group = tn_group_of(ranker->shape, record->key).size;
        if (group > latest->size || !tn_equal_padded(tied.data, latest->data, group))
            memset(ranker->ranks, 0, sizeof ranker->ranks);
    }
    ranks[TN_RANK] = ++ranks[TN_ROW_NUMBER];
    ranks[TN_DENSE_RANK]++;
    latest->size = 0;
    if (!tn_buffer_room(latest, tied.size))
        return TN_FAILED;
    tn_copy_padded(latest->data, tied.data, tied.size);
    latest->size = tied.size;
    return TN_OK;
}
