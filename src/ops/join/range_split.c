/* A sample of the build rows gives the hot key, and splitters by the first bound. Other keys go to
 * a piece of their own. A probe row of the hot key goes to the piece that its value falls in.
 *
 * In an as-of join, a piece then needs only its own build rows, and the splitters at its ends. In a
 * range join, a build row also goes to each later piece in which some probe row may pass its second
 * bound. So there are no more copies than pairs. A row that must be marked cannot be copied, and is
 * set aside instead. */
#include "ops/join/range_split.h"

#include <stdlib.h>

#include "ops/join/probe.h"

enum { BUILD, PROBE, SAMPLES_PER_PIECE = 32, MOST_PIECES = 64 };

typedef struct {
    uint64_t ordinal;
    tn_value value;
    tn_row *row;
} sample;

typedef struct {
    tn_shuffle *shuffle;
    bool has_probe_rows;
    uint64_t hardest;        /* the greatest ordinal by the second bound among those */
    uint64_t hardest_onward; /* of this piece and the later ones */
    tn_buffer closing; /* as-of: the row that wins among those equal to the splitter at its end */
} piece;

typedef struct {
    const tn_partition *partition;
    const tn_column_type *const *types;
    tn_range_indexer index; /* for its orders */
    tn_arena *arena;
    tn_buffer page;
    uint64_t seen, stride;
    size_t room; /* for the sample's rows */
    bool marks;  /* build rows */
    sample *samples;
    size_t sample_count;
    const tn_row *hot; /* a row of the hot key */
    piece *pieces;     /* one more than the splitters, then for other keys, and spanning rows */
    size_t splitter_count;
    uint64_t ordinals[MOST_PIECES]; /* of the splitters, and then UINT64_MAX */
    unsigned classes_of_splitters;  /* as a set */
    unsigned classes[2][2];         /* of each side and bound, as sets */
} splitting;

typedef tn_status row_visitor(splitting *self, tn_row *row);

static tn_status visit_rows(splitting *self, size_t tag, row_visitor *visit) {
    for (tn_page_walk walk = tn_page_walk_start(self->partition, tag); tn_page_walk_peek(&walk);) {
        tn_rows rows;
        self->page.size = 0;
        TN_TRY(tn_page_walk_next(&walk, &self->page, &rows));
        for (tn_row *row = rows.first; row < rows.end; row = tn_row_after(row))
            TN_TRY(visit(self, row));
        TN_TRY(tn_check(self->arena->cx));
    }
    return TN_OK;
}

static inline sample read_bound(splitting *self, size_t side, size_t b, tn_row *row) {
    const tn_bound_order *order = &self->index.orders[b];
    const size_t column = side == PROBE ? order->bound.probe_column : order->bound.build_column;
    sample read = {.value = tn_row_value(row, self->types[side], column), .row = row};
    read.ordinal = tn_ordinal_of(order, &read.value);
    self->classes[side][b] |= 1U << tn_class_of(read.ordinal);
    return read;
}

static inline bool has_same_key(const tn_row *a, const tn_row *b) {
    const size_t size = tn_key_code_size(a->key_code);
    return a->key_code == b->key_code && (!size || tn_equal_padded(a->bytes, b->bytes, size));
}

static inline int compare_samples(const void *left, const void *right, void *order) {
    const sample *a = left, *b = right;
    if (tn_ordinals_decide(a->ordinal, b->ordinal))
        return (a->ordinal > b->ordinal) - (a->ordinal < b->ordinal);
    return tn_bound_compare(order, &a->value, &b->value);
}

/* The stride counts only rows that have a value. It always takes the first two of them. */
static tn_status take_sample(splitting *self, tn_row *row) {
    if (self->sample_count >= 2 && (++self->seen % self->stride || row->size > self->room))
        return TN_OK;
    if (tn_class_of(read_bound(self, BUILD, 0, row).ordinal) >= TN_CLASS_FAULT)
        return TN_OK;
    uint64_t *copy;
    TN_NEW(copy, self->arena, row->size / sizeof *copy);
    self->room -= tn_min(self->room, row->size);
    TN_APPEND(self->arena, self->samples, self->sample_count,
              read_bound(self, BUILD, 0, memcpy(copy, row, row->size)));
    return TN_OK;
}

