/* tenon diff */
#include <unistd.h>

#include "api/requests.h"
#include "base/glyph.h"
#include "cli/report.h"

static const char usage[] =
    "Usage: tenon diff OLD NEW --on KEYS [OPTIONS]\n"
    "\n"
    "Compares two tables by key, in any formats. Writes change, the keys, column, old\n"
    "and new: a row for each added or removed row, and one for each changed cell.\n"
    "\n"
    "Comparing:\n"
    "  --on KEYS            As in join. A key that either side repeats is an error\n"
    "  --ignore COLS        Leave these columns out. Repeatable\n"
    "  --tolerance NUMBER   Numbers that are at most this far apart are equal\n"
    "  --summary            Write only the counts, by column\n"
    "  --exit-code          Exit with status 3 if the tables differ\n"
    "\n"
    "Columns pair by name, and values compare as = does in SQL; NULL equals NULL.\n"
    "A Hadoop, Hive or Pig job's folder has no header, and takes the other's names.\n";

static const char examples[] =
    "  tenon diff old.csv new.parquet --on id --ignore updated\n"
    "  tenon diff hadoop-out/ tenon-out.csv --on sku,day --exit-code\n"
    "  tenon diff shop.db pay.csv --read 1:table=pay --on id --summary\n";

enum { EXIT_DIFFERENT = 3, MOST_NAME_CELLS = 40 };

static void summarise(tn_cli *cli, const tn_diff_tally *tally) {
    tn_buffer text;
    size_t cells = 0;
    uint64_t changed = 0;
    for (size_t c = 0; c < tally->columns.count; c++) {
        changed += tally->changed[c];
        if (tally->changed[c])
            cells = tn_max(cells, tn_glyph_width(tn_bytes_of(tally->columns.columns[c].name),
                                                 MOST_NAME_CELLS));
    }
    tn_buffer_init(&text, &cli->cx);
    if (changed || tally->added || tally->removed)
        tn_buffer_printf(&text, "%s row%s added, %s removed, %s cell%s changed",
                         tn_show_count(tally->added).text, tn_plural(tally->added),
                         tn_show_count(tally->removed).text, tn_show_count(changed).text,
                         tn_plural(changed));
    else
        tn_buffer_printf(&text, "no differences");
    const size_t digits = strlen(tn_show_count(changed).text);
    for (size_t c = 0; c < tally->columns.count; c++) {
        const tn_bytes name = tn_bytes_of(tally->columns.columns[c].name);
        if (tally->changed[c])
            tn_buffer_printf(&text, "\n  %s  %*s", tn_show_bare(name).text,
                             (int)(cells - tn_glyph_width(name, MOST_NAME_CELLS) + digits),
                             tn_show_count(tally->changed[c]).text);
    }
    tn_console_say(&cli->console, "%.*s", TN_SPLAT(tn_buffer_view(&text)));
    tn_buffer_release(&text);
}

static tn_status run(tn_cli *cli, char *const *words) {
    tn_diff_options diff = {0};
    tn_words paths, on = {0}, ignored = {0};
    bool sets_exit_status = false;
    const tn_option options[] = {
        {"--on", .list = &on},
        {"--ignore", .list = &ignored},
        {"--tolerance", .text = &diff.tolerance},
        {"--summary", .flag = &diff.summary},
        {"--exit-code", .flag = &sets_exit_status},
        {0},
    };
    TN_TRY(tn_cli_parse(cli, words, options, &paths));
    if (paths.count != 2 || !on.count)
        return tn_invalid(&cli->cx, "diff needs two inputs and a key, as in "
                                    "`tenon diff old.csv new.csv --on id`; see --help");
    TN_TRY(tn_words_list(&cli->arena, paths, &diff.inputs));
    TN_TRY(tn_words_list(&cli->arena, on, &diff.keys));
    TN_TRY(tn_words_list(&cli->arena, ignored, &diff.ignore));
    tn_diff_request *request;
    TN_TRY(tn_diff_request_new(&diff, &cli->reads, &request));
    request->has_colour = cli->console.has_colour && isatty(STDOUT_FILENO) &&
                          tn_output_is_standard(&cli->options.output);
    if (tn_console_is_watched(&cli->console) && !request->is_summary && !cli->explains &&
        !tn_is_on_cluster(&cli->cx))
        TN_NEW(request->tally, &cli->arena, 1);
    tn_plan *plan;
    TN_TRY(tn_diff_plan_new(&cli->arena, request, &cli->options, &plan));
    const tn_status status = tn_cli_run_plan(cli, plan, NULL);
    if (sets_exit_status && !tn_journal_replays(cli->cx.journal) && tn_plan_measure(plan).rows_out)
        cli->exit_status = EXIT_DIFFERENT;
    if (status == TN_OK && request->tally)
        summarise(cli, request->tally);
    return status;
}

const tn_command tn_diff_command = {
    .name = "diff",
    .summary = "Compare two tables by key",
    .usage = usage,
    .examples = examples,
    .takes = TN_TAKES_ALL,
    .run = run,
};
