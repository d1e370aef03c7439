/* The rules that turn a file system's entries into the files of an input. */
#include "io/listing.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/path_syntax.h"
#include "io/archive.h"
#include "io/hive.h"
#include "io/listing/duplicates.h"
#include "io/remote.h"

typedef struct {
    tn_arena *arena;
    tn_listing *listing;
    bool keeps_hidden;
    bool is_table; /* so backups and unfinished jobs are not told apart */
    bool may_be_missing;
    const tn_archive *archive; /* if set, it stands for the file system, and paths are within it */
    const char *asked;         /* the path that the file system has listed */
    tn_file_entries entries;
    const char *named;      /* a glob, from its first name with a wildcard on; or NULL */
    const char *pattern;    /* what follows `**`, which the path of a file must end in; or NULL */
    const char **successes; /* the paths of all `_SUCCESS` marks, sorted */
    size_t success_count;
    const char *first_backup;
    size_t backup_count;
} lister;

/* What comes before a path in a message. */
static const char *prefix_of(const lister *l) {
    return l->archive ? l->archive->prefix : "";
}

/* Whether to skip a path because one of its names, from `from` on, is that of a backup. A glob that
 * includes the suffix asks for such files. */
static bool skips_backup(lister *l, const char *path, size_t from) {
    for (const char *name = path + from; !l->keeps_hidden && !l->is_table && *name;
         name += *name == '/') {
        const tn_bytes whole = {name, strcspn(name, "/")};
        const char *suffix = tn_backup_suffix(whole);
        name += whole.size;
        if (!suffix || (*name && tn_hive_is_partition(whole)) ||
            (l->named && strcasestr(l->named, suffix + (*suffix == '.'))))
            continue;
        if (!l->backup_count++ || strverscmp(path, l->first_backup) < 0)
            l->first_backup = path;
        return true;
    }
    return false;
}

