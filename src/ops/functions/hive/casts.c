/* CAST, as Hive 4 does it. */
#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "base/take.h"
#include "data/cast.h"
#include "data/java_zones.h"
#include "data/real.h"
#include "format/serde/scalars.h"
#include "ops/functions/hive/types.h"
#include "ops/functions/intervals.h"
#include "ops/functions/nested/nested.h"
#include "ops/kernels/kernels.h"

#define NO_VALUE ((tn_value){0})

/* Java's trim() takes off all control characters too. */
static tn_bytes trim(tn_bytes text) {
    while (text.size && (uint8_t)text.data[text.size - 1] <= ' ')
        text.size--;
    while (text.size && (uint8_t)*text.data <= ' ')
        text = tn_bytes_after(text, 1);
    return text;
}

/* Takes up to `most` digits, and gives their count. */
static size_t take_digits(tn_bytes *text, size_t most, int64_t *number) {
    size_t count = 0;
    for (*number = 0; count < tn_min(most, text->size) && tn_is_digit(text->data[count]); count++)
        *number = *number * 10 + text->data[count] - '0';
    *text = tn_bytes_after(*text, count);
    return count;
}

static tn_value integer_if_it_fits(tn_int128 number, tn_type type) {
    return number == tn_wrap_integer((uint64_t)number, tn_integer_bits(type))
               ? tn_value_of_integer((int64_t)number)
               : NO_VALUE;
}

/* A fraction is dropped, and an exponent is not allowed. */
static tn_value parse_integer(tn_bytes text, tn_type type) {
    const bool is_negative = tn_take_byte(&text, '-');
    if (!is_negative)
        (void)tn_take_byte(&text, '+');
    tn_int128 number = 0;
    size_t at = 0;
    for (; at < text.size && tn_is_digit(text.data[at]) && number <= INT64_MAX; at++)
        number = number * 10 + text.data[at] - '0';
    if (at < text.size && text.data[at] == '.')
        for (at++; at < text.size && tn_is_digit(text.data[at]);)
            at++;
    return at && at == text.size ? integer_if_it_fits(is_negative ? -number : number, type)
                                 : NO_VALUE;
}

static tn_value parse_real(tn_bytes text, tn_kind kind) {
    tn_value real = {.kind = kind};
    tn_numeral numeral;
    if (text.size > 1 && strchr("dDfF", text.data[text.size - 1]) &&
        !isalpha((uint8_t)text.data[text.size - 2]))
        text.size--;
    const bool is_number = tn_numeral_parse(text, '.', &numeral);
    const double sign = tn_take_byte(&text, '-') ? -1 : 1;
    (void)tn_take_byte(&text, '+');
    if (is_number)
        real.real = copysign(tn_numeral_to_real(&numeral, kind == TN_FLOAT), sign);
    else if (tn_bytes_equal(text, tn_bytes_of("Infinity")))
        real.real = sign * INFINITY;
    else if (tn_bytes_equal(text, tn_bytes_of("NaN")))
        real.real = NAN;
    else
        return NO_VALUE;
    return real;
}

static bool take_date(tn_bytes *text, int64_t *days) {
    int64_t year, month, day;
    if (!take_digits(text, 4, &year) || !tn_take_byte(text, '-') || !take_digits(text, 2, &month) ||
        !tn_take_byte(text, '-') || !take_digits(text, 2, &day))
        return false;
    const tn_date date = {year, (int)month, (int)day};
    if (!tn_date_is_valid(date))
        return false;
    *days = tn_days_of_date(date);
    return true;
}

/* What follows a date. Unless that is a whole time of day, or is like T13:45, it counts as
 * midnight. A zone is ignored after a time that a space sets off, and spoils one that follows a T.
 */
