/* Stacks the headers of a dataset's files, by name, into one schema. */
#include <stdio.h>

#include "format/dataset/evolution.h"
#include "format/dataset/state.h"

tn_status tn_dataset_add_column(tn_dataset *dataset, tn_bytes field, tn_column column) {
    if (!(column.name = field.data = tn_arena_copy(dataset->arena, field)))
        return TN_FAILED;
    const char *shape = column.traits.shape;
    if (shape && !(column.traits.shape = tn_arena_copy(dataset->arena, tn_bytes_of(shape))))
        return TN_FAILED;
    TN_TRY(tn_type_keep(&column.type, dataset->arena));
    size_t number = dataset->schema.count, count = number;
    TN_APPEND(dataset->arena, dataset->facts, count,
              (tn_column_facts){.field = field, .partition = TN_NO_COLUMN, .relative = number});
    TN_TRY(tn_schema_add(&dataset->schema, dataset->arena, column));
    if (!dataset->options.declared)
        TN_TRY(tn_dataset_profile_column(dataset, &dataset->source, number,
                                         &dataset->schema.columns[number]));
    return tn_names_add(&dataset->fields, field, number);
}

static tn_status add_text_column(tn_dataset *dataset, tn_bytes field) {
    return tn_dataset_add_column(dataset, field, (tn_column){.type = {.kind = TN_TEXT}});
}

static tn_status widen(tn_dataset *dataset, size_t column, tn_type type) {
    tn_column_facts *facts = &dataset->facts[column];
    facts->is_trusted = false;
    if (facts->is_declared || facts->partition != TN_NO_COLUMN)
        return TN_OK;
    return tn_type_widen(&dataset->schema.columns[column].type, type, dataset->arena);
}

tn_status tn_dataset_match_header(const tn_dataset *dataset, const tn_schema *header,
                                  tn_arena *arena, size_t **columns) {
    bool *is_taken;
    TN_NEW(is_taken, arena, dataset->schema.count);
    TN_NEW(*columns, arena, header->count);
    for (size_t c = 0; c < header->count; c++) {
        (*columns)[c] = tn_names_exact(&dataset->fields, tn_bytes_of(header->columns[c].name));
        if ((*columns)[c] != TN_NO_COLUMN)
            is_taken[(*columns)[c]] = true;
    }
    for (size_t c = 0; c < header->count; c++) {
        if ((*columns)[c] != TN_NO_COLUMN)
            continue;
        size_t loose = tn_names_loose(&dataset->fields, tn_bytes_of(header->columns[c].name));
        if (loose != TN_NO_COLUMN && !is_taken[loose]) {
            (*columns)[c] = loose;
            is_taken[loose] = true;
        }
    }
    return tn_check(arena->cx);
}

static void narrow_spans(tn_dataset *dataset, const tn_reader *reader, const size_t *columns) {
    if (!dataset->has_header) {
        dataset->span_separator = reader->span_separator;
        dataset->span_columns = reader->schema.count;
    }
    size_t in_place = 0;
    while (in_place < reader->schema.count && columns[in_place] == in_place)
        in_place++;
    bool is_alike = reader->span_separator && reader->span_separator == dataset->span_separator;
    dataset->span_columns = is_alike ? tn_min(dataset->span_columns, in_place) : 0;
}

static void note_sizes(tn_dataset *dataset, const tn_open_file *file, const size_t *columns) {
    const uint64_t most = (uint64_t)1 << 48; /* a footer may say anything */
    const tn_reader *reader = file->reader;
    uint64_t total = 0;
    for (size_t c = 0; c < reader->schema.count; c++) {
        if (columns[c] == TN_NO_COLUMN)
            continue;
        size_t *memory = &dataset->facts[columns[c]].memory;
        *memory = tn_clamp(reader->column_sizes[c].memory, *memory, dataset->arena->cx->memory);
        total = tn_size_sum(total, reader->column_sizes[c].bytes);
    }
    dataset->members[file->number].decoded_size = tn_min(total, most);
    dataset->window = tn_max(dataset->window, file->arena.held);
}

static tn_status stack_header(tn_dataset *dataset, tn_open_file *file) {
    const tn_schema *header = &file->reader->schema;
    size_t *columns;
    TN_TRY(tn_dataset_match_header(dataset, header, &file->arena, &columns));
    if (dataset->options.declared) {
        if (file->reader->column_sizes)
            note_sizes(dataset, file, columns);
        return TN_OK;
    }
    for (size_t c = 0; c < header->count; c++) {
        if (columns[c] != TN_NO_COLUMN) {
            TN_TRY(widen(dataset, columns[c], header->columns[c].type));
            tn_text_traits *traits = &dataset->schema.columns[columns[c]].traits;
            if (!tn_same_shape(*traits, header->columns[c].traits))
                traits->shape = NULL;
            continue;
        }
        columns[c] = dataset->schema.count;
        TN_TRY(tn_dataset_add_column(dataset, tn_bytes_of(header->columns[c].name),
                                     header->columns[c]));
    }
    if (file->reader->column_sizes)
        note_sizes(dataset, file, columns);
    narrow_spans(dataset, file->reader, columns);
    dataset->has_header = true;
    return tn_dataset_note_layout(dataset, file, columns, header->count);
}

