#include "api/parts.h"

#include <limits.h>
#include <stdio.h>

#include "api/lines.h"
#include "engine/output.h"
#include "format/database.h"
#include "format/formats.h"
#include "io/hadoop_codecs.h"

typedef struct {
    tn_file file;
    tn_outlet outlet; /* has its file once that is open */
} part;

struct tn_parts {
    tn_context *cx;
    const tn_job *job;
    tn_writer lines;
    tn_packing main, named;

    tn_staged_file *file; /* one of these two is set */
    tn_staged_folder *folder;
    tn_outlet outlet; /* the file's */

    pthread_mutex_t lock;
    part **rows; /* the map side's, then each partition's: a part for each output, or NULL */
    size_t row_count, row_size;
};

static part **row_of(const tn_parts *parts, size_t partition) {
    return &parts->rows[partition == TN_MAP_SIDE_PARTITION ? 0 : 1 + partition];
}

static void free_row(const tn_parts *parts, part **row) {
    for (size_t output = 0; *row && output <= parts->job->output_name_count; output++)
        if ((*row)[output].outlet.file)
            tn_file_release(&(*row)[output].file);
    tn_free(parts->cx, *row, parts->row_size);
    *row = NULL;
}

static void release_rows(void *self) {
    tn_parts *parts = self;
    for (size_t i = 0; i < parts->row_count; i++)
        free_row(parts, &parts->rows[i]);
}

static tn_status choose_compression(tn_context *cx, const tn_destination *output,
                                    tn_compression *compression) {
    tn_compression by_name = output->file ? tn_compression_of_name(output->file) : TN_UNCOMPRESSED;
    *compression = by_name;
    if (!output->compression)
        return TN_OK;
    if (!tn_hadoop_codec_find(tn_bytes_of(output->compression), compression) ||
        !tn_codec_get(*compression)->compress)
        return tn_invalid(cx, "the compression must be " TN_HADOOP_CODEC_NAMES ", not %s",
                          tn_show(tn_bytes_of(output->compression)).text);
    if (by_name != TN_UNCOMPRESSED && by_name != *compression)
        return tn_invalid(cx, "%s is not a name for a %s file", output->file, output->compression);
    return TN_OK;
}

static tn_status open_file(tn_parts *parts, tn_arena *arena, const tn_destination *output) {
    if (parts->job->output_name_count)
        return tn_invalid(arena->cx, "named outputs need a folder or `receive`, not a file");
    if (tn_is_database_url(output->file) ||
        tn_is_database_file(output->file, &(tn_read_options){0}))
        return tn_invalid(arena->cx,
                          "%s is a database, which takes no lines of text; tn_job_query and "
                          "tn_job_join write tables",
                          output->file);
    const tn_format *named = tn_format_of_path(output->file);
    if (named && named->is_columnar)
        return tn_invalid(arena->cx,
                          "%s would not be in the format that its name says; tn_job_query and "
                          "tn_job_join write Parquet and ORC",
                          output->file);
    TN_TRY(tn_output_check(arena->cx, &(tn_output_options){.path = output->file, .format = "tsv"}));
    TN_TRY(tn_staged_file_open(arena, output->file, output->sync, &parts->file));
    tn_outlet_init(&parts->outlet, tn_staged_file_view(parts->file));
    return TN_OK;
}

static tn_status open_folder(tn_parts *parts, tn_arena *arena, const tn_destination *output) {
    TN_TRY(
        tn_staged_folder_open(arena, output->folder, tn_folder_options_of(output), &parts->folder));
    parts->row_count = 1 + tn_max(parts->job->sorting.partitions, 1);
    parts->row_size = (1 + parts->job->output_name_count) * sizeof(part);
    TN_NEW(parts->rows, arena, parts->row_count);
    return tn_arena_defer(arena, release_rows, parts);
}

