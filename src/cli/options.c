/* The options that commands share. */
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "api/requests.h"
#include "base/path_syntax.h"
#include "cli/cluster.h"
#include "io/remote.h"

enum { MOST_THREADS = 4096 };

/* The options whose text needs more than to be stored. */
typedef struct {
    const char *memory, *threads, *strategy, *engine, *max_rows;
    tn_words partition_by, settings, writes;
    bool no_header;
} typed_options;

static tn_status take_read(const tn_option *option, const char *text) {
    return tn_read_settings_parse(option->state, text);
}

static tn_status take_delim(const tn_option *option, const char *text) {
    return tn_read_settings_add(option->state, "delim", text);
}

static tn_status take_null(const tn_option *option, const char *text) {
    return tn_read_settings_add(option->state, "nullstr", text);
}

static tn_status set_memory(tn_context *cx, const char *text) {
    size_t memory = cx->memory;
    TN_TRY(tn_parse_size(cx, "--memory", text, &memory));
    if (text && memory < TN_LEAST_MEMORY)
        return tn_invalid(cx, "--memory %s is %s; the minimum is 32M", text,
                          tn_show_size(memory).text);
    cx->memory = memory;
    return TN_OK;
}

static tn_status parse_threads(tn_context *cx, const char *text, size_t *threads) {
    if (!text)
        return TN_OK;
    char *rest;
    *threads = strtoull(text, &rest, 10);
    if (*rest || *threads < 1 || *threads > MOST_THREADS)
        return tn_invalid(cx, "--threads takes a number from 1 to %d, not %s", MOST_THREADS,
                          tn_show(tn_bytes_of(text)).text);
    return TN_OK;
}

tn_status tn_cli_parse_most_rows(tn_context *cx, const char *option, const char *text,
                                 size_t *rows) {
    const bool is_all = strcasecmp(text, "all") == 0 || strcmp(text, "-1") == 0;
    if (!is_all && (!*text || text[strspn(text, "0123456789")]))
        return tn_invalid(cx, "%s takes a number or all, not %s", option,
                          tn_show(tn_bytes_of(text)).text);
    *rows = is_all ? 0 : strtoull(text, NULL, 10);
    return TN_OK;
}

/* --max-rows asks for a table anywhere. Only a table that nobody asked for is abridged without it.
 */
static tn_status settle_screen(tn_cli *cli, const typed_options *typed, bool is_on_terminal) {
    tn_output_options *output = &cli->options.output;
    if (is_on_terminal)
        cli->screen = tn_console_screen(&cli->console);
    if (!output->format && !typed->writes.count &&
        (is_on_terminal || (typed->max_rows && tn_output_is_standard(output)))) {
        output->format = "table";
        cli->screen.most_rows = TN_USUAL_MOST_ROWS;
    }
    if (!(cli->has_row_limit = typed->max_rows))
        return TN_OK;
    if (!output->format || strcasecmp(output->format, "table") != 0)
        return tn_invalid(&cli->cx, "--max-rows abridges only --to table; in SQL, LIMIT keeps the "
                                    "first rows of any output");
    return tn_cli_parse_most_rows(&cli->cx, "--max-rows", typed->max_rows, &cli->screen.most_rows);
}

static tn_status settle_output(tn_cli *cli, const typed_options *typed) {
    tn_output_options *output = &cli->options.output;
    const char *const paths[] = {output->path, cli->stats_path, cli->options.rejects_path,
                                 cli->options.run.temp_dir};
    const char *const names[] = {"-o", "--stats", "--rejects", "--temp-dir"};
    for (size_t i = 0; i < TN_COUNT(paths); i++)
        if (paths[i] && !*paths[i])
            return tn_invalid(&cli->cx, "%s is given an empty path", names[i]);
    for (size_t i = 1; i < TN_COUNT(paths); i++)
        if (tn_is_on_cluster(&cli->cx) && tn_path_is_uri(paths[i]))
            return tn_invalid(&cli->cx, "%s takes a local path, not %s", names[i], paths[i]);
    if (!tn_journal_replays(cli->cx.journal)) {
        TN_TRY(tn_output_check_apart(&cli->arena, output, "--stats", cli->stats_path));
        TN_TRY(tn_output_check_apart(&cli->arena, output, "--rejects", cli->options.rejects_path));
    }
    TN_TRY(tn_write_options_parse(&output->write, &cli->arena, typed->writes.items,
                                  typed->writes.count));

    const bool is_on_terminal = (cli->command->takes & TN_TAKES_OUTPUT) &&
                                tn_output_is_standard(output) &&
                                tn_journal_number(cli->cx.journal, isatty(STDOUT_FILENO));
    if (is_on_terminal && tn_output_is_binary(output) && !cli->explains)
        return tn_invalid(&cli->cx,
                          "binary or compressed output is not for a terminal; name a file with -o");
    TN_TRY(settle_screen(cli, typed, is_on_terminal));
    return tn_parse_partition_by(&cli->arena, typed->partition_by.items, typed->partition_by.count,
                                 output);
}

