/* Pig's functions of datetimes, by Joda-Time's rules. data/offset_time.h says how one is held. */
#include <stdlib.h>
#include <time.h>

#include "base/journal.h"
#include "data/java_zones.h"
#include "data/numeral.h"
#include "data/offset_time.h"
#include "data/print.h"
#include "format/serde/scalars.h"
#include "ops/functions/pig/pig.h"
#include "ops/functions/prepared.h"

enum { MINUTE = 60 * 1000, HOUR = 60 * MINUTE, DAY = 24 * HOUR, WEEK = 7 * DAY };

static tn_value at_offset(tn_moment local, int32_t offset) {
    return tn_offset_time_of(tn_moment_milliseconds(local) - offset * INT64_C(1000), offset);
}

static tn_status bind_datetime(tn_call_draft *draft) {
    draft->call.type = TN_PIG_DATETIME;
    return TN_OK;
}

static tn_value from_milliseconds(const tn_call *call, const tn_value *x) {
    (void)call;
    return tn_offset_time_of(x->integer, 0);
}

static tn_value to_milliseconds(const tn_call *call, const tn_value *x) {
    (void)call;
    return tn_value_of_integer(tn_offset_time_milliseconds(x));
}

static tn_value from_timestamp(const tn_call *call, const tn_value *x) {
    (void)call;
    return tn_offset_time_of(tn_offset_time_milliseconds(x), 0);
}

static tn_value local_time(const tn_call *call, const tn_value *x) {
    (void)call;
    tn_value local;
    return tn_moment_value(tn_offset_time_local(x), TN_LOCAL_TIMESTAMP, &local) ? local
                                                                                : (tn_value){0};
}

static tn_status bind_local_time(tn_call_draft *draft) {
    draft->call.type = TN_ANY_INSTANT;
    return TN_OK;
}

/* ---- Text ---- */

static const void *compile_pattern(tn_arena *arena, tn_bytes text) {
    return tn_date_pattern_compile(arena, text, TN_JODA_TIME);
}

static const void *load_zone(tn_arena *arena, tn_bytes name) {
    const tn_time_zone *zone;
    return tn_java_zone_load(arena, name, &zone) == TN_OK ? zone : NULL;
}

static const tn_date_pattern *pattern_of(const tn_call *call, const tn_value *text) {
    return call->expr->prepared ? call->expr->prepared
                                : tn_call_prepare(call, compile_pattern, text);
}

static tn_value refuse_pattern(const tn_call *call, const tn_value *text) {
    return tn_call_fault(call, "%s is not a date pattern", tn_value_show(text).text);
}

static tn_status bind_pattern(tn_call_draft *draft) {
    if (draft->call.type.kind == TN_TIMESTAMP)
        draft->call.type = TN_PIG_DATETIME;
    draft->call.prepared = (void *)tn_prepare_constant(draft, 1, compile_pattern);
    return tn_check(draft->builder->arena->cx);
}

static tn_value parse_iso(const tn_call *call, const tn_value *x) {
    const tn_value time = tn_pig_parse_scalar(tn_value_bytes(x), TN_PIG_DATETIME, call->arena);
    return time.kind != TN_NULL
               ? time
               : tn_call_fault(call, "%s is not an ISO date; give ToDate a pattern",
                               tn_value_show(x).text);
}

/* The result is in the zone of the last argument, or else in UTC, whatever zone the text names. */
static tn_value parse(const tn_call *call, const tn_value *x) {
    const tn_date_pattern *pattern = pattern_of(call, &x[1]);
    if (!pattern)
        return refuse_pattern(call, &x[1]);
    const tn_time_zone *zone = NULL, *named = NULL;
    if (x[2].kind != TN_NULL && !(zone = tn_call_prepare(call, load_zone, &x[2])))
        return tn_call_fault(call, "there is no time zone %s", tn_value_show(&x[2]).text);
    tn_zoned_time time;
    if (!tn_date_pattern_parse(pattern, tn_value_bytes(x), &time))
        return tn_call_fault(call, "%s is not a date like %s", tn_value_show(x).text,
                             tn_value_show(&x[1]).text);
    if (time.local.days < INT32_MIN || time.local.days > INT32_MAX)
        return (tn_value){0}; /* out of range, and its milliseconds could overflow */
    if (!time.has_offset) {
        const tn_value name = tn_value_of_bytes(TN_STRING, time.zone);
        named = time.zone.size ? tn_call_prepare(call, load_zone, &name) : zone;
        time.offset = named ? tn_java_zone_offset_of_local(named, time.local) : 0;
    }
    const tn_moment instant = tn_moment_add(time.local, -time.offset * TN_SECOND);
    return tn_offset_time_of(tn_moment_milliseconds(instant),
                             zone ? tn_java_zone_offset_at(zone, instant) : 0);
}

