/* Hadoop's partitioners and comparators: which reducer gets a key, and in what order. */
#pragma once

#include "base/buffer.h"

/* One `-kF[.C][nr][,F[.C][nr]]`. Fields and characters count from 1, and an end of 0 is open. */
typedef struct tn_key_range {
    size_t first_field, first_char, last_field, last_char;
    bool is_numeric, is_reversed;
} tn_key_range;

typedef struct tn_key_fields {
    tn_bytes separator;
    tn_key_range *ranges;
    size_t count;
} tn_key_fields;

/* Adds the ranges of options such as `-k1,1 -k2,2nr`. `setting` is for the message. */
TN_MUST_USE tn_status tn_key_fields_parse(tn_key_fields *fields, tn_arena *arena,
                                          const char *setting, const char *options);

/* The hashes of HashPartitioner and of KeyFieldBasedPartitioner, of 31 bits. */
uint32_t tn_hash_as_text(tn_bytes key);
uint32_t tn_key_fields_hash(const tn_key_fields *fields, tn_bytes key, tn_buffer *scratch);

/* Appends bytes that sort as KeyFieldBasedComparator sorts the key. */
void tn_key_fields_encode(const tn_key_fields *fields, tn_bytes key, tn_buffer *out);

/* Appends bytes that sort as `text` does, whatever is appended after them. */
void tn_encode_delimited(tn_bytes text, tn_buffer *out);
