#include "io/file_tools.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/machine.h"
#include "base/path_syntax.h"
#include "io/draft.h"
#include "io/paths.h"
#include "io/permissions.h"
#include "io/remote.h"
#include "io/staging.h"

#define COPY_SIZE TN_MIB

/* Gives NULL for the machine's own files. */
static tn_status find_remote(tn_context *cx, const char *path, tn_file_system **files) {
    *files = tn_path_is_local(cx, path) ? NULL : tn_file_system_of(cx, path);
    if (!*files && tn_path_is_uri(path))
        return tn_invalid(
            cx, "cannot reach %s: it is not a local path; add --engine hadoop or spark", path);
    if (*files && !(*files)->change)
        return tn_invalid(cx, "cannot change %s: its file system is read-only", path);
    return tn_check(cx);
}

static tn_status change(tn_file_system *files, tn_context *cx, tn_file_change what,
                        const char *from, const char *to) {
    return files->change(files, cx, what, from, to, &(bool){false});
}

static tn_status make_parents(tn_context *cx, const char *path) {
    return tn_make_parents(AT_FDCWD, path) < 0 ? tn_fail_errno(cx, "write", path) : TN_OK;
}

const char *tn_files_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static char *parent_of(tn_arena *arena, const char *path) {
    return strchr(path, '/') ? tn_path_parent(arena, path) : tn_arena_printf(arena, ".");
}

tn_status tn_files_look(tn_arena *arena, const char *path, tn_file_kind *kind) {
    tn_file_system *files;
    TN_TRY(find_remote(arena->cx, path, &files));
    if (files) {
        tn_file_entries found;
        TN_TRY(files->look(files, arena, path, false, &found));
        *kind = !found.count ? TN_NO_FILE : found.items->is_folder ? TN_IS_FOLDER : TN_IS_FILE;
        return TN_OK;
    }
    struct stat about;
    const bool exists = stat(path, &about) == 0;
    *kind = !exists ? TN_NO_FILE : S_ISDIR(about.st_mode) ? TN_IS_FOLDER : TN_IS_FILE;
    return exists || errno == ENOENT || errno == ENOTDIR ? TN_OK
                                                         : tn_fail_errno(arena->cx, "open", path);
}

static tn_status read_folder(tn_arena *arena, DIR *listing, const char *folder,
                             tn_file_entries *entries) {
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry)
            return errno ? tn_fail_errno(arena->cx, "list", folder) : TN_OK;
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        struct stat about = {0}; /* for a broken link, or a file that has just gone */
        if (fstatat(dirfd(listing), entry->d_name, &about, 0) != 0 && errno != ENOENT)
            return tn_fail_errno(arena->cx, "list", folder);
        const tn_listed_file file = {
            .path = tn_arena_printf(arena, "%s", entry->d_name),
            .size = S_ISREG(about.st_mode) ? (uint64_t)about.st_size : TN_UNKNOWN_SIZE,
            .modified = (int64_t)((uint64_t)about.st_mtim.tv_sec * 1000000000 +
                                  (uint64_t)about.st_mtim.tv_nsec),
            .is_folder = S_ISDIR(about.st_mode),
        };
        TN_TRY(tn_check(arena->cx));
        TN_APPEND(arena, entries->items, entries->count, file);
    }
}

int tn_listed_files_compare(const void *a, const void *b) {
    return strcmp(((const tn_listed_file *)a)->path, ((const tn_listed_file *)b)->path);
}

tn_status tn_files_list_folder(tn_arena *arena, const char *folder, tn_file_entries *entries) {
    tn_file_system *files;
    *entries = (tn_file_entries){0};
    TN_TRY(find_remote(arena->cx, folder, &files));
    if (files) {
        TN_TRY(files->look(files, arena, folder, true, entries));
    } else {
        DIR *listing = opendir(folder);
        if (!listing)
            return errno == ENOENT || errno == ENOTDIR ? TN_OK
                                                       : tn_fail_errno(arena->cx, "list", folder);
        const tn_status status = read_folder(arena, listing, folder, entries);
        closedir(listing);
        TN_TRY(status);
    }
    for (tn_listed_file *file = entries->items; file < entries->items + entries->count; file++)
        if (!(file->path = tn_arena_printf(arena, "%s/%s", folder, tn_files_name(file->path))))
            return TN_FAILED;
    if (entries->count)
        qsort(entries->items, entries->count, sizeof *entries->items, tn_listed_files_compare);
    return TN_OK;
}

/* Sends a file's bytes to `out`, or else appends them to `text`. */
static tn_status pour(tn_arena *scratch, const char *path, tn_file *out, tn_buffer *text) {
    tn_input_file *file;
    TN_TRY(tn_input_file_open(scratch, path, &file));
    const size_t stride = file->size < COPY_SIZE ? file->size + 1 : COPY_SIZE;
    char *piece = tn_arena_alloc(scratch, stride);
    for (size_t got = stride, offset = 0; piece && got == stride; offset += got) {
        TN_TRY(file->read(file, offset, piece, stride, &got));
        if (out)
            TN_TRY(tn_file_write(out, piece, got));
        else
            tn_buffer_append(text, piece, got);
    }
    return tn_check(scratch->cx);
}

