/* A context and an arena for each test, which fails if it leaves memory charged. */
#pragma once

#include "base/arena.h"

static tn_context cx;
static tn_arena arena;

static int set_up(void **state) {
    (void)state;
    tn_context_init(&cx, TN_LEAST_MEMORY);
    tn_arena_init(&arena, &cx);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    tn_arena_release(&arena);
    tn_context_release(&cx);
    return cx.allocated != 0;
}
