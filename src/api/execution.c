#include "api/execution.h"

#include "api/side_table.h"
#include "api/sorting.h"

tn_status tn_execution_choose(tn_execution *execution, tn_arena *arena) {
    const tn_job *job = execution->job;
    TN_TRY(tn_schema_add(&execution->pair_schema, arena, (tn_column){.name = "key"}));
    TN_TRY(tn_schema_add(&execution->pair_schema, arena, (tn_column){.name = "value"}));
    for (size_t i = 0; i < job->input_count; i++)
        TN_TRY(tn_input_project(&execution->inputs[i], arena, &job->inputs[i]));
    return TN_OK;
}

/* With a reducer, a quarter of the memory is the tasks', for their groups. */
tn_status tn_execution_start(tn_execution *execution, tn_arena *arena, tn_sorter_def *sorting) {
    const tn_job *job = execution->job;
    tn_demand demand = {.reducers = 1};
    for (size_t i = 0; i < job->input_count; i++) {
        const tn_demand own = tn_row_source_demand(&execution->inputs[i].source);
        demand.columns = tn_max(demand.columns, own.columns);
        demand.codecs = tn_max(demand.codecs, own.codecs);
        demand.cursor = tn_max(demand.cursor, own.cursor);
    }
    TN_TRY(tn_run_init(&execution->run, arena, &job->run_options, demand));
    execution->spill = execution->run.spill;
    size_t memory = execution->run.pool;
    TN_TRY(tn_side_table_load(arena, execution, &memory));
    execution->task_memory = job->reducer.count ? memory / 4 / execution->run.threads : 0;
    *sorting = (tn_sorter_def){.order = tn_sort_order_of(&job->sorting),
                               .keeps_partitions_whole = job->sorting.whole_partitions,
                               .memory = memory - memory / 4};
    return TN_OK;
}
