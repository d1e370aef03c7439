/* Copies a stream that can be read only once, such as a pipe, to a temporary file. A checksum shows
 * whether the disk gives the same bytes back. */
#pragma once

#include "base/os.h"

/* Reads the stream's next bytes, which start at `offset`. `*got` is less than `size` only at the
 * end. */
typedef tn_status tn_copy_reader(void *stream, uint64_t offset, char *into, size_t size,
                                 size_t *got);

/* Writes all of the stream to `copy`, which is empty. */
TN_MUST_USE tn_status tn_checked_copy_fill(tn_file *copy, tn_copy_reader *read, void *stream,
                                           uint64_t *checksum);

/* Reads the copy back. If it has changed, the failure names `temp_dir`. */
TN_MUST_USE tn_status tn_checked_copy_verify(tn_file *copy, uint64_t checksum,
                                             const char *temp_dir);
