/* Write-ahead notes of the files that an import is about to move into a folder, by which a later
 * run can tell which of them arrived. */
#pragma once

#include <jansson.h>

#include "sqoop/command.h"

/* A new JSON array that describes the files below `staged`, but for empty ones. */
TN_MUST_USE tn_status tn_sqoop_note_files(tn_arena *arena, const char *staged, json_t **files);

/* Gives the paths of the noted files that are below `folder`, and takes those out of `files`. */
TN_MUST_USE tn_status tn_sqoop_find_arrived(tn_arena *arena, const char *folder, json_t *files,
                                            tn_sqoop_list *arrived);
