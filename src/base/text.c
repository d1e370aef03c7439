#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <utf8proc.h>

#include "base/bytes.h"
#include "base/redact.h"

enum { MOST_SHOWN = 100, MOST_SHOWN_BARE = 240, MOST_FOLDED = 3, MOST_COMPARED = 64 };

/* Takes one character off `text`. A byte that starts none comes back as its negative. */
static int32_t take_character(tn_bytes *text) {
    int32_t character;
    utf8proc_ssize_t size =
        utf8proc_iterate((const uint8_t *)text->data, (utf8proc_ssize_t)text->size, &character);
    if (size < 0)
        character = -(uint8_t)text->data[0];
    *text = tn_bytes_after(*text, size < 0 ? 1 : (size_t)size);
    return character;
}

static tn_shown show_between(const char *quote, tn_bytes value, ptrdiff_t most) {
    tn_shown shown;
    char redacted[sizeof shown.text];
    value = tn_redact(value, redacted, sizeof redacted);
    char *out = stpcpy(shown.text, quote);
    while (value.size && out - shown.text < most) {
        int32_t character = take_character(&value);
        if (character == '\n' || character == '\r' || character == '\t')
            out += snprintf(out, 3, "\\%c",
                            character == '\n'   ? 'n'
                            : character == '\r' ? 'r'
                                                : 't');
        else if (character < 0 || utf8proc_category(character) == UTF8PROC_CATEGORY_CC)
            out += snprintf(out, 5, "\\x%02X", (uint8_t)abs(character));
        else
            out += utf8proc_encode_char(character, (uint8_t *)out);
    }
    snprintf(out, 5, "%s%s", value.size ? "..." : "", quote);
    return shown;
}

tn_shown tn_show(tn_bytes value) {
    return show_between("'", value, MOST_SHOWN);
}

tn_shown tn_show_bare(tn_bytes value) {
    return show_between("", value, MOST_SHOWN_BARE);
}

