#include "data/json/escapes.h"

#include <utf8proc.h>

#include "base/hex.h"
#include "base/text.h"
#include "data/json/lanes.h"

enum { LONGEST_ESCAPE = 6, HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATE_BITS = 10 };

/* The letters of the short escapes, and what each stands for. */
static const char letters[] = "\"\\bfnrt/", meanings[] = "\"\\\b\f\n\r\t/";

static bool needs_escape(int32_t character) {
    return character < ' ' || character == '"' || character == '\\';
}

static char *put_escape(char *to, char byte) {
    const char *known = memchr(meanings, byte, sizeof meanings - 1);
    *to++ = '\\';
    if (known) {
        *to++ = letters[known - meanings];
        return to;
    }
    to = mempcpy(to, "u00", 3);
    *to++ = (char)('0' + (byte >> 4));
    *to++ = "0123456789abcdef"[byte & 15];
    return to;
}

static size_t beyond_ascii(tn_bytes text) {
    size_t size = 0;
    while (size < text.size && (int8_t)text.data[size] < 0)
        size++;
    return size;
}

bool tn_json_put_string(tn_buffer *out, tn_bytes text) {
    char *to = tn_buffer_room(out, text.size + 2);
    if (!to)
        return true; /* the run has failed */
    *to++ = '"';
    while (text.size) {
        tn_lanes bytes = tn_lanes_load(text.data);
        memcpy(to, &bytes, sizeof bytes);
        size_t plain = tn_min(tn_lanes_first(tn_lanes_special(bytes)), text.size);
        to += plain;
        text = tn_bytes_after(text, plain);
        if (!text.size || plain == TN_LANES)
            continue;
        size_t taken = beyond_ascii(text);
        if (taken) {
            if (tn_utf8_prefix((tn_bytes){text.data, taken}) < taken)
                return false;
            to = mempcpy(to, text.data, taken);
        } else {
            out->size = (size_t)(to - out->data);
            if (!(to = tn_buffer_room(out, LONGEST_ESCAPE + text.size)))
                return true;
            to = put_escape(to, text.data[taken++]);
        }
        text = tn_bytes_after(text, taken);
    }
    *to++ = '"';
    out->size = (size_t)(to - out->data);
    return true;
}

/* The UTF-16 unit of a \uXXXX, or -1. */
static int32_t read_unit(const char *at) {
    return at[0] == '\\' && at[1] == 'u' ? tn_hex_number(at + 2, 4) : -1;
}

static bool is_surrogate(int32_t unit, int32_t half) {
    return unit >= half && unit < half + (1 << SURROGATE_BITS);
}

const char *tn_json_read_escape(const char *at, int32_t *character) {
    if (at[1] != 'u') {
        const char *known = memchr(letters, at[1], sizeof letters - 1);
        *character = known ? (uint8_t)meanings[known - letters] : -1;
        return known ? at + 2 : NULL;
    }
    *character = read_unit(at);
    at += LONGEST_ESCAPE;
    if (!is_surrogate(*character, HIGH_SURROGATE))
        return *character < 0 || is_surrogate(*character, LOW_SURROGATE) ? NULL : at;
    int32_t low = read_unit(at);
    *character = 0x10000 + ((*character - HIGH_SURROGATE) << SURROGATE_BITS) + low - LOW_SURROGATE;
    return is_surrogate(low, LOW_SURROGATE) ? at + LONGEST_ESCAPE : NULL;
}

static char *put_character(char *to, int32_t character) {
    return to + utf8proc_encode_char(character, (uint8_t *)to);
}

size_t tn_json_unescape(tn_bytes inside, char *to) {
    const char *start = to, *at = inside.data, *end = at + inside.size;
    for (const char *escape; (escape = memchr(at, '\\', (size_t)(end - at)));) {
        memmove(to, at, (size_t)(escape - at));
        to += escape - at;
        int32_t character;
        at = tn_json_read_escape(escape, &character);
        to = put_character(to, character);
    }
    memmove(to, at, (size_t)(end - at));
    return (size_t)(to - start) + (size_t)(end - at);
}

size_t tn_json_compact(tn_bytes json, char *to) {
    const char *start = to;
    bool is_in_string = false;
    for (const char *at = json.data, *end = at + json.size; at < end;) {
        if (*at == '\\') {
            int32_t character;
            at = tn_json_read_escape(at, &character);
            to = needs_escape(character) ? put_escape(to, (char)character)
                                         : put_character(to, character);
        } else {
            char byte = *at++;
            is_in_string ^= byte == '"';
            *to = byte;
            to += is_in_string || (uint8_t)byte > ' ';
        }
    }
    return (size_t)(to - start);
}
