#include "ops/join/table.h"

#define ADDRESS_BITS (((uint64_t)1 << 48) - 1)

/* Bits 32 to 47, which neither the partition nor the position uses. */
static inline uint64_t tag_of(uint64_t hash) {
    return hash >> 32 << 48;
}

static inline tn_row *row_in(uint64_t slot) {
    return (tn_row *)(slot & ADDRESS_BITS); // NOLINT(performance-no-int-to-ptr)
}

static inline uint64_t *home_of(const tn_join_shard *shard, uint64_t hash) {
    return shard->slots + (((uint32_t)hash * (unsigned __int128)shard->size) >> 32);
}

static inline uint64_t *after(const tn_join_shard *shard, uint64_t *slot) {
    return slot + 1 == shard->slots + shard->size ? shard->slots : slot + 1;
}

static inline bool may_stop_at(uint64_t slot, uint64_t hash) {
    return (slot == 0) | ((slot ^ tag_of(hash)) <= ADDRESS_BITS);
}

static inline bool has_key(const tn_row *row, const char *key, size_t size) {
    return row->key_size == size && tn_equal_padded(row->bytes, key, size);
}

/* From `slot` on, the one that has the key, or else the first that is free. */
static inline uint64_t *seek(const tn_join_shard *shard, uint64_t *slot, uint64_t hash,
                             const char *key, size_t size) {
    while (*slot && !(may_stop_at(*slot, hash) && has_key(row_in(*slot), key, size)))
        slot = after(shard, slot);
    return slot;
}

static inline void set_link(tn_row *row, uintptr_t link) {
    atomic_store_explicit(&row->link, link, memory_order_relaxed);
}

bool tn_join_shard_add(const tn_join_shard *shard, tn_rows rows) {
    bool has_twins = false;
    const tn_join_shard own = *shard; /* a copy can live in registers */
    for (tn_row *row = rows.first; row < rows.end; row = tn_row_after(row)) {
        __builtin_prefetch((char *)row + 1024);
        if (TN_UNLIKELY(row->key_size == TN_KEYLESS))
            continue;
        const uint64_t hash = row->hash;
        uint64_t *slot = seek(&own, home_of(&own, hash), hash, row->bytes, row->key_size);
        tn_row *last = row_in(*slot);
        set_link(row, last ? tn_row_link(last) : (uintptr_t)row);
        if (last)
            set_link(last, (uintptr_t)row);
        *slot = tag_of(hash) | (uintptr_t)row;
        has_twins |= last != NULL;
    }
    return has_twins;
}

static const tn_join_shard *empty_shard(void) {
    static const uint64_t free_slot;
    static const tn_join_shard shard = {(uint64_t *)&free_slot, 1};
    return &shard;
}

tn_join_table tn_join_table_empty(void) {
    return (tn_join_table){empty_shard(), 1};
}

/* In three passes, each of which asks memory for what the next will need, so that the cache misses
 * of a whole batch overlap. */
void tn_join_table_find(const tn_join_table *table, const tn_value *keys, size_t count,
                        tn_row **found) {
    uint64_t hashes[TN_MOST_BATCH_ROWS], *slots[TN_MOST_BATCH_ROWS];
    const tn_join_shard *shards[TN_MOST_BATCH_ROWS];
    for (size_t i = 0; i < count; i++) {
        bool is_keyless = keys[i].kind == TN_NULL;
        hashes[i] = TN_UNLIKELY(is_keyless) ? 0 : tn_key_hash(&keys[i]);
        shards[i] = TN_UNLIKELY(is_keyless)
                        ? empty_shard()
                        : &table->shards[tn_partition_of(hashes[i], table->count)];
        slots[i] = home_of(shards[i], hashes[i]);
        tn_prefetch(slots[i]);
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t *slot = slots[i];
        while (!may_stop_at(*slot, hashes[i]))
            slot = after(shards[i], slot);
        slots[i] = slot;
        found[i] = row_in(*slot);
        const char *row = found[i] ? (const char *)found[i] : (const char *)found;
        tn_prefetch(row);
        tn_prefetch(row + 64);
    }
    for (size_t i = 0; i < count; i++)
        if (found[i] && TN_UNLIKELY(!has_key(found[i], keys[i].data, keys[i].size)))
            found[i] = row_in(*seek(shards[i], slots[i], hashes[i], keys[i].data, keys[i].size));
}

/* Another thread's padded read of the row before may take in this link, and ignore it. */
__attribute__((no_sanitize("thread"))) void tn_row_mark(tn_row *row) {
    atomic_store_explicit(&row->link, atomic_load_explicit(&row->link, memory_order_relaxed) | 1,
                          memory_order_relaxed);
}
