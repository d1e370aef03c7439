#include "ops/window/input.h"

#include "engine/row.h"

#define LEAST_PAGE (2 * TN_KIB)
#define LARGEST_ROW_PAGE (192 * TN_KIB)
#define LARGEST_INDEX_PAGE (32 * TN_KIB)

/* About as many pages as one call pins at most. */
enum { ROW_PAGES_PER_CALL = 8, INDEX_PAGES_PER_CALL = 128 };

enum { DIRECTORY_FACTOR = 1024 };

tn_status tn_window_input_init(tn_window_input *input, tn_worker *worker, const tn_sorter *sorter,
                               size_t memory) {
    const size_t share = memory / (input->def->call_count + 1);
    const size_t width = input->def->order.kept_count + 1, most_rows = worker->run->batch_rows;
    /* With smaller pages, their directories would crowd them out. */
    const size_t least = tn_clamp(tn_sorter_size(sorter) / (memory / DIRECTORY_FACTOR + 1),
                                  2 * LEAST_PAGE, LARGEST_ROW_PAGE);
    const bool may_spill = tn_sorter_size(sorter) > memory / 8;
    const size_t page_size = tn_clamp(share / ROW_PAGES_PER_CALL / 2, LEAST_PAGE,
                                      input->reach.jumps && may_spill ? least : LARGEST_ROW_PAGE);
    input->least_page_size = least;
    input->worker = worker;
    input->page_size = tn_clamp(share / INDEX_PAGES_PER_CALL, LEAST_PAGE, LARGEST_INDEX_PAGE);
    input->room = tn_min(share / 16, 256 * TN_KIB);
    input->marker = width - 1;
    input->sort_memory = memory / 4;
    TN_TRY(tn_page_pool_init(&input->pool, worker, memory - memory / 4));
    TN_TRY(tn_paged_rows_init(&input->rows, &input->pool, width, page_size,
                              tn_min(page_size / 2, most_rows * width * sizeof(tn_value))));
    TN_TRY(tn_row_cursor_init(&input->chunk, &input->rows));
    TN_TRY(tn_row_cursor_init(&input->scout, &input->rows));
    TN_NEW(input->partitions, &worker->arena, input->rows.page_rows);
    TN_NEW(input->peers, &worker->arena, input->rows.page_rows);
    TN_TRY(tn_buffer_init_in(&input->last_key, &worker->arena));
    return tn_sort_cursor_new(&worker->arena, sorter, &input->sorted);
}

tn_status tn_window_input_seek(tn_window_input *input, size_t range) {
    input->first = input->rows.count;
    input->count = 0;
    input->has_ended = false;
    input->last_partition = -1;
    return tn_sort_cursor_seek(input->sorted, range);
}

/* Makes `last_marker` that of the record, which is the next row. */
static inline tn_status mark(tn_window_input *input, const tn_sort_record *record) {
    tn_boundary boundary;
    TN_TRY(tn_find_boundary(input->shape, record, input->last_partition < 0, &input->last_key,
                            &boundary));
    if (boundary == TN_NEW_PARTITION) {
        input->last_partition = input->rows.count;
        input->last_marker.size++;
    }
    if (boundary != TN_SAME_PEERS) {
        input->last_peers = input->rows.count;
        input->last_marker.integer++;
    }
    return TN_OK;
}

/* Loads rows until one starts a page, or the range ends. */
static tn_status load_page(tn_window_input *input) {
    tn_paged_rows *rows = &input->rows;
    const size_t row_at = input->shape.has_ties ? sizeof(uint32_t) : 0;
    const size_t stride = rows->page_rows, width = input->marker;
    do {
        const tn_sort_record *record;
        TN_TRY(tn_sort_cursor_next(input->sorted, &record));
        if (!record) {
            input->has_ended = true;
            break;
        }
        TN_TRY(mark(input, record));
        const tn_bytes packed = tn_bytes_after(record->value, row_at);
        tn_value *cell;
        char *copy;
        TN_TRY(tn_paged_rows_add(rows, packed.size, &cell, &copy));
        tn_copy_padded(copy, packed.data, packed.size);
        /* Reading the copy would have to wait for the stores that made it. */
        const char *in = packed.data;
        for (size_t c = 0; c < width; c++, cell += stride) {
            tn_value value;
            in = tn_value_unpack(in, &value);
            if (tn_kind_has_bytes(value.kind))
                value.data = copy + (value.data - packed.data);
            *cell = value;
        }
        *cell = input->last_marker;
    } while (rows->tail->count > 1);
    return tn_check(input->worker->run->cx);
}

