/* Runs the shell's statements. A view is kept as its text, which goes before each later statement,
 * so the shell has no catalog of its own. */
#include "cli/shell/session.h"

#include "base/machine.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/signals.h"

bool tn_repl_attempt(tn_repl *shell, tn_repl_work *work, const void *argument, bool is_silent) {
    tn_cli *session = shell->cli, job = *session;
    tn_context_init(&job.cx, session->cx.memory);
    job.cx.site = session->cx.site;
    job.cx.notify = is_silent ? NULL : tn_console_notify;
    job.cx.listener = &job.console;
    job.started = tn_machine_clock();
    tn_arena_init(&job.arena, &job.cx);
    tn_context *outer = tn_signals_lend(&job.cx);
    const tn_status status = work(shell, &job, argument);
    tn_arena_release(&job.arena);
    tn_signals_lend(outer);
    fflush(stdout);
    clearerr(stdout);
    if (status != TN_OK && job.cx.was_cancelled && !is_silent)
        fputs("\ncancelled\n", stderr);
    else if (status != TN_OK && !is_silent)
        tn_console_error(&job.console, tn_context_message(&job.cx));
    tn_context_release(&job.cx);
    return status == TN_OK;
}

void tn_repl_quote(tn_bytes text, char quote, tn_buffer *out) {
    tn_buffer_put(out, quote);
    for (size_t i = 0; i < text.size; i++) {
        tn_buffer_put(out, text.data[i]);
        if (text.data[i] == quote)
            tn_buffer_put(out, quote);
    }
    tn_buffer_put(out, quote);
}

static tn_token next_token(tn_bytes text, const tn_token *token) {
    return tn_token_read(false, text, token->at + token->text.size);
}

static bool accept(tn_bytes text, tn_token *token, const char *word) {
    const bool is_there = tn_token_is(token, tn_bytes_of(word));
    if (is_there)
        *token = next_token(text, token);
    return is_there;
}

static tn_status add_names(tn_arena *arena, const tn_schema *schema, tn_words *names) {
    for (size_t c = 0; c < schema->count; c++)
        TN_APPEND(arena, names->items, names->count,
                  tn_arena_copy(arena, tn_bytes_of(schema->columns[c].name)));
    return tn_check(arena->cx);
}

/* The request for the definitions, the statement, and then a query of `table` if it is not NULL. */
static tn_status compose(const tn_repl *shell, tn_arena *arena, tn_bytes statement,
                         const tn_token *table, tn_sql_request *request) {
    tn_buffer *text;
    TN_NEW(text, arena, 1);
    TN_TRY(tn_buffer_init_in(text, arena));
    tn_buffer_printf(text, "%.*s%.*s", TN_SPLAT(tn_buffer_view(&shell->definitions)),
                     TN_SPLAT(statement));
    if (table)
        tn_buffer_printf(text, "\n;FROM %.*s", TN_SPLAT(table->text));
    *request = shell->request;
    request->text = tn_buffer_view(text);
    request->preamble_size = shell->definitions.size;
    return tn_check(arena->cx);
}

/* A new view is planned once, so that a mistake in it shows now. */
static tn_status define(tn_repl *shell, tn_cli *job, tn_bytes statement, const tn_token *name,
                        bool drops) {
    tn_arena *lasting = &shell->cli->arena;
    tn_repl_view view = {0};
    tn_sql_request request;
    tn_plan *plan;
    TN_TRY(compose(shell, &job->arena, statement, NULL, &request));
    TN_TRY(tn_script_parse(&job->arena, &request, &(tn_script){0}));
    if (!drops) {
        TN_TRY(compose(shell, &job->arena, statement, name, &request));
        TN_TRY(tn_sql_plan_new(&job->arena, &request, &job->options, &plan, NULL));
        TN_TRY(add_names(lasting, &plan->layout.schema, &view.columns));
    }
    if (!(view.name = tn_token_unquote(name, lasting)))
        return TN_FAILED;
    size_t kept = 0;
    for (size_t i = 0; i < shell->view_count; i++)
        if (!tn_same_name(tn_bytes_of(shell->views[i].name), tn_bytes_of(view.name)))
            shell->views[kept++] = shell->views[i];
    shell->view_count = kept;
    if (!drops)
        TN_APPEND(lasting, shell->views, shell->view_count, view);
    tn_buffer_printf(&shell->definitions, "%.*s\n;\n", TN_SPLAT(statement));
    return tn_check(lasting->cx);
}

static tn_status remember_columns(tn_repl *shell, const tn_plan *plan) {
    if (!plan->dataset_count)
        return TN_OK;
    tn_arena_reset(shell->recent_arena);
    shell->recent_columns = (tn_words){0};
    for (size_t i = 0; i < plan->dataset_count; i++)
        TN_TRY(add_names(shell->recent_arena, tn_dataset_schema(plan->datasets[i]),
                         &shell->recent_columns));
    return TN_OK;
}

