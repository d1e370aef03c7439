/* How a cell is written as a field of the comma-separated text that a sheet is read as.
 *
 *     12.5, true    unquoted: a number or a boolean
 *     +0            a formula that has no value; it passes for a number in a row of totals
 *     =12.5, =+0    those, where the formula sums the cell's own column
 *     "12.5", abc   text, in quotes if it could be mistaken for those or has special bytes
 *
 * In quotes, \n, \r, \0 and \\ are escapes, so that each row is one line. */
#pragma once

#include "base/buffer.h"
#include "format/csv/sheet.h"
#include "format/xlsx/workbook.h"

/* Resolves the _xHHHH_ escapes of a workbook's text in place, and returns its new size. */
size_t tn_xlsx_unescape(char *text, size_t size);

void tn_xlsx_put_text(tn_buffer *out, tn_bytes text);

#define TN_XLSX_UNCALCULATED "+0"

/* REQUIRES: the field is not empty. */
static inline bool tn_xlsx_is_uncalculated(tn_bytes field) {
    return tn_bytes_equal(tn_bytes_after(field, *field.data == TN_CSV_SHEET_TOTAL),
                          tn_bytes_of(TN_XLSX_UNCALCULATED));
}

/* Gives its kind and its own text to a value that is `field` less the quoting. */
TN_MUST_USE tn_status tn_xlsx_field_value(tn_bytes field, tn_arena *arena, tn_value *value);

/* Gathers the text of a string item, which is plain or in runs, and leaves out phonetic guides. */
typedef struct tn_xlsx_string {
    tn_buffer text;
    size_t run_start;
    bool is_open, is_phonetic;
} tn_xlsx_string;

/* For the elements within the item. */
void tn_xlsx_string_start(tn_xlsx_string *string, const char *name);
void tn_xlsx_string_end(tn_xlsx_string *string, const char *name);

/* Where character data goes now, or NULL if it is no part of the text. */
static inline tn_buffer *tn_xlsx_string_text(tn_xlsx_string *string) {
    return string->is_open ? &string->text : NULL;
}

/* Fails the run if the cell's text would be longer than a row may be. */
void tn_xlsx_append_text(tn_buffer *out, tn_bytes text, const tn_xlsx_workbook *book);
