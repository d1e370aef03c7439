#include "ops/join/range_index.h"

#include <stdlib.h>

#include "data/reading.h"

enum { MOST_IN_RING = 8, LEAST_FOR_DIRECTORY = 32, LEAST_FOR_RADIX = 40, ROWS_AHEAD = 24 };

tn_range_indexer tn_range_indexer_for(const tn_join_step *step, const tn_column_type *types,
                                      void *room, tn_context *cx) {
    const tn_join_bound *bounds = step->ranges.bounds;
    return (tn_range_indexer){
        &step->ranges, {{bounds[0], types, cx}, {bounds[1], types, cx}}, step->width, room};
}

static void sort_by_insertion(tn_range_entry *entries, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const tn_range_entry entry = entries[i];
        size_t at = i;
        for (; at && entries[at - 1].ordinal > entry.ordinal; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

/* A most-significant-digit radix sort in place, on the span from the least ordinal to the greatest.
 * Each round swaps every unplaced entry to its bucket, so the swaps do not wait for each other. */
static void sort_by_ordinal(tn_range_entry *entries, size_t count) {
    enum { MOST_BITS = 10 };
    if (count < LEAST_FOR_RADIX) {
        sort_by_insertion(entries, count);
        return;
    }
    uint64_t least = entries->ordinal, most = least;
    bool is_sorted = true;
    for (size_t i = 1; i < count; i++) {
        is_sorted &= entries[i].ordinal >= most;
        least = tn_min(least, entries[i].ordinal);
        most = tn_max(most, entries[i].ordinal);
    }
    if (is_sorted)
        return;
    const int span = 64 - __builtin_clzll(most - least);
    const int bits = (int)tn_min(63 - (size_t)__builtin_clzll(count), MOST_BITS);
    const int shift = span > bits ? span - bits : 0;
    const size_t buckets = ((most - least) >> shift) + 1;
    uint32_t next[1 << MOST_BITS], ends[1 << MOST_BITS];
    memset(ends, 0, buckets * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[(entries[i].ordinal - least) >> shift]++;
    for (uint32_t b = 0, sum = 0; b < buckets; b++) {
        next[b] = sum;
        ends[b] = sum += ends[b];
    }
    for (size_t left = count; left;)
        for (size_t b = 0; b < buckets; b++)
            for (size_t i = next[b], end = ends[b]; i < end; i++, left--) {
                const tn_range_entry entry = entries[i];
                const size_t to = next[(entry.ordinal - least) >> shift]++;
                entries[i] = entries[to];
                entries[to] = entry;
            }
    for (size_t b = 0, start = 0; shift && b < buckets; start = ends[b++])
        if (ends[b] - start > 1)
            sort_by_ordinal(entries + start, ends[b] - start);
}

static int compare_rows(const tn_bound_order *order, const tn_row *a, const tn_row *b) {
    const tn_value x = tn_build_value(order, a), y = tn_build_value(order, b);
    return tn_bound_compare(order, &x, &y);
}

static int compare_entries(const void *a, const void *b, void *order) {
    return compare_rows(order, ((const tn_range_entry *)a)->row, ((const tn_range_entry *)b)->row);
}

/* Sorts each run of one odd ordinal by its values. */
static void settle_ties(tn_bound_order *order, tn_range_entry *entries, size_t count) {
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1; end < count && entries[end].ordinal == entries[start].ordinal;)
            end++;
        if (end - start > 1 && entries[start].ordinal & 1)
            qsort_r(entries + start, end - start, sizeof *entries, compare_entries, order);
    }
}

/* Any order will do that depends on the values alone, and has integers ascending. */
static int compare_cells(const tn_value *a, const tn_value *b) {
    if (a->kind != b->kind)
        return a->kind - b->kind;
    if (tn_kind_has_bytes(a->kind))
        return tn_bytes_compare(tn_value_bytes(a), tn_value_bytes(b));
    return a->integer != b->integer ? (a->integer > b->integer) - (a->integer < b->integer)
                                    : a->scale - b->scale;
}

bool tn_asof_prefers(const tn_range_indexer *self, const tn_row *a, const tn_row *b) {
    const tn_bound_order *order = self->orders;
    for (size_t c = 0; c < self->width; c++) {
        const size_t column = (c + order->bound.build_column + 1) % self->width;
        const tn_value x = tn_row_value(a, order->build_types, column),
                       y = tn_row_value(b, order->build_types, column);
        const int outcome = compare_cells(&x, &y);
        if (outcome)
            return (outcome < 0) == order->bound.is_build_above;
    }
    return false;
}

tn_status tn_asof_raise(tn_context *cx, const tn_value *value) {
    if (value->kind == TN_FAULT)
        return tn_raise(cx, value);
    tn_arena arena;
    tn_arena_init(&arena, cx);
    const tn_status status = tn_raise_objection(value, &arena);
    tn_arena_release(&arena);
    return status;
}

/* Keeps one row for each time. */
static void drop_repeats(const tn_range_indexer *self, tn_range_index *index) {
    tn_range_entry *entries = index->entries;
    uint32_t kept = 0;
    for (size_t i = 0; i < index->count; i++) {
        tn_range_entry *last = kept ? &entries[kept - 1] : NULL;
        if (!last || last->ordinal != entries[i].ordinal ||
            (last->ordinal & 1 && compare_rows(self->orders, last->row, entries[i].row)))
            entries[kept++] = entries[i];
        else if (tn_asof_prefers(self, entries[i].row, last->row))
            *last = entries[i];
    }
    index->count = kept;
}

/* Whether entry `a` passes the second bound for some value that `b` fails it for. */
static bool is_easier(const tn_range_indexer *self, const tn_range_index *index, size_t a,
                      size_t b) {
    const uint64_t x = tn_range_link_at(index, a)->ordinal, y = tn_range_link_at(index, b)->ordinal;
    if (tn_ordinals_decide(x, y))
        return x < y;
    return compare_rows(&self->orders[1], tn_range_entry_at(index, a)->row,
                        tn_range_entry_at(index, b)->row) < 0;
}

/* Moves the sorted entries apart, and starts the link of each with its ordinal. */
static void insert_links(const tn_range_indexer *self, tn_range_index *index) {
    for (size_t i = index->count; i--;) {
        const char *ahead = index->entries[i - tn_min(i, ROWS_AHEAD)].row->bytes;
        tn_prefetch(ahead);
        tn_prefetch(ahead + 40);
        const tn_range_entry entry = index->entries[i];
        const tn_value value = tn_build_value(&self->orders[1], entry.row);
        const tn_range_link link = {.ordinal = tn_ordinal_of(&self->orders[1], &value)};
        *tn_range_entry_at(index, i) = entry;
        memcpy(tn_range_link_at(index, i), &link, sizeof link);
    }
}

/* The directory's room holds each entry's depth meanwhile. */
static void link_entries(const tn_range_indexer *self, tn_range_index *index) {
    insert_links(self, index);
    uint32_t *depths = tn_range_directory(index);
    depths[0] = 0;
    for (uint32_t i = 0; i < index->count; i++) {
        uint32_t parent = i && tn_range_share_segment(index, i - 1, i) ? i : 0;
        while (parent && !is_easier(self, index, parent - 1, i))
            parent = tn_range_link_at(index, parent - 1)->parent;
        const uint32_t up = parent ? tn_range_link_at(index, parent - 1)->jump : 0;
        const uint32_t far = up ? tn_range_link_at(index, up - 1)->jump : 0;
        tn_range_link *link = tn_range_link_at(index, i);
        link->parent = parent;
        link->jump = depths[parent] - depths[up] == depths[up] - depths[far] ? far : parent;
        depths[i + 1] = depths[parent] + 1;
    }
}

static void fill_directory(tn_range_index *index) {
    const uint64_t span = tn_range_offset(index, UINT64_MAX);
    while (span >> index->shift >= index->count)
        index->shift++;
    uint32_t *directory = tn_range_directory(index);
    size_t bucket = 0;
    for (uint32_t i = 0; i < index->count; i++)
        for (const size_t own = tn_range_bucket(index, tn_range_entry_at(index, i)->ordinal);
             bucket <= own;)
            directory[bucket++] = i;
    directory[bucket] = index->count;
}

static tn_status list_entries(const tn_range_indexer *self, const tn_row *last,
                              tn_range_index *index) {
    tn_context *cx = self->orders->cx;
    tn_row *row = tn_row_twin(last);
    for (bool is_last = false; !is_last; row = tn_row_twin(row)) {
        is_last = row == last;
        tn_prefetch(tn_row_twin(row));
        tn_value value = tn_build_value(self->orders, row);
        const uint64_t ordinal = tn_ordinal_of(self->orders, &value);
        if (self->ranges->asof && tn_class_of(ordinal) == TN_CLASS_FAULT)
            return tn_asof_raise(cx, &value);
        uint64_t second = 0;
        if (index->has_links) {
            value = tn_build_value(&self->orders[1], row);
            second = tn_class_of(tn_ordinal_of(&self->orders[1], &value));
        }
        if (index->count == UINT32_MAX - 1)
            return tn_fail(cx, "one key of a join has too many rows to index; lower --memory");
        if (tn_class_of(ordinal) != TN_CLASS_NULL && second != TN_CLASS_NULL)
            index->entries[index->count++] =
                (tn_range_entry){ordinal | second << TN_SEGMENT_SHIFT, row};
    }
    return TN_OK;
}

static bool is_short_ring(const tn_row *last) {
    const tn_row *row = tn_row_twin(last);
    for (size_t count = 1; count < MOST_IN_RING && row != last; count++)
        row = tn_row_twin(row);
    return row == last;
}

static tn_status index_key(tn_range_indexer *self, tn_row *last) {
    if (!self->ranges->asof && is_short_ring(last))
        return TN_OK;
    tn_range_index *index = (tn_range_index *)self->room;
    *index = (tn_range_index){.has_links = self->ranges->count == 2};
    TN_TRY(list_entries(self, last, index));
    sort_by_ordinal(index->entries, index->count);
    settle_ties(self->orders, index->entries, index->count);
    if (self->ranges->asof)
        drop_repeats(self, index);
    if (index->has_links)
        link_entries(self, index);
    index->has_segments = index->count && !tn_range_share_segment(index, 0, index->count - 1);
    index->has_directory = index->count >= LEAST_FOR_DIRECTORY && !index->has_segments;
    if (index->has_directory)
        fill_directory(index);
    self->room =
        (char *)(tn_range_directory(index) + (index->has_directory ? (index->count + 2) & ~1U : 0));
    atomic_store_explicit(&last->link, (uintptr_t)index | 2, memory_order_relaxed);
    return TN_OK;
}

tn_status tn_range_index_slots(tn_range_indexer *self, const tn_join_shard *shard) {
    for (size_t slot = 0; (shard->has_twins || self->ranges->asof) && slot < shard->size; slot++)
        if (shard->slots[slot])
            TN_TRY(index_key(self, (tn_row *)tn_join_shard_row(shard, slot)));
    return tn_check(self->orders->cx);
}

tn_status tn_range_index_array(tn_range_indexer *self, const tn_join_table *table, tn_rows rows) {
    for (tn_row *row = rows.first; row < rows.end; row = tn_row_after(row))
        if (tn_join_array_ends_with(table, row))
            TN_TRY(index_key(self, row));
    return tn_check(self->orders->cx);
}
