/* Prepares a job to run in this process, whether that is a local run or a cluster's task. */
#include "base/journal.h"
#include "base/machine.h"
#include "io/child.h"
#include "stream/shuffle.h"

/* Only the submitter can tell which shipped file a command's path names. */
static tn_status locate_program(tn_stream_job *job, tn_arena *arena, tn_stream_program *program) {
    tn_journal *journal = arena->cx->journal;
    if (!program->argv)
        return TN_OK;
    if (tn_journal_replays(journal))
        return tn_journal_take_words(journal, arena, (char *const **)&program->argv);
    TN_TRY(tn_shipment_locate(&job->shipment, arena, &program->argv));
    if (journal)
        tn_journal_put_words(journal, program->argv);
    return TN_OK;
}

static tn_status ship_programs(tn_stream_job *job, tn_arena *arena) {
    tn_stream_spec *spec = &job->spec;
    TN_TRY(tn_shipment_init(&job->shipment, arena, job->request->files, job->request->file_count));
    if (job->shipment.count)
        TN_TRY(tn_shipment_deliver(&job->shipment, arena, job->run.temp_dir));
    for (size_t i = 0; i < job->request->input_count; i++)
        TN_TRY(locate_program(job, arena, &spec->mappers[i]));
    TN_TRY(locate_program(job, arena, &spec->combiner));
    return locate_program(job, arena, &spec->reducer);
}

/* Each thread may hold a decompressor and a compressor, so large ones mean fewer threads. So does a
 * low limit on open files: a map task runs its combiner while its mapper waits. */
static tn_status size_run(tn_stream_job *job, tn_arena *arena, tn_run_options options) {
    size_t codecs = job->splits.window + tn_compression_memory(job->spec.compression) +
                    tn_compression_memory(job->spec.sequence.compression);
    size_t most = tn_min(arena->cx->memory / 3 / tn_max(codecs, 1),
                         tn_child_most_at_once() / (job->spec.combiner.argv ? 2 : 1));
    options.threads = tn_clamp(options.threads ? options.threads : tn_machine_cores(), 1, most);
    tn_demand demand = {.reducers = 1, .codecs = codecs * options.threads};
    return tn_run_init(&job->run, arena, &options, demand);
}

tn_status tn_stream_start(tn_stream_job *job, tn_arena *arena, tn_run_options options) {
    TN_TRY(size_run(job, arena, options));
    return ship_programs(job, arena);
}

tn_status tn_stream_open_sorter(tn_stream_job *job, tn_arena *arena) {
    const tn_sorter_def def = {
        .order.partitions = job->spec.reduces,
        .keeps_partitions_whole = true,
        .memory = job->run.pool - job->run.threads * tn_combiner_memory(job),
    };
    return tn_sorter_new(arena, &job->run, &def, &job->sorter);
}
