/* The syntax tree of a regular pattern. */
#pragma once

#include "data/regex.h"

/* What matches one character: a literal, a class, a dot or an escape. PCRE2 decides its members,
 * so both engines agree on case and on Unicode's properties. */
typedef struct tn_char_set {
    uint64_t ascii[2];
    int32_t literal;  /* or -1 */
    uint32_t options; /* PCRE2's */
    tn_bytes source;
    pcre2_code *code; /* NULL for a literal that matches only itself */
} tn_char_set;

typedef enum tn_assertion {
    TN_AT_TEXT_START,
    TN_AT_TEXT_END,
    TN_AT_LAST_LINE_END, /* the end, or before a line break that ends the text */
    TN_AT_LINE_START,
    TN_AT_LINE_END,
    TN_AT_WORD_EDGE,
    TN_AT_NO_WORD_EDGE,
} tn_assertion;

typedef enum tn_regex_node_kind {
    TN_NODE_SET,
    TN_NODE_ASSERTION,
    TN_NODE_SEQUENCE,
    TN_NODE_CHOICE, /* of sequences */
    TN_NODE_REPEAT,
    TN_NODE_GROUP,
} tn_regex_node_kind;

#define TN_UNBOUNDED UINT32_MAX

typedef struct tn_regex_node {
    uint8_t kind;
    bool is_nullable; /* it can match empty text */
    bool is_lazy;
    uint32_t value; /* the number of a set or a group, or a tn_assertion */
    uint32_t least, most;
    uint32_t count;
    struct tn_regex_node *items; /* a repeat and a group have one */
} tn_regex_node;

typedef struct tn_regex_syntax {
    tn_regex_node root; /* a choice */
    tn_char_set *sets;
    uint32_t set_count, group_count;
} tn_regex_syntax;

/* False if the pattern is not regular, has a rare construct, or an arena fails. The tree goes in
 * `scratch`, and the sets in `arena`. REQUIRES: PCRE2 found no fault in the syntax. */
bool tn_regex_parse(const tn_regex *regex, tn_arena *arena, tn_arena *scratch,
                    tn_regex_syntax *syntax);

/* Compiles other source with the line breaks and escapes of `regex`. */
pcre2_code *tn_regex_compile_part(const tn_regex *regex, tn_arena *arena, tn_bytes source,
                                  uint32_t options, int *error);
