#pragma once

#include "io/zip.h"

enum { TN_ZIP_STORED = 0, TN_ZIP_DEFLATED = 8, TN_ZIP_DEFLATED64 = 9, TN_ZIP_BZIP2 = 12 };

/* Checks a member's local header, and gives the offset of its stored bytes, which all lie within
 * the archive. REQUIRES: it is stored, deflated or in bzip2. */
TN_MUST_USE tn_status tn_zip_locate(tn_context *cx, tn_source *archive, const tn_zip_member *member,
                                    uint64_t *offset);
