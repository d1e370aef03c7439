#include "ops/join/range_search.h"

#include "data/print.h"
#include "ops/join/distance.h"

#define UNKNOWN_END UINT32_MAX
#define FREE_BITS (UINT64_C(7) << TN_SEGMENT_SHIFT)

tn_status tn_range_search_init(tn_range_search *self, tn_worker *worker, const tn_join_step *step,
                               const tn_column_type *types) {
    *self = (tn_range_search){.ranges = &step->ranges, .scratch = tn_arena_child(&worker->arena)};
    for (size_t b = 0; b < step->ranges.count; b++) {
        self->orders[b] = (tn_bound_order){step->ranges.bounds[b], types, worker->run->cx};
        TN_NEW(self->ordinals[b], &worker->arena, worker->run->batch_rows);
    }
    TN_NEW(self->is_settled, &worker->arena, worker->run->batch_rows);
    TN_NEW(self->ends, &worker->arena, worker->run->batch_rows);
    return self->scratch ? TN_OK : TN_FAILED;
}

/* A binary search for one probe row. */
typedef struct {
    const tn_range_entry *entries;
    uint64_t target;
    uint32_t low, size;
} hunt;

/* Sets `ends` for the listed rows. Each pass asks memory for what the next will need, so that the
 * cache misses of all the searches overlap. */
static void find_ends(tn_range_search *self, tn_row *const *found, const uint16_t *rows,
                      size_t count) {
    const unsigned spacing = self->ranges->count == 2; /* as a shift */
    hunt hunts[TN_MOST_BATCH_ROWS];
    const uint32_t *buckets[TN_MOST_BATCH_ROWS];
    for (size_t i = 0; i < count; i++) {
        const tn_range_index *index = tn_range_index_of(found[rows[i]]);
        const uint64_t least = index->entries->ordinal;
        const uint64_t target = self->ordinals[0][rows[i]] | (least & FREE_BITS);
        hunts[i] = (hunt){index->entries, target, 0, index->count};
        buckets[i] = NULL;
        if (!index->has_directory)
            continue;
        tn_prefetch(buckets[i] = tn_range_directory(index) + tn_range_bucket(index, target));
    }
    uint16_t open[TN_MOST_BATCH_ROWS];
    size_t open_count = 0;
    for (size_t i = 0; i < count; i++) {
        hunt *h = &hunts[i];
        if (buckets[i])
            *h = (hunt){h->entries, h->target, buckets[i][0], buckets[i][1] - buckets[i][0]};
        tn_prefetch(h->entries + ((size_t)(h->low + h->size / 2) << spacing));
        open[open_count] = (uint16_t)i;
        open_count += h->size != 0;
    }
    while (open_count) {
        const size_t before = open_count;
        open_count = 0;
        for (size_t i = 0; i < before; i++) {
            hunt *h = &hunts[open[i]];
            const uint32_t half = h->size / 2;
            const uint32_t passes =
                h->entries[(size_t)(h->low + half) << spacing].ordinal <= h->target;
            h->low += (half + 1) & -passes;
            h->size = (h->size - passes) / 2;
            tn_prefetch(h->entries + ((size_t)(h->low + h->size / 2) << spacing));
            open[open_count] = open[i];
            open_count += h->size != 0;
        }
    }
    for (size_t i = 0; i < count; i++) {
        const size_t last = hunts[i].low - (hunts[i].low != 0);
        self->ends[rows[i]] = hunts[i].low;
        const tn_range_entry *entry = hunts[i].entries + (last << spacing);
        tn_prefetch(entry - spacing);
        tn_prefetch(entry + spacing);
    }
}

static inline void prefetch_row(const tn_row *row) {
    tn_prefetch(row);
    tn_prefetch((const char *)row + 64);
}

