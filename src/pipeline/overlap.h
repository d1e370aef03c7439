/* Whether one step may read what another writes, judged from the paths alone: neither need exist.
 */
#pragma once

#include <stdbool.h>

/* Both are resolved. `read` is a file, a folder or a glob. `written` is a file, unless it
 * `may_be_folder`. */
bool tn_paths_overlap(const char *read, const char *written, bool may_be_folder);
