/* Exact statistics of each column of an input, for `tenon schema`. */
#pragma once

#include "plan/plan.h"

enum { TN_HISTOGRAM_BARS = 8 };

typedef struct tn_column_summary {
    uint64_t nulls, distinct;
    const char *min, *max; /* the start of each, as text; NULL if the column has no range */
    /* The rows in ranges of equal width, from the least finite value to the greatest. For a type
     * with no such ranges, the rows of each of the commonest values. */
    uint64_t bars[TN_HISTOGRAM_BARS];
    size_t bar_count;
} tn_column_summary;

/* Reads the input several times, so a pipe needs the options' `pipe_copies`. `types` has all its
 * columns, as tn_survey_input_types gives them. There is a summary for each, in `arena`. */
TN_MUST_USE tn_status tn_summarize_columns(tn_arena *arena, const char *path,
                                           const tn_read_options *read,
                                           const tn_plan_options *options, const tn_schema *types,
                                           tn_column_summary **summaries, uint64_t *rows);
