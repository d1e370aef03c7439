/* The US English names of months, days, eras and zones. */
#include "data/date_pattern/steps.h"

const char *const *const tn_date_field_names[FIELD_COUNT] = {
    [ERA] = (const char *const[]){"Before Christ", "Anno Domini", NULL},
    [WEEKDAY] = (const char *const[]){"Monday", "Tuesday", "Wednesday", "Thursday", "Friday",
                                      "Saturday", "Sunday", NULL},
    [QUARTER] =
        (const char *const[]){"1st quarter", "2nd quarter", "3rd quarter", "4th quarter", NULL},
    [MONTH] = (const char *const[]){"January", "February", "March", "April", "May", "June", "July",
                                    "August", "September", "October", "November", "December", NULL},
    [HALF_DAY] = (const char *const[]){"AM", "PM", NULL},
};

tn_bytes tn_date_field_name(field f, form wanted, int64_t value) {
    if (!tn_date_field_names[f])
        return tn_bytes_of("");
    const tn_bytes full = tn_bytes_of(tn_date_field_names[f][value - 1]);
    if (wanted != SHORT_NAME)
        return (tn_bytes){full.data, wanted == FULL_NAME ? full.size : 1};
    if (f == ERA || f == QUARTER)
        return (tn_bytes){&(f == ERA ? "BCAD" : "Q1Q2Q3Q4")[2 * (value - 1)], 2};
    return (tn_bytes){full.data, tn_min(full.size, 3)};
}

const tn_zone_abbreviation tn_zone_abbreviations[] = {
    {"UTC", "UTC", 0},
    {"UTC", "Etc/UTC", 0},
    {"GMT", "GMT", 0},
    {"Z", "UTC", 0},
    {"BST", "Europe/London", 60},
    {"GMT", "Europe/London", 0},
    {"CET", "Europe/Paris", 60},
    {"CEST", "Europe/Paris", 120},
    {"CET", "Europe/Berlin", 60},
    {"CEST", "Europe/Berlin", 120},
    {"MSK", "Europe/Moscow", 180},
    {"IST", "Asia/Kolkata", 330},
    {"JST", "Asia/Tokyo", 540},
    {"EST", "America/New_York", -300},
    {"EDT", "America/New_York", -240},
    {"CST", "America/Chicago", -360},
    {"CDT", "America/Chicago", -300},
    {"CST", "Asia/Shanghai", 480},
    {"MST", "America/Denver", -420},
    {"MDT", "America/Denver", -360},
    {"PST", "America/Los_Angeles", -480},
    {"PDT", "America/Los_Angeles", -420},
};
const size_t tn_zone_abbreviation_count = TN_COUNT(tn_zone_abbreviations);