/* The first hidden name in a path, or NULL. */
static const char *find_hidden(const char *path) {
    for (const char *name = path; *name; name = strchrnul(name, '/')) {
        name += strspn(name, "/");
        if (tn_name_is_hidden(name))
            return name;
    }
    return NULL;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static tn_status find_successes(lister *l) {
    for (size_t i = 0; i < l->entries.count; i++) {
        const char *path = l->entries.items[i].path, *slash = strrchr(path, '/');
        if (strcmp(slash ? slash + 1 : path, "_SUCCESS") == 0)
            TN_APPEND(l->arena, l->successes, l->success_count, path);
    }
    if (l->success_count)
        qsort(l->successes, l->success_count, sizeof *l->successes, compare_paths);
    return TN_OK;
}

/* Refuses a folder that a job has not finished writing. `hidden` is a name in `path`. */
static tn_status check_job(const lister *l, const char *path, const char *hidden) {
    if (!tn_bytes_equal((tn_bytes){hidden, strcspn(hidden, "/")}, tn_bytes_of("_temporary")))
        return TN_OK;
    const char *success = tn_arena_printf(l->arena, "%.*s_SUCCESS", (int)(hidden - path), path);
    if (!success)
        return TN_FAILED;
    if (l->success_count &&
        bsearch(&success, l->successes, l->success_count, sizeof success, compare_paths))
        return TN_OK;
    const tn_bytes folder =
        hidden > path ? (tn_bytes){path, (size_t)(hidden - path) - 1} : tn_bytes_of(".");
    return tn_fail(
        l->arena->cx,
        "%s%.*s has _temporary and no _SUCCESS, so the job that writes it failed or is "
        "still running; to read the files that are there, name them with the glob '%s%.*s/*'",
        prefix_of(l), (int)folder.size, folder.data, prefix_of(l), (int)folder.size, folder.data);
}

/* Whether the pattern matches a path from one of its folders on, up to its end or a slash. */
static bool ends_in(const char *pattern, const char *path) {
    for (const char *tail = path; tail; tail = strchr(tail, '/')) {
        tail += strspn(tail, "/");
        if (fnmatch(pattern, tail, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
            return true;
    }
    return false;
}

/* Where the partitions start, given the part of a path that is the same for all its files. Those
 * that end that part count too, so `sales/year=2024` has the column `year`, like `sales`. */
static size_t find_partitions(tn_bytes base) {
    for (;;) {
        size_t end = base.size;
        while (end && base.data[end - 1] == '/')
            end--;
        size_t start = end;
        while (start && base.data[start - 1] != '/')
            start--;
        if (!tn_hive_is_partition((tn_bytes){base.data + start, end - start}))
            return base.size;
        base.size = start;
    }
}

/* How much of a match is the same for all matches. A cluster writes the start of a URI its own way,
 * and then the names that the wildcards matched are counted from the end. */
static size_t fixed_size(const lister *l, const char *match) {
    size_t size = strlen(match);
    if (!l->entries.is_glob)
        return size;
    const tn_bytes fixed = tn_glob_fixed_part(l->asked);
    if (tn_bytes_start_with(tn_bytes_of(match), fixed))
        return fixed.size;
    for (const char *name = l->asked + fixed.size; *name; name++)
        if (name == l->asked || name[-1] == '/')
            while (size && match[--size] != '/') {
            }
    return tn_min(size + 1, strlen(match));
}

/* Takes one match and the entries below it. The listing's files overwrite the entries. */
static tn_status add_match(lister *l, const tn_listed_file *match, const tn_listed_file *end,
                           bool *is_matched) {
    const char *top = match->path;
    const size_t size = strlen(top), fixed = fixed_size(l, top);
    if (l->entries.is_glob && !l->keeps_hidden && tn_glob_crosses_hidden(l->named, top + fixed))
        return TN_OK;
    *is_matched = true;
    l->listing->is_single = !l->named && !match->is_folder;
    const size_t partitions_at =
        l->listing->is_single ? size : find_partitions((tn_bytes){top, fixed});
    for (const tn_listed_file *entry = match; entry < end; entry++) {
        tn_listed_file file = *entry;
        const size_t length = strlen(file.path);
        const char *below = file.path + tn_min(size, length);
        const char *hidden = l->keeps_hidden ? NULL : find_hidden(below);
        if (hidden && !l->is_table)
            TN_TRY(check_job(l, file.path, hidden));
        if (hidden || file.is_folder || (l->pattern && !ends_in(l->pattern, below)) ||
            skips_backup(l, file.path, tn_min(fixed, length)))
            continue;
        file.partitions_at = partitions_at;
        l->listing->files[l->listing->count++] = file;
    }
    return TN_OK;
}

static tn_status ask(lister *l, const char *path) {
    tn_file_system *files = tn_file_system_of(l->arena->cx, path);
    l->asked = path;
    return l->archive ? tn_archive_list(l->arena, l->archive, path, &l->entries)
                      : files->list(files, l->arena, path, l->keeps_hidden, &l->entries);
}

/* No file system knows `**`, so the folders before it are listed, and the rest sifts their files.
 */
static tn_status ask_recursively(lister *l, const char *path, const char *stars) {
    if (strstr(stars + 3, "**/") || strchr(stars, '{'))
        return tn_invalid(l->arena->cx, "%s: braces or another ** cannot follow **", path);
    l->pattern = stars[3] ? stars + 3 : NULL;
    if (stars > path) {
        const char *folders = tn_arena_copy(l->arena, (tn_bytes){path, (size_t)(stars - path)});
        return folders ? ask(l, folders) : TN_FAILED;
    }
    TN_TRY(ask(l, "./"));
    for (size_t i = 0; !l->archive && i < l->entries.count; i++)
        l->entries.items[i].path += strlen("./");
    return TN_OK;
}

static tn_status fail_missing(tn_context *cx, const char *path, bool is_glob) {
    return is_glob
               ? tn_fail(cx, "no file matches %s", path)
               : tn_fail(cx, "cannot open %s: %s", *path ? path : "''", tn_show_errno(ENOENT).text);
}

static tn_status add_entries(lister *l, const char *path) {
    TN_TRY(ask(l, path));
    if (l->entries.is_glob)
        l->named = path + tn_glob_fixed_part(path).size;
    const char *stars = l->named ? strstr(path, "**/") : NULL;
    const bool is_recursive = stars && (stars == path || stars[-1] == '/');
    if (is_recursive)
        TN_TRY(ask_recursively(l, path, stars));
    TN_TRY(find_successes(l));

    bool is_matched = false;
    l->listing->files = l->entries.items;
    for (size_t first = 0, end = 1; first < l->entries.count; first = end++) {
        while (end < l->entries.count && !l->entries.items[end].is_match)
            end++;
        TN_TRY(add_match(l, &l->entries.items[first], &l->entries.items[end], &is_matched));
    }
    if (l->may_be_missing || (is_recursive ? l->listing->count || l->backup_count : is_matched))
        return TN_OK;
    return fail_missing(l->arena->cx, path, l->named);
}

static tn_status list(tn_arena *arena, const char *path, lister l, tn_listing *listing) {
    *listing = (tn_listing){0};
    l.arena = arena;
    l.listing = listing;
    if (!(path = tn_arena_copy(arena, tn_bytes_of(path))))
        return TN_FAILED;
    TN_TRY(add_entries(&l, path));
    if (l.backup_count == 1)
        tn_notice(arena->cx, TN_NOTE,
                  "skipped %s%s, which is named like a backup or an unfinished copy", prefix_of(&l),
                  l.first_backup);
    else if (l.backup_count)
        tn_notice(arena->cx, TN_NOTE,
                  "skipped %s files that are named like backups or unfinished copies, such as %s%s",
                  tn_show_count(l.backup_count).text, prefix_of(&l), l.first_backup);
    tn_listing_sort_distinct(arena->cx, listing);
    return TN_OK;
}

tn_status tn_list_files(tn_arena *arena, const char *path, tn_listing *listing) {
    return list(arena, path, (lister){0}, listing);
}

tn_status tn_list_all_files(tn_arena *arena, const char *path, tn_listing *listing) {
    return list(arena, path, (lister){.keeps_hidden = true}, listing);
}

tn_status tn_list_stored_files(tn_arena *arena, const char *path, bool must_exist,
                               tn_listing *listing) {
    return list(arena, path, (lister){.is_table = true, .may_be_missing = !must_exist}, listing);
}

/* ---- Archives ---- */

/* Appends the members of `file` that `inner` names. `is_single`: the path names this archive alone.
 */
static tn_status add_members(tn_arena *arena, const tn_listed_file *file, bool is_single,
                             const char *inner, tn_listing *listing) {
    tn_archive *archive;
    tn_listing members;
    TN_TRY(tn_archive_open(arena, file, &archive));
    TN_TRY(list(arena, *inner ? inner : "./", (lister){.archive = archive, .may_be_missing = true},
                &members));
    listing->is_single = is_single && members.is_single;
    for (tn_listed_file *m = members.files; m < members.files + members.count; m++) {
        m->partitions_at =
            is_single ? strlen(archive->prefix) + m->partitions_at : file->partitions_at;
        if (!(m->path = tn_arena_printf(arena, "%s%s", archive->prefix, m->path)))
            return TN_FAILED;
        TN_APPEND(arena, listing->files, listing->count, *m);
    }
    if (members.count || !is_single || !*inner || tn_path_has_wildcards(inner))
        return TN_OK;
    const tn_zip_member *alike = tn_zip_find(&archive->directory, inner);
    TN_TRY(list(arena, "./", (lister){.archive = archive, .may_be_missing = true}, &members));
    return tn_fail(arena->cx, "cannot open %s%s: the archive has no such file%s%s", archive->prefix,
                   inner, members.count ? "; it has, for example, " : "",
                   !members.count               ? ""
                   : alike && !alike->is_folder ? alike->name
                                                : members.files->path);
}

/* Appends the files of a path that leads into no archive, with each archive's members in its place.
 */
static tn_status add_unpacked(tn_arena *arena, const char *path, bool may_be_missing,
                              tn_listing *listing) {
    tn_listing found;
    TN_TRY(list(arena, path, (lister){.may_be_missing = may_be_missing}, &found));
    bool has_archive = false;
    for (size_t i = 0; i < found.count; i++)
        has_archive |= tn_path_names_archive(found.files[i].path);
    if (!has_archive && !may_be_missing) {
        *listing = found;
        return TN_OK;
    }
    for (const tn_listed_file *f = found.files; f < found.files + found.count; f++)
        if (tn_path_names_archive(f->path))
            TN_TRY(add_members(arena, f, found.is_single, "", listing));
        else
            TN_APPEND(arena, listing->files, listing->count, *f);
    tn_listing_sort_distinct(arena->cx, listing);
    return TN_OK;
}

/* Takes the path up to `slash` for archives, and the rest for a path in each. A folder may have
 * such a name too, so `*is_done` says whether there were any. A URL's query is the archive's. */
static tn_status add_from_archives(tn_arena *arena, const char *path, const char *slash,
                                   tn_listing *listing, bool *is_done) {
    const char *query = path + tn_path_without_query(path).size, *name = slash + strspn(slash, "/");
    const char *outer = tn_arena_printf(arena, "%.*s%s", (int)(slash - path), path, query);
    const char *inner = tn_arena_copy(arena, (tn_bytes){name, (size_t)(query - name)});
    tn_listing found;
    TN_TRY(tn_check(arena->cx));
    TN_TRY(list(arena, outer, (lister){.may_be_missing = true}, &found));
    bool has_folder = false;
    for (const tn_listed_file *f = found.files; f < found.files + found.count; f++) {
        const bool is_archive =
            (f->is_match || strstr(outer, "**/")) && tn_path_names_archive(f->path);
        if (is_archive)
            TN_TRY(add_members(arena, f, found.is_single, inner, listing));
        *is_done |= is_archive;
        has_folder |= !is_archive;
    }
    if (!*is_done)
        return TN_OK;
    if (has_folder)
        TN_TRY(add_unpacked(arena, path, true, listing));
    tn_listing_sort_distinct(arena->cx, listing);
    return listing->count || !*inner ? TN_OK : fail_missing(arena->cx, path, true);
}

tn_status tn_list_unpacked_files(tn_arena *arena, const char *path, tn_listing *listing) {
    *listing = (tn_listing){0};
    bool is_done = false;
    const char *end = path + tn_path_without_query(path).size;
    for (const char *at = tn_path_without_host(path);
         !is_done && (at = strcasestr(at, ".zip/")) && at < end; at++)
        TN_TRY(add_from_archives(arena, path, at + strlen(".zip"), listing, &is_done));
    if (!is_done)
        TN_TRY(add_unpacked(arena, path, false, listing));
    return tn_listing_check_members(arena->cx, listing);
}
