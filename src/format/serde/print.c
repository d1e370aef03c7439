#include "format/serde/print.h"

#include <stdlib.h>

#include "data/json/encode.h"

tn_status tn_row_printer_init(tn_row_printer *printer, tn_arena *arena, const tn_storage *storage,
                              const tn_schema *columns) {
    const tn_bytes *layout = tn_storage_get(storage, "output.format.string");
    *printer = (tn_row_printer){.columns = columns,
                                .layout = layout ? layout->data : NULL,
                                .scratch = tn_arena_child(arena)};
    tn_text_form *form = &printer->form;
    TN_TRY(tn_text_form_init(form, arena->cx, storage));
    TN_TRY(tn_text_form_check(form, arena->cx, columns));
    if (form->serde == TN_SERDE_REGEX && !layout)
        return tn_invalid(arena->cx, "RegexSerDe cannot write without output.format.string");
    for (size_t level = 1; level < TN_TEXT_LEVELS; level++)
        printer->needs_escape[(uint8_t)form->separators[level]] = true;
    printer->needs_escape[(uint8_t)*form->separator.data] = true;
    printer->needs_escape[(uint8_t)form->escape] = true;
    printer->needs_escape['\r'] = printer->needs_escape['\n'] = form->escapes_line_ends;
    printer->is_plain = !form->has_escape && form->separator.size == 1 && columns->count &&
                        (form->serde == TN_SERDE_LAZY_SIMPLE || form->serde == TN_SERDE_HIVE_CLI ||
                         form->serde == TN_SERDE_PIG_STORAGE);
    TN_NEW(printer->vectors, arena, columns->count);
    return printer->scratch ? TN_OK : TN_FAILED;
}

tn_status tn_row_printer_load(tn_row_printer *printer, const tn_batch *batch) {
    tn_arena_reset(printer->scratch);
    for (size_t c = 0; c < printer->columns->count; c++) {
        const tn_type type = printer->columns->columns[c].type;
        tn_vector *vector = &printer->vectors[c];
        *vector = batch->columns[c];
        vector->count = batch->rows;
        TN_TRY(tn_vector_flatten(vector,
                                 tn_kind_has_fields(type.kind) ? type : (tn_type){.kind = TN_ANY},
                                 printer->scratch, vector));
        vector->type = type;
    }
    return TN_OK;
}

/* Every field but a NULL is in quotes. */
static tn_status print_quoted(tn_row_printer *printer, const tn_vector *vector, size_t row,
                              tn_buffer *out) {
    const tn_text_form *form = &printer->form;
    if (tn_vector_is_null(vector, row))
        return TN_OK;
    tn_buffer_put(out, form->quote);
    const size_t start = out->size;
    TN_TRY(tn_print_hive(printer, vector, row, 1, out));
    size_t more = 0, at = out->size;
    for (size_t i = start; i < at; i++)
        more += out->data[i] == form->quote || out->data[i] == form->escape;
    if (!tn_buffer_room(out, more))
        return TN_FAILED;
    for (out->size += more; more;) {
        at--;
        const char byte = out->data[at + more] = out->data[at];
        if (byte == form->quote || byte == form->escape)
            out->data[at + --more] = form->escape;
    }
    tn_buffer_put(out, form->quote);
    return TN_OK;
}

static tn_status print_field_list(tn_row_printer *printer, const tn_vector *list, size_t row,
                                  tn_buffer *out) {
    for (size_t at = list->offsets[row]; at < list->offsets[row + 1]; at++) {
        if (at > list->offsets[row])
            tn_buffer_put(out, *printer->form.separator.data);
        TN_TRY(tn_print_pig(printer, list->children, at, out));
    }
    return TN_OK;
}

