/* Join enumeration by DPccp (Moerkotte and Neumann, 2006), which considers each pair of connected
 * subgraphs once and finds the cheapest bushy tree. A graph with too many pairs is first shrunk by
 * greedy operator ordering (Fegaras, 1998), as in iterative dynamic programming. */
#include <assert.h>

#include "plan/query/join_graph.h"

enum {
    MOST_PAIRS = 6000, /* about half a millisecond */
    MOST_DP_SUBPLANS = 14,
    MOST_GREEDY_VERTICES = 48,
};

/* A set of subplans. A subplan is a vertex, or a tree that the greedy steps have fixed. */
typedef uint32_t subplan_set;

typedef struct {
    const tn_join_graph *graph;
    tn_arena *arena;
    const tn_join_node **subplans;
    size_t count;

    subplan_set neighbours[MOST_DP_SUBPLANS];
    tn_join_node **best; /* by subplan_set; NULL while the pairs are only being counted */
    size_t pairs;
} enumerator;

static bool are_adjacent(const tn_join_graph *graph, const tn_join_node *a, const tn_join_node *b) {
    for (size_t v = 0; v < graph->count; v++)
        if (tn_bit(b->vertices.words, v) &&
            tn_vertices_overlap(&graph->vertices[v].neighbours, &a->vertices))
            return true;
    return false;
}

static bool join_nodes(const tn_join_graph *graph, const tn_join_node *a, const tn_join_node *b,
                       tn_join_node *joined) {
    const tn_vertices both = tn_vertices_union(a->vertices, b->vertices);
    joined->rows = tn_join_graph_rows(graph, &both);
    return tn_join_node_init(joined, graph, a, b);
}

static void consider_pair(enumerator *e, subplan_set a, subplan_set b) {
    e->pairs++;
    if (!e->best || !e->best[a] || !e->best[b])
        return;
    tn_join_node **known = &e->best[a | b], joined = {.rows = *known ? (*known)->rows : 0};
    if (*known ? !tn_join_node_init(&joined, e->graph, e->best[a], e->best[b]) ||
                     joined.cost >= (*known)->cost
               : !join_nodes(e->graph, e->best[a], e->best[b], &joined))
        return;
    if (*known || (*known = tn_arena_alloc(e->arena, sizeof joined)))
        **known = joined;
}

static subplan_set neighbourhood(const enumerator *e, subplan_set set, subplan_set excluded) {
    subplan_set all = 0;
    for (subplan_set rest = set; rest; rest &= rest - 1)
        all |= e->neighbours[__builtin_ctz(rest)];
    return all & ~set & ~excluded;
}

/* In ascending order, and 0 after the last. */
static subplan_set next_subset(subplan_set subset, subplan_set set) {
    return (subset - set) & set;
}

static void find_complements(enumerator *e, subplan_set set);

/* Visits the connected supersets of `set`. They are complements of `partner`, unless that is 0. */
static void extend(enumerator *e, subplan_set set, subplan_set excluded, subplan_set partner) {
    const subplan_set near = e->pairs > MOST_PAIRS ? 0 : neighbourhood(e, set, excluded);
    for (subplan_set more = 0; e->pairs <= MOST_PAIRS && (more = next_subset(more, near));) {
        if (partner)
            consider_pair(e, partner, set | more);
        else
            find_complements(e, set | more);
    }
    for (subplan_set more = 0; e->pairs <= MOST_PAIRS && (more = next_subset(more, near));)
        extend(e, set | more, excluded | near, partner);
}

static void find_complements(enumerator *e, subplan_set set) {
    const subplan_set excluded = set | ((set & -set) - 1), near = neighbourhood(e, set, excluded);
    for (size_t i = e->count; i--;) {
        const subplan_set subplan = (subplan_set)1 << i;
        if (!(near & subplan))
            continue;
        consider_pair(e, set, subplan);
        extend(e, subplan, excluded | (near & (2 * subplan - 1)), set);
    }
}

/* False if there are too many pairs. */
static bool enumerate(enumerator *e) {
    e->pairs = 0;
    for (size_t i = e->count; i--;) {
        const subplan_set subplan = (subplan_set)1 << i;
        find_complements(e, subplan);
        extend(e, subplan, 2 * subplan - 1, 0);
    }
    return e->pairs <= MOST_PAIRS;
}

