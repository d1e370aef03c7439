/* Values and rows as the text SerDes write them, and as Hive and Pig print them. */
#pragma once

#include "data/batch.h"
#include "format/serde/form.h"

/* Writes a value whose kind is scalar into TN_SCALAR_ROOM bytes, and returns the end. A decimal
 * gets the places of `type`, if that has more. */
char *tn_hive_format_scalar(const tn_value *value, tn_type type, char *room);
char *tn_pig_format_scalar(const tn_value *value, char *room);

/* For one thread. */
typedef struct tn_row_printer {
    tn_text_form form;
    const tn_schema *columns;
    const char *layout; /* RegexSerDe's `output.format.string` */
    bool is_plain;      /* a row is just its fields, with one byte between them and no escapes */
    bool needs_escape[256];
    tn_arena *scratch;
    tn_vector *vectors; /* of the batch in hand: flat if nested, or else cells */
} tn_row_printer;

/* The printer lives as long as `arena`, and the storage and the columns must too. */
TN_MUST_USE tn_status tn_row_printer_init(tn_row_printer *printer, tn_arena *arena,
                                          const tn_storage *storage, const tn_schema *columns);

/* Takes a batch in dense form, which must last while its rows are printed. */
TN_MUST_USE tn_status tn_row_printer_load(tn_row_printer *printer, const tn_batch *batch);

/* Append a row without a line end, or just one of its fields. They raise faults. */
TN_MUST_USE tn_status tn_print_row(tn_row_printer *printer, size_t row, tn_buffer *out);
TN_MUST_USE tn_status tn_print_field(tn_row_printer *printer, size_t column, size_t row,
                                     tn_buffer *out);

/* ---- For the files of this folder: a row of a flattened vector in each notation. ---- */

TN_MUST_USE tn_status tn_print_hive(tn_row_printer *printer, const tn_vector *vector, size_t row,
                                    size_t level, tn_buffer *out);
TN_MUST_USE tn_status tn_print_pig(tn_row_printer *printer, const tn_vector *vector, size_t row,
                                   tn_buffer *out);
TN_MUST_USE tn_status tn_print_json(tn_row_printer *printer, const tn_vector *vector, size_t row,
                                    tn_buffer *out);

/* Appends `"name":`. */
void tn_print_json_name(const char *name, tn_buffer *out);

/* Appends the spaces that bring a CHAR to its length. */
void tn_print_padding(tn_bytes text, tn_type type, tn_buffer *out);

/* The entries of a map's row in the order in which Java's HashMap would hold them. DUMP copies each
 * map to one that is just large enough. */
TN_MUST_USE tn_status tn_order_as_hash_map(const tn_vector *map, size_t row, bool is_dumped,
                                           tn_arena *arena, tn_index **entries);

static inline bool tn_row_has_parts(const tn_vector *vector, size_t row) {
    return vector->encoding == TN_FLAT && tn_kind_has_fields(vector->type.kind) &&
           tn_is_valid(vector->validity, row);
}

/* REQUIRES: not tn_row_has_parts. */
TN_MUST_USE static inline tn_status
tn_printed_cell(tn_row_printer *printer, const tn_vector *vector, size_t row, tn_value *cell) {
    if (vector->encoding == TN_VARIANT)
        *cell = vector->cells[row];
    else if (vector->encoding == TN_FLAT && !tn_is_valid(vector->validity, row))
        *cell = (tn_value){0};
    else
        TN_TRY(tn_vector_value(vector, row, printer->scratch, cell));
    return cell->kind == TN_FAULT ? tn_raise(printer->scratch->cx, cell) : TN_OK;
}
