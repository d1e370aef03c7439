/* A lane's pages: where they come from, and when they go to disk. Pages are cut from slabs, which
 * are large enough for the kernel's huge pages. A row too large for a page gets one of its own.
 *
 * Where memory is ample, a bucket starts with short pages that double, so that a small input
 * touches little memory however many partitions there are. Short pages are never reused. */
#include "engine/shuffle/lane.h"

/* The end of a page is kept free for padded copies, and for the extent that follows its rows. */
enum { PAGE_OVERHEAD = sizeof(tn_page) + TN_SLACK };
_Static_assert(sizeof(tn_extent) <= TN_SLACK, "an extent must fit after the rows");

typedef struct tn_slab {
    struct tn_slab *next;
    char *memory;
    size_t size;
} tn_slab;

static bool is_oversize(const tn_lane *lane, const tn_page *page) {
    return page->size > lane->shuffle->page_size;
}

static void recycle(tn_lane *lane, tn_page *page) {
    if (is_oversize(lane, page)) {
        lane->held -= page->size;
        tn_free(lane->shuffle->run->cx, page, page->size);
    } else if (!tn_page_is_short(lane->shuffle, page)) {
        page->next = lane->spare;
        lane->spare = page;
    }
}

static tn_status store(tn_lane *lane, tn_shuffle_bucket *bucket) {
    const tn_shuffle *shuffle = lane->shuffle;
    const size_t file = shuffle->def.first_file + (size_t)(lane - shuffle->lanes);
    if (bucket->last)
        bucket->last->filled = bucket->next;
    for (tn_page *page; (page = bucket->first);) {
        char *end = mempcpy(page->filled, &bucket->stored, sizeof bucket->stored);
        TN_TRY(tn_spill_write(shuffle->run->spill, file,
                              (tn_bytes){page->rows, (size_t)(end - page->rows)}, &bucket->stored));
        bucket->first = page->next;
        recycle(lane, page);
    }
    bucket->last = NULL;
    bucket->next = bucket->end = NULL;
    return TN_OK;
}

/* Writes the pages of the partitions from `resident` up to `end`. */
static tn_status evict(tn_lane *lane, size_t resident, size_t end) {
    const tn_shuffle *shuffle = lane->shuffle;
    if (shuffle->def.refusal)
        return tn_fail(shuffle->run->cx, "%s", shuffle->def.refusal);
    lane->is_spilling = true;
    lane->resident = resident;
    for (size_t tag = 0; tag < shuffle->def.tags; tag++)
        for (size_t partition = resident; partition < end; partition++)
            TN_TRY(store(lane, tn_lane_bucket(lane, tag, partition)));
    return TN_OK;
}

tn_status tn_lane_evict(tn_lane *lane, size_t resident) {
    return evict(lane, resident, lane->shuffle->partitions);
}

void tn_lane_drop(tn_lane *lane, tn_shuffle_bucket *bucket) {
    for (tn_page *page; (page = bucket->first);) {
        bucket->first = page->next;
        recycle(lane, page);
    }
    *bucket = (tn_shuffle_bucket){0};
}

static bool is_in(const tn_slab *slab, const tn_page *page) {
    return (uintptr_t)page - (uintptr_t)slab->memory < slab->size;
}

static void move_out_of(tn_lane *lane, const tn_slab *slab, tn_shuffle_bucket *bucket) {
    for (tn_page **link = &bucket->first; *link; link = &(*link)->next) {
        const tn_page *from = *link;
        if (!is_in(slab, from))
            continue;
        tn_page *to = lane->spare;
        lane->spare = to->next; // NOLINT(clang-analyzer-core.NullDereference): they were counted
        *link = memcpy(to, from, from->size);
        if (from != bucket->last) {
            to->filled = to->rows + (from->filled - from->rows);
            continue;
        }
        bucket->last = to;
        bucket->next = to->rows + (bucket->next - from->rows);
        bucket->end = to->rows + (bucket->end - from->rows);
    }
}

