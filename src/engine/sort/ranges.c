/* Cuts the sorted whole into ranges of about equal size, by a sorted sample of the tapes' fences,
 * and reads them. */
#include <stdlib.h>

#include "engine/sort/state.h"

#define LEAST_RANGE (1 * TN_MIB)

/* A seek wastes about a block of each tape, so a range holds several. */
enum { BLOCKS_PER_RANGE = 6, LARGE_RANGES_PER_THREAD = 24 };

struct tn_sort_cursor {
    const tn_sorter *sorter;
    tn_merge merge;
    size_t next_range; /* those before it need a rewind */
    tn_sort_record record;
};

typedef struct {
    tn_sort_buffer keys; /* stored keys; each value is the number of bytes that it stands for */
    uint64_t spacing;    /* the bytes of a tape from one sample to the next */
    uint64_t range_size;
} sample;

static tn_status sample_tape(const tn_sorter *sorter, tn_arena *arena, const tn_tape *tape,
                             sample *s) {
    tn_tape_reader fences;
    TN_TRY(tn_tape_reader_init(&fences, arena, tape, sorter->run->spill, &sorter->collation,
                               TN_TAPE_FENCES));
    TN_TRY(tn_tape_reader_rewind(&fences));
    for (uint64_t weight = 0; fences.at != fences.stop;) {
        const tn_stored *fence = (const tn_stored *)fences.at;
        weight += tn_fence_block(fence).extent.size;
        if (weight >= s->spacing && tn_fence_has_key(fence) &&
            tn_sort_buffer_fits(&s->keys, fence->key_size + sizeof weight)) {
            tn_sort_record last = tn_stored_record(fence, &sorter->collation);
            TN_TRY(tn_sort_buffer_add(&s->keys, last.partition, last.key,
                                      (tn_bytes){(const char *)&weight, sizeof weight}));
            weight = 0;
        }
        TN_TRY(tn_tape_reader_advance(&fences));
    }
    return TN_OK;
}

static tn_status take_sample(const tn_sorter *sorter, sample *s) {
    uint64_t size = 0, cost = 0, waste = 0;
    for (size_t i = 0; i < sorter->tape_count; i++) {
        const tn_tape *tape = &sorter->tapes[i];
        size += tape->size;
        cost += tape->fence_size + tape->block_count * sizeof(tn_sort_entry);
        waste += tape->size / tape->block_count;
    }
    s->range_size = tn_max(tn_min(LEAST_RANGE, sorter->share / 4), BLOCKS_PER_RANGE * waste);
    if (sorter->def.has_unordered_ranges)
        s->range_size =
            tn_max(s->range_size, size / (LARGE_RANGES_PER_THREAD * sorter->run->threads));
    if (size <= s->range_size)
        return TN_OK;
    double block_size = (double)waste / (double)sorter->tape_count;
    s->spacing = (uint64_t)(block_size * (double)cost / (double)s->keys.capacity);

    tn_arena scratch;
    tn_arena_init(&scratch, sorter->run->cx);
    tn_status status = TN_OK;
    for (size_t i = 0; i < sorter->tape_count && status == TN_OK; i++) {
        status = sample_tape(sorter, &scratch, &sorter->tapes[i], s);
        tn_arena_reset(&scratch);
    }
    tn_arena_release(&scratch);
    tn_sort_buffer_sort(&s->keys);
    return status;
}

/* Adds the starts of all partitions up to this one. */
static tn_status reach_partition(tn_sorter *sorter, size_t partition) {
    size_t next = sorter->bound_count ? sorter->bounds[sorter->bound_count - 1].partition + 1 : 0;
    for (; next <= partition; next++)
        TN_APPEND(sorter->arena, sorter->bounds, sorter->bound_count,
                  (tn_sort_bound){.partition = next});
    return TN_OK;
}

static tn_status cut_at_sample(tn_sorter *sorter, const sample *s) {
    uint64_t gathered = 0;
    for (size_t i = 0; i < s->keys.count; i++) {
        tn_sort_record record = tn_sort_buffer_get(&s->keys, i);
        gathered += tn_load64(record.value.data);
        if (gathered < s->range_size)
            continue;
        TN_TRY(reach_partition(sorter, record.partition));
        tn_sort_bound cut = {record.partition, tn_stored_key(tn_sort_buffer_stored(&s->keys, i))};
        tn_bytes last = sorter->bounds[sorter->bound_count - 1].key;
        if (last.data && !tn_is_before(&sorter->collation, last, &cut))
            continue; /* the same group */
        cut.key.data = tn_arena_copy(sorter->arena, cut.key);
        if (!cut.key.data)
            return TN_FAILED;
        TN_APPEND(sorter->arena, sorter->bounds, sorter->bound_count, cut);
        gathered = 0;
    }
    return TN_OK;
}

tn_status tn_sorter_cut_ranges(tn_sorter *sorter) {
    if (!sorter->def.keeps_partitions_whole) {
        sample s = {0};
        tn_sort_buffer_init(&s.keys, sorter->run->cx, &sorter->def.order,
                            tn_min(sorter->share / 8, 16 * TN_MIB));
        tn_status status = take_sample(sorter, &s);
        if (status == TN_OK)
            status = cut_at_sample(sorter, &s);
        tn_sort_buffer_release(&s.keys);
        TN_TRY(status);
    }
    return reach_partition(sorter, sorter->collation.order.partitions);
}

size_t tn_sorter_range_count(const tn_sorter *sorter) {
    return sorter->bound_count - 1;
}

size_t tn_sorter_range_partition(const tn_sorter *sorter, size_t range) {
    return sorter->bounds[range].partition;
}

tn_status tn_sort_cursor_new(tn_arena *arena, const tn_sorter *sorter, tn_sort_cursor **cursor) {
    TN_NEW(*cursor, arena, 1);
    (*cursor)->sorter = sorter;
    return tn_merge_init(&(*cursor)->merge, arena, sorter->tapes, sorter->tape_count,
                         sorter->run->spill, &sorter->collation, TN_TAPE_RECORDS);
}

tn_status tn_sort_cursor_seek(tn_sort_cursor *cursor, size_t range) {
    const tn_sort_bound *start = &cursor->sorter->bounds[range];
    for (size_t i = 0; i < cursor->merge.count; i++) {
        tn_tape_reader *reader = &cursor->merge.readers[i];
        if (range < cursor->next_range)
            TN_TRY(tn_tape_reader_rewind(reader));
        TN_TRY(tn_tape_reader_seek(reader, start, start + 1));
    }
    cursor->next_range = range + 1;
    tn_merge_start(&cursor->merge);
    return TN_OK;
}

static bool is_discarded(const tn_sorter *sorter, const tn_stored *stored) {
    uint64_t origin = tn_origin_of(stored->tag, stored->morsel);
    return bsearch(&origin, sorter->discarded, sorter->discarded_count, sizeof origin,
                   tn_origins_compare);
}

tn_status tn_sort_cursor_next(tn_sort_cursor *cursor, const tn_sort_record **record) {
    const tn_sorter *sorter = cursor->sorter;
    const tn_stored *stored;
    do
        TN_TRY(tn_merge_next(&cursor->merge, &stored));
    while (TN_UNLIKELY(sorter->discarded_count) && stored && is_discarded(sorter, stored));
    if (stored)
        cursor->record = tn_stored_record(stored, &sorter->collation);
    *record = stored ? &cursor->record : NULL;
    return TN_OK;
}

int tn_origins_compare(const void *a, const void *b) {
    return (tn_load64(a) > tn_load64(b)) - (tn_load64(a) < tn_load64(b));
}
