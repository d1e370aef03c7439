#include "base/local_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path_syntax.h"

static bool is_standard_input(const char *path) {
    return strcmp(path, "-") == 0;
}

const char *tn_input_name(const char *path) {
    return is_standard_input(path) ? "standard input" : path;
}

/* ---- Listing ---- */

typedef struct {
    tn_arena *arena;
    tn_file_entries *entries;
    bool keeps_hidden;
} walker;

/* The folders being walked, innermost first, so that a link back to one of them is noticed. */
typedef struct ancestor {
    const struct stat *about;
    const struct ancestor *parent;
} ancestor;

typedef struct {
    const char **paths;
    size_t count;
} children;

static int64_t nanoseconds(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

static tn_status add_entry(const walker *w, const char *path, const struct stat *about,
                           bool is_match) {
    const tn_listed_file entry = {
        .path = path,
        .size = S_ISREG(about->st_mode) ? (uint64_t)about->st_size : TN_UNKNOWN_SIZE,
        .modified = nanoseconds(about->st_mtim),
        .changed = nanoseconds(about->st_ctim),
        .device = about->st_dev,
        .inode = about->st_ino,
        .is_folder = S_ISDIR(about->st_mode),
        .is_match = is_match,
    };
    TN_APPEND(w->arena, w->entries->items, w->entries->count, entry);
    return TN_OK;
}

/* Of the hidden names, only a job's marks are wanted, and nothing but their presence. */
static tn_status read_children(const walker *w, DIR *folder, const char *path, children *found) {
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            return errno ? tn_fail_errno(w->arena->cx, "list", path) : tn_check(w->arena->cx);
        const char *name = entry->d_name;
        const bool is_passed = !w->keeps_hidden && tn_name_is_hidden(name);
        if (is_passed ? strcmp(name, "_temporary") != 0 && strcmp(name, "_SUCCESS") != 0
                      : strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
            continue;
        const char *child = tn_arena_printf(w->arena, "%s%s%s", path, slash, name);
        if (!child)
            return TN_FAILED;
        if (is_passed)
            TN_TRY(add_entry(w, child, &(struct stat){0}, false));
        else
            TN_APPEND(w->arena, found->paths, found->count, child);
    }
}

/* A folder is closed before its children are walked, so depth costs no descriptors. */
static tn_status walk(const walker *w, const char *path, const ancestor *parent) {
    tn_context *cx = w->arena->cx;
    struct stat about;
    if (stat(path, &about) != 0)
        return tn_fail_errno(cx, "open", path);
    TN_TRY(add_entry(w, path, &about, !parent));
    if (!S_ISDIR(about.st_mode))
        return TN_OK;
    for (const ancestor *a = parent; a; a = a->parent)
        if (a->about->st_dev == about.st_dev && a->about->st_ino == about.st_ino)
            return tn_fail(cx, "%s is a link to a folder that holds it", path);

    DIR *folder = opendir(path);
    if (!folder)
        return tn_fail_errno(cx, "list", path);
    children found = {0};
    const tn_status status = read_children(w, folder, path, &found);
    closedir(folder);
    TN_TRY(status);
    for (size_t i = 0; i < found.count; i++)
        TN_TRY(walk(w, found.paths[i], &(ancestor){&about, parent}));
    return TN_OK;
}

static void release_matches(void *matches) {
    globfree(matches);
}

static int is_worth_failing(const char *path, int error) {
    (void)path;
    return error != ENOENT && error != ENOTDIR;
}

/* Whether one of a path's names is `.` or `..`, which glob lets a pattern such as `.*` match. */
static bool has_dot_name(const char *path) {
    for (const char *name = path; *name; name += *name == '/') {
        const size_t size = strcspn(name, "/");
        if (size && size <= 2 && strspn(name, ".") == size)
            return true;
        name += size;
    }
    return false;
}

static tn_status walk_matches(const walker *w, const char *pattern) {
    glob_t *matches;
    TN_NEW(matches, w->arena, 1);
    TN_TRY(tn_arena_defer(w->arena, release_matches, matches)); /* a failed glob keeps some too */
    const int result = glob(pattern, GLOB_BRACE | GLOB_NOSORT, is_worth_failing, matches);
    if (result != 0 && result != GLOB_NOMATCH)
        return tn_fail_errno(w->arena->cx, "list", pattern);
    const size_t fixed = tn_glob_fixed_part(pattern).size;
    for (size_t i = 0; i < matches->gl_pathc; i++) {
        const char *match = matches->gl_pathv[i];
        const char *matched = match + tn_min(fixed, strlen(match));
        if (has_dot_name(matched) && !has_dot_name(pattern + fixed))
            continue;
        if (w->keeps_hidden || !tn_glob_crosses_hidden(pattern + fixed, matched))
            TN_TRY(walk(w, match, NULL));
    }
    return TN_OK;
}

static tn_status list(tn_file_system *files, tn_arena *arena, const char *path, bool keeps_hidden,
                      tn_file_entries *entries) {
    (void)files;
    *entries = (tn_file_entries){0};
    const walker w = {arena, entries, keeps_hidden};
    struct stat about;
    if ((is_standard_input(path) ? fstat(STDIN_FILENO, &about) : stat(path, &about)) == 0)
        return S_ISDIR(about.st_mode) ? walk(&w, path, NULL) : add_entry(&w, path, &about, true);
    if (strstr(path, "://"))
        return tn_fail(arena->cx,
                       "cannot open %s: it is not a local path; pipe it in as -, or add --engine "
                       "hadoop or spark",
                       path);
    if ((entries->is_glob = tn_path_has_wildcards(path)))
        return walk_matches(&w, path);
    return errno == ENOENT ? TN_OK : tn_fail_errno(arena->cx, "open", path);
}

/* ---- Reading ---- */

typedef struct {
    tn_input_file input;
    tn_file file;
    uint64_t start;          /* of the bytes, in a regular file */
    tn_file_version version; /* each read of a range is checked against it */
} local_file;

static tn_status read_stream(tn_input_file *input, uint64_t offset, void *into, size_t size,
                             size_t *got) {
    (void)offset;
    return tn_file_read(&TN_OWNER(input, local_file, input)->file, into, size, got);
}

static tn_status read_range(tn_input_file *input, uint64_t offset, void *into, size_t size,
                            size_t *got) {
    local_file *self = TN_OWNER(input, local_file, input);
    TN_TRY(tn_file_read_at(&self->file, self->start + offset, into, size, got));
    return tn_file_version_check(&self->version, &self->file);
}

static tn_status read_nothing(tn_input_file *input, uint64_t offset, void *into, size_t size,
                              size_t *got) {
    (void)input, (void)offset, (void)into, (void)size;
    *got = 0;
    return TN_OK;
}

static tn_status new_file(tn_arena *arena, local_file **made) {
    TN_NEW(*made, arena, 1);
    **made =
        (local_file){.input = {.read = read_stream, .size = TN_UNKNOWN_SIZE}, .file = {.fd = -1}};
    return tn_arena_defer(arena, tn_file_release, &(*made)->file);
}

/* Files under /proc claim to be empty, so a file that still is so is read like a pipe. One that has
 * grown since was empty in its version. */
static tn_status measure(local_file *self, tn_file_version *version, tn_input_file **input) {
    *input = &self->input;
    if (!self->file.is_regular)
        return TN_OK;
    if (!version->is_known)
        TN_TRY(tn_file_version_take(version, &self->file));
    self->version = *version;
    const off_t start = lseek(self->file.fd, 0, SEEK_CUR);
    if (start >= 0 && (uint64_t)start < version->size) {
        self->start = (uint64_t)start;
        self->input = (tn_input_file){.read = read_range, .size = version->size - self->start};
    } else if (self->file.size > version->size) {
        self->input.read = read_nothing;
    }
    return TN_OK;
}

static tn_status borrow(tn_arena *arena, int fd, const char *name, tn_file_version *version,
                        tn_input_file **file) {
    local_file *self;
    TN_TRY(new_file(arena, &self));
    TN_TRY(tn_file_borrow(&self->file, arena->cx, fd, name));
    return measure(self, version, file);
}

tn_status tn_local_file_borrow(tn_arena *arena, int fd, const char *name, tn_input_file **file) {
    return borrow(arena, fd, name, &(tn_file_version){0}, file);
}

static tn_status open_file(tn_file_system *files, tn_arena *arena, const char *path, uint64_t size,
                           tn_file_version *version, tn_input_file **file) {
    (void)files, (void)size;
    if (is_standard_input(path))
        return borrow(arena, STDIN_FILENO, tn_input_name(path), version, file);
    local_file *self;
    TN_TRY(new_file(arena, &self));
    /* Without O_NONBLOCK, the wait for a FIFO's writer could not be cancelled. */
    TN_TRY(tn_file_open(&self->file, arena->cx, path, O_RDONLY | O_NONBLOCK));
    return measure(self, version, file);
}

tn_file_system tn_local_files = {.list = list, .open = open_file};
