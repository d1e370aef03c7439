/* Each directive stands for one field of a date. Printing works out all the fields of a moment.
 * Parsing collects the fields that the text gives, makes a date of the most direct ones, and checks
 * all the others against that date. libc's strptime is no use here: it drops week numbers, zone
 * names and fractions. */
#include "data/date_format.h"

#include <strings.h>

#include "data/digits.h"
#include "data/numeral.h"

typedef enum {
    YEAR,
    MONTH,
    DAY,
    DAY_OF_YEAR,
    WEEKDAY, /* Monday is 1, Sunday 7 */
    ISO_YEAR,
    ISO_WEEK,
    SUNDAY_WEEK,
    MONDAY_WEEK,
    HOUR, /* the first that is no part of a date */
    HOUR_OF_12,
    MERIDIEM, /* AM is 1, PM 2 */
    MINUTE,
    SECOND,
    NANOSECOND,
    EPOCH,
    OFFSET, /* seconds east of UTC */
    ZONE,   /* the same, by name */
    FIELD_COUNT,
} field;

typedef struct {
    int64_t of[FIELD_COUNT];
    unsigned given; /* a bit for each field */
} fields;

static const char *const months[] = {"January",   "February", "March",    "April",
                                     "May",       "June",     "July",     "August",
                                     "September", "October",  "November", "December"};
