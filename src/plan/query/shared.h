/* Common subqueries. A subquery that is named twice runs once, into a spool that every use reads,
 * if it has a join, ends in an aggregate or a window, or could give different rows in two runs. Any
 * other is planned twice, since its rows cost about as much to store as to make. */
#pragma once

#include "plan/query/flow.h"
#include "plan/query/query_plan.h"

/* If the result is such a subquery, makes it the first use of `*shared`. Otherwise that is NULL.
 * `text` identifies the subquery when the statement is planned again. It may be empty. */
TN_MUST_USE tn_status tn_share_if_useful(tn_planner *p, tn_bytes text, tn_result *result,
                                         tn_shared **shared);

/* The same for any result. */
TN_MUST_USE tn_status tn_share(tn_planner *p, tn_result *result, tn_shared **shared);

/* Whether the tree has a join outside its shared subqueries. */
bool tn_has_unshared_join(const tn_relation *relation);

/* Notes that, without the spool, a runtime filter on this use would leave the share `kept` of the
 * `groups` that the subquery aggregates. */
TN_MUST_USE tn_status tn_shared_note_filter(tn_planner *p, const tn_relation *use, double groups,
                                            double kept);

/* Once the plan is finished, looks for spools that are expected to cost more than they save: those
 * of a join that multiplies its rows, and those that keep runtime filters out of an aggregate. If
 * there are any, the front end should plan again with `*options`, which this updates. */
TN_MUST_USE tn_status tn_reconsider_spools(tn_planner *p, tn_plan_options *options,
                                           bool *should_replan);

/* Gives the same rows, in columns of their own. */
TN_MUST_USE tn_status tn_shared_use(tn_planner *p, tn_shared *shared, tn_result *result);

/* Whether it draws random numbers. */
bool tn_shared_is_random(const tn_shared *shared);

/* The first use of each shared subquery in the tree, before those of the subqueries that it uses.
 */
TN_MUST_USE tn_status tn_shared_list(tn_planner *p, tn_relation *root, tn_relation ***firsts,
                                     size_t *count);

/* A front end or a rewrite may discard a part of the plan. A first use in it becomes the input of a
 * later one beneath `relation`, so that the rewrites reach it. */
TN_MUST_USE tn_status tn_adopt_first_uses(tn_planner *p, const tn_relation *root,
                                          tn_relation *relation);

/* Inlines each subquery that was used only once. Run it before the other rewrites. */
void tn_inline_single_uses(tn_relation **relation);

TN_MUST_USE tn_status tn_lower_shared(tn_planner *p, const tn_relation *use,
                                      const tn_column_set *wanted, tn_flow *flow);

/* As tn_reads_working_table, for the subquery. */
bool tn_shared_reads_working_table(tn_shared *shared, const tn_relation *recursion);

/* Lowers the subqueries themselves. Call it last, when the columns that they must give are known.
 * With a `recursion`, it takes only those that read its working table. */
TN_MUST_USE tn_status tn_lower_spools(tn_planner *p, const tn_relation *recursion);
