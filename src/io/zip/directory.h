#pragma once

#include "io/zip.h"

enum { TN_ZIP_STORED = 0, TN_ZIP_DEFLATED = 8, TN_ZIP_DEFLATED64 = 9, TN_ZIP_BZIP2 = 12 };

/* Refuses a member that cannot be read. Checks its local header, and sets its `data_offset`. */
TN_MUST_USE tn_status tn_zip_locate(tn_context *cx, tn_source *archive, tn_zip_member *member);

/* Drops the parts of a name that are empty, `.` or `..`, as unzip does. */
void tn_zip_normalize(char *name, const char *separators);
