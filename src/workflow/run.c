/* A pipeline on the scheduler. A step is judged once all that it needs is done. */
#include <stdio.h>

#include "workflow/append.h"
#include "workflow/execute.h"
#include "workflow/record.h"
#include "workflow/scheduler.h"

typedef struct {
    tn_activity work;
    const tn_step *step;
    tn_verdict verdict;
    bool is_done;
} task;

typedef struct {
    tn_scheduler scheduler;
    const tn_workflow *pipeline;
    tn_workflow_host *host;
    tn_state state;
    task *tasks;

    const tn_step *failed; /* the first */
    tn_status cause;
    char message[TN_MESSAGE_SIZE];
} pipeline_run;

static void report_step(const pipeline_run *run, const task *t, tn_step_news news,
                        const char *text) {
    run->host->hear(run->host, t->step, news, tn_bytes_of(text));
}

static bool is_ready(const pipeline_run *run, const tn_step *step) {
    for (size_t i = 0; i < step->need_count; i++)
        if (!run->tasks[step->needs[i]->index].is_done)
            return false;
    return true;
}

static tn_status judge_ready_steps(tn_scheduler *scheduler) {
    pipeline_run *run = TN_OWNER(scheduler, pipeline_run, scheduler);
    for (size_t i = 0; i < run->pipeline->count; i++) {
        task *t = &run->tasks[run->pipeline->order[i]->index];
        if (t->work.progress != TN_ACTIVITY_WAITING || !is_ready(run, t->step))
            continue;
        t->verdict = tn_step_judge(run->pipeline, t->step, &run->state);
        t->is_done = !t->verdict.reason;
        t->work.input_size = t->verdict.input_size;
        t->work.progress = t->is_done ? TN_ACTIVITY_ENDED : TN_ACTIVITY_DUE;
        if (t->is_done)
            report_step(run, t, TN_STEP_SKIPPED, "");
    }
    return TN_OK;
}

static tn_status begin_step(tn_scheduler *scheduler, tn_activity *work) {
    pipeline_run *run = TN_OWNER(scheduler, pipeline_run, scheduler);
    const task *t = TN_OWNER(work, task, work);
    TN_TRY(tn_step_record_begun(t->step, &run->state));
    report_step(run, t, TN_STEP_STARTED, t->verdict.reason);
    return TN_OK;
}

static tn_status execute_step(tn_scheduler *scheduler, tn_activity *work, tn_arena *arena) {
    const pipeline_run *run = TN_OWNER(scheduler, pipeline_run, scheduler);
    return tn_step_execute(arena, run->pipeline, TN_OWNER(work, task, work)->step, work->threads,
                           run->host);
}

static void note_failure(pipeline_run *run, const tn_step *step, const tn_context *cx) {
    if (tn_check(cx) != TN_CANCELLED && (run->failed || run->scheduler.running))
        tn_notice(run->scheduler.cx, TN_WARNING, "%s failed%s%s", step->name,
                  run->failed ? " too: " : "; waiting for the steps under way",
                  run->failed ? tn_context_message(cx) : "");
    if (run->failed)
        return;
    run->failed = step;
    run->cause = tn_check(cx) == TN_INVALID ? TN_INVALID : TN_FAILED;
    snprintf(run->message, sizeof run->message, "%s", tn_context_message(cx));
    run->scheduler.is_halted = true;
}

static tn_status end_step(tn_scheduler *scheduler, tn_activity *work, const tn_context *failed_cx) {
    pipeline_run *run = TN_OWNER(scheduler, pipeline_run, scheduler);
    task *t = TN_OWNER(work, task, work);
    const tn_status status =
        failed_cx ? TN_OK : tn_step_record_done(t->step, &t->verdict, &run->state);
    t->is_done = !failed_cx && status == TN_OK;
    if (t->is_done)
        report_step(run, t, TN_STEP_DONE, "");
    else
        tn_step_record_failed(t->step, &run->state);
    if (failed_cx && failed_cx == work->cx)
        note_failure(run, t->step, failed_cx);
    return status;
}

static tn_status run_in(tn_arena *arena, const tn_workflow *pipeline, tn_workflow_host *host) {
    /* A cluster's driver takes one request at a time, so its steps take turns. */
    size_t threads = tn_is_on_cluster(arena->cx) ? 1 : pipeline->request.options.run.threads;
    pipeline_run run = {{judge_ready_steps, begin_step, execute_step, end_step, .threads = threads},
                        .pipeline = pipeline,
                        .host = host};
    TN_TRY(tn_state_lock(arena, pipeline->request.state_path));
    TN_TRY(tn_state_load(&run.state, arena, pipeline->request.state_path));
    TN_TRY(tn_workflow_recover(pipeline, &run.state));
    TN_TRY(tn_workflow_check_paths(pipeline, &run.state));
    TN_NEW(run.tasks, arena, pipeline->count);
    for (size_t i = 0; i < pipeline->count; i++) {
        const tn_step *step = &pipeline->steps[i];
        run.tasks[i] = (task){{.name = step->name, .is_command = step->command}, .step = step};
        tn_scheduler_add(&run.scheduler, &run.tasks[i].work);
    }
    TN_TRY(tn_scheduler_run(&run.scheduler, arena->cx));
    if (run.failed)
        tn_step_blame(arena->cx, run.failed, run.cause, run.message);
    TN_TRY(tn_check(arena->cx));
    return tn_appends_forget(&run.state);
}

tn_status tn_workflow_run(const tn_workflow *pipeline, tn_workflow_host *host) {
    tn_arena arena;
    tn_arena_init(&arena, pipeline->arena->cx);
    tn_status status = run_in(&arena, pipeline, host);
    tn_arena_release(&arena);
    return status;
}