static tn_status bind_to_date(tn_call_draft *draft) {
    const tn_kind kind = draft->arguments[0]->type.kind;
    const char *name = draft->call.count > 1     ? "parse by pattern"
                       : tn_kind_is_number(kind) ? "from milliseconds"
                                                 : "parse iso";
    return tn_pig_apply(draft->builder, tn_dialect_function(&tn_pig_dialect, name),
                        draft->arguments, draft->call.count, &draft->instead);
}

static tn_value format(const tn_call *call, const tn_value *x) {
    const tn_date_pattern *pattern = pattern_of(call, &x[1]);
    if (!pattern)
        return refuse_pattern(call, &x[1]);
    tn_zoned_time time = {tn_offset_time_local(x), tn_offset_time_offset(x), .has_offset = true};
    time.zone = time.offset ? TN_NOTHING : tn_bytes_of("UTC");
    tn_date_pattern_format(pattern, &time, call->scratch);
    return tn_call_built_text(call);
}

static tn_status bind_to_string(tn_call_draft *draft) {
    if (draft->call.count == 2)
        return bind_pattern(draft);
    return tn_pig_cast(draft->builder, draft->arguments[0], TN_PIG_CHARARRAY, &draft->instead);
}

/* ---- Arithmetic ---- */

/* The day is cut to the last of its new month. */
static tn_moment add_months(tn_moment moment, int64_t months) {
    tn_date date = tn_date_of_days(moment.days);
    months += date.year * 12 + date.month - 1;
    date.year = tn_floor_divide(months, 12);
    date.month = (int)(months - date.year * 12) + 1;
    date.day = (int)tn_min((size_t)date.day, (size_t)tn_days_in_month(date.year, date.month));
    return (tn_moment){tn_days_of_date(date), moment.nanoseconds};
}

typedef struct {
    int64_t years, months, milliseconds;
} period;

/* Takes a count such as -12 or 1.5, in thousandths. */
static bool take_count(tn_bytes *text, int64_t *count) {
    const bool is_negative = *text->data == '-';
    size_t at = is_negative, digits = 0;
    for (*count = 0; at < text->size && tn_is_digit(text->data[at]) && digits++ < 9; at++)
        *count = *count * 10 + (text->data[at] - '0') * INT64_C(1000);
    if (at < text->size && (text->data[at] == '.' || text->data[at] == ','))
        for (int64_t unit = 100; ++at < text->size && tn_is_digit(text->data[at]); unit /= 10)
            *count += (text->data[at] - '0') * unit;
    *count = is_negative ? -*count : *count;
    *text = tn_bytes_after(*text, at);
    return digits && text->size;
}

/* ISO 8601's PnYnMnWnDTnHnMnS. */
static bool parse_period(tn_bytes text, period *p) {
    static const char letters[] = "ymwdthms";
    static const int64_t lengths[] = {0, 0, WEEK, DAY, 0, HOUR, MINUTE, 1000};
    enum { TIME = 4, SECONDS = 7 };
    *p = (period){0};
    if (text.size < 2 || (*text.data | ' ') != 'p')
        return false;
    text = tn_bytes_after(text, 1);
    for (size_t next = 0; text.size; text = tn_bytes_after(text, 1)) {
        int64_t count = 0;
        const bool starts_time = (*text.data | ' ') == 't';
        if (!starts_time && !take_count(&text, &count))
            return false;
        const char *letter = strchr(letters + next, *text.data | ' ');
        const size_t unit = letter ? (size_t)(letter - letters) : SIZE_MAX;
        if (!letter || (unit > TIME && next <= TIME) || (unit != SECONDS && count % 1000))
            return false;
        p->years += unit == 0 ? count / 1000 : 0;
        p->months += unit == 1 ? count / 1000 : 0;
        p->milliseconds += unit == SECONDS ? count : count / 1000 * lengths[unit];
        next = unit + 1;
    }
    return true;
}

