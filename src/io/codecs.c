#include "io/codecs.h"

#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
/* For the allocator hook, which zstd does not call stable. Without it, malloc would keep a freed
 * window resident in each thread's heap, past the cap. */
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>
#include <zstd_errors.h>

static void advance(tn_decoding *d, size_t in_left, size_t out_left) {
    d->in = tn_bytes_after(d->in, d->in.size - in_left);
    d->out += d->out_size - out_left;
    d->out_size = out_left;
}

/* The libraries allocate from the budget, each block headed by its size. A window that would leave
 * too little for the run is refused without a message, so that the caller can name the file. */
enum { BLOCK_HEAD = 16 };

static void *take(void *decoding, size_t size) {
    tn_decoding *d = decoding;
    tn_context *cx = d->arena->cx;
    if (size + TN_LEAST_MEMORY * 3 / 8 > cx->memory)
        return NULL;
    size_t *block = tn_alloc(cx, size + BLOCK_HEAD);
    if (!block)
        return NULL;
    *block = size + BLOCK_HEAD;
    d->held += *block;
    d->most_held = tn_max(d->most_held, d->held);
    return (char *)block + BLOCK_HEAD;
}

static void give_back(void *decoding, void *memory) {
    tn_decoding *d = decoding;
    if (!memory)
        return;
    size_t *block = (size_t *)((char *)memory - BLOCK_HEAD);
    d->held -= *block;
    tn_free(d->arena->cx, block, *block);
}

/* zlib, which is Hadoop's default codec */

/* Only at the default level. The headers of the others could start a text. */
static bool zlib_has_magic(tn_bytes start) {
    return tn_bytes_start_with(start, tn_bytes_of("x\x9c"));
}

static void *zlib_take(void *decoding, unsigned count, unsigned size) {
    return take(decoding, (size_t)count * size);
}

static void zlib_release(void *state) {
    inflateEnd(state);
}

static tn_status zlib_open_as(tn_decoding *d, int window_bits) {
    z_stream *z;
    TN_NEW(z, d->arena, 1);
    *z = (z_stream){.zalloc = zlib_take, .zfree = give_back, .opaque = d};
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
    advance(d, z->avail_in, z->avail_out);
    if (result == Z_OK || result == Z_BUF_ERROR)
        return TN_DECODED_SOME;
    if (result == Z_STREAM_END)
        return TN_DECODED_MEMBER;
    return result == Z_MEM_ERROR ? TN_DECODED_NO_MEMORY : TN_DECODED_CORRUPT;
}

/* gzip */

static bool gzip_has_magic(tn_bytes start) {
    return tn_bytes_start_with(start, tn_bytes_of("\x1f\x8b"));
}

#ifndef TN_STANDALONE
#include <isa-l/igzip_lib.h>

typedef struct {
    struct inflate_state inflater;
    struct isal_gzip_header header;
    bool has_header;
} gzip_state;

static tn_status gzip_open(tn_decoding *d) {
    d->state = tn_arena_alloc(d->arena, sizeof(gzip_state));
    return d->state ? TN_OK : TN_FAILED;
}

static tn_decoded gzip_begin(tn_decoding *d) {
    gzip_state *gzip = d->state;
    isal_inflate_init(&gzip->inflater);
    gzip->inflater.crc_flag = ISAL_GZIP_NO_HDR_VER;
    gzip->header = (struct isal_gzip_header){0};
    gzip->has_header = false;
    return TN_DECODED_SOME;
}

static tn_decoded gzip_step(tn_decoding *d) {
    gzip_state *gzip = d->state;
    struct inflate_state *z = &gzip->inflater;
    z->next_in = (uint8_t *)d->in.data;
    z->avail_in = (uint32_t)d->in.size;
    z->next_out = (uint8_t *)d->out;
    z->avail_out = (uint32_t)d->out_size;
    int result = gzip->has_header ? ISAL_DECOMP_OK : isal_read_gzip_header(z, &gzip->header);
    gzip->has_header = result == ISAL_DECOMP_OK;
    if (gzip->has_header)
        result = isal_inflate(z);
    advance(d, z->avail_in, z->avail_out);
    if (result < 0)
        return result == ISAL_INCORRECT_CHECKSUM ? TN_DECODED_BAD_CHECKSUM : TN_DECODED_CORRUPT;
    return z->block_state == ISAL_BLOCK_FINISH ? TN_DECODED_MEMBER : TN_DECODED_SOME;
}

#else /* Debian has no static ISA-L, so the static library uses the slower zlib. */
#define gzip_begin zlib_begin
#define gzip_step zlib_step

static tn_status gzip_open(tn_decoding *d) {
    enum { GZIP_ONLY = 16 };
    return zlib_open_as(d, MAX_WBITS + GZIP_ONLY);
}
#endif

