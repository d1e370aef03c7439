/* Saved jobs: `sqoop job`. Each is a JSON file, which docs/sqoop.md describes.
 *
 * An import's files and the job's new --last-value cannot change in one step. So the job first
 * notes which files are about to arrive, as a write-ahead record. A run that finds such a record
 * takes its value if all those files arrived, and otherwise removes those that did. */
#pragma once

#include "sqoop/command.h"

/* Does what the command asks of the store. For --exec, `*command` becomes the job's own with the
 * overrides, and the job stays locked until `arena` is released. Otherwise it becomes NULL. */
TN_MUST_USE tn_status tn_sqoop_use_store(tn_arena *arena, const tn_sqoop_command **command);

/* The calls below do nothing for a command that is not a saved job's, or if `last_value` is
 * NULL. */

/* Call before the files below `staged` are added to `folder`. If they go to a Hive table, that is
 * `table`, and its commit is atomic. */
TN_MUST_USE tn_status tn_sqoop_note_pending(tn_arena *arena, const tn_sqoop_command *command,
                                            const char *last_value, const char *staged,
                                            const char *folder, const tn_catalog_table *table);

/* Call once the import has committed. */
TN_MUST_USE tn_status tn_sqoop_save_last_value(tn_arena *arena, const tn_sqoop_command *command,
                                               const char *last_value);
