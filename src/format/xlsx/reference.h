/* References to cells, such as C5, and to ranges of them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Excel's limits. LibreOffice can write more rows, and those are read. */
enum { TN_XLSX_COLUMNS = 16384, TN_XLSX_ROWS = 1 << 20, TN_XLSX_ROWS_READ = 1 << 24 };

/* Rows and columns count from 1, and both ends are included. */
typedef struct tn_xlsx_range {
    uint32_t top, left, bottom, right;
} tn_xlsx_range;

/* Reads letters and then digits, and returns their end, or NULL if they are past the limits. A
 * part that is missing gives 0. */
const char *tn_xlsx_parse_cell(const char *text, uint32_t *row, uint32_t *column);

/* Reads B3:F90, B3:F, B:F or 3:90. A part that is missing gives 0. */
bool tn_xlsx_parse_range(const char *text, tn_xlsx_range *range);

typedef struct {
    char text[16];
} tn_xlsx_name;

/* Leaves out a part that is 0. */
tn_xlsx_name tn_xlsx_cell_name(uint32_t row, uint32_t column);
