/* The only code that differs by processor: bytes in, bit masks out. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { TN_BLOCK = 64 };

typedef struct tn_byte_classes {
    uint64_t separator, quote, cr, lf, high;
} tn_byte_classes;

typedef void tn_csv_classifier(const char *text, size_t blocks, char separator, char quote,
                               tn_byte_classes *classes);

/* The widest that this processor runs, or, for tests, the one that TENON_SCANNER names. */
tn_csv_classifier *tn_csv_pick_classifier(void);

/* The bits that have an odd number of set bits at or below them. */
static inline uint64_t tn_prefix_xor(uint64_t bits) {
#pragma GCC unroll 6
    for (int shift = 1; shift < TN_BLOCK; shift *= 2)
        bits ^= bits << shift;
    return bits;
}
