/* How a cell is spelt as a field of the comma-separated text that a sheet is read as.
 *
 *     12.5, true    unquoted: a number or a boolean
 *     +0            a formula that has no value; it passes for a number in a row of totals
 *     "12.5", abc   text, in quotes if it could be mistaken for those or has special bytes
 *
 * In quotes, \n, \r, \0 and \\ are escapes, so that each row is one line. */
#pragma once

#include "base/buffer.h"
#include "data/value.h"

/* Resolves the _xHHHH_ escapes of a workbook's text in place, and returns its new size. */
size_t tn_xlsx_unescape(char *text, size_t size);

void tn_xlsx_put_text(tn_buffer *out, tn_bytes text);

#define TN_XLSX_UNCALCULATED "+0"

static inline bool tn_xlsx_is_formula(tn_bytes field) {
    return tn_bytes_equal(field, tn_bytes_of(TN_XLSX_UNCALCULATED));
}

/* Gives its kind and its own text to a value that is `field` less the quoting. */
TN_MUST_USE tn_status tn_xlsx_field_value(tn_bytes field, tn_arena *arena, tn_value *value);

/* Gathers the text of a string item, which is plain or in runs, and leaves out phonetic guides. */
typedef struct tn_xlsx_string {
    tn_buffer text;
    size_t run_start;
    bool is_open, is_phonetic;
} tn_xlsx_string;

/* For the elements and the character data within the item. */
void tn_xlsx_string_start(tn_xlsx_string *string, const char *name);
void tn_xlsx_string_end(tn_xlsx_string *string, const char *name);
void tn_xlsx_string_add(tn_xlsx_string *string, tn_bytes text);
