/* Hive's paths into JSON: `$`, then steps such as .name, [0] and [*]. A name is looked for in each
 * object of an array. Whatever is not there, or is not sound, gives NULL. */
#include "data/json/nested.h"
#include "data/numeral.h"
#include "data/real.h"
#include "ops/expr/build.h"

/* Takes an item off the inside of an array, as JSON. */
static tn_status take_item(tn_bytes *items, tn_arena *arena, tn_bytes *json) {
    *json = *items;
    TN_TRY(tn_json_take(items, arena, &(tn_value){0}));
    json->size -= items->size + (items->size > 0);
    return TN_OK;
}

static tn_bytes inside_of(tn_bytes json) {
    return json.size && *json.data == '[' ? (tn_bytes){json.data + 1, json.size - 2} : TN_NOTHING;
}

/* Of each array among `*items`, keeps the item at `index`, or with -1 all of them. */
static tn_status follow_index(const tn_call *call, int64_t index, tn_bytes *items, size_t *count) {
    tn_buffer *out = call->scratch;
    out->size = *count = 0;
    for (tn_bytes array, item; items->size;) {
        TN_TRY(take_item(items, call->arena, &array));
        array = inside_of(array);
        for (int64_t at = 0; array.size && (index < 0 || at <= index); at++) {
            TN_TRY(take_item(&array, call->arena, &item));
            if (index >= 0 && at < index)
                continue;
            tn_buffer_put(out, (*count)++ ? ',' : '[');
            tn_buffer_append(out, item.data, item.size);
        }
    }
    tn_buffer_append(out, *count ? "]" : "[]", *count ? 1 : 2);
    const char *kept = tn_arena_copy(call->arena, tn_buffer_view(out));
    *items = kept ? inside_of((tn_bytes){kept, out->size}) : TN_NOTHING;
    return tn_check(call->arena->cx);
}

/* Several results become an array, and one stands alone. */
static tn_status follow_indices(const tn_call *call, tn_bytes *path, tn_bytes *json) {
    size_t count = 1;
    while (path->size && *path->data == '[') {
        const bool is_all = tn_bytes_start_with(*path, tn_bytes_of("[*]"));
        int64_t index = 0;
        size_t size = 1 + is_all;
        for (; size < path->size && tn_is_digit(path->data[size]) && index < INT32_MAX; size++)
            index = index * 10 + path->data[size] - '0';
        if (size == 1 || size == path->size || path->data[size] != ']') {
            *json = TN_NOTHING;
            return TN_OK;
        }
        *path = tn_bytes_after(*path, size + 1);
        TN_TRY(follow_index(call, is_all ? -1 : index, json, &count));
    }
    if (count > 1)
        *json = (tn_bytes){json->data - 1, json->size + 2};
    return TN_OK;
}

static tn_status follow_name(const tn_call *call, tn_bytes *path, tn_bytes *json) {
    tn_bytes name = {path->data + 1, 0};
    while (name.size + 1 < path->size && name.data[name.size] != '.' && name.data[name.size] != '[')
        name.size++;
    *path = tn_bytes_after(*path, name.size + 1);
    if (!name.size && path->size && *path->data == '[')
        return TN_OK;
    if (*json->data == '{')
        return tn_json_find(*json, name, true, call->arena, json);
    tn_value members = {0};
    call->scratch->size = 0;
    if (*json->data == '[')
        TN_TRY(tn_json_collect_members(call, *json, name, &members));
    *json = tn_value_bytes(&members);
    return TN_OK;
}

/* Hive reads a number with a point or an exponent as a double, and prints that. */
static void put_respelt(tn_bytes json, tn_buffer *out) {
    for (size_t size; json.size; json = tn_bytes_after(json, size)) {
        const bool is_string = *json.data == '"', is_number = tn_is_digit(*json.data);
        bool is_real = false;
        for (size = 1; is_string && json.data[size] != '"';)
            size += 1 + (json.data[size] == '\\');
        for (; is_number && size < json.size && !strchr(",]}", json.data[size]); size++)
            is_real |= !tn_is_digit(json.data[size]);
        size += is_string;
        tn_value number = tn_value_of_bytes(TN_JSON_NUMBER, (tn_bytes){json.data, size});
        tn_value real = tn_value_of_double(0);
        char room[TN_DECIMAL_ROOM];
        if (is_real && tn_real_parse(&number, false, &real.real))
            tn_buffer_append(out, room, (size_t)(tn_real_format_java(&real, room) - room));
        else
            tn_buffer_append(out, json.data, size);
    }
}

static tn_value text_of(const tn_call *call, tn_bytes json) {
    tn_value text;
    if (!json.size || *json.data == 'n')
        return (tn_value){0};
    if (*json.data == '"')
        return tn_json_take(&json, call->arena, &text) == TN_OK
                   ? tn_call_text(call, tn_value_bytes(&text))
                   : (tn_value){0};
    call->scratch->size = 0;
    put_respelt(json, call->scratch);
    return tn_call_built_text(call);
}

static tn_value follow(const tn_call *call, const tn_value *x) {
    tn_bytes json = tn_value_bytes(x), path = tn_value_bytes(&x[1]);
    if (x->kind != TN_NESTED || !path.size || *path.data != '$')
        return (tn_value){0};
    path = tn_bytes_after(path, 1);
    const bool wants_array =
        tn_bytes_start_with(path, tn_bytes_of("[")) || tn_bytes_start_with(path, tn_bytes_of(".["));
    if (path.size && wants_array != (*json.data == '['))
        return (tn_value){0};
    while (path.size && json.size)
        if ((*path.data != '.' && *path.data != '[') ||
            (*path.data == '.' ? follow_name : follow_indices)(call, &path, &json) != TN_OK)
            return (tn_value){0};
    return text_of(call, json);
}

/* For json_tuple, whose names are no paths. */
static tn_value take_member(const tn_call *call, const tn_value *x) {
    tn_bytes json;
    return x->kind == TN_NESTED && tn_json_find(tn_value_bytes(x), tn_value_bytes(&x[1]), true,
                                                call->arena, &json) == TN_OK
               ? text_of(call, json)
               : (tn_value){0};
}

static tn_status bind_path(tn_call_draft *draft) {
    return tn_expr_as_nested_or_null(draft->builder, draft->arguments);
}

const tn_function tn_json_path_functions[] = {
    {"json at path", "tt", TN_STRING, follow, .bind = bind_path, .can_fault = true},
    {"json member", "tt", TN_STRING, take_member, .bind = bind_path, .can_fault = true},
    {0},
};
