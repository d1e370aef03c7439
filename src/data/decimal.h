/* Exact numbers of up to 38 digits. Values keep them in 64 bits while they fit, and hot loops work
 * on those directly; this is the general case behind them. */
#pragma once

#include "base/arena.h"
#include "data/value.h"

typedef __int128 tn_int128;
typedef unsigned __int128 tn_uint128;

enum { TN_MOST_DIGITS = 38, TN_MOST_SHORT_DIGITS = 18, TN_DECIMAL_ROOM = 48 };

#define TN_EIGHT_ZEROS UINT64_C(0x3030303030303030) /* the text 00000000 as a word */

/* digits / 10^scale. The scale is from 0 to TN_MOST_DIGITS. */
typedef struct tn_decimal {
    tn_int128 digits;
    int scale;
} tn_decimal;

typedef enum tn_rounding { TN_HALF_AWAY, TN_TOWARD_ZERO, TN_DOWNWARD, TN_UPWARD } tn_rounding;

extern const int64_t tn_powers_of_ten[TN_MOST_SHORT_DIGITS + 1];

/* Up to TN_MOST_DIGITS. */
static inline tn_int128 tn_power_of_ten(int exponent) {
    tn_int128 power = 1;
    for (; exponent > TN_MOST_SHORT_DIGITS; exponent -= TN_MOST_SHORT_DIGITS)
        power *= tn_powers_of_ten[TN_MOST_SHORT_DIGITS];
    return power * tn_powers_of_ten[exponent];
}

static inline bool tn_kind_is_short_decimal(tn_kind kind) {
    return kind == TN_INTEGER || kind == TN_DECIMAL;
}

static inline bool tn_kind_is_exact(tn_kind kind) {
    return tn_kind_is_short_decimal(kind) || kind == TN_WIDE_DECIMAL;
}

static inline bool tn_kind_is_real(tn_kind kind) {
    return kind == TN_DOUBLE || kind == TN_FLOAT;
}

static inline bool tn_kind_is_number(tn_kind kind) {
    return tn_kind_is_exact(kind) || tn_kind_is_real(kind);
}

static inline tn_value tn_value_of_short_decimal(int64_t digits, unsigned scale) {
    return (tn_value){.integer = digits, .kind = TN_INTEGER + (scale > 0), .scale = scale};
}

/* The digits of two short decimals at the larger of their scales. False if they pass 64 bits. */
static inline bool tn_short_decimals_align(const tn_value *a, const tn_value *b, int64_t *x,
                                           int64_t *y, unsigned *scale) {
    *scale = a->scale > b->scale ? a->scale : b->scale;
    return *scale <= TN_MOST_SHORT_DIGITS &&
           !__builtin_mul_overflow(a->integer, tn_powers_of_ten[*scale - a->scale], x) &&
           !__builtin_mul_overflow(b->integer, tn_powers_of_ten[*scale - b->scale], y);
}

/* Of a value whose kind is exact. */
tn_decimal tn_decimal_of(const tn_value *value);

/* The narrowest value that holds it. A wide one's bytes come from `arena`. */
TN_MUST_USE tn_status tn_decimal_value(tn_decimal number, tn_arena *arena, tn_value *value);

/* Puts a number in the bytes of a TN_WIDE_DECIMAL that the caller owns. */
void tn_decimal_overwrite(tn_decimal number, const tn_value *wide);

bool tn_decimal_fits(tn_decimal number, int precision);

/* These give false if the result would pass TN_MOST_DIGITS. */
bool tn_decimal_add(tn_decimal a, tn_decimal b, tn_decimal *sum);
bool tn_decimal_multiply(tn_decimal a, tn_decimal b, tn_decimal *product);
bool tn_decimal_quotient(tn_decimal a, tn_decimal b, tn_decimal *whole); /* `b` is not 0 */

/* A negative scale rounds to tens, hundreds and so on. */
bool tn_decimal_rescale(tn_decimal number, int scale, tn_rounding rounding, tn_decimal *result);

/* Has the sign of `a`. `b` is not 0. */
tn_decimal tn_decimal_remainder(tn_decimal a, tn_decimal b);

int tn_decimal_compare(tn_decimal a, tn_decimal b);

enum { TN_EIGHT_PLACES = 100000000 };

/* Eight digits at once, a byte for each, by halving the groups within one word. */
static inline uint64_t tn_spread_digits(uint64_t number) {
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x7f0000007f;
    uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (pairs * 103 >> 10) & 0x000f000f000f000f;
    return tens | (pairs - tens * 10) << 8;
}

/* Writes into TN_DECIMAL_ROOM bytes, and returns the end. */
char *tn_decimal_format(tn_decimal number, char *room);

/* The same, and quicker, for a TN_INTEGER or a TN_DECIMAL. */
char *tn_short_decimal_format(const tn_value *value, char *room);
