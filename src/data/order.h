/* The order of values, as a comparison and as bytes that sort the same way.
 *
 * Numbers come first, by exact value, with the numerals of untyped text among them; then NaN; then
 * booleans, dates and times; then text, by its bytes. Untyped text counts as its plain form
 * (data/reading.h), in canonical form (data/canonical.h), which puts its dates in order. */
#pragma once

#include "base/buffer.h"
#include "data/batch.h"
#include "data/schema.h"

/* Below, at or above 0. Neither is NULL or a fault. Equal values tie, however they are written. */
int tn_value_compare(const tn_value *a, const tn_value *b, tn_context *cx);

/* The same. Sets `*is_disputed` if one is a numeral and the other is other untyped text, and their
 * bytes are in the opposite order. */
int tn_value_compare_strictly(const tn_value *a, const tn_value *b, tn_context *cx,
                              bool *is_disputed);

typedef struct tn_order_part {
    size_t column;
    tn_type type; /* a column of doubles gets shorter keys if this says so */
    bool descending, nulls_first;
} tn_order_part;

/* Sets `keys[row]` to a TN_BINARY in `arena`; keys sort by tn_bytes_compare. Raises a fault, and
 * an objection.
 *
 * A key has two stretches. The first is the same for rows that tie in every part, and is never a
 * prefix of another row's; `tied[row]` gets its size unless `tied` is NULL. The second settles ties
 * by the bytes of untyped text. */
TN_MUST_USE tn_status tn_order_encode(const tn_order_part *parts, size_t count,
                                      const tn_batch *batch, tn_arena *arena, tn_value *keys,
                                      uint32_t *tied);

/* Writes padded text so that it sorts by its bytes and is not a prefix of another, and returns the
 * end. It needs room for twice the text, and eight bytes more. */
uint8_t *tn_order_put_text(tn_bytes text, uint8_t *to);
