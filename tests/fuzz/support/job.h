/* Runs a function of a text in a context of its own. */
#pragma once

#include "base/arena.h"
#include "fuzz.h"

/* Also requires that nothing leaks, and that a failure was recorded. The text has a NUL after it.
 */
static void run_job(tn_status (*job)(tn_arena *arena, tn_bytes text), const uint8_t *data,
                    size_t size) {
    tn_context cx;
    tn_arena arena;
    tn_context_init(&cx, TN_LEAST_MEMORY);
    tn_arena_init(&arena, &cx);
    const char *copy = tn_arena_copy(&arena, (tn_bytes){size ? (const char *)data : "", size});
    REQUIRE(copy);
    const tn_status status = job(&arena, (tn_bytes){copy, size});
    tn_arena_release(&arena);
    REQUIRE(cx.allocated == 0 && (status == TN_OK) == (tn_check(&cx) == TN_OK));
    tn_context_release(&cx);
}
