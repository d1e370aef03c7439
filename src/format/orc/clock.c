#include "format/orc/clock.h"

#include "format/orc/spec.h"

/* java.util.TimeZone knows no offsets before 1900, and uses today's standard one for them. */
#define JAVA_HISTORY_START INT64_C(-2208988800)

tn_orc_clock tn_orc_clock_of(const tn_time_zone *zone, bool is_java) {
    tn_orc_clock clock = {zone, is_java, TN_ORC_EPOCH, {INT64_MIN, INT64_MAX, 0}};
    if (zone) {
        tn_orc_clock_move(&clock, TN_ORC_EPOCH);
        clock.epoch -= clock.period.offset;
    }
    return clock;
}

void tn_orc_clock_move(tn_orc_clock *clock, int64_t second) {
    if (clock->is_java && second < JAVA_HISTORY_START) {
        clock->period = (tn_zone_period){INT64_MIN, JAVA_HISTORY_START - 1,
                                         tn_time_zone_standard_offset(clock->zone)};
        return;
    }
    clock->period = tn_time_zone_period(clock->zone, second);
    if (clock->is_java && clock->period.first < JAVA_HISTORY_START)
        clock->period.first = JAVA_HISTORY_START;
}
