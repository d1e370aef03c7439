/* Finds the titles and the header of a worksheet from the places of its first cells. This covers
 * layouts that delimited text cannot show. The rules of CSV then apply to what is left. */
#pragma once

#include "format/xlsx/text.h"

typedef struct tn_xlsx_layout tn_xlsx_layout;

/* It lives as long as `arena`, and the view must too. */
TN_MUST_USE tn_status tn_xlsx_layout_new(tn_arena *arena, const tn_xlsx_view *view,
                                         tn_xlsx_layout **layout);

/* Takes the cells in order, and keeps those of the first few rows. */
TN_MUST_USE tn_status tn_xlsx_layout_add(tn_xlsx_layout *layout, const tn_xlsx_cell *cell);

/* Gives the first and the last row of the header, or 0 for both if the cells do not show them.
 * Fails if the first row may be either a title or the header. */
TN_MUST_USE tn_status tn_xlsx_layout_find_header(tn_xlsx_layout *layout, uint32_t *top,
                                                 uint32_t *bottom);

/* For a header of several rows: sets a name, such as `Q1 plan`, for each of the view's columns. The
 * names live in `arena`. */
TN_MUST_USE tn_status tn_xlsx_layout_name_columns(const tn_xlsx_layout *layout, tn_arena *arena,
                                                  const char **names);
