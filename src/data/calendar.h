/* Dates and times, in the Gregorian calendar and in UTC. A local timestamp counts as if in UTC. */
#pragma once

#include "base/text.h"
#include "data/decimal.h"
#include "data/schema.h"

#define TN_SECOND INT64_C(1000000000)
#define TN_DAY (86400 * TN_SECOND)

enum { TN_MICROSECONDS = 6, TN_NANOSECONDS = 9, TN_MOMENT_ROOM = 64 };

typedef struct tn_date {
    int64_t year;
    int month, day;
} tn_date;

typedef struct tn_moment {
    int64_t days;        /* since 1970 */
    int64_t nanoseconds; /* since that day's midnight */
} tn_moment;

static inline bool tn_kind_is_instant(tn_kind kind) {
    return kind == TN_DATE || kind == TN_TIMESTAMP || kind == TN_LOCAL_TIMESTAMP;
}

/* `divisor` is above 0. */
static inline int64_t tn_floor_divide(int64_t number, int64_t divisor) {
    return number / divisor - (number % divisor < 0);
}

/* The Monday of this day's week. 1970 began on a Thursday. */
static inline int64_t tn_monday_of(int64_t days) {
    return tn_floor_divide(days + 3, 7) * 7 - 3;
}

tn_date tn_date_of_days(int64_t days);
int64_t tn_days_of_date(tn_date date);
int tn_days_in_month(int64_t year, int month);
bool tn_date_is_valid(tn_date date);

static inline int64_t tn_new_years_day(int64_t year) {
    return tn_days_of_date((tn_date){year, 1, 1});
}

#define TN_FIRST_GREGORIAN_DAY INT64_C(-141427) /* 1582-10-15 */

/* Java's hybrid calendar is Julian before that day. Gives the Gregorian day that has the same year,
 * month and day. */
int64_t tn_day_from_hybrid(int64_t day);

/* Of a date, a time or a timestamp. */
tn_moment tn_moment_of(const tn_value *value);

/* As one of those kinds, less what the kind cannot hold. False if it is out of range. */
bool tn_moment_value(tn_moment moment, tn_kind kind, tn_value *value);

tn_moment tn_moment_add(tn_moment moment, int64_t nanoseconds);
int tn_moment_compare(tn_moment a, tn_moment b);

/* Reads a date or a timestamp, whichever the text is, as ISO 8601. */
bool tn_instant_parse(tn_bytes text, tn_value *value);

/* The same for a value of text, by its reading if it has one. */
bool tn_instant_of_text(const tn_value *text, tn_value *value);

/* Reads by a format of data/date_format.h. An ISO time may follow a bare date. */
bool tn_instant_parse_as(tn_bytes text, const char *format, tn_value *value);

bool tn_time_parse(tn_bytes text, tn_value *value);

/* Reads Z, UTC or an offset such as +05:30, with nothing after it. */
bool tn_zone_parse(tn_bytes text, int64_t *nanoseconds);

/* Writes ISO 8601 into TN_MOMENT_ROOM bytes, and returns the end. */
char *tn_moment_format(tn_moment moment, tn_kind kind, char *room);