/* The usual case of an as-of join: the ordinals alone show which entry is the last that passes. */
static void settle_times(tn_range_search *self, tn_row **found, const uint16_t *rows,
                         size_t count) {
    const uint64_t is_strict = self->orders->bound.is_strict;
    for (size_t i = 0; i < count; i++) {
        const size_t row = rows[i], end = self->ends[row];
        const uint64_t own = self->ordinals[0][row];
        const tn_range_entry *last = tn_range_index_of(found[row])->entries + end - 1;
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each listed row has an index
        if (!end || (last->ordinal == own && (own | is_strict) & 1))
            continue;
        self->is_settled[row] = true;
        prefetch_row(found[row] = last->row);
    }
}

/* The usual case of ranges that do not overlap: the last entry that passes the first bound is the
 * only one that may pass the second. Whether it does takes no branch. */
static void settle_ranges(tn_range_search *self, tn_row **found, const uint16_t *rows,
                          size_t count) {
    const uint64_t is_strict[] = {self->orders[0].bound.is_strict, self->orders[1].bound.is_strict};
    for (size_t i = 0; i < count; i++) {
        const size_t row = rows[i], end = self->ends[row];
        const tn_range_index *index = tn_range_index_of(found[row]);
        if (end < 2)
            continue;
        const tn_range_entry *last = tn_range_entry_at(index, end - 1);
        const tn_range_link *link = tn_range_link_at(index, end - 1),
                            *before = tn_range_link_at(index, end - 2);
        const uint64_t first = self->ordinals[0][row], second = self->ordinals[1][row];
        if (((last->ordinal & ~FREE_BITS) == first && (first | is_strict[0]) & 1) ||
            !tn_ordinals_decide(link->ordinal, second) || tn_class_of(second) == TN_CLASS_FAULT ||
            before->parent || before->ordinal <= second)
            continue;
        const uintptr_t passes = -(uintptr_t)(link->ordinal + is_strict[1] <= second);
        self->is_settled[row] = true;
        found[row] = (tn_row *)((uintptr_t)last->row & passes); // NOLINT(performance-no-int-to-ptr)
    }
}

tn_status tn_range_search_begin(tn_range_search *self, const tn_batch *batch, tn_row **found) {
    memset(self->is_settled, 0, batch->rows);
    uint16_t rows[TN_MOST_BATCH_ROWS];
    size_t count = 0, quick = 0;
    for (size_t i = 0; i < batch->rows; i++) {
        const tn_range_index *index = found[i] ? tn_range_index_of(found[i]) : NULL;
        if (index) {
            tn_prefetch(index);
            rows[count++] = (uint16_t)i;
        }
    }
    if (!count)
        return TN_OK;
    tn_arena_reset(self->scratch);
    for (size_t b = 0; b < self->ranges->count; b++) {
        const tn_bound_order *order = &self->orders[b];
        TN_TRY(tn_vector_cells(&batch->columns[order->bound.probe_column], batch->selection,
                               batch->rows, self->scratch, &self->values[b]));
        if (b && tn_bounds_enclose(&self->orders->bound, &order->bound))
            for (size_t i = 0; i < count; i++)
                self->ordinals[b][rows[i]] = tn_ordinal_reversed(self->ordinals[0][rows[i]]);
        else
            tn_ordinals_of(order, self->values[b], rows, count, self->ordinals[b]);
    }
    for (size_t i = 0; i < count; i++) {
        const size_t row = rows[i];
        const tn_range_index *index = tn_range_index_of(found[row]);
        self->ends[row] = UNKNOWN_END;
        rows[quick] = (uint16_t)row;
        quick += index->count && !index->has_segments &&
                 tn_class_of(index->entries->ordinal) == tn_class_of(self->ordinals[0][row]);
    }
    find_ends(self, found, rows, quick);
    if (self->ranges->count == 2)
        settle_ranges(self, found, rows, quick);
    else if (self->ranges->asof && !self->ranges->asof->is_nearest)
        settle_times(self, found, rows, quick);
    return TN_OK;
}

