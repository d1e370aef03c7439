#include "io/listing/duplicates.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/bytes.h"
#include "io/archive.h"

const char *tn_backup_suffix(tn_bytes name) {
    static const char *const suffixes[] = {"~", ".bak", ".tmp", "._COPYING_", ".crdownload"};
    for (size_t i = 0; i < TN_COUNT(suffixes); i++)
        if (tn_has_suffix(name, suffixes[i]))
            return suffixes[i];
    return tn_bytes_start_with(name, tn_bytes_of("~$")) ? "~$" : NULL; /* Excel's lock file */
}

static int by_path(const void *a, const void *b) {
    return strverscmp(((const tn_listed_file *)a)->path, ((const tn_listed_file *)b)->path);
}

/* The members of an archive share its inode. */
static uint64_t place_in_file(const tn_listed_file *file) {
    return file->archived ? file->archived->member.number : 0;
}

static int by_inode(const void *left, const void *right) {
    const tn_listed_file *a = left, *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    if (a->inode != b->inode)
        return a->inode < b->inode ? -1 : 1;
    if (place_in_file(a) != place_in_file(b))
        return place_in_file(a) < place_in_file(b) ? -1 : 1;
    return by_path(a, b);
}

static size_t count_links(const char *path) {
    char prefix[PATH_MAX];
    snprintf(prefix, sizeof prefix, "%s", path);
    size_t links = 0;
    for (char *end = strchr(prefix, '\0'); end; end = strrchr(prefix, '/')) {
        struct stat about;
        *end = '\0';
        links += lstat(prefix, &about) == 0 && S_ISLNK(about.st_mode);
    }
    return links;
}

/* Moves past the next folder of the form column=value, and returns it; or nothing. */
static tn_bytes next_partition(const char **path) {
    const char *equals = strchr(*path, '='), *end = equals ? strchr(equals, '/') : NULL;
    if (!end)
        return (tn_bytes){0};
    const char *slash = memrchr(*path, '/', (size_t)(equals - *path));
    const char *start = slash ? slash + 1 : *path;
    *path = end;
    return (tn_bytes){start, (size_t)(end - start)};
}

/* Tools that save space link equal files. In two partitions, those still hold different rows. */
static bool are_in_two_partitions(const char *a, const char *b) {
    const char *rest_of_a = a, *rest_of_b = b;
    for (;;) {
        const tn_bytes left = next_partition(&rest_of_a), right = next_partition(&rest_of_b);
        if (!left.size || !right.size)
            return false;
        if (!tn_bytes_equal(left, right))
            return count_links(a) == count_links(b);
    }
}

/* Remote files have no inode. Overlapping braces, as in `{a*,*b}`, match one path twice. */
static bool is_same_file(const tn_listed_file *a, const tn_listed_file *b) {
    if (place_in_file(a) != place_in_file(b))
        return false;
    return a->inode ? a->device == b->device && a->inode == b->inode &&
                          !are_in_two_partitions(a->path, b->path)
                    : strcmp(a->path, b->path) == 0;
}

void tn_listing_sort_distinct(tn_context *cx, tn_listing *listing) {
    if (listing->count < 2)
        return;
    qsort(listing->files, listing->count, sizeof *listing->files, by_inode);
    tn_listed_file *kept = listing->files;
    bool has_noted = false;
    for (const tn_listed_file *f = kept + 1; f < listing->files + listing->count; f++) {
        if (!is_same_file(kept, f)) {
            *++kept = *f;
        } else if (strcmp(kept->path, f->path) != 0) {
            if (!has_noted)
                tn_notice(cx, TN_NOTE, "%s and %s are one file; each such file is read once",
                          kept->path, f->path);
            has_noted = true;
            if (count_links(f->path) < count_links(kept->path))
                *kept = *f;
        }
    }
    listing->count = (size_t)(kept - listing->files) + 1;
    qsort(listing->files, listing->count, sizeof *listing->files, by_path);
}

/* The listed file that unpacking a member into `folder` would have made, or NULL. */
static const tn_listed_file *find_unpacked(const tn_listing *listing, tn_bytes folder,
                                           const char *slash, const tn_zip_member *member) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s%s", TN_SPLAT(folder), slash, member->name);
    const tn_listed_file *found = bsearch(&(tn_listed_file){.path = path}, listing->files,
                                          listing->count, sizeof *found, by_path);
    return found && !found->archived && found->size == member->size ? found : NULL;
}

tn_status tn_listing_check_members(tn_context *cx, const tn_listing *listing) {
    for (const tn_listed_file *f = listing->files; f < listing->files + listing->count; f++) {
        if (!f->archived)
            continue;
        if (f > listing->files && strcmp(f[-1].path, f->path) == 0)
            return tn_fail(cx, "%s is in its archive twice; unzip it, and keep the right one",
                           f->path);
        const char *prefix = f->archived->archive->prefix;
        const tn_bytes stem = {prefix, strlen(prefix) - strlen(".zip/")};
        const char *slash = memrchr(stem.data, '/', stem.size);
        const tn_bytes parent = {prefix, slash ? (size_t)(slash + 1 - prefix) : 0};
        const tn_listed_file *copy = find_unpacked(listing, parent, "", &f->archived->member);
        if (copy || (copy = find_unpacked(listing, stem, "/", &f->archived->member)))
            return tn_fail(cx,
                           "%s looks like an unpacked copy of %s, so its rows would come twice; "
                           "name only the archive or the files, or give both in a list of paths",
                           copy->path, f->path);
    }
    return TN_OK;
}
