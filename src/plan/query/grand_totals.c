/* Aggregate subsumption. To compare each group with the whole, a query names the same rows twice:
 *
 *   SELECT k, sum(x) / (SELECT sum(x) FROM t) FROM t GROUP BY k
 *
 * The groups are then spooled, and the grand total combines their states in place of the rows. */
#include "format/dataset/scan_cache.h"
#include "ops/aggregates/states.h"
#include "plan/query/aggregate.h"
#include "plan/query/rewrites.h"
#include "plan/query/runtime_filters.h"
#include "plan/query/shared.h"

/* Bounds the pairs that are compared. */
enum { MOST_GROUPS = 32 };

typedef struct {
    tn_relation *group, **place;
    tn_shared *shared; /* once a total uses it */
} known_group;

typedef struct {
    tn_planner *planner;
    known_group groups[MOST_GROUPS];
    tn_relation *totals[MOST_GROUPS];
    size_t group_count, total_count;
} search;

typedef struct {
    const tn_planner *planner;
    const tn_relation *group;
    bool is_plain;
} inspection;

static tn_status inspect(void *state, const tn_expr **expr) {
    inspection *i = state;
    i->is_plain &= !(*expr)->is_volatile && !tn_learns_from_rows(*expr) &&
                   tn_relation_covers(i->planner, i->group, *expr);
    return TN_OK;
}

static bool is_plain_step(const tn_relation *r) {
    switch (r->kind) {
    case TN_RELATION_SCAN:
        return tn_dataset_is_repeatable(r->dataset) && !tn_dataset_options(r->dataset)->declared &&
               !tn_dataset_options(r->dataset)->ignore_errors &&
               !tn_dataset_pruned_count(r->dataset);
    case TN_RELATION_JOIN:
        return r->input_count == 2 && !r->keys[1].values.count && !r->asof && !r->checks &&
               !r->takes_closest && !r->is_one_to_one;
    case TN_RELATION_COMPUTE: return !r->is_sampled;
    default: return r->kind == TN_RELATION_FILTER;
    }
}

/* Whether the rows follow from the files, the kinds of join and the expressions alone. */
static tn_status inspect_tree(inspection *i, tn_relation *relation) {
    i->is_plain &= relation == i->group || is_plain_step(relation);
    for (size_t input = 0; i->is_plain && input < relation->input_count; input++)
        TN_TRY(inspect_tree(i, relation->inputs[input]));
    return i->is_plain ? tn_relation_each_expr(relation, inspect, i) : TN_OK;
}

/* A sum over a columnar file can cost less than a spool of its groups. */
static bool is_costly(const tn_relation *rows) {
    while (rows->input_count == 1)
        rows = rows->inputs[0];
    return rows->kind == TN_RELATION_JOIN || !tn_dataset_is_columnar(rows->dataset);
}

static bool is_total(const tn_relation *group) {
    bool is = !group->group.keys.count && group->group.state_count;
    for (size_t i = 0; is && i < group->group.state_count; i++) {
        const tn_planned_state *state = &group->group.states[i];
        is = (state->function.state == &tn_sum_state || state->function.state == &tn_count_state) &&
             !tn_expr_profile(state->column);
    }
    return is;
}

/* A fault in a key would reach the total, which as written never evaluates it. */
static bool has_safe_keys(const tn_planner *p, const tn_relation *group) {
    bool has = group->group.keys.count;
    for (size_t i = 0; has && i < group->group.keys.count; i++)
        has = !tn_may_fault(p, group->group.keys.items[i].value);
    return has;
}

static tn_status list_groups(search *s, tn_relation **place) {
    tn_relation *r = *place;
    for (size_t i = 0; i < r->input_count; i++)
        TN_TRY(list_groups(s, &r->inputs[i]));
    if (r->kind != TN_RELATION_GROUP || r->group.is_partial || r->group.distinct.count)
        return TN_OK;
    inspection i = {s->planner, r, true};
    TN_TRY(inspect_tree(&i, r));
    if (!i.is_plain || !is_costly(r))
        return TN_OK;
    if (is_total(r) && s->total_count < MOST_GROUPS)
        s->totals[s->total_count++] = r;
    else if (has_safe_keys(s->planner, r) && s->group_count < MOST_GROUPS)
        s->groups[s->group_count++] = (known_group){r, .place = place};
    return TN_OK;
}

/* The comparison of a total's input with a group's. */
typedef struct {
    tn_planner *planner;
    tn_definitions renamed; /* the total's columns as the group's */
    bool is_same;
} matching;

