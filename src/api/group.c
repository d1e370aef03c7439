#include "api/group.h"

#include <sys/mman.h>
#include <xxhash.h>

#define LEAST_BLOCK (4 * TN_KIB)
#define LARGEST_BLOCK (1 * TN_MIB)

static void drop_file(void *self) {
    tn_group *group = self;
    if (group->map)
        munmap(group->map, group->stored + TN_SLACK);
    tn_file_release(&group->file);
    group->map = NULL;
    group->entered = NULL;
    group->stored = group->touched = group->touched_to = 0;
}

/* Of a worker's memory, half is for full blocks, and a quarter each for the last ones and for the
 * mapped pages. */
tn_status tn_group_init(tn_group *group, tn_chain *chain, const tn_sort_order *order) {
    tn_arena *arena = chain->arena;
    const tn_execution *execution = chain->execution;
    size_t tags = execution->job->tag_count, memory = execution->task_memory;
    *group = (tn_group){
        .task = chain->tasks,
        .order = *order,
        .keeps_keys = order->compare || order->same_group,
        .block_size = tn_clamp(memory / 8 / tags, LEAST_BLOCK, LARGEST_BLOCK),
        .memory = memory,
        .resident = tn_arena_child(arena),
        .file.fd = -1,
    };
    if (!group->resident)
        return TN_FAILED;
    TN_TRY(tn_buffer_init_in(&group->first_key, arena));
    TN_NEW(group->lists, arena, tags);
    for (size_t tag = 0; tag < tags; tag++) {
        TN_TRY(tn_buffer_init_in(&group->lists[tag].tail, arena));
        TN_TRY(tn_buffer_init_in(&group->lists[tag].blocks, arena));
    }
    return tn_arena_defer(arena, drop_file, group);
}

static tn_status store(tn_group *group, tn_bytes bytes, tn_extent *extent) {
    tn_execution *execution = group->task->chain->execution;
    const tn_run *run = &execution->run;
    if (group->file.fd < 0)
        TN_TRY(tn_file_open_temporary(&group->file, run->cx, run->temp_dir));
    *extent = (tn_extent){group->stored, bytes.size, XXH3_64bits(bytes.data, bytes.size)};
    group->stored += bytes.size;
    execution->spilled_groups += bytes.size;
    return tn_file_write(&group->file, bytes.data, bytes.size);
}

static tn_status seal(tn_group *group, tn_value_list *list) {
    tn_bytes bytes = tn_buffer_view(&list->tail);
    tn_block block = {.extent.size = bytes.size};
    if (group->resident->held + bytes.size > group->memory / 2)
        TN_TRY(store(group, bytes, &block.extent));
    else if (!(block.resident = tn_arena_copy(group->resident, bytes)))
        return TN_FAILED;
    list->tail.size = 0;
    if (bytes.size >= TN_GIANT_RECORD + group->block_size)
        tn_buffer_release(&list->tail);
    tn_buffer_append(&list->blocks, &block, sizeof block);
    return tn_check(list->blocks.cx);
}

static tn_status map_file(tn_group *group) {
    static const char padding[TN_SLACK];
    TN_TRY(tn_file_write(&group->file, padding, sizeof padding));
    void *map = mmap(NULL, group->stored + TN_SLACK, PROT_READ, MAP_SHARED, group->file.fd, 0);
    if (map == MAP_FAILED)
        return tn_fail_errno(group->task->cx, "map", group->file.name);
    group->map = map;
    return TN_OK;
}

static void clear(tn_group *group) {
    bool had_blocks = false;
    for (tn_value_list *list = group->used; list; list = list->next) {
        had_blocks |= list->blocks.size > 0;
        list->count = list->tail.size = list->blocks.size = 0;
    }
    group->used = NULL;
    if (had_blocks) {
        tn_arena_reset(group->resident);
        drop_file(group);
    }
}

tn_status tn_group_finish(tn_group *group) {
    if (!group->used)
        return TN_OK;
    if (group->stored)
        TN_TRY(map_file(group));
    tn_task *task = group->task;
    const tn_sorting *sorting = &tn_task_job(task)->sorting;
    tn_bytes name = tn_buffer_view(&group->first_key);
    if (group->order.same_group)
        name = sorting->group(name, sorting->argument);
    task->chain->key = &name;
    tn_status status = tn_task_settle(task, task->callbacks.reduce(task, name, group));
    task->chain->key = NULL;
    clear(group);
    return status;
}

static bool belongs(const tn_group *group, tn_bytes key) {
    const tn_sort_order *order = &group->order;
    tn_bytes first = {group->first_key.data, group->first_key.size};
    if (!group->keeps_keys)
        return key.size == first.size && tn_equal_padded(key.data, first.data, key.size);
    return order->same_group ? order->same_group(order->argument, first, key)
                             : order->compare(order->argument, first, key) == 0;
}

static tn_status start_next(tn_group *group, tn_bytes key) {
    TN_TRY(tn_group_finish(group));
    group->first_key.size = 0;
    char *room = tn_buffer_room(&group->first_key, key.size);
    if (!room)
        return TN_FAILED;
    tn_copy_padded(room, key.data, key.size);
    group->first_key.size = key.size;
    return TN_OK;
}

tn_status tn_group_feed(tn_group *group, size_t tag, tn_bytes key, tn_bytes value) {
    if (!group->used || !belongs(group, key))
        TN_TRY(start_next(group, key));
    tn_value_list *list = &group->lists[tag];
    if (!list->count++) {
        list->next = group->used;
        group->used = list;
    }
    TN_TRY(tn_items_add(&list->tail, group->keeps_keys ? key : TN_NOTHING, value));
    return TN_UNLIKELY(list->tail.size >= group->block_size) ? seal(group, list) : TN_OK;
}
