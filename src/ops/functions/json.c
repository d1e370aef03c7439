/* Reaching into nested values, and into text that holds JSON. What is not there is NULL. */
#include "data/numeral.h"
#include "data/print.h"
#include "format/json/escapes.h"
#include "format/json/nested.h"
#include "format/json/syntax.h"
#include "ops/expr/build.h"

static tn_value read_json(const tn_call *call, const tn_value *x) {
    tn_bytes text = tn_bytes_trim(tn_value_bytes(x));
    if (!tn_kind_is_text(x->kind) || !text.size || (*text.data != '{' && *text.data != '['))
        return *x;
    char *copy = tn_arena_copy(call->arena, text);
    if (!copy)
        return (tn_value){0};
    tn_json_parser parser = {.spans_lines = true};
    const char *end = tn_json_parse_value(&parser, copy, 0, &(tn_json_token){0});
    if (!end || tn_json_skip_space(&parser, end) != copy + text.size)
        return tn_call_fault(call, "%s is not JSON; try() would make it NULL",
                             tn_value_show(x).text);
    text = (tn_bytes){copy, (size_t)(end - copy)};
    return tn_value_of_bytes(TN_NESTED, (tn_bytes){copy, tn_json_compact(text, copy)});
}

/* A call of its own, so that text is parsed once however many parts are taken from it. */
tn_status tn_expr_as_nested(tn_builder *b, const tn_expr **expr) {
    static const tn_function as_json = {
        "as json", "a", TN_TEXT, read_json, .can_fault = true, .names_line = true};
    tn_type type = (*expr)->type;
    if (tn_kind_is_scalar(type.kind) && type.kind != TN_NULL)
        return tn_complain(b, "%.100s is of type %s, which has no parts",
                           tn_expr_show(*expr, b->arena->cx).text, tn_type_name(type).text);
    if (type.kind == TN_NESTED || tn_expr_is(*expr, "field"))
        return TN_OK;
    return tn_expr_apply(b, &as_json, expr, 1, expr);
}

enum { ASKED = 1, FOUND = 2 };

/* All the calls that ask for one name share this. */
typedef struct tn_field_watch {
    struct tn_field_watch *next;
    tn_bytes name;
    _Atomic unsigned seen;
} field_watch;

static void note(field_watch *watch, unsigned seen) {
    if (watch && seen & ~atomic_load_explicit(&watch->seen, memory_order_relaxed))
        atomic_fetch_or(&watch->seen, seen);
}

static tn_status watch_field(tn_builder *b, tn_bytes name, void **prepared) {
    field_watch *watch = b->fields;
    while (watch && !tn_same_name(watch->name, name))
        watch = watch->next;
    if (!watch) {
        TN_NEW(watch, b->arena, 1);
        *watch = (field_watch){.next = b->fields, .name = name};
        b->fields = watch;
    }
    *prepared = watch;
    return TN_OK;
}

void tn_field_watches_pool(tn_field_watch *fields, tn_journal *journal) {
    for (; fields; fields = fields->next)
        note(fields, (unsigned)tn_journal_number(journal, fields->seen));
}

void tn_warn_of_absent_fields(const tn_field_watch *fields, tn_context *cx) {
    for (; fields; fields = fields->next)
        if (fields->seen == ASKED)
            tn_notice(cx, TN_WARNING, "the nested field %s has no value in any row; check its name",
                      tn_show(fields->name).text);
}

static tn_value field(const tn_call *call, const tn_value *x) {
    bool is_index = x[1].kind == TN_INTEGER;
    if (x->kind == TN_TEXT && is_index)
        tn_notice(call->arena->cx, TN_WARNING,
                  "[n] of a text that is no array is NULL; for its characters, use substr");
    tn_value found = {0};
    tn_bytes nested = tn_value_bytes(x);
    if (x->kind == TN_NESTED &&
        (is_index ? tn_json_item(nested, x[1].integer, call->arena, &found)
                  : tn_json_member(nested, tn_value_bytes(&x[1]), call->arena, &found)) != TN_OK)
        return (tn_value){0};
    note(call->expr->prepared, found.kind == TN_NULL ? ASKED : FOUND);
    return found;
}

static tn_status bind_field(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    const tn_expr **x = draft->arguments;
    draft->call.type = (tn_type){.kind = TN_TEXT};
    draft->call.spelling = x[0]->spelling;
    TN_TRY(tn_expr_as_nested(b, &x[0]));
    if (x[1]->kind == TN_EXPR_LITERAL && tn_kind_is_text(x[1]->literal.kind))
        TN_TRY(watch_field(b, tn_value_bytes(&x[1]->literal), &draft->call.prepared));
    return tn_expr_coerce(b, "[]", tn_kind_is_number(x[1]->type.kind) ? 'i' : 't', &x[1]);
}

static tn_bytes take_until(tn_bytes *path, const char *stops) {
    tn_bytes taken = {path->data, 0};
    while (taken.size < path->size && !strchr(stops, path->data[taken.size]))
        taken.size++;
    *path = tn_bytes_after(*path, taken.size);
    return taken;
}

static bool take(tn_bytes *path, const char *mark) {
    bool is_there = tn_bytes_start_with(*path, tn_bytes_of(mark));
    *path = tn_bytes_after(*path, is_there ? strlen(mark) : 0);
    return is_there;
}

/* Takes `.name`, `."name"` or `[0]` off a path, as the argument of `field`. */
static bool take_step(tn_bytes *path, tn_value *step) {
    if (take(path, ".\"")) {
        *step = tn_value_of_bytes(TN_STRING, take_until(path, "\""));
        return take(path, "\"");
    }
    if (take(path, ".")) {
        *step = tn_value_of_bytes(TN_STRING, take_until(path, ".[*"));
        return step->size;
    }
    if (!take(path, "["))
        return false;
    tn_value digits = tn_value_of_bytes(TN_TEXT, take_until(path, ".]"));
    if (!take(path, "]") || !tn_read_short_decimal(&digits, '.', step))
        return false;
    step->integer += step->integer >= 0;
    return true;
}

static tn_status bind_path(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    const tn_expr **x = draft->arguments;
    if (x[1]->kind == TN_EXPR_LITERAL && x[1]->literal.kind == TN_INTEGER) {
        int64_t index = x[1]->literal.integer;
        TN_TRY(tn_expr_literal(b, tn_value_of_integer(index + (index >= 0 && index < INT64_MAX)),
                               &x[1]));
        return tn_expr_call(b, "field", x, 2, &draft->instead);
    }
    TN_TRY(tn_expr_coerce(b, "a JSON path", 'c', &x[1]));
    tn_bytes whole = tn_value_bytes(&x[1]->literal), path = whole;
    if (!take(&path, "$"))
        return tn_expr_call(b, "field", draft->arguments, 2, &draft->instead);
    for (draft->instead = draft->arguments[0]; path.size;) {
        tn_value step;
        if (!take_step(&path, &step))
            return tn_complain(b, "%s is not a path like '$.items[0].name'", tn_show(whole).text);
        const tn_expr *parts[2] = {draft->instead};
        TN_TRY(tn_expr_literal(b, step, &parts[1]));
        TN_TRY(tn_expr_call(b, "field", parts, 2, &draft->instead));
    }
    return TN_OK;
}

const tn_function tn_json_functions[] = {
    {"field", "aa", .row = field, .bind = bind_field},
    {"json_extract_string", "aa", .bind = bind_path, .alias = "get_json_object"},
    {0},
};
