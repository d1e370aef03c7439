#include "cluster/target.h"

#include <inttypes.h>
#include <sys/random.h>

#include "base/local_files.h"
#include "base/machine.h"
#include "cluster/cluster.h"
#include "io/paths.h"

static tn_status refuse_input(const tn_work *work, const char *uri, const char *input) {
    return tn_invalid(work->arena->cx, "the output folder %s holds the input %s; write elsewhere",
                      uri, input);
}

/* The planner has compared the paths as typed; these are as the cluster writes them. */
static tn_status check_holds_no_input(const tn_work *work, const char *uri, const char *folder) {
    for (size_t file = 0; file < work->file_count; file++)
        if (tn_path_is_within(work->files[file], folder))
            return refuse_input(work, uri, work->files[file]);
    for (size_t leaf = 0; leaf < work->leaf_count; leaf++) {
        const tn_dataset *dataset = work->leaves[leaf]->source.dataset;
        for (size_t file = 0; dataset && file < tn_dataset_file_count(dataset); file++)
            if (tn_path_is_within(tn_dataset_file(dataset, file)->path, folder))
                return refuse_input(work, uri, tn_dataset_path(dataset));
    }
    return TN_OK;
}

/* The scratch folder is by default in the user's home, so this guards that too. */
static tn_status check_is_unused(tn_arena *arena, const char *uri, const char *folder) {
    const char *local, *here, *scratch;
    TN_TRY(tn_path_resolve(arena, uri, &local));
    TN_TRY(tn_path_resolve(arena, ".", &here));
    if (tn_path_is_within(here, local))
        return tn_invalid(arena->cx, "will not replace %s: it holds the working folder", uri);
    TN_TRY(tn_cluster_new_folder(tn_cluster_of(arena->cx), arena, &scratch));
    if (tn_path_is_within(scratch, folder))
        return tn_invalid(arena->cx, "will not replace %s: it holds the scratch folder", uri);
    return TN_OK;
}

static tn_status check_place(tn_target *target, const tn_work *work, tn_arena *scratch,
                             const char *uri, bool is_folder, tn_folder_options options) {
    tn_context *cx = scratch->cx;
    tn_file_entries old;
    tn_file_system *files = tn_cluster_file_system(cx);
    TN_TRY(files->list(files, scratch, target->place, true, &old));
    if (!old.count)
        return TN_OK;
    target->replaces_folder = old.items->is_folder;
    if (target->replaces_folder != is_folder)
        return is_folder
                   ? tn_fail(cx, "cannot write the folder %s: a file of that name exists", uri)
                   : tn_fail(cx, "cannot write %s: it is a folder; end its path in /", uri);
    if (!is_folder)
        return TN_OK;
    if (!options.overwrite)
        return tn_fail(cx, "the output folder %s already exists; %s", uri,
                       options.overwrite_hint ? options.overwrite_hint
                                              : "replace it with --overwrite");
    TN_TRY(check_is_unused(scratch, uri, old.items->path));
    return check_holds_no_input(work, uri, old.items->path);
}

tn_status tn_target_open(tn_target *target, const tn_work *work, const char *uri, bool is_folder,
                         tn_folder_options options) {
    tn_arena *arena = work->arena, *scratch = tn_arena_child(arena);
    tn_bytes place = tn_bytes_of(uri);
    while (place.data[place.size - 1] == '/')
        place.size--;
    *target = (tn_target){arena, .place = tn_arena_copy(arena, place)};
    if (!scratch || !target->place)
        return TN_FAILED;
    const char *slash = strrchr(target->place, '/');
    if (!slash || slash - 1 == strchr(target->place, '/') ||
        slash[1 + strspn(slash + 1, ".")] == '\0' || strpbrk(uri, "*?[{"))
        return tn_invalid(arena->cx, "cannot write %s: an output needs a name, with no wildcard",
                          uri);

    uint64_t id;
    if (getrandom(&id, sizeof id, 0) != sizeof id)
        return tn_fail_errno(arena->cx, "name", uri);
    target->hidden = tn_arena_printf(arena, "%.*s/.tenon-%016" PRIx64, (int)(slash - target->place),
                                     target->place, id);
    TN_TRY(check_place(target, work, scratch, uri, is_folder, options));
    tn_arena_release(scratch);
    return tn_check(arena->cx);
}

/* In a context of its own, so that neither a signal nor an earlier failure can stop it. Only a
 * failure that `matters` becomes the run's. */
static bool change(const tn_target *target, tn_file_change what, const char *from, const char *to,
                   bool matters) {
    tn_context *run = target->arena->cx, cx;
    tn_context_init(&cx, TN_MIB);
    bool is_done = tn_cluster_change(tn_cluster_of(run), &cx, what, from, to) == TN_OK;
    if (!is_done && matters)
        tn_record_failure(run, TN_FAILED, "%s", tn_context_message(&cx));
    else if (!is_done)
        tn_notice(run, TN_WARNING, "the earlier output is left in %s: %s", from,
                  tn_context_message(&cx));
    tn_context_release(&cx);
    return is_done;
}

tn_status tn_target_commit(const tn_target *target) {
    const char *aside = tn_arena_printf(target->arena, "%s.old", target->hidden);
    TN_TRY(tn_check(target->arena->cx));
    if (!change(target, TN_PASS_PERMISSIONS, target->place, target->hidden, true))
        return TN_FAILED;
    if (target->replaces_folder && !change(target, TN_MOVE_OVER_FILE, target->place, aside, true))
        return TN_FAILED;
    bool is_done = change(target, TN_MOVE_OVER_FILE, target->hidden, target->place, true);
    if (target->replaces_folder)
        change(target, is_done ? TN_REMOVE : TN_MOVE_OVER_FILE, aside,
               is_done ? NULL : target->place, false);
    return is_done ? TN_OK : TN_FAILED;
}

void tn_target_abandon(const tn_target *target) {
    tn_context cx;
    tn_context_init(&cx, TN_MIB);
    const tn_status ignored =
        tn_cluster_change(tn_cluster_of(target->arena->cx), &cx, TN_REMOVE, target->hidden, NULL);
    (void)ignored;
    tn_context_release(&cx);
}

tn_status tn_target_stand_in(const tn_target *target, const char *uri, const char *temp_dir,
                             const char **local) {
    const size_t name = (size_t)(strrchr(target->place, '/') + 1 - target->place);
    return tn_temporary_path(target->arena, tn_machine_temp_dir(temp_dir), uri + name, local);
}

static tn_status upload(tn_arena *arena, const char *local, const char *uri) {
    tn_cluster *cluster = tn_cluster_of(arena->cx);
    tn_file_entries entries;
    TN_TRY(tn_local_files.list(&tn_local_files, arena, local, true, &entries));
    if (!entries.items->is_folder)
        return tn_cluster_change(cluster, arena->cx, TN_UPLOAD, local, uri);
    TN_TRY(tn_cluster_change(cluster, arena->cx, TN_MAKE_FOLDER, uri, NULL));
    for (const tn_listed_file *file = entries.items; file < entries.items + entries.count; file++) {
        if (file->is_folder)
            continue;
        const char *to = tn_arena_printf(arena, "%s/%s", uri, file->path + strlen(local));
        TN_TRY(to ? tn_cluster_change(cluster, arena->cx, TN_UPLOAD, file->path, to) : TN_FAILED);
    }
    return TN_OK;
}

tn_status tn_target_upload(const tn_target *target, const char *local, bool is_in_place) {
    const tn_status status =
        upload(target->arena, local, is_in_place ? target->place : target->hidden);
    if (status != TN_OK)
        tn_target_abandon(target);
    return status;
}
