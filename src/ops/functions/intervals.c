/* Arithmetic on intervals. Each operation is a macro over the two integers of data/interval.h. The
 * struct that holds them is built only if it is stored, so `b - a > INTERVAL 1 HOUR` compares
 * integers. */
#include "ops/functions/intervals.h"

#include <strings.h>

#include "data/calendar.h"
#include "data/digits.h"
#include "data/print.h"
#include "ops/dialect.h"
#include "ops/functions/macros.h"
#include "ops/kernels/kernels.h"

static tn_value value_of(const tn_call *call, tn_int128 length, tn_int128 months) {
    if (length != (int64_t)length || months != (int32_t)months)
        return tn_call_fault(call, "the interval is too long");
    tn_put_word(call->scratch, "{\"" TN_INTERVAL_LENGTH "\":");
    tn_put_integer(call->scratch, (int64_t)length, 1, '0');
    tn_put_word(call->scratch, ",\"" TN_INTERVAL_MONTHS "\":");
    tn_put_integer(call->scratch, (int64_t)months, 1, '0');
    tn_buffer_put(call->scratch, '}');
    tn_value value = tn_value_of_bytes(TN_NESTED, tn_buffer_view(call->scratch));
    return tn_value_keep(&value, call->arena) == TN_OK ? value : (tn_value){0};
}

static tn_value make(const tn_call *call, const tn_value *x) {
    return value_of(call, x[0].integer, x[1].integer);
}

/* The arguments become the struct's children, so no JSON is written unless a cell is needed. */
static bool make_structs(const tn_call *call, tn_vector *result) {
    tn_vector parts[2];
    if (!tn_call_has_arrays(call) || !tn_call_operand(call, 0, &parts[0]) ||
        !tn_call_operand(call, 1, &parts[1]) || !tn_call_result(call, &parts[0], &parts[1], result))
        return false;
    for (size_t i = 0; i < TN_COUNT(parts); i++) {
        result->children[i] = parts[i];
        result->children[i].type = result->type.fields[i].type;
        result->children[i].validity = result->validity;
    }
    bool fits = true;
    for (size_t row = 0; row < call->rows; row++)
        fits &= parts[1].integers[row] == (int32_t)parts[1].integers[row];
    return fits;
}

static tn_kernel *choose_make(const tn_expr *call) {
    (void)call;
    return make_structs;
}

static tn_status bind_result(tn_call_draft *draft) {
    draft->call.type = tn_interval_type;
    return TN_OK;
}

/* An interval whose months are a constant 0 is a duration, for the formats that have that type. */
static tn_status bind_make(tn_call_draft *draft) {
    const tn_expr *months = draft->arguments[1];
    draft->call.type = tn_interval_type;
    if (months->kind == TN_EXPR_LITERAL && months->literal.kind == TN_INTEGER &&
        !months->literal.integer)
        draft->call.type.subtype = TN_FIXED;
    return TN_OK;
}

static tn_value parse(const tn_call *call, const tn_value *x) {
    tn_interval interval;
    if (!tn_interval_parse(tn_value_bytes(x), &interval))
        return tn_call_fault(call, "%s is not an interval like '2 days 3 hours' or '01:30:00'",
                             tn_value_show(x).text);
    return value_of(call, interval.length, interval.months);
}

static tn_status bind_cast(tn_call_draft *draft) {
    const tn_expr *from = draft->arguments[0];
    if (tn_type_is_interval(from->type))
        draft->instead = from;
    else if (from->type.kind != TN_NULL && !tn_kind_is_text(from->type.kind))
        return tn_complain(draft->builder,
                           "%.100s is of type %s, where an INTERVAL is needed; write one as "
                           "INTERVAL 30 MINUTE, or take the seconds of one with epoch()",
                           tn_expr_show(from, draft->builder->arena->cx).text,
                           tn_type_name(from->type).text);
    tn_interval constant;
    draft->call.type = tn_interval_type;
    if (from->kind == TN_EXPR_LITERAL && tn_kind_is_text(from->literal.kind) &&
        tn_interval_parse(tn_value_bytes(&from->literal), &constant) && !constant.months)
        draft->call.type.subtype = TN_FIXED;
    return TN_OK;
}

