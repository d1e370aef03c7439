/* Cardinality estimation, by the rules of System R (Selinger et al., 1979): predicates on different
 * columns are independent, and of two key columns the one with fewer values is contained in the
 * other. The rule on libm in format/statistics.h holds for all that uses these numbers. */
#pragma once

#include "format/statistics.h"
#include "plan/query/relation.h"

/* Reads the statistics of the scans in the tree, or only guesses them if no decision needs them.
 * Call it once, after predicate pushdown and before anything below. */
TN_MUST_USE tn_status tn_gather_statistics(tn_planner *p, tn_relation *root);

/* Sets the estimate of each relation in the tree that has none. */
void tn_estimate_tree(const tn_planner *p, tn_relation *relation);

/* Sets the estimate of one relation anew, from those of its inputs. */
void tn_estimate_relation(const tn_planner *p, tn_relation *relation);

/* What is expected of an expression's values among the rows of a relation. */
typedef struct tn_value_estimate {
    double distinct;
    double domain;     /* the distinct values before predicates on other columns dropped any */
    double table_rows; /* of the table or the group that the values come from */
    double bytes;
    double least_domain;                    /* as `least_distinct` in tn_column_statistics */
    const tn_column_statistics *statistics; /* if it is a stored column; or NULL */
} tn_value_estimate;

tn_value_estimate tn_estimate_value(const tn_planner *p, const tn_relation *relation,
                                    const tn_expr *value);

/* The distinct combinations of these values among the rows of a relation. */
double tn_estimate_groups(const tn_planner *p, const tn_relation *relation, const tn_exprs *values);

/* The bytes of the relation's rows if they hold just these values, or TN_UNKNOWN_SIZE. */
uint64_t tn_estimate_bytes(const tn_planner *p, const tn_relation *relation,
                           const tn_exprs *values);

/* Where the distinct count is uncertain, assumes that the value is a foreign key to `other`. */
void tn_estimate_as_foreign_key(tn_value_estimate *value, const tn_value_estimate *other);

/* The reciprocal of an equality's selectivity. Updates `*a` to describe the values that match. */
double tn_estimate_equality(tn_value_estimate *a, tn_value_estimate b);

/* The same for a key of several parts, given the product and the largest of the parts' results. The
 * parts of a key are seldom independent, so the sizes of the two tables bound it. */
double tn_estimate_composite_key(double product, double largest, double rows_a, double rows_b);

/* The rows that a join gives for each row of its left input. */
double tn_estimate_fan_out(const tn_planner *p, const tn_relation *join);

/* selectivity.c: the share of the relation's rows that pass all the tests. For a join's conditions,
 * pass the join. */
double tn_selectivity(const tn_planner *p, const tn_relation *relation, const tn_exprs *tests);

/* The same for those of the tests that read nothing but this column. */
double tn_selectivity_on(const tn_planner *p, const tn_relation *relation, const tn_exprs *tests,
                         const tn_expr *column, tn_value_estimate estimate);

/* The value beneath any conversions. */
const tn_expr *tn_unconverted(const tn_expr *value);
