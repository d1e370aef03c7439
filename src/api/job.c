/* A job's life: its making, its one run as the program sees it, and its end. */
#include "api/job.h"

#include <stdlib.h>

#include "api/arrow_result.h"
#include "base/machine.h"
#include "base/threads.h"
#include "io/remote.h"

#define PROGRESS_SECONDS 0.1

const char *tn_version(void) {
    return TN_VERSION;
}

tn_status tn_job_take(tn_job *job, const char *what, void *into, size_t known, const void *from,
                      size_t size) {
    if (!job)
        return TN_FAILED;
    TN_TRY(tn_check(&job->cx));
    if (!from)
        return tn_invalid(&job->cx, "a %s is NULL", what);
    for (size_t at = known; at < size; at++)
        if (((const char *)from)[at])
            return tn_invalid(&job->cx, "a %s sets a field that libtenon %s does not have", what,
                              TN_VERSION);
    memset(into, 0, known);
    memcpy(into, from, tn_min(known, size));
    return TN_OK;
}

tn_status tn_job_keep(tn_job *job, const char **text) {
    if (!*text)
        return TN_OK;
    *text = tn_arena_copy(&job->arena, tn_bytes_of(*text));
    return *text ? TN_OK : TN_FAILED;
}

tn_status tn_job_keep_list(tn_job *job, const char *const **list) {
    if (!*list)
        return TN_OK;
    const size_t count = tn_list_length(*list);
    const char **items;
    TN_NEW(items, &job->arena, count + 1);
    for (size_t i = 0; i < count; i++) {
        items[i] = (*list)[i];
        TN_TRY(tn_job_keep(job, &items[i]));
    }
    *list = items;
    return TN_OK;
}

static tn_status choose_engine(tn_job *job) {
    const tn_settings *settings = &job->settings;
    TN_TRY(tn_cluster_config_init(&job->cluster, &job->arena, settings->engine, settings->conf,
                                  tn_list_length(settings->conf)));
    if (job->cluster.engine == TN_LOCAL)
        return TN_OK;
    if (!settings->argv || !*settings->argv)
        return tn_invalid(&job->cx, "the engine %s needs `argv`, to start the program as a task",
                          tn_engine_name(job->cluster.engine));
    if (!settings->memory)
        job->cx.memory = TN_TASK_MEMORY;
    const char *const *arguments = (const char *const *)settings->argv + 1;
    TN_TRY(tn_job_keep_list(job, &arguments));
    job->cluster.arguments = (char *const *)arguments;
    return TN_OK;
}

static void pass_notice(void *job, tn_severity severity, const char *message) {
    (void)severity;
    const tn_settings *settings = &((tn_job *)job)->settings;
    settings->notice(message, settings->argument);
}

static tn_status apply_settings(tn_job *job, const tn_settings *given, size_t size) {
    tn_settings *settings = &job->settings;
    TN_TRY(tn_job_take(job, "tn_settings", settings, sizeof *settings, given, size));
    TN_TRY(tn_parse_size(&job->cx, "memory", settings->memory_size, &settings->memory));
    if ((settings->memory || settings->memory_size) && settings->memory < TN_LEAST_MEMORY)
        return tn_invalid(&job->cx, "the memory is set to %s; the minimum is 32 MiB",
                          tn_show_size(settings->memory).text);
    if (settings->memory)
        job->cx.memory = tn_min(settings->memory, SIZE_MAX >> 4);
    if (settings->notice) {
        job->cx.notify = pass_notice;
        job->cx.listener = job;
    }
    TN_TRY(tn_job_keep(job, &settings->temp_dir));
    job->run_options.threads = settings->threads;
    job->run_options.temp_dir = settings->temp_dir;
    tn_remote_configure(&job->cx, settings->temp_dir);
    return choose_engine(job);
}

tn_job *tn_job_new_sized(const tn_settings *settings, size_t size) {
    tn_job *job = malloc(sizeof *job);
    if (!job)
        return NULL;
    *job = (tn_job){.counters_lock = PTHREAD_MUTEX_INITIALIZER};
    tn_context_init(&job->cx, tn_default_memory());
    tn_arena_init(&job->arena, &job->cx);
    job->counters.arena = tn_arena_child(&job->arena);
    if (tn_remote_mount(&job->arena) == TN_OK && settings)
        apply_settings(job, settings, size);
    return job;
}

void tn_job_free(tn_job *job) {
    if (!job || tn_arrow_result_adopt_job(job))
        return;
    tn_arena_release(&job->arena);
    tn_context_release(&job->cx);
    pthread_mutex_destroy(&job->counters_lock);
    free(job);
}

void tn_job_cancel(tn_job *job) {
    if (job)
        tn_context_cancel(&job->cx);
}

const char *tn_job_error(const tn_job *job) {
    if (!job)
        return "out of memory";
    return job->has_succeeded ? "" : tn_context_message(&job->cx);
}

tn_status tn_job_start(tn_job *job) {
    if (!job)
        return TN_FAILED;
    job->has_succeeded = false;
    TN_TRY(tn_check(&job->cx));
    if (job->has_started)
        return tn_invalid(&job->cx, "a job can run only once");
    job->has_started = true;
    return TN_OK;
}

typedef struct {
    tn_job *job;
    tn_watched watched;
    tn_monitor monitor;
    bool is_done;
    tn_status status;
} watch;

static void report(const watch *w) {
    tn_job_progress progress = w->watched.measure(w->watched.subject);
    w->job->settings.progress(w->job, &progress, w->job->settings.argument);
}

/* False once the work is done, or has failed. */
static bool wait_to_report(watch *w) {
    double due = tn_machine_clock() + PROGRESS_SECONDS;
    tn_status status = TN_OK;
    tn_monitor_enter(&w->monitor);
    while (status == TN_OK && !w->is_done && tn_machine_clock() < due)
        status = tn_monitor_wait(&w->monitor);
    bool goes_on = status == TN_OK && !w->is_done;
    tn_monitor_leave(&w->monitor);
    return goes_on;
}

static tn_status report_or_work(void *self, size_t thread) {
    watch *w = self;
    if (thread == 0) {
        while (wait_to_report(w))
            report(w);
        return TN_OK;
    }
    w->status = w->watched.work(w->watched.subject);
    tn_monitor_enter(&w->monitor);
    w->is_done = true;
    tn_monitor_announce(&w->monitor);
    return w->status;
}

/* The work's own status decides: a cancellation that comes after the commit is too late. */
tn_status tn_job_watch(tn_job *job, tn_watched watched) {
    if (!job->settings.progress) {
        job->has_succeeded = watched.work(watched.subject) == TN_OK;
        return job->has_succeeded ? TN_OK : tn_check(&job->cx);
    }
    watch w = {.job = job, .watched = watched, .status = TN_FAILED};
    tn_monitor_init(&w.monitor, &job->cx);
    tn_status status = tn_threads_run(&job->cx, 2, report_or_work, &w);
    job->has_succeeded = w.status == TN_OK;
    if (!job->has_succeeded)
        return status;
    report(&w);
    return TN_OK;
}
