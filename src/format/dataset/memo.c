/* A cluster's task must make the very plan that the submitter made, and without opening every file
 * again. So whatever a dataset learns from its files goes through the context's journal. */
#include <stdlib.h>

#include "base/journal.h"
#include "format/arrow/table.h"
#include "format/database.h"
#include "format/dataset/evolution.h"
#include "format/dataset/state.h"
#include "io/archive.h"
#include "io/file_tools.h"
#include "io/paths.h"

static tn_status keep_file(tn_journal *journal, tn_arena *arena, tn_listed_file *file) {
    file->path = tn_journal_text(journal, arena, file->path);
    TN_KEEP(journal, file->size);
    TN_KEEP(journal, file->partitions_at);
    TN_TRY(tn_archived_file_journal(journal, arena, file));
    TN_TRY(tn_check(arena->cx));
    const tn_listed_file *stored = tn_stored_file(file);
    const bool is_standard = strcmp(file->path, "-") == 0;
    if (stored->size == TN_UNKNOWN_SIZE || is_standard || tn_path_names_descriptor(file->path))
        return tn_invalid(arena->cx, "%s is a stream, which a cluster cannot read; name a file",
                          is_standard ? "standard input" : stored->path);
    return TN_OK;
}

static tn_status check_pipe_is_new(tn_context *cx, const tn_listing *listing,
                                   const tn_listed_file *file) {
    for (size_t i = 0; file->size == TN_UNKNOWN_SIZE && i < listing->count; i++)
        if (listing->files[i].device == file->device && listing->files[i].inode == file->inode)
            return tn_invalid(cx, "%s is a pipe, and so can be in a list of paths only once",
                              file->path);
    return TN_OK;
}

static tn_status list_path(const tn_dataset *dataset, tn_arena *arena, const char *path,
                           tn_listing *listing) {
    tn_arrow_table *table = tn_arrow_table_find(arena->cx, path);
    if (table) {
        *listing = (tn_listing){.count = 1, .is_single = true};
        TN_NEW(listing->files, arena, 1);
        return tn_arrow_table_list(table, dataset->options.pipe_copies, listing->files);
    }
    if (!tn_is_database_url(path))
        return tn_list_unpacked_files(arena, path, listing);
    *listing = (tn_listing){.is_single = true};
    const char *name;
    TN_TRY(tn_database_name(arena, path, &name));
    TN_APPEND(arena, listing->files, listing->count,
              (tn_listed_file){name, path, .partitions_at = strlen(name)});
    return TN_OK;
}

/* The paths of a list stay in their order, and a file that two of them name is read twice. */
static tn_status list_paths(const tn_dataset *dataset, tn_arena *arena, tn_listing *listing) {
    const tn_read_options *options = &dataset->options;
    if (options->declared)
        return tn_declared_list(dataset, arena, listing);
    if (!options->more_path_count)
        return list_path(dataset, arena, dataset->path, listing);
    *listing = (tn_listing){0};
    for (size_t i = 0; i <= options->more_path_count; i++) {
        tn_listing part;
        TN_TRY(list_path(dataset, arena, i ? options->more_paths[i - 1] : dataset->path, &part));
        for (size_t f = 0; f < part.count; f++) {
            TN_TRY(check_pipe_is_new(arena->cx, listing, &part.files[f]));
            TN_APPEND(arena, listing->files, listing->count, part.files[f]);
        }
    }
    return TN_OK;
}

tn_status tn_dataset_list(tn_dataset *dataset) {
    tn_arena *arena = dataset->arena;
    tn_journal *journal = arena->cx->journal;
    tn_listing *listing = &dataset->listing;
    if (!tn_journal_replays(journal))
        TN_TRY(list_paths(dataset, arena, listing));
    TN_KEEP(journal, listing->is_single);
    listing->count = tn_journal_count(journal, listing->count);
    if (tn_journal_replays(journal))
        TN_NEW(listing->files, arena, listing->count);
    for (size_t i = 0; journal && i < listing->count; i++)
        TN_TRY(keep_file(journal, arena, &listing->files[i]));
    return tn_check(arena->cx);
}

