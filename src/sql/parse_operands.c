/* What stands between operators: literals, names, calls, and the forms with keywords inside. */
#include <time.h>

#include "base/journal.h"
#include "ops/functions/intervals.h"
#include "ops/functions/nested/lambda.h"
#include "sql/hive/grammar.h"

tn_status tn_parse_argument(tn_parser *p, tn_syntax *call) {
    tn_syntax *argument;
    TN_TRY(tn_parse_expression(p, &argument));
    return tn_syntax_add(p, call, argument);
}

static tn_status add_keyword_as_string(tn_parser *p, tn_syntax *call) {
    tn_syntax *string;
    TN_TRY(tn_syntax_new(p, TN_SYNTAX_STRING, NULL, p->token.at, &string));
    TN_TRY(p->token.kind == TN_TOKEN_STRING ? tn_parse_text(p, "a unit", &string->text)
                                            : tn_parse_keyword(p, &string->text));
    return tn_syntax_add(p, call, string);
}

static tn_status wrap_in_cast(tn_parser *p, size_t at, tn_syntax **syntax) {
    TN_TRY(tn_syntax_wrap(p, NULL, at, syntax));
    (*syntax)->kind = TN_SYNTAX_CAST;
    return TN_OK;
}

static tn_status make_interval(tn_parser *p, size_t at, tn_syntax **syntax);
static tn_status parse_interval(tn_parser *p, tn_syntax **syntax);

static tn_status parse_cast_type(tn_parser *p, size_t at, bool is_try, tn_syntax **syntax) {
    if (tn_parser_accept(p, "interval"))
        return is_try ? tn_syntax_wrap(p, "try interval", at, syntax)
                      : make_interval(p, at, syntax);
    TN_TRY(wrap_in_cast(p, at, syntax));
    (*syntax)->is_try = is_try;
    return tn_parse_type(p, &(*syntax)->type);
}

static tn_status parse_cast(tn_parser *p, size_t at, bool is_try, tn_syntax **syntax) {
    TN_TRY(tn_parse_expression(p, syntax));
    TN_TRY(tn_parser_expect(p, "as"));
    TN_TRY(parse_cast_type(p, at, is_try, syntax));
    const char *format;
    if (tn_parser_is_hive(p) && tn_parser_accept(p, "format")) {
        TN_TRY(tn_parse_text(p, "a pattern in quotes", &format));
        TN_TRY(tn_parser_note_lack(
            p, at, "CAST with FORMAT is not supported; use date_format or unix_timestamp"));
    }
    return tn_parser_expect(p, ")");
}

static tn_status parse_string(tn_parser *p, tn_syntax_kind kind, tn_syntax **syntax) {
    TN_TRY(tn_syntax_new(p, kind, NULL, p->token.at, syntax));
    return tn_parse_text(p, "a string literal", &(*syntax)->text);
}

/* DATE '2024-01-31' and the like. */
static tn_status parse_typed_literal(tn_parser *p, tn_syntax **syntax) {
    size_t at = p->token.at;
    tn_type type;
    TN_TRY(tn_parse_type(p, &type));
    TN_TRY(parse_string(p, TN_SYNTAX_STRING, syntax));
    TN_TRY(wrap_in_cast(p, at, syntax));
    (*syntax)->type = type;
    return TN_OK;
}

static tn_status parse_case(tn_parser *p, size_t at, tn_syntax **syntax) {
    TN_TRY(tn_syntax_new(p, TN_SYNTAX_CALL, "case", at, syntax));
    tn_syntax *subject = NULL;
    if (!tn_parser_sees(p, "when"))
        TN_TRY(tn_parse_expression(p, &subject));
    TN_TRY(tn_parser_expect(p, "when"));
    do {
        tn_syntax *test = subject;
        if (subject)
            TN_TRY(tn_syntax_wrap(p, "=", p->token.at, &test));
        TN_TRY(subject ? tn_parse_argument(p, test) : tn_parse_expression(p, &test));
        TN_TRY(tn_syntax_add(p, *syntax, test));
        TN_TRY(tn_parser_expect(p, "then"));
        TN_TRY(tn_parse_argument(p, *syntax));
    } while (tn_parser_accept(p, "when"));
    if (tn_parser_accept(p, "else"))
        TN_TRY(tn_parse_argument(p, *syntax));
    return tn_parser_expect(p, "end");
}

