#include "cli/report.h"

#include <sys/stat.h>
#include <unistd.h>

#include "api/requests.h"
#include "base/glyph.h"
#include "base/machine.h"
#include "base/redact.h"
#include "cli/progress.h"
#include "cluster/launch.h"
#include "io/paths.h"

enum { MOST_PATH_CELLS = 40, MOST_EXAMPLE_BYTES = 40 };

static tn_status explain(tn_cli *cli, tn_plan *plan) {
    tn_buffer *text;
    TN_NEW(text, &cli->arena, 1);
    TN_TRY(tn_buffer_init_in(text, &cli->arena));
    TN_TRY(tn_plan_distribute(plan));
    TN_TRY(tn_plan_explain(plan, text));
    tn_print_escaped(stdout, tn_buffer_view(text));
    return TN_OK;
}

static tn_plan_progress measure_plan(const void *plan) {
    return tn_plan_measure(plan);
}

static tn_status execute(tn_cli *cli, tn_plan *plan) {
    if (tn_output_is_standard(&plan->options.output))
        plan->layout.screen = cli->screen;
    else
        plan->layout.screen.most_rows = cli->has_row_limit ? cli->screen.most_rows : 0;
    if (tn_output_is_standard(&plan->options.output) && isatty(STDOUT_FILENO)) {
        plan->options.output.before_write = tn_console_yield;
        plan->options.output.listener = &cli->console;
        tn_console_hold(&cli->console);
    }
    tn_progress progress;
    tn_progress_start(&progress, &cli->cx, &cli->console, measure_plan, plan);
    tn_status status = tn_plan_launch(plan);
    tn_progress_stop(&progress);
    tn_console_flush(&cli->console);
    return status;
}

/* The end of a long path, which is the part that tells inputs apart. */
static tn_bytes short_path(const tn_dataset *dataset) {
    tn_bytes path = tn_bytes_of(tn_dataset_path(dataset));
    if (tn_holds_secret(path)) /* which only the whole path reveals to tn_show */
        return path;
    const char *slash;
    while (path.size > MOST_PATH_CELLS / 2 && (slash = memchr(path.data, '/', path.size - 1)))
        path = tn_bytes_after(path, (size_t)(slash - path.data) + 1);
    return path;
}

static size_t last_line_width(const tn_buffer *out) {
    const tn_bytes text = tn_buffer_view(out);
    const char *end = memrchr(text.data, '\n', text.size);
    return tn_glyph_width(tn_bytes_after(text, end ? (size_t)(end - text.data) + 1 : 0), SIZE_MAX);
}

static void describe_unmatched(const tn_unmatched *unmatched, tn_buffer *out) {
    tn_buffer_printf(out, ", %s unmatched",
                     unmatched->rows ? tn_show_count(unmatched->rows).text : "none");
    const size_t start = out->size, screen = tn_terminal_width(STDERR_FILENO);
    for (size_t i = 0; i < unmatched->example_count && out->size - start < MOST_EXAMPLE_BYTES;
         i++) {
        const char *lead = i ? ", " : ", such as ", *example = unmatched->examples[i].text;
        const size_t width =
            last_line_width(out) + strlen(lead) + tn_glyph_width(tn_bytes_of(example), SIZE_MAX);
        if (screen && width > screen && i)
            break;
        tn_buffer_printf(out, "%s%s", screen && width > screen ? ",\n    such as " : lead, example);
    }
}

static void describe_inputs(const tn_plan *plan, tn_unmatched_of *unmatched, tn_buffer *out) {
    size_t path_cells = 0, count_cells = 0;
    for (size_t i = 0; i < plan->dataset_count; i++) {
        const tn_dataset *dataset = plan->datasets[i];
        path_cells = tn_max(path_cells, tn_glyph_width(short_path(dataset), MOST_PATH_CELLS));
        count_cells =
            tn_max(count_cells, strlen(tn_show_count(tn_dataset_count(dataset)->rows).text));
    }
    for (size_t i = 0; i < plan->dataset_count; i++) {
        const tn_dataset_counters *count = tn_dataset_count(plan->datasets[i]);
        tn_bytes path = short_path(plan->datasets[i]);
        size_t cells = path_cells - tn_glyph_width(path, MOST_PATH_CELLS) + count_cells;
        tn_buffer_printf(out, "\n  %s  %*s row%s", tn_show_bare(path).text, (int)cells,
                         tn_show_count(count->rows).text, tn_plural(count->rows));
        if (count->files_read > 1)
            tn_buffer_printf(out, " in %s files", tn_show_count(count->files_read).text);
        if (tn_dataset_was_left_early(plan->datasets[i]))
            tn_buffer_printf(out, " read before stopping early");
        else if (count->skips.rows_skipped || tn_dataset_pruned_count(plan->datasets[i]))
            tn_buffer_printf(out, " read, others skipped");
        if (count->rejected)
            tn_buffer_printf(out, ", %s rejected", tn_show_count(count->rejected).text);
        if (unmatched && unmatched(plan, i))
            describe_unmatched(unmatched(plan, i), out);
    }
}

