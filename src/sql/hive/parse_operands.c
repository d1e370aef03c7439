/* HiveQL's literals, intervals and calls. A function is looked up as soon as its call is parsed, so
 * that a script can be checked without its tables. */
#include <strings.h>

#include "sql/hive/grammar.h"

static bool is_followed_by(const tn_parser *p, const char *spelling) {
    const tn_token next = tn_parser_peek(p);
    return tn_token_is(&next, tn_bytes_of(spelling));
}

static tn_status make_cast(tn_parser *p, tn_type type, tn_syntax **syntax) {
    TN_TRY(tn_syntax_wrap(p, NULL, (*syntax)->at, syntax));
    (*syntax)->kind = TN_SYNTAX_CAST;
    (*syntax)->type = type;
    return TN_OK;
}

static tn_status make_literal(tn_parser *p, tn_syntax_kind kind, const char *text, size_t at,
                              tn_syntax **syntax) {
    return text ? tn_syntax_new(p, kind, text, at, syntax) : TN_FAILED;
}

static tn_status add_string(tn_parser *p, const char *text, tn_syntax *call) {
    tn_syntax *string;
    TN_TRY(make_literal(p, TN_SYNTAX_STRING, text, call->at, &string));
    return tn_syntax_add(p, call, string);
}

static tn_status parse_literal(tn_parser *p, tn_syntax **syntax) {
    const bool is_string = p->token.kind == TN_TOKEN_STRING;
    char *text = tn_arena_copy(p->arena, p->token.text);
    TN_TRY(make_literal(p, is_string ? TN_SYNTAX_STRING : TN_SYNTAX_NUMBER, text, p->token.at,
                        syntax));
    if (is_string)
        (*syntax)->string_size = (uint32_t)tn_hive_string_decode(text);
    tn_parser_advance(p);
    return TN_OK;
}

/* ---- Intervals ---- */

/* Takes a unit in either number, and gives its singular. NULL if none comes next. */
static const char *accept_unit(tn_parser *p) {
    static const char *const units[][2] = {{"year", "years"},     {"month", "months"},
                                           {"day", "days"},       {"hour", "hours"},
                                           {"minute", "minutes"}, {"second", "seconds"}};
    for (size_t i = 0; i < TN_COUNT(units); i++)
        if (tn_parser_accept(p, units[i][0]) || tn_parser_accept(p, units[i][1]))
            return units[i][0];
    return NULL;
}

/* Rewrites '1-2' or '1 02:03:04.5' in words. `units` has one for each number of the text. */
static tn_status write_out(tn_parser *p, const char *const *units, tn_syntax **count) {
    tn_syntax *text = *count;
    if (text->kind != TN_SYNTAX_STRING)
        return tn_parser_refuse(p, text->at, "an interval of several units needs a string");
    const char *rest = text->text + strspn(text->text, " "), *words = "";
    const bool is_negative = *rest == '-';
    for (rest += is_negative || *rest == '+'; words && *units; units++) {
        const size_t size = units[1] ? strcspn(rest, "- :") : strlen(rest);
        words = tn_arena_printf(p->arena, "%s %.*s %s", words, (int)size, rest, *units);
        rest += size + (rest[size] != '\0');
    }
    TN_TRY(make_literal(p, TN_SYNTAX_STRING, words, text->at, count));
    TN_TRY(tn_syntax_wrap(p, "interval", text->at, count));
    return is_negative ? tn_syntax_wrap(p, "negate", text->at, count) : TN_OK;
}

/* If a unit comes next, makes `*count` the interval of so many. */
static tn_status parse_units(tn_parser *p, bool is_required, tn_syntax **count) {
    static const char *const long_units[] = {"years", "months", NULL};
    static const char *const short_units[] = {"days", "hours", "minutes", "seconds", NULL};
    if (tn_parser_accept(p, "year to month"))
        return write_out(p, long_units, count);
    if (tn_parser_accept(p, "day to second"))
        return write_out(p, short_units, count);
    const char *unit = accept_unit(p);
    if (!unit)
        return is_required ? tn_parser_unexpected(p, "YEAR, MONTH, DAY, HOUR, MINUTE or SECOND")
                           : TN_OK;
    if (*unit == 's' && (*count)->kind == TN_SYNTAX_STRING) /* which may have a fraction */
        return write_out(p, &short_units[3], count);
    TN_TRY(tn_syntax_wrap(p, "count units", (*count)->at, count));
    return add_string(p, unit, *count);
}

