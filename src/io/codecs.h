/* The table of codecs that inputs may be compressed with, each a thin cover over its library. */
#pragma once

#include "base/arena.h"
#include "base/bytes.h"

/* The decompression of one file. A step advances `in` and `out` past what it used. */
typedef struct tn_decoding {
    tn_arena *arena;
    void *state; /* the codec's own */
    tn_bytes in;
    char *out;
    size_t out_size;
    size_t held, most_held; /* bytes that the library has allocated */
} tn_decoding;

typedef enum tn_decoded {
    TN_DECODED_SOME,
    TN_DECODED_MEMBER, /* to its end; another may follow */
    TN_DECODED_CORRUPT,
    TN_DECODED_BAD_CHECKSUM,
    TN_DECODED_NO_MEMORY, /* its window does not fit */
} tn_decoded;

enum {
    TN_PADDED = 1,         /* zero bytes may follow a member */
    TN_TOLD_BY_SUFFIX = 2, /* some of its files have no magic to speak of */
};

typedef struct tn_codec {
    const char *name;
    const char *suffixes[2];
    bool (*has_magic)(tn_bytes start);
    unsigned traits;
    /* Makes `state` in the decoding's arena. */
    tn_status (*open)(tn_decoding *decoding);
    /* Comes before each member's steps. */
    tn_decoded (*begin)(tn_decoding *decoding);
    tn_decoded (*step)(tn_decoding *decoding);
} tn_codec;

/* Enough of a file's start to tell any codec by. */
enum { TN_CODEC_MAGIC_SIZE = 10 };

/* These give NULL if there is none. */
const tn_codec *tn_codec_of_magic(tn_bytes start);
const tn_codec *tn_codec_of_path(const char *path);
