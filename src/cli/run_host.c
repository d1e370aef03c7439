#include "cli/run_host.h"

#include "base/machine.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cluster/launch.h"

typedef struct {
    const char *outcome; /* NULL until it has one */
    double started, seconds;
    const tn_plan *plan; /* while it is executed */
    tn_plan_progress done;
    size_t jobs;
} step_account;

typedef struct {
    tn_workflow_host host;
    tn_cli *cli;
    const tn_workflow *pipeline;

    tn_monitor *monitor; /* guards the rest */
    step_account *steps;
    json_t *stats;
} pipeline_host;

static void hear(tn_workflow_host *host, const tn_step *step, tn_step_news news, tn_bytes text) {
    pipeline_host *self = TN_OWNER(host, pipeline_host, host);
    tn_console *console = &self->cli->console;
    step_account *account = &self->steps[step->index];
    if (news == TN_STEP_SKIPPED) {
        account->outcome = "skipped";
        tn_console_say(console, "skip %s: up to date", step->name);
    } else if (news == TN_STEP_STARTED) {
        account->started = tn_machine_clock();
        tn_console_say(console, "run  %s: %.*s", step->name, TN_SPLAT(text));
    } else if (news == TN_STEP_SAID) {
        tn_console_say(console, "     %s| %.*s", step->name, TN_SPLAT(text));
    } else {
        account->outcome = "ran";
        account->seconds = tn_machine_clock() - account->started;
        tn_shown time = tn_show_seconds(account->seconds);
        if (step->command)
            tn_console_say(console, "done %s: %s", step->name, time.text);
        else
            tn_console_say(console, "done %s: %s row%s in %s", step->name,
                           tn_show_count(account->done.rows_out).text,
                           tn_plural(account->done.rows_out), time.text);
    }
}

/* Every query of a pipeline is executed here. */
static tn_status execute(tn_workflow_host *host, const tn_step *step, tn_plan *plan) {
    pipeline_host *self = TN_OWNER(host, pipeline_host, host);
    step_account *account = &self->steps[step->index];
    tn_monitor_enter(self->monitor);
    account->plan = plan;
    tn_monitor_leave(self->monitor);

    tn_status status = tn_plan_launch(plan);

    tn_monitor_enter(self->monitor);
    account->plan = NULL;
    account->done = tn_plan_measure(plan);
    const tn_plan *ran = tn_plan_latest(plan);
    account->jobs = ran->job_count;
    for (size_t i = 0; i < ran->dataset_count; i++)
        tn_stats_add_dataset(self->stats, ran->datasets[i]);
    tn_monitor_leave(self->monitor);
    return status;
}

/* Of the queries under way. */
static tn_plan_progress measure(const void *subject) {
    const pipeline_host *self = subject;
    tn_plan_progress sum = {0};
    tn_monitor_enter(self->monitor);
    for (size_t i = 0; i < self->pipeline->count; i++) {
        if (!self->steps[i].plan)
            continue;
        tn_plan_progress one = tn_plan_measure(self->steps[i].plan);
        sum.bytes_read += one.bytes_read;
        sum.tasks_done += one.tasks_done;
        sum.tasks += one.tasks;
        sum.rows_out += one.rows_out;
        sum.spilled_bytes += one.spilled_bytes;
        sum.bytes_in_all = tn_size_sum(sum.bytes_in_all, one.bytes_in_all);
    }
    tn_monitor_leave(self->monitor);
    return sum;
}

static json_t *gather_stats(const pipeline_host *self) {
    json_t *steps = json_array();
    uint64_t jobs = 0, rows_out = 0, spilled_bytes = 0;
    for (size_t i = 0; i < self->pipeline->count; i++) {
        const step_account *account = &self->steps[i];
        const tn_step *step = &self->pipeline->steps[i];
        jobs += account->jobs;
        rows_out += account->done.rows_out;
        spilled_bytes += account->done.spilled_bytes;
        json_array_append_new(steps, json_pack("{ss sI ss sI sf}", "name", step->name, "line",
                                               (json_int_t)step->statement->line, "outcome",
                                               account->outcome, "rows_out",
                                               (json_int_t)account->done.rows_out, "seconds",
                                               account->seconds));
    }
    json_t *stats = tn_stats_new(jobs, rows_out, spilled_bytes);
    json_object_set(stats, "inputs", json_object_get(self->stats, "inputs"));
    json_object_set_new(stats, "steps", steps);
    return stats;
}

/* A run that reads nothing leaves the earlier rejects, which still describe the outputs. */
static tn_status report(pipeline_host *self, tn_rejects *rejects) {
    if (!rejects || !json_array_size(json_object_get(self->stats, "inputs")))
        return tn_stats_commit(self->cli, gather_stats(self));
    TN_TRY(tn_rejects_file_prepare(rejects));
    TN_TRY(tn_stats_commit(self->cli, gather_stats(self)));
    return tn_rejects_file_commit(rejects);
}

tn_status tn_cli_run_pipeline(tn_cli *cli, tn_workflow *pipeline) {
    tn_plan_options *options = &pipeline->request.options;
    if (options->rejects_path)
        TN_TRY(tn_rejects_file_open(&cli->arena, options->rejects_path, &options->rejects));
    options->rejects_path = NULL;

    tn_monitor monitor;
    tn_monitor_init(&monitor, &cli->cx);
    pipeline_host self = {{hear, execute}, cli, pipeline, &monitor, NULL, NULL};
    TN_NEW(self.steps, &cli->arena, pipeline->count);
    self.stats = tn_stats_new(0, 0, 0);

    tn_progress progress;
    tn_progress_start(&progress, &cli->cx, &cli->console, measure, &self);
    tn_status status = tn_workflow_run(pipeline, &self.host);
    tn_progress_stop(&progress);
    if (status == TN_OK)
        status = report(&self, options->rejects);
    json_decref(self.stats);
    return status;
}
