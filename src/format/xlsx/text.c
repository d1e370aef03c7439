#include "format/xlsx/text.h"

#include <stdio.h>
#include <stdlib.h>

#include "format/xlsx/fields.h"
#include "io/filter.h"

#define STEP (32 * TN_KIB)

/* The merged cell that a column is in. */
typedef struct {
    uint32_t bottom;
    tn_buffer field;
} repeat;

struct tn_xlsx_text {
    tn_filter filter;
    tn_csv_sheet sheet;
    tn_xlsx_view view;
    tn_arena *arena;
    tn_xlsx_cells *cells;
    tn_xlsx_cell next; /* read, and not yet written */
    uint32_t lines;
    tn_buffer out, stray;
    size_t used; /* of `out` */

    /* Without the option `merged`. */
    tn_buffer filled; /* a bit for each row that has a cell */
    tn_xlsx_range lowest_merge;
    uint64_t first_row; /* 0 until it is known */
    uint32_t last_gap;  /* the last row so far that lacks a cell, as one in a merge does */

    /* With merged=repeat. */
    tn_buffer merges; /* ranges, in the order of their first cells */
    size_t merges_passed;
    repeat *repeats; /* for each of the table's columns */
};

static bool spans_rows(const tn_xlsx_view *view, tn_xlsx_range merge) {
    return merge.bottom > merge.top && merge.left >= view->left && merge.left <= view->right;
}

static tn_status list_merge(void *state, tn_xlsx_range merge) {
    tn_xlsx_text *t = state;
    if (spans_rows(&t->view, merge))
        tn_buffer_append(&t->merges, &merge, sizeof merge);
    return tn_check(t->arena->cx);
}

static bool is_filled(const tn_xlsx_text *t, uint32_t row) {
    return row / 8 < t->filled.size && t->filled.data[row / 8] >> row % 8 & 1;
}

/* A title or a note may be merged across rows too, but has no cells beside it. */
static tn_status note_merge(void *state, tn_xlsx_range merge) {
    tn_xlsx_text *t = state;
    if (spans_rows(&t->view, merge) && merge.top > t->lowest_merge.top && is_filled(t, merge.top) &&
        is_filled(t, merge.top + 1) && merge.top + t->view.options->skip_footer < t->lines)
        t->lowest_merge = merge;
    return TN_OK;
}

static tn_status check_merges(const tn_xlsx_text *t) {
    const tn_xlsx_range *merge = &t->lowest_merge;
    const tn_read_options *options = t->view.options;
    if (!t->first_row || merge->top < t->first_row)
        return TN_OK;
    return tn_fail(t->arena->cx,
                   "%s: the cells %s:%s are merged across rows; use %s to give each row the value, "
                   "or %s to give the others NULL",
                   t->view.name, tn_xlsx_cell_name(merge->top, merge->left).text,
                   tn_xlsx_cell_name(merge->bottom, merge->right).text,
                   tn_read_options_advice(options, "merged", "repeat").text,
                   tn_read_options_advice(options, "merged", "once").text);
}

tn_status tn_xlsx_text_set_first_row(tn_xlsx_text *text, uint64_t row) {
    text->first_row = row;
    return check_merges(text);
}

tn_status tn_xlsx_text_stop(const tn_csv_sheet *sheet) {
    tn_xlsx_text *t = TN_OWNER(sheet, tn_xlsx_text, sheet);
    if (!t->next.row || t->view.options->merged || t->last_gap < t->first_row)
        return TN_OK;
    t->next.row = 0;
    TN_TRY(tn_xlsx_cells_skip(t->cells));
    return check_merges(t);
}

static int compare_merges(const void *a, const void *b) {
    const tn_xlsx_range *x = a, *y = b;
    return x->top != y->top ? (int)x->top - (int)y->top : (int)x->left - (int)y->left;
}

tn_status tn_xlsx_view_list_merges(tn_arena *arena, const tn_xlsx_view *view,
                                   tn_xlsx_merge_listener *listener, void *state) {
    tn_arena *scratch = tn_arena_child(arena);
    if (!scratch)
        return TN_FAILED;
    tn_xlsx_cells *cells;
    TN_TRY(tn_xlsx_cells_open(scratch, view->file, view->tab, view->name, listener, state, &cells));
    TN_TRY(tn_xlsx_cells_skip(cells));
    tn_arena_release(scratch);
    return TN_OK;
}

