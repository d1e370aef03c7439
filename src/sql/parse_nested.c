/* Types, and the syntax of lists, structs and maps. */
#include "sql/hive/grammar.h"

static tn_status parse_scalar_type(tn_parser *p, tn_type *type) {
    size_t at = p->token.at;
    if (p->token.kind != TN_TOKEN_WORD)
        return tn_parser_unexpected(p, "a type");
    if (!tn_parser_accept(p, "double precision"))
        tn_parser_advance(p);
    if (tn_parser_accept(p, "(")) {
        while (p->token.kind == TN_TOKEN_NUMBER || tn_parser_sees(p, ","))
            tn_parser_advance(p);
        TN_TRY(tn_parser_expect(p, ")"));
    }
    (void)(tn_parser_accept(p, "with time zone") || tn_parser_accept(p, "without time zone"));
    tn_context *cx = p->arena->cx;
    tn_bytes name = {p->request->text.data + at, p->taken_end - at};
    return tn_sql_locate(cx, p->request, at, tn_type_parse(cx, name, type));
}

tn_status tn_parse_struct_fields(tn_parser *p, tn_type *type) {
    const bool is_hive = tn_parser_is_hive(p);
    tn_type_field *fields = NULL;
    tn_schema names = {0};
    size_t count = 0;
    do {
        tn_name_syntax name;
        tn_type_field field = {0};
        TN_TRY(tn_parse_word(p, &name));
        if (tn_schema_find(&names, name.text) != TN_NO_COLUMN)
            return tn_parser_refuse(p, name.at, "the struct has two fields of this name");
        TN_TRY(tn_schema_add(&names, p->arena, (tn_column){.name = field.name = name.text}));
        if (is_hive)
            TN_TRY(tn_parser_expect(p, ":"));
        TN_TRY(tn_parse_type(p, &field.type));
        if (is_hive && tn_parser_accept(p, "comment"))
            TN_TRY(tn_parse_text(p, "a comment in quotes", &(const char *){NULL}));
        TN_APPEND(p->arena, fields, count, field);
    } while (tn_parser_accept(p, ","));
    return tn_type_struct(p->arena, fields, count, type);
}

static tn_status parse_struct_type(tn_parser *p, tn_type *type) {
    TN_TRY(tn_parse_struct_fields(p, type));
    return tn_parser_expect(p, ")");
}

static tn_status parse_map_type(tn_parser *p, tn_type *type) {
    tn_type key, value;
    TN_TRY(tn_parse_type(p, &key));
    TN_TRY(tn_parser_expect(p, ","));
    TN_TRY(tn_parse_type(p, &value));
    TN_TRY(tn_parser_expect(p, ")"));
    return tn_type_map(p->arena, key, value, type);
}

tn_status tn_parse_type(tn_parser *p, tn_type *type) {
    if (tn_parser_is_hive(p))
        return tn_parse_hive_type(p, type);
    const size_t depth = p->depth;
    TN_TRY(tn_parser_check_depth(p, p->depth++, p->token.at));
    TN_TRY(tn_parser_accept(p, "struct (") ? parse_struct_type(p, type)
           : tn_parser_accept(p, "map (")  ? parse_map_type(p, type)
                                           : parse_scalar_type(p, type));
    while (tn_parser_accept(p, "[ ]")) {
        TN_TRY(tn_parser_check_depth(p, p->depth++, p->token.at));
        TN_TRY(tn_type_list(p->arena, *type, type));
    }
    if (tn_parser_sees(p, "[") && tn_kind_is_scalar(type->kind))
        return tn_parser_lacks(p, p->token.at, "an array of fixed size");
    p->depth = depth;
    return TN_OK;
}

/* Whether another item comes before `closer`, which is taken if not. A comma may come last. */
static tn_status goes_on(tn_parser *p, const tn_syntax *list, const char *closer, bool *does) {
    *does = (!list->arguments.count || tn_parser_accept(p, ",")) && !tn_parser_sees(p, closer);
    return *does ? TN_OK : tn_parser_expect(p, closer);
}

static tn_status add_lambda(tn_parser *p, tn_name_syntax parameter, tn_syntax *body,
                            tn_syntax *call) {
    TN_TRY(tn_syntax_wrap(p, "lambda", body->at, &body));
    TN_APPEND(p->arena, body->names.items, body->names.count, parameter);
    return tn_syntax_add(p, call, body);
}

