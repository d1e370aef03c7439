/* Tab completion. */
#pragma once

#include "cli/shell/session.h"

typedef struct tn_completion {
    size_t start;     /* each candidate replaces the text from here to the cursor */
    tn_words matches; /* sorted, each once */
} tn_completion;

/* `text` is the whole entry so far, with what follows the cursor. The matches live in `arena`. */
TN_MUST_USE tn_status tn_repl_complete(const tn_repl *shell, tn_arena *arena, tn_bytes text,
                                       size_t cursor, tn_completion *completion);

/* Whether the cursor is in an unfinished path that follows FROM or JOIN. */
bool tn_repl_is_in_table_path(tn_bytes text, size_t cursor);