static tn_status find_merges(tn_xlsx_text *t) {
    const tn_xlsx_view *view = &t->view;
    TN_TRY(tn_xlsx_view_list_merges(t->arena, view, list_merge, t));
    if (!t->merges.size)
        return TN_OK;
    qsort(t->merges.data, t->merges.size / sizeof(tn_xlsx_range), sizeof(tn_xlsx_range),
          compare_merges);
    TN_NEW(t->repeats, t->arena, view->right - view->left + 1);
    for (uint32_t c = view->left; c <= view->right; c++)
        TN_TRY(tn_buffer_init_in(&t->repeats[c - view->left].field, t->arena));
    return TN_OK;
}

static void keep_if_merged(tn_xlsx_text *t, const tn_xlsx_cell *cell) {
    const tn_xlsx_range *merges = (const tn_xlsx_range *)t->merges.data;
    const tn_xlsx_range here = {.top = cell->row, .left = cell->column};
    for (; t->merges_passed < t->merges.size / sizeof *merges; t->merges_passed++) {
        const int order = compare_merges(&merges[t->merges_passed], &here);
        if (order > 0)
            return;
        if (order < 0)
            continue;
        repeat *r = &t->repeats[cell->column - t->view.left];
        r->bottom = merges[t->merges_passed].bottom;
        r->field.size = 0;
        tn_buffer_append(&r->field, cell->field.data, cell->field.size);
    }
}

static tn_status advance(tn_xlsx_text *t) {
    do {
        if (t->repeats && t->next.row)
            keep_if_merged(t, &t->next);
        TN_TRY(tn_xlsx_cells_next(t->cells, &t->next));
    } while (t->next.row && !tn_xlsx_view_has(&t->view, &t->next));
    return TN_OK;
}

/* The first such cell of a row becomes one field too many: its name, a colon, and its value. */
static void note_stray(tn_xlsx_text *t) {
    tn_bytes field = tn_bytes_trim(t->next.field);
    if (t->stray.size || !field.size)
        return;
    const bool is_quoted = *field.data == '"';
    tn_buffer_printf(&t->stray, ",%s%s: %.*s", is_quoted ? "\"" : "",
                     tn_xlsx_cell_name(t->next.row, t->next.column).text,
                     TN_SPLAT(tn_bytes_after(field, is_quoted)));
}

static tn_status write_row(tn_xlsx_text *t) {
    const uint32_t row = t->next.row, left = t->view.left, right = t->view.right;
    tn_buffer *out = &t->out;
    while (t->filled.size <= row / 8 && tn_check(out->cx) == TN_OK)
        tn_buffer_put(&t->filled, 0);
    TN_TRY(tn_check(out->cx));
    ((uint8_t *)t->filled.data)[row / 8] |= (uint8_t)(1U << row % 8);
    while (t->next.row == row && t->next.column < left) {
        note_stray(t);
        TN_TRY(advance(t));
    }
    for (uint32_t column = left; column <= right; column++) {
        const bool is_next = t->next.row == row && t->next.column == column;
        tn_bytes field = is_next ? t->next.field : TN_NOTHING;
        if (!is_next)
            t->last_gap = row;
        if (!is_next && t->repeats && t->repeats[column - left].bottom >= row)
            field = tn_buffer_view(&t->repeats[column - left].field);
        char *at = tn_buffer_room(out, field.size + 1);
        if (!at)
            return TN_FAILED;
        *(field.size ? tn_copy_padded(at, field.data, field.size) : at) = ',';
        out->size += field.size + (column < right);
        if (is_next)
            TN_TRY(advance(t));
    }
    while (t->next.row == row) {
        note_stray(t);
        TN_TRY(advance(t));
    }
    if (t->stray.size)
        tn_buffer_append(out, t->stray.data, t->stray.size);
    t->stray.size = 0;
    return TN_OK;
}

