/* Lists of expressions, of sort keys and of definitions. */
#include "plan/query/relation.h"

tn_status tn_exprs_add(tn_planner *p, tn_exprs *exprs, const tn_expr *expr) {
    TN_APPEND(p->arena, exprs->items, exprs->count, expr);
    return TN_OK;
}

bool tn_exprs_have(const tn_exprs *exprs, const tn_expr *expr) {
    for (size_t i = 0; i < exprs->count; i++)
        if (tn_expr_equal(exprs->items[i], expr))
            return true;
    return false;
}

bool tn_exprs_equal(const tn_exprs *a, const tn_exprs *b) {
    bool are = a->count == b->count;
    for (size_t i = 0; are && i < a->count; i++)
        are = tn_expr_equal(a->items[i], b->items[i]);
    return are;
}

bool tn_sort_keys_equal(const tn_sort_keys *a, const tn_sort_keys *b) {
    bool are = a->count == b->count;
    for (size_t i = 0; are && i < a->count; i++)
        are = a->items[i].descending == b->items[i].descending &&
              a->items[i].nulls_first == b->items[i].nulls_first &&
              tn_expr_equal(a->items[i].value, b->items[i].value);
    return are;
}

tn_status tn_definitions_add(tn_planner *p, tn_definitions *definitions, const tn_expr *column,
                             const tn_expr *value) {
    TN_APPEND(p->arena, definitions->items, definitions->count, (tn_definition){column, value});
    return TN_OK;
}

const tn_expr *tn_definitions_find(const tn_definitions *definitions, const tn_expr *value) {
    for (size_t i = 0; i < definitions->count; i++)
        if (tn_expr_equal(definitions->items[i].value, value))
            return definitions->items[i].column;
    return NULL;
}

const tn_expr *tn_definitions_value(const tn_definitions *definitions, const tn_expr *column) {
    for (size_t i = 0; i < definitions->count; i++)
        if (definitions->items[i].column->column == column->column)
            return definitions->items[i].value;
    return NULL;
}

tn_status tn_exprs_add_conjuncts(tn_planner *p, tn_exprs *exprs, const tn_expr *test) {
    if (test->kind == TN_EXPR_LITERAL && test->literal.kind == TN_BOOLEAN && test->literal.integer)
        return TN_OK;
    if (!tn_expr_is(test, "and"))
        return tn_exprs_add(p, exprs, test);
    for (size_t i = 0; i < test->count; i++)
        TN_TRY(tn_exprs_add_conjuncts(p, exprs, test->arguments[i]));
    return TN_OK;
}

tn_status tn_exprs_all(tn_planner *p, const tn_exprs *tests, const tn_expr **all) {
    *all = tests->items[0];
    if (tests->count == 1)
        return TN_OK;
    return tn_expr_call(&p->builder, "and", tests->items, tests->count, all);
}

tn_status tn_exprs_any(tn_planner *p, const tn_exprs *tests, const tn_expr **any) {
    *any = tests->items[0];
    return tests->count == 1 ? TN_OK
                             : tn_expr_call(&p->builder, "or", tests->items, tests->count, any);
}

static tn_status replace_defined(void *state, const tn_expr *node, const tn_expr **replacement) {
    const tn_definitions *definitions = state;
    for (size_t i = 0; node->kind == TN_EXPR_COLUMN && i < definitions->count; i++)
        if (definitions->items[i].column->column == node->column)
            *replacement = definitions->items[i].value;
    return TN_OK;
}

tn_status tn_substitute(tn_planner *p, const tn_expr *from, const tn_definitions *definitions,
                        const tn_expr **expr) {
    return tn_expr_rewrite(&p->builder, from, replace_defined, (void *)definitions, expr);
}

tn_status tn_planner_text(tn_planner *p, const char *text, const tn_expr **literal) {
    if (!text)
        return TN_FAILED;
    return tn_expr_literal(&p->builder, tn_value_of_bytes(TN_STRING, tn_bytes_of(text)), literal);
}

tn_status tn_planner_integer(tn_planner *p, uint64_t number, const tn_expr **literal) {
    return tn_expr_literal(&p->builder, tn_value_of_integer((int64_t)number), literal);
}
