/* A program, and all that it starts, supervised so that none of it outlives this process. */
#pragma once

#include <sys/types.h>

#include "io/child.h"

typedef struct tn_process_group {
    pid_t warden, program; /* 0 if not started */
    int lifeline[2];
} tn_process_group;

/* `streams` become the program's standard input, output and error. Gives 0 or an errno. The group
 * must be ended either way. */
int tn_process_group_start(tn_process_group *group, const tn_child *child, const int streams[3]);

/* Whether the program has ended. If so, sets the result's `exit_status` and `ending`. */
bool tn_process_group_poll(const tn_process_group *group, tn_child_result *result);

/* Whether a process that the program started still runs in it. */
bool tn_process_group_is_busy(const tn_process_group *group);

/* Kills whatever still runs. */
void tn_process_group_end(tn_process_group *group);

/* Starts a program that has no warden. It joins the group of `leader`, or leads a new one if that
 * is 0. A stream of -1 is /dev/null. Gives 0 or an errno. */
int tn_process_spawn(const tn_child *child, const int streams[3], pid_t leader, pid_t *pid);
