#include "ops/aggregates/median.h"

#include <math.h>
#include <stdlib.h>

#include "data/real.h"
#include "ops/expr/build.h"

static tn_value to_bytes(const tn_call *call, const tn_value *x) {
    tn_buffer_append(call->scratch, &x->real, sizeof x->real);
    return tn_call_built_text(call);
}

tn_status tn_expr_double_bytes(tn_builder *b, const tn_expr *real, const tn_expr **expr) {
    static const tn_function bytes = {"bytes of", "d", TN_BINARY, .row = to_bytes};
    return tn_expr_apply(b, &bytes, &real, 1, expr);
}

static int compare_doubles(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return isnan(x) || isnan(y) ? !isnan(y) - !isnan(x) : (x > y) - (x < y);
}

static tn_value find_middle(const tn_call *call, const tn_value *x) {
    size_t count = x->size / sizeof(double);
    double *all = tn_arena_alloc(call->arena, x->size);
    if (!all)
        return (tn_value){0};
    qsort(memcpy(all, x->data, x->size), count, sizeof *all, compare_doubles);
    return tn_value_of_double(all[(count - 1) / 2] / 2 + all[count / 2] / 2);
}

tn_status tn_expr_median(tn_builder *b, const tn_expr *state, const tn_expr **expr) {
    static const tn_function middle = {"middle of", "a", TN_DOUBLE, .row = find_middle};
    return tn_expr_apply(b, &middle, &state, 1, expr);
}
