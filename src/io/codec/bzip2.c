/* bzip2. */
#include <bzlib.h>
#include <limits.h>

#include "io/codec/codec.h"

enum { LEVEL = 3 }; /* blocks of 300 KB, which hold a usual piece of output */
#define DECODER_MEMORY (3700 * TN_KIB)
#define ENCODER_MEMORY (2800 * TN_KIB)

/* "BZh9" alone could start a text, so the mark of a block, or of the end, must follow. */
static bool bzip2_has_magic(tn_bytes start) {
    return start.size >= 10 && memcmp(start.data, "BZh", 3) == 0 &&
           (memcmp(start.data + 4, "1AY&SY", 6) == 0 ||
            memcmp(start.data + 4, "\x17\x72\x45\x38\x50\x90", 6) == 0);
}

static void *bzip2_take(void *heap, int count, int size) {
    return tn_codec_alloc(heap, (size_t)count * (size_t)size);
}

static void bzip2_release(void *state) {
    BZ2_bzDecompressEnd(state);
}

static tn_status bzip2_open(tn_decoding *d) {
    bz_stream *z;
    TN_NEW(z, d->arena, 1);
    *z = (bz_stream){.bzalloc = bzip2_take, .bzfree = tn_codec_free, .opaque = &d->heap};
    d->state = z;
    return tn_arena_defer(d->arena, bzip2_release, z);
}

static tn_decoded bzip2_begin(tn_decoding *d) {
    BZ2_bzDecompressEnd(d->state);
    return BZ2_bzDecompressInit(d->state, 0, 0) == BZ_OK ? TN_DECODED_SOME : TN_DECODED_NO_MEMORY;
}

static tn_decoded bzip2_step(tn_decoding *d) {
    bz_stream *z = d->state;
    z->next_in = (char *)d->in.data;
    z->avail_in = (unsigned)d->in.size;
    z->next_out = d->out;
    z->avail_out = (unsigned)d->out_size;
    int result = BZ2_bzDecompress(z);
    tn_decoding_advance(d, z->avail_in, z->avail_out);
    switch (result) {
    case BZ_OK: return TN_DECODED_SOME;
    case BZ_STREAM_END: return TN_DECODED_MEMBER;
    case BZ_MEM_ERROR: return TN_DECODED_NO_MEMORY;
    default: return TN_DECODED_CORRUPT;
    }
}

static tn_decoded decompress(tn_coder *coder, tn_bytes stored, char *into, size_t *size) {
    if (tn_charge(coder->heap.cx, DECODER_MEMORY) != TN_OK)
        return TN_DECODED_NO_MEMORY;
    unsigned used = (unsigned)tn_min(*size, UINT_MAX);
    int result = BZ2_bzBuffToBuffDecompress(into, &used, (char *)stored.data,
                                            (unsigned)tn_min(stored.size, UINT_MAX), 0, 0);
    tn_refund(coder->heap.cx, DECODER_MEMORY);
    *size = used;
    if (result == BZ_MEM_ERROR)
        return TN_DECODED_NO_MEMORY;
    return tn_block_result(result == BZ_OK, result == BZ_OUTBUFF_FULL);
}

static tn_status compress(tn_coder *coder, tn_bytes plain, tn_buffer *out) {
    unsigned size = (unsigned)(plain.size + plain.size / 100 + 600);
    char *room = tn_buffer_room(out, size);
    if (!room)
        return TN_FAILED;
    TN_TRY(tn_charge(coder->heap.cx, ENCODER_MEMORY));
    int result = BZ2_bzBuffToBuffCompress(room, &size, (char *)plain.data, (unsigned)plain.size,
                                          LEVEL, 0, 0);
    tn_refund(coder->heap.cx, ENCODER_MEMORY);
    if (result != BZ_OK)
        return tn_fail(out->cx, "out of memory: cannot compress");
    out->size += size;
    return TN_OK;
}

const tn_codec tn_bzip2_codec = {.name = "bzip2",
                                 .suffixes = {".bz2"},
                                 .has_magic = bzip2_has_magic,
                                 .open = bzip2_open,
                                 .begin = bzip2_begin,
                                 .step = bzip2_step,
                                 .decompress = decompress,
                                 .compress = compress,
                                 .compress_memory = ENCODER_MEMORY};
