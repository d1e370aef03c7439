/* Arithmetic on typed arrays. Decimals are worked on in 64 bits, whatever their precision, with
 * one check for overflow in each batch. */
#include <math.h>

#include "ops/kernels/kernels.h"

/* These give false if any row overflows. */
static TN_VECTORIZED bool add(const int64_t *x, const int64_t *y, size_t count,
                              int64_t *restrict sums) {
    int64_t signs = 0;
    for (size_t i = 0; i < count; i++) {
        sums[i] = (int64_t)((uint64_t)x[i] + (uint64_t)y[i]);
        signs |= (sums[i] ^ x[i]) & (sums[i] ^ y[i]);
    }
    return signs >= 0;
}

static TN_VECTORIZED bool subtract(const int64_t *x, const int64_t *y, size_t count,
                                   int64_t *restrict differences) {
    int64_t signs = 0;
    for (size_t i = 0; i < count; i++) {
        differences[i] = (int64_t)((uint64_t)x[i] - (uint64_t)y[i]);
        signs |= (x[i] ^ y[i]) & (differences[i] ^ x[i]);
    }
    return signs >= 0;
}

/* False unless all the factors fit in 32 bits, so that no product can overflow. */
static TN_VECTORIZED bool multiply_small(const int64_t *x, const int64_t *y, size_t count,
                                         int64_t *restrict products) {
    const uint64_t half = UINT64_C(1) << 31;
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        products[i] = (int64_t)((uint64_t)x[i] * (uint64_t)y[i]);
        bits |= ((uint64_t)x[i] + half) | ((uint64_t)y[i] + half);
    }
    return bits < 2 * half;
}

static bool multiply(const int64_t *x, const int64_t *y, size_t count, int64_t *restrict products) {
    if (multiply_small(x, y, count, products))
        return true;
    bool overflows = false;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        overflows |= __builtin_mul_overflow(x[i], y[i], &products[i]);
    return !overflows;
}

/* Numbers of up to 53 bits are exact as doubles, so the quotient rounds once. */
static bool divide(const int64_t *x, const int64_t *y, size_t count, double *restrict quotients) {
    const uint64_t most = UINT64_C(1) << 53;
    bool is_exact = true;
    for (size_t i = 0; i < count; i++) {
        is_exact &= ((uint64_t)x[i] + most <= 2 * most) & ((uint64_t)y[i] + most <= 2 * most);
        quotients[i] = (double)x[i] / (double)y[i] + 0.0; /* never -0.0 */
    }
    return is_exact;
}

bool tn_null_where_zero(const tn_call *call, const tn_vector *divisors, tn_vector *result) {
    bool is_real = tn_kind_is_real(divisors->type.kind), is_own = false;
    for (size_t i = 0; i < call->rows; i++) {
        if (is_real ? divisors->reals[i] != 0 : divisors->integers[i] != 0)
            continue;
        if (!is_own && tn_vector_own_validity(result, call->arrays) != TN_OK)
            return false;
        is_own = true;
        tn_bit_clear(result->validity, i);
    }
    return true;
}

static bool take_operands(const tn_call *call, tn_vector *x, tn_vector *y, tn_vector *result) {
    return tn_call_has_arrays(call) &&
           (tn_call_variant(call) == TN_MULTIPLY
                ? tn_call_operand(call, 0, x) && tn_call_operand(call, 1, y)
                : tn_call_aligned_operands(call, x, y)) &&
           tn_call_result(call, x, y, result);
}

static bool calculate_exactly(const tn_call *call, tn_vector *result) {
    const tn_arithmetic op = tn_call_variant(call);
    const size_t rows = call->rows;
    tn_vector x, y;
    if (!take_operands(call, &x, &y, result))
        return false;
    if (op == TN_MULTIPLY)
        return multiply(x.integers, y.integers, rows, result->integers);
    if (op == TN_DIVIDE)
        return divide(x.integers, y.integers, rows, result->reals) &&
               tn_null_where_zero(call, &y, result);
    if (op <= TN_SUBTRACT)
        return (op == TN_ADD ? add : subtract)(x.integers, y.integers, rows, result->integers);
    for (size_t i = 0; i < rows; i++) {
        int64_t dividend = x.integers[i], divisor = y.integers[i] ? y.integers[i] : 1;
        if (dividend == INT64_MIN)
            return false;
        result->integers[i] = op == TN_QUOTIENT ? dividend / divisor : dividend % divisor;
    }
    return tn_null_where_zero(call, &y, result);
}

static TN_VECTORIZED void calculate_real_arrays(tn_arithmetic op, const double *x, const double *y,
                                                size_t count, double *restrict results) {
    for (size_t i = 0; op == TN_ADD && i < count; i++)
        results[i] = x[i] + y[i];
    for (size_t i = 0; op == TN_SUBTRACT && i < count; i++)
        results[i] = x[i] - y[i];
    for (size_t i = 0; op == TN_MULTIPLY && i < count; i++)
        results[i] = x[i] * y[i];
    for (size_t i = 0; op == TN_DIVIDE && i < count; i++)
        results[i] = x[i] / y[i];
    for (size_t i = 0; op == TN_QUOTIENT && i < count; i++)
        results[i] = trunc(x[i] / y[i]);
    for (size_t i = 0; op == TN_REMAINDER && i < count; i++)
        results[i] = fmod(x[i], y[i]);
}

static bool calculate_reals(const tn_call *call, tn_vector *result) {
    const tn_arithmetic op = tn_call_variant(call);
    tn_vector x, y;
    if (!take_operands(call, &x, &y, result))
        return false;
    calculate_real_arrays(op, x.reals, y.reals, call->rows, result->reals);
    return op < TN_DIVIDE || tn_null_where_zero(call, &y, result);
}

tn_kernel *tn_arithmetic_kernel(const tn_expr *call) {
    tn_vector_layout layout = tn_layout_of(call->arguments[0]->type);
    if (layout != tn_layout_of(call->arguments[1]->type) || !tn_layout_of(call->type))
        return NULL;
    if (layout == TN_LAYOUT_REAL)
        return calculate_reals;
    return layout == TN_LAYOUT_INTEGER ? calculate_exactly : NULL;
}
