/* Coerces a vector to the type of the column that it is written to. */
#pragma once

#include "data/vector.h"

/* A bit for each kind of cell whose bytes are stored as they are. */
static inline uint32_t tn_stored_kinds(tn_type type) {
    const uint32_t texts = 1 << TN_NULL | 1 << TN_TEXT | 1 << TN_STRING | 1 << TN_JSON_NUMBER |
                           1 << TN_JSON_BOOLEAN | 1 << TN_NESTED;
    return texts | (uint32_t)(type.kind == TN_BINARY) << TN_BINARY;
}

/* Prints the cells of other kinds, and raises any fault. REQUIRES: the vector has cells. */
TN_MUST_USE tn_status tn_coerce_to_bytes(tn_type type, tn_vector *vector, tn_arena *scratch);

/* Leaves cells if a value does not fit. Children may still have any encoding. */
TN_MUST_USE tn_status tn_coerce_to_flat(tn_type type, tn_vector *vector, tn_arena *scratch);

/* Reports the first of those cells that does not fit. */
TN_MUST_USE tn_status tn_coerce_refuse(const char *name, tn_type type, const tn_vector *vector,
                                       tn_arena *scratch);

size_t tn_flat_null_count(const tn_vector *vector);
