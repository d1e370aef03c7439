/* Zip archives as folders. A member's path is the archive's, a slash and its name. That path is
 * only a label: a member is opened through its listed entry, and no file is ever made under its
 * name. */
#pragma once

#include "base/journal.h"
#include "io/zip.h"

typedef struct tn_archive {
    tn_listed_file file;
    const char *prefix; /* of its members' paths: its own, without a URL's query, and a slash */
    tn_file_version version; /* in which it was listed */
    tn_source *copy;         /* of a stream, which is then read in its place */
    tn_zip_directory directory;
} tn_archive;

typedef struct tn_archived_file {
    const tn_archive *archive;
    tn_zip_member member;
} tn_archived_file;

/* Only the suffix decides, since workbooks and many other files are zip archives too. */
bool tn_path_names_archive(const char *path);

/* Reads the directory. The archive lives as long as `arena`. */
TN_MUST_USE tn_status tn_archive_open(tn_arena *arena, const tn_listed_file *file,
                                      tn_archive **archive);

/* As a file system's `list`, with paths that are relative to the archive. `./` names all of it. An
 * entry's size is its stored one. */
TN_MUST_USE tn_status tn_archive_list(tn_arena *arena, const tn_archive *archive, const char *path,
                                      tn_file_entries *entries);

/* The file that holds a listed one's bytes: its archive, or itself. */
static inline const tn_listed_file *tn_stored_file(const tn_listed_file *file) {
    return file->archived ? &file->archived->archive->file : file;
}

/* Records what a cluster's task needs to read a member, or replays it. The task then parses no
 * header, and so needs no zip library. */
TN_MUST_USE tn_status tn_archived_file_journal(tn_journal *journal, tn_arena *arena,
                                               tn_listed_file *file);

/* tn_source_open_listed, for a file that may be a member. */
TN_MUST_USE tn_status tn_source_open_entry(tn_arena *arena, const tn_listed_file *file,
                                           tn_file_version *version, _Atomic uint64_t *progress,
                                           tn_source **source);
