/* tenon hive */
#include "hive/hive.h"

#include <unistd.h>

#include "base/os.h"
#include "cli/report.h"
#include "sql/script_file.h"

static const char usage[] =
    "Usage: tenon hive -f FILE [--hivevar KEY=VALUE ...] [OPTIONS]\n"
    "       tenon hive -e 'STATEMENTS' [OPTIONS]\n"
    "\n"
    "Runs a HiveQL script as Hive's command line does, with no server. The tables\n"
    "and their catalog are in the warehouse folder, and last between runs. Whatever\n"
    "the script needs and tenon lacks is refused before any of it runs.\n"
    "\n"
    "Script:\n"
    "  -f FILE              Read the script from a file. Default: standard input\n"
    "  -e TEXT              Take the script from the command line. Repeatable\n"
    "  -i FILE              Run this script first. Repeatable\n"
    "  --hivevar KEY=VALUE  The value of ${KEY} and ${hivevar:KEY}. Repeatable\n"
    "  --define KEY=VALUE   The same as --hivevar\n"
    "  -d KEY=VALUE         The same as --hivevar\n"
    "  --hiveconf KEY=VALUE\n"
    "                       A setting, as SET gives it. Repeatable\n"
    "  --database NAME      The database to start in. Default: default\n"
    "  --warehouse DIR      Default: $TENON_WAREHOUSE, or ./warehouse\n"
    "  --check              List all that the script needs and tenon lacks, and stop.\n"
    "                       It needs no tables, data or values of variables\n"
    "  --explain            Print the plan of each query, and change nothing\n"
    "  -S                   The same as --quiet\n"
    "\n"
    "Beeline's -u, -n, -p, --silent, --force, --showHeader and --outputformat=tsv2\n"
    "are taken too; -v, --verbose and --showWarnings change nothing. As in Hive,\n"
    "-hivevar, -define, -hiveconf and -database may have one dash.\n";

static const char examples[] = "  tenon hive -f daily.hql --hivevar day=2024-05-01\n"
                               "  tenon hive --database sales -e 'SELECT count(*) FROM orders'\n"
                               "  tenon hive --check -f daily.hql\n";

/* Adds up the --stats of a script's plans. */
typedef struct {
    tn_cli *cli;
    json_t *stats;
} host;

static void add_count(json_t *stats, const char *key, uint64_t count) {
    json_t *total = json_object_get(stats, key);
    json_integer_set(total, json_integer_value(total) + (json_int_t)count);
}

static tn_status launch(void *listener, tn_plan *plan, bool explains) {
    host *self = listener;
    tn_staged_file *stats = self->cli->stats;
    self->cli->stats = NULL;
    self->cli->explains = explains;
    const tn_status status = tn_cli_run_plan(self->cli, plan, NULL);
    self->cli->stats = stats;
    fflush(stdout);
    if (status != TN_OK || !stats || explains)
        return status;
    const tn_plan *latest = tn_plan_latest(plan);
    const tn_plan_progress done = tn_plan_measure(latest);
    add_count(self->stats, "jobs", latest->job_count);
    add_count(self->stats, "rows_out", done.rows_out);
    add_count(self->stats, "spilled_bytes", done.spilled_bytes);
    for (size_t i = 0; i < latest->dataset_count; i++)
        tn_stats_add_dataset(self->stats, latest->datasets[i]);
    return TN_OK;
}

static tn_status print(void *listener, tn_bytes text) {
    tn_file out = {
        .cx = &((host *)listener)->cli->cx, .name = "standard output", .fd = STDOUT_FILENO};
    if (!isatty(out.fd))
        return tn_file_write(&out, text.data, text.size);
    tn_print_escaped(stdout, text);
    fflush(stdout);
    return TN_OK;
}

static void report(void *listener, const char *message) {
    tn_console_error(&((host *)listener)->cli->console, message);
}

typedef struct {
    const char *file, *url, *format, *header, *force, *silent, *unused;
    tn_words texts, first, variables, settings;
} typed_options;

static tn_status set_all(tn_cli *cli, const char *option, tn_words typed,
                         tn_properties *properties) {
    for (size_t i = 0; i < typed.count; i++) {
        const tn_bytes name = {typed.items[i], strcspn(typed.items[i], "=")};
        if (!name.size || !name.data[name.size])
            return tn_invalid(&cli->cx, "%s takes KEY=VALUE, not %s", option,
                              tn_show(tn_bytes_of(name.data)).text);
        const char *key = tn_arena_copy(&cli->arena, name);
        TN_TRY(key ? tn_properties_set(properties, &cli->arena, key, name.data + name.size + 1)
                   : TN_FAILED);
    }
    return TN_OK;
}

static tn_status add_script(tn_cli *cli, const char *path, tn_hive_script *script) {
    tn_sql_request read = {0};
    TN_TRY(tn_read_script_file(&cli->arena, path, &read));
    *script = (tn_hive_script){read.text, read.file};
    return TN_OK;
}

static tn_status take_scripts(tn_cli *cli, const typed_options *typed, tn_hive_request *request) {
    tn_hive_script *scripts;
    TN_NEW(scripts, &cli->arena,
           request->script_count = typed->first.count + tn_max(typed->texts.count, 1));
    request->scripts = scripts;
    if (typed->file && typed->texts.count)
        return tn_invalid(&cli->cx, "hive takes either -f or -e, not both");
    if (!typed->file && !typed->texts.count &&
        tn_journal_number(cli->cx.journal, isatty(STDIN_FILENO)))
        return tn_invalid(&cli->cx, "hive needs a script, with -f FILE or -e 'STATEMENTS'; there "
                                    "is no prompt; see --help");
    for (size_t i = 0; i < typed->first.count; i++)
        TN_TRY(add_script(cli, typed->first.items[i], scripts++));
    if (!typed->texts.count)
        return add_script(cli, typed->file ? typed->file : "-", scripts);
    for (size_t i = 0; i < typed->texts.count; i++)
        scripts[i].text = tn_bytes_of(typed->texts.items[i]);
    return TN_OK;
}

