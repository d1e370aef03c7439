/* Functions that examine JSON, and that build it. */
#include "data/json/encode.h"
#include "data/json/escapes.h"
#include "data/json/nested.h"
#include "data/json/syntax.h"
#include "data/numeral.h"
#include "data/print.h"
#include "ops/functions/intervals.h"
#include "ops/functions/nested/nested.h"

enum { VALID, COMPACT, EXISTS, TYPE, KEYS, LENGTH, SCALAR };

/* Any value as compact JSON, which is empty if the text is not JSON. */
static tn_bytes read_json(const tn_call *call, const tn_value *x) {
    if (x->kind == TN_NESTED)
        return tn_value_bytes(x);
    char *copy = tn_arena_copy(call->arena, tn_value_bytes(x));
    tn_json_parser parser = {.spans_lines = true};
    const char *end = copy ? tn_json_parse_value(&parser, copy, 0, &(tn_json_token){0}) : NULL;
    if (!end || tn_json_skip_space(&parser, end) != copy + x->size)
        return TN_NOTHING;
    return (tn_bytes){copy, tn_json_compact((tn_bytes){copy, (size_t)(end - copy)}, copy)};
}

static tn_bytes inside_of(tn_bytes json) {
    return (tn_bytes){json.data + 1, json.size - 2};
}

/* Leaves `*json` empty if there is no such part. */
static tn_status follow_step(const tn_call *call, const tn_value *step, tn_bytes *json) {
    const tn_bytes whole = *json;
    *json = TN_NOTHING;
    if (step->kind != TN_INTEGER)
        return *whole.data == '{'
                   ? tn_json_find(whole, tn_value_bytes(step), true, call->arena, json)
                   : TN_OK;
    const int64_t count = *whole.data == '[' ? tn_json_item_count(whole) : 0;
    int64_t position = step->integer + (step->integer < 0 ? count + 1 : 0);
    for (tn_bytes items = inside_of(whole); position > 0 && position <= count; position--) {
        *json = items;
        TN_TRY(tn_json_take(&items, call->arena, &(tn_value){0}));
        json->size -= items.size ? items.size + 1 : 0;
    }
    return TN_OK;
}

static const char *type_of(tn_bytes json) {
    switch (*json.data) {
    case '{': return "OBJECT";
    case '[': return "ARRAY";
    case '"': return "VARCHAR";
    case 'n': return "NULL";
    case 't':
    case 'f': return "BOOLEAN";
    default: break;
    }
    for (size_t i = 1; i < json.size; i++)
        if (!tn_is_digit(json.data[i]))
            return "DOUBLE";
    return *json.data == '-' ? "BIGINT" : "UBIGINT";
}

static tn_value list_keys(const tn_call *call, tn_bytes json) {
    tn_buffer *out = call->scratch;
    tn_buffer_put(out, '[');
    for (tn_bytes members = inside_of(json); *json.data == '{' && members.size;) {
        const tn_bytes name = members;
        if (tn_json_take(&members, call->arena, &(tn_value){0}) != TN_OK)
            return (tn_value){0};
        tn_buffer_append(out, ",", out->size > 1);
        tn_buffer_append(out, name.data, name.size - members.size - 1);
        if (tn_json_take(&members, call->arena, &(tn_value){0}) != TN_OK)
            return (tn_value){0};
    }
    tn_buffer_put(out, ']');
    tn_value list = tn_call_built_text(call);
    list.kind = list.kind == TN_LIST ? TN_NESTED : list.kind;
    return list;
}

static tn_value examine(const tn_call *call, const tn_value *x) {
    const int variant = tn_call_variant(call);
    tn_bytes json = read_json(call, x), path = tn_value_bytes(&x[1]);
    if (variant == VALID)
        return tn_value_of_boolean(json.size);
    if (!json.size)
        return tn_call_fault(call, "%s is not JSON; try() would make it NULL",
                             tn_value_show(x).text);
    const bool is_path = tn_bytes_start_with(path, tn_bytes_of("$"));
    for (path = path.size ? tn_bytes_after(path, is_path) : path; path.size && json.size;) {
        tn_value step = x[1];
        if (is_path ? !tn_json_path_take_step(&path, &step) : *path.data == '/')
            return tn_call_fault(call, "%s is not a path like '$.items[0].name'",
                                 tn_value_show(&x[1]).text);
        path.size = is_path ? path.size : 0;
        if (follow_step(call, &step, &json) != TN_OK)
            return (tn_value){0};
    }
    if (variant == EXISTS || !json.size)
        return variant == EXISTS ? tn_value_of_boolean(json.size) : (tn_value){0};
    const bool is_nested = *json.data == '[' || *json.data == '{';
    switch (variant) {
    case KEYS: return list_keys(call, json);
    case LENGTH: return tn_value_of_integer(is_nested ? tn_json_item_count(json) : 0);
    case SCALAR: return is_nested || *json.data == 'n' ? (tn_value){0} : tn_call_text(call, json);
    case TYPE:
        tn_buffer_append(call->scratch, type_of(json), strlen(type_of(json)));
        return tn_call_built_text(call);
    default: return tn_value_of_bytes(is_nested ? TN_NESTED : TN_TEXT, json);
    }
}

