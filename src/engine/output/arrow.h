/* The stage that gives a result to an Arrow sink. Each worker builds record batches of its own. In
 * order, it holds a few of them back until its turn comes. */
#pragma once

#include "engine/output.h"
#include "format/arrow/streams.h"

typedef struct tn_arrow_output {
    tn_stage stage;
    tn_typed_target target;
    tn_arrow_sink *sink;
    tn_arena *arena;
    tn_schema schema;
    size_t batch_bytes, backlog_room;
    _Atomic uint64_t *rows;
    _Atomic bool has_given; /* the sink anything, so that the run cannot start again */
} tn_arrow_output;

/* It adds to `rows`. Its target's schema must be set before its stage is opened. */
TN_MUST_USE tn_status tn_arrow_output_new(tn_arena *arena, const tn_run *run, bool keeps_order,
                                          _Atomic uint64_t *rows, tn_arrow_output **output);

/* Call after the last row. */
TN_MUST_USE tn_status tn_arrow_output_end(tn_arrow_output *output);

/* Whether the output has a type for intervals. Other outputs get them as text. */
bool tn_output_takes_intervals(const tn_output_options *options);
