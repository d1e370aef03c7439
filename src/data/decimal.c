#include "data/decimal.h"

enum { WIDE_SIZE = sizeof(tn_int128) + 1 };

const int64_t tn_powers_of_ten[] = {
    1,
    10,
    100,
    1000,
    10000,
    100000,
    1000000,
    10000000,
    100000000,
    1000000000,
    10000000000,
    100000000000,
    1000000000000,
    10000000000000,
    100000000000000,
    1000000000000000,
    10000000000000000,
    100000000000000000,
    1000000000000000000,
};

static tn_uint128 magnitude(tn_decimal number) {
    return number.digits < 0 ? -(tn_uint128)number.digits : (tn_uint128)number.digits;
}

static bool make(bool negative, tn_uint128 size, int scale, tn_decimal *number) {
    if (scale > TN_MOST_DIGITS || size >= (tn_uint128)tn_power_of_ten(TN_MOST_DIGITS))
        return false;
    *number = (tn_decimal){negative ? -(tn_int128)size : (tn_int128)size, scale};
    return true;
}

/* The magnitude at a scale no smaller than its own. One that overflows comes back as the largest,
 * which still compares rightly with any that does not. */
static tn_uint128 magnitude_at(tn_decimal number, int scale) {
    tn_uint128 size, unit = (tn_uint128)tn_power_of_ten(scale - number.scale);
    return __builtin_mul_overflow(magnitude(number), unit, &size) ? ~(tn_uint128)0 : size;
}

static int larger_scale(tn_decimal a, tn_decimal b) {
    return a.scale > b.scale ? a.scale : b.scale;
}

tn_decimal tn_decimal_of(const tn_value *value) {
    if (value->kind != TN_WIDE_DECIMAL)
        return (tn_decimal){value->integer, value->scale};
    tn_decimal number = {.scale = (uint8_t)value->data[WIDE_SIZE - 1]};
    memcpy(&number.digits, value->data, sizeof number.digits);
    return number;
}

void tn_decimal_overwrite(tn_decimal number, const tn_value *wide) {
    char *bytes = (char *)wide->data;
    memcpy(bytes, &number.digits, sizeof number.digits);
    bytes[WIDE_SIZE - 1] = (char)number.scale;
}

tn_status tn_decimal_value(tn_decimal number, tn_arena *arena, tn_value *value) {
    if (number.digits == (int64_t)number.digits) {
        *value = tn_value_of_short_decimal((int64_t)number.digits, (unsigned)number.scale);
        return TN_OK;
    }
    char *bytes = tn_arena_alloc(arena, WIDE_SIZE);
    if (!bytes)
        return TN_FAILED;
    *value = tn_value_of_bytes(TN_WIDE_DECIMAL, (tn_bytes){bytes, WIDE_SIZE});
    tn_decimal_overwrite(number, value);
    return TN_OK;
}

bool tn_decimal_fits(tn_decimal number, int precision) {
    return magnitude(number) < (tn_uint128)tn_power_of_ten(precision);
}

bool tn_decimal_add(tn_decimal a, tn_decimal b, tn_decimal *sum) {
    int scale = larger_scale(a, b);
    tn_uint128 x = magnitude_at(a, scale), y = magnitude_at(b, scale), total;
    if ((a.digits < 0) == (b.digits < 0))
        return !__builtin_add_overflow(x, y, &total) && make(a.digits < 0, total, scale, sum);
    return x > y ? make(a.digits < 0, x - y, scale, sum) : make(b.digits < 0, y - x, scale, sum);
}

bool tn_decimal_multiply(tn_decimal a, tn_decimal b, tn_decimal *product) {
    tn_uint128 size;
    return !__builtin_mul_overflow(magnitude(a), magnitude(b), &size) &&
           make((a.digits < 0) != (b.digits < 0), size, a.scale + b.scale, product);
}

/* Long division of the magnitudes, since the dividend may not fit at the divisor's scale. */
static tn_uint128 divide(tn_decimal a, tn_decimal b, tn_uint128 *rest) {
    tn_uint128 divisor = magnitude_at(b, larger_scale(a, b));
    tn_uint128 whole = magnitude(a) / divisor, most = (tn_uint128)tn_power_of_ten(37);
    *rest = magnitude(a) % divisor;
    for (int place = a.scale; place < b.scale; place++) {
        tn_uint128 step = *rest;
        whole = (whole < most ? whole : most) * 10;
        for (int i = 1; i < 10; i++) {
            *rest += step;
            whole += *rest >= divisor;
            *rest -= *rest >= divisor ? divisor : 0;
        }
    }
    return whole;
}

bool tn_decimal_quotient(tn_decimal a, tn_decimal b, tn_decimal *whole) {
    tn_uint128 rest;
    return make((a.digits < 0) != (b.digits < 0), divide(a, b, &rest), 0, whole);
}

