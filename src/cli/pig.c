/* tenon pig */
#include "pig/pig.h"

#include <unistd.h>

#include "cli/report.h"

static const char usage[] =
    "Usage: tenon pig SCRIPT [-param NAME=VALUE ...] [-param_file FILE] [OPTIONS]\n"
    "       tenon pig -e 'STATEMENTS' [OPTIONS]\n"
    "\n"
    "Runs a Pig Latin script as it is, with Pig 0.18's answers. A Java or Jython UDF\n"
    "is refused by name before anything is written; STREAM can stand in for it.\n"
    "\n"
    "Script:\n"
    "  -f FILE              The script, as without -f; - is standard input\n"
    "  -e STATEMENTS        Run these in place of a script\n"
    "  -param NAME=VALUE    The value of $NAME; also -p. Repeatable\n"
    "  -param_file FILE     Lines of NAME=VALUE; also -m. Repeatable\n"
    "  --check              List what the script needs and tenon lacks, with no data\n"
    "                       or parameters at hand; also -c\n"
    "  -dryrun              Print the script with its parameters filled in; also -r\n"
    "\n"
    "Other spellings are -file, --file, -execute, --param, --param_file and -check.\n"
    "Pig's flags for its cluster, optimiser and logs change nothing:\n";

static const char *const ignored_values[] = {
    "-x",         "-exectype", "-D",     "-P", "-propertyFile", "-l", "-logfile", "-4",
    "-log4jconf", "-d",        "-debug", "-t", "-optimizer_off"};
static const char *const ignored_flags[] = {"-useHCatalog",     "-M",
                                            "-no_multiquery",   "-N",
                                            "-no_fetch",        "-w",
                                            "-warning",         "-b",
                                            "-brief",           "-v",
                                            "-verbose",         "-F",
                                            "-stop_on_failure", "-printCmdDebug"};

static void print_ignored_flags(void) {
    tn_help_list list = {.indent = 4};
    for (size_t i = 0; i < TN_COUNT(ignored_values); i++)
        tn_help_list_add(&list, "", tn_bytes_of(ignored_values[i]));
    for (size_t i = 0; i < TN_COUNT(ignored_flags); i++)
        tn_help_list_add(&list, "", tn_bytes_of(ignored_flags[i]));
    putchar('\n');
}

static const char examples[] = "  tenon pig report.pig -param day=2024-05-01\n"
                               "  tenon pig -e \"a = LOAD 'words'; b = GROUP a BY \\$0; DUMP b;\"\n"
                               "  tenon pig --check legacy.pig\n";

/* What all the plans of a script did, for --stats. */
typedef struct {
    tn_cli *cli;
    uint64_t jobs, rows_out, spilled_bytes;
    json_t *stats;
    bool changes_files;
} host;

static tn_status launch(void *state, tn_plan *plan, bool explains) {
    host *h = state;
    h->cli->explains = explains;
    TN_TRY(tn_cli_run_plan(h->cli, plan, NULL));
    const tn_plan_progress done = tn_plan_measure(plan);
    h->jobs += plan->job_count;
    h->rows_out += done.rows_out;
    h->spilled_bytes += done.spilled_bytes;
    for (size_t i = 0; h->stats && i < plan->dataset_count; i++)
        tn_stats_add_dataset(h->stats, plan->datasets[i]);
    return TN_OK;
}

static tn_status run_script(tn_cli *cli, tn_pig_request *request) {
    tn_staged_file *file = cli->stats;
    host h = {cli, .stats = file ? tn_stats_new(0, 0, 0) : NULL};
    request->launch = launch;
    request->host = &h;
    request->changes_files = &h.changes_files;
    cli->stats = NULL;
    tn_status status = tn_pig_run(&cli->arena, request);
    cli->stats = file;
    cli->writes_to_disk = h.changes_files; /* then a closed pipe has cut the script short */
    if (status == TN_OK && file) {
        json_t *totals = tn_stats_new(h.jobs, h.rows_out, h.spilled_bytes);
        json_object_set(totals, "inputs", json_object_get(h.stats, "inputs"));
        status = tn_stats_commit(cli, totals);
    }
    json_decref(h.stats);
    return status;
}

static tn_status run(tn_cli *cli, char *const *words) {
    enum { OWN = 16 };
    tn_pig_request request = {0};
    tn_words operands, parameters = {0}, files = {0};
    bool checks = false, substitutes = false, unused_flag;
    const char *unused_text;
    tn_option options[OWN + TN_COUNT(ignored_values) + TN_COUNT(ignored_flags) + 1] = {
        {"-f", .text = &request.file},     {"-file", .text = &request.file},
        {"-e", .text = &request.text},     {"-execute", .text = &request.text},
        {"-p", .list = &parameters},       {"-param", .list = &parameters},
        {"--param", .list = &parameters},  {"-m", .list = &files},
        {"-param_file", .list = &files},   {"--param_file", .list = &files},
        {"-c", .flag = &checks},           {"-check", .flag = &checks},
        {"--check", .flag = &checks},      {"-r", .flag = &substitutes},
        {"-dryrun", .flag = &substitutes}, {"--file", .text = &request.file},
    };
    tn_option *next = options + OWN;
    for (size_t i = 0; i < TN_COUNT(ignored_values); i++)
        *next++ = (tn_option){ignored_values[i], .text = &unused_text};
    for (size_t i = 0; i < TN_COUNT(ignored_flags); i++)
        *next++ = (tn_option){ignored_flags[i], .flag = &unused_flag};
    TN_TRY(tn_cli_parse(cli, words, options, &operands));

    const size_t scripts = operands.count + (request.file != NULL) + (request.text != NULL);
    if (scripts > 1 || (!scripts && tn_journal_number(cli->cx.journal, isatty(STDIN_FILENO))))
        return tn_invalid(&cli->cx, "pig takes one script, as in `tenon pig report.pig`, or "
                                    "statements in quotes after -e");
    if (!request.file && !request.text)
        request.file = scripts ? operands.items[0] : "-";
    request.parameters = parameters.items;
    request.parameter_count = parameters.count;
    request.parameter_files = files.items;
    request.parameter_file_count = files.count;
    request.mode = checks          ? TN_PIG_ONLY_CHECKS
                   : substitutes   ? TN_PIG_ONLY_SUBSTITUTES
                   : cli->explains ? TN_PIG_ONLY_EXPLAINS
                                   : TN_PIG_RUNS;
    request.options = cli->options;
    return run_script(cli, &request);
}

const tn_command tn_pig_command_line = {
    .name = "pig",
    .summary = "Run a Pig Latin script",
    .usage = usage,
    .examples = examples,
    .print_more_usage = print_ignored_flags,
    .takes = TN_TAKES_COMMIT | TN_TAKES_PLAN | TN_TAKES_RUN,
    .run = run,
};