static bool sees_interval(const tn_parser *p) {
    if (!tn_parser_sees(p, "interval"))
        return false;
    const tn_token next = tn_parser_peek(p);
    return next.kind == TN_TOKEN_NUMBER || next.kind == TN_TOKEN_STRING ||
           (next.text.size && strchr("($", *next.text.data));
}

static tn_status parse_interval(tn_parser *p, tn_syntax **syntax) {
    tn_parser_advance(p);
    const bool is_literal = p->token.kind == TN_TOKEN_NUMBER || p->token.kind == TN_TOKEN_STRING;
    TN_TRY((is_literal ? parse_literal : tn_parse_operand)(p, syntax));
    return parse_units(p, true, syntax);
}

/* ---- Calls ---- */

/* The function that gives a part of a date, or with `floor_` before it, that truncates to one. */
static tn_status parse_part(tn_parser *p, const char *prefix, const char **function) {
    const char *part = accept_unit(p);
    if (!part && (tn_parser_accept(p, "week") || tn_parser_accept(p, "weeks")))
        part = *prefix ? "week" : "weekofyear";
    if (!part && (tn_parser_sees(p, "quarter") || (!*prefix && tn_parser_sees(p, "dayofweek"))))
        TN_TRY(tn_parse_keyword(p, &part));
    if (!part)
        return tn_parser_unexpected(p, "a unit, such as YEAR or DAY");
    *function = tn_arena_printf(p->arena, "%s%s", prefix, part);
    return *function ? TN_OK : TN_FAILED;
}

static tn_status parse_extract(tn_parser *p, size_t at, tn_syntax **syntax) {
    const char *function;
    TN_TRY(parse_part(p, "", &function));
    TN_TRY(tn_parser_expect(p, "from"));
    TN_TRY(tn_parse_expression(p, syntax));
    TN_TRY(tn_syntax_wrap(p, function, at, syntax));
    return tn_parser_expect(p, ")");
}

tn_status tn_parse_hive_argument(tn_parser *p, tn_syntax *call) {
    tn_syntax *argument;
    const bool is_star = tn_parser_sees_star(p);
    TN_TRY((is_star ? tn_parse_star : tn_parse_expression)(p, &argument));
    if (is_star)
        TN_TRY(tn_syntax_wrap(p, "*columns", argument->at, &argument));
    if (tn_syntax_is_call(call, "floor") && tn_parser_accept(p, "to"))
        TN_TRY(parse_part(p, "floor_", &call->text));
    return tn_syntax_add(p, call, argument);
}

tn_status tn_parse_like_list(tn_parser *p, tn_syntax *like) {
    tn_syntax *text = like->arguments.items[0];
    tn_syntax_list patterns = {0};
    *like = (tn_syntax){TN_SYNTAX_CALL, like->at, .text = tn_parser_sees(p, "all") ? "and" : "or"};
    tn_parser_advance(p);
    TN_TRY(tn_parser_expect(p, "("));
    TN_TRY(tn_parse_expressions(p, &patterns));
    for (size_t i = 0; i < patterns.count; i++) {
        tn_syntax *test = text;
        TN_TRY(tn_syntax_wrap(p, "like", like->at, &test));
        TN_TRY(tn_syntax_add(p, test, patterns.items[i]));
        TN_TRY(tn_syntax_add(p, like, test));
    }
    return tn_parser_expect(p, ")");
}

