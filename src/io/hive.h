/* Hive's names for the folders of a partitioned table: `column=value`, both sides escaped. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"

/* Appends one folder name, with no slash in it. An empty value is NULL, as in Hive. */
void tn_hive_put_folder(tn_buffer *path, tn_bytes column, tn_bytes value);

/* Whether a folder's name is that of a partition. */
bool tn_hive_is_partition(tn_bytes folder);

/* Reads such a name into `arena`, each part with a NUL after it. The value is empty for NULL. */
TN_MUST_USE tn_status tn_hive_read_folder(tn_arena *arena, tn_bytes folder, const char **column,
                                          tn_bytes *value);
