/* Keys and values as the sorter holds them. It sorts by bytes, so where the job wants another order
 * it gets a key that is encoded to sort so, and the real key travels in front of the value. */
#pragma once

#include "engine/sort/record.h"
#include "stream/spec.h"

typedef struct tn_record_packer {
    const tn_stream_spec *spec;
    tn_buffer scratch;
} tn_record_packer;

static inline bool tn_stream_encodes_keys(const tn_stream_spec *spec) {
    return spec->comparator.count || spec->aggregates;
}

size_t tn_stream_partition(tn_record_packer *packer, tn_bytes key);

/* Replaces a key and a value with the sorter's, which are valid until the packer's next call. */
TN_MUST_USE tn_status tn_stream_pack(tn_record_packer *packer, tn_bytes *key, tn_bytes *value);

static inline tn_sort_record tn_stream_unpack(const tn_stream_spec *spec, tn_sort_record record) {
    if (tn_stream_encodes_keys(spec)) {
        uint32_t size;
        memcpy(&size, record.value.data, sizeof size);
        record.key = (tn_bytes){record.value.data + sizeof size, size};
        record.value = tn_bytes_after(record.value, sizeof size + size);
    }
    return record;
}
