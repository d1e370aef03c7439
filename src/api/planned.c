#include "api/planned.h"

#include <stdlib.h>

#include "api/arrow_result.h"
#include "api/stats.h"
#include "base/machine.h"
#include "base/redact.h"
#include "cluster/launch.h"
#include "cluster/work.h"
#include "format/arrow/streams.h"
#include "sql/sql.h"

/* One run, from its options to its reports. */
typedef struct {
    tn_job *job;
    tn_arena *arena;
    double started;
    tn_read_settings reads;
    tn_plan_options options;
    tn_audit *audit; /* may be NULL, as may the next */
    tn_unmatched_of *unmatched;
    bool is_join;
    size_t table_width; /* 0 for no limit */
    tn_plan *plan;
} planned_run;

#define OUTPUT_OF(given)                                                                           \
    ((tn_output_options){.path = (given)->output,                                                  \
                         .format = (given)->format,                                                \
                         .overwrite = (given)->overwrite,                                          \
                         .sync = (given)->sync})

/* The command takes a table's width from its terminal. Here the write option `width` gives it. */
static tn_status parse_write_options(planned_run *run, const char *const *write,
                                     tn_output_options *output) {
    static const char key[] = "width=";
    const bool is_table = output->format && strcmp(output->format, "table") == 0;
    const char **others;
    size_t count = 0;
    TN_NEW(others, run->arena, tn_list_length(write));
    for (; write && *write; write++) {
        if (!is_table || strncmp(*write, key, strlen(key)) != 0) {
            others[count++] = *write;
            continue;
        }
        const char *digits = *write + strlen(key);
        run->table_width = strtoul(digits, NULL, 10);
        if (!run->table_width || run->table_width > UINT16_MAX ||
            digits[strspn(digits, "0123456789")])
            return tn_invalid(&run->job->cx,
                              "the write option `width` takes a number from 1 to %d, not %s",
                              UINT16_MAX, tn_show(tn_bytes_of(digits)).text);
    }
    return tn_write_options_parse(&output->write, run->arena, others, count);
}

static tn_status begin(planned_run *run, const char *const *read, const char *const *write,
                       tn_output_options output) {
    tn_job *job = run->job;
    const tn_extra_options *extra = &job->extra;
    if (job->arrow_result && (output.path && *output.path))
        return tn_invalid(&job->cx, "a job whose result is an Arrow stream takes no `output`");
    output.path = job->arrow_result ? TN_ARROW_OUTPUT : output.path;
    run->started = tn_machine_clock();
    run->reads = (tn_read_settings){.arena = run->arena};
    for (; read && *read; read++)
        TN_TRY(tn_read_settings_parse(&run->reads, *read));
    TN_TRY(parse_write_options(run, write, &output));
    TN_TRY(tn_parse_partition_by(run->arena, extra->partition_by,
                                 tn_list_length(extra->partition_by), &output));
    if (!tn_journal_replays(job->cx.journal))
        TN_TRY(tn_output_check_apart(run->arena, &output, "--rejects", extra->rejects));
    run->options = (tn_plan_options){.run = job->run_options,
                                     .output = output,
                                     .broadcast_size = job->cluster.broadcast_size,
                                     .rejects_path = extra->rejects,
                                     .explains = extra->explain};
    return tn_parse_strategy(&job->cx, extra->strategy, &run->options.strategy);
}

static bool has_output(const planned_run *run, const tn_output_options *output) {
    return (output->path && *output->path) || run->job->extra.explain;
}

/* Gives one input those of `more_paths` that are meant for it, and counts them in `*used`. */
static tn_status add_more_paths(planned_run *run, const tn_read_options *input, size_t *used) {
    tn_read_options *options = (tn_read_options *)input; /* made by this run */
    for (const char *const *item = run->job->extra.more_paths; item && *item; item++) {
        const tn_bytes name = {*item, strcspn(*item, "=")};
        if (!(*item)[name.size] || !tn_same_name(name, tn_bytes_of(options->address.name)))
            continue;
        TN_APPEND(run->arena, options->more_paths, options->more_path_count, *item + name.size + 1);
        ++*used;
    }
    return TN_OK;
}

static tn_status check_more_paths(planned_run *run, size_t used) {
    if (used == tn_list_length(run->job->extra.more_paths))
        return TN_OK;
    return tn_invalid(&run->job->cx, "each of `more_paths` must be INPUT=PATH, with an input's "
                                     "number or a table's name");
}

static tn_status extend_sources(planned_run *run, const tn_join_request *request) {
    size_t used = 0;
    for (size_t i = 0; i < request->source_count; i++)
        TN_TRY(add_more_paths(run, &request->sources[i].options, &used));
    return check_more_paths(run, used);
}

