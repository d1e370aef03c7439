/* Numeral keys: keys of bytes that are a whole number in up to 16 digits, with no sign and no
 * leading zero. Each has a number of its own, which can index an array or a bitmap. */
#pragma once

#include "data/numeral.h"

enum { TN_NO_NUMERAL = -1 };

/* From a key's first eight bytes and its last eight. It takes no branch, so loops of it vectorize.
 */
TN_ALWAYS_INLINE int64_t tn_numeral_of_ends(uint64_t first, uint64_t last, uint64_t size) {
    const uint64_t is_long = -(uint64_t)(size > 8);
    const uint64_t head = (first ^ TN_EIGHT_ZEROS) << (-size % 8 * 8);
    const uint64_t low = ((last ^ TN_EIGHT_ZEROS) & is_long) | (head & ~is_long);
    const uint64_t is_padded = ((first & 0xff) == '0') & (size > 1);
    const uint64_t faults =
        tn_mark_non_digits(head) | tn_mark_non_digits(low) | (size - 1) >> 4 | is_padded;
    const uint64_t number =
        tn_gather_digits(head & is_long) * TN_EIGHT_PLACES + tn_gather_digits(low);
    return (int64_t)(number | -(uint64_t)(faults != 0));
}

/* The number of a padded key, or TN_NO_NUMERAL. */
static inline int64_t tn_numeral_key(tn_bytes key) {
    return tn_numeral_of_ends(tn_load64(key.data),
                              tn_load64(key.data + key.size - tn_min(key.size, 8)), key.size);
}

/* The same for up to TN_MOST_BATCH_ROWS keys of any kind. Returns whether all are numerals. */
bool tn_numeral_keys(const tn_value *keys, size_t count, int64_t *numbers);

/* Whether a key may be a numeral but for its leading zeros. */
static inline bool tn_key_is_zero_padded(const tn_value *key) {
    return tn_kind_has_bytes(key->kind) && key->size > 1 && key->data[0] == '0';
}
