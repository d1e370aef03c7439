#include "io/streaming/shipping.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/journal.h"
#include "base/machine.h"
#include "base/text.h"
#include "io/draft.h"
#include "io/file_tools.h"
#include "io/paths.h"
#include "io/remote.h"
#include "io/search_path.h"
#include "io/streaming/uri.h"

#define COPY_STEP (64 * TN_MIB)

static tn_status copy_file(tn_file *from, const char *path) {
    tn_file to;
    TN_TRY(tn_file_open(&to, from->cx, path, O_WRONLY | O_CREAT | O_EXCL));
    ssize_t sent = 1;
    while (tn_check(from->cx) == TN_OK && (sent > 0 || (sent < 0 && errno == EINTR)))
        sent = sendfile(to.fd, from->fd, NULL, COPY_STEP);
    if (sent >= 0 && fchmod(to.fd, 0500) == 0)
        return tn_file_close(&to);
    tn_status status = tn_fail_errno(from->cx, "ship", from->name);
    tn_file_release(&to);
    return status;
}

/* A folder is linked to, not copied. */
static tn_status put(tn_arena *arena, const char *path, const char *copy) {
    tn_file file;
    TN_TRY(tn_file_open(&file, arena->cx, path, O_RDONLY | O_NONBLOCK));
    tn_status status = file.is_regular            ? copy_file(&file, copy)
                       : symlink(path, copy) == 0 ? TN_OK
                                                  : tn_fail_errno(arena->cx, "ship", path);
    tn_file_release(&file);
    return status;
}

static tn_status put_contents(tn_context *cx, tn_bytes contents, const char *copy) {
    tn_file file;
    TN_TRY(tn_file_open(&file, cx, copy, O_WRONLY | O_CREAT | O_EXCL));
    tn_status status = tn_file_write(&file, contents.data, contents.size);
    if (status == TN_OK && fchmod(file.fd, 0500) != 0)
        status = tn_fail_errno(cx, "ship", copy);
    if (status == TN_OK)
        return tn_file_close(&file);
    tn_file_release(&file);
    return status;
}

static tn_status read_contents(tn_file *file, tn_arena *arena, tn_bytes *contents) {
    if (!file->is_regular)
        return tn_invalid(arena->cx, "%s cannot be shipped to a cluster, since it is not a file",
                          tn_show(tn_bytes_of(file->name)).text);
    if (file->size > tn_record_limit(arena->cx))
        return tn_invalid(arena->cx,
                          "%s is over the limit of %s for a file that is shipped to a cluster (a "
                          "sixteenth of --memory, and 256 MB at most)",
                          tn_show(tn_bytes_of(file->name)).text,
                          tn_show_size(tn_record_limit(arena->cx)).text);
    char *bytes;
    TN_NEW(bytes, arena, file->size + 1);
    contents->data = bytes;
    return tn_file_read(file, bytes, file->size, &contents->size);
}

static tn_status find(tn_arena *arena, tn_shipped_file *shipped) {
    tn_file file;
    TN_TRY(tn_file_open(&file, arena->cx, shipped->place, O_RDONLY | O_NONBLOCK));
    const tn_status status =
        arena->cx->journal ? read_contents(&file, arena, &shipped->contents) : TN_OK;
    tn_file_release(&file);
    return status == TN_OK ? tn_path_resolve(arena, shipped->place, &shipped->place) : status;
}

static tn_status fetch(tn_arena *arena, tn_shipped_file *shipped) {
    TN_TRY(tn_files_read(arena, shipped->place, &shipped->contents));
    return shipped->contents.data ? TN_OK
                                  : tn_fail(arena->cx, "cannot ship %s: there is no such file",
                                            tn_show(tn_bytes_of(shipped->place)).text);
}

static tn_status add_file(tn_shipment *shipment, tn_arena *arena, const char *entry) {
    char *uri = tn_arena_copy(arena, tn_bytes_of(entry));
    if (!uri)
        return TN_FAILED;
    char *name = access(uri, F_OK) == 0 ? NULL : strrchr(uri, '#');
    if (name)
        *name++ = '\0';
    const char *path = uri;
    const bool is_remote = arena->cx->journal && !tn_path_is_local(arena->cx, uri);
    if (!is_remote)
        TN_TRY(tn_path_of_uri(arena->cx, uri, &path));
    if (!name && (name = tn_uri_of_path(arena, path)))
        name = basename(name);
    if (!name)
        return TN_FAILED;
    if (strchr(name, '/') || name[strspn(name, ".")] == '\0')
        return tn_invalid(arena->cx, "%s is not a name for a shipped file",
                          tn_show(tn_bytes_of(name)).text);
    for (size_t i = 0; i < shipment->count; i++)
        if (strcmp(shipment->files[i].name, name) == 0)
            return tn_invalid(arena->cx, "two shipped files are called %s; name one as PATH#NAME",
                              tn_show(tn_bytes_of(name)).text);
    tn_shipped_file added = {name, .place = tn_path_of_given_file(arena, path)};
    if (!is_remote && tn_path_is_remote(arena->cx, path)) {
        TN_TRY(tn_temporary_path(arena, tn_machine_temp_dir(NULL), name, &added.place));
        TN_TRY(tn_files_copy(arena, path, added.place));
        (void)chmod(added.place, 0700); /* it may be a program, and a store keeps no modes */
    }
    TN_TRY(is_remote ? fetch(arena, &added) : find(arena, &added));
    TN_APPEND(arena, shipment->files, shipment->count, added);
    return TN_OK;
}

