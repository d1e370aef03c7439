#include "plan/query/summary.h"

enum { MOST_LISTED = 8 };

static void append(tn_planner *p, const char **line, const char *lead, const char *text) {
    if (text)
        *line = tn_arena_printf(p->arena, "%s%s%s", *line ? *line : "", lead,
                                tn_show_bare(tn_bytes_of(text)).text);
}

static void append_expr(tn_planner *p, const char **line, const char *lead, size_t number,
                        const tn_expr *expr) {
    if (number <= MOST_LISTED)
        append(p, line, lead, number < MOST_LISTED ? tn_planner_describe(p, expr) : "...");
}

void tn_title_add(tn_planner *p, const char **line, const char *lead, const tn_exprs *exprs) {
    for (size_t i = 0; i < exprs->count; i++)
        append_expr(p, line, i ? ", " : lead, i, exprs->items[i]);
}

void tn_title_add_predicates(tn_planner *p, const char **line, const char *lead,
                             const tn_exprs *tests) {
    for (size_t i = 0, listed = 0; i < tests->count; i++) {
        const tn_expr *test = tests->items[i];
        if (test->kind == TN_EXPR_COLUMN && p->columns[test->column].is_verdict)
            continue;
        append_expr(p, line, listed ? ", and " : lead, listed, test);
        listed++;
    }
}
