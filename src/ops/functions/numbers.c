/* Functions of numbers. */
#include <float.h>
#include <math.h>

#include "data/print.h"
#include "data/real.h"
#include "ops/expr/build.h"
#include "ops/kernels/kernels.h"

enum { NEGATE, ABSOLUTE };

static tn_value change_sign(const tn_call *call, const tn_value *x) {
    bool is_absolute = tn_call_variant(call) == ABSOLUTE;
    if (tn_kind_is_real(x->kind))
        return (tn_value){.real = is_absolute ? fabs(x->real) : -x->real, .kind = x->kind};
    tn_decimal number = tn_decimal_of(x);
    number.digits = is_absolute && number.digits > 0 ? number.digits : -number.digits;
    return tn_call_decimal(call, number);
}

static tn_status bind_same_type(tn_call_draft *draft) {
    draft->call.type = draft->arguments[0]->type;
    return TN_OK;
}

static tn_value sign(const tn_call *call, const tn_value *x) {
    (void)call;
    double real = tn_real_of(x);
    return tn_value_of_integer((real > 0) - (real < 0));
}

/* Rounds the digits that the double prints as, so 1.005 goes up, as whoever reads it expects. */
static tn_value round_real(const tn_value *x, int places, tn_rounding rounding) {
    if (rounding == TN_HALF_AWAY && x->kind == TN_DOUBLE && places > 0 &&
        places <= TN_MOST_SHORT_DIGITS) {
        /* Far from a half, the error of scaling cannot change the outcome. */
        double unit = (double)tn_powers_of_ten[places], scaled = x->real * unit;
        if (fabs(scaled) < 1e12 && fabs(scaled - rint(scaled)) < 0.499)
            return tn_value_of_double(rint(scaled) / unit);
    }
    char room[TN_DECIMAL_ROOM];
    tn_numeral numeral;
    tn_decimal number;
    if (!tn_real_shortest(x, room, &numeral) || numeral.scale <= places)
        return tn_value_of_double(x->real);
    numeral.point += numeral.scale; /* its digits as a whole number, whatever the exponent */
    if (!tn_numeral_to_decimal(&numeral, 0, &number))
        return tn_value_of_double(x->real);
    number.scale = (int)numeral.scale - places;
    tn_decimal_rescale(number, 0, rounding, &number);
    tn_numeral_parse((tn_bytes){room, (size_t)(tn_decimal_format(number, room) - room)}, '.',
                     &numeral);
    numeral.point -= places;
    return tn_value_of_double(copysign(tn_numeral_to_real(&numeral, false), x->real));
}

enum { MOST_PLACES = 400 }; /* past the digits of any double, on either side of the point */

static int places_of(const tn_value *count) {
    int64_t places = count->integer;
    return (int)(places < -MOST_PLACES  ? -MOST_PLACES
                 : places > MOST_PLACES ? MOST_PLACES
                                        : places);
}

static tn_value round_number(const tn_call *call, const tn_value *x) {
    int places = places_of(&x[1]);
    tn_rounding rounding = tn_call_variant(call);
    if (tn_kind_is_real(x->kind))
        return places ? round_real(x, places, rounding)
                      : tn_value_of_double(call->expr->function->real(x->real));
    tn_decimal number = tn_decimal_of(x);
    if (places >= number.scale)
        return *x;
    if (!tn_decimal_rescale(number, places, rounding, &number))
        return tn_call_fault(call, "%s rounds to more than 38 digits", tn_value_show(x).text);
    return tn_call_decimal(call, number);
}

/* A half is rounded away from zero first, and taken back if that gave an odd digit. */
static tn_value round_to_even(const tn_call *call, const tn_value *x) {
    const int places = places_of(&x[1]);
    char room[TN_NUMERAL_ROOM];
    tn_numeral numeral;
    tn_decimal exact, kept;
    if (!tn_numeral_of(x, room, &numeral) ||
        !tn_numeral_to_decimal(&numeral, TN_UNKNOWN_SCALE, &exact) || places >= exact.scale ||
        exact.scale - places > TN_MOST_DIGITS)
        return round_number(call, x);
    const tn_int128 unit = tn_power_of_ten(exact.scale - places), rest = exact.digits % unit;
    if ((rest != unit / 2 && rest != -unit / 2) || exact.digits / unit % 2 ||
        !tn_decimal_rescale(exact, places, TN_TOWARD_ZERO, &kept))
        return round_number(call, x);
    const tn_value even = tn_call_decimal(call, kept);
    return tn_kind_is_real(x->kind) ? tn_value_of_double(tn_real_of(&even)) : even;
}

