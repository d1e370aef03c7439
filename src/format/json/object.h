/* Parses records into their fields. One thread uses it.
 *
 * Records mostly name the same fields in the same order, written the same way. So each field keeps
 * the field that followed it last time, and the bytes that led to that one's value: `, "amount": `.
 * Where those bytes come again, one vector comparison has checked their syntax and looked the name
 * up. Otherwise they are parsed, and remembered in turn. */
#pragma once

#include "data/json/syntax.h"
#include "format/names.h"

enum { TN_JSON_LEAD_ROOM = 3 * TN_LANES };

typedef struct tn_json_field {
    char lead[TN_JSON_LEAD_ROOM];
    uint64_t lead_bits; /* one for each of its bytes; all, if there is no lead to match */
    uint32_t lead_size, lead_lines;
    struct tn_json_field *next; /* NULL where the lead closes the record */

    uint64_t record;     /* the last that had this field */
    tn_json_token token; /* its value there */

    tn_bytes name;
    struct tn_json_binding *binding; /* for the caller; NULL at first */
} tn_json_field;

typedef struct tn_json_object {
    tn_json_field start; /* the latest record's fields follow this one */
    uint64_t record;     /* grows with each record */
    bool has_changed;    /* set by a record whose fields may not be those of the one before */
    const tn_json_field *current; /* after a fault: the field in or after which it lies, if any */

    tn_arena *arena; /* holds the fields */
    tn_names numbers;
    tn_json_field **fields;
    size_t field_count;
} tn_json_object;

/* To forget the fields, reset the arena and call this again. */
void tn_json_object_init(tn_json_object *object, tn_arena *arena);

/* As in syntax.h. It also gives NULL if the run has failed. */
const char *tn_json_object_parse(tn_json_object *object, tn_json_parser *parser, const char *at);