static const char *const weekdays[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday"};
static const char *const meridiems[] = {"AM", "PM"};

typedef struct {
    field field;
    int width; /* of a number; or the most letters of a name */
    int least, most;
    const char *const *names;
    bool pads_with_spaces;
    const char *shorthand; /* the format that it stands for, if it is not a field */
} directive;

#define LETTERS "aAbBcdDefFgGhHIjklmMnprRsStTuUVwWxXyYzZ%"

static const directive directives[128] = {
    ['Y'] = {YEAR, 4, 0, .most = 9999},
    ['y'] = {YEAR, 2, 0, .most = 99},
    ['m'] = {MONTH, 2, 1, .most = 12},
    ['b'] = {MONTH, 3, 1, .most = 12, .names = months},
    ['B'] = {MONTH, 9, 1, .most = 12, .names = months},
    ['d'] = {DAY, 2, 1, .most = 31},
    ['e'] = {DAY, 2, 1, .most = 31, .pads_with_spaces = true},
    ['j'] = {DAY_OF_YEAR, 3, 1, .most = 366},
    ['u'] = {WEEKDAY, 1, 1, .most = 7},
    ['w'] = {WEEKDAY, 1, 0, .most = 6},
    ['a'] = {WEEKDAY, 3, 1, .most = 7, .names = weekdays},
    ['A'] = {WEEKDAY, 9, 1, .most = 7, .names = weekdays},
    ['G'] = {ISO_YEAR, 4, 0, .most = 9999},
    ['V'] = {ISO_WEEK, 2, 1, .most = 53},
    ['U'] = {SUNDAY_WEEK, 2, 0, .most = 53},
    ['W'] = {MONDAY_WEEK, 2, 0, .most = 53},
    ['H'] = {HOUR, 2, 0, .most = 23},
    ['k'] = {HOUR, 2, 0, .most = 23, .pads_with_spaces = true},
    ['I'] = {HOUR_OF_12, 2, 1, .most = 12},
    ['l'] = {HOUR_OF_12, 2, 1, .most = 12, .pads_with_spaces = true},
    ['p'] = {MERIDIEM, 2, 1, .most = 2, .names = meridiems},
    ['M'] = {MINUTE, 2, 0, .most = 59},
    ['S'] = {SECOND, 2, 0, .most = 60},
    ['g'] = {NANOSECOND, .width = 3},
    ['f'] = {NANOSECOND, .width = 6},
    ['n'] = {NANOSECOND, .width = 9},
    ['s'] = {EPOCH, .width = 1},
    ['z'] = {.field = OFFSET},
    ['Z'] = {.field = ZONE},
    ['c'] = {.shorthand = "%Y-%m-%d %H:%M:%S"},
    ['D'] = {.shorthand = "%m/%d/%y"},
    ['F'] = {.shorthand = "%Y-%m-%d"},
    ['x'] = {.shorthand = "%Y-%m-%d"},
    ['h'] = {.shorthand = "%b"},
    ['r'] = {.shorthand = "%I:%M:%S %p"},
    ['R'] = {.shorthand = "%H:%M"},
    ['T'] = {.shorthand = "%H:%M:%S"},
    ['X'] = {.shorthand = "%H:%M:%S"},
    ['t'] = {.shorthand = "\t"},
};

/* A place in a format, with its shorthands written out. */
typedef struct {
    const char *at, *after_shorthand;
    char letter;                /* of the directive, or else a character that stands for itself */
    const directive *directive; /* NULL for such a character */
    bool is_unpadded, is_unknown;
} cursor;

/* False at the end, and at a directive that is unknown. */
static bool advance(cursor *c) {
    for (;;) {
        if (!*c->at && c->after_shorthand)
            *c = (cursor){.at = c->after_shorthand};
        c->directive = NULL;
        c->letter = *c->at++;
        if (c->letter != '%')
            return c->letter;
        c->is_unpadded = *c->at == '-';
        c->at += c->is_unpadded;
        c->letter = *c->at++;
        c->is_unknown = !c->letter || !strchr(LETTERS, c->letter);
        if (c->is_unknown || c->letter == '%')
            return !c->is_unknown;
        c->directive = &directives[(int)c->letter];
        if (!c->directive->shorthand)
            return true;
        *c = (cursor){.at = c->directive->shorthand, .after_shorthand = c->at};
    }
}

static bool has(const fields *f, field which) {
    return f->given >> which & 1;
}

static bool list_fields(const char *format, fields *f) {
    cursor c = {.at = format};
    while (advance(&c))
        f->given |= c.directive ? 1U << c.directive->field : 0;
    return !c.is_unknown;
}

const char *tn_date_format_problem(const char *format, bool is_for_parsing) {
    fields f = {0};
    if (!list_fields(format, &f))
        return "each % must be followed by one of " LETTERS;
    if (!f.given)
        return "no directive names a part of a date, as those of '%d/%m/%Y' do";
    if (!is_for_parsing)
        return NULL;
    bool has_day = has(&f, DAY_OF_YEAR) || (has(&f, MONTH) && has(&f, DAY));
    if (has(&f, ISO_WEEK) && !has(&f, ISO_YEAR) && !(has(&f, YEAR) && has_day))
        return "the ISO week %V needs the ISO year %G; with %Y, the weeks are %W and %U";
    if (has(&f, ISO_YEAR) && !has(&f, ISO_WEEK) && !has(&f, YEAR) &&
        f.given &
            (1U << MONTH | 1U << DAY | 1U << DAY_OF_YEAR | 1U << SUNDAY_WEEK | 1U << MONDAY_WEEK))
        return "the ISO year %G needs the ISO week %V; the year of the calendar is %Y";
    if (has(&f, EPOCH) && f.given & ~(1U << EPOCH | 1U << NANOSECOND))
        return "%s is a whole timestamp, which only a fraction may follow";
    return NULL;
}

bool tn_date_format_has_zone(const char *format) {
    fields f = {0};
    return list_fields(format, &f) && (has(&f, OFFSET) || has(&f, ZONE));
}

static int64_t weekday_of(int64_t days) {
    return days - tn_monday_of(days) + 1;
}

static int64_t date_field(int64_t days, tn_date date, field which) {
    int64_t thursday = tn_monday_of(days) + 3;
    switch (which) {
    case YEAR: return date.year;
    case MONTH: return date.month;
    case DAY: return date.day;
    case DAY_OF_YEAR: return days - tn_new_years_day(date.year) + 1;
    case WEEKDAY: return weekday_of(days);
    case ISO_YEAR: return tn_date_of_days(thursday).year;
    case ISO_WEEK: return (thursday - tn_new_years_day(tn_date_of_days(thursday).year)) / 7 + 1;
    case SUNDAY_WEEK: return (days - tn_new_years_day(date.year) + 7 - weekday_of(days) % 7) / 7;
    default: return (days - tn_new_years_day(date.year) + 8 - weekday_of(days)) / 7;
    }
}

/* ---- Printing ---- */

static int64_t field_of(tn_moment moment, tn_date date, field which) {
    int64_t seconds = moment.nanoseconds / TN_SECOND;
    switch (which) {
    case HOUR: return seconds / 3600;
    case HOUR_OF_12: return (seconds / 3600 + 11) % 12 + 1;
    case MERIDIEM: return seconds / 43200 + 1;
    case MINUTE: return seconds / 60 % 60;
    case SECOND: return seconds % 60;
    case NANOSECOND: return moment.nanoseconds % TN_SECOND;
    case EPOCH: return moment.days * 86400 + seconds;
    case OFFSET:
    case ZONE: return 0;
    default: return date_field(moment.days, date, which);
    }
}

static void put_field(const cursor *c, int64_t number, bool is_in_utc, tn_buffer *out) {
    const directive *d = c->directive;
    if (d->field >= OFFSET) {
        const char *zone = d->field == OFFSET ? "+0000" : is_in_utc ? "UTC" : "";
        tn_buffer_append(out, zone, strlen(zone));
        return;
    }
    if (d->names) {
        tn_buffer_append(out, d->names[number - 1],
                         strnlen(d->names[number - 1], (size_t)d->width));
        return;
    }
    if (d->field == NANOSECOND)
        number /= tn_powers_of_ten[TN_NANOSECONDS - d->width];
    else if (c->letter == 'y' || c->letter == 'w')
        number -= tn_floor_divide(number, d->most + 1) * (d->most + 1);
    int width = c->is_unpadded && d->field != NANOSECOND ? 1 : d->width;
    tn_put_integer(out, number, width, d->pads_with_spaces ? ' ' : '0');
}

void tn_date_format_print(const char *format, const tn_value *value, tn_buffer *out) {
    tn_moment moment = tn_moment_of(value);
    tn_date date = tn_date_of_days(moment.days);
    for (cursor c = {.at = format}; advance(&c);)
        if (c.directive)
            put_field(&c, field_of(moment, date, c.directive->field), value->kind == TN_TIMESTAMP,
                      out);
        else
            tn_buffer_put(out, c.letter);
}

/* ---- Parsing ---- */

static bool take(tn_bytes *text, const char *word, size_t size) {
    bool is_there = text->size >= size && strncasecmp(text->data, word, size) == 0;
    if (is_there)
        *text = tn_bytes_after(*text, size);
    return is_there;
}

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static void skip_spaces(tn_bytes *text) {
    while (text->size && is_space(*text->data))
        *text = tn_bytes_after(*text, 1);
}

/* Returns the number of digits. It stops before one that would take the number past `most`. */
static size_t take_digits(tn_bytes *text, size_t width, int64_t most, int64_t *number) {
    size_t count = 0;
    for (*number = 0; count < tn_min(width, text->size) && tn_is_digit(text->data[count]) &&
                      *number * 10 <= most;
         count++)
        *number = *number * 10 + text->data[count] - '0';
    *text = tn_bytes_after(*text, count);
    return count;
}

static bool take_fraction(tn_bytes *text, int64_t *nanoseconds) {
    size_t count = take_digits(text, TN_NANOSECONDS, TN_SECOND, nanoseconds);
    *nanoseconds *= tn_powers_of_ten[TN_NANOSECONDS - count];
    while (text->size && tn_is_digit(*text->data))
        *text = tn_bytes_after(*text, 1);
    return count;
}

static bool take_name(tn_bytes *text, const directive *d, int64_t *number) {
    for (*number = 1; *number <= d->most; ++*number) {
        const char *name = d->names[*number - 1];
        if (take(text, name, strlen(name)) || take(text, name, strnlen(name, 3)))
            return true;
    }
    return false;
}

/* Z, +1, +01, +0130 or +01:30. */
static bool take_offset(tn_bytes *text, int64_t *seconds) {
    int64_t hours, minutes = 0;
    *seconds = 0;
    bool is_west = take(text, "-", 1);
    if (!is_west && !take(text, "+", 1))
        return take(text, "Z", 1);
    if (!take_digits(text, 2, 23, &hours))
        return false;
    if ((take(text, ":", 1) || (text->size && tn_is_digit(*text->data))) &&
        take_digits(text, 2, 59, &minutes) != 2)
        return false;
    *seconds = (is_west ? -60 : 60) * (hours * 60 + minutes);
    return hours < 24 && minutes < 60;
}

/* Takes any name, and returns whether its offset is known. CST and IST are not: each names zones
 * that are hours apart. Nor is a place such as Europe/Paris, whose offset depends on the date. */
static bool take_zone(tn_bytes *text, bool takes_offset, int64_t *seconds) {
    static const struct {
        const char *name;
        int minutes;
    } zones[] = {
        {"UTC", 0},     {"GMT", 0},     {"UT", 0},     {"Z", 0},      {"WET", 0},    {"WEST", 60},
        {"BST", 60},    {"CET", 60},    {"CEST", 120}, {"EET", 120},  {"EEST", 180}, {"MSK", 180},
        {"HKT", 480},   {"SGT", 480},   {"AWST", 480}, {"JST", 540},  {"KST", 540},  {"ACST", 570},
        {"ACDT", 630},  {"AEST", 600},  {"AEDT", 660}, {"NZST", 720}, {"NZDT", 780}, {"EST", -300},
        {"EDT", -240},  {"CDT", -300},  {"MST", -420}, {"MDT", -360}, {"PST", -480}, {"PDT", -420},
        {"AKST", -540}, {"AKDT", -480}, {"HST", -600}, {"SAST", 120}, {"WAT", 60},   {"EAT", 180},
    };
    tn_bytes name = {text->data, 0};
    while (name.size < text->size && ((uint8_t)((name.data[name.size] | ' ') - 'a') < 26 ||
                                      name.data[name.size] == '/' || name.data[name.size] == '_'))
        name.size++;
    *text = tn_bytes_after(*text, name.size);
    if (!name.size)
        return take_offset(text, seconds);
    for (size_t i = 0; i < TN_COUNT(zones); i++) {
        if (!tn_same_name(name, tn_bytes_of(zones[i].name)))
            continue;
        *seconds = zones[i].minutes * 60L;
        bool is_signed = text->size && (*text->data == '+' || *text->data == '-');
        return !takes_offset || *seconds || !is_signed || take_offset(text, seconds); /* UTC+2 */
    }
    return false;
}

static bool take_field(const cursor *c, tn_bytes *text, int64_t *number) {
    const directive *d = c->directive;
    if (d->names)
        return take_name(text, d, number);
    if (d->field == NANOSECOND)
        return take_fraction(text, number);
    skip_spaces(text);
    if (d->field == OFFSET)
        return take_offset(text, number);
    if (d->field == EPOCH)
        return take_digits(text, 12, INT64_MAX, number);
    size_t count = take_digits(text, (size_t)d->width, d->most, number);
    size_t least = d->width == 4 ? 3 : 1; /* 24 by %Y is unlikely to be the year 24 */
    if (count < least || *number < d->least || *number > d->most)
        return false;
    if (c->letter == 'y')
        *number += *number < 69 ? 2000 : 1900;
    else if (c->letter == 'w' && !*number)
        *number = 7;
    return true;
}

static bool take_fields(const char *format, tn_bytes *text, fields *f) {
    cursor c = {.at = format};
    while (advance(&c)) {
        if (!c.directive) {
            if (is_space(c.letter))
                skip_spaces(text);
            else if (!text->size || *text->data != c.letter || !take(text, &c.letter, 1))
                return false;
            continue;
        }
        field which = c.directive->field;
        int64_t number = 0;
        if (which == ZONE) {
            bool has_offset = strstr(format, "%z");
            if (!take_zone(text, !has_offset, &number) && !has_offset)
                return false;
        } else if (!take_field(&c, text, &number)) {
            return false;
        }
        if (has(f, which) && f->of[which] != number)
            return false;
        f->of[which] = number;
        f->given |= 1U << which;
    }
    return !c.is_unknown;
}

/* What is left out is the earliest that fits. The caller checks the result against every field. */
static int64_t days_of(const fields *f) {
    const int64_t *of = f->of, first = tn_new_years_day(of[YEAR]);
    int64_t start = tn_days_of_date((tn_date){of[YEAR], (int)of[MONTH], (int)of[DAY]});
    if (has(f, DAY) && has(f, MONTH) && (has(f, YEAR) || !has(f, ISO_YEAR)))
        return start;
    if (has(f, DAY_OF_YEAR) && (has(f, YEAR) || !has(f, ISO_YEAR)))
        return first + of[DAY_OF_YEAR] - 1;
    if (has(f, ISO_YEAR) && (has(f, ISO_WEEK) || !has(f, YEAR)))
        start = tn_monday_of(tn_new_years_day(of[ISO_YEAR]) + 3) + 7 * (of[ISO_WEEK] - 1);
    else if (has(f, MONDAY_WEEK))
        start = of[MONDAY_WEEK] ? tn_monday_of(first - 1) + 7 * of[MONDAY_WEEK] : first;
    else if (has(f, SUNDAY_WEEK))
        start = of[SUNDAY_WEEK] ? tn_monday_of(first) - 1 + 7 * of[SUNDAY_WEEK] : first;
    return has(f, WEEKDAY) ? start + (of[WEEKDAY] - weekday_of(start) + 7) % 7 : start;
}

static bool resolve_hour(const fields *f, int64_t *hour) {
    bool is_pm = f->of[MERIDIEM] == 2;
    *hour = has(f, HOUR) ? f->of[HOUR] : f->of[HOUR_OF_12];
    if (has(f, MERIDIEM) && *hour > 12 && !is_pm)
        return false;
    if (has(f, MERIDIEM))
        *hour = *hour % 12 + (is_pm ? 12 : 0);
    return !has(f, HOUR_OF_12) || *hour % 12 == f->of[HOUR_OF_12] % 12;
}

bool tn_date_format_parse(const char *format, tn_bytes *text, tn_moment *moment, tn_kind *kind) {
    fields f = {.of = {[YEAR] = 1900, [MONTH] = 1, [DAY] = 1, [ISO_WEEK] = 1}};
    int64_t hour;
    if (!take_fields(format, text, &f) || !resolve_hour(&f, &hour))
        return false;
    int64_t days = has(&f, EPOCH) ? f.of[EPOCH] / 86400 : days_of(&f);
    tn_date date = tn_date_of_days(days);
    for (field which = YEAR; which < HOUR; which++)
        if (has(&f, which) && f.of[which] != date_field(days, date, which))
            return false;
    /* In "GMT+0200", the name is only what the offset is counted from. */
    if (has(&f, OFFSET) && f.of[ZONE] && f.of[ZONE] != f.of[OFFSET])
        return false;
    int64_t seconds = (hour * 60 + f.of[MINUTE]) * 60 + f.of[SECOND] + f.of[EPOCH] % 86400 -
                      f.of[has(&f, OFFSET) ? OFFSET : ZONE];
    *moment = tn_moment_add((tn_moment){days, f.of[NANOSECOND]}, seconds * TN_SECOND);
    *kind = f.given >> OFFSET ? TN_TIMESTAMP : f.given >> HOUR ? TN_LOCAL_TIMESTAMP : TN_DATE;
    return true;
}
