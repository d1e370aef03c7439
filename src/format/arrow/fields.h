/* What the files behind import.h share. */
#pragma once

#include "format/arrow/import.h"

typedef enum tn_arrow_layout {
    TN_ARROW_REFUSED,
    TN_ARROW_NULL,
    TN_ARROW_BOOLEAN,
    TN_ARROW_SIGNED, /* dates of 32 bits, times and timestamps too */
    TN_ARROW_UNSIGNED,
    TN_ARROW_REAL,
    TN_ARROW_DECIMAL,
    TN_ARROW_DATE64,
    TN_ARROW_DURATION,
    TN_ARROW_INTERVAL, /* its width tells the three kinds apart */
    TN_ARROW_FIXED_BYTES,
    TN_ARROW_BYTES,
    TN_ARROW_BYTES_VIEW,
    TN_ARROW_STRUCT,
    TN_ARROW_FIXED_LIST,
    TN_ARROW_LIST, /* a map is a list of structs */
    TN_ARROW_LIST_VIEW,
    TN_ARROW_DICTIONARY, /* its one child is the dictionary */
    TN_ARROW_RUNS,
} tn_arrow_layout;

struct tn_arrow_field {
    tn_arrow_layout layout;
    size_t width;     /* the bytes of a value, an offset or an index; the items of a fixed list */
    bool is_unsigned; /* of an index, or of a decimal */
    int scale;        /* of a decimal or a duration, as stored */
    tn_type type;
    const char *source, *column; /* for messages */
    const char *refusal;         /* names a type within it that tenon lacks, or NULL */
    tn_arrow_field *children;
    size_t child_count;
};

/* Some rows of an array, counted from its offset: a range, or else those that `at` lists. There, a
 * negative number stands for a NULL. */
typedef struct tn_arrow_rows {
    size_t first, count;
    const int64_t *at;
} tn_arrow_rows;

static inline int64_t tn_arrow_row(tn_arrow_rows rows, size_t i) {
    return rows.at ? rows.at[i] : (int64_t)(rows.first + i);
}

/* A signed integer of 1, 2, 4 or 8 bytes. */
static inline int64_t tn_arrow_load(const void *buffer, size_t width, size_t index) {
    union {
        int8_t tiny;
        int16_t small;
        int32_t medium;
        int64_t large;
    } value;
    const char *at = (const char *)buffer + index * width;
    switch (width) {
    case 1: return memcpy(&value, at, 1), (int64_t)value.tiny;
    case 2: return memcpy(&value, at, 2), value.small;
    case 4: return memcpy(&value, at, 4), value.medium;
    default: return memcpy(&value, at, 8), value.large;
    }
}

static inline uint64_t tn_arrow_load_unsigned(const void *buffer, size_t width, size_t index) {
    return (uint64_t)tn_arrow_load(buffer, width, index) & UINT64_MAX >> (64 - 8 * width);
}

/* Fails the run, and names the input and the column. */
#define tn_arrow_fail(cx, field, format, ...)                                                      \
    tn_fail(cx, "%s: column %s " format, (field)->source,                                          \
            tn_show(tn_bytes_of((field)->column)).text, __VA_ARGS__)

#define tn_arrow_malformed(cx, field, what) tn_arrow_fail(cx, field, "is not valid Arrow: %s", what)

/* These two fill in a vector that has its type, count and validity. */

/* import_numbers.c: booleans, numbers, instants and intervals. */
TN_MUST_USE tn_status tn_arrow_import_numbers(const tn_arrow_field *field,
                                              const struct ArrowArray *array, tn_arrow_rows rows,
                                              tn_arena *arena, tn_vector *vector);

/* import_bytes.c: text and binary. */
TN_MUST_USE tn_status tn_arrow_import_bytes(const tn_arrow_field *field,
                                            const struct ArrowArray *array, tn_arrow_rows rows,
                                            tn_arena *arena, tn_vector *vector);