static tn_value add_duration(const tn_call *call, const tn_value *x) {
    const int sign = tn_call_variant(call);
    period p;
    if (!parse_period(tn_value_bytes(&x[1]), &p))
        return tn_call_fault(call, "%s is not a duration like P1DT2H", tn_value_show(&x[1]).text);
    tn_moment local = add_months(tn_offset_time_local(x), sign * p.years * 12);
    local = add_months(local, sign * p.months);
    local = tn_moment_add(local, sign * p.milliseconds % DAY * 1000000);
    local.days += sign * p.milliseconds / DAY;
    return llabs(local.days) < INT32_MAX ? at_offset(local, tn_offset_time_offset(x))
                                         : (tn_value){0};
}

static tn_value time_between(const tn_call *call, const tn_value *x) {
    return tn_value_of_integer(
        (tn_offset_time_milliseconds(&x[0]) - tn_offset_time_milliseconds(&x[1])) /
        tn_call_variant(call));
}

/* Whole months or years from the second to the first, by the second's clock. */
static tn_value months_between(const tn_call *call, const tn_value *x) {
    const tn_value shifted =
        tn_offset_time_of(tn_offset_time_milliseconds(x), tn_offset_time_offset(&x[1]));
    tn_moment start = tn_offset_time_local(&x[1]), end = tn_offset_time_local(&shifted);
    const bool is_reversed = tn_moment_compare(end, start) < 0;
    if (is_reversed) {
        const tn_moment later = start;
        start = end;
        end = later;
    }
    const tn_date from = tn_date_of_days(start.days), to = tn_date_of_days(end.days);
    int64_t months = (to.year - from.year) * 12 + to.month - from.month;
    months -= tn_moment_compare(add_months(start, months), end) > 0;
    return tn_value_of_integer((is_reversed ? -months : months) / tn_call_variant(call));
}

/* It is read once for a plan, so that all rows and all tasks agree. */
static tn_status bind_current_time(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t milliseconds = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    TN_KEEP(b->arena->cx->journal, milliseconds);
    return tn_expr_literal(b, tn_offset_time_of(milliseconds, 0), &draft->instead);
}

/* DateExtractor(time), defined with nothing, with the pattern to write, or with those to read and
 * to write. */
static tn_status bind_log_date(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    const char *const usual[] = {"dd/MMM/yyyy:HH:mm:ss Z", "yyyy-MM-dd"};
    const tn_expr *patterns[2], **date = &draft->instead;
    for (size_t i = 0; i < 2; i++)
        if (draft->call.count + i >= 3)
            patterns[i] = draft->arguments[draft->call.count + i - 2];
        else
            TN_TRY(tn_expr_literal(b, tn_value_of_bytes(TN_STRING, tn_bytes_of(usual[i])),
                                   &patterns[i]));
    TN_TRY(tn_pig_invoke(b, date, "ToDate", draft->arguments[0], patterns[0]));
    TN_TRY(tn_pig_invoke(b, date, "ToString", *date, patterns[1]));
    return tn_common_call(b, date, "try", *date);
}

/* Gives the second's offset to a local time. */
static tn_value localize(const tn_call *call, const tn_value *x) {
    (void)call;
    return at_offset(tn_moment_of(x), tn_offset_time_offset(&x[1]));
}

#define TRUNCATES(unit)                                                                            \
    "t", MEANS(".ToString(.localize(date_trunc('" unit                                             \
               "',.local time(.parse iso($1))),.parse iso($1)))")
