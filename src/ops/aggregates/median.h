/* The state of median: all of a group's doubles, one after another. */
#pragma once

#include "ops/aggregates.h"

/* The state of one double. */
TN_MUST_USE tn_status tn_expr_double_bytes(tn_builder *b, const tn_expr *real,
                                           const tn_expr **expr);

TN_MUST_USE tn_status tn_expr_median(tn_builder *b, const tn_expr *state, const tn_expr **expr);
