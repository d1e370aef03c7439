/* A Streaming command, which no shell reads. */
#pragma once

#include "base/arena.h"

/* Whitespace separates the words, and single or double quotes group them. Nothing else is special.
 * Refuses an empty command, or an open quote. */
TN_MUST_USE tn_status tn_command_split(tn_arena *arena, const char *command, char ***argv);
