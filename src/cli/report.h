/* Runs a plan, and reports what was done: as --stats, and as a summary on a terminal. */
#pragma once

#include "api/stats.h"
#include "cli/command.h"

/* Explains the plan if --explain asks for that. Otherwise executes it under a progress bar,
 * writes --stats before its output is committed, and then the summary. `unmatched` may be NULL. */
TN_MUST_USE tn_status tn_cli_run_plan(tn_cli *cli, tn_plan *plan, tn_unmatched_of *unmatched);

/* Adds `seconds`, commits the --stats file if there is one, and frees `stats`. */
TN_MUST_USE tn_status tn_stats_commit(tn_cli *cli, json_t *stats);
