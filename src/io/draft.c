/* A draft is locked by the process that writes it, and the kernel drops that lock however the
 * process ends. So a draft that can be locked is a leftover. On NFS a folder's lock shows only on
 * the host that holds it, so a draft's name includes its host, and no other host removes it.
 *
 * A folder is published by swapping it with the old one, which is then just such a leftover. */
#include "io/draft.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>
#include <xxhash.h>

#include "io/paths.h"
#include "io/permissions.h"

enum { ID_SIZE = 16, MOST_ATTEMPTS = 8 };

/* What this host's drafts are called, before their id. Hosts may share a name or an image, but
 * rarely both. */
static tn_status name_prefix(tn_context *cx, tn_shown *prefix) {
    struct {
        char name[HOST_NAME_MAX + 1], machine_id[32];
    } host = {"", ""};
    gethostname(host.name, sizeof host.name - 1);
    tn_file id = {.name = "/etc/machine-id"};
    if (access(id.name, R_OK) == 0) {
        TN_TRY(tn_file_open(&id, cx, id.name, O_RDONLY));
        tn_status status = tn_file_read(&id, host.machine_id, sizeof host.machine_id, &(size_t){0});
        tn_file_release(&id);
        TN_TRY(status);
    }
    snprintf(prefix->text, sizeof prefix->text, ".tenon-draft-%08x-",
             (uint32_t)XXH3_64bits(&host, sizeof host));
    return TN_OK;
}

tn_status tn_draft_init(tn_draft *draft, tn_arena *arena, const char *name, bool is_folder) {
    *draft = (tn_draft){
        .name = name, .is_folder = is_folder, .lock = {.cx = arena->cx, .name = name, .fd = -1}};
    if (!name[0])
        return tn_invalid(arena->cx, "the output's path is empty");
    TN_TRY(tn_path_resolve(arena, name, &draft->place));
    draft->above = tn_path_parent(arena, draft->place);
    if (!draft->above)
        return TN_FAILED;
    draft->replaces = stat(draft->place, &draft->old) == 0;
    return draft->replaces || errno == ENOENT ? TN_OK : tn_fail_errno(arena->cx, "write", name);
}

static void remove_if_abandoned(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return;
    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        tn_tree_remove(path);
    close(fd);
}

static void remove_leftovers(const char *folder, const char *prefix) {
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (struct dirent *entry; (entry = readdir(listing));) {
        char path[PATH_MAX];
        if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0 &&
            strlen(entry->d_name) == strlen(prefix) + ID_SIZE &&
            (size_t)snprintf(path, sizeof path, "%s/%s", folder, entry->d_name) < sizeof path)
            remove_if_abandoned(path);
    }
    closedir(listing);
}

static void release(void *self) {
    tn_draft *draft = self;
    if (draft->path)
        tn_tree_remove(draft->path);
    tn_file_release(&draft->lock);
}

static bool draw_id(char *path) {
    unsigned long long id;
    if (getrandom(&id, sizeof id, 0) != sizeof id)
        return false;
    snprintf(path + strlen(path) - ID_SIZE, ID_SIZE + 1, "%016llx", id);
    return true;
}

/* A replacement is private until it takes on the old permissions. */
static int create(const tn_draft *draft, const char *path) {
    mode_t mode = draft->replaces ? 0700 : 0777;
    if (!draft->is_folder)
        return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode & 0666);
    return mkdir(path, mode) == 0 ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
}

tn_status tn_draft_make(tn_draft *draft, tn_arena *arena) {
    tn_shown prefix;
    TN_TRY(name_prefix(arena->cx, &prefix));
    remove_leftovers(draft->above, prefix.text);
    char *path = tn_arena_printf(arena, "%s/%s%0*d", draft->above, prefix.text, ID_SIZE, 0);
    if (!path)
        return TN_FAILED;
    TN_TRY(tn_arena_defer(arena, release, draft));
    /* Until it is locked, another process may take it for a leftover. Then we start again. */
    for (int attempt = 0; attempt < MOST_ATTEMPTS && draw_id(path); attempt++) {
        tn_file_release(&draft->lock);
        draft->path = path;
        draft->lock.fd = create(draft, path);
        if (draft->lock.fd < 0 && errno != ENOENT)
            break;
        if (draft->lock.fd < 0)
            continue;
        TEMP_FAILURE_RETRY(flock(draft->lock.fd, LOCK_EX));
        if (access(path, F_OK) == 0)
            return TN_OK;
    }
    return tn_fail_errno(arena->cx, "write", draft->name);
}

/* For file systems that cannot swap, such as NFS. The place is empty for a moment. */
static bool replace_folder_in_two_steps(tn_draft *draft) {
    char aside[PATH_MAX];
    snprintf(aside, sizeof aside, "%s", draft->path);
    if (!draw_id(aside) || rename(draft->place, aside) != 0)
        return false;
    if (rename(draft->path, draft->place) != 0) {
        int error = errno;
        rename(aside, draft->place);
        errno = error;
        return false;
    }
    tn_tree_remove(aside);
    return true;
}

static bool move_into_place(tn_draft *draft) {
    if (!draft->is_folder || !draft->replaces)
        return rename(draft->path, draft->place) == 0;
    if (renameat2(AT_FDCWD, draft->path, AT_FDCWD, draft->place, RENAME_EXCHANGE) == 0) {
        tn_tree_remove(draft->path);
        return true;
    }
    if (errno == ENOENT)
        return rename(draft->path, draft->place) == 0;
    return errno == EINVAL && replace_folder_in_two_steps(draft);
}

tn_status tn_draft_flush(tn_draft *draft, bool sync) {
    if (!draft->is_folder) /* another run may have written one since */
        draft->replaces = stat(draft->place, &draft->old) == 0;
    if ((sync || draft->replaces) && !tn_tree_sync(draft->path))
        return tn_fail_errno(draft->lock.cx, "flush", draft->name);
    return tn_check(draft->lock.cx);
}

tn_status tn_draft_publish(tn_draft *draft, bool sync) {
    tn_context *cx = draft->lock.cx;
    TN_TRY(tn_check(cx));
    if (draft->replaces && !tn_permissions_inherit(draft->path, draft->place))
        return tn_fail_errno(cx, "keep the permissions of", draft->name);
    TN_TRY(tn_check(cx));
    if (!move_into_place(draft))
        return tn_fail_errno(cx, "replace", draft->name);
    draft->path = NULL;
    tn_file_release(&draft->lock);
    return !sync || tn_path_sync(draft->above) ? TN_OK : tn_fail_errno(cx, "flush", draft->name);
}
