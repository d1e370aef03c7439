/* Values as the JSON SerDes and JsonStorage write them. Hive's command line prints nested values
 * alike, but leaves a map's keys, binary values and NaN without quotes. */
#include <math.h>

#include "data/print.h"
#include "data/real.h"
#include "format/serde/print.h"

/* Bytes that are not UTF-8 pass as they are. */
static void put_escaped(tn_bytes text, tn_buffer *out) {
    static const char specials[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    for (size_t start = 0, at = 0; at <= text.size; at++) {
        const uint8_t byte = at < text.size ? (uint8_t)text.data[at] : 0;
        if (byte >= ' ' && byte != '"' && byte != '\\')
            continue;
        tn_buffer_append(out, text.data + start, at - start);
        start = at + 1;
        const char *special = byte ? strchr(specials, byte) : NULL;
        if (special)
            tn_buffer_append(out, (char[]){'\\', letters[special - specials]}, 2);
        else if (at < text.size)
            tn_buffer_printf(out, "\\u%04X", byte);
    }
}

void tn_print_json_name(const char *name, tn_buffer *out) {
    tn_buffer_put(out, '"');
    put_escaped(tn_bytes_of(name), out);
    tn_buffer_append(out, "\":", 2);
}

static void put_scalar(const tn_text_form *form, const tn_value *cell, tn_buffer *out) {
    char room[TN_SCALAR_ROOM];
    const bool is_pig = tn_text_form_is_pig(form);
    const char *end =
        is_pig ? tn_pig_format_scalar(cell, room) : tn_hive_format_scalar(cell, (tn_type){0}, room);
    if (!is_pig && tn_kind_is_exact(cell->kind) && tn_decimal_of(cell).scale) {
        while (end[-1] == '0')
            end--;
        end -= end[-1] == '.';
    }
    tn_buffer_append(out, room, (size_t)(end - room));
}

static tn_status put_cell(tn_row_printer *printer, const tn_vector *vector, size_t row, bool is_key,
                          tn_buffer *out) {
    const tn_text_form *form = &printer->form;
    const bool is_cli = form->serde == TN_SERDE_HIVE_CLI;
    tn_value cell;
    TN_TRY(tn_printed_cell(printer, vector, row, &cell));
    const bool is_bare = cell.kind == TN_NULL || cell.kind == TN_BOOLEAN ||
                         tn_kind_is_exact(cell.kind) || (is_cli && cell.kind == TN_BINARY) ||
                         (tn_kind_is_real(cell.kind) && (is_cli || isfinite(cell.real)));
    const bool has_quotes = !is_bare || (is_key && !is_cli);
    if (has_quotes)
        tn_buffer_put(out, '"');
    if (cell.kind == TN_NULL)
        tn_buffer_append(out, "null", 4);
    else if (tn_kind_is_scalar(cell.kind))
        put_scalar(form, &cell, out);
    else if (!has_quotes)
        tn_buffer_append(out, cell.data, cell.size);
    else if (cell.kind == TN_BINARY && !tn_text_form_is_pig(form))
        tn_value_print(&cell, out);
    else
        put_escaped(tn_value_bytes(&cell), out);
    if (cell.kind == TN_STRING)
        tn_print_padding(tn_value_bytes(&cell), vector->type, out);
    if (has_quotes)
        tn_buffer_put(out, '"');
    return TN_OK;
}

static tn_status put_items(tn_row_printer *printer, const tn_vector *vector, size_t row,
                           tn_buffer *out) {
    const bool is_map = vector->type.kind == TN_MAP;
    const size_t first = vector->offsets[row];
    tn_index *order = NULL;
    if (is_map && tn_text_form_is_pig(&printer->form))
        TN_TRY(tn_order_as_hash_map(vector, row, false, printer->scratch, &order));
    for (size_t i = 0; first + i < vector->offsets[row + 1]; i++) {
        const size_t at = order ? order[i] : first + i;
        if (i)
            tn_buffer_put(out, ',');
        if (is_map) {
            TN_TRY(put_cell(printer, &vector->children[TN_MAP_KEYS], at, true, out));
            tn_buffer_put(out, ':');
        }
        TN_TRY(tn_print_json(printer, &vector->children[is_map], at, out));
    }
    return TN_OK;
}

tn_status tn_print_json(tn_row_printer *printer, const tn_vector *vector, size_t row,
                        tn_buffer *out) {
    if (!tn_row_has_parts(vector, row))
        return put_cell(printer, vector, row, false, out);
    const tn_type type = vector->type;
    tn_buffer_put(out, type.kind == TN_LIST ? '[' : '{');
    if (type.kind != TN_STRUCT)
        TN_TRY(put_items(printer, vector, row, out));
    for (size_t i = 0; type.kind == TN_STRUCT && i < type.field_count; i++) {
        if (i)
            tn_buffer_put(out, ',');
        tn_print_json_name(type.fields[i].name, out);
        TN_TRY(tn_print_json(printer, &vector->children[i], row, out));
    }
    tn_buffer_put(out, type.kind == TN_LIST ? ']' : '}');
    return TN_OK;
}