tn_status tn_files_read(tn_arena *arena, const char *path, tn_bytes *bytes) {
    tn_file_kind kind;
    *bytes = (tn_bytes){0};
    TN_TRY(tn_files_look(arena, path, &kind));
    if (kind == TN_NO_FILE)
        return TN_OK;
    tn_arena scratch;
    tn_arena_init(&scratch, arena->cx);
    tn_buffer text = {.cx = arena->cx};
    const tn_status status = pour(&scratch, path, NULL, &text);
    if (status == TN_OK)
        *bytes = (tn_bytes){tn_arena_copy(arena, tn_buffer_view(&text)), text.size};
    tn_buffer_release(&text);
    tn_arena_release(&scratch);
    return status == TN_OK ? tn_check(arena->cx) : status;
}

tn_status tn_files_make_folder(tn_arena *arena, const char *path) {
    tn_file_system *files;
    tn_file_kind kind;
    TN_TRY(find_remote(arena->cx, path, &files));
    if (files)
        return change(files, arena->cx, TN_MAKE_FOLDER, path, NULL);
    TN_TRY(make_parents(arena->cx, path));
    if (mkdir(path, 0777) == 0)
        return TN_OK;
    if (errno != EEXIST)
        return tn_fail_errno(arena->cx, "make the folder", path);
    TN_TRY(tn_files_look(arena, path, &kind));
    return kind == TN_IS_FOLDER
               ? TN_OK
               : tn_fail(arena->cx, "cannot make the folder %s: a file of that name exists", path);
}

/* NFS has no RENAME_NOREPLACE. There, a hard link claims the name of a file. */
static bool rename_if_absent(const char *from, const char *to) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    if (errno != EINVAL)
        return false;
    if (link(from, to) == 0)
        return unlink(from) == 0;
    if (access(to, F_OK) != 0)
        return rename(from, to) == 0;
    errno = EEXIST;
    return false;
}

tn_status tn_files_move(tn_arena *arena, const char *from, const char *to, bool *is_moved) {
    tn_context *cx = arena->cx;
    tn_file_system *files;
    bool is_done;
    TN_TRY(find_remote(cx, to, &files));
    if (files) {
        TN_TRY(files->change(files, cx, TN_MOVE_IF_ABSENT, from, to, &is_done));
    } else {
        TN_TRY(make_parents(cx, to));
        is_done = rename_if_absent(from, to);
        if (!is_done && errno != EEXIST)
            return tn_fail(tn_blame_system(cx), "cannot move %s to %s: %s", from, to,
                           tn_show_errno(errno).text);
    }
    if (is_moved)
        *is_moved = is_done;
    return is_done || is_moved ? TN_OK : tn_fail(cx, "cannot move %s to %s: it exists", from, to);
}

tn_status tn_files_exchange(tn_arena *arena, const char *a, const char *b, bool *is_swapped) {
    tn_file_system *files;
    TN_TRY(find_remote(arena->cx, b, &files));
    *is_swapped = !files && renameat2(AT_FDCWD, a, AT_FDCWD, b, RENAME_EXCHANGE) == 0;
    return files || *is_swapped || errno == EINVAL ? TN_OK : tn_fail_errno(arena->cx, "replace", b);
}

tn_status tn_files_remove(tn_arena *arena, const char *path) {
    tn_file_system *files;
    TN_TRY(find_remote(arena->cx, path, &files));
    if (files)
        return change(files, arena->cx, TN_REMOVE, path, NULL);
    tn_tree_remove(path);
    if (remove(path) == 0 || errno == ENOENT || errno == ENOTDIR) /* this finds the cause */
        return TN_OK;
    return tn_fail_errno(arena->cx, "remove", path);
}

tn_status tn_files_inherit(tn_arena *arena, const char *path, const char *old) {
    tn_file_system *files;
    TN_TRY(find_remote(arena->cx, path, &files));
    if (files)
        return change(files, arena->cx, TN_PASS_PERMISSIONS, old, path);
    return tn_permissions_inherit(path, old)
               ? TN_OK
               : tn_fail_errno(arena->cx, "keep the permissions of", old);
}

/* Of the nearest folder that exists. */
static tn_status find_device(tn_arena *arena, const char *path, dev_t *device) {
    struct stat about = {0};
    TN_TRY(tn_path_resolve(arena, path, &path));
    while (stat(path, &about) != 0 && path[1])
        if (!(path = tn_path_parent(arena, path)))
            return TN_FAILED;
    *device = about.st_dev;
    return TN_OK;
}

