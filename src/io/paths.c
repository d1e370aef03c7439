#include "io/paths.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"

enum { MOST_LINKS = 40, MOST_OPEN_FOLDERS = 4 };

/* Moves `place`, in which the root is the empty text, by one name. */
static bool step(char place[PATH_MAX], tn_bytes name) {
    size_t size = strlen(place);
    if (tn_bytes_equal(name, tn_bytes_of(".."))) {
        if (size)
            *strrchr(place, '/') = '\0';
    } else if (name.size && !tn_bytes_equal(name, tn_bytes_of("."))) {
        errno = ENAMETOOLONG;
        return (size_t)snprintf(place + size, PATH_MAX - size, "/%.*s", TN_SPLAT(name)) <
               PATH_MAX - size;
    }
    return true;
}

/* realpath(3) will not do: it stops at the first name that does not exist. */
tn_status tn_path_resolve(tn_arena *arena, const char *path, const char **resolved) {
    char place[PATH_MAX] = "", target[PATH_MAX];
    if (path[0] != '/' && !getcwd(place, sizeof place))
        return tn_fail_errno(arena->cx, "find", path);
    if (strcmp(place, "/") == 0)
        place[0] = '\0';

    size_t links = 0;
    for (const char *rest = path; *rest;) {
        tn_bytes name = {rest, strcspn(rest, "/")};
        rest += name.size + (rest[name.size] == '/');
        if (!step(place, name))
            return tn_fail_errno(arena->cx, "find", path);
        ssize_t size = readlink(place, target, sizeof target);
        if (size <= 0)
            continue;
        errno = ELOOP;
        if (++links > MOST_LINKS)
            return tn_fail_errno(arena->cx, "find", path);
        *(target[0] == '/' ? place : strrchr(place, '/')) = '\0';
        rest = tn_arena_printf(arena, "%.*s/%s", (int)size, target, rest);
        if (!rest)
            return TN_FAILED;
    }
    *resolved = tn_arena_copy(arena, tn_bytes_of(place[0] ? place : "/"));
    return *resolved ? TN_OK : TN_FAILED;
}

bool tn_path_is_within(const char *path, const char *folder) {
    size_t size = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, size) == 0 && (path[size] == '/' || path[size] == '\0');
}

bool tn_path_names_descriptor(const char *path) {
    static const char *const prefixes[] = {"/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/"};
    for (size_t i = 0; i < TN_COUNT(prefixes); i++)
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

bool tn_path_is_stream(const char *path) {
    struct stat about;
    return strcmp(path, "-") == 0 || tn_path_names_descriptor(path) ||
           (stat(path, &about) == 0 && !S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode));
}

char *tn_path_parent(tn_arena *arena, const char *path) {
    return tn_arena_copy(arena, (tn_bytes){path, tn_max((size_t)(strrchr(path, '/') - path), 1)});
}

int tn_make_parents(int base, const char *path) {
    char folder[PATH_MAX];
    errno = ENAMETOOLONG;
    if ((size_t)snprintf(folder, sizeof folder, "%s", path) >= sizeof folder)
        return -1;
    int made = 0;
    for (char *slash = folder; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdirat(base, folder, 0777) == 0)
            made++;
        else if (errno != EEXIST)
            return -1;
    }
    return made;
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *walk) {
    (void)about, (void)type, (void)walk;
    remove(path);
    return 0;
}

void tn_tree_remove(const char *path) {
    nftw(path, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

bool tn_path_sync(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool is_synced = fsync(fd) == 0 || errno == EINVAL; /* which says there is nothing to flush */
    int error = errno;
    close(fd);
    errno = error;
    return is_synced;
}

static int sync_entry(const char *path, const struct stat *about, int type, struct FTW *walk) {
    (void)about, (void)walk;
    return type == FTW_SL || tn_path_sync(path) ? 0 : -1;
}

static int start_flush(const char *path, const struct stat *about, int type, struct FTW *walk) {
    (void)type, (void)walk;
    int fd = S_ISREG(about->st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
        close(fd);
    }
    return 0;
}

/* With all the files on their way first, they share the waits for the disk and its journal. */
bool tn_tree_sync(const char *path) {
    nftw(path, start_flush, MOST_OPEN_FOLDERS, FTW_PHYS);
    return nftw(path, sync_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0;
}