static tn_status match_scans(matching *m, const tn_relation *own, const tn_relation *other) {
    tn_planner *p = m->planner;
    const tn_planned_column *end = p->columns + p->column_count;
    m->is_same = tn_datasets_read_alike(own->dataset, other->dataset);
    for (const tn_planned_column *a = p->columns; m->is_same && a < end; a++)
        for (const tn_planned_column *b = p->columns; a->maker == own && b < end; b++)
            if (b->maker == other && a->projected.kind == b->projected.kind &&
                !strcmp(a->expr->name, b->expr->name) &&
                (a->projected.column == b->projected.column || tn_dataset_has_json(own->dataset))) {
                TN_TRY(tn_definitions_add(p, &m->renamed, a->expr, b->expr));
                break;
            }
    return TN_OK;
}

static tn_status match_rows(matching *m, const tn_relation *own, const tn_relation *other) {
    tn_planner *p = m->planner;
    m->is_same = own->kind == other->kind && own->join == other->join &&
                 own->conditions.count == other->conditions.count;
    if (m->is_same && own->kind == TN_RELATION_SCAN)
        TN_TRY(match_scans(m, own, other));
    for (size_t i = 0; m->is_same && i < own->input_count; i++)
        TN_TRY(match_rows(m, own->inputs[i], other->inputs[i]));
    const tn_expr *value;
    for (size_t i = 0; m->is_same && i < own->conditions.count; i++) {
        TN_TRY(tn_substitute(p, own->conditions.items[i], &m->renamed, &value));
        m->is_same = tn_expr_equal(value, other->conditions.items[i]);
    }
    for (size_t i = 0; m->is_same && i < own->computed.count; i++) {
        TN_TRY(tn_substitute(p, own->computed.items[i].value, &m->renamed, &value));
        const tn_expr *twin = tn_definitions_find(&other->computed, value);
        if (twin)
            TN_TRY(tn_definitions_add(p, &m->renamed, own->computed.items[i].column, twin));
    }
    return TN_OK;
}

/* Finds which of the group's states each of the total's is. */
static tn_status match_states(matching *m, const tn_relation *total, const tn_relation *group,
                              size_t *twins) {
    for (size_t i = 0; m->is_same && i < total->group.state_count; i++) {
        const tn_planned_state *own = &total->group.states[i], *others = group->group.states;
        const tn_expr *value;
        TN_TRY(tn_substitute(m->planner, own->value, &m->renamed, &value));
        size_t at = 0;
        while (at < group->group.state_count &&
               !(tn_aggregate_functions_equal(own->function, others[at].function) &&
                 tn_expr_equal(value, others[at].value)))
            at++;
        twins[i] = at;
        m->is_same = at < group->group.state_count;
    }
    return TN_OK;
}

/* The subquery's values are the group's states, and then its keys. */
static tn_status share_group(tn_planner *p, known_group *known) {
    const tn_relation *group = known->group;
    tn_result result = {.relation = known->group};
    for (size_t i = 0; i < group->group.state_count; i++)
        TN_TRY(tn_exprs_add(p, &result.values, group->group.states[i].column));
    for (size_t i = 0; i < group->group.keys.count; i++)
        TN_TRY(tn_exprs_add(p, &result.values, group->group.keys.items[i].column));
    TN_TRY(tn_share(p, &result, &known->shared));
    *known->place = result.relation;
    return TN_OK;
}

static tn_status derive_total(search *s, tn_relation *total) {
    tn_planner *p = s->planner;
    size_t *twins;
    TN_NEW(twins, p->arena, total->group.state_count);
    for (known_group *known = s->groups; known < s->groups + s->group_count; known++) {
        matching m = {.planner = p};
        TN_TRY(match_rows(&m, total->inputs[0], known->group->inputs[0]));
        TN_TRY(match_states(&m, total, known->group, twins));
        if (!m.is_same)
            continue;
        if (!known->shared)
            TN_TRY(share_group(p, known));
        tn_result groups;
        TN_TRY(tn_shared_use(p, known->shared, &groups));
        total->inputs[0] = groups.relation;
        for (size_t i = 0; i < total->group.state_count; i++)
            total->group.states[i].value = groups.values.items[twins[i]];
        break;
    }
    return TN_OK;
}

tn_status tn_derive_grand_totals(tn_planner *p, tn_relation **root) {
    /* Equal read options need not compare equal, so a task might make another plan. */
    if (tn_is_on_cluster(p->arena->cx) || p->plan->options.audit_query)
        return TN_OK;
    search s = {.planner = p};
    TN_TRY(list_groups(&s, root));
    for (size_t i = 0; i < s.total_count; i++)
        TN_TRY(derive_total(&s, s.totals[i]));
    return TN_OK;
}
