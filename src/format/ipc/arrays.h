/* Builds ArrowArrays from ranges of a message's rows. A slice of a large batch is one range, and a
 * dictionary with deltas is several.
 *
 * Every length and offset is checked against the buffers before it is followed, and the result is
 * compact: its offsets start at 0, and its buffers are exactly as long as they imply. That is what
 * format/arrow/import.h asks of its caller. */
#pragma once

#include "format/ipc/body.h"

typedef struct tn_ipc_array {
    struct ArrowArray array;
    const tn_ipc_field *field;
    tn_buffer buffers[3];
    const void *pointers[4];
    int64_t data_size; /* of a view array's one data buffer */
    struct tn_ipc_array *children;
} tn_ipc_array;

/* An empty one, which lives as long as `arena`. For each dictionary within it, it makes an array
 * and puts that in `dictionaries`, under its number. */
TN_MUST_USE tn_status tn_ipc_array_init(tn_ipc_array *array, tn_arena *arena,
                                        const tn_ipc_field *field, tn_ipc_array **dictionaries);

/* Drops the rows, but not those of its dictionaries. */
void tn_ipc_array_clear(tn_ipc_array *array, bool frees_memory);

typedef struct tn_ipc_loader {
    tn_ipc_body *body;
    uint64_t room; /* about the bytes that may still be added */
    bool is_full;  /* they did not suffice, so the arrays must be cleared */
} tn_ipc_loader;

/* REQUIRES: tn_arrow_column_check accepts the array's column. */
TN_MUST_USE tn_status tn_ipc_array_append(tn_ipc_loader *loader, tn_ipc_array *array,
                                          uint64_t first, uint64_t count);
