/* Checks JSON against RFC 8259 while walking over it, and builds nothing.
 *
 * The text is padded and has a NUL after it, which no rule accepts, so no call needs its size. Each
 * returns the end of what it walked over, or NULL with the fault noted in the parser. */
#pragma once

#include "data/value.h"
#include "format/json/vector.h"

typedef struct tn_json_parser {
    bool spans_lines; /* line ends are white space */
    uint64_t line;
    bool is_loose;       /* set by white space and by escapes */
    const char *fault;   /* where the text went wrong */
    const char *problem; /* a phrase that the text at `fault` completes */
} tn_json_parser;

/* A value as it stands in the text, a string without its quotes. */
typedef struct tn_json_token {
    tn_bytes text;
    tn_kind kind;
    bool is_loose; /* so it must be unescaped, or made compact */
} tn_json_token;

/* Notes a fault, and gives NULL. */
const char *tn_json_refuse(tn_json_parser *parser, const char *at, const char *problem);

const char *tn_json_skip_space(tn_json_parser *parser, const char *at);

/* A member's name and its colon, with the white space around them. */
const char *tn_json_parse_name(tn_json_parser *parser, const char *at, tn_json_token *name);

/* Any value that lies inside `depth` others, with the white space before it. */
const char *tn_json_parse_value(tn_json_parser *parser, const char *at, size_t depth,
                                tn_json_token *token);

/* Up to TN_LANES. */
static inline size_t tn_json_count_digits(const char *at) {
    tn_lanes bytes = tn_lanes_load(at);
    return tn_lanes_first((bytes < '0') | (bytes > '9'));
}

/* The same as tn_json_parse_value, with a quick way for plain strings and short numbers. */
static inline const char *tn_json_parse_quickly(tn_json_parser *parser, const char *at,
                                                size_t depth, tn_json_token *token) {
    if (*at == '"') {
        const char *end = at + 1;
        size_t plain;
        do
            end += plain = tn_lanes_first(tn_lanes_special(tn_lanes_load(end)));
        while (plain == TN_LANES);
        if (TN_UNLIKELY(*end != '"'))
            return tn_json_parse_value(parser, at, depth, token);
        *token = (tn_json_token){{at + 1, (size_t)(end - at - 1)}, TN_TEXT, false};
        return end + 1;
    }
    const char *digits = at + (*at == '-');
    size_t count = tn_json_count_digits(digits);
    const char *end = digits + count;
    bool is_odd = (count % TN_LANES == 0) | ((*digits == '0') & (count > 1));
    if (*end == '.') {
        count = tn_json_count_digits(++end);
        end += count;
        is_odd |= count % TN_LANES == 0;
    }
    if (TN_UNLIKELY(is_odd | ((*end | 0x20) == 'e')))
        return tn_json_parse_value(parser, at, depth, token);
    *token = (tn_json_token){{at, (size_t)(end - at)}, TN_JSON_NUMBER, false};
    return end;
}
