/* Arenas: allocations that share a lifetime, and are freed together. An object lives in the arena
 * of the plan, pipeline, file or batch that needs it, and what it holds besides memory is let go by
 * a deferred call. So there are few `free` functions, and a half-built object needs no special
 * care. One thread at a time may use an arena. */
#pragma once

#include <stdarg.h>

#include "base/memory.h"

typedef struct tn_arena {
    tn_context *cx;
    char *next, *end;
    size_t held; /* bytes of the blocks in use */
    struct tn_arena_block *blocks, *spare_blocks;
    struct tn_deferred *deferred;
} tn_arena;

/* Points `target` at `count` zeroed items, or returns TN_FAILED from the calling function. */
#define TN_NEW(target, arena, count)                                                               \
    do {                                                                                           \
        (target) = tn_arena_zeroed(arena, count, sizeof *(target));                                \
        if (!(target))                                                                             \
            return TN_FAILED;                                                                      \
    } while (0)

/* Appends to an array that began as NULL with a count of 0, or returns TN_FAILED. The array may
 * move. */
#define TN_APPEND(arena, array, count, ...)                                                        \
    do {                                                                                           \
        void *grown_ = tn_arena_grow(arena, array, count, sizeof *(array));                        \
        if (!grown_)                                                                               \
            return TN_FAILED;                                                                      \
        (array) = grown_;                                                                          \
        (array)[count] = (__VA_ARGS__);                                                            \
        (count)++;                                                                                 \
    } while (0)

void tn_arena_init(tn_arena *arena, tn_context *cx);

/* Makes the deferred calls, newest first, and frees everything. The arena can be used again. */
void tn_arena_release(tn_arena *arena);

/* The same, but keeps ordinary blocks for reuse. */
void tn_arena_reset(tn_arena *arena);

/* Calls `release(object)` when the arena is reset or released, or right now if this fails. */
TN_MUST_USE tn_status tn_arena_defer(tn_arena *arena, void (*release)(void *), void *object);

/* The calls below give NULL with the failure recorded. */

/* An arena that can be reset on its own, and is released with its parent. */
TN_MUST_USE tn_arena *tn_arena_child(tn_arena *parent);

TN_MUST_USE void *tn_arena_zeroed(tn_arena *arena, size_t count, size_t size);
TN_MUST_USE void *tn_arena_grow(tn_arena *arena, void *array, size_t count, size_t size);

/* Copies with a terminating NUL. */
TN_MUST_USE char *tn_arena_copy(tn_arena *arena, tn_bytes bytes);
TN_MUST_USE TN_PRINTF(2) char *tn_arena_printf(tn_arena *arena, const char *format, ...);
TN_MUST_USE char *tn_arena_vprintf(tn_arena *arena, const char *format, va_list arguments);

TN_MUST_USE void *tn_arena_refill(tn_arena *arena, size_t size);

/* Not zeroed, and aligned to 8. */
TN_MUST_USE static inline void *tn_arena_alloc(tn_arena *arena, size_t size) {
    if (TN_UNLIKELY(size >= (uintptr_t)arena->end - (uintptr_t)arena->next))
        return tn_arena_refill(arena, size);
    void *memory = arena->next;
    arena->next += tn_round_up(size, 8);
    return memory;
}
