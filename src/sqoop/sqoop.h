/* Sqoop's tools. A command line is translated onto the database reader and loader, the declared
 * formats and one plan. Plans always run in this process, which alone reaches the database. */
#pragma once

#include "plan/plan.h"

typedef struct tn_sqoop_command tn_sqoop_command;

/* `words` start with the tool and end in NULL, as `*others` does: the words that are not Sqoop's.
 * This reads options files. If `--check` lacks one, there is no more to check, and no command. */
TN_MUST_USE tn_status tn_sqoop_parse(tn_arena *arena, char *const *words,
                                     tn_sqoop_command **command, char ***others);

/* For --help: calls `visit` with each name of the flags that have an effect, or of the others. */
void tn_sqoop_list_flags(bool lists_ignored, void (*visit)(void *state, tn_bytes name),
                         void *state);

typedef struct tn_sqoop_host {
    tn_plan_options options;
    tn_status (*launch)(void *state, tn_plan *plan); /* runs it, and commits its output */
    void *state;
} tn_sqoop_host;

/* Refuses flags that are wrong or that tenon lacks. Then, unless the command has `--check`, runs
 * the tool. With `--check`, a value that holds `${` is taken to be right. */
TN_MUST_USE tn_status tn_sqoop_run(tn_arena *arena, const tn_sqoop_command *command,
                                   const tn_sqoop_host *host);