static bool passes_by_value(const tn_range_search *self, size_t b, size_t entry) {
    const tn_value value =
        tn_build_value(&self->orders[b], tn_range_entry_at(self->index, entry)->row);
    return tn_bound_compare(&self->orders[b], &value, &self->values[b][self->row]) <
           !self->orders[b].bound.is_strict;
}

/* Whether an entry, which has this ordinal, passes a bound for the row in hand. */
static inline bool passes(const tn_range_search *self, size_t b, size_t entry, uint64_t ordinal) {
    const uint64_t own = self->ordinals[b][self->row];
    if (TN_UNLIKELY(!tn_ordinals_decide(ordinal, own)))
        return passes_by_value(self, b, entry);
    return ordinal < own + !self->orders[b].bound.is_strict;
}

static inline bool passes_first(const tn_range_search *self, size_t entry) {
    return passes(self, 0, entry, tn_range_entry_at(self->index, entry)->ordinal & ~FREE_BITS);
}

/* The end of the entries of a segment that pass the first bound. */
static inline size_t end_of_prefix(const tn_range_search *self, size_t low, size_t high) {
    if (self->ends[self->row] != UNKNOWN_END) {
        high = self->ends[self->row];
        if (!high || passes_first(self, high - 1))
            return high;
        if (!--high || passes_first(self, high - 1))
            return high;
    }
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (passes_first(self, middle))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static inline size_t end_of_segment(const tn_range_index *index, size_t first) {
    size_t low = first + 1, high = index->count;
    while (index->has_segments && low < high) {
        const size_t middle = low + (high - low) / 2;
        if (!tn_range_share_segment(index, first, middle))
            high = middle;
        else
            low = middle + 1;
    }
    return high;
}

static size_t count_marked(tn_range_index *index) {
    const uint32_t known = atomic_load_explicit(&index->marked, memory_order_relaxed);
    uint32_t marked = known;
    while (marked < index->count && tn_row_is_marked(tn_range_entry_at(index, marked)->row))
        marked++;
    if (marked > known)
        atomic_store_explicit(&index->marked, marked, memory_order_relaxed);
    return marked;
}

/* A bound whose test may give a fault is left to the join's condition, which raises that unless
 * another part of it is false. */
static inline void open_segment(tn_range_search *self) {
    tn_range_index *index = self->index;
    self->first = self->segment_end;
    self->segment_end = end_of_segment(index, self->first);
    const uint64_t ordinal = tn_range_entry_at(index, self->first)->ordinal;
    const bool tests_first =
        !tn_classes_may_fault(tn_class_of(ordinal), tn_class_of(self->ordinals[0][self->row]));
    self->tests_links =
        index->has_links &&
        !tn_classes_may_fault(tn_class_of(ordinal << 3), tn_class_of(self->ordinals[1][self->row]));
    self->is_segment_sure = tests_first && self->tests_links == index->has_links;
    self->at =
        tests_first ? end_of_prefix(self, self->first, self->segment_end) : self->segment_end;
    if (self->skips_marked)
        self->first = tn_max(self->first, count_marked(index));
}

void tn_range_search_open(tn_range_search *self, size_t row, tn_range_index *index) {
    const bool is_null = tn_class_of(self->ordinals[0][row]) == TN_CLASS_NULL ||
                         (index->has_links && tn_class_of(self->ordinals[1][row]) == TN_CLASS_NULL);
    self->row = row;
    self->index = index;
    self->first = self->at = 0;
    self->segment_end = is_null ? index->count : 0;
}

/* The nearest entry up to `at` that passes the second bound. Both count from 1. */
static inline size_t follow_links(const tn_range_search *self, size_t at) {
    const tn_range_index *index = self->index;
    while (at && !passes(self, 1, at - 1, tn_range_link_at(index, at - 1)->ordinal)) {
        const size_t jump = tn_range_link_at(index, at - 1)->jump;
        at = jump && !passes(self, 1, jump - 1, tn_range_link_at(index, jump - 1)->ordinal)
                 ? jump
                 : tn_range_link_at(index, at - 1)->parent;
    }
    return at;
}

size_t tn_range_search_next(tn_range_search *self, tn_row **rows, size_t room) {
    size_t count = 0;
    while (count < room) {
        if (self->at > self->first && self->tests_links)
            self->at = follow_links(self, self->at);
        if (self->at > self->first) {
            prefetch_row(rows[count++] = tn_range_entry_at(self->index, --self->at)->row);
            self->is_unsure |= !self->is_segment_sure;
        } else if (self->segment_end < self->index->count) {
            open_segment(self);
        } else {
            break;
        }
    }
    return count;
}

/* A numeral and other text have no order if their bytes disagree with it. */
static tn_status check_dispute(const tn_range_search *self, size_t entry) {
    const tn_value build = tn_build_value(self->orders, tn_range_entry_at(self->index, entry)->row);
    const tn_value *probe = &self->values[0][self->row];
    bool is_disputed = false;
    tn_value_compare_strictly(probe, &build, self->orders->cx, &is_disputed);
    if (!is_disputed)
        return TN_OK;
    return tn_fail(self->orders->cx,
                   "as-of join: only one of %.100s and %.100s is a number, and their order depends "
                   "on how they are read; in SQL, CAST both sides AS VARCHAR to compare them as "
                   "text, or TRY_CAST them AS DECIMAL to compare only numbers",
                   tn_value_show(probe).text, tn_value_show(&build).text);
}

/* Replaces `*best`, which may be NULL, if `row` is on the given side of it: 1 for after. */
static inline void keep_closer(const tn_bound_order *order, int side, tn_row *row, tn_row **best) {
    if (*best) {
        const tn_value own = tn_build_value(order, row), other = tn_build_value(order, *best);
        if (side * tn_bound_compare(order, &own, &other) <= 0)
            return;
    }
    *best = row;
}

/* The last row that passes the bound, and the first that does not. */
static inline tn_status find_neighbours(tn_range_search *self, tn_row **before, tn_row **after) {
    const tn_range_index *index = self->index;
    const tn_ordinal_class class = tn_class_of(self->ordinals[0][self->row]);
    if (TN_UNLIKELY(class == TN_CLASS_FAULT))
        return tn_asof_raise(self->orders->cx, &self->values[0][self->row]);
    for (size_t first = 0, end; class != TN_CLASS_NULL && first < index->count; first = end) {
        end = end_of_segment(index, first);
        if (TN_UNLIKELY(tn_classes_may_fault(tn_class_of(tn_range_entry_at(index, first)->ordinal),
                                             class))) {
            TN_TRY(check_dispute(self, first));
            TN_TRY(check_dispute(self, end - 1));
        }
        const size_t at = end_of_prefix(self, first, end);
        if (at > first)
            keep_closer(self->orders, 1, tn_range_entry_at(index, at - 1)->row, before);
        if (at < end && self->ranges->asof->is_nearest)
            keep_closer(self->orders, -1, tn_range_entry_at(index, at)->row, after);
    }
    return TN_OK;
}

tn_status tn_range_search_asof(tn_range_search *self, size_t count, tn_row **found) {
    const tn_asof *asof = self->ranges->asof;
    tn_row *after[TN_MOST_BATCH_ROWS];
    for (size_t i = 0; i < count; i++) {
        after[i] = NULL;
        if (!found[i] || self->is_settled[i])
            continue;
        self->row = i;
        self->index = tn_range_index_of(found[i]);
        found[i] = NULL;
        TN_TRY(find_neighbours(self, &found[i], &after[i]));
        if (found[i])
            prefetch_row(found[i]);
        if (after[i])
            prefetch_row(after[i]);
    }
    for (size_t i = 0; (asof->is_nearest || asof->within) && i < count; i++)
        if (found[i] || after[i])
            TN_TRY(tn_asof_choose(asof, self->orders, &self->values[0][i], &found[i], after[i]));
    return TN_OK;
}
