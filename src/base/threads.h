/* Threads, and waits that end when any thread of the run fails. */
#pragma once

#include "base/arena.h"

/* Gives 0 or an errno. The thread takes no signals: they must end the main thread's waits. */
int tn_thread_start(pthread_t *id, void *(*work)(void *), void *argument);

/* Runs `work(argument, index)` for each index below `count`, all at once, the first on the calling
 * thread. Returns the run's status when all have ended. */
TN_MUST_USE tn_status tn_threads_run(tn_context *cx, size_t count,
                                     tn_status (*work)(void *argument, size_t index),
                                     void *argument);

/* Takes a lock whose holder may be waiting for another process, such as a pipe's writer. Fails,
 * without the lock, if the run is cancelled first. */
TN_MUST_USE tn_status tn_lock_unless_cancelled(tn_context *cx, pthread_mutex_t *lock);

/* A lock, and a way to wait for what it guards to change. */
typedef struct tn_monitor {
    tn_context *cx;
    pthread_mutex_t lock;
    pthread_cond_t changed;
} tn_monitor;

void tn_monitor_init(tn_monitor *monitor, tn_context *cx);
void tn_monitor_enter(tn_monitor *monitor);
void tn_monitor_leave(tn_monitor *monitor);

/* Leaves, and wakes all who wait. */
void tn_monitor_announce(tn_monitor *monitor);

/* Call inside the monitor, in a loop. Gives the run's status, and is inside again either way. */
TN_MUST_USE tn_status tn_monitor_wait(tn_monitor *monitor);

/* Lets numbered pieces of work through one at a time, in order from 0. */
typedef struct tn_turnstile {
    tn_monitor monitor;
    _Atomic uint64_t turn;
    struct tn_waiter *waiters; /* each is woken alone, when its turn has come */
} tn_turnstile;

void tn_turnstile_init(tn_turnstile *turnstile, tn_context *cx);
TN_MUST_USE tn_status tn_turnstile_await(tn_turnstile *turnstile, uint64_t number);
void tn_turnstile_pass(tn_turnstile *turnstile);
