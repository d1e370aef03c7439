/* The progress bar. It appears only on a terminal, and only once work has proved long. */
#pragma once

#include "base/threads.h"
#include "cli/console.h"
#include "plan/plan.h"

/* Called from the bar's own thread, several times a second. */
typedef tn_plan_progress tn_progress_measure(const void *subject);

typedef struct tn_progress {
    tn_console *console;
    tn_progress_measure *measure;
    const void *subject;
    pthread_t thread;
    tn_monitor monitor;
    bool is_running;
} tn_progress;

/* The subject must last until the bar is stopped, which it must be. */
void tn_progress_start(tn_progress *progress, tn_context *cx, tn_console *console,
                       tn_progress_measure *measure, const void *subject);
void tn_progress_stop(tn_progress *progress);

tn_shown tn_show_seconds(double seconds); /* 0.42 s, 3 min 05 s */
