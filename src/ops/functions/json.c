/* Reaching into nested values, and into text that holds JSON. What is not there is NULL. */
#include "base/take.h"
#include "data/json/escapes.h"
#include "data/json/nested.h"
#include "data/json/syntax.h"
#include "data/numeral.h"
#include "data/print.h"
#include "ops/expr/build.h"
#include "ops/field_watch.h"
#include "ops/functions/json_members.h"
#include "ops/functions/nested/nested.h"

/* A subscript or a dot takes a name in any letter case, and a path only as it is written. Hive's
 * paths also find nothing in what is not JSON, and look for a name in each item of an array. */
typedef enum { SUBSCRIPT, PATH, HIVE_PATH } access;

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
        return tn_call_variant(call) == HIVE_PATH
                   ? (tn_value){0}
                   : tn_call_fault(call, "%s is not JSON; try() would make it NULL",
                                   tn_value_show(x).text);
    text = (tn_bytes){copy, (size_t)(end - copy)};
    return tn_value_of_bytes(TN_NESTED, (tn_bytes){copy, tn_json_compact(text, copy)});
}

/* A call of its own, so that text is parsed once however many parts are taken from it. */
static tn_status as_nested(tn_builder *b, access how, const tn_expr **expr) {
    static const tn_function as_json = {
        "as json", "a", TN_TEXT, read_json, .can_fault = true, .names_line = true};
    static const tn_function as_json_or_null = {"as json", "a", TN_TEXT, read_json,
                                                .variant = HIVE_PATH};
    tn_type type = (*expr)->type;
    if (tn_kind_is_scalar(type.kind) && type.kind != TN_NULL)
        return tn_complain(b, "%.100s is of type %s, which has no fields",
                           tn_expr_show(*expr, b->arena->cx).text, tn_type_name(type).text);
    if (tn_kind_is_nested(type.kind) || (tn_expr_is(*expr, "field") && !(*expr)->function->vector))
        return TN_OK;
    return tn_expr_apply(b, how == HIVE_PATH ? &as_json_or_null : &as_json, expr, 1, expr);
}

tn_status tn_expr_as_nested(tn_builder *b, const tn_expr **expr) {
    return as_nested(b, SUBSCRIPT, expr);
}

tn_status tn_expr_as_nested_or_null(tn_builder *b, const tn_expr **expr) {
    return as_nested(b, HIVE_PATH, expr);
}

tn_status tn_json_collect_members(const tn_call *call, tn_bytes array, tn_bytes name,
                                  tn_value *found) {
    tn_buffer *out = call->scratch;
    for (tn_bytes items = {array.data + 1, array.size - 2}; items.size;) {
        tn_value item;
        tn_bytes member = {0};
        TN_TRY(tn_json_take(&items, call->arena, &item));
        if (item.kind == TN_NESTED)
            TN_TRY(tn_json_find(tn_value_bytes(&item), name, true, call->arena, &member));
        if (!member.size || *member.data == 'n' || tn_bytes_equal(member, tn_bytes_of("[]")))
            continue;
        bool is_array = *member.data == '[';
        tn_buffer_put(out, out->size ? ',' : '[');
        tn_buffer_append(out, member.data + is_array, member.size - (is_array ? 2 : 0));
    }
    if (!out->size)
        return TN_OK;
    tn_buffer_put(out, ']');
    *found = tn_value_of_bytes(TN_NESTED, tn_buffer_view(out));
    return tn_value_keep(found, call->arena);
}

static tn_status find_part(const tn_call *call, const tn_value *x, tn_value *found) {
    tn_bytes nested = tn_value_bytes(x);
    access how = tn_call_variant(call);
    if (x[1].kind == TN_INTEGER)
        return tn_json_item(nested, x[1].integer, call->arena, found);
    if (how == HIVE_PATH && *nested.data == '[')
        return tn_json_collect_members(call, nested, tn_value_bytes(&x[1]), found);
    return tn_json_member(nested, tn_value_bytes(&x[1]), how != SUBSCRIPT, call->arena, found);
}

static tn_value field(const tn_call *call, const tn_value *x) {
    if (call->expr->function->can_fault && tn_kind_is_text(x->kind) && x->size)
        return tn_call_fault(
            call, "%s is not an array; for a character use substr(), and for NULL use try()",
            tn_value_show(x).text);
    tn_value found = {0};
    if (x->kind == TN_NESTED && find_part(call, x, &found) != TN_OK)
        return (tn_value){0};
    if (call->expr->prepared)
        tn_field_watch_note(call->expr->prepared, found.kind != TN_NULL);
    return found;
}

