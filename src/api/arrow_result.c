/* The program, the stream and the job's thread each hold the job, and the last to let go frees it.
 * So releasing the stream never waits for a thread, which might itself be waiting for a lock that
 * the caller holds, such as Python's. */
#include "api/arrow_result.h"

#include <errno.h>
#include <time.h>

#include "base/threads.h"
#include "format/arrow/export.h"
#include "format/arrow/streams.h"

enum { QUEUE_SIZE = 4 };

typedef struct tn_arrow_result {
    tn_arrow_sink sink;
    tn_job *job;
    struct ArrowArrayStream *stream; /* the program's, to fill in */
    tn_job_work *work;
    const void *subject;

    pthread_mutex_t callbacks_lock;
    tn_settings callbacks; /* the program's, until it frees the job */

    tn_monitor monitor; /* guards these: */
    tn_arena *arena;
    size_t holders;
    bool is_running, is_planned, has_schema, is_released;
    tn_status status; /* of the run, once it is over */
    tn_schema schema;
    struct ArrowArray queue[QUEUE_SIZE];
    size_t first, count;
} tn_arrow_result;

/* Unlike tn_monitor_wait, this goes on after a failure, from which the run may recover. */
static void await_change(tn_arrow_result *self) {
    pthread_cond_wait(&self->monitor.changed, &self->monitor.lock);
}

/* Leaves the monitor. */
static void let_go(tn_arrow_result *self) {
    const bool is_last = !--self->holders;
    tn_job *job = self->job;
    tn_monitor_announce(&self->monitor);
    if (is_last) {
        job->arrow_result = NULL;
        tn_job_free(job);
    }
}

/* ---- The job's side ---- */

static tn_status keep_schema(tn_arrow_result *self, const tn_schema *schema) {
    for (size_t c = 0; c < schema->count; c++) {
        tn_column column = {schema->columns[c].name, .type = schema->columns[c].type};
        TN_TRY(tn_type_keep(&column.type, self->arena));
        if (!(column.name = tn_arena_copy(self->arena, tn_bytes_of(column.name))))
            return TN_FAILED;
        TN_APPEND(self->arena, self->schema.columns, self->schema.count, column);
    }
    self->has_schema = true;
    return TN_OK;
}

static tn_status put(tn_arrow_sink *sink, const tn_schema *schema, struct ArrowArray *batch) {
    tn_arrow_result *self = TN_OWNER(sink, tn_arrow_result, sink);
    tn_monitor_enter(&self->monitor);
    tn_status status = tn_check(self->monitor.cx);
    if (status == TN_OK && !self->has_schema)
        status = keep_schema(self, schema);
    while (status == TN_OK && batch && self->count == QUEUE_SIZE)
        status = tn_monitor_wait(&self->monitor);
    if (status == TN_OK && batch) {
        self->queue[(self->first + self->count++) % QUEUE_SIZE] = *batch;
        batch->release = NULL;
    }
    tn_monitor_announce(&self->monitor);
    if (batch && batch->release)
        batch->release(batch);
    return status;
}

void tn_arrow_result_begin(tn_job *job) {
    tn_arrow_result *self = job->arrow_result;
    if (!self)
        return;
    tn_monitor_enter(&self->monitor);
    self->is_planned = true;
    tn_monitor_announce(&self->monitor);
}

static void *run_job(void *result) {
    tn_arrow_result *self = result;
    const tn_status status = tn_job_perform(self->job, self->work, self->subject);
    tn_monitor_enter(&self->monitor);
    self->status = status;
    self->is_running = false;
    let_go(self);
    return NULL;
}

/* ---- The stream's side ---- */

static int error_of(tn_status status) {
    return status == TN_OK          ? 0
           : status == TN_CANCELLED ? ECANCELED
           : status == TN_INVALID   ? EINVAL
                                    : EIO;
}

/* A job that wrote elsewhere, as a COPY does, has no columns. */
static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    tn_arrow_result *self = stream->private_data;
    tn_monitor_enter(&self->monitor);
    while (self->is_running && !self->has_schema)
        await_change(self);
    const tn_status status = self->has_schema ? TN_OK : self->status;
    tn_monitor_leave(&self->monitor);
    if (status != TN_OK)
        return error_of(status);
    return tn_arrow_schema_export(&self->job->cx, &self->schema, out) == TN_OK ? 0 : ENOMEM;
}

static struct ArrowArray dequeue(tn_arrow_result *self) {
    self->count--;
    return self->queue[self->first++ % QUEUE_SIZE];
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    tn_arrow_result *self = stream->private_data;
    tn_monitor_enter(&self->monitor);
    while (self->is_running && !self->count)
        await_change(self);
    *out = self->count ? dequeue(self) : (struct ArrowArray){0};
    const tn_status status = out->release ? TN_OK : self->status;
    tn_monitor_announce(&self->monitor);
    return error_of(status);
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    tn_arrow_result *self = stream->private_data;
    tn_monitor_enter(&self->monitor);
    const bool has_failed = !self->is_running && self->status != TN_OK;
    tn_monitor_leave(&self->monitor);
    return has_failed ? tn_job_error(self->job) : NULL;
}

