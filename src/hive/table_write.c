#include "hive/table_write.h"

#include <xxhash.h>

#include "base/path_syntax.h"
#include "catalog/source.h"
#include "io/file_tools.h"
#include "io/hive.h"
#include "io/paths.h"
#include "ops/dialect.h"

size_t tn_table_write_static_count(const tn_table_write *write) {
    size_t count = 0;
    while (write->partition && count < write->table->partition_columns.count &&
           write->partition[count].data)
        count++;
    return count;
}

tn_status tn_table_write_static_name(const tn_table_write *write, tn_arena *arena,
                                     const char **name) {
    tn_buffer text = {.cx = arena->cx};
    for (size_t i = 0; i < tn_table_write_static_count(write); i++) {
        if (i)
            tn_buffer_put(&text, '/');
        tn_hive_put_folder(&text, tn_bytes_of(write->table->partition_columns.items[i].name),
                           write->partition[i]);
    }
    *name = tn_arena_copy(arena, tn_buffer_view(&text));
    tn_buffer_release(&text);
    return tn_check(arena->cx);
}

tn_status tn_table_files_version(const tn_catalog_table *table, tn_arena *arena,
                                 uint64_t *version) {
    const bool has_partitions = table->partition_columns.count;
    *version = table->partition_count;
    for (size_t i = 0; i < (has_partitions ? table->partition_count : 1); i++) {
        tn_file_entries files;
        const char *folder =
            has_partitions ? tn_catalog_partition_location(table, arena, &table->partitions[i])
                           : table->location;
        TN_TRY(folder ? tn_files_list_folder(arena, folder, &files) : TN_FAILED);
        for (const tn_listed_file *file = files.items; file < files.items + files.count; file++)
            if (!tn_name_is_hidden(tn_files_name(file->path)))
                *version = XXH3_64bits_withSeed(file->path, strlen(file->path),
                                                *version + file->size + (uint64_t)file->modified);
    }
    return TN_OK;
}

/* Rows are staged beside the table's folder where another run may replace or drop that. A folder
 * of the user's own may have a parent that cannot be written, so there they are staged inside. */
static tn_status make_stage(tn_table_write *write, tn_arena *arena) {
    const tn_catalog_table *table = write->table;
    const bool replaces_folder = write->overwrites && !table->partition_columns.count;
    const char *folder = table->location;
    if (write->rewrites)
        TN_TRY(tn_table_files_version(table, arena, &write->version));
    if (!tn_path_is_uri(folder))
        TN_TRY(tn_path_resolve(arena, folder, &folder));
    if (!replaces_folder && !write->creates &&
        !(table->kind == TN_MANAGED_TABLE && table->owns_files))
        return tn_files_stage(arena, folder, &write->staged);
    const char *above = tn_path_parent(arena, folder);
    TN_TRY(above ? tn_files_stage(arena, above, &write->staged) : TN_FAILED);
    if (tn_path_is_uri(folder))
        return TN_OK;
    /* So the rows are as private as the table, and get the group and the ACL that it hands down. */
    above = tn_path_parent(arena, write->staged);
    return above ? tn_files_inherit(arena, above, folder) : TN_FAILED;
}

tn_status tn_table_write_stage(tn_table_write *write, tn_arena *arena) {
    tn_journal *journal = arena->cx->journal;
    if (write->table->kind == TN_STORED_VIEW)
        return tn_invalid(arena->cx, "%s is a view, which cannot be written to",
                          write->table->name);
    if (write->staged)
        return TN_OK;
    if (!tn_journal_replays(journal))
        TN_TRY(make_stage(write, arena));
    write->staged = tn_journal_text(journal, arena, write->staged);
    return tn_check(arena->cx);
}

static tn_status require_value(tn_planner *p, const tn_catalog_table *table,
                               const tn_catalog_column *column, const tn_expr **value) {
    const tn_expr *is_null, *fault;
    TN_TRY(tn_planner_text(p,
                           tn_arena_printf(p->arena,
                                           "the column %s of %s is NOT NULL, but a row has NULL",
                                           column->name, table->name),
                           &fault));
    TN_TRY(tn_planner_call(p, &fault, "error", fault));
    TN_TRY(tn_planner_call(p, &is_null, "is null", *value));
    return tn_planner_call(p, value, "case", is_null, fault, *value);
}

