/* Adds several files to a folder, so that the next import undoes it if it was cut short.
 *
 * A hidden undo log in the folder names the files before they move, and removing it commits them.
 * A local folder is locked meanwhile. HDFS and S3 have no locks, so there an import renames a log
 * before it acts on it, and the log's owner, if it still runs, then fails to commit. */
#pragma once

#include "sqoop/job.h"

/* Without `keeps_log`, the caller has its own record of the files. */
TN_MUST_USE tn_status tn_sqoop_append(tn_arena *arena, const tn_sqoop_parts *parts,
                                      const char *target, bool keeps_log);

/* Removes the files of the appends to `target` that did not commit. */
TN_MUST_USE tn_status tn_sqoop_undo_appends(tn_arena *arena, const char *target);
