/* The columns that `col=value` folders add, and the pruning of files by them. */
#include "data/cast.h"
#include "format/dataset/state.h"
#include "io/hive.h"

/* Takes the next partition off the rest of a path. False when there are no more. */
static bool take_partition(tn_bytes *rest, tn_bytes *folder) {
    for (const char *slash; (slash = memchr(rest->data, '/', rest->size));) {
        *folder = (tn_bytes){rest->data, (size_t)(slash - rest->data)};
        *rest = tn_bytes_after(*rest, folder->size + 1);
        if (tn_hive_is_partition(*folder))
            return true;
    }
    return false;
}

static tn_bytes partitions_of(const tn_listed_file *file) {
    return tn_bytes_of(file->path + file->partitions_at);
}

static tn_type declared_type(const tn_read_options *options, tn_bytes name) {
    for (size_t i = options->type_count; i--;)
        if (tn_same_name(tn_bytes_of(options->types[i].column), name))
            return options->types[i].type;
    return (tn_type){.kind = TN_TEXT};
}

static tn_status add_partitions(tn_dataset *dataset, const tn_listed_file *file,
                                tn_arena *scratch) {
    for (tn_bytes rest = partitions_of(file), folder, value; take_partition(&rest, &folder);) {
        tn_column column = {0};
        TN_TRY(tn_hive_read_folder(scratch, folder, &column.name, &value));
        tn_bytes name = tn_bytes_of(column.name);
        if (tn_utf8_prefix(name) < name.size || tn_utf8_prefix(value) < value.size)
            return tn_fail(scratch->cx, "%s: the partition %s is not UTF-8; rename that folder",
                           file->path, tn_show(folder).text);
        if (tn_schema_find(&dataset->partitions, column.name) != TN_NO_COLUMN)
            continue;
        column.type = declared_type(&dataset->options, name);
        TN_TRY(tn_schema_add(&dataset->partitions, dataset->arena, column));
        const size_t number = dataset->partitions.count - 1;
        tn_column *added = &dataset->partitions.columns[number];
        TN_TRY(tn_dataset_profile_column(dataset, &dataset->partition_source, number, added));
        if (tn_kind_is_scalar(added->type.kind))
            tn_profile_use(added->traits.profile, TN_USE_VALUE);
    }
    return TN_OK;
}

static tn_status show_values(const tn_dataset *dataset, const size_t *columns, size_t count,
                             tn_observer *observer, bool *is_whole, tn_arena *arena) {
    *is_whole = true;
    for (size_t i = 0; i < dataset->listing.count; i++) {
        tn_value *values;
        tn_batch batch;
        TN_TRY(tn_dataset_partition_values(dataset, i, arena, &values));
        TN_TRY(tn_batch_init(&batch, arena, count, 0));
        for (size_t c = 0; c < count; c++) {
            batch.columns[c].cells = &values[columns[c]];
            *is_whole &= values[columns[c]].kind != TN_ANY;
        }
        batch.rows = 1;
        observer->observe(observer, 0, &batch);
        tn_arena_reset(arena);
    }
    return TN_OK;
}

/* The paths give all of a partition's values, so its sample is a survey too. */
static tn_status survey(tn_profile_source *source, const size_t *columns, size_t count,
                        tn_observer *observer, bool *is_whole) {
    const tn_dataset *dataset = TN_OWNER(source, tn_dataset, partition_source);
    tn_arena arena;
    tn_arena_init(&arena, dataset->arena->cx);
    tn_status status = show_values(dataset, columns, count, observer, is_whole, &arena);
    tn_arena_release(&arena);
    return status;
}

static tn_status sample(tn_profile_source *source, size_t column, tn_observer *observer,
                        bool *is_whole) {
    return survey(source, &column, 1, observer, is_whole);
}

tn_status tn_dataset_find_partitions(tn_dataset *dataset) {
    tn_profile_source *source = &dataset->partition_source;
    *source = dataset->source;
    source->file_count = 1;
    source->sample = sample;
    source->survey = survey;
    tn_profiler_add_source(dataset->options.profiler, source);
    tn_arena *scratch = tn_arena_child(dataset->arena);
    if (!scratch)
        return TN_FAILED;
    for (size_t i = 0; i < dataset->listing.count; i++) {
        TN_TRY(add_partitions(dataset, &dataset->listing.files[i], scratch));
        tn_arena_reset(scratch);
    }
    return TN_OK;
}

const tn_schema *tn_dataset_partitions(const tn_dataset *dataset) {
    return &dataset->partitions;
}

static bool means_null(const tn_read_options *options, const char *column, tn_bytes text) {
    return !text.size || tn_read_options_name_null(options, text) ||
           tn_read_options_name_null_in(options, column, &text);
}

tn_status tn_dataset_partition_values(const tn_dataset *dataset, size_t number, tn_arena *arena,
                                      tn_value **values) {
    TN_NEW(*values, arena, dataset->partitions.count);
    if (dataset->options.declared)
        return tn_declared_partition_values(dataset, number, arena, *values);
    for (size_t p = 0; p < dataset->partitions.count; p++)
        (*values)[p].kind = TN_ANY;
    tn_bytes rest = partitions_of(dataset->members[number].listed);
    for (tn_bytes folder, text; take_partition(&rest, &folder);) {
        const char *name;
        TN_TRY(tn_hive_read_folder(arena, folder, &name, &text));
        (*values)[tn_schema_find(&dataset->partitions, name)] =
            means_null(&dataset->options, name, text) ? (tn_value){0}
                                                      : tn_value_of_bytes(TN_TEXT, text);
    }
    return TN_OK;
}

static tn_status may_match(const tn_dataset *dataset, size_t number, const tn_predicate *predicate,
                           tn_arena *scratch, bool *may) {
    tn_value *values;
    TN_TRY(tn_dataset_partition_values(dataset, number, scratch, &values));
    for (size_t c = 0; c < dataset->partitions.count; c++) {
        const tn_column *column = &dataset->partitions.columns[c];
        const tn_value text = values[c] =
            tn_profile_read(column->traits.profile, values[c], scratch);
        if (text.kind == TN_TEXT && column->type.kind != TN_TEXT &&
            !tn_value_cast(&text, column->type, scratch, &values[c]))
            values[c].kind = TN_ANY;
    }
    TN_TRY(tn_check(scratch->cx));
    return tn_zone_may_match(&(tn_zone){.partitions = values}, predicate, may);
}

tn_status tn_dataset_prune(tn_dataset *dataset, const tn_predicate *predicate) {
    tn_arena *scratch = tn_arena_child(dataset->arena);
    if (!scratch)
        return TN_FAILED;
    tn_dataset_member *members = dataset->members;
    size_t kept = 0;
    for (size_t i = 0; i < dataset->member_count; i++) {
        bool may;
        tn_arena_reset(scratch);
        TN_TRY(may_match(dataset, i, predicate, scratch, &may));
        if (!may)
            continue;
        const tn_dataset_member dropped = members[kept];
        members[kept] = members[i];
        members[i] = dropped;
        if (members[kept].pipe)
            members[kept].pipe->number = kept;
        kept++;
    }
    tn_arena_release(scratch);
    dataset->member_count = kept;
    return TN_OK;
}
