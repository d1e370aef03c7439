/* Truth, NULL and choice. AND, OR and CASE are bound here, and run in ops/expr/control.c. */
#include "ops/expr/build.h"
#include "ops/kernels/kernels.h"

static bool is_boolean(const tn_value *value, bool truth) {
    return (value->kind == TN_BOOLEAN) & ((value->integer != 0) == truth);
}

tn_status tn_expr_as_filter(tn_builder *b, const tn_expr *from, const tn_expr **expr) {
    static const tn_function filter_and = {"and", .control = TN_CONTROL_FILTER_AND};
    *expr = from;
    if (!tn_expr_is(from, "and"))
        return TN_OK;
    const tn_expr **sides;
    TN_NEW(sides, b->arena, from->count);
    for (size_t i = 0; i < from->count; i++)
        TN_TRY(tn_expr_as_filter(b, from->arguments[i], &sides[i]));
    tn_expr call = *from;
    call.function = &filter_and;
    call.arguments = sides;
    return tn_expr_seal(b, &call, expr);
}

static void negate(const tn_call *call, tn_value *results) {
    for (size_t row = 0; row < call->rows; row++) {
        const tn_value *value = &call->arguments[0][row];
        results[row] = value->kind == TN_BOOLEAN ? tn_value_of_boolean(!value->integer) : *value;
    }
}

enum { IS_FALSE, IS_TRUE, IS_NULL, MAY_HOLD };

static void test(const tn_call *call, tn_value *results) {
    int variant = tn_call_variant(call);
    for (size_t row = 0; row < call->rows; row++) {
        const tn_value *value = &call->arguments[0][row];
        if (value->kind == TN_FAULT)
            results[row] = variant == MAY_HOLD ? tn_value_of_boolean(true) : *value;
        else
            results[row] =
                tn_value_of_boolean(variant == IS_NULL ? value->kind == TN_NULL
                                                       : is_boolean(value, variant != IS_FALSE));
    }
}

enum { DROP_FAULTS, RAISE_FAULTS };

static void settle_faults(const tn_call *call, tn_value *results) {
    for (size_t row = 0; row < call->rows; row++) {
        const tn_value *value = &call->arguments[0][row];
        if (value->kind == TN_FAULT && tn_call_variant(call) == RAISE_FAULTS) {
            (void)tn_raise(call->arena->cx, value);
            return;
        }
        results[row] = value->kind == TN_FAULT ? (tn_value){0} : *value;
    }
}

static void pass_unless_faulty(const tn_call *call, tn_value *results) {
    for (size_t row = 0; row < call->rows; row++)
        results[row] = call->arguments[call->arguments[1][row].kind == TN_FAULT][row];
}

static void coalesce(const tn_call *call, tn_value *results) {
    for (size_t row = 0; row < call->rows; row++) {
        size_t i = 0;
        while (i + 1 < call->expr->count && call->arguments[i][row].kind == TN_NULL)
            i++;
        results[row] = call->arguments[i][row];
    }
}

static tn_status bind_like_first(tn_call_draft *draft) {
    draft->call.type = draft->arguments[0]->type;
    draft->call.traits = draft->arguments[0]->traits;
    draft->call.passes_values = true;
    return TN_OK;
}

tn_status tn_bind_alike(tn_call_draft *draft) {
    TN_TRY(tn_expr_unify(draft->builder, draft->arguments, draft->call.count));
    TN_TRY(bind_like_first(draft));
    return tn_expr_shared_traits(draft->builder, draft->arguments, draft->call.count,
                                 &draft->call.traits);
}

static tn_status bind_case(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    size_t count = draft->call.count, branches = (count + 1) / 2;
    const tn_expr **results;
    TN_NEW(results, b->arena, branches);
    for (size_t i = 0; i < branches; i++)
        results[i] = draft->arguments[tn_min(2 * i + 1, count - 1)];
    TN_TRY(tn_expr_unify(b, results, branches));
    for (size_t i = 0; i < branches; i++)
        draft->arguments[tn_min(2 * i + 1, count - 1)] = results[i];
    for (size_t i = 0; i + 1 < count; i += 2)
        TN_TRY(tn_expr_coerce(b, "WHEN", 'b', &draft->arguments[i]));
    draft->call.type = results[0]->type;
    draft->call.passes_values = true;
    TN_TRY(tn_expr_shared_traits(b, results, branches, &draft->call.traits));
    return tn_bind_switch(draft);
}

