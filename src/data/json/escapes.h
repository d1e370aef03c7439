/* JSON's strings, to and from text. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"

/* Appends padded text as a string, with only the escapes that JSON demands. False if the text is
 * not UTF-8. */
TN_MUST_USE bool tn_json_put_string(tn_buffer *out, tn_bytes text);

/* Reads the escape whose backslash is at `at`, and returns its end, or NULL if it is malformed or
 * half of a surrogate pair. It reads no further than the first byte that does not belong. */
const char *tn_json_read_escape(const char *at, int32_t *character);

/* These take sound JSON, write the result at `to`, and return its size. The result is never
 * longer, so `to` may be the text itself. */

/* The text that the inside of a string stands for. */
size_t tn_json_unescape(tn_bytes inside, char *to);

/* The same value without white space, and with strings as tn_json_put_string writes them. */
size_t tn_json_compact(tn_bytes json, char *to);
