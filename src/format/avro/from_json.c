/* Encodes the JSON that decode.c writes as Avro again. */
#include "data/json/nested.h"
#include "format/avro/shape.h"
#include "format/avro/wire.h"

static unsigned sort_of(const tn_value *json) {
    switch (json->kind) {
    case TN_NULL: return TN_AS_NULL;
    case TN_JSON_BOOLEAN: return TN_AS_BOOLEAN;
    case TN_JSON_NUMBER: return TN_AS_NUMBER;
    case TN_NESTED: return *json->data == '[' ? TN_AS_ARRAY : TN_AS_OBJECT;
    default: return TN_AS_STRING;
    }
}

static bool put_base64(tn_bytes text, tn_buffer *out) {
    static const char letters[64] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    while (text.size && text.data[text.size - 1] == '=')
        text.size--;
    tn_avro_put_long(out, (int64_t)(text.size * 3 / 4));
    for (size_t i = 0, bits = 0; i < text.size; i++) {
        const char *letter = memchr(letters, text.data[i], sizeof letters);
        if (!letter)
            return false;
        bits = bits << 6 | (size_t)(letter - letters);
        if (i % 4)
            tn_buffer_put(out, (char)(bits >> (6 - 2 * (i % 4))));
    }
    return true;
}

static bool put_fields(const tn_avro_node *node, tn_bytes parts, tn_arena *scratch,
                       tn_buffer *out) {
    for (size_t i = 0; i < node->count; i++) {
        tn_value name, value;
        if (tn_json_take(&parts, scratch, &name) != TN_OK ||
            tn_json_take(&parts, scratch, &value) != TN_OK ||
            !tn_bytes_equal(tn_value_bytes(&name), tn_bytes_of(node->fields[i].name)) ||
            !tn_avro_put_shaped(node->fields[i].node, &value, scratch, out))
            return false;
    }
    return !parts.size;
}

/* The count comes before the items, which move to make room for it. */
static bool put_items(const tn_avro_node *node, tn_bytes parts, tn_arena *scratch, tn_buffer *out) {
    size_t start = out->size;
    int64_t count = 0;
    for (tn_value part; parts.size; count++) {
        if (node->kind == TN_AVRO_MAP) {
            if (tn_json_take(&parts, scratch, &part) != TN_OK)
                return false;
            tn_avro_put_sized(out, tn_value_bytes(&part));
        }
        if (tn_json_take(&parts, scratch, &part) != TN_OK ||
            !tn_avro_put_shaped(node->items, &part, scratch, out))
            return false;
    }
    char head[TN_AVRO_LONG_SIZE];
    size_t size = count ? (size_t)(tn_avro_poke_long(head, count) - head) : 0;
    if (!tn_buffer_room(out, size))
        return false;
    memmove(out->data + start + size, out->data + start, out->size - start);
    memcpy(out->data + start, head, size);
    out->size += size;
    tn_avro_put_long(out, 0);
    return true;
}

bool tn_avro_put_shaped(const tn_avro_node *node, const tn_value *json, tn_arena *scratch,
                        tn_buffer *out) {
    unsigned sort = sort_of(json);
    for (size_t i = 0; node->kind == TN_AVRO_UNION && i < node->count; i++) {
        if (tn_avro_json_sorts(node->branches[i]) & sort) {
            tn_avro_put_long(out, (int64_t)i);
            node = node->branches[i];
        }
    }
    if (node->kind == TN_AVRO_UNION || !(tn_avro_json_sorts(node) & sort))
        return false;
    if (json->kind == TN_NESTED) {
        tn_bytes parts = {json->data + 1, json->size - 2};
        return (node->items ? put_items : put_fields)(node, parts, scratch, out);
    }
    if (node->type.kind == TN_BINARY)
        return put_base64(tn_value_bytes(json), out);
    return sort == TN_AS_NULL || tn_avro_put_scalar(node, json, scratch, out);
}