static tn_status bind_examine(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    const tn_function *function = draft->call.function;
    if (function->variant == LENGTH && draft->call.count == 1)
        return tn_expr_call(b, "array_length", draft->arguments, 1, &draft->instead);
    if (!tn_kind_is_nested(draft->arguments[0]->type.kind))
        TN_TRY(tn_expr_coerce(b, function->name, 't', draft->arguments));
    if (function->variant == COMPACT)
        draft->call.type.kind = TN_TEXT;
    return function->variant == KEYS
               ? tn_type_list(b->arena, (tn_type){.kind = TN_STRING}, &draft->call.type)
               : TN_OK;
}

/* The variant is the opening bracket. An object's arguments are names and values by turns. */
static tn_value build_row(const tn_call *call, size_t row) {
    const bool is_object = tn_call_variant(call) == '{';
    tn_buffer *out = call->scratch;
    out->size = 0;
    tn_buffer_put(out, is_object ? '{' : '[');
    for (size_t i = 0; i < call->expr->count; i++) {
        const tn_value *value = &call->arguments[i][row];
        const bool is_name = is_object && i % 2 == 0;
        if (value->kind == TN_FAULT)
            return *value;
        if (is_name && value->kind == TN_NULL)
            return tn_call_fault(call, "a name cannot be NULL");
        tn_buffer_append(out, is_object && !is_name ? ":" : ",", i > 0);
        if (!(is_name ? tn_json_put_string(out, tn_value_bytes(value))
                      : tn_json_put_value(out, value)))
            return tn_call_fault(call, "%s is not UTF-8", tn_value_show(value).text);
    }
    tn_buffer_put(out, is_object ? '}' : ']');
    tn_value json = tn_call_built_text(call);
    json.kind = json.kind == TN_TEXT ? TN_NESTED : json.kind;
    return json;
}

static void build(const tn_call *call, tn_value *results) {
    for (size_t row = 0; row < call->rows && tn_call_has_room(call); row++)
        results[row] = build_row(call, row);
}

static tn_status bind_build(tn_call_draft *draft) {
    const bool is_object = draft->call.function->variant == '{';
    if (is_object && draft->call.count % 2)
        return tn_complain(draft->builder, "json_object needs a name and a value for each member");
    for (size_t i = 0; is_object && i < draft->call.count; i += 2)
        TN_TRY(tn_expr_coerce(draft->builder, "json_object", 't', &draft->arguments[i]));
    draft->call.type.kind = TN_TEXT;
    return tn_bind_writable(draft);
}

#define EXAMINES(kind, what)                                                                       \
    kind, examine, .bind = bind_examine, .variant = (what), .can_fault = true, .names_line = true
#define BUILDS(bracket) .batch = build, bind_build, .variant = (bracket), .can_fault = true

const tn_function tn_json_text_functions[] = {
    {"json_valid", "a", TN_BOOLEAN, examine, .bind = bind_examine, .variant = VALID},
    {"json", "a", EXAMINES(TN_NULL, COMPACT)},
    {"json_exists", "at", EXAMINES(TN_BOOLEAN, EXISTS)},
    {"json_type", "a|t", EXAMINES(TN_STRING, TYPE)},
    {"json_keys", "a|t", EXAMINES(TN_NULL, KEYS)},
    {"json_array_length", "a|t", EXAMINES(TN_INTEGER, LENGTH)},
    {"json_value", "at", EXAMINES(TN_STRING, SCALAR)},
    {"json_object", "|a*", BUILDS('{')},
    {"json_array", "|a*", BUILDS('[')},
    {0},
};