static void summarise(const tn_repl *shell, tn_cli *job, const tn_plan *plan) {
    const uint64_t rows = tn_plan_measure(plan).rows_out;
    const bool is_written = job->writes_to_disk;
    tn_console_say(&job->console, "%s row%s%s%s%s%s", tn_show_count(rows).text, tn_plural(rows),
                   is_written ? " written to " : "",
                   is_written ? tn_show_bare(tn_bytes_of(plan->options.output.path)).text : "",
                   shell->has_timer ? " in " : "",
                   shell->has_timer ? tn_show_seconds(tn_machine_clock() - job->started).text : "");
}

static tn_status query(tn_repl *shell, tn_cli *job, tn_bytes statement) {
    tn_sql_request request;
    tn_plan *plan;
    job->screen = tn_console_screen(&job->console);
    job->screen.most_rows = shell->most_rows;
    job->screen.is_shell = true;
    job->options.output.format = shell->format;
    TN_TRY(compose(shell, &job->arena, statement, NULL, &request));
    TN_TRY(tn_sql_plan_new(&job->arena, &request, &job->options, &plan, &job->explains));
    TN_TRY(remember_columns(shell, plan));
    TN_TRY(tn_cli_run_plan(job, plan, NULL));
    if (!job->explains && !plan->options.analyzes)
        summarise(shell, job, plan);
    return TN_OK;
}

static tn_status query_or_define(tn_repl *shell, tn_cli *job, tn_bytes statement) {
    tn_token token = tn_token_read(false, statement, 0);
    if (token.kind == TN_TOKEN_END)
        return TN_OK;
    const bool drops = accept(statement, &token, "drop");
    if (!drops && !accept(statement, &token, "create"))
        return query(shell, job, statement);
    (void)(accept(statement, &token, "or") && accept(statement, &token, "replace"));
    (void)(accept(statement, &token, "temp") || accept(statement, &token, "temporary"));
    if (!accept(statement, &token, "view"))
        return query(shell, job, statement);
    (void)(drops && accept(statement, &token, "if") && accept(statement, &token, "exists"));
    return define(shell, job, statement, &token, drops);
}

/* The semicolon that ends the first statement, or else a token of the kind TN_TOKEN_END. */
static tn_token find_end(tn_bytes text) {
    tn_token token = tn_token_read(false, text, 0);
    for (; token.kind != TN_TOKEN_END && !tn_token_is(&token, tn_bytes_of(";"));
         token = next_token(text, &token))
        if (token.kind == TN_TOKEN_BAD && strstr(token.complaint, "never closed"))
            return (tn_token){.kind = TN_TOKEN_END};
    return token;
}

static bool is_blank(tn_bytes text) {
    return tn_token_read(false, text, 0).kind == TN_TOKEN_END;
}

bool tn_repl_is_complete(tn_bytes text) {
    for (tn_token end; (end = find_end(text)).kind != TN_TOKEN_END;)
        text = tn_bytes_after(text, end.at + 1);
    return is_blank(text);
}

static tn_status execute(tn_repl *shell, tn_cli *job, const void *statement) {
    tn_bytes text = *(const tn_bytes *)statement;
    while (text.size && strchr(" \t\r\n", *text.data))
        text = tn_bytes_after(text, 1);
    const tn_token first = tn_token_read(false, text, 0), second = next_token(text, &first);
    if (!tn_token_is(&first, tn_bytes_of("show")) || !tn_token_is(&second, tn_bytes_of("tables")))
        return query_or_define(shell, job, text);
    tn_repl_print_tables(shell);
    return TN_OK;
}

void tn_repl_print_tables(const tn_repl *shell) {
    for (size_t i = 0; i < shell->request.table_count + shell->view_count; i++) {
        const size_t tables = shell->request.table_count;
        const char *name =
            i < tables ? shell->request.tables[i].name : shell->views[i - tables].name;
        tn_print_escaped(stdout, tn_bytes_of(name));
        putchar('\n');
    }
    if (!shell->request.table_count && !shell->view_count)
        puts("There are no views yet. A file needs none: FROM 'orders.csv';");
}

bool tn_repl_run_statements(tn_repl *shell, tn_bytes text) {
    while (!is_blank(text)) {
        const tn_token end = find_end(text);
        const tn_bytes statement = {text.data, end.kind == TN_TOKEN_END ? text.size : end.at};
        if (!tn_repl_attempt(shell, execute, &statement, false))
            return false;
        text = tn_bytes_after(text, tn_min(statement.size + 1, text.size));
    }
    return true;
}
