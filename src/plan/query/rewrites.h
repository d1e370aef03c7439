/* Rewrites of the logical plan. None changes a query's rows, and none makes it raise a fault that
 * it would not have raised as written. */
#pragma once

#include "plan/query/relation.h"

/* Predicate pushdown: moves each condition as near to the scans as its meaning allows, and prunes
 * partitions. */
TN_MUST_USE tn_status tn_push_down_filters(tn_planner *p, tn_relation **relation);

/* Pushes down a test that a filter above repeats, so that it need raise no fault. */
TN_MUST_USE tn_status tn_push_down_copy(tn_planner *p, tn_relation **relation, const tn_expr *test);

/* Filters each shared subquery by the OR of its uses' predicates. Run it after
 * tn_push_down_filters. */
TN_MUST_USE tn_status tn_push_down_shared_filters(tn_planner *p, tn_relation *root);

/* Drops the rows in which a test that may fault is false or NULL. `*verdict` is a new column, which
 * a filter further up must test in order to raise the fault. */
TN_MUST_USE tn_status tn_filter_without_raising(tn_planner *p, tn_relation **relation,
                                                const tn_expr *test, const tn_expr **verdict);

/* Adds the sides of an OR one by one. */
TN_MUST_USE tn_status tn_exprs_add_alternatives(tn_planner *p, tn_exprs *alternatives,
                                                const tn_expr *test);

/* Takes out of each OR the conjuncts that all its alternatives have, such as a join's key. */
TN_MUST_USE tn_status tn_factor_disjunctions(tn_planner *p, tn_relation *relation);

/* A predicate on the relation's columns alone that holds wherever `test` does, or NULL. */
TN_MUST_USE tn_status tn_implied_predicate(tn_planner *p, const tn_expr *test,
                                           const tn_relation *relation, const tn_expr **implied);

/* Beside a test such as `abs(a - b) <= c` that spans a join, adds the bounds on one side that it
 * implies, for the join to search by. Run it before predicate pushdown. */
TN_MUST_USE tn_status tn_derive_bands(tn_planner *p, tn_relation *relation);

/* Orders the joins by cost, and gives every relation its estimate. With hints, or without the
 * optimiser, it only avoids cross products. Run it after predicate pushdown. */
TN_MUST_USE tn_status tn_order_joins(tn_planner *p, tn_relation **relation);

/* Whether the test drops every row in which all its columns are NULL. */
TN_MUST_USE tn_status tn_rejects_nulls(tn_planner *p, const tn_expr *test, bool *rejects);

/* Drops the files whose folders fail the test, if that is about partition columns only. */
TN_MUST_USE tn_status tn_prune_partitions(tn_planner *p, tn_dataset *dataset, const tn_expr *test);

/* Turns a group with DISTINCT aggregates into two plain ones. */
TN_MUST_USE tn_status tn_split_distinct(tn_planner *p, tn_relation *group);

/* Eager aggregation: aggregates the large side of the joins beneath a group before they run, where
 * that is cheaper. */
TN_MUST_USE tn_status tn_aggregate_early(tn_planner *p, tn_relation *group);

/* Computes a sum or a count of all rows from the groups of another aggregate of the same rows. Run
 * it before decorrelation. */
TN_MUST_USE tn_status tn_derive_grand_totals(tn_planner *p, tn_relation **root);

/* Keeps a subquery from raising a fault in a row that the query around it drops. Run it before
 * predicate pushdown. */
TN_MUST_USE tn_status tn_defer_faults(tn_planner *p, tn_relation **relation);
