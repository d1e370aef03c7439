/* Text counted in Unicode code points. A byte that is no UTF-8 goes with the one before it. */
#pragma once

#include "base/lanes.h"

static inline bool tn_starts_character(char byte) {
    return (byte & 0xc0) != 0x80;
}

static inline size_t tn_character_count(tn_bytes text) {
    size_t count = text.size > 0, i = 1;
    for (; i + 8 <= text.size; i += 8) { /* eight, less those of the form 10xxxxxx */
        const uint64_t word = tn_load64(text.data + i), ones = 0x0101010101010101;
        count += 8 - ((word >> 7 & ~word >> 6 & ones) * ones >> 56);
    }
    for (; i < text.size; i++)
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

/* The offset of `part` in padded text, or SIZE_MAX. memmem is linear whatever the texts, but builds
 * a table for each call. */
static inline size_t tn_find_text(tn_bytes text, tn_bytes part) {
    if (!part.size)
        return 0;
    if (text.size < part.size)
        return SIZE_MAX;
    /* Sixteen places at a time are tested for the first and the last byte. memmem takes over a
     * long text, or after a few false starts. */
    const size_t places = text.size - part.size + 1, last = part.size - 1;
    size_t at = 0;
    for (size_t tries = 0; at < tn_min(places, 256) && tries < 4; at += TN_LANES) {
        uint32_t starts =
            tn_lanes_bits((tn_lanes_load(text.data + at) == (int8_t)part.data[0]) &
                          (tn_lanes_load(text.data + at + last) == (int8_t)part.data[last]));
        for (; starts; starts &= starts - 1, tries++) {
            const size_t place = at + (size_t)__builtin_ctz(starts);
            if (place < places && !memcmp(text.data + place, part.data, part.size))
                return place;
        }
    }
    const char *found =
        at < places ? memmem(text.data + at, text.size - at, part.data, part.size) : NULL;
    return found ? (size_t)(found - text.data) : SIZE_MAX;
}
