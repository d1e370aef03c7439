/* A compiled pattern is a list of steps. Each is a literal or a field, so that the styles differ
 * only in their tables of letters and in how strictly they parse. Only this folder includes it. */
#pragma once

#include "data/date_pattern.h"

typedef enum {
    LITERAL,
    OPTIONAL_START,
    OPTIONAL_END,
    /* Numbers, some of which have names too. */
    ERA,
    CENTURY,
    YEAR,
    YEAR_OF_ERA,
    US_WEEK_YEAR, /* weeks start on Sunday, and the first holds January 1 */
    US_WEEK,
    US_WEEK_OF_MONTH,
    US_WEEKDAY,
    ISO_WEEK_YEAR,
    ISO_WEEK,
    WEEKDAY, /* Monday is 1 */
    DAY_IN_ALIGNED_WEEK,
    WEEKDAY_IN_MONTH,
    QUARTER,
    MONTH,
    DAY,
    DAY_OF_YEAR,
    HALF_DAY,
    HOUR,
    HOUR_FROM_1,
    HALF_DAY_HOUR,
    HALF_DAY_HOUR_FROM_1,
    MINUTE,
    SECOND,
    FRACTION,
    MILLISECOND,
    NANOSECOND,
    MILLISECOND_OF_DAY,
    NANOSECOND_OF_DAY,
    /* Zones. */
    OFFSET,
    GMT_OFFSET,
    ZONE_NAME,
    ZONE_ID,
    FIELD_COUNT,
} field;

typedef enum { NUMBER, SHORT_NAME, FULL_NAME, NARROW_NAME } form;

typedef struct {
    field field;
    form form;
    size_t width;    /* the count of its letters */
    size_t reserved; /* of a number: the digits of the fixed-width numbers right after it */
    char literal;
    bool zero_is_z, has_colon, has_minutes; /* of an offset */
} step;

struct tn_date_pattern {
    tn_pattern_style style;
    size_t count;
    step steps[];
};

enum { ANY_WIDTH = 18 };

static inline bool is_java_time(tn_pattern_style style) {
    return style == TN_JAVA_TIME || style == TN_JAVA_STRICT;
}

static inline bool is_year(field f) {
    return f == YEAR || f == YEAR_OF_ERA || f == US_WEEK_YEAR || f == ISO_WEEK_YEAR;
}

static inline int64_t sunday_of(int64_t days) {
    return tn_monday_of(days + 1) - 1;
}

/* For each field that has names, those of its values from 1, and then NULL. */
extern const char *const *const tn_date_field_names[FIELD_COUNT];

/* Empty if the field has no names. */
tn_bytes tn_date_field_name(field f, form wanted, int64_t value);

typedef struct tn_zone_abbreviation {
    const char *name, *zone;
    int minutes;
} tn_zone_abbreviation;

/* The abbreviations that are read and written. As in Java, the first with that name is read as its
 * zone, whatever the season. */
extern const tn_zone_abbreviation tn_zone_abbreviations[];
extern const size_t tn_zone_abbreviation_count;
