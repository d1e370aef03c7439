/* The join of each alternative drops the pairs that an earlier alternative accepts, so a pair comes
 * once. The rows that match nothing are those that pass an anti join for each alternative. Rows
 * need no identity, so duplicates stay as they are. */
#include "plan/query/any_of.h"

#include "plan/query/fuzzy_join.h"
#include "plan/query/rewrites.h"

/* Each alternative tests all those before it, so the plan grows as the square of their number. */
enum { MOST_ALTERNATIVES = 100 };

static size_t count_alternatives(const tn_expr *test) {
    size_t count = !tn_expr_is(test, "or");
    for (size_t i = 0; tn_expr_is(test, "or") && i < test->count; i++)
        count += count_alternatives(test->arguments[i]);
    return count;
}

static bool has_key(const tn_planner *p, const tn_relation *join, const tn_expr *test) {
    const bool is_or = tn_expr_is(test, "or");
    tn_equality key;
    tn_fuzzy_test fuzzy;
    if (!is_or && !tn_expr_is(test, "and"))
        return tn_equality_between(p, join->inputs[0], join->inputs[1], test, &key) ||
               tn_fuzzy_between(p, join, test, &fuzzy);
    size_t keyed = 0;
    for (size_t i = 0; i < test->count; i++)
        keyed += (is_or || !tn_expr_is(test->arguments[i], "or")) &&
                 has_key(p, join, test->arguments[i]);
    return is_or ? keyed == test->count : keyed > 0;
}

/* An alternative may be tested twice on one pair, and must give the same answer. */
bool tn_is_any_of(const tn_planner *p, const tn_relation *join, const tn_expr *test) {
    return tn_expr_is(test, "or") && !test->is_volatile &&
           count_alternatives(test) <= MOST_ALTERNATIVES && has_key(p, join, test);
}

/* The step of a recursion can have no spool of its own. */
const tn_expr *tn_any_of_condition(const tn_planner *p, const tn_relation *join) {
    if (p->loop || join->asof || join->checks || !p->optimizes ||
        join->inputs[0]->kind == TN_RELATION_LOWERED)
        return NULL;
    const tn_expr *found = NULL;
    for (size_t i = join->conditions.count; i--;) {
        if (join->conditions.items[i]->is_volatile)
            return NULL;
        if (tn_is_any_of(p, join, join->conditions.items[i]))
            found = join->conditions.items[i];
    }
    return found;
}

typedef struct {
    tn_planner *planner;
    const tn_relation *join;
    tn_exprs alternatives, common; /* `common` has the join's other conditions */
    tn_column_set used;
    tn_exprs columns[2]; /* that each input has */
    tn_exprs output;
    tn_relation *inputs[2];
    const tn_operator **branches;
    size_t branch_count;
} expansion;

/* Makes a relation of some rows of one input, which have been lowered. */
static tn_status stand_in(const expansion *e, size_t side, tn_flow flow, bool is_spooled,
                          tn_relation **relation) {
    tn_planner *p = e->planner;
    TN_TRY(tn_flow_select(p, &flow, &e->columns[side]));
    flow.chain = NULL;
    if (is_spooled) {
        tn_operator *spool;
        TN_TRY(tn_spool_operator(p->arena, flow.width, false, &spool));
        TN_TRY(tn_spool_operator_attach(p->arena, spool, flow.op));
        flow.op = spool;
    }
    tn_flow *kept;
    TN_NEW(kept, p->arena, 1);
    *kept = flow;
    const tn_relation *input = e->join->inputs[side];
    TN_NEW(*relation, p->arena, 1);
    **relation = (tn_relation){.kind = TN_RELATION_LOWERED,
                               .hint = input->hint,
                               .inputs = &e->join->inputs[side],
                               .input_count = 1,
                               .name = input->name,
                               .estimate = input->estimate,
                               .flow = kept};
    return TN_OK;
}

/* Lowering writes to a key's parts, so each join gets its own. */
static tn_status copy_key(tn_planner *p, const tn_join_key *from, tn_join_key *to) {
    for (size_t i = 0; i < from->values.count; i++) {
        size_t count = i;
        TN_APPEND(p->arena, to->parts, count, from->parts[i]);
        TN_TRY(tn_exprs_add(p, &to->values, from->values.items[i]));
    }
    return TN_OK;
}

/* Joins `rows`, which are of input `side`, with all of the other input, on one alternative. */
static tn_status join_on(const expansion *e, size_t alternative, tn_join_kind kind, size_t side,
                         tn_relation *rows, tn_flow *flow) {
    tn_planner *p = e->planner;
    tn_relation *join;
    TN_NEW(join, p->arena, 1);
    *join = (tn_relation){.kind = TN_RELATION_JOIN,
                          .estimate = kind == TN_JOIN_INNER ? e->join->estimate : rows->estimate,
                          .join = kind,
                          .is_for_subquery = true};
    TN_APPEND(p->arena, join->inputs, join->input_count, rows);
    TN_APPEND(p->arena, join->inputs, join->input_count, e->inputs[!side]);
    for (size_t i = 0; i < 2; i++)
        TN_TRY(copy_key(p, &e->join->keys[i ^ side], &join->keys[i]));
    for (size_t i = 0; kind == TN_JOIN_INNER && i < alternative; i++) {
        const tn_expr *test; /* its faults were for its own join to raise */
        TN_TRY(tn_planner_call(p, &test, "try", e->alternatives.items[i]));
        TN_TRY(tn_planner_call(p, &test, "is true", test));
        TN_TRY(tn_planner_call(p, &test, "not", test));
        TN_TRY(tn_exprs_add(p, &join->conditions, test));
    }
    TN_TRY(tn_exprs_add_conjuncts(p, &join->conditions, e->alternatives.items[alternative]));
    for (size_t i = 0; i < e->common.count; i++)
        TN_TRY(tn_exprs_add(p, &join->conditions, e->common.items[i]));
    tn_exprs wanted = tn_join_kind_filters(kind) ? e->columns[side] : e->output;
    return tn_lower_for(p, join, &wanted, flow);
}

