/* A worksheet is read as delimited text with one line for each row, so that its titles, header and
 * footer are found by the same rules. The reader leaves the meaning of its fields to this. */
#pragma once

#include "format/reader.h"

/* An unquoted field that starts with this is the total of its column. */
enum { TN_CSV_SHEET_TOTAL = '=' };

typedef struct tn_csv_sheet {
    /* Completes a value that holds the text of the field `raw`. */
    tn_status (*decode)(const struct tn_csv_sheet *sheet, tn_bytes raw, uint64_t line,
                        size_t column, tn_arena *arena, tn_value *value);
    /* Says what is wrong with a row that has these fields after its last column. */
    void (*explain)(const struct tn_csv_sheet *sheet, tn_bytes surplus, char *reason, size_t room);
} tn_csv_sheet;

/* The `as_sheet` of a reader from tn_csv_reader_open. */
const tn_csv_sheet *tn_csv_sheet_of(const tn_reader *reader);

/* Of a reader from tn_csv_reader_open: the line on which its table starts, and that of its first
 * row. */
void tn_csv_table_lines(const tn_reader *reader, uint64_t *top, uint64_t *first_row);
