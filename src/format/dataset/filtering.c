#include "format/dataset/filtering.h"

#include "data/cast.h"

/* The query evaluates an ordinary predicate again, which costs about as much as cutting this many
 * fields. */
enum { FIELDS_PER_PREDICATE = 8 };

/* Leaves `*positions` NULL unless the batches have all of the filter's columns. */
static tn_status locate(const tn_scan_filter *filter, const tn_request *wanted, tn_arena *arena,
                        size_t **positions) {
    TN_NEW(*positions, arena, filter->column_count);
    for (size_t c = 0; *positions && c < filter->column_count; c++)
        if (((*positions)[c] = tn_request_find_column(wanted, filter->columns[c])) == TN_NO_COLUMN)
            *positions = NULL;
    return TN_OK;
}

static bool is_in_use(const tn_scan_filter *filter) {
    return !tn_scan_filter_is_runtime(filter) || filter->is_ready(filter);
}

static tn_status find_late_columns(tn_fitting *fitting, const tn_request *wanted,
                                   const tn_pushdown *pushdown, tn_arena *arena, size_t *count) {
    bool *is_late;
    TN_NEW(is_late, arena, fitting->request.projected_count);
    for (size_t p = 0; p < fitting->request.projected_count; p++)
        is_late[p] = !tn_fitting_reads(fitting, p);
    for (size_t i = 0; i < pushdown->filter_count; i++) {
        const tn_scan_filter *filter = pushdown->filters[i];
        for (size_t c = 0; is_in_use(filter) && c < filter->column_count; c++) {
            const size_t position = tn_request_find_column(wanted, filter->columns[c]);
            if (position != TN_NO_COLUMN && fitting->from[position] != TN_NO_COLUMN)
                is_late[fitting->from[position]] = false;
        }
    }
    for (size_t p = 0; p < fitting->request.projected_count; p++)
        *count += is_late[p] && fitting->request.projection[p].kind != TN_SCAN_ORIGIN;
    fitting->request.is_late = *count ? is_late : NULL;
    return TN_OK;
}

tn_status tn_filtering_init(tn_filtering *f, tn_arena *arena, tn_fitting *fitting,
                            const tn_request *wanted, const tn_pushdown *pushdown) {
    *f = (tn_filtering){0};
    if (!pushdown)
        return TN_OK;
    size_t late = 0;
    if (fitting->file->reader->has_late_columns && !fitting->dataset->cache)
        TN_TRY(find_late_columns(fitting, wanted, pushdown, arena, &late));
    for (size_t i = 0; i < pushdown->filter_count; i++) {
        const tn_scan_filter *filter = pushdown->filters[i];
        const bool is_runtime = tn_scan_filter_is_runtime(filter);
        size_t *positions = NULL;
        if (is_runtime ? filter->is_ready(filter) : late > 0)
            TN_TRY(locate(filter, wanted, arena, &positions));
        if (positions)
            TN_TRY(tn_filter_chain_add(&f->chain, arena, wanted->batch_rows, filter, positions,
                                       is_runtime
                                           ? TN_MOST_KEPT_BY_RUNTIME_FILTER
                                           : (double)late / (double)(late + FIELDS_PER_PREDICATE)));
    }
    if (!f->chain.count)
        fitting->request.is_late = NULL;
    f->is_late = fitting->request.is_late;
    return tn_batch_init(&f->batch, arena, wanted->projected_count, 0);
}

tn_status tn_filtering_apply(tn_filtering *f, const tn_fitting *fitting, tn_cursor *cursor,
                             const tn_batch *read, const tn_batch **batch) {
    tn_batch *out = &f->batch;
    *out = (tn_batch){(*batch)->rows, out->width, out->columns, NULL};
    for (size_t c = 0; c < out->width; c++) {
        out->columns[c] = (*batch)->columns[c];
        out->columns[c].count = out->rows;
    }
    *batch = out;
    TN_TRY(tn_filter_chain_apply(&f->chain, out));
    if (!f->is_late || !out->rows)
        return TN_OK;
    TN_TRY(cursor->cut_late(cursor, out->selection, out->rows));
    for (size_t c = 0; c < out->width; c++) {
        tn_vector *column = &out->columns[c];
        if (fitting->from[c] != TN_NO_COLUMN && f->is_late[fitting->from[c]])
            *column = read->columns[fitting->from[c]];
        else if (fitting->from[c] != TN_NO_COLUMN && out->selection)
            TN_TRY(tn_vector_gather(column, out->selection, out->rows, f->chain.scratch, column));
        column->count = out->rows;
    }
    out->selection = NULL;
    return TN_OK;
}

/* A value that needs a reading, or is not of its declared type, is left for the scan to judge. */
static tn_status test_partition(const tn_dataset *dataset, size_t member,
                                const tn_scan_filter *filter, tn_arena *arena, bool *skips) {
    const tn_column *column = &dataset->schema.columns[*filter->columns];
    tn_value *values;
    TN_TRY(tn_dataset_partition_values(dataset, member, arena, &values));
    const tn_value text = values[dataset->facts[*filter->columns].partition];
    tn_value value = text;
    if (text.kind == TN_ANY || !tn_profile_is_tidy(column->traits.profile) ||
        (text.kind == TN_TEXT && column->type.kind != TN_TEXT &&
         !tn_value_cast(&text, column->type, arena, &value)))
        return tn_check(arena->cx);
    void *state;
    tn_index passed[TN_SLACK];
    size_t count;
    const tn_vector vector = tn_vector_of_cells(&value, 1);
    TN_TRY(filter->open(filter, arena, 1, &state));
    TN_TRY(filter->select(state, &vector, 1, passed, &count));
    *skips = !count;
    return TN_OK;
}

tn_status tn_filtering_skips_member(const tn_dataset *dataset, size_t member,
                                    const tn_pushdown *pushdown, bool *skips) {
    tn_arena arena;
    tn_arena_init(&arena, dataset->arena->cx);
    tn_status status = TN_OK;
    *skips = false;
    for (size_t i = 0; pushdown && i < pushdown->filter_count && status == TN_OK && !*skips; i++) {
        const tn_scan_filter *filter = pushdown->filters[i];
        if (tn_scan_filter_is_runtime(filter) && filter->is_ready(filter) &&
            dataset->facts[*filter->columns].partition != TN_NO_COLUMN)
            status = test_partition(dataset, member, filter, &arena, skips);
    }
    tn_arena_release(&arena);
    return status;
}
