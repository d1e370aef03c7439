#include "format/serde/scalars.h"

#include <math.h>

#include "base/take.h"
#include "data/calendar.h"
#include "data/offset_time.h"
#include "data/print.h"
#include "data/real.h"

#define NONE ((tn_value){0})

/* As Java's String.trim. */
static tn_bytes trim(tn_bytes text) {
    while (text.size && (uint8_t)text.data[0] <= ' ')
        text = tn_bytes_after(text, 1);
    while (text.size && (uint8_t)text.data[text.size - 1] <= ' ')
        text.size--;
    return text;
}

static tn_value parse_boolean(tn_bytes text, bool may_be_short) {
    for (int truth = 0; truth < 2; truth++)
        if (tn_is_word(text, truth ? "true" : "false") ||
            (may_be_short &&
             (tn_is_word(text, truth ? "t" : "f") || tn_is_word(text, truth ? "1" : "0"))))
            return tn_value_of_boolean(truth);
    return NONE;
}

/* Digits, and perhaps a fraction, which is dropped. */
static tn_value parse_integer(tn_bytes text, int64_t limit) {
    const bool is_negative = tn_take_byte(&text, '-');
    if (!is_negative)
        tn_take_byte(&text, '+');
    tn_int128 number = 0;
    size_t digits = 0;
    for (; text.size && tn_is_digit(*text.data) && number <= limit; digits++) {
        number = number * 10 + (*text.data - '0');
        text = tn_bytes_after(text, 1);
    }
    for (bool has_point = tn_take_byte(&text, '.');
         has_point && text.size && tn_is_digit(*text.data); digits++)
        text = tn_bytes_after(text, 1);
    if (text.size || !digits || number - is_negative > limit)
        return NONE;
    return tn_value_of_integer((int64_t)(is_negative ? -number : number));
}

/* A numeral in ASCII, with nothing around it. */
static bool parse_numeral(tn_bytes text, tn_numeral *numeral) {
    for (size_t i = 0; i < text.size; i++)
        if (!tn_is_digit(text.data[i]) && (!text.data[i] || !strchr("+-.eE", text.data[i])))
            return false;
    return text.size && tn_numeral_parse(text, '.', numeral);
}

/* As Java's Double.parseDouble, less its hexadecimal form. */
static tn_value parse_real(tn_bytes text, tn_kind kind) {
    tn_bytes word = text = trim(text);
    const bool is_negative = tn_take_byte(&word, '-');
    if (!is_negative)
        tn_take_byte(&word, '+');
    double real;
    tn_numeral numeral;
    if (tn_bytes_equal(word, tn_bytes_of("NaN")))
        return (tn_value){.real = NAN, .kind = kind};
    if (tn_bytes_equal(word, tn_bytes_of("Infinity"))) {
        real = INFINITY;
    } else {
        text.size -= tn_has_suffix(text, "d") || tn_has_suffix(text, "f");
        if (!parse_numeral(text, &numeral))
            return NONE;
        real = tn_numeral_to_real(&numeral, kind == TN_FLOAT);
    }
    return (tn_value){.real = copysign(real, is_negative ? -1 : 1), .kind = kind};
}

static tn_value parse_decimal(tn_bytes text, tn_type type, tn_arena *arena) {
    tn_numeral numeral;
    tn_decimal number;
    tn_value value;
    enum { MOST_PLACES = 99 }; /* that Hive lets an exponent give */
    return parse_numeral(text, &numeral) && numeral.point >= -MOST_PLACES &&
                   tn_numeral_to_decimal(&numeral, type.scale, &number) &&
                   (!type.precision || tn_decimal_fits(number, type.precision)) &&
                   tn_decimal_value(number, arena, &value) == TN_OK
               ? value
               : NONE;
}

static bool take_number(tn_bytes *text, size_t most_digits, int64_t *number) {
    size_t digits = 0;
    for (*number = 0; digits < tn_min(most_digits, text->size) && tn_is_digit(text->data[digits]);)
        *number = *number * 10 + (text->data[digits++] - '0');
    *text = tn_bytes_after(*text, digits);
    return digits;
}