static int64_t parse_time_of_day(tn_bytes text) {
    int64_t hour, minute, second, fraction = 0;
    const bool is_short = text.size == strlen("T00:00"), is_iso = tn_take_byte(&text, 'T');
    if ((!is_iso && !tn_take_byte(&text, ' ')) || !take_digits(&text, 2, &hour) ||
        !tn_take_byte(&text, ':') || !take_digits(&text, 2, &minute) || hour > 23 || minute > 59)
        return 0;
    if (is_iso && !text.size && is_short)
        return (hour * 60 + minute) * 60 * TN_SECOND;
    if (!tn_take_byte(&text, ':') || !take_digits(&text, 2, &second) || second > 59)
        return 0;
    if (tn_take_byte(&text, '.')) {
        const size_t count = take_digits(&text, TN_NANOSECONDS, &fraction);
        fraction *= tn_powers_of_ten[TN_NANOSECONDS - count];
    }
    return is_iso && text.size && !tn_is_digit(*text.data)
               ? 0
               : ((hour * 60 + minute) * 60 + second) * TN_SECOND + fraction;
}

static tn_value value_of_moment(tn_moment moment, tn_kind kind) {
    tn_value value;
    return tn_moment_value(moment, kind, &value) ? value : NO_VALUE;
}

static tn_value parse_instant(tn_bytes text, tn_kind kind) {
    tn_moment moment = {0};
    if (!take_date(&text, &moment.days))
        return NO_VALUE;
    moment.nanoseconds = kind == TN_DATE ? 0 : parse_time_of_day(text);
    return value_of_moment(moment, kind);
}

/* A zone may follow the time. Without one, that is in UTC. */
static tn_value parse_zoned_instant(const tn_call *call, tn_bytes text) {
    tn_moment local = {0};
    if (!take_date(&text, &local.days))
        return NO_VALUE;
    size_t size = text.size > 1 && tn_is_digit(text.data[1]);
    while (size && size < text.size && strchr("0123456789:.", text.data[size]))
        size++;
    local.nanoseconds = parse_time_of_day((tn_bytes){text.data, size});
    const tn_bytes name = trim(tn_bytes_after(text, size));
    int64_t offset = 0;
    if (name.size && !tn_zone_parse(name, &offset)) {
        const tn_time_zone *zone;
        if (tn_java_zone_load(call->arena, name, &zone) != TN_OK || !zone)
            return NO_VALUE;
        offset = tn_java_zone_offset_of_local(zone, local) * TN_SECOND;
    }
    return value_of_moment(tn_moment_add(local, -offset), TN_TIMESTAMP);
}

static bool is_false_text(tn_bytes text) {
    static const char *const words[] = {"", "0", "false", "no", "off"};
    for (size_t i = 0; i < TN_COUNT(words); i++)
        if (text.size == strlen(words[i]) && !strncasecmp(text.data, words[i], text.size))
            return true;
    return false;
}

static tn_value to_decimal(const tn_call *call, const tn_value *x) {
    tn_value result;
    return tn_value_cast(x, call->expr->type, call->arena, &result) ? result : NO_VALUE;
}

static tn_value from_text(const tn_call *call, const tn_value *x) {
    const tn_type type = call->expr->type;
    const tn_bytes text = trim(tn_value_bytes(x));
    const tn_value trimmed = tn_value_of_bytes(TN_TEXT, text);
    switch (type.kind) {
    case TN_BOOLEAN: return tn_value_of_boolean(!is_false_text(tn_value_bytes(x)));
    case TN_INTEGER: return parse_integer(text, type);
    case TN_DECIMAL: return to_decimal(call, &trimmed);
    case TN_DOUBLE:
    case TN_FLOAT: return parse_real(text, type.kind);
    case TN_BINARY: return tn_value_of_bytes(TN_BINARY, tn_value_bytes(x));
    case TN_TIMESTAMP: return parse_zoned_instant(call, text);
    default: return parse_instant(text, type.kind);
    }
}

/* The usual numeral, if it needs no rounding. `*number` is its value. */
static inline bool fit_numeral(tn_type type, tn_value *number) {
    if (type.kind == TN_INTEGER)
        return !number->scale &&
               number->integer == tn_wrap_integer((uint64_t)number->integer, tn_integer_bits(type));
    return tn_fit_short_decimal(type, number);
}

