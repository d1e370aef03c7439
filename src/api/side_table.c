/* The pairs are sorted first. That puts each key's values together, in input order, so one probe
 * of a hash table leads to all of them. */
#include "api/side_table.h"

#include <xxhash.h>

#include "api/group.h"
#include "api/shuffle.h"

typedef struct entry {
    struct entry *next; /* in its bucket; or before there are buckets, among all */
    uint64_t count, items_size;
    uint32_t key_size, tag;
    char bytes[]; /* the key, then the items */
} entry;

typedef struct tn_side_table {
    entry **buckets;
    size_t mask;
    bool *has_tag;
} side_table;

typedef struct {
    const tn_job *job;
    tn_arena *arena;
    size_t memory;
    entry *entries;
    size_t entry_count;

    tn_buffer key; /* in hand, and its values by tag */
    tn_value_list *lists;
} loader;

static entry **bucket_of(const side_table *table, size_t tag, tn_bytes key) {
    return &table->buckets[(XXH3_64bits(key.data, key.size) + tag) & table->mask];
}

static tn_status check_room(const loader *self, size_t more) {
    size_t buckets = tn_power_of_two(self->entry_count + 1) * sizeof(entry *);
    if (self->arena->held + buckets + more <= self->memory)
        return TN_OK;
    return tn_fail(self->arena->cx,
                   "the side inputs do not fit in their %s of the memory; raise it, or join them "
                   "in the reducer",
                   tn_show_size(self->memory).text);
}

static tn_status add_entry(loader *self, size_t tag) {
    tn_value_list *list = &self->lists[tag];
    size_t size = sizeof(entry) + self->key.size + list->tail.size;
    TN_TRY(check_room(self, size));
    entry *made = tn_arena_alloc(self->arena, size);
    if (!made)
        return TN_FAILED;
    *made = (entry){self->entries, list->count, list->tail.size, (uint32_t)self->key.size,
                    (uint32_t)tag};
    tn_copy_exact(tn_copy_exact(made->bytes, tn_buffer_view(&self->key)),
                  tn_buffer_view(&list->tail));
    self->entries = made;
    self->entry_count++;
    list->count = list->tail.size = 0;
    return TN_OK;
}

static tn_status end_key(loader *self) {
    for (size_t tag = 0; tag < self->job->tag_count; tag++)
        if (self->lists[tag].count)
            TN_TRY(add_entry(self, tag));
    self->key.size = 0;
    return tn_check(self->arena->cx);
}

static tn_status load_range(loader *self, tn_sort_cursor *cursor) {
    for (;;) {
        const tn_sort_record *record;
        TN_TRY(tn_sort_cursor_next(cursor, &record));
        if (!record)
            return end_key(self);
        if (!tn_bytes_equal(record->key, tn_buffer_view(&self->key))) {
            TN_TRY(end_key(self));
            tn_buffer_append(&self->key, record->key.data, record->key.size);
        }
        tn_value_list *list = &self->lists[self->job->inputs[record->tag].tag];
        TN_TRY(check_room(self, 3 * (list->tail.size + record->value.size))); /* as it grows */
        TN_TRY(tn_items_add(&list->tail, TN_NOTHING, record->value));
        list->count++;
    }
}

static tn_status load(loader *self, tn_arena *scratch, tn_execution *execution, size_t memory) {
    tn_sorter *sorter;
    tn_sorter_def def = {.keeps_partitions_whole = true, .memory = memory};
    TN_TRY(tn_map_and_sort(scratch, execution, true, &def, &sorter));
    TN_TRY(tn_buffer_init_in(&self->key, scratch));
    TN_NEW(self->lists, scratch, self->job->tag_count);
    for (size_t tag = 0; tag < self->job->tag_count; tag++)
        TN_TRY(tn_buffer_init_in(&self->lists[tag].tail, scratch));
    tn_sort_cursor *cursor;
    TN_TRY(tn_sort_cursor_new(scratch, sorter, &cursor));
    TN_TRY(tn_sort_cursor_seek(cursor, 0));
    return load_range(self, cursor);
}

static tn_status index_entries(const loader *self, side_table *table) {
    table->mask = tn_power_of_two(self->entry_count) - 1;
    TN_NEW(table->buckets, self->arena, table->mask + 1);
    for (entry *e = self->entries, *next; e; e = next) {
        entry **bucket = bucket_of(table, e->tag, (tn_bytes){e->bytes, e->key_size});
        next = e->next;
        e->next = *bucket;
        *bucket = e;
    }
    return TN_OK;
}

static tn_status fill(side_table *table, tn_arena *arena, tn_execution *execution, size_t *memory) {
    size_t for_sort = *memory / 4;
    loader *self;
    TN_NEW(self, arena, 1);
    *self = (loader){
        .job = execution->job, .arena = tn_arena_child(arena), .memory = *memory - for_sort};
    tn_arena *scratch = tn_arena_child(arena);
    if (!self->arena || !scratch)
        return TN_FAILED;
    TN_TRY(load(self, scratch, execution, for_sort));
    tn_arena_release(scratch);
    TN_TRY(index_entries(self, table));
    *memory -= tn_min(self->arena->held, self->memory);
    return TN_OK;
}

tn_status tn_side_table_load(tn_arena *arena, tn_execution *execution, size_t *memory) {
    const tn_job *job = execution->job;
    side_table *table;
    TN_NEW(table, arena, 1);
    TN_NEW(table->has_tag, arena, job->tag_count);
    bool has_any = false;
    for (const tn_input_def *input = job->inputs; input < job->inputs + job->input_count; input++)
        if (input->is_side)
            has_any = table->has_tag[input->tag] = true;

    if (has_any)
        TN_TRY(fill(table, arena, execution, memory));
    execution->sides = table;
    return TN_OK;
}

static const entry *find(const side_table *table, size_t tag, tn_bytes key) {
    const entry *e = *bucket_of(table, tag, key);
    while (e && !(e->tag == tag && tn_bytes_equal((tn_bytes){e->bytes, e->key_size}, key)))
        e = e->next;
    return e;
}

tn_values tn_lookup(tn_task *task, int tag, tn_bytes key) {
    const side_table *table = task->chain->execution->sides;
    const tn_job *job = tn_task_job(task);
    size_t place = tn_job_find_tag(job, tag);
    const entry *found = NULL;
    if (!table)
        tn_error(task, "the mapper of a side input cannot call tn_lookup");
    else if (place == job->tag_count || !table->has_tag[place])
        tn_error(task, "no side input has the tag %d", tag);
    else
        found = find(table, place, key);
    if (!found)
        return tn_values_over(task, key, tn_bytes_of(""), 0);
    return tn_values_over(task, (tn_bytes){found->bytes, found->key_size},
                          (tn_bytes){found->bytes + found->key_size, found->items_size},
                          found->count);
}
