/* Reading dates and times in ISO 8601, which is on the hot path. */
#include <strings.h>

#include "base/unicode.h"
#include "data/calendar.h"
#include "data/date_format.h"
#include "data/numeral.h"
#include "data/reading.h"

static inline bool take(tn_bytes *text, const char *expected) {
    bool is_there = tn_bytes_start_with(*text, tn_bytes_of(expected));
    if (is_there)
        *text = tn_bytes_after(*text, strlen(expected));
    return is_there;
}

static inline bool take_number(tn_bytes *text, size_t least, size_t most, int *number) {
    size_t count = 0;
    *number = 0;
    for (; count < tn_min(most, text->size) && tn_is_digit(text->data[count]); count++)
        *number = *number * 10 + text->data[count] - '0';
    *text = tn_bytes_after(*text, count);
    return count >= least;
}

static bool take_fraction(tn_bytes *text, int64_t *nanoseconds) {
    size_t before = text->size;
    *nanoseconds = 0;
    int digit;
    for (int64_t unit = TN_SECOND / 10; take_number(text, 1, 1, &digit); unit /= 10)
        *nanoseconds += digit * unit;
    return text->size < before;
}

/* Reads the first ten bytes, if they are written just like 2024-01-31. */
static bool read_full_date(tn_bytes text, tn_date *date) {
    if (text.size < 10)
        return false;
    const uint64_t dashes = 0xff0000ff00000000;
    uint64_t word = tn_load64(text.data) ^ tn_load64("0000-00-");
    if (tn_mark_non_digits(word) || word & dashes || !tn_is_digit(text.data[8]) ||
        !tn_is_digit(text.data[9]))
        return false;
    uint64_t pairs = word * 10 + (word >> 8); /* each byte with the next */
    *date = (tn_date){(uint8_t)pairs * 100 + (uint8_t)(pairs >> 16), (uint8_t)(pairs >> 40),
                      (text.data[8] - '0') * 10 + text.data[9] - '0'};
    return true;
}

static bool take_any_date(tn_bytes *text, tn_date *date) {
    bool negative = take(text, "-"), is_signed = negative || take(text, "+");
    int year;
    if (!take_number(text, 4, is_signed ? 7 : 4, &year) || !take(text, "-") ||
        !take_number(text, 1, 2, &date->month) || !take(text, "-") ||
        !take_number(text, 1, 2, &date->day))
        return false;
    date->year = negative ? -year : year;
    return true;
}

static bool take_date(tn_bytes *text, int64_t *days) {
    tn_date date;
    if (read_full_date(*text, &date))
        *text = tn_bytes_after(*text, 10);
    else if (!take_any_date(text, &date))
        return false;
    *days = tn_days_of_date(date);
    return tn_date_is_valid(date);
}

static bool take_time(tn_bytes *text, int64_t *nanoseconds) {
    int hour, minute, second = 0;
    int64_t fraction = 0;
    if (!take_number(text, 1, 2, &hour) || !take(text, ":") || !take_number(text, 2, 2, &minute))
        return false;
    if (take(text, ":")) {
        if (!take_number(text, 2, 2, &second))
            return false;
        if ((take(text, ".") || take(text, ",")) && !take_fraction(text, &fraction))
            return false;
    }
    *nanoseconds = ((hour * 60 + minute) * 60 + second) * TN_SECOND + fraction;
    return minute < 60 && second < 60 && *nanoseconds <= TN_DAY;
}

bool tn_zone_parse(tn_bytes text, int64_t *nanoseconds) {
    *nanoseconds = 0;
    take(&text, " ");
    if (take(&text, "Z") || take(&text, "z") || take(&text, "UTC"))
        return !text.size;
    bool negative = take(&text, "-");
    int hours, minutes = 0;
    if (!(negative || take(&text, "+")) || !take_number(&text, 2, 2, &hours))
        return false;
    if ((take(&text, ":") || text.size) && !take_number(&text, 2, 2, &minutes))
        return false;
    *nanoseconds = TN_SECOND * (negative ? -60 : 60) * (hours * 60 + minutes);
    return !text.size && hours < 24 && minutes < 60;
}

/* `rest` is what follows the date: nothing, or a time and perhaps a zone. */
static bool finish_instant(int64_t days, tn_bytes rest, tn_value *value) {
    tn_moment midnight = {days, 0};
    if (!rest.size)
        return tn_moment_value(midnight, TN_DATE, value);
    int64_t time, offset = 0;
    if (!(take(&rest, "T") || take(&rest, " ") || take(&rest, "t")) || !take_time(&rest, &time) ||
        (rest.size && !tn_zone_parse(rest, &offset)))
        return false;
    return tn_moment_value(tn_moment_add(midnight, time - offset),
                           rest.size ? TN_TIMESTAMP : TN_LOCAL_TIMESTAMP, value);
}

bool tn_instant_parse_as(tn_bytes text, const char *format, tn_value *value) {
    tn_moment moment;
    tn_kind kind;
    text = tn_trim_spaces(text);
    if (!tn_date_format_parse(format, &text, &moment, &kind))
        return false;
    return kind == TN_DATE ? finish_instant(moment.days, text, value)
                           : !text.size && tn_moment_value(moment, kind, value);
}

bool tn_instant_parse(tn_bytes text, tn_value *value) {
    int64_t days;
    text = tn_trim_spaces(text);
    return take_date(&text, &days) && finish_instant(days, text, value);
}

bool tn_time_parse(tn_bytes text, tn_value *value) {
    tn_moment moment = {0};
    text = tn_trim_spaces(text);
    return take_time(&text, &moment.nanoseconds) && !text.size && moment.nanoseconds < TN_DAY &&
           tn_moment_value(moment, TN_TIME, value);
}

bool tn_instant_of_text(const tn_value *text, tn_value *value) {
    const tn_value plain = tn_plain_form(text);
    const bool is_numeral = tn_reading_code_of(text) == TN_READING_IF_DATE;
    return tn_instant_parse(is_numeral ? tn_reading_body(text) : tn_value_bytes(&plain), value);
}
