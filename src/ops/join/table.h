/* The join's hash table. It holds no rows, but points into a shuffle's pages.
 *
 * A slot is 16 bits of a key's hash and the address of the key's last row, so a miss seldom touches
 * a row. The rows of one key form a ring through their links, in the order they came. The lowest
 * bit of a link marks a row that has matched. */
#pragma once

#include "engine/shuffle.h"

/* The table of one partition. One thread builds it, within its own cache. */
typedef struct tn_join_shard {
    uint64_t *slots;
    size_t size;
} tn_join_shard;

typedef struct tn_join_table {
    const tn_join_shard *shards; /* by tn_partition_of */
    size_t count;
} tn_join_table;

static inline size_t tn_join_slots_for(uint64_t rows) {
    enum { FEW_ROWS = 2048 }; /* so few that more room costs nothing, and spares collisions */
    return 2 * rows + 2 * tn_min(rows, FEW_ROWS) + 1;
}

/* Takes over the rows' links. The slots began zeroed. Rows without a key are left out. Returns
 * whether any of them repeats a key. */
bool tn_join_shard_add(const tn_join_shard *shard, tn_rows rows);

/* Sets `found[i]` to the last row that has `keys[i]`, or to NULL. */
void tn_join_table_find(const tn_join_table *table, const tn_value *keys, size_t count,
                        tn_row **found);

/* A table with no rows. */
tn_join_table tn_join_table_empty(void);

static inline uintptr_t tn_row_link(const tn_row *row) {
    return atomic_load_explicit(&row->link, memory_order_relaxed);
}

/* The next row of the same key. After the last comes the first. */
static inline tn_row *tn_row_twin(const tn_row *row) {
    return (tn_row *)(tn_row_link(row) & ~(uintptr_t)1); // NOLINT(performance-no-int-to-ptr)
}

static inline bool tn_row_is_marked(const tn_row *row) {
    return tn_row_link(row) & 1;
}

/* Safe from any thread. */
void tn_row_mark(tn_row *row);
