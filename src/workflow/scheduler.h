/* Runs pieces of work side by side, within the threads and the memory of a run. A pipeline and an
 * Oozie workflow each say what is due next; the scheduler decides when it starts, and with what. */
#pragma once

#include "base/arena.h"
#include "base/threads.h"

typedef enum {
    TN_ACTIVITY_WAITING,
    TN_ACTIVITY_DUE,
    TN_ACTIVITY_RUNNING,
    TN_ACTIVITY_ENDED
} tn_activity_progress;

/* Its owner sets the first four, and may move `progress` on until the work starts. */
typedef struct tn_activity {
    const char *name;
    uint64_t input_size;           /* 0 if it is not known */
    tn_activity_progress progress; /* it starts some time after it is due */
    bool is_command;               /* it takes one thread, and its memory is its own */

    bool has_ended; /* guarded by the monitor */
    size_t threads, memory;
    tn_context *cx; /* from its start until `end` returns */
    pthread_t thread;
    struct tn_scheduler *scheduler;
    struct tn_activity *next;
} tn_activity;

/* Its owner sets the callbacks and `threads`, and leaves the rest zero. All callbacks but `execute`
 * are made on the thread that called tn_scheduler_run. If one fails, no more work starts. */
typedef struct tn_scheduler {
    /* Adds the work that has become ready. Called first, and after each end. */
    tn_status (*advance)(struct tn_scheduler *scheduler);
    tn_status (*begin)(struct tn_scheduler *scheduler, tn_activity *work);
    /* On the work's own thread, with an arena of the work's context. */
    tn_status (*execute)(struct tn_scheduler *scheduler, tn_activity *work, tn_arena *arena);
    /* Follows every `begin`. `cx` holds the failure if there is one: it is the work's context, or
     * the run's if the work could not start. */
    tn_status (*end)(struct tn_scheduler *scheduler, tn_activity *work,
                     const tn_context *failed_cx);
    size_t threads; /* 0: one for each core */
    bool is_halted; /* once the owner sets this, no more work starts */

    tn_context *cx;
    tn_activity *first, *last;
    size_t free_threads, free_memory, running, running_queries;
    tn_monitor monitor;
} tn_scheduler;

/* Work that is due together starts in the order in which it was added. */
void tn_scheduler_add(tn_scheduler *scheduler, tn_activity *work);

/* Returns when nothing runs and nothing more can start. */
TN_MUST_USE tn_status tn_scheduler_run(tn_scheduler *scheduler, tn_context *cx);

/* Halts, and cancels the work under way. */
void tn_scheduler_cancel(tn_scheduler *scheduler);
