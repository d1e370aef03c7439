/* /proc/self/cgroup names the process's group in each hierarchy, and /proc/self/mountinfo says
 * which part of a hierarchy is mounted where. A container often sees only its own group, as the
 * root. */
#include "base/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/context.h"

typedef size_t limit_reader(const char *folder);

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    bool fits = (size_t)snprintf(path, sizeof path, "%s/%s", folder, name) < sizeof path;
    return fits ? fopen(path, "re") : NULL;
}

/* The number at a position in a file's first line. `max`, -1 and a missing file give SIZE_MAX. */
static size_t read_number(const char *folder, const char *name, size_t position) {
    char line[64], *rest = NULL;
    FILE *file = open_in(folder, name);
    if (file) {
        rest = fgets(line, sizeof line, file);
        fclose(file);
    }
    long long number = 0;
    for (size_t i = 0; rest && i <= position; i++)
        number = strtoll(rest, &rest, 10);
    return number > 0 ? (size_t)number : SIZE_MAX;
}

static size_t cores_of_quota(size_t quota, size_t period) {
    return quota == SIZE_MAX || period == SIZE_MAX ? SIZE_MAX : (quota + period - 1) / period;
}

static size_t cores_1(const char *folder) {
    return cores_of_quota(read_number(folder, "cpu.cfs_quota_us", 0),
                          read_number(folder, "cpu.cfs_period_us", 0));
}

static size_t cores_2(const char *folder) {
    return cores_of_quota(read_number(folder, "cpu.max", 0), read_number(folder, "cpu.max", 1));
}

static size_t memory_1(const char *folder) {
    return read_number(folder, "memory.limit_in_bytes", 0);
}

/* Past memory.high a process is not killed, but is throttled almost to a stop. */
static size_t memory_2(const char *folder) {
    return tn_min(read_number(folder, "memory.max", 0), read_number(folder, "memory.high", 0));
}

static bool lists(const char *list, const char *wanted) {
    for (const char *item = list;; item++) {
        const size_t size = strcspn(item, ",:\n");
        if (size == strlen(wanted) && strncmp(item, wanted, size) == 0)
            return true;
        if (*(item += size) != ',')
            return false;
    }
}

/* Where a limit may be set. Version 2 has no controllers in its lines. */
typedef struct {
    const char *controller;
    limit_reader *read_limit;
    size_t *limit;
    char *group; /* of this process, or NULL */
} hierarchy;

/* A line is NUMBER:CONTROLLERS:GROUP. */
static void note_group(const char *line, hierarchy *own) {
    const char *controllers = strchr(line, ':');
    const char *group = controllers ? strchr(++controllers, ':') : NULL;
    if (group && !own->group && lists(controllers, own->controller))
        own->group = strndup(group + 1, strcspn(group + 1, "\n"));
}

/* A line is ID PARENT DEVICE TOP MOUNT-POINT ... - TYPE SOURCE OPTIONS. Lowers the limit to those
 * of the groups that this mount shows. */
static void note_mount(const char *root, const char *line, const hierarchy *own) {
    const char *type = strstr(line, *own->controller ? " - cgroup " : " - cgroup2 ");
    if (!type || !own->group ||
        (*own->controller && !lists(strrchr(type, ' ') + 1, own->controller)))
        return;
    char top[PATH_MAX], point[PATH_MAX], folder[PATH_MAX];
    if (sscanf(line, "%*s %*s %*s %4095s %4095s", top, point) != 2)
        return;
    const size_t hidden = strcmp(top, "/") != 0 ? strlen(top) : 0;
    const char *group = own->group;
    if (strncmp(group, top, hidden) != 0 || (group[hidden] && group[hidden] != '/'))
        return;
    const char *below = strcmp(group + hidden, "/") != 0 ? group + hidden : "";
    if ((size_t)snprintf(folder, sizeof folder, "%s%s%s", root, point, below) >= sizeof folder)
        return;
    const char *base = folder + strlen(root) + strlen(point);
    for (char *end = strchr(base, '\0'); end && end >= base; end = strrchr(folder, '/')) {
        *end = '\0';
        *own->limit = tn_min(*own->limit, own->read_limit(folder));
    }
}

tn_cgroup_limits tn_cgroup_read(const char *root) {
    tn_cgroup_limits limits = {SIZE_MAX, SIZE_MAX};
    hierarchy all[] = {{"memory", memory_1, &limits.memory, NULL},
                       {"", memory_2, &limits.memory, NULL},
                       {"cpu", cores_1, &limits.cores, NULL},
                       {"", cores_2, &limits.cores, NULL}};
    char line[PATH_MAX];
    FILE *groups = open_in(root, "proc/self/cgroup"),
         *mounts = open_in(root, "proc/self/mountinfo");
    while (groups && fgets(line, sizeof line, groups))
        for (size_t i = 0; i < TN_COUNT(all); i++)
            note_group(line, &all[i]);
    while (mounts && fgets(line, sizeof line, mounts))
        for (size_t i = 0; i < TN_COUNT(all); i++)
            note_mount(root, line, &all[i]);
    for (size_t i = 0; i < TN_COUNT(all); i++)
        free(all[i].group);
    if (groups)
        fclose(groups);
    if (mounts)
        fclose(mounts);
    return limits;
}
