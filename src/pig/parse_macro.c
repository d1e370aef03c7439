/* Macros, and the files that a script imports or runs. As in Pig, a macro's arguments are filled
 * into its text, which is then parsed with aliases of its own. */
#include <unistd.h>

#include "io/search_path.h"
#include "pig/parser.h"

#define MOST_EXPANDED (64 * TN_MIB)

static tn_status add_names(tn_pig_parser *p, tn_pig_parameters *names) {
    do {
        const tn_pig_parameter name = {.name = tn_pig_take_word(p, "a name")};
        TN_APPEND(p->arena, names->items, names->count, name);
    } while (tn_pig_accept(p, ","));
    return TN_OK;
}

/* Leaves the parser at the `{` of the body. */
static tn_status parse_header(tn_pig_parser *p, tn_pig_parameters *inputs,
                              tn_pig_parameters *results) {
    tn_pig_expect(p, "(");
    if (!tn_pig_sees(p, ")"))
        TN_TRY(add_names(p, inputs));
    tn_pig_expect(p, ")");
    tn_pig_expect(p, "RETURNS");
    if (!tn_pig_accept(p, "void"))
        TN_TRY(add_names(p, results));
    return tn_pig_sees(p, "{") ? tn_check(p->arena->cx) : tn_pig_expected(p, "'{'");
}

tn_status tn_pig_define_macro(tn_pig_parser *p, tn_pig_definition *macro) {
    macro->kind = TN_PIG_MACRO;
    macro->header = tn_pig_here(p);
    TN_TRY(parse_header(p, &(tn_pig_parameters){0}, &(tn_pig_parameters){0}));
    const tn_pig_token close = tn_pig_closing_brace(p->text->source.text, p->token.at);
    if (close.kind == TN_PIG_END)
        return tn_pig_refuse(p->arena->cx, tn_pig_here(p), "this { is never closed");
    p->token = tn_pig_after(p, close);
    return TN_OK;
}

static tn_status parse_argument(tn_pig_parser *p, tn_pig_parameters *arguments) {
    tn_pig_parameter argument = {.home = tn_pig_home(p)};
    const size_t start = p->token.at;
    const bool is_quoted = p->token.kind == TN_PIG_QUOTED;
    tn_pig_accept(p, "-");
    if (p->token.kind == TN_PIG_END || (p->token.kind == TN_PIG_SYMBOL && !tn_pig_sees(p, "*")))
        return tn_pig_expected(p, "an alias, a number or a string literal");
    char *value = tn_arena_copy(p->arena, (tn_bytes){p->text->source.text.data + start + is_quoted,
                                                     p->token.end - start - 2 * (size_t)is_quoted});
    if (!value)
        return TN_FAILED;
    for (char *quote = value; (quote = strstr(quote, "\\'")); quote++)
        memmove(quote, quote + 1, strlen(quote));
    argument.value = value;
    tn_pig_advance(p);
    TN_APPEND(p->arena, arguments->items, arguments->count, argument);
    return TN_OK;
}

static tn_status pass(tn_pig_parameters *to, const tn_pig_parameters *names,
                      const tn_pig_parameters *values) {
    for (size_t i = 0; i < names->count; i++)
        TN_APPEND(to->arena, to->items, to->count,
                  (tn_pig_parameter){names->items[i].name, values->items[i].value,
                                     values->items[i].home});
    return TN_OK;
}

/* A check goes on past a macro from a file that it could not read. */
static tn_status define_unknown(tn_pig_parser *p, const tn_pig_parameters *results) {
    const tn_pig_node *node;
    p->is_incomplete = true;
    TN_TRY(tn_pig_node_begin(p, TN_PIG_LOAD, NULL));
    p->node->text = "";
    TN_TRY(tn_pig_node_end(p, &node));
    for (const tn_pig_parameter *r = results->items; r < results->items + results->count; r++)
        TN_APPEND(p->arena, r->home->items, r->home->count,
                  (tn_pig_input){node, .alias = r->value});
    return TN_OK;
}

