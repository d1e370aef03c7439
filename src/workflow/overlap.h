/* Whether one step may read what another writes, judged from the paths alone: neither need exist.
 */
#pragma once

#include <stdbool.h>

/* Whether two URIs may name one file system, though written differently, and overlap there: one may
 * leave out the host or the port. */
bool tn_uris_may_overlap(const char *read, const char *written, bool may_be_folder);

/* Both are resolved. `read` is a file, a folder or a glob. `written` is a file, unless it
 * `may_be_folder`. */
bool tn_paths_overlap(const char *read, const char *written, bool may_be_folder);
