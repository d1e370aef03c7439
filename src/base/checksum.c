#define XXH_INLINE_ALL
#include "base/checksum.h"

uint64_t tn_checksum_wide(const void *data, size_t size) {
    return XXH3_64bits(data, size);
}
