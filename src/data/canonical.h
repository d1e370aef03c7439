/* The canonical form of untyped text: the bytes that all the texts equal to it share. Outer spaces
 * go, and the rest is in NFC. A numeral loses its needless zeros and signs, unless it has leading
 * zeros. An ISO timestamp becomes 2024-01-31T09:30:00.5 in UTC, or just the date at midnight, so
 * that the order of the bytes is that of the moments. All texts here are padded. */
#pragma once

#include "base/unicode.h"
#include "data/calendar.h"
#include "data/numeral.h"

/* Holds a canonical form that is not a view of its text. Set `buffer.cx`, and release `buffer`. */
typedef struct tn_canonical_room {
    tn_buffer buffer;
    char bytes[TN_MOMENT_ROOM + TN_SLACK];
} tn_canonical_room;

/* A view of `text` or of `room`. */
tn_bytes tn_canonical_form(tn_bytes text, tn_canonical_room *room);

/* The same, for a text that is known to be no numeral. */
tn_bytes tn_canonical_words(tn_bytes text, tn_canonical_room *room);

/* Writes that of a date or a timestamp into TN_MOMENT_ROOM bytes, and returns the end. */
char *tn_canonical_moment(tn_moment moment, char *room);

/* Whether its first ten bytes have the shape of 2024-01-31. */
static inline bool tn_starts_as_iso_date(tn_bytes text) {
    if (text.size < 10)
        return false;
    uint64_t word = tn_load64(text.data) ^ tn_load64("0000-00-");
    return !tn_mark_non_digits(word) && !(word & 0xff0000ff00000000) && tn_is_digit(text.data[8]) &&
           tn_is_digit(text.data[9]);
}

/* Whether eight bytes have the shape of 09:30:00. */
static inline bool tn_is_clock_padded(const char *text) {
    uint64_t word = tn_load64(text) ^ tn_load64("00:00:00");
    return !tn_mark_non_digits(word) && !(word & 0x0000ff0000ff0000);
}

/* The words that exports write for NULL. Gives a number below TN_NULL_WORDS, or else that. */
enum { TN_NULL_WORDS = 3 };
extern const char *const tn_null_words[TN_NULL_WORDS];
size_t tn_null_word_of(tn_bytes text);

/* True of those, and of NA, N/A, NaN and None, but not of N, No or NY. */
static inline bool tn_may_be_null_word(tn_bytes text) {
    const char second = (char)(text.data[1] | ' ');
    const bool may_follow_n = (text.size == 4) | (second == 'a') | (second == '/');
    return (text.size <= 4) &
           ((((text.data[0] | ' ') == 'n') & may_follow_n) | (text.data[0] == '\\'));
}

/* A quick test that most ids and names pass: the text is its own canonical form, and no word for
 * NULL. False says nothing. Ids may start with a digit or not at random, so that takes no branch.
 */
static inline bool tn_is_plainly_canonical(tn_bytes text) {
    if (!text.size || (int8_t)text.data[text.size - 1] <= ' ' || !tn_is_ascii_padded(text))
        return false;
    size_t digits = 0;
    uint64_t marks;
    while (!(marks = tn_mark_non_digits(tn_load64(text.data + digits) ^ TN_EIGHT_ZEROS)) &&
           digits < text.size)
        digits += 8;
    digits += (size_t)__builtin_ctzll(marks | 1ULL << 63) / 8;
    const char next = text.data[digits];
    const bool may_be_value =
        (next <= '.') | (((next | ' ') == 'e') & (text.data[digits + 1] <= '-') & (digits > 0));
    if (!TN_UNLIKELY(may_be_value & (digits < text.size)))
        return !tn_may_be_null_word(text);
    if (next != '-' || !digits)
        return digits && next < '.';
    return digits != 4 || (text.size == 10 && tn_starts_as_iso_date(text));
}
