/* The state of string_agg: a run of entries, each a text and the key that it is sorted by. */
#pragma once

#include "ops/aggregates.h"

/* One row's entry, or NULL where `text` is. */
TN_MUST_USE tn_status tn_expr_entry(tn_builder *b, const tn_expr *text,
                                    const tn_aggregate_call *call, const tn_expr **expr);

/* The texts of the entries, in order, with `separator` between them. */
TN_MUST_USE tn_status tn_expr_join_entries(tn_builder *b, const tn_expr *entries,
                                           const tn_expr *separator, const tn_expr **expr);
