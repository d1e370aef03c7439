#include "ops/join/distance.h"

#include <math.h>
#include <stdlib.h>

#include "data/interval.h"
#include "data/plain_instant.h"
#include "data/print.h"
#include "data/reading.h"
#include "data/real.h"

static tn_quantity number_of(tn_int128 digits, int scale) {
    return (tn_quantity){.units = digits, .scale = scale, .is_exact = true};
}

static tn_quantity time_of(tn_int128 nanoseconds) {
    return (tn_quantity){.units = nanoseconds, .is_exact = true, .is_time = true};
}

static double real_of(const tn_quantity *quantity) {
    return quantity->is_exact ? (double)quantity->units / pow(10, quantity->scale) : quantity->real;
}

/* Gives both one scale. False if either is not exact, or would overflow. */
static bool align(const tn_quantity *a, const tn_quantity *b, tn_int128 digits[2]) {
    digits[0] = a->units;
    digits[1] = b->units;
    tn_int128 *coarser = &digits[a->scale > b->scale];
    for (int places = abs(a->scale - b->scale); places; places--)
        if (__builtin_mul_overflow(*coarser, 10, coarser))
            return false;
    return a->is_exact && b->is_exact;
}

static bool read_number(const tn_value *value, tn_quantity *number) {
    char room[TN_NUMERAL_ROOM];
    tn_numeral numeral;
    tn_decimal decimal;
    if (!tn_numeral_of(value, room, &numeral)) {
        *number = (tn_quantity){.real = value->real};
        return tn_kind_is_real(value->kind) ||
               (tn_kind_is_untyped(value->kind) && tn_real_parse(value, false, &number->real));
    }
    *number = tn_numeral_to_decimal(&numeral, TN_UNKNOWN_SCALE, &decimal)
                  ? number_of(decimal.digits, decimal.scale)
                  : (tn_quantity){.real = tn_numeral_to_real(&numeral, false)};
    return true;
}

static bool read_quantity(const tn_value *typed, tn_quantity *quantity) {
    tn_value value = tn_plain_form(typed), read;
    const tn_bytes text = tn_value_bytes(&value);
    if (tn_kind_is_untyped(value.kind) && text.size &&
        (tn_read_short_decimal(&value, '.', &read) || tn_read_plain_instant(text, &read) ||
         tn_instant_parse(text, &read) || tn_time_parse(text, &read)))
        value = read;
    if (tn_kind_is_short_decimal(value.kind)) {
        *quantity = number_of(value.integer, value.scale);
    } else if (value.kind == TN_DATE) {
        *quantity = time_of((tn_int128)value.integer * TN_DAY);
    } else if (tn_kind_is_instant(value.kind) || value.kind == TN_TIME) {
        *quantity =
            time_of((tn_int128)value.integer * tn_powers_of_ten[TN_NANOSECONDS - value.scale]);
    } else {
        return read_number(&value, quantity);
    }
    return true;
}

bool tn_quantity_parse(tn_bytes text, tn_quantity *quantity) {
    static const struct {
        const char *name;
        int64_t nanoseconds;
    } units[] = {{"ns", 1},        {"us", 1000},          {"ms", 1000000},
                 {"s", TN_SECOND}, {"m", 60 * TN_SECOND}, {"h", 3600 * TN_SECOND},
                 {"d", TN_DAY},    {"w", 7 * TN_DAY}};
    size_t digits = 0;
    while (digits < text.size && (tn_is_digit(text.data[digits]) || text.data[digits] == '.'))
        digits++;
    const tn_value count = tn_value_of_bytes(TN_TEXT, (tn_bytes){text.data, digits});
    if (!digits)
        return false;
    if (digits == text.size)
        return read_number(&count, quantity);
    for (size_t i = 0; i < TN_COUNT(units); i++) {
        if (!tn_bytes_equal(tn_bytes_after(text, digits), tn_bytes_of(units[i].name)))
            continue;
        tn_int128 length;
        if (!read_number(&count, quantity) || !quantity->is_exact ||
            __builtin_mul_overflow(quantity->units, units[i].nanoseconds, &length))
            return false;
        for (int places = quantity->scale; places; places--)
            length /= 10;
        *quantity = time_of(length);
        return true;
    }
    tn_interval interval;
    if (!tn_interval_parse(text, &interval) || interval.months || interval.length < 0)
        return false;
    *quantity = time_of((tn_int128)interval.length * 1000);
    return true;
}

static tn_status measure(tn_context *cx, const tn_value *value, tn_quantity *quantity) {
    if (read_quantity(value, quantity))
        return TN_OK;
    return tn_fail(
        cx,
        "--asof: %s is not a number, date or time, so it has no distance for --within or "
        "--direction nearest",
        tn_value_show(value).text);
}

/* From the probe value, which has been measured, to a row's. */
static tn_status find_distance(const tn_bound_order *order, const tn_value *value,
                               const tn_quantity *from, const tn_row *row, tn_quantity *distance) {
    const tn_value other = tn_build_value(order, row);
    tn_quantity to;
    TN_TRY(measure(order->cx, &other, &to));
    if (to.is_time != from->is_time)
        return tn_fail(order->cx, "--asof: only one of %s and %s is a number",
                       tn_value_show(value).text, tn_value_show(&other).text);
    tn_int128 digits[2], units;
    if (align(from, &to, digits) && !__builtin_sub_overflow(digits[0], digits[1], &units)) {
        *distance =
            number_of(units < 0 ? -units : units, to.scale > from->scale ? to.scale : from->scale);
        return TN_OK;
    }
    const double a = real_of(from), b = real_of(&to), gap = fabs(a - b);
    const bool are_equal = a == b || (isnan(a) && isnan(b));
    *distance = (tn_quantity){.real = are_equal ? 0 : isnan(gap) ? INFINITY : gap};
    return TN_OK;
}

static bool is_less(const tn_quantity *a, const tn_quantity *b) {
    tn_int128 digits[2];
    return align(a, b, digits) ? digits[0] < digits[1] : real_of(a) < real_of(b);
}

tn_status tn_asof_choose(const tn_asof *asof, const tn_bound_order *order, const tn_value *value,
                         tn_row **before, tn_row *after) {
    tn_quantity own, distance = {0}, other;
    TN_TRY(measure(order->cx, value, &own));
    if (*before)
        TN_TRY(find_distance(order, value, &own, *before, &distance));
    if (after) {
        TN_TRY(find_distance(order, value, &own, after, &other));
        if (!*before || is_less(&other, &distance)) {
            *before = after;
            distance = other;
        }
    }
    const tn_quantity *within = asof->within;
    if (!within)
        return TN_OK;
    if (within->is_time != own.is_time && real_of(within) != 0)
        return tn_fail(order->cx,
                       own.is_time ? "--within needs a unit, as in 30s, 5m, 2h or 7d, since %s is "
                                     "a date or a time"
                                   : "--within takes a number with no unit, since %s is a number",
                       tn_value_show(value).text);
    if (is_less(within, &distance))
        *before = NULL;
    return TN_OK;
}