/* Of a URL such as jdbc:hive2://host:10000/sales, only the database means anything here. */
static tn_status follow_beeline(tn_cli *cli, const typed_options *typed, tn_hive_request *request) {
    if (typed->format && strcmp(typed->format, "tsv2") != 0)
        return tn_invalid(&cli->cx, "--outputformat=%s is not supported; rows are printed as tsv2",
                          tn_show_bare(tn_bytes_of(typed->format)).text);
    const char *header = typed->header ? typed->header : typed->format ? "true" : NULL;
    TN_TRY(tn_properties_set(&request->settings, &cli->arena, "hive.cli.print.header", header));
    TN_TRY(
        tn_properties_set(&request->settings, &cli->arena, "hive.cli.errors.ignore", typed->force));
    cli->console.is_quiet |= typed->silent && strcmp(typed->silent, "false") != 0;
    const char *server = typed->url ? strstr(typed->url, "//") : NULL;
    if (!server)
        return TN_OK;
    const char *path = server + 2 + strcspn(server + 2, "/;?#");
    if (path > server + 2)
        tn_notice(&cli->cx, TN_NOTE, "no server is asked: the tables are those of --warehouse");
    const tn_bytes database = {path + 1, *path == '/' ? strcspn(path + 1, ";?#") : 0};
    if (database.size && !request->database)
        request->database = tn_arena_copy(&cli->arena, database);
    return tn_check(&cli->cx);
}

/* Hive takes some long options with one dash, and Beeline takes its switches with no value. */
static tn_status normalise_flags(tn_arena *arena, char *const *words, char ***plain) {
    static char *const spellings[][2] = {
        {"-hiveconf", "--hiveconf"}, {"-hivevar", "--hivevar"},
        {"-define", "--define"},     {"-database", "--database"},
        {"-S", "--quiet"},           {"-v", "--verbose=true"},
        {"--silent", "--quiet"},     {"--verbose", "--verbose=true"},
        {"--force", "--force=true"}, {"--showHeader", "--showHeader=true"},
    };
    size_t count = 0;
    for (; *words; words++) {
        char *word = *words;
        for (size_t i = 0; i < TN_COUNT(spellings); i++)
            word = strcmp(word, spellings[i][0]) == 0 ? spellings[i][1] : word;
        TN_APPEND(arena, *plain, count, word);
    }
    TN_APPEND(arena, *plain, count, NULL);
    return TN_OK;
}

static tn_status parse(tn_cli *cli, char *const *words, tn_hive_request *request, bool *checks) {
    typed_options typed = {0};
    tn_words operands;
    char **plain = NULL;
    const tn_option options[] = {
        {"-f", .text = &typed.file},
        {"-e", .list = &typed.texts},
        {"-i", .list = &typed.first},
        {"--hivevar", .list = &typed.variables},
        {"--define", .list = &typed.variables},
        {"-d", .list = &typed.variables},
        {"--hiveconf", .list = &typed.settings},
        {"--database", .text = &request->database},
        {"--warehouse", .text = &request->warehouse},
        {"--check", .flag = checks},
        {"--explain", .flag = &request->explains},
        {"-u", .text = &typed.url},
        {"-n", .text = &typed.unused},
        {"-p", .text = &typed.unused},
        {"--verbose", .text = &typed.unused},
        {"--showWarnings", .text = &typed.unused},
        {"--silent", .text = &typed.silent},
        {"--force", .text = &typed.force},
        {"--showHeader", .text = &typed.header},
        {"--outputformat", .text = &typed.format},
        {0},
    };
    TN_TRY(normalise_flags(&cli->arena, words, &plain));
    TN_TRY(tn_cli_parse(cli, plain, options, &operands));
    if (operands.count)
        return tn_invalid(&cli->cx, "%s needs -f before it if it is a file, or else -e",
                          tn_show(tn_bytes_of(operands.items[0])).text);
    TN_TRY(follow_beeline(cli, &typed, request));
    TN_TRY(set_all(cli, "--hivevar", typed.variables, &request->variables));
    TN_TRY(set_all(cli, "--hiveconf", typed.settings, &request->settings));
    request->options = cli->options;
    return take_scripts(cli, &typed, request);
}

static tn_status run(tn_cli *cli, char *const *words) {
    host self = {.cli = cli};
    tn_hive_request request = {
        .launch = launch, .print = print, .report = report, .listener = &self};
    bool checks = false;
    TN_TRY(parse(cli, words, &request, &checks));
    if (checks)
        return tn_hive_check(&cli->arena, &request);
    self.stats = tn_stats_new(0, 0, 0);
    const tn_status status = tn_hive_run(&cli->arena, &request);
    if (status == TN_OK)
        return tn_stats_commit(cli, self.stats);
    json_decref(self.stats);
    return status;
}

const tn_command tn_hive_command = {
    .name = "hive",
    .summary = "Run a HiveQL script on a warehouse folder",
    .usage = usage,
    .examples = examples,
    .takes = TN_TAKES_RUN,
    .run = run,
};
