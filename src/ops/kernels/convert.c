/* The conversions to typed arrays that need no decimal arithmetic. */
#include <math.h>

#include "data/calendar.h"
#include "data/cell_columns.h"
#include "data/print.h"
#include "ops/expr/build.h"
#include "ops/kernels/kernels.h"

static TN_VECTORIZED bool are_below(const int64_t *digits, size_t count, int64_t limit) {
    int64_t strays = 0;
    for (size_t i = 0; i < count; i++)
        strays |= (digits[i] >= limit) | (digits[i] <= -limit);
    return !strays;
}

static bool rescale(const tn_call *call, tn_vector *result) {
    const tn_type type = call->expr->type;
    if (!tn_call_has_arrays(call) || !tn_call_scaled_operand(call, 0, type.scale, result))
        return false;
    result->type = type;
    return !type.precision || type.precision > TN_MOST_SHORT_DIGITS ||
           are_below(result->integers, call->rows, tn_powers_of_ten[type.precision]);
}

/* One division of two exact doubles rounds correctly. */
static bool exact_to_double(const tn_call *call, tn_vector *result) {
    tn_vector x;
    if (!tn_call_has_arrays(call) || !tn_call_operand(call, 0, &x) ||
        x.type.scale > TN_MOST_SHORT_DIGITS ||
        !are_below(x.integers, call->rows, INT64_C(1) << 53) ||
        !tn_call_result(call, &x, NULL, result))
        return false;
    const double unit = (double)tn_powers_of_ten[x.type.scale];
    for (size_t i = 0; i < x.count; i++)
        result->reals[i] = (double)x.integers[i] / unit;
    return true;
}

static bool truths_to_integers(const tn_call *call, tn_vector *result) {
    tn_vector x;
    if (!tn_call_operand(call, 0, &x) || !tn_call_result(call, &x, NULL, result))
        return false;
    for (size_t i = 0; i < x.count; i++)
        result->integers[i] = x.booleans[i];
    return true;
}

static bool relabel(const tn_call *call, tn_vector *result) {
    if (!tn_call_has_arrays(call) || !tn_call_operand(call, 0, result))
        return false;
    result->type = call->expr->type;
    return true;
}

static TN_VECTORIZED void multiply(int64_t *words, size_t count, int64_t factor) {
    for (size_t i = 0; i < count; i++)
        words[i] *= factor;
}

/* Integers and decimals, as tn_short_decimal_format writes them. */
static bool exact_to_text(const tn_call *call, tn_vector *result) {
    enum { MOST_BYTES = 22 }; /* a sign, a zero, a point and 19 digits */
    tn_vector x;
    if (!tn_call_has_arrays(call) || !tn_call_operand(call, 0, &x) ||
        x.type.scale > TN_MOST_SHORT_DIGITS)
        return false;
    tn_value *cells = tn_arena_alloc(call->arrays, x.count * sizeof *cells);
    char *text = tn_arena_alloc(call->arena, x.count * MOST_BYTES + TN_SCALAR_ROOM);
    if (!cells || !text)
        return false;
    for (size_t row = 0; row < x.count; row++) {
        const tn_value number = {
            .integer = x.integers[row], .scale = (uint16_t)x.type.scale, .kind = TN_DECIMAL};
        char *end = tn_short_decimal_format(&number, text);
        cells[row] = tn_is_valid(x.validity, row)
                         ? tn_value_of_bytes(TN_STRING, (tn_bytes){text, (size_t)(end - text)})
                         : (tn_value){0};
        text = end;
    }
    *result = tn_vector_of_cells(cells, x.count);
    return true;
}

/* A date that is only compared may become its midnight. */
static bool text_to_date(const tn_call *call, tn_vector *result) {
    const tn_vector *x = call->vectors;
    if (!tn_vector_has_cells(x) || call->rows > TN_MOST_BATCH_ROWS ||
        !tn_call_result(call, &(tn_vector){0}, NULL, result) ||
        !tn_cells_read_dates(x->cells, call->rows, result->integers))
        return false;
    if (result->type.kind != TN_DATE)
        multiply(result->integers, call->rows, 86400 * tn_powers_of_ten[result->type.scale]);
    if (!tn_cells_have_kind(x->cells, call->rows, TN_NULL))
        return true;
    if (tn_vector_own_validity(result, call->arrays) != TN_OK)
        return false;
    for (size_t row = 0; row < call->rows; row++)
        if (x->cells[row].kind == TN_NULL)
            tn_bit_clear(result->validity, row);
    return true;
}

/* Halves go to even. */
static TN_VECTORIZED bool round_reals(const double *reals, size_t count, int64_t *restrict wholes) {
    int64_t strays = 0;
    for (size_t i = 0; i < count; i++) {
        const bool fits = fabs(reals[i]) < 0x1p62;
        wholes[i] = (int64_t)rint(fits ? reals[i] : 0);
        strays |= !fits;
    }
    return !strays;
}

static bool real_to_integer(const tn_call *call, tn_vector *result) {
    tn_vector x;
    return tn_call_has_arrays(call) && tn_call_operand(call, 0, &x) &&
           tn_call_result(call, &x, NULL, result) &&
           round_reals(x.reals, x.count, result->integers);
}

static bool timestamp_to_date(const tn_call *call, tn_vector *result) {
    tn_vector x;
    if (!tn_call_has_arrays(call) || !tn_call_scaled_operand(call, 0, TN_MICROSECONDS, &x) ||
        !tn_call_result(call, &x, NULL, result))
        return false;
    for (size_t i = 0; i < x.count; i++)
        result->integers[i] = tn_floor_divide(x.integers[i], TN_DAY / 1000);
    return true;
}

tn_kernel *tn_conversion_kernel(const tn_expr *call) {
    tn_type from = call->arguments[0]->type, to = call->type;
    if (tn_kind_is_exact(from.kind) && tn_kind_is_exact(to.kind))
        return to.scale == TN_UNKNOWN_SCALE ? NULL : rescale;
    if (tn_kind_is_exact(from.kind) && to.kind == TN_STRING && !to.precision &&
        to.subtype == TN_PLAIN)
        return exact_to_text;
    if (from.kind == TN_BOOLEAN && to.kind == TN_INTEGER)
        return truths_to_integers;
    if (to.kind == TN_DOUBLE)
        return tn_kind_is_exact(from.kind)  ? exact_to_double
               : tn_kind_is_real(from.kind) ? relabel
                                            : NULL;
    const bool is_cast =
        call->function->variant == TN_CAST || call->function->variant == TN_TRY_CAST;
    if (is_cast && tn_kind_is_real(from.kind) && to.kind == TN_INTEGER && !to.precision &&
        to.subtype == TN_PLAIN)
        return real_to_integer;
    if (is_cast && (from.kind == TN_TIMESTAMP || from.kind == TN_LOCAL_TIMESTAMP) &&
        from.scale >= 0 && from.scale <= TN_MICROSECONDS && to.kind == TN_DATE)
        return timestamp_to_date;
    const bool compares_instants = call->function->variant == TN_COMPARE_AS &&
                                   tn_kind_is_instant(to.kind) && to.scale <= TN_MICROSECONDS;
    if ((to.kind == TN_DATE || compares_instants) && tn_kind_is_text(from.kind))
        return text_to_date;
    return to.kind == TN_DATE && from.kind == TN_DATE ? relabel : NULL;
}
