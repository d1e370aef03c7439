/* --audit: how well each join of a plan matches, and why the other rows do not.
 *
 * Each join is counted by a query of its own. The front end binds the user's text again, and before
 * any rewrite the result is replaced by one that counts that join's two sides. So the counts are
 * those of the join as written, the user's own plan does not change, and the audit spills, restarts
 * and runs on a cluster as any query does. */
#pragma once

#include "ops/functions/near_keys.h"
#include "plan/plan.h"

enum { TN_AUDIT_EXAMPLES = 3 };

/* A row is one of the last three. An unmatched row may also have a tn_difference. */
enum { TN_MATCHED = TN_DIFFERENCE_COUNT, TN_UNMATCHED, TN_NULL_KEY, TN_OUTCOME_COUNT };

/* Stands for a NULL in a key. It is long, so that no real key is a near miss of it. */
#define TN_AUDIT_NULL_PART "\x01\x02\x03\x04"

/* The texts are keys as in near_keys.h, cut short if they are long. */
typedef struct tn_audit_example {
    const char *key;     /* NULL if there is no example */
    const char *nearest; /* of a near miss: the key that the other side has */
    uint64_t weight;     /* the partners of a matched row, or else the rows with this key */
} tn_audit_example;

typedef struct tn_audit_tally {
    uint64_t rows;
    tn_audit_example examples[TN_AUDIT_EXAMPLES]; /* the heaviest first, then by key */
} tn_audit_tally;

typedef struct tn_audited_side {
    const char *name;
    const char *key; /* as in SQL, if it is one text; or else NULL */
    uint64_t rows;
    tn_audit_tally tallies[TN_OUTCOME_COUNT];
} tn_audited_side;

typedef struct tn_audited_join {
    const char *condition; /* empty for a cross join */
    const char *obstacle;  /* why it was not counted, or NULL */
    bool has_near_misses;  /* they were looked for */
    tn_audited_side sides[2];
} tn_audited_join;

typedef struct tn_audit_query {
    tn_arena *arena; /* for the texts of `join` */
    size_t number;   /* of the join to count. A join comes after those in its sides */
    bool skips_near_misses;

    size_t join_count;    /* set by planning */
    tn_audited_join join; /* set by planning, and completed by the run */
} tn_audit_query;

/* Plans the query for one join of `plan`, which has been made with `pipe_copies`. There is nothing
 * to run if `join_count` is then 0, or the join has an obstacle. */
TN_MUST_USE tn_status tn_audit_plan_new(tn_arena *arena, const tn_plan *plan, tn_audit_query *query,
                                        tn_plan **audit);

/* For the planner, when its options have an `audit_query`: replaces the bound result. */
struct tn_planner;
struct tn_result;
TN_MUST_USE tn_status tn_audit_replace_result(struct tn_planner *p, struct tn_result *result);
