#include "ops/grouping/table.h"

#include "engine/shuffle.h"

enum { INLINE_KEY = 16, LEAST_SLOTS = 1024, CACHED_SLOTS = 64 * 1024, MOST_GROUPS = 1 << 30 };
#define CHUNK_BYTES (16 * TN_KIB)

typedef struct {
    union {
        tn_short_text short_key;
        const char *long_key;
    };
    size_t key_size;
    tn_value states[];
} group;

tn_status tn_group_table_init(tn_group_table *table, tn_worker *worker,
                              const tn_grouping_def *def) {
    *table = (tn_group_table){.def = def,
                              .record_size = sizeof(group) + def->fold_count * sizeof(tn_value),
                              .arena = tn_arena_child(&worker->arena),
                              .batch_rows = worker->run->batch_rows};
    if (!table->arena)
        return TN_FAILED;
    while (table->record_size << (table->chunk_shift + 1) <= CHUNK_BYTES)
        table->chunk_shift++;
    TN_TRY(tn_buffer_init_in(&table->slots, &worker->arena));
    TN_TRY(tn_buffer_init_in(&table->chunks, &worker->arena));
    return tn_batch_init(&table->out, &worker->arena, def->fold_count + 1, table->batch_rows);
}

static inline group *group_at(const tn_group_table *table, size_t number) {
    char *chunk = ((char *const *)table->chunks.data)[number >> table->chunk_shift];
    return (group *)(chunk +
                     (number & (((size_t)1 << table->chunk_shift) - 1)) * table->record_size);
}

/* Groups are numbered from 1 in a slot, so that 0 is a free one. */
static inline group *group_in(const tn_group_table *table, uint64_t slot) {
    return group_at(table, (uint32_t)slot - 1);
}

static inline size_t home_of(uint32_t hash, size_t slot_count) {
    return (hash * slot_count) >> 32;
}

/* A table that is in the cache anyway is kept sparser, since there a collision is the main cost. */
static size_t slots_for(size_t groups) {
    size_t slots = tn_power_of_two(2 * groups);
    return tn_max(slots, tn_clamp(4 * slots, LEAST_SLOTS, CACHED_SLOTS));
}

static tn_status make_room(tn_group_table *table, size_t more) {
    const size_t count = slots_for(table->count + more);
    if (count <= table->slot_count)
        return TN_OK;
    tn_buffer grown;
    tn_buffer_init(&grown, table->arena->cx);
    uint64_t *slots = (uint64_t *)tn_buffer_room(&grown, count * sizeof *slots);
    if (!slots)
        return TN_FAILED;
    const uint64_t *old = (const uint64_t *)table->slots.data;
    for (size_t i = 0; i < table->slot_count; i++) {
        if (!old[i])
            continue;
        size_t at = home_of((uint32_t)(old[i] >> 32), count);
        while (slots[at])
            at = (at + 1) & (count - 1);
        slots[at] = old[i];
    }
    tn_buffer_release(&table->slots);
    table->slots = grown;
    table->slot_count = count;
    return TN_OK;
}

static tn_status new_group(tn_group_table *table, const tn_value *key, group **made) {
    if (table->count % ((size_t)1 << table->chunk_shift) == 0) {
        void *chunk =
            tn_arena_zeroed(table->arena, (size_t)1 << table->chunk_shift, table->record_size);
        tn_buffer_append(&table->chunks, &chunk, sizeof chunk);
        TN_TRY(tn_check(table->arena->cx));
    }
    group *fresh = *made = group_at(table, table->count++);
    fresh->key_size = key->size;
    if (key->size <= INLINE_KEY) {
        fresh->short_key = tn_load_short_padded(key->data, key->size);
        return TN_OK;
    }
    fresh->long_key = tn_arena_copy(table->arena, tn_value_bytes(key));
    return fresh->long_key ? TN_OK : TN_FAILED;
}

static inline bool has_key(const group *candidate, const tn_value *key) {
    if (key->size > INLINE_KEY)
        return candidate->key_size == key->size &&
               !memcmp(candidate->long_key, key->data, key->size);
    tn_short_text text = tn_load_short_padded(key->data, key->size);
    return !((candidate->key_size ^ key->size) | (candidate->short_key.low ^ text.low) |
             (candidate->short_key.high ^ text.high));
}

