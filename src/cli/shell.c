/* tenon shell */
#include <unistd.h>

#include "cli/shell/editor.h"
#include "cli/signals.h"

static const char usage[] =
    "Usage: tenon shell [-t NAME=PATH ...] [OPTIONS]\n"
    "       tenon\n"
    "\n"
    "Opens a SQL shell on a terminal. A statement ends with a semicolon, and a view\n"
    "lasts for the session. Tab completes files, columns, keywords and functions.\n"
    "Ctrl-C stops a query, Ctrl-D leaves, and .help lists the shell's commands.\n"
    "\n"
    "Tables:\n"
    "  -t NAME=PATH         Name a table; --read NAME:KEY=VALUE sets its options\n"
    "  --table NAME=PATH    The same as -t\n"
    "\n"
    "The history is kept, without passwords, in $TENON_HISTORY or ~/.tenon_history.\n";

static const char examples[] = "  tenon\n"
                               "  tenon shell -t o=orders.csv --null NA --memory 1G\n";

static tn_status run(tn_cli *cli, char *const *words) {
    tn_words operands, tables = {0};
    const tn_option options[] = {{"-t", .list = &tables}, {"--table", .list = &tables}, {0}};
    tn_repl *shell;
    tn_editor *editor;
    TN_TRY(tn_cli_parse(cli, words, options, &operands));
    if (operands.count)
        return tn_invalid(&cli->cx, "shell takes only options; name a file with -t NAME=PATH");
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return tn_invalid(&cli->cx, "shell needs a terminal; `tenon sql -f -` reads a query from "
                                    "standard input");
    TN_NEW(shell, &cli->arena, 1);
    *shell = (tn_repl){cli, .format = "table", .most_rows = TN_USUAL_MOST_ROWS,
                       .recent_arena = tn_arena_child(&cli->arena)};
    TN_TRY(tn_buffer_init_in(&shell->definitions, &cli->arena));
    TN_TRY(tn_sql_request_name_tables(&shell->request, tables.items, tables.count, &cli->reads));
    cli->options.is_one_of_many = true;
    TN_TRY(tn_editor_open(shell, &editor));
    tn_signals_survive_interrupts();
    tn_console_say(&cli->console, "tenon " TN_VERSION ". Type .help for help.");
    for (tn_bytes entry; !shell->is_over && tn_editor_read(editor, &entry);) {
        if (tn_repl_is_command(entry))
            tn_repl_run_command(shell, entry);
        else
            tn_repl_run_statements(shell, entry);
    }
    return tn_check(&cli->cx);
}

const tn_command tn_repl_command = {
    .name = "shell",
    .summary = "Open a SQL shell, as tenon alone does on a terminal",
    .usage = usage,
    .examples = examples,
    .takes = TN_TAKES_READ | TN_TAKES_LIMITS,
    .run = run,
};
