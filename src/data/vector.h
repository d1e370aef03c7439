/* A vector holds one column of a batch. A vector is a small descriptor that is copied by value, and
 * borrows its arrays. Only the code that made it writes to them. All of them are padded, as memory
 * from the budget is.
 *
 * Flat vectors, by the layout of their type:
 *
 *   TN_LAYOUT_BOOLEAN  `booleans`, a byte of 0 or 1 for each row
 *   TN_LAYOUT_INTEGER  `integers`, or `wides` if `is_wide`: integers, the digits of decimals at
 *                      the type's scale, days, and times in units of 10^-scale seconds. Use wides
 *                      only where 64 bits may not do, whatever the precision.
 *   TN_LAYOUT_REAL     `reals`, for FLOAT too
 *   TN_LAYOUT_VIEW     `cells` of the type's kind, which point at the bytes where they lie
 *   TN_LAYOUT_LIST     `offsets`: row i has the items from offsets[i] up to offsets[i + 1] of its
 *                      child, or of a map's two. A NULL row has none. offsets[0] need not be 0.
 *   TN_LAYOUT_STRUCT   a child for each field, with a row for each row, NULL where the struct is.
 *                      A field that no one asked for may be a constant NULL.
 *
 * A NULL row holds any number, or a zeroed cell. Children have any encoding. Bitmaps, offsets and
 * 64-bit arrays are laid out as in Arrow; narrower numbers are widened as they are decoded, so that
 * each operation needs one kernel. */
#pragma once

#include "data/decimal.h"
#include "data/type.h"

typedef enum tn_encoding {
    TN_VARIANT,    /* `cells`, each with its own kind: untyped text, JSON, faults and spans */
    TN_FLAT,       /* see above */
    TN_CONSTANT,   /* `constant` in every row */
    TN_DICTIONARY, /* row i is row indices[i] of `entries` */
} tn_encoding;

typedef enum tn_vector_layout {
    TN_LAYOUT_NONE, /* the type is never flat: untyped text, JSON, a decimal of unknown scale */
    TN_LAYOUT_BOOLEAN,
    TN_LAYOUT_INTEGER,
    TN_LAYOUT_REAL,
    TN_LAYOUT_VIEW,
    TN_LAYOUT_LIST,
    TN_LAYOUT_STRUCT,
} tn_vector_layout;

typedef tn_int128 tn_wide __attribute__((aligned(8)));

/* An array of row numbers is a selection vector. Where a call takes one, NULL is 0, 1, 2... */
typedef uint32_t tn_index;

typedef struct tn_vector {
    tn_type type; /* a variant or a constant may say TN_ANY, and leave the rest to its schema */
    tn_encoding encoding;
    bool is_wide;
    size_t count;
    /* Flat or dictionary: a set bit for each row that is not NULL. NULL if all are set. */
    uint64_t *validity;
    union {
        void *data;
        tn_value *cells;
        uint8_t *booleans;
        int64_t *integers;
        tn_wide *wides;
        double *reals;
        uint32_t *offsets;
        tn_index *indices; /* in range even in NULL rows */
    };
    union {
        struct tn_vector *children;
        tn_value constant;
        struct {
            const struct tn_vector *entries; /* flat or variant; they may repeat, and be NULL */
            /* Vectors with the same identity have the same entries, so what is worked out for an
             * entry holds for later batches too. 0 promises nothing. The entries themselves live
             * no longer than the batch. */
            uint64_t identity;
        };
    };
} tn_vector;

static inline size_t tn_bitmap_words(size_t bits) {
    return (bits + 63) / 64;
}

static inline bool tn_bit(const uint64_t *bitmap, size_t at) {
    return bitmap[at / 64] >> at % 64 & 1;
}

static inline void tn_bit_set(uint64_t *bitmap, size_t at) {
    bitmap[at / 64] |= UINT64_C(1) << at % 64;
}

static inline void tn_bit_clear(uint64_t *bitmap, size_t at) {
    bitmap[at / 64] &= ~(UINT64_C(1) << at % 64);
}

static inline bool tn_is_valid(const uint64_t *validity, size_t row) {
    return !validity || tn_bit(validity, row);
}

static inline size_t tn_selected(const tn_index *selection, size_t i) {
    return selection ? selection[i] : i;
}