/* In the session's time zone, to the millisecond. */
static tn_status make_now(tn_parser *p, tn_type type, size_t at, tn_syntax **syntax) {
    const long long now = tn_parser_read_clock(p, 1) / 1000 * 1000;
    TN_TRY(make_literal(p, TN_SYNTAX_NUMBER, tn_arena_printf(p->arena, "%lld", now), at, syntax));
    TN_TRY(tn_syntax_wrap(p, "make_timestamp", at, syntax));
    if (p->request->time_zone) {
        TN_TRY(tn_syntax_wrap(p, "from_utc_timestamp", at, syntax));
        TN_TRY(add_string(p, p->request->time_zone, *syntax));
    }
    return make_cast(p, type, syntax);
}

/* The functions that describe the session. Leaves `*syntax` NULL unless one comes next. */
static tn_status parse_session_value(tn_parser *p, tn_syntax **syntax) {
    const tn_sql_catalog *catalog = p->request->catalog;
    const size_t at = p->token.at;
    const bool is_date = tn_parser_accept(p, "current_date");
    if (is_date || tn_parser_accept(p, "current_timestamp")) {
        (void)tn_parser_accept(p, "( )");
        const tn_type instant = {.kind = TN_LOCAL_TIMESTAMP, .scale = 9};
        return make_now(p, is_date ? (tn_type){.kind = TN_DATE} : instant, at, syntax);
    }
    if (tn_parser_accept(p, "unix_timestamp ( )")) {
        const long long now = tn_parser_read_clock(p, 1) / 1000000;
        return make_literal(p, TN_SYNTAX_NUMBER, tn_arena_printf(p->arena, "%lldL", now), at,
                            syntax);
    }
    const char *text = NULL;
    if (tn_parser_accept(p, "current_database ( )") || tn_parser_accept(p, "current_schema ( )"))
        text = catalog && catalog->database ? catalog->database : "default";
    else if (tn_parser_accept(p, "current_user ( )") || tn_parser_accept(p, "logged_in_user ( )"))
        text = catalog && catalog->user ? catalog->user : "";
    return text ? make_literal(p, TN_SYNTAX_STRING, text, at, syntax) : TN_OK;
}

static bool is_built_in(const char *name) {
    return tn_dialect_has_function(&tn_hive_dialect, name) ||
           tn_dialect_has_aggregate(&tn_hive_dialect, name) || tn_is_window_function(name) ||
           tn_is_generator(name) || !strcmp(name, "grouping");
}

static bool is_text(const tn_syntax *syntax, const char *text) {
    return syntax->kind == TN_SYNTAX_STRING && strcasecmp(syntax->text, text) == 0;
}

/* reflect(class, method, ...) is taken for the few methods that tenon has a function for. */
static tn_status resolve_java_method(tn_parser *p, tn_syntax *call) {
    static const struct {
        const char *class, *method, *function;
        size_t count;
        bool takes_charset;
    } methods[] = {
        {"java.net.URLDecoder", "decode", "java url decode", 1, true},
        {"java.net.URLEncoder", "encode", "java url encode", 1, true},
        {"java.util.UUID", "randomUUID", "uuid", 0, false},
        {"org.apache.commons.codec.digest.DigestUtils", "md5Hex", "md5", 1, false},
        {"org.apache.commons.codec.digest.DigestUtils", "sha256Hex", "java sha256", 1, false},
    };
    tn_syntax **given = call->arguments.items;
    for (size_t i = 0, count = call->arguments.count; count >= 2 && i < TN_COUNT(methods); i++) {
        const bool has_charset = methods[i].takes_charset && count == 4 &&
                                 (is_text(given[3], "utf-8") || is_text(given[3], "utf8"));
        if (is_text(given[0], methods[i].class) && is_text(given[1], methods[i].method) &&
            count == 2 + methods[i].count + has_charset) {
            call->text = methods[i].function;
            call->arguments = (tn_syntax_list){given + 2, methods[i].count};
            return TN_OK;
        }
    }
    return tn_parser_note_lack(p, call->at,
                               "the function %s is not supported for this method of Java; use a "
                               "built-in function, or TRANSFORM",
                               tn_show(tn_bytes_of(call->text)).text);
}

