/* A growable byte buffer, charged to the memory budget.
 *
 * An append that cannot allocate adds nothing and fails the run, so a string of appends needs only
 * one tn_check after it. */
#pragma once

#include "base/arena.h"

typedef struct tn_buffer {
    tn_context *cx;
    char *data;
    size_t size, capacity;
} tn_buffer;

void tn_buffer_init(tn_buffer *buffer, tn_context *cx);

/* Leaves the buffer empty, and fit to use again. */
void tn_buffer_release(tn_buffer *buffer);

/* Initialises a buffer that is released with `arena`, which it must not die before. */
TN_MUST_USE tn_status tn_buffer_init_in(tn_buffer *buffer, tn_arena *arena);

TN_MUST_USE char *tn_buffer_grow(tn_buffer *buffer, size_t more);

/* Room for `more` bytes after the present ones, or NULL. The caller adds what it used to `size`. */
TN_MUST_USE static inline char *tn_buffer_room(tn_buffer *buffer, size_t more) {
    if (TN_UNLIKELY(!buffer->data || more > buffer->capacity - buffer->size))
        return tn_buffer_grow(buffer, more);
    return buffer->data + buffer->size;
}

/* Empties the buffer, and gives it room for `capacity` bytes that the caller will overwrite. */
TN_MUST_USE tn_status tn_buffer_renew(tn_buffer *buffer, size_t capacity);

void tn_buffer_append(tn_buffer *buffer, const void *data, size_t size);
void tn_buffer_put(tn_buffer *buffer, char byte);

/* Leaves a NUL after the text, outside `size`. */
TN_PRINTF(2) void tn_buffer_printf(tn_buffer *buffer, const char *format, ...);

static inline tn_bytes tn_buffer_view(const tn_buffer *buffer) {
    return (tn_bytes){buffer->data ? buffer->data : "", buffer->size};
}
