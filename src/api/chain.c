/* The start and end of tasks, and how their failures are reported. */
#include <stdarg.h>
#include <stdio.h>

#include "api/task.h"

enum { STATE_ALIGNMENT = 64 };

static tn_status clean_up(tn_task *task) {
    bool is_due = task->is_set_up && task->callbacks.cleanup;
    task->is_set_up = false;
    return is_due ? tn_task_settle(task, task->callbacks.cleanup(task)) : TN_OK;
}

/* First to last, so that what one emits as it ends finds the next still there. */
static tn_status clean_up_all(tn_chain *chain) {
    chain->origin = 0;
    chain->key = NULL;
    for (tn_task *task = chain->tasks; task; task = task->next)
        clean_up(task);
    return tn_check(chain->arena->cx);
}

static void release_chain(void *chain) {
    clean_up_all(chain);
}

static tn_status init_task(tn_task *task, tn_chain *chain, size_t link) {
    tn_arena *arena = chain->arena;
    task->cx = arena->cx;
    task->chain = chain;
    task->callbacks = chain->def->links[link];
    task->next = link + 1 < chain->def->count ? task + 1 : NULL;
    if (!task->next && chain->collector) {
        const tn_job *job = tn_task_job(task);
        tn_end_point end = chain->collector->end_point;
        task->is_typed =
            (end == TN_TO_SORT && job->has_typed_shuffle) || (end == TN_TO_OUTPUT && job->writer);
    }
    size_t state_size = tn_min(task->callbacks.state_size, SIZE_MAX / 2);
    char *room = tn_arena_alloc(arena, state_size + STATE_ALIGNMENT);
    if (!room)
        return TN_FAILED;
    task->state = room + (-(uintptr_t)room & (STATE_ALIGNMENT - 1));
    task->scratch = tn_arena_child(arena);
    return task->scratch ? tn_buffer_init_in(&task->text, arena) : TN_FAILED;
}

tn_status tn_chain_init(tn_chain *chain, tn_arena *arena) {
    chain->arena = arena;
    chain->counters.arena = tn_arena_child(arena);
    if (!chain->counters.arena)
        return TN_FAILED;
    TN_NEW(chain->tasks, arena, chain->def->count);
    for (size_t link = 0; link < chain->def->count; link++)
        TN_TRY(init_task(&chain->tasks[link], chain, link));
    return tn_arena_defer(arena, release_chain, chain);
}

tn_status tn_chain_begin(tn_chain *chain) {
    if (chain->collector && chain->collector->begin)
        TN_TRY(chain->collector->begin(chain->collector));
    for (size_t link = chain->def->count; link--;) {
        tn_task *task = &chain->tasks[link];
        memset(task->state, 0, task->callbacks.state_size);
        tn_status status = task->callbacks.setup ? task->callbacks.setup(task) : TN_OK;
        task->is_set_up = status == TN_OK;
        TN_TRY(tn_task_settle(task, status));
    }
    return TN_OK;
}

tn_status tn_chain_end(tn_chain *chain) {
    TN_TRY(clean_up_all(chain));
    if (chain->collector && chain->collector->end)
        TN_TRY(chain->collector->end(chain->collector));
    return tn_counters_hand_in(&chain->counters, chain->execution->job);
}

static void record_failure(tn_task *task, tn_status status, const char *message) {
    const tn_chain *chain = task->chain;
    if (chain->origin)
        tn_record_failure(task->cx, status, "%s: %s",
                          tn_dataset_show_origin(tn_chain_dataset(chain), chain->origin).text,
                          message);
    else if (chain->key)
        tn_record_failure(task->cx, status, "key %s: %s", tn_show(*chain->key).text, message);
    else if (chain->input)
        tn_record_failure(task->cx, status, "%s: %s", chain->input->path, message);
    else
        tn_record_failure(task->cx, status, "%s", message);
}

tn_status tn_error(tn_task *task, const char *format, ...) {
    char message[TN_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    record_failure(task, TN_FAILED, message);
    return TN_FAILED;
}

tn_status tn_task_blame(tn_task *task, tn_status status) {
    bool is_known = status == TN_INVALID || status == TN_CANCELLED || status == TN_CLOSED;
    record_failure(task, is_known ? status : TN_FAILED, "a callback failed, and gave no message");
    return tn_check(task->cx);
}
