/* Folders and globs on a store. A glob is matched one name at a time, so only the folders that it
 * can reach are listed. */
#include <fnmatch.h>
#include <stdio.h>

#include "base/path_syntax.h"
#include "io/braces.h"
#include "io/remote/store.h"

typedef struct walker {
    const tn_store *store;
    tn_remote *remote;
    tn_arena *arena;
    tn_file_entries *entries;
    tn_status (*visit)(struct walker *w, const char *pattern); /* each, once braces are expanded */
    const char *output, *input;                                /* of a check for overlap */
} walker;

static tn_status add_match(walker *w, tn_listed_file match) {
    match.is_match = true;
    TN_APPEND(w->arena, w->entries->items, w->entries->count, match);
    return match.is_folder ? w->store->list(w->remote, w->arena, match.path, "", true, w->entries)
                           : TN_OK;
}

static tn_status add_path(walker *w, const char *path) {
    tn_listed_file found;
    TN_TRY(w->store->look(w->remote, w->arena, path, &found));
    return found.path ? add_match(w, found) : TN_OK;
}

/* The first `fixed` bytes of `pattern` are a folder's path, and no pattern. */
static tn_status walk(walker *w, const char *pattern, size_t fixed) {
    if (!tn_path_has_wildcards(pattern + fixed))
        return add_path(w, pattern);
    fixed += tn_glob_fixed_part(pattern + fixed).size;
    const char *start = pattern + fixed, *rest = strchrnul(start, '/');
    const char *folder = tn_arena_copy(w->arena, (tn_bytes){pattern, fixed});
    const char *name = tn_arena_copy(w->arena, (tn_bytes){start, (size_t)(rest - start)});
    const char *prefix = tn_arena_copy(w->arena, (tn_bytes){start, strcspn(start, "*?[{\\")});
    tn_file_entries inside = {0};
    TN_TRY(tn_check(w->arena->cx));
    TN_TRY(w->store->list(w->remote, w->arena, folder, prefix, false, &inside));
    for (size_t i = 0; i < inside.count; i++) {
        const tn_listed_file *entry = &inside.items[i];
        if (fnmatch(name, entry->path + fixed, 0) != 0 || (*rest && !entry->is_folder))
            continue;
        const char *deeper = *rest ? tn_arena_printf(w->arena, "%s%s", entry->path, rest) : "";
        if (!deeper)
            return TN_FAILED;
        TN_TRY(*rest ? walk(w, deeper, strlen(entry->path) + 1) : add_match(w, *entry));
    }
    return TN_OK;
}

static tn_status expand_braces(walker *w, const char *glob) {
    tn_patterns patterns;
    TN_TRY(tn_expand_braces(w->arena, glob, &patterns));
    for (size_t i = 0; i < patterns.count; i++)
        TN_TRY(w->visit(w, patterns.items[i]));
    return TN_OK;
}

static tn_status add_matches(walker *w, const char *pattern) {
    return walk(w, pattern, (size_t)(tn_path_without_host(pattern) - pattern));
}

tn_status tn_remote_list(tn_file_system *files, tn_arena *arena, const char *path,
                         bool keeps_hidden, tn_file_entries *entries) {
    (void)keeps_hidden;
    const tn_remote_files *mount = TN_OWNER(files, tn_remote_files, files);
    walker w = {.store = mount->store, .remote = mount->remote, .arena = arena, .entries = entries};
    w.visit = add_matches;
    *entries = (tn_file_entries){0};
    TN_TRY(add_path(&w, path));
    entries->is_glob =
        !entries->count && w.store->list && tn_path_has_wildcards(tn_path_without_host(path));
    if (!entries->is_glob || strstr(path, "/**/")) /* io/listing.c asks again for the latter */
        return TN_OK;
    return expand_braces(&w, path);
}

/* ---- Overlap of an output and an input ---- */

/* The host and the names, each ended by a NUL, as a server that resolves `.` and `..` takes them.
 * The scheme and the user are left out. An empty name ends them. */
static const char *split_names(tn_arena *arena, const char *path) {
    const char *host = strchr(path, ':') + 1, *rest = tn_path_without_host(path);
    char *const names = tn_arena_alloc(arena, strlen(path) + 2);
    if (!names)
        return NULL;
    const char *at = memrchr(host, '@', (size_t)(rest - host));
    host = at ? at + 1 : host + tn_min(strspn(host, "/"), (size_t)(rest - host));
    char *const root = names + sprintf(names, "@%.*s", (int)(rest - host), host) + 1, *end = root;
    for (size_t size; *(rest += strspn(rest, "/")); rest += size) {
        size = strcspn(rest, "/");
        if (size > 2 || strspn(rest, ".") != size)
            end += sprintf(end, "%.*s", (int)size, rest) + 1;
        else if (size == 2 && end > root)
            end = (char *)memrchr(names, '\0', (size_t)(end - 1 - names)) + 1;
    }
    *end = '\0';
    return names;
}

static tn_status check_overlap(walker *w, const char *pattern) {
    const char *name = split_names(w->arena, w->output), *wanted = split_names(w->arena, pattern);
    TN_TRY(tn_check(w->arena->cx));
    while (*name && *wanted && strcmp(wanted, "**") != 0) {
        if (strcmp(wanted, name) != 0 && fnmatch(wanted, name, 0) != 0)
            return TN_OK;
        name += strlen(name) + 1;
        wanted += strlen(wanted) + 1;
    }
    return tn_invalid(w->arena->cx, "the output folder %s overlaps the input %s; write elsewhere",
                      w->output, w->input);
}

tn_status tn_remote_check_overlap(tn_arena *arena, const char *folder, const char *input) {
    const tn_remote_files *to = tn_remote_files_of(arena->cx, folder);
    const tn_remote_files *from = tn_remote_files_of(arena->cx, input);
    if (!to || !from || to->store != from->store || !to->store->list)
        return TN_OK;
    walker w = {.arena = arena, .visit = check_overlap, .output = folder, .input = input};
    TN_TRY(check_overlap(&w, input));
    return expand_braces(&w, input);
}
