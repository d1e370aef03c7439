/* Atomic outputs, which appear whole or not at all. They are written under a hidden name beside
 * their place, and a commit renames them. Releasing the arena before that leaves no trace. What a
 * killed process leaves is removed by the next one on its host that writes in the same folder.
 *
 * A symbolic link is followed and stays a link. What is replaced passes on its permissions, and
 * what replaces it is flushed first. A commit fails if the run has. With `sync`, it returns once
 * the output is on disk. `prepare` does ahead of time all of a commit but the rename, and is
 * optional. For a path on S3 or WebHDFS, see io/remote.h. */
#pragma once

#include "base/os.h"

typedef struct tn_staged_file tn_staged_file;

/* NULL and `-` are standard output. That, a device or a FIFO is written directly. */
TN_MUST_USE tn_status tn_staged_file_open(tn_arena *arena, const char *path, bool sync,
                                          tn_staged_file **staged);
tn_file *tn_staged_file_view(tn_staged_file *staged);
bool tn_staged_file_is_direct(const tn_staged_file *staged);
TN_MUST_USE tn_status tn_staged_file_prepare(tn_staged_file *staged);
TN_MUST_USE tn_status tn_staged_file_commit(tn_staged_file *staged);

/* Opens, writes and commits a file whose bytes are in memory. */
TN_MUST_USE tn_status tn_replace_file(tn_context *cx, const char *path, tn_bytes bytes, bool sync);

typedef struct tn_staged_folder tn_staged_folder;

typedef struct tn_folder_options {
    bool overwrite, sync;
    bool is_unmarked;           /* it gets no `_SUCCESS` */
    const char *overwrite_hint; /* how to allow a replacement; NULL names --overwrite */
} tn_folder_options;

/* `path` may end in a slash. Folders above it are made as needed. */
TN_MUST_USE tn_status tn_staged_folder_open(tn_arena *arena, const char *path,
                                            tn_folder_options options, tn_staged_folder **staged);

/* Opens a file of the folder for appending, such as `part-r-00000` or `a=1/part-0`, and makes it
 * and its subfolders if need be. A name that would leave the folder is refused. The caller closes
 * the file before the commit. From any thread. */
TN_MUST_USE tn_status tn_staged_folder_append(tn_staged_folder *staged, const char *name,
                                              tn_file *file);

/* Removes a file of the folder if it is there, such as a failed attempt's. From any thread. */
TN_MUST_USE tn_status tn_staged_folder_discard(tn_staged_folder *staged, const char *name);

/* Where its files are until the commit. */
const char *tn_staged_folder_path(const tn_staged_folder *staged);

/* These add `_SUCCESS` first. */
TN_MUST_USE tn_status tn_staged_folder_prepare(tn_staged_folder *staged);
TN_MUST_USE tn_status tn_staged_folder_commit(tn_staged_folder *staged);

/* Refuses an output folder that holds `input` (a file, folder or glob), or lies inside it. */
TN_MUST_USE tn_status tn_check_folder_against_input(tn_context *cx, const char *folder,
                                                    const char *input);