static tn_status resolve_function(tn_parser *p, tn_syntax **syntax) {
    const tn_sql_catalog *catalog = p->request->catalog;
    tn_syntax *call = *syntax;
    const char *macro =
        catalog && catalog->find_macro ? catalog->find_macro(catalog->state, call->text) : NULL;
    if (macro)
        return tn_expand_macro(p, macro, syntax);
    const char *alias =
        catalog && catalog->find_alias ? catalog->find_alias(catalog->state, call->text) : NULL;
    if (alias || is_built_in(call->text)) {
        call->text = alias ? alias : call->text;
        return TN_OK;
    }
    if (!strcmp(call->text, "reflect") || !strcmp(call->text, "java_method"))
        return resolve_java_method(p, call);
    return tn_parser_note_lack(p, call->at, "the function %s is not supported",
                               tn_show(tn_bytes_of(call->text)).text);
}

/* As in int(x), or in DATE '2024-01-31'. */
static bool sees_type_before_value(const tn_parser *p) {
    static const char *const types[] = {"date",   "timestamp", "tinyint", "smallint",
                                        "int",    "bigint",    "float",   "double",
                                        "string", "boolean",   "binary"};
    for (size_t i = 0; i < TN_COUNT(types); i++)
        if (tn_parser_sees(p, types[i]))
            return is_followed_by(p, "(") || (i < 2 && tn_parser_peek(p).kind == TN_TOKEN_STRING);
    return false;
}

static tn_status parse_name(tn_parser *p, tn_syntax **syntax) {
    const size_t at = p->token.at;
    TN_TRY(tn_parse_dotted_name(p, syntax));
    const tn_name_list names = (*syntax)->names;
    const char *last = names.items[names.count - 1].text;
    if (!strcmp(last, "block__offset__inside__file") || !strcmp(last, "row__id"))
        return tn_parser_note_lack(p, at, "the virtual column %s is not supported", last);
    if (names.count == 1 && !strcmp(last, "grouping__id"))
        return tn_syntax_new(p, TN_SYNTAX_CALL, last, at, syntax);
    return TN_OK;
}

/* `database.function(` */
static bool sees_qualified_call(const tn_parser *p) {
    if (!is_followed_by(p, "."))
        return false;
    tn_parser ahead = *p;
    ahead.token = tn_parser_peek(p);
    ahead.token = tn_parser_peek(&ahead);
    return is_followed_by(&ahead, "(");
}

tn_status tn_parse_hive_operand(tn_parser *p, tn_syntax **syntax) {
    const size_t at = p->token.at;
    if (p->token.kind == TN_TOKEN_NUMBER || p->token.kind == TN_TOKEN_STRING) {
        TN_TRY(parse_literal(p, syntax));
        return parse_units(p, false, syntax);
    }
    *syntax = NULL;
    TN_TRY(parse_session_value(p, syntax));
    if (*syntax)
        return TN_OK;
    if (sees_interval(p))
        return parse_interval(p, syntax);
    if (tn_parser_accept(p, "extract ("))
        return parse_extract(p, at, syntax);
    if (sees_type_before_value(p)) {
        tn_type type;
        TN_TRY(tn_parse_type(p, &type));
        TN_TRY((tn_parser_sees(p, "(") ? tn_parse_operand : parse_literal)(p, syntax));
        return make_cast(p, type, syntax);
    }
    const bool is_name = tn_parser_sees_name(p);
    if (is_name && sees_qualified_call(p)) {
        tn_parser_advance(p);
        tn_parser_advance(p);
    }
    if (!is_followed_by(p, "(") ||
        !(is_name || tn_parser_sees(p, "left") || tn_parser_sees(p, "right")))
        return is_name ? parse_name(p, syntax) : tn_parser_unexpected(p, "an expression");
    TN_TRY(tn_parse_call(p, NULL, syntax));
    return resolve_function(p, syntax);
}
