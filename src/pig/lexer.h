/* The tokens of Pig Latin. Keywords are words, which only their position distinguishes from
 * names. */
#pragma once

#include <ctype.h>

#include "base/arena.h"

typedef enum tn_pig_token_kind {
    TN_PIG_END,
    TN_PIG_WORD, /* perhaps with `::`, or with a parameter that has no value */
    TN_PIG_NUMBER,
    TN_PIG_DOLLAR, /* $3 */
    TN_PIG_QUOTED,
    TN_PIG_BACKTICKS,
    TN_PIG_SYMBOL,
    TN_PIG_UNCLOSED, /* a quote or a comment */
} tn_pig_token_kind;

typedef struct tn_pig_token {
    tn_pig_token_kind kind;
    tn_bytes text; /* with its quotes */
    size_t at, end;
} tn_pig_token;

/* The first token from byte `at` on. */
tn_pig_token tn_pig_token_at(tn_bytes script, size_t at);

/* The end of the comment that starts there, or else `at`. */
size_t tn_pig_skip_comment(tn_bytes script, size_t at);

/* Whether it is this symbol, or this word in any letter case. */
bool tn_pig_token_is(tn_pig_token token, const char *text);

/* Whether it is one of these, which have spaces between them. */
bool tn_pig_token_among(tn_pig_token token, const char *texts);

/* The `}` that closes the first `{` from `at` on, or else the end. */
tn_pig_token tn_pig_closing_brace(tn_bytes script, size_t at);

/* The text between the quotes, with its escapes decoded. NULL on failure. */
TN_MUST_USE const char *tn_pig_unquote(tn_arena *arena, tn_bytes quoted, size_t *size);

static inline bool tn_pig_is_name_byte(char byte) {
    return isalnum((uint8_t)byte) || byte == '_';
}
