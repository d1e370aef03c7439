/* Functions of dates and timestamps, by a unit of time. */
#include <math.h>

#include "data/calendar.h"
#include "data/print.h"
#include "data/real.h"
#include "ops/functions/intervals.h"
#include "ops/kernels/kernels.h"

/* Those from DAY_OF_WEEK on are only parts of a date, and no lengths of time. */
typedef enum {
    YEAR,
    QUARTER,
    MONTH,
    WEEK,
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    MILLISECOND,
    MICROSECOND,
    DAY_OF_WEEK,
    ISO_DAY_OF_WEEK,
    DAY_OF_YEAR,
    ISO_YEAR,
    EPOCH,
} unit;

static const struct {
    const char *name, *alias;
    int64_t length; /* in months up to MONTH, and then in nanoseconds */
} units[] = {
    [YEAR] = {"year", "yyyy", 12},
    [QUARTER] = {"quarter", "q", 3},
    [MONTH] = {"month", "mon", 1},
    [WEEK] = {"week", "weekofyear", 7 * TN_DAY},
    [DAY] = {"day", "dayofmonth", TN_DAY},
    [HOUR] = {"hour", "h", 3600 * TN_SECOND},
    [MINUTE] = {"minute", "min", 60 * TN_SECOND},
    [SECOND] = {"second", "sec", TN_SECOND},
    [MILLISECOND] = {"millisecond", "ms", TN_SECOND / 1000},
    [MICROSECOND] = {"microsecond", "us", TN_SECOND / 1000000},
    [DAY_OF_WEEK] = {"dow", "dayofweek", 0},
    [ISO_DAY_OF_WEEK] = {"isodow", "isodow", 0},
    [DAY_OF_YEAR] = {"doy", "dayofyear", 0},
    [ISO_YEAR] = {"isoyear", "isoyear", 0},
    [EPOCH] = {"epoch", "epoch", 0},
};

/* The unit that bind_unit found, or else the function's own. */
static unit unit_of(const tn_expr *call) {
    return call->prepared ? *(const unit *)call->prepared : (unit)call->function->variant;
}

/* Past `last` if there is none. */
static unit find_unit(tn_bytes name, unit last) {
    tn_bytes singular = {name.data,
                         name.size - (name.size && (name.data[name.size - 1] | ' ') == 's')};
    unit u = YEAR;
    while (u <= last && !tn_same_name(singular, tn_bytes_of(units[u].name)) &&
           !tn_same_name(name, tn_bytes_of(units[u].alias)) &&
           !tn_same_name(singular, tn_bytes_of(units[u].alias)))
        u++;
    return u;
}

bool tn_is_time_unit(tn_bytes name) {
    return find_unit(name, MICROSECOND) <= MICROSECOND;
}

static tn_status bind_unit(tn_call_draft *draft, size_t argument, unit last) {
    tn_bytes name = tn_bytes_trim(tn_value_bytes(&draft->arguments[argument]->literal));
    unit *found;
    TN_NEW(found, draft->builder->arena, 1);
    draft->call.prepared = found;
    if ((*found = find_unit(name, last)) <= last)
        return TN_OK;
    return tn_complain(
        draft->builder,
        "%.60s is not a unit here; use year, quarter, month, week, day, hour, minute, "
        "second, millisecond, microsecond%s",
        tn_show(name).text, last == EPOCH ? ", dow, isodow, doy, isoyear, epoch" : "");
}

/* Divides in 64 bits where it can, which is several times quicker. `divisor` is above 0. */
static inline tn_int128 quotient_of(tn_int128 number, tn_int128 divisor) {
    return number == (int64_t)number && divisor == (int64_t)divisor
               ? (int64_t)number / (int64_t)divisor
               : number / divisor;
}

/* Spares the usual number a call, which would pass it through memory. */
static inline tn_value exact_value(const tn_call *call, tn_int128 digits, int scale) {
    return digits == (int64_t)digits ? tn_value_of_short_decimal((int64_t)digits, (unsigned)scale)
                                     : tn_call_decimal(call, (tn_decimal){digits, scale});
}

static int64_t day_of_year(int64_t days) {
    return days - tn_days_of_date((tn_date){tn_date_of_days(days).year, 1, 1}) + 1;
}

