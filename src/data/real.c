#include "data/real.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/take.h"
#include "base/unicode.h"
#include "data/shortest.h"

enum { MOST_PLAIN_POINT = 16, LEAST_PLAIN_POINT = -3 };

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold 64 bits, and so 10^MOST_EXACT_TENS");
enum { MOST_EXACT_TENS = 27 };

bool tn_real_shortest(const tn_value *value, char room[TN_DECIMAL_ROOM], tn_numeral *numeral) {
    double size = fabs(value->real);
    bool is_float = value->kind == TN_FLOAT;
    *numeral = (tn_numeral){.head = {room, 0}, .negative = value->real < 0};
    if (size == 0 || !isfinite(size))
        return size == 0;
    const tn_shortest found = tn_shortest_of(size, is_float);
    const tn_value digits = tn_value_of_integer((int64_t)found.digits);
    numeral->head.size = (size_t)(tn_short_decimal_format(&digits, room) - room);
    numeral->point = (int64_t)numeral->head.size + found.exponent;
    numeral->scale = -found.exponent;
    return true;
}

static char *put_exponent(int exponent, char *room) {
    if (exponent >= 100)
        *room++ = (char)('0' + exponent / 100);
    if (exponent >= 10)
        *room++ = (char)('0' + exponent / 10 % 10);
    *room++ = (char)('0' + exponent % 10);
    return room;
}

char *tn_real_format(const tn_value *value, char *room) {
    if (isnan(value->real))
        return mempcpy(room, "nan", 3);
    if (signbit(value->real))
        *room++ = '-';
    char digits[TN_DECIMAL_ROOM];
    tn_numeral numeral;
    if (!tn_real_shortest(value, digits, &numeral))
        return mempcpy(room, "inf", 3);
    numeral.negative = false;
    if (numeral.point >= LEAST_PLAIN_POINT && numeral.point <= MOST_PLAIN_POINT) {
        room = tn_numeral_format(&numeral, room);
        return numeral.scale > 0 ? room : mempcpy(room, ".0", 2);
    }
    int exponent = (int)numeral.point - 1;
    numeral.point = 1;
    room = tn_numeral_format(&numeral, room);
    room = mempcpy(room, exponent < 0 ? "e-0" : "e+0", 2 + (abs(exponent) < 10));
    return put_exponent(abs(exponent), room);
}

/* Before version 19, Java prints a large whole number by rounding off only the digits that lie well
 * below its last bit. That is 1.23456792E8 for a float whose shortest digits are 1.2345679E8. */
static bool round_as_java(const tn_value *value, char room[TN_DECIMAL_ROOM], tn_numeral *numeral) {
    const int bits = value->kind == TN_FLOAT ? FLT_MANT_DIG : DBL_MANT_DIG;
    const double size = fabs(value->real);
    if (!(size >= (double)(1ULL << bits) && size < 0x1p63))
        return false;
    const int spare_bits = ilogb(size) - bits - 1;
    const int dropped = spare_bits > 0 ? spare_bits * 78913 >> 18 : 0; /* times log10(2) */
    const int64_t unit = tn_powers_of_ten[dropped];
    const tn_value digits =
        tn_value_of_integer((int64_t)(((uint64_t)size + (uint64_t)unit / 2) / (uint64_t)unit));
    size_t length = (size_t)(tn_short_decimal_format(&digits, room) - room);
    *numeral = (tn_numeral){.point = (int64_t)length + dropped};
    while (room[length - 1] == '0')
        length--;
    numeral->head = (tn_bytes){room, length};
    return true;
}

char *tn_real_format_java(const tn_value *value, char *room) {
    enum { MOST_POINT = 7, LEAST_POINT = -2 };
    if (isnan(value->real))
        return mempcpy(room, "NaN", 3);
    if (signbit(value->real))
        *room++ = '-';
    char digits[TN_DECIMAL_ROOM];
    tn_numeral numeral;
    if (!round_as_java(value, digits, &numeral) && !tn_real_shortest(value, digits, &numeral))
        return mempcpy(room, "Infinity", 8);
    numeral.negative = false;
    if (numeral.point >= LEAST_POINT && numeral.point <= MOST_POINT) {
        room = tn_numeral_format(&numeral, room);
        return numeral.scale > 0 ? room : mempcpy(room, ".0", 2);
    }
    const bool is_least =
        fabs(value->real) == (value->kind == TN_FLOAT ? FLT_TRUE_MIN : DBL_TRUE_MIN);
    if (is_least) /* Java prints two digits anyway, and takes the nearest two */
        numeral.head = tn_bytes_of(value->kind == TN_FLOAT ? "14" : "49");
    *room++ = numeral.head.data[0];
    *room++ = '.';
    const tn_bytes rest =
        numeral.head.size > 1 ? tn_bytes_after(numeral.head, 1) : tn_bytes_of("0");
    room = mempcpy(room, rest.data, rest.size);
    const int exponent = (int)numeral.point - 1;
    return put_exponent(abs(exponent), mempcpy(room, "E-", 1 + (exponent < 0)));
}

double tn_real_of(const tn_value *number) {
    if (tn_kind_is_real(number->kind))
        return number->real;
    /* One operation on two exact doubles rounds once, and so correctly. */
    const int64_t most = 1LL << DBL_MANT_DIG;
    if (number->kind != TN_WIDE_DECIMAL && number->integer <= most && number->integer >= -most &&
        number->scale <= TN_MOST_SHORT_DIGITS)
        return (double)number->integer / (double)tn_powers_of_ten[number->scale];
    if (number->kind != TN_WIDE_DECIMAL && number->scale <= MOST_EXACT_TENS) {
        /* Rounding twice is also right, unless the first lands halfway between two doubles. */
        long double near =
            (long double)number->integer / (long double)tn_power_of_ten(number->scale);
        long double mirrored = near + (near - (double)near);
        if (mirrored == near || mirrored != (double)mirrored)
            return (double)near;
    }
    char room[TN_NUMERAL_ROOM];
    tn_numeral numeral;
    return tn_numeral_of(number, room, &numeral) ? tn_numeral_to_real(&numeral, false) : NAN;
}

bool tn_real_parse(const tn_value *value, bool is_float, double *real) {
    tn_value text, number;
    tn_numeral numeral;
    if (!tn_text_of_number(value, &text))
        return false;
    tn_bytes word = tn_trim_spaces(tn_value_bytes(&text));
    bool negative = word.size && word.data[0] == '-';
    if (!is_float && tn_read_short_decimal(&text, '.', &number)) {
        *real = tn_real_of(&number);
    } else if (tn_numeral_parse(word, '.', &numeral)) {
        *real = tn_numeral_to_real(&numeral, is_float);
        if (isinf(*real))
            return false;
    } else {
        word = tn_bytes_after(word, negative || (word.size && word.data[0] == '+'));
        bool is_nan = tn_is_word(word, "nan");
        if (!is_nan && !tn_is_word(word, "inf") && !tn_is_word(word, "infinity"))
            return false;
        *real = is_nan ? NAN : INFINITY;
    }
    *real = copysign(*real, negative ? -1 : 1);
    return true;
}
