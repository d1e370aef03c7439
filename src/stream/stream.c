#include <time.h>
#include <unistd.h>

#include "cluster/cluster.h"
#include "stream/shuffle.h"

/* The settings that Hadoop adds to a job, and that programs are known to read. */
static tn_status describe_job(tn_stream_job *job, tn_arena *arena, const char *output) {
    const tn_conf *given = &job->request->conf;
    tn_conf *conf = &job->conf;
    conf->arena = arena;
    job->id = tn_arena_printf(arena, "%lld_%04d", (long long)time(NULL), getpid());
    job->id = tn_journal_text(arena->cx->journal, arena, job->id);
    TN_TRY(tn_check(arena->cx));
    TN_TRY(tn_conf_set(conf, "mapreduce.job.name", "streamjob"));
    for (size_t i = 0; i < given->count; i++)
        TN_TRY(tn_conf_set(conf, given->items[i].name, given->items[i].value));
    const tn_conf_entry facts[] = {
        {"mapreduce.job.id", tn_arena_printf(arena, "job_%s", job->id)},
        {"mapreduce.job.maps", tn_arena_printf(arena, "%zu", job->splits.count)},
        {"mapreduce.job.reduces", tn_arena_printf(arena, "%zu", job->spec.reduces)},
        {"mapreduce.task.timeout", tn_arena_printf(arena, "%zu", job->spec.timeout_ms)},
        {"mapreduce.output.fileoutputformat.outputdir",
         tn_journal_text(arena->cx->journal, arena, tn_stream_uri(arena, output))},
    };
    for (size_t i = 0; i < TN_COUNT(facts); i++)
        TN_TRY(tn_conf_set(conf, facts[i].name, facts[i].value));
    return TN_OK;
}

static tn_status plan(tn_stream_job *job, tn_arena *arena, const char **output) {
    const tn_stream_request *request = job->request;
    const tn_cluster *cluster = tn_cluster_of(arena->cx);
    TN_TRY(tn_stream_spec_init(arena, request, &job->spec));
    if (cluster)
        job->spec.block_size = tn_cluster_config_of(cluster)->split_size;
    TN_TRY(tn_stream_path(arena->cx, request->output, output));
    if (!tn_journal_replays(arena->cx->journal))
        TN_TRY(tn_splits_plan(arena, request, &job->spec, *output, job->tally, &job->splits));
    TN_TRY(tn_splits_keep(&job->splits, arena));
    return describe_job(job, arena, *output);
}

static tn_status run_here(tn_stream_job *job, tn_arena *arena, const char *output) {
    const tn_stream_request *request = job->request;
    const tn_folder_options commit = {.overwrite = request->overwrite, .sync = request->sync};
    TN_TRY(tn_stream_start(job, arena, request->run));
    TN_TRY(tn_staged_folder_open(arena, output, commit, &job->folder));
    if (job->spec.reduces)
        TN_TRY(tn_stream_open_sorter(job, arena));
    TN_TRY(tn_stream_map(job, 0, job->splits.count));
    if (job->spec.reduces)
        TN_TRY(tn_stream_reduce(job, 0, job->spec.reduces));
    TN_TRY(tn_staged_folder_prepare(job->folder));
    if (request->before_commit)
        TN_TRY(request->before_commit(request->listener));
    return tn_staged_folder_commit(job->folder);
}

tn_status tn_stream_run(tn_arena *arena, const tn_stream_request *request, tn_stream_tally *tally) {
    tn_stream_job *job;
    TN_NEW(job, arena, 1);
    *job = (tn_stream_job){
        .request = request, .tally = tally, .tally_lock = PTHREAD_MUTEX_INITIALIZER};
    TN_NEW(tally->inputs, arena, request->input_count);
    tally->counters.arena = tn_arena_child(arena);
    TN_TRY(tn_check(arena->cx));
    const char *output;
    TN_TRY(plan(job, arena, &output));
    tally->map_tasks = job->splits.count;
    tally->reduce_tasks = job->spec.reduces;
    return (tn_is_on_cluster(arena->cx) ? tn_stream_on_cluster : run_here)(job, arena, output);
}
