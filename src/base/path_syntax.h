/* What the text of a path says, in any file system: its scheme, wildcards and hidden names. */
#pragma once

#include "base/arena.h"
#include "base/bytes.h"

/* Whether the path starts with a scheme, such as `hdfs:/`. Accepts NULL. */
bool tn_path_is_uri(const char *path);

/* The part of a URI after its host, so that a host may be named or not. Any other path as it is. */
const char *tn_path_without_host(const char *path);

bool tn_path_has_wildcards(const char *path);

/* The folders before the first wildcard, with their last slash. */
tn_bytes tn_glob_fixed_part(const char *pattern);

/* Hadoop's rule. */
static inline bool tn_name_is_hidden(const char *name) {
    return name[0] == '_' || name[0] == '.';
}

/* Whether a wildcard has matched a hidden name whose start the pattern does not give literally.
 * Both arguments start after the pattern's fixed part. */
bool tn_glob_crosses_hidden(const char *pattern, const char *match);

/* A copy, with a NUL after it, in which each %XX is a byte. A `%` that starts no escape stands for
 * itself. It is empty after a failure. */
tn_bytes tn_percent_decode(tn_arena *arena, tn_bytes text);
