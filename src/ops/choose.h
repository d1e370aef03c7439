/* The mapper that makes the output of `tenon join` from the join's columns. */
#pragma once

#include "engine/stage.h"

/* An output column: in each row, the first of these input columns that is not NULL. */
typedef struct tn_choice {
    const size_t *columns;
    size_t count;
    bool is_roll_call; /* it lists instead which of them are not NULL, as in `1+3` */
} tn_choice;

/* Borrows `choices`. */
TN_MUST_USE tn_status tn_choice_stage_new(tn_arena *arena, const tn_choice *choices, size_t count,
                                          tn_stage **stage);
