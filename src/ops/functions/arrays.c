/* Functions of JSON arrays, and the two that mean one thing for an array and another for a text. */
#include "data/json/nested.h"
#include "ops/expr/build.h"
#include "ops/functions/characters.h"

enum { ONLY_ARRAYS, TEXTS_TOO };

static bool is_array(const tn_value *value) {
    return value->kind == TN_NESTED && *value->data == '[';
}

static tn_value length(const tn_call *call, const tn_value *x) {
    if (is_array(x))
        return tn_value_of_integer(tn_json_item_count(tn_value_bytes(x)));
    if (tn_call_variant(call) == ONLY_ARRAYS)
        return (tn_value){0};
    return tn_value_of_integer((int64_t)tn_character_count(tn_value_bytes(x)));
}

/* Items are compared as keys of text are. */
static tn_value contains(const tn_call *call, const tn_value *x) {
    if (!is_array(x) && tn_call_variant(call) == ONLY_ARRAYS)
        return (tn_value){0};
    if (!is_array(x))
        return tn_value_of_boolean(tn_find_text(tn_value_bytes(&x[0]), tn_value_bytes(&x[1])) !=
                                   SIZE_MAX);
    const tn_value typed =
        x[1].kind == TN_TEXT ? tn_value_of_bytes(TN_TEXT, tn_value_bytes(&x[1])) : x[1];
    tn_value sought = tn_key_text(TN_MATCH_TEXT, &typed, call->arena), item;
    tn_bytes items = {x->data + 1, x->size - 2};
    while (items.size && tn_json_take(&items, call->arena, &item) == TN_OK) {
        if (item.kind == TN_NULL)
            continue;
        item = tn_key_text(TN_MATCH_TEXT, &item, call->arena);
        if (tn_bytes_equal(tn_value_bytes(&item), tn_value_bytes(&sought)))
            return tn_value_of_boolean(true);
    }
    return tn_value_of_boolean(false);
}

static bool is_collection(const tn_call_draft *draft) {
    return draft->arguments[0]->type.kind == TN_LIST || draft->arguments[0]->type.kind == TN_MAP;
}

static tn_status bind_array(tn_call_draft *draft) {
    if (is_collection(draft))
        return tn_expr_call(draft->builder, draft->call.count == 1 ? "cardinality" : "list_has",
                            draft->arguments, draft->call.count, &draft->instead);
    return tn_expr_as_nested(draft->builder, &draft->arguments[0]);
}

static tn_status bind_array_or_text(tn_call_draft *draft) {
    if (is_collection(draft))
        return bind_array(draft);
    for (size_t i = draft->arguments[0]->type.kind == TN_NESTED; i < draft->call.count; i++)
        TN_TRY(
            tn_expr_coerce(draft->builder, draft->call.function->name, 't', &draft->arguments[i]));
    return TN_OK;
}

#define OF_ARRAY .bind = bind_array, .variant = ONLY_ARRAYS
#define OF_EITHER .bind = bind_array_or_text, .variant = TEXTS_TOO

const tn_function tn_array_functions[] = {
    {"length", "a", TN_INTEGER, length, OF_EITHER, .alias = "len"},
    {"contains", "aa", TN_BOOLEAN, contains, OF_EITHER},
    {"array_length", "a", TN_INTEGER, length, OF_ARRAY},
    {"array_contains", "aa", TN_BOOLEAN, contains, OF_ARRAY, .alias = "list_contains"},
    {0},
};
