/* Numerals: numbers as text. A numeral can be of any length, so it is also the common ground on
 * which numbers of different types meet exactly. */
#pragma once

#include "data/decimal.h"
#include "data/schema.h"

/* 0.DIGITS times 10^point, where the digits are `head` then `tail`, and neither start nor end with
 * a 0. Zero has none, and is not negative. */
typedef struct tn_numeral {
    tn_bytes head, tail;
    int64_t point;
    int64_t scale; /* the places that it was written with */
    bool negative;
    bool is_code; /* like 1E2: an exponent with neither point nor sign */
} tn_numeral;

/* Enough for all the digits of any double. */
enum { TN_NUMERAL_ROOM = 800 };

static inline bool tn_is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

/* Outer spaces are allowed. The numeral points into `text`. */
bool tn_numeral_parse(tn_bytes text, char separator, tn_numeral *numeral);

/* The value of a finite number, or of text that is a numeral or has one as its plain form. A real
 * that is not an integer of up to 38 digits stands for the shortest digits of its double. That
 * keeps the order of all numbers, and lets the double 0.1 equal the decimal. */
bool tn_numeral_of(const tn_value *value, char room[TN_NUMERAL_ROOM], tn_numeral *numeral);

static inline size_t tn_numeral_length(const tn_numeral *numeral) {
    return numeral->head.size + numeral->tail.size;
}

/* 0 past the last. */
static inline int tn_numeral_digit(const tn_numeral *numeral, size_t index) {
    if (index < numeral->head.size)
        return numeral->head.data[index] - '0';
    index -= numeral->head.size;
    return index < numeral->tail.size ? numeral->tail.data[index] - '0' : 0;
}

int tn_numeral_compare(const tn_numeral *a, const tn_numeral *b);

/* Rounds half away from zero, or with TN_UNKNOWN_SCALE keeps all its places. False if that would
 * pass TN_MOST_DIGITS. */
bool tn_numeral_to_decimal(const tn_numeral *numeral, int scale, tn_decimal *number);

/* The nearest double, or with `is_float` the nearest float. */
double tn_numeral_to_real(const tn_numeral *numeral, bool is_float);

/* Writes the one spelling that all equal numerals share, and returns the end. It needs room for
 * the digits and TN_DECIMAL_ROOM more. */
char *tn_numeral_format(const tn_numeral *numeral, char *room);

/* Given eight bytes xor TN_EIGHT_ZEROS, the lowest bit of each that is not a digit. It may also
 * mark the byte after one that is not ASCII. */
static inline uint64_t tn_mark_non_digits(uint64_t less_zeros) {
    return (((less_zeros + 0x7676767676767676) | less_zeros) & 0x8080808080808080) >> 7;
}

/* The number whose eight digits are the bytes of a word: the inverse of tn_spread_digits. */
static inline uint64_t tn_gather_digits(uint64_t digits) {
    uint64_t pairs = (digits * 2561 >> 8) & 0x00ff00ff00ff00ff;
    uint64_t fours = (pairs * 6553601 >> 16) & 0x0000ffff0000ffff;
    return fours * 42949672960001 >> 32;
}

/* Reads up to eight digits and a separator, or gives false. The caller knows that it has from 1 to
 * 8 bytes. Amounts differ in length from row to row, so this does not branch on that. */
static inline bool tn_read_eight_padded(const char *data, size_t size, char separator,
                                        uint64_t *digits, unsigned *scale) {
    uint64_t word = (tn_load64(data) ^ TN_EIGHT_ZEROS) << (64 - 8 * size);
    uint64_t marks = tn_mark_non_digits(word);
    uint64_t point = marks * 0xff, has_point = marks != 0;
    if ((marks & (marks - 1)) | ((word & point) ^ marks * (uint8_t)(separator ^ '0')) |
        (size == has_point))
        return false;
    uint64_t before = marks - has_point;
    *digits = tn_gather_digits((word & before) << 8 | (word & ~(before | point)));
    *scale = 7 - (unsigned)__builtin_ctzll(marks | 1ULL << 56) / 8;
    return true;
}

/* Of padded text that is not empty; at most 7. */
static inline unsigned tn_count_final_zeros(tn_bytes text) {
    const size_t size = tn_min(text.size, 8);
    const uint64_t end = (tn_load64(text.data + text.size - size) ^ TN_EIGHT_ZEROS)
                         << (64 - 8 * size);
    return (unsigned)__builtin_clzll(end | 1) / 8;
}

/* A quick look at padded text: it starts with a letter or the like, or as an ISO date does. */
static inline bool tn_is_plainly_no_numeral(const tn_value *text) {
    uint64_t word = tn_load64(text->data) ^ TN_EIGHT_ZEROS;
    bool starts_as_date = (tn_mark_non_digits(word) & 0xffffffff) == 0 && text->data[4] == '-';
    return text->size && ((uint8_t)text->data[0] > '9' || (text->size > 4 && starts_as_date));
}

/* The quick way with the usual numeral: a minus sign perhaps, then up to 16 bytes of digits and
 * separator. False says only that the text is not of that form. */
static inline bool tn_read_short_decimal(const tn_value *text, char separator, tn_value *number) {
    size_t negative = text->data[0] == '-', size = text->size - negative;
    const char *data = text->data + negative;
    uint64_t digits, high;
    unsigned scale, high_scale;
    if (size - 1 < 8) {
        if (!tn_read_eight_padded(data, size, separator, &digits, &scale))
            return false;
    } else {
        if (size - 1 >= 16 ||
            !tn_read_eight_padded(data, size - 8, separator, &high, &high_scale) ||
            !tn_read_eight_padded(data + size - 8, 8, separator, &digits, &scale))
            return false;
        bool in_high = high_scale || data[size - 9] == separator;
        bool in_low = scale || data[size - 1] == separator;
        if (in_high && in_low)
            return false;
        digits += high * (in_low ? 10000000 : 100000000);
        scale = in_high ? high_scale + 8 : scale;
    }
    *number = tn_value_of_short_decimal((int64_t)((digits ^ -negative) + negative), scale);
    return true;
}

/* The text in which to look for a number. False if the value is ambiguous. */
bool tn_text_of_number(const tn_value *value, tn_value *text);

/* Copies a column, with the usual numerals in it made numbers. Returns how many values are left as
 * they were, NULLs aside. */
size_t tn_read_short_decimals(const tn_value *values, size_t count, tn_value *numbers);
