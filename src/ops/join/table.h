/* The join's hash table. It holds no rows, but points into a shuffle's pages.
 *
 * A slot is 16 bits of a key's hash and the address of the key's last row, so a miss seldom touches
 * a row. The rows of one key form a ring through their links, in the order they came. The lowest
 * bit of a link marks a row that has matched.
 *
 * Keys are placed by their loose hash (data/loose_key.h), so that a look-up passes the keys that
 * nearly match. Such keys are variants of each other. Only the first few go in that place, and the
 * rest go by their exact hash, so a key with very many variants makes no long chain.
 *
 * Where the native or numeral keys of a whole table lie in a narrow range, they index an array
 * instead: there is no hash, no collision and no key to compare. Where the range of native keys is
 * wider, a bitmap over it turns away the keys that are not there before they are hashed. */
#pragma once

#include "engine/shuffle.h"
#include "ops/key_range.h"

/* The table of one partition. One thread builds it, within its own cache. */
typedef struct tn_join_shard {
    uint64_t *slots;
    size_t size;
    bool has_twins;    /* two rows have the same key */
    bool has_variants; /* two keys are loosely equal */
} tn_join_shard;

typedef struct tn_join_table {
    const tn_join_shard *shards; /* by tn_partition_of */
    size_t count;
    size_t loose_parts; /* as for tn_loose_hash */
    tn_key_range range; /* of the keys, if there is an array or a bitmap */
    tn_row **array;     /* the last row of each key; if set, the shards have no slots */
    _Atomic uint64_t *bitmap;
} tn_join_table;

static inline size_t tn_join_slots_for(uint64_t rows) {
    enum { FEW_ROWS = 2048 }; /* so few that more room costs nothing, and spares collisions */
    return 2 * rows + 2 * tn_min(rows, FEW_ROWS) + 1;
}

/* Takes over the links of rows of the shard's partition. The slots, the array and the bitmap began
 * zeroed. Rows without a key are left out. Several threads may each build a shard. */
void tn_join_table_add(const tn_join_table *table, tn_join_shard *shard, tn_rows rows);

/* Whether this is the last row of its key. REQUIRES: the table has an array. */
bool tn_join_array_ends_with(const tn_join_table *table, const tn_row *row);

/* The last row of the key in a slot, or NULL. */
const tn_row *tn_join_shard_row(const tn_join_shard *shard, size_t slot);

/* Sets `found[i]` to the last row that has the ith selected key, or to NULL. Lists in `collided`
 * each i whose key is not there but may have a variant that is, and returns their count. */
size_t tn_join_table_find(const tn_join_table *table, const tn_vector *keys,
                          const tn_index *selection, size_t count, tn_row **found,
                          uint16_t *collided);

/* A row whose key is loosely equal to `key` but not the same, or NULL. */
const tn_row *tn_join_table_find_variant(const tn_join_table *table, const tn_value *key);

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

/* Safe from any thread. The second is slower, and gives whether the row was marked already. */
void tn_row_mark(tn_row *row);
bool tn_row_test_and_mark(tn_row *row);