static bool suits_dynamic_programming(enumerator *e) {
    if (e->count > MOST_DP_SUBPLANS)
        return false;
    for (size_t i = 0; i < e->count; i++) {
        e->neighbours[i] = 0;
        for (size_t j = 0; j < e->count; j++)
            e->neighbours[i] |= (subplan_set)are_adjacent(e->graph, e->subplans[i], e->subplans[j])
                                << j;
    }
    return enumerate(e);
}

/* Joins the two subplans whose result is the smallest beside the larger of them. */
static tn_status join_greedily(enumerator *e) {
    tn_join_node *best, joined;
    TN_NEW(best, e->arena, 1);
    size_t first = 0, second = 0;
    double least_growth = 0;
    for (size_t i = 0; i < e->count; i++) {
        for (size_t j = i + 1; j < e->count; j++) {
            const tn_join_node *a = e->subplans[i], *b = e->subplans[j];
            if (!are_adjacent(e->graph, a, b) || !join_nodes(e->graph, a, b, &joined))
                continue;
            const double growth = joined.rows / tn_greatest(a->rows, b->rows);
            const double rank = growth * (joined.cost - a->cost - b->cost);
            if (!second || rank < least_growth) {
                *best = joined;
                least_growth = rank;
                first = i;
                second = j;
            }
        }
    }
    assert(second);
    e->subplans[first] = best;
    for (e->count--; second < e->count; second++)
        e->subplans[second] = e->subplans[second + 1];
    return TN_OK;
}

static tn_status make_leaves(const tn_join_graph *graph, tn_arena *arena, tn_join_node **leaves) {
    TN_NEW(*leaves, arena, graph->count);
    for (size_t v = 0; v < graph->count; v++)
        (*leaves)[v] = tn_join_node_of_vertex(graph, v);
    return TN_OK;
}

tn_status tn_join_graph_cheapest(const tn_join_graph *graph, tn_arena *arena,
                                 const tn_join_node **tree) {
    if (graph->count > MOST_GREEDY_VERTICES)
        return tn_join_graph_as_written(graph, arena, tree);
    enumerator e = {graph, arena, .count = graph->count};
    tn_join_node *leaves;
    TN_TRY(make_leaves(graph, arena, &leaves));
    TN_NEW(e.subplans, arena, e.count);
    for (size_t v = 0; v < e.count; v++)
        e.subplans[v] = &leaves[v];
    while (!suits_dynamic_programming(&e))
        TN_TRY(join_greedily(&e));
    TN_NEW(e.best, arena, (size_t)1 << e.count);
    for (size_t i = 0; i < e.count; i++)
        e.best[(size_t)1 << i] = (tn_join_node *)e.subplans[i];
    (void)enumerate(&e);
    *tree = e.best[((size_t)1 << e.count) - 1];
    TN_TRY(tn_check(arena->cx));
    assert(*tree);
    return TN_OK;
}

static bool has_key(const tn_join_graph *graph, const tn_join_node *left,
                    const tn_join_node *right) {
    const tn_join_node node = {.inputs = {left, right}};
    bool has = false;
    for (size_t i = 0; !has && i < graph->class_count; i++)
        has = tn_bit(graph->classes[i].vertices.words, right->vertex) &&
              tn_vertices_overlap(&graph->classes[i].vertices, &left->vertices);
    for (size_t i = 0; !has && i < graph->predicate_count; i++)
        has = tn_join_node_has_as_key(&node, &graph->predicates[i]);
    return has;
}

/* A dependent vertex waits for all that was written before it. */
static size_t next_as_written(const tn_join_graph *graph, const tn_join_node *leaves,
                              const tn_join_node *tree) {
    size_t first = 0;
    for (size_t v = 1; v < graph->count; v++) {
        const tn_vertex *vertex = &graph->vertices[v];
        if (tn_bit(tree->vertices.words, v) ||
            !tn_vertices_within(&vertex->written_left, &tree->vertices))
            continue;
        if (vertex->join || has_key(graph, tree, &leaves[v]))
            return v;
        first = first ? first : v;
    }
    return first;
}

tn_status tn_join_graph_as_written(const tn_join_graph *graph, tn_arena *arena,
                                   const tn_join_node **tree) {
    tn_join_node *leaves, *joins;
    TN_TRY(make_leaves(graph, arena, &leaves));
    TN_NEW(joins, arena, graph->count);
    *tree = leaves;
    for (size_t i = 1; i < graph->count; i++) {
        (void)join_nodes(graph, *tree, &leaves[next_as_written(graph, leaves, *tree)], &joins[i]);
        *tree = &joins[i];
    }
    return TN_OK;
}
