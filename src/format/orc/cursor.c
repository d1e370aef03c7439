/* Rows are taken a window at a time. The columns that the filters read are decoded for the whole
 * window. The others are decoded only from the first row that passed to the last, and do not move
 * at all if none did, so that they can later seek past whole row groups. A window or a batch is
 * halved until it is light enough. */
#include "format/orc/cursor.h"

#include "format/orc/column.h"

/* A filter that passes most of a window is not applied to the next few. */
enum { WINDOWS_OF_REST = 15 };

typedef enum { LATE, EARLY, DECODED } column_state;

typedef struct {
    tn_cursor base;
    const tn_request *request;
    tn_orc_splitter *splitter;
    tn_orc_input input;
    tn_orc_split split; /* less the windows so far */
    size_t weight_limit;
    size_t *rests; /* for each filter */

    /* For each projected column. An origin has no column. */
    tn_orc_column **columns;
    column_state *states;
    tn_vector *in_window, *vectors;

    tn_arena *window_arena, *batch_arena;
    uint64_t window_first;
    size_t window_rows, window_largest;
    bool is_filtered;
    size_t count, given; /* of the rows that passed */
    tn_index *passed;    /* their numbers in the window, if it is filtered */
    tn_index *scratch;
    tn_batch batch;
} orc_cursor;

static tn_status claim(tn_cursor *base, bool *found) {
    orc_cursor *c = TN_OWNER(base, orc_cursor, base);
    tn_orc_stripe_leave(c->split.stripe);
    TN_TRY(tn_orc_splitter_next(c->splitter, c->request, &c->split));
    c->count = c->given = 0;
    *found = c->split.stripe != NULL;
    if (*found)
        c->input.stripe = c->split.stripe->number;
    return TN_OK;
}

/* Lowers `*rows` until the projected columns in this state are light enough from `first` on. */
static tn_status fit(orc_cursor *c, column_state state, uint64_t first, size_t *rows,
                     tn_orc_weight *weight) {
    for (;; *rows /= 2) {
        const bool is_last_try = *rows == 1;
        const uint64_t limit = is_last_try ? tn_record_limit(c->input.cx) : c->weight_limit;
        *weight = (tn_orc_weight){0};
        for (size_t p = 0; p < c->request->projected_count && weight->total <= limit; p++) {
            if (c->states[p] == state && c->columns[p] && tn_orc_column_varies(c->columns[p])) {
                TN_TRY(tn_orc_column_move(c->columns[p], c->split.stripe, first));
                TN_TRY(tn_orc_column_weigh(c->columns[p], *rows, limit, is_last_try, weight));
            }
        }
        if (weight->total <= limit)
            return TN_OK;
    }
}

static tn_status read_column(orc_cursor *c, size_t projected, uint64_t first, size_t rows,
                             tn_arena *arena, tn_vector *vector) {
    TN_TRY(tn_orc_column_move(c->columns[projected], c->split.stripe, first));
    return tn_orc_column_read(c->columns[projected], rows, arena, vector);
}

static tn_status apply_filter(orc_cursor *c, size_t number) {
    tn_row_filter *filter = c->request->filters[number];
    for (size_t i = 0; i < filter->projected_count; i++) {
        const size_t p = filter->projection[i];
        if (c->states[p] != DECODED)
            TN_TRY(read_column(c, p, c->window_first, c->window_rows, c->window_arena,
                               &c->in_window[p]));
        c->states[p] = DECODED;
        c->vectors[p] = c->in_window[p];
        if (c->is_filtered)
            TN_TRY(tn_vector_gather(&c->in_window[p], c->passed, c->count, c->batch_arena,
                                    &c->vectors[p]));
    }
    const size_t tested = c->count;
    TN_TRY(filter->select(filter, c->vectors, tested, c->scratch, &c->count));
    if (c->count > tested / 4 * 3)
        c->rests[number] = WINDOWS_OF_REST + 1;
    if (c->count == tested)
        return TN_OK;
    for (size_t i = 0; i < c->count; i++)
        c->passed[i] = c->is_filtered ? c->passed[c->scratch[i]] : c->scratch[i];
    c->is_filtered = true;
    return TN_OK;
}

/* Marks the projected columns of the filters to apply, and gives the number after the last of
 * those. A filter is of use only if some column is still to be decoded after it. */
static size_t choose_filters(orc_cursor *c) {
    const tn_request *request = c->request;
    size_t late = 0, end = 0;
    for (size_t p = 0; p < request->projected_count; p++) {
        c->states[p] = LATE;
        late += c->columns[p] != NULL;
    }
    for (; end < request->filter_count; end++) {
        if (c->rests[end] && --c->rests[end])
            continue;
        const tn_row_filter *filter = request->filters[end];
        for (size_t i = 0; i < filter->projected_count; i++)
            late -= late && c->states[filter->projection[i]] == LATE;
        if (!late)
            break;
        for (size_t i = 0; i < filter->projected_count; i++)
            c->states[filter->projection[i]] = EARLY;
    }
    return end;
}

