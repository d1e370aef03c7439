/* Deflate: raw, in gzip's wrapper and in zlib's, which is Hadoop's default codec. libdeflate does
 * the blocks. It has no streaming interface, so ISA-L and zlib do the streams. */
#include <libdeflate.h>
#include <zlib.h>

#include "io/codec/codec.h"

/* On rows, level 3 takes nearly twice as long and saves a few percent. */
enum { LEVEL = 1, THOROUGH_LEVEL = 6 };
#define INFLATER_MEMORY (32 * TN_KIB)
#define DEFLATER_MEMORY (330 * TN_KIB)

/* Only at the default level. The headers of the others could start a text. */
static bool zlib_has_magic(tn_bytes start) {
    return tn_bytes_start_with(start, tn_bytes_of("x\x9c"));
}

static void *zlib_take(void *heap, unsigned count, unsigned size) {
    return tn_codec_alloc(heap, (size_t)count * size);
}

static void zlib_release(void *state) {
    inflateEnd(state);
}

static tn_status zlib_open_as(tn_decoding *d, int window_bits) {
    z_stream *z;
    TN_NEW(z, d->arena, 1);
    *z = (z_stream){.zalloc = zlib_take, .zfree = tn_codec_free, .opaque = &d->heap};
    d->state = z;
    if (inflateInit2(z, window_bits) != Z_OK)
        return TN_FAILED;
    return tn_arena_defer(d->arena, zlib_release, z);
}

static tn_status zlib_open(tn_decoding *d) {
    return zlib_open_as(d, MAX_WBITS);
}

static tn_decoded zlib_begin(tn_decoding *d) {
    inflateReset(d->state);
    return TN_DECODED_SOME;
}

static tn_decoded zlib_step(tn_decoding *d) {
    z_stream *z = d->state;
    z->next_in = (uint8_t *)d->in.data;
    z->avail_in = (uint32_t)d->in.size;
    z->next_out = (uint8_t *)d->out;
    z->avail_out = (uint32_t)d->out_size;
    int result = inflate(z, Z_NO_FLUSH);
    tn_decoding_advance(d, z->avail_in, z->avail_out);
    if (result == Z_OK || result == Z_BUF_ERROR)
        return TN_DECODED_SOME;
    if (result == Z_STREAM_END)
        return TN_DECODED_MEMBER;
    return result == Z_MEM_ERROR ? TN_DECODED_NO_MEMORY : TN_DECODED_CORRUPT;
}

static bool gzip_has_magic(tn_bytes start) {
    return tn_bytes_start_with(start, tn_bytes_of("\x1f\x8b"));
}

#ifndef TN_STANDALONE
#include <isa-l/igzip_lib.h>

#include "base/dynamic_library.h"

#define FUNCTIONS(X) X(isal_inflate_init) X(isal_read_gzip_header) X(isal_inflate)
TN_DYNAMIC_LIBRARY(isal, "libisal.so.2", "libisal2", FUNCTIONS);

typedef struct {
    struct inflate_state inflater;
    struct isal_gzip_header header;
    bool has_header;
} gzip_state;

static tn_status gzip_open(tn_decoding *d) {
    TN_TRY(tn_library_load(d->arena->cx, &isal_library));
    d->state = tn_arena_alloc(d->arena, sizeof(gzip_state));
    return d->state ? TN_OK : TN_FAILED;
}

static tn_decoded gzip_begin(tn_decoding *d) {
    gzip_state *gzip = d->state;
    isal.isal_inflate_init(&gzip->inflater);
    gzip->inflater.crc_flag = ISAL_GZIP_NO_HDR_VER;
    gzip->header = (struct isal_gzip_header){0};
    gzip->has_header = false;
    return TN_DECODED_SOME;
}

static tn_decoded raw_begin(tn_decoding *d) {
    gzip_state *gzip = d->state;
    isal.isal_inflate_init(&gzip->inflater);
    gzip->has_header = true;
    return TN_DECODED_SOME;
}

#define raw_open gzip_open

