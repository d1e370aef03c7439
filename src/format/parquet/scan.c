#include "format/parquet/scan.h"

#include "base/gather.h"
#include "base/machine.h"
#include "base/vectorized.h"

/* The query tests each row again, so a filter that keeps most rows only adds work here. */
enum { BATCHES_OF_REST = 32 };

/* The rows that a filter must have tested before it may change places. */
enum { LEAST_EVIDENCE = 64 };

/* The weight that a filter's record keeps from one batch to the next. */
#define DECAY 0.95

typedef struct tn_parquet_filter {
    tn_row_filter *filter;
    double rows, kept; /* that it has tested and passed; older batches count less */
    size_t rest;       /* batches to go before it is tried again */
    uint64_t identity; /* of the dictionary that the next two describe */
    tn_buffer passing; /* a bit for each entry */
    bool passes_null;
} filter_state;

tn_status tn_parquet_scan_init(tn_parquet_scan *s, tn_arena *arena, const tn_parquet_file *file,
                               const tn_request *request) {
    *s = (tn_parquet_scan){.file = file,
                           .request = request,
                           .batch_arena = tn_arena_child(arena),
                           .row_group = SIZE_MAX};
    if (!s->batch_arena)
        return TN_FAILED;
    tn_parquet_workspace *workspace;
    TN_TRY(tn_parquet_workspace_new(arena, &workspace));
    workspace->room = tn_min(request->memory, arena->cx->memory / 2 / tn_max(request->threads, 1));
    workspace->temp_dir = tn_machine_temp_dir(request->temp_dir);
    TN_NEW(s->fields, arena, request->projected_count);
    TN_NEW(s->vectors, arena, request->projected_count);
    TN_NEW(s->is_decoded, arena, request->projected_count);
    TN_NEW(s->filters, arena, request->filter_count);
    for (size_t i = 0; i < request->filter_count; i++) {
        TN_NEW(s->filters[i], arena, 1);
        s->filters[i]->filter = request->filters[i];
        TN_TRY(tn_buffer_init_in(&s->filters[i]->passing, arena));
    }
    TN_NEW(s->chunks, arena, file->schema.leaf_count);
    for (size_t p = 0; p < request->projected_count; p++) {
        const tn_scan_column *projected = &request->projection[p];
        if (projected->kind == TN_SCAN_COLUMN)
            TN_TRY(tn_parquet_field_init(&s->fields[p], workspace, file,
                                         &file->schema.columns[projected->column],
                                         projected->fields, &s->columns));
    }
    tn_parquet_workspace_widen(workspace, s->columns.count * request->threads);
    return tn_parquet_zones_init(&s->zones, arena, file, request->predicate);
}

tn_status tn_parquet_scan_enter(tn_parquet_scan *s, size_t row_group) {
    if (s->row_group == row_group)
        return TN_OK;
    s->row_group = row_group;
    s->match_end = 0;
    TN_TRY(tn_parquet_file_chunks(s->file, row_group, s->chunks));
    tn_parquet_zones_start(&s->zones, row_group, s->chunks);
    for (size_t i = 0; i < s->columns.count; i++) {
        tn_parquet_column *column = s->columns.items[i];
        tn_parquet_column_start(column, row_group, &s->chunks[column->leaf->index]);
    }
    return TN_OK;
}

static tn_status skip_pages(tn_parquet_scan *s) {
    while (s->row < s->end && s->row >= s->match_end) {
        bool may_match;
        s->match_end = s->end;
        TN_TRY(tn_parquet_zones_test_pages(&s->zones, s->row, &s->match_end, &may_match));
        if (!may_match) {
            s->request->skips->rows_skipped += s->match_end - s->row;
            s->row = s->match_end;
        }
    }
    return TN_OK;
}

static TN_VECTORIZED void count_from(int64_t first, size_t count, int64_t *numbers) {
    for (size_t i = 0; i < count; i++)
        numbers[i] = first + (int64_t)i;
}

