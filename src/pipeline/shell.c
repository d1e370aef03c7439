#include "pipeline/shell.h"

#include <ctype.h>
#include <unistd.h>

#include "pipeline/quoting.h"

#define VARIABLE "TENON_SET_"

/* The name after a `${` that starts `text`; empty if there is none. */
static tn_bytes reference_at(const char *text) {
    if (text[0] != '$' || text[1] != '{')
        return (tn_bytes){0};
    tn_bytes name = {text + 2, 0};
    while (isalnum((uint8_t)name.data[name.size]) || name.data[name.size] == '_')
        name.size++;
    return name;
}

static const char *value_of(const tn_sql_request *request, tn_bytes name) {
    for (size_t i = request->parameter_count; i--;)
        if (tn_bytes_equal(tn_bytes_of(request->parameters[i].name), name))
            return request->parameters[i].value;
    return NULL;
}

static bool is_integer(const char *text) {
    text += *text == '-';
    return *text && !text[strspn(text, "0123456789")];
}

static tn_status add_reference(tn_arena *arena, const tn_statement *statement, tn_bytes name,
                               tn_shell_place place, tn_shell_command *command, tn_buffer *script) {
    const char *value = value_of(statement->request, name);
    if (!value)
        return tn_sql_refuse(arena->cx, statement->request, statement->at,
                             "${%.*s} has no value: give --set %.*s=VALUE, or write $%.*s for the "
                             "shell's variable",
                             TN_SPLAT(name), TN_SPLAT(name), TN_SPLAT(name));
    if (place == TN_IN_ARITHMETIC && !is_integer(value)) /* the shell would evaluate it */
        return tn_sql_refuse(arena->cx, statement->request, statement->at,
                             "${%.*s} is in $((...)), so it must be a whole number, not %s",
                             TN_SPLAT(name), tn_show(tn_bytes_of(value)).text);
    if (place == TN_IN_SINGLE_QUOTES || place == TN_IN_QUOTED_DOCUMENT)
        return tn_sql_refuse(
            arena->cx, statement->request, statement->at,
            "${%.*s} is in %s, where it would stay as it is; use %s", TN_SPLAT(name),
            place == TN_IN_SINGLE_QUOTES ? "the shell's single quotes"
                                         : "a here-document with a quoted delimiter",
            place == TN_IN_SINGLE_QUOTES ? "double quotes, or none" : "one without quotes");
    if (name.data[name.size] != '}')
        return tn_sql_refuse(arena->cx, statement->request, statement->at,
                             "the parameter %.*s takes none of the shell's modifiers; copy it to a "
                             "variable first, as in copy=${%.*s}",
                             TN_SPLAT(name), TN_SPLAT(name));
    char *variable = tn_arena_printf(arena, VARIABLE "%.*s=%s", TN_SPLAT(name), value);
    if (!variable)
        return TN_FAILED;
    TN_APPEND(arena, command->variables, command->variable_count, variable);
    /* The second form is one word, unsplit and unglobbed, both in double quotes and out of them. */
    if (place == TN_IN_ARITHMETIC)
        tn_buffer_printf(script, "${" VARIABLE "%.*s}", TN_SPLAT(name));
    else
        tn_buffer_printf(script, "${" VARIABLE "%.*s+\"$" VARIABLE "%.*s\"}", TN_SPLAT(name),
                         TN_SPLAT(name));
    return TN_OK;
}

tn_status tn_shell_prepare(tn_arena *arena, const tn_statement *statement,
                           tn_shell_command *command) {
    tn_buffer *script;
    TN_NEW(script, arena, 1);
    TN_TRY(tn_buffer_init_in(script, arena));
    tn_quoting quoting = {0};
    for (const char *at = statement->command; *at;) {
        tn_bytes name = reference_at(at);
        tn_shell_place place = tn_quoting_place(&quoting);
        /* With a modifier, as in ${HOME%/}, a name that was not set is the shell's. */
        bool is_ours =
            name.size && (name.data[name.size] == '}' || value_of(statement->request, name));
        if (is_ours && place != TN_IN_COMMENT) {
            TN_TRY(add_reference(arena, statement, name, place, command, script));
            at = name.data + name.size + 1;
            quoting.is_within_word = true;
        } else {
            size_t size = tn_quoting_advance(&quoting, at);
            tn_buffer_append(script, at, size);
            at += size;
        }
    }
    if (!tn_bytes_trim(tn_buffer_view(script)).size)
        return tn_sql_refuse(arena->cx, statement->request, statement->at, "the command is empty");
    tn_buffer_put(script, '\0');
    command->script = script->data;
    return tn_check(arena->cx);
}

tn_status tn_shell_environment(tn_arena *arena, const tn_shell_command *command, char ***result) {
    char **environment = NULL;
    size_t count = 0;
    for (char **entry = environ; *entry; entry++)
        if (!tn_bytes_start_with(tn_bytes_of(*entry), tn_bytes_of(VARIABLE)))
            TN_APPEND(arena, environment, count, *entry);
    for (size_t i = 0; i < command->variable_count; i++)
        TN_APPEND(arena, environment, count, command->variables[i]);
    TN_APPEND(arena, environment, count, NULL);
    *result = environment;
    return TN_OK;
}