static tn_status bind_part(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    const tn_function *part = draft->call.function;
    const tn_expr *x[2];
    TN_TRY(tn_expr_call(b, "interval", draft->arguments, 1, &x[0]));
    if (tn_expr_is(x[0], "make interval")) {
        draft->instead = x[0]->arguments[part->variant];
        return TN_OK;
    }
    TN_TRY(tn_expr_literal(b, tn_value_of_bytes(TN_STRING, tn_bytes_of(part->name)), &x[1]));
    return tn_expr_call(b, "field", x, 2, &draft->instead);
}

static tn_value print(const tn_call *call, const tn_value *x) {
    tn_interval_print((tn_interval){x[0].integer, x[1].integer}, call->scratch);
    return tn_call_built_text(call);
}

static tn_value fixed_length(const tn_call *call, const tn_value *x) {
    return x[1].integer ? tn_call_fault(call, "intervals of months or years cannot be aggregated; "
                                              "take their seconds with epoch()")
                        : x[0];
}

static tn_int128 microseconds_of(const tn_value *value) {
    const tn_moment moment = tn_moment_of(value);
    return (tn_int128)moment.days * TN_MICROSECONDS_IN_DAY + moment.nanoseconds / 1000;
}

/* From the second argument, or else from midnight. */
static tn_value elapsed(const tn_call *call, const tn_value *x) {
    const tn_int128 length = microseconds_of(x) - (x[1].kind ? microseconds_of(&x[1]) : 0);
    return length == (int64_t)length ? tn_value_of_integer((int64_t)length)
                                     : tn_call_fault(call, "the interval is too long");
}

/* A time of day wraps around at midnight. */
static tn_value shift_time(const tn_call *call, const tn_value *x) {
    (void)call;
    const int64_t day = TN_MICROSECONDS_IN_DAY;
    return (tn_value){.integer = (int64_t)((microseconds_of(x) + x[1].integer % day + day) % day),
                      .kind = TN_TIME,
                      .scale = TN_MICROSECONDS};
}

static tn_status bind_time(tn_call_draft *draft) {
    draft->call.type.scale = TN_MICROSECONDS;
    return TN_OK;
}

/* Subtracts part by part. Days are borrowed from the month of the earlier instant. */
static tn_value age(const tn_call *call, const tn_value *x) {
    const bool is_negative = tn_moment_compare(tn_moment_of(x), tn_moment_of(&x[1])) < 0;
    const tn_moment end = tn_moment_of(&x[is_negative]), start = tn_moment_of(&x[!is_negative]);
    const tn_date from = tn_date_of_days(start.days), to = tn_date_of_days(end.days);
    int64_t months = (to.year - from.year) * 12 + to.month - from.month;
    int64_t rest =
        (to.day - from.day) * TN_MICROSECONDS_IN_DAY + (end.nanoseconds - start.nanoseconds) / 1000;
    if (rest < 0) {
        months--;
        rest += tn_days_in_month(from.year, from.month) * TN_MICROSECONDS_IN_DAY;
    }
    const tn_int128 sign = is_negative ? -1 : 1;
    return value_of(call, sign * months * TN_MICROSECONDS_IN_MONTH + sign * rest, sign * months);
}

#define LENGTH(x) TN_INTERVAL_LENGTH "(" x ")"
#define MONTHS(x) TN_INTERVAL_MONTHS "(" x ")"
#define DAY "86400000000"
#define REST(x) "-(" LENGTH(x) ",*(" MONTHS(x) ",*(30," DAY ")))"
#define UNITS(unit) MEANS("*(interval('1 " unit "'),$1)")

