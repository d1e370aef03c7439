/* The files that a path names: itself, those in a folder, or those that a glob matches. */
#pragma once

#include "io/source.h"

typedef struct tn_listing {
    tn_listed_file *files; /* by name, with numbers in order: part-9 before part-10 */
    size_t count;
    bool is_single; /* the path is itself a file, a pipe or `-` */
} tn_listing;

/* Opens no file. Folders are read recursively, without backups and names that start with `_` or
 * `.`, and may be empty. A folder that a Hadoop job has not finished is an error. Each file is
 * listed once. A path that exists is never taken for a glob; a glob that matches nothing is an
 * error. */
TN_MUST_USE tn_status tn_list_files(tn_arena *arena, const char *path, tn_listing *listing);

/* The same, with each zip archive taken for a folder: see io/archive.h. It opens those. */
TN_MUST_USE tn_status tn_list_unpacked_files(tn_arena *arena, const char *path,
                                             tn_listing *listing);

/* The files of a table, as Hive and Pig list them: every one whose name is not hidden. Unless
 * `must_exist`, a path that matches nothing has none. */
TN_MUST_USE tn_status tn_list_stored_files(tn_arena *arena, const char *path, bool must_exist,
                                           tn_listing *listing);

/* As tn_list_files, but folders keep those names, and may be unfinished. */
TN_MUST_USE tn_status tn_list_all_files(tn_arena *arena, const char *path, tn_listing *listing);
