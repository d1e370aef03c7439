/* The command on a cluster: as the submitter, and as `tenon task`, which runs the same words again.
 */
#pragma once

#include "cli/command.h"

/* Does nothing unless the engine is a cluster. Call once the memory cap is set. */
TN_MUST_USE tn_status tn_cli_attach_cluster(tn_cli *cli);

/* Whether these arguments, and the environment, are what the adapter starts a task with. */
bool tn_cli_is_task(char *const *words);

TN_MUST_USE tn_status tn_cli_run_task(tn_cli *cli, tn_status (*dispatch)(tn_cli *, char *const *));
