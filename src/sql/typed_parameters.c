/* Parameters that a program gives with a type. Each becomes the syntax tree of a literal, so its
 * text never reaches the lexer. */
#include "sql/parser.h"

static const tn_parameter *value_of(const tn_parser *p, tn_token token) {
    if (token.kind != TN_TOKEN_PARAMETER)
        return NULL;
    const tn_bytes name = {token.text.data + strlen("${"), token.text.size - strlen("${}")};
    const tn_sql_parameter *parameter = tn_sql_request_find_parameter(p->request, name);
    return parameter ? parameter->typed : NULL;
}

const tn_parameter *tn_parser_typed_parameter(const tn_parser *p) {
    return value_of(p, p->token);
}

static tn_status make_string(tn_parser *p, tn_bytes text, tn_syntax **syntax) {
    if (text.size > tn_record_limit(p->arena->cx))
        return tn_parser_refuse(p, p->token.at,
                                "this value is over the limit of %s (a sixteenth of --memory)",
                                tn_show_size(tn_record_limit(p->arena->cx)).text);
    TN_TRY(tn_syntax_new(p, TN_SYNTAX_STRING, text.data, p->token.at, syntax));
    (*syntax)->string_size = (uint32_t)text.size;
    return TN_OK;
}

static tn_status make_cast(tn_parser *p, tn_bytes text, const char *type, tn_syntax **syntax) {
    TN_TRY(make_string(p, text, syntax));
    TN_TRY(tn_syntax_wrap(p, NULL, p->token.at, syntax));
    (*syntax)->kind = TN_SYNTAX_CAST;
    return tn_type_parse(p->arena->cx, tn_bytes_of(type), &(*syntax)->type);
}

static tn_status make_literal(tn_parser *p, const tn_parameter *value, tn_syntax **syntax);

static tn_status add_items(tn_parser *p, const tn_parameter *list, tn_syntax *call) {
    for (size_t i = 0; i < list->item_count; i++) {
        tn_syntax *item;
        TN_TRY(make_literal(p, &list->items[i], &item));
        TN_TRY(tn_syntax_add(p, call, item));
    }
    return TN_OK;
}

static tn_status make_literal(tn_parser *p, const tn_parameter *value, tn_syntax **syntax) {
    const size_t at = p->token.at;
    const tn_bytes text = value->text;
    switch (value->type) {
    case TN_PARAMETER_NULL: return tn_syntax_new(p, TN_SYNTAX_NULL, NULL, at, syntax);
    case TN_PARAMETER_BOOLEAN: return make_cast(p, text, "BOOLEAN", syntax);
    case TN_PARAMETER_NUMBER:
        if (strlen(text.data) != text.size || !tn_is_plain_numeral(text.data))
            return tn_parser_refuse(p, at, "%s is not an exact number of at most 38 digits",
                                    tn_show(text).text);
        return tn_syntax_new(p, TN_SYNTAX_NUMBER, text.data, at, syntax);
    case TN_PARAMETER_DOUBLE: return make_cast(p, text, "DOUBLE", syntax);
    case TN_PARAMETER_VARCHAR: return make_string(p, text, syntax);
    case TN_PARAMETER_BLOB: return make_cast(p, text, "BLOB", syntax);
    case TN_PARAMETER_DATE: return make_cast(p, text, "DATE", syntax);
    case TN_PARAMETER_TIME: return make_cast(p, text, "TIME", syntax);
    case TN_PARAMETER_TIMESTAMP: return make_cast(p, text, "TIMESTAMP", syntax);
    case TN_PARAMETER_TIMESTAMPTZ: return make_cast(p, text, "TIMESTAMPTZ", syntax);
    case TN_PARAMETER_INTERVAL:
        TN_TRY(make_string(p, text, syntax));
        return tn_syntax_wrap(p, "interval", at, syntax);
    case TN_PARAMETER_LIST:
        TN_TRY(tn_syntax_new(p, TN_SYNTAX_CALL, "list_value", at, syntax));
        return add_items(p, value, *syntax);
    }
    return tn_parser_refuse(p, at, "this parameter has the unknown type %d", (int)value->type);
}

tn_status tn_parse_typed_parameter(tn_parser *p, tn_syntax **syntax) {
    TN_TRY(make_literal(p, tn_parser_typed_parameter(p), syntax));
    tn_parser_advance(p);
    return TN_OK;
}

tn_status tn_parse_in_parameter(tn_parser *p, tn_syntax *call, bool *is_taken) {
    tn_parser ahead = *p;
    const bool has_brackets = tn_parser_sees(p, "(");
    if (has_brackets)
        ahead.token = tn_parser_peek(p);
    const tn_parameter *list = tn_parser_typed_parameter(&ahead);
    const tn_token next = tn_parser_peek(&ahead);
    *is_taken = list && list->type == TN_PARAMETER_LIST &&
                (!has_brackets || tn_token_is(&next, tn_bytes_of(")")));
    if (!*is_taken)
        return TN_OK;
    if (has_brackets)
        tn_parser_advance(p);
    if (list->item_count) {
        TN_TRY(add_items(p, list, call));
    } else { /* `x IN ()` is false, even for NULL */
        *call = (tn_syntax){.kind = TN_SYNTAX_BOOLEAN, .text = "false", .at = call->at};
    }
    tn_parser_advance(p);
    return has_brackets ? tn_parser_expect(p, ")") : TN_OK;
}
