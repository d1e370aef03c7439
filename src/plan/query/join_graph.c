/* A new order must not raise a fault in a row that the written order would have dropped first. A
 * predicate that may fault is tested early without raising, and again above all the joins. A key
 * cannot be tested so. If it may fault, it waits for the joins that could drop its row. */
#include "plan/query/join_graph.h"

#include "plan/query/join_ranges.h"

#include "plan/query/rewrites.h"

/* For a predicate between tables that is not a key. An OR has had its parts pushed down already. */
#define LEAST_RESIDUAL_SELECTIVITY 0.2

typedef struct {
    const tn_expr *test;
    const tn_relation *holder;
    tn_vertices inputs[2]; /* of the join that has it, if that has another key which is safe */
} written_test;

typedef struct {
    tn_planner *planner;
    tn_join_graph *graph;
    written_test *tests;
    size_t test_count;
    tn_vertices all;
    tn_vertices *safe_neighbours; /* of each vertex, by keys that cannot fault */
} graph_builder;

static bool is_movable_join(const tn_relation *relation) {
    return relation->kind == TN_RELATION_JOIN && relation->join != TN_JOIN_RIGHT &&
           relation->join != TN_JOIN_FULL && !relation->keys[1].values.count && !relation->asof &&
           !relation->takes_closest && !relation->checks;
}

bool tn_is_join_tree(const tn_relation *relation) {
    while (relation->kind == TN_RELATION_FILTER)
        relation = relation->inputs[0];
    return is_movable_join(relation);
}

/* Whether a relation within a tree is split into vertices. `*joins` counts those that were. */
static bool is_inner_node(const tn_relation *relation, size_t *joins) {
    if (!tn_is_join_tree(relation) || (relation->hint && *joins) || *joins + 1 >= TN_MOST_VERTICES)
        return false;
    *joins += relation->kind == TN_RELATION_JOIN;
    return true;
}

static tn_status visit_inputs(tn_planner *p, tn_relation **place, size_t *joins,
                              tn_status (*visit)(tn_planner *, tn_relation **)) {
    tn_relation *relation = *place;
    if (!is_inner_node(relation, joins))
        return visit(p, place);
    TN_TRY(visit_inputs(p, &relation->inputs[0], joins, visit));
    if (relation->kind == TN_RELATION_FILTER)
        return TN_OK;
    return relation->join == TN_JOIN_INNER ? visit_inputs(p, &relation->inputs[1], joins, visit)
                                           : visit(p, &relation->inputs[1]);
}

tn_status tn_join_tree_visit(tn_planner *p, tn_relation **top,
                             tn_status (*visit)(tn_planner *, tn_relation **)) {
    return visit_inputs(p, top, &(size_t){0}, visit);
}

static bool is_safe_key(const tn_planner *p, const tn_equality *key) {
    return !tn_may_fault(p, key->sides[0]) && !tn_may_fault(p, key->sides[1]);
}

static bool has_key(const tn_planner *p, const tn_relation *join, bool must_be_safe) {
    tn_equality key;
    for (size_t i = 0; i < join->conditions.count; i++)
        if (tn_equality_between(p, join->inputs[0], join->inputs[1], join->conditions.items[i],
                                &key) &&
            (!must_be_safe || is_safe_key(p, &key)))
            return true;
    return false;
}

static tn_status add_vertex(graph_builder *b, tn_vertex vertex, tn_vertices *set) {
    *set = tn_vertex_set(b->graph->count);
    b->graph->has_hints |= vertex.relation->hint != TN_HINT_NONE;
    TN_APPEND(b->planner->arena, b->graph->vertices, b->graph->count, vertex);
    return TN_OK;
}

