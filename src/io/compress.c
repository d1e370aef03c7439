#include "io/compress.h"

#include <bzlib.h>
#include <libdeflate.h>
#include <strings.h>
#include <zlib.h>
#include <zstd.h>

#include "base/bytes.h"

/* Longer input is cut into members of this size, which bounds a library's own memory. */
#define MOST_MEMBER (512 * TN_KIB)

/* On rows, level 3 takes nearly twice as long and saves a few percent. */
enum { GZIP_LEVEL = 1, ZSTD_LEVEL = 1 };
enum { BZIP2_LEVEL = 3 }; /* blocks of 300 KB, which hold a usual piece */

struct tn_compressor {
    tn_context *cx;
    tn_compression compression;
    struct libdeflate_compressor *gzip;
    ZSTD_CCtx *zstd;
    z_stream zlib;
};

size_t tn_compression_memory(tn_compression compression) {
    static const size_t kilobytes[] = {0, 768, 768, 2800, 300};
    return kilobytes[compression] * TN_KIB;
}

const char *tn_compression_suffix(tn_compression compression) {
    static const char *const suffixes[] = {"", ".gz", ".zst", ".bz2", ".deflate"};
    return suffixes[compression];
}

tn_compression tn_compression_of_name(const char *name) {
    const char *suffix = strrchr(name, '.');
    for (tn_compression c = TN_GZIP_OUTPUT; suffix && c <= TN_ZSTD_OUTPUT; c++)
        if (strcasecmp(suffix, tn_compression_suffix(c)) == 0)
            return c;
    return TN_UNCOMPRESSED;
}

static void release(void *self) {
    tn_compressor *compressor = self;
    libdeflate_free_compressor(compressor->gzip);
    ZSTD_freeCCtx(compressor->zstd);
    deflateEnd(&compressor->zlib);
    tn_refund(compressor->cx, tn_compression_memory(compressor->compression));
}

tn_status tn_compressor_new(tn_arena *arena, tn_compression compression, tn_compressor **result) {
    *result = NULL;
    if (compression == TN_UNCOMPRESSED)
        return TN_OK;
    tn_compressor *compressor;
    TN_NEW(compressor, arena, 1);
    *compressor = (tn_compressor){.cx = arena->cx, .compression = compression};
    TN_TRY(tn_charge(arena->cx, tn_compression_memory(compression)));
    TN_TRY(tn_arena_defer(arena, release, compressor));
    if (compression == TN_GZIP_OUTPUT) {
        compressor->gzip = libdeflate_alloc_compressor(GZIP_LEVEL);
    } else if (compression == TN_ZSTD_OUTPUT && (compressor->zstd = ZSTD_createCCtx())) {
        ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
        ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_checksumFlag, 1);
    } else if (compression == TN_ZLIB_OUTPUT) {
        deflateInit(&compressor->zlib, GZIP_LEVEL);
    }
    *result = compressor;
    return compressor->gzip || compressor->zstd || compressor->zlib.state ||
                   compression == TN_BZIP2_OUTPUT
               ? TN_OK
               : tn_fail(arena->cx, "out of memory: cannot start a compressor");
}

static tn_status add_bzip2_stream(tn_bytes bytes, tn_buffer *out) {
    unsigned size = (unsigned)(bytes.size + bytes.size / 100 + 600);
    char *room = tn_buffer_room(out, size);
    if (!room || BZ2_bzBuffToBuffCompress(room, &size, (char *)bytes.data, (unsigned)bytes.size,
                                          BZIP2_LEVEL, 0, 0) != BZ_OK)
        return tn_fail(out->cx, "out of memory: cannot compress");
    out->size += size;
    return TN_OK;
}

static tn_status add_to_zlib_stream(z_stream *z, tn_bytes bytes, int flush, tn_buffer *out) {
    enum { STEP = 64 * TN_KIB };
    z->next_in = (uint8_t *)bytes.data;
    z->avail_in = (unsigned)bytes.size;
    do {
        if (!(z->next_out = (uint8_t *)tn_buffer_room(out, STEP)))
            return TN_FAILED;
        z->avail_out = STEP;
        deflate(z, flush);
        out->size += STEP - z->avail_out;
    } while (!z->avail_out);
    return TN_OK;
}

static tn_status add_member(tn_compressor *compressor, tn_bytes bytes, tn_buffer *out) {
    if (compressor->compression == TN_ZLIB_OUTPUT)
        return add_to_zlib_stream(&compressor->zlib, bytes, Z_NO_FLUSH, out);
    if (compressor->compression == TN_BZIP2_OUTPUT)
        return add_bzip2_stream(bytes, out);
    size_t most = compressor->gzip ? libdeflate_gzip_compress_bound(compressor->gzip, bytes.size)
                                   : ZSTD_compressBound(bytes.size);
    char *room = tn_buffer_room(out, most);
    if (!room)
        return TN_FAILED;
    if (compressor->gzip) {
        out->size += libdeflate_gzip_compress(compressor->gzip, bytes.data, bytes.size, room, most);
        return TN_OK;
    }
    size_t size = ZSTD_compress2(compressor->zstd, room, most, bytes.data, bytes.size);
    if (ZSTD_isError(size))
        return tn_fail(compressor->cx, "cannot compress: %s", ZSTD_getErrorName(size));
    out->size += size;
    return TN_OK;
}

tn_status tn_compress(tn_compressor *compressor, tn_bytes bytes, tn_buffer *out) {
    do {
        size_t size = tn_min(bytes.size, MOST_MEMBER);
        TN_TRY(add_member(compressor, (tn_bytes){bytes.data, size}, out));
        bytes = tn_bytes_after(bytes, size);
    } while (bytes.size);
    return TN_OK;
}

tn_status tn_compress_end(tn_compressor *compressor, tn_buffer *out) {
    return compressor->compression == TN_ZLIB_OUTPUT
               ? add_to_zlib_stream(&compressor->zlib, TN_NOTHING, Z_FINISH, out)
               : TN_OK;
}
