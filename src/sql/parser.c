/* Taking tokens, and the small pieces of the grammar: names, texts and options. */
#include "sql/parser.h"

#include <stdarg.h>
#include <stdio.h>
#include <strings.h>
#include <xxhash.h>

#include "base/bytes.h"
#include "sql/hive/grammar.h"

static const char *const reserved[] = {
    "all",       "and",         "anti",       "as",           "asc",
    "between",   "by",          "case",       "cross",        "desc",
    "else",      "end",         "false",      "from",         "full",
    "distinct",  "group",       "having",     "ilike",        "in",
    "inner",     "is",          "join",       "left",         "like",
    "limit",     "not",         "null",       "offset",       "on",
    "or",        "order",       "outer",      "qualify",      "right",
    "select",    "semi",        "then",       "true",         "union",
    "using",     "when",        "where",      "with",         "to",
    "except",    "intersect",   "natural",    "tablesample",  "pivot",
    "unpivot",   "fetch first", "fetch next", "minus select", "minus ( select",
    "minus all", "asof",
};

/* These never start a name either, so that none is taken for an alias. See unsupported.c. */
static const char *const lacking[] = {
    "CLUSTER BY", "COLLATE",         "DISTRIBUTE BY", "INTO",
    "LATERAL",    "POSITIONAL JOIN", "SORT BY",       "WITHIN GROUP",
};

static tn_token token_after(const tn_parser *p, const tn_token *token) {
    return tn_token_read(p->request->is_hive, p->request->text, token->at + token->text.size);
}

tn_status tn_parser_init(tn_parser *p, tn_arena *arena, const tn_sql_request *request, size_t at) {
    *p = (tn_parser){.arena = arena,
                     .request = request,
                     .token = tn_token_read(request->is_hive, request->text, at)};
    TN_NEW(p->statement, arena, 1);
    *p->statement = (tn_statement){.at = p->token.at, .request = request};
    return TN_OK;
}