static void prefetch_groups(const tn_group_table *table, const uint32_t *hashes, size_t count) {
    const uint64_t *slots = (const uint64_t *)table->slots.data;
    for (size_t i = 0; table->count && i < count; i++) {
        size_t at = home_of(hashes[i], table->slot_count);
        uint64_t slot = slots[at], next = slots[(at + 1) & (table->slot_count - 1)];
        slot = slot >> 32 == hashes[i] ? slot : next;
        const char *record = (const char *)group_in(table, slot + !slot);
        tn_prefetch(record);
        tn_prefetch(record + table->record_size - 1);
    }
}

static tn_status find_groups(tn_group_table *table, const tn_value *keys, size_t count,
                             tn_value **states) {
    TN_TRY(make_room(table, count));
    uint64_t *slots = (uint64_t *)table->slots.data;
    const size_t slot_count = table->slot_count;
    uint32_t hashes[TN_MOST_BATCH_ROWS];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = (uint32_t)tn_key_hash(&keys[i]);
        tn_prefetch(&slots[home_of(hashes[i], slot_count)]);
    }
    if (slot_count > CACHED_SLOTS)
        prefetch_groups(table, hashes, count);

    for (size_t i = 0; i < count; i++) {
        group *found;
        for (size_t at = home_of(hashes[i], slot_count);; at = (at + 1) & (slot_count - 1)) {
            if (TN_UNLIKELY(!slots[at])) {
                TN_TRY(new_group(table, &keys[i], &found));
                slots[at] = (uint64_t)hashes[i] << 32 | table->count;
                break;
            }
            if (slots[at] >> 32 == hashes[i] &&
                has_key(found = group_in(table, slots[at]), &keys[i]))
                break;
        }
        states[i] = found->states;
    }
    return TN_OK;
}

/* The rows from `first` on that the table may copy in one go. */
static size_t affordable_rows(const tn_batch *batch, size_t first) {
    for (size_t count = batch->rows - first;; count = (count + 1) / 2) {
        uint64_t bytes = 0;
        for (size_t c = 0; c < batch->width; c++)
            for (size_t i = first; i < first + count; i++)
                bytes += tn_kind_has_bytes(batch->columns[c][i].kind) * batch->columns[c][i].size;
        if (bytes <= TN_GIANT_RECORD || count == 1)
            return count;
    }
}

tn_status tn_group_table_add(tn_group_table *table, const tn_batch *batch, size_t *row) {
    const size_t first = *row, count = affordable_rows(batch, first);
    const tn_fold *folds = table->def->folds;
    tn_value *states[TN_MOST_BATCH_ROWS];
    TN_TRY(find_groups(table, batch->columns[table->def->fold_count] + first, count, states));
    for (size_t f = 0; f < table->def->fold_count; f++)
        TN_TRY(folds[f].function(folds[f].argument, states, f, batch->columns[f] + first, count,
                                 table->arena));
    *row += count;
    return TN_OK;
}

bool tn_group_table_is_full(const tn_group_table *table, size_t memory) {
    size_t wanted = slots_for(table->count + table->batch_rows);
    size_t slots = table->slot_count + (wanted > table->slot_count ? wanted : 0);
    return table->arena->held + slots * sizeof(uint64_t) > memory || table->count > MOST_GROUPS;
}

static void lay_out(tn_group_table *table, size_t first, size_t count) {
    const size_t folds = table->def->fold_count;
    tn_value *const *columns = table->out.columns;
    for (size_t i = 0; i < count; i++) {
        const group *from = group_at(table, first + i);
        const char *key = from->key_size > INLINE_KEY ? from->long_key : (const char *)from;
        for (size_t f = 0; f < folds; f++)
            columns[f][i] = from->states[f];
        columns[folds][i] = tn_value_of_bytes(TN_BINARY, (tn_bytes){key, from->key_size});
    }
    table->out.rows = count;
}

tn_status tn_group_table_drain(tn_group_table *table, tn_sink *sink) {
    for (size_t first = 0; first < table->count; first += table->out.rows) {
        TN_TRY(tn_check(table->arena->cx));
        lay_out(table, first, tn_min(table->count - first, table->batch_rows));
        TN_TRY(tn_push(sink, &table->out));
    }
    if (table->count)
        memset(table->slots.data, 0, table->slot_count * sizeof(uint64_t));
    table->count = table->chunks.size = 0;
    tn_arena_reset(table->arena);
    return TN_OK;
}

void tn_group_table_release(tn_group_table *table) {
    tn_buffer_release(&table->slots);
    tn_arena_release(table->arena);
    table->slot_count = table->count = table->chunks.size = 0;
}