/* zstd */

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
    d->state = ZSTD_createDCtx_advanced((ZSTD_customMem){take, give_back, d});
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
    advance(d, in.size - in.pos, out.size - out.pos);
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error: return result ? TN_DECODED_SOME : TN_DECODED_MEMBER;
    case ZSTD_error_checksum_wrong: return TN_DECODED_BAD_CHECKSUM;
    case ZSTD_error_frameParameter_windowTooLarge:
    case ZSTD_error_memory_allocation: return TN_DECODED_NO_MEMORY;
    default: return TN_DECODED_CORRUPT;
    }
}

/* bzip2 */

/* "BZh9" alone could start a text, so the mark of a block, or of the end, must follow. */
static bool bzip2_has_magic(tn_bytes start) {
    return start.size >= 10 && memcmp(start.data, "BZh", 3) == 0 &&
           (memcmp(start.data + 4, "1AY&SY", 6) == 0 ||
            memcmp(start.data + 4, "\x17\x72\x45\x38\x50\x90", 6) == 0);
}

static void *bzip2_take(void *decoding, int count, int size) {
    return take(decoding, (size_t)count * (size_t)size);
}

static void bzip2_release(void *state) {
    BZ2_bzDecompressEnd(state);
}

static tn_status bzip2_open(tn_decoding *d) {
    bz_stream *z;
    TN_NEW(z, d->arena, 1);
    *z = (bz_stream){.bzalloc = bzip2_take, .bzfree = give_back, .opaque = d};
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
    advance(d, z->avail_in, z->avail_out);
    switch (result) {
    case BZ_OK: return TN_DECODED_SOME;
    case BZ_STREAM_END: return TN_DECODED_MEMBER;
    case BZ_MEM_ERROR: return TN_DECODED_NO_MEMORY;
    default: return TN_DECODED_CORRUPT;
    }
}

/* xz */

static bool xz_has_magic(tn_bytes start) {
    return tn_bytes_start_with(start, (tn_bytes){"\3757zXZ\0", 6});
}

static void *xz_take(void *decoding, size_t count, size_t size) {
    return take(decoding, count * size);
}

static void xz_release(void *state) {
    lzma_end(state);
}

static tn_status xz_open(tn_decoding *d) {
    lzma_stream *z;
    lzma_allocator *allocator;
    TN_NEW(z, d->arena, 1);
    TN_NEW(allocator, d->arena, 1);
    *allocator = (lzma_allocator){xz_take, give_back, d};
    z->allocator = allocator;
    d->state = z;
    return tn_arena_defer(d->arena, xz_release, z);
}

static tn_decoded xz_begin(tn_decoding *d) {
    lzma_ret result = lzma_stream_decoder(d->state, UINT64_MAX, 0);
    return result == LZMA_OK ? TN_DECODED_SOME : TN_DECODED_NO_MEMORY;
}

static tn_decoded xz_step(tn_decoding *d) {
    lzma_stream *z = d->state;
    z->next_in = (const uint8_t *)d->in.data;
    z->avail_in = d->in.size;
    z->next_out = (uint8_t *)d->out;
    z->avail_out = d->out_size;
    lzma_ret result = lzma_code(z, LZMA_RUN);
    advance(d, z->avail_in, z->avail_out);
    switch (result) {
    case LZMA_OK:
    case LZMA_BUF_ERROR: return TN_DECODED_SOME;
    case LZMA_STREAM_END: return TN_DECODED_MEMBER;
    case LZMA_MEM_ERROR: return TN_DECODED_NO_MEMORY;
    default: return TN_DECODED_CORRUPT;
    }
}

static const tn_codec codecs[] = {
    {"gzip", {".gz", ".gzip"}, gzip_has_magic, TN_PADDED, gzip_open, gzip_begin, gzip_step},
    {"zstd", {".zst", ".zstd"}, zstd_has_magic, 0, zstd_open, zstd_begin, zstd_step},
    {"bzip2", {".bz2"}, bzip2_has_magic, 0, bzip2_open, bzip2_begin, bzip2_step},
    {"xz", {".xz"}, xz_has_magic, TN_PADDED, xz_open, xz_begin, xz_step},
    {"zlib", {".deflate"}, zlib_has_magic, TN_TOLD_BY_SUFFIX, zlib_open, zlib_begin, zlib_step},
};

const tn_codec *tn_codec_of_magic(tn_bytes start) {
    for (size_t i = 0; i < TN_COUNT(codecs); i++)
        if (codecs[i].has_magic(start))
            return &codecs[i];
    return NULL;
}

const tn_codec *tn_codec_of_path(const char *path) {
    for (size_t i = 0; i < TN_COUNT(codecs); i++)
        for (size_t s = 0; s < TN_COUNT(codecs[i].suffixes) && codecs[i].suffixes[s]; s++)
            if (tn_has_suffix(tn_bytes_of(path), codecs[i].suffixes[s]))
                return &codecs[i];
    return NULL;
}