tn_status tn_parser_note_lack(tn_parser *p, size_t at, const char *format, ...) {
    char message[TN_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (!p->lacks)
        return tn_parser_refuse(p, at, "%s", message);
    const tn_lack lack = {at, tn_arena_copy(p->arena, tn_bytes_of(message))};
    TN_APPEND(p->arena, p->lacks->items, p->lacks->count, lack);
    return tn_check(p->arena->cx);
}

tn_token tn_parser_peek(const tn_parser *p) {
    return token_after(p, &p->token);
}

void tn_parser_fingerprint_apart(tn_parser *p, tn_bytes whole, tn_bytes text) {
    tn_statement *s = p->statement;
    s->fingerprint = XXH3_64bits_withSeed(whole.data, whole.size, s->fingerprint);
    s->text_fingerprint = XXH3_64bits_withSeed(text.data, text.size, s->text_fingerprint);
}

void tn_parser_fingerprint(tn_parser *p, const void *data, size_t size) {
    tn_parser_fingerprint_apart(p, (tn_bytes){data, size}, (tn_bytes){data, size});
}

void tn_parser_advance(tn_parser *p) {
    tn_parser_fingerprint(p, p->token.text.data, p->token.text.size);
    memmove(p->taken_at + 1, p->taken_at, sizeof p->taken_at - sizeof *p->taken_at);
    p->taken_at[0] = p->token.at;
    p->taken_end = p->token.at + p->token.text.size;
    p->token = token_after(p, &p->token);
}

/* The number of words in the phrase if it comes next, or else 0. */
static size_t match(const tn_parser *p, const char *phrase) {
    tn_token token = p->token;
    for (size_t words = 1;; words++) {
        size_t size = strcspn(phrase, " ");
        if (!tn_token_is(&token, (tn_bytes){phrase, size}))
            return 0;
        if (!phrase[size])
            return words;
        phrase += size + 1;
        token = token_after(p, &token);
    }
}

bool tn_parser_sees(const tn_parser *p, const char *phrase) {
    return match(p, phrase) != 0;
}

bool tn_parser_accept(tn_parser *p, const char *phrase) {
    size_t words = match(p, phrase);
    for (size_t i = 0; i < words; i++)
        tn_parser_advance(p);
    return words != 0;
}

static const char *seen_among(const tn_parser *p, const char *const *phrases, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (tn_parser_sees(p, phrases[i]))
            return phrases[i];
    return NULL;
}

static const char *advice_on_keyword(const tn_parser *p) {
    if (tn_parser_is_hive(p))
        return tn_hive_sees_reserved(p) ? " (as a name, a keyword needs backticks)" : "";
    return seen_among(p, reserved, TN_COUNT(reserved))
               ? " (as a name, a keyword needs double quotes)"
               : "";
}

void tn_parser_record_unexpected(tn_parser *p, const char *wanted) {
    const tn_token *token = &p->token;
    size_t at;
    const char *lacked = tn_parser_is_hive(p) ? NULL : tn_unsupported_construct(p, &at);
    if (token->kind == TN_TOKEN_BAD)
        (void)tn_parser_refuse(p, token->at, "%s", token->complaint);
    else if (lacked)
        (void)tn_parser_lacks(p, at, lacked);
    else if (token->kind == TN_TOKEN_END)
        (void)tn_parser_refuse(p, p->taken_end, "expected %s, but the text ends", wanted);
    else if (token->kind == TN_TOKEN_STRING)
        (void)tn_parser_refuse(p, token->at, "expected %s, but found a string literal", wanted);
    else
        (void)tn_parser_refuse(p, token->at, "expected %s, but found %s%s", wanted,
                               tn_show(token->text).text, advice_on_keyword(p));
}

tn_status tn_parser_expect(tn_parser *p, const char *phrase) {
    if (tn_parser_accept(p, phrase))
        return TN_OK;
    return tn_parser_unexpected(p, tn_show(tn_bytes_of(phrase)).text);
}

bool tn_parser_sees_name(const tn_parser *p) {
    if (tn_parser_sees_window_clause(p) || tn_parser_sees(p, "at time zone") ||
        tn_parser_sees(p, "similar to"))
        return false;
    if (p->token.kind == TN_TOKEN_WORD && tn_parser_is_hive(p))
        return !tn_hive_sees_reserved(p);
    return p->token.kind == TN_TOKEN_QUOTED_NAME ||
           (p->token.kind == TN_TOKEN_WORD && !seen_among(p, reserved, TN_COUNT(reserved)) &&
            !seen_among(p, lacking, TN_COUNT(lacking)));
}

/* TABLE, DESCRIBE and SUMMARIZE are no reserved words, so what follows them decides. */
static bool sees_query_of_table(const tn_parser *p) {
    static const char *const words[] = {"table", "describe", "summarize"};
    tn_parser ahead = *p;
    ahead.token = tn_parser_peek(p);
    return seen_among(p, words, TN_COUNT(words)) &&
           (ahead.token.kind == TN_TOKEN_STRING || ahead.token.kind == TN_TOKEN_PARAMETER ||
            tn_parser_sees_name(&ahead) || tn_parser_sees(&ahead, "select") ||
            tn_parser_sees(&ahead, "from") || tn_parser_sees(&ahead, "with") ||
            tn_parser_sees(&ahead, "(") || tn_parser_sees_pivot(&ahead));
}

bool tn_parser_sees_query(const tn_parser *p) {
    tn_parser ahead = *p;
    for (size_t i = 0; i < TN_MOST_DEPTH && tn_parser_sees(&ahead, "("); i++)
        ahead.token = token_after(p, &ahead.token);
    return tn_parser_sees(&ahead, "select") || tn_parser_sees(&ahead, "with") ||
           tn_parser_sees(&ahead, "from") || tn_parser_sees(&ahead, "values (") ||
           (!tn_parser_is_hive(p) && (tn_parser_sees_pivot(&ahead) || sees_query_of_table(&ahead)));
}

/* `((SELECT ...) a JOIN b ...)` and `((SELECT ...), 1)` start as a query does, so what follows the
 * inner bracket decides. */
bool tn_parser_sees_query_in_brackets(const tn_parser *p) {
    static const char *const sequels[] = {")", "union", "except", "intersect", "order by", "limit"};
    if (!tn_parser_sees(p, "(") || !tn_parser_sees_query(p))
        return false;
    if (!tn_parser_sees(p, "( ("))
        return true;
    tn_parser ahead = *p;
    ahead.token = tn_parser_peek(p);
    size_t open = 0;
    do {
        open += tn_parser_sees(&ahead, "(");
        open -= tn_parser_sees(&ahead, ")");
        ahead.token = tn_parser_peek(&ahead);
    } while (open && ahead.token.kind != TN_TOKEN_END);
    return seen_among(&ahead, sequels, TN_COUNT(sequels));
}

bool tn_parser_sees_list_in_brackets(const tn_parser *p) {
    if (!tn_parser_sees(p, "(") || tn_parser_sees_query_in_brackets(p))
        return false;
    tn_parser ahead = *p;
    size_t open = 0;
    do {
        if (open == 1 && tn_parser_sees(&ahead, ","))
            return true;
        open += tn_parser_sees(&ahead, "(") || tn_parser_sees(&ahead, "[") ||
                tn_parser_sees(&ahead, "{");
        open -= tn_parser_sees(&ahead, ")") || tn_parser_sees(&ahead, "]") ||
                tn_parser_sees(&ahead, "}");
        ahead.token = tn_parser_peek(&ahead);
    } while (open && ahead.token.kind != TN_TOKEN_END && ahead.token.kind != TN_TOKEN_BAD);
    return false;
}

bool tn_parser_sees_end_of_list(const tn_parser *p) {
    static const char *const enders[] = {")",     "]",     "}",        ";",
                                         "from",  "where", "having",   "qualify",
                                         "limit", "union", "group by", "order by"};
    return p->token.kind == TN_TOKEN_END || seen_among(p, enders, TN_COUNT(enders));
}

bool tn_parser_list_goes_on(tn_parser *p) {
    return tn_parser_accept(p, ",") && (tn_parser_is_hive(p) || !tn_parser_sees_end_of_list(p));
}

tn_status tn_parser_check_depth(tn_parser *p, size_t depth, size_t at) {
    if (depth > TN_MOST_DEPTH)
        return tn_parser_refuse(p, at, "this is nested more than %d deep", TN_MOST_DEPTH);
    return TN_OK;
}

static tn_status take_unquoted(tn_parser *p, char **text) {
    *text = tn_token_unquote(&p->token, p->arena);
    tn_parser_advance(p);
    return *text ? TN_OK : TN_FAILED;
}

static void lower(char *text) {
    for (char *letter = text; *letter; letter++)
        if (*letter >= 'A' && *letter <= 'Z')
            *letter += 'a' - 'A';
}

tn_status tn_parse_word(tn_parser *p, tn_name_syntax *name) {
    if (p->token.kind != TN_TOKEN_WORD && p->token.kind != TN_TOKEN_QUOTED_NAME)
        return tn_parser_unexpected(p, "a name");
    if (p->token.kind == TN_TOKEN_QUOTED_NAME && p->token.text.size == 2)
        return tn_parser_refuse(p, p->token.at, "a name cannot be empty; empty text is ''");
    name->at = p->token.at;
    char *text;
    TN_TRY(take_unquoted(p, &text));
    if (tn_parser_is_hive(p))
        lower(text);
    name->text = text;
    return TN_OK;
}

tn_status tn_parse_keyword(tn_parser *p, const char **lower_case) {
    if (p->token.kind != TN_TOKEN_WORD)
        return tn_parser_unexpected(p, "a name");
    char *text;
    TN_TRY(take_unquoted(p, &text));
    lower(text);
    *lower_case = text;
    return TN_OK;
}

tn_status tn_parse_name(tn_parser *p, const char *wanted, tn_name_syntax *name) {
    return tn_parser_sees_name(p) ? tn_parse_word(p, name) : tn_parser_unexpected(p, wanted);
}

tn_status tn_parse_prefix_alias(tn_parser *p, const char **alias) {
    const tn_token next = tn_parser_peek(p);
    if (!tn_token_is(&next, tn_bytes_of(":")) || !tn_parser_sees_name(p))
        return TN_OK;
    tn_name_syntax name;
    TN_TRY(tn_parse_word(p, &name));
    *alias = name.text;
    return tn_parser_expect(p, ":");
}

tn_status tn_parse_names_in_brackets(tn_parser *p, tn_name_list *names) {
    TN_TRY(tn_parser_expect(p, "("));
    do {
        tn_name_syntax name;
        TN_TRY(tn_parse_word(p, &name));
        TN_APPEND(p->arena, names->items, names->count, name);
    } while (tn_parser_list_goes_on(p));
    return tn_parser_expect(p, ")");
}

tn_status tn_parse_text(tn_parser *p, const char *wanted, const char **text) {
    tn_token token = p->token;
    if (token.kind != TN_TOKEN_STRING && token.kind != TN_TOKEN_PARAMETER)
        return tn_parser_unexpected(p, wanted);
    char *typed;
    TN_TRY(take_unquoted(p, &typed));
    *text = typed;
    if (token.kind == TN_TOKEN_STRING && !(p->request->takes_parameters && strchr(typed, '$')))
        return TN_OK;
    return tn_parser_fill_parameters(p, token.at, typed, text);
}

tn_status tn_parse_path(tn_parser *p, const char **path) {
    TN_TRY(tn_parse_text(p, "a path in single quotes", path));
    if (p->home && !strncmp(*path, "~/", 2))
        *path = tn_arena_printf(p->arena, "%s%s", p->home, *path + 1);
    return *path ? TN_OK : TN_FAILED;
}

static tn_status parse_option_value(tn_parser *p, const char **value) {
    if (p->token.kind != TN_TOKEN_WORD && p->token.kind != TN_TOKEN_NUMBER &&
        p->token.kind != TN_TOKEN_QUOTED_NAME)
        return tn_parse_text(p, "a value", value);
    char *text;
    TN_TRY(take_unquoted(p, &text));
    *value = text;
    return TN_OK;
}

/* The items of `{'a': 'b'}` come out as `a:b`, as they stand on a command line. */
static tn_status parse_option_list(tn_parser *p, const char *closer, tn_sql_option *option) {
    option->is_list = true;
    for (bool more = !tn_parser_sees(p, closer); more; more = tn_parser_list_goes_on(p)) {
        const char *item, *value;
        TN_TRY(parse_option_value(p, &item));
        if (*closer == '}') {
            TN_TRY(tn_parser_expect(p, ":"));
            TN_TRY(parse_option_value(p, &value));
            if (!(item = tn_arena_printf(p->arena, "%s:%s", item, value)))
                return TN_FAILED;
        }
        TN_APPEND(p->arena, option->values, option->value_count, item);
    }
    return tn_parser_expect(p, closer);
}

tn_status tn_parse_option(tn_parser *p, tn_sql_option *option) {
    *option = (tn_sql_option){.at = p->token.at};
    TN_TRY(tn_parse_keyword(p, &option->name));
    if (tn_parser_sees(p, ",") || tn_parser_sees(p, ")"))
        return TN_OK;
    (void)(tn_parser_accept(p, "=") || tn_parser_accept(p, ":=") || tn_parser_accept(p, "=>"));
    const char *closer = tn_parser_accept(p, "[")   ? "]"
                         : tn_parser_accept(p, "(") ? ")"
                         : tn_parser_accept(p, "{") ? "}"
                                                    : NULL;
    if (closer)
        return parse_option_list(p, closer, option);
    const char *value;
    TN_TRY(parse_option_value(p, &value));
    TN_APPEND(p->arena, option->values, option->value_count, value);
    return TN_OK;
}

tn_status tn_option_as_switch(tn_parser *p, const tn_sql_option *option, bool *is_on) {
    const char *value = option->value_count ? option->values[0] : "true";
    *is_on = !strcasecmp(value, "true") || !strcmp(value, "1");
    if (option->is_list || !(*is_on || !strcasecmp(value, "false") || !strcmp(value, "0")))
        return tn_parser_refuse(p, option->at, "%s is true or false", option->name);
    return TN_OK;
}
