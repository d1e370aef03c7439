#include "data/calendar.h"

/* Years are counted from March here, which puts the leap day last; 400 of them make an era. */
enum { DAYS_IN_ERA = 146097, DAYS_TO_1970 = 719468, MOST_YEAR = 9999999 };

tn_date tn_date_of_days(int64_t days) {
    int64_t era = tn_floor_divide(days + DAYS_TO_1970, DAYS_IN_ERA);
    uint32_t of_era = (uint32_t)(days + DAYS_TO_1970 - era * DAYS_IN_ERA);
    /* Neri and Schneider, "Euclidean affine functions and their application to calendar
     * algorithms". Each product holds a quotient in its upper part and a remainder in its lower. */
    const uint32_t quarters = 4 * of_era + 3, century = quarters / DAYS_IN_ERA;
    const uint64_t years = (uint64_t)2939745 * (quarters % DAYS_IN_ERA | 3);
    const uint32_t of_year = (uint32_t)years / (4 * 2939745), months = 2141 * of_year + 197913;
    const bool is_next_year = of_year >= 306;
    return (tn_date){era * 400 + 100 * century + (int64_t)(years >> 32) + is_next_year,
                     (int)(months >> 16) - 12 * is_next_year, (int)((months & 0xffff) / 2141) + 1};
}

int64_t tn_days_of_date(tn_date date) {
    int64_t year = date.year - (date.month <= 2), era = tn_floor_divide(year, 400);
    uint32_t of_era = (uint32_t)(year - era * 400);
    uint32_t of_year = (153 * ((uint32_t)(date.month + 9) % 12) + 2) / 5 + (uint32_t)date.day - 1;
    return era * DAYS_IN_ERA + of_era * 365L + of_era / 4 - of_era / 100 + of_year - DAYS_TO_1970;
}

int64_t tn_day_from_hybrid(int64_t day) {
    if (day >= TN_FIRST_GREGORIAN_DAY)
        return day;
    /* In years that start in March, the calendars differ only in the leap days of centuries. So a
     * Julian 29 February that the Gregorian calendar lacks becomes 1 March, as it does in Spark. */
    const int64_t since_julian_march_of_0 = day + 719470;
    const int64_t year = tn_floor_divide(4 * since_julian_march_of_0 + 3, 1461);
    return day + 2 - tn_floor_divide(year, 100) + tn_floor_divide(year, 400);
}

int tn_days_in_month(int64_t year, int month) {
    static const uint8_t lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool is_leap = (year % 4 == 0) & ((year % 100 != 0) | (year % 16 == 0));
    return lengths[month - 1] + (is_leap & (month == 2));
}

bool tn_date_is_valid(tn_date date) {
    return date.year >= -MOST_YEAR && date.year <= MOST_YEAR && date.month >= 1 &&
           date.month <= 12 && date.day >= 1 && date.day <= tn_days_in_month(date.year, date.month);
}

tn_moment tn_moment_of(const tn_value *value) {
    if (value->kind == TN_DATE)
        return (tn_moment){value->integer, 0};
    if (value->scale == TN_MICROSECONDS) { /* the usual one, whose divisor is then a constant */
        const int64_t day = TN_DAY / 1000, rest = value->integer % day;
        return (tn_moment){tn_floor_divide(value->integer, day),
                           (rest < 0 ? rest + day : rest) * 1000};
    }
    int64_t day = 86400 * tn_powers_of_ten[value->scale], rest = value->integer % day;
    return (tn_moment){tn_floor_divide(value->integer, day),
                       (rest < 0 ? rest + day : rest) *
                           tn_powers_of_ten[TN_NANOSECONDS - value->scale]};
}

static bool count_ticks(tn_moment moment, int scale, tn_value *value) {
    tn_int128 ticks = (tn_int128)moment.days * 86400 * tn_powers_of_ten[scale] +
                      (scale == TN_NANOSECONDS ? moment.nanoseconds : moment.nanoseconds / 1000);
    value->integer = (int64_t)ticks;
    value->scale = (uint16_t)scale;
    return ticks == value->integer;
}

bool tn_moment_value(tn_moment moment, tn_kind kind, tn_value *value) {
    *value = (tn_value){.integer = moment.days, .kind = kind};
    if (kind == TN_DATE)
        return moment.days == (int32_t)moment.days;
    if (kind == TN_TIME)
        moment.days = 0;
    return (moment.nanoseconds % 1000 && count_ticks(moment, TN_NANOSECONDS, value)) ||
           count_ticks(moment, TN_MICROSECONDS, value);
}

tn_moment tn_moment_add(tn_moment moment, int64_t nanoseconds) {
    int64_t rest = moment.nanoseconds + nanoseconds % TN_DAY, carry = tn_floor_divide(rest, TN_DAY);
    return (tn_moment){moment.days + nanoseconds / TN_DAY + carry, rest - carry * TN_DAY};
}

int tn_moment_compare(tn_moment a, tn_moment b) {
    if (a.days != b.days)
        return a.days > b.days ? 1 : -1;
    return (a.nanoseconds > b.nanoseconds) - (a.nanoseconds < b.nanoseconds);
}

static char *put_field(char before, int64_t number, char *room) {
    room[0] = before;
    room[1] = (char)('0' + number / 10);
    room[2] = (char)('0' + number % 10);
    return room + 3;
}

static char *put_date(tn_date date, char *room) {
    int64_t year = date.year < 0 ? -date.year : date.year;
    if (date.year < 0 || year > 9999)
        *room++ = date.year < 0 ? '-' : '+';
    if (year > 9999)
        room = tn_decimal_format((tn_decimal){year / 10000, 0}, room);
    *room = (char)('0' + year / 1000 % 10);
    room = put_field((char)('0' + year / 100 % 10), year % 100, room + 1);
    return put_field('-', date.day, put_field('-', date.month, room));
}

static char *put_time(int64_t nanoseconds, char *room) {
    int64_t seconds = nanoseconds / TN_SECOND, fraction = nanoseconds % TN_SECOND;
    room[0] = (char)('0' + seconds / 36000);
    room[1] = (char)('0' + seconds / 3600 % 10);
    room = put_field(':', seconds % 60, put_field(':', seconds / 60 % 60, room + 2));
    if (fraction)
        *room++ = '.';
    for (; fraction; fraction = fraction * 10 % TN_SECOND)
        *room++ = (char)('0' + fraction * 10 / TN_SECOND);
    return room;
}

char *tn_moment_format(tn_moment moment, tn_kind kind, char *room) {
    if (kind == TN_TIME)
        return put_time(moment.nanoseconds, room);
    room = put_date(tn_date_of_days(moment.days), room);
    if (kind == TN_DATE)
        return room;
    *room = 'T';
    room = put_time(moment.nanoseconds, room + 1);
    *room = 'Z';
    return room + (kind == TN_TIMESTAMP);
}
