/* Runs a pipeline, and reports its progress: a line for each step, a progress bar, and --stats. */
#pragma once

#include "cli/command.h"
#include "workflow/workflow.h"

TN_MUST_USE tn_status tn_cli_run_pipeline(tn_cli *cli, tn_workflow *pipeline);