static tn_status write_lines(tn_xlsx_text *t) {
    t->out.size = t->used = 0;
    while (t->next.row && t->out.size < STEP) {
        if (++t->lines == t->next.row)
            TN_TRY(write_row(t));
        tn_buffer_put(&t->out, '\n');
        TN_TRY(tn_check(t->arena->cx));
    }
    return t->next.row ? TN_OK : check_merges(t);
}

static tn_status pull(tn_filter *filter, char *into, size_t size, size_t *got) {
    tn_xlsx_text *t = TN_OWNER(filter, tn_xlsx_text, filter);
    for (*got = 0; *got < size && (t->used < t->out.size || t->next.row);) {
        if (t->used == t->out.size)
            TN_TRY(write_lines(t));
        const size_t step = tn_min(size - *got, t->out.size - t->used);
        memcpy(into + *got, t->out.data + t->used, step);
        t->used += step;
        *got += step;
    }
    return TN_OK;
}

static tn_status decode(const tn_csv_sheet *sheet, tn_bytes raw, uint64_t line, size_t column,
                        tn_arena *arena, tn_value *value) {
    if (!tn_xlsx_is_uncalculated(raw))
        return tn_xlsx_field_value(raw, arena, value);
    const tn_xlsx_view *view = &TN_OWNER(sheet, tn_xlsx_text, sheet)->view;
    *value = (tn_value){0};
    if (view->options->ignore_errors) {
        tn_notice(arena->cx, TN_WARNING, "%s: formulas that have no stored value are read as NULL",
                  view->name);
        return TN_OK;
    }
    return tn_fail(arena->cx,
                   "%s, cell %s: its formula has not been calculated; save the workbook from Excel "
                   "or LibreOffice, or use %s to read such cells as NULL",
                   view->name,
                   tn_xlsx_cell_name((uint32_t)line, view->left + (uint32_t)column).text,
                   tn_read_options_advice(view->options, "ignore_errors", "true").text);
}

static tn_shown advise_columns(const tn_xlsx_view *view, size_t left, size_t right) {
    const tn_xlsx_range *range = &view->range;
    char text[2 * sizeof(tn_xlsx_name)];
    snprintf(
        text, sizeof text, "%s:%s",
        tn_xlsx_cell_name(range->top > 1 ? range->top : 0, (uint32_t)left).text,
        tn_xlsx_cell_name(range->bottom < TN_XLSX_ROWS_READ ? range->bottom : 0, (uint32_t)right)
            .text);
    return tn_read_options_advice(view->options, "range", text);
}

static void explain(const tn_csv_sheet *sheet, tn_bytes surplus, char *reason, size_t room) {
    const tn_xlsx_view *view = &TN_OWNER(sheet, tn_xlsx_text, sheet)->view;
    uint32_t row = 0, column = 0;
    tn_xlsx_parse_cell(surplus.data + (*surplus.data == '"'), &row, &column);
    snprintf(reason, room,
             "the cell %s is outside the table's columns; use %s to leave it out, or %s to read it",
             tn_xlsx_cell_name(row, column).text,
             advise_columns(view, view->left, view->right).text,
             advise_columns(view, tn_min(view->left, column), tn_max(view->right, column)).text);
}

tn_status tn_xlsx_text_open(tn_arena *arena, const tn_xlsx_view *view, tn_xlsx_text **text,
                            tn_source **source, const tn_csv_sheet **sheet) {
    tn_xlsx_text *t;
    TN_NEW(t, arena, 1);
    *t = (tn_xlsx_text){.filter.pull = pull, .sheet = {decode, explain}, .view = *view};
    t->arena = arena;
    *text = t;
    *sheet = &t->sheet;
    tn_buffer *const buffers[] = {&t->out, &t->stray, &t->filled, &t->merges};
    for (size_t i = 0; i < TN_COUNT(buffers); i++)
        TN_TRY(tn_buffer_init_in(buffers[i], arena));
    if (view->options->merged == TN_MERGED_REPEAT)
        TN_TRY(find_merges(t));
    TN_TRY(tn_xlsx_cells_open(arena, view->file, view->tab, view->name,
                              view->options->merged ? NULL : note_merge, t, &t->cells));
    TN_TRY(advance(t));
    TN_TRY(tn_source_new(arena, view->name, source));
    return tn_source_wrap(arena, &t->filter, source);
}
