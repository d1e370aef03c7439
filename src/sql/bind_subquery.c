/* IN and EXISTS become joins. Where one decides whether a row is kept, that is a semi or an anti
 * join. Anywhere else it is a join that marks the rows with a match.
 *
 * `x IN (SELECT y ...)` is NULL, not false, if some `x = y` is. So NOT IN, and IN as a value, ask a
 * second question of the subquery: is there a row with which `x` or `y` is NULL? */
#include "sql/binder.h"

typedef enum { HAS_MATCH, HAS_DOUBT } question;

/* A subquery's rows, and the tests by which one answers the question for an outer row. */
typedef struct {
    tn_relation *rows;
    tn_exprs tests;
} probe;

typedef struct {
    tn_planner *planner;
    tn_relation *group;
    tn_status status;
} key_collector;

static void keep_as_key(void *state, const tn_expr *column) {
    key_collector *c = state;
    tn_definitions *keys = &c->group->group.keys;
    if (c->status == TN_OK && tn_relation_makes(c->planner, c->group, column->column) &&
        !tn_definitions_find(keys, column))
        c->status = tn_definitions_add(c->planner, keys, column, column);
}

/* Rows are first merged where the tests cannot tell them apart. Two are left if there are no other
 * tests, so that a join without a key costs little. */
static tn_status ask_for_doubt(tn_planner *p, const tn_expr *x, const tn_expr *y, probe *asked) {
    TN_TRY(tn_relation_wrap(p, TN_RELATION_GROUP, &asked->rows));
    tn_relation *group = asked->rows;
    group->group.is_exact = group->group.is_partial = true;
    key_collector collector = {p, group, TN_OK};
    for (size_t i = 0; i < asked->tests.count; i++)
        tn_expr_visit_columns(asked->tests.items[i], keep_as_key, &collector);
    TN_TRY(collector.status);
    TN_TRY(tn_planner_call(p, &x, "is null", x));
    TN_TRY(tn_planner_call(p, &y, "is null", y));
    TN_TRY(tn_group_add_key(p, group, y, &y));
    TN_TRY(tn_planner_call(p, &x, "or", x, y));
    return tn_exprs_add(p, &asked->tests, x);
}

static tn_status check_place(const tn_place *place, const tn_syntax *syntax) {
    if (place->allows & TN_SUBQUERIES)
        return TN_OK;
    return tn_binder_refuse(place->scope->binder, syntax->at, "a subquery in %s is not supported",
                            place->clause);
}

/* Whether there is a row does not depend on a LIMIT above 0. */
static tn_status ask_if_exists(const tn_place *place, const tn_syntax *syntax, probe *asked) {
    tn_binder *b = place->scope->binder;
    TN_TRY(check_place(place, syntax));
    tn_query_syntax query = *syntax->query;
    if (query.limit && !query.offset && query.limit->kind == TN_SYNTAX_NUMBER &&
        *query.limit->text > '0' && !strpbrk(query.limit->text, "eE"))
        query.limit = NULL;
    tn_result result;
    TN_TRY(tn_bind_query(b, &query, place, &asked->tests, &result));
    asked->rows = result.relation;
    if (asked->tests.count)
        return TN_OK;
    TN_TRY(tn_relation_wrap(&b->planner, TN_RELATION_LIMIT, &asked->rows));
    asked->rows->limit = 1;
    return TN_OK;
}

tn_status tn_bind_one_column(const tn_place *place, const tn_syntax *syntax, tn_exprs *correlated,
                             tn_result *result) {
    tn_binder *b = place->scope->binder;
    TN_TRY(check_place(place, syntax));
    TN_TRY(tn_bind_query(b, syntax->query, place, correlated, result));
    if (result->values.count == 1)
        return TN_OK;
    return tn_binder_refuse(b, syntax->query->at, "this subquery must have one column, but has %zu",
                            result->values.count);
}

static tn_status ask(const tn_place *place, const tn_syntax *syntax, question what, probe *asked) {
    tn_planner *p = &place->scope->binder->planner;
    *asked = (probe){0};
    if (syntax->kind == TN_SYNTAX_EXISTS)
        return ask_if_exists(place, syntax, asked);
    const tn_expr *x;
    tn_result result;
    TN_TRY(tn_bind(place, syntax->arguments.items[0], &x));
    TN_TRY(tn_bind_one_column(place, syntax, &asked->tests, &result));
    asked->rows = result.relation;
    if (what == HAS_DOUBT)
        return ask_for_doubt(p, x, result.values.items[0], asked);
    TN_TRY(tn_planner_call(p, &x, "=", x, result.values.items[0]));
    return tn_exprs_add(p, &asked->tests, x);
}

