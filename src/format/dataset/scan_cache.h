/* The cache through which several scans share one pass over a text file; see
 * tn_dataset_share_scans. It lies beneath the fitting, so each scan still checks and filters its
 * own rows. */
#pragma once

#include "format/dataset/state.h"

/* Call when a scan of a dataset with a cache starts. Scans run one at a time. */
void tn_scan_cache_rewind(tn_scan_cache *cache);

/* Opens a cursor for `request`, as the file's reader would. It replays the cached columns if they
 * are whole, and otherwise reads the file, and fills the cache if it can. */
TN_MUST_USE tn_status tn_scan_cache_open_cursor(const tn_dataset *dataset, const tn_open_file *file,
                                                tn_arena *arena, const tn_request *request,
                                                tn_cursor **cursor);

/* Whether both read the same files with the same options. Those are compared by their bytes, so
 * equal ones may differ, which should cost only speed. */
bool tn_datasets_read_alike(const tn_dataset *a, const tn_dataset *b);
