#include "plan/query/join_ranges.h"

#include "plan/query/estimate.h"

bool tn_is_inequality(const tn_expr *test) {
    return tn_expr_is(test, "<") || tn_expr_is(test, "<=") || tn_expr_is(test, ">") ||
           tn_expr_is(test, ">=");
}

bool tn_inequality_between(const tn_planner *p, const tn_relation *join, const tn_expr *test,
                           tn_inequality *inequality) {
    const tn_expr *whole = test;
    if (tn_expr_is(test, "may hold"))
        test = test->arguments[0];
    if (!tn_is_inequality(test) || test->is_volatile)
        return false;
    const bool is_less = tn_expr_is(test, "<") || tn_expr_is(test, "<=");
    for (size_t left = 0; left < 2; left++) {
        *inequality = (tn_inequality){whole,
                                      {test->arguments[left], test->arguments[!left]},
                                      .is_right_above = is_less != left,
                                      .is_strict = tn_expr_is(test, is_less ? "<" : ">")};
        bool fits = true;
        for (size_t side = 0; side < 2; side++)
            fits &= tn_relation_touches(p, join->inputs[side], inequality->sides[side]) &&
                    tn_relation_covers(p, join->inputs[side], inequality->sides[side]);
        if (fits)
            return true;
    }
    return false;
}

/* Whether a side has one row at most for each key, so that there are no more pairs than rows. */
static bool is_unique(const tn_planner *p, const tn_relation *join, size_t side) {
    const tn_relation *rows = join->inputs[side];
    while (rows->kind == TN_RELATION_FILTER || rows->kind == TN_RELATION_COMPUTE)
        rows = rows->inputs[0];
    if (rows->kind != TN_RELATION_GROUP)
        return rows->kind == TN_RELATION_LIMIT && rows->limit <= 1;
    for (size_t k = 0; k < rows->group.keys.count; k++) {
        bool is_key = false;
        tn_equality equality;
        for (size_t i = 0; !is_key && i < join->conditions.count; i++)
            is_key = tn_equality_between(p, join->inputs[0], join->inputs[1],
                                         join->conditions.items[i], &equality) &&
                     tn_expr_equal(equality.sides[side], rows->group.keys.items[k].column);
        if (!is_key)
            return false;
    }
    return true;
}

bool tn_join_may_search_by(const tn_planner *p, const tn_relation *join, const tn_expr *test) {
    return tn_inequality_between(p, join, test, &(tn_inequality){0}) &&
           (join->asof || (p->optimizes && !is_unique(p, join, 0) && !is_unique(p, join, 1)));
}

tn_status tn_join_add_search(tn_planner *p, tn_relation *join, const tn_expr *test) {
    if (join->join != TN_JOIN_INNER || !tn_join_may_search_by(p, join, test))
        return TN_OK;
    TN_TRY(tn_planner_call(p, &test, "may hold", test));
    return tn_exprs_have(&join->conditions, test) ? TN_OK
                                                  : tn_exprs_add(p, &join->conditions, test);
}

static const tn_expr *first_column(const tn_expr *value) {
    const tn_expr *column = value->kind == TN_EXPR_COLUMN ? value : NULL;
    for (size_t i = 0; !column && value->kind == TN_EXPR_CALL && i < value->count; i++)
        column = first_column(value->arguments[i]);
    return column;
}

/* Two that hem one column in from both sides are the best pair, and then two that face each other,
 * as those of overlapping intervals do. */
static int rate_pair(const tn_inequality *a, const tn_inequality *b) {
    if (a->is_right_above == b->is_right_above)
        return 1;
    return 2 + (tn_expr_equal(first_column(a->sides[0]), first_column(b->sides[0])) ||
                tn_expr_equal(first_column(a->sides[1]), first_column(b->sides[1])));
}

tn_inequalities tn_join_inequalities(const tn_planner *p, const tn_relation *join) {
    enum { MOST_RATED = 16 };
    tn_inequality all[MOST_RATED];
    size_t count = 0;
    for (size_t i = 0; i < join->conditions.count && count < MOST_RATED; i++)
        count += tn_inequality_between(p, join, join->conditions.items[i], &all[count]);
    if (!count || !tn_join_may_search_by(p, join, all->test))
        return (tn_inequalities){0};
    tn_inequalities best = {{all[0]}, 1};
    int best_rating = 0;
    for (size_t a = 0; !join->asof && a < count; a++)
        for (size_t b = a + 1; b < count; b++) {
            const int rating = rate_pair(&all[a], &all[b]);
            if (rating > best_rating) {
                best = (tn_inequalities){{all[a], all[b]}, 2};
                best_rating = rating;
            }
        }
    return best;
}

bool tn_is_tolerance(const tn_inequality *asof, const tn_expr *test) {
    if (!tn_is_inequality(test))
        return false;
    const bool is_less = tn_expr_is(test, "<") || tn_expr_is(test, "<=");
    const tn_expr *gap = tn_unconverted(test->arguments[!is_less]);
    while (tn_expr_is(gap, "field") || tn_expr_is(gap, "make interval")) /* an interval's length */
        gap = tn_unconverted(gap->arguments[0]);
    if (tn_unconverted(test->arguments[is_less])->kind != TN_EXPR_LITERAL ||
        !(tn_expr_is(gap, "-") || tn_expr_is(gap, "elapsed microseconds")))
        return false;
    for (size_t i = 0; i < 2; i++)
        if (!tn_expr_equal(tn_unconverted(gap->arguments[i]),
                           tn_unconverted(asof->sides[asof->is_right_above != i])))
            return false;
    return true;
}

/* The place of each row in its file, if the rows come from one scan. Otherwise NULL. */
static tn_status project_origin(tn_planner *p, const tn_relation *rows, const tn_expr **origin) {
    while (rows->kind == TN_RELATION_FILTER || rows->kind == TN_RELATION_COMPUTE)
        rows = rows->inputs[0];
    if (rows->kind != TN_RELATION_SCAN)
        return TN_OK;
    for (size_t c = 0; c < p->column_count && !*origin; c++)
        if (p->columns[c].maker == rows && p->columns[c].is_origin)
            *origin = p->columns[c].expr;
    return *origin
               ? TN_OK
               : tn_scan_project(p, rows, (tn_scan_column){.kind = TN_SCAN_ORIGIN}, NULL, origin);
}

tn_status tn_join_make_asof(tn_planner *p, tn_relation **place, const tn_asof *asof) {
    tn_relation *join = *place;
    const tn_join_kind kind = join->join;
    join->asof = asof;
    join->join = TN_JOIN_MARK;
    TN_TRY(project_origin(p, join->inputs[1], &join->tie_breaker));
    if (kind == TN_JOIN_LEFT)
        return TN_OK;
    const tn_expr *test = tn_join_inequalities(p, join).items[0].sides[1];
    if (!test || test->kind != TN_EXPR_COLUMN) {
        TN_TRY(tn_relation_wrap(p, TN_RELATION_COMPUTE, &join->inputs[1]));
        TN_TRY(tn_expr_literal(&p->builder, tn_value_of_boolean(true), &test));
        TN_TRY(tn_compute_add(p, join->inputs[1], test, "matched", &test));
    }
    TN_TRY(tn_planner_call(p, &test, "is null", test));
    if (kind != TN_JOIN_ANTI)
        TN_TRY(tn_planner_call(p, &test, "not", test));
    return tn_relation_filter(p, place, test);
}
