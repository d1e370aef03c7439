/* One thread's access to the nodes and buffers of a message. Only the ranges that are asked for are
 * read. A compressed buffer is expanded at its first use: in memory, or past the allowance in a
 * temporary file. */
#pragma once

#include "format/ipc/messages.h"
#include "format/ipc/schema.h"
#include "io/codecs.h"

typedef struct tn_ipc_buffer {
    tn_ipc_extent extent; /* in the body, or else in the temporary file */
    const char *data;     /* if it is in memory */
    bool is_compressed, is_spilled;
} tn_ipc_buffer;

typedef struct tn_ipc_body {
    tn_arena *arena, *message_arena;
    const char *name, *temp_dir;
    size_t memory;

    tn_ipc_message *message; /* shared */
    tn_ipc_node *nodes;
    size_t *first_buffers; /* for each node, and for the one after the last */
    tn_ipc_buffer *buffers;

    tn_compression compression;
    tn_coder *coder;
    tn_buffer stored;
    tn_file spill;
    uint64_t spilled;
} tn_ipc_body;

/* It lives as long as `arena`. */
TN_MUST_USE tn_status tn_ipc_body_init(tn_ipc_body *body, tn_arena *arena, const char *name,
                                       size_t memory, const char *temp_dir);

/* Turns to a message that holds `count` fields. Checks that it has the nodes and buffers that they
 * need, and that those lie within it. */
TN_MUST_USE tn_status tn_ipc_body_enter(tn_ipc_body *body, tn_ipc_message *message,
                                        const tn_ipc_field *fields, size_t count);
void tn_ipc_body_leave(tn_ipc_body *body);

static inline size_t tn_ipc_buffer_count(const tn_ipc_body *body, const tn_ipc_field *field) {
    return body->first_buffers[field->node + 1] - body->first_buffers[field->node];
}

/* REQUIRES: `index` is below that count. */
static inline tn_ipc_buffer *tn_ipc_buffer_of(const tn_ipc_body *body, const tn_ipc_field *field,
                                              size_t index) {
    return &body->buffers[body->first_buffers[field->node] + index];
}

/* Appends a range of a buffer's plain bytes. One that passes its end is an error. */
TN_MUST_USE tn_status tn_ipc_body_read(tn_ipc_body *body, tn_ipc_buffer *buffer, uint64_t offset,
                                       uint64_t size, tn_buffer *out);

/* Brings a buffer that is read in many small pieces into memory, if the allowance lets it. */
TN_MUST_USE tn_status tn_ipc_body_cache(tn_ipc_body *body, tn_ipc_buffer *buffer);
