/* Values as JSON. */
#pragma once

#include "base/buffer.h"
#include "data/value.h"

static inline void tn_put_padded(tn_buffer *out, tn_bytes text) {
    char *room = tn_buffer_room(out, text.size);
    if (room)
        out->size += (size_t)(tn_copy_padded(room, text.data, text.size) - room);
}

/* Appends any value but a span or a fault. False if it is text that is not UTF-8. */
TN_MUST_USE bool tn_json_put_value(tn_buffer *out, const tn_value *value);
