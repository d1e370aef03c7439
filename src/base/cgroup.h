/* The limits that Linux's control groups, of version 1 or 2, put on this process. */
#pragma once

#include <stddef.h>

/* Each is the tightest from the process's own group upwards, or SIZE_MAX. */
typedef struct tn_cgroup_limits {
    size_t memory, cores;
} tn_cgroup_limits;

/* /proc and the mounts are looked for under `root`, which is "" outside tests. */
tn_cgroup_limits tn_cgroup_read(const char *root);
