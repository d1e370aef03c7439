/* Finds the conditions that a fuzzy join's index can answer (ops/join/fuzzy_index.h). */
#pragma once

#include "ops/fuzzy.h"
#include "plan/query/key_chain.h"

typedef struct tn_fuzzy_test {
    const tn_expr *texts[2]; /* the left input's, then the right's */
    tn_fuzzy fuzzy;
    bool is_exact; /* it accepts all the pairs that the index finds */
} tn_fuzzy_test;

/* Whether the test bounds the `levenshtein` or the `similarity` of a text of each input. */
bool tn_fuzzy_between(const tn_planner *p, const tn_relation *join, const tn_expr *test,
                      tn_fuzzy_test *found);

/* Whether the test, as a condition of this inner join, would make it a fuzzy or an any-of join.
 * Such a test belongs in the join even if it may fault, as a key does. */
bool tn_spares_pairs(const tn_planner *p, const tn_relation *join, const tn_expr *test);

/* Whether it is a fuzzy or an any-of join, which shares no operator with another join. */
bool tn_join_stands_alone(const tn_planner *p, const tn_relation *join);

/* For lowering. If the chain is one fuzzy join, has `physical` search by its condition, and sets
 * `texts` to the value that each side must give. Otherwise leaves them NULL. */
TN_MUST_USE tn_status tn_plan_fuzzy_search(tn_planner *p, const tn_key_chain *chain,
                                           tn_join_chain *physical, const tn_expr *texts[2]);
