#include "stream/sequence_input.h"

#include "data/print.h"
#include "format/sequence/sequence.h"
#include "format/serde/print.h"

enum { BATCH_ROWS = 256 };

struct tn_sequence_input {
    tn_attempt *attempt;
    tn_request request;
    tn_cursor *cursor; /* NULL at the end */
    bool has_split;
    tn_buffer texts[2];
};

tn_status tn_sequence_input_open(tn_attempt *attempt, tn_sequence_input **opened) {
    static const tn_scan_column projection[] = {{.column = 0, .count = 1},
                                                {.column = 1, .count = 1}};
    tn_arena *arena = attempt->arena;
    const tn_split *split = attempt->split;
    tn_sequence_input *input;
    TN_NEW(input, arena, 1);
    *input = (tn_sequence_input){attempt, .request = {projection, TN_COUNT(projection), BATCH_ROWS,
                                                      .split_size = TN_TEXT_PIECE}};
    *opened = input;
    for (size_t i = 0; i < TN_COUNT(input->texts); i++)
        TN_TRY(tn_buffer_init_in(&input->texts[i], arena));
    tn_file_version version = split->version;
    tn_source *source;
    tn_bytes start;
    TN_TRY(tn_source_open_listed(arena, split->path, tn_split_file_size(attempt->arena->cx, split),
                                 &version, &attempt->job->tally->bytes_read, &source));
    TN_TRY(tn_source_peek(source, 1, &start));
    if (!start.size)
        return TN_OK;
    tn_reader *reader;
    TN_TRY(tn_sequence_reader_open(arena, source, NULL, &reader));
    if (!split->is_whole_file)
        TN_TRY(tn_sequence_reader_narrow(reader, split->start, split->start + split->length,
                                         input->texts));
    return reader->open_cursor(reader, arena, &input->request, &input->cursor);
}

/* Streaming hands a mapper the bytes of a BytesWritable, unless the input format has made it text.
 */
static tn_bytes text_of(const tn_value *value, bool shows_bytes, tn_buffer *scratch) {
    if (value->kind == TN_STRING || (value->kind == TN_BINARY && !shows_bytes))
        return tn_value_bytes(value);
    scratch->size = 0;
    char *room = tn_buffer_room(scratch, TN_SCALAR_ROOM);
    if (value->kind == TN_NULL)
        tn_buffer_printf(scratch, "(null)");
    else if (room && value->kind != TN_BINARY)
        scratch->size = (size_t)(tn_hive_format_scalar(value, (tn_type){0}, room) - room);
    for (size_t i = 0; value->kind == TN_BINARY && i < value->size; i++)
        tn_buffer_printf(scratch, i ? " %02x" : "%02x", (uint8_t)value->data[i]);
    return tn_buffer_view(scratch);
}

tn_status tn_sequence_input_pump(tn_sequence_input *input, tn_line_sink *out, bool *found) {
    tn_cursor *cursor = input->cursor;
    if (cursor && !input->has_split)
        TN_TRY(cursor->claim(cursor, &input->has_split));
    if (!(*found = input->has_split && cursor))
        return TN_OK;
    const tn_batch *batch;
    TN_TRY(cursor->next(cursor, &batch));
    input->has_split = batch;
    const bool shows_bytes = input->attempt->job->spec.input_format == TN_SEQUENCE_AS_TEXT_INPUT;
    for (size_t row = 0; batch && row < batch->rows; row++, input->attempt->rows_in++) {
        const tn_bytes key = text_of(&batch->columns[0].cells[row], shows_bytes, &input->texts[0]);
        const tn_bytes value =
            text_of(&batch->columns[1].cells[row], shows_bytes, &input->texts[1]);
        TN_TRY(tn_check(input->texts->cx));
        TN_TRY(out->collect(out, key, value));
    }
    return TN_OK;
}
