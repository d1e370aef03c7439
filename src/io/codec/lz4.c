/* LZ4: raw blocks, Parquet's, and the frames of the lz4 command. */
#include <limits.h>
#include <lz4.h>
#include <lz4frame.h>

#include "io/codec/codec.h"

/* The library does not say whether a block is corrupt or only too large. */
static tn_decoded decompress(tn_coder *coder, tn_bytes stored, char *into, size_t *size) {
    (void)coder;
    if (stored.size > INT_MAX)
        return TN_DECODED_CORRUPT;
    int used =
        LZ4_decompress_safe(stored.data, into, (int)stored.size, (int)tn_min(*size, INT_MAX));
    if (used >= 0)
        *size = (size_t)used;
    return tn_block_result(used >= 0, false);
}

static tn_status compress(tn_coder *coder, tn_bytes plain, tn_buffer *out) {
    (void)coder;
    int most = LZ4_compressBound((int)plain.size);
    char *room = tn_buffer_room(out, (size_t)most);
    if (!room)
        return TN_FAILED;
    out->size += (size_t)LZ4_compress_default(plain.data, room, (int)plain.size, most);
    return TN_OK;
}

static bool is_frame(tn_bytes start) {
    return tn_bytes_start_with(start, tn_bytes_of("\x04\x22\x4d\x18"));
}

static tn_decoded decompress_frame(tn_bytes stored, char *into, size_t *size) {
    LZ4F_dctx *decoder;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&decoder, LZ4F_VERSION)))
        return TN_DECODED_NO_MEMORY;
    size_t result = LZ4F_decompress(decoder, into, size, stored.data, &stored.size, NULL);
    LZ4F_freeDecompressionContext(decoder);
    return tn_block_result(result == 0, false);
}

static tn_decoded decompress_one_frame(tn_coder *coder, tn_bytes stored, char *into, size_t *size) {
    (void)coder;
    return decompress_frame(stored, into, size);
}

static tn_status compress_frame(tn_coder *coder, tn_bytes plain, tn_buffer *out) {
    (void)coder;
    const size_t most = LZ4F_compressFrameBound(plain.size, NULL);
    char *room = tn_buffer_room(out, most);
    if (!room)
        return TN_FAILED;
    const size_t size = LZ4F_compressFrame(room, most, plain.data, plain.size, NULL);
    if (LZ4F_isError(size))
        return tn_fail(out->cx, "out of memory for the lz4 codec");
    out->size += size;
    return TN_OK;
}

/* Parquet's writers have meant three different things by LZ4. */
static tn_decoded decompress_any(tn_coder *coder, tn_bytes stored, char *into, size_t *size) {
    if (tn_hadoop_decompress(coder, &tn_lz4_codec, stored, into, size) == TN_DECODED_MEMBER)
        return TN_DECODED_MEMBER;
    if (is_frame(stored))
        return decompress_frame(stored, into, size);
    return decompress(coder, stored, into, size);
}

static tn_status compress_framed(tn_coder *coder, tn_bytes plain, tn_buffer *out) {
    return tn_hadoop_compress(coder, &tn_lz4_codec, plain, out);
}

static void free_decoder(void *decoder) {
    LZ4F_freeDecompressionContext(decoder);
}

static tn_status open_frames(tn_decoding *d) {
    LZ4F_dctx *decoder;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&decoder, LZ4F_VERSION)))
        return tn_fail(d->heap.cx, "out of memory for the lz4 codec");
    d->state = decoder;
    return tn_arena_defer(d->arena, free_decoder, decoder);
}

/* The library allocates by itself: two blocks, whose size the frame's sixth byte gives. */
static tn_decoded begin_frame(tn_decoding *d) {
    const size_t block = (size_t)256 << 2 * (d->in.size > 5 ? d->in.data[5] >> 4 & 7 : 0);
    d->heap.most_held = tn_max(d->heap.most_held, 2 * block);
    return 2 * block + TN_LEAST_MEMORY * 3 / 8 > d->heap.cx->memory ? TN_DECODED_NO_MEMORY
                                                                    : TN_DECODED_SOME;
}

static tn_decoded step_frame(tn_decoding *d) {
    size_t made = d->out_size, used = d->in.size;
    const size_t result = LZ4F_decompress(d->state, d->out, &made, d->in.data, &used, NULL);
    if (LZ4F_isError(result))
        return TN_DECODED_CORRUPT;
    tn_decoding_advance(d, d->in.size - used, d->out_size - made);
    return result ? TN_DECODED_SOME : TN_DECODED_MEMBER;
}

const tn_codec tn_lz4_frame_codec = {.name = "lz4",
                                     .has_magic = is_frame,
                                     .open = open_frames,
                                     .begin = begin_frame,
                                     .step = step_frame,
                                     .decompress = decompress_one_frame,
                                     .compress = compress_frame};
const tn_codec tn_lz4_codec = {.name = "lz4", .decompress = decompress, .compress = compress};
const tn_codec tn_hadoop_lz4_codec = {
    .name = "lz4", .decompress = decompress_any, .compress = compress_framed};
