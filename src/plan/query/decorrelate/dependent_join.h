/* What the parts of plan/query/decorrelate.h share. */
#pragma once

#include "plan/query/decorrelate.h"

/* The dependent join that is being removed. Its left input's columns are the outer columns. */
typedef struct tn_dependent_join {
    tn_planner *planner;
    tn_relation *join;
    tn_exprs outer; /* those that the right input uses */

    /* Set when the domain is first needed. */
    tn_shared *left;
    const tn_expr *identity; /* a further outer column, equal only where all the others are alike */
} tn_dependent_join;

/* Which rows of a rewritten relation belong to an outer row. At most one of the lists has items,
 * and with neither all rows do. */
typedef struct tn_correlation {
    tn_exprs tests; /* predicates that were pulled up. They still use outer columns */
    /* Or else the relation was joined with the domain. For each outer column, with the identity
     * first, this has the column of the relation that stands in for it. */
    tn_definitions stand_ins;
} tn_correlation;

/* ---- domain.c ---- */

bool tn_uses_outer(const tn_dependent_join *d, const tn_expr *expr);
bool tn_relation_uses_outer(const tn_dependent_join *d,
                            tn_relation *relation); /* not counting its inputs */

/* The correlation as predicates over the relation's columns and the outer ones. */
TN_MUST_USE tn_status tn_correlation_tests(tn_dependent_join *d, const tn_correlation *correlation,
                                           tn_exprs *tests);

/* Joins the domain, on the left, with `*relation` by its correlation, which becomes the new
 * domain's stand-ins. An inner join is left out if there are stand-ins already. */
TN_MUST_USE tn_status tn_join_domain(tn_dependent_join *d, tn_join_kind kind,
                                     tn_relation **relation, tn_correlation *correlation);

/* Puts the stand-ins in the place of outer columns: in one expression, in a relation's own, or in
 * all those of a tree. */
TN_MUST_USE tn_status tn_stand_in(tn_dependent_join *d, const tn_correlation *correlation,
                                  const tn_expr **expr);
TN_MUST_USE tn_status tn_stand_in_relation(tn_dependent_join *d, const tn_correlation *correlation,
                                           tn_relation *relation);
TN_MUST_USE tn_status tn_stand_in_tree(tn_dependent_join *d, const tn_correlation *correlation,
                                       tn_relation *tree);

/* ---- rules.c ---- */

/* Rewrites a part of the right input so that it uses no outer column. */
TN_MUST_USE tn_status tn_decorrelate_part(tn_dependent_join *d, tn_relation **relation,
                                          tn_correlation *correlation);

/* The same for a group, but one without keys gives no row for an outer row that has no input. */
TN_MUST_USE tn_status tn_decorrelate_group(tn_dependent_join *d, tn_relation *group,
                                           tn_correlation *correlation);