/* Keeps the samples of the hot key, by a majority vote, and then only the splitters among them. */
static void choose_splitters(splitting *self, size_t wanted) {
    sample *samples = self->samples;
    size_t count = 0;
    for (size_t i = 0, lead = 0; i < self->sample_count; i++) {
        self->hot = lead ? self->hot : samples[i].row;
        lead = has_same_key(self->hot, samples[i].row) ? lead + 1 : lead - 1;
    }
    for (size_t i = 0; i < self->sample_count; i++)
        if (has_same_key(self->hot, samples[i].row))
            samples[count++] = samples[i];
    if (!count)
        return;
    qsort_r(samples, count, sizeof *samples, compare_samples, self->index.orders);
    wanted = tn_min(wanted, count + 1);
    for (size_t i = 1; i < wanted; i++) {
        const sample next = samples[i * (count + 1) / wanted - 1];
        if (!self->splitter_count ||
            compare_samples(&samples[self->splitter_count - 1], &next, self->index.orders))
            samples[self->splitter_count++] = next;
    }
    memset(self->ordinals, UINT8_MAX, sizeof self->ordinals);
    for (size_t i = 0; i < self->splitter_count; i++) {
        self->ordinals[i] = samples[i].ordinal;
        self->classes_of_splitters |= 1U << tn_class_of(samples[i].ordinal);
    }
}

/* How many splitters are below the value, and those equal to it too if `counts_equal`. */
static inline size_t rank_of(splitting *self, const sample *value, bool counts_equal) {
    size_t low = 0;
    for (size_t step = MOST_PIECES / 2; step; step /= 2)
        low += step & -(size_t)(self->ordinals[low + step - 1] < value->ordinal);
    if (self->classes_of_splitters == 1U << tn_class_of(value->ordinal) &&
        self->ordinals[low] != value->ordinal)
        return low;
    low = 0;
    for (size_t size = self->splitter_count; size;) {
        const size_t half = size / 2;
        const size_t passes =
            compare_samples(&self->samples[low + half], value, self->index.orders) < counts_equal;
        low += (half + 1) & -passes;
        size = (size - passes) / 2;
    }
    return low;
}

static inline tn_status add_row(const splitting *self, size_t number, size_t side, tn_row *row) {
    return tn_shuffle_add_rows(self->pieces[number].shuffle, 0, side,
                               (tn_rows){row, tn_row_after(row)});
}

static inline uint64_t second_of_probe(splitting *self, const sample *first) {
    const tn_join_bound *bounds = self->index.ranges->bounds;
    if (!tn_bounds_enclose(&bounds[0], &bounds[1]))
        return read_bound(self, PROBE, 1, first->row).ordinal;
    self->classes[PROBE][1] = self->classes[PROBE][0];
    return tn_ordinal_reversed(first->ordinal);
}

static tn_status assign_probe_row(splitting *self, tn_row *row) {
    if (!has_same_key(self->hot, row))
        return add_row(self, self->splitter_count + 1, PROBE, row);
    const sample first = read_bound(self, PROBE, 0, row);
    const size_t number = tn_class_of(first.ordinal) >= TN_CLASS_FAULT
                              ? self->splitter_count
                              : rank_of(self, &first, !self->index.orders->bound.is_strict);
    piece *to = &self->pieces[number];
    const uint64_t second = self->index.ranges->count == 2 ? second_of_probe(self, &first) : 0;
    if (tn_class_of(first.ordinal) != TN_CLASS_NULL && tn_class_of(second) != TN_CLASS_NULL) {
        to->hardest = tn_max(to->hardest, second);
        to->has_probe_rows = true;
    }
    return add_row(self, number, PROBE, row);
}

static tn_status assign_asof_row(splitting *self, const sample *time) {
    if (tn_class_of(time->ordinal) == TN_CLASS_FAULT)
        return tn_asof_raise(self->arena->cx, &time->value);
    const size_t number = rank_of(self, time, false);
    if (number == self->splitter_count ||
        compare_samples(&self->samples[number], time, self->index.orders))
        return add_row(self, number, BUILD, time->row);
    tn_buffer *closing = &self->pieces[number].closing;
    if (!closing->size || tn_asof_prefers(&self->index, time->row, (tn_row *)closing->data)) {
        closing->size = 0;
        tn_buffer_append(closing, time->row, time->row->size);
    }
    return tn_check(self->arena->cx);
}