static int64_t months_of(tn_date date) {
    return date.year * 12 + date.month - 1;
}

static tn_date first_of_month(int64_t months) {
    int64_t year = tn_floor_divide(months, 12);
    return (tn_date){year, (int)(months - year * 12) + 1, 1};
}

/* The whole units, other than weeks, since a fixed start. */
static tn_int128 count_units(tn_moment moment, unit u) {
    int64_t length = units[u].length;
    if (u <= MONTH)
        return tn_floor_divide(months_of(tn_date_of_days(moment.days)), length);
    return (tn_int128)moment.days * (TN_DAY / length) + moment.nanoseconds / length;
}

TN_ALWAYS_INLINE int64_t part_of(tn_moment moment, unit u) {
    int64_t days = moment.days, thursday = tn_monday_of(days) + 3;
    switch (u) {
    case YEAR: return tn_date_of_days(days).year;
    case QUARTER: return (tn_date_of_days(days).month + 2) / 3;
    case MONTH: return tn_date_of_days(days).month;
    case WEEK: return (day_of_year(thursday) + 6) / 7;
    case DAY: return tn_date_of_days(days).day;
    case HOUR: return moment.nanoseconds / units[HOUR].length;
    case MINUTE: return moment.nanoseconds / units[MINUTE].length % 60;
    case DAY_OF_WEEK: return (days - tn_monday_of(days) + 1) % 7;
    case ISO_DAY_OF_WEEK: return days - tn_monday_of(days) + 1;
    case DAY_OF_YEAR: return day_of_year(days);
    case ISO_YEAR: return tn_date_of_days(thursday).year;
    default: return moment.nanoseconds % units[MINUTE].length / units[u].length;
    }
}

static tn_value extract(const tn_call *call, const tn_value *x) {
    tn_moment moment = tn_moment_of(&x[call->expr->count - 1]);
    unit u = unit_of(call->expr);
    if (u != EPOCH)
        return tn_value_of_integer(part_of(moment, u));
    if (moment.nanoseconds % TN_SECOND == 0)
        return tn_value_of_integer(moment.days * 86400 + moment.nanoseconds / TN_SECOND);
    tn_decimal seconds = {0, TN_NANOSECONDS};
    for (; seconds.scale && moment.nanoseconds % 10 == 0; seconds.scale--)
        moment.nanoseconds /= 10;
    seconds.digits =
        (tn_int128)moment.days * 86400 * tn_powers_of_ten[seconds.scale] + moment.nanoseconds;
    return exact_value(call, seconds.digits, seconds.scale);
}

/* `ticks_per_day` is a constant in each copy, which spares a division. */
TN_ALWAYS_INLINE void extract_all(const tn_vector *from, int64_t ticks_per_day, unit u,
                                  int64_t *parts) {
    for (size_t row = 0; row < from->count; row++) {
        const int64_t ticks = tn_is_valid(from->validity, row) ? from->integers[row] : 0;
        const int64_t rest = ticks % ticks_per_day;
        parts[row] = part_of(
            (tn_moment){tn_floor_divide(ticks, ticks_per_day),
                        (rest < 0 ? rest + ticks_per_day : rest) * (TN_DAY / ticks_per_day)},
            u);
    }
}

static bool extract_from_array(const tn_call *call, tn_vector *result) {
    tn_vector from;
    if (call->vectors[call->expr->count - 1].encoding != TN_FLAT ||
        !tn_call_operand(call, call->expr->count - 1, &from) ||
        !tn_call_result(call, &from, NULL, result))
        return false;
    const unit u = unit_of(call->expr);
    if (from.type.kind == TN_DATE)
        extract_all(&from, 1, u, result->integers);
    else if (from.type.scale == TN_MICROSECONDS)
        extract_all(&from, TN_DAY / 1000, u, result->integers);
    else if (from.type.scale == TN_NANOSECONDS)
        extract_all(&from, TN_DAY, u, result->integers);
    else
        extract_all(&from, 86400 * tn_powers_of_ten[from.type.scale], u, result->integers);
    return true;
}

static tn_kernel *choose_extract(const tn_expr *call) {
    const tn_type from = call->arguments[call->count - 1]->type;
    return tn_kind_is_instant(from.kind) && from.scale >= 0 && unit_of(call) != EPOCH
               ? extract_from_array
               : NULL;
}

