/* The stage that appends each row's encoded key, as joins and groupings need. */
#pragma once

#include "data/key.h"
#include "engine/stage.h"

/* Passes on the `kept` columns, then the row's key. Borrows both arrays. */
TN_MUST_USE tn_status tn_key_stage_new(tn_arena *arena, const size_t *kept, size_t kept_count,
                                       const tn_key_part *parts, size_t part_count,
                                       tn_stage **stage);
