/* Comparisons of a column with constants are estimated from its sample, or else from its range and
 * its distinct count. No predicate is run on the sample, since that could raise a fault or teach a
 * column's profile something that the query would not have seen. */
#include "plan/query/estimate.h"

#define ORDER_SELECTIVITY (1.0 / 3)
#define PATTERN_SELECTIVITY 0.1
#define OTHER_SELECTIVITY 0.5

/* Fewer matches in a sample say little. */
enum { LEAST_MATCHES = 3 };

/* Of a long list or a long chain of OR, so many terms stand for all. */
enum { MOST_TERMS = 64 };

typedef struct {
    const tn_planner *planner;
    const tn_relation *relation;
    const tn_expr *column; /* if not NULL, its estimate is `known` */
    tn_value_estimate known;
} estimator;

typedef struct {
    double low, high;
    bool excludes_low, excludes_high;
} interval;

static const interval everything = {.low = -1e300, .high = 1e300};

static double selectivity(const estimator *e, const tn_expr *test);

static tn_value_estimate estimate_of(const estimator *e, const tn_expr *value) {
    if (!e->column)
        return tn_estimate_value(e->planner, e->relation, value);
    return tn_expr_equal(tn_unconverted(value), e->column) ? e->known
                                                           : (tn_value_estimate){.distinct = 1};
}

/* The test that an early filter stands for. */
static const tn_expr *underlying(const tn_planner *p, const tn_expr *test) {
    if (!tn_expr_is(test, "may hold"))
        return test;
    test = test->arguments[0];
    const bool is_verdict = test->kind == TN_EXPR_COLUMN && p->columns[test->column].is_verdict;
    const tn_definitions *made = is_verdict ? &p->columns[test->column].maker->computed : NULL;
    for (size_t i = 0; made && i < made->count; i++)
        if (made->items[i].column->column == test->column)
            return underlying(p, made->items[i].value);
    return underlying(p, test);
}

static bool is_constant(const tn_expr *value) {
    value = tn_unconverted(value);
    return value->kind == TN_EXPR_LITERAL && value->literal.kind != TN_NULL;
}

static size_t count_in_sample(const tn_column_statistics *column, interval range) {
    size_t count = 0;
    for (size_t i = 0; i < column->sample_size; i++) {
        const double rank = column->sample[i];
        count += (range.excludes_low ? rank > range.low : rank >= range.low) &
                 (range.excludes_high ? rank < range.high : rank <= range.high);
    }
    return count;
}

/* `guess` is the share among the values other than NULL, for use if the sample has too few. */
static double share_in(const tn_column_statistics *column, interval range, double guess) {
    const double size = (double)column->sample_size;
    const size_t count = count_in_sample(column, range);
    if (column->is_partition)
        return 1;
    if (column->sample_size)
        guess = count >= LEAST_MATCHES ? (double)count / size
                                       : tn_least(guess, ((double)count + 1) / size);
    return guess * (1 - column->null_fraction);
}

/* A predicate further down may have left only some of the column's values. */
static double among_remaining(const tn_value_estimate *value, double share) {
    const double all = value->statistics ? value->statistics->distinct : value->domain;
    return value->domain < all ? tn_least(share * all / value->domain, 1) : share;
}

static double share_equal(const tn_value_estimate *value, const tn_expr *constant) {
    enum { MOST_GUESSED_VALUES = 50 };
    double rank;
    if (!value->statistics)
        return 1 / tn_least(value->distinct, MOST_GUESSED_VALUES);
    if (!is_constant(constant))
        return 1 / value->domain;
    (void)tn_value_rank(&tn_unconverted(constant)->literal, &rank);
    return among_remaining(value, share_in(value->statistics, (interval){.low = rank, .high = rank},
                                           1 / value->statistics->distinct));
}

static double share_between(const tn_column_statistics *column, interval range) {
    const bool is_closed = range.low > everything.low && range.high < everything.high;
    if (column && column->is_partition)
        return 1;
    if (!column || !column->has_range)
        return is_closed ? ORDER_SELECTIVITY / 2 : ORDER_SELECTIVITY;
    const double step = column->is_integral;
    const double low = tn_greatest(range.low + step * range.excludes_low, column->min);
    const double high = tn_least(range.high - step * range.excludes_high, column->max);
    const double width = column->max - column->min + step;
    const double share = width > 0 ? (high - low + step) / width : high >= low;
    return share_in(column, range, tn_greatest(share, 0.5 / column->distinct));
}

/* If the test compares a value with a constant by order, narrows `*range` and gives that value. */
static const tn_expr *narrow(const tn_expr *test, interval *range) {
    const bool is_less = tn_expr_is(test, "<") || tn_expr_is(test, "<=");
    if (!is_less && !tn_expr_is(test, ">") && !tn_expr_is(test, ">="))
        return NULL;
    const bool is_strict = tn_expr_is(test, "<") || tn_expr_is(test, ">");
    const bool is_flipped = is_constant(test->arguments[0]);
    const tn_expr *bound = test->arguments[!is_flipped];
    double rank;
    if (!is_constant(bound) || !tn_value_rank(&tn_unconverted(bound)->literal, &rank))
        return NULL;
    if (is_less != is_flipped && rank < range->high)
        *range = (interval){range->low, rank, range->excludes_low, is_strict};
    if (is_less == is_flipped && rank > range->low)
        *range = (interval){rank, range->high, is_strict, range->excludes_high};
    return tn_unconverted(test->arguments[is_flipped]);
}

