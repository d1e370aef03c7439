/* Writes imported rows as Sqoop's part files, in a staging folder. */
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/path_syntax.h"
#include "io/file_tools.h"
#include "io/paths.h"
#include "sqoop/job.h"

#define SPLIT_COLUMN "sqoop.split"

static bool keeps_decimals(const tn_sqoop_job *job, tn_type type) {
    const char *setting = tn_properties_get(&job->command->settings,
                                            job->settings.serde == TN_SERDE_AVRO
                                                ? "sqoop.avro.logical_types.decimal.enable"
                                                : "sqoop.parquet.logical_types.decimal.enable");
    return setting && !strcasecmp(setting, "true") && type.precision;
}

/* Sqoop's Avro and Parquet hold times as milliseconds, and decimals as text. */
static tn_status shape_binary(tn_sqoop_job *job, const tn_expr **value, tn_type *type) {
    if (tn_sqoop_is_time(type->kind)) {
        *type = (tn_type){.kind = TN_INTEGER};
        return tn_sqoop_to_milliseconds(job, value);
    }
    if (type->kind == TN_DECIMAL && !keeps_decimals(job, *type))
        *type = (tn_type){.kind = TN_STRING};
    else if (type->kind == TN_INTEGER && type->subtype != TN_PLAIN)
        type->subtype = type->subtype == TN_UINT32 ? TN_PLAIN : TN_INT32;
    return TN_OK;
}

tn_status tn_sqoop_shape(tn_sqoop_job *job, tn_result *rows, tn_declared_table **table) {
    tn_schema stored = {0};
    for (size_t c = 0; c < rows->values.count; c++) {
        tn_column column = rows->names.columns[c];
        if (job->settings.serde != TN_SERDE_SQOOP) {
            TN_TRY(shape_binary(job, &rows->values.items[c], &column.type));
            column.name = tn_sqoop_identifier(job->arena, column.name);
        }
        TN_TRY(column.name ? tn_schema_add(&stored, job->arena, column) : TN_FAILED);
    }
    TN_TRY(tn_sqoop_declare(job, &stored, table));
    for (size_t c = 0; c < rows->values.count; c++)
        if (rows->values.items[c]->type.kind != (*table)->columns.columns[c].type.kind)
            TN_TRY(tn_sqoop_cast(job, (*table)->columns.columns[c].type, &rows->values.items[c]));
    return TN_OK;
}

/* Gives the part this file, or an empty one. */
static tn_status add_part(const tn_sqoop_job *job, tn_sqoop_parts *parts, size_t number,
                          const char *file) {
    const char *suffix = job->settings.serde == TN_SERDE_AVRO      ? ".avro"
                         : job->settings.serde == TN_SERDE_PARQUET ? ".parquet"
                         : file ? strchrnul(tn_files_name(file), '.')
                                : "";
    const char *path = tn_arena_printf(job->arena, "%s/part-%c-%05zu%s", parts->folder,
                                       parts->phase, parts->first + number, suffix);
    if (!path)
        return TN_FAILED;
    TN_APPEND(job->arena, parts->files.items, parts->files.count, path);
    return file ? tn_files_move(job->arena, file, path, NULL)
                : tn_files_write(job->arena, path, tn_bytes_of(""));
}

/* Sqoop writes a file for a range without rows too. Only plain text can be so with no bytes. */
static tn_status gather_splits(const tn_sqoop_job *job, const char *written, size_t count,
                               tn_sqoop_parts *parts) {
    for (size_t i = 0; i < count; i++) {
        tn_file_entries files;
        const char *folder = tn_arena_printf(job->arena, "%s/" SPLIT_COLUMN "=%zu", written, i);
        TN_TRY(folder ? tn_files_list_folder(job->arena, folder, &files) : TN_FAILED);
        size_t found = 0;
        for (size_t f = 0; f < files.count; f++)
            if (!tn_name_is_hidden(tn_files_name(files.items[f].path)))
                TN_TRY(add_part(job, parts, i + count * found++, files.items[f].path));
        if (!found && job->settings.serde == TN_SERDE_SQOOP && !strcmp(job->settings.codec, "none"))
            TN_TRY(add_part(job, parts, i, NULL));
    }
    return TN_OK;
}

static tn_status gather_files(const tn_sqoop_job *job, const char *written, tn_sqoop_parts *parts) {
    tn_file_entries files;
    TN_TRY(tn_files_list_folder(job->arena, written, &files));
    for (size_t f = 0; f < files.count; f++)
        if (!tn_name_is_hidden(tn_files_name(files.items[f].path)))
            TN_TRY(add_part(job, parts, parts->files.count, files.items[f].path));
    return TN_OK;
}

tn_status tn_sqoop_write_parts(tn_sqoop_job *job, const tn_sqoop_source *source,
                               const tn_declared_table *table, tn_sqoop_parts *parts) {
    static const char *const by_split[] = {SPLIT_COLUMN};
    const bool has_splits = source->split && source->split_count > 1;
    const char *stage;
    TN_TRY(tn_files_stage(job->arena, parts->place, &stage));
    const char *written = tn_arena_printf(job->arena, "%s/written", stage);
    parts->folder = tn_arena_printf(job->arena, "%s/named", stage);
    tn_store store = {source->rows,
                      {.path = tn_arena_printf(job->arena, "%s/written/", stage),
                       .write = {{[TN_WRITE_COMPRESSION] = job->settings.codec}, table},
                       .partition_by = by_split,
                       .partition_count = has_splits,
                       .is_staging = true,
                       .part_names = has_splits ? TN_HIVE_PARTS : TN_PIG_MAP_PARTS}};
    TN_TRY(tn_check(job->arena->cx));
    if (has_splits)
        TN_TRY(tn_sqoop_add_column(job, &store.result, SPLIT_COLUMN, source->split));
    TN_TRY(tn_sqoop_launch(job, &store, source->takes_any_order));
    TN_TRY(tn_files_make_folder(job->arena, parts->folder));
    return has_splits ? gather_splits(job, written, source->split_count, parts)
                      : gather_files(job, written, parts);
}