/* The rest of `[item FOR x IN list IF condition]`, whose item is the call's one argument. */
static tn_status parse_comprehension(tn_parser *p, tn_syntax *call) {
    tn_syntax *item = call->arguments.items[0], *list, *condition;
    tn_name_syntax parameter;
    TN_TRY(tn_parse_name(p, "a name", &parameter));
    TN_TRY(tn_parser_expect(p, "in"));
    TN_TRY(tn_parse_expression(p, &list));
    if (tn_parser_accept(p, "if")) {
        TN_TRY(tn_parse_expression(p, &condition));
        TN_TRY(tn_syntax_wrap(p, "list_filter", list->at, &list));
        TN_TRY(add_lambda(p, parameter, condition, list));
    }
    *call = (tn_syntax){.kind = TN_SYNTAX_CALL, .text = "list_transform", .at = call->at};
    TN_TRY(tn_syntax_add(p, call, list));
    TN_TRY(add_lambda(p, parameter, item, call));
    return tn_parser_expect(p, "]");
}

static tn_status parse_list(tn_parser *p, tn_syntax *list) {
    for (bool has_item;;) {
        TN_TRY(goes_on(p, list, "]", &has_item));
        if (!has_item)
            return TN_OK;
        TN_TRY(tn_parse_argument(p, list));
        if (list->arguments.count == 1 && tn_parser_accept(p, "for"))
            return parse_comprehension(p, list);
    }
}

static tn_status parse_struct(tn_parser *p, const char *between, const char *closer,
                              tn_syntax *call) {
    for (bool has_field;;) {
        TN_TRY(goes_on(p, call, closer, &has_field));
        if (!has_field)
            return TN_OK;
        tn_name_syntax name = {.at = p->token.at};
        tn_syntax *text;
        TN_TRY(p->token.kind == TN_TOKEN_STRING ? tn_parse_text(p, "a name", &name.text)
                                                : tn_parse_word(p, &name));
        TN_TRY(tn_syntax_new(p, TN_SYNTAX_STRING, name.text, name.at, &text));
        TN_TRY(tn_syntax_add(p, call, text));
        TN_TRY(tn_parser_expect(p, between));
        TN_TRY(tn_parse_argument(p, call));
    }
}

static tn_status parse_map(tn_parser *p, tn_syntax *call) {
    tn_syntax *keys, *values;
    TN_TRY(tn_syntax_new(p, TN_SYNTAX_CALL, "list_value", call->at, &keys));
    TN_TRY(tn_syntax_new(p, TN_SYNTAX_CALL, "list_value", call->at, &values));
    for (bool has_entry;;) {
        TN_TRY(goes_on(p, keys, "}", &has_entry));
        if (!has_entry)
            break;
        TN_TRY(tn_parse_argument(p, keys));
        TN_TRY(tn_parser_expect(p, ":"));
        TN_TRY(tn_parse_argument(p, values));
    }
    TN_TRY(tn_syntax_add(p, call, keys));
    return tn_syntax_add(p, call, values);
}

tn_status tn_parse_constructor(tn_parser *p, tn_syntax **syntax) {
    TN_TRY(tn_syntax_new(p, TN_SYNTAX_CALL, "named_struct", p->token.at, syntax));
    if (tn_parser_accept(p, "{"))
        return parse_struct(p, ":", "}", *syntax);
    if (tn_parser_accept(p, "struct_pack ("))
        return parse_struct(p, ":=", ")", *syntax);
    bool is_map = tn_parser_accept(p, "map {");
    (*syntax)->text = is_map ? "map" : "list_value";
    if (is_map)
        return parse_map(p, *syntax);
    (void)tn_parser_accept(p, "array");
    TN_TRY(tn_parser_expect(p, "["));
    return parse_list(p, *syntax);
}

/* A bound of a slice that is left out stands for that end of the list. */
static tn_status add_bound(tn_parser *p, const char *follower, const char *end, tn_syntax *call) {
    if (!tn_parser_sees(p, follower))
        return tn_parse_argument(p, call);
    tn_syntax *bound;
    TN_TRY(tn_syntax_new(p, TN_SYNTAX_NUMBER, end, p->token.at, &bound));
    return tn_syntax_add(p, call, bound);
}

tn_status tn_parse_subscript(tn_parser *p, size_t at, tn_syntax **syntax) {
    TN_TRY(tn_syntax_wrap(p, tn_parser_is_hive(p) ? "[]" : "field", at, syntax));
    TN_TRY(add_bound(p, ":", "1", *syntax));
    if (tn_parser_accept(p, ":")) {
        (*syntax)->text = "list_slice";
        TN_TRY(add_bound(p, "]", "-1", *syntax));
    }
    return tn_parser_expect(p, "]");
}
