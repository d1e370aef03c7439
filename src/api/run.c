/* Runs a described job in this process: side inputs, the map side, the sort, the reduce side. */
#include "api/avro/prepare.h"
#include "api/parts.h"
#include "api/reduce.h"
#include "api/shuffle.h"
#include "api/side_table.h"

typedef struct {
    tn_execution execution;
    tn_arena arena;
    uint64_t bytes_in_all;
} local_run;

static tn_status check_description(tn_job *job) {
    size_t main_inputs = 0;
    for (size_t i = 0; i < job->input_count; i++)
        main_inputs += !job->inputs[i].is_side;
    if (!main_inputs)
        return tn_invalid(&job->cx, "the job has no input; call tn_job_add_input");
    if (!tn_job_has_output(job))
        return tn_invalid(&job->cx, "the job has no output; call tn_job_set_output");
    if (!job->reducer.count && (job->combiner.count || job->has_sorting))
        return tn_invalid(&job->cx, "a job with no reducer sorts nothing, so it can have no %s",
                          job->has_sorting ? "sorting" : "combiner");
    return tn_avro_prepare(job);
}

static tn_status list_inputs(local_run *self) {
    const tn_job *job = self->execution.job;
    tn_opened_input *inputs;
    TN_NEW(inputs, &self->arena, job->input_count);
    self->execution.inputs = inputs;
    for (size_t i = 0; i < job->input_count; i++) {
        TN_TRY(tn_input_list(&inputs[i], &self->arena, job, &job->inputs[i]));
        uint64_t size = tn_dataset_stored_size(inputs[i].source.dataset);
        for (size_t earlier = 0; size == TN_UNKNOWN_SIZE && earlier < i; earlier++)
            TN_TRY(
                tn_dataset_check_apart(inputs[earlier].source.dataset, inputs[i].source.dataset));
        if (__builtin_add_overflow(self->bytes_in_all, size, &self->bytes_in_all))
            self->bytes_in_all = TN_UNKNOWN_SIZE;
    }
    return TN_OK;
}

static tn_status prepare(tn_execution *execution, tn_arena *arena) {
    const tn_job *job = execution->job;
    if (!job->output.receive)
        TN_TRY(tn_parts_open(arena, job, &execution->parts));
    TN_TRY(tn_schema_add(&execution->pair_schema, arena, (tn_column){.name = "key"}));
    TN_TRY(tn_schema_add(&execution->pair_schema, arena, (tn_column){.name = "value"}));
    tn_demand demand = {.reducers = 1};
    for (size_t i = 0; i < job->input_count; i++) {
        tn_opened_input *input = &execution->inputs[i];
        TN_TRY(tn_input_pick(input, arena, &job->inputs[i]));
        demand.columns = tn_max(demand.columns, input->source.pick_count);
        demand.codecs = tn_max(demand.codecs, tn_dataset_codec_memory(input->source.dataset));
        demand.cursor = tn_max(demand.cursor, tn_dataset_cursor_memory(input->source.dataset));
    }
    TN_TRY(tn_run_init(&execution->run, arena, &job->run_options, demand));
    execution->spill = execution->run.spill;
    return TN_OK;
}

static tn_status map_only(tn_execution *execution) {
    for (size_t input = 0; input < execution->job->input_count; input++)
        if (!execution->job->inputs[input].is_side)
            TN_TRY(tn_map_input(execution, input, NULL));
    return TN_OK;
}

/* A quarter of the memory is the tasks', for their groups. */
static tn_status map_and_reduce(tn_execution *execution, tn_arena *arena, size_t memory) {
    const tn_sorting *sorting = &execution->job->sorting;
    execution->task_memory = memory / 4 / execution->run.threads;
    tn_sorter_def def = {.order = tn_sort_order_of(sorting),
                         .keeps_partitions_whole = sorting->whole_partitions,
                         .memory = memory - memory / 4};
    tn_sorter *sorter;
    TN_TRY(tn_map_and_sort(arena, execution, false, &def, &sorter));
    return tn_reduce_sorted(execution, sorter);
}

static tn_status execute(void *subject) {
    local_run *self = subject;
    tn_execution *execution = &self->execution;
    TN_TRY(prepare(execution, &self->arena));
    size_t memory = execution->run.quota;
    TN_TRY(tn_side_table_load(&self->arena, execution, &memory));
    TN_TRY(execution->job->reducer.count ? map_and_reduce(execution, &self->arena, memory)
                                         : map_only(execution));
    return execution->parts ? tn_parts_commit(execution->parts) : TN_OK;
}

static tn_job_progress measure(const void *subject) {
    const local_run *self = subject;
    const tn_execution *execution = &self->execution;
    const tn_spill *spill = execution->spill;
    tn_job_progress progress = {
        .bytes_in_all = self->bytes_in_all,
        .records_out = execution->pairs_out,
        .spilled_bytes = execution->spilled_groups + (spill ? tn_spill_written(spill) : 0),
    };
    for (size_t i = 0; i < execution->job->input_count; i++)
        progress.bytes_read += tn_dataset_count(execution->inputs[i].source.dataset)->bytes_read;
    return progress;
}

tn_status tn_job_run(tn_job *job) {
    TN_TRY(tn_job_start(job));
    TN_TRY(check_description(job));
    local_run self = {.execution.job = job};
    tn_arena_init(&self.arena, &job->cx);
    tn_status status = list_inputs(&self);
    if (status == TN_OK)
        status = tn_job_watch(job, (tn_watched){execute, measure, &self});
    tn_arena_release(&self.arena);
    return status;
}
