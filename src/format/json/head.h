/* What the start of a JSON file says about the rest. */
#pragma once

#include "format/json/framing.h"

typedef struct tn_json_head {
    tn_json_framing framing;
    bool is_empty_array;
    size_t size; /* of what comes before the first record */
    uint64_t first_line;
    tn_bytes start; /* a copy of the text from the first record on, with a NUL after it */
    bool is_whole;  /* that is all of the file */
} tn_json_head;

/* Consumes nothing. */
TN_MUST_USE tn_status tn_json_read_head(tn_arena *arena, tn_source *source, tn_json_head *head);
