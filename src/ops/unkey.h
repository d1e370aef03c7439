#pragma once

#include "data/key.h"
#include "engine/stage.h"

/* Takes batches of `width` columns and a key. Passes on those columns, then the values of the
 * key's parts that are `wanted`; see tn_keys_decode. Borrows both arrays. */
TN_MUST_USE tn_status tn_unkey_stage_new(tn_arena *arena, size_t width, const tn_key_part *parts,
                                         const bool *wanted, size_t part_count, tn_stage **stage);
