/* --asof and --between. */
#include "plan/join_plan/state.h"

/* For a bound of the second input, which is usually the build side. */
static void note_held(tn_planner *p, const tn_expr *bound) {
    if (bound->kind == TN_EXPR_COLUMN)
        p->columns[bound->column].is_held = true;
}

static tn_status bind_within(tn_arena *arena, const char *text, tn_asof *asof) {
    tn_quantity *within;
    TN_NEW(within, arena, 1);
    const char *padded = tn_arena_copy(arena, tn_bytes_of(text));
    if (!padded)
        return TN_FAILED;
    if (!tn_quantity_parse(tn_bytes_of(padded), within))
        return tn_invalid(arena->cx,
                          "--within %s: give a number, or a length of time such as 250ms, 30s, 5m, "
                          "2h or 7d",
                          tn_show(tn_bytes_of(text)).text);
    asof->within = within;
    return TN_OK;
}

static tn_status bind_asof(tn_join_binder *join) {
    tn_planner *p = &join->planner;
    const tn_join_request *request = join->request;
    if (tn_join_keeps_unmatched(request->kind, 1))
        return tn_invalid(p->arena->cx, "--asof takes --how left, inner, semi or anti");
    if (request->between_count)
        return tn_invalid(p->arena->cx, "give --asof or --between, but not both");
    tn_asof *asof;
    TN_NEW(asof, p->arena, 1);
    asof->is_nearest = request->direction == TN_NEAREST;
    if (request->within)
        TN_TRY(bind_within(p->arena, request->within, asof));
    join->asof = asof;
    const tn_expr *times[2], *test;
    TN_TRY(tn_join_bind_operands(join, "--asof", request->asof, "at=since", 1, times));
    note_held(p, times[1]);
    TN_TRY(
        tn_expr_call(&p->builder, request->direction == TN_FORWARD ? "<=" : ">=", times, 2, &test));
    return tn_exprs_add(p, &join->conditions, test);
}

tn_status tn_join_bind_ranges(tn_join_binder *join) {
    tn_planner *p = &join->planner;
    const tn_join_request *request = join->request;
    if (request->asof)
        return bind_asof(join);
    for (size_t i = 0; i < request->between_count; i++) {
        const tn_expr *values[3], *test;
        TN_TRY(tn_join_bind_operands(join, "--between", request->between[i], "address=low,high", 2,
                                     values));
        note_held(p, values[1]);
        note_held(p, values[2]);
        TN_TRY(tn_expr_call(&p->builder, "between", values, 3, &test));
        TN_TRY(tn_exprs_add_conjuncts(p, &join->conditions, test));
    }
    return TN_OK;
}
