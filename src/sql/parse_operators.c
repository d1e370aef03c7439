/* Expressions, by the precedence of their operators. Each operator becomes a call. */
#include "base/bytes.h"
#include "sql/hive/grammar.h"

enum {
    OR = 1,
    AND,
    NOT,
    IS,
    COMPARISON,
    MEMBERSHIP,
    BIT_OR, /* this and the next are Hive's */
    BIT_AND,
    CONCATENATION,
    SUM,
    PRODUCT,
    POWER,
    ZONE,
    SIGN,
    ARROW
};

/* After so many operators in a row, the rest are one flat call. */
enum { MOST_NESTED_LINKS = 16 };

static const struct infix {
    const char *phrase, *name;
    int precedence;
    bool is_negated;
} infixes[] = {
    {"or", "or", OR, false},
    {"and", "and", AND, false},
    {"is not distinct from", "<=>", IS, false},
    {"is distinct from", "<=>", IS, true},
    {"is not", "is", IS, true},
    {"is", "is", IS, false},
    {"isnull", "is null", IS, false},
    {"notnull", "is null", IS, true},
    {"not null", "is null", IS, true},
    {"=", "=", COMPARISON, false},
    {"==", "=", COMPARISON, false},
    {"<=>", "<=>", COMPARISON, false},
    {"<>", "<>", COMPARISON, false},
    {"!=", "<>", COMPARISON, false},
    {"<", "<", COMPARISON, false},
    {"<=", "<=", COMPARISON, false},
    {">", ">", COMPARISON, false},
    {">=", ">=", COMPARISON, false},
    {"in", "in", MEMBERSHIP, false},
    {"not in", "in", MEMBERSHIP, true},
    {"between", "between", MEMBERSHIP, false},
    {"not between", "between", MEMBERSHIP, true},
    {"like", "like", MEMBERSHIP, false},
    {"not like", "like", MEMBERSHIP, true},
    {"ilike", "ilike", MEMBERSHIP, false},
    {"not ilike", "ilike", MEMBERSHIP, true},
    {"rlike", "rlike", MEMBERSHIP, false},
    {"not rlike", "rlike", MEMBERSHIP, true},
    {"regexp", "rlike", MEMBERSHIP, false},
    {"not regexp", "rlike", MEMBERSHIP, true},
    {"similar to", "regexp_full_match", MEMBERSHIP, false},
    {"not similar to", "regexp_full_match", MEMBERSHIP, true},
    {"||", "||", CONCATENATION, false},
    {"&", "&", CONCATENATION, false},
    {"|", "|", CONCATENATION, false},
    {"<<", "<<", CONCATENATION, false},
    {">>", ">>", CONCATENATION, false},
    {"~", "regexp_matches", CONCATENATION, false},
    {"!~", "regexp_matches", CONCATENATION, true},
    {"~~", "like", CONCATENATION, false},
    {"!~~", "like", CONCATENATION, true},
    {"~~*", "ilike", CONCATENATION, false},
    {"!~~*", "ilike", CONCATENATION, true},
    {"&&", "list_has_any", CONCATENATION, false},
    {"@>", "list_has_all", CONCATENATION, false},
    {"<@", "contained in", CONCATENATION, false},
    {"^@", "starts_with", CONCATENATION, false},
    {"^", "pow", POWER, false},
    {"**", "pow", POWER, false},
    {"at time zone", "timezone", ZONE, false},
    {"->", "json_extract_string", ARROW, false},
    {"->>", "json_extract_string", ARROW, false},
    {"+", "+", SUM, false},
    {"-", "-", SUM, false},
    {"*", "*", PRODUCT, false},
    {"/", "/", PRODUCT, false},
    {"%", "%", PRODUCT, false},
    {"//", "div", PRODUCT, false},
    {"div", "div", PRODUCT, false},
};

/* Where HiveQL differs. Without a precedence, the phrase is not an operator there. */
static const struct infix hive_infixes[] = {
    {"|", "|", BIT_OR, false},
    {"&", "&", BIT_AND, false},
    {"^", "^", POWER, false},
    {"&&", "and", AND, false},
    {"! in", "in", MEMBERSHIP, true},
    {"! like", "like", MEMBERSHIP, true},
    {"! rlike", "rlike", MEMBERSHIP, true},
    {.phrase = "not null"},
    {.phrase = "isnull"},
    {.phrase = "notnull"},
    {.phrase = "~"},
};

tn_status tn_syntax_new(tn_parser *p, tn_syntax_kind kind, const char *text, size_t at,
                        tn_syntax **syntax) {
    TN_NEW(*syntax, p->arena, 1);
    **syntax = (tn_syntax){.kind = kind, .text = text, .at = at};
    return TN_OK;
}

