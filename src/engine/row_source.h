/* Where a pipeline's rows come from: a scan of a dataset, or a feeder. */
#pragma once

#include "engine/stage.h"
#include "format/dataset.h"

/* Rows that are known beforehand, come from other processes, or are this process's share. */
typedef struct tn_feeder {
    tn_status (*feed)(struct tn_feeder *feeder, tn_run *run, const tn_pipeline *out);
    uint64_t (*measure)(const struct tn_feeder *feeder); /* optional: its exact bytes */
} tn_feeder;

typedef struct tn_row_source {
    tn_dataset *dataset;
    const tn_scan_column *projection;
    size_t projected_count;
    const tn_pushdown *pushdown; /* may be NULL */
    tn_feeder *feeder;           /* if set, it runs in place of the scan */
} tn_row_source;

tn_demand tn_row_source_demand(const tn_row_source *source);

/* Sends all the rows to `out`. Call it between pipelines. */
TN_MUST_USE tn_status tn_row_source_run(const tn_row_source *source, tn_run *run,
                                        const tn_pipeline *out);