tn_status tn_print_field(tn_row_printer *printer, size_t column, size_t row, tn_buffer *out) {
    const tn_vector *vector = &printer->vectors[column];
    switch (printer->form.serde) {
    case TN_SERDE_PIG_STORAGE:
    case TN_SERDE_PIG_DUMP:
    case TN_SERDE_LINES:
        return printer->form.has_field_list && column + 1 == printer->columns->count &&
                       tn_row_has_parts(vector, row)
                   ? print_field_list(printer, vector, row, out)
                   : tn_print_pig(printer, vector, row, out);
    case TN_SERDE_JSON:
    case TN_SERDE_OPENX_JSON:
    case TN_SERDE_PIG_JSON: return tn_print_json(printer, vector, row, out);
    case TN_SERDE_OPEN_CSV: return print_quoted(printer, vector, row, out);
    default: return tn_print_hive(printer, vector, row, 1, out);
    }
}

/* The part of Java's String.format that such tables use: %s, %2$s and %%. */
static tn_status print_by_layout(tn_row_printer *printer, size_t row, tn_buffer *out) {
    size_t next = 0;
    for (const char *at = printer->layout; *at; at++) {
        if (*at != '%' || *++at == '%') {
            tn_buffer_put(out, *at);
            continue;
        }
        char *end = (char *)at;
        const size_t column = *at == 's' ? next++ : strtoul(at, &end, 10) - 1;
        at = end + (*end == '$');
        if (*at != 's' || column >= printer->columns->count)
            return tn_invalid(out->cx, "output.format.string takes only %%s, %%%% and the like of "
                                       "%%1$s, with a column for each");
        if (tn_vector_is_null(&printer->vectors[column], row))
            tn_buffer_append(out, "null", 4);
        else
            TN_TRY(tn_print_field(printer, column, row, out));
    }
    return TN_OK;
}

/* Strings and short numbers look the same in Hive and in Pig, and are written in place. */
static tn_status print_plain_row(tn_row_printer *printer, size_t row, tn_buffer *out) {
    const char separator = *printer->form.separator.data;
    for (size_t c = 0, count = printer->columns->count; c < count; c++) {
        const tn_vector *vector = &printer->vectors[c];
        const tn_value *cell =
            vector->encoding == TN_VARIANT ? &vector->cells[row] : &(tn_value){0};
        const bool is_string = cell->kind == TN_STRING && vector->type.subtype != TN_CHAR;
        if (!is_string &&
            (!tn_kind_is_short_decimal(cell->kind) || cell->scale < vector->type.scale)) {
            TN_TRY(tn_print_field(printer, c, row, out));
            tn_buffer_put(out, separator);
            continue;
        }
        char *at = tn_buffer_room(out, cell->size + TN_DECIMAL_ROOM + 1);
        if (!at)
            return TN_FAILED;
        at = is_string ? tn_copy_padded(at, cell->data, cell->size)
                       : tn_short_decimal_format(cell, at);
        *at++ = separator;
        out->size = (size_t)(at - out->data);
    }
    TN_TRY(tn_check(out->cx));
    out->size--;
    return TN_OK;
}

tn_status tn_print_row(tn_row_printer *printer, size_t row, tn_buffer *out) {
    const tn_text_form *form = &printer->form;
    if (printer->is_plain)
        return print_plain_row(printer, row, out);
    if (form->serde == TN_SERDE_REGEX)
        return print_by_layout(printer, row, out);
    const bool is_json = form->serde == TN_SERDE_JSON || form->serde == TN_SERDE_OPENX_JSON ||
                         form->serde == TN_SERDE_PIG_JSON;
    const char *brackets = is_json ? "{}" : form->serde == TN_SERDE_PIG_DUMP ? "()" : NULL;
    const tn_bytes separator = is_json ? tn_bytes_of(",") : form->separator;
    if (brackets)
        tn_buffer_put(out, brackets[0]);
    for (size_t c = 0; c < printer->columns->count; c++) {
        if (c && separator.size == 1)
            tn_buffer_put(out, *separator.data);
        else if (c)
            tn_buffer_append(out, separator.data, separator.size);
        if (is_json)
            tn_print_json_name(printer->columns->columns[c].name, out);
        TN_TRY(tn_print_field(printer, c, row, out));
    }
    if (brackets)
        tn_buffer_put(out, brackets[1]);
    return TN_OK;
}
