/* Ordinals: 64-bit abbreviated keys, for the values that a range join or an as-of join orders.
 *
 * The top three bits are the value's class, and the next three are free for the index. Within a
 * class, values whose ordinals differ are in that order. An even ordinal stands for just one value.
 * Only where odd ones tie, or the classes differ, must the values themselves be compared. */
#pragma once

#include "data/order.h"
#include "engine/row_codec.h"
#include "ops/join.h"

typedef enum tn_ordinal_class {
    TN_CLASS_NUMBER,
    TN_CLASS_ISO_TEXT,   /* untyped text that is a date or a timestamp */
    TN_CLASS_DIGIT_TEXT, /* other untyped text that starts as a numeral might */
    TN_CLASS_TEXT,
    TN_CLASS_INSTANT,
    TN_CLASS_OTHER,
    TN_CLASS_FAULT, /* or text with an objection */
    TN_CLASS_NULL,
} tn_ordinal_class;

enum { TN_CLASS_SHIFT = 61, TN_SEGMENT_SHIFT = 58 };

/* The greatest that the bits below those can be. It is even, so that subtracting from it reverses
 * the order and keeps the parity. */
#define TN_LAST_PLACE ((UINT64_C(1) << TN_SEGMENT_SHIFT) - 2)

static inline tn_ordinal_class tn_class_of(uint64_t ordinal) {
    return (tn_ordinal_class)(ordinal >> TN_CLASS_SHIFT);
}

/* Whether comparing values of these classes can give a fault. */
static inline bool tn_classes_may_fault(tn_ordinal_class a, tn_ordinal_class b) {
    const unsigned both = 1U << a | 1U << b;
    return both & 1U << TN_CLASS_FAULT ||
           (both & 1U << TN_CLASS_NUMBER &&
            both & (1U << TN_CLASS_ISO_TEXT | 1U << TN_CLASS_DIGIT_TEXT));
}

/* One bound's order, in which the build values that pass come before the probe value. */
typedef struct tn_bound_order {
    tn_join_bound bound;
    const tn_column_type *build_types;
    tn_context *cx;
} tn_bound_order;

uint64_t tn_ordinal_of(const tn_bound_order *order, const tn_value *value);

/* The same for the listed rows. */
void tn_ordinals_of(const tn_bound_order *order, const tn_value *values, const uint16_t *rows,
                    size_t count, uint64_t *ordinals);

/* The ordinal of the same value in the opposite order. */
static inline uint64_t tn_ordinal_reversed(uint64_t ordinal) {
    const uint64_t place = ordinal & (TN_LAST_PLACE + 1);
    return ordinal - place + (TN_LAST_PLACE - place);
}

/* Whether two bounds are on either side of one probe value, whose ordinals are then each other's
 * reverse. */
static inline bool tn_bounds_enclose(const tn_join_bound *a, const tn_join_bound *b) {
    return a->probe_column == b->probe_column && a->is_build_above != b->is_build_above;
}

/* One column of a shuffled row. */
tn_value tn_row_value(const tn_row *row, const tn_column_type *types, size_t column);

static inline tn_value tn_build_value(const tn_bound_order *order, const tn_row *row) {
    return tn_row_value(row, order->build_types, order->bound.build_column);
}

/* Whether two ordinals determine the order of their values. */
static inline bool tn_ordinals_decide(uint64_t a, uint64_t b) {
    return a == b ? !(a & 1) : !((a ^ b) >> TN_CLASS_SHIFT);
}

/* Below, at or above 0. Neither is NULL or a fault. */
static inline int tn_bound_compare(const tn_bound_order *order, const tn_value *a,
                                   const tn_value *b) {
    return order->bound.is_build_above ? tn_value_compare(b, a, order->cx)
                                       : tn_value_compare(a, b, order->cx);
}
