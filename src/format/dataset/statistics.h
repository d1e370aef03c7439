/* Gathers a dataset's statistics. */
#pragma once

#include "format/dataset.h"
#include "format/statistics.h"

/* Estimates the rows, and describes each of these columns, in `arena`. It reads the footers of a
 * few files, or some hundreds of rows from all over them. On a cluster, tasks get the result from
 * the journal. A file that cannot be read is not an error here: the scan will report it. REQUIRES:
 * the headers are read. */
TN_MUST_USE tn_status tn_dataset_statistics(const tn_dataset *dataset, const size_t *columns,
                                            size_t count, tn_arena *arena,
                                            tn_table_statistics *statistics);

/* The same from the files' sizes alone, without reading anything. */
TN_MUST_USE tn_status tn_dataset_guess_statistics(const tn_dataset *dataset, size_t count,
                                                  tn_arena *arena, tn_table_statistics *statistics);
