/* An Avro schema, as a graph of read-only nodes. A recursive type is a cycle in it. */
#pragma once

#include "base/arena.h"
#include "data/schema.h"
#include "tenon_avro.h"

#define TN_AVRO_NONE SIZE_MAX

/* The logical types that a node's `type` does not distinguish. */
typedef enum tn_avro_special {
    TN_AVRO_ORDINARY,
    TN_AVRO_FIXED_UUID,
    TN_AVRO_DURATION,
    TN_AVRO_BIG_DECIMAL, /* each value carries its scale */
} tn_avro_special;

typedef enum { TN_AVRO_ASCENDING, TN_AVRO_DESCENDING, TN_AVRO_IGNORED } tn_avro_order;

typedef struct tn_avro_field {
    const char *name; /* padded */
    const struct tn_avro_node *node;
    tn_avro_order order;
    const struct json_t *json; /* its definition, for aliases, default and doc */
} tn_avro_field;

typedef struct tn_avro_node {
    tn_avro_kind kind;
    tn_type type; /* of a column that holds it; this is where its logical type shows */
    tn_avro_special special;
    bool is_empty; /* its values take no bytes */

    const char *full_name, *name; /* of a record, enum or fixed; NULL otherwise */
    const struct json_t *json;    /* its definition */

    size_t count; /* of fields, symbols or branches, or of a fixed's bytes */
    tn_avro_field *fields;
    tn_bytes *symbols; /* padded, and followed by a NUL */
    const struct tn_avro_node **branches;
    const struct tn_avro_node *items; /* of an array or a map */
} tn_avro_node;

/* The nodes live as long as `arena`. `source` starts each message. Names are taken as they are,
 * since real files have bad ones, and a default is judged only when it is needed. */
TN_MUST_USE tn_status tn_avro_schema_parse(tn_arena *arena, const char *source, tn_bytes text,
                                           const tn_avro_node **root);

/* From a file of JSON, or from the header of a container file. */
TN_MUST_USE tn_status tn_avro_schema_load(tn_arena *arena, const char *path,
                                          const tn_avro_node **root);

/* The name with `_` for each character that Avro and C do not allow, and before a first digit. */
TN_MUST_USE char *tn_avro_lawful_name(tn_arena *arena, const char *name);

/* The field's name, or the one that its column had if tenon had to change it. */
const char *tn_avro_column_name(const tn_avro_field *field);

/* Whether tenon wrote the field from a column of untyped text. */
bool tn_avro_is_untyped(const tn_avro_field *field);

/* As a schema writes it: "long", "record". */
const char *tn_avro_kind_name(tn_avro_kind kind);

/* For messages: "long", "record 'Order'", "int as date". */
tn_shown tn_avro_show(const tn_avro_node *node);

/* The branch that is not null, if this is a union of null and one other. Otherwise NULL. */
const tn_avro_node *tn_avro_nullable_of(const tn_avro_node *node);

/* An enum's number for the symbol, or TN_AVRO_NONE. */
size_t tn_avro_find_symbol(const tn_avro_node *node, tn_bytes symbol);

/* Sets the `type` and `special` of a node that is otherwise whole. A logical type that is unknown
 * or invalid is ignored, as the specification asks. */
void tn_avro_set_type(tn_avro_node *node);
