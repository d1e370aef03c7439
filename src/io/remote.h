/* S3, HTTP and WebHDFS, as file systems. libcurl is loaded by the first request. */
#pragma once

#include "base/file_system.h"

/* Mounts them on the arena's context. They share connections, credentials and a cache, which last
 * as long as `arena`. A cluster's file system, mounted later, takes all their schemes. */
TN_MUST_USE tn_status tn_remote_mount(tn_arena *arena);

/* Takes note of the context's memory cap, and of the folder for the cache and for outputs. That is
 * borrowed, or NULL for the default. Call it before the run starts. */
void tn_remote_configure(tn_context *cx, const char *temp_dir);

/* That folder, or the default. */
const char *tn_remote_temp_dir(const tn_context *cx);

/* Whether one of them serves the path. Accepts NULL. */
bool tn_path_is_remote(const tn_context *cx, const char *path);

/* Fails if both are remote, and the output folder holds or lies inside what the input can match.
 * It sends no request. */
TN_MUST_USE tn_status tn_remote_check_overlap(tn_arena *arena, const char *folder,
                                              const char *input);

/* An HTTP URL with its password, signature and tokens redacted, for a column or a variable. Any
 * other path as it is. NULL after a failure. */
const char *tn_path_without_secrets(tn_arena *arena, const char *path);

/* The path without an HTTP URL's query, which may hold a secret and would hide the suffix. */
tn_bytes tn_path_without_query(const char *path);

/* A file or a folder that is written on the local disk and then uploaded. This is the remote half
 * of io/staging.h. Releasing the arena before the commit removes what was sent. */
typedef struct tn_remote_output tn_remote_output;

/* `*exists` says whether there is a folder to replace. A file in a folder's place, or the reverse,
 * is an error. `*temp_dir` is where to write the local copy. */
TN_MUST_USE tn_status tn_remote_output_open(tn_arena *arena, const char *path, bool is_folder,
                                            bool *exists, const char **temp_dir,
                                            tn_remote_output **output);

/* Sends as much of the local file or folder as can be sent without readers seeing it. A second
 * call does nothing. */
TN_MUST_USE tn_status tn_remote_output_prepare(tn_remote_output *output, const char *local);
TN_MUST_USE tn_status tn_remote_output_commit(tn_remote_output *output);

/* Uploads a local file, which appears in one step. It replaces one unless `is_created` is given. */
TN_MUST_USE tn_status tn_remote_put(tn_arena *arena, const char *local, const char *path,
                                    bool *is_created);
