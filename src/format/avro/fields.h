/* Decodes records into the columns of a batch. This is the hot path. */
#pragma once

#include "format/avro/resolve.h"
#include "format/reader.h"

/* How a file's records become columns. */
typedef struct tn_avro_view {
    const tn_avro_plan *plan;
    enum {
        TN_AVRO_BY_FIELD,   /* a column for each field of the reader's record */
        TN_AVRO_AS_VALUE,   /* one column, for a schema that is not a record */
        TN_AVRO_AS_ENCODED, /* one TN_BINARY column: the record in the reader's encoding */
    } shape;
    const tn_schema *columns;
} tn_avro_view;

/* One thread's decoder. */
typedef struct tn_avro_fields tn_avro_fields;

/* Points each batch column that projects a file column at the vector that this will fill. */
TN_MUST_USE tn_status tn_avro_fields_new(tn_arena *arena, const tn_avro_view *view,
                                         const tn_request *request, tn_batch *batch,
                                         tn_avro_fields **fields);

/* Frees the bytes of the rows decoded so far. */
TN_MUST_USE tn_status tn_avro_fields_reset(tn_avro_fields *fields);

/* Sets the batch's lists, structs and maps, once it has its rows. */
TN_MUST_USE tn_status tn_avro_fields_finish(tn_avro_fields *fields);

/* Whether those bytes are many enough to end the batch. */
bool tn_avro_fields_are_full(const tn_avro_fields *fields);

/* Decodes records into the rows from `*row` up to `stop`, or until full, and advances `*row`. On a
 * bad record, returns false with `in` at its start. */
bool tn_avro_fields_decode(tn_avro_fields *fields, tn_avro_in *in, size_t *row, size_t stop);
