/* Formats a time by the steps of a pattern. */
#include "data/date_pattern/steps.h"
#include "data/numeral.h"

static int64_t value_of(field f, tn_moment moment, tn_date date) {
    const int64_t days = moment.days, seconds = moment.nanoseconds / TN_SECOND;
    switch (f) {
    case ERA: return 1 + (date.year > 0);
    case CENTURY: return date.year / 100;
    case YEAR: return date.year;
    case YEAR_OF_ERA: return date.year > 0 ? date.year : 1 - date.year;
    case US_WEEK_YEAR: return tn_date_of_days(sunday_of(days) + 6).year;
    case US_WEEK:
        return (days - sunday_of(tn_new_years_day(value_of(US_WEEK_YEAR, moment, date)))) / 7 + 1;
    case US_WEEK_OF_MONTH: return (days - sunday_of(days - date.day + 1)) / 7 + 1;
    case US_WEEKDAY: return days - sunday_of(days) + 1;
    case ISO_WEEK_YEAR: return tn_date_of_days(tn_monday_of(days) + 3).year;
    case ISO_WEEK:
        return (days - tn_monday_of(tn_new_years_day(value_of(ISO_WEEK_YEAR, moment, date)) + 3)) /
                   7 +
               1;
    case WEEKDAY: return days - tn_monday_of(days) + 1;
    case DAY_IN_ALIGNED_WEEK: return (date.day - 1) % 7 + 1;
    case WEEKDAY_IN_MONTH: return (date.day - 1) / 7 + 1;
    case QUARTER: return (date.month + 2) / 3;
    case MONTH: return date.month;
    case DAY: return date.day;
    case DAY_OF_YEAR: return days - tn_new_years_day(date.year) + 1;
    case HALF_DAY: return seconds / 3600 / 12 + 1;
    case HOUR: return seconds / 3600;
    case HOUR_FROM_1: return (seconds / 3600 + 23) % 24 + 1;
    case HALF_DAY_HOUR: return seconds / 3600 % 12;
    case HALF_DAY_HOUR_FROM_1: return (seconds / 3600 + 11) % 12 + 1;
    case MINUTE: return seconds / 60 % 60;
    case SECOND: return seconds % 60;
    case MILLISECOND: return moment.nanoseconds / 1000000 % 1000;
    case MILLISECOND_OF_DAY: return moment.nanoseconds / 1000000;
    case NANOSECOND_OF_DAY: return moment.nanoseconds;
    default: return moment.nanoseconds % TN_SECOND;
    }
}

static char *put_digits(char *to, uint64_t number, size_t width) {
    while (width < ANY_WIDTH && number >= (uint64_t)tn_powers_of_ten[width])
        width++;
    for (size_t i = width; i--; number /= 10)
        to[i] = (char)('0' + number % 10);
    return to + width;
}

static char *put_number(char *to, const step *s, int64_t value, tn_pattern_style style) {
    if (s->field == FRACTION)
        value = s->width > TN_NANOSECONDS ? value * tn_powers_of_ten[s->width - TN_NANOSECONDS]
                                          : value / tn_powers_of_ten[TN_NANOSECONDS - s->width];
    else if (is_year(s->field) && s->width == 2)
        value = (value < 0 ? -value : value) % 100;
    else if (value < 0)
        *to++ = '-';
    else if (is_java_time(style) && is_year(s->field) && s->width >= 4 &&
             value >= tn_powers_of_ten[s->width])
        *to++ = '+';
    return put_digits(to, (uint64_t)(value < 0 ? -value : value), s->width);
}

static char *put_offset(char *to, const step *s, int32_t offset) {
    const uint64_t minutes = (uint64_t)(offset < 0 ? -offset : offset) / 60;
    if (!offset && s->zero_is_z)
        return mempcpy(to, "Z", 1);
    const bool is_gmt = s->field == GMT_OFFSET, is_short = is_gmt && s->width == 1;
    if (is_gmt)
        to = mempcpy(to, "GMT", 3);
    if (is_gmt && !offset)
        return to;
    *to++ = offset < 0 ? '-' : '+';
    to = put_digits(to, minutes / 60, is_short ? 1 : 2);
    if (!(minutes % 60) && (is_gmt ? is_short : !s->has_minutes))
        return to;
    if (s->has_colon || is_gmt)
        *to++ = ':';
    return put_digits(to, minutes % 60, 2);
}

static char *put_zone(char *to, const step *s, const tn_zoned_time *time) {
    const tn_bytes zone = time->zone.size || time->offset ? time->zone : tn_bytes_of("UTC");
    for (size_t i = 0; s->field == ZONE_NAME && i < tn_zone_abbreviation_count; i++) {
        const char *name = tn_zone_abbreviations[i].name;
        if (tn_zone_abbreviations[i].minutes * 60 == time->offset &&
            tn_bytes_equal(zone, tn_bytes_of(tn_zone_abbreviations[i].zone)))
            return stpcpy(to, s->width >= 4 && *name == 'U' ? "Coordinated Universal Time" : name);
    }
    if (s->field == ZONE_ID && zone.size)
        return mempcpy(to, zone.data, zone.size);
    return put_offset(to, &(step){.has_colon = true, .has_minutes = true}, time->offset);
}

void tn_date_pattern_format(const tn_date_pattern *pattern, const tn_zoned_time *time,
                            tn_buffer *out) {
    enum { STEP_ROOM = 32 };
    char *const start = tn_buffer_room(out, pattern->count * (STEP_ROOM + time->zone.size) + 1);
    char *to = start;
    const tn_date date = tn_date_of_days(time->local.days);
    for (const step *s = pattern->steps; start && s < pattern->steps + pattern->count; s++) {
        if (s->field == LITERAL) {
            *to++ = s->literal;
        } else if (s->field >= OFFSET) {
            to = s->field >= ZONE_NAME ? put_zone(to, s, time) : put_offset(to, s, time->offset);
        } else if (s->form != NUMBER) {
            const tn_bytes name =
                tn_date_field_name(s->field, s->form, value_of(s->field, time->local, date));
            to = mempcpy(to, name.data, name.size);
        } else if (s->field >= ERA) {
            to = put_number(to, s, value_of(s->field, time->local, date), pattern->style);
        }
    }
    out->size += (size_t)(to - start);
}
