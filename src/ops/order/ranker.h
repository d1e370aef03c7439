/* Rows as the sorter holds them, and their ranks.
 *
 * A record's key is the row's group, if there is a PARTITION BY, and then its order key. Its value
 * is the packed row. Where ties matter, the size of the key up to the end of the stretch that tied
 * rows share comes before that. */
#pragma once

#include "data/key/native.h"
#include "data/numeral.h"
#include "engine/sort/stored.h"
#include "ops/order.h"

enum { TN_RANKINGS = TN_DENSE_RANK + 1, TN_MOST_GROUP_LEAD = 5 };

/* A group's first byte is the size of what follows, plus one of these. Numbers are packed so that
 * the prefixes which the sorter compares also reach the order key. */
enum {
    TN_GROUP_SIZES = 64,
    TN_INTEGER_GROUP = TN_GROUP_SIZES,    /* an integer's word, without its tag */
    TN_DIGITS_GROUP = 2 * TN_GROUP_SIZES, /* the number that a text of up to eight digits is */
    TN_LONG_GROUP = UINT8_MAX,            /* with no size added; four bytes of size follow */
};

typedef struct tn_order_shape {
    bool has_groups, has_ties;
} tn_order_shape;

static inline char *tn_group_put_word(char *to, unsigned code, int64_t word) {
    const size_t size = tn_word_width(word);
    const uint64_t big_end_first = __builtin_bswap64((uint64_t)word << (64 - 8 * size));
    *to = (char)(code + size);
    memcpy(to + 1, &big_end_first, sizeof big_end_first);
    return to + 1 + size;
}

/* No group is a prefix of another. Takes and writes padded memory, and returns the end. */
static inline char *tn_group_put(char *to, tn_bytes key) {
    const uint32_t size = (uint32_t)key.size;
    if (size - 1 < 8 && key.data[0] != '0') {
        const uint64_t digits = (tn_load64(key.data) ^ TN_EIGHT_ZEROS) << (64 - 8 * size);
        if (!tn_mark_non_digits(digits))
            return tn_group_put_word(to, TN_DIGITS_GROUP, (int64_t)tn_gather_digits(digits));
    }
    if (tn_part_is_native(key) && key.data[1] == TN_INTEGER) {
        const int64_t word = tn_native_part_read(key).integer;
        if (size == 2 + tn_word_width(word))
            return tn_group_put_word(to, TN_INTEGER_GROUP, word);
    }
    const bool is_long = size >= TN_GROUP_SIZES;
    *to++ = (char)(is_long ? TN_LONG_GROUP : size);
    memcpy(to, &size, sizeof size);
    return tn_copy_padded(to + (is_long ? sizeof size : 0), key.data, size);
}

static inline tn_bytes tn_group_of(tn_order_shape shape, tn_bytes key) {
    if (!shape.has_groups)
        return (tn_bytes){key.data, 0};
    size_t size = (uint8_t)key.data[0];
    return (tn_bytes){key.data, size < TN_LONG_GROUP
                                    ? 1 + size % TN_GROUP_SIZES
                                    : TN_MOST_GROUP_LEAD + (uint32_t)tn_load64(key.data + 1)};
}

/* The start of the key that a record shares with those that it ties with. */
static inline tn_bytes tn_tied_part(tn_order_shape shape, const tn_sort_record *record) {
    return shape.has_ties ? (tn_bytes){record->key.data, (uint32_t)tn_load64(record->value.data)}
                          : tn_group_of(shape, record->key);
}

/* What a record starts, given the one before it. */
typedef enum tn_boundary { TN_SAME_PEERS, TN_NEW_PEERS, TN_NEW_PARTITION } tn_boundary;

/* Compares a record with `latest`, which holds the tied part of the one before, and updates that.
 */
TN_MUST_USE static inline tn_status tn_find_boundary(tn_order_shape shape,
                                                     const tn_sort_record *record, bool is_first,
                                                     tn_buffer *latest, tn_boundary *boundary) {
    const tn_bytes tied = tn_tied_part(shape, record);
    *boundary = TN_SAME_PEERS;
    if (!is_first && tied.size == latest->size &&
        tn_equal_padded(tied.data, latest->data, tied.size))
        return TN_OK;
    const size_t group = tn_group_of(shape, record->key).size;
    const bool is_same_group =
        !is_first && group <= latest->size && tn_equal_padded(tied.data, latest->data, group);
    *boundary = is_same_group ? TN_NEW_PEERS : TN_NEW_PARTITION;
    latest->size = 0;
    if (!tn_buffer_room(latest, tied.size))
        return TN_FAILED;
    tn_copy_padded(latest->data, tied.data, tied.size);
    latest->size = tied.size;
    return TN_OK;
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
    tn_boundary boundary;
    TN_TRY(
        tn_find_boundary(ranker->shape, record, !ranks[TN_ROW_NUMBER], &ranker->latest, &boundary));
    if (boundary == TN_NEW_PARTITION)
        memset(ranker->ranks, 0, sizeof ranker->ranks);
    ranks[TN_ROW_NUMBER]++;
    if (boundary != TN_SAME_PEERS) {
        ranks[TN_RANK] = ranks[TN_ROW_NUMBER];
        ranks[TN_DENSE_RANK]++;
    }
    return TN_OK;
}
