/* Mappers that rearrange columns. All borrow the arrays they are given. */
#pragma once

#include "data/key.h"
#include "engine/stage.h"

/* Passes on the `kept` columns, then the row's key. TN_NO_COLUMN among them gives a column of TRUE,
 * which shows after an outer join whether a row has this side. */
TN_MUST_USE tn_status tn_key_stage_new(tn_arena *arena, const size_t *kept, size_t kept_count,
                                       const tn_key_part *parts, size_t part_count,
                                       tn_stage **stage);

/* An output column: in each row, the first of these input columns that is not NULL. */
typedef struct tn_choice {
    const size_t *columns;
    size_t count;
    bool is_roll_call; /* it lists instead which of them are not NULL, as in `1+3` */
} tn_choice;

TN_MUST_USE tn_status tn_choice_stage_new(tn_arena *arena, const tn_choice *choices, size_t count,
                                          tn_stage **stage);
