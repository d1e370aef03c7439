/* A dataset whose columns are declared: its files, its partitions, and how the columns that a file
 * stores map to the table's. */
#include <stdio.h>

#include "format/dataset/conform.h"
#include "format/dataset/state.h"
#include "format/serde/scalars.h"
#include "io/foreign.h"

tn_status tn_declared_list(const tn_dataset *dataset, tn_arena *arena, tn_listing *listing) {
    const tn_read_options *options = &dataset->options;
    const tn_declared_table *table = options->declared;
    const bool is_partitioned = table->partition_columns.count;
    *listing = (tn_listing){0};
    for (size_t i = 0; i < (is_partitioned ? table->partition_count : 1 + options->more_path_count);
         i++) {
        tn_listing part;
        if (table->is_outline) {
            TN_APPEND(arena, listing->files, listing->count,
                      (tn_listed_file){.path = "", .partitions_at = i});
            continue;
        }
        TN_TRY(tn_list_stored_files(arena,
                                    is_partitioned ? table->partitions[i].location
                                    : i            ? options->more_paths[i - 1]
                                                   : dataset->path,
                                    table->must_exist, &part));
        for (size_t f = 0; f < part.count; f++) {
            part.files[f].partitions_at = i;
            TN_APPEND(arena, listing->files, listing->count, part.files[f]);
        }
    }
    return TN_OK;
}

/* NULL if the table has no partition columns. */
static const tn_declared_partition *partition_of(const tn_dataset *dataset,
                                                 const tn_dataset_member *member) {
    const tn_declared_table *table = dataset->options.declared;
    return table->partition_columns.count ? &table->partitions[member->listed->partitions_at]
                                          : NULL;
}

const tn_storage *tn_declared_storage(const tn_dataset *dataset, const tn_dataset_member *member) {
    const tn_declared_partition *partition = partition_of(dataset, member);
    return partition && partition->storage ? partition->storage
                                           : &dataset->options.declared->storage;
}

tn_status tn_declared_add_columns(tn_dataset *dataset) {
    const tn_declared_table *table = dataset->options.declared;
    const size_t count = table->columns.count;
    dataset->partitions = table->partition_columns;
    for (size_t c = 0; c < count + dataset->partitions.count; c++) {
        const tn_column *column =
            c < count ? &table->columns.columns[c] : &dataset->partitions.columns[c - count];
        TN_TRY(tn_dataset_add_column(dataset, tn_bytes_of(column->name), *column));
        dataset->facts[c].partition = c < count ? TN_NO_COLUMN : c - count;
    }
    dataset->has_header = true;
    return TN_OK;
}

tn_status tn_declared_partition_values(const tn_dataset *dataset, size_t number, tn_arena *arena,
                                       tn_value *values) {
    const tn_declared_partition *partition = partition_of(dataset, &dataset->members[number]);
    for (size_t p = 0; p < dataset->partitions.count; p++) {
        const char *text = partition->values[p];
        if (text && !(text = tn_arena_copy(arena, tn_bytes_of(text))))
            return TN_FAILED;
        values[p] = text ? tn_hive_parse_scalar(NULL, tn_bytes_of(text),
                                                dataset->partitions.columns[p].type, arena)
                         : (tn_value){0};
    }
    return tn_check(arena->cx);
}

/* Hive used to name the columns of an ORC file by their positions. */
static bool has_no_names(const tn_schema *stored) {
    for (size_t c = 0; c < stored->count; c++) {
        const char *name = stored->columns[c].name;
        if (strncmp(name, "_col", 4) != 0 || name[4 + strspn(name + 4, "0123456789")])
            return false;
    }
    return true;
}

static bool matches_by_position(const tn_storage *storage, const tn_schema *stored) {
    if (storage->serde == TN_SERDE_ORC)
        return has_no_names(stored) ||
               tn_storage_flag(storage, "orc.force.positional.evolution", true);
    return storage->serde == TN_SERDE_PARQUET &&
           tn_storage_flag(storage, "parquet.column.index.access", false);
}

/* Gives the file's columns the names of the table's that they hold. The others get names that no
 * table has, so that not even a partition column finds them. */
static tn_status rename_columns(const tn_declared_table *table, const char *path, tn_arena *arena,
                                tn_schema *stored) {
    const bool by_position = matches_by_position(&table->storage, stored);
    const char **names;
    TN_NEW(names, arena, stored->count);
    for (size_t c = 0; c < table->columns.count; c++) {
        const char *name = table->columns.columns[c].name;
        const size_t own = by_position ? c : tn_schema_find(stored, name);
        if (own >= stored->count || names[own])
            continue;
        names[own] = name;
        if (!tn_type_can_conform(table->columns.columns[c].type, stored->columns[own].type))
            return tn_fail(arena->cx, "%s stores column %s as %s, which cannot be read as %s", path,
                           tn_show(tn_bytes_of(name)).text,
                           tn_type_name(stored->columns[own].type).text,
                           tn_type_name(table->columns.columns[c].type).text);
    }
    tn_schema renamed = {.is_menu = stored->is_menu};
    for (size_t c = 0; c < stored->count; c++) {
        char unused[32];
        snprintf(unused, sizeof unused, "\x7f%zu", c);
        tn_column column = stored->columns[c];
        column.name = names[c] ? names[c] : unused;
        TN_TRY(tn_schema_add(&renamed, arena, column));
    }
    *stored = renamed;
    return TN_OK;
}

tn_status tn_declared_open_reader(const tn_dataset *dataset, tn_open_file *file) {
    const tn_dataset_member *member = &dataset->members[file->number];
    tn_read_options *options;
    tn_declared_table *table;
    TN_NEW(options, &file->arena, 1);
    TN_NEW(table, &file->arena, 1);
    *table = *dataset->options.declared;
    table->storage = *tn_declared_storage(dataset, member);
    *options = (tn_read_options){.address = dataset->options.address, .declared = table};
    TN_TRY(member->format->open_reader(&file->arena, file->source, options, &file->reader));
    return tn_storage_has_schema(&table->storage)
               ? rename_columns(table, tn_source_name(file->source), &file->arena,
                                &file->reader->schema)
               : TN_OK;
}

tn_status tn_declared_detect_format(const tn_dataset *dataset, tn_dataset_member *member,
                                    tn_source *source) {
    tn_context *cx = dataset->arena->cx;
    const tn_storage *storage = tn_declared_storage(dataset, member);
    member->format = tn_storage_format(storage);
    return member->format->is_binary ? TN_OK : tn_source_require_text(cx, source);
}
