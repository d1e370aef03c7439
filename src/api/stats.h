/* The statistics of a run, as JSON: for --stats, and for tn_job_stats. */
#pragma once

#include "api/audit.h"
#include "plan/join_plan.h"

/* Gives a plan's unmatched rows for one of its datasets. */
typedef const tn_unmatched *tn_unmatched_of(const tn_plan *plan, size_t dataset);

/* An object with the counters that all commands have, and an empty list of `inputs`. */
json_t *tn_stats_new(uint64_t jobs, uint64_t rows_out, uint64_t spilled_bytes);

/* Returns the entry, which `stats` owns. */
json_t *tn_stats_add_input(json_t *stats, const char *path, uint64_t files_read, uint64_t rows);
json_t *tn_stats_add_dataset(json_t *stats, const tn_dataset *dataset);

/* Of a plan that has run. `unmatched` and `audit` may be NULL. */
json_t *tn_stats_of_plan(const tn_plan *plan, tn_unmatched_of *unmatched, const tn_audit *audit);

/* Adds the `seconds` since `started` and, with `has_accounts`, what a cluster's jobs did. Then
 * appends the JSON to `text`. */
TN_MUST_USE tn_status tn_stats_finish(json_t *stats, bool has_accounts, double started,
                                      tn_buffer *text);
