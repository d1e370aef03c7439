#include "io/archive.h"

#include <fnmatch.h>

#include "base/path_syntax.h"
#include "io/braces.h"
#include "io/filter.h"
#include "io/foreign.h"
#include "io/remote.h"
#include "io/zip/directory.h"

bool tn_path_names_archive(const char *path) {
    return tn_has_suffix(tn_path_without_query(path), ".zip");
}

static tn_status open_stored(tn_arena *arena, const tn_archive *archive, _Atomic uint64_t *progress,
                             tn_source **source) {
    tn_file_version version = archive->version;
    *source = archive->copy;
    return *source ? TN_OK
                   : tn_source_open_stored(arena, archive->file.path, archive->file.size, &version,
                                           progress, source);
}

static tn_status read_directory(tn_arena *arena, tn_arena *scratch, tn_archive *archive) {
    const bool is_stream = archive->file.size == TN_UNKNOWN_SIZE;
    tn_source *source;
    TN_TRY(tn_source_open_stored(is_stream ? arena : scratch, archive->file.path,
                                 archive->file.size, &archive->version, NULL, &source));
    if (tn_source_size(source) == TN_UNKNOWN_SIZE && !is_stream)
        return tn_fail(arena->cx, "%s is empty, and so is not a zip archive",
                       tn_source_name(source));
    if (is_stream) {
        TN_TRY(tn_source_make_seekable(arena, tn_remote_temp_dir(arena->cx), &source));
        archive->copy = source;
    }
    return tn_zip_list(arena, source, &archive->directory);
}

tn_status tn_archive_open(tn_arena *arena, const tn_listed_file *file, tn_archive **archive) {
    TN_NEW(*archive, arena, 1);
    const tn_bytes name = tn_path_without_query(file->path);
    **archive = (tn_archive){*file, .prefix = tn_arena_printf(arena, "%.*s/", TN_SPLAT(name))};
    TN_TRY(tn_check(arena->cx));
    tn_arena scratch;
    tn_arena_init(&scratch, arena->cx);
    const tn_status status = read_directory(arena, &scratch, *archive);
    tn_arena_release(&scratch);
    return status;
}

/* ---- Listing ---- */

/* Adds a member whose first `matched` bytes are a match: all of its name, or one of its folders. */
static tn_status add_member(tn_arena *arena, const tn_archive *archive, const tn_zip_member *member,
                            size_t matched, tn_file_entries *entries) {
    if (member->name[matched]) {
        const char *folder = tn_arena_copy(arena, (tn_bytes){member->name, matched});
        if (!folder)
            return TN_FAILED;
        TN_APPEND(arena, entries->items, entries->count,
                  (tn_listed_file){folder, .is_folder = true, .is_match = true});
    }
    tn_archived_file *archived;
    TN_NEW(archived, arena, 1);
    *archived = (tn_archived_file){archive, *member};
    tn_listed_file entry = archive->file;
    entry.path = member->name;
    entry.size = member->stored_size;
    entry.archived = archived;
    entry.is_folder = member->is_folder;
    entry.is_match = !member->name[matched];
    TN_APPEND(arena, entries->items, entries->count, entry);
    return TN_OK;
}

/* The size of as many parts of a name as the pattern has. */
static size_t matched_size(const char *pattern, const char *name) {
    size_t size = strcspn(name, "/");
    for (; (pattern = strchr(pattern, '/')) && name[size]; pattern++)
        size += 1 + strcspn(name + size + 1, "/");
    return size;
}

static tn_status add_matches(tn_arena *arena, const tn_archive *archive, const char *path,
                             tn_file_entries *entries) {
    const bool wants_folder = tn_has_suffix(tn_bytes_of(path), "/");
    char *pattern = tn_arena_copy(arena, tn_bytes_of(path));
    if (!pattern)
        return TN_FAILED;
    tn_zip_normalize(pattern, "/");
    const size_t size = strlen(pattern);
    for (size_t i = 0; i < archive->directory.count; i++) {
        const tn_zip_member *member = &archive->directory.members[i];
        const char *name = member->name;
        const size_t matched = size ? matched_size(pattern, name) : 0;
        const bool is_match = entries->is_glob
                                  ? fnmatch(pattern, name, FNM_PATHNAME | FNM_LEADING_DIR) == 0
                                  : matched == size && memcmp(name, pattern, size) == 0;
        if (*name && is_match && (name[matched] || member->is_folder || !wants_folder))
            TN_TRY(add_member(arena, archive, member, matched, entries));
    }
    return TN_OK;
}

tn_status tn_archive_list(tn_arena *arena, const tn_archive *archive, const char *path,
                          tn_file_entries *entries) {
    *entries = (tn_file_entries){0};
    TN_TRY(add_matches(arena, archive, path, entries));
    tn_patterns patterns = {0};
    if ((entries->is_glob = !entries->count && tn_path_has_wildcards(path)))
        TN_TRY(tn_expand_braces(arena, path, &patterns));
    for (size_t i = 0; i < patterns.count; i++)
        TN_TRY(add_matches(arena, archive, patterns.items[i], entries));
    return TN_OK;
}

/* ---- Reading ---- */

static tn_status locate(tn_arena *scratch, const tn_archive *archive, tn_zip_member *member) {
    tn_source *source;
    TN_TRY(open_stored(scratch, archive, NULL, &source));
    return tn_zip_locate(scratch->cx, source, member);
}

tn_status tn_archived_file_journal(tn_journal *journal, tn_arena *arena, tn_listed_file *file) {
    if (!tn_journal_number(journal, file->archived != NULL))
        return TN_OK;
    tn_archived_file *archived;
    tn_archive *archive;
    TN_NEW(archived, arena, 1);
    TN_NEW(archive, arena, 1);
    tn_zip_member *member = &archived->member;
    if (file->archived) {
        *archive = *file->archived->archive;
        *member = file->archived->member;
        tn_arena scratch;
        tn_arena_init(&scratch, arena->cx);
        const tn_status status = locate(&scratch, archive, member);
        tn_arena_release(&scratch);
        TN_TRY(status);
    }
    archived->archive = archive;
    file->archived = archived;
    archive->file.path = tn_journal_text(journal, arena, archive->file.path);
    TN_KEEP(journal, archive->file.size);
    member->name = tn_journal_text(journal, arena, member->name);
    TN_KEEP(journal, member->size);
    TN_KEEP(journal, member->stored_size);
    TN_KEEP(journal, member->data_offset);
    TN_KEEP(journal, member->checksum);
    TN_KEEP(journal, member->method);
    return tn_check(arena->cx);
}

tn_status tn_source_open_entry(tn_arena *arena, const tn_listed_file *file,
                               tn_file_version *version, _Atomic uint64_t *progress,
                               tn_source **source) {
    if (!file->archived)
        return tn_source_open_listed(arena, file->path, file->size, version, progress, source);
    tn_source *archive;
    TN_TRY(open_stored(arena, file->archived->archive, progress, &archive));
    TN_TRY(tn_zip_open_member(arena, archive, &file->archived->member, source));
    TN_TRY(tn_source_decompress(arena, source));
    return tn_source_refuse_foreign(arena->cx, *source);
}