static tn_status parse_extract(tn_parser *p, size_t at, tn_syntax **syntax) {
    TN_TRY(tn_syntax_new(p, TN_SYNTAX_CALL, "date_part", at, syntax));
    TN_TRY(add_keyword_as_string(p, *syntax));
    TN_TRY(tn_parser_expect(p, "from"));
    TN_TRY(tn_parse_argument(p, *syntax));
    return tn_parser_expect(p, ")");
}

/* trim([BOTH | LEADING | TRAILING] [characters] FROM text), besides the plain call. */
static tn_status parse_trim(tn_parser *p, tn_syntax *call) {
    tn_token next = tn_parser_peek(p);
    if (!tn_token_is(&next, tn_bytes_of(")")) && !tn_token_is(&next, tn_bytes_of(",")) &&
        !tn_parser_accept(p, "both"))
        call->text = tn_parser_accept(p, "leading")    ? "ltrim"
                     : tn_parser_accept(p, "trailing") ? "rtrim"
                                                       : "trim";
    tn_syntax *first = NULL;
    if (!tn_parser_sees(p, "from"))
        TN_TRY(tn_parse_expression(p, &first));
    if (tn_parser_accept(p, "from"))
        TN_TRY(tn_parse_argument(p, call));
    if (first)
        TN_TRY(tn_syntax_add(p, call, first));
    while (tn_parser_accept(p, ","))
        TN_TRY(tn_parse_argument(p, call));
    return tn_parser_expect(p, ")");
}

/* `name := value` becomes a call of "name :=". */
static tn_status add_named_argument(tn_parser *p, tn_syntax *call) {
    tn_syntax *named;
    if (strcmp(call->text, "unnest") != 0)
        return tn_parser_lacks(p, p->token.at, "a named argument");
    TN_TRY(tn_syntax_new(p, TN_SYNTAX_CALL, NULL, p->token.at, &named));
    TN_TRY(tn_parse_keyword(p, &named->text));
    if (!(named->text = tn_arena_printf(p->arena, "%s :=", named->text)))
        return TN_FAILED;
    tn_parser_advance(p);
    TN_TRY(tn_parse_argument(p, named));
    return tn_syntax_add(p, call, named);
}

/* The INTERVAL that is the step of a series, or the width of a bucket, becomes two arguments, a
 * count and a unit. */
static tn_status add_step(tn_parser *p, tn_syntax *call) {
    return tn_parse_interval(p, tn_parser_accept(p, "-"), call);
}

/* `lambda x, i: body`, `x -> body` or `(x, i) -> body`. The call has the parameters as its names.
 */
static tn_status add_lambda(tn_parser *p, tn_syntax *call) {
    tn_syntax *lambda;
    TN_TRY(tn_syntax_new(p, TN_SYNTAX_CALL, "lambda", p->token.at, &lambda));
    const bool has_keyword = tn_parser_accept(p, "lambda");
    if (!has_keyword && tn_parser_sees(p, "(")) {
        TN_TRY(tn_parse_names_in_brackets(p, &lambda->names));
    } else {
        do {
            tn_name_syntax name;
            TN_TRY(tn_parse_name(p, "a lambda, such as lambda x: x + 1", &name));
            TN_APPEND(p->arena, lambda->names.items, lambda->names.count, name);
        } while (has_keyword && tn_parser_accept(p, ","));
    }
    TN_TRY(tn_parser_expect(p, has_keyword ? ":" : "->"));
    TN_TRY(tn_parse_argument(p, lambda));
    return tn_syntax_add(p, call, lambda);
}

