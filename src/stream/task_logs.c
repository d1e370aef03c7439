#include "stream/task_logs.h"

#include <poll.h>

#include "base/bytes.h"
#include "cluster/launcher.h"
#include "io/child.h"

#define ASKING_SECONDS 30.0

/* Logs are aggregated some seconds after a job has ended. */
enum { MOST_TRIES = 5, PAUSE_MS = 1500, SHOWN_LINES = 10 };

typedef struct {
    tn_shown lines[SHOWN_LINES];
    size_t count;
} excerpt;

typedef struct {
    excerpt current, best;
    tn_shown container, best_container;
    bool is_in_log, is_master, has_logs, is_disabled;
} log_reader;

static bool holds(tn_bytes line, const char *text) {
    return memmem(line.data, line.size, text, strlen(text));
}

static bool starts(tn_bytes line, const char *text) {
    return tn_bytes_start_with(line, tn_bytes_of(text));
}

/* The task's JVM writes to the same log. */
static bool is_from_java(tn_bytes line) {
    return starts(line, "log4j:") || starts(line, "SLF4J") || starts(line, "\tat ") ||
           starts(line, "WARNING: ") || starts(line, "Picked up ") || starts(line, "java.");
}

/* The failing task is the last to be tried, and so has the highest container number. The first
 * container of each attempt at the job is its master. */
static tn_status hear(void *owner, tn_bytes line, bool *is_report) {
    log_reader *reader = owner;
    *is_report = true;
    if (reader->is_in_log && starts(line, "End of LogType:")) {
        reader->is_in_log = false;
        if (reader->current.count && !reader->is_master &&
            strcmp(reader->container.text, reader->best_container.text) > 0) {
            reader->best = reader->current;
            reader->best_container = reader->container;
        }
    } else if (reader->is_in_log) {
        if (line.size && !is_from_java(line))
            reader->current.lines[reader->current.count++ % SHOWN_LINES] = tn_show_bare(line);
    } else if (starts(line, "Container: ")) {
        reader->container = tn_show_bare(line);
        reader->is_master = holds(line, "_000001 ");
    } else {
        reader->is_in_log = starts(line, "LogContents:");
        reader->current.count = 0;
        reader->has_logs |= starts(line, "LogAggregationType: AGGREGATED");
        reader->is_disabled |= holds(line, "aggregation") && holds(line, "disabled");
    }
    return TN_OK;
}

static tn_status ask(tn_arena *arena, const char *application, log_reader *reader) {
    const char *yarn;
    tn_context cx; /* of its own, since a missing launcher is not a failure */
    tn_arena scratch;
    tn_context_init(&cx, TN_MIB);
    tn_arena_init(&scratch, &cx);
    const bool is_found = tn_find_launcher(&scratch, TN_HADOOP, "yarn", &yarn) == TN_OK;
    yarn = is_found ? tn_arena_copy(arena, tn_bytes_of(yarn)) : NULL;
    tn_arena_release(&scratch);
    tn_context_release(&cx);

    char *argv[] = {(char *)yarn, "logs",   "-applicationId", (char *)application,
                    "-log_files", "stderr", "-size",          "-8192",
                    NULL};
    const tn_child child = {
        .argv = argv, .time_limit = ASKING_SECONDS, .owner = reader, .hear = hear};
    tn_child_result result = {0};
    for (size_t tries = 0; yarn && tries < MOST_TRIES && !reader->has_logs &&
                           !reader->is_disabled && !result.timed_out;
         tries++) {
        poll(NULL, 0, tries ? PAUSE_MS : 0);
        TN_TRY(tn_child_run(arena->cx, &child, &result));
    }
    return tn_check(arena->cx);
}

tn_status tn_task_logs_fetch(tn_arena *arena, const char *job, const char **text) {
    const char *application = tn_arena_printf(arena, "application%s", job + strlen("job"));
    log_reader *reader;
    TN_NEW(reader, arena, 1);
    TN_TRY(application ? ask(arena, application, reader) : TN_FAILED);
    const excerpt *best = &reader->best;
    *text = best->count
                ? ", as a task failed. Its standard error ends:"
                : tn_arena_printf(arena,
                                  ", as a task failed. `yarn logs -applicationId %s` gave no "
                                  "standard error of it; see the task's page on the cluster",
                                  application);
    for (size_t i = best->count - tn_min(best->count, SHOWN_LINES); *text && i < best->count; i++)
        *text = tn_arena_printf(arena, "%s\n  | %s", *text, best->lines[i % SHOWN_LINES].text);
    return tn_check(arena->cx);
}
