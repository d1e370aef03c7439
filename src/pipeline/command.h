/* Runs a command step. Each attempt starts with none of the outputs there, and if the last one
 * fails, the earlier outputs are put back. */
#pragma once

#include "pipeline/pipeline.h"

/* Returns once the outputs are on disk. The earlier ones are dropped, or put back, with `arena`. */
TN_MUST_USE tn_status tn_step_run_command(tn_arena *arena, const tn_step *step,
                                          tn_pipeline_host *host);
