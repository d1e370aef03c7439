/* One worker's sorted rows, and the chunk of them that is being evaluated.
 *
 * Rows are numbered across all of the worker's partitions. They are loaded only as far ahead, and
 * kept only as far back, as the calls can reach. */
#pragma once

#include "engine/sorter.h"
#include "ops/order/ranker.h"
#include "ops/window.h"
#include "ops/window/pages.h"

#define TN_WHOLE_PARTITION INT64_MAX

/* What the calls need around the current row. Distances are in rows. */
typedef struct tn_window_reach {
    int64_t behind, ahead;
    bool uses_peers;    /* they use the bounds of peer groups */
    bool jumps;         /* an offset varies, so they may read rows at random */
    bool ends_at_peers; /* they need the rows up to the last peer */
} tn_window_reach;

/* The rows from `begin` up to `end`. */
typedef struct tn_span {
    int64_t begin, end;
} tn_span;

typedef struct tn_window_input {
    const tn_window_def *def;
    tn_worker *worker;
    tn_page_pool pool;
    size_t page_size;       /* for the calls' own arrays */
    size_t least_page_size; /* for arrays that are read at random */
    size_t sort_memory;     /* for each of the two sorts that a call may run at once */
    size_t room;            /* for the bytes that one call's results point at */

    /* The stored columns, then a marker. Its `integer` numbers the peer group, and its `size` is
     * the low bits of the partition's number. */
    tn_paged_rows rows;
    size_t marker;

    /* The chunk, which lies in one page. An `end` that is out of reach may be too low. */
    int64_t first;
    size_t count;
    tn_span *partitions, *peers;
    int64_t floor; /* no earlier row is read from now on */

    tn_window_reach reach; /* the rest is the input's own */
    tn_order_shape shape;
    tn_row_cursor chunk, scout;
    tn_sort_cursor *sorted;
    bool has_ended;
    tn_buffer last_key; /* of the last row that was loaded, as are the next three */
    tn_value last_marker;
    int64_t last_partition, last_peers;
    tn_value marker_before; /* of the last row of the chunk before, as are the next two */
    tn_span partition_before, peers_before;
} tn_window_input;

/* The caller sets `def`, `reach` and `shape`. */
TN_MUST_USE tn_status tn_window_input_init(tn_window_input *input, tn_worker *worker,
                                           const tn_sorter *sorter, size_t memory);

/* Starts on one of the sorter's ranges. */
TN_MUST_USE tn_status tn_window_input_seek(tn_window_input *input, size_t range);

/* Moves to the next chunk, whose `count` is 0 at the end of the range. */
TN_MUST_USE tn_status tn_window_input_next(tn_window_input *input);

/* The chunk's cells in a stored column. */
static inline const tn_value *tn_window_column(const tn_window_input *input, size_t column) {
    const tn_row_cursor *chunk = &input->chunk;
    return &chunk->cells[column * chunk->stride + (size_t)(input->first - chunk->first)];
}

/* Its value at row `i` of the chunk. */
static inline tn_value tn_window_count_at(const tn_window_input *input, tn_window_count count,
                                          size_t i) {
    return count.varies ? tn_window_column(input, count.column)[i]
                        : tn_value_of_integer(count.constant);
}

static inline int64_t tn_span_clamp(tn_span span, int64_t row) {
    return row < span.begin ? span.begin : row > span.end ? span.end : row;
}

static inline int64_t tn_saturating_add(int64_t a, int64_t b) {
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? (b < 0 ? INT64_MIN : INT64_MAX) : sum;
}

/* Exponential search from `hint`, for the first row of the span that passes a test which all later
 * ones pass too. Gives the span's end if none does. */
static inline __attribute__((always_inline)) int64_t
tn_span_search(tn_span span, int64_t hint, bool (*passes)(void *state, int64_t row), void *state) {
    int64_t low = span.begin, high = span.end;
    hint = tn_span_clamp(span, hint);
    if (hint < high && !passes(state, hint)) {
        low = hint + 1;
        for (int64_t step = 1; hint + step < high; low = hint + step + 1, step *= 2)
            if (passes(state, hint + step)) {
                high = hint + step;
                break;
            }
    } else {
        high = hint;
        for (int64_t step = 1; hint - step >= low; high = hint - step, step *= 2)
            if (!passes(state, hint - step)) {
                low = hint - step + 1;
                break;
            }
    }
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (passes(state, middle))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}
