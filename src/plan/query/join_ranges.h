/* Finds the inequalities by which a join can search its build rows, and not try every pair. */
#pragma once

#include "plan/query/key_chain.h"

/* `sides[0] < sides[1]`, or the like. The first is of the join's left input. */
typedef struct tn_inequality {
    const tn_expr *test, *sides[2];
    bool is_right_above, is_strict;
} tn_inequality;

typedef struct tn_inequalities {
    tn_inequality items[2];
    size_t count;
} tn_inequalities;

/* Whether it is `<`, `<=`, `>` or `>=`. */
bool tn_is_inequality(const tn_expr *test);

bool tn_inequality_between(const tn_planner *p, const tn_relation *join, const tn_expr *test,
                           tn_inequality *inequality);

/* Whether the join could search by this test, were it among its conditions. */
bool tn_join_may_search_by(const tn_planner *p, const tn_relation *join, const tn_expr *test);

/* Lets an inner join search by a test that may fault, and that is therefore made above it. The join
 * gets a copy that passes the faults on. Does nothing if it could not search by the test. */
TN_MUST_USE tn_status tn_join_add_search(tn_planner *p, tn_relation *join, const tn_expr *test);

/* The one or two that the join should use, if any. */
tn_inequalities tn_join_inequalities(const tn_planner *p, const tn_relation *join);

/* Whether the test is `later - earlier <= constant`, of the sides of an as-of join's inequality. If
 * the closest row fails that, so do all the others. */
bool tn_is_tolerance(const tn_inequality *asof, const tn_expr *test);

/* Makes `*join`, a left, inner, semi or anti join with one inequality, an as-of join. That is a
 * mark join which gives each left row the closest right row that passes; other conditions then test
 * that pair. All but a left join get a filter above them. `asof` is borrowed. */
TN_MUST_USE tn_status tn_join_make_asof(tn_planner *p, tn_relation **join, const tn_asof *asof);
