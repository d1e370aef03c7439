#include "plan/query/rewrites.h"

static bool is_cross_join(const tn_relation *relation) {
    return relation->kind == TN_RELATION_JOIN && relation->join == TN_JOIN_INNER &&
           !relation->conditions.count;
}

static bool have_key(const tn_planner *p, const tn_exprs *tests, const tn_relation *left,
                     const tn_relation *right) {
    tn_equality key;
    for (size_t i = 0; i < tests->count; i++)
        if (tn_equality_between(p, left, right, tests->items[i], &key))
            return true;
    return false;
}

/* The lowest join from `top` down to `join` whose right input has a key to the left of `join`. */
static tn_relation *find_partner(const tn_planner *p, const tn_exprs *tests, tn_relation *top,
                                 const tn_relation *join) {
    tn_relation *lower = top == join ? NULL : find_partner(p, tests, top->inputs[0], join);
    if (lower)
        return lower;
    return have_key(p, tests, join->inputs[0], top->inputs[1]) ? top : NULL;
}

static void order_from_bottom(const tn_planner *p, const tn_exprs *tests, tn_relation *top,
                              tn_relation *join) {
    if (!is_cross_join(join))
        return;
    order_from_bottom(p, tests, top, join->inputs[0]);
    tn_relation *partner = find_partner(p, tests, top, join), *displaced = join->inputs[1];
    if (partner) {
        join->inputs[1] = partner->inputs[1];
        partner->inputs[1] = displaced;
    }
}

void tn_order_cross_joins(const tn_planner *p, tn_relation *filter) {
    tn_relation *top = filter->inputs[0];
    while (top->kind == TN_RELATION_JOIN && !is_cross_join(top))
        top = top->inputs[0];
    order_from_bottom(p, &filter->conditions, top, top);
}
