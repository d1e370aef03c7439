/* Reads the fields that the steps of a pattern name, and then resolves them to a time. */
#include <ctype.h>

#include "data/date_pattern/steps.h"
#include "data/numeral.h"

typedef struct {
    tn_bytes rest;
    uint64_t seen; /* a bit for each field */
    int64_t values[FIELD_COUNT];
    tn_bytes zone;
    tn_pattern_style style;
} reading;

static bool has(const reading *r, field f) {
    return r->seen >> f & 1;
}

static int64_t value_or(const reading *r, field f, int64_t otherwise) {
    return has(r, f) ? r->values[f] : otherwise;
}

static bool note(reading *r, field f, int64_t value) {
    const bool agrees = !is_java_time(r->style) || value_or(r, f, value) == value;
    r->seen |= UINT64_C(1) << f;
    r->values[f] = value;
    return agrees;
}

static bool take_word(reading *r, tn_bytes word) {
    if (r->rest.size < word.size || strncasecmp(r->rest.data, word.data, word.size) != 0)
        return false;
    r->rest = tn_bytes_after(r->rest, word.size);
    return true;
}

static bool take_byte(reading *r, char byte) {
    if (!r->rest.size ||
        (*r->rest.data != byte && tolower((uint8_t)*r->rest.data) != tolower((uint8_t)byte)))
        return false;
    r->rest = tn_bytes_after(r->rest, 1);
    return true;
}

static size_t count_digits(tn_bytes text, size_t most) {
    size_t count = 0;
    while (count < tn_min(text.size, most) && tn_is_digit(text.data[count]))
        count++;
    return count;
}

static int64_t take_digits(reading *r, size_t count) {
    int64_t number = 0;
    for (size_t i = 0; i < count; i++)
        number = number * 10 + r->rest.data[i] - '0';
    r->rest = tn_bytes_after(r->rest, count);
    return number;
}

/* How many digits the field takes, or 0 if they are too few. */
static size_t measure_number(const reading *r, const step *s, bool has_sign) {
    if (r->style == TN_JAVA_SIMPLE)
        return count_digits(r->rest, s->reserved ? s->width - has_sign : 9);
    if (r->style == TN_JODA_TIME) {
        const size_t usual = is_year(s->field)         ? (s->reserved ? s->width : 9)
                             : s->field == FRACTION    ? s->width
                             : s->field == DAY_OF_YEAR ? 3
                                                       : 2;
        return count_digits(r->rest, usual);
    }
    const bool is_fixed = s->field == FRACTION || (s->width == 2 && s->field != DAY_OF_YEAR);
    const size_t present = count_digits(r->rest, is_fixed ? s->width : ANY_WIDTH);
    const size_t count =
        is_fixed ? present : tn_max(present - tn_min(present, s->reserved), s->width);
    const bool needs_sign = is_year(s->field) && s->width >= 4 && count > s->width;
    return present < s->width || (needs_sign && !has_sign) ? 0 : count;
}

static bool read_number(reading *r, const step *s) {
    const bool is_negative = (is_year(s->field) || r->style == TN_JAVA_SIMPLE) && take_byte(r, '-');
    const bool has_sign = is_negative || (is_year(s->field) && take_byte(r, '+'));
    const size_t count = measure_number(r, s, has_sign);
    int64_t value = take_digits(r, count);
    if (s->field == FRACTION)
        value = count > TN_NANOSECONDS ? value / tn_powers_of_ten[count - TN_NANOSECONDS]
                                       : value * tn_powers_of_ten[TN_NANOSECONDS - count];
    /* The century of the older styles moves with the calendar. This one is that of 2025. */
    if (is_year(s->field) && s->width == 2 && count == 2)
        value += !is_java_time(r->style) && value >= 45 ? 1900 : 2000;
    /* No other field can be larger, so the arithmetic that resolves them cannot overflow. */
    return count && (value <= 999999999 || s->field == NANOSECOND_OF_DAY) &&
           note(r, s->field == FRACTION ? NANOSECOND : s->field, is_negative ? -value : value);
}

static bool read_name(reading *r, const step *s) {
    for (int64_t value = 1; tn_date_field_names[s->field][value - 1]; value++)
        if (!is_java_time(r->style)
                ? take_word(r, tn_date_field_name(s->field, FULL_NAME, value)) ||
                      take_word(r, tn_date_field_name(s->field, SHORT_NAME, value))
                : take_word(r, tn_date_field_name(s->field, s->form, value)))
            return note(r, s->field, value);
    return false;
}

