#include "ops/join/ordinal.h"

#include <math.h>

#include "data/canonical.h"
#include "data/plain_instant.h"
#include "data/reading.h"
#include "data/real.h"

#define ZERO_PLACE (UINT64_C(1) << (TN_SEGMENT_SHIFT - 1))

/* A number is a decimal float of so many digits, whose point is within this distance. */
enum { DIGITS = 15, FARTHEST_POINT = 39 };
#define LEAST_MANTISSA UINT64_C(100000000000000)
#define PAST_MAGNITUDES (2 * (1 + (2 * FARTHEST_POINT + 1) * 9 * LEAST_MANTISSA) + 1)
_Static_assert(PAST_MAGNITUDES + 4 < ZERO_PLACE, "a number must fit beside its class");

static inline uint64_t in_class(tn_ordinal_class class, uint64_t place) {
    return (uint64_t) class << TN_CLASS_SHIFT | place;
}

/* Of 0.MANTISSA times 10^point. */
static inline uint64_t place_number(bool is_negative, int64_t point, uint64_t mantissa,
                                    bool has_more) {
    const uint64_t decade = (uint64_t)(point + FARTHEST_POINT);
    const uint64_t magnitude =
        point < -FARTHEST_POINT ? 1
        : point > FARTHEST_POINT
            ? PAST_MAGNITUDES
            : 2 * (1 + decade * 9 * LEAST_MANTISSA + mantissa - LEAST_MANTISSA) + has_more;
    return is_negative ? ZERO_PLACE - magnitude : ZERO_PLACE + magnitude;
}

static inline uint64_t place_short_decimal(const tn_value *number) {
    if (!number->integer)
        return ZERO_PLACE;
    const bool is_negative = number->integer < 0;
    const uint64_t digits = is_negative ? -(uint64_t)number->integer : (uint64_t)number->integer;
    int length = (64 - __builtin_clzll(digits)) * 1233 >> 12;
    length += digits >= (uint64_t)tn_powers_of_ten[length];
    const int point = length - number->scale;
    if (length <= DIGITS)
        return place_number(is_negative, point,
                            digits * (uint64_t)tn_powers_of_ten[DIGITS - length], false);
    const uint64_t unit = (uint64_t)tn_powers_of_ten[length - DIGITS];
    return place_number(is_negative, point, digits / unit, digits % unit != 0);
}

static uint64_t place_numeral(const tn_numeral *numeral) {
    uint64_t mantissa = 0;
    for (size_t i = 0; i < DIGITS; i++)
        mantissa = 10 * mantissa + (uint64_t)tn_numeral_digit(numeral, i);
    return mantissa ? place_number(numeral->negative, numeral->point, mantissa,
                                   tn_numeral_length(numeral) > DIGITS)
                    : ZERO_PLACE;
}

static uint64_t place_non_finite(double real) {
    return isnan(real) ? ZERO_PLACE + PAST_MAGNITUDES + 3
           : real > 0  ? ZERO_PLACE + PAST_MAGNITUDES + 1
                       : ZERO_PLACE - PAST_MAGNITUDES - 1;
}

/* Microseconds are exact from the year 1 to past 4500. */
static inline uint64_t place_moment(int64_t days, int64_t microseconds, bool has_more) {
    enum { DAYS_BEFORE_1970 = 719162, MOST_DAYS = 1660000 };
    if (days < -DAYS_BEFORE_1970 || days >= MOST_DAYS - DAYS_BEFORE_1970)
        return days < 0 ? 1 : TN_LAST_PLACE - 1;
    return 2 * (uint64_t)((days + DAYS_BEFORE_1970) * (TN_DAY / 1000) + microseconds + 1) +
           has_more;
}

static inline uint64_t place_instant(const tn_value *instant) {
    if (instant->kind == TN_DATE)
        return place_moment(instant->integer, 0, false);
    if (instant->scale == TN_MICROSECONDS) {
        const int64_t days = tn_floor_divide(instant->integer, TN_DAY / 1000);
        return place_moment(days, instant->integer - days * (TN_DAY / 1000), false);
    }
    const tn_moment moment = tn_moment_of(instant);
    return place_moment(moment.days, moment.nanoseconds / 1000, moment.nanoseconds % 1000 != 0);
}

/* By its first seven bytes. */
static uint64_t place_bytes(tn_bytes text) {
    enum { BYTES = 7 };
    uint64_t prefix = 0;
    for (size_t i = 0; i < BYTES; i++)
        prefix = prefix << 8 | (i < text.size ? (uint8_t)text.data[i] : 0);
    return 2 * prefix + (text.size > BYTES || (text.size && !text.data[text.size - 1]));
}

/* Of untyped text that is not a number. */
static uint64_t place_words(const tn_value *value, const tn_value *plain, tn_context *cx) {
    enum { DATE_SIZE = 10, MICROSECOND_SIZE = 26 };
    tn_canonical_room room;
    room.buffer = (tn_buffer){.cx = cx};
    const tn_bytes text = tn_canonical_words(tn_value_bytes(plain), &room);
    const tn_bytes typed = tn_trim_spaces(tn_value_bytes(value));
    const tn_bytes head = {text.data, tn_min(text.size, MICROSECOND_SIZE)};
    tn_value instant;
    uint64_t ordinal;
    if (tn_read_plain_instant(head, &instant) &&
        (text.size == DATE_SIZE || text.data == room.bytes))
        ordinal = in_class(TN_CLASS_ISO_TEXT, place_instant(&instant) | (text.size > head.size));
    else
        ordinal = in_class(typed.size && (uint8_t)typed.data[0] > '9' ? TN_CLASS_TEXT
                                                                      : TN_CLASS_DIGIT_TEXT,
                           place_bytes(text));
    if (room.buffer.data)
        tn_buffer_release(&room.buffer);
    return ordinal;
}

