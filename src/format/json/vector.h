/* Sixteen bytes at a time. JSON's tokens are short, so wider vectors would gain nothing. */
#pragma once

#include "base/bytes.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { TN_LANES = 16 };

/* Signed, so that bytes beyond ASCII compare below the control characters. */
typedef int8_t tn_lanes __attribute__((vector_size(TN_LANES)));

static inline tn_lanes tn_lanes_load(const char *at) {
    tn_lanes lanes;
    memcpy(&lanes, at, sizeof lanes);
    return lanes;
}

/* The first lane in which a comparison held, or TN_LANES. */
static inline size_t tn_lanes_first(tn_lanes truths) {
#ifdef __SSE2__
    return (unsigned)__builtin_ctz((unsigned)_mm_movemask_epi8((__m128i)truths) | 1U << TN_LANES);
#else
    uint64_t low = tn_load64(&truths), high = tn_load64((const char *)&truths + 8);
    return low ? __builtin_ctzll(low) / 8 : high ? 8 + __builtin_ctzll(high) / 8 : TN_LANES;
#endif
}

/* The bytes that a JSON string cannot hold as they are, and those beyond ASCII. */
static inline tn_lanes tn_lanes_special(tn_lanes bytes) {
    return (bytes == '"') | (bytes == '\\') | (bytes < ' ');
}
