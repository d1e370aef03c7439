#include "data/batch.h"

tn_status tn_batch_init(tn_batch *batch, tn_arena *arena, size_t width, size_t capacity) {
    *batch = (tn_batch){.width = width};
    TN_NEW(batch->columns, arena, width);
    for (size_t c = 0; capacity && c < width; c++)
        TN_NEW(batch->columns[c], arena, capacity);
    return TN_OK;
}

void tn_batch_gather(tn_batch *to, const tn_batch *from, const uint16_t *rows, size_t count) {
    for (size_t c = 0; c < from->width; c++) {
        const tn_value *source = from->columns[c];
        tn_value *target = to->columns[c];
        for (size_t i = 0; i < count; i++)
            target[i] = source[rows[i]];
    }
    to->rows = count;
}

tn_status tn_value_keep(tn_value *value, tn_arena *arena) {
    if (!tn_kind_has_bytes(value->kind))
        return TN_OK;
    char *copy = tn_arena_alloc(arena, value->size);
    if (!copy)
        return TN_FAILED;
    value->data = memcpy(copy, value->data, value->size);
    return TN_OK;
}
