/* tenon sqoop */
#include "sqoop/sqoop.h"

#include "cli/report.h"

static const char usage[] =
    "Usage: tenon sqoop TOOL --connect JDBC-URL [SQOOP'S FLAGS] [OPTIONS]\n"
    "\n"
    "Runs a command of Sqoop 1.4.7 as it is, on SQLite, PostgreSQL, MySQL or MariaDB.\n"
    "What tenon lacks is refused by name before anything is written.\n"
    "\n"
    "Tools:\n"
    "  import               A table or a query, to files or to a Hive table\n"
    "  import-all-tables    Each table, to a folder of its name\n"
    "  export               Files or a Hive table to a table, in one transaction\n"
    "  eval                 Run one statement, and print its rows\n"
    "  job                  Saved commands: --create NAME -- TOOL FLAGS, --exec NAME,\n"
    "                       --list, --show NAME or --delete NAME\n"
    "  list-tables, list-databases, create-hive-table\n"
    "\n"
    "The commonest of Sqoop's flags:\n"
    "  --connect URL        jdbc:sqlite:FILE, or jdbc:postgresql://HOST/DB and so on\n"
    "  --username NAME      With --password-file FILE, or -P to be asked\n"
    "  --table NAME         Or, to import, --query with $CONDITIONS in its WHERE\n"
    "  --target-dir DIR     Where to import to; it must not exist\n"
    "  --export-dir DIR     What to export\n"
    "  -m N                 How many files to write; 4 by default\n"
    "  --options-file FILE  More words, one on each line\n"
    "  --check              Only check the flags; connect to nothing\n";

static const char examples[] =
    "  tenon sqoop import --connect jdbc:sqlite:shop.db --table orders -m 1\n"
    "  tenon sqoop export --connect jdbc:mysql://db/shop --username ann -P \\\n"
    "      --table totals --export-dir totals --update-key id\n";

static void print_flag(void *list, tn_bytes name) {
    tn_help_list_add(list, name.size == 1 ? "-" : "--", name);
}

static void print_flags(void) {
    puts("\nAll flags:");
    tn_sqoop_list_flags(false, print_flag, &(tn_help_list){.indent = 4});
    puts("\n\nFlags that change nothing:");
    tn_sqoop_list_flags(true, print_flag, &(tn_help_list){.indent = 4});
    putchar('\n');
}

typedef struct {
    tn_cli *cli;
    uint64_t jobs, rows_out, spilled_bytes;
} totals;

static tn_status launch(void *state, tn_plan *plan) {
    totals *all = state;
    TN_TRY(tn_cli_run_plan(all->cli, plan, NULL));
    const tn_plan_progress done = tn_plan_measure(plan);
    all->jobs += plan->job_count;
    all->rows_out += done.rows_out;
    all->spilled_bytes += done.spilled_bytes;
    return TN_OK;
}

static tn_status run(tn_cli *cli, char *const *words) {
    tn_sqoop_command *command;
    char **others;
    tn_words operands;
    TN_TRY(tn_sqoop_parse(&cli->arena, words, &command, &others));
    TN_TRY(tn_cli_parse(cli, others, NULL, &operands));
    if (operands.count)
        return tn_invalid(&cli->cx, "%s follows no flag; put a value that has spaces in quotes",
                          tn_show(tn_bytes_of(operands.items[0])).text);
    if (!command)
        return TN_OK;
    tn_staged_file *stats = cli->stats;
    totals all = {.cli = cli};
    cli->stats = NULL;
    TN_TRY(tn_sqoop_run(&cli->arena, command, &(tn_sqoop_host){cli->options, launch, &all}));
    cli->stats = stats;
    return tn_stats_commit(cli, tn_stats_new(all.jobs, all.rows_out, all.spilled_bytes));
}

const tn_command tn_sqoop_command_line = {
    .name = "sqoop",
    .summary = "Run a Sqoop import or export",
    .usage = usage,
    .examples = examples,
    .print_more_usage = print_flags,
    .takes = TN_TAKES_RUN,
    .run = run,
};