static tn_status bind_nullif(tn_call_draft *draft) {
    const tn_expr *parts[3] = {[2] = draft->arguments[0]};
    TN_TRY(tn_expr_call(draft->builder, "=", draft->arguments, 2, &parts[0]));
    TN_TRY(tn_expr_literal(draft->builder, (tn_value){0}, &parts[1]));
    return tn_expr_call(draft->builder, "case", parts, 3, &draft->instead);
}

static tn_status bind_nvl2(tn_call_draft *draft) {
    const tn_expr *parts[] = {NULL, draft->arguments[2], draft->arguments[1]};
    TN_TRY(tn_expr_call(draft->builder, "is null", draft->arguments, 1, &parts[0]));
    return tn_expr_call(draft->builder, "case", parts, 3, &draft->instead);
}

static void check_row_count(const tn_call *call, tn_value *results) {
    for (size_t row = 0; row < call->rows; row++) {
        const tn_value *count = &call->arguments[1][row];
        results[row] = count->kind == TN_INTEGER && count->integer > 1
                           ? tn_call_fault(call, "a subquery that stands for a value gave more "
                                                 "than one row; add LIMIT 1, or use IN")
                           : call->arguments[0][row];
    }
}

static tn_value raise_error(const tn_call *call, const tn_value *x) {
    (void)call;
    return tn_value_of_bytes(TN_FAULT, tn_value_bytes(x));
}

/* It is not folded, or a branch that no row takes would stop the query. */
static tn_status bind_error(tn_call_draft *draft) {
    return tn_expr_seal(draft->builder, &draft->call, &draft->instead);
}

const tn_function tn_logic_functions[] = {
    {"error", "t", .row = raise_error, .bind = bind_error, .can_fault = true},
    {"and", "b*", TN_BOOLEAN, .bind = tn_bind_connective, .control = TN_CONTROL_AND},
    {"or", "b*", TN_BOOLEAN, .bind = tn_bind_connective, .control = TN_CONTROL_OR},
    {"not", "b", TN_BOOLEAN, .batch = negate, .kernel = tn_negation_kernel},
    {"is null", "a", TN_BOOLEAN, .batch = test, .variant = IS_NULL, .kernel = tn_null_test_kernel},
    {"is true", "b", TN_BOOLEAN, .batch = test, .variant = IS_TRUE, .kernel = tn_truth_test_kernel},
    {"is false", "b", TN_BOOLEAN, .batch = test, .variant = IS_FALSE},
    {"may hold", "b", TN_BOOLEAN, .batch = test, .variant = MAY_HOLD,
     .kernel = tn_truth_test_kernel},
    {"raise faults", "a", .batch = settle_faults, .bind = tn_bind_alike, .variant = RAISE_FAULTS,
     .has_effects = true, .kernel = tn_faultless_kernel},
    {"unless faulty", "aa", .batch = pass_unless_faulty, .bind = bind_like_first},
    {"try", "a", .batch = settle_faults, .bind = tn_bind_alike, .variant = DROP_FAULTS,
     .kernel = tn_faultless_kernel},
    {"coalesce", "a*", .batch = coalesce, .bind = tn_bind_alike},
    {"ifnull", "aa", .batch = coalesce, .bind = tn_bind_alike, .alias = "nvl"},
    {"case", "aa*", .control = TN_CONTROL_CASE, .bind = bind_case},
    {"if", "baa", .control = TN_CONTROL_CASE, .bind = bind_case},
    {"nvl2", "aaa", .bind = bind_nvl2},
    {"only row", "aa", .batch = check_row_count, .bind = bind_like_first, .can_fault = true},
    {"nullif", "aa", .bind = bind_nullif},
    {0},
};
