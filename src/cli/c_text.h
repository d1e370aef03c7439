/* Escapes any text for use in C source. These give "" with the failure recorded. */
#pragma once

#include <jansson.h>

#include "base/arena.h"

TN_PRINTF(2) const char *tn_c_printf(tn_arena *arena, const char *format, ...);

/* An identifier like `wanted` that is not reserved, and not yet in `scope`, a JSON object. */
const char *tn_c_identifier(tn_arena *arena, json_t *scope, const char *wanted);

/* A string literal. */
const char *tn_c_string(tn_arena *arena, const char *text);

/* A comment on one line. */
const char *tn_c_comment(tn_arena *arena, const char *text);
