/* What a subcommand is, and what it is given. Each is one file, and one row of the table in main.c.
 * It reports a failure only by returning it: main prints the message and picks the exit status. */
#pragma once

#include "cli/arguments.h"
#include "cli/console.h"
#include "io/staging.h"
#include "plan/plan.h"

/* The groups of shared options. */
enum {
    TN_TAKES_READ = 1,   /* --read --no-header --delim --null */
    TN_TAKES_OUTPUT = 2, /* -o --to --partition-by */
    TN_TAKES_COMMIT = 4, /* --overwrite --sync */
    TN_TAKES_PLAN = 8,   /* --strategy --rejects --explain */
    TN_TAKES_RUN = 16,   /* --memory --threads --temp-dir --engine --stats --quiet */
    TN_TAKES_ALL = 31,
};

/* One --read, or a shortcut for one. */
typedef struct tn_read_setting {
    const char *input; /* what stood before the colon, or NULL for all inputs */
    const char *key, *value;
    bool is_used;
} tn_read_setting;

typedef struct tn_cli {
    tn_context cx;  /* a signal cancels it */
    tn_arena arena; /* released before the process ends, however the command did */
    tn_console console;
    const struct tn_command *command;
    double started; /* by tn_machine_clock */

    /* Set by tn_cli_parse, as are the memory cap and the console's `is_quiet`. */
    tn_plan_options options;
    tn_read_setting *reads;
    size_t read_count;
    bool explains;
    tn_staged_file *stats; /* NULL without --stats */
} tn_cli;

typedef struct tn_command {
    const char *name;
    const char *summary; /* one line, for `tenon --help` */
    /* Its --help is `usage` (synopsis, own options, rules), the shared options, then `examples`. */
    const char *usage, *examples;
    unsigned takes;
    /* `words` follow the command's name, and end in NULL. */
    tn_status (*run)(tn_cli *cli, char *const *words);
} tn_command;

extern const tn_command tn_join_command;
extern const tn_command tn_sql_command;
extern const tn_command tn_run_command;
extern const tn_command tn_stream_command;
extern const tn_command tn_schema_command;

/* Takes the command's `own` options, which may be NULL, and the shared ones. */
TN_MUST_USE tn_status tn_cli_parse(tn_cli *cli, char *const *words, const tn_option *own,
                                   tn_words *operands);

/* The read options of the input that --read calls `input`; with NULL, those given for all. */
TN_MUST_USE tn_status tn_cli_read_options(tn_cli *cli, const char *input, tn_read_options *options);

/* Call after the above, to refuse a --read for an input that was never asked about. `hint` says
 * what inputs are called. */
TN_MUST_USE tn_status tn_cli_check_reads(tn_cli *cli, const char *hint);

/* Prints to standard output. */
void tn_cli_print_help(const tn_command *command);