static bool is_constant_name(const tn_expr *expr) {
    return expr->kind == TN_EXPR_LITERAL && tn_kind_is_text(expr->literal.kind);
}

bool tn_is_json_member_call(const tn_expr *expr) {
    return expr->function && expr->function->row == field && expr->count == 2 &&
           expr->function->variant != HIVE_PATH && is_constant_name(expr->arguments[1]);
}

static tn_status bind_field(tn_call_draft *draft) {
    /* Other dialects take text[1] for its first character, so here it must not be NULL. */
    static const tn_function item = {"field", "aa", .row = field, .can_fault = true};
    tn_builder *b = draft->builder;
    const tn_expr **x = draft->arguments;
    access how = draft->call.function->variant;
    const tn_kind kind = x[0]->type.kind;
    if (how == SUBSCRIPT && tn_kind_has_fields(kind) &&
        (kind != TN_STRUCT || is_constant_name(x[1])))
        return tn_bind_subscript(draft, false);
    bool is_index = tn_kind_is_number(x[1]->type.kind);
    if (is_index && how == SUBSCRIPT)
        draft->call.function = &item;
    draft->call.type = (tn_type){.kind = TN_TEXT};
    draft->call.traits = x[0]->traits;
    draft->call.traits.is_line = false;
    TN_TRY(as_nested(b, how, &x[0]));
    if (is_constant_name(x[1])) {
        tn_field_watch *watch;
        TN_TRY(tn_field_watch_for(b, NULL, tn_value_bytes(&x[1]->literal), &watch));
        draft->call.prepared = watch;
    }
    return tn_expr_coerce(b, "[]", is_index ? 'i' : 't', &x[1]);
}

static tn_status bind_required_field(tn_call_draft *draft) {
    const tn_expr **x = draft->arguments;
    tn_field_watch *watch;
    if (tn_kind_has_fields(x[0]->type.kind))
        return tn_bind_subscript(draft, true);
    TN_TRY(tn_expr_call(draft->builder, "field", x, 2, &draft->instead));
    TN_TRY(tn_expr_as_nested(draft->builder, &x[0]));
    return tn_field_watch_for(draft->builder, x[0], tn_value_bytes(&x[1]->literal), &watch);
}

static tn_bytes take_until(tn_bytes *path, const char *stops) {
    tn_bytes taken = {path->data, 0};
    while (taken.size < path->size && !strchr(stops, path->data[taken.size]))
        taken.size++;
    *path = tn_bytes_after(*path, taken.size);
    return taken;
}

bool tn_json_path_take_step(tn_bytes *path, tn_value *step) {
    if (tn_take_prefix(path, ".\"")) {
        *step = tn_value_of_bytes(TN_STRING, take_until(path, "\""));
        return tn_take_prefix(path, "\"");
    }
    if (tn_take_prefix(path, ".")) {
        *step = tn_value_of_bytes(TN_STRING, take_until(path, ".[*"));
        return step->size;
    }
    if (!tn_take_prefix(path, "["))
        return false;
    if (tn_bytes_start_with(*path, tn_bytes_of("#-")))
        *path = tn_bytes_after(*path, 1);
    tn_value digits = tn_value_of_bytes(TN_TEXT, take_until(path, ".]"));
    if (!tn_take_prefix(path, "]") || !tn_read_short_decimal(&digits, '.', step))
        return false;
    step->integer += step->integer >= 0;
    return true;
}

/* Appends the JSON of each part that the rest of a path leads to, after a comma. */
static tn_status collect_matches(const tn_call *call, tn_bytes json, tn_bytes path) {
    if (!path.size) {
        tn_buffer_put(call->scratch, ',');
        tn_buffer_append(call->scratch, json.data, json.size);
        return TN_OK;
    }
    tn_value step = {0}, item;
    if (!tn_take_prefix(&path, "[*]"))
        (void)tn_json_path_take_step(&path, &step);
    if (*json.data != (step.kind == TN_STRING ? '{' : '['))
        return TN_OK;
    if (step.kind == TN_STRING) {
        TN_TRY(tn_json_find(json, tn_value_bytes(&step), true, call->arena, &json));
        return json.size ? collect_matches(call, json, path) : TN_OK;
    }
    const int64_t wanted =
        step.integer < 0 ? tn_json_item_count(json) + 1 + step.integer : step.integer;
    tn_bytes items = {json.data + 1, json.size - 2};
    for (int64_t position = 1; items.size; position++) {
        json = items;
        TN_TRY(tn_json_take(&items, call->arena, &item));
        json.size -= items.size + (items.size > 0);
        if (step.kind == TN_NULL || position == wanted)
            TN_TRY(collect_matches(call, json, path));
    }
    return TN_OK;
}