/* Without a step, the colon and the minutes are optional. */
static bool read_offset(reading *r, const step *s) {
    if ((!s || s->zero_is_z) && take_byte(r, 'Z'))
        return note(r, OFFSET, 0);
    const int64_t sign = take_byte(r, '-') ? -1 : take_byte(r, '+');
    const size_t count = count_digits(r->rest, 2);
    const int64_t hours = take_digits(r, count);
    const bool has_colon = (!s || s->has_colon) && take_byte(r, ':');
    const size_t more = count_digits(r->rest, 2);
    const int64_t minutes = take_digits(r, more);
    if (s && (count < 2 || has_colon != s->has_colon || (s->has_minutes && !more)))
        return false;
    return sign && count && more != 1 && hours <= 18 && minutes < 60 &&
           note(r, OFFSET, sign * (hours * 60 + minutes) * 60);
}

static bool read_zone(reading *r) {
    tn_bytes name = {r->rest.data, 0};
    while (name.size < r->rest.size && (isalpha((uint8_t)name.data[name.size]) ||
                                        name.data[name.size] == '/' || name.data[name.size] == '_'))
        name.size++;
    r->rest = tn_bytes_after(r->rest, name.size);
    if (r->rest.size && (*r->rest.data == '+' || *r->rest.data == '-'))
        return name.size <= 3 && read_offset(r, NULL);
    r->zone = name;
    for (size_t i = 0; i < tn_zone_abbreviation_count; i++)
        if (tn_same_name(name, tn_bytes_of(tn_zone_abbreviations[i].name))) {
            r->zone = tn_bytes_of(tn_zone_abbreviations[i].zone);
            return (is_java_time(r->style) && tn_zone_abbreviations[i].minutes) ||
                   note(r, OFFSET, (int64_t)tn_zone_abbreviations[i].minutes * 60);
        }
    return name.size;
}

static bool read_step(reading *r, const step *s) {
    if (s->field == LITERAL)
        return take_byte(r, s->literal);
    while (r->style == TN_JAVA_SIMPLE && take_byte(r, ' '))
        continue;
    if (s->field >= OFFSET)
        return s->field == OFFSET && (r->style != TN_JAVA_SIMPLE || s->zero_is_z)
                   ? read_offset(r, !is_java_time(r->style) ? NULL : s)
                   : read_zone(r);
    return s->field < ERA || (s->form == NUMBER ? read_number(r, s) : read_name(r, s));
}

/* Reads up to the end of a section, where it leaves `*at`. An optional section that does not fit
 * is passed over. */
static bool read_section(reading *r, const step **at, const step *end, size_t depth) {
    enum { MOST_DEPTH = 64 };
    bool fits = true;
    for (; *at < end && (*at)->field != OPTIONAL_END; ++*at) {
        if ((*at)->field != OPTIONAL_START) {
            fits = fits && read_step(r, *at);
            continue;
        }
        reading tried = *r;
        ++*at;
        if (depth < MOST_DEPTH && read_section(&tried, at, end, depth + 1))
            *r = tried;
        *at -= *at == end;
    }
    return fits;
}

static bool resolve_date(const reading *r, int64_t *days) {
    const int64_t of_era = value_or(r, YEAR_OF_ERA, has(r, MONTH) || has(r, DAY) ? 2000 : 1970);
    const int64_t year = value_or(r, YEAR, value_or(r, ERA, 2) == 2 ? of_era : 1 - of_era);
    const int64_t month = value_or(r, MONTH, 1), day = value_or(r, DAY, 1);
    const bool has_year = !is_java_time(r->style) || has(r, YEAR) || has(r, YEAR_OF_ERA);
    for (field f = ERA; f <= DAY_OF_YEAR; f++)
        if (has(r, f) && f != YEAR && r->values[f] < 1)
            return false;
    if (has(r, ISO_WEEK_YEAR) && !has(r, DAY)) {
        *days = tn_monday_of(tn_new_years_day(r->values[ISO_WEEK_YEAR]) + 3) +
                7 * (value_or(r, ISO_WEEK, 1) - 1) + value_or(r, WEEKDAY, 1) - 1;
    } else if (has(r, US_WEEK_YEAR) && has(r, US_WEEK) && (has(r, US_WEEKDAY) || has(r, WEEKDAY))) {
        *days = sunday_of(tn_new_years_day(r->values[US_WEEK_YEAR])) +
                7 * (r->values[US_WEEK] - 1) +
                value_or(r, US_WEEKDAY, value_or(r, WEEKDAY, 0) % 7 + 1) - 1;
    } else if (has_year && has(r, DAY_OF_YEAR)) {
        *days = tn_new_years_day(year) + r->values[DAY_OF_YEAR] - 1;
        return *days < tn_new_years_day(year + 1);
    } else {
        if (!has_year || (is_java_time(r->style) && (!has(r, MONTH) || !has(r, DAY))) || month > 12)
            return false;
        const int last = tn_days_in_month(year, (int)month);
        *days = tn_days_of_date((tn_date){year, (int)month, day < last ? (int)day : last});
        return day <= (r->style == TN_JAVA_TIME ? 31 : last);
    }
    return true;
}