static void free_newest_slab(tn_lane *lane) {
    tn_slab *slab = lane->slabs;
    lane->slabs = slab->next;
    lane->held -= slab->size;
    tn_free(lane->shuffle->run->cx, slab->memory, slab->size);
    tn_free(lane->shuffle->run->cx, slab, sizeof *slab);
}

void tn_lane_compact(tn_lane *lane) {
    const tn_shuffle *shuffle = lane->shuffle;
    for (; lane->unused != lane->unused_end; lane->unused += shuffle->page_size) {
        *(tn_page *)lane->unused = (tn_page){lane->spare, .size = shuffle->page_size};
        lane->spare = (tn_page *)lane->unused;
    }
    size_t spare_bytes = 0;
    for (const tn_page *page = lane->spare; page; page = page->next)
        spare_bytes += shuffle->page_size;
    for (; lane->slabs && lane->slabs->size <= spare_bytes; free_newest_slab(lane)) {
        spare_bytes -= lane->slabs->size;
        for (tn_page **link = &lane->spare; *link;)
            if (is_in(lane->slabs, *link))
                *link = (*link)->next;
            else
                link = &(*link)->next;
        for (size_t i = 0; i < shuffle->def.tags * shuffle->partitions; i++)
            move_out_of(lane, lane->slabs, &lane->buckets[i]);
    }
}

static bool can_spare(const tn_lane *lane, size_t more) {
    tn_shuffle *shuffle = lane->shuffle;
    size_t least = tn_lane_least_memory(shuffle);
    size_t extra = tn_max(lane->held + more, least) - tn_max(lane->held, least);
    return !lane->resident || shuffle->pinned || !extra ||
           atomic_fetch_add(&shuffle->promised, extra) + extra <= shuffle->def.memory;
}

/* A hybrid shuffle gives up a few partitions at a time, and any other all at once. */
static tn_status make_room(tn_lane *lane) {
    enum { STEPS = 16 };
    if (!lane->shuffle->def.is_hybrid)
        return tn_lane_evict(lane, 0);
    while (lane->resident && !lane->spare) {
        /* Partitions that went earlier keep their open pages, which would be short writes. */
        const size_t resident = lane->resident - 1 - lane->resident / STEPS;
        TN_TRY(resident ? evict(lane, resident, lane->resident) : tn_lane_evict(lane, 0));
    }
    return TN_OK;
}

static size_t next_slab_size(const tn_lane *lane) {
    const tn_shuffle *shuffle = lane->shuffle;
    size_t most = tn_largest_slab(shuffle);
    if (lane->held < tn_lane_least_memory(shuffle))
        most = tn_min(most, TN_MIB); /* first pages may stay nearly empty: no huge pages for them */
    return tn_clamp(tn_power_of_two(2 * lane->held), shuffle->page_size, most);
}

static tn_status add_slab(tn_lane *lane, size_t size) {
    tn_context *cx = lane->shuffle->run->cx;
    tn_slab *slab = tn_alloc(cx, sizeof *slab);
    if (!slab)
        return TN_FAILED;
    *slab = (tn_slab){lane->slabs, tn_alloc_unzeroed(cx, size), size};
    lane->slabs = slab;
    if (!slab->memory)
        return TN_FAILED;
    lane->held += size;
    lane->unused = slab->memory;
    lane->unused_end = slab->memory + size;
    return TN_OK;
}

static tn_status take_page(tn_lane *lane, tn_page **page) {
    if (!lane->spare && lane->unused == lane->unused_end) {
        size_t size = next_slab_size(lane);
        if (!can_spare(lane, size))
            TN_TRY(make_room(lane));
        if (!lane->spare)
            TN_TRY(add_slab(lane, size));
    }
    if (lane->spare) {
        *page = lane->spare;
        lane->spare = lane->spare->next;
    } else {
        *page = (tn_page *)lane->unused;
        lane->unused += lane->shuffle->page_size;
    }
    return TN_OK;
}

static bool is_giant_in_transit(const tn_lane *lane, size_t page_size) {
    return lane->is_spilling && page_size >= TN_GIANT_RECORD;
}

