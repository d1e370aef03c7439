/* Casts of single values. */
#pragma once

#include "data/real.h"
#include "data/schema.h"

/* Converts as SQL's CAST does. Returns false, with `to` untouched, if the value is not of that
 * type. Bytes that the result needs come from `arena`; a failure there also fails the run. */
bool tn_value_cast(const tn_value *from, tn_type type, tn_arena *arena, tn_value *to);

/* Makes a short decimal a value of a number type other than FLOAT, if that takes no rounding. */
static inline bool tn_fit_short_decimal(tn_type type, tn_value *number) {
    if (type.kind == TN_DOUBLE) {
        bool may_be_negative_zero = number->integer == 0;
        *number = tn_value_of_double(tn_real_of(number));
        return !may_be_negative_zero;
    }
    if (type.scale == TN_UNKNOWN_SCALE)
        return true;
    int64_t digits;
    unsigned shift = (unsigned)type.scale - number->scale;
    if (shift > TN_MOST_SHORT_DIGITS ||
        __builtin_mul_overflow(number->integer, tn_powers_of_ten[shift], &digits))
        return false;
    *number = tn_value_of_short_decimal(digits, (unsigned)type.scale);
    return !type.precision || type.precision > TN_MOST_SHORT_DIGITS ||
           (digits < tn_powers_of_ten[type.precision] &&
            digits > -tn_powers_of_ten[type.precision]);
}

typedef struct tn_complaint_room {
    char text[5 * sizeof(tn_shown)];
} tn_complaint_room;

/* Why a cast gave false, and the read option that would help. It is a view of `room`. */
tn_bytes tn_cast_complaint(const tn_value *from, tn_type type, tn_complaint_room *room);
