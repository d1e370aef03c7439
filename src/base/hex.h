/* Hexadecimal digits, and the %XX escapes of URLs. */
#pragma once

#include "base/bytes.h"

/* The value of a digit in either letter case, or -1. */
static inline int tn_hex_digit(char byte) {
    const unsigned digit = (uint8_t)(byte - '0'), letter = (uint8_t)((byte | ' ') - 'a');
    return digit < 10 ? (int)digit : letter < 6 ? (int)letter + 10 : -1;
}

/* The value of exactly `count` digits, at most 7, or -1. It reads no byte past the first that is
 * not a digit, so `text` may be a shorter C string. */
static inline int32_t tn_hex_number(const char *text, size_t count) {
    int32_t number = 0;
    for (size_t i = 0; i < count; i++) {
        const int digit = tn_hex_digit(text[i]);
        if (digit < 0)
            return -1;
        number = number * 16 + digit;
    }
    return number;
}

/* Writes `text` with each %XX as one byte, and returns the size. Any other `%` is copied. `to`
 * needs room for `text.size` bytes, and may be `text.data`. */
static inline size_t tn_percent_unescape(tn_bytes text, char *to) {
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        const bool may_escape = text.data[i] == '%' && text.size - i > 2;
        const int32_t byte = may_escape ? tn_hex_number(text.data + i + 1, 2) : -1;
        to[size++] = (char)(byte < 0 ? text.data[i] : byte);
        i += byte < 0 ? 0 : 2;
    }
    return size;
}
