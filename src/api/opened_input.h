/* An input, ready to be read. */
#pragma once

#include "api/job.h"
#include "engine/row_source.h"

typedef struct tn_opened_input {
    tn_row_source source; /* its last projected column is the origin */
    tn_schema schema;     /* of the other columns */
} tn_opened_input;

/* Lists the input's files. It lives as long as `arena`. */
TN_MUST_USE tn_status tn_input_list(tn_opened_input *input, tn_arena *arena, const tn_job *job,
                                    const tn_input_def *def);

/* Reads its headers, and projects its fields. */
TN_MUST_USE tn_status tn_input_project(tn_opened_input *input, tn_arena *arena,
                                       const tn_input_def *def);