static tn_status open_window(orc_cursor *c) {
    tn_arena_reset(c->window_arena);
    c->window_first = c->split.first;
    c->window_rows = tn_min(c->request->batch_rows, c->split.end - c->split.first);
    const size_t filter_count = choose_filters(c);
    tn_orc_weight weight;
    TN_TRY(fit(c, EARLY, c->window_first, &c->window_rows, &weight));
    c->window_largest = weight.largest;
    c->split.first += c->window_rows;
    c->count = c->window_rows;
    c->given = 0;
    c->is_filtered = false;
    for (size_t i = 0; i < filter_count && c->count; i++)
        if (!c->rests[i])
            TN_TRY(apply_filter(c, i));
    for (size_t p = 0; p < c->request->projected_count; p++)
        if (c->states[p] == EARLY)
            c->states[p] = LATE;
    return TN_OK;
}

static tn_status make_origins(orc_cursor *c, uint64_t first, size_t rows, tn_vector *vector) {
    TN_TRY(tn_vector_init(vector, c->batch_arena, (tn_type){.kind = TN_INTEGER}, rows));
    const int64_t origin = c->request->origin + (int64_t)(c->split.rows_before + first) + 1;
    for (size_t i = 0; i < rows; i++)
        vector->integers[i] = origin + (int64_t)i;
    return TN_OK;
}

/* Gives the window's next rows. They lie among the `span` rows from `start` on. */
static tn_status make_batch(orc_cursor *c, size_t *rows) {
    const tn_index *passed = c->is_filtered ? c->passed + c->given : NULL;
    const size_t left = c->count - c->given, start = passed ? passed[0] : c->given;
    const uint64_t first = c->window_first + start;
    size_t span = passed ? passed[left - 1] + 1 - start : left;
    tn_orc_weight weight;
    TN_TRY(fit(c, LATE, first, &span, &weight));
    if (c->window_largest + weight.largest >= TN_GIANT_RECORD)
        tn_note_giant_record(
            c->input.cx, tn_min(c->window_largest + weight.largest, tn_record_limit(c->input.cx)));
    size_t count = passed ? 0 : span;
    for (; passed && count < left && passed[count] < start + span; count++)
        c->scratch[count] = passed[count] - (tn_index)start;
    for (size_t p = 0; p < c->request->projected_count; p++) {
        tn_vector *vector = &c->vectors[p];
        if (c->states[p] == DECODED) {
            TN_TRY(tn_vector_slice(&c->in_window[p], start, span, c->batch_arena, vector));
        } else {
            TN_TRY(c->columns[p] ? read_column(c, p, first, span, c->batch_arena, vector)
                                 : make_origins(c, first, span, vector));
        }
        if (count < span)
            TN_TRY(tn_vector_gather(vector, c->scratch, count, c->batch_arena, vector));
        tn_vector_verify(vector);
    }
    c->given += *rows = count;
    return TN_OK;
}

static tn_status next(tn_cursor *base, const tn_batch **batch) {
    orc_cursor *c = TN_OWNER(base, orc_cursor, base);
    tn_arena_reset(c->batch_arena);
    *batch = NULL;
    if (c->given == c->count) {
        if (c->split.first == c->split.end)
            return TN_OK;
        TN_TRY(open_window(c));
    }
    c->batch = (tn_batch){.width = c->request->projected_count, .columns = c->vectors};
    *batch = &c->batch;
    return c->count ? make_batch(c, &c->batch.rows) : TN_OK;
}

static void release_cursor(void *cursor) {
    tn_orc_stripe_leave(((orc_cursor *)cursor)->split.stripe);
}

tn_status tn_orc_cursor_new(tn_arena *arena, const tn_orc_footer *footer, tn_orc_splitter *splitter,
                            const tn_request *request, tn_cursor **cursor) {
    orc_cursor *c;
    TN_NEW(c, arena, 1);
    *c = (orc_cursor){
        .base = {.claim = claim, .next = next},
        .request = request,
        .splitter = splitter,
        .weight_limit = tn_clamp(request->memory / 8, TN_GIANT_RECORD, 4 * TN_MIB),
        .window_arena = tn_arena_child(arena),
        .batch_arena = tn_arena_child(arena),
    };
    if (!c->window_arena || !c->batch_arena)
        return TN_FAILED;
    TN_TRY(tn_orc_input_for(&c->input, arena, footer));
    TN_NEW(c->rests, arena, request->filter_count + 1);
    TN_NEW(c->columns, arena, request->projected_count + 1);
    TN_NEW(c->states, arena, request->projected_count + 1);
    TN_NEW(c->in_window, arena, request->projected_count + 1);
    TN_NEW(c->vectors, arena, request->projected_count + 1);
    TN_NEW(c->passed, arena, request->batch_rows);
    TN_NEW(c->scratch, arena, request->batch_rows);
    for (size_t p = 0; p < request->projected_count; p++)
        if (request->projection[p].kind == TN_SCAN_COLUMN)
            TN_TRY(tn_orc_column_new(arena, &c->input, footer, &request->projection[p],
                                     &c->columns[p]));
    *cursor = &c->base;
    return tn_arena_defer(arena, release_cursor, c);
}
