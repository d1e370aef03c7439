#pragma once

#include "plan/query/relation.h"

/* The rows of a query: for each name, a value in terms of the relation's columns. */
typedef struct tn_result {
    tn_relation *relation;
    tn_schema names;
    tn_exprs values;
    bool spans_lone_columns; /* a field is copied as it is written, even without a neighbour */
} tn_result;

TN_MUST_USE static inline tn_status tn_result_add(tn_planner *p, const char *name,
                                                  const tn_expr *value, tn_result *result) {
    TN_TRY(tn_exprs_add(p, &result->values, value));
    return tn_schema_add(&result->names, p->arena, (tn_column){.name = name});
}

/* Replaces the first part with the UNION ALL of all the parts, which have the same number of
 * columns. */
TN_MUST_USE tn_status tn_unite(tn_planner *p, tn_result *parts, size_t count);

/* Starts an empty plan, which lives as long as `arena`. */
TN_MUST_USE tn_status tn_planner_init(tn_planner *p, tn_arena *arena,
                                      const tn_plan_options *options);

/* Rewrites the result's relations, and lowers them to the physical plan. */
TN_MUST_USE tn_status tn_planner_finish(tn_planner *p, tn_result *result);

/* A result, and where to write it. */
typedef struct tn_store {
    tn_result result;
    tn_output_options output;
} tn_store;

/* The same for a plan with one output or more, in place of the one in its options. The results may
 * have work in common through shared.h, and no other relation. */
TN_MUST_USE tn_status tn_planner_finish_stores(tn_planner *p, tn_store *stores, size_t count);
