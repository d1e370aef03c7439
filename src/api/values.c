/* Walks through a group's values, or a side input's. */
#include <sys/mman.h>
#include <xxhash.h>

#include "api/group.h"

/* A fault may map the pages around it too, as far as one page table reaches. */
#define FAULT_REACH (2 * TN_MIB)
#define MOST_MAPPED (4 * TN_MIB)

/* What lies in a tn_values's `internal`. */
typedef struct __attribute__((may_alias)) {
    const char *at, *end; /* the items in hand */
    tn_task *task;
    tn_group *group;           /* NULL for a side input */
    const tn_value_list *list; /* NULL once the items in hand are the last */
    size_t next_block;
} walk;

_Static_assert(sizeof(walk) <= sizeof((tn_values){0}.internal), "a walk must fit its room");

static walk *walk_of(tn_values *values) {
    return (walk *)values->internal;
}

tn_values tn_values_over(tn_task *task, tn_bytes key, tn_bytes items, uint64_t count) {
    tn_values values = {.count = count, .key = key};
    *walk_of(&values) = (walk){.at = items.data, .end = items.data + items.size, .task = task};
    return values;
}

tn_values tn_group_values(tn_group *group, int tag) {
    const tn_job *job = tn_task_job(group->task);
    size_t place = tn_job_find_tag(job, tag);
    tn_bytes key = tn_buffer_view(&group->first_key);
    if (place == job->tag_count) {
        tn_error(group->task, "no input has the tag %d", tag);
        return tn_values_over(group->task, key, tn_bytes_of(""), 0);
    }
    const tn_value_list *list = &group->lists[place];
    tn_bytes items = list->blocks.size ? tn_bytes_of("") : tn_buffer_view(&list->tail);
    tn_values values = tn_values_over(group->task, key, items, list->count);
    walk_of(&values)->group = group;
    walk_of(&values)->list = list->blocks.size ? list : NULL;
    return values;
}

static void note_touched(tn_group *group, const tn_block *block) {
    if (block->resident)
        return;
    size_t from = block->extent.address;
    group->touched_from = group->touched_to ? tn_min(group->touched_from, from) : from;
    group->touched_to = tn_max(group->touched_to, from + block->extent.size);
}

static void drop_touched(tn_group *group) {
    size_t from = group->touched_from & ~(FAULT_REACH - 1);
    from -= tn_min(from, FAULT_REACH);
    size_t to = tn_min(group->touched_to + FAULT_REACH, group->stored);
    madvise(group->map + from, to - from, MADV_DONTNEED);
    group->touched = group->touched_to = 0;
}

static tn_status enter_mapped(tn_group *group, tn_block *block) {
    if (block == group->entered)
        return TN_OK;
    group->entered = block;
    if (group->touched &&
        group->touched + block->extent.size > tn_min(group->memory / 4, MOST_MAPPED))
        drop_touched(group);
    note_touched(group, block);
    group->touched += block->extent.size;
    const tn_extent *extent = &block->extent;
    if (!block->is_checked &&
        XXH3_64bits(group->map + extent->address, extent->size) != extent->checksum)
        return tn_fail_corrupt(group->task->cx, group->task->chain->execution->run.temp_dir);
    block->is_checked = true;
    return TN_OK;
}

/* Moves to the list's next block, or to its tail. False if that has no items. */
static __attribute__((noinline)) bool move_on(walk *w) {
    tn_block *blocks = (tn_block *)w->list->blocks.data;
    if (w->next_block)
        note_touched(w->group, &blocks[w->next_block - 1]);
    if (w->next_block == w->list->blocks.size / sizeof *blocks) {
        tn_bytes tail = tn_buffer_view(&w->list->tail);
        *w = (walk){tail.data, tail.data + tail.size, w->task, w->group, NULL, 0};
        return tail.size > 0;
    }
    tn_block *block = &blocks[w->next_block++];
    if (!block->resident && enter_mapped(w->group, block) != TN_OK)
        return false;
    w->at = block->resident ? block->resident : w->group->map + block->extent.address;
    w->end = w->at + block->extent.size;
    return true;
}

static inline bool next(tn_values *values, tn_bytes *value) {
    walk *w = walk_of(values);
    if (w->at == w->end && (!w->list || !move_on(w)))
        return false;
    if (TN_UNLIKELY(tn_check(w->task->cx) != TN_OK))
        return false;
    const tn_item *item = (const tn_item *)w->at;
    if (w->group && w->group->keeps_keys)
        values->key = (tn_bytes){item->bytes, item->key_size};
    *value = (tn_bytes){item->bytes + item->key_size, item->value_size};
    w->at = value->data + value->size;
    return true;
}

bool tn_next(tn_values *values, tn_bytes *value) {
    return next(values, value);
}

bool tn_next_into(tn_values *values, void *variable, size_t size) {
    tn_bytes value;
    if (!next(values, &value))
        return false;
    if (TN_UNLIKELY(value.size != size)) {
        tn_error(walk_of(values)->task,
                 "a value of %zu bytes cannot be read into a variable of %zu", value.size, size);
        return false;
    }
    tn_copy_exact(variable, value);
    return true;
}
