#include "format/parquet/bloom.h"

#include <xxhash.h>

#include "format/predicate.h"

enum { BLOCK_SIZE = 32, MOST_HEADER = 256, MOST_PLAIN = 16 };

tn_status tn_parquet_bloom_open(tn_parquet_bloom *bloom, const tn_parquet_place *place,
                                tn_parquet_extent extent, tn_buffer *scratch) {
    const uint64_t rest = place->file->data_end - tn_min(extent.offset, place->file->data_end);
    const tn_parquet_extent header = {extent.offset, tn_min(MOST_HEADER, rest)};
    TN_TRY(tn_parquet_read_extent(place, "Bloom filter", header, scratch));
    tn_thrift_input in = tn_thrift_view(tn_buffer_view(scratch));
    const uint64_t size = tn_parquet_parse_bloom_header(&in);
    const uint64_t header_size = (uint64_t)((const char *)in.at - scratch->data);
    if (in.is_broken || size % BLOCK_SIZE || header_size + size > rest ||
        (size && extent.size && extent.size != header_size + size))
        return tn_parquet_fail(place, "the Bloom filter is corrupt");
    *bloom = (tn_parquet_bloom){extent.offset + header_size, size / BLOCK_SIZE};
    return TN_OK;
}

/* Text that is not a UUID equals no value, so any bytes will do for it. */
static void parse_uuid(tn_bytes text, uint8_t *bytes) {
    memset(bytes, 0, MOST_PLAIN);
    for (size_t i = 0, digits = 0; i < text.size && digits < 2 * MOST_PLAIN; i++) {
        const uint8_t c = (uint8_t)text.data[i];
        if (c != '-') {
            bytes[digits / 2] = (uint8_t)(bytes[digits / 2] << 4 | ((c & 15) + (c >> 6) * 9));
            digits++;
        }
    }
}

/* The bytes that the PLAIN encoding has for a cell of the leaf's type, without a length. They have
 * NULL data if a writer might have stored it in more than one way. */
static tn_bytes encode(const tn_parquet_leaf *leaf, const tn_value *value, uint8_t *room) {
    const float narrow = (float)value->real;
    switch (leaf->conversion) {
    case TN_PARQUET_FROM_WORD:
    case TN_PARQUET_FROM_INT32:
    case TN_PARQUET_FROM_UINT32:
    case TN_PARQUET_FROM_UINT64: return tn_bytes_at(&value->integer, leaf->width);
    case TN_PARQUET_FROM_FLOAT: return tn_bytes_at(memcpy(room, &narrow, 4), 4);
    case TN_PARQUET_FROM_BYTES: return tn_value_bytes(value);
    case TN_PARQUET_FROM_UUID:
        parse_uuid(tn_value_bytes(value), room);
        return tn_bytes_at(room, MOST_PLAIN);
    case TN_PARQUET_FROM_DECIMAL:
        if (leaf->element->physical == TN_PARQUET_BYTE_ARRAY || leaf->width > MOST_PLAIN)
            return TN_NOTHING;
        for (size_t i = 0; i < leaf->width; i++)
            room[leaf->width - 1 - i] = (uint8_t)(value->integer >> tn_min(8 * i, 63));
        return tn_bytes_at(room, leaf->width);
    default: return TN_NOTHING;
    }
}

tn_status tn_parquet_bloom_test(const tn_parquet_bloom *bloom, const tn_parquet_place *place,
                                const tn_value *value, tn_buffer *scratch, bool *may_contain) {
    static const uint32_t salts[8] = {0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
                                      0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31};
    tn_value typed;
    uint8_t room[MOST_PLAIN];
    if (!bloom->block_count || !tn_value_in_type(value, place->leaf->type, &typed))
        return TN_OK;
    const tn_bytes plain = encode(place->leaf, &typed, room);
    if (!plain.data)
        return TN_OK;
    const uint64_t hash = XXH64(plain.data, plain.size, 0);
    const uint64_t block = (hash >> 32) * bloom->block_count >> 32;
    const tn_parquet_extent extent = {bloom->offset + block * BLOCK_SIZE, BLOCK_SIZE};
    TN_TRY(tn_parquet_read_extent(place, "Bloom filter", extent, scratch));
    for (size_t i = 0; i < TN_COUNT(salts); i++)
        *may_contain &= tn_load64(scratch->data + 4 * i) >> ((uint32_t)hash * salts[i] >> 27) & 1;
    return TN_OK;
}