static tn_status number_rows(tn_parquet_scan *s, tn_parquet_selection selection,
                             tn_vector *vector) {
    const int64_t first = s->request->origin + 1 +
                          (int64_t)(s->file->footer.row_groups[s->row_group].first_row + s->row);
    TN_TRY(tn_vector_init(vector, s->batch_arena, (tn_type){.kind = TN_INTEGER}, selection.count));
    if (!selection.rows)
        count_from(first, selection.count, vector->integers);
    for (size_t i = 0; selection.rows && i < selection.count; i++)
        vector->integers[i] = first + selection.rows[i];
    return TN_OK;
}

static tn_status decode(tn_parquet_scan *s, size_t projected, size_t count,
                        tn_parquet_selection selection) {
    if (s->is_decoded[projected])
        return TN_OK;
    s->is_decoded[projected] = true;
    tn_vector *vector = &s->vectors[projected];
    TN_TRY(s->fields[projected].node ? tn_parquet_field_read(&s->fields[projected], s->row, count,
                                                             selection, s->batch_arena, vector)
                                     : number_rows(s, selection, vector));
    tn_vector_verify(vector);
    return TN_OK;
}

/* Whether a column that the filter does not read is still to be decoded. */
static bool can_save_work(const tn_parquet_scan *s, const tn_row_filter *filter) {
    size_t others = 0;
    for (size_t p = 0; p < s->request->projected_count; p++)
        others += s->fields[p].node && !s->is_decoded[p];
    for (size_t i = 0; i < filter->projected_count; i++)
        others -= others && !s->is_decoded[filter->projection[i]];
    return others > 0;
}

/* Runs a filter of one column on other values than those of the batch. */
static tn_status test_values(tn_parquet_scan *s, tn_row_filter *filter, tn_vector values,
                             tn_index *passed, size_t *count) {
    tn_vector *place = &s->vectors[filter->projection[0]];
    const tn_vector own = *place;
    *place = values;
    const tn_status status = filter->select(filter, s->vectors, values.count, passed, count);
    *place = own;
    return status;
}

static tn_status test_entries(tn_parquet_scan *s, tn_row_filter *filter, filter_state *state) {
    const tn_vector column = s->vectors[filter->projection[0]];
    const size_t entries = column.entries->count, step = s->request->batch_rows;
    const size_t size = tn_bitmap_words(entries) * sizeof(uint64_t);
    uint64_t *passing = (uint64_t *)tn_buffer_room(&state->passing, size);
    if (!passing)
        return TN_FAILED;
    memset(passing, 0, size);
    tn_index passed[TN_MOST_BATCH_ROWS];
    size_t count;
    for (size_t first = 0; first < entries; first += step) {
        tn_vector some;
        TN_TRY(tn_vector_slice(column.entries, first, tn_min(step, entries - first), s->batch_arena,
                               &some));
        TN_TRY(test_values(s, filter, some, passed, &count));
        for (size_t i = 0; i < count; i++)
            tn_bit_set(passing, first + passed[i]);
    }
    TN_TRY(
        test_values(s, filter, tn_vector_constant(column.type, (tn_value){0}, 1), passed, &count));
    state->passes_null = count;
    state->identity = column.identity;
    return TN_OK;
}

/* Gives the rows of a dictionary vector whose entries pass. */
static size_t select_by_entry(const filter_state *state, const tn_vector *column,
                              tn_index *passed) {
    const uint64_t *passing = (const uint64_t *)state->passing.data, *validity = column->validity;
    size_t kept = 0;
    if (validity && state->passes_null) {
        for (size_t row = 0; row < column->count; row++) {
            passed[kept] = (tn_index)row;
            kept += tn_bit(passing, column->indices[row]) || !tn_bit(validity, row);
        }
        return kept;
    }
    const size_t found =
        tn_select_members(passing, column->entries->count, column->indices, column->count, passed);
    if (!validity || !tn_bit(passing, 0)) /* a NULL row has index 0 */
        return found;
    for (size_t i = 0; i < found; i++) {
        passed[kept] = passed[i];
        kept += tn_bit(validity, passed[i]);
    }
    return kept;
}