static inline tn_vector_layout tn_layout_of(tn_type type) {
    switch (type.kind) {
    case TN_BOOLEAN: return TN_LAYOUT_BOOLEAN;
    case TN_DECIMAL: return type.scale == TN_UNKNOWN_SCALE ? TN_LAYOUT_NONE : TN_LAYOUT_INTEGER;
    case TN_INTEGER:
    case TN_DATE:
    case TN_TIME:
    case TN_TIMESTAMP:
    case TN_LOCAL_TIMESTAMP: return TN_LAYOUT_INTEGER;
    case TN_DOUBLE:
    case TN_FLOAT: return TN_LAYOUT_REAL;
    case TN_STRING:
    case TN_BINARY: return TN_LAYOUT_VIEW;
    case TN_LIST:
    case TN_MAP: return TN_LAYOUT_LIST;
    case TN_STRUCT: return TN_LAYOUT_STRUCT;
    default: return TN_LAYOUT_NONE;
    }
}

static inline bool tn_vector_is_flat(const tn_vector *vector, tn_vector_layout layout) {
    return vector->encoding == TN_FLAT && tn_layout_of(vector->type) == layout;
}

/* Whether `cells` holds every row. */
static inline bool tn_vector_has_cells(const tn_vector *vector) {
    return vector->encoding == TN_VARIANT || tn_vector_is_flat(vector, TN_LAYOUT_VIEW);
}

static inline bool tn_vector_is_null(const tn_vector *vector, size_t row) {
    if (vector->encoding == TN_DICTIONARY && tn_is_valid(vector->validity, row)) {
        row = vector->indices[row];
        vector = vector->entries;
    }
    return vector->encoding == TN_VARIANT    ? vector->cells[row].kind == TN_NULL
           : vector->encoding == TN_CONSTANT ? vector->constant.kind == TN_NULL
                                             : !tn_is_valid(vector->validity, row);
}

/* ---- Making vectors ---- */

static inline tn_vector tn_vector_of_cells(const tn_value *cells, size_t count) {
    return (tn_vector){.type.kind = TN_ANY, .count = count, .cells = (tn_value *)cells};
}

static inline tn_vector tn_vector_constant(tn_type type, tn_value value, size_t count) {
    return (tn_vector){.type = type, .encoding = TN_CONSTANT, .count = count, .constant = value};
}

static inline tn_vector tn_vector_dictionary(const tn_vector *entries, uint64_t identity,
                                             const tn_index *indices, size_t count) {
    return (tn_vector){.type = entries->type,
                       .encoding = TN_DICTIONARY,
                       .count = count,
                       .indices = (tn_index *)indices,
                       .entries = entries,
                       .identity = identity};
}

/* An identity that no other dictionary in this process has. */
uint64_t tn_dictionary_identity(void);

/* A vector with room for `count` rows, which the caller fills: flat with no NULLs, or variant if
 * the type has no layout. Children start as constant NULLs, of no rows in a list. */
TN_MUST_USE tn_status tn_vector_init(tn_vector *vector, tn_arena *arena, tn_type type,
                                     size_t count);
TN_MUST_USE tn_status tn_vector_init_wide(tn_vector *vector, tn_arena *arena, tn_type type,
                                          size_t count);

/* Gives a flat or dictionary vector a bitmap of its own to write to, with the NULLs that it has. */
TN_MUST_USE tn_status tn_vector_own_validity(tn_vector *vector, tn_arena *arena);

/* ---- Reading. Results borrow from their source and from `arena`, and may overwrite it. ---- */

/* One row as a cell. A list, a struct or a map becomes compact JSON. */
TN_MUST_USE tn_status tn_vector_value(const tn_vector *vector, size_t row, tn_arena *arena,
                                      tn_value *value);

/* The same for `count` selected rows. It costs nothing for all the rows of a vector with cells. */
TN_MUST_USE tn_status tn_vector_cells(const tn_vector *vector, const tn_index *selection,
                                      size_t count, tn_arena *arena, const tn_value **cells);

/* The same, into the caller's array. */
TN_MUST_USE tn_status tn_vector_copy_cells(const tn_vector *vector, const tn_index *selection,
                                           size_t count, tn_arena *arena, tn_value *cells);

/* The selected rows, in the same encoding. They may repeat, and come in any order. */
TN_MUST_USE tn_status tn_vector_gather(const tn_vector *from, const tn_index *selection,
                                       size_t count, tn_arena *arena, tn_vector *to);

/* Copies nothing but bitmaps. */
TN_MUST_USE tn_status tn_vector_slice(const tn_vector *from, size_t first, size_t count,
                                      tn_arena *arena, tn_vector *to);

/* The same values as a flat vector of `type`, which is that of their column; children are flat as
 * well. The result is variant instead if the type has no layout, or if a value is a fault or does
 * not fit the layout exactly. Nested values in cells are parsed. */
TN_MUST_USE tn_status tn_vector_flatten(const tn_vector *from, tn_type type, tn_arena *arena,
                                        tn_vector *to);

/* Aborts if the vector breaks a rule above. Does nothing unless this is a debug build. */
void tn_vector_verify(const tn_vector *vector);
