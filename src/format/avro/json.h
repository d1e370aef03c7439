/* A schema's JSON, to and from text. */
#pragma once

#include <jansson.h>

#include "base/arena.h"

/* The tree lives as long as `arena`. `source` starts each message. */
TN_MUST_USE tn_status tn_avro_json_parse(tn_arena *arena, const char *source, tn_bytes text,
                                         json_t **json);

/* Compact text in `arena`, or NULL with the failure recorded, as it is for a NULL `json`. */
TN_MUST_USE const char *tn_avro_json_text(tn_arena *arena, const json_t *json);

/* An object's member if that is a string. Otherwise NULL. */
static inline const char *tn_avro_text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}