static tn_value all_matches(const tn_call *call, const tn_value *x) {
    tn_buffer *out = call->scratch;
    if (x->kind == TN_NESTED &&
        collect_matches(call, tn_value_bytes(x), tn_value_bytes(&x[1])) != TN_OK)
        return (tn_value){0};
    if (!out->size)
        tn_buffer_put(out, ',');
    tn_buffer_put(out, ']');
    tn_value array = tn_value_of_bytes(TN_NESTED, tn_buffer_view(out));
    if (tn_check(call->arena->cx) != TN_OK)
        return (tn_value){0};
    out->data[0] = '[';
    return tn_value_keep(&array, call->arena) == TN_OK ? array : (tn_value){0};
}

static tn_status bind_matches(tn_call_draft *draft) {
    draft->call.type = (tn_type){.kind = TN_TEXT};
    return tn_expr_as_nested(draft->builder, &draft->arguments[0]);
}

/* Whether it is a sound path with a `[*]` in it. */
static bool has_wildcard(tn_bytes path) {
    enum { MOST_STEPS = 256 };
    bool has = false;
    for (size_t steps = 0; path.size; steps++) {
        const bool is_wildcard = tn_take_prefix(&path, "[*]");
        if (steps > MOST_STEPS || (!is_wildcard && !tn_json_path_take_step(&path, &(tn_value){0})))
            return false;
        has |= is_wildcard;
    }
    return has;
}

static tn_status bind_path(tn_call_draft *draft) {
    static const tn_function steps[] = {
        [PATH] = {"field", "aa", .row = field, .bind = bind_field, .variant = PATH},
        [HIVE_PATH] = {"field", "aa", .row = field, .bind = bind_field, .variant = HIVE_PATH},
    };
    const tn_function *follow = &steps[draft->call.function->variant];
    tn_builder *b = draft->builder;
    const tn_expr **x = draft->arguments;
    if (x[1]->kind == TN_EXPR_LITERAL && x[1]->literal.kind == TN_INTEGER) {
        int64_t index = x[1]->literal.integer;
        TN_TRY(tn_expr_literal(b, tn_value_of_integer(index + (index >= 0 && index < INT64_MAX)),
                               &x[1]));
        return tn_expr_apply(b, follow, x, 2, &draft->instead);
    }
    TN_TRY(tn_expr_coerce(b, "a JSON path", 'c', &x[1]));
    tn_bytes whole = tn_value_bytes(&x[1]->literal), path = whole;
    if (tn_bytes_start_with(path, tn_bytes_of("/")))
        return tn_complain(b,
                           "%.100s is a JSON Pointer; write a path like '$.items[0].name', with "
                           "double quotes around a name that has a slash",
                           tn_show(whole).text);
    if (!tn_take_prefix(&path, "$"))
        return tn_expr_apply(b, follow, draft->arguments, 2, &draft->instead);
    if (follow->variant == PATH && has_wildcard(path)) {
        static const tn_function matches = {"json_extract", "ac", .row = all_matches,
                                            .bind = bind_matches};
        TN_TRY(tn_expr_literal(b, tn_value_of_bytes(TN_STRING, path), &x[1]));
        return tn_expr_apply(b, &matches, x, 2, &draft->instead);
    }
    for (draft->instead = draft->arguments[0]; path.size;) {
        tn_value step;
        if (!tn_json_path_take_step(&path, &step))
            return tn_complain(b, "%s is not a path like '$.items[0].name'", tn_show(whole).text);
        const tn_expr *parts[2] = {draft->instead};
        TN_TRY(tn_expr_literal(b, step, &parts[1]));
        TN_TRY(tn_expr_apply(b, follow, parts, 2, &draft->instead));
    }
    return TN_OK;
}

const tn_function tn_json_functions[] = {
    {"field", "aa", .row = field, .bind = bind_field},
    {"required field", "ac", .bind = bind_required_field},
    {"json_extract_string", "aa", .bind = bind_path, .variant = PATH, .alias = "json_extract"},
    {"get_json_object", "aa", .bind = bind_path, .variant = HIVE_PATH},
    {0},
};
