/* One cell of a table. Each value carries its kind, so that a JSON field or an Avro union can
 * differ from row to row, and so that operators move them without knowing their column's type. */
#pragma once

#include "base/bytes.h"

typedef enum tn_kind {
    TN_NULL, /* a zeroed value is NULL */

    /* Held in `integer` or `real`. */
    TN_BOOLEAN,
    TN_INTEGER,
    TN_DECIMAL, /* integer / 10^scale */
    TN_DOUBLE,
    TN_FLOAT,           /* held as a double; prints as the float that it was */
    TN_DATE,            /* days since 1970 */
    TN_TIME,            /* integer / 10^scale seconds since midnight */
    TN_TIMESTAMP,       /* integer / 10^scale seconds since 1970, in UTC */
    TN_LOCAL_TIMESTAMP, /* the same, in no zone */

    /* Held in `data` and `size`. */
    TN_TEXT,   /* untyped: its use decides how it is read */
    TN_STRING, /* text and nothing else; its surrounding whitespace counts */
    TN_BINARY,
    TN_WIDE_DECIMAL, /* a decimal past 64 bits: a little-endian __int128, then a byte of scale */
    TN_JSON_NUMBER,  /* untyped text that matches by value, and is a number in JSON output */
    TN_JSON_BOOLEAN, /* untyped text that is true or false in JSON output */
    TN_NESTED,       /* an object or an array, as compact JSON */
    TN_SPAN,         /* neighbouring fields, already written as the output wants them */
    TN_FAULT,        /* the message of an error that is raised only if this value is used */

    /* Only as types. A list, a struct or a map that is held in one cell is a TN_NESTED. */
    TN_ANY, /* the kind differs by row */
    TN_LIST,
    TN_STRUCT,
    TN_MAP,
} tn_kind;

/* `data` always points into memory from the budget, so the `padded` calls may read it. */
typedef struct tn_value {
    union {
        int64_t integer;
        double real;
        const char *data;
    };
    uint32_t size;
    uint16_t kind;  /* a tn_kind */
    uint16_t scale; /* with `data`: the size of a reading, which data/reading.h describes */
} tn_value;

static inline bool tn_kind_has_bytes(tn_kind kind) {
    return kind >= TN_TEXT;
}

static inline bool tn_kind_is_untyped(tn_kind kind) {
    return kind == TN_TEXT || kind == TN_JSON_NUMBER || kind == TN_JSON_BOOLEAN;
}

static inline bool tn_kind_is_text(tn_kind kind) {
    return tn_kind_is_untyped(kind) || kind == TN_STRING;
}

/* NULL, or a boolean, a number, a date or a time. */
static inline bool tn_kind_is_scalar(tn_kind kind) {
    return !tn_kind_has_bytes(kind) || kind == TN_WIDE_DECIMAL;
}

/* As two whole words, since the compiler would otherwise mask each field into place. */
static inline tn_value tn_value_of_bytes(tn_kind kind, tn_bytes bytes) {
    union {
        uint64_t words[2];
        tn_value value;
    } made = {{(uintptr_t)bytes.data, (uint32_t)bytes.size | (uint64_t)kind << 32}};
    return made.value;
}

static inline tn_value tn_value_of_integer(int64_t integer) {
    return (tn_value){.integer = integer, .kind = TN_INTEGER};
}

static inline tn_value tn_value_of_boolean(bool truth) {
    return (tn_value){.integer = truth, .kind = TN_BOOLEAN};
}

static inline tn_bytes tn_value_bytes(const tn_value *value) {
    return (tn_bytes){value->data, value->size};
}

/* The bytes to copy of a value that has any. */
static inline size_t tn_value_extent(const tn_value *value) {
    return (size_t)value->size + value->scale;
}

/* Fails the run with the message of a TN_FAULT. */
static inline tn_status tn_raise(tn_context *cx, const tn_value *fault) {
    return tn_fail(cx, "%.*s", (int)fault->size, fault->data);
}