static tn_status bind_rounding(tn_call_draft *draft) {
    tn_type type = draft->arguments[0]->type;
    const tn_expr *count = draft->call.count > 1 ? draft->arguments[1] : NULL;
    int places = count ? places_of(&count->literal) : 0;
    if (tn_kind_is_real(type.kind))
        type = (tn_type){.kind = TN_DOUBLE};
    else if (type.kind == TN_INTEGER || (places <= 0 && (!count || count->kind == TN_EXPR_LITERAL)))
        type = (tn_type){.kind = TN_INTEGER};
    else if (count->kind == TN_EXPR_LITERAL && type.scale != TN_UNKNOWN_SCALE)
        type = (tn_type){.kind = TN_DECIMAL, .scale = places < type.scale ? places : type.scale};
    else
        type = TN_ANY_DECIMAL;
    draft->call.type = type;
    return TN_OK;
}

static tn_value checked(const tn_call *call, const tn_value *x, double result) {
    if (isfinite(result) || !isfinite(x[0].real) || !isfinite(x[1].real))
        return tn_value_of_double(result);
    return tn_call_fault(call, "there is no finite result for %s%s%s", tn_value_show(&x[0]).text,
                         x[1].kind ? " and " : "", x[1].kind ? tn_value_show(&x[1]).text : "");
}

static tn_value apply_libm(const tn_call *call, const tn_value *x) {
    return checked(call, x, call->expr->function->real(x->real));
}

/* Leaves a batch with a result that is not finite to the code for cells, which knows the faults. */
static bool map_doubles(const tn_call *call, tn_vector *result) {
    double (*const function)(double) = call->expr->function->real;
    tn_vector x;
    if (call->vectors->encoding != TN_FLAT || !tn_call_operand(call, 0, &x) ||
        !tn_call_result(call, &x, NULL, result))
        return false;
    bool is_finite = true;
    for (size_t row = 0; row < x.count; row++) {
        result->reals[row] = tn_is_valid(x.validity, row) ? function(x.reals[row]) : 0;
        is_finite &= isfinite(result->reals[row]);
    }
    return is_finite;
}

static tn_kernel *choose_real(const tn_expr *call) {
    const bool fits = tn_expr_value_count(call) == 1 && call->type.kind == TN_DOUBLE &&
                      call->arguments[0]->type.kind == TN_DOUBLE;
    return fits ? map_doubles : NULL;
}

static bool change_signs(const tn_call *call, tn_vector *result) {
    const bool is_absolute = tn_call_variant(call) == ABSOLUTE;
    tn_vector x;
    if (call->vectors->encoding != TN_FLAT || !tn_call_operand(call, 0, &x) ||
        !tn_call_result(call, &x, NULL, result))
        return false;
    bool overflows = false;
    for (size_t row = 0; tn_kind_is_real(x.type.kind) && row < x.count; row++)
        result->reals[row] = is_absolute ? fabs(x.reals[row]) : -x.reals[row];
    for (size_t row = 0; !tn_kind_is_real(x.type.kind) && row < x.count; row++) {
        const int64_t word = x.integers[row];
        result->integers[row] = is_absolute && word > 0 ? word : (int64_t) - (uint64_t)word;
        overflows |= word == INT64_MIN;
    }
    return !overflows;
}

static tn_kernel *choose_signs(const tn_expr *call) {
    return tn_layout_of(call->type) == TN_LAYOUT_NONE ? NULL : change_signs;
}

static tn_value power(const tn_call *call, const tn_value *x) {
    return checked(call, x, pow(x[0].real, x[1].real));
}

static tn_value logarithm(const tn_call *call, const tn_value *x) {
    if (x[1].kind == TN_NULL)
        return checked(call, x, log10(x[0].real));
    return checked(call, x, x[0].real > 0 ? log10(x[1].real) / log10(x[0].real) : NAN);
}

static tn_value angle(const tn_call *call, const tn_value *x) {
    return checked(call, x, atan2(x[0].real, x[1].real));
}

/* Which of so many equal parts of a range holds the number, from 1. Those outside it are 0, and
 * one more than the count. */
static tn_value width_bucket(const tn_call *call, const tn_value *x) {
    const double count = (double)x[3].integer, width = x[2].real - x[1].real;
    if (x[3].integer < 1 || x[3].integer >= INT32_MAX || width == 0)
        return tn_call_fault(call, "it needs a range that is not empty, and 1 or more buckets");
    const double before = floor(count * (x[0].real - x[1].real) / width);
    return tn_value_of_integer((int64_t)fmax(fmin(before, count), -1) + 1);
}