/* All that the rows before this one can reach is loaded. The last row never counts, so that a chunk
 * is a full page. */
static int64_t settled_end(const tn_window_input *input) {
    const int64_t known = input->reach.ends_at_peers ? input->last_peers : input->rows.count - 1;
    const int64_t end = known - input->reach.ahead;
    return end > input->last_partition ? end : input->last_partition;
}

typedef struct {
    tn_window_input *input;
    tn_value marker;
} boundary_search;

static bool is_past_partition(void *state, int64_t row) {
    const boundary_search *search = state;
    return tn_row_cursor_read(&search->input->scout, row, search->input->marker)->size !=
           search->marker.size;
}

static bool is_past_peers(void *state, int64_t row) {
    const boundary_search *search = state;
    return tn_row_cursor_integer(&search->input->scout, row, search->input->marker) !=
           search->marker.integer;
}

static inline int64_t number_in(const tn_value *marker, bool of_peers) {
    return of_peers ? marker->integer : marker->size;
}

/* Sets the span of the partition, or of the peer group, of each row of the chunk. */
static inline __attribute__((always_inline)) void find_spans(tn_window_input *input,
                                                             bool of_peers) {
    const tn_value *markers = tn_window_column(input, input->marker);
    tn_span *spans = of_peers ? input->peers : input->partitions;
    tn_span *before = of_peers ? &input->peers_before : &input->partition_before;
    const int64_t last_begin = of_peers ? input->last_peers : input->last_partition;
    const size_t last = input->count - 1;
    int64_t number = number_in(&input->marker_before, of_peers), begin = before->begin;
    for (size_t i = 0; i <= last; i++) {
        const int64_t own = number_in(&markers[i], of_peers);
        spans[i].begin = begin = own == number ? begin : input->first + (int64_t)i;
        number = own;
    }
    int64_t end = input->rows.count;
    if (begin != last_begin) {
        boundary_search search = {input, markers[last]};
        const tn_span rest = {input->first + (int64_t)input->count, last_begin};
        end = begin == before->begin && before->end > 0
                  ? before->end
                  : tn_span_search(rest, rest.begin, of_peers ? is_past_peers : is_past_partition,
                                   &search);
    }
    *before = (tn_span){begin, begin == last_begin ? 0 : end}; /* 0: it may yet grow */
    for (size_t i = last + 1; i--;) {
        spans[i].end = end;
        end = spans[i].begin == input->first + (int64_t)i ? spans[i].begin : end;
    }
}

tn_status tn_window_input_next(tn_window_input *input) {
    input->first += (int64_t)input->count;
    input->count = 0;
    for (;;) {
        if (input->first < input->rows.count) {
            tn_row_cursor_seek(&input->chunk, input->first);
            if (input->has_ended || input->chunk.end <= settled_end(input))
                break;
        } else if (input->has_ended) {
            return TN_OK;
        }
        TN_TRY(load_page(input));
    }
    TN_TRY(tn_check(input->worker->run->cx));
    input->count = (size_t)(input->chunk.end - input->first);
    find_spans(input, false);
    if (input->reach.uses_peers)
        find_spans(input, true);
    input->marker_before = tn_window_column(input, input->marker)[input->count - 1];
    input->floor = tn_span_clamp(input->partitions[0], input->first - input->reach.behind);
    tn_paged_rows_discard(&input->rows, input->floor);
    return tn_check(input->worker->run->cx);
}
