#include "base/machine.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/context.h"

#define CGROUPS "/sys/fs/cgroup"

/* A limit file holds "max", an amount, or an amount and the period that it is for. */
static size_t read_limit(const char *folder, const char *name) {
    char path[PATH_MAX + 64], line[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return SIZE_MAX;
    char *rest = fgets(line, sizeof line, file);
    fclose(file);
    size_t amount = rest ? strtoull(line, &rest, 10) : 0;
    size_t period = amount ? strtoull(rest, NULL, 10) : 0;
    return !amount ? SIZE_MAX : period ? (amount + period - 1) / period : amount;
}

/* The tightest limit from this process's cgroup up to the root. */
static size_t cgroup_limit(const char *name) {
    char folder[PATH_MAX + sizeof CGROUPS] = CGROUPS, line[PATH_MAX];
    FILE *groups = fopen("/proc/self/cgroup", "re");
    while (groups && fgets(line, sizeof line, groups))
        if (strncmp(line, "0::", 3) == 0)
            snprintf(folder, sizeof folder, CGROUPS "%.*s", (int)strcspn(line + 3, "\n"), line + 3);
    if (groups)
        fclose(groups);
    size_t limit = SIZE_MAX;
    for (; strlen(folder) >= strlen(CGROUPS); *strrchr(folder, '/') = '\0')
        limit = tn_min(limit, read_limit(folder, name));
    return limit;
}

size_t tn_machine_cores(void) {
    cpu_set_t usable;
    long cores = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable)
                                                                   : sysconf(_SC_NPROCESSORS_ONLN);
    return tn_clamp((size_t)cores, 1, cgroup_limit("cpu.max"));
}

size_t tn_machine_memory(void) {
    size_t ram = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t version_1 = read_limit(CGROUPS "/memory", "memory.limit_in_bytes");
    return tn_min(ram, tn_min(cgroup_limit("memory.max"), version_1));
}

size_t tn_machine_descriptors(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : SIZE_MAX;
}

const char *tn_machine_temp_dir(const char *chosen) {
    const char *folder = chosen ? chosen : getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

double tn_machine_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
