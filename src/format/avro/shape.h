/* A record, an array or a map that no type describes travels as JSON. Its shape is an Avro schema
 * that travels with its column, and by which the JSON becomes Avro again if that is the output. */
#pragma once

#include "base/buffer.h"
#include "format/avro/json.h"
#include "format/avro/schema.h"

/* A new reference to the type that a scalar is written as. */
json_t *tn_avro_scalar_type(tn_type type);

/* A new reference to a nested type's shape, whose records are named within `space`. NULL if JSON
 * could not tell a union's branches apart, a field's name is invalid, or `*effort` runs out. */
json_t *tn_avro_shape_of(tn_arena *arena, const tn_avro_node *node, const char *space,
                         size_t *effort);

/* What a value's JSON can start as, one bit for each sort. A union's branches share none. */
enum {
    TN_AS_NULL = 1,
    TN_AS_BOOLEAN = 2,
    TN_AS_NUMBER = 4,
    TN_AS_STRING = 8,
    TN_AS_ARRAY = 16,
    TN_AS_OBJECT = 32
};
unsigned tn_avro_json_sorts(const tn_avro_node *node);

/* These append a value as `node`, or give false if it would change. */
bool tn_avro_put_scalar(const tn_avro_node *node, const tn_value *value, tn_arena *scratch,
                        tn_buffer *out);
bool tn_avro_put_shaped(const tn_avro_node *node, const tn_value *json, tn_arena *scratch,
                        tn_buffer *out);
