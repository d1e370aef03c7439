/* The codecs of a container's blocks. Each block is compressed whole, on its own. */
#pragma once

#include "base/buffer.h"

typedef struct tn_avro_codec tn_avro_codec;

/* By its name in a file's header. NULL if there is none such. */
const tn_avro_codec *tn_avro_codec_find(tn_bytes name);
const char *tn_avro_codec_name(const tn_avro_codec *codec);
bool tn_avro_codec_compresses(const tn_avro_codec *codec);

typedef enum tn_avro_outcome {
    TN_AVRO_EXPANDED,
    TN_AVRO_NEEDS_ROOM,
    TN_AVRO_CORRUPT, /* or the run has failed */
    TN_AVRO_BAD_CHECKSUM,
    TN_AVRO_HUGE_WINDOW,
} tn_avro_outcome;

/* One thread's means to decompress. */
typedef struct tn_avro_expander {
    tn_context *cx;
    const tn_avro_codec *codec;
    void *state;
} tn_avro_expander;

TN_MUST_USE tn_status tn_avro_expander_init(tn_avro_expander *expander, tn_arena *arena,
                                            const tn_avro_codec *codec);

/* `*size` comes as the room at `into`. It leaves as the bytes used or, when the room was too small,
 * as the bytes needed if the codec knows them. */
tn_avro_outcome tn_avro_expand(tn_avro_expander *expander, tn_bytes stored, char *into,
                               size_t *size);
