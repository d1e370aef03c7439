/* Conversions. This is where text is first read as something else, and so where a fault learns its
 * file, line and column. */
#include <math.h>
#include <stdio.h>

#include "base/unicode.h"
#include "data/calendar.h"
#include "data/cast.h"
#include "data/print.h"
#include "data/reading.h"
#include "data/real.h"
#include "ops/dialect.h"
#include "ops/functions/intervals.h"
#include "ops/functions/nested/nested.h"
#include "ops/kernels/kernels.h"

/* With no `problem`, it is that the value is not of the type. */
static tn_value fault_at(const tn_call *call, size_t row, const char *problem) {
    const tn_expr *expr = call->expr, *from = expr->arguments[0];
    const tn_value *value = &call->arguments[0][row];
    tn_complaint_room reason;
    if (problem)
        snprintf(reason.text, sizeof reason.text, "%.120s %s", tn_value_show(value).text, problem);
    else if (from->kind == TN_EXPR_LITERAL) /* for which no read option would help */
        snprintf(reason.text, sizeof reason.text, "%.120s cannot be read as %.40s",
                 tn_value_show(value).text,
                 tn_kind_is_instant(expr->type.kind)    ? "a date like 2024-01-31"
                 : expr->type.scale == TN_UNKNOWN_SCALE ? "a number of up to 38 digits"
                                                        : tn_type_name(expr->type).text);
    else
        tn_cast_complaint(value, expr->type, &reason);
    return tn_call_place_fault(call, row, expr->name ? expr->name : "", tn_bytes_of(reason.text));
}

/* Takes the values that a conversion which nobody asked for treats better than CAST would. */
static bool convert_gently(const tn_call *call, const tn_value *from, tn_value *to) {
    tn_kind kind = call->expr->type.kind;
    if (tn_kind_is_instant(kind) && tn_kind_is_text(from->kind))
        return tn_instant_of_text(from, to);
    *to = *from;
    if (tn_kind_is_instant(kind))
        return tn_kind_is_instant(from->kind) && call->expr->arguments[0]->type.kind != TN_DATE;
    return tn_call_variant(call) == TN_COMPARE_AS && tn_kind_is_number(kind) &&
           tn_kind_is_number(from->kind);
}

static bool has_fraction(const tn_value *value) {
    if (tn_kind_is_real(value->kind))
        return isfinite(value->real) && value->real != trunc(value->real);
    char room[TN_NUMERAL_ROOM];
    tn_numeral numeral;
    return tn_numeral_of(value, room, &numeral) &&
           (int64_t)tn_numeral_length(&numeral) > numeral.point;
}

static bool is_boolean_text(const tn_value *text, tn_value *truth) {
    if (!tn_kind_is_untyped(text->kind))
        return false;
    const tn_bytes word = tn_bytes_trim(tn_value_bytes(text));
    *truth = tn_value_of_boolean(tn_same_name(word, tn_bytes_of("true")));
    return truth->integer || tn_same_name(word, tn_bytes_of("false"));
}

/* For a sound value of a type that is never read without a cast. Otherwise NULL. */
static const char *cast_to_suggest(const tn_value *text, tn_type wanted) {
    tn_value value;
    if (tn_kind_is_number(wanted.kind) &&
        (text->kind == TN_TIMESTAMP || text->kind == TN_LOCAL_TIMESTAMP))
        return "is not a number; CAST it AS TIMESTAMP";
    if (text->kind != TN_TEXT && text->kind != TN_JSON_BOOLEAN)
        return NULL;
    if (tn_kind_is_number(wanted.kind) && is_boolean_text(text, &value))
        return "is not a number; to count it as 1 or 0, CAST it AS INT";
    if (!tn_time_parse(tn_value_bytes(text), &value))
        return NULL;
    return tn_kind_is_number(wanted.kind)
               ? "is not a number; CAST it AS TIME, or AS INTERVAL if it is a duration"
           : tn_kind_is_instant(wanted.kind)
               ? "is not a date; CAST it AS TIME, or AS INTERVAL if it is a duration"
               : NULL;
}

