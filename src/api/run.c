/* Runs a described job: side inputs, the map side, the sort, the reduce side. */
#include "api/avro/prepare.h"
#include "api/cluster.h"
#include "api/execution.h"
#include "api/parts.h"
#include "api/reduce.h"
#include "api/shuffle.h"
#include "cluster/work.h"

typedef struct {
    tn_execution execution;
    tn_arena *arena;
    uint64_t bytes_in_all;
} job_run;

static tn_status check_description(tn_job *job) {
    size_t main_inputs = 0;
    for (size_t i = 0; i < job->input_count; i++)
        main_inputs += !job->inputs[i].is_side;
    if (!main_inputs)
        return tn_invalid(&job->cx, "the job has no input; call tn_job_add_input");
    if (!tn_job_has_output(job))
        return tn_invalid(&job->cx, "the job has no output; call tn_job_set_output");
    if (job->cluster.engine != TN_LOCAL && !job->output.folder)
        return tn_invalid(&job->cx, "on a cluster, the output must be a `folder`");
    if (!job->reducer.count && (job->combiner.count || job->has_sorting))
        return tn_invalid(&job->cx, "a job with no reducer sorts nothing, so it can have no %s",
                          job->has_sorting ? "sorting" : "combiner");
    return tn_avro_prepare(job);
}

static tn_status list_inputs(job_run *self) {
    tn_job *job = self->execution.job;
    tn_opened_input *inputs;
    if (job->output.folder)
        TN_TRY(tn_cluster_agree(&job->cx, tn_bytes_of(job->output.folder)));
    TN_NEW(inputs, self->arena, job->input_count);
    self->execution.inputs = inputs;
    for (size_t i = 0; i < job->input_count; i++) {
        TN_TRY(tn_cluster_agree(&job->cx, tn_bytes_of(job->inputs[i].path)));
        TN_TRY(tn_input_list(&inputs[i], self->arena, job, &job->inputs[i]));
        uint64_t size = tn_dataset_stored_size(inputs[i].source.dataset);
        for (size_t earlier = 0; size == TN_UNKNOWN_SIZE && earlier < i; earlier++)
            TN_TRY(
                tn_dataset_check_apart(inputs[earlier].source.dataset, inputs[i].source.dataset));
        if (__builtin_add_overflow(self->bytes_in_all, size, &self->bytes_in_all))
            self->bytes_in_all = TN_UNKNOWN_SIZE;
    }
    return TN_OK;
}

static tn_status map_only(tn_execution *execution) {
    for (size_t input = 0; input < execution->job->input_count; input++)
        if (!execution->job->inputs[input].is_side)
            TN_TRY(tn_map_input(execution, input, NULL));
    return TN_OK;
}

static tn_status map_and_reduce(tn_execution *execution, tn_arena *arena,
                                const tn_sorter_def *sorting) {
    tn_sorter *sorter;
    TN_TRY(tn_map_and_sort(arena, execution, false, sorting, &sorter));
    return tn_reduce_sorted(execution, sorter);
}

static tn_status execute(void *subject) {
    job_run *self = subject;
    tn_execution *execution = &self->execution;
    const tn_job *job = execution->job;
    if (tn_is_on_cluster(&job->cx))
        return tn_execute_on_cluster(execution, self->arena);
    tn_sorter_def sorting;
    if (!job->output.receive)
        TN_TRY(tn_parts_open(self->arena, job, &execution->parts));
    TN_TRY(tn_execution_choose(execution, self->arena));
    TN_TRY(tn_execution_start(execution, self->arena, &sorting));
    TN_TRY(job->reducer.count ? map_and_reduce(execution, self->arena, &sorting)
                              : map_only(execution));
    return execution->parts ? tn_parts_commit(execution->parts) : TN_OK;
}

static tn_job_progress measure(const void *subject) {
    const job_run *self = subject;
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

static tn_status list_and_execute(tn_job *job, tn_arena *arena, const void *subject) {
    (void)subject;
    job_run *self;
    TN_NEW(self, arena, 1);
    *self = (job_run){.execution.job = job, .arena = arena};
    TN_TRY(list_inputs(self));
    return tn_job_watch(job, (tn_watched){execute, measure, self});
}

tn_status tn_job_run(tn_job *job) {
    TN_TRY(tn_job_start(job));
    TN_TRY(check_description(job));
    return tn_job_perform(job, list_and_execute, NULL);
}
