/* Window functions in the logical plan. A window is a TN_RELATION_ORDER that has calls, and adds a
 * column for each. Calls share a window, and so a sort, where they can. */
#pragma once

#include "plan/query/relation.h"

typedef struct tn_bound_request {
    tn_bound_kind kind;
    const tn_expr *offset, *unit; /* `unit` is that of an INTERVAL, or NULL */
} tn_bound_request;

/* A call as a front end asks for it. The expressions that do not apply are NULL. */
typedef struct tn_window_request {
    const char *name; /* for --explain and messages */
    tn_window_function function;
    const tn_expr *value, *count, *default_value; /* as in tn_window_call_def */
    bool ignores_nulls;
    tn_sort_keys own_order; /* inside a call that is not an aggregate */

    /* An aggregate's value, in terms of the slots of a group that is in no plan. */
    const tn_expr *aggregate;
    const tn_relation *group;

    tn_exprs partition;
    tn_sort_keys order;
    tn_frame_unit unit;
    tn_bound_request bounds[2];
    tn_exclusion exclusion;
} tn_window_request;

/* Windows that all have the same rows. */
typedef struct tn_windows {
    tn_relation **items;
    size_t count;
} tn_windows;

/* Adds the call to one of the `windows`, or else to a new one on top of `*rows`. */
TN_MUST_USE tn_status tn_window_plan(tn_planner *p, const tn_window_request *request,
                                     tn_windows *windows, tn_relation **rows,
                                     const tn_expr **column);

/* Adds a ranking to a TN_RELATION_ORDER, or finds it there. */
TN_MUST_USE tn_status tn_window_add_rank(tn_planner *p, tn_relation *window, tn_ranking ranking,
                                         const tn_expr **column);

/* Whether all its calls are rankings, which a top-N leaves as they are. */
bool tn_window_only_ranks(const tn_relation *window);

/* Whether its results can depend on the order in which rows that tie arrive. */
bool tn_window_call_distinguishes_peers(const tn_planned_call *call);

/* Column `i` of the call becomes column `places[i]`. */
TN_MUST_USE tn_status tn_window_call_renumber(tn_planner *p, tn_window_call_def *def,
                                              const size_t *places);
