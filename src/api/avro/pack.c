/* From a C object to Avro's encoding. */
#include <inttypes.h>

#include "api/avro/state.h"

static uint64_t load_unsigned(const char *at, size_t size) {
    uint64_t bits = 0;
    memcpy(&bits, at, size);
    return bits;
}

static int64_t load_signed(const char *at, size_t size) {
    unsigned spare = 64 - 8 * (unsigned)size;
    return (int64_t)(load_unsigned(at, size) << spare) >> spare;
}

static const char *load_pointer(const char *at) {
    const char *pointer;
    memcpy(&pointer, at, sizeof pointer);
    return pointer;
}

static uint64_t load_companion(const tn_avro_type *type, const char *object) {
    return load_unsigned(object + type->companion, type->companion_size);
}

static bool refuse_null(tn_avro_in *in) {
    return tn_avro_refuse(in, "it is NULL, and its type is not nullable");
}

static bool put_scalar(tn_avro_in *in, const tn_avro_type *type, const tn_avro_node *node,
                       const char *object, tn_buffer *out) {
    tn_avro_held value = {.bytes = {object, type->size}};
    tn_avro_kind kind = TN_AVRO_STRING;
    float narrow;
    switch (type->form) {
    case TN_C_NOTHING: kind = TN_AVRO_NULL; break;
    case TN_C_BOOL:
    case TN_C_UNSIGNED:
        kind = type->form == TN_C_BOOL ? TN_AVRO_BOOLEAN : TN_AVRO_LONG;
        value.integer = (int64_t)load_unsigned(object, type->size);
        if (value.integer < 0)
            return tn_avro_refuse(in, "%" PRIu64 " does not fit long", (uint64_t)value.integer);
        break;
    case TN_C_SIGNED:
        kind = TN_AVRO_LONG;
        value.integer = load_signed(object, type->size);
        break;
    case TN_C_REAL:
        kind = TN_AVRO_DOUBLE;
        memcpy(type->size == sizeof narrow ? (void *)&narrow : &value.real, object, type->size);
        if (type->size == sizeof narrow)
            value.real = narrow;
        break;
    case TN_C_BYTES: memcpy(&value.bytes, object, sizeof value.bytes); break;
    case TN_C_TEXT:
        if (!load_pointer(object))
            return refuse_null(in);
        value.bytes = tn_bytes_of(load_pointer(object));
        break;
    case TN_C_CHARS: value.bytes.size = strnlen(object, type->size); break;
    default: break;
    }
    return tn_avro_put_literal(in, kind, &value, node, out);
}

static bool put_index(tn_avro_in *in, const tn_avro_node *node, uint64_t index, tn_buffer *out) {
    tn_avro_put_long(out, (int64_t)index);
    return index < node->count ||
           tn_avro_refuse(in, "%" PRIu64 " is out of range for %s", index, tn_avro_show(node).text);
}

static bool put_members(tn_avro_in *in, const tn_avro_type *type, const tn_avro_node *node,
                        const char *object, tn_buffer *out) {
    for (size_t i = 0; i < node->count; i++) {
        const tn_avro_member *member = &type->members[i];
        if (!tn_avro_put_object(in, member->type, node->fields[i].node, object + member->offset,
                                out))
            return tn_avro_blame(in, node->fields[i].name);
    }
    return true;
}

static bool put_item(tn_avro_in *in, const tn_avro_type *type, const tn_avro_node *node,
                     const char *item, tn_buffer *out) {
    if (type->form == TN_C_LIST)
        return tn_avro_put_object(in, type->item, node->items, item, out);
    const tn_avro_member *pair = type->item->members;
    return put_scalar(in, pair[0].type, &tn_avro_map_key, item + pair[0].offset, out) &&
           tn_avro_put_object(in, pair[1].type, node->items, item + pair[1].offset, out);
}

static bool put_items(tn_avro_in *in, const tn_avro_type *type, const tn_avro_node *node,
                      const char *object, tn_buffer *out) {
    const char *items = load_pointer(object);
    uint64_t count = load_companion(type, object);
    if (count && !items)
        return tn_avro_refuse(in, "it is NULL, but its count is %" PRIu64, count);
    if (count)
        tn_avro_put_long(out, (int64_t)count);
    for (size_t i = 0; i < count; i++)
        if (!put_item(in, type, node, items + i * type->item_size, out))
            return false;
    tn_avro_put_long(out, 0);
    return true;
}

/* `item` is NULL if there is none. */
static bool put_nullable(tn_avro_in *in, const tn_avro_type *type, const tn_avro_node *node,
                         const char *item, tn_buffer *out) {
    size_t branch = (item != NULL) != (type->is_null_last != 0);
    tn_avro_put_long(out, (int64_t)branch);
    return !item || tn_avro_put_object(in, type->item, node->branches[branch], item, out);
}

static bool put_choice(tn_avro_in *in, const tn_avro_type *type, const tn_avro_node *node,
                       const char *object, tn_buffer *out) {
    if (!type->size)
        return tn_avro_refuse(in, "TN_AVRO_ONE_OF describes no C object: pack one of its branches");
    uint64_t index = load_companion(type, object);
    if (!put_index(in, node, index, out))
        return false;
    const tn_avro_type *branch = type->branches[index];
    object += type->offset;
    if (branch->form == TN_C_POINTER && !(object = load_pointer(object)))
        return refuse_null(in);
    return tn_avro_put_object(in, tn_avro_branch_type(branch), node->branches[index], object, out);
}

static bool put_datum(tn_avro_in *in, const tn_avro_node *node, const char *object,
                      tn_buffer *out) {
    tn_avro_held held = tn_avro_unwrap(*(const tn_avro_datum *)object);
    return tn_avro_put_held(in, &held, node, TN_AVRO_LOSSLESS, out);
}

bool tn_avro_put_object(tn_avro_in *in, const tn_avro_type *type, const tn_avro_node *node,
                        const char *object, tn_buffer *out) {
    switch (type->form) {
    case TN_C_DATUM: return put_datum(in, node, object, out);
    case TN_C_ENUM: return put_index(in, node, load_unsigned(object, type->size), out);
    case TN_C_STRUCT:
        return tn_avro_enter(in, node) && put_members(in, type, node, object, out) &&
               tn_avro_leave(in);
    case TN_C_OPTIONAL:
        return put_nullable(in, type, node, load_companion(type, object) ? object : NULL, out);
    case TN_C_POINTER: return put_nullable(in, type, node, load_pointer(object), out);
    case TN_C_LIST:
    case TN_C_DICTIONARY:
        return tn_avro_enter(in, node) && put_items(in, type, node, object, out) &&
               tn_avro_leave(in);
    case TN_C_CHOICE: return put_choice(in, type, node, object, out);
    default: return put_scalar(in, type, node, object, out);
    }
}
