/* The state of the SQL shell, and the parts that work on it. */
#pragma once

#include "cli/command.h"
#include "sql/lexer.h"
#include "sql/sql.h"

typedef struct tn_repl_view {
    const char *name;
    tn_words columns;
} tn_repl_view;

typedef struct tn_repl {
    tn_cli *cli;            /* its arena lasts for the session, and its context never fails */
    tn_sql_request request; /* with no text */
    const char *format;
    size_t most_rows;
    bool has_timer, is_over;

    tn_buffer definitions; /* each CREATE VIEW and DROP VIEW so far, which precede every query */
    tn_repl_view *views;
    size_t view_count;

    tn_arena *recent_arena;
    tn_words recent_columns; /* of the inputs of the latest query that had any */
} tn_repl;

/* Runs `work` with a context and an arena of its own, which Ctrl-C cancels. Unless `is_silent`, a
 * failure is then printed. Says whether it succeeded. */
typedef tn_status tn_repl_work(tn_repl *shell, tn_cli *job, const void *argument);
bool tn_repl_attempt(tn_repl *shell, tn_repl_work *work, const void *argument, bool is_silent);

/* Runs the statements of `text` in turn, up to the first failure. Says whether there was none. */
bool tn_repl_run_statements(tn_repl *shell, tn_bytes text);

void tn_repl_print_tables(const tn_repl *shell);

/* Whether the text ends outside any statement. */
bool tn_repl_is_complete(tn_bytes text);

/* Whether a first line is a command, such as `.help`, and not SQL. */
bool tn_repl_is_command(tn_bytes line);
void tn_repl_run_command(tn_repl *shell, tn_bytes line);

/* For completion. NULL past the last. */
const char *tn_repl_command_name(size_t number);

/* Appends text between these quotes, as SQL has it. */
void tn_repl_quote(tn_bytes text, char quote, tn_buffer *out);
