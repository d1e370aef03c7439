/* Lays out rows of text to fit a screen. */
#pragma once

#include "format/writer.h"

enum { TN_MOST_CELL_BYTES = 4096 };

typedef enum tn_cell_kind { TN_NULL_CELL, TN_NUMBER_CELL, TN_TEXT_CELL } tn_cell_kind;

typedef struct tn_cell {
    tn_bytes text; /* not yet escaped */
    tn_cell_kind kind;
} tn_cell;

typedef struct tn_table_page tn_table_page;

/* It lives as long as `arena`, and the layout must too. One thread at a time may use it. */
TN_MUST_USE tn_status tn_table_page_new(tn_arena *arena, const tn_layout *layout,
                                        tn_table_page **page);

/* Copies a row, which has a cell for each column. Earlier rows may be drawn to `out`. */
TN_MUST_USE tn_status tn_table_page_add(tn_table_page *t, const tn_cell *cells, tn_buffer *out);

/* Says that rows are left out here. Call it at most once. */
void tn_table_page_skip(tn_table_page *t, uint64_t rows);

/* Draws the remaining rows. Gives the number of rows that were left out, and whether any text was
 * cut to fit. */
uint64_t tn_table_page_end(tn_table_page *t, tn_buffer *out, bool *has_cut);
