/* The files of a cluster. A context that has a `remote` takes paths with a scheme to it, and so
 * listings and sources work on them as on any other. */
#pragma once

#include "io/listing.h"

typedef struct tn_remote_entry {
    const char *uri;
    uint64_t size;    /* TN_UNKNOWN_SIZE for a folder */
    int64_t modified; /* in nanoseconds since 1970 */
    bool is_match;    /* the path names it; the entries up to the next such lie below it */
} tn_remote_entry;

typedef struct tn_remote_entries {
    tn_remote_entry *items;
    size_t count;
} tn_remote_entries;

struct tn_census;
struct tn_dataset;

/* Counts the fields of a dataset's records. A task counts its share, and gives TN_TASK_DONE. */
typedef tn_status tn_census_function(tn_arena *arena, struct tn_dataset *dataset,
                                     struct tn_census *census);

/* Its calls are safe from any thread, and for any context. */
typedef struct tn_remote {
    /* Gives no entries if nothing is there. NULL in a task, which replays its listings. */
    tn_status (*list)(struct tn_remote *remote, tn_arena *arena, const char *uri,
                      tn_remote_entries *entries);
    /* `*got` is less than `size` only at the end of the file. */
    tn_status (*read)(struct tn_remote *remote, tn_context *cx, const char *path, uint64_t offset,
                      void *into, size_t size, size_t *got);
    tn_census_function *take_census;
} tn_remote;

/* Whether the path starts with a scheme, such as `hdfs:/`. Accepts NULL. */
bool tn_path_is_uri(const char *path);

/* A task reads even the submitter's local files through its remote. */
static inline bool tn_path_is_remote(const tn_context *cx, const char *path) {
    return cx->remote && (!cx->remote->list || tn_path_is_uri(path));
}