tn_status tn_syntax_add(tn_parser *p, tn_syntax *call, tn_syntax *argument) {
    TN_APPEND(p->arena, call->arguments.items, call->arguments.count, argument);
    call->depth = tn_max(call->depth, argument->depth + 1);
    call->terms += argument->terms + 1;
    if (call->terms > TN_MOST_TERMS)
        return tn_parser_refuse(p, call->at, "this has more than %d terms", TN_MOST_TERMS);
    return tn_parser_check_depth(p, call->depth, call->at);
}

tn_status tn_syntax_wrap(tn_parser *p, const char *name, size_t at, tn_syntax **operand) {
    tn_syntax *first = *operand;
    TN_TRY(tn_syntax_new(p, TN_SYNTAX_CALL, name, at, operand));
    return tn_syntax_add(p, *operand, first);
}

static tn_status parse_above(tn_parser *p, int precedence, tn_syntax **syntax);

static tn_status add_operand(tn_parser *p, int precedence, tn_syntax *call) {
    tn_syntax *operand;
    TN_TRY(parse_above(p, precedence, &operand));
    return tn_syntax_add(p, call, operand);
}

static tn_status parse_is(tn_parser *p, tn_syntax *call) {
    call->text = tn_parser_accept(p, "null") || tn_parser_accept(p, "unknown") ? "is null"
                 : tn_parser_accept(p, "true")                                 ? "is true"
                 : tn_parser_accept(p, "false")                                ? "is false"
                                                                               : NULL;
    return call->text ? TN_OK : tn_parser_unexpected(p, "NULL, TRUE, FALSE or DISTINCT FROM");
}

static tn_status parse_in(tn_parser *p, tn_syntax *call) {
    bool is_taken;
    TN_TRY(tn_parse_in_parameter(p, call, &is_taken));
    if (is_taken)
        return TN_OK;
    const bool is_list = tn_parser_accept(p, "[");
    if (!is_list && tn_parser_sees_name(p)) {
        call->text = "in list";
        return add_operand(p, MEMBERSHIP, call);
    }
    if (!is_list)
        TN_TRY(tn_parser_expect(p, "("));
    do {
        TN_TRY(add_operand(p, 0, call));
    } while (tn_parser_list_goes_on(p));
    return tn_parser_expect(p, is_list ? "]" : ")");
}

/* A run of ANDs or of ORs is one call, so that its length is not a depth. */
static tn_status parse_right_side(tn_parser *p, const struct infix *infix, tn_syntax *call) {
    if (!strcmp(infix->name, "is"))
        return parse_is(p, call);
    if (!strcmp(infix->name, "is null"))
        return TN_OK;
    if (!strcmp(infix->name, "in"))
        return parse_in(p, call);
    if (tn_parser_is_hive(p) && !strcmp(infix->name, "like") &&
        (tn_parser_sees(p, "any (") || tn_parser_sees(p, "all (")))
        return tn_parse_like_list(p, call);
    if (infix->precedence == SUM) {
        tn_syntax *operand;
        TN_TRY(parse_above(p, SUM, &operand));
        return tn_syntax_add_shift(p, operand, *infix->name == '-', call);
    }
    do {
        TN_TRY(add_operand(p, infix->precedence, call));
    } while (infix->precedence <= AND && tn_parser_accept(p, infix->phrase));
    if (infix->precedence == ZONE) { /* the function takes the zone first */
        tn_syntax **sides = call->arguments.items, *zone = sides[1];
        sides[1] = sides[0];
        sides[0] = zone;
    }
    if (!strcmp(infix->name, "between")) {
        TN_TRY(tn_parser_expect(p, "and"));
        return add_operand(p, MEMBERSHIP, call);
    }
    if (strstr(infix->name, "like") && tn_parser_accept(p, "escape"))
        return add_operand(p, MEMBERSHIP, call);
    return TN_OK;
}

static tn_status parse_prefixed(tn_parser *p, tn_syntax **syntax) {
    size_t at = p->token.at;
    if (tn_parser_accept(p, "not") || (tn_parser_is_hive(p) && tn_parser_accept(p, "!"))) {
        TN_TRY(parse_above(p, AND, syntax));
        return tn_syntax_wrap(p, "not", at, syntax);
    }
    if (tn_parser_accept(p, "~")) {
        TN_TRY(parse_above(p, tn_parser_is_hive(p) ? SIGN : CONCATENATION, syntax));
        return tn_syntax_wrap(p, "~", at, syntax);
    }
    if (tn_parser_accept(p, "+"))
        return parse_above(p, SIGN, syntax);
    if (tn_parser_accept(p, "-")) {
        TN_TRY(parse_above(p, SIGN, syntax));
        return tn_syntax_wrap(p, "negate", at, syntax);
    }
    return tn_parse_operand(p, syntax);
}