tn_decimal tn_decimal_remainder(tn_decimal a, tn_decimal b) {
    tn_uint128 rest;
    divide(a, b, &rest);
    return (tn_decimal){a.digits < 0 ? -(tn_int128)rest : (tn_int128)rest, larger_scale(a, b)};
}

bool tn_decimal_rescale(tn_decimal number, int scale, tn_rounding rounding, tn_decimal *result) {
    bool negative = number.digits < 0;
    if (scale >= number.scale)
        return scale <= TN_MOST_DIGITS &&
               make(negative, magnitude_at(number, scale), scale, result);
    int dropped = number.scale - scale;
    tn_uint128 unit = ~(tn_uint128)0;
    if (dropped <= TN_MOST_DIGITS)
        unit = (tn_uint128)tn_power_of_ten(dropped);
    tn_uint128 whole = magnitude(number);
    tn_uint128 size = (whole | unit) >> 64 ? whole / unit : (uint64_t)whole / (uint64_t)unit;
    tn_uint128 rest = whole - size * unit;
    if (rounding == TN_HALF_AWAY)
        size += rest >= unit - rest;
    else if (rounding == (negative ? TN_DOWNWARD : TN_UPWARD))
        size += rest != 0;
    if (scale >= 0 || size == 0)
        return make(negative, size, scale < 0 ? 0 : scale, result);
    return -scale <= TN_MOST_DIGITS &&
           make(negative, magnitude_at((tn_decimal){(tn_int128)size, 0}, -scale), 0, result);
}

int tn_decimal_compare(tn_decimal a, tn_decimal b) {
    if (a.scale == b.scale || (a.digits < 0) != (b.digits < 0))
        return (a.digits > b.digits) - (a.digits < b.digits);
    int scale = larger_scale(a, b);
    tn_uint128 x = magnitude_at(a, scale), y = magnitude_at(b, scale);
    return a.digits < 0 ? (x < y) - (x > y) : (x > y) - (x < y);
}

static void put_word(uint64_t word, char *to) {
    memcpy(to, &word, sizeof word);
}

/* Eight digits but for the first `skipped`, with a point before the last `scale`. */
static inline char *put_digits(uint64_t digits, int skipped, int scale, char *room) {
    put_word((digits | TN_EIGHT_ZEROS) >> 8 * skipped, room);
    room += 8 - scale - skipped;
    put_word('.' | (digits | TN_EIGHT_ZEROS) >> 8 * (7 - scale) >> 8 << 8, room);
    return room + scale + (scale > 0);
}

/* Up to eight digits, at least one of them before the point, with no branch on how many. */
static inline char *format_small(uint64_t size, int scale, char *room) {
    const uint64_t digits = tn_spread_digits(size);
    return put_digits(digits, __builtin_ctzll(digits | 1ULL << 8 * (7 - scale)) / 8, scale, room);
}

char *tn_decimal_format(tn_decimal number, char *room) {
    *room = '-';
    room += number.digits < 0;
    tn_uint128 wide = magnitude(number);
    char digits[40], *end = digits + sizeof digits, *start = end;
    memset(digits, '0', sizeof digits);
    for (; wide > UINT64_MAX; wide /= TN_EIGHT_PLACES)
        put_word(tn_spread_digits((uint64_t)(wide % TN_EIGHT_PLACES)) | TN_EIGHT_ZEROS, start -= 8);
    uint64_t rest = (uint64_t)wide;
    for (; rest >= TN_EIGHT_PLACES; rest /= TN_EIGHT_PLACES)
        put_word(tn_spread_digits(rest % TN_EIGHT_PLACES) | TN_EIGHT_ZEROS, start -= 8);
    put_word(tn_spread_digits(rest) | TN_EIGHT_ZEROS, start -= 8);
    start += __builtin_ctzll((tn_load64(start) ^ TN_EIGHT_ZEROS) | 1ULL << 56) / 8;

    char *point = end - number.scale;
    start = start < point ? start : point - 1;
    room = mempcpy(room, start, (size_t)(point - start));
    if (!number.scale)
        return room;
    *room = '.';
    return mempcpy(room + 1, point, (size_t)number.scale);
}

char *tn_short_decimal_format(const tn_value *value, char *room) {
    const bool negative = value->integer < 0;
    const uint64_t size = negative ? -(uint64_t)value->integer : (uint64_t)value->integer;
    const int scale = value->scale;
    if (size >= (uint64_t)TN_EIGHT_PLACES * TN_EIGHT_PLACES || scale >= 8)
        return tn_decimal_format(tn_decimal_of(value), room);
    *room = '-';
    room += negative;
    if (size < TN_EIGHT_PLACES)
        return format_small(size, scale, room);
    room = format_small(size / TN_EIGHT_PLACES, 0, room);
    return put_digits(tn_spread_digits(size % TN_EIGHT_PLACES), 0, scale, room);
}
