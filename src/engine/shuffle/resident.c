/* The partitions that a hybrid shuffle keeps in memory. */
#include "engine/shuffle/lane.h"

size_t tn_shuffle_resident_count(const tn_shuffle *shuffle) {
    size_t count = shuffle->def.is_single ? 0 : shuffle->fan_out;
    for (size_t i = 0; i < shuffle->def.lanes; i++)
        count = tn_min(count, shuffle->lanes[i].resident);
    return count;
}

size_t tn_shuffle_partition_memory(const tn_shuffle *shuffle, size_t partition) {
    size_t bytes = 0;
    for (size_t i = 0; i < shuffle->def.lanes; i++)
        for (size_t tag = 0; tag < shuffle->def.tags; tag++)
            for (const tn_page *page = tn_lane_bucket(&shuffle->lanes[i], tag, partition)->first;
                 page; page = page->next)
                bytes += tn_page_is_short(shuffle, page) ? 0 : page->size;
    return bytes;
}

size_t tn_shuffle_buffer_memory(const tn_shuffle *shuffle, size_t resident) {
    size_t bytes = shuffle->def.lanes * ((shuffle->partitions - resident) * shuffle->page_size +
                                         tn_largest_slab(shuffle));
    for (size_t i = 0; i < shuffle->def.lanes; i++)
        bytes += shuffle->lanes[i].short_pages->held; /* which stay, even when their rows spill */
    return bytes;
}

static tn_status shrink_lane(void *argument, size_t number) {
    tn_shuffle *shuffle = argument;
    TN_TRY(tn_lane_evict(&shuffle->lanes[number], shuffle->pinned));
    tn_lane_compact(&shuffle->lanes[number]);
    return TN_OK;
}

tn_status tn_shuffle_pin(tn_shuffle *shuffle, size_t count) {
    shuffle->pinned = count;
    return tn_threads_run(shuffle->run->cx, shuffle->def.lanes, shrink_lane, shuffle);
}

void tn_shuffle_drop_pinned(tn_shuffle *shuffle) {
    for (tn_lane *lane = shuffle->lanes; lane < shuffle->lanes + shuffle->def.lanes; lane++) {
        for (size_t tag = 0; tag < shuffle->def.tags; tag++)
            for (size_t partition = 0; partition < shuffle->pinned; partition++)
                tn_lane_drop(lane, tn_lane_bucket(lane, tag, partition));
        lane->resident = 0;
    }
    shuffle->pinned = 0;
}

TN_ALWAYS_INLINE void test_keys(size_t parts, const tn_shuffle *shuffle, const tn_value *keys,
                                size_t rows, bool *restrict is_pinned) {
    const size_t fan_out = shuffle->fan_out, pinned = shuffle->pinned;
    for (size_t i = 0; i < rows; i++)
        is_pinned[i] = keys[i].kind != TN_NULL &&
                       tn_partition_of(tn_loose_hash(parts, &keys[i], 0), fan_out) < pinned;
}

tn_status tn_shuffle_add_unpinned(tn_shuffle *shuffle, size_t lane, size_t tag,
                                  const tn_batch *batch, tn_index *others, size_t *other_count) {
    tn_value room[TN_MOST_BATCH_ROWS];
    bool is_pinned[TN_MOST_BATCH_ROWS];
    tn_index added[TN_MOST_BATCH_ROWS];
    const tn_value *keys =
        tn_key_cells(&batch->columns[batch->width - 1], batch->selection, batch->rows, room);
    TN_FOR_KEY_PARTS(test_keys, shuffle->def.loose_parts, shuffle, keys, batch->rows, is_pinned);
    size_t count = 0;
    for (size_t i = 0; i < batch->rows; i++) {
        others[count] = added[i - count] = (tn_index)tn_selected(batch->selection, i);
        count += is_pinned[i];
    }
    *other_count = count;
    const tn_batch rest = {batch->rows - count, batch->width, batch->columns, added};
    return rest.rows ? tn_shuffle_add(shuffle, lane, tag, &rest) : TN_OK;
}