static void release(struct ArrowArrayStream *stream) {
    tn_arrow_result *self = stream->private_data;
    stream->release = NULL;
    tn_monitor_enter(&self->monitor);
    self->is_released = true;
    if (self->is_running)
        tn_job_cancel(self->job);
    while (self->count) {
        struct ArrowArray batch = dequeue(self);
        batch.release(&batch);
    }
    let_go(self);
}

/* ---- The program's side ---- */

static void pass_progress(tn_job *job, const tn_job_progress *progress, void *result) {
    tn_arrow_result *self = result;
    pthread_mutex_lock(&self->callbacks_lock);
    if (self->callbacks.progress)
        self->callbacks.progress(job, progress, self->callbacks.argument);
    pthread_mutex_unlock(&self->callbacks_lock);
}

static void pass_notice(const char *message, void *result) {
    tn_arrow_result *self = result;
    pthread_mutex_lock(&self->callbacks_lock);
    if (self->callbacks.notice)
        self->callbacks.notice(message, self->callbacks.argument);
    pthread_mutex_unlock(&self->callbacks_lock);
}

static tn_status make_result(tn_job *job, struct ArrowArrayStream *stream) {
    if (!stream || job->arrow_result || job->has_started)
        return tn_invalid(&job->cx,
                          "a job takes one Arrow output, which is not NULL, before it runs");
    *stream = (struct ArrowArrayStream){0};
    tn_arrow_streams *streams;
    tn_arrow_result *self;
    TN_TRY(tn_arrow_streams_mount(&job->arena, &streams));
    TN_NEW(self, &job->arena, 1);
    *self = (tn_arrow_result){{.put = put},
                              job,
                              stream,
                              .callbacks_lock = PTHREAD_MUTEX_INITIALIZER,
                              .callbacks = job->settings,
                              .arena = tn_arena_child(&job->arena),
                              .holders = 1};
    tn_monitor_init(&self->monitor, &job->cx);
    job->settings.progress = job->settings.progress ? pass_progress : NULL;
    job->settings.notice = pass_notice;
    job->settings.argument = self;
    job->arrow_result = self;
    streams->sink = &self->sink;
    return tn_check(&job->cx);
}

void tn_job_set_arrow_output(tn_job *job, struct ArrowArrayStream *stream) {
    if (job)
        (void)!make_result(job, stream);
}

void tn_job_give_durations(tn_job *job) {
    if (job && job->arrow_result && !job->has_started)
        job->arrow_result->sink.wants_durations = true;
    else if (job)
        tn_record_failure(&job->cx, TN_INVALID,
                          "tn_job_give_durations needs an Arrow output that has not started");
}

tn_status tn_arrow_result_start(tn_job *job, tn_job_work *work, const void *subject) {
    tn_arrow_result *self = job->arrow_result;
    self->work = work;
    self->subject = subject;
    tn_monitor_enter(&self->monitor);
    pthread_t thread;
    const int error = tn_thread_start(&thread, run_job, self);
    if (error) {
        self->status = tn_fail(&job->cx, "cannot start a thread: %s", tn_show_errno(error).text);
    } else {
        pthread_detach(thread);
        self->is_running = true;
        self->holders++;
    }
    while (self->is_running && !self->is_planned)
        await_change(self);
    const tn_status status = self->is_planned ? TN_OK : self->status;
    if (status == TN_OK) {
        self->holders++;
        *self->stream =
            (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, self};
    }
    tn_monitor_leave(&self->monitor);
    return status;
}

bool tn_job_await_batch(tn_job *job, double seconds) {
    tn_arrow_result *self = job ? job->arrow_result : NULL;
    if (!self)
        return true;
    enum { NS = 1000 * 1000 * 1000, MOST_SECONDS = 1000 * 1000 };
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    const int64_t ns = until.tv_nsec + (int64_t)(NS * (seconds > MOST_SECONDS ? MOST_SECONDS
                                                       : seconds > 0          ? seconds
                                                                              : 0));
    until = (struct timespec){until.tv_sec + ns / NS, ns % NS};
    tn_monitor_enter(&self->monitor);
    for (int error = 0; !error && self->is_running && !self->count;)
        error = pthread_cond_clockwait(&self->monitor.changed, &self->monitor.lock, CLOCK_MONOTONIC,
                                       &until);
    const bool is_ready = !self->is_running || self->count;
    tn_monitor_leave(&self->monitor);
    return is_ready;
}

tn_status tn_job_finish(tn_job *job) {
    if (!job)
        return TN_FAILED;
    tn_arrow_result *self = job->arrow_result;
    if (self) {
        tn_monitor_enter(&self->monitor);
        while (self->is_running)
            await_change(self);
        tn_monitor_leave(&self->monitor);
    }
    return job->has_succeeded ? TN_OK : tn_check(&job->cx);
}

bool tn_arrow_result_adopt_job(tn_job *job) {
    tn_arrow_result *self = job->arrow_result;
    if (!self)
        return false;
    pthread_mutex_lock(&self->callbacks_lock);
    self->callbacks = (tn_settings){0};
    pthread_mutex_unlock(&self->callbacks_lock);
    tn_monitor_enter(&self->monitor);
    while (self->is_running && self->is_released)
        await_change(self);
    const bool is_needed = --self->holders;
    tn_monitor_leave(&self->monitor);
    return is_needed;
}