static tn_status cast_to_column(tn_planner *p, const tn_catalog_table *table,
                                const tn_catalog_column *column, const tn_expr **value) {
    const tn_status status = tn_expr_cast(&p->builder, *value, column->type, false, value);
    if (status == TN_INVALID && tn_check(p->arena->cx) == TN_OK)
        return tn_invalid(p->arena->cx, "cannot write the column %s of %s, which is %s: %s",
                          column->name, table->name, column->type_name, p->builder.complaint.text);
    TN_TRY(status);
    return column->is_required ? require_value(p, table, column, value) : TN_OK;
}

static tn_status integer(tn_planner *p, int64_t number, const tn_expr **literal) {
    return tn_expr_literal(&p->builder, (tn_value){.kind = TN_INTEGER, .integer = number}, literal);
}

/* Hive's `(hash & Integer.MAX_VALUE) % buckets`. Tables since Hive 3 hash with Murmur3. */
static tn_status bucket_of(tn_planner *p, const tn_catalog_table *table, const tn_exprs *values,
                           const tn_expr **bucket) {
    const char *version = tn_properties_get(&table->properties, "bucketing_version");
    const tn_expr *half, *count;
    tn_exprs key = {0};
    for (size_t i = 0; i < table->bucket_column_count; i++)
        TN_TRY(tn_exprs_add(
            p, &key,
            values->items[tn_catalog_columns_find(&table->columns, table->bucket_columns[i])]));
    TN_TRY(tn_dialect_call(&p->builder, version && !strcmp(version, "1") ? "hash" : "murmur_hash",
                           key.items, key.count, bucket));
    TN_TRY(integer(p, INT64_C(1) << 31, &half));
    TN_TRY(integer(p, (int64_t)table->bucket_count, &count));
    TN_TRY(tn_planner_call(p, bucket, "+", *bucket, half));
    TN_TRY(tn_planner_call(p, bucket, "%", *bucket, half));
    return tn_planner_call(p, bucket, "%", *bucket, count);
}

/* Each file keeps the order in which its rows come. On a cluster, a bucket's rows must also meet in
 * one task, so that it has one file. */
static tn_status sort_rows(tn_planner *p, const tn_catalog_table *table, const tn_expr *bucket,
                           tn_result *result) {
    const bool is_on_cluster = tn_is_on_cluster(p->arena->cx);
    if (!is_on_cluster && !table->sort_column_count)
        return TN_OK;
    TN_TRY(tn_relation_wrap(p, TN_RELATION_ORDER, &result->relation));
    if (is_on_cluster)
        TN_TRY(tn_exprs_add(p, &result->relation->order.partition, bucket));
    tn_sort_keys *keys = &result->relation->order.keys;
    for (size_t i = 0; i < table->sort_column_count; i++) {
        const tn_sort_column *by = &table->sort_columns[i];
        const tn_expr *value =
            result->values.items[tn_catalog_columns_find(&table->columns, by->name)];
        TN_APPEND(p->arena, keys->items, keys->count,
                  (tn_sort_key){value, by->is_descending, .nulls_first = !by->is_descending});
    }
    return TN_OK;
}

/* The text that names a partition's folder, as tn_hive_normalize_value gives it for a static one.
 * Hive's cast would give `TRUE`, and a decimal's final zeros. */
static tn_status format_partition(tn_planner *p, tn_type type, const tn_expr **value) {
    const tn_expr *zero, *point;
    if (type.kind == TN_BOOLEAN)
        return TN_OK;
    TN_TRY(tn_expr_cast(&p->builder, *value, (tn_type){.kind = TN_STRING}, false, value));
    if (type.kind != TN_DECIMAL || !type.scale)
        return TN_OK;
    TN_TRY(tn_planner_text(p, "0", &zero));
    TN_TRY(tn_planner_text(p, ".", &point));
    TN_TRY(tn_planner_call(p, value, "rtrim", *value, zero));
    return tn_planner_call(p, value, "rtrim", *value, point);
}

