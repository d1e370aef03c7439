/* The order of values, as a comparison and as bytes that sort the same way.
 *
 * Numbers come first, by exact value, with the numerals of untyped text among them; then NaN; then
 * booleans, dates and times; then text, by its bytes, untyped text trimmed. Untyped text counts as
 * a date only where its input has a `dateformat`. */
#pragma once

#include "base/buffer.h"
#include "data/batch.h"
#include "data/schema.h"

/* Below, at or above 0. Neither is NULL or a fault. Equal values tie, however they are spelt. */
int tn_value_compare(const tn_value *a, const tn_spelling *a_spelling, const tn_value *b,
                     const tn_spelling *b_spelling);

/* What has been seen in untyped text that is put in order. Starts zeroed; shared by threads. */
typedef struct tn_order_watch {
    _Atomic unsigned seen;
} tn_order_watch;

/* Warns, once each, of a null marker among numerals or dates, of dates like 31/01/2024, and of
 * numbers like 1,200.50. */
void tn_order_watch_values(tn_order_watch *watch, tn_context *cx, const char *name,
                           const tn_spelling *spelling, const tn_value *values, size_t count);

typedef struct tn_order_part {
    size_t column;
    tn_type type; /* a column of doubles gets shorter keys if this says so */
    tn_spelling spelling;
    bool descending, nulls_first;
    const char *name;      /* for warnings */
    tn_order_watch *watch; /* NULL for no warnings */
} tn_order_part;

/* Sets `keys[row]` to a TN_BINARY in `arena`; keys sort by tn_bytes_compare. Raises a fault.
 *
 * A key has two stretches. The first is the same for rows that tie in every part, and is never a
 * prefix of another row's; `tied[row]` gets its size unless `tied` is NULL. The second settles ties
 * by the bytes of untyped text. */
TN_MUST_USE tn_status tn_order_encode(const tn_order_part *parts, size_t count,
                                      const tn_batch *batch, tn_arena *arena, tn_value *keys,
                                      uint32_t *tied);
