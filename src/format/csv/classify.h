/* The only code that differs by processor: bytes in, bit masks out, and masks to offsets. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { TN_BLOCK = 64, TN_MOST_BLOCKS = 32 };

/* A bit for each byte of each block. */
typedef uint64_t tn_masks[TN_MOST_BLOCKS];

typedef struct tn_byte_classes {
    tn_masks separator, quote, cr, lf, high;
} tn_byte_classes;

/* Sets the first `blocks` masks of each class. */
typedef void tn_csv_classifier(const char *text, size_t blocks, char separator, char quote,
                               tn_byte_classes *classes);

/* The widest that this processor runs, or, for tests, the one that TENON_SCANNER names. */
tn_csv_classifier *tn_csv_choose_classifier(void);

/* For tests, while no other thread scans: switches as TENON_SCANNER would. */
void tn_csv_use_scanner(const char *wanted);

/* Writes the offset of each set bit, counted from `base`, and up to TN_BLOCK of junk after the
 * last. Returns the end. */
typedef uint32_t *tn_csv_flattener(const uint64_t *masks, size_t count, uint32_t base,
                                   uint32_t *offsets);

/* The twin of the classifier. */
tn_csv_flattener *tn_csv_choose_flattener(void);

/* Counts each LF, CRLF and CR once. It reads the byte after the text. */
uint64_t tn_count_line_ends(const char *text, size_t size);

/* The bits that have an odd number of set bits at or below them. */
static inline uint64_t tn_prefix_xor(uint64_t bits) {
    bits ^= bits << 1;
    bits ^= bits << 2;
    bits ^= bits << 4;
    bits ^= bits << 8;
    bits ^= bits << 16;
    bits ^= bits << 32;
    return bits;
}
