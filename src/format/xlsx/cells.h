/* The cells of one worksheet that hold something, in order. Threads parse the XML a few pieces
 * ahead. One thread at a time may call it. */
#pragma once

#include "format/xlsx/reference.h"
#include "format/xlsx/strings.h"

/* What all the readings of one workbook share. */
typedef struct tn_xlsx_file {
    tn_xlsx_workbook book;
    tn_xlsx_limits limits;
    tn_xlsx_strings *strings;
} tn_xlsx_file;

typedef struct tn_xlsx_cell {
    uint32_t row, column; /* both 0 after the last cell */
    tn_bytes field;       /* as in fields.h; not empty, and valid until the next call */
} tn_xlsx_cell;

typedef struct tn_xlsx_cells tn_xlsx_cells;

/* Receives each range of merged cells, after all the cells. */
typedef tn_status tn_xlsx_merge_listener(void *state, tn_xlsx_range merge);

/* `name` is the sheet's, for messages. The listener may be NULL. The result lives as long as
 * `arena`, and the rest must too. */
TN_MUST_USE tn_status tn_xlsx_cells_open(tn_arena *arena, const tn_xlsx_file *file,
                                         const tn_xlsx_tab *tab, const char *name,
                                         tn_xlsx_merge_listener *listener, void *state,
                                         tn_xlsx_cells **cells);

TN_MUST_USE tn_status tn_xlsx_cells_next(tn_xlsx_cells *cells, tn_xlsx_cell *cell);

/* Drops the cells that are left, so that the listener is called. They are inflated but not parsed.
 */
TN_MUST_USE tn_status tn_xlsx_cells_skip(tn_xlsx_cells *cells);
