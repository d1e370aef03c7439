/* Text for users: Unicode, and values that are safe to quote in a message. */
#pragma once

#include <locale.h>

#include "base/buffer.h"

/* Numbers and dates do not follow a host program's locale. glibc allocates nothing here. */
static inline locale_t tn_plain_locale(void) {
    return newlocale(LC_ALL_MASK, "C", NULL);
}

/* Held by value, so it can be made inside a call: `tn_fail(cx, "%s", tn_show(value).text)`. */
typedef struct {
    char text[256];
} tn_shown;

/* In single quotes, redacted, cut short if long, with control characters and bad UTF-8 escaped. */
tn_shown tn_show(tn_bytes value);
tn_shown tn_show_bare(tn_bytes value);  /* the same without quotes, and less short */
tn_shown tn_show_size(uint64_t bytes);  /* 1.5 GB */
tn_shown tn_show_count(uint64_t count); /* 67,180 */

/* Bytes, or a number with K, M, G or T, in powers of 1024. `B` or `iB` may follow. A NULL `text`
 * leaves `*size` as it is. */
TN_MUST_USE tn_status tn_parse_size(tn_context *cx, const char *option, const char *text,
                                    size_t *size);

/* Finds `value` among `choices`, which end in NULL. A NULL value leaves `*index` as it is. */
TN_MUST_USE tn_status tn_parse_choice(tn_context *cx, const char *option, const char *value,
                                      const char *const *choices, size_t *index);

static inline const char *tn_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

/* The size of the longest prefix that is UTF-8. */
size_t tn_utf8_prefix(tn_bytes text);

/* Appends `text` in the form that is the same for all its letter cases. */
void tn_fold_case(tn_bytes text, tn_buffer *out);

enum { TN_FOLDED_ROOM = 16 };

/* The same for the first character of `rest`, which it takes. Returns the bytes written. */
size_t tn_fold_character(tn_bytes *rest, char out[TN_FOLDED_ROOM]);

/* Whether two texts are the same, ignoring letter case. */
bool tn_equal_folded(tn_bytes a, tn_bytes b);

/* Whether two names are the same, ignoring letter case and surrounding whitespace. */
bool tn_same_name(tn_bytes a, tn_bytes b);

/* The edits that turn one name into the other, ignoring ASCII case. Long names count by their
 * start. */
size_t tn_name_distance(tn_bytes a, tn_bytes b);

/* The same for any two names that tn_same_name takes as one. */
uint64_t tn_name_hash(tn_bytes name);
