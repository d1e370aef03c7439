/* Numbers that columnar formats store, and that tenon has no type for. */
#pragma once

#include <math.h>

#include "base/bytes.h"

enum { TN_MOST_DECIMAL_BYTES = 512 };

/* Prints a big-endian two's complement number over 10^scale backwards from `end`, and gives the
 * start. It needs 3 bytes for each of `bytes`, and `scale` + 3 more. */
char *tn_long_decimal_format(tn_bytes bytes, int scale, char *end);

/* The value of an IEEE 754 binary16. */
static inline double tn_half_value(uint16_t half) {
    /* The same fields in a double are a number 2^1008 times too small, subnormals included. */
    const uint64_t bits = (uint64_t)(half & 0x7fff) << 42;
    double number;
    memcpy(&number, &bits, sizeof number);
    number = (half & 0x7c00) != 0x7c00 ? number * 0x1p1008 : half & 0x3ff ? NAN : INFINITY;
    return half & 0x8000 ? -number : number;
}