static void texts_to_numbers(const tn_call *call, tn_value *results) {
    const tn_type type = call->expr->type;
    const tn_value *texts = call->arguments[0];
    (void)tn_read_short_decimals(texts, call->rows, results);
    for (size_t row = 0; row < call->rows; row++)
        if (!tn_kind_is_short_decimal(results[row].kind) || !fit_numeral(type, &results[row]))
            results[row] =
                tn_is_null_or_fault(&texts[row]) ? texts[row] : from_text(call, &texts[row]);
}

/* Into TN_MOMENT_ROOM bytes. */
static char *format_value(const tn_value *x, tn_type from, char *room) {
    if (x->kind == TN_BOOLEAN)
        return stpcpy(room, x->integer ? "TRUE" : "FALSE");
    if (tn_kind_is_real(x->kind))
        return tn_real_format_java(&(tn_value){.real = x->real, .kind = from.kind}, room);
    if (tn_kind_is_short_decimal(x->kind) && x->scale >= from.scale)
        return tn_short_decimal_format(x, room);
    if (tn_kind_is_exact(x->kind)) {
        tn_decimal number = tn_decimal_of(x), padded;
        if (from.scale > number.scale &&
            tn_decimal_rescale(number, from.scale, TN_HALF_AWAY, &padded))
            number = padded;
        return tn_decimal_format(number, room);
    }
    const tn_moment moment = tn_moment_of(x);
    char *end = tn_moment_format(moment, from.kind == TN_DATE ? TN_DATE : TN_LOCAL_TIMESTAMP, room);
    char *letter = memchr(room, 'T', (size_t)(end - room));
    if (letter)
        *letter = ' ';
    while (moment.nanoseconds % TN_SECOND && end[-1] == '0')
        end--;
    if (from.kind == TN_TIMESTAMP)
        return stpcpy(end, moment.nanoseconds % TN_SECOND ? " UTC" : ".0 UTC");
    return end;
}

static tn_value to_text(const tn_call *call, const tn_value *x) {
    char room[TN_MOMENT_ROOM];
    const bool is_spelt = tn_kind_is_scalar(x->kind);
    tn_bytes text = tn_value_bytes(x);
    if (is_spelt)
        text = (tn_bytes){room,
                          (size_t)(format_value(x, call->expr->arguments[0]->type, room) - room)};
    tn_value result = tn_string_of_type(text, call->expr->type);
    return !is_spelt || tn_value_keep(&result, call->arena) == TN_OK ? result : NO_VALUE;
}

/* An integer counts milliseconds since 1970, and any other number seconds. */
static tn_value number_to_timestamp(const tn_call *call, const tn_value *x) {
    const bool is_whole = call->expr->arguments[0]->type.kind == TN_INTEGER;
    tn_value ticks;
    if (!tn_value_cast(x, (tn_type){.kind = TN_DECIMAL, .scale = is_whole ? 6 : 9, .precision = 22},
                       call->arena, &ticks))
        return NO_VALUE;
    const tn_int128 nanoseconds = tn_decimal_of(&ticks).digits;
    const tn_moment midnight = {(int64_t)(nanoseconds / TN_DAY), 0};
    return value_of_moment(tn_moment_add(midnight, (int64_t)(nanoseconds % TN_DAY)),
                           call->expr->type.kind);
}

static tn_value from_number(const tn_call *call, const tn_value *x) {
    const tn_type type = call->expr->type;
    const tn_value number = x->kind == TN_BOOLEAN ? tn_value_of_integer(x->integer) : *x;
    if (tn_kind_is_instant(type.kind))
        return number_to_timestamp(call, &number);
    if (type.kind != TN_INTEGER)
        return to_decimal(call, &number); /* the common cast does for reals and booleans too */
    const tn_decimal exact = tn_decimal_of(&number);
    return integer_if_it_fits(exact.digits / tn_power_of_ten(exact.scale), type);
}

