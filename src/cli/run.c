/* tenon run */
#include <ctype.h>
#include <xxhash.h>

#include "cli/run_host.h"
#include "cli/run_oozie.h"
#include "io/paths.h"
#include "sql/script_file.h"

#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static const char usage[] =
    "Usage: tenon run PIPELINE.sql [--set NAME=VALUE ...] [OPTIONS]\n"
    "       tenon run WORKFLOW.xml [--config FILE] [--set NAME=VALUE ...] [OPTIONS]\n"
    "\n"
    "Runs the steps of a script that are out of date, in the order that follows from\n"
    "the paths that they read and write. Independent steps run side by side.\n"
    "\n"
    "  COPY (query) TO 'path' (FORMAT csv, PARTITION_BY (state));\n"
    "  CREATE VIEW name AS query;\n"
    "  RUN 'shell command' (INPUTS ['a.csv'], OUTPUTS ['b/'], RETRIES 2, TIMEOUT 60);\n"
    "\n"
    "Pipeline:\n"
    "  --set NAME=VALUE     The value of ${NAME}: never SQL or shell text. Repeatable\n"
    "  --dry-run            Show what would run, and why\n"
    "  --force              Run every step, up to date or not\n"
    "  --graph              Print the steps and their paths for Graphviz, and stop\n"
    "  --state FILE         What has run. Default: .PIPELINE.sql.state, by the script\n"
    "  --check              List what it needs and tenon lacks, with no data or\n"
    "                       parameter values at hand, and stop\n"
    "\n"
    "Oozie workflow (a name that ends in .xml, or a folder with a workflow.xml):\n"
    "  --config FILE        Job properties. --set overrides them. Repeatable.\n"
    "                       Also -config\n"
    "  --hdfs DIR           Stands for hdfs://HOST/ in a local run. Default: ./hdfs\n"
    "\n"
    "A step is skipped while its text, parameters, inputs and outputs are unchanged.\n"
    "A RUN with no INPUTS always runs. A folder that this pipeline did not write is\n"
    "replaced only with --overwrite.\n"
    "After a failure or a kill, the next run goes on from the unfinished steps.\n";

static const char examples[] =
    "  tenon run claims.sql --set year=2024\n"
    "  tenon run claims.sql --set year=2024 --dry-run\n"
    "  tenon run claims.sql --set year=2024 --graph | dot -Tsvg > g.svg\n"
    "  tenon run workflow.xml --config job.properties\n";

static tn_status set_read_options(tn_cli *cli, tn_workflow_request *request) {
    TN_TRY(tn_read_settings_apply(&cli->reads, NULL, &request->script.options));
    for (size_t i = 0; i < cli->reads.count; i++) {
        const tn_read_setting *read = &cli->reads.items[i];
        request->settings = XXH3_64bits_withSeed(read->key, strlen(read->key), request->settings);
        request->settings =
            XXH3_64bits_withSeed(read->value, strlen(read->value), request->settings);
    }
    return tn_read_settings_check_used(&cli->reads,
                                       "give one input its options with read_csv('path', ...)");
}

/* Hidden, so that a step which reads the script's folder passes over it. */
static tn_status place_state(tn_arena *arena, const char *script, const char **path) {
    if (tn_path_is_stream(script))
        return tn_invalid(arena->cx, "a script from a pipe needs --state FILE");
    const char *slash = strrchr(script, '/'), *name = slash ? slash + 1 : script;
    *path = tn_arena_printf(arena, "%.*s.%s.state", (int)(name - script), script, name);
    return tn_check(arena->cx);
}

static tn_status check_side_files(tn_cli *cli, const tn_workflow *pipeline) {
    const char *stats = cli->stats ? tn_staged_file_view(cli->stats)->name : NULL;
    for (const tn_step *step = pipeline->steps; step < pipeline->steps + pipeline->count; step++) {
        for (size_t i = 0; i < step->output_count; i++) {
            tn_output_options output = {.path = step->outputs[i].name};
            TN_TRY(tn_output_check_apart(&cli->arena, &output, "--stats", stats));
            TN_TRY(tn_output_check_apart(&cli->arena, &output, "--rejects",
                                         cli->options.rejects_path));
        }
    }
    return TN_OK;
}

static tn_status print_account(const tn_workflow *pipeline,
                               tn_status (*write)(const tn_workflow *, tn_buffer *)) {
    tn_buffer text;
    tn_buffer_init(&text, pipeline->arena->cx);
    tn_status status = write(pipeline, &text);
    if (status == TN_OK)
        tn_print_escaped(stdout, tn_buffer_view(&text));
    tn_buffer_release(&text);
    return status;
}

