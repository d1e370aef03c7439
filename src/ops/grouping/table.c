#include "ops/grouping/table.h"

#include "engine/shuffle.h"

enum { SHORT_KEY = 15, LEAST_SLOTS = 1024, SPARSE_SLOTS = 16 * 1024, MOST_GROUPS = 1 << 30 };
enum { CHUNK_BYTES = 32 * 1024, CACHE_LINE = 64 };

/* A short key is its own bytes, with its size in the last one. A longer one is its address, and its
 * size with all the bits of that byte set. */
typedef union {
    tn_short_text words;
    const char *long_bytes;
} group_key;

#define LONG_KEY ((uint64_t)0xff << 56)

typedef struct {
    group_key key;
    tn_value states[];
} group;

static inline group_key key_of(const tn_value *key) {
    if (key->size > SHORT_KEY)
        return (group_key){.words = {(uintptr_t)key->data, LONG_KEY | key->size}};
    tn_short_text words = tn_load_short_padded(key->data, key->size);
    return (group_key){.words = {words.low, words.high | (uint64_t)key->size << 56}};
}

static inline bool is_long(group_key key) {
    return key.words.high >= LONG_KEY;
}

static inline tn_bytes bytes_of(const group_key *key) {
    return is_long(*key) ? (tn_bytes){key->long_bytes, (uint32_t)key->words.high}
                         : (tn_bytes){(const char *)key, key->words.high >> 56};
}

static inline bool has_key(const group *candidate, group_key key) {
    if (candidate->key.words.high != key.words.high)
        return false;
    return is_long(key)
               ? !memcmp(candidate->key.long_bytes, key.long_bytes, (uint32_t)key.words.high)
               : candidate->key.words.low == key.words.low;
}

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
    return tn_max(slots, tn_clamp(4 * slots, LEAST_SLOTS, SPARSE_SLOTS));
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

static tn_status add_chunk(tn_group_table *table) {
    char *chunk =
        tn_arena_zeroed(table->arena, 1, (table->record_size << table->chunk_shift) + CACHE_LINE);
    if (!chunk)
        return TN_FAILED;
    chunk += -(uintptr_t)chunk % CACHE_LINE;
    tn_buffer_append(&table->chunks, &chunk, sizeof chunk);
    return tn_check(table->arena->cx);
}

static tn_status new_group(tn_group_table *table, group_key key, group **made) {
    if (table->count % ((size_t)1 << table->chunk_shift) == 0)
        TN_TRY(add_chunk(table));
    if (is_long(key) && !(key.long_bytes = tn_arena_copy(table->arena, bytes_of(&key))))
        return TN_FAILED;
    *made = group_at(table, table->count++);
    (*made)->key = key;
    return TN_OK;
}

static tn_status find_or_add(tn_group_table *table, group_key key, uint32_t hash, group **found) {
    uint64_t *slots = (uint64_t *)table->slots.data;
    size_t at = home_of(hash, table->slot_count);
    for (; slots[at]; at = (at + 1) & (table->slot_count - 1))
        if (slots[at] >> 32 == hash && has_key(*found = group_in(table, slots[at]), key))
            return TN_OK;
    TN_TRY(new_group(table, key, found));
    slots[at] = (uint64_t)hash << 32 | table->count;
    return TN_OK;
}

/* The likely group of each hash, found with no branch, so that all their cache misses overlap. */
static void guess_groups(const tn_group_table *shared, const uint32_t *hashes, size_t count,
                         group **guesses) {
    const tn_group_table table = *shared;
    const uint64_t *slots = (const uint64_t *)table.slots.data;
    for (size_t i = 0; i < count; i++) {
        size_t at = home_of(hashes[i], table.slot_count);
        at = (at + (slots[at] >> 32 != hashes[i])) & (table.slot_count - 1);
        at = (at + (slots[at] >> 32 != hashes[i])) & (table.slot_count - 1);
        uint64_t slot = slots[at] & -(uint64_t)(slots[at] >> 32 == hashes[i]);
        guesses[i] = group_in(&table, slot + !slot);
        tn_prefetch(guesses[i]);
        tn_prefetch((char *)guesses[i] + table.record_size - 1);
    }
}

static tn_status find_groups(tn_group_table *table, const tn_value *values, size_t count,
                             tn_value **states) {
    TN_TRY(make_room(table, count));
    const uint64_t *slots = (const uint64_t *)table->slots.data;
    const size_t slot_count = table->slot_count;
    group_key keys[TN_MOST_BATCH_ROWS];
    uint32_t hashes[TN_MOST_BATCH_ROWS];
    group *groups[TN_MOST_BATCH_ROWS];
    uint64_t all_keys = 0;
    for (size_t i = 0; i < count; i++) {
        keys[i] = key_of(&values[i]);
        all_keys |= keys[i].words.high;
        hashes[i] = (uint32_t)tn_key_hash(&values[i]);
        tn_prefetch(&slots[home_of(hashes[i], slot_count)]);
    }
    if (count && !table->count)
        TN_TRY(find_or_add(table, keys[0], hashes[0], &groups[0]));
    guess_groups(table, hashes, count, groups);
    for (size_t i = 0; all_keys >= LONG_KEY && i < count; i++)
        tn_prefetch(bytes_of(&groups[i]->key).data);

    for (size_t i = 0; i < count; i++) {
        if (TN_UNLIKELY(!has_key(groups[i], keys[i])))
            TN_TRY(find_or_add(table, keys[i], hashes[i], &groups[i]));
        states[i] = groups[i]->states;
    }
    return TN_OK;
}

/* The rows from `first` on that the table may copy in one go. */
static size_t affordable_rows(const tn_batch *batch, size_t first) {
    for (size_t count = batch->rows - first;; count = (count + 1) / 2) {
        uint64_t bytes = 0;
        for (size_t c = 0; c < batch->width; c++)
            for (size_t i = first; i < first + count; i++)
                bytes += batch->columns[c][i].size;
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
        for (size_t f = 0; f < folds; f++)
            columns[f][i] = from->states[f];
        columns[folds][i] = tn_value_of_bytes(TN_BINARY, bytes_of(&from->key));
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
