/* Tables of the warehouse. --hive-import writes Sqoop's own files and moves them into the table, as
 * LOAD DATA would. Where the table stores rows in another way, and for HCatalog, columns are paired
 * by name and written as INSERT would. */
#include <strings.h>

#include "catalog/source.h"
#include "catalog/type_names.h"
#include "format/serde/form.h"
#include "hive/clauses.h"
#include "hive/table_write.h"
#include "io/file_tools.h"
#include "io/paths.h"
#include "sqoop/job.h"
#include "sqoop/saved_job.h"

typedef struct {
    tn_sqoop_job *job;
    tn_catalog *catalog;
    const char *database, *name;
    tn_sqoop_list keys, values; /* of the partition */
    tn_table_write write;
    const char *loaded; /* the folder of the files that are moved as they are, or NULL */
} destination;

static const char *lower_case(tn_arena *arena, tn_bytes name) {
    char *copy = tn_arena_copy(arena, name);
    for (char *at = copy; at && *at; at++)
        *at = (char)(*at >= 'A' && *at <= 'Z' ? *at | 0x20 : *at);
    return copy;
}

static tn_status name_table(destination *d) {
    const tn_sqoop_command *c = d->job->command;
    tn_arena *arena = d->job->arena;
    const char *typed = c->hcatalog_table ? c->hcatalog_table : c->hive_table;
    const char *dot = typed ? strchr(typed, '.') : NULL;
    d->database = lower_case(
        arena, dot ? (tn_bytes){typed, (size_t)(dot - typed)}
                   : tn_bytes_of(c->hive_database ? c->hive_database : TN_DEFAULT_DATABASE));
    d->name = lower_case(arena, tn_bytes_of(dot ? dot + 1 : typed ? typed : d->job->table.name));
    TN_TRY(tn_check(arena->cx));
    if (!*d->name || d->name[strspn(d->name, "abcdefghijklmnopqrstuvwxyz0123456789_")])
        return tn_invalid(arena->cx, "%s cannot name a Hive table; give another with --hive-table",
                          tn_show(tn_bytes_of(d->name)).text);
    return tn_catalog_open(arena, NULL, NULL, &d->catalog);
}

tn_status tn_sqoop_scan_hive(tn_sqoop_job *job, tn_result *rows) {
    destination d = {.job = job};
    tn_catalog_table *table;
    tn_read_options options = {0};
    const char *path;
    TN_TRY(name_table(&d));
    TN_TRY(tn_catalog_get_table(d.catalog, job->arena, d.database, d.name, &table));
    if (table->kind == TN_STORED_VIEW)
        return tn_invalid(job->arena->cx, "%s is a view, which cannot be exported", table->name);
    TN_TRY(tn_catalog_table_source(table, job->arena, &path, &options));
    return tn_sqoop_scan(job, path, &options, rows);
}

/* Sqoop's choice, in which a decimal is a DOUBLE and a time a STRING. NULL to keep the type. */
static const char *hive_type_name(const tn_sqoop_job *job, tn_type type) {
    const bool is_text = job->settings.serde == TN_SERDE_SQOOP && !job->command->hcatalog_table;
    switch (type.kind) {
    case TN_BOOLEAN: return "boolean";
    case TN_INTEGER:
        return type.subtype == TN_INT8                                 ? "tinyint"
               : type.subtype == TN_PLAIN || type.subtype == TN_UINT32 ? "bigint"
                                                                       : "int";
    case TN_DECIMAL: return is_text ? "double" : type.precision ? NULL : "string";
    case TN_FLOAT: return is_text ? "double" : "float";
    case TN_DOUBLE: return "double";
    case TN_BINARY: return is_text ? "string" : "binary";
    default: return "string";
    }
}