/* For --check: each ${name} with no value gets a number of its own, which fits wherever a value may
 * stand, and keeps the paths apart. */
static tn_status invent_parameters(tn_arena *arena, tn_sql_request *script, tn_words *settings) {
    const char *text = tn_arena_copy(arena, script->text);
    for (const char *at = text; at && (at = strstr(at, "${"));) {
        const tn_bytes name = {at + 2, strspn(at + 2, NAME_BYTES)};
        at = name.data;
        bool is_set = !name.size || isdigit((uint8_t)*at) || at[name.size] != '}';
        for (size_t i = 0; !is_set && i < settings->count; i++)
            is_set = strncmp(settings->items[i], at, name.size) == 0 &&
                     settings->items[i][name.size] == '=';
        if (!is_set)
            TN_APPEND(arena, settings->items, settings->count,
                      tn_arena_printf(arena, "%.*s=%zu", TN_SPLAT(name), settings->count + 1));
    }
    return tn_check(arena->cx);
}

static tn_status run(tn_cli *cli, char *const *words) {
    tn_workflow_request request = {.script.takes_parameters = true};
    tn_words scripts, settings = {0}, configs = {0};
    const char *hdfs = NULL;
    bool is_dry = false, draws = false, checks = false;
    const tn_option options[] = {
        {"--set", .list = &settings},
        {"--dry-run", .flag = &is_dry},
        {"--force", .flag = &request.force},
        {"--graph", .flag = &draws},
        {"--state", .text = &request.state_path},
        {"--check", .flag = &checks},
        {"--config", .list = &configs},
        {"-config", .list = &configs},
        {"--hdfs", .text = &hdfs},
        {0},
    };
    TN_TRY(tn_cli_parse(cli, words, options, &scripts));
    if (scripts.count != 1)
        return tn_invalid(&cli->cx,
                          "run needs one script, as in `tenon run pipeline.sql`; see --help");
    if (hdfs && (!*hdfs || tn_is_on_cluster(&cli->cx)))
        return tn_invalid(&cli->cx, "--hdfs takes a folder, and is only for a local run");
    if (!tn_journal_replays(cli->cx.journal) && tn_oozie_is_workflow(scripts.items[0]))
        return tn_cli_run_oozie(cli,
                                &(tn_oozie_request){scripts.items[0], request.state_path,
                                                    .hdfs_folder = hdfs ? hdfs : "hdfs",
                                                    .force = request.force},
                                configs, settings,
                                draws              ? TN_OOZIE_DRAWS
                                : cli->explains    ? TN_OOZIE_EXPLAINS
                                : checks || is_dry ? TN_OOZIE_CHECKS
                                                   : TN_OOZIE_RUNS);
    if (configs.count || hdfs)
        return tn_invalid(&cli->cx,
                          "--config and --hdfs are for an Oozie workflow, whose name ends in .xml");
    request.options = cli->options;
    TN_TRY(set_read_options(cli, &request));
    if (!request.state_path)
        TN_TRY(place_state(&cli->arena, scripts.items[0], &request.state_path));
    TN_TRY(tn_read_script_file(&cli->arena, scripts.items[0], &request.script));
    if (checks)
        TN_TRY(invent_parameters(&cli->arena, &request.script, &settings));
    TN_TRY(tn_sql_request_set_parameters(&request.script, &cli->arena, settings.items,
                                         settings.count));
    if (tn_journal_replays(cli->cx.journal))
        return tn_workflow_run_task(&cli->arena, &request);

    tn_workflow *pipeline;
    TN_TRY(tn_workflow_load(&cli->arena, &request, &pipeline));
    TN_TRY(check_side_files(cli, pipeline));
    if (checks)
        return TN_OK;
    if (draws || cli->explains)
        return print_account(pipeline, draws ? tn_workflow_draw : tn_workflow_explain);
    return is_dry ? print_account(pipeline, tn_workflow_preview)
                  : tn_cli_run_pipeline(cli, pipeline);
}

const tn_command tn_run_command = {
    .name = "run",
    .summary = "Run a pipeline of queries and commands, skipping what is up to date",
    .usage = usage,
    .examples = examples,
    .takes = TN_TAKES_ALL & ~TN_TAKES_OUTPUT,
    .run = run,
};
