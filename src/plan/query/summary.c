#include "plan/query/summary.h"

enum { MOST_TOLD = 8 };

static void append(tn_planner *p, const char **line, const char *lead, const char *text) {
    if (text)
        *line = tn_arena_printf(p->arena, "%s%s%s", *line ? *line : "", lead,
                                tn_show_bare(tn_bytes_of(text)).text);
}

static void tell_one(tn_planner *p, const char **line, const char *lead, size_t number,
                     const tn_expr *expr) {
    if (number <= MOST_TOLD)
        append(p, line, lead, number < MOST_TOLD ? tn_spell_out(p, expr) : "...");
}

void tn_tell(tn_planner *p, const char **line, const char *lead, const tn_exprs *exprs) {
    for (size_t i = 0; i < exprs->count; i++)
        tell_one(p, line, i ? ", " : lead, i, exprs->items[i]);
}

void tn_tell_tests(tn_planner *p, const char **line, const char *lead, const tn_exprs *tests) {
    for (size_t i = 0, told = 0; i < tests->count; i++) {
        const tn_expr *test = tests->items[i];
        if (test->kind == TN_EXPR_COLUMN && p->columns[test->column].is_verdict)
            continue;
        tell_one(p, line, told ? ", and " : lead, told, test);
        told++;
    }
}