static bool take_date(tn_bytes *text, int64_t *days) {
    int64_t year, month, day;
    if (!take_number(text, 4, &year) || !tn_take_byte(text, '-') || !take_number(text, 2, &month) ||
        !tn_take_byte(text, '-') || !take_number(text, 2, &day))
        return false;
    const tn_date date = {year, (int)month, (int)day};
    if (!tn_date_is_valid(date) || (text->size && tn_is_digit(*text->data)))
        return false;
    *days = tn_days_of_date(date);
    return true;
}

/* Hours, and then perhaps minutes, seconds and a fraction. */
static bool take_clock(tn_bytes *text, int64_t *nanoseconds) {
    int64_t hour, minute = 0, second = 0, fraction = 0;
    if (!take_number(text, 2, &hour) ||
        (tn_take_byte(text, ':') && !take_number(text, 2, &minute)) ||
        (tn_take_byte(text, ':') && !take_number(text, 2, &second)))
        return false;
    if (tn_take_byte(text, '.')) {
        const size_t before = text->size;
        take_number(text, TN_NANOSECONDS, &fraction);
        fraction *= tn_powers_of_ten[TN_NANOSECONDS - (before - text->size)];
    }
    *nanoseconds = ((hour * 60 + minute) * 60 + second) * TN_SECOND + fraction;
    return hour < 24 && minute < 60 && second < 60;
}

static tn_value moment_of_type(tn_moment moment, tn_type type) {
    tn_value value;
    if (type.kind != TN_DATE && type.scale >= 0 && type.scale < TN_NANOSECONDS)
        moment.nanoseconds -= moment.nanoseconds % tn_powers_of_ten[TN_NANOSECONDS - type.scale];
    return tn_moment_value(moment, type.kind, &value) ? value : NONE;
}

static bool parse_by_pattern(const tn_text_form *form, tn_bytes text, tn_moment *moment) {
    const tn_value millis = form->reads_millis ? parse_integer(text, INT64_MAX) : NONE;
    if (millis.kind != TN_NULL) {
        *moment =
            tn_moment_of(&(tn_value){.integer = millis.integer, .kind = TN_TIMESTAMP, .scale = 3});
        return true;
    }
    for (size_t i = 0; i < form->pattern_count; i++) {
        tn_zoned_time time = {0};
        if (tn_date_pattern_parse(form->patterns[i], text, &time)) {
            *moment = tn_moment_add(time.local, -time.offset * TN_SECOND);
            return true;
        }
    }
    return false;
}

/* A table's timestamps have no zone, and have seconds unless a T comes before the time. */
static tn_value parse_stored_timestamp(const tn_text_form *form, tn_bytes text, tn_type type) {
    tn_moment moment;
    if (parse_by_pattern(form, text, &moment))
        return moment_of_type(moment, type);
    text = trim(text);
    if (!take_date(&text, &moment.days) || !text.size || !tn_is_digit(text.data[text.size - 1]))
        return NONE;
    size_t colons = 0;
    for (size_t i = 0; i < text.size; i++)
        colons += text.data[i] == ':';
    const bool has_clock = colons == 2 ? tn_take_byte(&text, ' ') || tn_take_byte(&text, 'T')
                                       : colons && tn_take_byte(&text, 'T');
    return has_clock && take_clock(&text, &moment.nanoseconds) && !text.size
               ? moment_of_type(moment, type)
               : NONE;
}

/* Hive reads a date from the start of any text, and drops a timestamp's zone. */
static tn_value parse_hive_instant(tn_bytes text, tn_type type) {
    enum { SHORTEST = 8 };
    tn_moment moment = {0};
    int64_t offset = 0;
    if (text.size < SHORTEST || (text = trim(text), !take_date(&text, &moment.days)))
        return NONE;
    if (type.kind != TN_DATE && text.size &&
        (!(tn_take_byte(&text, ' ') || tn_take_byte(&text, 'T')) ||
         !take_clock(&text, &moment.nanoseconds) ||
         (text.size && !tn_zone_parse(trim(text), &offset))))
        return NONE;
    return moment_of_type(type.kind == TN_TIMESTAMP ? tn_moment_add(moment, -offset) : moment,
                          type);
}

