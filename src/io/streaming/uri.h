/* Paths as Hadoop writes them. */
#pragma once

#include "base/arena.h"

/* The path that a `file:` URI or a plain path names. Other file systems are refused. */
TN_MUST_USE tn_status tn_path_of_uri(tn_context *cx, const char *uri, const char **path);

/* `file:` and the absolute path, with no `.` or `..`. Links keep their names, since a mapper may
 * tell its inputs apart by them. NULL with the failure recorded. */
TN_MUST_USE char *tn_uri_of_path(tn_arena *arena, const char *path);

/* Cuts a list at its commas, but not within {braces}. The items end in NULL, and none is empty. */
TN_MUST_USE tn_status tn_split_list(tn_arena *arena, const char *list, char ***items);
