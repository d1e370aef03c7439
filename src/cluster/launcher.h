/* Finds the programs and files that a submission needs, or says how to get them. */
#pragma once

#include "cluster/config.h"

/* One of the engine's commands, such as `hadoop`, from PATH or else from the engine's home. */
TN_MUST_USE tn_status tn_find_launcher(tn_arena *arena, tn_engine engine, const char *name,
                                       const char **path);

TN_MUST_USE tn_status tn_find_adapter(tn_arena *arena, const char **path);

/* The file that tasks run: the setting, a self-contained twin of this program, or this one. */
TN_MUST_USE tn_status tn_find_program(tn_arena *arena, const tn_cluster_config *config,
                                      const char **path);
