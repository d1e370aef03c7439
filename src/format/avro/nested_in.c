/* Reads records, arrays and maps into vectors. */
#include "format/avro/decode.h"
#include "format/avro/nested.h"

typedef struct ancestor {
    const tn_avro_node *node;
    const struct ancestor *parent;
    size_t depth;
} ancestor;

static bool is_recursive(const ancestor *self) {
    for (const ancestor *above = self->parent; above; above = above->parent)
        if (above->node == self->node)
            return true;
    return false;
}

/* Leaves the kind TN_NESTED where there is no type. */
static tn_status describe(tn_arena *arena, const tn_avro_node *node, const ancestor *parent,
                          size_t *effort, tn_type_field *described) {
    described->is_required = node->kind != TN_AVRO_UNION && node->kind != TN_AVRO_NULL;
    node = tn_avro_nullable_of(node) ? tn_avro_nullable_of(node) : node;
    const ancestor self = {node, parent, parent ? parent->depth + 1 : 0};
    tn_type *type = &described->type;
    *type = (tn_type){.kind = TN_NESTED};
    if (!*effort || node->kind == TN_AVRO_UNION || node->type.scale > TN_MOST_DIGITS)
        return TN_OK;
    --*effort;
    if (node->type.kind != TN_NESTED) {
        *type = node->type;
        type->subtype = node->kind == TN_AVRO_INT && type->kind == TN_INTEGER ? TN_INT32 : TN_PLAIN;
        return TN_OK;
    }
    const bool is_map = node->kind == TN_AVRO_MAP;
    const size_t count = node->items ? 1U + is_map : node->count;
    if (!count || count > tn_min(*effort, TN_MOST_COLUMNS) || self.depth + 1 >= TN_MOST_DEPTH ||
        is_recursive(&self))
        return TN_OK;
    tn_type_field *fields;
    TN_NEW(fields, arena, count);
    fields[0] = (tn_type_field){.name = "key", .type.kind = TN_STRING, .is_required = true};
    for (size_t i = is_map; i < count; i++) {
        fields[i].name =
            node->items ? is_map ? "value" : "element" : tn_avro_column_name(&node->fields[i]);
        fields[i].struct_name = node->name;
        TN_TRY(describe(arena, node->items ? node->items : node->fields[i].node, &self, effort,
                        &fields[i]));
        if (fields[i].type.kind == TN_NESTED)
            return TN_OK;
    }
    tn_kind kind = is_map ? TN_MAP : node->items ? TN_LIST : TN_STRUCT;
    *type = (tn_type){.kind = kind, .field_count = (uint16_t)count, .fields = fields};
    return TN_OK;
}

tn_status tn_avro_column_type(tn_arena *arena, const tn_avro_node *node, size_t *effort,
                              tn_type *type) {
    tn_type_field column = {.type = node->type};
    if (node->type.kind == TN_NESTED)
        TN_TRY(describe(arena, node, NULL, effort, &column));
    *type = column.type;
    node = tn_avro_nullable_of(node) ? tn_avro_nullable_of(node) : node;
    if (node->kind == TN_AVRO_INT && type->kind == TN_INTEGER)
        type->subtype = TN_INT32;
    return TN_OK;
}

static bool decode_fields(tn_avro_in *in, const tn_avro_node *node,
                          const tn_field_projection *fields, tn_vector_builder *builder) {
    for (size_t i = 0; i < node->count; i++) {
        const tn_avro_node *own = node->fields[i].node;
        tn_vector_builder *child = &builder->children[i];
        if (fields && !fields[i].is_wanted
                ? !tn_avro_skip(in, own) || tn_vector_append_null(child) != TN_OK
                : !tn_avro_decode_into(in, own, fields ? fields[i].fields : NULL, child))
            return tn_avro_blame(in, node->fields[i].name);
    }
    return true;
}

/* An item of one byte takes a cell, so the limit on a record's bytes does not bound their memory.
 */
static bool has_room(tn_avro_in *in, const tn_arena *arena) {
    enum { MOST_GROWTH = 4 };
    if (arena->held <= TN_MIB || (arena->held - TN_MIB) / MOST_GROWTH <= tn_record_limit(arena->cx))
        return true;
    return tn_avro_refuse(in, "decoded, it is over the %s that --memory allows for a record",
                          tn_show_size(tn_record_limit(arena->cx)).text);
}

static bool decode_items(tn_avro_in *in, const tn_avro_node *node, tn_vector_builder *builder) {
    const bool is_map = node->kind == TN_AVRO_MAP;
    for (size_t count; tn_avro_take_count(in, node, &count);) {
        if (!count)
            return true;
        for (tn_bytes key; count; count--) {
            if (is_map &&
                (!tn_avro_take_string(in, &key) ||
                 tn_vector_append(builder->children, tn_value_of_bytes(TN_STRING, key)) != TN_OK))
                return false;
            if (!tn_avro_decode_into(in, node->items, NULL, &builder->children[is_map]) ||
                !has_room(in, builder->arena))
                return false;
        }
    }
    return false;
}

bool tn_avro_decode_into(tn_avro_in *in, const tn_avro_node *node,
                         const tn_field_projection *fields, tn_vector_builder *builder) {
    if (!tn_kind_has_fields(builder->type.kind)) {
        tn_value value;
        return tn_avro_decode(in, node, builder->arena, NULL, &value) &&
               tn_vector_append(builder, value) == TN_OK;
    }
    if (!tn_avro_take_branch(in, &node))
        return false;
    if (node->kind == TN_AVRO_NULL)
        return tn_vector_append_null(builder) == TN_OK;
    return tn_avro_enter(in, node) &&
           (node->items ? decode_items(in, node, builder)
                        : decode_fields(in, node, fields, builder)) &&
           tn_avro_leave(in) && tn_vector_append_nested(builder) == TN_OK;
}
