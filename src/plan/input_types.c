#include "plan/input_types.h"

#include "engine/output/typing.h"

tn_status tn_survey_input_types(tn_arena *arena, tn_dataset *dataset, const tn_run_options *options,
                                tn_schema *schema) {
    tn_result_types types;
    TN_TRY(tn_result_types_init(&types, arena, tn_dataset_schema(dataset), NULL));
    tn_scan_column *projection;
    TN_NEW(projection, arena, types.count);
    tn_result_types read = types; /* the same evidence, for batches of only the open columns */
    TN_NEW(read.columns, arena, types.count);
    for (size_t i = 0; i < types.count; i++) {
        projection[i] =
            (tn_scan_column){.kind = TN_SCAN_COLUMN, .column = types.columns[i], .count = 1};
        read.columns[i] = i;
    }
    if (types.count) {
        tn_profiler *profiler = tn_dataset_options(dataset)->profiler;
        tn_profiler_survey_guesses(profiler);
        TN_TRY(tn_profiler_settle(profiler));
        tn_row_source input = {
            .dataset = dataset, .projection = projection, .projected_count = types.count};
        tn_run *run;
        tn_stage *survey;
        TN_NEW(run, arena, 1);
        TN_TRY(tn_run_init(run, arena, options, tn_row_source_demand(&input)));
        TN_TRY(tn_type_survey_new(arena, &read, &survey));
        TN_TRY(tn_row_source_run(&input, run, &(tn_pipeline){.stage = survey}));
    }
    return tn_result_types_schema(&types, arena, schema);
}
