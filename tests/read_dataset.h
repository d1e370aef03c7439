/* For tests in C: a whole dataset, read by one thread and written into a buffer. */
#pragma once

#include "format/dataset.h"
#include "format/json/json.h"

static tn_status encode_split(tn_scan_cursor *cursor, tn_encoder *encoder, tn_batch_form form,
                              tn_arena *scratch, tn_buffer *piece, tn_buffer *out) {
    for (const tn_batch *batch;;) {
        TN_TRY(tn_scan_next(cursor, &batch));
        if (!batch)
            return TN_OK;
        tn_arena_reset(scratch);
        TN_TRY(tn_batch_in_form(batch, form, scratch, &batch));
        for (size_t row = 0; row < batch->rows;) {
            piece->size = 0;
            TN_TRY(encoder->encode(encoder, batch, &row, piece));
            if (encoder->seal)
                TN_TRY(encoder->seal(encoder, piece));
            tn_buffer_append(out, piece->data, piece->size);
        }
    }
}

/* Appends every column that the dataset knows of. */
static tn_status read_dataset(tn_arena *arena, tn_dataset *dataset, size_t split_size,
                              tn_writer_open *open_writer, tn_buffer *out) {
    tn_layout layout = {.schema = *tn_dataset_schema(dataset)};
    tn_scan_column *projection;
    TN_NEW(projection, arena, layout.schema.count);
    for (size_t c = 0; c < layout.schema.count; c++)
        projection[c] = (tn_scan_column){.kind = TN_SCAN_COLUMN, .column = c, .count = 1};
    tn_request request = {projection, layout.schema.count, .batch_rows = 3,
                          .split_size = split_size};

    tn_writer *writer;
    tn_encoder *encoder;
    tn_scan *scan;
    tn_scan_cursor *cursor;
    tn_buffer *piece;
    tn_arena *scratch = tn_arena_child(arena);
    if (!scratch)
        return TN_FAILED;
    TN_NEW(piece, arena, 1);
    TN_TRY(tn_buffer_init_in(piece, arena));
    TN_TRY(open_writer(arena, &layout, &(tn_write_options){0}, &writer));
    if (writer->begin)
        TN_TRY(writer->begin(writer, out));
    TN_TRY(writer->open_encoder(writer, arena, &encoder));
    TN_TRY(tn_scan_new(arena, dataset, &request, NULL, 1, &scan));
    TN_TRY(tn_scan_cursor_new(arena, scan, &cursor));
    for (;;) {
        uint64_t number;
        bool found;
        TN_TRY(tn_scan_claim(cursor, &number, &found));
        if (!found)
            return tn_scan_finish(scan);
        TN_TRY(encode_split(cursor, encoder, writer->form, scratch, piece, out));
    }
}