static tn_status flatten(graph_builder *b, tn_relation *relation, size_t *joins, tn_vertices *set) {
    tn_planner *p = b->planner;
    if (!is_inner_node(relation, joins))
        return add_vertex(b, (tn_vertex){.relation = relation}, set);
    const bool is_join = relation->kind == TN_RELATION_JOIN;
    const bool is_dependent = is_join && relation->join != TN_JOIN_INNER;
    tn_vertices left, right = {0};
    TN_TRY(flatten(b, relation->inputs[0], joins, &left));
    if (is_dependent)
        TN_TRY(add_vertex(b,
                          (tn_vertex){relation->inputs[1], .join = relation, .written_left = left,
                                      .has_key = has_key(p, relation, false),
                                      .fan_out = tn_estimate_fan_out(p, relation)},
                          &right));
    else if (is_join)
        TN_TRY(flatten(b, relation->inputs[1], joins, &right));
    *set = tn_vertices_union(left, right);
    if (is_dependent)
        return TN_OK;
    const bool is_keyed = is_join && has_key(p, relation, true);
    b->graph->has_subquery |= relation->is_for_subquery;
    b->graph->has_cross_product |= is_join && !is_keyed;
    for (size_t i = 0; i < relation->conditions.count; i++) {
        written_test test = {relation->conditions.items[i], .holder = relation};
        if (is_keyed)
            test = (written_test){test.test, relation, {left, right}};
        TN_APPEND(p->arena, b->tests, b->test_count, test);
    }
    return TN_OK;
}

static tn_vertices vertices_of(const graph_builder *b, const tn_expr *expr) {
    tn_vertices set = {0};
    for (size_t v = 0; v < b->graph->count; v++)
        if (tn_relation_touches(b->planner, b->graph->vertices[v].relation, expr))
            tn_bit_set(set.words, v);
    return set;
}

static size_t first_of(const tn_vertices *set) {
    size_t v = 0;
    while (!tn_bit(set->words, v))
        v++;
    return v;
}

static void link_all(tn_join_graph *graph, const tn_vertices *set) {
    for (size_t v = 0; v < graph->count; v++)
        if (tn_bit(set->words, v))
            graph->vertices[v].neighbours = tn_vertices_union(graph->vertices[v].neighbours, *set);
}

static void link_safely(graph_builder *b, const tn_vertices *set) {
    for (size_t v = 0; v < b->graph->count; v++)
        if (tn_bit(set->words, v))
            b->safe_neighbours[v] = tn_vertices_union(b->safe_neighbours[v], *set);
}

/* The vertices within `scope` that keys connect to `set`. */
static tn_vertices component_of(const graph_builder *b, tn_vertices set, const tn_vertices *scope) {
    for (size_t count = 0; count != tn_vertices_count(&set);) {
        count = tn_vertices_count(&set);
        for (size_t v = 0; v < b->graph->count; v++)
            if (tn_bit(scope->words, v) && tn_vertices_overlap(&b->safe_neighbours[v], &set))
                tn_bit_set(set.words, v);
    }
    return set;
}

/* Whether `a = b` and `b = c` imply `a = c`, as the keys of a join. Untyped text may be read in a
 * notation that depends on what it is compared with, so it must have none. */
static bool is_transitive(const tn_planner *p, const tn_equivalence_class *class) {
    const tn_expr *first = class->members[0].value;
    const tn_kind kind = first->type.kind;
    bool is = tn_expr_is(class->tests.items[0], "=") &&
              (kind == TN_INTEGER || kind == TN_DECIMAL || kind == TN_DATE || kind == TN_STRING ||
               kind == TN_TEXT);
    for (size_t i = 0; is && i < class->count; i++) {
        const tn_expr *value = class->members[i].value;
        is = value->kind == TN_EXPR_COLUMN && value->type.kind == kind &&
             (kind != TN_TEXT || tn_groups_as_typed(p, value));
    }
    return is;
}

static bool has_member(const tn_equivalence_class *class, const tn_expr *value) {
    for (size_t i = 0; i < class->count; i++)
        if (tn_expr_equal(class->members[i].value, value))
            return true;
    return false;
}