static tn_status execute(void *plan) {
    return tn_plan_launch(plan);
}

static tn_job_progress measure(const void *plan) {
    tn_plan_progress now = tn_plan_measure(plan);
    return (tn_job_progress){now.bytes_read, now.bytes_in_all, now.rows_out, now.spilled_bytes};
}

static tn_status launch_count(void *host, tn_plan *counting) {
    tn_job *job = host;
    const tn_status status = tn_job_watch(job, (tn_watched){execute, measure, counting});
    job->has_succeeded = false;
    return status;
}

/* Keeps a report, with its passwords redacted, and releases `text`. */
static void keep_report(tn_job *job, tn_buffer *text, const char **report) {
    const size_t room = 2 * text->size + TN_MESSAGE_SIZE;
    char *copy = tn_arena_alloc(&job->arena, room);
    if (copy && text->size)
        *report = tn_redact(tn_buffer_view(text), copy, room).data;
    tn_buffer_release(text);
}

static tn_status keep_reports(void *self) {
    const planned_run *run = self;
    tn_job *job = run->job;
    tn_buffer text;
    if (run->audit) {
        tn_buffer_init(&text, &job->cx);
        tn_audit_describe(run->audit, 0, run->is_join, &text);
        keep_report(job, &text, &job->audit);
    }
    tn_buffer_init(&text, &job->cx);
    json_t *stats = tn_stats_of_plan(tn_plan_latest(run->plan), run->unmatched, run->audit);
    if (tn_stats_finish(stats, true, run->started, &text) == TN_OK)
        job->stats = tn_arena_copy(&job->arena, tn_buffer_view(&text));
    json_decref(stats);
    tn_buffer_release(&text);
    return tn_check(&job->cx);
}

static tn_status explain(planned_run *run) {
    tn_job *job = run->job;
    TN_TRY(tn_plan_distribute(run->plan));
    tn_buffer text;
    tn_buffer_init(&text, &job->cx);
    job->has_succeeded = tn_plan_explain(run->plan, &text) == TN_OK;
    keep_report(job, &text, &job->plan);
    return tn_check(&job->cx);
}

static tn_status audit_joins(planned_run *run, bool *is_done) {
    tn_audit *audit = run->audit;
    audit->explains_shortfall = true;
    audit->launch = launch_count;
    audit->host = run->job;
    const tn_status status = tn_audit_run(audit, run->plan, is_done);
    if (audit->falls_short) {
        run->unmatched = NULL;
        keep_reports(run);
    }
    return status;
}

static tn_status run_plan(planned_run *run) {
    tn_job *job = run->job;
    if (job->extra.explain)
        return explain(run);
    const bool is_task = tn_journal_replays(job->cx.journal);
    bool is_done = false;
    if (!is_task)
        TN_TRY(tn_plan_check_not_input(run->plan, "--rejects", job->extra.rejects));
    if (run->audit)
        TN_TRY(audit_joins(run, &is_done));
    if (is_done)
        return TN_OK;
    run->plan->before_commit = is_task ? NULL : keep_reports;
    run->plan->listener = run;
    run->plan->layout.screen.width = run->table_width;
    tn_arrow_result_begin(job);
    return tn_job_watch(job, (tn_watched){execute, measure, run->plan});
}

static tn_status run_join(tn_job *job, tn_arena *arena, const void *given) {
    const tn_join_options *join = given;
    planned_run run = {job, arena, .is_join = true};
    TN_TRY(begin(&run, join->read, join->write, OUTPUT_OF(join)));
    if (tn_list_length(join->inputs) < 2 || !has_output(&run, &run.options.output))
        return tn_invalid(&job->cx, "a join needs two `inputs` or more, and `output`");
    TN_TRY(tn_audit_new(arena, join->audit, join->min_match, &run.options, &run.audit));
    tn_join_request *request;
    TN_TRY(tn_join_request_new(join, &run.reads, &request));
    TN_TRY(extend_sources(&run, request));
    run.unmatched = request->counts_unmatched ? tn_join_plan_unmatched : NULL;
    TN_TRY(tn_join_plan_new(arena, request, &run.options, &run.plan));
    return run_plan(&run);
}

