/* Small operations on byte views. Those named `padded` touch up to TN_SLACK bytes past the end,
 * which all memory from the budget allows, and string literals and malloc do not. */
#pragma once

#include <string.h>
#include <strings.h>

#include "base/memory.h"

static inline tn_bytes tn_bytes_after(tn_bytes bytes, size_t skipped) {
    return (tn_bytes){bytes.data + skipped, bytes.size - skipped};
}

static inline bool tn_bytes_start_with(tn_bytes bytes, tn_bytes prefix) {
    return bytes.size >= prefix.size && tn_bytes_equal((tn_bytes){bytes.data, prefix.size}, prefix);
}

/* In any letter case. */
static inline bool tn_has_suffix(tn_bytes text, const char *suffix) {
    size_t size = strlen(suffix);
    return text.size >= size && strncasecmp(text.data + text.size - size, suffix, size) == 0;
}

static inline uint64_t tn_load64(const void *from) {
    uint64_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

/* Returns the end of the copy. Up to 64 bytes take no branch, and yet the second move stops at the
 * end, so as not to wait for a cache line that nobody has fetched. */
static inline char *tn_copy_padded(char *to, const char *from, size_t size) {
    if (TN_UNLIKELY(size > 64))
        return mempcpy(to, from, size);
    size_t second = tn_max(size, 32) - 32;
    char __attribute__((vector_size(16))) a, b, c, d; /* the padding may overlap the copy */
    memcpy(&a, from, 16), memcpy(&b, from + 16, 16);
    memcpy(&c, from + second, 16), memcpy(&d, from + second + 16, 16);
    memcpy(to, &a, 16), memcpy(to + 16, &b, 16);
    memcpy(to + second, &c, 16), memcpy(to + second + 16, &d, 16);
    return to + size;
}

/* A text of up to 16 bytes as two words, zero past its end. */
typedef struct {
    uint64_t low, high;
} tn_short_text;

static inline tn_short_text tn_load_short_padded(const char *data, size_t size) {
    static const uint64_t ones_then_zeros[4] = {UINT64_MAX, UINT64_MAX};
    const char *mask = (const char *)ones_then_zeros + 16 - size;
    return (tn_short_text){tn_load64(data) & tn_load64(mask),
                           tn_load64(data + 8) & tn_load64(mask + 8)};
}

static inline bool tn_equal_padded(const char *a, const char *b, size_t size) {
    if (size > 16)
        return memcmp(a, b, size) == 0;
    tn_short_text x = tn_load_short_padded(a, size), y = tn_load_short_padded(b, size);
    return ((x.low ^ y.low) | (x.high ^ y.high)) == 0;
}
