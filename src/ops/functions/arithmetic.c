/* The operators on numbers. Exact numbers give exact results, in 64 bits while those fit; a double
 * on either side makes the result one. Dividing by zero gives NULL. */
#include <math.h>

#include "data/calendar.h"
#include "data/print.h"
#include "data/real.h"
#include "ops/expr/build.h"
#include "ops/kernels/kernels.h"

static tn_value on_reals(tn_arithmetic op, double a, double b) {
    if (op >= TN_DIVIDE && b == 0)
        return (tn_value){0};
    switch (op) {
    case TN_ADD: return tn_value_of_double(a + b);
    case TN_SUBTRACT: return tn_value_of_double(a - b);
    case TN_MULTIPLY: return tn_value_of_double(a * b);
    case TN_DIVIDE: return tn_value_of_double(a / b);
    case TN_QUOTIENT: return tn_value_of_double(trunc(a / b));
    default: return tn_value_of_double(fmod(a, b));
    }
}

/* Divides whole numbers, so that 0.3 / 0.1 is 3. Those of up to 53 bits round just once. */
static double ratio_of(tn_decimal a, tn_decimal b) {
    if (a.digits == 0)
        return 0; /* and never -0.0 */
    int shift = b.scale - a.scale;
    long double x = (long double)a.digits * (long double)tn_power_of_ten(shift > 0 ? shift : 0);
    long double y = (long double)b.digits * (long double)tn_power_of_ten(shift < 0 ? -shift : 0);
    return (double)x == x && (double)y == y ? (double)x / (double)y : (double)(x / y);
}

static tn_value calculate(const tn_call *call, const tn_value *x) {
    tn_arithmetic op = tn_call_variant(call);
    if (tn_kind_is_real(x[0].kind) || tn_kind_is_real(x[1].kind))
        return on_reals(op, tn_real_of(&x[0]), tn_real_of(&x[1]));
    tn_decimal a = tn_decimal_of(&x[0]), b = tn_decimal_of(&x[1]), result;
    if (op >= TN_DIVIDE && b.digits == 0)
        return (tn_value){0};
    if (op == TN_DIVIDE)
        return tn_value_of_double(ratio_of(a, b));
    if (op == TN_REMAINDER)
        return tn_call_decimal(call, tn_decimal_remainder(a, b));
    b.digits = op == TN_SUBTRACT ? -b.digits : b.digits;
    if (op == TN_MULTIPLY   ? tn_decimal_multiply(a, b, &result)
        : op == TN_QUOTIENT ? tn_decimal_quotient(a, b, &result)
                            : tn_decimal_add(a, b, &result))
        return tn_call_decimal(call, result);
    return tn_call_fault(call, "%s %s %s overflows 38 digits; CAST a side AS DOUBLE to round it",
                         tn_value_show(&x[0]).text, call->expr->function->name,
                         tn_value_show(&x[1]).text);
}

/* False if the result needs more care than 64 bits allow. */
static inline bool calculate_short(tn_arithmetic op, const tn_value *a, const tn_value *b,
                                   tn_value *result) {
    int64_t x = a->integer, y = b->integer, digits = 0;
    unsigned scale = a->scale + b->scale;
    if (op != TN_MULTIPLY && !tn_short_decimals_align(a, b, &x, &y, &scale))
        return false;
    const uint64_t most_exact = 1ULL << 53;
    bool fails = op >= TN_DIVIDE && y <= 0;
    switch (op) {
    case TN_ADD: fails = __builtin_add_overflow(x, y, &digits); break;
    case TN_SUBTRACT: fails = __builtin_sub_overflow(x, y, &digits); break;
    case TN_MULTIPLY:
        fails = __builtin_mul_overflow(x, y, &digits) || scale > TN_MOST_DIGITS;
        break;
    case TN_DIVIDE:
        *result = tn_value_of_double((double)x / (double)y);
        return !fails && (uint64_t)x + most_exact <= 2 * most_exact && (uint64_t)y <= most_exact;
    case TN_QUOTIENT: digits = fails ? 0 : x / y; break;
    case TN_REMAINDER: digits = fails ? 0 : x % y; break;
    }
    *result = tn_value_of_short_decimal(digits, op == TN_QUOTIENT ? 0 : scale);
    return !fails;
}

static void calculate_all(const tn_call *call, tn_value *results) {
    tn_arithmetic op = tn_call_variant(call);
    const tn_value *a = call->arguments[0], *b = call->arguments[1];
    for (size_t row = 0, rows = call->rows; row < rows; row++)
        if (!tn_kind_is_short_decimal(a[row].kind) || !tn_kind_is_short_decimal(b[row].kind) ||
            !calculate_short(op, &a[row], &b[row], &results[row]))
            results[row] = tn_call_row(call, row);
}