/* Its scheme and its host. */
static tn_bytes authority_of(const char *uri) {
    return (tn_bytes){uri, (size_t)(tn_path_without_host(uri) - uri)};
}

tn_status tn_files_can_rename(tn_arena *arena, const char *from, const char *to, bool *can) {
    dev_t devices[2];
    if (tn_path_is_uri(from) || tn_path_is_uri(to)) {
        *can = tn_path_is_uri(from) && tn_path_is_uri(to) &&
               tn_bytes_equal(authority_of(from), authority_of(to));
        return TN_OK;
    }
    TN_TRY(find_device(arena, from, &devices[0]));
    TN_TRY(find_device(arena, to, &devices[1]));
    *can = devices[0] == devices[1];
    return TN_OK;
}

typedef struct {
    tn_file_system *files;
    const char *path;
    int made; /* folders above it */
} stage;

/* In a context of its own, since the run's may have failed. */
static void clear_stage(void *object) {
    const stage *self = object;
    if (!self->files) {
        tn_unmake_parents(AT_FDCWD, self->path, self->made);
        return;
    }
    tn_context cx;
    tn_context_init(&cx, TN_MIB);
    (void)change(self->files, &cx, TN_REMOVE, self->path, NULL);
    tn_context_release(&cx);
}

tn_status tn_files_stage(tn_arena *arena, const char *folder, const char **path) {
    stage *self;
    tn_draft *draft;
    uint64_t id = 0;
    TN_NEW(self, arena, 1);
    TN_TRY(find_remote(arena->cx, folder, &self->files));
    if (getrandom(&id, sizeof id, 0) != sizeof id)
        return tn_fail_errno(arena->cx, "write in", folder);
    if (!(*path = self->path = tn_arena_printf(arena, "%s/.tenon-%016" PRIx64, folder, id)))
        return TN_FAILED;
    if (!self->files && (self->made = tn_make_parents(AT_FDCWD, self->path)) < 0)
        return tn_fail_errno(arena->cx, "write in", folder);
    TN_TRY(tn_arena_defer(arena, clear_stage, self));
    if (self->files)
        return TN_OK;
    TN_NEW(draft, arena, 1);
    TN_TRY(tn_draft_init(draft, arena, self->path, true));
    draft->name = folder;
    TN_TRY(tn_draft_make(draft, arena));
    *path = tn_arena_printf(arena, "%s/staged", draft->path);
    return *path ? TN_OK : TN_FAILED;
}

/* The new file has the bytes of `from`, or else `bytes`. It replaces one unless `is_created` is
 * given. */
static tn_status put(tn_arena *scratch, const char *from, tn_bytes bytes, const char *to,
                     bool *is_created) {
    tn_context *cx = scratch->cx;
    tn_file_system *files;
    const char *hidden = to, *local = to, *folder = parent_of(scratch, to);
    TN_TRY(find_remote(cx, to, &files));
    const bool is_on_store = tn_path_is_remote(cx, to); /* where an upload is itself one step */
    if (!is_on_store)
        TN_TRY(files || is_created ? tn_files_stage(scratch, folder, &hidden)
                                   : make_parents(cx, to));

    if (files && from && !tn_path_is_uri(from)) {
        TN_TRY(tn_path_resolve(scratch, from, &local));
    } else {
        tn_staged_file *staged;
        local = hidden;
        if (files)
            TN_TRY(tn_temporary_path(scratch, tn_machine_temp_dir(NULL), "upload", &local));
        TN_TRY(tn_staged_file_open(scratch, local, !files, &staged));
        tn_file *out = tn_staged_file_view(staged);
        TN_TRY(from ? pour(scratch, from, out, NULL) : tn_file_write(out, bytes.data, bytes.size));
        TN_TRY(tn_staged_file_commit(staged));
    }
    if (is_on_store)
        return tn_remote_put(scratch, local, to, is_created);
    if (files)
        TN_TRY(change(files, cx, TN_UPLOAD, local, hidden));
    if (is_created)
        return tn_files_move(scratch, hidden, to, is_created);
    return files ? change(files, cx, TN_MOVE_OVER_FILE, hidden, to) : TN_OK;
}

static tn_status put_file(tn_arena *arena, const char *from, tn_bytes bytes, const char *to,
                          bool *is_created) {
    tn_arena scratch;
    tn_arena_init(&scratch, arena->cx);
    const tn_status status = put(&scratch, from, bytes, to, is_created);
    tn_arena_release(&scratch);
    return status;
}

tn_status tn_files_write(tn_arena *arena, const char *path, tn_bytes bytes) {
    return put_file(arena, NULL, bytes, path, NULL);
}

tn_status tn_files_create(tn_arena *arena, const char *path, tn_bytes bytes, bool *is_created) {
    return put_file(arena, NULL, bytes, path, is_created);
}

tn_status tn_files_copy(tn_arena *arena, const char *from, const char *to) {
    return put_file(arena, from, TN_NOTHING, to, NULL);
}
