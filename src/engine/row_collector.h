/* The last stage of a plan whose few rows go to the caller instead of an output. */
#pragma once

#include "engine/stage.h"

typedef struct tn_row_collector tn_row_collector;

/* Takes one row of a batch in cell form. Calls come one at a time, in the order of the rows. */
typedef tn_status tn_row_taker(tn_row_collector *collector, const tn_batch *batch, size_t row);

/* Embed it in the caller's state, and reach that with TN_OWNER. */
struct tn_row_collector {
    tn_stage stage;
    tn_row_taker *take;
};

/* A fault in any column of a row is raised before `take` sees that row. */
void tn_row_collector_init(tn_row_collector *collector, tn_row_taker *take);
