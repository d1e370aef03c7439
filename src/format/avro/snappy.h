/* Snappy's raw format, decompressed. Records make elements of only a few bytes, on which this is
 * about twice as fast as Debian's libsnappy, which calls memmove for each. */
#pragma once

#include "base/bytes.h"

/* Takes the size that `stored` says it expands to off its front. False if that is impossible. */
bool tn_snappy_take_size(tn_bytes *stored, size_t *size);

/* False unless the elements make exactly `size` bytes. Both they and `into` are padded. */
bool tn_snappy_expand(tn_bytes elements, char *into, size_t size);
