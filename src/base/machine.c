#include "base/machine.h"

#include <linux/magic.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/context.h"

static tn_cgroup_limits limits;

static void read_limits(void) {
    limits = tn_cgroup_read("");
}

/* They take a dozen files to find, so a process finds them once. */
static tn_cgroup_limits cgroup_limits(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_limits);
    return limits;
}

size_t tn_machine_cores(void) {
    cpu_set_t usable;
    long cores = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable)
                                                                   : sysconf(_SC_NPROCESSORS_ONLN);
    return tn_clamp((size_t)cores, 1, cgroup_limits().cores);
}

size_t tn_machine_memory(void) {
    size_t ram = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return tn_min(ram, cgroup_limits().memory);
}

size_t tn_machine_descriptors(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : SIZE_MAX;
}

static bool is_in_memory(const char *folder) {
    struct statfs about;
    return statfs(folder, &about) == 0 &&
           (about.f_type == TMPFS_MAGIC || about.f_type == RAMFS_MAGIC);
}

const char *tn_machine_prefer_disk(const char *usual, const char *other) {
    return is_in_memory(usual) && !is_in_memory(other) && access(other, W_OK | X_OK) == 0 ? other
                                                                                          : usual;
}

const char *tn_machine_temp_dir(const char *chosen) {
    const char *folder = chosen ? chosen : getenv("TMPDIR");
    return folder && *folder ? folder : tn_machine_prefer_disk("/tmp", "/var/tmp");
}

double tn_machine_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
