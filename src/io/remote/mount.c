#include "base/machine.h"
#include "base/path_syntax.h"
#include "base/threads.h"
#include "io/remote/store.h"

enum { LEAST_WIDTH = 2, MOST_WIDTH = 16 };
#define MEMORY_FOR_A_TRANSFER (32 * TN_MIB) /* of the cap; a TLS connection takes about 1 MB */

static tn_status look(tn_file_system *files, tn_arena *arena, const char *path, bool inside,
                      tn_file_entries *entries) {
    const tn_remote_files *mount = TN_OWNER(files, tn_remote_files, files);
    const tn_store *store = mount->store;
    *entries = (tn_file_entries){0};
    if (inside)
        return store->list ? store->list(mount->remote, arena, path, "", false, entries) : TN_OK;
    TN_NEW(entries->items, arena, 1);
    TN_TRY(store->look(mount->remote, arena, path, entries->items));
    entries->count = entries->items->path != NULL;
    return TN_OK;
}

static tn_status change(tn_file_system *files, tn_context *cx, tn_file_change what,
                        const char *from, const char *to, bool *is_done) {
    const tn_remote_files *mount = TN_OWNER(files, tn_remote_files, files);
    if (!mount->store->change)
        return tn_invalid(cx, "cannot change %s: HTTP is read-only", to ? to : from);
    if (what != TN_UPLOAD)
        TN_TRY(tn_remote_refuse_dots(cx, from));
    if (to)
        TN_TRY(tn_remote_refuse_dots(cx, to));
    tn_arena scratch;
    tn_arena_init(&scratch, cx);
    const tn_status status =
        what == TN_UPLOAD ? tn_remote_put(&scratch, from, to, NULL)
                          : mount->store->change(mount->remote, &scratch, what, from, to, is_done);
    tn_arena_release(&scratch);
    return status;
}

static void release(void *object) {
    tn_remote *remote = object;
    tn_range_cache_release(&remote->cache);
    tn_http_pool_release(&remote->pool);
    tn_aws_settings_release(&remote->aws);
}

tn_status tn_remote_mount(tn_arena *arena) {
    static const struct {
        const char *scheme;
        const tn_store *store;
    } schemes[TN_REMOTE_SCHEMES] = {{"s3", &tn_s3_store},           {"s3a", &tn_s3_store},
                                    {"s3n", &tn_s3_store},          {"http", &tn_web_store},
                                    {"https", &tn_web_store},       {"webhdfs", &tn_webhdfs_store},
                                    {"swebhdfs", &tn_webhdfs_store}};
    tn_remote *remote;
    TN_NEW(remote, arena, 1);
    pthread_mutex_init(&remote->lock, NULL);
    pthread_mutex_init(&remote->pool.lock, NULL);
    tn_range_cache_init(&remote->cache);
    TN_TRY(tn_arena_defer(arena, release, remote));
    for (size_t i = 0; i < TN_REMOTE_SCHEMES; i++) {
        remote->mounts[i] = (tn_remote_files){{.scheme = schemes[i].scheme,
                                               .list = tn_remote_list,
                                               .open = tn_remote_open,
                                               .look = look,
                                               .change = change},
                                              schemes[i].store,
                                              remote};
        tn_file_system_mount(arena->cx, &remote->mounts[i].files);
    }
    tn_remote_configure(arena->cx, NULL);
    return TN_OK;
}

const tn_remote_files *tn_remote_files_of(const tn_context *cx, const char *path) {
    tn_file_system *files = tn_path_is_uri(path) ? tn_file_system_of(cx, path) : NULL;
    return files && files->open == tn_remote_open ? TN_OWNER(files, tn_remote_files, files) : NULL;
}

bool tn_path_is_remote(const tn_context *cx, const char *path) {
    return tn_remote_files_of(cx, path);
}

void tn_remote_configure(tn_context *cx, const char *temp_dir) {
    const tn_remote_files *mount = tn_remote_files_of(cx, "s3://");
    if (!mount)
        return;
    mount->remote->temp_dir = temp_dir;
    mount->remote->width = tn_clamp(cx->memory / MEMORY_FOR_A_TRANSFER, LEAST_WIDTH, MOST_WIDTH);
}

const char *tn_remote_temp_dir(const tn_context *cx) {
    const tn_remote_files *mount = tn_remote_files_of(cx, "s3://");
    return tn_machine_temp_dir(mount ? mount->remote->temp_dir : NULL);
}

char *tn_remote_join(tn_arena *arena, const char *folder, const char *name) {
    return tn_arena_printf(arena, "%s%s%s", folder,
                           tn_has_suffix(tn_bytes_of(folder), "/") ? "" : "/", name);
}

typedef struct {
    tn_context *cx;
    tn_status (*work)(void *owner, tn_arena *scratch, size_t index);
    void *owner;
    size_t count;
    _Atomic size_t next;
} work_list;

static tn_status work_through(void *argument, size_t thread) {
    (void)thread;
    work_list *list = argument;
    tn_arena scratch;
    tn_arena_init(&scratch, list->cx);
    tn_status status = TN_OK;
    for (size_t i; status == TN_OK && (i = list->next++) < list->count; tn_arena_reset(&scratch))
        status = list->work(list->owner, &scratch, i);
    tn_arena_release(&scratch);
    return status;
}

tn_status tn_remote_for_each(const tn_remote *remote, tn_context *cx, size_t count,
                             tn_status (*work)(void *owner, tn_arena *scratch, size_t index),
                             void *owner) {
    work_list list = {.cx = cx, .work = work, .owner = owner, .count = count};
    return tn_threads_run(cx, tn_clamp(count, 1, remote->width), work_through, &list);
}
