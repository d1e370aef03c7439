/* Cardinality feedback, as in progressive optimisation (Markl and others, 2004). If a build side
 * proves far larger than both its estimate and the probe side, early in a run, the run starts again
 * with that side as the probe side. Only speed depends on it.
 *
 * A join is known by its place in the order of lowering. The first two calls are about the one that
 * will be added to the planner's list next. */
#pragma once

#include "plan/query/lowered_joins.h"

/* The side that an earlier run found too large to build, or TN_LARGEST_SIDE. */
size_t tn_feedback_probe_side(const tn_planner *p);

/* Watches the build sides that could change places. The chain's operator must have been made. */
TN_MUST_USE tn_status tn_feedback_watch(tn_planner *p, const tn_key_chain *chain,
                                        tn_join_chain *physical);

/* A plan also tells the next which common subqueries not to spool; see shared.h. Each is known by
 * its text, which is borrowed. */
TN_MUST_USE tn_status tn_feedback_add_inlined(tn_arena *arena, tn_bytes text,
                                              tn_plan_options *options);
bool tn_feedback_inlines(const tn_planner *p, tn_bytes text);
bool tn_feedback_inlines_any(const tn_planner *p);