static void summarise(tn_cli *cli, const tn_plan *plan, tn_unmatched_of *unmatched) {
    tn_plan_progress done = tn_plan_measure(plan);
    const char *path = plan->options.output.path;
    tn_buffer text;
    tn_buffer_init(&text, &cli->cx);
    tn_buffer_printf(&text, "%s row%s", tn_show_count(done.rows_out).text,
                     tn_plural(done.rows_out));
    if (!tn_output_is_standard(&plan->options.output))
        tn_buffer_printf(&text, " written to %s", tn_show_bare(tn_bytes_of(path)).text);
    tn_buffer_printf(&text, " in %s", tn_show_seconds(tn_machine_clock() - cli->started).text);
    if (done.spilled_bytes)
        tn_buffer_printf(&text, ", with %s spilled", tn_show_size(done.spilled_bytes).text);
    describe_inputs(plan, unmatched, &text);
    tn_console_say(&cli->console, "%.*s", TN_SPLAT(tn_buffer_view(&text)));
    tn_buffer_release(&text);
}

typedef struct {
    tn_cli *cli;
    const tn_plan *plan;
    tn_unmatched_of *unmatched;
} reporter;

static tn_status write_stats(void *listener) {
    const reporter *self = listener;
    return tn_stats_commit(
        self->cli, tn_stats_of_plan(tn_plan_latest(self->plan), self->unmatched, self->cli->audit));
}

/* To standard error, even with --quiet. */
static void print_audit(tn_cli *cli) {
    tn_buffer text;
    tn_buffer_init(&text, &cli->cx);
    tn_audit_describe(cli->audit, tn_terminal_width(STDERR_FILENO),
                      cli->command == &tn_join_command, &text);
    tn_print_escaped(stderr, tn_buffer_view(&text));
    tn_buffer_release(&text);
}

static tn_status launch_with_progress(void *host, tn_plan *plan) {
    tn_cli *cli = host;
    tn_progress progress;
    tn_progress_start(&progress, &cli->cx, &cli->console, measure_plan, plan);
    const tn_status status = tn_plan_launch(plan);
    tn_progress_stop(&progress);
    return status;
}

static tn_status run_audit(tn_cli *cli, const tn_plan *plan, bool *is_done) {
    tn_audit *audit = cli->audit;
    if (!audit)
        return TN_OK;
    audit->wants_near_misses = cli->stats;
    audit->explains_shortfall = !cli->console.is_quiet;
    audit->launch = launch_with_progress;
    audit->host = cli;
    const tn_status status = tn_audit_run(audit, plan, is_done);
    if (audit->falls_short && (audit->is_asked || audit->explains_shortfall))
        print_audit(cli);
    return status;
}

tn_status tn_cli_run_plan(tn_cli *cli, tn_plan *plan, tn_unmatched_of *unmatched) {
    bool is_done = false;
    if (tn_journal_replays(cli->cx.journal)) {
        TN_TRY(run_audit(cli, plan, &is_done));
        return is_done ? TN_OK : tn_plan_launch(plan);
    }
    if (cli->explains)
        return explain(cli, plan);
    TN_TRY(tn_plan_check_not_input(plan, "--stats", cli->stats_path));
    TN_TRY(tn_plan_check_not_input(plan, "--rejects", plan->options.rejects_path));
    TN_TRY(run_audit(cli, plan, &is_done));
    const tn_output_options *output = &plan->options.output;
    cli->writes_to_disk = output->path && !tn_path_is_stream(output->path);
    plan->before_commit = cli->stats ? write_stats : NULL;
    plan->listener = &(reporter){cli, plan, unmatched};
    TN_TRY(execute(cli, plan));
    const bool shows_audit = cli->audit && cli->audit->is_asked;
    if (shows_audit)
        print_audit(cli);
    if (plan->options.analyzes)
        return explain(cli, (tn_plan *)tn_plan_latest(plan));
    if (tn_console_is_watched(&cli->console) && !cli->screen.is_shell)
        summarise(cli, tn_plan_latest(plan), shows_audit ? NULL : unmatched);
    return TN_OK;
}
