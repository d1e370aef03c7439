/* Expressions laid out as a list of steps, each after those that it needs, and no two alike. A
 * program is read-only, and each thread runs it with an evaluator of its own. */
#pragma once

#include "ops/compute.h"

typedef struct tn_program tn_program;

TN_MUST_USE tn_status tn_program_new(tn_arena *arena, const tn_expr *const *exprs, size_t count,
                                     const tn_program **program);

TN_MUST_USE tn_status tn_program_open(const tn_program *program, tn_arena *arena, size_t most_rows,
                                      tn_evaluator **evaluator);
