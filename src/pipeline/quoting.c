#include "pipeline/quoting.h"

enum { COMMENT = '#', DOCUMENT = '<', QUOTED_DOCUMENT = '=' };

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* `text` starts with `<<`. */
static size_t pass_delimiter(tn_quoting *q, const char *text) {
    const char *word = text + 2 + (text[2] == '-');
    word += strspn(word, " \t");
    size_t opening = strspn(word, "'\"\\");
    q->delimiter = (tn_bytes){word + opening, strcspn(word + opening, "'\" \t\n;&|<>()")};
    q->is_delimiter_quoted = opening > 0;
    q->awaits_document = true;
    const char *end = q->delimiter.data + q->delimiter.size;
    return (size_t)(end - text) + (opening && (*end == '\'' || *end == '"'));
}

/* Passes a line break in a here-document, and the next line too if that ends it. */
static size_t pass_document_line(tn_quoting *q, const char *text) {
    size_t size = 1 + strcspn(text + 1, "\n");
    if (!tn_bytes_equal(tn_bytes_trim((tn_bytes){text + 1, size - 1}), q->delimiter))
        return 1;
    q->quote = '\0';
    return size;
}

static size_t pass_line_break(tn_quoting *q, const char *text) {
    if (q->quote == COMMENT)
        q->quote = '\0';
    if (!q->quote && q->awaits_document) {
        q->quote = q->is_delimiter_quoted ? QUOTED_DOCUMENT : DOCUMENT;
        q->awaits_document = false;
    }
    return q->quote == DOCUMENT || q->quote == QUOTED_DOCUMENT ? pass_document_line(q, text) : 1;
}

static void open_bracket(tn_quoting *q) {
    q->outer_quotes = q->outer_quotes << 8 | (uint8_t)q->quote;
    q->quote = '\0';
}

static size_t pass_unquoted(tn_quoting *q, const char *text, bool starts_word) {
    if (starts_with(text, "<<<"))
        return 3;
    if (starts_with(text, "<<"))
        return pass_delimiter(q, text);
    if (starts_with(text, "((")) {
        q->arithmetic_depth = 1;
    } else if (*text == '(') {
        open_bracket(q);
    } else if (*text == ')') {
        q->quote = (char)(q->outer_quotes & 0xff);
        q->outer_quotes >>= 8;
    } else if (*text == '\'' || *text == '"' || (*text == COMMENT && starts_word)) {
        q->quote = *text;
    }
    return 1;
}

size_t tn_quoting_advance(tn_quoting *q, const char *text) {
    bool starts_word = !q->is_within_word;
    q->is_within_word = !strchr(" \t\n;", *text);
    if (*text == '\n')
        return pass_line_break(q, text);
    if (q->quote == COMMENT || q->quote == QUOTED_DOCUMENT)
        return 1;
    if (q->quote == *text && q->quote != DOCUMENT) {
        q->quote = '\0';
    } else if (q->quote == '\'') {
        return 1;
    } else if (*text == '\\' && text[1]) {
        return 2;
    } else if (q->arithmetic_depth) {
        q->arithmetic_depth += (size_t)(*text == '(') - (*text == ')');
    } else if (starts_with(text, "$((")) {
        q->arithmetic_depth = 2;
        return 3;
    } else if (starts_with(text, "$(")) {
        open_bracket(q);
        return 2;
    } else if (!q->quote) {
        return pass_unquoted(q, text, starts_word);
    }
    return 1;
}

tn_shell_place tn_quoting_place(const tn_quoting *q) {
    switch (q->quote) {
    case '\'': return TN_IN_SINGLE_QUOTES;
    case QUOTED_DOCUMENT: return TN_IN_QUOTED_DOCUMENT;
    case COMMENT: return TN_IN_COMMENT;
    default: return q->arithmetic_depth ? TN_IN_ARITHMETIC : TN_IN_WORDS;
    }
}