static tn_status add_argument(tn_parser *p, tn_syntax *call) {
    if (tn_parser_is_hive(p))
        return tn_parse_hive_argument(p, call);
    if (call->arguments.count == 1 && tn_function_takes_lambda(call->text))
        return add_lambda(p, call);
    if (!strcmp(call->text, "time_bucket") &&
        (!call->arguments.count || tn_parser_sees_interval(p)))
        return add_step(p, call);
    const tn_token next = tn_parser_peek(p);
    if (tn_token_is(&next, tn_bytes_of(":=")) || tn_token_is(&next, tn_bytes_of("=>")))
        return add_named_argument(p, call);
    if ((!strcmp(call->text, "range") || !strcmp(call->text, "generate_series")) &&
        (tn_parser_sees_interval(p) || tn_parser_sees(p, "- interval") ||
         (call->arguments.count == 2 && p->token.kind == TN_TOKEN_STRING &&
          memchr(p->token.text.data, ' ', p->token.text.size))))
        return add_step(p, call);
    bool is_added = !strcmp(call->text, "date_add");
    if ((is_added || !strcmp(call->text, "date_sub")) && tn_parser_sees_interval(p)) {
        tn_syntax *interval;
        TN_TRY(tn_parse_expression(p, &interval));
        return tn_syntax_add_shift(p, interval, !is_added, call);
    }
    if (call->arguments.count || strcmp(call->text, "position") != 0)
        return tn_parse_argument(p, call);
    tn_syntax *sought; /* position(sought IN text) */
    TN_TRY(tn_parse_concatenation(p, &sought));
    TN_TRY(tn_syntax_add(p, call, sought));
    return tn_parser_accept(p, "in") ? tn_parse_argument(p, call) : TN_OK;
}

static tn_status parse_arguments(tn_parser *p, tn_syntax *call) {
    if (tn_parser_accept(p, ")") || (!strcmp(call->text, "count") && tn_parser_accept(p, "* )")))
        return TN_OK;
    if (!strcmp(call->text, "trim") && !call->arguments.count)
        return parse_trim(p, call);
    call->is_distinct = !tn_parser_accept(p, "all") && tn_parser_accept(p, "distinct");
    bool takes_keywords = !strncmp(call->text, "substr", strlen("substr"));
    do {
        if (!call->arguments.count && tn_parser_sees(p, "order by"))
            break; /* as in rank(ORDER BY x) */
        TN_TRY(add_argument(p, call));
    } while (tn_parser_accept(p, ",") ||
             (takes_keywords && tn_parser_accept(p, call->arguments.count == 1 ? "from" : "for")));
    if (tn_parser_accept(p, "order by"))
        TN_TRY(tn_parse_order(p, &call->order));
    tn_parse_null_treatment(p, call);
    return tn_parser_expect(p, ")");
}

/* An ordered-set aggregate takes what it is ordered by as its first argument. */
static tn_status parse_within_group(tn_parser *p, tn_syntax *call) {
    TN_TRY(tn_parser_expect(p, "order by"));
    TN_TRY(tn_parse_order(p, &call->order));
    if (strcmp(call->text, "mode") == 0 || strncmp(call->text, "percentile_", 11) == 0) {
        if (call->order.count != 1 || !call->order.items->value)
            return tn_parser_refuse(p, call->at, "%s is ordered by one expression", call->text);
        TN_TRY(tn_syntax_add(p, call, call->order.items->value));
        tn_syntax **arguments = call->arguments.items;
        memmove(arguments + 1, arguments, (call->arguments.count - 1) * sizeof *arguments);
        arguments[0] = call->order.items->value;
    }
    return tn_parser_expect(p, ")");
}

int64_t tn_parser_read_clock(tn_parser *p, int64_t unit) {
    struct timespec now;
    if (!p->now && !clock_gettime(CLOCK_REALTIME, &now))
        p->now = (int64_t)tn_journal_number(p->arena->cx->journal,
                                            (uint64_t)(now.tv_sec * 1000000 + now.tv_nsec / 1000));
    const int64_t tick = p->now / unit;
    tn_parser_fingerprint_apart(p, TN_PACK(tick), TN_NOTHING);
    return p->now;
}

tn_status tn_parse_call(tn_parser *p, tn_syntax *receiver, tn_syntax **syntax) {
    TN_TRY(tn_syntax_new(p, TN_SYNTAX_CALL, NULL, p->token.at, syntax));
    tn_syntax *call = *syntax;
    if (receiver)
        TN_TRY(tn_syntax_add(p, call, receiver));
    tn_name_syntax name; /* which Hive allows in backticks */
    TN_TRY(tn_parser_is_hive(p) ? tn_parse_word(p, &name) : tn_parse_keyword(p, &name.text));
    call->text = name.text;
    TN_TRY(tn_parser_expect(p, "("));
    TN_TRY(parse_arguments(p, call));
    if (tn_syntax_is_call(call, "regexp_split_to_table")) {
        call->text = "string_split_regex";
        return tn_syntax_wrap(p, "unnest", call->at, syntax);
    }
    if (tn_syntax_is_call(call, "generate_subscripts")) {
        if (call->arguments.count != 2 || call->arguments.items[1]->kind != TN_SYNTAX_NUMBER ||
            strcmp(call->arguments.items[1]->text, "1") != 0)
            return tn_parser_refuse(p, call->at, "generate_subscripts takes a list and 1");
        call->text = "list subscripts";
        call->arguments.count = 1;
        return tn_syntax_wrap(p, "unnest", call->at, syntax);
    }
    if (!call->arguments.count && tn_function_is_volatile(call->text))
        (void)tn_parser_read_clock(p, 1);
    if (tn_parser_accept(p, "within group ("))
        TN_TRY(parse_within_group(p, call));
    if (tn_parser_accept(p, "filter ( where") || tn_parser_accept(p, "filter (")) {
        TN_TRY(tn_parse_expression(p, &call->filter));
        TN_TRY(tn_parser_expect(p, ")"));
    }
    return tn_parse_over(p, call);
}