tn_status tn_dataset_add_fields(tn_dataset *dataset, tn_census *census, size_t *columns) {
    tn_census_close(census);
    for (size_t i = 0; i < census->count; i++) {
        const tn_sighting *field = &census->fields[i];
        size_t column = tn_names_exact(&dataset->fields, field->name);
        if (column == TN_NO_COLUMN && !field->clashes)
            column = tn_names_loose(&dataset->fields, field->name);
        if (columns)
            columns[i] = column == TN_NO_COLUMN ? dataset->schema.count : column;
        if (column == TN_NO_COLUMN)
            TN_TRY(add_text_column(dataset, field->name));
        else
            TN_TRY(widen(dataset, column, (tn_type){.kind = TN_TEXT}));
        dataset->has_header = true;
    }
    return TN_OK;
}

static tn_status stack_sample(tn_dataset *dataset, tn_open_file *file) {
    tn_census census;
    bool is_whole;
    tn_census_init(&census, &file->arena);
    if (!dataset->wrapped) {
        TN_NEW(dataset->wrapped, dataset->arena, 1);
        if (!(dataset->wrapped->arena = tn_arena_child(dataset->arena)))
            return TN_FAILED;
        tn_names_init(&dataset->wrapped->fields, dataset->wrapped->arena);
        dataset->wrapper = dataset->members[file->number].listed;
    }
    TN_TRY(file->reader->sample(file->reader, &census, tn_dataset_wrapped_of(dataset, file),
                                &is_whole));
    dataset->members[file->number].has_unseen_fields = !is_whole;
    dataset->has_unseen_fields |= !is_whole;
    dataset->has_json = true;
    dataset->span_columns = 0;
    size_t *columns;
    TN_NEW(columns, &file->arena, census.count);
    TN_TRY(tn_dataset_add_fields(dataset, &census, columns));
    return tn_dataset_note_layout(dataset, file, columns, census.count);
}

/* A failed download or a broken pipe leaves such an input, and it must not pass for a table. */
static tn_status check_empty(const tn_dataset *dataset, const tn_open_file *file) {
    const tn_read_options *options = &dataset->options;
    const tn_format *format = dataset->members[file->number].format;
    const char *name = tn_source_name(file->source);
    if (!dataset->listing.is_single || !format->has_header)
        return TN_OK;
    if (format->is_binary && file->reader)
        return TN_OK; /* it has a header, which lists no columns */
    if (format->is_workbook)
        return tn_fail(dataset->arena->cx, "%s is empty: there are no cells to read", name);
    if (format->is_binary)
        return tn_fail(dataset->arena->cx, "%s is empty: it lacks even the header of %s", name,
                       format->name);
    if (options->no_header || options->name_count)
        return TN_OK;
    return tn_fail(dataset->arena->cx,
                   "%s is empty: it lacks even a header; to read it as no rows, use %s", name,
                   tn_read_options_advice(options, "header", "false").text);
}

tn_status tn_dataset_stack(tn_dataset *dataset, tn_open_file *file) {
    const tn_reader *reader = file->reader;
    dataset->window = tn_max(dataset->window, tn_source_codec_memory(file->source));
    dataset->window = tn_max(dataset->window, reader ? reader->memory : 0);
    dataset->has_workbook |= dataset->members[file->number].format->is_workbook;
    dataset->is_columnar |= tn_member_is_columnar(&dataset->members[file->number]);
    if (!reader || (!reader->sample && !reader->schema.count))
        return check_empty(dataset, file);
    if (!dataset->has_header || (dataset->options.declared && !file->number)) {
        const char *codec = tn_source_codec(file->source);
        dataset->description = tn_arena_printf(dataset->arena, "%s%s%s", reader->description,
                                               codec ? ", in " : "", codec ? codec : "");
        if (!dataset->description)
            return TN_FAILED;
    }
    return reader->sample ? stack_sample(dataset, file) : stack_header(dataset, file);
}

/* Where the files have a column of the same name, the folder's value stands in its place, and
 * fitting.c checks that they agree. */
static tn_status add_partition_columns(tn_dataset *dataset) {
    for (size_t p = 0; p < dataset->partitions.count; p++) {
        const tn_column *partition = &dataset->partitions.columns[p];
        size_t column = tn_schema_find(&dataset->schema, partition->name);
        if (column == TN_NO_COLUMN) {
            column = dataset->schema.count;
            TN_TRY(add_text_column(dataset, tn_bytes_of(partition->name)));
        }
        dataset->schema.columns[column].type = partition->type;
        dataset->schema.columns[column].traits = partition->traits;
        dataset->facts[column].partition = p;
    }
    return TN_OK;
}