/* `rows` of a batch of `count` have passed the filters before this one. */
static tn_status run_filter(tn_parquet_scan *s, filter_state *state, size_t rows, size_t count,
                            tn_index *passed, size_t *kept) {
    tn_row_filter *filter = state->filter;
    const tn_vector *first = &s->vectors[filter->projection[0]];
    if (filter->projected_count == 1 && first->encoding == TN_DICTIONARY && first->identity) {
        const uint64_t rows_to_come = (s->end - s->row) * rows / count;
        if (state->identity != first->identity && 2 * first->entries->count <= rows_to_come)
            TN_TRY(test_entries(s, filter, state));
        if (state->identity == first->identity) {
            *kept = select_by_entry(state, first, passed);
            return TN_OK;
        }
    }
    for (size_t i = 0; i < filter->projected_count; i++)
        TN_TRY(tn_parquet_look_up(&s->vectors[filter->projection[i]], s->batch_arena));
    return filter->select(filter, s->vectors, rows, passed, kept);
}

/* Narrows the selection, and the vectors that are decoded, to the rows that pass a filter. */
static tn_status apply_filter(tn_parquet_scan *s, filter_state *state, size_t count,
                              tn_parquet_selection *selection) {
    const tn_row_filter *filter = state->filter;
    if (state->rest) {
        state->rest--;
        return TN_OK;
    }
    if (!can_save_work(s, filter))
        return TN_OK;
    for (size_t i = 0; i < filter->projected_count; i++)
        TN_TRY(decode(s, filter->projection[i], count, *selection));
    size_t kept;
    tn_index *passed = tn_arena_alloc(s->batch_arena, selection->count * sizeof *passed + TN_SLACK);
    if (!passed)
        return TN_FAILED;
    TN_TRY(run_filter(s, state, selection->count, count, passed, &kept));
    state->rows = state->rows * DECAY + (double)selection->count;
    state->kept = state->kept * DECAY + (double)kept;
    if (4 * kept > 3 * selection->count) {
        state->rest = BATCHES_OF_REST * selection->count / s->request->batch_rows;
        return TN_OK;
    }
    for (size_t p = 0; kept && p < s->request->projected_count; p++)
        if (s->is_decoded[p])
            TN_TRY(tn_vector_gather(&s->vectors[p], passed, kept, s->batch_arena, &s->vectors[p]));
    for (size_t i = 0; selection->rows && i < kept; i++)
        passed[i] = selection->rows[passed[i]];
    *selection = (tn_parquet_selection){passed, kept};
    return TN_OK;
}

/* Whether `later` should run before `earlier`. Only a test by dictionary index is known to be
 * cheap. It must keep clearly fewer rows, since the planner's order reflects other costs too. */
static bool overtakes(const filter_state *later, const filter_state *earlier) {
    return later->identity && later->rows >= LEAST_EVIDENCE && earlier->rows >= LEAST_EVIDENCE &&
           2 * (later->kept + 1) * earlier->rows < earlier->kept * later->rows;
}

/* One pass of a bubble sort, so the most selective filter comes first within a few batches. */
static void reorder_filters(tn_parquet_scan *s) {
    for (size_t i = s->request->filter_count; i-- > 1;) {
        filter_state *later = s->filters[i];
        if (overtakes(later, s->filters[i - 1])) {
            s->filters[i] = s->filters[i - 1];
            s->filters[i - 1] = later;
        }
    }
}

tn_status tn_parquet_scan_next(tn_parquet_scan *s, const tn_vector **columns, size_t *rows) {
    const tn_request *request = s->request;
    *columns = NULL;
    *rows = 0;
    TN_TRY(skip_pages(s));
    if (s->row == s->end)
        return TN_OK;
    size_t count = tn_min(request->batch_rows, s->match_end - s->row);
    for (size_t i = 0; i < s->columns.count; i++)
        TN_TRY(tn_parquet_column_seek(s->columns.items[i], s->row, &count));

    reorder_filters(s);
    tn_arena_reset(s->batch_arena);
    memset(s->is_decoded, 0, request->projected_count * sizeof *s->is_decoded);
    tn_parquet_selection selection = {.count = count};
    for (size_t i = 0; selection.count && i < request->filter_count; i++)
        TN_TRY(apply_filter(s, s->filters[i], count, &selection));
    for (size_t p = 0; selection.count && p < request->projected_count; p++) {
        TN_TRY(decode(s, p, count, selection));
        TN_TRY(tn_parquet_look_up(&s->vectors[p], s->batch_arena));
    }
    s->row += count;
    *columns = s->vectors;
    *rows = selection.count;
    return TN_OK;
}
