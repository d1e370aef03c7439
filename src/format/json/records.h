/* Walks the records of one chunk, and what stands between them. */
#pragma once

#include "format/json/head.h"
#include "format/json/object.h"

typedef enum tn_json_step {
    TN_JSON_RECORD, /* its fields are in the object */
    TN_JSON_END,
    TN_JSON_BAD_RECORD, /* the walk can go on after it */
    TN_JSON_BROKEN,     /* it cannot */
} tn_json_step;

typedef struct tn_json_records {
    tn_json_form form;
    tn_json_parser parser;
    const char *at, *end;
    bool is_last;   /* the file ends with this text */
    bool is_closed; /* the array has ended */

    const char *start; /* of the latest record; a bad one runs from here to `at` */
    uint64_t line;     /* on which it starts; after a fault, that of the fault */
} tn_json_records;

/* `text` is whole records, padded, with a NUL after it. */
void tn_json_records_init(tn_json_records *records, const tn_json_head *head, tn_bytes text,
                          uint64_t first_line, bool is_last);

tn_json_step tn_json_records_next(tn_json_records *records, tn_json_object *object);

/* Says what is wrong, after a bad step. */
void tn_json_records_explain(const tn_json_records *records, const tn_json_object *object,
                             tn_buffer *reason);