/* They must share a value, and have no other values of one vertex. */
static bool can_merge(const tn_planner *p, const tn_equivalence_class *a,
                      const tn_equivalence_class *b) {
    bool shares = false;
    for (const tn_class_member *member = b->members; member < b->members + b->count; member++) {
        if (!tn_bit(a->vertices.words, member->vertex))
            continue;
        if (!has_member(a, member->value))
            return false;
        shares = true;
    }
    return shares && is_transitive(p, a) && is_transitive(p, b);
}

static tn_status add_member(graph_builder *b, tn_equivalence_class *class, tn_class_member member) {
    const tn_vertex *vertices = b->graph->vertices;
    if (tn_bit(class->vertices.words, member.vertex))
        return TN_OK;
    tn_bit_set(class->vertices.words, member.vertex);
    TN_APPEND(b->planner->arena, class->members, class->count, member);
    for (tn_class_member *at = &class->members[class->count - 1];
         at > class->members && vertices[at[-1].vertex].relation->estimate.rows <
                                    vertices[member.vertex].relation->estimate.rows;
         at--) {
        at[0] = at[-1];
        at[-1] = member;
    }
    return TN_OK;
}

static tn_status add_class(graph_builder *b, const tn_expr *test, const tn_expr *const *values,
                           const tn_vertices *sides) {
    tn_planner *p = b->planner;
    tn_join_graph *graph = b->graph;
    tn_equivalence_class class = {0};
    TN_TRY(tn_exprs_add(p, &class.tests, test));
    for (size_t side = 0; side < 2; side++) {
        const size_t v = first_of(&sides[side]);
        const tn_value_estimate estimate =
            tn_estimate_value(p, graph->vertices[v].relation, values[side]);
        TN_TRY(add_member(b, &class, (tn_class_member){values[side], v, estimate}));
    }
    size_t kept = 0;
    for (size_t i = 0; i < graph->class_count; i++) {
        const tn_equivalence_class other = graph->classes[i];
        if (!p->optimizes || graph->has_hints || !can_merge(p, &other, &class)) {
            graph->classes[kept++] = other;
            continue;
        }
        for (size_t m = 0; m < other.count; m++)
            TN_TRY(add_member(b, &class, other.members[m]));
        for (size_t t = 0; t < other.tests.count; t++)
            TN_TRY(tn_exprs_add(p, &class.tests, other.tests.items[t]));
    }
    graph->classes[kept] = class;
    graph->class_count = kept + 1;
    link_all(graph, &class.vertices);
    return TN_OK;
}

static bool is_plain_vertex(const tn_join_graph *graph, const tn_vertices *set) {
    return tn_vertices_count(set) == 1 && !graph->vertices[first_of(set)].join;
}

/* Whether it has dropped its rows already, and can only raise a fault. */
static bool only_raises(const tn_planner *p, const tn_expr *test) {
    return test->kind == TN_EXPR_COLUMN && p->columns[test->column].is_verdict;
}

/* Whether the test is an equality between two sets of vertices, which it then gives. */
static bool split_equality(const graph_builder *b, const tn_expr *test, tn_equality *key,
                           tn_vertices *sides) {
    if (!tn_expr_as_keys(test, key->sides, key->parts))
        return false;
    for (size_t side = 0; side < 2; side++)
        sides[side] = vertices_of(b, key->sides[side]);
    return tn_vertices_count(&sides[0]) && tn_vertices_count(&sides[1]) &&
           !tn_vertices_overlap(&sides[0], &sides[1]);
}

/* Widens the sides of a key that may fault. False if the joins have other keys, and it can wait. */
static bool delay_key(const graph_builder *b, const written_test *written, const tn_equality *key,
                      tn_vertices *sides) {
    for (size_t side = 0; side < 2; side++) {
        const tn_vertices *scope = &b->all;
        for (size_t input = 0; input < 2; input++)
            if (tn_vertices_within(&sides[side], &written->inputs[input]))
                scope = &written->inputs[input];
        if (tn_may_fault(b->planner, key->sides[side]))
            sides[side] = component_of(b, sides[side], scope);
    }
    return !tn_vertices_overlap(&sides[0], &sides[1]);
}

