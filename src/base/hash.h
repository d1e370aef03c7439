/* The hash of keys. It is the same on every machine, so that cluster tasks agree on partitions. */
#pragma once

#include <xxhash.h>

#include "base/bytes.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tenon needs a little-endian machine");

static inline uint64_t tn_fold_product(uint64_t a, uint64_t b) {
    unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Of a key that is already in two words. It is unrelated to the hash below. */
static inline uint64_t tn_hash_words(uint64_t low, uint64_t high) {
    return tn_fold_product(low ^ 0xa4093822299f31d0, high ^ 0xc82efa98ec4e6c89) *
           0x9e3779b97f4a7c15;
}

/* Another hash of the same key, unrelated to the first and to those of other rounds. */
static inline uint64_t tn_hash_again(uint64_t hash, unsigned round) {
    return tn_fold_product(hash ^ (round * 0x9e3779b97f4a7c15), 0xb7e151628aed2a6b);
}

/* Each seed gives an unrelated function. Keys of up to 16 bytes take no branch on their length,
 * which XXH3 would mispredict on a column of ids. */
static inline uint64_t tn_hash_padded(const char *data, size_t size, uint64_t seed) {
    if (size > 16)
        return XXH3_64bits_withSeed(data, size, seed);
    const uint64_t golden = 0x9e3779b97f4a7c15, pi = 0x243f6a8885a308d3, e = 0xb7e151628aed2a6b;
    tn_short_text text = tn_load_short_padded(data, size);
    uint64_t salt = (seed * 32 + size) * golden;
    return tn_fold_product(tn_fold_product(text.low ^ pi ^ salt, text.high ^ e ^ salt), golden);
}