/* `x + reach` if the variant is 1, or `x - reach` if it is -1, moved outward by more than rounding
 * can have changed it. NaN is above all numbers, so a NaN reach takes everything in. */
static tn_value band_edge(const tn_call *call, const tn_value *x) {
    const double centre = x[0].real, reach = x[1].real, side = tn_call_variant(call);
    if (isnan(reach) || reach == INFINITY)
        return tn_value_of_double(side > 0 ? NAN : -INFINITY);
    const double slack = fabs(centre) * 0x1p-49 + fabs(reach) * 0x1p-20 + DBL_MIN;
    return tn_value_of_double(isfinite(slack) ? centre + side * (reach + slack) : centre);
}

static tn_value pi(const tn_call *call, const tn_value *x) {
    (void)call, (void)x;
    return tn_value_of_double(M_PI);
}

static tn_value is_of_class(const tn_call *call, const tn_value *x) {
    return tn_value_of_boolean(fpclassify(x->real) == tn_call_variant(call));
}

static double to_degrees(double radians) {
    return radians * (180 / M_PI);
}

static double to_radians(double degrees) {
    return degrees * (M_PI / 180);
}

#define ROUNDING(way, of_real)                                                                     \
    TN_NULL, round_number, .bind = bind_rounding, .variant = (way), .real = (of_real),             \
                           .can_fault = true, .kernel = choose_real
#define LIBM(function)                                                                             \
    "d", TN_DOUBLE, apply_libm, .real = (function), .can_fault = true, .names_line = true,         \
                                .kernel = choose_real

const tn_function tn_number_functions[] = {
    {"negate", "n", .row = change_sign, .bind = bind_same_type, .variant = NEGATE,
     .kernel = choose_signs},
    {"abs", "n", .row = change_sign, .bind = bind_same_type, .variant = ABSOLUTE,
     .kernel = choose_signs},
    {"sign", "n", TN_INTEGER, .row = sign},
    {"round", "n|i", ROUNDING(TN_HALF_AWAY, round)},
    {"round_even", "n|i", TN_NULL, round_to_even, .bind = bind_rounding, .variant = TN_HALF_AWAY,
     .real = round, .can_fault = true, .alias = "bround"},
    {"trunc", "n|i", ROUNDING(TN_TOWARD_ZERO, trunc)},
    {"floor", "n", ROUNDING(TN_DOWNWARD, floor)},
    {"ceil", "n", ROUNDING(TN_UPWARD, ceil), .alias = "ceiling"},
    {"pow", "dd", TN_DOUBLE, power, .can_fault = true, .names_line = true, .alias = "power"},
    {"log", "d|d", TN_DOUBLE, logarithm, .can_fault = true, .names_line = true},
    {"sqrt", LIBM(sqrt)},
    {"cbrt", LIBM(cbrt)},
    {"exp", LIBM(exp)},
    {"ln", LIBM(log)},
    {"log2", LIBM(log2)},
    {"log10", LIBM(log10)},
    {"sin", LIBM(sin)},
    {"cos", LIBM(cos)},
    {"tan", LIBM(tan)},
    {"asin", LIBM(asin)},
    {"acos", LIBM(acos)},
    {"atan", LIBM(atan)},
    {"sinh", LIBM(sinh)},
    {"cosh", LIBM(cosh)},
    {"tanh", LIBM(tanh)},
    {"asinh", LIBM(asinh)},
    {"acosh", LIBM(acosh)},
    {"atanh", LIBM(atanh)},
    {"gamma", LIBM(tgamma)},
    {"degrees", LIBM(to_degrees)},
    {"radians", LIBM(to_radians)},
    {"atan2", "dd", TN_DOUBLE, .row = angle},
    {"width_bucket", "dddi", TN_INTEGER, width_bucket, .can_fault = true},
    {"upper edge", "dd", TN_DOUBLE, band_edge, .variant = 1},
    {"lower edge", "dd", TN_DOUBLE, band_edge, .variant = -1},
    {"pi", "", TN_DOUBLE, .row = pi},
    {"isnan", "d", TN_BOOLEAN, is_of_class, .variant = FP_NAN},
    {"isinf", "d", TN_BOOLEAN, is_of_class, .variant = FP_INFINITE},
    {0},
};
