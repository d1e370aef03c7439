/* The checks that `tenon join` makes as it runs: --validate, and the counts of unmatched rows. */
#pragma once

#include "plan/physical/hash_join.h"

enum { TN_UNMATCHED_EXAMPLES = 3 };

/* The rows of one input that match in no other. */
typedef struct tn_unmatched {
    uint64_t rows;
    tn_shown examples[TN_UNMATCHED_EXAMPLES]; /* distinct keys, quoted and fit for a terminal */
    size_t example_count;
} tn_unmatched;

typedef struct tn_join_checks tn_join_checks;

/* `rule` is the argument of --validate, or NULL. The result lives as long as `arena`. */
TN_MUST_USE tn_status tn_join_checks_new(tn_arena *arena, const char *rule, bool counts_unmatched,
                                         tn_join_checks **checks);

/* Whether they include --validate, under which no side may be broadcast. */
bool tn_join_checks_validate(const tn_join_checks *checks);

/* Makes a chain report to the checks. Call it once the chain is arranged, and before its operator
 * is made. */
TN_MUST_USE tn_status tn_join_checks_attach(tn_join_checks *checks, tn_arena *arena,
                                            tn_join_chain *chain);

/* Whether they hold a memory reservation throughout the run. */
bool tn_join_checks_have_census(const tn_join_checks *checks);

/* Call these around the run of the plan. The second fails if the rule is broken. */
TN_MUST_USE tn_status tn_join_checks_start(tn_join_checks *checks, tn_run *run, tn_arena *arena);
TN_MUST_USE tn_status tn_join_checks_finish(tn_join_checks *checks);

/* Records this process's counts, or adds another's. */
void tn_join_checks_pool(tn_join_checks *checks, tn_journal *journal);

/* NULL if they were not counted. */
const tn_unmatched *tn_join_checks_unmatched(const tn_join_checks *checks, size_t side);
