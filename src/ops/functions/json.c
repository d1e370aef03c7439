/* Reaching into nested values. What is not there is NULL. */
#include "format/json/nested.h"
#include "ops/expr/build.h"

static tn_value field(const tn_call *call, const tn_value *x) {
    if (x->kind != TN_NESTED)
        return (tn_value){0};
    tn_value found;
    tn_bytes nested = tn_value_bytes(x);
    tn_status status = x[1].kind == TN_INTEGER
                           ? tn_json_item(nested, x[1].integer, call->arena, &found)
                           : tn_json_member(nested, tn_value_bytes(&x[1]), call->arena, &found);
    return status == TN_OK ? found : (tn_value){0};
}

static tn_status bind_field(tn_draft *draft) {
    const tn_expr **x = draft->arguments;
    if (tn_kind_is_scalar(x[0]->type.kind) && x[0]->type.kind != TN_NULL)
        return tn_complain(draft->builder, "%.100s is of type %s, which has no fields",
                           tn_expr_show(x[0], draft->builder->arena->cx).text,
                           tn_type_name(x[0]->type).text);
    draft->call.type = (tn_type){.kind = TN_TEXT};
    draft->call.spelling = x[0]->spelling;
    return tn_expr_coerce(draft->builder, "[]", tn_kind_is_number(x[1]->type.kind) ? 'i' : 't',
                          &x[1]);
}

const tn_function tn_json_functions[] = {
    {"field", "aa", .row = field, .bind = bind_field},
    {0},
};
