#include "pipeline/shell.h"

#include <ctype.h>
#include <unistd.h>

#define VARIABLE "TENON_SET_"

/* The name in a `${name}` that starts `text`; empty if there is none. */
static tn_bytes reference_at(const char *text) {
    if (text[0] != '$' || text[1] != '{')
        return (tn_bytes){0};
    tn_bytes name = {text + 2, 0};
    while (isalnum((uint8_t)name.data[name.size]) || name.data[name.size] == '_')
        name.size++;
    return name.data[name.size] == '}' ? name : (tn_bytes){0};
}

static const char *value_of(const tn_sql_request *request, tn_bytes name) {
    for (size_t i = request->parameter_count; i--;)
        if (tn_bytes_equal(tn_bytes_of(request->parameters[i].name), name))
            return request->parameters[i].value;
    return NULL;
}

/* Where the shell stands, as far as it matters to a parameter. */
typedef struct {
    char quote;
    bool in_comment;
    size_t arithmetic_depth; /* the brackets that are open since `$((` */
} shell_state;

/* Gives the size of what it has passed. */
static size_t advance(shell_state *state, const char *at, bool starts_word) {
    if (state->in_comment) {
        state->in_comment = *at != '\n';
    } else if (state->quote && *at == state->quote) {
        state->quote = '\0';
    } else if (state->quote == '\'') {
        return 1;
    } else if (*at == '\\' && at[1]) {
        return 2;
    } else if (state->arithmetic_depth) {
        state->arithmetic_depth += (size_t)(*at == '(') - (*at == ')');
    } else if (strncmp(at, "$((", 3) == 0) {
        state->arithmetic_depth = 2;
        return 3;
    } else if (!state->quote && (*at == '\'' || *at == '"')) {
        state->quote = *at;
    } else {
        state->in_comment = !state->quote && *at == '#' && starts_word;
    }
    return 1;
}

static bool is_integer(const char *text) {
    text += *text == '-';
    return *text && !text[strspn(text, "0123456789")];
}

static tn_status add_reference(tn_arena *arena, const tn_statement *statement, tn_bytes name,
                               shell_state state, tn_shell_command *command, tn_buffer *script) {
    const char *value = value_of(statement->request, name);
    if (!value)
        return tn_sql_refuse(arena->cx, statement->request, statement->at,
                             "${%.*s} has no value: give --set %.*s=VALUE, or write $%.*s for the "
                             "shell's variable",
                             TN_SPLAT(name), TN_SPLAT(name), TN_SPLAT(name));
    if (state.arithmetic_depth && !is_integer(value)) /* the shell would evaluate it */
        return tn_sql_refuse(arena->cx, statement->request, statement->at,
                             "${%.*s} is in $((...)), so it must be a whole number, not %s",
                             TN_SPLAT(name), tn_show(tn_bytes_of(value)).text);
    if (state.quote == '\'')
        return tn_sql_refuse(arena->cx, statement->request, statement->at,
                             "${%.*s} is in the shell's single quotes, where it would stay as it "
                             "is; use double quotes, or none",
                             TN_SPLAT(name));
    char *variable = tn_arena_printf(arena, VARIABLE "%.*s=%s", TN_SPLAT(name), value);
    if (!variable)
        return TN_FAILED;
    TN_APPEND(arena, command->variables, command->variable_count, variable);
    /* The second form is one word, unsplit and unglobbed, both in double quotes and out of them. */
    if (state.arithmetic_depth)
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
    shell_state state = {0};
    for (const char *at = statement->command; *at;) {
        tn_bytes name = reference_at(at);
        if (name.size && !state.in_comment) {
            TN_TRY(add_reference(arena, statement, name, state, command, script));
            at = name.data + name.size + 1;
        } else {
            size_t size = advance(&state, at, at == statement->command || strchr(" \t\n;", at[-1]));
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
