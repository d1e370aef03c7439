/* Band joins. A limit on the difference between a value of each side, as in `abs(a - b) <= c`,
 * implies `a >= b - c` and `a <= b + c`, by which a range join can search.
 *
 * The derived bounds are doubles, and a little wider than the test, which stays in place. So the
 * test alone decides the rows and raises the faults, however it rounds. */
#include <math.h>

#include "ops/functions/function.h"
#include "plan/query/join_ranges.h"
#include "plan/query/rewrites.h"

/* A test, rearranged as `gap <= limit` or `gap >= limit`. */
typedef struct {
    const tn_expr *gap, *limit;
    bool is_at_most, is_absolute;
    const tn_expr *ends[2]; /* numbers; the gap is the first minus the second */
    const tn_relation *join;
    size_t first_side; /* the input of the join that has the first end */
} band;

static bool is_constant(const tn_expr *value) {
    return value->kind == TN_EXPR_LITERAL && tn_kind_is_number(value->type.kind) &&
           value->literal.kind != TN_NULL && value->literal.kind != TN_FAULT &&
           (!tn_kind_is_real(value->literal.kind) || isfinite(value->literal.real));
}

static tn_status as_double(tn_planner *p, const tn_expr **value) {
    return tn_expr_cast(&p->builder, *value, (tn_type){.kind = TN_DOUBLE}, false, value);
}

/* Hive and Pig have operators of the same names that wrap around or round, and imply no bounds. */
static bool is_operator(const tn_expr *expr, const char *name) {
    for (const tn_function *own = tn_arithmetic_functions; tn_expr_is(expr, name) && own->name;
         own++)
        if (expr->function == own)
            return true;
    return false;
}

/* Whether it converts a number to one that is the same, but for a double's rounding. */
static bool keeps_value(const tn_expr *expr) {
    if (!tn_expr_is(expr, "cast") && !tn_expr_is(expr, "read as") &&
        !tn_expr_is(expr, "compare as"))
        return false;
    const tn_kind from = expr->arguments[0]->type.kind, to = expr->type.kind;
    return to == TN_DOUBLE ? tn_kind_is_number(from)
                           : to == TN_INTEGER && from == to && tn_expr_is(expr, "read as");
}

/* Takes one step that keeps the order off the gap, or else sets `*inner` to NULL. */
static tn_status peel(tn_planner *p, band *b, const tn_expr **inner) {
    const tn_expr *gap = b->gap;
    const bool scales = is_operator(gap, "*"), divides = is_operator(gap, "/");
    *inner = NULL;
    if (keeps_value(gap)) {
        *inner = gap->arguments[0];
    } else if (tn_expr_is(gap, "abs") && b->is_at_most) {
        b->is_absolute = true;
        *inner = gap->arguments[0];
    } else if ((scales || divides || is_operator(gap, "+")) && is_constant(gap->arguments[1])) {
        const tn_expr *by = gap->arguments[1];
        TN_TRY(as_double(p, &by));
        const double amount = by->literal.real;
        if (scales || divides ? amount < 1e-15 || amount > 1e15 : amount != 0)
            return TN_OK;
        *inner = gap->arguments[0];
        if (scales || divides)
            TN_TRY(tn_planner_call(p, &b->limit, scales ? "/" : "*", b->limit, by));
    }
    return TN_OK;
}

/* Whether the gap is a difference, and if so of which arguments. */
static bool find_ends(band *b) {
    const tn_expr *gap = b->gap;
    const bool counts_units = tn_expr_is(gap, "date_diff") || tn_expr_is(gap, "datediff");
    if (!counts_units && !is_operator(gap, "-") &&
        !(tn_expr_is(gap, "elapsed microseconds") && gap->count == 2))
        return false;
    b->ends[0] = gap->arguments[counts_units && gap->count == 3 ? 2 : 0];
    b->ends[1] = gap->arguments[1];
    return true;
}

/* Replaces ends that are times with their distances from a fixed one, in the gap's unit. */
static tn_status measure_ends(tn_planner *p, band *b) {
    const tn_expr *gap = b->gap, *origin, *margin;
    if (tn_expr_is(gap, "-"))
        return TN_OK;
    TN_TRY(tn_expr_literal(&p->builder, (tn_value){.kind = TN_DATE}, &origin));
    for (const tn_expr **end = b->ends; end < b->ends + 2; end++)
        TN_TRY(tn_expr_is(gap, "elapsed microseconds")
                   ? tn_planner_call(p, end, "elapsed microseconds", *end)
               : gap->count == 2
                   ? tn_planner_call(p, end, "datediff", *end, origin)
                   : tn_planner_call(p, end, "date_diff", gap->arguments[0], origin, *end));
    if (gap->count < 3 ||
        (tn_bytes_trim(tn_value_bytes(&gap->arguments[0]->literal)).data[0] | ' ') != 'w')
        return TN_OK;
    /* Weeks are days divided by 7, so each of the three differences drops a fraction. */
    TN_TRY(tn_expr_literal(&p->builder, tn_value_of_integer(2), &margin));
    return tn_planner_call(p, &b->limit, "+", b->limit, margin);
}

