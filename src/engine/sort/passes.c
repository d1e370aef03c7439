/* Merges tapes into fewer. Only neighbours are merged, which keeps records that tie in order. */
#include "base/threads.h"
#include "engine/sort/state.h"

enum { RECORDS_PER_CHECK = 4096 };

typedef struct {
    tn_tape *first; /* and the result */
    size_t count;
} group;

typedef struct {
    tn_sorter *sorter;
    size_t first_lane;
    group *groups;
    size_t group_count;
    _Atomic size_t claimed;
} pass;

size_t tn_tapes_merge_size(const tn_tape *tapes, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += tn_merge_share(&tapes[i]);
    return size;
}

static tn_status copy_merged(tn_sorter *sorter, tn_arena *arena, const tn_tape *tapes, size_t count,
                             tn_tape_writer *writer) {
    tn_merge merge;
    TN_TRY(tn_merge_init(&merge, arena, tapes, count, sorter->run->spill, &sorter->collation,
                         TN_TAPE_CONSUME));
    tn_merge_start(&merge);
    for (size_t copied = 0;; copied++) {
        const tn_stored *record;
        TN_TRY(tn_merge_next(&merge, &record));
        if (!record)
            return TN_OK;
        TN_TRY(tn_tape_writer_add(writer, record));
        if (copied % RECORDS_PER_CHECK == 0)
            TN_TRY(tn_check(arena->cx));
    }
}

tn_status tn_tapes_merge(tn_sorter *sorter, size_t lane, const tn_tape *tapes, size_t count,
                         tn_tape *merged) {
    tn_run *run = sorter->run;
    tn_tape_writer writer = {
        .spill = run->spill, .lane = lane, .block_size = sorter->disk_block_size};
    tn_tape_writer_init(&writer, run->cx);
    tn_arena arena;
    tn_arena_init(&arena, run->cx);

    bool is_giant = tn_tapes_merge_size(tapes, count) > sorter->share;
    if (is_giant)
        pthread_mutex_lock(&sorter->giant_lock);
    tn_status status = copy_merged(sorter, &arena, tapes, count, &writer);
    tn_arena_release(&arena);
    if (is_giant)
        pthread_mutex_unlock(&sorter->giant_lock);

    if (status == TN_OK)
        status = tn_tape_writer_finish(&writer, merged);
    tn_tape_writer_release(&writer);
    return status;
}

static tn_status merge_groups(void *argument, size_t thread) {
    pass *p = argument;
    for (size_t i; (i = atomic_fetch_add(&p->claimed, 1)) < p->group_count;) {
        group g = p->groups[i];
        if (g.count > 1)
            TN_TRY(tn_tapes_merge(p->sorter, p->first_lane + thread, g.first, g.count, g.first));
    }
    return TN_OK;
}

/* Groups no more tapes than it takes to save `excess` bytes, and gives every thread some. */
static void plan_pass(pass *p, tn_tape *tapes, size_t count, size_t excess, size_t threads) {
    size_t saved = 0;
    for (size_t start = 0, end; start < count; start = end) {
        size_t size = tn_merge_share(&tapes[start]), largest = size;
        for (end = start + 1; end < count && saved < excess; end++) {
            size_t more = tn_merge_share(&tapes[end]);
            bool is_full = size + more > p->sorter->share || end - start == TN_MOST_MERGED;
            if (end > start + 1 && (is_full || size - largest > excess / threads))
                break;
            size += more;
            largest = tn_max(largest, more);
        }
        saved += size - largest;
        p->groups[p->group_count++] = (group){&tapes[start], end - start};
    }
}

tn_status tn_tapes_shrink(tn_sorter *sorter, tn_tape *tapes, size_t *count, size_t memory,
                          size_t first_lane, size_t threads) {
    tn_context *cx = sorter->run->cx;
    for (size_t size; *count > 1 && (size = tn_tapes_merge_size(tapes, *count)) > memory;) {
        size_t plan_size = *count * sizeof(group);
        pass p = {.sorter = sorter, .first_lane = first_lane, .groups = tn_alloc(cx, plan_size)};
        if (!p.groups)
            return TN_FAILED;
        /* A merged tape may be a level higher than its parts. */
        plan_pass(&p, tapes, *count, size - memory + 2 * threads * TN_TAPE_PAGE, threads);
        tn_status status = tn_threads_run(cx, threads, merge_groups, &p);
        for (size_t i = 0; i < p.group_count; i++)
            tapes[i] = *p.groups[i].first;
        *count = p.group_count;
        tn_free(cx, p.groups, plan_size);
        TN_TRY(status);
    }
    return TN_OK;
}