const tn_function tn_interval_functions[] = {
    {"interval", "a", .row = parse, .bind = bind_cast, .can_fault = true},
    {"try interval", "a", MEANS("try(interval($1))")},
    {"count units", "ic", MEANS("*(interval(||('1 ',$2)),$1)")},
    {"make interval", "ii", .row = make, .bind = bind_make, .can_fault = true,
     .kernel = choose_make},
    {TN_INTERVAL_LENGTH, "a", .bind = bind_part, .variant = 0},
    {TN_INTERVAL_MONTHS, "a", .bind = bind_part, .variant = 1},
    {"print interval", "ii", TN_STRING, .row = print},
    {"interval text", "a", MEANS("print interval(" LENGTH("$1") "," MONTHS("$1") ")")},
    {"unless months", "ii", TN_INTEGER, fixed_length, .can_fault = true},
    {"fixed length", "a", MEANS("unless months(" LENGTH("$1") "," MONTHS("$1") ")")},
    {"elapsed microseconds", "a|a", TN_INTEGER, elapsed, .can_fault = true},
    {"time between", "mm", MEANS("make interval(elapsed microseconds($*),0)")},
    {"shift time", "ai", TN_TIME, shift_time, .bind = bind_time},
    {"age", "mm", .row = age, .bind = bind_result, .can_fault = true},
    {"to_years", "i", UNITS("year")},
    {"to_months", "i", UNITS("month")},
    {"to_weeks", "i", UNITS("week")},
    {"to_days", "i", UNITS("day")},
    {"to_hours", "i", UNITS("hour")},
    {"to_minutes", "i", UNITS("minute")},
    {"to_seconds", "n", UNITS("second")},
    {"to_milliseconds", "n", UNITS("millisecond")},
    {"to_microseconds", "n", MEANS("make interval(round($1),0)")},
    {0},
};

#define OF_LENGTHS(op) op "(" LENGTH("$1") "," LENGTH("$2") ")"
#define OF_PARTS(op) "make interval(" OF_LENGTHS(op) "," op "(" MONTHS("$1") "," MONTHS("$2") "))"
#define SCALED(op, rounding)                                                                       \
    "make interval(" rounding "(" op "(" LENGTH("$1") ",$2)),trunc(" op "(" MONTHS("$1") ",$2)))"
#define CLOCK_PART(within, unit) MEANS("div(%(" REST("$1") "," within ")," unit ")")
/* The length is NULL where the interval is, but the months may be a constant. */
#define OWN_MONTHS "+(" MONTHS("$1") ",*(" LENGTH("$1") ",0))"

/* In a pattern, I is an INTERVAL, T a TIME, and ? anything. No pattern means an INTERVAL on
 * either side. The first row that fits is taken. */
