/* Records, arrays and maps as structs, lists and maps. */
#pragma once

#include "data/vector/builder.h"
#include "format/avro/json.h"
#include "format/avro/wire.h"
#include "format/reader.h"

/* The type of a column of these values. A record, an array or a map is JSON if no type describes
 * it, as with a recursive record or a union of several types, or if `*effort` runs out. */
TN_MUST_USE tn_status tn_avro_column_type(tn_arena *arena, const tn_avro_node *node, size_t *effort,
                                          tn_type *type);

/* Takes one value, of a node that has the builder's type. The parts that `fields` leaves out are
 * skipped. After a failure, the builder must be truncated. */
bool tn_avro_decode_into(tn_avro_in *in, const tn_avro_node *node,
                         const tn_field_projection *fields, tn_vector_builder *builder);

/* A new reference to the schema of a list, a struct or a map, whose records are named within
 * `space`. NULL if memory fails. */
json_t *tn_avro_nested_type(tn_arena *arena, tn_type type, const char *space);

/* Appends a row of a vector that tn_vector_flatten gave, as a node of that schema. If a part would
 * change, gives false, and that part and its node. */
bool tn_avro_put_nested(const tn_avro_node **node, const tn_vector *vector, size_t row,
                        tn_arena *scratch, tn_buffer *out, tn_value *part);
