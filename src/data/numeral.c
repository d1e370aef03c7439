#include "data/numeral.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/take.h"
#include "base/unicode.h"
#include "data/reading.h"
#include "data/real.h"

enum { MOST_EXPONENT = 999999999, MOST_DOUBLE_DIGITS = 767, MOST_PLAIN_ZEROS = 40 };

static tn_bytes take_digits(tn_bytes *text) {
    tn_bytes digits = {text->data, 0};
    while (digits.size < text->size && tn_is_digit(text->data[digits.size]))
        digits.size++;
    *text = tn_bytes_after(*text, digits.size);
    return digits;
}

static int take_sign(tn_bytes *text) {
    return tn_take_byte(text, '-') ? -1 : tn_take_byte(text, '+');
}

static size_t drop_leading_zeros(tn_bytes *digits) {
    size_t count = 0;
    while (tn_take_byte(digits, '0'))
        count++;
    return count;
}

static void drop_trailing_zeros(tn_bytes *digits) {
    while (digits->size && digits->data[digits->size - 1] == '0')
        digits->size--;
}

static void normalise(tn_numeral *numeral, int64_t exponent) {
    numeral->scale = (int64_t)numeral->tail.size - exponent;
    drop_leading_zeros(&numeral->head);
    numeral->point = (int64_t)numeral->head.size + exponent;
    if (!numeral->head.size)
        numeral->point -= (int64_t)drop_leading_zeros(&numeral->tail);
    drop_trailing_zeros(&numeral->tail);
    if (!numeral->tail.size)
        drop_trailing_zeros(&numeral->head);
    if (!tn_numeral_length(numeral)) {
        numeral->negative = false;
        numeral->point = 0;
    }
}

bool tn_numeral_parse(tn_bytes text, char separator, tn_numeral *numeral) {
    text = tn_trim_spaces(text);
    numeral->negative = take_sign(&text) < 0;
    numeral->head = take_digits(&text);
    bool has_point = tn_take_byte(&text, separator);
    numeral->tail = take_digits(&text);
    numeral->is_code = false;
    if (!tn_numeral_length(numeral))
        return false;

    int64_t exponent = 0;
    if (tn_take_byte(&text, 'e') || tn_take_byte(&text, 'E')) {
        int sign = take_sign(&text);
        tn_bytes digits = take_digits(&text);
        for (size_t i = 0; i < digits.size && exponent <= MOST_EXPONENT; i++)
            exponent = exponent * 10 + digits.data[i] - '0';
        if (!digits.size || exponent > MOST_EXPONENT)
            return false;
        exponent = sign < 0 ? -exponent : exponent;
        numeral->is_code = !sign && !has_point;
    }
    normalise(numeral, exponent);
    return text.size == 0;
}

/* A numeral that `dateformat` fits is still a number where one is wanted. */
bool tn_text_of_number(const tn_value *value, tn_value *text) {
    const tn_value plain = tn_plain_form(value);
    const bool is_date = plain.size >= 10 && plain.data[4] == '-' && plain.data[7] == '-';
    *text = is_date ? *value : plain;
    return tn_reading_code_of(value) != TN_READING_AMBIGUOUS &&
           tn_reading_code_of(value) != TN_READING_STRAY;
}

bool tn_numeral_of(const tn_value *value, char room[TN_NUMERAL_ROOM], tn_numeral *numeral) {
    tn_value text;
    if (tn_kind_is_text(value->kind))
        return tn_text_of_number(value, &text) &&
               tn_numeral_parse(tn_value_bytes(&text), '.', numeral);
    tn_decimal number;
    if (tn_kind_is_exact(value->kind)) {
        number = tn_decimal_of(value);
    } else if (!tn_kind_is_real(value->kind) || !isfinite(value->real)) {
        return false;
    } else if (fabs(value->real) < 1e38 && value->real == trunc(value->real)) {
        number = (tn_decimal){(tn_int128)value->real, 0};
    } else {
        return tn_real_shortest(&(tn_value){.real = value->real, .kind = TN_DOUBLE}, room, numeral);
    }
    return tn_numeral_parse((tn_bytes){room, (size_t)(tn_decimal_format(number, room) - room)}, '.',
                            numeral);
}

