/* Turns records of text, such as lines, into vectors of a table's declared types. */
#pragma once

#include "format/reader.h"
#include "format/serde/form.h"

/* For one thread. */
typedef struct tn_row_decoder {
    /* `records` are padded texts. Sets the vector of each TN_SCAN_COLUMN; it borrows from the
     * records and from `arena`. If a record is malformed and that is an error, `*problem` says why
     * and `*bad` which, and the vectors are unset. */
    tn_status (*decode)(struct tn_row_decoder *decoder, const tn_value *records, size_t count,
                        tn_arena *arena, tn_vector *columns);
    const char *problem;
    size_t bad;

    const tn_declared_table *table;
    tn_text_form form;
    const tn_scan_column *projection;
    size_t projected_count;
} tn_row_decoder;

/* The decoder lives as long as `arena`, and the table and the projected columns must too. */
TN_MUST_USE tn_status tn_row_decoder_new(tn_arena *arena, const tn_declared_table *table,
                                         const tn_scan_column *projection, size_t projected_count,
                                         tn_row_decoder **decoder);

/* ---- For the files of this folder ---- */

/* Sets the fields of one record, up to `count` of them, which are NULL at first. */
typedef tn_status tn_record_splitter(tn_row_decoder *decoder, tn_bytes record, tn_arena *arena,
                                     tn_value *fields, size_t count);

/* A decoder's `decode`, for a SerDe that cuts a record into fields of text. */
TN_MUST_USE tn_status tn_decode_by_splitting(tn_row_decoder *decoder, tn_record_splitter *split,
                                             const tn_value *records, size_t count, tn_arena *arena,
                                             tn_vector *columns);

/* tn_fields_decode for one of the table's columns, which may be the list of the other fields. */
TN_MUST_USE tn_status tn_decode_column(const tn_row_decoder *decoder, size_t column,
                                       tn_value *fields, size_t count, tn_arena *arena,
                                       tn_vector *vector);

/* Whether this column's field runs to the end of the record. */
static inline bool tn_column_takes_rest(const tn_row_decoder *decoder, size_t column) {
    return column + 1 == decoder->table->columns.count &&
           (decoder->form.last_takes_rest || decoder->form.has_field_list);
}

/* Each replaces `*decoder` with a larger one, which starts as a copy. */
TN_MUST_USE tn_status tn_regex_decoder_new(tn_arena *arena, tn_row_decoder **decoder);
TN_MUST_USE tn_status tn_json_decoder_new(tn_arena *arena, tn_row_decoder **decoder);

tn_record_splitter tn_split_open_csv;