static tn_status bind_extract(tn_call_draft *draft) {
    size_t last = draft->call.count - 1;
    if (last)
        TN_TRY(bind_unit(draft, 0, EPOCH));
    unit u = unit_of(&draft->call);
    const tn_type from = draft->arguments[last]->type;
    if (last && tn_type_is_interval(from) && (u <= MICROSECOND || u == EPOCH))
        return tn_expr_call(draft->builder, units[u].name, &draft->arguments[1], 1,
                            &draft->instead);
    if (u == EPOCH)
        draft->call.type = TN_ANY_DECIMAL;
    if (tn_type_is_readable(from) && u >= HOUR && u <= MICROSECOND)
        return tn_expr_convert(draft->builder, TN_READ_AS_CLOCK, TN_ANY_INSTANT,
                               &draft->arguments[last]);
    if (from.kind == TN_TIME && u >= HOUR && u <= MICROSECOND)
        return TN_OK;
    return tn_expr_coerce(draft->builder, draft->call.function->name, 'm', &draft->arguments[last]);
}

static tn_value out_of_range(const tn_call *call, const tn_value *from) {
    return tn_call_fault(call, "the result for %s is outside the range of dates",
                         tn_value_show(from).text);
}

/* A date that gets a time of day becomes a timestamp. */
static tn_value value_like(const tn_call *call, const tn_value *from, tn_moment moment) {
    tn_kind kind = from->kind;
    if (call->expr->type.kind == TN_DATE || (kind == TN_DATE && unit_of(call->expr) > DAY))
        kind = call->expr->type.kind;
    if (kind == TN_DATE && moment.days == (int32_t)moment.days)
        return (tn_value){.integer = moment.days, .kind = TN_DATE};
    tn_value value;
    return tn_moment_value(moment, kind, &value) ? value : out_of_range(call, from);
}

static void give_type_like(tn_call_draft *draft, const tn_expr *from) {
    unit u = unit_of(&draft->call);
    draft->call.type = from->type.kind == TN_DATE && u > DAY ? TN_ANY_INSTANT : from->type;
    if (u >= MILLISECOND && draft->call.type.scale < TN_MICROSECONDS)
        draft->call.type.scale = TN_MICROSECONDS;
}

static tn_value truncate_to_unit(const tn_call *call, const tn_value *x) {
    tn_moment moment = tn_moment_of(&x[1]);
    unit u = unit_of(call->expr);
    if (u == MONTH)
        moment.days -= tn_date_of_days(moment.days).day - 1;
    else if (u < MONTH)
        moment.days =
            tn_days_of_date(first_of_month((int64_t)count_units(moment, u) * units[u].length));
    else if (u == WEEK)
        moment.days = tn_monday_of(moment.days);
    else
        moment.nanoseconds -= moment.nanoseconds % units[u].length;
    return value_like(call, &x[1], moment);
}

static tn_status bind_truncate(tn_call_draft *draft) {
    TN_TRY(bind_unit(draft, 0, MICROSECOND));
    if (unit_of(&draft->call) > DAY)
        give_type_like(draft, draft->arguments[1]);
    return TN_OK;
}

/* A day that the new month lacks becomes its last. */
static tn_value add_units(const tn_call *call, const tn_value *x) {
    tn_moment moment = tn_moment_of(&x[0]);
    unit u = unit_of(call->expr);
    tn_int128 shift = (tn_int128)x[1].integer * units[u].length;
    tn_int128 steps = u <= MONTH ? shift : quotient_of(shift, TN_DAY);
    if (steps != (int32_t)steps)
        return out_of_range(call, x);
    if (u <= MONTH) {
        tn_date from = tn_date_of_days(moment.days);
        tn_date to = first_of_month(months_of(from) + (int64_t)steps);
        to.day = (int)tn_min((size_t)from.day, (size_t)tn_days_in_month(to.year, to.month));
        moment.days = tn_days_of_date(to);
    } else {
        moment = tn_moment_add(moment, (int64_t)(shift - steps * TN_DAY));
        moment.days += (int64_t)steps;
    }
    return value_like(call, x, moment);
}

/* The ticks of the call's type in its unit. A month has none, and serves only to add zero. */
static int64_t ticks_in_unit(const tn_expr *call) {
    const unit u = unit_of(call);
    return u <= MONTH ? 0 : units[u].length / (call->type.kind == TN_DATE ? TN_DAY : 1000);
}

