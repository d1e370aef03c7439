/* A field's default, from its JSON to Avro's binary encoding. */
#include <jansson.h>
#include <math.h>
#include <utf8proc.h>

#include "format/avro/resolve.h"

/* A default can draw on its fields' defaults, so a short one can stand for a vast value. */
enum { MOST_STEPS = 1 << 18 };

typedef struct {
    size_t depth, *steps;
} effort;

static bool put_json(tn_buffer *out, const tn_avro_node *node, const json_t *json, effort spent);

static tn_bytes text_of(const json_t *json) {
    return (tn_bytes){json_string_value(json), json_string_length(json)};
}

/* Bytes are written as the characters U+0000 to U+00FF. */
static bool put_bytes(tn_buffer *out, const tn_avro_node *node, tn_bytes text) {
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++)
        size += (text.data[i] & 0xc0) != 0x80;
    if (node->kind == TN_AVRO_BYTES)
        tn_avro_put_long(out, (int64_t)size);
    while (text.size) {
        int32_t character;
        ssize_t used = utf8proc_iterate((const uint8_t *)text.data, (ssize_t)text.size, &character);
        if (used < 0 || character > UINT8_MAX)
            return false;
        tn_buffer_put(out, (char)character);
        text = tn_bytes_after(text, (size_t)used);
    }
    return node->kind == TN_AVRO_BYTES || size == node->count;
}

/* JSON has no spelling for these three, so Avro's libraries write them as strings. */
static bool put_real(tn_buffer *out, const tn_avro_node *node, const json_t *json) {
    double value = json_number_value(json);
    const char *word = json_is_string(json) ? json_string_value(json) : "";
    if (strcmp(word, "NaN") == 0)
        value = NAN;
    else if (strcmp(word + (*word == '-'), "Infinity") == 0)
        value = *word == '-' ? -INFINITY : INFINITY;
    else if (!json_is_number(json))
        return false;
    tn_avro_put_real(out, node->kind, value);
    return true;
}

static bool put_record(tn_buffer *out, const tn_avro_node *node, const json_t *json, effort spent) {
    for (size_t i = 0; i < node->count; i++) {
        const tn_avro_field *field = &node->fields[i];
        const json_t *value = json_object_get(json, field->name);
        if (!put_json(out, field->node, value ? value : json_object_get(field->json, "default"),
                      spent))
            return false;
    }
    return true;
}

static bool put_items(tn_buffer *out, const tn_avro_node *node, const json_t *json, effort spent) {
    size_t count = json_array_size(json) + json_object_size(json);
    if (count)
        tn_avro_put_long(out, (int64_t)count);
    for (size_t i = 0; i < json_array_size(json); i++)
        if (!put_json(out, node->items, json_array_get(json, i), spent))
            return false;
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)json, key, value) {
        tn_avro_put_sized(out, tn_bytes_of(key));
        if (!put_json(out, node->items, value, spent))
            return false;
    }
    tn_avro_put_long(out, 0);
    return true;
}

/* The default belongs to the first branch that it fits. */
static bool put_branch(tn_buffer *out, const tn_avro_node *node, const json_t *json, effort spent) {
    for (size_t i = 0, start = out->size; i < node->count; i++, out->size = start) {
        tn_avro_put_long(out, (int64_t)i);
        if (put_json(out, node->branches[i], json, spent))
            return true;
    }
    return false;
}

static bool put_json(tn_buffer *out, const tn_avro_node *node, const json_t *json, effort spent) {
    if (!json || spent.depth > TN_MOST_DEPTH || ++*spent.steps > MOST_STEPS ||
        tn_check(out->cx) != TN_OK)
        return false;
    effort inner = {spent.depth + 1, spent.steps};
    int64_t integer = json_integer_value(json);
    switch (node->kind) {
    case TN_AVRO_NULL: return json_is_null(json);
    case TN_AVRO_BOOLEAN: tn_buffer_put(out, json_is_true(json)); return json_is_boolean(json);
    case TN_AVRO_INT:
    case TN_AVRO_LONG:
        tn_avro_put_long(out, integer);
        return json_is_integer(json) && (node->kind == TN_AVRO_LONG || integer == (int32_t)integer);
    case TN_AVRO_FLOAT:
    case TN_AVRO_DOUBLE: return put_real(out, node, json);
    case TN_AVRO_BYTES:
    case TN_AVRO_FIXED: return json_is_string(json) && put_bytes(out, node, text_of(json));
    case TN_AVRO_STRING: tn_avro_put_sized(out, text_of(json)); return json_is_string(json);
    case TN_AVRO_ENUM:
        integer = (int64_t)tn_avro_find_symbol(node, text_of(json));
        tn_avro_put_long(out, integer);
        return json_is_string(json) && integer >= 0;
    case TN_AVRO_RECORD: return json_is_object(json) && put_record(out, node, json, inner);
    case TN_AVRO_ARRAY: return json_is_array(json) && put_items(out, node, json, inner);
    case TN_AVRO_MAP: return json_is_object(json) && put_items(out, node, json, inner);
    default: return put_branch(out, node, json, spent);
    }
}

bool tn_avro_put_default(tn_buffer *out, const tn_avro_field *field) {
    size_t steps = 0;
    return put_json(out, field->node, json_object_get(field->json, "default"), (effort){0, &steps});
}