tn_status tn_parts_open(tn_arena *arena, const tn_job *job, tn_parts **made) {
    tn_parts *parts;
    TN_NEW(parts, arena, 1);
    *parts = (tn_parts){
        .cx = arena->cx, .job = job, .lines = tn_lines_writer(), .lock = PTHREAD_MUTEX_INITIALIZER};
    *made = parts;
    tn_compression compression;
    TN_TRY(choose_compression(arena->cx, &job->output, &compression));
    TN_TRY(tn_packing_init(&parts->named, arena, &parts->lines, compression));
    TN_TRY(tn_packing_init(&parts->main, arena, job->writer ? job->writer : &parts->lines,
                           compression));
    return (job->output.file ? open_file : open_folder)(parts, arena, &job->output);
}

tn_packing *tn_parts_packing(tn_parts *parts, size_t output) {
    return output == TN_MAIN_OUTPUT ? &parts->main : &parts->named;
}

static tn_status open_part(tn_parts *parts, size_t partition, size_t output, tn_outlet **outlet) {
    part **row = row_of(parts, partition);
    if (!*row && !(*row = tn_alloc(parts->cx, parts->row_size)))
        return TN_FAILED;
    part *wanted = &(*row)[output];
    *outlet = &wanted->outlet;
    if (wanted->outlet.file)
        return TN_OK;

    const tn_job *job = parts->job;
    bool is_main = output == TN_MAIN_OUTPUT, is_map = partition == TN_MAP_SIDE_PARTITION;
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%s-%c-%05zu%s%s", is_main ? "part" : job->output_names[output - 1],
             is_map ? 'm' : 'r', job->first_part + (is_map ? 0 : partition),
             is_main && job->part_suffix ? job->part_suffix : "",
             tn_compression_suffix(parts->main.compression));
    TN_TRY(tn_staged_folder_append(parts->folder, name, &wanted->file));
    tn_outlet_init(&wanted->outlet, &wanted->file);
    return TN_OK;
}

tn_status tn_parts_outlet(tn_parts *parts, size_t partition, size_t output, tn_outlet **outlet) {
    if (parts->file) {
        *outlet = &parts->outlet;
        return TN_OK;
    }
    pthread_mutex_lock(&parts->lock);
    tn_status status = open_part(parts, partition, output, outlet);
    pthread_mutex_unlock(&parts->lock);
    return status;
}

static tn_status end_file(tn_parts *parts, size_t output, tn_outlet *outlet) {
    tn_arena arena;
    tn_arena_init(&arena, parts->cx);
    tn_packer packer;
    tn_status status = tn_packer_init(&packer, &arena, tn_parts_packing(parts, output), 1);
    packer.outlet = outlet;
    if (status == TN_OK)
        status = tn_packer_end_file(&packer);
    tn_arena_release(&arena);
    return status;
}

/* The main output has its part even with no pairs, so that a missing one means something. */
tn_status tn_parts_end_partition(tn_parts *parts, size_t partition) {
    if (parts->file)
        return TN_OK;
    tn_outlet *outlet;
    if (partition != TN_MAP_SIDE_PARTITION || !parts->job->reducer.count)
        TN_TRY(tn_parts_outlet(parts, partition, TN_MAIN_OUTPUT, &outlet));
    part **row = row_of(parts, partition);
    for (size_t output = 0; *row && output <= parts->job->output_name_count; output++) {
        outlet = &(*row)[output].outlet;
        if (outlet->file) {
            TN_TRY(end_file(parts, output, outlet));
            TN_TRY(tn_file_close(outlet->file));
        }
    }
    free_row(parts, row);
    return TN_OK;
}

tn_status tn_parts_commit(tn_parts *parts) {
    if (parts->file) {
        TN_TRY(end_file(parts, TN_MAIN_OUTPUT, &parts->outlet));
        return tn_staged_file_commit(parts->file);
    }
    TN_TRY(tn_parts_end_partition(parts, TN_MAP_SIDE_PARTITION));
    return tn_staged_folder_commit(parts->folder);
}