static tn_type type_of_result(tn_arithmetic op, tn_type a, tn_type b) {
    if (op == TN_DIVIDE || tn_kind_is_real(a.kind) || tn_kind_is_real(b.kind))
        return (tn_type){.kind = TN_DOUBLE};
    if (op == TN_QUOTIENT || (a.kind == TN_INTEGER && b.kind == TN_INTEGER))
        return (tn_type){.kind = TN_INTEGER};
    int scale = op == TN_MULTIPLY ? a.scale + b.scale : a.scale > b.scale ? a.scale : b.scale;
    if (a.scale == TN_UNKNOWN_SCALE || b.scale == TN_UNKNOWN_SCALE || scale > TN_MOST_DIGITS)
        return TN_ANY_DECIMAL;
    return (tn_type){.kind = TN_DECIMAL, .scale = scale};
}

static bool is_instant(const tn_expr *expr) {
    return tn_kind_is_instant(expr->type.kind) || tn_expr_is_instant_literal(expr);
}

/* A date plus or minus days, the days between two dates, or the time between two instants. */
static tn_status bind_days(tn_call_draft *draft, tn_arithmetic op) {
    tn_builder *b = draft->builder;
    const tn_expr **x = draft->arguments;
    if (op == TN_ADD) {
        bool is_first = is_instant(x[0]);
        return tn_expr_call(b, "add days", (const tn_expr *[]){x[!is_first], x[is_first]}, 2,
                            &draft->instead);
    }
    if (tn_kind_is_number(x[1]->type.kind)) {
        TN_TRY(tn_expr_call(b, "negate", &x[1], 1, &x[1]));
        return tn_expr_call(b, "add days", x, 2, &draft->instead);
    }
    for (size_t i = 0; i < 2; i++)
        if (tn_kind_is_instant(x[i]->type.kind) && x[i]->type.kind != TN_DATE)
            return tn_expr_call(b, "time between", x, 2, &draft->instead);
    return tn_expr_call(b, "datediff", x, 2, &draft->instead);
}

static tn_status bind_operator(tn_call_draft *draft) {
    const tn_function *function = draft->call.function;
    const tn_expr **x = draft->arguments;
    tn_arithmetic op = function->variant;
    for (size_t i = 0; op <= TN_SUBTRACT && i < 2; i++) {
        const tn_kind kind = x[i]->type.kind == TN_ANY && tn_expr_is(x[i], "timezone")
                                 ? TN_LOCAL_TIMESTAMP
                                 : tn_profile_instant_kind(tn_expr_profile(x[i]));
        if (kind != TN_NULL)
            TN_TRY(tn_expr_convert(draft->builder, TN_READ_AS,
                                   kind == TN_DATE ? (tn_type){.kind = TN_DATE} : TN_ANY_INSTANT,
                                   &x[i]));
    }
    if (op <= TN_SUBTRACT && (is_instant(x[0]) || is_instant(x[1])))
        return bind_days(draft, op);
    for (size_t i = 0; i < 2; i++) {
        char letter = tn_kind_is_real(x[!i]->type.kind) ? 'd' : 'n';
        TN_TRY(tn_expr_coerce(draft->builder, function->name, letter, &x[i]));
    }
    draft->call.type = type_of_result(op, x[0]->type, x[1]->type);
    return TN_OK;
}

/* Hive's remainder, which has the sign of the divisor. */
static tn_status bind_pmod(tn_call_draft *draft) {
    const tn_expr *x[] = {draft->arguments[0], draft->arguments[1]};
    TN_TRY(tn_expr_call(draft->builder, "%", x, 2, &x[0]));
    TN_TRY(tn_expr_call(draft->builder, "+", x, 2, &x[0]));
    return tn_expr_call(draft->builder, "%", x, 2, &draft->instead);
}

#define OPERATOR(op)                                                                               \
    "aa", TN_NULL, calculate, calculate_all, bind_operator, .variant = (op),                       \
                                                            .kernel = tn_arithmetic_kernel

const tn_function tn_arithmetic_functions[] = {
    {"+", OPERATOR(TN_ADD), .can_fault = true, .names_line = true},
    {"-", OPERATOR(TN_SUBTRACT), .can_fault = true, .names_line = true},
    {"*", OPERATOR(TN_MULTIPLY), .can_fault = true, .names_line = true},
    {"/", OPERATOR(TN_DIVIDE), .can_fault = false},
    {"div", OPERATOR(TN_QUOTIENT), .can_fault = true, .names_line = true},
    {"%", OPERATOR(TN_REMAINDER), .alias = "mod"},
    {"pmod", "nn", .bind = bind_pmod},
    {0},
};
