#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/journal.h"
#include "io/draft.h"
#include "io/paths.h"
#include "io/permissions.h"
#include "io/remote.h"
#include "io/staging.h"

struct tn_staged_folder {
    tn_context *cx;
    tn_draft draft;
    bool sync, is_unmarked, is_prepared;
    int made;                 /* folders above it */
    tn_remote_output *remote; /* if set, the draft is a temporary folder, which is uploaded */
};

static tn_status refuse_existing(tn_context *cx, const char *name,
                                 const tn_folder_options *options) {
    return tn_fail(cx, "the output folder %s already exists; %s", name,
                   options->overwrite_hint ? options->overwrite_hint
                                           : "replace it with --overwrite");
}

static tn_status check_replaceable(const tn_draft *draft, tn_arena *arena,
                                   const tn_folder_options *options) {
    tn_context *cx = arena->cx;
    if (!S_ISDIR(draft->old.st_mode))
        return tn_fail(cx, "cannot write the folder %s: a file of that name exists", draft->name);
    if (!options->overwrite)
        return refuse_existing(cx, draft->name, options);
    const char *here;
    TN_TRY(tn_path_resolve(arena, ".", &here));
    if (tn_path_is_within(here, draft->place))
        return tn_invalid(cx, "will not replace %s: it holds the working folder", draft->name);
    struct stat above;
    if (stat(draft->above, &above) == 0 && above.st_dev != draft->old.st_dev)
        return tn_fail(cx, "cannot replace %s: it is a mount point; name a folder inside it",
                       draft->name);
    return TN_OK;
}

/* Only empty folders go, so this does nothing after a commit. */
static void remove_made_parents(void *self) {
    tn_staged_folder *staged = self;
    tn_unmake_parents(AT_FDCWD, staged->draft.place, staged->made);
}

static tn_status open_remote(tn_staged_folder *staged, tn_arena *arena, const char *name,
                             const tn_folder_options *options) {
    bool exists;
    const char *temp_dir;
    TN_TRY(tn_remote_output_open(arena, name, true, &exists, &temp_dir, &staged->remote));
    if (exists && !options->overwrite)
        return refuse_existing(arena->cx, name, options);
    const char *place = tn_arena_printf(arena, "%s/tenon-upload", temp_dir);
    TN_TRY(place ? tn_draft_init(&staged->draft, arena, place, true) : TN_FAILED);
    TN_TRY(tn_draft_make(&staged->draft, arena));
    return fchmod(staged->draft.lock.fd, 0700) == 0
               ? TN_OK
               : tn_fail_errno(arena->cx, "write in", temp_dir);
}

tn_status tn_staged_folder_open(tn_arena *arena, const char *path, tn_folder_options options,
                                tn_staged_folder **result) {
    tn_staged_folder *staged;
    TN_NEW(staged, arena, 1);
    *staged = (tn_staged_folder){
        .cx = arena->cx, .sync = options.sync, .is_unmarked = options.is_unmarked};
    *result = staged;
    const char *name = tn_arena_copy(arena, tn_bytes_of(path));
    if (!name)
        return TN_FAILED;
    if (tn_path_is_remote(arena->cx, name))
        return open_remote(staged, arena, name, &options);
    TN_TRY(tn_draft_init(&staged->draft, arena, name, true));
    if (staged->draft.replaces)
        TN_TRY(check_replaceable(&staged->draft, arena, &options));

    staged->made = tn_make_parents(AT_FDCWD, staged->draft.place);
    if (staged->made < 0)
        return tn_fail_errno(arena->cx, "write", path);
    TN_TRY(tn_arena_defer(arena, remove_made_parents, staged));
    TN_TRY(tn_draft_make(&staged->draft, arena));
    if (staged->draft.replaces &&
        !tn_permissions_prepare_folder(staged->draft.path, staged->draft.place))
        return tn_fail_errno(arena->cx, "keep the permissions of", path);
    return TN_OK;
}

static tn_status check_stays_inside(const tn_staged_folder *staged, const char *name) {
    for (const char *part = name;; part++) {
        size_t size = strcspn(part, "/");
        if (size <= 2 && strspn(part, ".") == size)
            return tn_fail(staged->cx, "%s is not a name for a file inside %s",
                           tn_show(tn_bytes_of(name)).text, staged->draft.name);
        part += size;
        if (!*part)
            return TN_OK;
    }
}

