/* The table of compression codecs. A codec may decode streams (compressed input files), and may
 * compress and decompress whole blocks (Avro blocks, Parquet pages, ORC chunks, output pieces). */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"

typedef enum tn_compression {
    TN_UNCOMPRESSED,
    TN_CODEC_GZIP,
    TN_CODEC_ZSTD,
    TN_CODEC_BZIP2,
    TN_CODEC_ZLIB,       /* deflate in zlib's wrapper */
    TN_CODEC_XZ,         /* decompresses only */
    TN_CODEC_DEFLATE,    /* raw: Avro's "deflate", ORC's ZLIB and zip's members */
    TN_CODEC_SNAPPY,     /* raw */
    TN_CODEC_LZ4,        /* raw: Parquet's LZ4_RAW and ORC's LZ4 */
    TN_CODEC_HADOOP_LZ4, /* Parquet's LZ4. Also reads the raw blocks and frames of old writers */
    TN_CODEC_BROTLI,
    TN_CODEC_LZO,         /* raw LZO1X, as in ORC; decompresses only */
    TN_CODEC_HADOOP_LZO,  /* Parquet's LZO; decompresses only */
    TN_CODEC_SNAPPY_FILE, /* Hadoop's .snappy */
    TN_CODEC_LZ4_FILE,    /* Hadoop's .lz4 */
    TN_CODEC_LZ4_FRAME,   /* the lz4 command's; streams only */
    TN_CODEC_COUNT,
} tn_compression;

typedef enum tn_decoded {
    TN_DECODED_SOME,       /* streams only: there is more */
    TN_DECODED_MEMBER,     /* a whole block, or a stream's member; another may follow that */
    TN_DECODED_NEEDS_ROOM, /* blocks only */
    TN_DECODED_CORRUPT,
    TN_DECODED_BAD_CHECKSUM,
    TN_DECODED_NO_MEMORY, /* its window does not fit */
} tn_decoded;

/* What a library has allocated from the budget. */
typedef struct tn_codec_heap {
    tn_context *cx;
    size_t held, most_held;
} tn_codec_heap;

/* The decompression of one stream. A step advances `in` and `out` past what it used. */
typedef struct tn_decoding {
    tn_arena *arena;
    tn_codec_heap heap;
    void *state; /* the codec's own */
    tn_bytes in;
    char *out;
    size_t out_size;
} tn_decoding;

typedef struct tn_coder tn_coder;

enum {
    TN_PADDED = 1,             /* zero bytes may follow a member */
    TN_DETECTED_BY_SUFFIX = 2, /* some of its files have no magic to speak of */
    TN_HADOOP_BLOCKS = 4,      /* its magic is a guess, which a suffix overrides */
};

typedef struct tn_codec {
    const char *name;

    /* Streams. These are all zero if the codec has only blocks. */
    const char *suffixes[2];
    bool (*has_magic)(tn_bytes start);
    unsigned traits;
    tn_status (*open)(tn_decoding *decoding);   /* makes `state` in the decoding's arena */
    tn_decoded (*begin)(tn_decoding *decoding); /* comes before each member's steps */
    tn_decoded (*step)(tn_decoding *decoding);

    /* Blocks. Call these through a tn_coder. `compress` is NULL if the codec cannot. */
    tn_decoded (*decompress)(tn_coder *coder, tn_bytes stored, char *into, size_t *size);
    tn_status (*compress)(tn_coder *coder, tn_bytes plain, tn_buffer *out);
    /* What one coder takes from the budget to compress blocks of up to 1 MB. */
    size_t compress_memory;
} tn_codec;

const tn_codec *tn_codec_get(tn_compression compression);

/* Enough of a file's start to detect any codec by. */
enum { TN_CODEC_MAGIC_SIZE = 11 };

/* These find stream codecs, and give NULL if there is none. */
const tn_codec *tn_codec_of_magic(tn_bytes start);
const tn_codec *tn_codec_of_path(const char *path);

/* One thread's state for the blocks of one codec. It lives as long as `arena`, and allocates a
 * library's state at the first call that needs it. TN_UNCOMPRESSED copies. */
TN_MUST_USE tn_status tn_coder_new(tn_arena *arena, tn_compression compression, tn_coder **coder);

/* Makes a new coder compress at about its codec's usual level instead of its fastest. It then takes
 * up to twice the memory, or for Brotli up to 1/32 of the cap. */
void tn_coder_make_thorough(tn_coder *coder);

/* Decompresses one block, and gives TN_DECODED_MEMBER if it could. `*size` comes as the room at
 * `into`. It leaves as the bytes used or, with TN_DECODED_NEEDS_ROOM, as the bytes needed if the
 * codec knows them. The caller reports any other result, since it knows the file.
 * REQUIRES: TN_SLACK bytes may be read after `stored`, and overwritten after the room. */
tn_decoded tn_block_decompress(tn_coder *coder, tn_bytes stored, char *into, size_t *size);

/* Appends one block. REQUIRES: the codec has `compress`, and `plain` is below 2 GB. */
TN_MUST_USE tn_status tn_block_compress(tn_coder *coder, tn_bytes plain, tn_buffer *out);