tn_status tn_pig_expand_macro(tn_pig_parser *p, const tn_pig_parameters *results) {
    const tn_pig_place place = tn_pig_here(p);
    const char *name = tn_pig_take_word(p, "a macro");
    tn_pig_parameters arguments = {0}, input_names = {0}, result_names = {0}, all;
    tn_pig_expect(p, "(");
    if (!tn_pig_sees(p, ")"))
        do
            TN_TRY(parse_argument(p, &arguments));
        while (tn_pig_accept(p, ","));
    tn_pig_expect(p, ")");
    const tn_pig_definition *macro = tn_pig_find_definition(p, name, TN_PIG_MACRO);
    if (!macro && p->parse->has_unread_file)
        return define_unknown(p, results);
    if (!macro)
        return tn_pig_refuse(p->arena->cx, place, "%s is not an operator or a macro defined so far",
                             name);

    const tn_sql_request *source = macro->header.source;
    tn_pig_parser inner = *p;
    inner.text = TN_OWNER(source, tn_pig_text, source);
    inner.token = tn_pig_token_at(source->text, macro->header.at);
    TN_TRY(parse_header(&inner, &input_names, &result_names));
    if (input_names.count != arguments.count || result_names.count != results->count)
        return tn_pig_refuse(p->arena->cx, place, "%s takes %zu argument%s and returns %zu alias%s",
                             name, input_names.count, tn_plural(input_names.count),
                             result_names.count, result_names.count == 1 ? "" : "es");
    TN_TRY(tn_pig_parameters_copy(p->parameters, &all));
    TN_TRY(pass(&all, &input_names, &arguments));
    TN_TRY(pass(&all, &result_names, results));
    inner.parameters = &all;
    inner.aliases = &(tn_pig_aliases){.outer = p->aliases};
    return tn_pig_parse_text(inner, source, inner.token.end,
                             tn_pig_closing_brace(source->text, inner.token.at).at);
}

/* Looks in the working folder, then beside the file that names it. A check may find none, and
 * then leaves `*source` NULL. */
static tn_status read_other(tn_pig_parser *p, const char *path, tn_sql_request **source) {
    tn_journal *journal = p->arena->cx->journal;
    const char *own = p->text->source.file, *slash = own ? strrchr(own, '/') : NULL;
    if (slash && *path != '/' && !tn_journal_replays(journal) && access(path, F_OK) != 0) {
        const char *beside = tn_arena_printf(p->arena, "%.*s/%s", (int)(slash - own), own, path);
        path = beside && access(beside, F_OK) == 0 ? beside : path;
    }
    *source = NULL;
    if (p->parameters->only_checks && access(path, F_OK) != 0) {
        tn_notice(p->arena->cx, TN_WARNING, "%s was not found, and so is not checked",
                  tn_show(tn_bytes_of(path)).text);
        p->parse->has_unread_file = true;
        return TN_OK;
    }
    TN_NEW(*source, p->arena, 1);
    return tn_pig_read_file(p->arena, tn_path_of_given_file(p->arena, path), *source);
}

tn_status tn_pig_parse_import(tn_pig_parser *p) {
    tn_pig_parse *parse = p->parse;
    tn_sql_request *source;
    const char *path = tn_pig_take_quoted(p, "a path in quotes");
    TN_TRY(tn_check(p->arena->cx));
    for (size_t i = 0; i < parse->import_count; i++)
        if (!strcmp(parse->imports[i], path))
            return TN_OK;
    TN_APPEND(p->arena, parse->imports, parse->import_count, path);
    TN_TRY(read_other(p, path, &source));
    return source ? tn_pig_parse_text(*p, source, 0, source->text.size) : TN_OK;
}

tn_status tn_pig_parse_run(tn_pig_parser *p, const tn_pig_statement *command) {
    tn_pig_parameters parameters;
    tn_sql_request *source;
    size_t i = 1;
    TN_TRY(tn_pig_parameters_copy(p->parameters, &parameters));
    for (; i + 1 < command->word_count && *command->words[i] == '-'; i += 2)
        TN_TRY((strcmp(command->words[i], "-param_file")
                    ? tn_pig_parameters_set
                    : tn_pig_parameters_read)(&parameters, command->words[i + 1]));
    if (i + 1 != command->word_count)
        return tn_pig_refuse(p->arena->cx, command->place,
                             "expected any -param and -param_file options, then one script");
    TN_TRY(read_other(p, command->words[i], &source));
    tn_pig_parser inner = *p;
    tn_pig_aliases own = {0};
    inner.parameters = &parameters;
    inner.aliases = tolower((uint8_t)*command->words[0]) == 'e' ? &own : p->aliases;
    return source ? tn_pig_parse_text(inner, source, 0, source->text.size) : TN_OK;
}

tn_status tn_pig_count_expansion(tn_pig_parser *p) {
    enum { OVERHEAD = 1024 };
    if ((p->parse->expanded_bytes += p->text->source.text.size + OVERHEAD) > MOST_EXPANDED)
        return tn_pig_refuse(p->arena->cx, tn_pig_here(p),
                             "macros and imports make the script over %s, which is the limit",
                             tn_show_size(MOST_EXPANDED).text);
    return tn_pig_descend(p);
}
