/* Passes a window's rows to the next operator. */
#pragma once

#include "engine/stage.h"

/* Pushes a batch whose results follow its `kept_count` columns. Many rows may share one long
 * result, which later operators copy or parse for each, so such a batch goes in slices. Resets
 * `scratch`. */
TN_MUST_USE static inline tn_status tn_window_push(tn_local_state *out, const tn_batch *batch,
                                                   size_t kept_count, tn_arena *scratch) {
    const tn_batch results = {.rows = batch->rows,
                              .width = batch->width - kept_count,
                              .columns = batch->columns + kept_count};
    for (size_t first = 0, rows; first < batch->rows; first += rows) {
        tn_batch slice;
        rows = tn_batch_copyable_rows(&results, first, NULL, results.width);
        TN_TRY(tn_batch_slice(batch, first, rows, scratch, &slice));
        TN_TRY(tn_push(out, &slice));
        tn_arena_reset(scratch);
    }
    return TN_OK;
}
