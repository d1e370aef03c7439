#include "plan/query/fuzzy_join.h"

#include <math.h>

#include "data/real.h"
#include "plan/query/any_of.h"
#include "plan/query/summary.h"

/* Each operator, and the same with its operands swapped. */
static const char *const operators[][2] = {
    {"<", ">"}, {"<=", ">="}, {"=", "="}, {">=", "<="}, {">", "<"}};
enum { LESS, AT_MOST, EQUAL, AT_LEAST, GREATER, NO_OPERATOR };

static bool number_of(const tn_expr *expr, double *number) {
    if (expr->kind != TN_EXPR_LITERAL || !tn_kind_is_number(expr->literal.kind))
        return false;
    *number = tn_real_of(&expr->literal);
    return isfinite(*number);
}

static bool bound_edits(size_t comparison, double bound, tn_fuzzy_test *found) {
    if (comparison > EQUAL || bound < 0 || (comparison == LESS && bound == 0) || bound > INT32_MAX)
        return false;
    const size_t whole = (size_t)bound;
    found->fuzzy = (tn_fuzzy){TN_BY_EDITS,
                              .most_edits = whole - (comparison == LESS && (double)whole == bound)};
    return true;
}

static bool bound_similarity(size_t comparison, double bound, tn_fuzzy_test *found) {
    const double least = comparison == GREATER ? nextafter(bound, 2) : bound;
    found->fuzzy = (tn_fuzzy){TN_BY_TRIGRAMS, .least_similarity = least};
    return comparison >= EQUAL && least > 0 && least <= 1;
}

bool tn_fuzzy_between(const tn_planner *p, const tn_relation *join, const tn_expr *test,
                      tn_fuzzy_test *found) {
    if (test->kind != TN_EXPR_CALL || test->count < 2 || test->is_volatile)
        return false;
    const bool is_swapped = test->arguments[0]->kind == TN_EXPR_LITERAL;
    size_t comparison = 0;
    while (comparison < NO_OPERATOR && !tn_expr_is(test, operators[comparison][is_swapped]))
        comparison++;
    const tn_expr *call = test->arguments[is_swapped];
    double bound;
    if (comparison == NO_OPERATOR || !number_of(test->arguments[!is_swapped], &bound))
        return false;
    if (!(tn_expr_is(call, "levenshtein") && bound_edits(comparison, bound, found)) &&
        !(tn_expr_is(call, "similarity") && bound_similarity(comparison, bound, found)))
        return false;
    const bool starts_right = !tn_relation_supplies(p, join->inputs[0], call->arguments[0]);
    found->texts[0] = call->arguments[starts_right];
    found->texts[1] = call->arguments[!starts_right];
    found->is_exact = comparison != EQUAL;
    return tn_relation_supplies(p, join->inputs[0], found->texts[0]) &&
           tn_relation_supplies(p, join->inputs[1], found->texts[1]);
}

static bool has_key(const tn_planner *p, const tn_relation *join) {
    tn_equality key;
    bool has = join->keys[1].values.count;
    for (size_t i = 0; !has && i < join->conditions.count; i++)
        has = tn_equality_between(p, join->inputs[0], join->inputs[1], join->conditions.items[i],
                                  &key);
    return has;
}

/* The texts are computed for rows that match nothing too. So those that may fault are worth that
 * only to a join that would otherwise try every pair. */
static bool is_searchable(const tn_planner *p, const tn_relation *join, const tn_expr *test,
                          tn_fuzzy_test *found) {
    return !join->asof && (p->optimizes || join->takes_closest) &&
           tn_fuzzy_between(p, join, test, found) &&
           (join->takes_closest || !has_key(p, join) ||
            (!tn_may_fault(p, found->texts[0]) && !tn_may_fault(p, found->texts[1])));
}

/* The condition that the join's index will answer, or NULL. */
static const tn_expr *find_condition(const tn_planner *p, const tn_relation *join,
                                     tn_fuzzy_test *found) {
    for (size_t i = 0; i < join->conditions.count; i++)
        if (is_searchable(p, join, join->conditions.items[i], found))
            return join->conditions.items[i];
    return NULL;
}

bool tn_spares_pairs(const tn_planner *p, const tn_relation *join, const tn_expr *test) {
    tn_fuzzy_test found;
    return is_searchable(p, join, test, &found) || (p->optimizes && tn_is_any_of(p, join, test));
}

bool tn_join_stands_alone(const tn_planner *p, const tn_relation *join) {
    tn_fuzzy_test found;
    return find_condition(p, join, &found) || tn_any_of_condition(p, join);
}

tn_status tn_plan_fuzzy_search(tn_planner *p, const tn_key_chain *chain, tn_join_chain *physical,
                               const tn_expr *texts[2]) {
    const tn_link *link = &chain->links[1];
    tn_fuzzy_test found;
    const tn_expr *test = find_condition(p, link->join, &found);
    if (!test)
        return TN_OK;
    tn_fuzzy *fuzzy;
    TN_NEW(fuzzy, p->arena, 1);
    *fuzzy = found.fuzzy;
    fuzzy->takes_closest = link->join->takes_closest;
    fuzzy->is_whole = found.is_exact && link->conditions.count == 1;
    physical->fuzzy = fuzzy;
    physical->search_title = fuzzy->takes_closest ? "takes the closest rows with" : "searches by";
    tn_title_add_predicates(p, &physical->search_title, " ", &(tn_exprs){&test, 1});
    for (size_t side = 0; side < 2; side++) {
        texts[side] = found.texts[side];
        if (tn_may_fault(p, texts[side]))
            TN_TRY(tn_planner_call(p, &texts[side], "raise faults", texts[side]));
    }
    return tn_check(p->arena->cx);
}
