/* The interface of a subcommand, and its arguments. Each is one file, and one row of the table in
 * main.c. It reports a failure only by returning it: main prints the message and picks the exit
 * status. */
#pragma once

#include "cli/arguments.h"
#include "cli/console.h"
#include "cluster/config.h"
#include "format/read_settings.h"
#include "io/staging.h"
#include "plan/plan.h"

/* The groups of shared options. */
enum {
    TN_TAKES_READ = 1,    /* --read --no-header --delim --null */
    TN_TAKES_OUTPUT = 2,  /* -o --to --write --partition-by --max-rows */
    TN_TAKES_COMMIT = 4,  /* --overwrite --sync */
    TN_TAKES_PLAN = 8,    /* --strategy --rejects --explain */
    TN_TAKES_LIMITS = 16, /* --memory --threads --temp-dir --quiet */
    TN_TAKES_ENGINE = 32, /* --engine --conf --stats */
    TN_TAKES_RUN = TN_TAKES_LIMITS | TN_TAKES_ENGINE,
    TN_TAKES_ALL = 63,
};

typedef struct tn_cli {
    tn_context cx;  /* a signal cancels it */
    tn_arena arena; /* released before the process ends, however the command did */
    tn_console console;
    const struct tn_command *command;
    char *const *words; /* all the arguments, from the command's name on */
    double started;     /* by tn_machine_clock */

    /* Set by tn_cli_parse, as are the memory cap and the console's `is_quiet`. */
    tn_plan_options options;
    tn_cluster_config cluster;
    tn_words cluster_settings; /* each --conf, as typed */
    tn_read_settings reads;    /* --read, and its shortcuts */
    tn_screen screen;          /* of standard output */
    bool has_row_limit;        /* --max-rows was given */
    bool explains;
    struct tn_audit *audit; /* NULL without --audit and --min-match */
    const char *stats_path;
    tn_staged_file *stats; /* NULL without --stats */

    /* The result goes to a file, so a closed pipe is a report's, and has cost the result. */
    bool writes_to_disk;
    int exit_status; /* if the command succeeds */
} tn_cli;

typedef struct tn_command {
    const char *name;
    const char *summary; /* one line, for `tenon --help` */
    /* Its --help is `usage` (synopsis, own options, rules), the shared options, then `examples`. */
    const char *usage, *examples;
    void (*print_more_usage)(void); /* optional */
    unsigned takes;
    /* `words` follow the command's name, and end in NULL. */
    tn_status (*run)(tn_cli *cli, char *const *words);
} tn_command;

extern const tn_command tn_join_command;
extern const tn_command tn_sql_command;
extern const tn_command tn_diff_command;
extern const tn_command tn_hive_command;
extern const tn_command tn_run_command;
extern const tn_command tn_stream_command;
extern const tn_command tn_pig_command_line;
extern const tn_command tn_sqoop_command_line;
extern const tn_command tn_schema_command;
extern const tn_command tn_repl_command;

/* Takes the command's `own` options, which may be NULL, and the shared ones. */
TN_MUST_USE tn_status tn_cli_parse(tn_cli *cli, char *const *words, const tn_option *own,
                                   tn_words *operands);

enum { TN_USUAL_MOST_ROWS = 40 };

/* Reads a number of rows, or `all`, which is 0. */
TN_MUST_USE tn_status tn_cli_parse_most_rows(tn_context *cx, const char *option, const char *text,
                                             size_t *rows);

/* Prints to standard output. */
void tn_cli_print_help(const tn_command *command);

/* Words for --help, in lines that fit a screen. The caller ends the last line. */
typedef struct tn_help_list {
    size_t indent, column;
} tn_help_list;

void tn_help_list_add(tn_help_list *list, const char *prefix, tn_bytes word);
