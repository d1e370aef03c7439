/* Variance, skewness, kurtosis, covariance and linear regression. A state holds a count, means and
 * sums of powers of deviations, which are merged by the pairwise formulas of Chan and Pébay. Those
 * stay accurate where raw sums of powers would cancel. */
#include <math.h>

#include "data/real.h"
#include "ops/aggregates/binding.h"

/* A state is as much of this as its shape needs. An input is a double, or two in a TN_BINARY. */
typedef struct {
    double count, x, xx;
    union {
        double room[4];
        struct {
            double xxx, xxxx;
        };
        struct {
            double y, yy, xy;
        };
        struct {
            double sum, squares;
        };
    };
} moments;

/* The bytes of each shape. */
enum { INPUT_PAIR = 16, SECOND = 24, FOURTH = 40, PAIRED = 48, WITH_SUMS = 56 };

TN_ALWAYS_INLINE moments moments_of_one(double x, bool has_sums) {
    moments held = {.count = 1, .x = x};
    if (has_sums)
        held.sum = x, held.squares = x * x;
    return held;
}

static moments moments_of(const tn_value *value, bool has_sums) {
    moments held = moments_of_one(value->real, has_sums);
    if (value->kind == TN_BINARY && value->size == INPUT_PAIR) {
        memcpy(&held.y, value->data, sizeof held.y);
        memcpy(&held.x, value->data + sizeof held.y, sizeof held.x);
    } else if (value->kind == TN_BINARY) {
        memcpy(&held, value->data, value->size);
    }
    return held;
}

/* Welford's update for one more pair, which gives the last digits of Hive and DuckDB. */
TN_ALWAYS_INLINE moments add_pair(moments a, double x, double y) {
    const double gap = x - a.x, rise = y - a.y;
    a.count++;
    a.x += gap / a.count;
    a.y += rise / a.count;
    a.xx += gap * (x - a.x);
    a.yy += rise * (y - a.y);
    a.xy += rise * (x - a.x);
    return a;
}

TN_ALWAYS_INLINE moments merge(moments a, moments b, size_t shape) {
    if (shape == PAIRED && b.count == 1)
        return add_pair(a, b.x, b.y);
    const double count = a.count + b.count, p = a.count / count, q = b.count / count;
    const double gap = b.x - a.x, weight = a.count * q, added = gap * gap * weight;
    moments all = {.count = count, .x = a.x + gap * q, .xx = a.xx + b.xx + added};
    if (shape == FOURTH) {
        all.xxx = a.xxx + b.xxx + added * gap * (p - q) + 3 * gap * (p * b.xx - q * a.xx);
        all.xxxx = a.xxxx + b.xxxx + added * gap * gap * (p * p - p * q + q * q) +
                   6 * gap * gap * (p * p * b.xx + q * q * a.xx) +
                   4 * gap * (p * b.xxx - q * a.xxx);
    } else if (shape == WITH_SUMS) {
        all.sum = a.sum + b.sum;
        all.squares = a.squares + b.squares;
    } else if (shape == PAIRED) {
        const double rise = b.y - a.y;
        all.y = a.y + rise * q;
        all.yy = a.yy + b.yy + rise * rise * weight;
        all.xy = a.xy + b.xy + gap * rise * weight;
    }
    return all;
}

/* The usual step, in which an input meets a full state. False if this is another. */
TN_ALWAYS_INLINE bool add_input(tn_value *state, const tn_value *value, size_t shape) {
    const bool is_input = shape == PAIRED ? value->kind == TN_BINARY && value->size == INPUT_PAIR
                                          : value->kind == TN_DOUBLE;
    if (!is_input || state->kind != TN_BINARY || state->size != shape)
        return false;
    /* Field by field, so that the state stays in registers. A state is aligned as doubles are. */
    double *const own = (double *)state->data;
    moments held = {.count = own[0], .x = own[1], .xx = own[2]};
    const size_t more = (shape - SECOND) / sizeof *own;
#pragma GCC unroll 4
    for (size_t i = 0; i < more; i++)
        held.room[i] = own[3 + i];
    if (shape == PAIRED) {
        double pair[2];
        memcpy(pair, value->data, sizeof pair);
        held = add_pair(held, pair[1], pair[0]);
    } else {
        held = merge(held, moments_of_one(value->real, shape == WITH_SUMS), shape);
    }
    own[0] = held.count, own[1] = held.x, own[2] = held.xx;
#pragma GCC unroll 4
    for (size_t i = 0; i < more; i++)
        own[3 + i] = held.room[i];
    return true;
}