static bool resolve_time(const reading *r, int64_t *nanoseconds) {
    const int64_t in_half = value_or(r, HALF_DAY_HOUR, value_or(r, HALF_DAY_HOUR_FROM_1, 0));
    const int64_t minute = value_or(r, MINUTE, 0), second = value_or(r, SECOND, 0);
    const int64_t fraction = value_or(r, NANOSECOND, 0);
    const bool has_half = has(r, HALF_DAY_HOUR) || has(r, HALF_DAY_HOUR_FROM_1);
    int64_t hour = value_or(r, HOUR, in_half % 12 + 12 * (value_or(r, HALF_DAY, 1) - 1));
    hour = has(r, HOUR_FROM_1) && r->values[HOUR_FROM_1] != 24 ? r->values[HOUR_FROM_1] : hour;
    if (in_half > 12 || hour > 24 || minute > 59 || second > 59 || fraction >= TN_SECOND)
        return false;
    *nanoseconds = ((hour * 60 + minute) * 60 + second) * TN_SECOND + fraction;
    if (!is_java_time(r->style))
        return hour < 24;
    /* To java.time, an hour of the half day means nothing without AM or PM. */
    if (!has(r, HOUR) && !has(r, HOUR_FROM_1) && !(has_half && has(r, HALF_DAY)))
        *nanoseconds = 0;
    else if (has(r, HALF_DAY) && r->values[HALF_DAY] != hour % 24 / 12 + 1)
        return false;
    return *nanoseconds <= TN_DAY;
}

static tn_moment resolve_leniently(const reading *r) {
    const int64_t year = value_or(r, YEAR_OF_ERA, value_or(r, US_WEEK_YEAR, 1970));
    const int64_t months = year * 12 + value_or(r, MONTH, 1) - 1,
                  carried = tn_floor_divide(months, 12);
    int64_t days = tn_days_of_date((tn_date){carried, (int)(months - carried * 12) + 1, 1}) +
                   value_or(r, DAY, value_or(r, DAY_OF_YEAR, 1)) - 1;
    if (has(r, US_WEEK_YEAR) || (has(r, US_WEEK) && !has(r, DAY)))
        days = sunday_of(tn_new_years_day(year)) + 7 * (value_or(r, US_WEEK, 1) - 1) +
               value_or(r, WEEKDAY, 0) % 7;
    const int64_t clock_hour = value_or(r, HALF_DAY_HOUR_FROM_1, 0);
    const int64_t in_half = value_or(r, HALF_DAY_HOUR, clock_hour == 12 ? 0 : clock_hour);
    const int64_t hour = has(r, HOUR_FROM_1)
                             ? r->values[HOUR_FROM_1] % 24
                             : value_or(r, HOUR, in_half + 12 * (value_or(r, HALF_DAY, 1) - 1));
    const int64_t milliseconds =
        ((hour * 60 + value_or(r, MINUTE, 0)) * 60 + value_or(r, SECOND, 0)) * 1000 +
        value_or(r, MILLISECOND, 0);
    const int64_t day = TN_DAY / 1000000;
    return tn_moment_add((tn_moment){days + milliseconds / day, 0}, milliseconds % day * 1000000);
}

static bool resolve(const reading *r, tn_moment *moment) {
    tn_moment day = {0};
    int64_t nanoseconds;
    if (r->rest.size || !resolve_date(r, &day.days) || !resolve_time(r, &nanoseconds))
        return false;
    const int64_t weekday = day.days - tn_monday_of(day.days) + 1;
    *moment = tn_moment_add(day, nanoseconds);
    return !is_java_time(r->style) || value_or(r, WEEKDAY, weekday) == weekday;
}

bool tn_date_pattern_parse(const tn_date_pattern *pattern, tn_bytes text, tn_zoned_time *time) {
    reading r; /* its values are read only where `seen` says so */
    r.rest = text, r.seen = 0, r.zone = (tn_bytes){"", 0};
    r.style = pattern->style;
    const step *at = pattern->steps;
    if (!read_section(&r, &at, at + pattern->count, 0))
        return false;
    *time = (tn_zoned_time){.offset = (int32_t)value_or(&r, OFFSET, 0), has(&r, OFFSET), r.zone};
    if (r.style != TN_JAVA_SIMPLE)
        return resolve(&r, &time->local);
    time->local = resolve_leniently(&r);
    return true;
}