static const struct infix *seen_in(const tn_parser *p, const struct infix *table, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (p->token.text.size && (*table[i].phrase | ' ') == (*p->token.text.data | ' ') &&
            tn_parser_sees(p, table[i].phrase))
            return &table[i];
    return NULL;
}

static const struct infix *seen_infix(const tn_parser *p) {
    const struct infix *own =
        tn_parser_is_hive(p) ? seen_in(p, hive_infixes, TN_COUNT(hive_infixes)) : NULL;
    return own ? own : seen_in(p, infixes, TN_COUNT(infixes));
}

static bool is_plain_link(const tn_parser *p, const struct infix *infix) {
    return infix->precedence >= CONCATENATION && infix->precedence != ZONE && !infix->is_negated &&
           !tn_parser_sees_interval(p);
}

/* The call "operator chain" has the operands as its arguments, and the operators as its names. */
static tn_status add_link(tn_parser *p, const struct infix *infix, size_t at, tn_syntax **syntax) {
    if (!tn_syntax_is_call(*syntax, "operator chain"))
        TN_TRY(tn_syntax_wrap(p, "operator chain", at, syntax));
    tn_name_list *operators = &(*syntax)->names;
    TN_APPEND(p->arena, operators->items, operators->count, (tn_name_syntax){infix->name, at});
    return add_operand(p, infix->precedence, *syntax);
}

/* Takes the operators that bind more tightly than `precedence`. */
static tn_status parse_above(tn_parser *p, int precedence, tn_syntax **syntax) {
    TN_TRY(tn_parser_check_depth(p, p->depth++, p->token.at));
    const size_t start = p->token.at;
    TN_TRY(parse_prefixed(p, syntax));
    size_t links = 0;
    for (const struct infix *infix; (infix = seen_infix(p)) && infix->precedence > precedence;) {
        size_t at = p->token.at;
        tn_parser_accept(p, infix->phrase);
        if (++links > MOST_NESTED_LINKS && is_plain_link(p, infix)) {
            TN_TRY(add_link(p, infix, at, syntax));
            continue;
        }
        TN_TRY(tn_syntax_wrap(p, infix->name, at, syntax));
        TN_TRY(tn_parser_sees_quantified(p, infix->name) ? tn_parse_quantified(p, start, syntax)
                                                         : parse_right_side(p, infix, *syntax));
        if (infix->is_negated)
            TN_TRY(tn_syntax_wrap(p, "not", at, syntax));
    }
    p->depth--;
    return TN_OK;
}

tn_status tn_parse_expression(tn_parser *p, tn_syntax **syntax) {
    return parse_above(p, 0, syntax);
}

tn_status tn_parse_concatenation(tn_parser *p, tn_syntax **syntax) {
    return parse_above(p, MEMBERSHIP, syntax);
}

tn_status tn_parse_expressions(tn_parser *p, tn_syntax_list *list) {
    do {
        tn_syntax *item;
        TN_TRY(tn_parse_expression(p, &item));
        TN_APPEND(p->arena, list->items, list->count, item);
    } while (tn_parser_list_goes_on(p));
    return TN_OK;
}

tn_status tn_parse_order(tn_parser *p, tn_order_list *order) {
    const bool has_brackets =
        tn_parser_is_hive(p) && tn_parser_sees_keys_in_brackets(p) && tn_parser_accept(p, "(");
    const bool null_is_greatest =
        tn_hive_setting_is_on(p->request, "hive.default.nulls.last", true);
    do {
        tn_order_syntax item = {0};
        if (order->count || !(tn_parser_accept(p, "all") || tn_parser_accept(p, "*") ||
                              tn_parser_accept(p, "columns ( * )")))
            TN_TRY(tn_parse_expression(p, &item.value));
        item.descending = !tn_parser_accept(p, "asc") && tn_parser_accept(p, "desc");
        item.nulls_first = !tn_parser_accept(p, "nulls last") &&
                           (tn_parser_accept(p, "nulls first") ||
                            (tn_parser_is_hive(p) && item.descending == null_is_greatest));
        TN_APPEND(p->arena, order->items, order->count, item);
    } while (tn_parser_list_goes_on(p));
    return has_brackets ? tn_parser_expect(p, ")") : TN_OK;
}
