/* The interface through which inputs are listed and read. The machine's own files are one file
 * system (base/local_files.h). Others are mounted on a context for a scheme, such as `hdfs`. */
#pragma once

#include "base/arena.h"
#include "base/file_version.h"

#define TN_UNKNOWN_SIZE UINT64_MAX

typedef struct tn_listed_file {
    const char *path;
    const char *url;           /* of a database server, with any password; `path` then has none */
    uint64_t size;             /* TN_UNKNOWN_SIZE for a folder, a pipe or a device */
    int64_t modified, changed; /* mtime and ctime, in nanoseconds since 1970 */
    uint64_t device, inode;    /* 0 where the file system has none */
    size_t partitions_at;      /* set by io/listing.h: Hive partitions start here in `path` */
    const struct tn_archived_file *archived; /* of a member of an archive: see io/archive.h */
    bool is_folder;
    bool is_match; /* the path names it; the entries up to the next such lie below it */
} tn_listed_file;

typedef struct tn_file_entries {
    tn_listed_file *items;
    size_t count;
    bool is_glob; /* nothing has the path itself, so it was taken as a pattern */
} tn_file_entries;

/* A file that is open for reading. */
typedef struct tn_input_file {
    /* `*got` is less than `size` only at the end of the file. If the file's size is known, any
     * thread may read anywhere. If not, each call starts where the last one ended. */
    tn_status (*read)(struct tn_input_file *file, uint64_t offset, void *into, size_t size,
                      size_t *got);
    uint64_t size;
    /* Optional. A hint that a range will soon be read, so that it can be prefetched. */
    void (*announce)(struct tn_input_file *file, uint64_t offset, uint64_t size);
} tn_input_file;

/* What a file system can do to the path `from`. Each makes the folders above its target. */
typedef enum tn_file_change {
    TN_MAKE_FOLDER,
    TN_REMOVE,           /* a file or a whole folder, if it is there */
    TN_UPLOAD,           /* copies that local file to `to`, a hidden name that is then moved */
    TN_MOVE_OVER_FILE,   /* renames it to `to`, where a file may be */
    TN_MOVE_IF_ABSENT,   /* renames it unless `to` exists, and sets `*is_done` to say which */
    TN_PASS_PERMISSIONS, /* if it exists, to `to` */
} tn_file_change;

/* Its calls are safe from any thread, and for any context. What they make lives in `arena`. */
typedef struct tn_file_system {
    const char *scheme; /* without its colon; NULL for all that no later mount has */
    /* Gives each match of the path and all that is below it, and no entries if nothing is there.
     * Unless `keeps_hidden`, it may leave out hidden names, but for `_temporary` and `_SUCCESS`.
     * NULL in a cluster's task, which replays its listings. */
    tn_status (*list)(struct tn_file_system *files, tn_arena *arena, const char *path,
                      bool keeps_hidden, tn_file_entries *entries);
    /* `path` must last as long as `arena`. `size` is the listed one, or TN_UNKNOWN_SIZE. A file
     * system that can tell versions apart sets
     * `*version` if it is not known yet, and then reads that version or fails. */
    tn_status (*open)(struct tn_file_system *files, tn_arena *arena, const char *path,
                      uint64_t size, tn_file_version *version, tn_input_file **file);
    /* These two serve io/file_tools.h, and are NULL if it cannot be changed. The first takes no
     * glob. It gives the path's own entry, or if `inside` those directly in that folder. */
    tn_status (*look)(struct tn_file_system *files, tn_arena *arena, const char *path, bool inside,
                      tn_file_entries *entries);
    tn_status (*change)(struct tn_file_system *files, tn_context *cx, tn_file_change what,
                        const char *from, const char *to, bool *is_done);
    struct tn_file_system *earlier; /* set by tn_file_system_mount */
} tn_file_system;

/* Call before any other thread uses the context. The file system must outlive its use. */
void tn_file_system_mount(tn_context *cx, tn_file_system *files);

/* The file system that serves a path. A cluster's task reads even the submitter's local paths
 * through the cluster's. */
tn_file_system *tn_file_system_of(const tn_context *cx, const char *path);

/* Whether that is the machine's own. */
bool tn_path_is_local(const tn_context *cx, const char *path);

/* The one that has no scheme, which is the cluster's; or NULL. */
tn_file_system *tn_cluster_file_system(const tn_context *cx);

/* Opens a file to be read once from its start, as it is stored. */
TN_MUST_USE tn_status tn_input_file_open(tn_arena *arena, const char *path, tn_input_file **file);