static tn_status settle(tn_cli *cli, const typed_options *typed) {
    tn_context *cx = &cli->cx;
    tn_run_options *run = &cli->options.run;
    TN_TRY(tn_parse_strategy(cx, typed->strategy, &cli->options.strategy));
    TN_TRY(tn_cluster_config_init(&cli->cluster, &cli->arena, typed->engine, typed->settings.items,
                                  typed->settings.count));
    cli->cluster_settings = typed->settings;
    const bool is_task = tn_journal_replays(cx->journal);
    if (!is_task) {
        cx->memory = cli->cluster.engine == TN_LOCAL ? cx->memory : TN_TASK_MEMORY;
        TN_TRY(set_memory(cx, typed->memory));
        TN_TRY(tn_cli_attach_cluster(cli));
    }
    cli->options.broadcast_size = cli->cluster.broadcast_size;
    cli->options.explains = cli->explains;
    TN_TRY(parse_threads(cx, typed->threads, &run->threads));
    TN_TRY(tn_parse_size(cx, "TENON_SPLIT_SIZE", getenv("TENON_SPLIT_SIZE"), &run->split_size));
    TN_TRY(tn_parse_size(cx, "TENON_QUOTA", getenv("TENON_QUOTA"), &run->quota));
    run->has_no_runtime_filters = getenv("TENON_NO_RUNTIME_FILTERS");
    tn_remote_configure(cx, run->temp_dir);
    TN_TRY(settle_output(cli, typed));
    if (typed->no_header)
        TN_TRY(tn_read_settings_add(&cli->reads, "header", "false"));
    /* Opened now, so that a bad path fails the run before its output is replaced. */
    if (cli->stats_path && !is_task)
        TN_TRY(tn_staged_file_open(&cli->arena, cli->stats_path, false, &cli->stats));
    return TN_OK;
}

tn_status tn_cli_parse(tn_cli *cli, char *const *words, const tn_option *own, tn_words *operands) {
    typed_options typed = {0};
    cli->reads = (tn_read_settings){.arena = &cli->arena, .is_command_line = true};
    tn_plan_options *options = &cli->options;
    const tn_option groups[][8] = {
        {{"--read", .take = take_read, .state = &cli->reads},
         {"--no-header", .flag = &typed.no_header},
         {"--delim", .take = take_delim, .state = &cli->reads},
         {"--null", .take = take_null, .state = &cli->reads}},
        {{"-o", .text = &options->output.path},
         {"--output", .text = &options->output.path},
         {"--to", .text = &options->output.format},
         {"--write", .list = &typed.writes},
         {"--max-rows", .text = &typed.max_rows},
         {"--partition-by", .list = &typed.partition_by}},
        {{"--overwrite", .flag = &options->output.overwrite},
         {"--sync", .flag = &options->output.sync}},
        {{"--strategy", .text = &typed.strategy},
         {"--rejects", .text = &options->rejects_path},
         {"--explain", .flag = &cli->explains}},
        {{"--memory", .text = &typed.memory},
         {"--threads", .text = &typed.threads},
         {"--temp-dir", .text = &options->run.temp_dir},
         {"--quiet", .flag = &cli->console.is_quiet}},
        {{"--engine", .text = &typed.engine},
         {"--conf", .list = &typed.settings},
         {"--stats", .text = &cli->stats_path}},
    };
    const tn_option *tables[TN_COUNT(groups) + 2] = {own};
    size_t count = own != NULL;
    for (size_t i = 0; i < TN_COUNT(groups); i++) /* in the order of the TN_TAKES bits */
        if (cli->command->takes >> i & 1)
            tables[count++] = groups[i];
    TN_TRY(tn_arguments_parse(&cli->arena, words, tables, operands));
    return settle(cli, &typed);
}
