/* Open files. Calls here finish short transfers, retry after signals, give up when the run is
 * cancelled, and name the file when they fail. */
#pragma once

#include <errno.h>

#include "base/text.h"

typedef struct tn_file {
    tn_context *cx;
    const char *name; /* for messages; borrowed */
    int fd;           /* -1 when closed */
    bool is_regular;
    uint64_t size; /* of a regular file, when it was opened */
} tn_file;

tn_shown tn_show_errno(int error);

/* Records "cannot VERB NAME: what errno says". */
#define tn_fail_errno(cx, verb, name)                                                              \
    tn_fail(tn_blame_system(cx), "cannot %s %s: %s", verb, name, tn_show_errno(errno).text)

/* The same for a temporary file in `folder` that did not keep what was written to it. */
#define tn_fail_corrupt(cx, folder)                                                                \
    tn_fail(cx,                                                                                    \
            "a temporary file in %s is corrupt: it reads back with the wrong checksum; "           \
            "try another disk with --temp-dir",                                                    \
            folder)

/* `flags` are open(2)'s. A file that fails to open is left closed. */
TN_MUST_USE tn_status tn_file_open(tn_file *file, tn_context *cx, const char *path, int flags);

/* Opens a duplicate of `fd`, such as standard input. */
TN_MUST_USE tn_status tn_file_borrow(tn_file *file, tn_context *cx, int fd, const char *name);

/* A file in `folder` that has no name, and so cannot be left behind. */
TN_MUST_USE tn_status tn_file_open_temporary(tn_file *file, tn_context *cx, const char *folder);

/* Takes a tn_file, in a form that suits tn_arena_defer. Accepts a closed one. */
void tn_file_release(void *file);

/* Closes a file that was written: some file systems report a full disk only here. */
TN_MUST_USE tn_status tn_file_close(tn_file *file);

/* `*got` is less than `size` only at the end of the file. */
TN_MUST_USE tn_status tn_file_read(tn_file *file, void *into, size_t size, size_t *got);
TN_MUST_USE tn_status tn_file_read_at(tn_file *file, uint64_t offset, void *into, size_t size,
                                      size_t *got);

/* TN_CLOSED when a pipe has no reader. No SIGPIPE reaches the process. */
TN_MUST_USE tn_status tn_file_write(tn_file *file, const void *data, size_t size);
TN_MUST_USE tn_status tn_file_write_at(tn_file *file, uint64_t offset, const void *data,
                                       size_t size);
TN_MUST_USE tn_status tn_file_sync(tn_file *file);

/* The same for a bare descriptor. False leaves errno set. */
bool tn_flush(int fd);

/* Gives a range's disk space back, where the file system can. */
void tn_file_discard(tn_file *file, uint64_t offset, uint64_t size);