static tn_value convert_row(const tn_call *call, size_t row) {
    const tn_value *from = &call->arguments[0][row];
    tn_conversion how = tn_call_variant(call);
    tn_value to;
    if (how == TN_READ_AS && call->expr->type.kind == TN_INTEGER && has_fraction(from))
        return fault_at(call, row, "is not a whole number; round it first");
    if ((how >= TN_READ_AS && convert_gently(call, from, &to)) ||
        tn_value_cast(from, call->expr->type, call->arena, &to))
        return to;
    tn_value text;
    tn_numeral numeral;
    const tn_type type = call->expr->type;
    if (how == TN_READ_AS_CLOCK &&
        tn_value_cast(from, (tn_type){.kind = TN_TIME, .scale = TN_MICROSECONDS}, call->arena,
                      &to)) {
        to.kind = type.kind;
        return to;
    }
    if (how == TN_CAST && tn_kind_is_number(type.kind) && is_boolean_text(from, &text) &&
        tn_value_cast(&text, type, call->arena, &to))
        return to;
    if (tn_kind_is_number(type.kind) && tn_kind_is_text(from->kind) &&
        tn_text_of_number(from, &text)) {
        if (how == TN_COMPARE_AS && tn_numeral_parse(tn_value_bytes(&text), '.', &numeral))
            return tn_value_of_bytes(TN_JSON_NUMBER, tn_value_bytes(&text)); /* compares by value */
        /* No decimal is infinite, or NaN. As text, though, NaN is a mark for a missing value. */
        double real;
        if (how >= TN_READ_AS && type.scale == TN_UNKNOWN_SCALE &&
            tn_real_parse(&text, false, &real) &&
            (__builtin_isinf(real) || tn_is_json_non_finite(from)))
            return tn_value_of_double(real);
    }
    if (how != TN_TRY_CAST)
        return fault_at(call, row, how == TN_READ_AS ? cast_to_suggest(from, type) : NULL);
    /* It is of the type, so NULL would lose it. */
    if (tn_reading_code_of(from) == TN_READING_AMBIGUOUS)
        (void)!tn_raise_objection(from, call->arena);
    return (tn_value){0};
}

static void convert(const tn_call *call, tn_value *results) {
    const tn_expr *from = call->expr->arguments[0];
    const tn_value *values = call->arguments[0];
    tn_type type = call->expr->type;
    bool reads_numbers =
        tn_kind_is_exact(type.kind) || (type.kind == TN_DOUBLE && from->type.kind != TN_ANY);
    if (reads_numbers) {
        if (!tn_read_short_decimals(values, call->rows, results) && type.scale == TN_UNKNOWN_SCALE)
            return;
    }
    for (size_t row = 0, rows = call->rows; row < rows; row++)
        if (type.kind == TN_ANY && values[row].kind == TN_DOUBLE)
            results[row] = values[row];
        else if (!reads_numbers || !tn_kind_is_short_decimal(results[row].kind) ||
                 !tn_fit_short_decimal(type, &results[row]))
            results[row] = tn_is_null_or_fault(&values[row]) ? values[row] : convert_row(call, row);
}

#define CONVERTS .batch = convert, .kernel = tn_conversion_kernel

static const tn_function conversions[] = {
    [TN_CAST] = {"cast", CONVERTS, .variant = TN_CAST, .can_fault = true},
    [TN_TRY_CAST] = {"try_cast", CONVERTS, .variant = TN_TRY_CAST},
    [TN_READ_AS] = {"read as", CONVERTS, .variant = TN_READ_AS, .can_fault = true},
    [TN_COMPARE_AS] = {"compare as", CONVERTS, .variant = TN_COMPARE_AS, .can_fault = true},
    [TN_READ_AS_CLOCK] = {"read as clock", CONVERTS, .variant = TN_READ_AS_CLOCK,
                          .can_fault = true},
};

static const char *title_of(const tn_expr *from, tn_arena *arena) {
    if (from->kind == TN_EXPR_COLUMN && from->name)
        return tn_arena_printf(arena, "column %s: ", tn_show(tn_bytes_of(from->name)).text);
    return tn_arena_printf(arena, "in %s: ", tn_expr_show(from, arena->cx).text);
}

static tn_status make(tn_builder *b, tn_conversion how, tn_type type, tn_text_traits traits,
                      const tn_expr **expr) {
    const tn_expr **arguments;
    TN_NEW(arguments, b->arena, 2);
    arguments[0] = *expr;
    tn_expr call = {.kind = TN_EXPR_CALL,
                    .type = type,
                    .traits = traits,
                    .passes_values = tn_expr_profile(*expr) != NULL,
                    .function = &conversions[how],
                    .arguments = arguments,
                    .count = 1};
    bool is_from_text = tn_type_is_readable((*expr)->type);
    if (how != TN_TRY_CAST && !tn_type_is_readable(type) && (*expr)->kind != TN_EXPR_LITERAL) {
        if (is_from_text || how == TN_CAST)
            tn_expr_locate(&call, arguments);
        call.name = title_of(*expr, b->arena);
        TN_TRY(tn_check(b->arena->cx));
    }
    return tn_expr_seal_call(b, &call, expr);
}

