/* Lowering: the logical plan becomes a physical one, from the scans up. A flow is the operator that
 * gives a relation's rows, with the place of each of the query's columns in them. */
#pragma once

#include "plan/physical/operators.h"
#include "plan/query/relation.h"

typedef struct tn_key_chain tn_key_chain;

typedef struct tn_flow {
    const tn_operator *op;
    size_t *columns; /* the query's number for each column of a batch, or TN_NO_COLUMN */
    size_t width;
    const tn_key_chain *chain; /* the join that the rows come straight from, if any */
} tn_flow;

/* By the query's column numbers. */
typedef struct tn_column_set {
    bool *has;
} tn_column_set;

/* A set that starts as a copy of `from`, which may be NULL. */
TN_MUST_USE tn_status tn_column_set_init(tn_planner *p, tn_column_set *set,
                                         const tn_column_set *from);
void tn_column_set_add(tn_column_set *set, const tn_exprs *uses);

/* The flow has each `wanted` column that the relation gives, and maybe others. */
TN_MUST_USE tn_status tn_lower(tn_planner *p, const tn_relation *relation,
                               const tn_column_set *wanted, tn_flow *flow);

/* The same for the columns that these expressions use. */
TN_MUST_USE tn_status tn_lower_for(tn_planner *p, const tn_relation *relation, const tn_exprs *uses,
                                   tn_flow *flow);

TN_MUST_USE tn_status tn_lower_join(tn_planner *p, const tn_relation *join,
                                    const tn_column_set *wanted, tn_flow *flow);
TN_MUST_USE tn_status tn_lower_group(tn_planner *p, const tn_relation *group,
                                     const tn_column_set *wanted, tn_flow *flow);
TN_MUST_USE tn_status tn_lower_order(tn_planner *p, const tn_relation *order,
                                     const tn_column_set *wanted, tn_flow *flow);

/* Names the flow's next column. NULL stands for one that nothing will ask for. */
TN_MUST_USE tn_status tn_flow_name_next(tn_planner *p, tn_flow *flow, const tn_expr *column);

/* Appends the flow's columns that are `wanted`. */
TN_MUST_USE tn_status tn_flow_list(tn_planner *p, const tn_flow *flow, const tn_column_set *wanted,
                                   tn_exprs *columns);

/* Rewrites the column numbers in the expressions as positions in the flow's batches. */
TN_MUST_USE tn_status tn_flow_compile(tn_planner *p, const tn_flow *flow, const tn_exprs *exprs,
                                      const tn_expr ***compiled);

/* Projects the flow to these values, in this order. */
TN_MUST_USE tn_status tn_flow_select(tn_planner *p, tn_flow *flow, const tn_exprs *values);

/* Ensures that the flow has these values at some positions. It adds no operator if they are all
 * columns. */
TN_MUST_USE tn_status tn_flow_provide(tn_planner *p, tn_flow *flow, const tn_exprs *values,
                                      size_t **positions);

/* Filters the flow by all the tests, and projects it to the `wanted` columns. */
TN_MUST_USE tn_status tn_flow_filter(tn_planner *p, tn_flow *flow, const tn_exprs *tests,
                                     const tn_column_set *wanted);

/* Ends the flow for a shuffle: the `kept` values, then the key. Sets the parts' columns. */
TN_MUST_USE tn_status tn_flow_key(tn_planner *p, tn_flow *flow, const tn_exprs *kept,
                                  const tn_exprs *key, tn_key_part *parts);

/* The part of a key that groups by this value. */
TN_MUST_USE tn_status tn_grouping_part(tn_planner *p, const tn_expr *value, bool is_exact,
                                       tn_key_part *part);