/* Two inequalities between tables that share no key usually look a value up in ranges, and give
 * about as many rows as the larger table has. */
static void note_inequality(const graph_builder *b, tn_join_predicate *predicate) {
    const tn_join_graph *graph = b->graph;
    const tn_expr *test =
        tn_expr_is(predicate->test, "may hold") ? predicate->test->arguments[0] : predicate->test;
    if (!tn_is_inequality(test) || tn_vertices_count(&predicate->needs) != 2)
        return;
    double fewest_rows = 1e100, others = 1;
    for (size_t side = 0; side < 2; side++) {
        const tn_vertices own = vertices_of(b, test->arguments[side]);
        if (!is_plain_vertex(graph, &own))
            return;
        fewest_rows =
            tn_least(fewest_rows, graph->vertices[first_of(&own)].relation->estimate.rows);
    }
    predicate->is_inequality = true;
    for (size_t i = 0; i < graph->class_count; i++)
        if (tn_vertices_within(&predicate->needs, &graph->classes[i].vertices))
            return;
    for (size_t i = 0; i < graph->predicate_count; i++)
        if (graph->predicates[i].is_inequality &&
            tn_vertices_within(&graph->predicates[i].needs, &predicate->needs))
            others *= graph->predicates[i].selectivity;
    if (others < 1)
        predicate->selectivity =
            tn_least(predicate->selectivity, 1 / (tn_greatest(fewest_rows, 1) * others));
}

/* Adds the test if `is_safe` says whether it is a key that cannot fault. */
static tn_status add_test(graph_builder *b, const written_test *written, bool is_safe) {
    tn_planner *p = b->planner;
    const tn_expr *test = written->test;
    tn_equality key;
    tn_vertices sides[2];
    bool is_key = split_equality(b, test, &key, sides);
    if (is_safe != (is_key && is_safe_key(p, &key)))
        return TN_OK;
    const tn_vertices read = only_raises(p, test) ? (tn_vertices){0} : vertices_of(b, test);
    is_key = is_key && (is_safe || delay_key(b, written, &key, sides));
    if (is_key)
        link_safely(b, &read);
    if (is_safe && is_plain_vertex(b->graph, &sides[0]) && is_plain_vertex(b->graph, &sides[1]))
        return add_class(b, test, key.sides, sides);

    const tn_relation *holder = written->holder;
    tn_join_predicate predicate = {test, .needs = read};
    predicate.selectivity = tn_selectivity(
        p, holder->kind == TN_RELATION_JOIN ? holder : holder->inputs[0], &(tn_exprs){&test, 1});
    if (is_key)
        predicate = (tn_join_predicate){test,
                                        tn_vertices_union(sides[0], sides[1]),
                                        {sides[0], sides[1]},
                                        predicate.selectivity,
                                        false};
    else
        predicate.selectivity = tn_greatest(predicate.selectivity, LEAST_RESIDUAL_SELECTIVITY);
    if (!is_key)
        note_inequality(b, &predicate);
    link_all(b->graph, &read);
    TN_APPEND(p->arena, b->graph->predicates, b->graph->predicate_count, predicate);
    return TN_OK;
}