tn_status tn_expr_untype(tn_builder *b, tn_profile *beside, bool is_strict, const tn_expr **expr) {
    TN_TRY(make(b, TN_READ_AS, (tn_type){.kind = TN_TEXT},
                (tn_text_traits){.profile = (*expr)->traits.profile}, expr));
    if ((*expr)->kind != TN_EXPR_LITERAL)
        return TN_OK;
    tn_expr read = **expr;
    read.literal = tn_profile_read_literal(beside, read.literal, b->arena);
    TN_TRY(tn_check(b->arena->cx));
    if (read.literal.kind != TN_FAULT)
        return tn_expr_seal(b, &read, expr);
    return is_strict
               ? tn_complain(
                     b, "%s can be read in two ways; write it as 1200.5 or 2024-01-31 are written",
                     tn_value_show(&(*expr)->literal).text)
               : TN_OK;
}

tn_status tn_expr_convert(tn_builder *b, tn_conversion how, tn_type type, const tn_expr **expr) {
    const tn_type_rules *rules = tn_type_rules_for(b, expr, 1);
    if (rules && rules->has_type(type))
        return rules->cast(b, type, expr);
    if (tn_kind_has_fields(type.kind))
        return tn_expr_convert_nested(b, how, type, expr);
    if (tn_kind_is_text(type.kind))
        TN_TRY(tn_expr_writable(b, expr));
    if (tn_type_is_readable(type))
        return make(b, how, type, (tn_text_traits){.profile = (*expr)->traits.profile}, expr);
    if (tn_kind_is_scalar(type.kind) && type.kind != TN_BOOLEAN) {
        /* A VARCHAR is read by the options of its input, but its notation is not detected. */
        if ((*expr)->type.kind == TN_STRING && tn_profile_has_options((*expr)->traits.profile))
            TN_TRY(tn_expr_untype(b, NULL, false, expr));
        tn_profile_use(tn_expr_profile(*expr), TN_USE_VALUE);
        TN_TRY(tn_profile_require_one_currency(tn_expr_profile(*expr)));
    }
    return make(b, how, type, (tn_text_traits){0}, expr);
}

static bool is_temporal(tn_kind kind) {
    return tn_kind_is_instant(kind) || kind == TN_TIME;
}

static bool is_arithmetic(tn_kind kind) {
    return tn_kind_is_number(kind) || kind == TN_BOOLEAN;
}

tn_status tn_expr_cast(tn_builder *b, const tn_expr *from, tn_type type, bool is_try,
                       const tn_expr **expr) {
    tn_kind kind = from->type.kind;
    if (!tn_type_rules_for(b, &from, 1) && ((is_temporal(kind) && is_arithmetic(type.kind)) ||
                                            (is_arithmetic(kind) && is_temporal(type.kind))))
        return tn_complain(b, "%s cannot be cast to %s; see epoch, to_timestamp and make_date",
                           tn_type_name(from->type).text, tn_type_name(type).text);
    if (tn_kind_has_fields(kind) && tn_kind_is_scalar(type.kind))
        return tn_complain(b, "%.100s cannot be cast to %s", tn_type_name(from->type).text,
                           tn_type_name(type).text);
    *expr = from;
    return tn_expr_convert(b, is_try ? TN_TRY_CAST : TN_CAST, type, expr);
}

static void trim_untyped(const tn_call *call, tn_value *results) {
    for (size_t row = 0; row < call->rows; row++) {
        const tn_value *value = &call->arguments[0][row];
        const tn_bytes text =
            value->kind == TN_TEXT ? tn_trim_spaces(tn_value_bytes(value)) : TN_NOTHING;
        if (value->kind != TN_TEXT || text.size == value->size)
            results[row] = *value;
        else if (value->scale)
            results[row] = tn_with_reading(
                text, (tn_bytes){value->data + value->size, value->scale}, call->arena);
        else
            results[row] = tn_value_of_bytes(TN_TEXT, text);
    }
}

tn_status tn_expr_group_label(tn_builder *b, const tn_expr *key, const tn_expr **expr) {
    static const tn_function label = {"group label", "a", TN_TEXT, .batch = trim_untyped,
                                      .bind = tn_bind_alike};
    *expr = key;
    return key->type.kind == TN_TEXT && key->kind != TN_EXPR_LITERAL
               ? tn_expr_apply(b, &label, &key, 1, expr)
               : TN_OK;
}