static tn_value from_instant(const tn_call *call, const tn_value *x) {
    const tn_type type = call->expr->type;
    const tn_moment moment = tn_moment_of(x);
    if (tn_kind_is_instant(type.kind))
        return value_of_moment(moment, type.kind);
    if (x->kind == TN_DATE)
        return NO_VALUE;
    const tn_value seconds = tn_call_decimal(
        call, type.kind != TN_DECIMAL
                  ? (tn_decimal){moment.days * 86400 + moment.nanoseconds / TN_SECOND, 0}
                  : (tn_decimal){(tn_int128)moment.days * TN_DAY + moment.nanoseconds, 9});
    return from_number(call, &seconds);
}

static bool relabel(const tn_call *call, tn_vector *result) {
    *result = *call->vectors;
    return true;
}

/* A string without a limit is the same as any other. */
static tn_kernel *choose_text_kernel(const tn_expr *call) {
    return call->arguments[0]->type.kind == TN_STRING && !call->type.precision ? relabel : NULL;
}

static tn_kernel *choose_number_kernel(const tn_expr *call) {
    return call->type.kind == TN_DECIMAL || call->type.kind == TN_DOUBLE
               ? tn_conversion_kernel(call)
               : NULL;
}

bool tn_hive_has_type(tn_type type) {
    bool has = type.kind != TN_TEXT && type.kind != TN_ANY && type.kind != TN_NESTED &&
               type.kind != TN_TIME;
    for (size_t i = 0; has && i < type.field_count; i++)
        has = tn_hive_has_type(type.fields[i].type);
    return has;
}

/* NULL if Hive has no such cast. */
static const tn_function *find_cast(tn_kind from, tn_kind to) {
    static const tn_function casts[] = {
        {"try_cast", .row = to_text, .kernel = choose_text_kernel},
        {"try_cast", .row = from_text},
        {"try_cast", .row = from_instant},
        {"try_cast", .row = from_number, .kernel = choose_number_kernel},
        {"try_cast", .batch = texts_to_numbers},
    };
    if (tn_kind_has_fields(from))
        return NULL;
    if (to == TN_STRING)
        return &casts[0];
    if (from == TN_STRING || from == TN_NULL)
        return tn_kind_is_exact(to) || to == TN_DOUBLE ? &casts[4] : &casts[1];
    if (from == TN_BINARY || to == TN_BINARY)
        return NULL;
    if (tn_kind_is_instant(from))
        return &casts[2];
    return to == TN_DATE ? NULL : &casts[3];
}

static bool is_java_number(tn_kind kind) {
    return kind == TN_INTEGER || tn_kind_is_real(kind);
}

tn_status tn_hive_cast(tn_builder *b, tn_type type, const tn_expr **expr) {
    if (type.kind == TN_STRING)
        TN_TRY(tn_expr_writable(b, expr));
    const tn_type from = (*expr)->type;
    if (type.scale == TN_UNKNOWN_SCALE) /* any number will do */
        type = tn_kind_is_number(from.kind) ? from : (tn_type){.kind = TN_DOUBLE};
    if (tn_type_identical(from, type))
        return TN_OK;
    if (tn_kind_has_fields(type.kind) && (from.kind == type.kind || from.kind == TN_NULL))
        return tn_expr_convert_nested(b, TN_TRY_CAST, type, expr);
    if ((from.kind == TN_TIMESTAMP) != (type.kind == TN_TIMESTAMP) && from.kind != TN_NULL &&
        b->time_zone && strcmp(b->time_zone, "UTC") != 0)
        return tn_complain(b, "a cast to or from TIMESTAMP WITH LOCAL TIME ZONE is supported only "
                              "after SET hive.local.time.zone=UTC");
    if (is_java_number(from.kind) && is_java_number(type.kind))
        return tn_java_cast(b, *expr, type, expr);
    const tn_function *cast =
        tn_kind_has_fields(type.kind) ? NULL : find_cast(from.kind, type.kind);
    if (!cast)
        return tn_complain(b, "%.100s cannot be cast to %.100s", tn_type_name(from).text,
                           tn_type_name(type).text);
    return tn_expr_wrap(b, (tn_expr){.function = cast, .type = type}, *expr, expr);
}
