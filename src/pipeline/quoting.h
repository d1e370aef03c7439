/* Follows the text of a shell command, as far as it matters to a parameter. */
#pragma once

#include "base/bytes.h"

typedef enum tn_shell_place {
    TN_IN_WORDS, /* the shell would expand a variable here, and take its value as text */
    TN_IN_ARITHMETIC,
    TN_IN_SINGLE_QUOTES,
    TN_IN_QUOTED_DOCUMENT, /* <<'END' */
    TN_IN_COMMENT,
} tn_shell_place;

/* Starts as zeros. */
typedef struct tn_quoting {
    char quote;            /* or the mark of a comment or a here-document */
    uint64_t outer_quotes; /* a byte for each open bracket: $(...) starts afresh */
    size_t arithmetic_depth;
    bool is_within_word;

    tn_bytes delimiter; /* of the here-document in hand, or of one that starts on the next line */
    bool is_delimiter_quoted, awaits_document;
} tn_quoting;

/* Passes the token that starts `text`, which is not empty, and gives its size. */
size_t tn_quoting_advance(tn_quoting *quoting, const char *text);

tn_shell_place tn_quoting_place(const tn_quoting *quoting);
