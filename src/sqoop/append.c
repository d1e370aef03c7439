#include "sqoop/append.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/path_syntax.h"
#include "io/file_tools.h"
#include "io/lock_file.h"
#include "io/paths.h"
#include "sqoop/arrivals.h"

#define LOG_NAME ".sqoop-append"
#define CLAIMED_SUFFIX ".undo"

/* Holds the folder's lock until `arena` is released. */
static tn_status lock(tn_arena *arena, const char *target) {
    const char *path = tn_arena_printf(arena, "%s/" LOG_NAME, target);
    int error = 0;
    if (path && !tn_path_is_uri(target))
        TN_TRY(tn_lock_file(arena, path, "import", &error));
    return error ? tn_fail(arena->cx, "cannot write in %s: %s", target, tn_show_errno(error).text)
                 : tn_check(arena->cx);
}

/* Another import may have taken the file's number meanwhile. */
static tn_status append_file(tn_arena *arena, const char *file, const char *target,
                             const char **path) {
    const char *name = tn_files_name(file);
    const int prefix = (int)strcspn(name, "0123456789");
    char *suffix;
    bool is_moved = false;
    for (size_t number = strtoul(name + prefix, &suffix, 10); !is_moved; number++) {
        *path = tn_arena_printf(arena, "%s/%.*s%05zu%s", target, prefix, name, number, suffix);
        TN_TRY(*path ? tn_files_move(arena, file, *path, &is_moved) : TN_FAILED);
    }
    return TN_OK;
}

/* `log` may be NULL. A failure takes back the local files that had arrived. */
static tn_status append_files(tn_arena *arena, const tn_sqoop_parts *parts, const char *target,
                              const char *log) {
    const tn_sqoop_list *files = &parts->files;
    const char **paths, *committed = tn_arena_printf(arena, "%s/" LOG_NAME, parts->folder);
    size_t count = 0;
    TN_NEW(paths, arena, files->count + 1);
    while (committed && count < files->count &&
           append_file(arena, files->items[count], target, &paths[count]) == TN_OK)
        count++;
    if (count == files->count && (!log || tn_files_move(arena, log, committed, NULL) == TN_OK))
        return TN_OK;
    if (tn_path_is_uri(target))
        return tn_check(arena->cx);
    while (count--)
        remove(paths[count]);
    if (log)
        remove(log);
    return tn_check(arena->cx);
}

/* The log is named after the folder of the staged files, which is unique. */
static tn_status write_log(tn_arena *arena, const char *staged, const char *target,
                           const char **log) {
    json_t *files;
    TN_TRY(tn_sqoop_note_files(arena, staged, &files));
    char *text = json_dumps(files, JSON_COMPACT);
    json_decref(files);
    *log = tn_arena_printf(arena, "%s/" LOG_NAME "-%016" PRIx64, target,
                           XXH3_64bits(staged, strlen(staged)));
    const tn_status status =
        !*log  ? TN_FAILED
        : text ? tn_files_write(arena, *log, tn_bytes_of(text))
               : tn_fail(arena->cx, "there is no memory for the log of %s", target);
    free(text);
    return status;
}

static tn_status append_with_log(tn_arena *arena, const tn_sqoop_parts *parts, const char *target) {
    const char *log;
    TN_TRY(lock(arena, target));
    TN_TRY(write_log(arena, parts->folder, target, &log));
    return append_files(arena, parts, target, log);
}

tn_status tn_sqoop_append(tn_arena *arena, const tn_sqoop_parts *parts, const char *target,
                          bool keeps_log) {
    if (!keeps_log || parts->files.count < 2)
        return append_files(arena, parts, target, NULL);
    tn_arena scratch;
    tn_arena_init(&scratch, arena->cx);
    const tn_status status = append_with_log(&scratch, parts, target);
    tn_arena_release(&scratch);
    return status;
}

static tn_status undo_append(tn_arena *arena, const char *log, const char *target) {
    tn_file_kind kind;
    tn_bytes text;
    TN_TRY(lock(arena, target));
    TN_TRY(tn_files_look(arena, log, &kind));
    if (kind != TN_IS_FILE) /* its import has committed meanwhile */
        return TN_OK;
    if (!tn_has_suffix(tn_bytes_of(log), CLAIMED_SUFFIX)) {
        const char *claimed = tn_arena_printf(arena, "%s" CLAIMED_SUFFIX, log);
        TN_TRY(claimed ? tn_files_move(arena, log, claimed, NULL) : TN_FAILED);
        log = claimed;
    }
    TN_TRY(tn_files_read(arena, log, &text));
    json_t *files = json_loadb(text.data, text.size, 0, NULL);
    tn_sqoop_list arrived = {0};
    const tn_status status =
        json_is_array(files)
            ? tn_sqoop_find_arrived(arena, target, files, &arrived)
            : tn_fail(arena->cx,
                      "%s is damaged; remove it, and the files of the import that left it", log);
    json_decref(files);
    TN_TRY(status);
    for (size_t i = 0; i < arrived.count; i++)
        TN_TRY(tn_files_remove(arena, arrived.items[i]));
    if (arrived.count)
        tn_notice(arena->cx, TN_NOTE,
                  "an earlier import into %s did not finish, so its files are removed", target);
    return tn_files_remove(arena, log);
}

tn_status tn_sqoop_undo_appends(tn_arena *arena, const char *target) {
    tn_file_entries files;
    TN_TRY(tn_files_list_folder(arena, target, &files));
    for (size_t f = 0; f < files.count; f++) {
        if (!tn_bytes_start_with(tn_bytes_of(tn_files_name(files.items[f].path)),
                                 tn_bytes_of(LOG_NAME "-")))
            continue;
        tn_arena scratch;
        tn_arena_init(&scratch, arena->cx);
        const tn_status status = undo_append(&scratch, files.items[f].path, target);
        tn_arena_release(&scratch);
        TN_TRY(status);
    }
    return TN_OK;
}
