/* Applies a pushdown's filters to the batches of one file, once they have been fitted. So every
 * value that the query interprets is checked, whether or not its row is dropped. Columns that are
 * only copied are late: a reader that can cuts them from the rows that pass, and no others. */
#pragma once

#include "format/dataset/fitting.h"

typedef struct tn_filtering {
    tn_filter_chain chain;
    const bool *is_late; /* for each of the reader's projected columns; NULL if none is */
    tn_batch batch;
} tn_filtering;

/* Sets `is_late` in the fitting's request. `pushdown` may be NULL. One thread uses the filtering,
 * which lives as long as `arena`. */
TN_MUST_USE tn_status tn_filtering_init(tn_filtering *filtering, tn_arena *arena,
                                        tn_fitting *fitting, const tn_request *wanted,
                                        const tn_pushdown *pushdown);

/* Replaces a fitted batch. The result may have a selection, or no rows. */
TN_MUST_USE tn_status tn_filtering_apply(tn_filtering *filtering, const tn_fitting *fitting,
                                         tn_cursor *cursor, const tn_batch *read,
                                         const tn_batch **batch);

/* Whether a runtime filter rules out the partition of a member, so that it need not be opened. */
TN_MUST_USE tn_status tn_filtering_skips_member(const tn_dataset *dataset, size_t member,
                                                const tn_pushdown *pushdown, bool *skips);
