/* How a source is made from another, by a decompressor or a transcoder. */
#pragma once

#include "base/bytes.h"
#include "io/source.h"

typedef struct tn_filter {
    /* Gives the next bytes. `*got` is less than `size` only at the end. */
    tn_status (*pull)(struct tn_filter *filter, char *into, size_t size, size_t *got);
    const char *codec;
    size_t codec_memory; /* the most so far */
} tn_filter;

/* As tn_source_open_listed, but it gives the bytes as they are stored, whatever they are. */
TN_MUST_USE tn_status tn_source_open_stored(tn_arena *arena, const char *path, uint64_t size,
                                            tn_file_version *version, _Atomic uint64_t *progress,
                                            tn_source **source);

/* Replaces `*source`, which the filter reads from, with the filter's output. */
TN_MUST_USE tn_status tn_source_wrap(tn_arena *arena, tn_filter *filter, tn_source **source);

/* Replaces `*source` with its decompressed bytes, if its start or its name indicates a codec. */
TN_MUST_USE tn_status tn_source_decompress(tn_arena *arena, tn_source **source);