static tn_status run_diff(tn_job *job, tn_arena *arena, const void *given) {
    const tn_diff_options *diff = given;
    planned_run run = {job, .arena = arena};
    TN_TRY(begin(&run, diff->read, diff->write, OUTPUT_OF(diff)));
    if (tn_list_length(diff->inputs) != 2 || (!diff->on && !tn_list_length(diff->keys)) ||
        !has_output(&run, &run.options.output))
        return tn_invalid(&job->cx, "a diff needs two `inputs`, `on` and `output`");
    tn_diff_request *request;
    TN_TRY(tn_diff_request_new(diff, &run.reads, &request));
    TN_TRY(extend_sources(&run, &request->join));
    TN_TRY(tn_diff_plan_new(arena, request, &run.options, &run.plan));
    return run_plan(&run);
}

static tn_status begin_query(planned_run *run, const tn_query_options *query,
                             tn_sql_request *request) {
    if (!query->sql)
        return tn_invalid(&run->job->cx, "a query needs `sql`");
    TN_TRY(begin(run, query->read, query->write, OUTPUT_OF(query)));
    *request = (tn_sql_request){.text = tn_bytes_of(query->sql),
                                .takes_parameters = query->parameters || query->value_count};
    TN_TRY(tn_sql_request_name_tables(request, query->tables, tn_list_length(query->tables),
                                      &run->reads));
    size_t used = 0;
    for (size_t i = 0; i < request->table_count; i++)
        TN_TRY(add_more_paths(run, &request->tables[i].options, &used));
    TN_TRY(check_more_paths(run, used));
    TN_TRY(tn_sql_request_set_parameters(request, run->arena, query->parameters,
                                         tn_list_length(query->parameters)));
    return tn_sql_request_add_values(request, run->arena, query->values, query->value_count);
}

static tn_status run_query(tn_job *job, tn_arena *arena, const void *given) {
    const tn_query_options *query = given;
    planned_run run = {job, .arena = arena};
    tn_sql_request request;
    TN_TRY(begin_query(&run, query, &request));
    TN_TRY(tn_audit_new(arena, query->audit, NULL, &run.options, &run.audit));
    TN_TRY(tn_cluster_agree(&job->cx, request.text));
    TN_TRY(tn_sql_plan_new(arena, &request, &run.options, &run.plan, NULL));
    if (!has_output(&run, &run.plan->options.output))
        return tn_invalid(&job->cx, "a query needs `output`, unless it is a COPY");
    return run_plan(&run);
}

static tn_status plan_and_run(tn_job *job, tn_job_work *work, const void *options) {
    if (job->input_count || job->reducer.count || job->combiner.count || job->has_sorting ||
        job->output_name_count || tn_job_has_output(job))
        return tn_invalid(&job->cx,
                          "a join, a diff or a query needs a new job, with nothing described");
    if (tn_arrow_streams_of(&job->cx) && job->cluster.engine != TN_LOCAL)
        return tn_invalid(
            &job->cx,
            "a cluster's tasks cannot reach Arrow streams; use files, or the local engine");
    return (job->arrow_result ? tn_arrow_result_start : tn_job_perform)(job, work, options);
}

tn_status tn_job_join_sized(tn_job *job, const tn_join_options *given, size_t size) {
    tn_join_options *join;
    TN_TRY(tn_job_start(job));
    TN_TRY(tn_job_keep_join(job, given, size, &join));
    return plan_and_run(job, run_join, join);
}

tn_status tn_job_diff_sized(tn_job *job, const tn_diff_options *given, size_t size) {
    tn_diff_options *diff;
    TN_TRY(tn_job_start(job));
    TN_TRY(tn_job_keep_diff(job, given, size, &diff));
    return plan_and_run(job, run_diff, diff);
}

tn_status tn_job_query_sized(tn_job *job, const tn_query_options *given, size_t size) {
    tn_query_options *query;
    TN_TRY(tn_job_start(job));
    TN_TRY(tn_job_keep_query(job, given, size, &query));
    return plan_and_run(job, run_query, query);
}

tn_status tn_job_check_query_sized(tn_job *job, const tn_query_options *given, size_t size,
                                   bool *is_copy) {
    tn_query_options *query;
    TN_TRY(tn_job_start(job));
    TN_TRY(tn_job_keep_query(job, given, size, &query));
    planned_run run = {job, .arena = &job->arena};
    tn_sql_request request;
    TN_TRY(begin_query(&run, query, &request));
    tn_script script;
    TN_TRY(tn_script_parse(run.arena, &request, &script));
    *is_copy = script.count && script.statements->kind == TN_SQL_COPY;
    job->has_succeeded = true;
    return TN_OK;
}

const char *tn_job_stats(const tn_job *job) {
    return job && job->stats ? job->stats : "";
}

const char *tn_job_audit(const tn_job *job) {
    return job && job->audit ? job->audit : "";
}

const char *tn_job_plan(const tn_job *job) {
    return job && job->plan ? job->plan : "";
}
