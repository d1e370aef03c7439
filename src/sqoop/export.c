/* An export: text is paired with the table's columns by position, and all else by name. */
#include <strings.h>

#include "catalog/catalog.h"
#include "io/foreign.h"
#include "io/listing.h"
#include "sqoop/job.h"

/* The table's columns, or those of --columns, with the types that their text is read as. */
static tn_status choose_columns(tn_sqoop_job *job, tn_schema *chosen) {
    tn_result_columns described;
    tn_schema all = {0};
    tn_sqoop_list names;
    TN_TRY(tn_connection_describe_table(job->connection, &job->table, &described));
    for (size_t i = 0; i < described.count; i++) {
        tn_column column = described.items[i].column;
        const char *mapped = tn_sqoop_mapped(&job->settings.java_types, column.name);
        if (mapped)
            tn_sqoop_java_type(mapped, &column.type);
        else if (column.type.kind == TN_BOOLEAN && job->database.has_tiny_integers)
            column.type = (tn_type){.kind = TN_INTEGER};
        TN_TRY(tn_schema_add(&all, job->arena, column));
    }
    if (!all.columns)
        return tn_invalid(job->arena->cx, "the table has no columns to export to");
    TN_TRY(tn_sqoop_check_mappings(job, &all));
    TN_TRY(tn_sqoop_split(job->arena, job->command->columns, &names));
    *chosen = names.count ? (tn_schema){0} : all;
    for (size_t i = 0, found; i < names.count; i++) {
        TN_TRY(tn_sqoop_find_column(job, &all, "--columns", names.items[i], &found));
        TN_TRY(tn_schema_add(chosen, job->arena, all.columns[found]));
    }
    return TN_OK;
}

/* By the first file that has any bytes. Gives NULL for text. */
static tn_status detect_format(tn_arena *arena, const char *path, const char **format) {
    tn_listing listing;
    TN_TRY(tn_list_stored_files(arena, path, true, &listing));
    const tn_listed_file *file = listing.files, *end = file + listing.count;
    while (file < end && !file->size)
        file++;
    *format = NULL;
    if (file == end || file->size == TN_UNKNOWN_SIZE)
        return TN_OK;
    tn_source *source;
    tn_bytes start;
    tn_file_version version = {0};
    TN_TRY(tn_source_open_listed(arena, file->path, file->size, &version, NULL, &source));
    TN_TRY(tn_source_detect_columnar(arena->cx, source, format));
    TN_TRY(tn_source_peek(source, 256, &start));
    if (tn_bytes_start_with(start, tn_bytes_of("Obj\1")))
        *format = "avro";
    if (tn_is_sequence_file(file->path, start))
        return tn_invalid(arena->cx, "%s is a SequenceFile, which sqoop export does not support",
                          file->path);
    return TN_OK;
}

/* A column that the files lack is left to the database. A time may be Sqoop's milliseconds. */
static tn_status pair_by_name(tn_sqoop_job *job, const tn_schema *columns, tn_result *rows) {
    const tn_result from = *rows;
    *rows = (tn_result){.relation = from.relation};
    for (const tn_column *c = columns->columns; c < columns->columns + columns->count; c++) {
        const char *plain = tn_sqoop_identifier(job->arena, c->name);
        size_t found = tn_schema_find(&from.names, c->name);
        if (found == TN_NO_COLUMN)
            TN_TRY(plain ? tn_sqoop_find_column(job, &from.names,
                                                job->command->columns ? "--columns" : NULL, plain,
                                                &found)
                         : TN_FAILED);
        if (found == TN_NO_COLUMN)
            continue;
        const tn_expr *value = from.values.items[found];
        if (value->type.kind == TN_INTEGER && tn_sqoop_is_time(c->type.kind)) {
            TN_TRY(tn_planner_call(&job->planner, &value, "epoch_ms", value));
            TN_TRY(tn_sqoop_cast(job, c->type, &value));
        }
        TN_TRY(tn_sqoop_add_column(job, rows, c->name, value));
    }
    return rows->names.columns
               ? TN_OK
               : tn_invalid(job->arena->cx, "no column of the export is named as one of %s",
                            tn_show(tn_bytes_of(job->table.name)).text);
}

static tn_status read_files(tn_sqoop_job *job, const tn_schema *columns, tn_result *rows) {
    tn_read_options options = {0};
    tn_declared_table *table;
    tn_catalog *catalog;
    const char *path;
    TN_TRY(tn_catalog_open(job->arena, NULL, NULL, &catalog));
    TN_TRY(tn_catalog_resolve_location(catalog, job->arena, job->command->export_dir, &path));
    TN_TRY(detect_format(job->arena, path, &options.format));
    if (options.format) {
        TN_TRY(tn_sqoop_scan(job, path, &options, rows));
        return pair_by_name(job, columns, rows);
    }
    TN_TRY(tn_sqoop_declare(job, columns, &table));
    table->must_exist = true;
    options.declared = table;
    return tn_sqoop_scan(job, path, &options, rows);
}

static tn_status name_key(tn_sqoop_job *job, const tn_schema *columns, const char **key) {
    tn_sqoop_list names;
    TN_TRY(tn_sqoop_split(job->arena, job->command->update_key, &names));
    for (size_t i = 0, found; columns->columns && i < names.count; i++) {
        TN_TRY(tn_sqoop_find_column(job, columns, "--update-key", names.items[i], &found));
        const char *name = columns->columns[found].name;
        if (!(*key = i ? tn_arena_printf(job->arena, "%s,%s", *key, name) : name))
            return TN_FAILED;
    }
    return TN_OK;
}

tn_status tn_sqoop_export(tn_sqoop_job *job) {
    const tn_sqoop_command *c = job->command;
    tn_schema columns;
    tn_store store = {.output.path = job->database.path};
    const char **values = store.output.write.values;
    TN_TRY(choose_columns(job, &columns));
    if (c->hcatalog_table) {
        TN_TRY(tn_sqoop_scan_hive(job, &store.result));
        TN_TRY(pair_by_name(job, &columns, &store.result));
    } else {
        TN_TRY(read_files(job, &columns, &store.result));
    }
    TN_TRY(name_key(job, &store.result.names, &values[TN_WRITE_KEY]));
    values[TN_WRITE_TABLE] = job->table_name;
    values[TN_WRITE_MODE] = !values[TN_WRITE_KEY] ? "append"
                            : c->update_mode && !strcasecmp(c->update_mode, "allowinsert")
                                ? "upsert"
                                : "update";
    return tn_sqoop_launch(job, &store, false);
}