/* It sorts values into numbers and others as data/order.c does. */
static uint64_t place_in_general(const tn_value *value, tn_context *cx) {
    if (value->kind == TN_NULL)
        return in_class(TN_CLASS_NULL, 0);
    if (value->kind == TN_FAULT || tn_has_objection(value))
        return in_class(TN_CLASS_FAULT, 0);
    if (tn_kind_is_instant(value->kind))
        return in_class(TN_CLASS_INSTANT, place_instant(value));
    const tn_value plain = tn_plain_form(value);
    const bool is_untyped = tn_kind_is_untyped(plain.kind);
    if (tn_reading_code_of(value) == TN_READING_PLAIN && plain.data[plain.size - 1] == 'f')
        return place_non_finite(plain.data[0] == '-' ? -1 : 1);
    char room[TN_NUMERAL_ROOM];
    tn_numeral numeral;
    if ((is_untyped ? !tn_is_plainly_no_numeral(&plain) : tn_kind_is_number(plain.kind)) &&
        tn_numeral_of(&plain, room, &numeral) && (!numeral.is_code || plain.kind == TN_JSON_NUMBER))
        return place_numeral(&numeral);
    double real = plain.real;
    if (tn_kind_is_real(plain.kind) ||
        (tn_is_json_non_finite(&plain) && tn_real_parse(&plain, false, &real)))
        return place_non_finite(real);
    if (is_untyped)
        return place_words(value, &plain, cx);
    if (!tn_kind_is_scalar(plain.kind))
        return in_class(TN_CLASS_TEXT, place_bytes(tn_value_bytes(&plain)));
    return in_class(TN_CLASS_OTHER,
                    plain.kind == TN_TIME ? 2 * (uint64_t)tn_moment_of(&plain).nanoseconds + 2 : 1);
}

static inline uint64_t place(const tn_value *value, tn_context *cx) {
    if (tn_kind_is_short_decimal(value->kind))
        return place_short_decimal(value);
    if (value->kind != TN_TEXT || value->scale || !value->size)
        return place_in_general(value, cx);
    tn_value read;
    if (value->size >= 10 && value->data[4] == '-') {
        const size_t zone = value->size > 19 && value->data[value->size - 1] == 'Z';
        if (tn_read_plain_instant((tn_bytes){value->data, value->size - zone}, &read))
            return in_class(TN_CLASS_ISO_TEXT, place_instant(&read));
    } else if (tn_read_short_decimal(value, '.', &read)) {
        return place_short_decimal(&read);
    }
    return place_in_general(value, cx);
}

/* The quick way, for untyped text that is a whole number with no sign or leading zero. Its digits,
 * padded with zeros, are the mantissa. */
TN_ALWAYS_INLINE bool place_digits(const tn_value *value, uint64_t *ordinal) {
    if (value->kind != TN_TEXT || value->scale || value->size - 1 >= DIGITS)
        return false;
    const unsigned __int128 mask = ((unsigned __int128)1 << 8 * value->size) - 1;
    const uint64_t head = (tn_load64(value->data) ^ TN_EIGHT_ZEROS) & (uint64_t)mask;
    const uint64_t tail = (tn_load64(value->data + 8) ^ TN_EIGHT_ZEROS) & (uint64_t)(mask >> 64);
    if (tn_mark_non_digits(head) | tn_mark_non_digits(tail) | !(uint8_t)head)
        return false;
    *ordinal = place_number(false, value->size,
                            tn_gather_digits(head) * 10000000 + tn_gather_digits(tail << 8), false);
    return true;
}

TN_ALWAYS_INLINE uint64_t ordinal_of(const tn_bound_order *order, const tn_value *value) {
    uint64_t ordinal;
    if (!place_digits(value, &ordinal))
        ordinal = place(value, order->cx);
    return order->bound.is_build_above ? tn_ordinal_reversed(ordinal) : ordinal;
}

uint64_t tn_ordinal_of(const tn_bound_order *order, const tn_value *value) {
    return ordinal_of(order, value);
}

void tn_ordinals_of(const tn_bound_order *order, const tn_value *values, const uint16_t *rows,
                    size_t count, uint64_t *ordinals) {
    for (size_t i = 0; i < count; i++)
        ordinals[rows[i]] = ordinal_of(order, &values[rows[i]]);
}

tn_value tn_row_value(const tn_row *row, const tn_column_type *types, size_t column) {
    const char *in = tn_row_values(row);
    tn_value value;
    for (size_t c = 0; c <= column; c++) {
        const uint8_t head = (uint8_t)*in;
        if (TN_UNLIKELY(head % (1 << TN_PACKED_KIND_BITS) == TN_PACKED_CODE)) {
            const tn_shared_dictionary *dictionary = types[c].dictionary;
            value = dictionary->entries.cells[tn_word_load(in + 1, tn_packed_width(head))];
            in += 1 + tn_packed_width(head);
        } else {
            in = tn_value_unpack(in, &value);
        }
    }
    return value;
}
