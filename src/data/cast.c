#include "data/cast.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "base/unicode.h"
#include "data/batch.h"
#include "data/calendar.h"
#include "data/notation.h"
#include "data/print.h"
#include "data/reading.h"
#include "data/real.h"

static bool parse_boolean(tn_bytes text, bool *truth) {
    static const char *const words[] = {"false", "true", "f", "t", "0", "1", "no", "yes", "n", "y"};
    text = tn_trim_spaces(text);
    for (size_t i = 0; i < TN_COUNT(words); i++)
        if (text.size == strlen(words[i]) && strncasecmp(text.data, words[i], text.size) == 0) {
            *truth = i % 2;
            return true;
        }
    return false;
}

static bool to_boolean(const tn_value *from, tn_value *to) {
    bool truth;
    if (from->kind == TN_BOOLEAN)
        truth = from->integer;
    else if (tn_kind_is_number(from->kind))
        truth = tn_real_of(from) != 0;
    else if (!tn_kind_is_text(from->kind) || !parse_boolean(tn_value_bytes(from), &truth))
        return false;
    *to = tn_value_of_boolean(truth);
    return true;
}

/* A double counts as the digits that it prints as, but for a whole one, which is exact. */
static bool read_decimal(const tn_value *from, int scale, tn_decimal *number) {
    tn_value exact = *from;
    if (from->kind == TN_BOOLEAN || tn_kind_is_exact(from->kind) ||
        (from->kind == TN_TEXT && !from->scale && tn_read_short_decimal(from, '.', &exact))) {
        *number = tn_decimal_of(&exact);
        return scale == TN_UNKNOWN_SCALE || scale == number->scale ||
               tn_decimal_rescale(*number, scale, TN_HALF_AWAY, number);
    }
    char room[TN_NUMERAL_ROOM];
    tn_numeral numeral;
    bool is_fraction = tn_kind_is_real(from->kind) && from->real != trunc(from->real);
    return (is_fraction ? tn_real_shortest(from, room, &numeral)
                        : tn_numeral_of(from, room, &numeral)) &&
           tn_numeral_to_decimal(&numeral, scale, number);
}

static bool to_exact(const tn_value *from, tn_type type, tn_arena *arena, tn_value *to) {
    tn_decimal number;
    bool is_integer = type.kind == TN_INTEGER;
    tn_value whole;
    if (is_integer && tn_kind_is_real(from->kind)) {
        whole = tn_value_of_double(rint(from->real)); /* halves go to even, as in DuckDB */
        if (fabs(whole.real) < 0x1p63) {
            *to = tn_value_of_integer((int64_t)whole.real);
            return true;
        }
        from = &whole;
    }
    if (!read_decimal(from, is_integer ? 0 : type.scale, &number))
        return false;
    if (is_integer ? number.digits != (int64_t)number.digits
                   : type.precision && !tn_decimal_fits(number, type.precision))
        return false;
    return tn_decimal_value(number, arena, to) == TN_OK;
}

static bool to_real(const tn_value *from, tn_kind kind, tn_value *to) {
    double real;
    if (from->kind == TN_BOOLEAN)
        real = (double)from->integer;
    else if (tn_kind_is_number(from->kind))
        real = tn_real_of(from);
    else if (!tn_kind_is_text(from->kind) || !tn_real_parse(from, kind == TN_FLOAT, &real))
        return false;
    *to = (tn_value){.real = kind == TN_FLOAT ? (float)real : real, .kind = kind};
    return isfinite(to->real) || !isfinite(real);
}

static bool to_temporal(const tn_value *from, tn_type type, tn_value *to) {
    tn_value read = *from;
    const tn_value plain = tn_plain_form(from);
    if (tn_kind_is_text(from->kind) && !tn_instant_of_text(from, &read) &&
        !tn_time_parse(tn_value_bytes(&plain), &read))
        return false;
    if (type.kind == TN_TIME ? read.kind == TN_DATE : read.kind == TN_TIME)
        return false;
    if (read.kind != TN_TIME && !tn_kind_is_instant(read.kind))
        return false;
    tn_moment moment = tn_moment_of(&read);
    if (type.scale >= 0 && type.scale < TN_NANOSECONDS)
        moment.nanoseconds -= moment.nanoseconds % tn_powers_of_ten[TN_NANOSECONDS - type.scale];
    return tn_moment_value(moment, type.kind, to);
}

static bool to_text(const tn_value *from, tn_kind kind, tn_arena *arena, tn_value *to) {
    if (from->kind == TN_BINARY && tn_utf8_prefix(tn_value_bytes(from)) < from->size)
        return tn_blob_escape(tn_value_bytes(from), kind, arena, to) == TN_OK;
    if (!tn_kind_is_scalar(from->kind)) {
        *to = tn_value_of_bytes(kind, tn_value_bytes(from));
        return true;
    }
    char room[TN_SCALAR_ROOM];
    *to = tn_value_of_bytes(kind, (tn_bytes){room, (size_t)(tn_scalar_format(from, room) - room)});
    return tn_value_keep(to, arena) == TN_OK;
}

