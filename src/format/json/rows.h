/* Turns records into the rows that a request wants, and reports the fields that appear in them. */
#pragma once

#include "format/json/object.h"
#include "format/reader.h"

typedef struct tn_json_rows {
    tn_json_object object;
    tn_batch batch;
    uint64_t rank; /* of the next sighting; set it for each split, as one line may span many */

    const char *file; /* the rest is private */
    const tn_read_options *options;
    const tn_request *request;
    tn_value **columns;          /* by the request's numbers; NULL where not wanted */
    tn_json_token **late_tokens; /* likewise, and NULL but for late columns */
    size_t column_count;
    tn_value *origins;
    struct tn_json_binding *wanted, **wanted_end;
    size_t most_held;
    tn_arena *batch_arena;
} tn_json_rows;

/* It lives as long as `arena`, and must not move. */
TN_MUST_USE tn_status tn_json_rows_init(tn_json_rows *rows, tn_arena *arena, const char *file,
                                        const tn_read_options *options, const tn_request *request);

/* Starts a new batch. */
void tn_json_rows_clear(tn_json_rows *rows);

/* Adds the record that is in `object`. Its wanted values are decoded where they stand in the text.
 */
TN_MUST_USE tn_status tn_json_rows_add(tn_json_rows *rows, uint64_t line);

/* As a cursor's `cut_late`. */
TN_MUST_USE tn_status tn_json_rows_cut_late(tn_json_rows *rows, const tn_index *selection,
                                            size_t count);

/* Call after a record that was not added. */
void tn_json_rows_skip(tn_json_rows *rows);