tn_status tn_staged_folder_append(tn_staged_folder *staged, const char *name, tn_file *file) {
    *file = (tn_file){.cx = staged->cx, .name = staged->draft.name, .fd = -1, .is_regular = true};
    TN_TRY(check_stays_inside(staged, name));
    int folder = staged->draft.lock.fd, flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC;
    file->fd = openat(folder, name, flags, 0666);
    if (file->fd < 0 && errno == ENOENT && tn_make_parents(folder, name) >= 0)
        file->fd = openat(folder, name, flags, 0666);
    if (file->fd < 0) {
        tn_shown reason = tn_show_errno(errno);
        return tn_fail(staged->cx, "cannot write %s in %s: %s", tn_show(tn_bytes_of(name)).text,
                       file->name, reason.text);
    }
    file->size = (uint64_t)lseek(file->fd, 0, SEEK_END);
    return TN_OK;
}

tn_status tn_staged_folder_discard(tn_staged_folder *staged, const char *name) {
    TN_TRY(check_stays_inside(staged, name));
    if (unlinkat(staged->draft.lock.fd, name, 0) != 0 && errno != ENOENT)
        return tn_fail_errno(staged->cx, "remove", name);
    return TN_OK;
}

/* A new folder is on disk only once the one that holds it is. */
static tn_status sync_made_parents(const tn_staged_folder *staged) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", staged->draft.above);
    for (int level = 0; level < staged->made; level++)
        if (!tn_path_sync(dirname(folder)))
            return tn_fail_errno(staged->cx, "flush", staged->draft.name);
    return TN_OK;
}

const char *tn_staged_folder_path(const tn_staged_folder *staged) {
    return staged->draft.path;
}

tn_status tn_staged_folder_prepare(tn_staged_folder *staged) {
    tn_file marker;
    TN_TRY(tn_check(staged->cx));
    if (staged->is_prepared)
        return TN_OK;
    staged->is_prepared = true;
    if (!staged->is_unmarked) {
        TN_TRY(tn_staged_folder_append(staged, "_SUCCESS", &marker));
        TN_TRY(tn_file_close(&marker));
    }
    if (staged->remote)
        return tn_remote_output_prepare(staged->remote, staged->draft.path);
    if (staged->sync)
        TN_TRY(sync_made_parents(staged));
    return tn_draft_flush(&staged->draft, staged->sync);
}

tn_status tn_staged_folder_commit(tn_staged_folder *staged) {
    TN_TRY(tn_staged_folder_prepare(staged));
    return staged->remote ? tn_remote_output_commit(staged->remote)
                          : tn_draft_publish(&staged->draft, staged->sync);
}

static tn_status check_against_each(tn_arena *arena, const char *folder, const char *const *inputs,
                                    size_t count) {
    const char *output, *input;
    TN_TRY(tn_path_resolve(arena, folder, &output));
    tn_arena *scratch = tn_arena_child(arena);
    for (size_t i = 0; scratch && i < count; i++) {
        TN_TRY(tn_path_resolve(scratch, inputs[i], &input));
        if (tn_path_is_within(input, output))
            return tn_invalid(arena->cx, "the output folder %s holds the input %s; write elsewhere",
                              folder, inputs[i]);
        if (tn_path_is_within(output, input))
            return tn_invalid(arena->cx,
                              "the output folder %s lies inside the input %s; write elsewhere",
                              folder, inputs[i]);
        tn_arena_reset(scratch);
    }
    return tn_check(arena->cx);
}

tn_status tn_check_folder_against_input(tn_context *cx, const char *folder, const char *input) {
    if (tn_journal_replays(cx->journal))
        return TN_OK; /* the submitter has checked, where these paths have their meaning */
    if (strcmp(input, "-") == 0)
        input = "/dev/stdin"; /* which leads to the file, if one was redirected */
    tn_arena arena;
    tn_arena_init(&arena, cx);
    tn_status status = check_against_each(&arena, folder, &input, 1);
    if (status == TN_OK)
        status = tn_remote_check_overlap(&arena, folder, input);
    glob_t matches = {0};
    if (glob(input, GLOB_BRACE | GLOB_NOSORT, NULL, &matches) == GLOB_NOSPACE)
        status = tn_fail_errno(cx, "list", input);
    if (status == TN_OK)
        status = check_against_each(&arena, folder, (const char *const *)matches.gl_pathv,
                                    matches.gl_pathc);
    globfree(&matches);
    tn_arena_release(&arena);
    return status;
}
