/* Values and rows as bytes, for memory and for spill files alike.
 *
 * A value starts with a byte that has its kind, which is all of a NULL. For a scalar, the top three
 * bits of that byte give the width of its word. The scale follows if the kind has one, and then the
 * low bytes of the word. For the others, a byte of size follows, and then the bytes. A long value,
 * or one with a reading, has LONG there, then the size in four bytes and that of the reading in
 * two. So a row needs no schema, and a fault can stand in any column. */
#pragma once

#include "data/key/native.h"

enum { TN_PACKED_LONG = 255, TN_PACKED_KIND_BITS = 5 };
_Static_assert(TN_ANY < 1 << TN_PACKED_KIND_BITS, "a kind must leave room for a width");

/* The bytes before the word of a scalar. */
static inline size_t tn_packed_head_size(tn_kind kind) {
    const unsigned scaled =
        1 << TN_DECIMAL | 1 << TN_TIME | 1 << TN_TIMESTAMP | 1 << TN_LOCAL_TIMESTAMP;
    return 1 + (scaled >> kind & 1);
}

/* Those bytes, for a tn_scalar_tag. */
static inline uint16_t tn_packed_head(uint32_t tag, size_t width) {
    return (uint16_t)(tag | (width - 1) << TN_PACKED_KIND_BITS);
}

static inline size_t tn_packed_width(uint8_t first_byte) {
    return (size_t)(first_byte >> TN_PACKED_KIND_BITS) + 1;
}

static inline bool tn_value_packs_long(const tn_value *value) {
    return (tn_load64(&value->size) & 0xffff0000ffffffff) >= TN_PACKED_LONG;
}

static inline size_t tn_value_packed_size(const tn_value *value) {
    if (tn_kind_has_bytes(value->kind))
        return TN_UNLIKELY(tn_value_packs_long(value)) ? 8 + tn_value_extent(value)
                                                       : 2 + (size_t)value->size;
    return value->kind == TN_NULL
               ? 1
               : tn_packed_head_size(value->kind) + tn_word_width(value->integer);
}

/* Returns the end, and may overwrite up to TN_SLACK bytes past it. */
static inline char *tn_value_pack(char *out, const tn_value *from) {
    const tn_value value = *from;
    out[0] = (char)value.kind;
    if (!tn_kind_has_bytes(value.kind)) {
        if (value.kind == TN_NULL)
            return out + 1;
        const size_t width = tn_word_width(value.integer);
        memcpy(out, &(uint16_t){tn_packed_head(tn_scalar_tag(&value), width)}, 2);
        out += tn_packed_head_size(value.kind);
        memcpy(out, &value.integer, 8);
        return out + width;
    }
    if (TN_UNLIKELY(tn_value_packs_long(from))) {
        out[1] = (char)TN_PACKED_LONG;
        out = mempcpy(mempcpy(out + 2, &from->size, 4), &from->scale, 2);
        return mempcpy(out, from->data, tn_value_extent(from));
    }
    out[1] = (char)value.size;
    return tn_copy_padded(out + 2, value.data, value.size);
}

/* Returns the end. The value points into the packed bytes. */
static inline const char *tn_value_unpack(const char *in, tn_value *to) {
    const tn_kind kind = (uint8_t)in[0] % (1 << TN_PACKED_KIND_BITS);
    const uint32_t size = (uint8_t)in[1];
    if (!tn_kind_has_bytes(kind)) {
        if (kind == TN_NULL) {
            *to = (tn_value){0};
            return in + 1;
        }
        const size_t head = tn_packed_head_size(kind), width = tn_packed_width((uint8_t)in[0]);
        *to = tn_scalar_of(kind | (head == 2 ? size << 8 : 0), tn_word_load(in + head, width));
        return in + head + width;
    }
    in += 2;
    if (TN_UNLIKELY(size == TN_PACKED_LONG)) {
        *to = (tn_value){.data = in + 6, .kind = kind};
        memcpy(&to->size, in, 4);
        memcpy(&to->scale, in + 4, 2);
        return to->data + tn_value_extent(to);
    }
    *to = tn_value_of_bytes(kind, (tn_bytes){in, size});
    return in + size;
}

/* A row's key code is the size of its key, or TN_KEYLESS plus the tag of a native key or of NULL.
 * Most integer keys are small: their code is TN_SMALL_KEY plus the key, and they take no bytes. */
#define TN_KEYLESS 0x80000000U
#define TN_SMALL_KEY (TN_KEYLESS + 0x10000)

static inline uint32_t tn_native_key_code(uint32_t tag, int64_t word) {
    const bool is_small = tag == TN_INTEGER && (uint64_t)word <= UINT32_MAX - TN_SMALL_KEY;
    return is_small ? TN_SMALL_KEY + (uint32_t)word : TN_KEYLESS | tag;
}

static inline uint32_t tn_key_code(const tn_value *key) {
    return tn_key_is_native(key) ? tn_native_key_code(tn_scalar_tag(key), key->integer) : key->size;
}

/* The bytes that a key takes in a row. */
static inline size_t tn_key_code_size(uint32_t code) {
    return code < TN_KEYLESS ? code : code == TN_KEYLESS || code >= TN_SMALL_KEY ? 0 : 8;
}

/* What a row holds of a key. The view may be of `key` itself, and is good for padded reads of up to
 * 16 bytes. */
static inline tn_bytes tn_key_bytes(const tn_value *key) {
    if (tn_key_is_native(key))
        return (tn_bytes){(const char *)&key->integer, tn_key_code_size(tn_key_code(key))};
    return tn_value_bytes(key);
}

/* A row of a shuffle. Rows lie end to end, each at a multiple of 8. */
typedef struct tn_row {
    union {
        uint64_t hash;          /* of the key */
        _Atomic uintptr_t link; /* for the hash table that has taken the row over */
    };
    uint32_t size; /* with this header and the padding */
    uint32_t key_code;
    char bytes[]; /* the key, then the packed values */
} tn_row;

/* Some rows, end to end. */
typedef struct tn_rows {
    tn_row *first, *end;
} tn_rows;

static inline tn_row *tn_row_after(const tn_row *row) {
    return (tn_row *)((const char *)row + row->size);
}

/* That of no kind, if the key is bytes. */
static inline uint32_t tn_row_tag(const tn_row *row) {
    return row->key_code >= TN_SMALL_KEY ? TN_INTEGER : row->key_code - TN_KEYLESS;
}

/* REQUIRES: the row has a native key. */
static inline int64_t tn_row_word(const tn_row *row) {
    return row->key_code >= TN_SMALL_KEY ? row->key_code - TN_SMALL_KEY
                                         : (int64_t)tn_load64(row->bytes);
}

static inline tn_value tn_row_key(const tn_row *row) {
    if (row->key_code < TN_KEYLESS)
        return tn_value_of_bytes(TN_BINARY, (tn_bytes){row->bytes, row->key_code});
    return tn_scalar_of(tn_row_tag(row), row->key_code == TN_KEYLESS ? 0 : tn_row_word(row));
}

static inline const char *tn_row_values(const tn_row *row) {
    return row->bytes + tn_key_code_size(row->key_code);
}
