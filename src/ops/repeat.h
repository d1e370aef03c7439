#pragma once

#include "engine/stage.h"

/* Passes each row on `times` times: as its first `width` columns, then as the next, and so on. */
TN_MUST_USE tn_status tn_repeat_stage_new(tn_arena *arena, size_t width, size_t times,
                                          tn_stage **stage);
