/* --audit and --min-match: runs the queries of plan/audit.h, and reports their findings. */
#pragma once

#include <jansson.h>

#include "plan/audit.h"

typedef struct tn_audit {
    tn_arena *arena;
    bool is_asked;         /* --audit */
    const char *min_match; /* as typed; may be NULL */
    uint64_t least_rate;   /* that, in parts per billion */

    /* The caller sets these before tn_audit_run. */
    bool wants_near_misses;  /* even if they are not asked for, and `min_match` is met */
    bool explains_shortfall; /* it wants them if `min_match` is not met */
    tn_status (*launch)(void *host, tn_plan *counting); /* tn_plan_launch, showing progress */
    void *host;

    tn_audited_join *joins;
    size_t count;
    bool falls_short; /* of `min_match` */
} tn_audit;

/* Call before planning with `options`. `*audit` is NULL if neither option was given. */
TN_MUST_USE tn_status tn_audit_new(tn_arena *arena, bool is_asked, const char *min_match,
                                   tn_plan_options *options, tn_audit **audit);

/* Audits each join of the plan, which has not run, and fails if `min_match` is not met. In a
 * cluster's task that works for the audit, it does that work and sets `*is_done`. */
TN_MUST_USE tn_status tn_audit_run(tn_audit *audit, const tn_plan *plan, bool *is_done);

/* Appends the report, in lines of `width` cells, or of a default width if that is 0. With
 * `is_for_join`, it advises the options of `join` in place of SQL. */
void tn_audit_describe(const tn_audit *audit, size_t width, bool is_for_join, tn_buffer *out);

/* The `joins` of --stats. */
json_t *tn_audit_json(const tn_audit *audit);

/* A side's match rate, rounded down so that only a whole match shows as 100%. */
tn_shown tn_show_match_rate(const tn_audited_side *side);
