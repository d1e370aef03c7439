/* The range of a build side's keys, which decides whether they can index an array. */
#pragma once

#include "data/key/native.h"
#include "data/key/numeral.h"

/* The tag of a range of numeral keys. No native key has it. */
enum { TN_NUMERAL_TAG = TN_TEXT };

/* Starts zeroed, which is the range of no keys. */
typedef struct tn_key_range {
    uint32_t tag;  /* of every key, unless they are mixed */
    bool is_mixed; /* some key is neither native nor a numeral, or has another tag */
    int64_t least, most;
} tn_key_range;

void tn_key_range_add(tn_key_range *range, const tn_vector *keys, const tn_index *selection,
                      size_t count);

void tn_key_range_merge(tn_key_range *range, tn_key_range other);

/* The word of each key, or else one that is outside the range, which is not mixed. Lists in
 * `padded` the keys that may be in it but for their leading zeros, and returns their count. */
size_t tn_key_range_words(const tn_key_range *range, const tn_value *keys, size_t count,
                          int64_t *words, uint16_t *padded);

/* The offset of the greatest key from the least, or UINT64_MAX if the keys have no one range. */
static inline uint64_t tn_key_range_last(tn_key_range range) {
    return range.is_mixed || !range.tag ? UINT64_MAX : (uint64_t)range.most - (uint64_t)range.least;
}
