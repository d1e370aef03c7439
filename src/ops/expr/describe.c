/* Expressions as SQL, for plans and messages. */
#include "data/calendar.h"
#include "data/print.h"
#include "ops/expr/build.h"

enum { OR = 1, AND, NOT, IS, COMPARISON, CONCATENATION, SUM, PRODUCT, SIGN, OPERAND };

static const struct notation {
    const char *name;
    int precedence;
    const char *before, *between, *after;
} notations[] = {
    {"or", OR, "", " OR ", ""},
    {"and", AND, "", " AND ", ""},
    {"not", NOT, "NOT ", "", ""},
    {"is null", IS, "", "", " IS NULL"},
    {"is true", IS, "", "", " IS TRUE"},
    {"is false", IS, "", "", " IS FALSE"},
    {"=", COMPARISON, "", " = ", ""},
    {"<>", COMPARISON, "", " <> ", ""},
    {"<", COMPARISON, "", " < ", ""},
    {"<=", COMPARISON, "", " <= ", ""},
    {">", COMPARISON, "", " > ", ""},
    {">=", COMPARISON, "", " >= ", ""},
    {"<=>", COMPARISON, "", " <=> ", ""},
    {"like", COMPARISON, "", " LIKE ", ""},
    {"ilike", COMPARISON, "", " ILIKE ", ""},
    {"||", CONCATENATION, "", " || ", ""},
    {"joined lists", CONCATENATION, "", " || ", ""},
    {"&", CONCATENATION, "", " & ", ""},
    {"|", CONCATENATION, "", " | ", ""},
    {"<<", CONCATENATION, "", " << ", ""},
    {">>", CONCATENATION, "", " >> ", ""},
    {"chain", CONCATENATION, "", "", ""},
    {"previous", OPERAND, "", "", ""},
    {"+", SUM, "", " + ", ""},
    {"add days", SUM, "", " + ", ""},
    {"-", SUM, "", " - ", ""},
    {"elapsed microseconds", SUM, "", " - ", ""},
    {"upper edge", SUM, "", " + ", ""},
    {"lower edge", SUM, "", " - ", ""},
    {"*", PRODUCT, "", " * ", ""},
    {"/", PRODUCT, "", " / ", ""},
    {"%", PRODUCT, "", " % ", ""},
    {"div", PRODUCT, "", " DIV ", ""},
    {"negate", SIGN, "-", "", ""},
};

static void put(tn_buffer *out, const char *text) {
    tn_buffer_append(out, text, strlen(text));
}

static const struct notation *notation_of(const tn_expr *call) {
    for (size_t i = 0; i < TN_COUNT(notations); i++)
        if (tn_expr_is(call, notations[i].name))
            return &notations[i];
    return NULL;
}

static void describe_literal(const tn_value *value, tn_buffer *out) {
    if (value->kind == TN_NESTED) {
        tn_value_print(value, out);
        return;
    }
    if (!tn_kind_is_text(value->kind)) {
        bool is_quoted = tn_kind_is_instant(value->kind) || value->kind == TN_TIME;
        tn_buffer_printf(out, is_quoted ? "'%s'" : "%s", tn_value_show(value).text);
        return;
    }
    put(out, "'");
    for (size_t i = 0; i < value->size; i++)
        tn_buffer_append(out, value->data[i] == '\'' ? "''" : &value->data[i],
                         1 + (value->data[i] == '\''));
    put(out, "'");
}

static void describe(const tn_expr *expr, int least_precedence, tn_buffer *out);

static void describe_list(const tn_expr *call, size_t first, tn_buffer *out) {
    put(out, "(");
    for (size_t i = first; i < call->count - call->has_origin; i++) {
        put(out, i > first ? ", " : "");
        describe(call->arguments[i], 0, out);
    }
    put(out, ")");
}

static void describe_operator(const tn_expr *call, const struct notation *notation,
                              int least_precedence, tn_buffer *out) {
    bool is_bracketed = notation->precedence < least_precedence;
    put(out, is_bracketed ? "(" : "");
    put(out, notation->before);
    for (size_t i = 0; i < call->count - call->has_origin; i++) {
        bool is_escape = i == 2 && notation->precedence == COMPARISON;
        put(out, is_escape ? " ESCAPE " : i ? notation->between : "");
        describe(call->arguments[i], notation->precedence + (i || *notation->before), out);
    }
    put(out, notation->after);
    put(out, is_bracketed ? ")" : "");
}

static void describe_case(const tn_expr *call, tn_buffer *out) {
    put(out, "CASE");
    for (size_t i = 0; i < call->count; i++) {
        put(out, i % 2 ? " THEN " : i + 1 < call->count ? " WHEN " : " ELSE ");
        describe(call->arguments[i], 0, out);
    }
    put(out, " END");
}

static void describe_switch(const tn_expr *call, tn_buffer *out) {
    const tn_expr *lookup = call->arguments[0];
    put(out, "CASE ");
    describe(lookup, 0, out);
    for (size_t i = 1; i < lookup->count; i++) {
        put(out, " WHEN ");
        describe(lookup->arguments[i], 0, out);
        put(out, " THEN ");
        describe(call->arguments[i], 0, out);
    }
    put(out, " ELSE ");
    describe(call->arguments[call->count - 1], 0, out);
    put(out, " END");
}

static void describe_call(const tn_expr *call, int least_precedence, tn_buffer *out) {
    const struct notation *notation = notation_of(call);
    if (notation) {
        describe_operator(call, notation, least_precedence, out);
    } else if (strchr(call->function->name, ' ')) { /* which nobody can have asked for */
        describe(call->arguments[0], least_precedence, out);
    } else if (tn_expr_is(call, "switch")) {
        describe_switch(call, out);
    } else if (tn_expr_is(call, "case")) {
        describe_case(call, out);
    } else if (tn_expr_is(call, "cast") || tn_expr_is(call, "try_cast")) {
        put(out, tn_expr_is(call, "cast") ? "CAST(" : "TRY_CAST(");
        describe(call->arguments[0], 0, out);
        tn_buffer_printf(out, " AS %s)", tn_type_name(call->type).text);
    } else if (tn_expr_is(call, "in")) {
        describe(call->arguments[0], CONCATENATION, out);
        put(out, " IN ");
        describe_list(call, 1, out);
    } else if (tn_expr_is(call, "field")) {
        describe(call->arguments[0], OPERAND, out);
        put(out, "[");
        describe(call->arguments[1], 0, out);
        put(out, "]");
    } else {
        put(out, call->function->name);
        describe_list(call, call->function->has_effects ? call->count : 0, out);
    }
}

static void describe(const tn_expr *expr, int least_precedence, tn_buffer *out) {
    if (expr->kind == TN_EXPR_COLUMN)
        put(out, expr->name ? expr->name : "?");
    else if (expr->kind == TN_EXPR_LITERAL)
        describe_literal(&expr->literal, out);
    else
        describe_call(expr, least_precedence, out);
}

void tn_expr_describe(const tn_expr *expr, tn_buffer *out) {
    describe(expr, 0, out);
}

tn_shown tn_expr_show(const tn_expr *expr, tn_context *cx) {
    tn_buffer text;
    tn_buffer_init(&text, cx);
    tn_expr_describe(expr, &text);
    tn_shown shown = tn_show_bare(tn_buffer_view(&text));
    tn_buffer_release(&text);
    return shown;
}

tn_status tn_expr_title(tn_builder *b, const tn_expr *expr, const char **title) {
    *title = tn_arena_printf(b->arena, "%s", tn_expr_show(expr, b->arena->cx).text);
    return tn_check(b->arena->cx);
}
