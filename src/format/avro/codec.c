#include "format/avro/codec.h"

#include <bzlib.h>
#include <libdeflate.h>
#include <limits.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "format/avro/snappy.h"

#define BZIP2_MEMORY (3700 * TN_KIB)

struct tn_avro_codec {
    const char *name;
    tn_avro_outcome (*expand)(tn_avro_expander *expander, tn_bytes stored, char *into,
                              size_t *size);
    void *(*new_state)(void);
    void (*free_state)(void *state);
};

static tn_avro_outcome judge(bool is_done, bool needs_room) {
    if (is_done)
        return TN_AVRO_EXPANDED;
    return needs_room ? TN_AVRO_NEEDS_ROOM : TN_AVRO_CORRUPT;
}

static tn_avro_outcome lack_memory(const tn_avro_expander *expander) {
    tn_record_failure(expander->cx, TN_FAILED, "out of memory for the %s codec",
                      expander->codec->name);
    return TN_AVRO_CORRUPT;
}

static void *new_inflater(void) {
    return libdeflate_alloc_decompressor();
}

static void free_inflater(void *state) {
    libdeflate_free_decompressor(state);
}

static tn_avro_outcome expand_deflate(tn_avro_expander *expander, tn_bytes stored, char *into,
                                      size_t *size) {
    enum libdeflate_result result =
        libdeflate_deflate_decompress(expander->state, stored.data, stored.size, into, *size, size);
    return judge(result == LIBDEFLATE_SUCCESS, result == LIBDEFLATE_INSUFFICIENT_SPACE);
}

static tn_avro_outcome expand_snappy(tn_avro_expander *expander, tn_bytes stored, char *into,
                                     size_t *size) {
    (void)expander;
    uint32_t checksum;
    if (stored.size < sizeof checksum)
        return TN_AVRO_CORRUPT;
    stored.size -= sizeof checksum;
    memcpy(&checksum, stored.data + stored.size, sizeof checksum);
    size_t room = *size;
    if (!tn_snappy_take_size(&stored, size))
        return TN_AVRO_CORRUPT;
    if (*size > room)
        return TN_AVRO_NEEDS_ROOM;
    if (!tn_snappy_expand(stored, into, *size))
        return TN_AVRO_CORRUPT;
    bool is_sound = libdeflate_crc32(0, into, *size) == __builtin_bswap32(checksum);
    return is_sound ? TN_AVRO_EXPANDED : TN_AVRO_BAD_CHECKSUM;
}

static void *new_zstd(void) {
    return ZSTD_createDCtx();
}

static void free_zstd(void *state) {
    ZSTD_freeDCtx(state);
}

static tn_avro_outcome expand_zstd(tn_avro_expander *expander, tn_bytes stored, char *into,
                                   size_t *size) {
    size_t result = ZSTD_decompressDCtx(expander->state, into, *size, stored.data, stored.size);
    if (!ZSTD_isError(result))
        *size = result;
    return judge(!ZSTD_isError(result), ZSTD_getErrorCode(result) == ZSTD_error_dstSize_tooSmall);
}

static tn_avro_outcome expand_bzip2(tn_avro_expander *expander, tn_bytes stored, char *into,
                                    size_t *size) {
    if (tn_charge(expander->cx, BZIP2_MEMORY) != TN_OK)
        return TN_AVRO_CORRUPT;
    unsigned used = (unsigned)tn_min(*size, UINT_MAX);
    int result = BZ2_bzBuffToBuffDecompress(into, &used, (char *)stored.data,
                                            (unsigned)tn_min(stored.size, UINT_MAX), 0, 0);
    tn_refund(expander->cx, BZIP2_MEMORY);
    *size = used;
    if (result == BZ_MEM_ERROR)
        return lack_memory(expander);
    return judge(result == BZ_OK, result == BZ_OUTBUFF_FULL);
}

/* Of its window, xz touches no more than the output fills. */
static tn_avro_outcome expand_xz(tn_avro_expander *expander, tn_bytes stored, char *into,
                                 size_t *size) {
    size_t room = *size, read = 0, used = 0;
    if (tn_charge(expander->cx, room) != TN_OK)
        return TN_AVRO_CORRUPT;
    uint64_t most_window = expander->cx->memory;
    lzma_ret result = lzma_stream_buffer_decode(&most_window, LZMA_CONCATENATED, NULL,
                                                (const uint8_t *)stored.data, &read, stored.size,
                                                (uint8_t *)into, &used, room);
    tn_refund(expander->cx, room);
    *size = used;
    if (result == LZMA_MEMLIMIT_ERROR)
        return TN_AVRO_HUGE_WINDOW;
    if (result == LZMA_MEM_ERROR)
        return lack_memory(expander);
    return judge(result == LZMA_OK, result == LZMA_BUF_ERROR);
}

static const tn_avro_codec codecs[] = {
    {"null", NULL, NULL, NULL},
    {"deflate", expand_deflate, new_inflater, free_inflater},
    {"snappy", expand_snappy, NULL, NULL},
    {"zstandard", expand_zstd, new_zstd, free_zstd},
    {"bzip2", expand_bzip2, NULL, NULL},
    {"xz", expand_xz, NULL, NULL},
};

const tn_avro_codec *tn_avro_codec_find(tn_bytes name) {
    for (size_t i = 0; i < TN_COUNT(codecs); i++)
        if (tn_bytes_equal(name, tn_bytes_of(codecs[i].name)))
            return &codecs[i];
    return NULL;
}

const char *tn_avro_codec_name(const tn_avro_codec *codec) {
    return codec->name;
}

bool tn_avro_codec_compresses(const tn_avro_codec *codec) {
    return codec->expand != NULL;
}

tn_status tn_avro_expander_init(tn_avro_expander *expander, tn_arena *arena,
                                const tn_avro_codec *codec) {
    *expander = (tn_avro_expander){.cx = arena->cx, .codec = codec};
    if (!codec->new_state)
        return TN_OK;
    expander->state = codec->new_state();
    if (!expander->state) {
        lack_memory(expander);
        return TN_FAILED;
    }
    return tn_arena_defer(arena, codec->free_state, expander->state);
}

tn_avro_outcome tn_avro_expand(tn_avro_expander *expander, tn_bytes stored, char *into,
                               size_t *size) {
    return expander->codec->expand(expander, stored, into, size);
}