/* Adds the flow's rows to the result. The columns of a side that they lack are NULL. */
static tn_status add_branch(expansion *e, tn_flow flow, const tn_exprs *lacking) {
    tn_planner *p = e->planner;
    tn_exprs values = {0};
    const tn_expr *null;
    TN_TRY(tn_expr_literal(&p->builder, (tn_value){0}, &null));
    for (size_t i = 0; i < e->output.count; i++) {
        const tn_expr *column = e->output.items[i];
        TN_TRY(tn_exprs_add(p, &values, lacking && tn_exprs_have(lacking, column) ? null : column));
    }
    TN_TRY(tn_flow_select(p, &flow, &values));
    TN_APPEND(p->arena, e->branches, e->branch_count, flow.op);
    return TN_OK;
}

static tn_status add_unmatched(expansion *e, size_t side) {
    tn_relation *rows = e->inputs[side];
    tn_flow flow = {0};
    for (size_t i = 0; i < e->alternatives.count; i++) {
        if (i)
            TN_TRY(stand_in(e, side, flow, false, &rows));
        TN_TRY(join_on(e, i, TN_JOIN_ANTI, side, rows, &flow));
    }
    return add_branch(e, flow, &e->columns[!side]);
}

/* For a semi or a mark join. Each alternative takes its matches from the rows that are left. */
static tn_status add_each_once(expansion *e) {
    const tn_join_kind kind = e->join->join;
    tn_relation *rows = e->inputs[0], *matched;
    tn_flow flow;
    for (size_t i = 0; i + 1 < e->alternatives.count; i++) {
        TN_TRY(join_on(e, i, TN_JOIN_SEMI, 0, rows, &flow));
        if (kind == TN_JOIN_MARK) {
            TN_TRY(stand_in(e, 0, flow, false, &matched));
            TN_TRY(join_on(e, i, kind, 0, matched, &flow));
        }
        TN_TRY(add_branch(e, flow, NULL));
        TN_TRY(join_on(e, i, TN_JOIN_ANTI, 0, rows, &flow));
        TN_TRY(stand_in(e, 0, flow, i + 2 < e->alternatives.count, &rows));
    }
    TN_TRY(join_on(e, e->alternatives.count - 1, kind, 0, rows, &flow));
    return add_branch(e, flow, NULL);
}

static tn_status lower_inputs(expansion *e, const tn_column_set *wanted) {
    tn_planner *p = e->planner;
    const tn_relation *join = e->join;
    TN_TRY(tn_column_set_init(p, &e->used, wanted));
    tn_column_set_add(&e->used, &join->conditions);
    for (size_t side = 0; side < 2; side++) {
        tn_flow flow;
        tn_column_set_add(&e->used, &join->keys[side].values);
        TN_TRY(tn_lower(p, join->inputs[side], &e->used, &flow));
        TN_TRY(tn_flow_list(p, &flow, &e->used, &e->columns[side]));
        if (!side || !tn_join_kind_filters(join->join))
            TN_TRY(tn_flow_list(p, &flow, wanted, &e->output));
        TN_TRY(stand_in(e, side, flow, side || join->join != TN_JOIN_ANTI, &e->inputs[side]));
    }
    return TN_OK;
}

tn_status tn_lower_any_of(tn_planner *p, const tn_relation *join, const tn_column_set *wanted,
                          tn_flow *flow) {
    expansion e = {.planner = p, .join = join};
    const tn_expr *any = tn_any_of_condition(p, join);
    TN_TRY(tn_exprs_add_alternatives(p, &e.alternatives, any));
    for (size_t i = 0; i < join->conditions.count; i++)
        if (join->conditions.items[i] != any)
            TN_TRY(tn_exprs_add(p, &e.common, join->conditions.items[i]));
    TN_TRY(lower_inputs(&e, wanted));

    if (join->join == TN_JOIN_SEMI || join->join == TN_JOIN_MARK) {
        TN_TRY(add_each_once(&e));
    } else {
        for (size_t i = 0; join->join != TN_JOIN_ANTI && i < e.alternatives.count; i++) {
            TN_TRY(join_on(&e, i, TN_JOIN_INNER, 0, e.inputs[0], flow));
            TN_TRY(add_branch(&e, *flow, NULL));
        }
        for (size_t side = 0; side < 2; side++)
            if (tn_join_keeps_unmatched(join->join, side))
                TN_TRY(add_unmatched(&e, side));
    }
    *flow = (tn_flow){.op = e.branches[0]};
    for (size_t i = 0; i < e.output.count; i++)
        TN_TRY(tn_flow_name_next(p, flow, e.output.items[i]));
    return e.branch_count > 1 ? tn_union_operator(p->arena, e.branches, e.branch_count, &flow->op)
                              : TN_OK;
}
