#include "data/notation.h"

#include "data/canonical.h"
#include "data/notation/parts.h"

/* The place of the first of these directives in a format, or SIZE_MAX. */
static size_t find_directive(const char *format, const char *letters) {
    for (const char *at = format; (at = strchr(at, '%')); at++) {
        at += 1 + (at[1] == '-');
        if (!*at)
            break;
        if (strchr(letters, *at))
            return (size_t)(at - format);
    }
    return SIZE_MAX;
}

tn_notation_rules tn_notation_rules_of(tn_notation_options options) {
    tn_notation_rules rules = {.dateformat = options.dateformat,
                               .point = options.decimal_separator,
                               .has_other_groups =
                                   options.thousands == ' ' || options.thousands == '\''};
    if (!rules.point && options.thousands && !rules.has_other_groups)
        rules.point = options.thousands == ',' ? '.' : ',';
    const char *format = options.dateformat;
    if (!format)
        return rules;
    const size_t day = find_directive(format, "de"), month = find_directive(format, "mbBh"),
                 year = find_directive(format, "yY");
    const bool ends_in_year = year != SIZE_MAX && day < year && month < year;
    rules.is_day_first = ends_in_year && day < month;
    rules.is_month_first = ends_in_year && month < day;
    rules.has_short_years = ends_in_year && format[year] == 'y';
    rules.may_fit_numerals = !strpbrk(format, "/:") && strchr(format, '.') == strrchr(format, '.');
    rules.may_fit_iso = !ends_in_year && strchr(format, '-');
    return rules;
}

static bool is_one_of(tn_bytes text, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if ((text.data[0] | ' ') == (words[i][0] | ' ') && text.size == strlen(words[i]) &&
            strncasecmp(text.data, words[i], text.size) == 0)
            return true;
    return false;
}

static bool is_mark(tn_bytes text) {
    static const char *const marks[] = {
        "NA", "N/A",  "#N/A", "NULL", "None", "NaN", "\\N", "-",   "..",      "?",      ".",
        "--", "n.a.", "<NA>", "NaT",  "nil",  "–",   "—",   "...", "#DIV/0!", "(null)", "#VALUE!"};
    return !text.size || (text.size <= 7 && is_one_of(text, marks, TN_COUNT(marks)));
}

/* Such as 00/00/0000. */
static bool is_zero_date(tn_bytes text) {
    return text.size == 10 && text.data[5] == text.data[2] && !memcmp(text.data, "00", 2) &&
           !memcmp(text.data + 3, "00", 2) && !memcmp(text.data + 6, "0000", 4);
}

static bool parse_infinity(tn_bytes text, tn_notated *notated) {
    static const char *const words[] = {"inf", "infinity"};
    notated->number.is_negative = tn_take_byte(&text, '-');
    if (!notated->number.is_negative)
        tn_take_byte(&text, '+');
    return text.size && is_one_of(text, words, TN_COUNT(words));
}

/* A plain numeral needs taking apart only where it may have to be written again. */
static bool parse_numeral(tn_bytes text, tn_notated *notated) {
    tn_value typed = tn_value_of_bytes(TN_TEXT, text), number;
    tn_numeral numeral = {0};
    if (tn_read_short_decimal(&typed, '.', &number))
        numeral.scale = number.scale;
    else if (!tn_numeral_parse(text, '.', &numeral))
        return false;
    if (numeral.scale == 3 && text.size <= 8 && tn_parse_local_number(text, notated) &&
        notated->notation == TN_NOTATION_POINT_OR_GROUP)
        return true;
    notated->notation = numeral.scale ? TN_NOTATION_DECIMAL : TN_NOTATION_INTEGER;
    notated->number.currency = 0;
    notated->number.has_other_groups = false;
    if (!numeral.is_code)
        return true;
    notated->notation = TN_NOTATION_BARE_EXPONENT;
    notated->number.is_negative = tn_take_byte(&text, '-');
    notated->number.digits = text;
    notated->number.point = '.';
    return text.size <= TN_MOST_NOTATED;
}

static bool is_iso(tn_bytes text) {
    tn_value instant;
    return text.size >= 8 && text.data[4] == '-' &&
           ((text.size == 10 && tn_starts_as_iso_date(text)) || tn_instant_parse(text, &instant));
}

static tn_notation parse_unnamed(tn_bytes text, tn_notated *notated) {
    if (!text.size)
        return TN_NOTATION_MARK;
    /* Of the scripts' letters, only Latin ones can start a date or an amount. */
    const uint8_t first = (uint8_t)text.data[0];
    if (first >= 0xc3 && first != 0xe2 && first != 0xef)
        return TN_NOTATION_WORD;
    const bool is_word = tn_is_letter(text.data[0]);
    if (!is_word && parse_numeral(text, notated))
        return notated->notation;
    if (is_iso(text))
        return TN_NOTATION_ISO;
    if (text.size <= TN_MOST_NOTATED &&
        (tn_parse_local_number(text, notated) || tn_parse_local_date(text, notated)))
        return notated->notation;
    if (tn_is_digit(text.data[0]))
        return is_zero_date(text) ? TN_NOTATION_MARK : TN_NOTATION_CODE;
    notated->number.currency = 0;
    notated->number.has_other_groups = false;
    return is_mark(text)                   ? TN_NOTATION_MARK
           : parse_infinity(text, notated) ? TN_NOTATION_INFINITY
                                           : TN_NOTATION_WORD;
}

void tn_notation_parse(tn_bytes text, const tn_notation_rules *rules, tn_notated *notated) {
    tn_notation notation = parse_unnamed(text, notated);
    const bool is_numeral = notation <= TN_NOTATION_POINT_OR_GROUP;
    tn_value instant;
    if (rules->dateformat &&
        (is_numeral ? rules->may_fit_numerals
                    : notation != TN_NOTATION_ISO || rules->may_fit_iso) &&
        tn_instant_parse_as(text, rules->dateformat, &instant)) {
        notation = is_numeral ? TN_NOTATION_NUMERAL_DATE : TN_NOTATION_NAMED_DATE;
        notated->instant = instant;
    } else if (notation == TN_NOTATION_SHORT_YEAR && rules->has_short_years) {
        notation = notated->date.is_by_name   ? TN_NOTATION_EVIDENT_DATE
                   : notated->date.month > 12 ? TN_NOTATION_MONTH_FIRST
                   : notated->date.day > 12   ? TN_NOTATION_DAY_FIRST
                                              : TN_NOTATION_DAY_OR_MONTH;
    }
    notated->notation = notation;
}

char *tn_notation_write(const tn_notated *notated, bool is_alternative,
                        char room[TN_PLAIN_FORM_ROOM]) {
    switch (notated->notation) {
    case TN_NOTATION_INFINITY: return stpcpy(room, notated->number.is_negative ? "-inf" : "inf");
    case TN_NOTATION_NUMERAL_DATE:
    case TN_NOTATION_NAMED_DATE:
        return tn_moment_format(tn_moment_of(&notated->instant), notated->instant.kind, room);
    default:
        return notated->notation < TN_NOTATION_ISO ? tn_write_number(notated, is_alternative, room)
                                                   : tn_write_date(notated, is_alternative, room);
    }
}
