/* Keys in Avro's order. A sort key is bytes that sort as the key does, and that are no prefix of
 * another key's; then the key in Avro's encoding; then the size of that. The encoding is made
 * afresh, so equal keys have equal bytes throughout, but for the fields that the order ignores. */
#include <math.h>

#include "api/avro/state.h"

typedef uint32_t trailer;

typedef struct {
    tn_avro_in *in;
    tn_buffer *ordered, *encoded;
} key_maker;

static bool put(key_maker *k, const tn_avro_node *node);

/* A byte for the sign and the size, then as few bytes as will do. */
static void put_ordered_long(tn_buffer *out, int64_t number) {
    uint64_t magnitude = (uint64_t)(number < 0 ? ~number : number);
    size_t size = magnitude ? 8 - (size_t)__builtin_clzll(magnitude) / 8 : 0;
    uint64_t big_endian = __builtin_bswap64((uint64_t)number);
    tn_buffer_put(out, (char)(number < 0 ? 0x7f - size : 0x80 + size));
    tn_buffer_append(out, (const char *)&big_endian + 8 - size, size);
}

static bool put_number(key_maker *k, int64_t number) {
    put_ordered_long(k->ordered, number);
    tn_avro_put_long(k->encoded, number);
    return true;
}

/* -0.0 is 0.0, and every NaN is one value, after the numbers. */
static bool put_real(key_maker *k, const tn_avro_node *node) {
    double real;
    if (!tn_avro_take_real(k->in, node, &real))
        return false;
    real = isnan(real) ? NAN : real + 0.0;
    int64_t bits = (int64_t)tn_load64(&real);
    put_ordered_long(k->ordered, bits < 0 ? bits ^ INT64_MAX : bits);
    tn_avro_put_real(k->encoded, node->kind, real);
    return true;
}

/* A zero byte becomes 00 FF, and the end is 00 00. */
static bool put_bytes(key_maker *k, const tn_avro_node *node) {
    tn_bytes bytes;
    if (!tn_avro_take_bytes(k->in, node, &bytes))
        return false;
    if (node->kind != TN_AVRO_FIXED)
        tn_avro_put_long(k->encoded, (int64_t)bytes.size);
    tn_buffer_append(k->encoded, bytes.data, bytes.size);
    for (const char *zero; (zero = memchr(bytes.data, '\0', bytes.size));) {
        size_t size = (size_t)(zero - bytes.data) + 1;
        tn_buffer_append(k->ordered, bytes.data, size);
        tn_buffer_put(k->ordered, '\xff');
        bytes = tn_bytes_after(bytes, size);
    }
    tn_buffer_append(k->ordered, bytes.data, bytes.size);
    tn_buffer_append(k->ordered, "\0", 2);
    return true;
}

static bool put_field(key_maker *k, const tn_avro_field *field) {
    const char *written = k->in->at;
    size_t start = k->ordered->size;
    if (field->order == TN_AVRO_IGNORED) {
        bool is_sound = tn_avro_skip(k->in, field->node);
        tn_buffer_append(k->encoded, written, (size_t)(k->in->at - written));
        return is_sound;
    }
    if (!put(k, field->node))
        return false;
    for (size_t i = start; field->order == TN_AVRO_DESCENDING && i < k->ordered->size; i++)
        k->ordered->data[i] = (char)~k->ordered->data[i];
    return true;
}

static bool put_fields(key_maker *k, const tn_avro_node *node) {
    for (size_t i = 0; i < node->count; i++)
        if (!put_field(k, &node->fields[i]))
            return tn_avro_blame(k->in, node->fields[i].name);
    return true;
}

/* Each item becomes a block of its own, whatever blocks it came in. */
static bool put_items(key_maker *k, const tn_avro_node *node) {
    for (size_t count; tn_avro_take_count(k->in, node, &count);) {
        if (!count)
            return put_number(k, 0);
        for (; count; count--)
            if (!put_number(k, 1) || !put(k, node->items))
                return false;
    }
    return false;
}

static bool put(key_maker *k, const tn_avro_node *node) {
    tn_avro_in *in = k->in;
    int64_t number;
    size_t index;
    switch (node->kind) {
    case TN_AVRO_NULL: return true;
    case TN_AVRO_BOOLEAN:
        if (!tn_avro_take_integer(in, node, &number))
            return false;
        tn_buffer_put(k->ordered, (char)number);
        tn_buffer_put(k->encoded, (char)number);
        return true;
    case TN_AVRO_INT:
    case TN_AVRO_LONG: return tn_avro_take_integer(in, node, &number) && put_number(k, number);
    case TN_AVRO_FLOAT:
    case TN_AVRO_DOUBLE: return put_real(k, node);
    case TN_AVRO_ENUM: return tn_avro_take_index(in, node, &index) && put_number(k, (int64_t)index);
    case TN_AVRO_UNION:
        return tn_avro_take_index(in, node, &index) && put_number(k, (int64_t)index) &&
               put(k, node->branches[index]);
    case TN_AVRO_RECORD: return tn_avro_enter(in, node) && put_fields(k, node) && tn_avro_leave(in);
    case TN_AVRO_ARRAY: return tn_avro_enter(in, node) && put_items(k, node) && tn_avro_leave(in);
    default: return put_bytes(k, node);
    }
}

bool tn_avro_put_sort_key(tn_avro_in *in, const tn_avro_node *node, tn_buffer *spare,
                          tn_buffer *out) {
    spare->size = 0;
    if (!put(&(key_maker){in, out, spare}, node))
        return false;
    trailer size = (trailer)spare->size;
    tn_buffer_append(out, tn_buffer_view(spare).data, size);
    tn_buffer_append(out, &size, sizeof size);
    return tn_check(out->cx) == TN_OK;
}

bool tn_avro_split_sort_key(tn_bytes sort_key, tn_bytes *ordered, tn_bytes *encoded) {
    trailer size;
    *ordered = *encoded = sort_key;
    if (sort_key.size < sizeof size)
        return false;
    sort_key.size -= sizeof size;
    memcpy(&size, sort_key.data + sort_key.size, sizeof size);
    if (size > sort_key.size)
        return false;
    ordered->size = sort_key.size - size;
    *encoded = tn_bytes_after(sort_key, ordered->size);
    return true;
}

tn_status tn_avro_check_key(tn_arena *arena, const tn_avro_node *node, bool *ignores) {
    const tn_avro_node **found = NULL;
    size_t count = 0;
    TN_APPEND(arena, found, count, node);
    for (size_t at = 0; at < count; at++) {
        size_t earlier = 0;
        for (node = found[at]; found[earlier] != node;)
            earlier++;
        if (earlier < at)
            continue;
        if (node->kind == TN_AVRO_MAP)
            return tn_invalid(arena->cx, "an Avro map has no order, so a key can hold one only in "
                                         "a field with \"order\": \"ignore\"");
        if (node->items)
            TN_APPEND(arena, found, count, node->items);
        for (size_t i = 0; node->branches && i < node->count; i++)
            TN_APPEND(arena, found, count, node->branches[i]);
        for (size_t i = 0; node->fields && i < node->count; i++) {
            *ignores |= node->fields[i].order == TN_AVRO_IGNORED;
            if (node->fields[i].order != TN_AVRO_IGNORED)
                TN_APPEND(arena, found, count, node->fields[i].node);
        }
    }
    return TN_OK;
}
