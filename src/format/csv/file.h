/* The inside of the reader of delimited text, shared by its parts. */
#pragma once

#include "format/csv/footer.h"
#include "format/csv/index.h"
#include "format/csv/sheet.h"

typedef struct tn_csv_file {
    tn_reader reader;
    const char *name;
    const tn_read_options *options;
    tn_csv_head head;
    tn_csv_framing framing;
    tn_ending ending;
    tn_chunker *chunker;
    /* By a line's first byte: it is examined if its size is one of `count` from `least` on. */
    struct {
        uint32_t least, count;
    } suspects[UINT8_MAX + 1];
    atomic_bool has_warned_of_header;
} tn_csv_file;

typedef struct tn_csv_cursor {
    tn_cursor base;
    tn_csv_file *file;
    const tn_request *request;

    tn_chunk chunk;
    bool is_loaded;
    tn_bytes unindexed; /* the rest of the chunk */
    tn_csv_footer footer;
    tn_csv_index index;
    uint64_t first_line; /* of the index */
    size_t taken;        /* of the index's records */

    tn_batch batch;
    tn_csv_record *selected; /* for late columns */
    tn_arena *batch_arena;
} tn_csv_cursor;

/* One field, without the space that belongs to the separator before it. */
static inline tn_bytes tn_csv_raw_field(const tn_csv_cursor *cursor, const tn_csv_record *record,
                                        size_t field) {
    tn_bytes raw = tn_csv_raw(&cursor->index, record, field, field);
    bool has_space = cursor->file->head.dialect.is_spaced && field && raw.size && *raw.data == ' ';
    return tn_bytes_after(raw, has_space);
}

/* Fills in `suspects`, from the head. */
void tn_csv_list_suspects(tn_csv_file *file);

/* Takes the blank and the rejected records out of a fresh index. Those left are sound, and have at
 * least the file's columns unless `null_padding` is on. */
TN_MUST_USE tn_status tn_csv_screen(tn_csv_cursor *cursor);

/* Fills the cursor's batch from screened records: its late columns, or else the others. */
TN_MUST_USE tn_status tn_csv_project(tn_csv_cursor *cursor, const tn_csv_record *records,
                                     size_t count, bool is_late_pass);
