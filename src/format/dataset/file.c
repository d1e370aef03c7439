/* Opening one file of a dataset. */
#include <sys/mman.h>
#include <unistd.h>

#include "format/arrow/table.h"
#include "format/database.h"
#include "format/dataset/state.h"
#include "format/distributed.h"
#include "format/pipe_copies.h"
#include "io/archive.h"
#include "io/checked_copy.h"

#define MOST_HEAD TN_MIB

static tn_status open_source(const tn_dataset *dataset, tn_dataset_member *member,
                             _Atomic uint64_t *progress, tn_open_file *file) {
    if (member->copy)
        return tn_source_open_fd(&file->arena, member->copy->fd, member->copy->name, NULL,
                                 &file->source);
    tn_pipe_copies *copies =
        member->listed->size == TN_UNKNOWN_SIZE ? dataset->options.pipe_copies : NULL;
    if (member->listed->size == TN_UNKNOWN_SIZE && member->format && !copies)
        return tn_invalid(file->arena.cx,
                          "%s is a pipe, and would have to be read twice; save it to a file first",
                          member->listed->path);
    TN_TRY(copies ? tn_pipe_copies_open(copies, member->listed, dataset->temp_dir, &file->arena,
                                        &file->source)
                  : tn_source_open_entry(&file->arena, member->listed, &member->version, progress,
                                         &file->source));
    member->is_compressed = tn_source_codec(file->source) != NULL;
    if (dataset->options.declared)
        return tn_declared_detect_format(dataset, member, file->source);
    return tn_format_detect(&file->arena, &dataset->options, &file->source, &member->format);
}

static tn_status keep_head(tn_dataset_member *member, tn_open_file *file) {
    tn_context *cx = file->arena.cx;
    const size_t most = tn_min(cx->memory / 128, MOST_HEAD);
    tn_bytes text;
    TN_TRY(tn_source_peek(file->source, most, &text));
    TN_NEW(member->head, &file->arena, 1);
    *member->head = (tn_file){
        .cx = cx, .name = "a pipe", .fd = memfd_create("tenon", MFD_CLOEXEC), .is_regular = true};
    if (member->head->fd < 0)
        return tn_fail_errno(cx, "keep the start of", tn_source_name(file->source));
    TN_TRY(tn_arena_defer(&file->arena, tn_file_release, member->head));
    member->head->size = text.size;
    member->head_from = tn_source_position(file->source);
    member->is_head_whole = text.size < most;
    return tn_file_write_at(member->head, 0, text.data, text.size);
}

static bool is_database(const tn_dataset *dataset, const tn_dataset_member *member) {
    const tn_listed_file *file = member->listed;
    if (member->format)
        return member->format == &tn_database_format;
    return file->url || (file->size != TN_UNKNOWN_SIZE && !dataset->options.declared &&
                         tn_is_database_file(file->path, &dataset->options));
}

bool tn_dataset_is_database(const tn_dataset *dataset) {
    return dataset->member_count && dataset->members->format == &tn_database_format;
}

static tn_status open_database(const tn_dataset *dataset, tn_dataset_member *member,
                               tn_open_file *file) {
    const tn_listed_file *listed = member->listed;
    if (dataset->options.profiler) /* only a plan has one */
        tn_stay_in_submitter(file->arena.cx);
    if (file->arena.cx->journal)
        return tn_invalid(file->arena.cx,
                          "%s is a database, which a cluster's tasks cannot read; copy the table "
                          "to a file first, as with `tenon sqoop import`",
                          listed->path);
    member->format = &tn_database_format;
    TN_TRY(tn_source_new(&file->arena, listed->path, &file->source));
    return tn_database_reader_open(&file->arena, listed->url ? listed->url : listed->path,
                                   &dataset->options, &file->reader);
}

