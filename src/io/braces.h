#pragma once

#include "base/arena.h"

typedef struct tn_patterns {
    const char **items;
    size_t count;
} tn_patterns;

/* The patterns that a glob's braces stand for, as in a shell: `{a,b}.csv` is `a.csv` and `b.csv`.
 */
TN_MUST_USE tn_status tn_expand_braces(tn_arena *arena, const char *glob, tn_patterns *patterns);
