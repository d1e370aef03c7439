/* Integers in text that is built for each row, where printf would take most of the time. */
#pragma once

#include <string.h>

#include "base/buffer.h"

static inline void tn_put_word(tn_buffer *out, const char *word) {
    tn_buffer_append(out, word, strlen(word));
}

/* Pads the digits to `width`, which is at most 20, with zeros or spaces. A sign is extra. */
static inline void tn_put_integer(tn_buffer *out, int64_t number, int width, char padding) {
    char room[24], *const end = room + sizeof room, *at = end;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    while (padding == '0' && end - at < width)
        *--at = '0';
    if (number < 0)
        *--at = '-';
    while (end - at < width + (number < 0))
        *--at = ' ';
    tn_buffer_append(out, at, (size_t)(end - at));
}
