/* What a task's programs are told about it. */
#include <inttypes.h>
#include <unistd.h>

#include "stream/task.h"
#include "stream/uri.h"

static tn_status describe_split(const tn_split *split, tn_conf *task) {
    tn_arena *arena = task->arena;
    TN_TRY(tn_conf_set(task, "mapreduce.map.input.file", tn_uri_of_path(arena, split->path)));
    TN_TRY(tn_conf_set(task, "mapreduce.map.input.start",
                       tn_arena_printf(arena, "%" PRIu64, split->start)));
    return tn_conf_set(task, "mapreduce.map.input.length",
                       tn_arena_printf(arena, "%" PRIu64, split->length));
}

static tn_status describe_task(const tn_attempt *attempt, tn_conf *task) {
    tn_arena *arena = attempt->arena;
    const char *id = tn_arena_printf(arena, "%s_%c_%06zu", attempt->job->id,
                                     attempt->split ? 'm' : 'r', attempt->task);
    TN_TRY(tn_check(arena->cx));
    TN_TRY(tn_conf_set(task, "mapreduce.task.id", tn_arena_printf(arena, "task_%s", id)));
    TN_TRY(tn_conf_set(task, "mapreduce.task.attempt.id",
                       tn_arena_printf(arena, "attempt_%s_%zu", id, attempt->number)));
    TN_TRY(tn_conf_set(task, "mapreduce.task.partition",
                       tn_arena_printf(arena, "%zu", attempt->task)));
    TN_TRY(tn_conf_set(task, "mapreduce.task.ismap", attempt->split ? "true" : "false"));
    return attempt->split ? describe_split(attempt->split, task) : TN_OK;
}

/* Passes over an entry that is not NAME=VALUE, as Hadoop does. */
static tn_status add_entries(tn_conf *variables, char *const *entries) {
    for (; *entries; entries++)
        if (**entries != '=' && strchr(*entries, '='))
            TN_TRY(tn_conf_assign(variables, "a variable", *entries));
    return TN_OK;
}

/* Each source outweighs those before it. */
static tn_status gather_variables(const tn_attempt *attempt, const tn_conf *task,
                                  tn_conf *variables) {
    const tn_stream_job *job = attempt->job;
    char **entries;
    TN_TRY(add_entries(variables, environ));
    if (attempt->folder)
        TN_TRY(tn_conf_set(variables, "PWD", attempt->folder));
    TN_TRY(tn_split_list(attempt->arena,
                         (attempt->split ? &job->spec.map : &job->spec.reduce)->variables,
                         &entries));
    TN_TRY(add_entries(variables, entries));
    TN_TRY(tn_conf_export(&job->conf, variables));
    TN_TRY(tn_conf_export(task, variables));
    const tn_conf *given = &job->request->variables;
    for (size_t i = 0; i < given->count; i++)
        TN_TRY(tn_conf_set(variables, given->items[i].name, given->items[i].value));
    return TN_OK;
}

tn_status tn_attempt_prepare(tn_attempt *attempt) {
    tn_arena *arena = attempt->arena;
    tn_conf task = {.arena = arena}, variables = {.arena = arena};
    TN_TRY(describe_task(attempt, &task));
    TN_TRY(tn_shipment_make_folder(&attempt->job->shipment, arena,
                                   tn_conf_text(&task, "mapreduce.task.attempt.id", NULL),
                                   &attempt->folder));
    TN_TRY(gather_variables(attempt, &task, &variables));
    TN_NEW(attempt->environment, arena, variables.count + 1);
    for (size_t i = 0; i < variables.count; i++)
        attempt->environment[i] =
            tn_arena_printf(arena, "%s=%s", variables.items[i].name, variables.items[i].value);
    return tn_check(arena->cx);
}