static bool add_ticks(const tn_call *call, tn_vector *result) {
    tn_vector from, counts;
    if (!tn_call_has_arrays(call) || !tn_call_operand(call, 0, &from) ||
        !tn_call_operand(call, 1, &counts) || !tn_call_result(call, &from, &counts, result))
        return false;
    const int64_t ticks = ticks_in_unit(call->expr);
    const bool is_date = from.type.kind == TN_DATE;
    bool overflows = false;
    for (size_t row = 0, rows = call->rows; row < rows; row++) {
        int64_t shift, sum;
        overflows |= __builtin_mul_overflow(counts.integers[row], ticks, &shift);
        overflows |= __builtin_add_overflow(from.integers[row], shift, &sum);
        overflows |= is_date && (shift != (int32_t)shift || sum != (int32_t)sum);
        result->integers[row] = sum;
    }
    return !overflows;
}

static tn_kernel *choose_add(const tn_expr *call) {
    const tn_type from = call->arguments[0]->type;
    const tn_value count = call->arguments[1]->literal;
    const bool has_ticks = tn_kind_is_instant(from.kind) && from.kind == call->type.kind &&
                           (from.kind == TN_DATE || from.scale == TN_MICROSECONDS);
    return has_ticks && (unit_of(call) > MONTH || (count.kind == TN_INTEGER && !count.integer))
               ? add_ticks
               : NULL;
}

/* Hive's form, which has no unit, gives a date. */
static tn_status bind_add(tn_call_draft *draft) {
    if (draft->call.count == 2)
        return TN_OK;
    TN_TRY(bind_unit(draft, 2, MICROSECOND));
    give_type_like(draft, draft->arguments[0]);
    return TN_OK;
}

static tn_status bind_add_days(tn_call_draft *draft) {
    give_type_like(draft, draft->arguments[0]);
    return TN_OK;
}

/* In Hive, the last day of a month leads to the last day of the other. */
static tn_value add_months(const tn_call *call, const tn_value *x) {
    tn_value sum = add_units(call, x);
    if (sum.kind == TN_FAULT || tn_date_of_days(tn_moment_of(x).days + 1).day != 1)
        return sum;
    tn_date date = tn_date_of_days(sum.integer);
    sum.integer += tn_days_in_month(date.year, date.month) - date.day;
    return sum;
}

static tn_status bind_subtract(tn_call_draft *draft) {
    if (draft->call.count == 3)
        return tn_expr_call(draft->builder, "datesub", draft->arguments, 3, &draft->instead);
    TN_TRY(tn_expr_coerce(draft->builder, "date_sub", 'i', &draft->arguments[1]));
    TN_TRY(tn_expr_call(draft->builder, "negate", &draft->arguments[1], 1, &draft->arguments[1]));
    return tn_expr_call(draft->builder, "date_add", draft->arguments, 2, &draft->instead);
}

/* DuckDB's form has a unit, a start and an end; Hive's has an end and a start. */
static tn_value difference(const tn_call *call, const tn_value *x) {
    unit u = unit_of(call->expr);
    tn_moment start = tn_moment_of(&x[1]), end = tn_moment_of(&x[call->expr->count == 3 ? 2 : 0]);
    if (u == WEEK)
        return tn_value_of_integer((end.days - start.days) / 7);
    return exact_value(call, count_units(end, u) - count_units(start, u), 0);
}

static bool subtract_dates(const tn_call *call, tn_vector *result) {
    tn_vector start, end;
    if (!tn_call_has_arrays(call) || !tn_call_operand(call, 1, &start) ||
        !tn_call_operand(call, call->expr->count == 3 ? 2 : 0, &end) ||
        !tn_call_result(call, &start, &end, result))
        return false;
    for (size_t row = 0, rows = call->rows; row < rows; row++) /* a NULL row holds any number */
        result->integers[row] =
            (int64_t)((uint64_t)end.integers[row] - (uint64_t)start.integers[row]);
    return true;
}

static tn_kernel *choose_difference(const tn_expr *call) {
    return unit_of(call) == DAY && call->arguments[1]->type.kind == TN_DATE &&
                   call->arguments[call->count == 3 ? 2 : 0]->type.kind == TN_DATE
               ? subtract_dates
               : NULL;
}