static bool sees_chained_call(const tn_parser *p) {
    if (!tn_parser_sees(p, ".") || tn_parser_is_hive(p))
        return false;
    tn_parser ahead = *p;
    ahead.token = tn_parser_peek(p);
    const tn_token after = tn_parser_peek(&ahead);
    return ahead.token.kind == TN_TOKEN_WORD && tn_token_is(&after, tn_bytes_of("("));
}

tn_status tn_parse_dotted_name(tn_parser *p, tn_syntax **syntax) {
    TN_TRY(tn_syntax_new(p, TN_SYNTAX_NAME, NULL, p->token.at, syntax));
    tn_name_list *names = &(*syntax)->names;
    do {
        tn_name_syntax name;
        TN_TRY(tn_parse_word(p, &name));
        TN_APPEND(p->arena, names->items, names->count, name);
        TN_TRY(tn_parser_check_depth(p, names->count, name.at));
    } while (!sees_chained_call(p) && tn_parser_accept(p, "."));
    return TN_OK;
}

static tn_status parse_in_brackets(tn_parser *p, tn_syntax **syntax) {
    const size_t at = p->token.at;
    tn_parser_advance(p);
    TN_TRY(tn_parse_expression(p, syntax));
    if (tn_parser_sees(p, ","))
        TN_TRY(tn_syntax_wrap(p, "row", at, syntax));
    while (tn_parser_list_goes_on(p))
        TN_TRY(tn_parse_argument(p, *syntax));
    return tn_parser_expect(p, ")");
}

static const struct {
    const char *phrase;
    tn_kind kind;
} clocks[] = {
    {"current_date", TN_DATE},
    {"today ( )", TN_DATE},
    {"current_timestamp", TN_TIMESTAMP},
    {"now ( )", TN_TIMESTAMP},
    {"get_current_timestamp ( )", TN_TIMESTAMP},
    {"transaction_timestamp ( )", TN_TIMESTAMP},
    {"localtimestamp", TN_LOCAL_TIMESTAMP},
    {"current_time", TN_TIME},
};

static tn_status parse_clock(tn_parser *p, tn_kind kind, size_t at, tn_syntax **syntax) {
    (void)tn_parser_accept(p, "( )");
    const int64_t now = tn_parser_read_clock(p, kind == TN_DATE ? INT64_C(86400) * 1000000 : 1);
    const char *digits = tn_arena_printf(p->arena, "%lld", (long long)now);
    TN_TRY(digits ? tn_syntax_new(p, TN_SYNTAX_NUMBER, digits, at, syntax) : TN_FAILED);
    TN_TRY(tn_syntax_wrap(p, kind == TN_TIMESTAMP ? "make_timestamptz" : "make_timestamp", at,
                          syntax));
    if (kind != TN_DATE && kind != TN_TIME)
        return TN_OK;
    TN_TRY(wrap_in_cast(p, at, syntax));
    (*syntax)->type = (tn_type){.kind = kind, .scale = kind == TN_TIME ? 6 : 0};
    return TN_OK;
}