tn_shown tn_show_size(uint64_t bytes) {
    static const char *const units[] = {"bytes", "KB", "MB", "GB", "TB", "PB", "EB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024; unit++)
        amount /= 1024;
    tn_shown shown;
    snprintf(shown.text, sizeof shown.text, "%.*f %s", unit && amount < 10, amount, units[unit]);
    return shown;
}

tn_shown tn_show_count(uint64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    tn_shown shown = {""};
    char *out = shown.text;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return shown;
}

size_t tn_utf8_prefix(tn_bytes text) {
    for (tn_bytes rest = text; rest.size;) {
        size_t valid = text.size - rest.size;
        uint64_t high = rest.size < 8 ? 0x80 : tn_load64(rest.data) & 0x8080808080808080;
        size_t ascii = high ? (size_t)__builtin_ctzll(high) / 8 : 8;
        if (ascii)
            rest = tn_bytes_after(rest, ascii);
        else if (take_character(&rest) < 0)
            return valid;
    }
    return text.size;
}

static int lower_ascii(char byte) {
    return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

/* Walks a text's case-folded characters. One character can fold to several, as ß does to ss. */
typedef struct {
    tn_bytes rest;
    int32_t folded[MOST_FOLDED];
    utf8proc_ssize_t at, count;
} folder;

static bool next_folded(folder *walk, int32_t *character) {
    if (walk->at == walk->count) {
        if (!walk->rest.size)
            return false;
        if ((uint8_t)*walk->rest.data < 0x80) {
            *character = lower_ascii(*walk->rest.data);
            walk->rest = tn_bytes_after(walk->rest, 1);
            return true;
        }
        walk->folded[0] = take_character(&walk->rest);
        walk->at = 0;
        walk->count = 1;
        if (walk->folded[0] > 0)
            walk->count = utf8proc_decompose_char(walk->folded[0], walk->folded, MOST_FOLDED,
                                                  UTF8PROC_CASEFOLD, NULL);
    }
    *character = walk->folded[walk->at++];
    return true;
}

size_t tn_fold_character(tn_bytes *rest, char out[TN_FOLDED_ROOM]) {
    folder walk = {.rest = *rest};
    size_t size = 0;
    for (int32_t character; (!size || walk.at < walk.count) && next_folded(&walk, &character);) {
        out[size] = (char)-character;
        size += character < 0 ? 1 : (size_t)utf8proc_encode_char(character, (uint8_t *)out + size);
    }
    *rest = walk.rest;
    return size;
}

void tn_fold_case(tn_bytes text, tn_buffer *out) {
    char *room = tn_buffer_room(out, text.size);
    if (!room)
        return;
    size_t ascii = 0;
    for (; ascii < text.size && (uint8_t)text.data[ascii] < 0x80; ascii++)
        room[ascii] = (char)lower_ascii(text.data[ascii]);
    out->size += ascii;

    char bytes[TN_FOLDED_ROOM];
    for (tn_bytes rest = tn_bytes_after(text, ascii); rest.size;)
        tn_buffer_append(out, bytes, tn_fold_character(&rest, bytes));
}

bool tn_equal_folded(tn_bytes a, tn_bytes b) {
    folder left = {.rest = a}, right = {.rest = b};
    int32_t x, y;
    while (next_folded(&left, &x))
        if (!next_folded(&right, &y) || x != y)
            return false;
    return !next_folded(&right, &y);
}

bool tn_same_name(tn_bytes a, tn_bytes b) {
    return tn_equal_folded(tn_bytes_trim(a), tn_bytes_trim(b));
}

size_t tn_name_distance(tn_bytes a, tn_bytes b) {
    size_t width = tn_min(b.size, MOST_COMPARED), edits[MOST_COMPARED + 1];
    for (size_t j = 0; j <= width; j++)
        edits[j] = j;
    for (size_t i = 0; i < tn_min(a.size, MOST_COMPARED); i++) {
        size_t diagonal = edits[0]++;
        for (size_t j = 0; j < width; j++) {
            size_t replaced = diagonal + (lower_ascii(a.data[i]) != lower_ascii(b.data[j]));
            diagonal = edits[j + 1];
            edits[j + 1] = tn_min(replaced, tn_min(edits[j], diagonal) + 1);
        }
    }
    return edits[width];
}

uint64_t tn_name_hash(tn_bytes name) {
    uint64_t hash = 0;
    folder walk = {.rest = tn_bytes_trim(name)};
    for (int32_t character; next_folded(&walk, &character); hash ^= hash >> 32)
        hash = (hash + (uint32_t)character) * 0x9e3779b97f4a7c15;
    return hash;
}

tn_status tn_parse_choice(tn_context *cx, const char *option, const char *value,
                          const char *const *choices, size_t *index) {
    if (!value)
        return TN_OK;
    tn_shown all = {""};
    for (size_t i = 0; choices[i]; i++) {
        if (strcasecmp(value, choices[i]) == 0) {
            *index = i;
            return TN_OK;
        }
        size_t used = strlen(all.text);
        const char *joint = choices[i + 1] ? ", " : " or ";
        snprintf(all.text + used, sizeof all.text - used, "%s%s", i ? joint : "", choices[i]);
    }
    return tn_invalid(cx, "%s takes %s, not %s", option, all.text,
                      tn_show(tn_bytes_of(value)).text);
}

tn_status tn_parse_size(tn_context *cx, const char *option, const char *text, size_t *size) {
    if (!text)
        return TN_OK;
    static const char units[] = "kKmMgGtT";
    char *rest;
    double amount = strtod(text, &rest);
    bool is_plain = rest > text && rest == text + strspn(text, "0123456789.");
    rest += *rest == ' ';
    const char *unit = *rest ? strchr(units, *rest) : NULL;
    if (unit) {
        amount *= (double)(TN_KIB << (unit - units) / 2 * 10);
        rest += 1 + (rest[1] == 'i');
    }
    if (!is_plain || (*rest && strcasecmp(rest, "B") != 0) || amount > (double)(SIZE_MAX >> 4))
        return tn_invalid(cx, "%s takes a size such as 64M or 2G, not %s", option,
                          tn_show(tn_bytes_of(text)).text);
    *size = (size_t)amount;
    return TN_OK;
}
