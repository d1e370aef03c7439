/* Dates to and from text and numbers. */
#include <math.h>

#include "data/calendar.h"
#include "data/cast.h"
#include "data/date_format.h"
#include "data/print.h"
#include "ops/expr/build.h"
#include "ops/kernels/kernels.h"

static tn_status prepare_format(tn_call_draft *draft, bool is_for_parsing) {
    char *format =
        tn_arena_copy(draft->builder->arena, tn_value_bytes(&draft->arguments[1]->literal));
    if (!format)
        return TN_FAILED;
    draft->call.prepared = format;
    const char *problem = tn_date_format_problem(format, is_for_parsing);
    return problem ? tn_complain(draft->builder, "in %.100s, %s", tn_show(tn_bytes_of(format)).text,
                                 problem)
                   : TN_OK;
}

static bool is_format(const tn_expr *expr) {
    return expr->kind == TN_EXPR_LITERAL && tn_kind_is_text(expr->literal.kind) &&
           expr->literal.size && memchr(expr->literal.data, '%', expr->literal.size);
}

/* The format may come first. */
static tn_status bind_format(tn_call_draft *draft) {
    const tn_expr **x = draft->arguments, *first = x[0];
    if (is_format(first)) {
        x[0] = x[1];
        x[1] = first;
    }
    TN_TRY(tn_expr_coerce(draft->builder, "strftime", 'm', &x[0]));
    TN_TRY(tn_expr_coerce(draft->builder, "strftime", 'c', &x[1]));
    return prepare_format(draft, false);
}

enum { BY_FORMAT, DAY_NAME, MONTH_NAME };

static tn_value format_date(const tn_call *call, const tn_value *x) {
    const char *formats[] = {call->expr->prepared, [DAY_NAME] = "%A", [MONTH_NAME] = "%B"};
    tn_date_format_print(formats[tn_call_variant(call)], x, call->scratch);
    return tn_call_built_text(call);
}

/* Formats each of the few names once for a batch. */
static void name_dates(const tn_call *call, tn_value *results) {
    tn_value names[12] = {0};
    const bool is_day = tn_call_variant(call) == DAY_NAME;
    for (size_t row = 0; row < call->rows; row++) {
        const tn_value *x = &call->arguments[0][row];
        if (tn_is_null_or_fault(x)) {
            results[row] = *x;
            continue;
        }
        const int64_t days = tn_moment_of(x).days;
        tn_value *name =
            &names[is_day ? days - tn_monday_of(days) : tn_date_of_days(days).month - 1];
        if (name->kind == TN_NULL)
            *name = tn_call_row(call, row);
        results[row] = *name;
    }
}

static tn_value parse_date(const tn_call *call, const tn_value *x) {
    tn_value read;
    if (tn_instant_parse_as(tn_value_bytes(x), call->expr->prepared, &read) &&
        tn_value_cast(&read, call->expr->type, call->arena, &read))
        return read;
    if (!call->expr->function->can_fault)
        return (tn_value){0};
    return tn_call_fault(
        call, "%s is not a date of that form%s; try_strptime would make it NULL",
        tn_value_show(x).text,
        strstr(call->expr->prepared, "%Z")
            ? ", or its zone has no one offset (replace() that with one, such as -06:00)"
            : "");
}

static tn_status bind_parse(tn_call_draft *draft) {
    TN_TRY(prepare_format(draft, true));
    bool has_zone = tn_date_format_has_zone(draft->call.prepared);
    draft->call.type =
        (tn_type){.kind = has_zone ? TN_TIMESTAMP : TN_LOCAL_TIMESTAMP, .scale = TN_MICROSECONDS};
    return TN_OK;
}

static tn_value make_date(const tn_call *call, const tn_value *x) {
    tn_date date = {x[0].integer, (int)x[1].integer, (int)x[2].integer};
    tn_value value;
    if (date.month == x[1].integer && date.day == x[2].integer && tn_date_is_valid(date) &&
        tn_moment_value((tn_moment){tn_days_of_date(date), 0}, TN_DATE, &value))
        return value;
    return tn_call_fault(call, "there is no date %s-%s-%s", tn_value_show(&x[0]).text,
                         tn_value_show(&x[1]).text, tn_value_show(&x[2]).text);
}

/* The number times 10^places, rounded. False if that takes a cast, as it does for a double that is
 * so near a half that the error of scaling could change the outcome. */
static bool scale_quickly(const tn_value *x, int places, int64_t *scaled) {
    if (x->kind == TN_INTEGER)
        return !__builtin_mul_overflow(x->integer, tn_powers_of_ten[places], scaled);
    const double real = x->real * (double)tn_powers_of_ten[places], whole = rint(real);
    if (x->kind != TN_DOUBLE || !(fabs(real - whole) + fabs(real) * 0x1p-52 < 0.499))
        return false;
    *scaled = (int64_t)whole;
    return true;
}