static tn_status parse_word(tn_parser *p, tn_syntax **syntax) {
    size_t at = p->token.at;
    tn_token next = tn_parser_peek(p);
    if (tn_parser_accept(p, "null"))
        return tn_syntax_new(p, TN_SYNTAX_NULL, NULL, at, syntax);
    if (tn_parser_accept(p, "true"))
        return tn_syntax_new(p, TN_SYNTAX_BOOLEAN, "true", at, syntax);
    if (tn_parser_accept(p, "false"))
        return tn_syntax_new(p, TN_SYNTAX_BOOLEAN, "false", at, syntax);
    if (tn_parser_accept(p, "case"))
        return parse_case(p, at, syntax);
    if (tn_parser_accept(p, "cast ("))
        return parse_cast(p, at, false, syntax);
    if (tn_parser_accept(p, "try_cast ("))
        return parse_cast(p, at, true, syntax);
    if (tn_parser_is_hive(p))
        return tn_parse_hive_operand(p, syntax);
    if (tn_parser_sees(p, "columns ("))
        return tn_parse_columns(p, syntax);
    if (tn_parser_accept(p, "extract ("))
        return parse_extract(p, at, syntax);
    for (size_t i = 0; i < TN_COUNT(clocks); i++)
        if (tn_parser_accept(p, clocks[i].phrase))
            return parse_clock(p, clocks[i].kind, at, syntax);
    if (tn_parser_sees(p, "map {") || tn_parser_sees(p, "struct_pack (") ||
        tn_parser_sees(p, "array ["))
        return tn_parse_constructor(p, syntax);
    if (tn_parser_sees_interval(p))
        return parse_interval(p, syntax);
    if (tn_parser_sees(p, "timestamp with time zone") ||
        tn_parser_sees(p, "timestamp without time zone"))
        return parse_typed_literal(p, syntax);
    if ((next.kind == TN_TOKEN_STRING || next.kind == TN_TOKEN_PARAMETER) &&
        (tn_parser_sees(p, "date") || tn_parser_sees(p, "time") || tn_parser_sees(p, "timestamp") ||
         tn_parser_sees(p, "timestamptz")))
        return parse_typed_literal(p, syntax);
    bool is_name = tn_parser_sees_name(p);
    if (tn_token_is(&next, tn_bytes_of("(")) &&
        (is_name || tn_parser_sees(p, "left") || tn_parser_sees(p, "right")))
        return tn_parse_call(p, NULL, syntax);
    return is_name ? tn_parse_dotted_name(p, syntax) : tn_parser_unexpected(p, "an expression");
}

static tn_status parse_primary(tn_parser *p, tn_syntax **syntax) {
    if (tn_parser_sees_subquery(p))
        return tn_parse_subquery(p, syntax);
    if (tn_parser_is_hive(p) && p->token.kind >= TN_TOKEN_QUOTED_NAME &&
        p->token.kind <= TN_TOKEN_NUMBER)
        return tn_parse_hive_operand(p, syntax);
    switch (p->token.kind) {
    case TN_TOKEN_WORD: return parse_word(p, syntax);
    case TN_TOKEN_QUOTED_NAME: return tn_parse_dotted_name(p, syntax);
    case TN_TOKEN_STRING: return parse_string(p, TN_SYNTAX_STRING, syntax);
    case TN_TOKEN_PARAMETER:
        if (tn_parser_typed_parameter(p))
            return tn_parse_typed_parameter(p, syntax);
        TN_TRY(parse_string(p, TN_SYNTAX_PARAMETER, syntax));
        if (tn_is_plain_numeral((*syntax)->text))
            (*syntax)->kind = TN_SYNTAX_NUMBER;
        return TN_OK;
    case TN_TOKEN_NUMBER:
        TN_TRY(tn_syntax_new(p, TN_SYNTAX_NUMBER, tn_token_unquote(&p->token, p->arena),
                             p->token.at, syntax));
        tn_parser_advance(p);
        return tn_check(p->arena->cx);
    default:
        if (tn_parser_sees(p, "* columns ("))
            return tn_parse_columns(p, syntax);
        if (tn_parser_sees(p, "[") || tn_parser_sees(p, "{"))
            return tn_parse_constructor(p, syntax);
        return tn_parser_sees(p, "(") ? parse_in_brackets(p, syntax)
                                      : tn_parser_unexpected(p, "an expression");
    }
}

