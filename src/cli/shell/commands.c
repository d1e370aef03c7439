/* The shell's dot commands, under the names that DuckDB's shell has for them. */
#include <strings.h>

#include "cli/schema_report.h"
#include "cli/shell/session.h"
#include "format/formats.h"
#include "sql/script_file.h"

/* `argument` is the rest of the line, without quotes, and may be empty. */
typedef tn_status command_function(tn_repl *shell, tn_cli *job, const char *argument);

static command_function show_help;

static tn_status quit(tn_repl *shell, tn_cli *job, const char *argument) {
    (void)job, (void)argument;
    shell->is_over = true;
    return TN_OK;
}

static tn_status list_tables(tn_repl *shell, tn_cli *job, const char *argument) {
    (void)job, (void)argument;
    tn_repl_print_tables(shell);
    return TN_OK;
}

static tn_status set_mode(tn_repl *shell, tn_cli *job, const char *argument) {
    static const char *const aliases[][2] = {{"duckbox", "table"},
                                             {"box", "table"},
                                             {"column", "table"},
                                             {"tabs", "tsv"},
                                             {"jsonlines", "jsonl"}};
    if (!*argument) {
        puts(shell->format);
        return TN_OK;
    }
    for (size_t i = 0; i < TN_COUNT(aliases); i++)
        if (strcasecmp(argument, aliases[i][0]) == 0)
            argument = aliases[i][1];
    const tn_format *format = tn_format_named(argument);
    if (!format || !format->open_writer || format->is_binary)
        return tn_invalid(&job->cx, ".mode takes table, csv, tsv, json, jsonl or markdown, not %s",
                          tn_show(tn_bytes_of(argument)).text);
    shell->format = format->name;
    return TN_OK;
}

static tn_status set_most_rows(tn_repl *shell, tn_cli *job, const char *argument) {
    if (*argument)
        return tn_cli_parse_most_rows(&job->cx, ".maxrows", argument, &shell->most_rows);
    puts(shell->most_rows ? tn_show_count(shell->most_rows).text : "all");
    return TN_OK;
}

static tn_status set_timer(tn_repl *shell, tn_cli *job, const char *argument) {
    static const char *const choices[] = {"on", "off", NULL};
    size_t choice = 0;
    TN_TRY(tn_parse_choice(&job->cx, ".timer", argument, choices, &choice));
    shell->has_timer = choice == 0;
    return TN_OK;
}

static tn_status describe_view(tn_repl *shell, tn_cli *job, const char *name) {
    tn_buffer text;
    tn_buffer_init(&text, &job->cx);
    tn_buffer_printf(&text, "DESCRIBE ");
    tn_repl_quote(tn_bytes_of(name), '"', &text);
    tn_repl_run_statements(shell, tn_buffer_view(&text));
    tn_buffer_release(&text);
    return tn_check(&job->cx);
}

static tn_status show_schema(tn_repl *shell, tn_cli *job, const char *argument) {
    const tn_bytes name = tn_bytes_of(argument);
    if (!name.size) {
        tn_print_escaped(stdout, tn_buffer_view(&shell->definitions));
        return shell->definitions.size ? TN_OK : list_tables(shell, job, "");
    }
    for (size_t i = 0; i < shell->view_count; i++)
        if (tn_same_name(name, tn_bytes_of(shell->views[i].name)))
            return describe_view(shell, job, argument);
    for (size_t i = 0; i < shell->request.table_count; i++) {
        const tn_sql_table *table = &shell->request.tables[i];
        if (tn_same_name(name, tn_bytes_of(table->name)))
            return tn_cli_print_schema(job, table->path, table->options, false);
    }
    return tn_cli_print_schema(job, argument, shell->request.options, false);
}

static tn_status read_script(tn_repl *shell, tn_cli *job, const char *argument) {
    tn_sql_request script = {.file = argument};
    if (!*argument)
        return tn_invalid(&job->cx, ".read needs a file of statements");
    TN_TRY(tn_read_script_file(&job->arena, argument, &script));
    tn_repl_run_statements(shell, script.text);
    return TN_OK;
}

