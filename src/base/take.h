/* Steps of hand-written parsers. Each `take` consumes what it is given if the text starts with
 * that, and says whether it did. */
#pragma once

#include <strings.h>

#include "base/bytes.h"

static inline bool tn_take_byte(tn_bytes *text, char byte) {
    bool is_there = text->size && text->data[0] == byte;
    *text = tn_bytes_after(*text, is_there);
    return is_there;
}

static inline bool tn_take_prefix(tn_bytes *text, const char *prefix) {
    const bool is_there = tn_bytes_start_with(*text, tn_bytes_of(prefix));
    *text = tn_bytes_after(*text, is_there ? strlen(prefix) : 0);
    return is_there;
}

static inline bool tn_take_string_prefix(const char **string, const char *prefix) {
    const bool is_there = strncmp(*string, prefix, strlen(prefix)) == 0;
    *string += is_there ? strlen(prefix) : 0;
    return is_there;
}

/* Whether all of the text is this word, ignoring ASCII case. */
static inline bool tn_is_word(tn_bytes text, const char *word) {
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}