static tn_status apply_declared_types(tn_dataset *dataset) {
    for (size_t i = 0; i < dataset->options.type_count; i++) {
        const tn_declared_type *declared = &dataset->options.types[i];
        size_t column;
        TN_TRY(tn_dataset_find(dataset, declared->column, &column));
        if (column == TN_NO_COLUMN)
            return tn_invalid(dataset->arena->cx, "`types` names %s, which %s does not have; %s",
                              tn_show(tn_bytes_of(declared->column)).text, dataset->path,
                              tn_dataset_suggest(dataset, declared->column).text);
        dataset->schema.columns[column].type = declared->type;
        dataset->facts[column].is_declared = true;
        if (tn_kind_is_scalar(declared->type.kind))
            tn_profile_use(dataset->schema.columns[column].traits.profile, TN_USE_VALUE);
    }
    return dataset->owns_profiler ? tn_profiler_settle(dataset->options.profiler)
                                  : tn_check(dataset->arena->cx);
}

static tn_status stack_next_pruned(tn_dataset *dataset) {
    return tn_dataset_stack_member(dataset, dataset->listing.count - dataset->unread_count--);
}

tn_status tn_dataset_read_headers(tn_dataset *dataset) {
    if (dataset->has_read_headers)
        return TN_OK;
    dataset->has_read_headers = true;
    dataset->unread_count = tn_dataset_pruned_count(dataset);
    TN_TRY(tn_dataset_stack_all(dataset));
    if (dataset->options.declared) {
        dataset->unread_count = 0;
        return TN_OK;
    }
    while (!dataset->has_header && dataset->unread_count) /* no rows, but still their columns */
        TN_TRY(stack_next_pruned(dataset));
    if (dataset->options.samples_all)
        TN_TRY(tn_dataset_learn_columns(dataset));
    TN_TRY(add_partition_columns(dataset));
    return apply_declared_types(dataset);
}

static bool takes_on_trust(const tn_dataset *dataset) {
    return dataset->has_unseen_fields || !dataset->has_header;
}

bool tn_dataset_is_open_ended(const tn_dataset *dataset) {
    return takes_on_trust(dataset) || dataset->unread_count;
}

tn_status tn_dataset_find(tn_dataset *dataset, const char *name, size_t *column) {
    TN_TRY(tn_dataset_read_headers(dataset));
    *column = tn_schema_find(&dataset->schema, name);
    while (*column == TN_NO_COLUMN && !takes_on_trust(dataset) && dataset->unread_count) {
        TN_TRY(stack_next_pruned(dataset));
        *column = tn_schema_find(&dataset->schema, name);
    }
    if (*column != TN_NO_COLUMN || !takes_on_trust(dataset))
        return tn_schema_check_name(dataset->arena->cx, &dataset->schema, name);
    *column = dataset->schema.count;
    TN_TRY(add_text_column(dataset, tn_bytes_of(name)));
    dataset->facts[*column].is_trusted = true;
    return TN_OK;
}

tn_wrapped *tn_dataset_wrapped_of(const tn_dataset *dataset, const tn_open_file *file) {
    return dataset->members[file->number].listed == dataset->wrapper ? dataset->wrapped : NULL;
}

tn_shown tn_dataset_advise_records(const tn_dataset *dataset, const char *name) {
    const tn_wrapped *wrapped = dataset->wrapped;
    const size_t array =
        wrapped ? tn_names_loose(&wrapped->fields, tn_bytes_of(name)) : TN_NO_COLUMN;
    tn_shown shown = {""};
    if (array == TN_NO_COLUMN)
        return shown;
    const char *outer = dataset->options.records;
    tn_shown path;
    snprintf(path.text, sizeof path.text, "%s%s%s", outer ? outer : "", outer ? "." : "",
             wrapped->paths[array]);
    snprintf(shown.text, sizeof shown.text,
             "it is in an array; to read that array's items as rows, use %.190s",
             tn_read_options_advice(&dataset->options, "records", path.text).text);
    return shown;
}

tn_shown tn_dataset_suggest(const tn_dataset *dataset, const char *name) {
    const tn_shown advice = tn_dataset_advise_records(dataset, name);
    return *advice.text ? advice : tn_schema_suggest(&dataset->schema, name);
}

const tn_schema *tn_dataset_schema(const tn_dataset *dataset) {
    return &dataset->schema;
}

bool tn_dataset_offers_span(const tn_dataset *dataset, size_t column, char separator) {
    return column < dataset->span_columns && separator == dataset->span_separator &&
           !dataset->facts[column].is_declared &&
           dataset->facts[column].partition == TN_NO_COLUMN &&
           !tn_read_options_name_null_in(&dataset->options, dataset->schema.columns[column].name,
                                         NULL);
}