/* Whether the join's right input is grouped by just its key, under the same equality. */
static bool is_right_distinct(const tn_planner *p, const tn_relation *join) {
    const tn_relation *group = join->inputs[1];
    while (group->kind == TN_RELATION_FILTER || group->kind == TN_RELATION_COMPUTE)
        group = group->inputs[0];
    bool is =
        group->kind == TN_RELATION_GROUP && !group->group.is_partial && !group->group.is_exact;
    for (size_t k = 0; is && k < group->group.keys.count; k++) {
        const tn_expr *column = group->group.keys.items[k].column;
        const tn_kind kind = column->type.kind;
        is = false;
        for (size_t i = 0; !is && i < join->conditions.count; i++) {
            tn_equality key;
            is = tn_equality_between(p, join->inputs[0], join->inputs[1], join->conditions.items[i],
                                     &key) &&
                 tn_expr_equal(key.sides[1], column) && key.sides[0]->type.kind == kind &&
                 (kind == TN_INTEGER || kind == TN_DATE || kind == TN_STRING ||
                  tn_groups_as_typed(p, column));
        }
    }
    return is;
}

static void add_dependent(graph_builder *b, size_t number) {
    const tn_planner *p = b->planner;
    tn_vertex *vertex = &b->graph->vertices[number];
    const tn_relation *join = vertex->join;
    bool is_pinned = false;
    for (size_t i = 0; i < join->conditions.count; i++) {
        const tn_expr *test = join->conditions.items[i];
        tn_equality key;
        vertex->needs = tn_vertices_union(vertex->needs, vertices_of(b, test));
        if (tn_equality_between(p, join->inputs[0], vertex->relation, test, &key))
            is_pinned |= !is_safe_key(p, &key);
        else if (join->join == TN_JOIN_SEMI && only_raises(p, test) &&
                 tn_relation_covers(p, vertex->relation, test))
            vertex->defers_faults = true;
        else
            is_pinned |= tn_may_fault(p, test);
    }
    vertex->is_distinct = vertex->defers_faults && is_right_distinct(p, join);
    tn_bit_clear(vertex->needs.words, number);
    if (!tn_vertices_count(&vertex->needs)) {
        vertex->needs = tn_vertex_set(first_of(&vertex->written_left));
        is_pinned = true;
    }
    const tn_vertices read = tn_vertices_union(vertex->needs, tn_vertex_set(number));
    link_all(b->graph, &read);
    if (is_pinned)
        vertex->needs = vertex->written_left;
}

/* Links each component of the plain vertices to the first, by their smallest vertices. */
static void link_components(graph_builder *b) {
    tn_join_graph *graph = b->graph;
    tn_vertices plain = {0}, done = {0};
    for (size_t v = 0; v < graph->count; v++) {
        b->safe_neighbours[v] = graph->vertices[v].neighbours;
        if (!graph->vertices[v].join)
            tn_bit_set(plain.words, v);
    }
    for (size_t v = 0, anchor = 0; v < graph->count; v++) {
        if (!tn_bit(plain.words, v) || tn_bit(done.words, v))
            continue;
        const tn_vertices component = component_of(b, tn_vertex_set(v), &plain);
        size_t smallest = v;
        for (size_t w = v; w < graph->count; w++)
            if (tn_bit(component.words, w) && graph->vertices[w].relation->estimate.rows <
                                                  graph->vertices[smallest].relation->estimate.rows)
                smallest = w;
        anchor = v ? anchor : smallest;
        const tn_vertices pair = tn_vertices_union(tn_vertex_set(anchor), tn_vertex_set(smallest));
        link_all(graph, &pair);
        done = tn_vertices_union(done, component);
    }
}

tn_status tn_join_graph_init(tn_join_graph *graph, tn_planner *p, tn_relation *top) {
    graph_builder b = {.planner = p, .graph = graph};
    *graph = (tn_join_graph){0};
    TN_TRY(flatten(&b, top, &(size_t){0}, &b.all));
    TN_NEW(b.safe_neighbours, p->arena, graph->count);
    TN_NEW(graph->classes, p->arena, b.test_count + 1);
    for (size_t i = 0; i < 2 * b.test_count; i++)
        TN_TRY(add_test(&b, &b.tests[i % b.test_count], i < b.test_count));
    for (size_t v = 0; v < graph->count; v++)
        if (graph->vertices[v].join)
            add_dependent(&b, v);
    link_components(&b);
    return tn_check(p->arena->cx);
}