/* The value that the test compares with constants and nothing else, or NULL. */
static const tn_expr *subject_of(const tn_expr *test) {
    if (tn_expr_is(test, "or") || tn_expr_is(test, "and")) {
        const tn_expr *first = subject_of(test->arguments[0]), *next;
        for (size_t i = 1; first && i < tn_min(test->count, MOST_TERMS); i++)
            if (!(next = subject_of(test->arguments[i])) || !tn_expr_equal(first, next))
                return NULL;
        return first;
    }
    if ((tn_expr_is(test, "=") || tn_expr_is(test, "in")) && is_constant(test->arguments[1]))
        return tn_unconverted(test->arguments[0]);
    return narrow(test, &(interval){0});
}

typedef struct {
    const tn_expr *value;
    interval range;
    bool has_range;
    double share; /* by its other predicates */
} restriction;

/* The predicates on one value overlap, so the strictest counts. Its bounds count as one. */
static double conjunction(const estimator *e, const tn_expr *const *tests, size_t count) {
    enum { MOST_VALUES = 8 };
    restriction values[MOST_VALUES], *end = values;
    double share = 1;
    for (size_t i = 0; i < tn_min(count, MOST_TERMS); i++) {
        const tn_expr *test = underlying(e->planner, tests[i]), *value = subject_of(test);
        restriction *r = values;
        while (value && r < end && !tn_expr_equal(r->value, value))
            r++;
        if (!value || r == values + MOST_VALUES) {
            share *= selectivity(e, test);
            continue;
        }
        if (r == end)
            *end++ = (restriction){value, everything, .share = 1};
        if (narrow(test, &r->range))
            r->has_range = true;
        else
            r->share = tn_least(r->share, selectivity(e, test));
    }
    for (restriction *r = values; r < end; r++) {
        const tn_value_estimate value = r->has_range ? estimate_of(e, r->value) : e->known;
        if (r->has_range)
            r->share = tn_least(r->share,
                                among_remaining(&value, share_between(value.statistics, r->range)));
        share *= r->share;
    }
    return share;
}

static double disjunction(const estimator *e, const tn_expr *test) {
    double missed = 1;
    for (size_t i = 0; i < tn_min(test->count, MOST_TERMS); i++)
        missed *= 1 - conjunction(e, &test->arguments[i], 1);
    return 1 - missed;
}

static double equality(const estimator *e, const tn_expr *test) {
    const bool is_flipped = is_constant(test->arguments[0]);
    const tn_expr *other = test->arguments[!is_flipped];
    tn_value_estimate value = estimate_of(e, test->arguments[is_flipped]);
    if (is_constant(other))
        return share_equal(&value, other);
    return 1 / tn_estimate_equality(&value, estimate_of(e, other));
}

static double membership(const estimator *e, const tn_expr *test) {
    const tn_value_estimate value = estimate_of(e, test->arguments[0]);
    const size_t items = test->count - 1 - test->has_origin, seen = tn_min(items, MOST_TERMS);
    double share = 0;
    for (size_t i = 0; i < seen; i++)
        share += share_equal(&value, test->arguments[1 + i]);
    return seen ? tn_least(share * (double)items / (double)seen, 1) : 0;
}

static double null_share(const estimator *e, const tn_expr *value) {
    const tn_column_statistics *column = estimate_of(e, value).statistics;
    /* Above an outer join, the statistics do not apply. */
    return column && e->relation->kind != TN_RELATION_JOIN
               ? tn_greatest(column->null_fraction, 0.01)
               : ORDER_SELECTIVITY;
}

static double selectivity(const estimator *e, const tn_expr *test) {
    if (test->kind == TN_EXPR_COLUMN)
        return e->planner->columns[test->column].is_verdict ? 1 : OTHER_SELECTIVITY;
    if (tn_expr_is(test, "unless faulty") || tn_expr_is(test, "is true"))
        return conjunction(e, test->arguments, 1);
    if (test->kind == TN_EXPR_LITERAL)
        return test->literal.kind == TN_BOOLEAN && test->literal.integer;
    if (tn_expr_is(test, "and"))
        return conjunction(e, test->arguments, test->count);
    if (tn_expr_is(test, "or"))
        return disjunction(e, test);
    if (tn_expr_is(test, "not"))
        return tn_greatest(1 - conjunction(e, test->arguments, 1), 0.01);
    if (tn_expr_is(test, "=") || tn_expr_is(test, "<=>"))
        return equality(e, test);
    if (tn_expr_is(test, "<>"))
        return tn_greatest(1 - equality(e, test), 0.1);
    if (tn_expr_is(test, "in"))
        return membership(e, test);
    if (tn_expr_is(test, "is null"))
        return null_share(e, test->arguments[0]);
    if (tn_expr_is(test, "like") || tn_expr_is(test, "ilike"))
        return PATTERN_SELECTIVITY;
    const bool is_order = tn_expr_is(test, "<") || tn_expr_is(test, "<=") ||
                          tn_expr_is(test, ">") || tn_expr_is(test, ">=");
    return is_order ? ORDER_SELECTIVITY : OTHER_SELECTIVITY;
}

double tn_selectivity(const tn_planner *p, const tn_relation *relation, const tn_exprs *tests) {
    return conjunction(&(estimator){p, .relation = relation}, tests->items, tests->count);
}

double tn_selectivity_on(const tn_planner *p, const tn_relation *relation, const tn_exprs *tests,
                         const tn_expr *column, tn_value_estimate estimate) {
    const tn_expr *own[MOST_TERMS];
    size_t count = 0;
    for (size_t i = 0; i < tn_min(tests->count, MOST_TERMS); i++) {
        const tn_expr *value = subject_of(underlying(p, tests->items[i]));
        if (value && tn_expr_equal(value, column))
            own[count++] = tests->items[i];
    }
    return conjunction(&(estimator){p, relation, column, estimate}, own, count);
}
