/* How a shuffle is sized, and how it ends. */
#include <stdlib.h>

#include "engine/shuffle/lane.h"

/* A partition should fit in a core's cache. */
#define PARTITION_BYTES TN_MIB
enum { LEAST_FAN_OUT = 16, USUAL_FAN_OUT = 256, MOST_FAN_OUT = 1024 };

#define LEAST_PAGE (4 * TN_KIB)
#define USUAL_PAGE (32 * TN_KIB) /* worth a system call */
#define MOST_PAGE (64 * TN_KIB)

static size_t power_of_two_within(size_t value) {
    return tn_power_of_two(value / 2 + 1);
}

/* The open pages of all lanes may take half of the memory. When that is short, pages shrink first,
 * since too few partitions would cost a second pass. */
static void choose_sizes(tn_shuffle *shuffle) {
    const tn_shuffle_def *def = &shuffle->def;
    size_t for_pages = def->memory / 2 / def->lanes;
    size_t affordable =
        tn_max(for_pages / USUAL_PAGE, tn_min(USUAL_FAN_OUT, for_pages / (2 * LEAST_PAGE)));
    size_t wanted = def->bytes == TN_UNKNOWN_SIZE
                        ? USUAL_FAN_OUT
                        : def->bytes / tn_clamp(def->memory / 8, 1, PARTITION_BYTES);
    wanted = tn_clamp(wanted, tn_max(LEAST_FAN_OUT, 4 * def->lanes), MOST_FAN_OUT);
    shuffle->fan_out = def->is_single ? 1 : tn_clamp(wanted, 4, affordable - (affordable > 0));
    shuffle->partitions = shuffle->fan_out + !def->is_single;

    size_t bucket_bytes = def->bytes / def->lanes / shuffle->fan_out;
    size_t page_size = tn_min(for_pages / shuffle->partitions, bucket_bytes / 4);
    shuffle->page_size = tn_clamp(power_of_two_within(page_size), LEAST_PAGE, MOST_PAGE);
}

tn_status tn_shuffle_new(tn_arena *arena, tn_run *run, const tn_shuffle_def *def,
                         tn_shuffle **made) {
    tn_shuffle *shuffle;
    TN_NEW(shuffle, arena, 1);
    *shuffle =
        (tn_shuffle){.def = *def, .run = run, .arena = arena, .giant = PTHREAD_MUTEX_INITIALIZER};
    choose_sizes(shuffle);
    shuffle->promised = def->lanes * tn_lane_least_memory(shuffle);
    TN_NEW(shuffle->types, arena, def->tags * def->width);
    TN_TRY(tn_dictionary_pool_new(arena, def->lanes, def->memory / 64, &shuffle->dictionaries));
    TN_NEW(shuffle->lanes, arena, def->lanes);
    for (tn_lane *lane = shuffle->lanes; lane < shuffle->lanes + def->lanes; lane++) {
        lane->shuffle = shuffle;
        lane->resident = shuffle->partitions;
        if (!(lane->scratch = tn_arena_child(arena)))
            return TN_FAILED;
        if (!(lane->short_pages = tn_arena_child(arena)))
            return TN_FAILED;
        TN_NEW(lane->buckets, arena, def->tags * shuffle->partitions);
        TN_TRY(tn_arena_defer(arena, tn_lane_release, lane));
    }
    *made = shuffle;
    return TN_OK;
}

size_t tn_shuffle_fan_out(const tn_shuffle *shuffle) {
    return shuffle->fan_out;
}

const tn_column_type *tn_shuffle_types(const tn_shuffle *shuffle, size_t tag) {
    return shuffle->types + tag * shuffle->def.width;
}

size_t tn_shuffle_held(const tn_shuffle *shuffle) {
    size_t held = 0;
    for (size_t i = 0; i < shuffle->def.lanes; i++) {
        if (shuffle->lanes[i].is_spilling)
            return SIZE_MAX;
        held += shuffle->lanes[i].held + shuffle->lanes[i].short_pages->held;
    }
    return held;
}

static tn_status empty_lane(void *shuffle, size_t number) {
    tn_lane *lane = &((tn_shuffle *)shuffle)->lanes[number];
    TN_TRY(tn_lane_evict(lane, 0));
    tn_lane_release(lane);
    return TN_OK;
}

static int larger_first(const void *a, const void *b) {
    const tn_partition *x = a, *y = b;
    if (x->bytes != y->bytes)
        return x->bytes > y->bytes ? -1 : 1;
    return x->index < y->index ? -1 : 1;
}

static tn_status list_partitions(tn_shuffle *shuffle, tn_reduction *reduction) {
    TN_NEW(reduction->partitions, shuffle->arena, shuffle->partitions);
    for (size_t index = 0; index < shuffle->partitions; index++) {
        tn_partition partition = {.shuffle = shuffle, .index = index};
        for (size_t i = 0; i < shuffle->def.lanes; i++)
            for (size_t tag = 0; tag < shuffle->def.tags; tag++)
                partition.bytes += tn_lane_bucket(&shuffle->lanes[i], tag, index)->bytes;
        if (partition.bytes)
            reduction->partitions[reduction->count++] = partition;
    }
    qsort(reduction->partitions, reduction->count, sizeof(tn_partition), larger_first);
    return TN_OK;
}

tn_status tn_shuffle_settle(tn_shuffle *shuffle, size_t memory, tn_reduction *reduction) {
    size_t held = tn_shuffle_held(shuffle), largest_page = shuffle->page_size;
    if (held > memory / 2)
        TN_TRY(tn_threads_run(shuffle->run->cx, shuffle->def.lanes, empty_lane, shuffle));
    else
        memory -= held;
    for (size_t i = 0; i < shuffle->def.lanes; i++)
        largest_page = tn_max(largest_page, shuffle->lanes[i].largest_page);

    /* A worker must be able to hold a page of each tag, and copy one. */
    size_t workers =
        tn_clamp(memory / largest_page / (shuffle->def.tags + 2), 1, shuffle->def.lanes);
    *reduction = (tn_reduction){.workers = workers, .memory = memory / workers};
    return list_partitions(shuffle, reduction);
}