static tn_status add_column(const destination *d, const tn_column *from, const char *type_name,
                            tn_catalog_columns *columns) {
    tn_arena *arena = d->job->arena;
    tn_catalog_column column;
    tn_type type = from->type;
    const char *name = lower_case(arena, tn_bytes_of(from->name));
    if (type_name)
        TN_TRY(tn_catalog_parse_type(arena, type_name, &type));
    TN_TRY(name ? tn_catalog_column_of_type(arena, name, type, &column) : TN_FAILED);
    TN_APPEND(arena, columns->items, columns->count, column);
    return TN_OK;
}

static bool is_partition_key(const destination *d, const char *name) {
    for (size_t i = 0; i < d->keys.count; i++)
        if (tn_same_name(tn_bytes_of(d->keys.items[i]), tn_bytes_of(name)))
            return true;
    return false;
}

static tn_status choose_storage(const destination *d, tn_catalog_storage *storage) {
    const tn_sqoop_job *job = d->job;
    const tn_sqoop_form *form = &job->settings.form;
    if (job->command->hcatalog_table) {
        const char *stanza = job->command->storage_stanza, *start = "stored as ";
        const char *word = !stanza                                      ? "orc"
                           : !strncasecmp(stanza, start, strlen(start)) ? stanza + strlen(start)
                                                                        : "";
        return tn_hive_use_file_format(storage, strcasecmp(word, "orcfile") ? word : "orc")
                   ? TN_OK
                   : tn_invalid(job->arena->cx, "--hcatalog-storage-stanza takes only `stored as "
                                                "FORMAT`; create the table with `tenon hive`");
    }
    const bool is_text = job->settings.serde == TN_SERDE_SQOOP;
    tn_hive_use_file_format(storage, is_text                 ? "textfile"
                                     : job->command->as_avro ? "avro"
                                                             : "parquet");
    if (!is_text)
        return TN_OK;
    const char *separator = tn_arena_printf(job->arena, "%c", form->separator);
    TN_TRY(tn_properties_set(&storage->properties, job->arena, "field.delim", separator));
    TN_TRY(tn_properties_set(&storage->properties, job->arena, "line.delim", "\n"));
    return tn_properties_set(&storage->properties, job->arena, "serialization.format", separator);
}

static tn_status define_table(destination *d, const tn_schema *columns) {
    const tn_sqoop_job *job = d->job;
    const char *folder = job->command->external_dir;
    tn_catalog_table *table;
    TN_NEW(table, job->arena, 1);
    *table = (tn_catalog_table){d->database, d->name,
                                .kind = folder ? TN_EXTERNAL_TABLE : TN_MANAGED_TABLE};
    for (const tn_column *c = columns->columns; c < columns->columns + columns->count; c++) {
        const char *mapped = tn_sqoop_mapped(&job->settings.hive_types, c->name);
        if (is_partition_key(d, c->name))
            return tn_invalid(job->arena->cx,
                              "the partition key %s is an imported column too; leave it out with "
                              "--columns",
                              tn_show(tn_bytes_of(c->name)).text);
        TN_TRY(add_column(d, c, mapped ? mapped : hive_type_name(job, c->type), &table->columns));
    }
    for (size_t i = 0; i < d->keys.count; i++)
        TN_TRY(add_column(d, &(tn_column){.name = d->keys.items[i]}, "string",
                          &table->partition_columns));
    TN_TRY(choose_storage(d, &table->storage));
    if (folder) {
        TN_TRY(tn_catalog_resolve_location(d->catalog, job->arena, folder, &table->location));
        TN_TRY(tn_properties_set(&table->properties, job->arena, "EXTERNAL", "TRUE"));
    }
    TN_TRY(tn_hive_check_table(table, job->arena));
    d->write.table = table;
    d->write.creates = true;
    return tn_catalog_prepare_table(d->catalog, job->arena, table);
}