static const struct {
    const char *name, *takes, *about;
    command_function *run;
} commands[] = {
    {".tables", "", "List the views and -t tables", list_tables},
    {".schema", "[NAME|PATH]", "Show a file's or view's columns", show_schema},
    {".mode", "FORMAT", "table, csv, json, markdown...", set_mode},
    {".maxrows", "N|all", "The rows that a table shows", set_most_rows},
    {".timer", "on|off", "Show how long a query took", set_timer},
    {".read", "FILE", "Run the statements of a file", read_script},
    {".help", "", "Show this list", show_help},
    {".quit", "", "Leave, as Ctrl-D does", quit},
    {".exit", "", NULL, quit},
};

static tn_status show_help(tn_repl *shell, tn_cli *job, const char *argument) {
    enum { SYNOPSIS_WIDTH = 21, USUAL_WIDTH = 56 };
    (void)shell, (void)argument;
    const size_t width = tn_console_screen(&job->console).width;
    const bool is_narrow = width && width < USUAL_WIDTH;
    for (size_t i = 0; i < TN_COUNT(commands) && commands[i].about; i++) {
        const int used = printf("%s %s", commands[i].name, commands[i].takes);
        printf("%s%*s%s\n", is_narrow ? "\n" : "", is_narrow ? 2 : SYNOPSIS_WIDTH - used, "",
               commands[i].about);
    }
    fputs("\nSQL ends with a semicolon:\n"
          "  FROM 'orders.csv';\n"
          "  CREATE VIEW o AS FROM 'orders.csv';\n"
          "  DESCRIBE o;  SUMMARIZE o;\n"
          "  COPY o TO 'orders.parquet';\n\n"
          "Tab completes, Ctrl-R searches the\n"
          "history, and Ctrl-C stops a query.\n",
          stdout);
    return TN_OK;
}

const char *tn_repl_command_name(size_t number) {
    return number < TN_COUNT(commands) ? commands[number].name : NULL;
}

static tn_bytes without_end(tn_bytes line) {
    while (line.size && strchr("; \t\r\n", line.data[line.size - 1]))
        line.size--;
    return tn_bytes_trim(line);
}

/* The command that a bare word such as `quit` stands for, or NULL. */
static const char *find_synonym(tn_bytes line) {
    static const char *const synonyms[][2] = {{"quit", ".quit"}, {"exit", ".quit"},
                                              {"\\q", ".quit"},  {".q", ".quit"},
                                              {"help", ".help"}, {"\\?", ".help"}};
    for (size_t i = 0; i < TN_COUNT(synonyms); i++)
        if (tn_same_name(line, tn_bytes_of(synonyms[i][0])))
            return synonyms[i][1];
    return NULL;
}

bool tn_repl_is_command(tn_bytes line) {
    line = without_end(line);
    return (line.size && *line.data == '.') || find_synonym(line);
}

static tn_status run_command(tn_repl *shell, tn_cli *job, const void *typed) {
    const tn_bytes line = without_end(*(const tn_bytes *)typed);
    char *name =
        tn_arena_copy(&job->arena, find_synonym(line) ? tn_bytes_of(find_synonym(line)) : line);
    if (!name)
        return TN_FAILED;
    const size_t size = strcspn(name, " \t");
    const tn_bytes rest = tn_bytes_trim(tn_bytes_of(name + size));
    const tn_token token = tn_token_read(false, rest, 0);
    const char *argument = token.text.size == rest.size ? tn_token_unquote(&token, &job->arena)
                                                        : tn_arena_copy(&job->arena, rest);
    if (!argument)
        return TN_FAILED;
    name[size] = '\0';
    for (size_t i = 0; i < TN_COUNT(commands); i++)
        if (strcasecmp(name, commands[i].name) == 0)
            return commands[i].run(shell, job, argument);
    return tn_invalid(&job->cx, "unknown command %s; .help lists the commands",
                      tn_show(tn_bytes_of(name)).text);
}

void tn_repl_run_command(tn_repl *shell, tn_bytes line) {
    tn_repl_attempt(shell, run_command, &line, false);
}