/* Finds the join at or beneath `rows` that has one end in each input. */
static bool find_join(const tn_planner *p, const tn_relation *rows, band *b) {
    const bool is_join = rows->kind == TN_RELATION_JOIN;
    if (!is_join && rows->kind != TN_RELATION_FILTER && rows->kind != TN_RELATION_COMPUTE)
        return false;
    for (size_t side = 0; side < rows->input_count; side++) {
        if (!tn_relation_supplies(p, rows->inputs[side], b->ends[0]))
            continue;
        if (tn_relation_supplies(p, rows->inputs[side], b->ends[1]))
            return find_join(p, rows->inputs[side], b);
        b->join = rows;
        b->first_side = side;
        return is_join && !rows->asof && !rows->takes_closest &&
               tn_relation_supplies(p, rows->inputs[!side], b->ends[1]);
    }
    return false;
}

/* Adds the band to the list, if the test is one. `left` is the argument that has the gap. */
static tn_status find_band(tn_planner *p, const tn_relation *relation, const tn_expr *test,
                           size_t left, band **bands, size_t *count) {
    const bool is_less = tn_expr_is(test, "<") || tn_expr_is(test, "<=");
    band b = {test->arguments[left], test->arguments[!left], .is_at_most = is_less != left};
    const bool has_numbers =
        tn_kind_is_number(b.gap->type.kind) &&
        (tn_kind_is_number(b.limit->type.kind) ||
         (tn_kind_is_untyped(b.limit->type.kind) && b.limit->kind != TN_EXPR_LITERAL));
    if (!has_numbers || b.gap->kind != TN_EXPR_CALL)
        return TN_OK;
    TN_TRY(as_double(p, &b.limit));
    const tn_expr *inner = b.gap;
    do {
        b.gap = inner;
        TN_TRY(peel(p, &b, &inner));
    } while (inner);
    if (find_ends(&b) && find_join(p, relation, &b) &&
        (tn_relation_covers(p, b.join->inputs[0], b.limit) ||
         tn_relation_covers(p, b.join->inputs[1], b.limit)))
        TN_APPEND(p->arena, *bands, *count, b);
    return TN_OK;
}

/* A gap that is NaN is at least any limit, whatever its ends are. Another test may rule it out. */
static bool may_be_nan(const band *b, const band *all, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (all[i].is_at_most && is_constant(all[i].limit) && tn_expr_equal(all[i].gap, b->gap))
            return false;
    return b->gap->type.kind != TN_INTEGER;
}

/* Adds what `ends[high] - ends[!high] <= limit` implies. The edge is worked out on the side that
 * has the limit, or else on the right. */
static tn_status add_bound(tn_planner *p, const band *b, size_t high, tn_exprs *bounds) {
    const size_t side = !tn_relation_supplies(p, b->join->inputs[0], b->limit),
                 centre = side != b->first_side;
    const tn_expr *test;
    TN_TRY(tn_planner_call(p, &test, centre == high ? "lower edge" : "upper edge", b->ends[centre],
                           b->limit));
    TN_TRY(tn_planner_call(p, &test, centre == high ? ">=" : "<=", b->ends[!centre], test));
    TN_TRY(tn_planner_call(p, &test, "may hold", test));
    return tn_exprs_add(p, bounds, test);
}

/* One bound alone leaves half of the pairs, which does not pay for an index. */
static tn_status add_bounds(tn_planner *p, tn_relation *relation) {
    band *bands = NULL;
    size_t count = 0;
    const tn_exprs tests = relation->conditions;
    for (size_t i = 0; i < tests.count; i++)
        for (size_t left = 0;
             left < 2 && tn_is_inequality(tests.items[i]) && !tests.items[i]->is_volatile; left++)
            TN_TRY(find_band(p, relation, tests.items[i], left, &bands, &count));
    tn_exprs bounds = {0};
    bool has_other = false;
    for (size_t i = 0; i < count; i++) {
        band b = bands[i];
        if (!b.is_at_most && may_be_nan(&b, bands, count))
            continue;
        if (!b.is_at_most)
            TN_TRY(tn_planner_call(p, &b.limit, "negate", b.limit));
        TN_TRY(measure_ends(p, &b));
        TN_TRY(add_bound(p, &b, !b.is_at_most, &bounds));
        if (b.is_absolute)
            TN_TRY(add_bound(p, &b, 1, &bounds));
        for (size_t t = 0; t < tests.count && !has_other; t++)
            has_other = tn_inequality_between(p, b.join, tests.items[t], &(tn_inequality){0});
    }
    for (size_t i = 0; bounds.count + has_other > 1 && i < bounds.count; i++)
        TN_TRY(tn_exprs_add(p, &relation->conditions, bounds.items[i]));
    return TN_OK;
}

tn_status tn_derive_bands(tn_planner *p, tn_relation *relation) {
    for (size_t i = 0; i < relation->input_count; i++)
        TN_TRY(tn_derive_bands(p, relation->inputs[i]));
    return relation->asof || relation->takes_closest ? TN_OK : add_bounds(p, relation);
}
