/* Writes JSON Lines, or one array: a line with a compact object for each row, with every column. */
#include "data/json/encode.h"
#include "data/json/escapes.h"
#include "data/print.h"
#include "format/json/json.h"

typedef struct {
    tn_writer base;
    tn_encoder encoder; /* it has no state, so all threads share it */
    const tn_schema *schema;
    bool is_array;
    tn_bytes *leads; /* what comes before each column's value */
} json_writer;

static tn_status put_row(const json_writer *writer, const tn_batch *batch, size_t row,
                         tn_buffer *out) {
    if (writer->is_array) /* the comma before a piece's first row is put between the pieces */
        tn_buffer_append(out, out->size ? ",\n" : "\n", out->size ? 2 : 1);
    for (size_t c = 0; c < batch->width; c++) {
        const tn_value *value = &batch->columns[c].cells[row];
        if (value->kind == TN_FAULT)
            return tn_raise(out->cx, value);
        tn_put_padded(out, writer->leads[c]);
        if (!tn_json_put_value(out, value))
            return tn_fail(out->cx, "column %s: %s is not UTF-8, so JSON cannot hold it",
                           tn_show(tn_bytes_of(writer->schema->columns[c].name)).text,
                           tn_value_show(value).text);
    }
    tn_bytes end = tn_bytes_of(batch->width ? "}\n" : "{}\n");
    tn_buffer_append(out, end.data, end.size - writer->is_array);
    return TN_OK;
}

static tn_status encode(tn_encoder *encoder, const tn_batch *batch, size_t *row, tn_buffer *piece) {
    const json_writer *writer = TN_OWNER(encoder, json_writer, encoder);
    while (*row < batch->rows) {
        TN_TRY(put_row(writer, batch, (*row)++, piece));
        if (piece->size >= TN_PIECE_SIZE)
            break;
    }
    return tn_check(piece->cx);
}

static tn_status open_encoder(tn_writer *base, tn_arena *arena, tn_encoder **encoder) {
    (void)arena;
    *encoder = &TN_OWNER(base, json_writer, base)->encoder;
    return TN_OK;
}

static tn_status format_lead(json_writer *writer, size_t column, tn_arena *arena, tn_buffer *lead) {
    tn_bytes name = tn_bytes_of(writer->schema->columns[column].name);
    if (!(name.data = tn_arena_copy(arena, name)))
        return TN_FAILED;
    lead->size = 0;
    tn_buffer_put(lead, column ? ',' : '{');
    if (!tn_json_put_string(lead, name))
        return tn_fail(arena->cx, "the column name %s is not UTF-8, so JSON cannot hold it",
                       tn_show(name).text);
    tn_buffer_put(lead, ':');
    writer->leads[column] = (tn_bytes){tn_arena_copy(arena, tn_buffer_view(lead)), lead->size};
    return tn_check(arena->cx);
}

tn_status tn_json_writer_open(tn_arena *arena, const tn_layout *layout,
                              const tn_write_options *options, tn_writer **opened) {
    (void)options;
    json_writer *writer;
    tn_buffer *lead;
    TN_NEW(writer, arena, 1);
    *writer = (json_writer){
        .base.open_encoder = open_encoder, .encoder.encode = encode, .schema = &layout->schema};
    TN_NEW(writer->leads, arena, layout->schema.count);
    TN_NEW(lead, arena, 1);
    TN_TRY(tn_buffer_init_in(lead, arena));
    for (size_t c = 0; c < layout->schema.count; c++)
        TN_TRY(format_lead(writer, c, arena, lead));
    *opened = &writer->base;
    return TN_OK;
}

static tn_status begin_array(tn_writer *writer, tn_buffer *out) {
    (void)writer;
    tn_buffer_put(out, '[');
    return tn_check(out->cx);
}

static tn_status continue_array(tn_writer *writer, tn_buffer *out) {
    (void)writer;
    tn_buffer_put(out, ',');
    return tn_check(out->cx);
}

static tn_status end_array(tn_writer *writer, tn_buffer *out) {
    (void)writer;
    tn_buffer_printf(out, "\n]\n");
    return tn_check(out->cx);
}

tn_status tn_json_array_writer_open(tn_arena *arena, const tn_layout *layout,
                                    const tn_write_options *options, tn_writer **opened) {
    TN_TRY(tn_json_writer_open(arena, layout, options, opened));
    TN_OWNER(*opened, json_writer, base)->is_array = true;
    (*opened)->begin = begin_array;
    (*opened)->between = continue_array;
    (*opened)->end = end_array;
    return TN_OK;
}