static tn_decoded gzip_step(tn_decoding *d) {
    gzip_state *gzip = d->state;
    struct inflate_state *z = &gzip->inflater;
    z->next_in = (uint8_t *)d->in.data;
    z->avail_in = (uint32_t)d->in.size;
    z->next_out = (uint8_t *)d->out;
    z->avail_out = (uint32_t)d->out_size;
    int result = gzip->has_header ? ISAL_DECOMP_OK : isal.isal_read_gzip_header(z, &gzip->header);
    gzip->has_header = result == ISAL_DECOMP_OK;
    if (gzip->has_header)
        result = isal.isal_inflate(z);
    tn_decoding_advance(d, z->avail_in, z->avail_out);
    if (result < 0)
        return result == ISAL_INCORRECT_CHECKSUM ? TN_DECODED_BAD_CHECKSUM : TN_DECODED_CORRUPT;
    return z->block_state == ISAL_BLOCK_FINISH ? TN_DECODED_MEMBER : TN_DECODED_SOME;
}

#else /* Debian has no static ISA-L, so the static library uses the slower zlib. */
#define gzip_begin zlib_begin
#define raw_begin zlib_begin
#define gzip_step zlib_step

static tn_status raw_open(tn_decoding *d) {
    return zlib_open_as(d, -MAX_WBITS);
}

static tn_status gzip_open(tn_decoding *d) {
    enum { GZIP_ONLY = 16 };
    return zlib_open_as(d, MAX_WBITS + GZIP_ONLY);
}
#endif

static void free_inflater(void *state) {
    libdeflate_free_decompressor(state);
}

static void free_deflater(void *state) {
    libdeflate_free_compressor(state);
}

/* A gzip block may have several members. */
static tn_decoded decompress(tn_coder *coder, tn_bytes stored, char *into, size_t *size) {
    if (!coder->decoder.object &&
        !tn_coder_keep(coder, &coder->decoder, libdeflate_alloc_decompressor(), free_inflater,
                       INFLATER_MEMORY))
        return TN_DECODED_NO_MEMORY;
    const bool is_gzip = coder->codec == &tn_gzip_codec, is_zlib = coder->codec == &tn_zlib_codec;
    size_t used = 0;
    do {
        size_t read, written;
        enum libdeflate_result result = (is_gzip   ? libdeflate_gzip_decompress_ex
                                         : is_zlib ? libdeflate_zlib_decompress_ex
                                                   : libdeflate_deflate_decompress_ex)(
            coder->decoder.object, stored.data, stored.size, into + used, *size - used, &read,
            &written);
        if (result != LIBDEFLATE_SUCCESS)
            return tn_block_result(false, result == LIBDEFLATE_INSUFFICIENT_SPACE);
        stored = tn_bytes_after(stored, read);
        used += written;
    } while (is_gzip && stored.size);
    *size = used;
    return TN_DECODED_MEMBER;
}

static tn_status compress_block(tn_coder *coder, tn_bytes plain, tn_buffer *out) {
    if (!coder->encoder.object &&
        !tn_coder_keep(coder, &coder->encoder,
                       libdeflate_alloc_compressor(coder->is_thorough ? THOROUGH_LEVEL : LEVEL),
                       free_deflater, DEFLATER_MEMORY << coder->is_thorough))
        return TN_FAILED;
    const bool is_gzip = coder->codec == &tn_gzip_codec, is_zlib = coder->codec == &tn_zlib_codec;
    size_t most = libdeflate_gzip_compress_bound(coder->encoder.object, plain.size);
    char *room = tn_buffer_room(out, most);
    if (!room)
        return TN_FAILED;
    out->size += (is_gzip   ? libdeflate_gzip_compress
                  : is_zlib ? libdeflate_zlib_compress
                            : libdeflate_deflate_compress)(coder->encoder.object, plain.data,
                                                           plain.size, room, most);
    return TN_OK;
}

#define BLOCKS                                                                                     \
    .decompress = decompress, .compress = compress_block, .compress_memory = DEFLATER_MEMORY

const tn_codec tn_gzip_codec = {.name = "gzip",
                                .suffixes = {".gz", ".gzip"},
                                .has_magic = gzip_has_magic,
                                .traits = TN_PADDED,
                                .open = gzip_open,
                                .begin = gzip_begin,
                                .step = gzip_step,
                                BLOCKS};
const tn_codec tn_zlib_codec = {.name = "zlib",
                                .suffixes = {".deflate"},
                                .has_magic = zlib_has_magic,
                                .traits = TN_DETECTED_BY_SUFFIX,
                                .open = zlib_open,
                                .begin = zlib_begin,
                                .step = zlib_step,
                                BLOCKS};
const tn_codec tn_deflate_codec = {
    .name = "deflate", .open = raw_open, .begin = raw_begin, .step = gzip_step, BLOCKS};
