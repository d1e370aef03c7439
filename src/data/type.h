/* The types of columns and expressions. A type is copied by value, and borrows its fields, which
 * live as long as the arena of the plan or file that made them. */
#pragma once

#include "base/text.h"
#include "data/value.h"

enum { TN_UNKNOWN_SCALE = -1 };

/* What a file declared beyond the kind, so that a column that is only passed on is written as it
 * was read. It changes neither the layout nor the meaning of values, and computed ones have none.
 */
typedef enum tn_subtype {
    TN_PLAIN,
    TN_INT8, /* these are of a TN_INTEGER */
    TN_INT16,
    TN_INT32,
    TN_UINT8,
    TN_UINT16,
    TN_UINT32,
    TN_UINT64,    /* of a DECIMAL(20,0) */
    TN_FIXED,     /* of a TN_BINARY whose values all have `precision` bytes */
    TN_UUID,      /* of a TN_STRING, in the form with hyphens */
    TN_ENUM,      /* of a TN_STRING */
    TN_JSON_TEXT, /* of a TN_STRING */
    TN_CHAR,      /* of a TN_STRING of `precision` characters, held without its padding */
    TN_VARCHAR,   /* of a TN_STRING of at most `precision` characters */
} tn_subtype;

/* A TN_DECIMAL column may hold integers, decimals and wide decimals, and a computed TN_INTEGER
 * column wide ones. A TN_TEXT column from JSON may also hold the JSON kinds and TN_NESTED, which as
 * a type is JSON of no known structure. */
typedef struct tn_type {
    tn_kind kind;
    int precision;    /* of a decimal; 0 if not declared */
    int scale;        /* of a decimal, or TN_UNKNOWN_SCALE; of a time, the digits of its fraction */
    uint16_t subtype; /* a tn_subtype */
    uint16_t field_count;
    const struct tn_type_field
        *fields; /* a list's item, a map's key and value, or a struct's fields */
} tn_type;

typedef struct tn_type_field {
    const char *name;
    tn_type type;
    bool is_required;        /* declared never to be NULL */
    const char *struct_name; /* of the struct that holds it, in a format that names those */
} tn_type_field;

enum { TN_MAP_KEYS, TN_MAP_VALUES };

#define TN_NO_FIELD SIZE_MAX

static inline bool tn_kind_has_fields(tn_kind kind) {
    return kind >= TN_LIST;
}

/* Whether a cell of this type is a TN_NESTED. */
static inline bool tn_kind_is_nested(tn_kind kind) {
    return kind == TN_NESTED || tn_kind_has_fields(kind);
}

/* Without its subtype. */
static inline tn_type tn_type_plain(tn_type type) {
    type.precision = type.subtype == TN_FIXED || type.kind == TN_STRING ? 0 : type.precision;
    type.subtype = TN_PLAIN;
    return type;
}

TN_MUST_USE tn_status tn_type_list(tn_arena *arena, tn_type item, tn_type *list);
TN_MUST_USE tn_status tn_type_map(tn_arena *arena, tn_type key, tn_type value, tn_type *map);

/* Copies the fields and their names. Refuses more than TN_MOST_COLUMNS. */
TN_MUST_USE tn_status tn_type_struct(tn_arena *arena, const tn_type_field *fields, size_t count,
                                     tn_type *type);

/* Points a type at a deep copy of its fields. */
TN_MUST_USE tn_status tn_type_keep(tn_type *type, tn_arena *arena);

/* A struct's field of that name, in any letter case; an exact match wins. */
size_t tn_type_find_field(tn_type type, tn_bytes name);

/* Subtypes and `is_required` do not count. */
bool tn_type_equal(tn_type a, tn_type b);

/* As tn_type_equal, but subtypes and `is_required` must match too. */
bool tn_type_identical(tn_type a, tn_type b);

/* Reads a SQL type such as BIGINT or DECIMAL(6,1). */
TN_MUST_USE tn_status tn_type_parse(tn_context *cx, tn_bytes name, tn_type *type);

/* As tn_type_parse, but records no failure, so that the caller can word its own. */
bool tn_type_find(tn_bytes name, tn_type *type);

/* Appends its name in SQL, such as STRUCT(a BIGINT, b VARCHAR[]). */
void tn_type_print(tn_type type, tn_buffer *out);

/* The same for a message, cut short if it is long. */
tn_shown tn_type_name(tn_type type);

#define TN_TYPE_NAMES                                                                              \
    "VARCHAR, BIGINT, DECIMAL(p,s) of up to 38 digits, DOUBLE, FLOAT, BOOLEAN, DATE, TIME, "       \
    "TIMESTAMP, TIMESTAMPTZ or BLOB"