static bool convert(const tn_value *from, tn_type type, tn_arena *arena, tn_value *to) {
    switch (type.kind) {
    case TN_BOOLEAN: return to_boolean(from, to);
    case TN_INTEGER:
    case TN_DECIMAL: return to_exact(from, type, arena, to);
    case TN_DOUBLE:
    case TN_FLOAT: return to_real(from, type.kind, to);
    case TN_DATE:
    case TN_TIME:
    case TN_TIMESTAMP:
    case TN_LOCAL_TIMESTAMP: return to_temporal(from, type, to);
    case TN_TEXT:
        return tn_kind_is_untyped(from->kind) || from->kind == TN_NESTED ||
               to_text(from, TN_TEXT, arena, to);
    case TN_STRING: return to_text(from, TN_STRING, arena, to);
    case TN_BINARY:
        *to = tn_value_of_bytes(TN_BINARY, tn_value_bytes(from));
        return !tn_kind_is_scalar(from->kind);
    default: return type.kind == TN_ANY || type.kind == from->kind;
    }
}

bool tn_value_cast(const tn_value *from, tn_type type, tn_arena *arena, tn_value *to) {
    tn_value result = *from;
    if (from->kind != TN_NULL && from->kind != TN_FAULT && !convert(from, type, arena, &result))
        return false;
    *to = result;
    return true;
}

static bool holds_digit(tn_bytes text) {
    for (size_t i = 0; i < text.size; i++)
        if (tn_is_digit(text.data[i]))
            return true;
    return false;
}

#define NULL_ADVICE "if it stands for no value, name it in the read option nullstr"

/* A local notation gets this far only in a column that is mostly other text. */
static const char *number_complaint(const tn_value *from) {
    tn_notated notated;
    tn_value instant;
    tn_notation_parse(tn_trim_spaces(tn_value_bytes(from)), &(tn_notation_rules){0}, &notated);
    if (tn_instant_of_text(from, &instant))
        return "is not a number; to reckon with dates, CAST it AS DATE or use date_diff()";
    if (notated.notation == TN_NOTATION_LOCAL_COMMA)
        return "is not a number; if its decimal separator is a comma, set the read option "
               "decimal_separator=','";
    if (notated.notation == TN_NOTATION_COMMA_OR_GROUP)
        return "is not a number; set the read option thousands=',' if the comma groups digits, or "
               "else decimal_separator=','";
    if (notated.notation >= TN_NOTATION_LOCAL_INTEGER && notated.notation < TN_NOTATION_ISO)
        return "is not a plain number; to read such numbers among other text, set the read option "
               "decimal_separator='.'";
    if (from->kind == TN_JSON_BOOLEAN)
        return "is not a number; CAST it AS BOOLEAN first";
    if (holds_digit(tn_value_bytes(from)))
        return "is not a number; take out units and other marks with replace(), or " NULL_ADVICE;
    return "is not a number; " NULL_ADVICE;
}

static const char *text_complaint(const tn_value *from, tn_kind kind) {
    if (tn_kind_is_number(kind))
        return number_complaint(from);
    if (kind == TN_BOOLEAN)
        return "is neither true nor false; " NULL_ADVICE;
    if (kind == TN_TIME)
        return "is not a time like 23:59:00; " NULL_ADVICE;
    if (!holds_digit(tn_value_bytes(from)))
        return "is not a date; " NULL_ADVICE;
    return "is not a date like 2024-01-31; give its spelling in the read option dateformat, such "
           "as '%d/%m/%Y', or " NULL_ADVICE;
}

static tn_shown complain(const tn_value *from, tn_type type) {
    tn_numeral numeral;
    bool is_text = tn_kind_is_text(from->kind);
    char room[TN_NUMERAL_ROOM];
    bool is_too_large =
        tn_kind_is_number(type.kind) &&
        (is_text ? tn_numeral_of(from, room, &numeral) : tn_kind_is_number(from->kind));
    /* Joined by hand: a column that is all junk asks for one of these for each row. */
    tn_shown shown = tn_value_show(from);
    char *end = shown.text + strlen(shown.text), *limit = shown.text + sizeof shown.text - 1;
    *end++ = ' ';
    if (is_too_large && type.kind == TN_DECIMAL && !type.precision) {
        stpcpy(end, "has more than 38 digits; CAST it AS DOUBLE to work with its nearest value");
    } else if (is_too_large || !is_text) {
        snprintf(end, (size_t)(limit - end), "%s %.40s",
                 is_too_large ? "does not fit" : "cannot be read as", tn_type_name(type).text);
    } else {
        const char *reason = text_complaint(from, type.kind);
        *(char *)mempcpy(end, reason, tn_min(strlen(reason), (size_t)(limit - end))) = '\0';
    }
    return shown;
}

tn_bytes tn_cast_complaint(const tn_value *from, tn_type type, tn_complaint_room *room) {
    const tn_reading_code code = tn_reading_code_of(from);
    if (code != TN_READING_STRAY && code != TN_READING_AMBIGUOUS)
        return tn_bytes_of(memcpy(room->text, complain(from, type).text, sizeof(tn_shown)));
    snprintf(room->text, sizeof room->text, "%s %.*s", tn_value_show(from).text,
             TN_SPLAT(tn_objection_reason(from)));
    return tn_bytes_of(room->text);
}
