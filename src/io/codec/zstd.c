/* Zstandard. */

/* For the allocator hook, which zstd does not call stable. Without it, malloc would keep a freed
 * window resident in each thread's heap, past the cap. */
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>
#include <zstd_errors.h>

#include "io/codec/codec.h"

enum { LEVEL = 1, THOROUGH_LEVEL = 3 };
#define DECODER_MEMORY (160 * TN_KIB)
#define ENCODER_MEMORY (768 * TN_KIB)

static bool zstd_has_magic(tn_bytes start) {
    if (start.size < 4)
        return false;
    uint32_t magic = (uint32_t)tn_load64(start.data);
    return magic == ZSTD_MAGICNUMBER ||
           (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static void zstd_release(void *state) {
    ZSTD_freeDCtx(state);
}

static tn_status zstd_open(tn_decoding *d) {
    d->state = ZSTD_createDCtx_advanced((ZSTD_customMem){tn_codec_alloc, tn_codec_free, &d->heap});
    if (!d->state)
        return TN_FAILED;
    ZSTD_DCtx_setParameter(d->state, ZSTD_d_windowLogMax, ZSTD_WINDOWLOG_MAX);
    return tn_arena_defer(d->arena, zstd_release, d->state);
}

static tn_decoded zstd_begin(tn_decoding *d) {
    ZSTD_DCtx_reset(d->state, ZSTD_reset_session_only);
    return TN_DECODED_SOME;
}

static tn_decoded zstd_step(tn_decoding *d) {
    ZSTD_inBuffer in = {d->in.data, d->in.size, 0};
    ZSTD_outBuffer out = {d->out, d->out_size, 0};
    size_t result = ZSTD_decompressStream(d->state, &out, &in);
    tn_decoding_advance(d, in.size - in.pos, out.size - out.pos);
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error: return result ? TN_DECODED_SOME : TN_DECODED_MEMBER;
    case ZSTD_error_checksum_wrong: return TN_DECODED_BAD_CHECKSUM;
    case ZSTD_error_frameParameter_windowTooLarge:
    case ZSTD_error_memory_allocation: return TN_DECODED_NO_MEMORY;
    default: return TN_DECODED_CORRUPT;
    }
}

static tn_decoded decompress(tn_coder *coder, tn_bytes stored, char *into, size_t *size) {
    if (!coder->decoder.object &&
        !tn_coder_keep(coder, &coder->decoder, ZSTD_createDCtx(), zstd_release, DECODER_MEMORY))
        return TN_DECODED_NO_MEMORY;
    size_t result =
        ZSTD_decompressDCtx(coder->decoder.object, into, *size, stored.data, stored.size);
    if (!ZSTD_isError(result))
        *size = result;
    return tn_block_result(!ZSTD_isError(result),
                           ZSTD_getErrorCode(result) == ZSTD_error_dstSize_tooSmall);
}

static void free_encoder(void *state) {
    ZSTD_freeCCtx(state);
}

static tn_status compress(tn_coder *coder, tn_bytes plain, tn_buffer *out) {
    if (!coder->encoder.object) {
        if (!tn_coder_keep(coder, &coder->encoder, ZSTD_createCCtx(), free_encoder,
                           ENCODER_MEMORY << coder->is_thorough))
            return TN_FAILED;
        ZSTD_CCtx_setParameter(coder->encoder.object, ZSTD_c_compressionLevel,
                               coder->is_thorough ? THOROUGH_LEVEL : LEVEL);
        ZSTD_CCtx_setParameter(coder->encoder.object, ZSTD_c_checksumFlag, 1);
    }
    size_t most = ZSTD_compressBound(plain.size);
    char *room = tn_buffer_room(out, most);
    if (!room)
        return TN_FAILED;
    size_t size = ZSTD_compress2(coder->encoder.object, room, most, plain.data, plain.size);
    if (ZSTD_isError(size))
        return tn_fail(out->cx, "cannot compress: %s", ZSTD_getErrorName(size));
    out->size += size;
    return TN_OK;
}

const tn_codec tn_zstd_codec = {.name = "zstd",
                                .suffixes = {".zst", ".zstd"},
                                .has_magic = zstd_has_magic,
                                .open = zstd_open,
                                .begin = zstd_begin,
                                .step = zstd_step,
                                .decompress = decompress,
                                .compress = compress,
                                .compress_memory = ENCODER_MEMORY};
