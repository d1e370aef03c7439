/* Brotli blocks. The library's state cannot be reset, so each block has its own. */
#include <brotli/decode.h>
#include <brotli/encode.h>

#include "io/codec/codec.h"

static tn_decoded decompress(tn_coder *coder, tn_bytes stored, char *into, size_t *size) {
    BrotliDecoderState *decoder =
        BrotliDecoderCreateInstance(tn_codec_alloc, tn_codec_free, &coder->heap);
    if (!decoder)
        return TN_DECODED_NO_MEMORY;
    const uint8_t *in = (const uint8_t *)stored.data;
    uint8_t *out = (uint8_t *)into;
    size_t room = *size;
    BrotliDecoderResult result =
        BrotliDecoderDecompressStream(decoder, &stored.size, &in, &room, &out, NULL);
    BrotliDecoderErrorCode error = BrotliDecoderGetErrorCode(decoder);
    BrotliDecoderDestroyInstance(decoder);
    *size -= room;
    if (error <= BROTLI_DECODER_ERROR_ALLOC_CONTEXT_MODES &&
        error >= BROTLI_DECODER_ERROR_ALLOC_BLOCK_TYPE_TREES)
        return TN_DECODED_NO_MEMORY;
    return tn_block_result(result == BROTLI_DECODER_RESULT_SUCCESS,
                           result == BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT);
}

#define ENCODER_MEMORY (2 * TN_MIB)

typedef struct {
    int quality, window_bits;
    size_t memory;
} effort;

/* Brotli's usual level is nearly its best, and takes many times the size of the block. */
static effort effort_for(const tn_coder *coder, size_t size) {
    const effort best = {10, 22, 3 * ENCODER_MEMORY + 20 * size};
    const effort fair = {5, 22, ENCODER_MEMORY + 3 * size}, fast = {1, 18, ENCODER_MEMORY};
    const size_t memory = coder->heap.cx->memory;
    if (!coder->is_thorough || fair.memory > memory / 32)
        return fast;
    return best.memory > memory / 32 ? fair : best;
}

/* The encoder exits the process if an allocator hook refuses it, so it is charged beforehand. */
static tn_status compress(tn_coder *coder, tn_bytes plain, tn_buffer *out) {
    size_t size = BrotliEncoderMaxCompressedSize(plain.size);
    char *room = tn_buffer_room(out, size);
    if (!room)
        return TN_FAILED;
    const effort chosen = effort_for(coder, plain.size);
    TN_TRY(tn_charge(coder->heap.cx, chosen.memory));
    bool is_done =
        BrotliEncoderCompress(chosen.quality, chosen.window_bits, BROTLI_MODE_GENERIC, plain.size,
                              (const uint8_t *)plain.data, &size, (uint8_t *)room);
    tn_refund(coder->heap.cx, chosen.memory);
    if (!is_done)
        return tn_fail(out->cx, "out of memory: cannot compress");
    out->size += size;
    return TN_OK;
}

const tn_codec tn_brotli_codec = {.name = "brotli",
                                  .decompress = decompress,
                                  .compress = compress,
                                  .compress_memory = ENCODER_MEMORY};