static tn_status assign_build_row(splitting *self, tn_row *row) {
    if (!has_same_key(self->hot, row))
        return add_row(self, self->splitter_count + 1, BUILD, row);
    const sample first = read_bound(self, BUILD, 0, row);
    if (self->index.ranges->asof)
        return tn_class_of(first.ordinal) == TN_CLASS_NULL ? TN_OK : assign_asof_row(self, &first);
    const uint64_t second =
        self->index.ranges->count == 2 ? read_bound(self, BUILD, 1, row).ordinal : 0;
    const tn_ordinal_class class = tn_class_of(second);
    if (tn_class_of(first.ordinal) == TN_CLASS_NULL || class == TN_CLASS_NULL)
        return self->marks ? add_row(self, 0, BUILD, row) : TN_OK;
    const bool has_ordinal = (self->classes[PROBE][1] & ~(1U << TN_CLASS_NULL)) == 1U << class;
    size_t home = tn_class_of(first.ordinal) == TN_CLASS_FAULT ? 0 : rank_of(self, &first, true);
    for (size_t number = home, copies = 0; number <= self->splitter_count; number++) {
        const piece *to = &self->pieces[number];
        if (has_ordinal && second > to->hardest_onward)
            break;
        if (!to->has_probe_rows || (has_ordinal && second > to->hardest))
            continue;
        if (!self->marks)
            TN_TRY(add_row(self, number, BUILD, row));
        home = copies++ ? self->splitter_count + 2 : number;
    }
    return self->marks ? add_row(self, home, BUILD, row) : TN_OK;
}

/* Whether a pair that the split has parted might have raised a fault by its first bound. */
static bool may_hide_fault(const splitting *self) {
    for (tn_ordinal_class a = 0; a < TN_CLASS_FAULT; a++)
        for (tn_ordinal_class b = 0; b < TN_CLASS_FAULT; b++)
            if (self->classes[BUILD][0] >> a & self->classes[PROBE][0] >> b & 1 &&
                tn_classes_may_fault(a, b))
                return true;
    return false;
}

static tn_status repartition(splitting *self, size_t memory, tn_range_pieces *result) {
    const size_t others = self->splitter_count + 1, count = others + 1 + self->marks;
    TN_NEW(self->pieces, self->arena, count);
    for (size_t i = 0; i < count; i++) {
        TN_TRY(tn_partition_piece_new(self->partition, self->arena, memory / count,
                                      &self->pieces[i].shuffle));
        TN_TRY(tn_buffer_init_in(&self->pieces[i].closing, self->arena));
    }
    TN_TRY(visit_rows(self, PROBE, assign_probe_row));
    for (size_t i = others; i--;)
        self->pieces[i].hardest_onward =
            tn_max(self->pieces[i].hardest, self->pieces[i + 1].hardest_onward);
    TN_TRY(visit_rows(self, BUILD, assign_build_row));
    for (size_t i = 0; i < count; i++) {
        tn_buffer *closing = &self->pieces[i].closing;
        for (size_t next = 0; closing->size && next < 2; next++)
            TN_TRY(add_row(self, i + next, BUILD, (tn_row *)closing->data));
        tn_buffer_release(closing);
        tn_reduction own;
        TN_TRY(tn_shuffle_settle(self->pieces[i].shuffle, 0, &own));
        const tn_partition whole = {.shuffle = self->pieces[i].shuffle};
        const tn_partition settled = own.count ? own.partitions[0] : whole;
        if (i < others)
            TN_APPEND(self->arena, result->hot.partitions, result->hot.count, settled);
        else
            *(i == others ? &result->others : &result->spanning) = settled;
    }
    if (!self->index.ranges->asof && may_hide_fault(self))
        result->hot.count = 0;
    return TN_OK;
}

static tn_status split(splitting *self, size_t wanted, size_t memory, tn_range_pieces *pieces) {
    TN_TRY(visit_rows(self, BUILD, take_sample));
    choose_splitters(self, wanted);
    return self->hot ? repartition(self, memory, pieces) : TN_OK;
}

tn_status tn_range_split(const tn_partition *partition, const tn_join_def *def,
                         const tn_column_type *const types[2], size_t wanted, size_t memory,
                         tn_arena *arena, tn_range_pieces *pieces) {
    wanted = tn_clamp(wanted, 2, tn_clamp(memory / (TN_MIB / 8), 2, MOST_PIECES));
    const tn_tally build = tn_partition_tally(partition, BUILD);
    const size_t room = memory / 32;
    const uint64_t samples = tn_min(wanted * SAMPLES_PER_PIECE,
                                    room / (build.bytes / tn_max(build.rows, 1) + sizeof(sample)));
    splitting self = {partition,
                      types,
                      tn_range_indexer_for(def->steps, types[BUILD], NULL, arena->cx),
                      arena,
                      .stride = build.rows / (samples + 1) + 1,
                      .room = room,
                      .marks = tn_join_sweeps_any(def)};
    tn_buffer_init(&self.page, arena->cx);
    *pieces = (tn_range_pieces){0};
    const tn_status status = split(&self, wanted, memory / 2, pieces);
    tn_buffer_release(&self.page);
    return status;
}