static tn_status set_partition(destination *d) {
    tn_arena *arena = d->job->arena;
    const tn_catalog_table *table = d->write.table;
    const tn_catalog_columns *keys = &table->partition_columns;
    tn_bytes *values;
    TN_NEW(values, arena, keys->count + 1);
    for (size_t i = 0; i < d->keys.count; i++) {
        if (tn_catalog_columns_find(keys, d->keys.items[i]) != i || i >= d->values.count ||
            !tn_hive_normalize_value(&keys->items[i], arena, d->values.items[i], &values[i]))
            return tn_invalid(arena->cx,
                              "%s is not partition column %zu of %s, or has no value of its type",
                              tn_show(tn_bytes_of(d->keys.items[i])).text, i + 1, table->name);
    }
    d->write.partition = values;
    return TN_OK;
}

/* Whether the table can hold the job's files as they are. Text then takes the table's separator. */
static tn_status fit_files(const destination *d, const tn_schema *columns, bool *fits) {
    tn_sqoop_job *job = d->job;
    const tn_catalog_table *table = d->write.table;
    tn_declared_table *declared;
    tn_text_form form;
    TN_TRY(tn_catalog_declare(table, NULL, job->arena, &declared));
    *fits = !job->command->hcatalog_table && job->settings.serde == TN_SERDE_SQOOP &&
            declared->storage.serde == TN_SERDE_LAZY_SIMPLE &&
            !declared->storage.is_sequence_file && !table->bucket_count &&
            d->keys.count == table->partition_columns.count &&
            table->columns.count == columns->count;
    if (!*fits)
        return TN_OK;
    TN_TRY(tn_text_form_init(&form, job->arena->cx, &declared->storage));
    *fits = !form.header_lines && !form.footer_lines && !form.encoding;
    job->settings.form.separator = *form.separator.data;
    return TN_OK;
}

static tn_status load_files(destination *d, tn_sqoop_source *source) {
    tn_sqoop_job *job = d->job;
    tn_declared_table *table;
    TN_TRY(tn_sqoop_shape(job, &source->rows, &table));
    TN_TRY(tn_table_write_stage(&d->write, job->arena));
    TN_TRY(tn_files_make_folder(job->arena, d->write.staged));
    tn_sqoop_parts parts = {tn_path_parent(job->arena, d->write.staged), .phase = 'm'};
    TN_TRY(parts.place ? tn_sqoop_write_parts(job, source, table, &parts) : TN_FAILED);
    d->loaded = parts.folder;
    d->write.moved = parts.files.items;
    d->write.moved_count = parts.files.count;
    d->write.is_load = true;
    return TN_OK;
}

static tn_status pair_column(tn_sqoop_job *job, const tn_result *rows,
                             const tn_catalog_column *column, bool is_key, tn_exprs *values) {
    const size_t found = tn_schema_find(&rows->names, column->name);
    const tn_expr *value = found == TN_NO_COLUMN ? NULL : rows->values.items[found];
    if (!value && is_key)
        return tn_invalid(job->arena->cx,
                          "nothing gives the partition column %s; use --hive-partition-key and "
                          "--hive-partition-value",
                          column->name);
    if (!value)
        TN_TRY(tn_expr_literal(&job->planner.builder, (tn_value){0}, &value));
    else if (tn_sqoop_is_time(value->type.kind) && column->type.kind == TN_INTEGER)
        TN_TRY(tn_sqoop_to_milliseconds(job, &value));
    else if (value->type.kind == TN_TIMESTAMP)
        TN_TRY(tn_sqoop_cast(job, (tn_type){TN_LOCAL_TIMESTAMP, .scale = 6}, &value));
    else if (value->type.kind == TN_TEXT || value->type.kind == TN_TIME ||
             value->type.kind == TN_NESTED)
        TN_TRY(tn_sqoop_cast(job, (tn_type){.kind = TN_STRING}, &value));
    return tn_exprs_add(&job->planner, values, value);
}