static tn_status open_reader(tn_dataset *dataset, _Atomic uint64_t *progress, tn_open_file *file) {
    tn_dataset_member *member = &dataset->members[file->number];
    tn_arrow_table *table = tn_arrow_table_find(file->arena.cx, member->listed->path);
    if (table) {
        member->format = &tn_arrow_stream_format;
        TN_TRY(tn_source_new(&file->arena, member->listed->path, &file->source));
        return tn_arrow_reader_open(&file->arena, table, &dataset->options, progress,
                                    &file->reader);
    }
    if (is_database(dataset, member))
        return open_database(dataset, member, file);
    TN_TRY(open_source(dataset, member, progress, file));
    if (member->listed->size == TN_UNKNOWN_SIZE && !member->copy)
        TN_TRY(keep_head(member, file));
    tn_bytes start;
    TN_TRY(tn_source_peek(file->source, 1, &start));
    /* An empty text still has columns if `names` gives them. */
    if (!start.size && (member->format->is_binary || !dataset->options.name_count))
        return TN_OK;
    if (member->format->is_columnar || member->format->is_workbook)
        TN_TRY(tn_source_make_seekable(&file->arena, dataset->temp_dir, &file->source));
    if (dataset->options.declared)
        return tn_declared_open_reader(dataset, file);
    return member->format->open_reader(&file->arena, file->source, &dataset->options,
                                       &file->reader);
}

tn_status tn_open_file_new(tn_dataset *dataset, size_t number, _Atomic uint64_t *progress,
                           tn_open_file **file) {
    *file = dataset->members[number].pipe;
    dataset->members[number].pipe = NULL;
    if (*file)
        return TN_OK;

    tn_open_file *opened = tn_alloc(dataset->arena->cx, sizeof *opened);
    if (!opened)
        return TN_FAILED;
    *opened = (tn_open_file){.number = number, .users = 1};
    tn_arena_init(&opened->arena, dataset->arena->cx);
    tn_status status = open_reader(dataset, progress, opened);
    if (status == TN_OK)
        *file = opened;
    else
        tn_open_file_leave(opened);
    return status;
}

void tn_open_file_leave(tn_open_file *file) {
    if (!file || atomic_fetch_sub(&file->users, 1) > 1)
        return;
    tn_arena_release(&file->arena);
    tn_free(file->arena.cx, file, sizeof *file);
}

bool tn_dataset_can_copy_pipe(const tn_dataset_member *member) {
    return tn_member_is_columnar(member) ||
           tn_source_position(member->pipe->source) - member->head_from <= member->head->size;
}

/* A pipe from its start: first what its reader has consumed, which the head has kept. */
typedef struct {
    tn_file *head;
    uint64_t consumed;
    tn_source *rest;
} rewound_pipe;

static tn_status read_rewound(void *stream, uint64_t offset, char *into, size_t size, size_t *got) {
    const rewound_pipe *pipe = stream;
    size_t kept = 0;
    if (offset < pipe->consumed)
        TN_TRY(tn_file_read_at(pipe->head, offset, into, tn_min(pipe->consumed - offset, size),
                               &kept));
    TN_TRY(tn_source_read(pipe->rest, into + kept, size - kept, got));
    *got += kept;
    return TN_OK;
}

tn_status tn_dataset_copy_pipe(tn_dataset *dataset, tn_dataset_member *member) {
    tn_source *source = member->pipe->source;
    tn_file *copy;
    TN_NEW(copy, dataset->arena, 1);
    TN_TRY(tn_file_open_temporary(copy, dataset->arena->cx, dataset->temp_dir));
    TN_TRY(tn_arena_defer(dataset->arena, tn_file_release, copy));
    if (tn_member_is_columnar(member)) /* its source is a temporary file already */
        tn_source_narrow(source, member->head_from, tn_source_size(source));
    rewound_pipe pipe = {member->head, tn_source_position(source) - member->head_from, source};
    TN_TRY(tn_checked_copy_fill(copy, read_rewound, &pipe, &member->copy_checksum));
    /* Messages go on naming the pipe, but not with a codec's suffix, which no longer holds. */
    copy->name = tn_arena_printf(dataset->arena, "%s%s", tn_source_name(source),
                                 member->is_compressed ? " (decompressed)" : "");
    member->copy = copy;
    tn_open_file_leave(member->pipe);
    member->pipe = NULL;
    member->head = NULL;
    return copy->name ? TN_OK : TN_FAILED;
}

tn_status tn_dataset_check_copy(const tn_dataset *dataset, const tn_dataset_member *member) {
    return tn_checked_copy_verify(member->copy, member->copy_checksum, dataset->temp_dir);
}
