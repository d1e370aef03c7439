/* A worksheet as comma-separated text, in which line N is row N. */
#pragma once

#include "format/csv/sheet.h"
#include "format/xlsx/cells.h"

/* What is to be read. */
typedef struct tn_xlsx_view {
    const tn_xlsx_file *file;
    const tn_xlsx_tab *tab;
    const char *name; /* of the file and the sheet, for messages */
    const tn_read_options *options;
    tn_xlsx_range range;  /* cells outside it do not count */
    uint32_t left, right; /* the table's columns; a cell outside them makes a bad row */
} tn_xlsx_view;

static inline bool tn_xlsx_view_has(const tn_xlsx_view *view, const tn_xlsx_cell *cell) {
    return cell->row >= view->range.top && cell->row <= view->range.bottom &&
           cell->column >= view->range.left && cell->column <= view->range.right;
}

/* Reports the sheet's merged cells, which it lists last. This takes a pass of its own. */
TN_MUST_USE tn_status tn_xlsx_view_list_merges(tn_arena *arena, const tn_xlsx_view *view,
                                               tn_xlsx_merge_listener *listener, void *state);

typedef struct tn_xlsx_text tn_xlsx_text;

/* All three results live as long as `arena`. */
TN_MUST_USE tn_status tn_xlsx_text_open(tn_arena *arena, const tn_xlsx_view *view,
                                        tn_xlsx_text **text, tn_source **source,
                                        const tn_csv_sheet **sheet);

/* Says where the rows start. Unless the options say how to read cells that are merged across rows
 * from there on, those are an error: now, or at the end of the text. */
TN_MUST_USE tn_status tn_xlsx_text_set_first_row(tn_xlsx_text *text, uint64_t row);

/* Makes that check for the rows so far, when no more are wanted. */
TN_MUST_USE tn_status tn_xlsx_text_stop(const tn_csv_sheet *sheet);
