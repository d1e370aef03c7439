#include "stream/records.h"

#include "stream/aggregate.h"

size_t tn_stream_partition(tn_record_packer *packer, tn_bytes key) {
    const tn_stream_spec *spec = packer->spec;
    if (spec->reduces == 1)
        return 0;
    uint32_t hash = spec->partitions_by_fields
                        ? tn_key_fields_hash(&spec->partitioner, key, &packer->scratch)
                        : tn_hash_as_text(key);
    return hash % (uint32_t)spec->reduces;
}

tn_status tn_stream_pack(tn_record_packer *packer, tn_bytes *key, tn_bytes *value) {
    const tn_stream_spec *spec = packer->spec;
    if (!tn_stream_encodes_keys(spec))
        return TN_OK;
    tn_buffer *out = &packer->scratch;
    out->size = 0;
    tn_key_fields_encode(&spec->comparator, *key, out);
    if (spec->aggregates) {
        tn_bytes item = tn_aggregate_item(*key, *value);
        tn_encode_delimited(*key, out);
        tn_buffer_append(out, item.data, item.size);
    }
    size_t encoded = out->size;
    uint32_t key_size = (uint32_t)key->size;
    tn_buffer_append(out, &key_size, sizeof key_size);
    tn_buffer_append(out, key->data, key->size);
    tn_buffer_append(out, value->data, value->size);
    *key = (tn_bytes){out->data, encoded};
    *value = tn_bytes_after(tn_buffer_view(out), encoded);
    return tn_check(out->cx);
}
