/* Text counted in Unicode code points. A byte that is no UTF-8 goes with the one before it. */
#pragma once

#include "base/bytes.h"

static inline bool tn_starts_character(char byte) {
    return (byte & 0xc0) != 0x80;
}

static inline size_t tn_character_count(tn_bytes text) {
    size_t count = text.size > 0;
    for (size_t i = 1; i < text.size; i++)
        count += tn_starts_character(text.data[i]);
    return count;
}

/* Takes the first `count` characters off `text`, or all that there are. */
static inline tn_bytes tn_take_characters(tn_bytes *text, uint64_t count) {
    tn_bytes taken = {text->data, 0};
    for (; count && taken.size < text->size; count--)
        do
            taken.size++;
        while (taken.size < text->size && !tn_starts_character(text->data[taken.size]));
    *text = tn_bytes_after(*text, taken.size);
    return taken;
}

/* Takes the last character off `text`, which is not empty. */
static inline tn_bytes tn_take_last_character(tn_bytes *text) {
    size_t end = text->size;
    do
        text->size--;
    while (text->size && !tn_starts_character(text->data[text->size]));
    return (tn_bytes){text->data + text->size, end - text->size};
}

/* The offset of `part`, or SIZE_MAX. memmem is linear whatever the texts, but builds a table for
 * each call, so it is not asked until the first byte has been found and the rest has not. */
static inline size_t tn_find_text(tn_bytes text, tn_bytes part) {
    if (!part.size)
        return 0;
    const char *found = memchr(text.data, *part.data, text.size);
    if (!found)
        return SIZE_MAX;
    tn_bytes rest = tn_bytes_after(text, (size_t)(found - text.data));
    if (!tn_bytes_start_with(rest, part))
        found = memmem(rest.data, rest.size, part.data, part.size);
    return found ? (size_t)(found - text.data) : SIZE_MAX;
}
