/* How a file's records are laid out, and where the chunker may cut between them. */
#pragma once

#include "format/chunker.h"

typedef enum tn_json_form {
    TN_JSON_LINES,
    TN_JSON_ARRAY,    /* a record runs to the comma after an object */
    TN_JSON_INDENTED, /* objects of several lines, as jq prints them; one runs to its last brace */
} tn_json_form;

typedef struct tn_json_framing {
    tn_framing base;
    tn_json_form form;
    /* How the first record starts, up to the end of its first name. Others probably do too. */
    char opening[64];
    size_t opening_size;
} tn_json_framing;

/* `start` is the text from the first record on, as far as it is known. */
tn_json_framing tn_json_framing_for(tn_json_form form, tn_bytes start);

/* The white space at the start of a text. */
tn_frame tn_json_leading_space(tn_bytes text);