/* The variant is the number of places from the argument's unit down to microseconds. */
static tn_value from_epoch(const tn_call *call, const tn_value *x) {
    tn_value ticks;
    tn_type type = {.kind = TN_DECIMAL, .scale = tn_call_variant(call)};
    if (!scale_quickly(x, type.scale, &ticks.integer) &&
        (!tn_value_cast(x, type, call->arena, &ticks) || ticks.kind == TN_WIDE_DECIMAL))
        return tn_call_fault(call, "%s is outside the range of timestamps", tn_value_show(x).text);
    return (tn_value){
        .integer = ticks.integer, .kind = call->expr->type.kind, .scale = TN_MICROSECONDS};
}

/* Rounds down. The variant is the number of places from seconds down to the result's unit. */
static tn_value to_epoch(const tn_call *call, const tn_value *x) {
    const tn_moment moment = tn_moment_of(x);
    const int places = tn_call_variant(call);
    const tn_int128 ticks = (tn_int128)moment.days * 86400 * tn_powers_of_ten[places] +
                            moment.nanoseconds / tn_powers_of_ten[TN_NANOSECONDS - places];
    return tn_call_decimal(call, (tn_decimal){ticks, 0});
}

static bool take_ticks(const tn_call *call, tn_vector *result) {
    if (!tn_call_has_arrays(call) ||
        !tn_call_scaled_operand(call, 0, tn_call_variant(call), result))
        return false;
    result->type = call->expr->type;
    return true;
}

static tn_kernel *choose_ticks(const tn_expr *call) {
    const tn_type from = call->arguments[0]->type;
    return (from.kind == TN_TIMESTAMP || from.kind == TN_LOCAL_TIMESTAMP) && from.scale >= 0 &&
                   from.scale <= call->function->variant
               ? take_ticks
               : NULL;
}

static tn_status bind_microseconds(tn_call_draft *draft) {
    draft->call.type.scale = TN_MICROSECONDS;
    return TN_OK;
}

/* Of an instant, epoch_ms goes the other way. */
static tn_status bind_milliseconds(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    const tn_expr *x[] = {draft->arguments[0], NULL};
    if (!tn_kind_is_instant(x[0]->type.kind) &&
        tn_profile_instant_kind(tn_expr_profile(x[0])) == TN_NULL) {
        TN_TRY(tn_expr_coerce(b, "epoch_ms", 'n', draft->arguments));
        return bind_microseconds(draft);
    }
    TN_TRY(tn_expr_call(b, "epoch_us", x, 1, &x[0]));
    TN_TRY(tn_expr_literal(b, tn_value_of_integer(1000), &x[1]));
    return tn_expr_call(b, "div", x, 2, &draft->instead);
}

/* Hive's gives text. */
static tn_status bind_from_unixtime(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    const tn_expr *x[] = {NULL, draft->arguments[1]};
    if (draft->call.count == 1)
        TN_TRY(tn_expr_literal(b, tn_value_of_bytes(TN_STRING, tn_bytes_of("yyyy-MM-dd HH:mm:ss")),
                               &x[1]));
    TN_TRY(tn_expr_call(b, "to_timestamp", draft->arguments, 1, &x[0]));
    return tn_expr_call(b, "date_format", x, 2, &draft->instead);
}

static tn_status bind_to_date(tn_call_draft *draft) {
    return tn_expr_cast(draft->builder, draft->arguments[0], (tn_type){.kind = TN_DATE}, false,
                        &draft->instead);
}

#define TO_EPOCH(places) "m", TN_INTEGER, to_epoch, .variant = (places), .kernel = choose_ticks
#define FROM_EPOCH(kind, places)                                                                   \
    "n", kind, from_epoch, .bind = bind_microseconds, .variant = (places), .can_fault = true

const tn_function tn_date_format_functions[] = {
    {"strftime", "aa", TN_STRING, format_date, .bind = bind_format, .variant = BY_FORMAT},
    {"dayname", "m", TN_STRING, format_date, name_dates, .variant = DAY_NAME},
    {"monthname", "m", TN_STRING, format_date, name_dates, .variant = MONTH_NAME},
    {"strptime", "tc", .row = parse_date, .bind = bind_parse, .can_fault = true,
     .names_line = true},
    {"try_strptime", "tc", .row = parse_date, .bind = bind_parse},
    {"make_date", "iii", TN_DATE, make_date, .can_fault = true, .names_line = true},
    {"to_date", "a", .bind = bind_to_date, .alias = "date"},
    {"unix_timestamp", TO_EPOCH(0)},
    {"epoch_us", TO_EPOCH(TN_MICROSECONDS)},
    {"epoch_ns", TO_EPOCH(TN_NANOSECONDS)},
    {"to_timestamp", FROM_EPOCH(TN_TIMESTAMP, 6)},
    {"from_unixtime", "n|c", .bind = bind_from_unixtime},
    {"epoch_ms", "a", TN_LOCAL_TIMESTAMP, from_epoch, .bind = bind_milliseconds, .variant = 3,
     .can_fault = true},
    {0},
};