static tn_status combine_moments(const void *argument, tn_value *const *groups, size_t index,
                                 const tn_value *values, size_t count, tn_arena *arena) {
    const size_t shape = *(const size_t *)argument;
    for (size_t i = 0; i < count; i++) {
        tn_value *state = &groups[i][index], value = values[i];
        if (value.kind == TN_NULL || state->kind == TN_FAULT)
            continue;
        /* Each call has a constant shape, so that its copies and branches vanish. */
        if (shape == SECOND   ? add_input(state, &value, SECOND)
            : shape == PAIRED ? add_input(state, &value, PAIRED)
            : shape == FOURTH ? add_input(state, &value, FOURTH)
                              : add_input(state, &value, WITH_SUMS))
            continue;
        moments merged;
        if (state->kind != TN_NULL && value.kind != TN_FAULT) {
            merged = merge(moments_of(state, shape == WITH_SUMS),
                           moments_of(&value, shape == WITH_SUMS), shape);
            value = tn_value_of_bytes(TN_BINARY, (tn_bytes){(const char *)&merged, shape});
        }
        if (state->kind == TN_BINARY && value.kind == TN_BINARY && state->size == value.size) {
            memcpy((char *)state->data, value.data, value.size);
        } else {
            TN_TRY(tn_value_keep(&value, arena));
            *state = value;
        }
    }
    return TN_OK;
}

static const tn_state_type moments_state = {.combine = combine_moments};

typedef enum {
    VAR_SAMP,
    VAR_POP,
    STDDEV_SAMP,
    STDDEV_POP,
    SEM,
    SKEWNESS, /* the first that needs the fourth moment's shape */
    KURTOSIS,
    KURTOSIS_POP,
    CORR, /* the first of two variables */
    COVAR_SAMP,
    COVAR_POP,
    REGR_COUNT,
    REGR_AVGX,
    REGR_AVGY,
    REGR_SXX,
    REGR_SYY,
    REGR_SXY,
    REGR_SLOPE,
    REGR_INTERCEPT,
    REGR_R2,
} statistic;

/* Added to a variance. Hive works from raw sums, and so has other last digits. Those are given
 * too, unless the sums have cancelled. */
enum { BY_SUMS = 1 << 8 };

static double deviations_by_sums(moments m) {
    const double raw = m.squares - m.sum * m.sum / m.count;
    return fabs(raw - m.xx) <= 1e-9 * m.xx ? raw : m.xx;
}

static tn_value defined_if(bool is_defined, double real) {
    return is_defined ? tn_value_of_double(real) : (tn_value){0};
}

static tn_value compute(const tn_call *call, const tn_value *x) {
    (void)call;
    const bool has_sums = x[1].integer & BY_SUMS;
    moments m = moments_of(x, has_sums);
    m.xx = has_sums ? deviations_by_sums(m) : m.xx;
    const double n = m.count;
    switch ((statistic)(x[1].integer & ~BY_SUMS)) {
    case VAR_SAMP: return defined_if(n > 1, m.xx / (n - 1));
    case VAR_POP: return tn_value_of_double(m.xx / n);
    case STDDEV_SAMP: return defined_if(n > 1, sqrt(m.xx / (n - 1)));
    case STDDEV_POP: return tn_value_of_double(sqrt(m.xx / n));
    case SEM: return tn_value_of_double(sqrt(m.xx) / n);
    case SKEWNESS:
        return defined_if(n > 2 && m.xx != 0, n * sqrt(n - 1) / (n - 2) * m.xxx / pow(m.xx, 1.5));
    case KURTOSIS:
        return defined_if(n > 3 && m.xx != 0,
                          (n - 1) * ((n + 1) * n * m.xxxx / (m.xx * m.xx) - 3 * (n - 1)) /
                              ((n - 2) * (n - 3)));
    case KURTOSIS_POP: return defined_if(m.xx != 0, n * m.xxxx / (m.xx * m.xx) - 3);
    case CORR: return tn_value_of_double(m.xy / (sqrt(m.xx) * sqrt(m.yy)));
    case COVAR_SAMP: return defined_if(n > 1, m.xy / (n - 1));
    case COVAR_POP: return tn_value_of_double(m.xy / n);
    case REGR_COUNT: return tn_value_of_integer((int64_t)n);
    case REGR_AVGX: return tn_value_of_double(m.x);
    case REGR_AVGY: return tn_value_of_double(m.y);
    case REGR_SXX: return tn_value_of_double(m.xx);
    case REGR_SYY: return tn_value_of_double(m.yy);
    case REGR_SXY: return tn_value_of_double(m.xy);
    case REGR_SLOPE: return tn_value_of_double(m.xy / m.xx);
    case REGR_INTERCEPT: return defined_if(m.xx != 0, m.y - m.xy / m.xx * m.x);
    default: return defined_if(m.xx != 0, m.yy != 0 ? m.xy / m.xx * (m.xy / m.yy) : 1);
    }
}

