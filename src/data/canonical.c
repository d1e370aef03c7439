#include "data/canonical.h"

const char *const tn_null_words[TN_NULL_WORDS] = {"NULL", "null", "\\N"};

size_t tn_null_word_of(tn_bytes text) {
    for (size_t word = 0; text.size <= 4 && word < TN_NULL_WORDS; word++)
        if (tn_bytes_equal(text, tn_bytes_of(tn_null_words[word])))
            return word;
    return TN_NULL_WORDS;
}

/* The usual timestamp, such as 2024-01-31 09:30:00, needs no arithmetic. */
static bool is_whole_seconds(tn_bytes text) {
    if (text.size != 19 && (text.size != 20 || text.data[19] != 'Z'))
        return false;
    return tn_starts_as_iso_date(text) && (text.data[10] == ' ' || text.data[10] == 'T') &&
           tn_is_clock_padded(text.data + 11) && memcmp(text.data + 11, "24", 2) < 0;
}

char *tn_canonical_moment(tn_moment moment, char *room) {
    char *end = tn_moment_format(moment, moment.nanoseconds ? TN_LOCAL_TIMESTAMP : TN_DATE, room);
    while (moment.nanoseconds % TN_SECOND && end[-1] == '0')
        end--;
    return end;
}

static tn_bytes canonical_instant(tn_bytes text, char *room) {
    if (text.size == 10 && tn_starts_as_iso_date(text))
        return text;
    tn_value instant;
    if (is_whole_seconds(text)) {
        if (memcmp(text.data + 11, "00:00:00", 8) == 0)
            return (tn_bytes){text.data, 10};
    } else if (tn_instant_parse(text, &instant)) {
        return (tn_bytes){room, (size_t)(tn_canonical_moment(tn_moment_of(&instant), room) - room)};
    } else if (text.size < 12 || text.size > 19 || !tn_starts_as_iso_date(text) ||
               text.data[10] != ' ' || !tn_is_digit(text.data[11])) {
        return text;
    }
    /* This also serves the start of a timestamp, as in `at < '2024-01-31 09'`. */
    memcpy(room, text.data, 19);
    room[10] = 'T';
    return (tn_bytes){room, tn_min(text.size, 19)};
}

tn_bytes tn_canonical_words(tn_bytes text, tn_canonical_room *room) {
    text = tn_trim_spaces(text);
    if (!tn_is_surely_nfc(text))
        return tn_to_nfc(text, &room->buffer);
    bool may_be_instant = text.size >= 8 && text.data[4] == '-' && tn_is_digit(text.data[0]);
    return may_be_instant ? canonical_instant(text, room->bytes) : text;
}

static bool has_leading_zero(tn_bytes text) {
    text = tn_bytes_after(text, text.data[0] == '-' || text.data[0] == '+');
    return text.size > 1 && text.data[0] == '0' && tn_is_digit(text.data[1]);
}

/* `text` is a numeral that is not 0, has no exponent, and has digits on both sides of any point. */
static tn_bytes without_needless_zeros(tn_bytes text, bool has_point) {
    if (!has_point || has_leading_zero(text))
        return text;
    while (text.data[text.size - 1] == '0')
        text.size--;
    return (tn_bytes){text.data, text.size - (text.data[text.size - 1] == '.')};
}

tn_bytes tn_canonical_form(tn_bytes text, tn_canonical_room *room) {
    text = tn_trim_spaces(text);
    tn_value typed = tn_value_of_bytes(TN_TEXT, text), number;
    if (!text.size || tn_is_plainly_no_numeral(&typed))
        return tn_canonical_words(text, room);
    const bool is_tidy =
        tn_is_digit(text.data[text.data[0] == '-']) && tn_is_digit(text.data[text.size - 1]);
    if (is_tidy && tn_read_short_decimal(&typed, '.', &number) && number.integer)
        return without_needless_zeros(text, number.scale);
    tn_numeral numeral;
    if (!tn_numeral_parse(text, '.', &numeral) || numeral.is_code || has_leading_zero(text))
        return tn_canonical_words(text, room);
    if (is_tidy && tn_numeral_length(&numeral) && !memchr(text.data, 'e', text.size) &&
        !memchr(text.data, 'E', text.size))
        return without_needless_zeros(text, numeral.scale);
    size_t most = tn_numeral_length(&numeral) + TN_DECIMAL_ROOM;
    room->buffer.size = 0;
    char *to = most <= TN_MOMENT_ROOM ? room->bytes : tn_buffer_room(&room->buffer, most);
    return to ? (tn_bytes){to, (size_t)(tn_numeral_format(&numeral, to) - to)} : text;
}
