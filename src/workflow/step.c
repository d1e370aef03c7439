#include "workflow/step.h"

#include <stdlib.h>
#include <strings.h>
#include <xxhash.h>

#include "base/file_system.h"
#include "base/path_syntax.h"
#include "base/redact.h"
#include "format/database.h"
#include "io/paths.h"
#include "workflow/shell.h"
#include "workflow/table.h"

enum { LONGEST_COMMAND_NAME = 24, MOST_RETRIES = 1000, MOST_SECONDS = 1000 * 1000 * 1000 };

static tn_status add_path(tn_step *step, tn_arena *arena, const char *name,
                          const tn_read_options *read, bool is_output) {
    if (!name[0] || strchr(name, '\n'))
        return tn_step_refuse(arena->cx, step, "%s is not a path", tn_show(tn_bytes_of(name)).text);
    tn_step_path path = {.name = name, .is_stream = tn_path_is_stream(name)};
    TN_TRY(tn_table_path_init(&path, arena, name, read,
                              is_output && !step->command ? &step->statement->output : NULL));
    if (!path.table && tn_path_is_uri(name) && strstr(name, "://") &&
        tn_path_is_local(arena->cx, name))
        return tn_step_refuse(arena->cx, step,
                              "%s is not a local path; add --engine hadoop or spark",
                              tn_show(tn_bytes_of(name)).text);
    if (!path.table)
        TN_TRY(tn_path_resolve(arena, name, &path.place));
    if (is_output)
        TN_APPEND(arena, step->outputs, step->output_count, path);
    else
        TN_APPEND(arena, step->inputs, step->input_count, path);
    return TN_OK;
}

static tn_status add_paths(tn_step *step, tn_arena *arena, const tn_sql_option *option,
                           bool are_outputs) {
    const tn_sql_request *request = step->statement->request;
    if (!option->value_count && !option->is_list)
        return tn_sql_refuse(arena->cx, request, option->at, "%s needs a list, such as ['a.csv']",
                             option->name);
    for (size_t i = 0; i < option->value_count; i++) {
        if (are_outputs && !tn_is_database_url(option->values[i]) &&
            strpbrk(option->values[i], "*?"))
            return tn_sql_refuse(
                arena->cx, request, option->at,
                "an output cannot be a glob; name the folder that holds the files");
        TN_TRY(add_path(step, arena, option->values[i], NULL, are_outputs));
    }
    return TN_OK;
}

static bool read_number(const tn_sql_option *option, double most, double *number) {
    if (option->value_count != 1)
        return false;
    char *end;
    *number = strtod(option->values[0], &end);
    return end != option->values[0] && !*end && *number >= 0 && *number <= most;
}

static bool read_switch(const tn_sql_option *option, bool *is_on) {
    *is_on = !option->value_count || strcasecmp(option->values[0], "true") == 0;
    return !option->is_list && (*is_on || strcasecmp(option->values[0], "false") == 0);
}

static tn_status apply_option(tn_step *step, tn_arena *arena, const tn_sql_option *option) {
    tn_shell_command *command = step->command;
    const char *name = option->name, *complaint = NULL;
    if (strcmp(name, "inputs") == 0 || strcmp(name, "outputs") == 0)
        return add_paths(step, arena, option, name[0] == 'o');
    if (strcmp(name, "retries") == 0) {
        double retries;
        if (read_number(option, MOST_RETRIES, &retries) && retries == (double)(size_t)retries)
            command->retries = (size_t)retries;
        else
            complaint = "RETRIES is a whole number from 0 to 1000";
    } else if (strcmp(name, "retry_delay") == 0) {
        if (!read_number(option, MOST_SECONDS, &command->retry_delay))
            complaint = "RETRY_DELAY is a number of seconds";
    } else if (strcmp(name, "timeout") == 0) {
        if (!read_number(option, MOST_SECONDS, &command->timeout))
            complaint = "TIMEOUT is a number of seconds";
    } else if (strcmp(name, "always") == 0) {
        if (!read_switch(option, &command->runs_always))
            complaint = "ALWAYS is true or false";
    } else {
        complaint = "RUN takes INPUTS, OUTPUTS, RETRIES, RETRY_DELAY, TIMEOUT and ALWAYS";
    }
    return complaint
               ? tn_sql_refuse(arena->cx, step->statement->request, option->at, "%s", complaint)
               : TN_OK;
}

static void add_to_recipe(tn_step *step, const char *text) {
    step->recipe = XXH3_64bits_withSeed(text, strlen(text), step->recipe);
}

static tn_status init_command(tn_step *step, tn_arena *arena) {
    const tn_statement *statement = step->statement;
    TN_NEW(step->command, arena, 1);
    for (size_t i = 0; i < statement->option_count; i++)
        TN_TRY(apply_option(step, arena, &statement->options[i]));
    TN_TRY(tn_shell_prepare(arena, statement, step->command));

    /* Retries and time limits are left out: they do not change what a command makes. */
    add_to_recipe(step, statement->command);
    for (size_t i = 0; i < step->command->variable_count; i++)
        add_to_recipe(step, step->command->variables[i]);
    for (size_t i = 0; i < step->output_count; i++)
        add_to_recipe(step, step->outputs[i].place);
    return TN_OK;
}

static tn_status init_query(tn_step *step, tn_arena *arena, uint64_t settings) {
    const tn_statement *statement = step->statement;
    if (statement->kind != TN_SQL_COPY || statement->explains)
        return tn_step_refuse(arena->cx, step,
                              "a step is COPY (query) TO 'path', CREATE VIEW or RUN 'command'; "
                              "`tenon sql` prints a query's result");
    TN_TRY(tn_output_check(arena->cx, &statement->output));
    for (size_t i = 0; i < statement->read_count; i++)
        TN_TRY(add_path(step, arena, statement->reads[i].path, statement->reads[i].options, false));
    step->recipe = XXH3_64bits_withSeed(&settings, sizeof settings, statement->fingerprint);
    add_to_recipe(step, TN_VERSION);
    return add_path(step, arena, statement->output.path, NULL, true);
}

tn_status tn_step_init(tn_step *step, tn_arena *arena, const tn_statement *statement,
                       uint64_t settings) {
    *step = (tn_step){.statement = statement};
    TN_TRY(statement->kind == TN_SQL_RUN ? init_command(step, arena)
                                         : init_query(step, arena, settings));
    char redacted[TN_MESSAGE_SIZE];
    tn_bytes name =
        tn_redact(tn_bytes_of(step->output_count ? step->outputs[0].name : statement->command),
                  redacted, sizeof redacted);
    size_t size =
        step->output_count
            ? name.size
            : tn_utf8_prefix((tn_bytes){name.data, tn_min(name.size, LONGEST_COMMAND_NAME)});
    step->name = tn_arena_printf(arena, "%s%s", tn_show_bare((tn_bytes){name.data, size}).text,
                                 size < name.size ? "..." : "");
    return tn_check(arena->cx);
}

/* A refusal of the query's text has its own line already. */
void tn_step_blame(tn_context *cx, const tn_step *step, tn_status status, const char *message) {
    const char *file = step->statement->request->file;
    if (status == TN_INVALID && tn_bytes_start_with(tn_bytes_of(message), tn_bytes_of(file)))
        tn_record_failure(cx, status, "step %s: %s", step->name, message);
    else
        tn_record_failure(cx, status, "step %s (%s, line %zu): %s", step->name, file,
                          step->statement->line, message);
}