static tn_status bind_difference(tn_call_draft *draft) {
    bool has_unit = draft->call.count == 3;
    TN_TRY(tn_expr_coerce(draft->builder, "date_diff", has_unit ? 'c' : 'm', &draft->arguments[0]));
    return has_unit ? bind_unit(draft, 0, MICROSECOND) : TN_OK;
}

static tn_value last_day(const tn_call *call, const tn_value *x) {
    int64_t months = months_of(tn_date_of_days(tn_moment_of(x).days));
    return value_like(call, x, (tn_moment){tn_days_of_date(first_of_month(months + 1)) - 1, 0});
}

/* The first date after it that is this day of the week, by its name or its first 2 or 3 letters. */
static tn_value next_day(const tn_call *call, const tn_value *x) {
    static const char *const names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                        "friday", "saturday", "sunday"};
    const int64_t days = tn_moment_of(x).days, monday = tn_monday_of(days);
    const size_t size = x[1].size;
    for (int64_t i = 0; i < 7; i++)
        if ((size == 2 || size == 3 || size == strlen(names[i])) &&
            !strncasecmp(x[1].data, names[i], size))
            return value_like(call, x, (tn_moment){monday + i + (monday + i > days ? 0 : 7), 0});
    return (tn_value){0};
}

/* Oracle's rule: whole between equal days of the month or between last days, and otherwise with a
 * fraction of a month of 31 days, to 8 places. */
static tn_value months_between(const tn_call *call, const tn_value *x) {
    (void)call;
    const tn_moment a = tn_moment_of(&x[0]), b = tn_moment_of(&x[1]);
    const tn_date end = tn_date_of_days(a.days), start = tn_date_of_days(b.days);
    const double months = (double)(months_of(end) - months_of(start));
    if (end.day == start.day ||
        (tn_date_of_days(a.days + 1).day == 1 && tn_date_of_days(b.days + 1).day == 1))
        return tn_value_of_double(months);
    const int64_t seconds = (int64_t)(end.day - start.day) * 86400 + a.nanoseconds / TN_SECOND -
                            b.nanoseconds / TN_SECOND;
    return tn_value_of_double(round((months + (double)seconds / (31 * 86400)) * 1e8) / 1e8);
}

/* Buckets are counted from an origin: by default, the first Monday or the first month of 2000. The
 * arguments are a count, a unit, an instant, and perhaps an origin. */
static tn_value find_bucket(const tn_call *call, const tn_value *x) {
    const unit u = unit_of(call->expr);
    const tn_moment moment = tn_moment_of(&x[2]);
    const tn_moment origin = x[3].kind == TN_NULL
                                 ? (tn_moment){tn_days_of_date((tn_date){2000, 1, 3}), 0}
                                 : tn_moment_of(&x[3]);
    const tn_int128 width = (tn_int128)x->integer * units[u].length;
    if (width <= 0 || x->integer > INT32_MAX)
        return tn_call_fault(call, "the width must be from 1 to %d units", INT32_MAX);
    const tn_int128 since = u <= MONTH ? count_units(moment, MONTH) - count_units(origin, MONTH)
                                       : (tn_int128)(moment.days - origin.days) * TN_DAY +
                                             moment.nanoseconds - origin.nanoseconds;
    const tn_int128 rest = since - quotient_of(since, width) * width;
    const tn_int128 past = rest < 0 ? rest + width : rest;
    const tn_int128 days = quotient_of(past, TN_DAY);
    tn_moment start = tn_moment_add(moment, -(int64_t)(past - days * TN_DAY));
    start.days -= (int64_t)days;
    if (u <= MONTH)
        start = (tn_moment){
            tn_days_of_date(first_of_month((int64_t)(count_units(moment, MONTH) - past))), 0};
    tn_value value;
    return tn_moment_value(start, x[2].kind, &value) ? value : out_of_range(call, &x[2]);
}

