/* --any and --fuzzy. */
#include <stdlib.h>

#include "plan/join_plan/state.h"

/* Calls a function of the two columns that an option names. */
static tn_status compare(tn_join_binder *join, const char *option, const char *text,
                         const char *example, const char *function, const tn_expr **result) {
    tn_planner *p = &join->planner;
    const tn_expr *values[2];
    TN_TRY(tn_join_bind_operands(join, option, text, example, 1, values));
    const bool are_texts =
        tn_kind_is_text(values[0]->type.kind) && tn_kind_is_text(values[1]->type.kind);
    for (size_t i = 0; i < 2 && join->request->fuzzy; i++)
        if (values[i]->type.kind != TN_STRING)
            TN_TRY(tn_planner_call(p, &values[i], "visible form", values[i]));
    for (size_t i = 0; i < 2 && are_texts && join->request->ignore_case; i++)
        TN_TRY(tn_planner_call(p, &values[i], "lower", values[i]));
    return tn_expr_call(&p->builder, function, values, 2, result);
}

static tn_status bind_any(tn_join_binder *join) {
    tn_planner *p = &join->planner;
    const tn_join_request *request = join->request;
    if (request->numeric || request->validate)
        return tn_invalid(p->arena->cx, "--any does not go with %s",
                          request->numeric ? "--numeric; `tenon sql` can CAST the keys"
                                           : "--validate");
    tn_exprs keys = {0};
    const tn_expr *test;
    for (size_t i = 0; i < request->any_count; i++) {
        TN_TRY(compare(join, "--any", request->any[i], "phone=tel", "=", &test));
        TN_TRY(tn_exprs_add(p, &keys, test));
    }
    TN_TRY(tn_exprs_any(p, &keys, &test));
    return tn_exprs_add(p, &join->conditions, test);
}

static tn_status bind_fuzzy(tn_join_binder *join) {
    tn_planner *p = &join->planner;
    const char *text = join->request->edits ? join->request->edits : "2";
    char *end;
    const long edits = strtol(text, &end, 10);
    if (end == text || *end || edits < 0 || edits > TN_MOST_CLOSEST_EDITS)
        return tn_invalid(p->arena->cx, "--edits %s: give a whole number from 0 to %d",
                          tn_show(tn_bytes_of(text)).text, TN_MOST_CLOSEST_EDITS);
    const tn_expr *test, *most;
    TN_TRY(compare(join, "--fuzzy", join->request->fuzzy, "name=title", "levenshtein", &test));
    TN_TRY(tn_expr_literal(&p->builder, tn_value_of_integer(edits), &most));
    TN_TRY(tn_planner_call(p, &test, "<=", test, most));
    return tn_exprs_add(p, &join->conditions, test);
}

tn_status tn_join_bind_likeness(tn_join_binder *join) {
    const tn_join_request *request = join->request;
    tn_context *cx = join->planner.arena->cx;
    if (request->edits && !request->fuzzy)
        return tn_invalid(cx, "--edits needs --fuzzy, as in --fuzzy name=title");
    if (request->fuzzy && (request->any_count || join->conditions.count))
        return tn_invalid(cx, "--fuzzy goes with --on, but not with --any, --asof or --between; "
                              "`tenon sql` can combine them");
    if (request->any_count && request->asof)
        return tn_invalid(cx, "give --asof or --any, but not both");
    return request->fuzzy ? bind_fuzzy(join) : request->any_count ? bind_any(join) : TN_OK;
}

tn_status tn_join_restore_order(tn_join_binder *join, tn_relation **rows) {
    tn_planner *p = &join->planner;
    TN_TRY(tn_relation_wrap(p, TN_RELATION_ORDER, rows));
    tn_sort_keys *keys = &(*rows)->order.keys;
    for (size_t i = 0; i < (tn_join_kind_filters(join->request->kind) ? 1 : 2); i++) {
        const tn_expr *place;
        TN_TRY(tn_scan_project(p, join->inputs[i].scan, (tn_scan_column){.kind = TN_SCAN_ORIGIN},
                               NULL, &place));
        TN_APPEND(p->arena, keys->items, keys->count, (tn_sort_key){.value = place});
    }
    return TN_OK;
}
