/* Turns ORC's days and seconds into the dates and wall-clock times that their writer meant. */
#pragma once

#include "data/calendar.h"
#include "data/time_zone.h"

/* For one thread. */
typedef struct tn_orc_clock {
    const tn_time_zone *zone; /* NULL for UTC */
    bool is_java;
    int64_t epoch;         /* the UTC second that stored values count from */
    tn_zone_period period; /* the last one that was used */
} tn_orc_clock;

tn_orc_clock tn_orc_clock_of(const tn_time_zone *zone, bool is_java);

void tn_orc_clock_move(tn_orc_clock *clock, int64_t second);

/* What the writer's clock showed at a UTC second. */
static inline int64_t tn_orc_clock_read(tn_orc_clock *clock, int64_t second) {
    if (TN_UNLIKELY(second < clock->period.first || second > clock->period.last))
        tn_orc_clock_move(clock, second);
    return second + clock->period.offset;
}