tn_status tn_parse_operand(tn_parser *p, tn_syntax **syntax) {
    TN_TRY(parse_primary(p, syntax));
    for (;;) {
        size_t at = p->token.at;
        if (tn_parser_accept(p, "::")) {
            TN_TRY(parse_cast_type(p, at, false, syntax));
        } else if (tn_parser_accept(p, "[")) {
            TN_TRY(tn_parse_subscript(p, at, syntax));
        } else if (sees_chained_call(p)) {
            tn_parser_advance(p);
            TN_TRY(tn_parse_call(p, *syntax, syntax));
        } else if (tn_parser_accept(p, ".")) {
            tn_name_syntax name;
            tn_syntax *string;
            TN_TRY(tn_parse_word(p, &name));
            TN_TRY(tn_syntax_new(p, TN_SYNTAX_STRING, name.text, name.at, &string));
            TN_TRY(tn_syntax_wrap(p, "required field", at, syntax));
            TN_TRY(tn_syntax_add(p, *syntax, string));
        } else {
            return TN_OK;
        }
    }
}

bool tn_parser_sees_interval(const tn_parser *p) {
    tn_token next = tn_parser_peek(p);
    return tn_parser_sees(p, "interval (") ||
           (tn_parser_sees(p, "interval") &&
            (next.kind == TN_TOKEN_NUMBER || next.kind == TN_TOKEN_STRING ||
             next.kind == TN_TOKEN_PARAMETER));
}

/* The text '3 days' is a count and a unit. Any other is read whole. */
static tn_status make_interval(tn_parser *p, size_t at, tn_syntax **syntax) {
    tn_syntax *text = *syntax, *unit;
    const char *count = text->kind == TN_SYNTAX_STRING ? text->text : "";
    const size_t sign = *count == '-', size = sign + strspn(count + sign, "0123456789");
    if (size == sign || count[size] != ' ' || !tn_is_time_unit(tn_bytes_of(count + size + 1)))
        return tn_syntax_wrap(p, "interval", at, syntax);
    TN_TRY(tn_syntax_new(p, TN_SYNTAX_STRING, count + size + 1, text->at, &unit));
    text->kind = TN_SYNTAX_PARAMETER;
    if (!(text->text = tn_arena_copy(p->arena, (tn_bytes){count, size})))
        return TN_FAILED;
    TN_TRY(tn_syntax_wrap(p, "count units", at, syntax));
    return tn_syntax_add(p, *syntax, unit);
}

static tn_status parse_interval(tn_parser *p, tn_syntax **syntax) {
    const size_t at = p->token.at;
    tn_parser_advance(p);
    TN_TRY(parse_primary(p, syntax));
    if ((*syntax)->kind == TN_SYNTAX_STRING) {
        if (strpbrk((*syntax)->text, " :") || p->token.kind != TN_TOKEN_WORD ||
            !tn_is_time_unit(p->token.text))
            return make_interval(p, at, syntax);
        (*syntax)->kind = TN_SYNTAX_PARAMETER; /* '3' DAY */
    }
    TN_TRY(tn_syntax_wrap(p, "count units", at, syntax));
    TN_TRY(add_keyword_as_string(p, *syntax));
    if (!tn_parser_sees(p, "(") || tn_parser_peek(p).kind != TN_TOKEN_NUMBER)
        return TN_OK;
    tn_parser_advance(p); /* the standard's precision, as in DAY (3), changes no value */
    tn_parser_advance(p);
    return tn_parser_expect(p, ")");
}

static tn_status add_units(tn_parser *p, const tn_syntax *interval, bool is_subtracted,
                           tn_syntax *call) {
    tn_syntax *count = interval->arguments.items[0];
    if (is_subtracted)
        TN_TRY(tn_syntax_wrap(p, "negate", count->at, &count));
    TN_TRY(tn_syntax_add(p, call, count));
    return tn_syntax_add(p, call, interval->arguments.items[1]);
}

tn_status tn_syntax_add_shift(tn_parser *p, tn_syntax *operand, bool is_subtracted,
                              tn_syntax *call) {
    if (!tn_syntax_is_call(operand, "count units"))
        return tn_syntax_add(p, call, operand);
    call->text = tn_parser_is_hive(p) ? "add units" : "date_add";
    return add_units(p, operand, is_subtracted, call);
}

tn_status tn_parse_interval(tn_parser *p, bool is_subtracted, tn_syntax *call) {
    const size_t at = p->token.at;
    tn_syntax *interval;
    TN_TRY(tn_parse_expression(p, &interval));
    if (interval->kind == TN_SYNTAX_STRING)
        TN_TRY(make_interval(p, at, &interval));
    if (!tn_syntax_is_call(interval, "count units"))
        return tn_parser_refuse(
            p, at, "only an INTERVAL of one unit is supported here, such as INTERVAL 90 MINUTE");
    return add_units(p, interval, is_subtracted, call);
}
