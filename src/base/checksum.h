/* XXH3 of blocks that are written and read back, where its speed shows. */
#pragma once

#include <xxhash.h>

#include "base/bytes.h"

/* The library is built for SSE2, and this is three times as fast. REQUIRES: AVX2, on x86-64. */
uint64_t tn_checksum_wide(const void *data, size_t size);

static inline uint64_t tn_checksum(const void *data, size_t size) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return tn_checksum_wide(data, size);
#endif
    return XXH3_64bits(data, size);
}
