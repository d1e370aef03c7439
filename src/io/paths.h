/* Operations on paths and on directory trees. */
#pragma once

#include "base/os.h"

/* The one absolute spelling of a place that need not exist: no `.`, `..`, symbolic link or final
 * slash. On a cluster, a `file:` URI is taken for a local path, and any other is left a URI. */
TN_MUST_USE tn_status tn_path_resolve(tn_arena *arena, const char *path, const char **resolved);

/* Whether `path` is `folder` or lies below it. Both are resolved. */
bool tn_path_is_within(const char *path, const char *folder);

/* Such a path names a file that is already open, which a rename would take from its holder. */
bool tn_path_names_descriptor(const char *path);

/* Whether it is such a path, `-`, a pipe or a device. */
bool tn_path_is_stream(const char *path);

/* The folder that holds a resolved path, or NULL with the failure recorded. */
TN_MUST_USE char *tn_path_parent(tn_arena *arena, const char *path);

/* Makes the folders above `path`, which is relative to the open folder `base` or to AT_FDCWD.
 * Gives how many were missing, or -1 with errno set and none made. */
int tn_make_parents(int base, const char *path);

/* Removes the nearest `count` folders above `path`, if they are empty. */
void tn_unmake_parents(int base, const char *path, int count);

/* Removes as much as it can of a file or a folder, and follows no link or mount. */
void tn_tree_remove(const char *path);

/* An absolute path that ends in `name`, in a new private folder within `folder`. That is removed,
 * with all in it, when `arena` is released. */
TN_MUST_USE tn_status tn_temporary_path(tn_arena *arena, const char *folder, const char *name,
                                        const char **path);

/* Flush one file or folder, or all that lies in it too. False leaves errno set. */
bool tn_path_sync(const char *path);
bool tn_tree_sync(const char *path);
