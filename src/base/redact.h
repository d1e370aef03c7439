/* Redacts passwords from messages. They are found by what stands around them: a URL's `user:...@`,
 * a name such as `PGPASSWORD=` or `--password`, or a known client's flag, such as mysql's `-p`.
 * tn_show, failures, notices and the console all redact, so most code need not. Redact before
 * cutting a text short, since the cut may remove the evidence. */
#pragma once

#include "base/context.h"

#define TN_REDACTED "***"

/* Set `text`, and leave the rest zero. */
typedef struct tn_secret_finder {
    tn_bytes text;
    size_t at;
    const struct tn_password_flag *client; /* the program of the command at `at`, if it is known */
} tn_secret_finder;

/* Gives the next password, as a view of the text. */
bool tn_secret_finder_next(tn_secret_finder *finder, tn_bytes *secret);

bool tn_holds_secret(tn_bytes text);

/* Copies as much as fits in `capacity`, with TN_REDACTED for each password, and then a NUL. Gives
 * a view of the copy. */
tn_bytes tn_redact(tn_bytes text, char *out, size_t capacity);

/* The same for `part`, a view of `text`. A password that lies partly outside it is found too. */
tn_bytes tn_redact_part(tn_bytes text, tn_bytes part, char *out, size_t capacity);

/* Replaces a known password wherever it stands as a word, in place, and gives the new size. One
 * that is too short or common to tell from other text is left. */
size_t tn_redact_known(char *text, size_t size, tn_bytes secret);