static void make_pairs(const tn_call *call, tn_value *results) {
    const tn_value *y = call->arguments[0], *x = call->arguments[1];
    double *pair = tn_arena_alloc(call->arena, call->rows * INPUT_PAIR);
    for (size_t row = 0, rows = call->rows; pair && row < rows; row++, pair += 2) {
        pair[0] = y[row].real;
        pair[1] = x[row].real;
        results[row] = tn_is_null_or_fault(&y[row]) || tn_is_null_or_fault(&x[row])
                           ? tn_call_row(call, row)
                           : tn_value_of_bytes(TN_BINARY, (tn_bytes){(char *)pair, INPUT_PAIR});
    }
}

static tn_status bind(tn_builder *b, const tn_aggregate_call *call, const tn_expr *input,
                      tn_aggregate *aggregate) {
    static const tn_function pair = {"pair of", "dd", TN_BINARY, .batch = make_pairs};
    static const size_t shapes[] = {SECOND, FOURTH, PAIRED, WITH_SUMS};
    const int variant = aggregate->function->variant & ~BY_SUMS;
    const bool has_sums = aggregate->function->variant & BY_SUMS;
    if (variant >= CORR) {
        const tn_expr *both[] = {input, call->arguments[1]};
        TN_TRY(tn_expr_coerce(b, call->name, 'd', &both[1]));
        TN_TRY(tn_expr_apply(b, &pair, both, 2, &input));
    } else {
        TN_TRY(tn_expr_convert(b, TN_READ_AS, (tn_type){.kind = TN_ANY}, &input));
    }
    tn_aggregate_add_part(aggregate, input, &moments_state,
                          &shapes[has_sums ? 3 : (variant >= SKEWNESS) + (variant >= CORR)]);
    return TN_OK;
}

static tn_status finalize(tn_builder *b, const tn_aggregate *aggregate,
                          const tn_expr *const *states, const tn_expr **result) {
    static const tn_function real = {"statistic of", "aa", TN_DOUBLE, .row = compute};
    static const tn_function whole = {"count of pairs", "aa", TN_INTEGER, .row = compute};
    const int variant = aggregate->function->variant;
    const tn_expr *arguments[2] = {states[0]};
    TN_TRY(tn_expr_literal(b, tn_value_of_integer(variant), &arguments[1]));
    TN_TRY(tn_expr_apply(b, variant == REGR_COUNT ? &whole : &real, arguments, 2, result));
    return variant == REGR_COUNT ? tn_finalize_count(b, aggregate, result, result) : TN_OK;
}

#define OF(count, statistic) 'd', count, count, .bind = bind, finalize, statistic, TN_ADDS_NUMBERS

const tn_sql_aggregate tn_moment_aggregates[] = {
    {"variance var_samp", OF(1, VAR_SAMP)},
    {"var_pop", OF(1, VAR_POP)},
    {"stddev stddev_samp", OF(1, STDDEV_SAMP)},
    {"stddev_pop", OF(1, STDDEV_POP)},
    {"var_samp:sums", OF(1, VAR_SAMP | BY_SUMS)},
    {"var_pop:sums", OF(1, VAR_POP | BY_SUMS)},
    {"stddev_samp:sums", OF(1, STDDEV_SAMP | BY_SUMS)},
    {"stddev_pop:sums", OF(1, STDDEV_POP | BY_SUMS)},
    {"sem", OF(1, SEM)},
    {"skewness", OF(1, SKEWNESS)},
    {"kurtosis", OF(1, KURTOSIS)},
    {"kurtosis_pop", OF(1, KURTOSIS_POP)},
    {"corr", OF(2, CORR)},
    {"covar_samp", OF(2, COVAR_SAMP)},
    {"covar_pop", OF(2, COVAR_POP)},
    {"regr_count", OF(2, REGR_COUNT)},
    {"regr_avgx", OF(2, REGR_AVGX)},
    {"regr_avgy", OF(2, REGR_AVGY)},
    {"regr_sxx", OF(2, REGR_SXX)},
    {"regr_syy", OF(2, REGR_SYY)},
    {"regr_sxy", OF(2, REGR_SXY)},
    {"regr_slope", OF(2, REGR_SLOPE)},
    {"regr_intercept", OF(2, REGR_INTERCEPT)},
    {"regr_r2", OF(2, REGR_R2)},
    {0},
};
