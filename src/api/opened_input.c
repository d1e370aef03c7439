#include "api/opened_input.h"

#include "io/staging.h"

tn_status tn_input_list(tn_opened_input *input, tn_arena *arena, const tn_job *job,
                        const tn_input_def *def) {
    if (job->output.folder)
        TN_TRY(tn_check_folder_against_input(arena->cx, job->output.folder, def->path));
    TN_TRY(tn_dataset_open(arena, def->path, &def->options, &input->source.dataset));
    tn_dataset_allow(input->source.dataset, job->run_options.threads, job->run_options.temp_dir);
    return TN_OK;
}

static tn_status find_field(tn_dataset *dataset, tn_context *cx, const char *name, size_t *column) {
    TN_TRY(tn_dataset_find(dataset, name, column));
    if (*column == TN_NO_COLUMN)
        return tn_invalid(cx, "%s has no field %s; %s", tn_dataset_path(dataset),
                          tn_show(tn_bytes_of(name)).text, tn_dataset_suggest(dataset, name).text);
    return TN_OK;
}

tn_status tn_input_project(tn_opened_input *input, tn_arena *arena, const tn_input_def *def) {
    tn_dataset *dataset = input->source.dataset;
    TN_TRY(def->fields ? tn_dataset_read_headers(dataset) : tn_dataset_learn_columns(dataset));
    tn_scan_column *projection = NULL;
    size_t count = 0;
    while (def->fields ? def->fields[count] != NULL : count < tn_dataset_schema(dataset)->count) {
        size_t column = count;
        if (def->fields)
            TN_TRY(find_field(dataset, arena->cx, def->fields[count], &column));
        TN_TRY(tn_schema_add(&input->schema, arena, tn_dataset_schema(dataset)->columns[column]));
        TN_APPEND(arena, projection, count,
                  (tn_scan_column){.kind = TN_SCAN_COLUMN, .column = column});
    }
    TN_APPEND(arena, projection, count, (tn_scan_column){.kind = TN_SCAN_ORIGIN});
    input->source.projection = projection;
    input->source.projected_count = count;
    return TN_OK;
}