static const struct {
    const char *pattern;
    tn_function function;
} overloads[] = {
    {"II", {"+", "aa", MEANS(OF_PARTS("+"))}},
    {"II", {"-", "aa", MEANS(OF_PARTS("-"))}},
    {"TI", {"+", "aa", MEANS("shift time($1," LENGTH("$2") ")")}},
    {"?I",
     {"+", "ma",
      MEANS("date_add(date_add($1," MONTHS("$2") ",'month')," REST("$2") ",'microsecond')")}},
    {"I?", {"+", "aa", MEANS("+($2,$1)")}},
    {"?I", {"-", "aa", MEANS("+($1,negate($2))")}},
    {"?T", {"+", "ma", MEANS("date_add($1,elapsed microseconds($2),'microsecond')")}},
    {"T?", {"+", "am", MEANS("+($2,$1)")}},
    {"TT", {"-", "aa", MEANS("make interval(elapsed microseconds($*),0)")}},
    {"I", {"negate", "a", MEANS("*($1,-1)")}},
    {"I?", {"*", "an", MEANS(SCALED("*", "round"))}},
    {"?I", {"*", "na", MEANS("*($2,$1)")}},
    {"I?", {"/", "an", MEANS(SCALED("/", "trunc"))}},
    {"?I", {"date_add", "aa", MEANS("+($*)")}},
    {"?I", {"date_sub", "aa", MEANS("-($*)")}},
    {"I??", {"date_add", "aaa", MEANS("+($1,count units($2,$3))")}},
    {"T??", {"date_add", "aaa", MEANS("+($1,count units($2,$3))")}},
    {NULL, {"=", "aa", MEANS(OF_LENGTHS("="))}},
    {NULL, {"<>", "aa", MEANS(OF_LENGTHS("<>"))}},
    {NULL, {"<", "aa", MEANS(OF_LENGTHS("<"))}},
    {NULL, {"<=", "aa", MEANS(OF_LENGTHS("<="))}},
    {NULL, {">", "aa", MEANS(OF_LENGTHS(">"))}},
    {NULL, {">=", "aa", MEANS(OF_LENGTHS(">="))}},
    {NULL, {"<=>", "aa", MEANS(OF_LENGTHS("<=>"))}},
    /* A whole year counts as 365.25 days, which is 453,600 seconds more than twelve months. */
    {"I",
     {"epoch", "a", MEANS("+(/(" LENGTH("$1") ",1000000),*(div(" MONTHS("$1") ",12),453600))")}},
    {"I", {"epoch_ms", "a", MEANS("div(" LENGTH("$1") ",1000)")}},
    {"I", {"epoch_us", "a", MEANS(LENGTH("$1"))}},
    {"I", {"year", "a", MEANS("div(" OWN_MONTHS ",12)")}},
    {"I", {"month", "a", MEANS("%(" OWN_MONTHS ",12)")}},
    {"I", {"day", "a", MEANS("div(" REST("$1") "," DAY ")")}},
    {"I", {"hour", "a", CLOCK_PART(DAY, "3600000000")}},
    {"I", {"minute", "a", CLOCK_PART("3600000000", "60000000")}},
    {"I", {"second", "a", CLOCK_PART("60000000", "1000000")}},
    {"I", {"millisecond", "a", CLOCK_PART("60000000", "1000")}},
    {"I", {"microsecond", "a", CLOCK_PART("60000000", "1")}},
};

static bool fits(const char *pattern, const tn_expr *const *arguments, size_t count) {
    if (!pattern)
        return fits("I?", arguments, count) || fits("?I", arguments, count);
    bool does = strlen(pattern) == count;
    for (size_t i = 0; does && i < count; i++)
        does = pattern[i] == 'I' ? tn_type_is_interval(arguments[i]->type)
                                 : pattern[i] == '?' || arguments[i]->type.kind == TN_TIME;
    return does;
}

const tn_function *tn_temporal_overload(const char *name, const tn_expr *const *arguments,
                                        size_t count) {
    bool may_be = false;
    for (size_t i = 0; i < tn_min(count, 2); i++)
        may_be |= arguments[i]->type.kind == TN_STRUCT || arguments[i]->type.kind == TN_TIME;
    for (size_t i = 0; may_be && i < TN_COUNT(overloads); i++)
        if (!strcasecmp(overloads[i].function.name, name) &&
            fits(overloads[i].pattern, arguments, count))
            return &overloads[i].function;
    return NULL;
}

static bool holds_interval(tn_type type) {
    bool does = tn_type_is_interval(type);
    for (size_t i = 0; !does && i < type.field_count; i++)
        does = holds_interval(type.fields[i].type);
    return does;
}

tn_status tn_expr_writable(tn_builder *b, const tn_expr **expr) {
    if (tn_type_is_interval((*expr)->type))
        return tn_dialect_call(b, "interval text", expr, 1, expr);
    return holds_interval((*expr)->type)
               ? tn_complain(b,
                             "writing %.100s is not supported; CAST the intervals in it AS VARCHAR",
                             tn_type_name((*expr)->type).text)
               : TN_OK;
}

tn_status tn_bind_writable(tn_call_draft *draft) {
    for (size_t i = 0; i < draft->call.count; i++)
        TN_TRY(tn_expr_writable(draft->builder, &draft->arguments[i]));
    return TN_OK;
}