static int sign_of(const tn_numeral *numeral) {
    return numeral->negative ? -1 : tn_numeral_length(numeral) > 0;
}

int tn_numeral_compare(const tn_numeral *a, const tn_numeral *b) {
    if (sign_of(a) != sign_of(b))
        return sign_of(a) - sign_of(b);
    int order = (a->point > b->point) - (a->point < b->point);
    size_t length = tn_max(tn_numeral_length(a), tn_numeral_length(b));
    for (size_t i = 0; !order && i < length; i++)
        order = tn_numeral_digit(a, i) - tn_numeral_digit(b, i);
    return a->negative ? -order : order;
}

bool tn_numeral_to_decimal(const tn_numeral *numeral, int scale, tn_decimal *number) {
    if (scale == TN_UNKNOWN_SCALE) {
        if (numeral->scale > TN_MOST_DIGITS)
            return false;
        scale = numeral->scale < 0 ? 0 : (int)numeral->scale;
    }
    int64_t length = numeral->point + scale;
    if (length > TN_MOST_DIGITS)
        return false;
    tn_int128 digits = 0;
    for (int64_t i = 0; i < length; i++)
        digits = digits * 10 + tn_numeral_digit(numeral, (size_t)i);
    digits += length >= 0 && tn_numeral_digit(numeral, (size_t)length) >= 5;
    *number = (tn_decimal){numeral->negative ? -digits : digits, scale};
    return tn_decimal_fits(*number, TN_MOST_DIGITS);
}

static char *put_digits(const tn_numeral *numeral, size_t from, size_t to, char *room) {
    for (size_t i = from; i < to; i++)
        *room++ = (char)('0' + tn_numeral_digit(numeral, i));
    return room;
}

static char *put_exponent(int64_t exponent, char *room) {
    *room = 'e';
    return tn_decimal_format((tn_decimal){exponent, 0}, room + 1);
}

double tn_numeral_to_real(const tn_numeral *numeral, bool is_float) {
    /* Clinger's fast path: both operands are exact, so the one rounding is right. */
    enum { EXACT_DIGITS = 15 };
    const int64_t count = (int64_t)tn_numeral_length(numeral), exponent = numeral->point - count;
    if (!is_float && count && count <= EXACT_DIGITS && llabs(exponent) <= EXACT_DIGITS) {
        int64_t digits = 0;
        for (int64_t i = 0; i < count; i++)
            digits = digits * 10 + tn_numeral_digit(numeral, (size_t)i);
        const double whole = (double)(numeral->negative ? -digits : digits);
        const double power = (double)tn_powers_of_ten[llabs(exponent)];
        return exponent < 0 ? whole / power : whole * power;
    }
    /* With no point in it, the text reads the same in any locale. Digits past those that any
     * double has can only break a tie, which a single 1 does as well. */
    char text[TN_NUMERAL_ROOM + TN_DECIMAL_ROOM] = {numeral->negative ? '-' : '+', '0'};
    size_t length = tn_min(tn_numeral_length(numeral), MOST_DOUBLE_DIGITS + 3);
    char *end = put_digits(numeral, 0, length, text + 2);
    if (length < tn_numeral_length(numeral))
        end[-1] = '1';
    *put_exponent(numeral->point - (int64_t)length, end) = '\0';
    return is_float ? strtof(text, NULL) : strtod(text, NULL);
}

char *tn_numeral_format(const tn_numeral *numeral, char *room) {
    size_t length = tn_numeral_length(numeral);
    if (numeral->negative)
        *room++ = '-';
    if (llabs(numeral->point) > MOST_PLAIN_ZEROS)
        return put_exponent(numeral->point - (int64_t)length, put_digits(numeral, 0, length, room));
    size_t whole = numeral->point > 0 ? (size_t)numeral->point : 0;
    if (!whole)
        *room++ = '0';
    room = put_digits(numeral, 0, whole, room);
    if (length > whole)
        *room++ = '.';
    for (int64_t place = numeral->point; place < 0; place++)
        *room++ = '0';
    return put_digits(numeral, whole, length, room);
}