static bool is_repeated(const char *const *entries, size_t entry) {
    for (size_t i = 0; i < entry; i++)
        if (strcmp(entries[i], entries[entry]) == 0)
            return true;
    return false;
}

tn_status tn_shipment_init(tn_shipment *shipment, tn_arena *arena, const char *const *entries,
                           size_t count) {
    tn_journal *journal = arena->cx->journal;
    *shipment = (tn_shipment){0};
    for (size_t i = 0; i < count && !tn_journal_replays(journal); i++)
        if (!is_repeated(entries, i))
            TN_TRY(add_file(shipment, arena, entries[i]));
    shipment->count = tn_journal_count(journal, shipment->count);
    if (tn_journal_replays(journal))
        TN_NEW(shipment->files, arena, shipment->count);
    for (size_t i = 0; i < shipment->count; i++) {
        tn_shipped_file *file = &shipment->files[i];
        file->name = tn_journal_text(journal, arena, file->name);
        file->place = tn_journal_text(journal, arena, file->place);
        file->contents = tn_journal_bytes(journal, file->contents);
    }
    return tn_check(arena->cx);
}

tn_status tn_shipment_deliver(tn_shipment *shipment, tn_arena *arena, const char *temp_dir) {
    /* A draft that is never published: what a killed run leaves, the next one removes. */
    tn_draft *draft;
    TN_NEW(draft, arena, 1);
    const char *name = tn_arena_printf(arena, "%s/shipped files", temp_dir);
    TN_TRY(name ? tn_draft_init(draft, arena, name, true) : TN_FAILED);
    TN_TRY(tn_draft_make(draft, arena));
    if (fchmod(draft->lock.fd, 0700) != 0)
        return tn_fail_errno(arena->cx, "write", name);
    shipment->root = draft->path;
    for (size_t i = 0; i < shipment->count; i++) {
        const tn_shipped_file *file = &shipment->files[i];
        const char *copy = tn_arena_printf(arena, "%s/files/%s", shipment->root, file->name);
        if (!copy || tn_make_parents(AT_FDCWD, copy) < 0)
            return tn_fail_errno(arena->cx, "ship", file->place);
        TN_TRY(file->contents.data ? put_contents(arena->cx, file->contents, copy)
                                   : put(arena, file->place, copy));
    }
    return TN_OK;
}

static tn_status use_shipped_name(const tn_shipment *shipment, tn_arena *arena, char **program) {
    const char *place;
    TN_TRY(tn_path_resolve(arena, *program, &place));
    for (size_t i = 0; i < shipment->count; i++)
        if (strcmp(shipment->files[i].place, place) == 0)
            *program = (char *)shipment->files[i].name;
    return TN_OK;
}

tn_status tn_shipment_locate(const tn_shipment *shipment, tn_arena *arena, char ***words) {
    if (!*words)
        return TN_OK;
    if (strchr(**words, '/'))
        TN_TRY(use_shipped_name(shipment, arena, *words));
    char *name = **words, *path = name;
    if (*name != '/') {
        name = tn_arena_printf(arena, "./%s", name);
        path = shipment->root && name ? tn_arena_printf(arena, "%s/files/%s", shipment->root, name)
                                      : name;
    }
    struct stat about;
    if (!path || stat(path, &about) != 0 || !S_ISREG(about.st_mode))
        return tn_check(arena->cx);
    if (access(path, X_OK) != 0) {
        tn_notice(arena->cx, TN_WARNING,
                  "%s is not executable; use chmod +x, or ship it with -files",
                  tn_show(tn_bytes_of(name)).text);
        return TN_OK;
    }
    **words = name;

    /* Java hands a script with no #! line to the shell. */
    char start[4] = "#!";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_bare = read(fd, start, sizeof start) > 0 && memcmp(start, "#!", 2) != 0 &&
                   memcmp(start, "\177ELF", 4) != 0;
    if (fd >= 0)
        close(fd);
    if (!is_bare)
        return TN_OK;
    char **argv = NULL, **word = *words;
    size_t count = 0;
    TN_APPEND(arena, argv, count, "/bin/sh");
    do
        TN_APPEND(arena, argv, count, *word);
    while (*word++);
    *words = argv;
    return TN_OK;
}

static void remove_folder(void *path) {
    tn_tree_remove(path);
}

tn_status tn_shipment_make_folder(const tn_shipment *shipment, tn_arena *arena, const char *name,
                                  const char **folder) {
    *folder = NULL;
    if (!shipment->root)
        return TN_OK;
    char *path = tn_arena_printf(arena, "%s/%s", shipment->root, name);
    if (!path || mkdir(path, 0700) != 0)
        return tn_fail_errno(arena->cx, "make a folder in", shipment->root);
    TN_TRY(tn_arena_defer(arena, remove_folder, path));
    for (size_t i = 0; i < shipment->count; i++) {
        const char *link = tn_arena_printf(arena, "%s/%s", path, shipment->files[i].name);
        const char *copy = tn_arena_printf(arena, "../files/%s", shipment->files[i].name);
        if (!link || !copy || symlink(copy, link) != 0)
            return tn_fail_errno(arena->cx, "ship", shipment->files[i].name);
    }
    *folder = path;
    return TN_OK;
}
