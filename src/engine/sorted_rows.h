/* Packs rows into the sorter's values, and unpacks them into batches again. */
#pragma once

#include "base/buffer.h"
#include "engine/row.h"
#include "engine/stage.h"

/* Appends the `kept` columns of a row. */
TN_MUST_USE static inline tn_status tn_pack_row(tn_buffer *out, const tn_batch *batch, size_t row,
                                                const size_t *kept, size_t kept_count) {
    size_t size = 0;
    for (size_t c = 0; c < kept_count; c++)
        size += tn_value_packed_size(&batch->columns[kept[c]].cells[row]);
    char *to = tn_buffer_room(out, size);
    if (!to)
        return TN_FAILED;
    for (size_t c = 0; c < kept_count; c++)
        to = tn_value_pack(to, &batch->columns[kept[c]].cells[row]);
    out->size += size;
    return TN_OK;
}

typedef struct tn_unpacker {
    tn_local_state *out; /* the caller sets it */

    tn_batch batch; /* the rest is the unpacker's own */
    size_t capacity;
    tn_buffer store; /* copies of what the batch points at; it never moves */
} tn_unpacker;

TN_MUST_USE tn_status tn_unpacker_init(tn_unpacker *unpacker, tn_worker *worker, size_t width);

/* Takes one packed row or more, which are padded, and need not outlast the call. */
TN_MUST_USE tn_status tn_unpacker_add(tn_unpacker *unpacker, tn_bytes rows);

TN_MUST_USE tn_status tn_unpacker_flush(tn_unpacker *unpacker);

/* Morsels are counted anew in each pipeline, so it is the pipeline that must be a row's tag. */
static inline uint16_t tn_pipeline_tag(const tn_worker *worker) {
    return (uint16_t)tn_min(worker->run->pipelines, UINT16_MAX);
}
