/* What the side inputs emit, held in memory and found by tag and key. */
#pragma once

#include "api/task.h"

/* Reads the side inputs and sets `execution->sides`, which lives as long as `arena`. It takes
 * what it needs of `*memory`, and leaves the rest there. */
TN_MUST_USE tn_status tn_side_table_load(tn_arena *arena, tn_execution *execution, size_t *memory);
