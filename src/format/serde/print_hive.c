/* Values as LazySimpleSerDe writes them. Hive's command line prints nested ones as JSON. */
#include "data/json/encode.h"
#include "data/print.h"
#include "format/serde/print.h"

static void put_escaped(const tn_row_printer *printer, tn_bytes text, tn_buffer *out) {
    char *start = tn_buffer_room(out, 2 * text.size), *at = start;
    for (size_t i = 0; start && i < text.size; i++) {
        char byte = text.data[i];
        if (printer->needs_escape[(uint8_t)byte]) {
            *at++ = printer->form.escape;
            byte = (char)(byte == '\n' ? 'n' : byte == '\r' ? 'r' : byte);
        }
        *at++ = byte;
    }
    out->size += (size_t)(at - start);
}

static void put_cell(const tn_row_printer *printer, const tn_value *cell, tn_type type,
                     tn_buffer *out) {
    const tn_text_form *form = &printer->form;
    if (cell->kind == TN_NULL) {
        tn_buffer_append(out, form->null_text.data, form->null_text.size);
    } else if (tn_kind_is_scalar(cell->kind)) {
        char *room = tn_buffer_room(out, TN_SCALAR_ROOM);
        if (room)
            out->size += (size_t)(tn_hive_format_scalar(cell, type, room) - room);
    } else if (cell->kind == TN_BINARY && form->serde != TN_SERDE_HIVE_CLI) {
        const size_t start = out->size;
        tn_value_print(cell, out);
        while (out->size > start && out->data[out->size - 1] == '=')
            out->size--;
    } else {
        if (form->has_escape)
            put_escaped(printer, tn_value_bytes(cell), out);
        else
            tn_put_padded(out, tn_value_bytes(cell));
        tn_print_padding(tn_value_bytes(cell), type, out);
    }
}

tn_status tn_print_hive(tn_row_printer *printer, const tn_vector *vector, size_t row, size_t level,
                        tn_buffer *out) {
    if (!tn_row_has_parts(vector, row)) {
        tn_value cell;
        TN_TRY(tn_printed_cell(printer, vector, row, &cell));
        put_cell(printer, &cell, vector->type, out);
        return TN_OK;
    }
    if (printer->form.serde == TN_SERDE_HIVE_CLI || printer->form.serde == TN_SERDE_OPEN_CSV)
        return tn_print_json(printer, vector, row, out);
    const char *separators = &printer->form.separators[level];
    const size_t width = vector->type.field_count;
    if (vector->type.kind == TN_STRUCT) {
        for (size_t i = 0; i < width; i++) {
            if (i)
                tn_buffer_put(out, separators[0]);
            TN_TRY(tn_print_hive(printer, &vector->children[i], row, level + 1, out));
        }
        return TN_OK;
    }
    for (size_t at = vector->offsets[row]; at < vector->offsets[row + 1]; at++) {
        for (size_t i = 0; i < width; i++) {
            if (i || at > vector->offsets[row])
                tn_buffer_put(out, separators[i]);
            TN_TRY(tn_print_hive(printer, &vector->children[i], at, level + width, out));
        }
    }
    return TN_OK;
}
