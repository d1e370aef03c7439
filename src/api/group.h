/* One key's values, gathered for a reducer or a combiner.
 *
 * Each tag has a list of blocks, and a last one that is still filling. Full blocks are kept in
 * memory while there is room, and after that in a temporary file, which is mapped for the callback.
 * So a value never moves, and the pages that a walk has passed can be dropped and come back. */
#pragma once

#include "api/task.h"
#include "base/os.h"
#include "engine/sort/stored.h"

/* A value, after its whole key if the keys of a group can differ. */
typedef struct __attribute__((packed, may_alias)) tn_item {
    uint32_t key_size, value_size;
    char bytes[];
} tn_item;

typedef struct tn_value_list {
    uint64_t count;
    tn_buffer tail;
    tn_buffer blocks;           /* of the full ones' places */
    struct tn_value_list *next; /* among those that are in use */
} tn_value_list;

struct tn_group {
    tn_task *task;
    tn_sort_order order;
    bool keeps_keys;
    tn_buffer first_key;
    tn_value_list *lists, *used; /* `lists` is by tag */
    size_t block_size, memory;
    tn_arena *resident;

    tn_file file;
    char *map;
    size_t stored;                   /* in the file */
    size_t touched_from, touched_to; /* of the map, since its pages were last dropped */
    size_t touched;                  /* the bytes of blocks entered since then */
    const struct tn_block *entered;  /* last */
};

/* The group lives as long as its chain, whose first link is a reducer. `order` says which keys
 * belong together. */
TN_MUST_USE tn_status tn_group_init(tn_group *group, tn_chain *chain, const tn_sort_order *order);

/* Takes records in order, and reduces each group once the next begins. `tag` is a place among the
 * job's tags, and the bytes are padded. */
TN_MUST_USE tn_status tn_group_feed(tn_group *group, size_t tag, tn_bytes key, tn_bytes value);

/* Reduces the last group. */
TN_MUST_USE tn_status tn_group_finish(tn_group *group);

/* A walk through `count` items that lie together, with no keys of their own. */
tn_values tn_values_over(tn_task *task, tn_bytes key, tn_bytes items, uint64_t count);

TN_MUST_USE static inline tn_status tn_items_add(tn_buffer *items, tn_bytes key, tn_bytes value) {
    size_t size = sizeof(tn_item) + key.size + value.size;
    tn_item *item = (tn_item *)tn_buffer_room(items, size);
    if (!item)
        return TN_FAILED;
    item->key_size = (uint32_t)key.size;
    item->value_size = (uint32_t)value.size;
    tn_copy_exact(tn_copy_exact(item->bytes, key), value);
    items->size += size;
    return TN_OK;
}

typedef struct tn_block {
    const char *resident; /* or NULL, if it is in the file */
    tn_extent extent;     /* the size is set in either case */
    bool is_checked;
} tn_block;
