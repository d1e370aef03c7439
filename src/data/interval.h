/* Intervals. An INTERVAL is held as a struct of two integers, so that every operator moves, sorts
 * and groups it without knowing of it. It becomes text when it is written. */
#pragma once

#include "data/type.h"

typedef struct tn_interval {
    int64_t length; /* in microseconds, with 30 days for each of `months` */
    int64_t months;
} tn_interval;

#define TN_MICROSECONDS_IN_DAY INT64_C(86400000000)
#define TN_MICROSECONDS_IN_MONTH (30 * TN_MICROSECONDS_IN_DAY)

#define TN_INTERVAL_LENGTH "interval length"
#define TN_INTERVAL_MONTHS "interval months"

extern const tn_type tn_interval_type;

bool tn_type_is_interval(tn_type type);

/* Reads text such as `1 month 2 days`, `1.5 hours`, `3 days ago` or `1 day 02:30:00`. */
bool tn_interval_parse(tn_bytes text, tn_interval *interval);

/* Appends it as `1 year 2 months 3 days 04:05:06.7`, without the parts that are zero. */
void tn_interval_print(tn_interval interval, tn_buffer *out);