static tn_status compare_listings(const tn_dataset *dataset, tn_listing *now) {
    if (now->count)
        qsort(now->files, now->count, sizeof *now->files, tn_listed_files_compare);
    bool *is_read;
    TN_NEW(is_read, dataset->arena, dataset->listing.count);
    for (size_t i = 0; i < dataset->member_count; i++)
        is_read[dataset->members[i].listed - dataset->listing.files] = true;
    for (size_t i = 0; i < dataset->listing.count; i++) {
        const tn_listed_file *was = &dataset->listing.files[i];
        const tn_listed_file *file =
            now->count ? bsearch(was, now->files, now->count, sizeof *was, tn_listed_files_compare)
                       : NULL;
        if (is_read[i] && (!file || file->size != was->size || file->modified != was->modified ||
                           file->inode != was->inode))
            return tn_fail_changed(dataset->arena->cx, was->path);
    }
    return TN_OK;
}

tn_status tn_dataset_check_listing(const tn_dataset *dataset) {
    tn_arena arena;
    tn_arena_init(&arena, dataset->arena->cx);
    tn_listing now;
    tn_status status = list_paths(dataset, &arena, &now);
    if (status == TN_OK)
        status = compare_listings(dataset, &now);
    tn_arena_release(&arena);
    return status;
}

static void keep_member(tn_journal *journal, const tn_dataset *dataset, tn_dataset_member *member) {
    const char *format =
        tn_journal_text(journal, dataset->arena, member->format ? member->format->name : NULL);
    member->format = !format ? NULL
                     : dataset->options.declared
                         ? tn_storage_format(tn_declared_storage(dataset, member))
                         : tn_format_named(format);
    TN_KEEP(journal, member->is_compressed);
    TN_KEEP(journal, member->decoded_size);
    TN_KEEP(journal, member->has_unseen_fields);
}

static tn_status keep_column(tn_journal *journal, tn_dataset *dataset, size_t number) {
    bool is_known = number < dataset->schema.count;
    tn_bytes field =
        tn_journal_bytes(journal, is_known ? dataset->facts[number].field : TN_NOTHING);
    if (!is_known)
        TN_TRY(tn_dataset_add_column(dataset, field, (tn_column){0}));
    tn_column *column = &dataset->schema.columns[number];
    TN_TRY(tn_type_journal(&column->type, journal, dataset->arena));
    TN_KEEP(journal, dataset->facts[number].memory);
    column->traits.shape = tn_journal_text(journal, dataset->arena, column->traits.shape);
    TN_KEEP(journal, column->traits.is_line);
    TN_KEEP(journal, dataset->facts[number].is_trusted);
    return tn_check(dataset->arena->cx);
}

tn_status tn_dataset_learn(tn_dataset *dataset, tn_lesson *lesson, size_t first, size_t count) {
    tn_journal *journal = dataset->arena->cx->journal;
    /* Where a replay runs out, the task has been sent to help with this very lesson. */
    if (!tn_journal_replays(journal) || !journal->rest.size)
        TN_TRY(lesson(dataset, first));
    if (!journal)
        return TN_OK;
    for (size_t i = first; i < first + count; i++)
        keep_member(journal, dataset, &dataset->members[i]);
    for (size_t c = 0, columns = tn_journal_count(journal, dataset->schema.count); c < columns; c++)
        TN_TRY(keep_column(journal, dataset, c));
    dataset->description = tn_journal_text(journal, dataset->arena, dataset->description);
    TN_KEEP(journal, dataset->has_header);
    TN_KEEP(journal, dataset->has_unseen_fields);
    TN_KEEP(journal, dataset->has_json);
    TN_KEEP(journal, dataset->has_workbook);
    TN_KEEP(journal, dataset->is_columnar);
    TN_KEEP(journal, dataset->window);
    TN_KEEP(journal, dataset->span_columns);
    TN_KEEP(journal, dataset->span_separator);
    return tn_check(dataset->arena->cx);
}
