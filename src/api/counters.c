#include "api/job.h"

/* The place of the first counter whose name is not before this one. */
static size_t place_of(const tn_counters *counters, const char *name, bool *is_there) {
    size_t low = 0, high = counters->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = strcmp(counters->items[middle].name, name);
        if ((*is_there = order == 0))
            return middle;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *is_there = false;
    return low;
}

static tn_status insert(tn_counters *counters, size_t place, const char *name) {
    tn_counter fresh = {.name = tn_arena_copy(counters->arena, tn_bytes_of(name))};
    if (!fresh.name)
        return TN_FAILED;
    TN_APPEND(counters->arena, counters->items, counters->count, fresh);
    tn_counter *at = &counters->items[place];
    memmove(at + 1, at, (counters->count - 1 - place) * sizeof *at);
    *at = fresh;
    return TN_OK;
}

tn_status tn_counters_add(tn_counters *counters, const char *name, int64_t amount) {
    bool is_there;
    size_t place = place_of(counters, name, &is_there);
    if (!is_there)
        TN_TRY(insert(counters, place, name));
    int64_t *value = &counters->items[place].value;
    if (__builtin_add_overflow(*value, amount, value))
        return tn_fail(counters->arena->cx, "the counter %s does not fit in 64 bits",
                       tn_show(tn_bytes_of(name)).text);
    return TN_OK;
}

tn_status tn_counters_hand_in(tn_counters *counters, tn_job *job) {
    if (!counters->count)
        return TN_OK;
    tn_status status = TN_OK;
    pthread_mutex_lock(&job->counters_lock);
    for (size_t i = 0; i < counters->count && status == TN_OK; i++)
        status = tn_counters_add(&job->counters, counters->items[i].name, counters->items[i].value);
    pthread_mutex_unlock(&job->counters_lock);
    tn_arena_reset(counters->arena);
    *counters = (tn_counters){.arena = counters->arena};
    return status;
}

int64_t tn_job_counter(tn_job *job, const char *name) {
    if (!job)
        return 0;
    bool is_there;
    pthread_mutex_lock(&job->counters_lock);
    size_t place = place_of(&job->counters, name, &is_there);
    int64_t value = is_there ? job->counters.items[place].value : 0;
    pthread_mutex_unlock(&job->counters_lock);
    return value;
}

const char *tn_job_counter_name(tn_job *job, size_t index) {
    if (!job)
        return NULL;
    pthread_mutex_lock(&job->counters_lock);
    const char *name = index < job->counters.count ? job->counters.items[index].name : NULL;
    pthread_mutex_unlock(&job->counters_lock);
    return name;
}