/* An offset, which is a second count and unit, is taken off before and added after. */
static tn_status bind_bucket(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    const tn_expr **x = draft->arguments;
    if (draft->call.count == 5) {
        const tn_expr *shift[] = {x[2], NULL, x[4]};
        TN_TRY(tn_expr_call(b, "negate", &x[3], 1, &shift[1]));
        TN_TRY(tn_expr_call(b, "date_add", shift, 3, &x[2]));
        TN_TRY(tn_expr_call(b, "time_bucket", x, 3, &x[2]));
        return tn_expr_call(b, "date_add", x + 2, 3, &draft->instead);
    }
    TN_TRY(bind_unit(draft, 1, MICROSECOND));
    give_type_like(draft, x[2]);
    if (x[2]->type.kind == TN_DATE)
        draft->call.type = x[2]->type;
    return draft->call.count == 4 ? tn_expr_coerce(b, "time_bucket", 'm', &x[3]) : TN_OK;
}

/* The whole units from a start to an end, as DuckDB's date_sub counts them. */
static tn_value count_whole_units(const tn_call *call, const tn_value *x) {
    const unit u = unit_of(call->expr);
    const tn_moment given[] = {tn_moment_of(&x[1]), tn_moment_of(&x[2])};
    const bool is_backward = tn_moment_compare(given[0], given[1]) > 0;
    const tn_moment start = given[is_backward], end = given[!is_backward];
    tn_int128 count =
        (tn_int128)(end.days - start.days) * TN_DAY + end.nanoseconds - start.nanoseconds;
    if (u <= MONTH) {
        const tn_date from = tn_date_of_days(start.days), to = tn_date_of_days(end.days);
        const int64_t day =
            (int64_t)tn_min((size_t)from.day, (size_t)tn_days_in_month(to.year, to.month));
        count = months_of(to) - months_of(from) -
                (tn_moment_compare((tn_moment){to.day, end.nanoseconds},
                                   (tn_moment){day, start.nanoseconds}) < 0);
    }
    count = quotient_of(count, units[u].length);
    return exact_value(call, is_backward ? -count : count, 0);
}

static tn_status bind_whole_units(tn_call_draft *draft) {
    return bind_unit(draft, 0, MICROSECOND);
}

#define PART(u)                                                                                    \
    "a", TN_INTEGER, extract, .bind = bind_extract, .variant = (u), .kernel = choose_extract

const tn_function tn_date_functions[] = {
    {"date_part", "ca", TN_INTEGER, extract, .bind = bind_extract, .alias = "datepart",
     .kernel = choose_extract},
    {"year", PART(YEAR)},
    {"quarter", PART(QUARTER)},
    {"month", PART(MONTH)},
    {"week", PART(WEEK), .alias = "weekofyear"},
    {"day", PART(DAY), .alias = "dayofmonth"},
    {"hour", PART(HOUR)},
    {"minute", PART(MINUTE)},
    {"second", PART(SECOND)},
    {"dayofweek", PART(DAY_OF_WEEK), .alias = "weekday"},
    {"isodow", PART(ISO_DAY_OF_WEEK)},
    {"dayofyear", PART(DAY_OF_YEAR)},
    {"isoyear", PART(ISO_YEAR)},
    {"epoch", PART(EPOCH)},
    {"date_trunc", "cm", TN_DATE, truncate_to_unit, .bind = bind_truncate, .alias = "datetrunc",
     .can_fault = true},
    {"date_add", "mi|c", TN_DATE, add_units, .bind = bind_add, .variant = DAY, .can_fault = true,
     .kernel = choose_add},
    {"add days", "mi", .row = add_units, .bind = bind_add_days, .variant = DAY, .can_fault = true,
     .kernel = choose_add},
    {"add_months", "mi", TN_DATE, add_months, .variant = MONTH, .can_fault = true},
    {"date_sub", "aa|a", .bind = bind_subtract},
    {"datesub", "cmm", TN_INTEGER, count_whole_units, .bind = bind_whole_units},
    {"time_bucket", "icm|ac", .row = find_bucket, .bind = bind_bucket, .can_fault = true},
    {"date_diff", "cmm", TN_INTEGER, difference, .bind = bind_difference,
     .kernel = choose_difference},
    {"datediff", "am|m", TN_INTEGER, difference, .bind = bind_difference,
     .kernel = choose_difference, .variant = DAY},
    {"months_between", "mm", TN_DOUBLE, .row = months_between},
    {"next_day", "mt", TN_DATE, next_day, .can_fault = true},
    {"last_day", "m", TN_DATE, last_day, .can_fault = true},
    {0},
};