tn_relation **tn_rows_at(const tn_place *place) {
    tn_scope *scope = place->scope;
    return scope->group && !place->is_grouped ? &scope->group->inputs[0] : &scope->rows;
}

/* A mark join sets `mark`, a column that is TRUE or NULL. */
static tn_status join_to(const tn_place *place, const tn_syntax *syntax, question what,
                         tn_join_kind kind, const tn_expr **mark) {
    tn_planner *p = &place->scope->binder->planner;
    probe asked;
    TN_TRY(ask(place, syntax, what, &asked));
    if (mark) {
        const tn_expr *truth;
        TN_TRY(tn_expr_literal(&p->builder, tn_value_of_boolean(true), &truth));
        TN_TRY(tn_relation_wrap(p, TN_RELATION_COMPUTE, &asked.rows));
        TN_TRY(tn_compute_add(p, asked.rows, truth, "the subquery matches", mark));
    }
    tn_relation **rows = tn_rows_at(place);
    TN_TRY(tn_relation_join(p, rows, kind, asked.rows));
    (*rows)->conditions = asked.tests;
    return TN_OK;
}

tn_status tn_bind_subquery(const tn_place *place, const tn_syntax *syntax, const tn_expr **expr) {
    tn_planner *p = &place->scope->binder->planner;
    const tn_expr *has_match, *has_doubt, *null;
    TN_TRY(join_to(place, syntax, HAS_MATCH, TN_JOIN_MARK, &has_match));
    TN_TRY(tn_planner_call(p, expr, "is true", has_match));
    if (syntax->kind == TN_SYNTAX_EXISTS)
        return TN_OK;
    TN_TRY(join_to(place, syntax, HAS_DOUBT, TN_JOIN_MARK, &has_doubt));
    TN_TRY(tn_expr_literal(&p->builder, (tn_value){0}, &null));
    return tn_planner_call(p, expr, "case", has_match, has_match, has_doubt, null, *expr);
}

static tn_status keep_by_join(const tn_place *place, const tn_syntax *syntax, bool is_negated) {
    TN_TRY(join_to(place, syntax, HAS_MATCH, is_negated ? TN_JOIN_ANTI : TN_JOIN_SEMI, NULL));
    if (!is_negated || syntax->kind == TN_SYNTAX_EXISTS)
        return TN_OK;
    return join_to(place, syntax, HAS_DOUBT, TN_JOIN_ANTI, NULL);
}

/* In QUALIFY no join may drop rows, since a window that is bound later has to see them all. */
static tn_status bind_conjuncts(const tn_place *place, const tn_syntax *syntax, tn_exprs *tests) {
    tn_binder *b = place->scope->binder;
    if (tn_syntax_is_call(syntax, "and")) {
        for (size_t i = 0; i < syntax->arguments.count; i++)
            TN_TRY(bind_conjuncts(place, syntax->arguments.items[i], tests));
        return TN_OK;
    }
    tn_place here = *place;
    if (tn_traits_of(place, syntax) & TN_SUBQUERIES)
        here.allows &= ~(unsigned)TN_OUTER_COLUMNS;
    bool is_negated = tn_syntax_is_call(syntax, "not") && syntax->arguments.count == 1;
    const tn_syntax *subject = is_negated ? syntax->arguments.items[0] : syntax;
    if (subject->query && subject->kind != TN_SYNTAX_SCALAR_QUERY && !(place->allows & TN_WINDOWS))
        return tn_binder_locate(b, subject->at, keep_by_join(&here, subject, is_negated));
    const tn_expr *test;
    TN_TRY(tn_bind_condition(&here, syntax, &test));
    return tn_exprs_add_conjuncts(&b->planner, tests, test);
}

tn_status tn_bind_filter(const tn_place *place, const tn_syntax *clause, tn_exprs *correlated) {
    tn_planner *p = &place->scope->binder->planner;
    tn_exprs tests = {0};
    if (clause)
        TN_TRY(bind_conjuncts(place, clause, &tests));
    for (size_t i = 0; i < tests.count; i++)
        TN_TRY(correlated && !tn_relation_covers(p, place->scope->rows, tests.items[i])
                   ? tn_exprs_add(p, correlated, tests.items[i])
                   : tn_relation_filter(p, &place->scope->rows, tests.items[i]));
    return TN_OK;
}
