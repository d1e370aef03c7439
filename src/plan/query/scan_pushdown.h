/* What the planner tells a scan: the filters to evaluate before other columns are decoded, and for
 * columnar files the predicates to test against zone maps and the fields of structs that are used.
 */
#pragma once

#include "plan/query/relation.h"

/* Makes the pushdown for a scan that reads these projected columns, from the scan's `conditions`.
 * It is NULL if the dataset can make no use of one. */
TN_MUST_USE tn_status tn_scan_pushdown(tn_planner *p, const tn_relation *scan,
                                       const tn_scan_column *projection, size_t projected_count,
                                       const tn_pushdown **pushdown);

/* Sets the `fields` of each projected column whose struct is only ever used through some of them.
 * `values` are the query's results. Run it after the rewrites. */
TN_MUST_USE tn_status tn_project_fields(tn_planner *p, const tn_relation *relation,
                                        const tn_exprs *values);

/* For the files of this module. */

/* A predicate that is true wherever `test` is true or a fault. It lives as long as `arena`. */
TN_MUST_USE tn_status tn_predicate_of(tn_planner *p, tn_arena *arena, const tn_dataset *dataset,
                                      const tn_expr *test, tn_predicate *predicate);

/* If `expr` takes a field of a struct by a constant name, its number; otherwise TN_NO_FIELD. */
size_t tn_struct_field_of(const tn_expr *expr);
