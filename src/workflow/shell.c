#include "workflow/shell.h"

#include <ctype.h>
#include <unistd.h>

#include "base/bytes.h"
#include "workflow/shell/scan.h"

#define VARIABLE "TENON_SET_"

#define refuse(arena, statement, ...)                                                              \
    tn_sql_refuse((arena)->cx, (statement)->request, (statement)->at, __VA_ARGS__)

static bool is_integer(const char *text) {
    text += *text == '-' || *text == '+';
    return *text && !text[strspn(text, "0123456789")];
}

/* To the shell, 010 is 8 and 08 is an error. 07 is 7 either way. */
static bool is_misread_as_octal(const char *integer) {
    integer += *integer == '-' || *integer == '+';
    const char *digits = integer + strspn(integer, "0");
    return digits > integer && *digits && (digits[1] || *digits > '7');
}

/* Arithmetic expands what is in a subscript, which is how it comes to run a command. */
static bool has_live_subscript(const char *text) {
    const char *subscript = strchr(text, '[');
    return subscript && (strpbrk(subscript, "`") || strstr(subscript, "$(") ||
                         strstr(subscript, "${") || strstr(subscript, "<("));
}

/* Whether a shell that reads it as code takes it as one word, with no other meaning. */
static bool is_plain_word(const char *text) {
    while (*text &&
           (isalnum((uint8_t)*text) || (uint8_t)*text >= 0x80 || strchr("_./:@%+,=-", *text)))
        text++;
    return !*text;
}

static bool includes(tn_taint taint, size_t parameter) {
    return (taint.verbatim | taint.derived) & tn_parameter_bit(parameter);
}

static tn_status check_value(tn_arena *arena, const tn_statement *statement,
                             const tn_shell_scan *scan, const tn_sql_parameter *parameter,
                             tn_shell_place place) {
    const size_t index = (size_t)(parameter - statement->request->parameters);
    const char *name = parameter->name, *value = parameter->value;
    const bool is_operand = scan->arithmetic.verbatim & tn_parameter_bit(index);
    if (is_operand || place == TN_IN_ARITHMETIC
            ? !is_integer(value)
            : includes(scan->arithmetic, index) && has_live_subscript(value))
        return refuse(arena, statement,
                      "the shell would evaluate ${%s} as arithmetic, so it must be a whole number, "
                      "not %s",
                      name, tn_show(tn_bytes_of(value)).text);
    if (is_operand && is_misread_as_octal(value))
        return refuse(arena, statement,
                      "the shell's arithmetic would take ${%s}, %s, as octal; write 10#${%s}", name,
                      value, name);
    if (includes(scan->names, index) && strchr(value, '['))
        return refuse(arena, statement,
                      "${%s} names a variable, so the shell would evaluate the subscript in %s",
                      name, tn_show(tn_bytes_of(value)).text);
    if (includes(scan->code, index) && !is_plain_word(value)) /* not shown: it may be a password */
        return refuse(
            arena, statement,
            "a shell would evaluate ${%s} as code, and its value is not a plain word; pass "
            "it as an argument, as in sh -c 'echo \"$1\"' sh ${%s}, or quote it with "
            "$(printf %%q ${%s})",
            name, name, name);
    return TN_OK;
}

static tn_status check_reference(tn_arena *arena, const tn_statement *statement,
                                 tn_shell_reference reference) {
    const tn_bytes name = reference.name;
    if (reference.place == TN_IN_SINGLE_QUOTES || reference.place == TN_IN_QUOTED_DOCUMENT) {
        bool in_quotes = reference.place == TN_IN_SINGLE_QUOTES;
        return refuse(arena, statement, "${%.*s} is in %s, where it would stay as it is; use %s",
                      TN_SPLAT(name),
                      in_quotes ? "the shell's single quotes"
                                : "a here-document with a quoted delimiter",
                      in_quotes ? "double quotes, or none" : "one without quotes");
    }
    if (name.data[name.size] != '}')
        return refuse(arena, statement,
                      "the parameter %.*s takes none of the shell's modifiers; copy it to a "
                      "variable first, as in copy=${%.*s}",
                      TN_SPLAT(name), TN_SPLAT(name));
    return TN_OK;
}

static tn_status add_reference(tn_arena *arena, const tn_sql_parameter *parameter,
                               tn_shell_place place, tn_shell_command *command, tn_buffer *script) {
    const char *name = parameter->name;
    char *variable = tn_arena_printf(arena, VARIABLE "%s=%s", name, parameter->value);
    if (!variable)
        return TN_FAILED;
    TN_APPEND(arena, command->variables, command->variable_count, variable);
    /* The second form is one word, unsplit and unglobbed, both in double quotes and out of them. */
    if (place == TN_IN_ARITHMETIC)
        tn_buffer_printf(script, "${" VARIABLE "%s}", name);
    else
        tn_buffer_printf(script, "${" VARIABLE "%s+\"$" VARIABLE "%s\"}", name, name);
    return TN_OK;
}

tn_status tn_shell_prepare(tn_arena *arena, const tn_statement *statement,
                           tn_shell_command *command) {
    if (!tn_bytes_trim(tn_bytes_of(statement->command)).size)
        return refuse(arena, statement, "the command is empty");
    tn_shell_scan scan;
    TN_TRY(tn_shell_scan_command(arena, statement, &scan));
    if (scan.unbraced)
        return refuse(arena, statement,
                      "$%s is the shell's variable, which nothing sets; write ${%s} for the "
                      "parameter",
                      scan.unbraced, scan.unbraced);
    tn_buffer *script, *filled;
    TN_NEW(script, arena, 2);
    filled = script + 1;
    TN_TRY(tn_buffer_init_in(script, arena));
    TN_TRY(tn_buffer_init_in(filled, arena));
    const char *rest = statement->command;
    for (size_t i = 0; i < scan.reference_count; i++) {
        const tn_shell_reference reference = scan.references[i];
        const tn_bytes name = reference.name, before = {rest, (size_t)(name.data - 2 - rest)};
        const tn_sql_parameter *parameter = tn_sql_request_find_parameter(statement->request, name);
        if (!parameter)
            return refuse(arena, statement,
                          "${%.*s} has no value: give --set %.*s=VALUE, or write $%.*s for the "
                          "shell's variable",
                          TN_SPLAT(name), TN_SPLAT(name), TN_SPLAT(name));
        TN_TRY(check_reference(arena, statement, reference));
        TN_TRY(check_value(arena, statement, &scan, parameter, reference.place));
        tn_buffer_append(script, before.data, before.size);
        TN_TRY(add_reference(arena, parameter, reference.place, command, script));
        tn_buffer_printf(filled, "%.*s%s", TN_SPLAT(before), parameter->value);
        rest = name.data + name.size + 1;
    }
    tn_buffer_printf(script, "%s", rest);
    tn_buffer_printf(filled, "%s", rest);
    command->script = script->data;
    command->filled = filled->data;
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