static tn_status pad_partition(tn_planner *p, tn_type type, const tn_expr **value) {
    const tn_expr *empty, *length, *space;
    TN_TRY(tn_planner_text(p, "", &empty));
    TN_TRY(tn_planner_text(p, " ", &space));
    TN_TRY(integer(p, type.precision, &length));
    TN_TRY(tn_planner_call(p, value, "nullif", *value, empty));
    return tn_planner_call(p, value, "rpad", *value, length, space);
}

static tn_status name_partition(tn_planner *p, tn_type type, const tn_expr **value) {
    if (type.kind != TN_STRING)
        return format_partition(p, type, value);
    const tn_bytes null_name = {tn_arena_copy(p->arena, tn_bytes_of(TN_DEFAULT_PARTITION)),
                                strlen(TN_DEFAULT_PARTITION)};
    const tn_expr *arguments[2];
    TN_TRY(tn_expr_cast(&p->builder, *value, (tn_type){.kind = TN_STRING}, false, &arguments[0]));
    TN_TRY(tn_check(p->arena->cx));
    TN_TRY(tn_expr_literal(&p->builder, tn_value_of_bytes(TN_STRING, null_name), &arguments[1]));
    TN_TRY(tn_expr_call(&p->builder, "nullif", arguments, TN_COUNT(arguments), value));
    return type.subtype == TN_CHAR ? pad_partition(p, type, value) : TN_OK;
}

static tn_status shape_rows(const tn_table_write *write, tn_planner *p, const tn_exprs *values,
                            tn_result *result) {
    const tn_catalog_table *table = write->table;
    const size_t stored = table->columns.count, first_dynamic = tn_table_write_static_count(write);
    for (size_t c = 0; c < values->count; c++) {
        const tn_catalog_column *column =
            c < stored ? &table->columns.items[c]
                       : &table->partition_columns.items[first_dynamic + c - stored];
        const tn_expr *value = values->items[c];
        TN_TRY(cast_to_column(p, table, column, &value));
        if (c >= stored)
            TN_TRY(name_partition(p, column->type, &value));
        TN_TRY(tn_result_add(p, column->name, value, result));
    }
    if (!table->bucket_count)
        return TN_OK;
    const tn_expr *bucket;
    TN_TRY(bucket_of(p, table, &result->values, &bucket));
    TN_TRY(tn_result_add(p, TN_BUCKET_COLUMN, bucket, result));
    return sort_rows(p, table, bucket, result);
}

tn_status tn_table_write_store(tn_table_write *write, tn_planner *p, tn_relation *rows,
                               const tn_exprs *values, tn_store *store) {
    const tn_catalog_table *table = write->table;
    tn_declared_table *declared;
    TN_TRY(tn_table_write_stage(write, p->arena));
    TN_TRY(tn_catalog_declare(table, NULL, p->arena, &declared));
    TN_TRY(tn_declared_table_check(p->arena->cx, declared, true));
    write->plan = p->plan;
    *store = (tn_store){
        .result.relation = rows,
        .output = {.path = tn_arena_printf(p->arena, "%s/", write->staged),
                   .write.declared = declared,
                   .sync = write->overwrites || p->plan->options.output.sync,
                   .is_staging = true,
                   .part_names = TN_HIVE_PARTS},
    };
    const tn_dialect *dialect = p->builder.dialect;
    p->builder.dialect = &tn_hive_dialect;
    const tn_status status = shape_rows(write, p, values, &store->result);
    p->builder.dialect = dialect;
    TN_TRY(status);

    const char **keys = NULL;
    for (size_t c = table->columns.count; c < store->result.names.count; c++)
        TN_APPEND(p->arena, keys, store->output.partition_count,
                  store->result.names.columns[c].name);
    store->output.partition_by = keys;
    TN_TRY(tn_hive_choose_codec(write->settings, p->arena, &store->output.write));
    write->options = store->output.write;
    return TN_OK;
}
