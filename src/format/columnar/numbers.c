#include "format/columnar/numbers.h"

/* By long division of the magnitude. */
char *tn_long_decimal_format(tn_bytes bytes, int scale, char *end) {
    uint8_t magnitude[TN_MOST_DECIMAL_BYTES];
    const bool is_negative = bytes.size && (int8_t)bytes.data[0] < 0;
    unsigned carry = is_negative;
    for (size_t i = bytes.size; i--; carry >>= 8) {
        carry += (uint8_t)(is_negative ? ~bytes.data[i] : bytes.data[i]);
        magnitude[i] = (uint8_t)carry;
    }
    size_t first = 0;
    for (int place = 0; first < bytes.size || place <= scale; place++) {
        unsigned remainder = 0;
        for (size_t i = first; i < bytes.size; i++) {
            remainder = remainder << 8 | magnitude[i];
            magnitude[i] = (uint8_t)(remainder / 10);
            remainder %= 10;
        }
        while (first < bytes.size && !magnitude[first])
            first++;
        if (place && place == scale)
            *--end = '.';
        *--end = (char)('0' + remainder);
    }
    if (is_negative)
        *--end = '-';
    return end;
}