static tn_status insert_rows(destination *d, const tn_result *rows) {
    tn_sqoop_job *job = d->job;
    const tn_catalog_table *table = d->write.table;
    tn_exprs values = {0};
    tn_store store;
    for (const tn_column *c = rows->names.columns; c < rows->names.columns + rows->names.count; c++)
        if (tn_catalog_columns_find(&table->columns, c->name) == SIZE_MAX &&
            tn_catalog_columns_find(&table->partition_columns, c->name) == SIZE_MAX)
            return tn_invalid(job->arena->cx, "the Hive table %s has no column %s", table->name,
                              tn_show(tn_bytes_of(c->name)).text);
    for (size_t c = 0; c < table->columns.count; c++)
        TN_TRY(pair_column(job, rows, &table->columns.items[c], false, &values));
    for (size_t c = d->keys.count; c < table->partition_columns.count; c++)
        TN_TRY(pair_column(job, rows, &table->partition_columns.items[c], true, &values));
    TN_TRY(tn_table_write_store(&d->write, &job->planner, rows->relation, &values, &store));
    return tn_sqoop_launch(job, &store, false);
}

/* The types that Sqoop's Avro or Parquet would give the columns. */
static tn_status find_stored_types(tn_sqoop_job *job, const tn_result *rows, tn_schema *columns) {
    tn_result copy = {.relation = rows->relation};
    tn_declared_table *table;
    for (size_t c = 0; c < rows->values.count; c++)
        TN_TRY(tn_sqoop_add_column(job, &copy, rows->names.columns[c].name, rows->values.items[c]));
    TN_TRY(tn_sqoop_shape(job, &copy, &table));
    for (size_t c = 0; c < rows->values.count; c++)
        TN_TRY(tn_schema_add(
            columns, job->arena,
            (tn_column){rows->names.columns[c].name, .type = table->columns.columns[c].type}));
    return TN_OK;
}

static tn_status find_table(destination *d, const tn_result *rows) {
    tn_sqoop_job *job = d->job;
    const tn_sqoop_command *c = job->command;
    tn_schema columns = {0};
    TN_TRY(
        (c->hcatalog_table && !c->hcatalog_creates ? tn_catalog_get_table : tn_catalog_find_table)(
            d->catalog, job->arena, d->database, d->name, &d->write.table));
    if (d->write.table)
        return c->hive_creates || c->hcatalog_creates
                   ? tn_fail(job->arena->cx, "the Hive table %s.%s already exists", d->database,
                             d->name)
                   : TN_OK;
    TN_TRY(find_stored_types(job, rows, &columns));
    return define_table(d, &columns);
}

tn_status tn_sqoop_import_to_hive(tn_sqoop_job *job, tn_sqoop_source *source) {
    const tn_sqoop_command *c = job->command;
    destination d = {job, .write.overwrites = c->hive_overwrites};
    bool fits;
    TN_TRY(name_table(&d));
    TN_TRY(tn_sqoop_split(job->arena, c->partition_keys, &d.keys));
    if (d.keys.count == 1)
        TN_APPEND(job->arena, d.values.items, d.values.count, c->partition_values);
    else
        TN_TRY(tn_sqoop_split(job->arena, c->partition_values, &d.values));
    TN_TRY(find_table(&d, &source->rows));
    if (c->tool == TN_SQOOP_CREATE_HIVE_TABLE) {
        if (!d.write.creates)
            return TN_OK;
        d.write.overwrites = false;
        TN_TRY(tn_table_write_stage(&d.write, job->arena));
        TN_TRY(tn_files_make_folder(job->arena, d.write.staged));
    } else {
        TN_TRY(set_partition(&d));
        TN_TRY(fit_files(&d, &source->rows.names, &fits));
        TN_TRY(fits ? load_files(&d, source) : insert_rows(&d, &source->rows));
        TN_TRY(tn_sqoop_note_pending(job->arena, c, source->next_value,
                                     fits ? d.loaded : d.write.staged, d.write.table->location,
                                     d.write.table));
    }
    return tn_table_writes_commit(d.catalog, job->arena, &(tn_table_write *){&d.write}, 1);
}