#define BETWEEN(function) "tt", MEANS("." function "(.parse iso($1),.parse iso($2))")
#define PART(function) "m", MEANS(".int(" function "(.local time($1)))")
#define GIVES_DATETIME(function) .row = (function), .bind = bind_datetime
#define BY_PATTERN(function) .row = (function), .batch = tn_run_preparing, .can_fault = true

const tn_function tn_pig_datetime_functions[] = {
    {"CurrentTime", "", .bind = bind_current_time},
    {"ToDate", "a|tt", .bind = bind_to_date},
    {"from milliseconds", "i", GIVES_DATETIME(from_milliseconds)},
    {"from timestamp", "a", GIVES_DATETIME(from_timestamp)},
    {"parse iso", "t", GIVES_DATETIME(parse_iso), .can_fault = true},
    {"parse by pattern", "tt|t", TN_TIMESTAMP, BY_PATTERN(parse), .bind = bind_pattern},
    {"ToString", "m|t", TN_STRING, BY_PATTERN(format), .bind = bind_to_string},
    {"ToMilliSeconds", "m", TN_INTEGER, .row = to_milliseconds},
    {"ToUnixTime", "m", MEANS("div(.ToMilliSeconds($1),1000)")},

    {"local time", "m", .row = local_time, .bind = bind_local_time},
    {"GetYear", PART("year")},
    {"GetMonth", PART("month")},
    {"GetDay", PART("day")},
    {"GetHour", PART("hour")},
    {"GetMinute", PART("minute")},
    {"GetSecond", PART("second")},
    {"GetMilliSecond", "m", MEANS(".int(pmod(.ToMilliSeconds($1),1000))")},
    {"GetWeek", PART("week")},
    {"GetWeekYear", PART("isoyear")},

    {"AddDuration", "mt", GIVES_DATETIME(add_duration), .variant = 1, .can_fault = true},
    {"SubtractDuration", "mt", GIVES_DATETIME(add_duration), .variant = -1, .can_fault = true},
    {"YearsBetween", "mm", TN_INTEGER, months_between, .variant = 12},
    {"MonthsBetween", "mm", TN_INTEGER, months_between, .variant = 1},
    {"WeeksBetween", "mm", TN_INTEGER, time_between, .variant = WEEK},
    {"DaysBetween", "mm", TN_INTEGER, time_between, .variant = DAY},
    {"HoursBetween", "mm", TN_INTEGER, time_between, .variant = HOUR},
    {"MinutesBetween", "mm", TN_INTEGER, time_between, .variant = MINUTE},
    {"SecondsBetween", "mm", TN_INTEGER, time_between, .variant = 1000},
    {"MilliSecondsBetween", "mm", TN_INTEGER, time_between, .variant = 1},

    /* Only in piggybank, whose dates are texts. */
    {"pig format to iso", "tt", MEANS("try(.ToString(.ToDate($*)))")},
    {"pig iso to unix", "t", MEANS(".ToMilliSeconds(.parse iso($1))")},
    {"pig log date", "t|cc", .bind = bind_log_date},
    {"localize", "aa", GIVES_DATETIME(localize)},
    {"pig iso to year", TRUNCATES("year")},
    {"pig iso to month", TRUNCATES("month")},
    {"pig iso to week", TRUNCATES("week")},
    {"pig iso to day", TRUNCATES("day")},
    {"pig iso to hour", TRUNCATES("hour")},
    {"pig iso to minute", TRUNCATES("minute")},
    {"pig iso to second", TRUNCATES("second")},
    {"pig iso years between", BETWEEN("YearsBetween")},
    {"pig iso months between", BETWEEN("MonthsBetween")},
    {"pig iso days between", BETWEEN("DaysBetween")},
    {"pig iso hours between", BETWEEN("HoursBetween")},
    {"pig iso minutes between", BETWEEN("MinutesBetween")},
    {"pig iso seconds between", BETWEEN("SecondsBetween")},
    {"pig unix to iso", "i", MEANS(".ToString(.ToDate($1))")},
    {0},
};
