/* Reads the shell's input through libedit, with history and completion. */
#pragma once

#include "cli/shell/session.h"

typedef struct tn_editor tn_editor;

/* It lives as long as the arena of the shell's `cli`. */
TN_MUST_USE tn_status tn_editor_open(tn_repl *shell, tn_editor **editor);

/* Reads lines until they make a command or whole statements, and adds them to the history. The
 * entry lasts until the next call. False at the end of input, or once a signal ends the session. */
bool tn_editor_read(tn_editor *editor, tn_bytes *entry);