/* ISO 8601, from a year alone up to a zone. */
static tn_value parse_pig_instant(tn_bytes text) {
    int64_t year, month = 1, day = 1, offset = 0;
    tn_moment moment = {0};
    if (!take_number(&text, 4, &year) ||
        (tn_take_byte(&text, '-') && !take_number(&text, 2, &month)) ||
        (tn_take_byte(&text, '-') && !take_number(&text, 2, &day)))
        return NONE;
    const tn_date date = {year, (int)month, (int)day};
    if (!tn_date_is_valid(date) ||
        ((tn_take_byte(&text, 'T') || tn_take_byte(&text, ' ')) &&
         !take_clock(&text, &moment.nanoseconds)) ||
        (text.size && !tn_zone_parse(text, &offset)))
        return NONE;
    moment.days = tn_days_of_date(date);
    return tn_offset_time_of(tn_moment_milliseconds(tn_moment_add(moment, -offset)),
                             (int32_t)(offset / TN_SECOND));
}

/* Base64, with or without its padding. Any other text stands for itself. */
static tn_value parse_binary(tn_bytes text, tn_arena *arena) {
    tn_value value;
    tn_bytes padded = text;
    if (text.size % 4 > 1 && text.data[text.size - 1] != '=') {
        char *copy = tn_arena_alloc(arena, text.size + 2);
        if (!copy)
            return NONE;
        memset(mempcpy(copy, text.data, text.size), '=', 2);
        padded = (tn_bytes){copy, tn_round_up(text.size, 4)};
    }
    return tn_base64_parse(padded, arena, &value) ? value : tn_value_of_bytes(TN_BINARY, text);
}

tn_value tn_string_of_type(tn_bytes text, tn_type type) {
    if (type.subtype != TN_CHAR && type.subtype != TN_VARCHAR)
        return tn_value_of_bytes(type.kind, text);
    size_t left = (size_t)type.precision;
    for (size_t at = 0; text.size > (size_t)type.precision && at < text.size; at++)
        if ((text.data[at] & 0xc0) != 0x80 && !left--)
            text.size = at;
    while (type.subtype == TN_CHAR && text.size && text.data[text.size - 1] == ' ')
        text.size--;
    return tn_value_of_bytes(type.kind, text);
}

tn_value tn_hive_parse_scalar(const tn_text_form *form, tn_bytes text, tn_type type,
                              tn_arena *arena) {
    switch (type.kind) {
    case TN_BOOLEAN: return parse_boolean(text, form && form->reads_short_booleans);
    case TN_INTEGER: return parse_integer(text, tn_integer_limit(type));
    case TN_DECIMAL: return parse_decimal(trim(text), type, arena);
    case TN_DOUBLE:
    case TN_FLOAT: return parse_real(text, type.kind);
    case TN_DATE:
    case TN_TIMESTAMP: return parse_hive_instant(text, type);
    case TN_LOCAL_TIMESTAMP:
        return form && form->serde != TN_SERDE_REGEX && form->serde != TN_SERDE_OPENX_JSON
                   ? parse_stored_timestamp(form, text, type)
                   : parse_hive_instant(text, type);
    case TN_BINARY: return parse_binary(text, arena);
    case TN_TEXT:
    case TN_STRING: return tn_string_of_type(text, type);
    default: return NONE;
    }
}

/* What is not a plain integer is read as a double and truncated. */
static tn_value parse_pig_integer(tn_bytes text, int64_t limit) {
    text = trim(text);
    text.size -= limit == INT64_MAX && tn_has_suffix(text, "l");
    const tn_value exact = parse_integer(text, limit);
    if (exact.kind != TN_NULL)
        return exact;
    const tn_value real = parse_real(text, TN_DOUBLE);
    if (real.kind == TN_NULL ||
        !(trunc(real.real) <= (double)limit && trunc(real.real) >= (double)~limit))
        return NONE;
    return tn_value_of_integer(real.real >= (double)limit    ? limit
                               : real.real <= (double)~limit ? ~limit
                                                             : (int64_t)real.real);
}

tn_value tn_pig_parse_scalar(tn_bytes text, tn_type type, tn_arena *arena) {
    if (!text.size)
        return NONE;
    switch (type.kind) {
    case TN_INTEGER: return parse_pig_integer(text, tn_integer_limit(type));
    case TN_DECIMAL:
        return !type.scale && memchr(text.data, '.', text.size) ? NONE
                                                                : parse_decimal(text, type, arena);
    case TN_TIMESTAMP:
    case TN_LOCAL_TIMESTAMP: return parse_pig_instant(text);
    case TN_BINARY: return tn_value_of_bytes(TN_BINARY, text);
    default: return tn_hive_parse_scalar(NULL, text, type, arena);
    }
}
