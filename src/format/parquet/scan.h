/* One thread's scan of ranges of rows: it skips pages by their index, decodes the columns that the
 * filters read, and decodes the others only for the rows that pass (late materialization). A
 * filter of one dictionary-encoded column is run on the entries, and rows are tested by index.
 * Such a filter moves ahead of those that prove less selective. */
#pragma once

#include "format/parquet/field.h"
#include "format/parquet/zones.h"

typedef struct tn_parquet_scan {
    const tn_parquet_file *file;
    const tn_request *request;
    tn_arena *batch_arena;
    tn_parquet_field *fields; /* one for each projected column, like `vectors` and `is_decoded` */
    tn_vector *vectors;
    bool *is_decoded;
    tn_parquet_columns columns;
    struct tn_parquet_filter **filters; /* the request's, in the order in which they run */

    size_t row_group; /* SIZE_MAX before the first */
    tn_parquet_chunk *chunks;
    tn_parquet_zones zones;
    uint64_t row, end;  /* what is left of the range, which the caller sets */
    uint64_t match_end; /* the page index has nothing against the rows before this */
} tn_parquet_scan;

/* It lives as long as `arena`, and must not move. */
TN_MUST_USE tn_status tn_parquet_scan_init(tn_parquet_scan *scan, tn_arena *arena,
                                           const tn_parquet_file *file, const tn_request *request);

/* Moves to a row group, unless it is there already. REQUIRES: the group has rows. */
TN_MUST_USE tn_status tn_parquet_scan_enter(tn_parquet_scan *scan, size_t row_group);

/* A vector for each projected column, or NULL after the last rows. Ranges of one row group must
 * ascend. */
TN_MUST_USE tn_status tn_parquet_scan_next(tn_parquet_scan *scan, const tn_vector **columns,
                                           size_t *rows);