static tn_status take_oversize_page(tn_lane *lane, size_t size, tn_page **page) {
    if (!lane->shuffle->pinned && lane->resident && (lane->is_spilling || !can_spare(lane, size)))
        TN_TRY(tn_lane_evict(lane, 0));
    if (is_giant_in_transit(lane, size))
        pthread_mutex_lock(&lane->shuffle->giant);
    if ((*page = tn_alloc(lane->shuffle->run->cx, size))) {
        lane->held += size;
        return TN_OK;
    }
    if (is_giant_in_transit(lane, size))
        pthread_mutex_unlock(&lane->shuffle->giant);
    return TN_FAILED;
}

/* Short pages take a small share of the memory, even if their arena doubles. */
static bool can_spare_short_page(const tn_lane *lane) {
    enum { SHARE = 8 };
    const tn_shuffle *shuffle = lane->shuffle;
    const size_t share = shuffle->def.memory / SHARE / shuffle->def.lanes;
    const size_t growth = tn_power_of_two(lane->short_pages->held + shuffle->page_size);
    return !lane->is_spilling && share >= 2 * TN_MIB && lane->short_pages->held + growth <= share &&
           shuffle->promised + shuffle->def.lanes * growth <= shuffle->def.memory;
}

static tn_status take_short_page(tn_lane *lane, size_t size, tn_page **page) {
    const size_t before = lane->short_pages->held;
    if (!(*page = tn_arena_alloc(lane->short_pages, size)))
        return TN_FAILED;
    if (lane->short_pages->held != before)
        lane->shuffle->promised += lane->short_pages->held - before;
    return TN_OK;
}

/* The size of the bucket's next page, which must be `least` or more. */
static size_t next_page_size(const tn_lane *lane, const tn_shuffle_bucket *bucket, size_t least) {
    enum { SHORTEST_PAGE = 512 };
    const size_t usual = lane->shuffle->page_size;
    const size_t doubled = tn_round_up(tn_max(bucket->bytes + least, SHORTEST_PAGE), 64);
    return doubled <= usual / 2 && can_spare_short_page(lane) ? doubled : tn_max(least, usual);
}

tn_status tn_lane_turn_page(tn_lane *lane, tn_shuffle_bucket *bucket, size_t size) {
    if ((size_t)(bucket - lane->buckets) % lane->shuffle->partitions >= lane->resident)
        TN_TRY(store(lane, bucket));
    size = next_page_size(lane, bucket, size + PAGE_OVERHEAD);
    tn_page *page;
    if (size >= lane->shuffle->page_size)
        TN_TRY(size > lane->shuffle->page_size ? take_oversize_page(lane, size, &page)
                                               : take_page(lane, &page));
    else
        TN_TRY(take_short_page(lane, size, &page));
    *page = (tn_page){.size = size};
    lane->largest_page = tn_max(lane->largest_page, size);
    if (bucket->last) {
        bucket->last->filled = bucket->next;
        bucket->last->next = page;
    } else {
        bucket->first = page;
    }
    bucket->last = page;
    bucket->next = page->rows;
    bucket->end = (char *)page + size - TN_SLACK;
    return TN_OK;
}

tn_status tn_lane_end_row(tn_lane *lane, tn_shuffle_bucket *bucket) {
    if (!lane->is_spilling || !is_oversize(lane, bucket->last))
        return TN_OK;
    bool is_giant = is_giant_in_transit(lane, bucket->last->size);
    tn_status status = store(lane, bucket);
    if (is_giant)
        pthread_mutex_unlock(&lane->shuffle->giant);
    return status;
}

void tn_lane_release(void *self) {
    tn_lane *lane = self;
    const tn_shuffle *shuffle = lane->shuffle;
    bool has_oversize = lane->largest_page > shuffle->page_size;
    for (size_t i = 0; has_oversize && i < shuffle->def.tags * shuffle->partitions; i++) {
        for (tn_page *page; (page = lane->buckets[i].first);) {
            lane->buckets[i].first = page->next;
            recycle(lane, page);
        }
    }
    while (lane->slabs)
        free_newest_slab(lane);
    lane->held = 0;
    tn_arena_release(lane->short_pages);
}
