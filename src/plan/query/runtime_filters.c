/* Follows each part of a join's key down the probe side, towards the scan that reads it.
 *
 * A row whose column is not in the filter is doomed, and so is every row that derives from it. That
 * holds through projections, filters, unions and the keys of groups. It holds through any join too,
 * since a row that gains NULLs in the column's place is doomed as well. If the column is a part of
 * that join's key, the rows of its other sides that have the same key are doomed.
 *
 * A join's build sides run before its probe side, so its filters are ready for all that lies there,
 * other build sides included. The walk stops above an operator that may raise an error or learn
 * from its rows, and the filter then becomes an operator of its own. */
#include "plan/query/runtime_filters.h"

#include <math.h>

#include "ops/runtime_filter.h"
#include "plan/query/estimate.h"
#include "plan/query/lowered_joins.h"
#include "plan/query/shared.h"
#include "plan/query/summary.h"

/* A build side that no predicate has thinned out is worth a filter only if that costs nothing. */
enum { FEW_ROWS = 16 * 1024 };

/* Keeps the work of a plan with very many joins on one key from growing as their square. */
enum { MOST_JOINS_CROSSED = 24, MOST_FILTERS_IN_ONE_PLACE = 12 };

typedef struct tn_lowered_relation {
    const tn_relation *relation;
    tn_flow flow;
    const tn_scan_filter **filters; /* that go above its operator */
    size_t filter_count;
    const char *title;
} lowered_relation;

/* A filter on its way down. */
typedef struct {
    tn_planner *planner;
    tn_join_step *step;
    tn_runtime_filter *filter;
    const tn_link *build;
    const char *build_name;
    tn_filter_target target;
    size_t joins_crossed;
    bool is_selective; /* a predicate has thinned the build side out */
    bool saves_work;   /* it has passed a join or a group */
} descent;

tn_status tn_note_lowered(tn_planner *p, const tn_relation *relation, const tn_flow *flow) {
    TN_APPEND(p->arena, p->lowered, p->lowered_count, (lowered_relation){relation, .flow = *flow});
    return TN_OK;
}

/* NULL unless the relation was lowered exactly once. */
static lowered_relation *find_lowered(const tn_planner *p, const tn_relation *relation) {
    lowered_relation *found = NULL;
    for (lowered_relation *next = p->lowered; next < p->lowered + p->lowered_count; next++) {
        if (next->relation == relation && found)
            return NULL;
        found = next->relation == relation ? next : found;
    }
    return found;
}

static const tn_lowered_join *find_join(const tn_planner *p, const tn_relation *join) {
    for (const tn_lowered_join *next = p->joins->items; next < p->joins->items + p->joins->count;
         next++)
        if (next->chain->links[next->chain->count - 1].join == join)
            return next;
    return NULL;
}

bool tn_learns_from_rows(const tn_expr *expr) {
    if (expr->kind != TN_EXPR_CALL)
        return false;
    bool learns = (expr->owns_profile && tn_profile_is_used(expr->traits.profile)) ||
                  (tn_expr_is(expr, "field") && expr->arguments[0]->type.kind != TN_STRUCT);
    for (size_t i = 0; !learns && i < expr->count; i++)
        learns = tn_learns_from_rows(expr->arguments[i]);
    return learns;
}

static bool must_see_all_rows(const tn_planner *p, const tn_exprs *tests) {
    for (size_t i = 0; i < tests->count; i++)
        if (tn_may_fault(p, tests->items[i]) || tn_learns_from_rows(tests->items[i]))
            return true;
    return false;
}

/* A filter costs about as much to make as to apply, so it should have fewer keys than `thinned` has
 * rows. */
static tn_status make_target(descent d, const tn_relation *thinned, const tn_expr *column,
                             size_t number, const tn_scan_filter **filter) {
    tn_runtime_filter **link = &d.step->filters;
    while (*link && *link != d.filter)
        link = &(*link)->next;
    *link = d.filter;
    const double rows = thinned->estimate.is_unbounded ? INFINITY : thinned->estimate.rows;
    uint64_t most_rows = d.saves_work || d.is_selective ? FEW_ROWS : 0;
    if (d.is_selective && rows > FEW_ROWS)
        most_rows = rows < (double)UINT32_MAX ? (uint64_t)rows : UINT32_MAX;
    d.filter->most_rows = tn_max(d.filter->most_rows, most_rows);
    d.target.column = number;
    d.target.part.profile = tn_expr_profile(column);
    return tn_filter_target_new(d.planner->arena, d.target, filter);
}

static const char *describe(const descent *d, const tn_expr *column) {
    return tn_arena_printf(d->planner->arena, "%s in %s", tn_planner_describe(d->planner, column),
                           d->build_name);
}

static tn_status place_above(descent d, lowered_relation *lowered, const tn_expr *column) {
    tn_planner *p = d.planner;
    size_t position = 0;
    while (position < lowered->flow.width && lowered->flow.columns[position] != column->column)
        position++;
    if (!d.saves_work || position == lowered->flow.width || tn_may_fault(p, column) ||
        lowered->flow.op->type->role == TN_SPOOL ||
        lowered->filter_count == MOST_FILTERS_IN_ONE_PLACE)
        return TN_OK;
    const tn_scan_filter *filter;
    TN_TRY(make_target(d, lowered->relation, column, position, &filter));
    TN_APPEND(p->arena, lowered->filters, lowered->filter_count, filter);
    lowered->title = tn_arena_printf(
        p->arena, "%s%s", lowered->title ? lowered->title : "Runtime filter",
        tn_arena_printf(p->arena, "%s %s", lowered->title ? "," : ":", describe(&d, column)));
    return tn_check(p->arena->cx);
}

static tn_status place_in_scan(descent d, lowered_relation *lowered, const tn_expr *column) {
    tn_planner *p = d.planner;
    tn_operator *scan = (tn_operator *)lowered->flow.op;
    const tn_scan_column *projected = &p->columns[column->column].projected;
    if (!scan->source.dataset || projected->kind != TN_SCAN_COLUMN)
        return place_above(d, lowered, column);
    const tn_pushdown before = scan->source.pushdown ? *scan->source.pushdown : (tn_pushdown){0};
    if (before.filter_count >= 2 * MOST_FILTERS_IN_ONE_PLACE)
        return TN_OK;
    const bool is_columnar = tn_dataset_is_columnar(scan->source.dataset);
    const bool is_partition =
        tn_schema_find(tn_dataset_partitions(scan->source.dataset), column->name) != TN_NO_COLUMN;
    if (is_partition)
        tn_profiler_survey_guesses(p->plan->profiler);
    d.saves_work |= is_columnar || is_partition;
    d.filter->has_text_bounds |= is_columnar && column->type.kind == TN_STRING;

    tn_pushdown *after;
    TN_NEW(after, p->arena, 1);
    *after = before;
    TN_NEW(after->filters, p->arena, ++after->filter_count);
    for (size_t i = 0; i < before.filter_count; i++)
        after->filters[i] = before.filters[i];
    TN_TRY(make_target(d, lowered->relation, column, projected->column,
                       &after->filters[before.filter_count]));
    after->summary = tn_arena_printf(p->arena, "%s\nruntime filter: %s",
                                     before.summary ? before.summary : "", describe(&d, column));
    scan->source.pushdown = after;
    return tn_check(p->arena->cx);
}

static tn_status descend(descent d, const tn_relation *relation, const tn_expr *column);

static tn_status add_guard(descent *d, tn_filter_guard guard) {
    if (!guard.findings && !guard.profile)
        return TN_OK;
    tn_filter_guard *copy;
    TN_NEW(copy, d->planner->arena, 1);
    *copy = guard;
    copy->next = d->target.guards;
    d->target.guards = copy;
    return TN_OK;
}

static bool may_warn_of_no_match(const tn_join_chain *chain, size_t step) {
    return !chain->sides[tn_max(tn_join_chain_build_side(chain, step), chain->probe)]
                .may_match_nothing;
}

static bool may_nearly_match(const tn_key_part *part) {
    return part->match == TN_MATCH_TEXT || part->match == TN_MATCH_VARCHAR;
}

/* Guards the warnings and errors of a join that will see fewer rows of one side. It has no match
 * while its build sides are read, so integers are let off there. */
static tn_status guard_join(descent *d, const tn_lowered_join *join, const tn_link *thinned) {
    const tn_join_chain *physical = join->physical;
    const bool is_build = thinned != &join->chain->links[physical->probe];
    for (size_t side = 0; side < physical->count; side++) {
        const tn_link *link = &join->chain->links[side];
        const size_t step = side == physical->probe ? 0 : side - (side > physical->probe);
        const bool may_warn = may_warn_of_no_match(physical, step);
        for (const tn_key_part *part = link->parts; part < link->parts + link->key.count; part++) {
            tn_filter_guard guard = {.ends_for_integers = is_build && !may_warn,
                                     .profile = part->profile};
            if (may_warn || may_nearly_match(part))
                guard.findings = &physical->steps[step].findings;
            TN_TRY(add_guard(d, guard));
        }
    }
    return TN_OK;
}

static bool is_plain_part(const tn_key_part *part) {
    return !part->null_matches && !part->ignore_case && part->match != TN_MATCH_IDENTICAL;
}

/* Goes on with the column that another side has in the same part of the key. */
static tn_status descend_to_equal(descent d, const tn_lowered_join *join, const tn_link *link,
                                  size_t part) {
    if (!is_plain_part(&link->parts[part]) || link->parts[part].match != d.target.part.match)
        return TN_OK;
    TN_TRY(guard_join(&d, join, link));
    d.target.needs_integers |= d.target.part.match == TN_MATCH_TEXT;
    d.target.part.pairing = link->parts[part].pairing;
    d.target.part.side = link->parts[part].side;
    return descend(d, link->relation, link->key.items[part]);
}

static bool can_cross(const descent *d, const tn_lowered_join *join) {
    if (!join || join->physical->seeks_all_near_misses || d->joins_crossed == MOST_JOINS_CROSSED)
        return false;
    for (const tn_link *link = join->chain->links; link < join->chain->links + join->chain->count;
         link++)
        if ((link->join && (link->join->join > TN_JOIN_MARK ||
                            must_see_all_rows(d->planner, &link->join->conditions))) ||
            must_see_all_rows(d->planner, &link->key))
            return false;
    return true;
}

static tn_status cross_join(descent d, const tn_lowered_join *join, const tn_link *own,
                            const tn_expr *column) {
    const tn_key_chain *chain = join->chain;
    d.joins_crossed++;
    d.saves_work = true;
    for (size_t part = 0; part < own->key.count; part++)
        for (const tn_link *link = chain->links; link < chain->links + chain->count; link++)
            if (link != own && tn_expr_equal(own->key.items[part], column))
                TN_TRY(descend_to_equal(d, join, link, part));
    TN_TRY(guard_join(&d, join, own));
    return descend(d, own->relation, column);
}

static tn_status descend_join(descent d, lowered_relation *lowered, const tn_expr *column) {
    const tn_lowered_join *join = find_join(d.planner, lowered->relation);
    for (size_t side = 0; can_cross(&d, join) && side < join->chain->count; side++) {
        const tn_link *link = &join->chain->links[side];
        if (tn_relation_makes(d.planner, link->relation, column->column) &&
            !(link->join && link->join->join == TN_JOIN_MARK))
            return cross_join(d, join, link, column);
    }
    return place_above(d, lowered, column);
}

static const tn_expr *source_in_compute(const tn_relation *compute, const tn_expr *column) {
    for (size_t i = 0; i < compute->computed.count; i++)
        if (tn_learns_from_rows(compute->computed.items[i].value))
            return NULL;
    const tn_expr *value = tn_definitions_value(&compute->computed, column);
    return !value ? column : value->kind == TN_EXPR_COLUMN ? value : NULL;
}

/* All the values of one group must have the same key in the join. */
static const tn_expr *source_in_group(const descent *d, const tn_relation *group,
                                      const tn_expr *column) {
    const tn_planner *p = d->planner;
    const tn_expr *source = tn_definitions_value(&group->group.keys, column);
    if (!source || source->kind != TN_EXPR_COLUMN)
        return NULL;
    for (size_t i = 0; i < group->group.keys.count; i++)
        if (must_see_all_rows(p, &(tn_exprs){&group->group.keys.items[i].value, 1}))
            return NULL;
    for (size_t i = 0; i < group->group.state_count; i++)
        if (group->group.states[i].value && tn_learns_from_rows(group->group.states[i].value))
            return NULL;
    const tn_kind kind = source->type.kind;
    const bool has_one_key = kind == TN_INTEGER || kind == TN_DATE || kind == TN_STRING ||
                             group->group.is_partial || tn_groups_as_typed(p, source);
    return has_one_key ? source : NULL;
}

static tn_status descend_union(descent d, lowered_relation *lowered, const tn_expr *column) {
    const tn_relation *all = lowered->relation;
    for (size_t c = 0; c < all->columns.count; c++)
        for (size_t i = 0; all->columns.items[c]->column == column->column && i < all->input_count;
             i++) {
            const tn_exprs *arm = &all->arms[i];
            bool is_open = tn_type_equal(arm->items[c]->type, column->type);
            for (size_t other = 0; other < arm->count; other++)
                is_open &= !tn_learns_from_rows(arm->items[other]);
            if (is_open)
                TN_TRY(descend(d, all->inputs[i], arm->items[c]));
        }
    return TN_OK;
}

/* A spool serves all its uses, so no filter enters it. This notes what the filter would have spared
 * the subquery's aggregate, for the choice whether to spool it. */
static tn_status note_blocked_by_spool(const descent *d, const tn_relation *use,
                                       const tn_expr *column) {
    tn_planner *p = d->planner;
    const tn_relation *below = use->first_use->inputs[0];
    const tn_expr *source = NULL;
    for (size_t c = 0; c < use->columns.count; c++)
        if (use->columns.items[c]->column == column->column)
            source = use->first_use->columns.items[c];
    for (; source && below->kind != TN_RELATION_GROUP; below = below->inputs[0]) {
        if (below->kind == TN_RELATION_COMPUTE)
            source = source_in_compute(below, source);
        else if (below->kind != TN_RELATION_FILTER || must_see_all_rows(p, &below->conditions))
            return TN_OK;
    }
    if (!source || !d->is_selective || !source_in_group(d, below, source))
        return TN_OK;
    const tn_expr *key = d->build->key.items[d->filter->part];
    const double kept = tn_estimate_value(p, d->build->relation, key).distinct /
                        tn_estimate_value(p, below, source).distinct;
    return tn_shared_note_filter(p, use, below->estimate.rows, tn_least(kept, 1));
}

static tn_status descend(descent d, const tn_relation *relation, const tn_expr *column) {
    lowered_relation *lowered = find_lowered(d.planner, relation);
    if (!lowered || column->kind != TN_EXPR_COLUMN)
        return TN_OK;
    const tn_expr *source = NULL;
    switch (relation->kind) {
    case TN_RELATION_SCAN: return place_in_scan(d, lowered, column);
    case TN_RELATION_JOIN: return descend_join(d, lowered, column);
    case TN_RELATION_UNION: return descend_union(d, lowered, column);
    case TN_RELATION_SHARED: TN_TRY(note_blocked_by_spool(&d, relation, column)); break;
    case TN_RELATION_COMPUTE: source = source_in_compute(relation, column); break;
    case TN_RELATION_FILTER:
        source = must_see_all_rows(d.planner, &relation->conditions) ? NULL : column;
        break;
    case TN_RELATION_GROUP:
        source = source_in_group(&d, relation, column);
        d.saves_work |= source != NULL;
        break;
    default: break;
    }
    return source ? descend(d, relation->inputs[0], source) : place_above(d, lowered, column);
}

static bool drops_unmatched_probe_rows(const tn_join_step *step) {
    return !(step->gives & TN_GIVE_UNMATCHED_PROBE);
}

/* A later step sees only the keys that this one has, so its build side needs no others, unless its
 * unmatched rows are wanted. Dropping them loses no match and no near miss. */
static tn_status place_in_later_builds(descent d, const tn_lowered_join *join, size_t step) {
    const tn_join_chain *physical = join->physical;
    d.saves_work = true;
    for (size_t later = step + 1; later + 1 < physical->count; later++) {
        if (physical->steps[later].gives & TN_GIVE_UNMATCHED_BUILD)
            break;
        const tn_link *link = &join->chain->links[tn_join_chain_build_side(physical, later)];
        descent own = d;
        own.target.part = link->parts[d.filter->part];
        if (!may_warn_of_no_match(physical, later) && !must_see_all_rows(d.planner, &link->key))
            TN_TRY(descend(own, link->relation, link->key.items[d.filter->part]));
    }
    return TN_OK;
}

static tn_status place_filter(tn_planner *p, const tn_lowered_join *join, size_t step,
                              size_t part) {
    const tn_join_chain *physical = join->physical;
    const size_t build = tn_join_chain_build_side(physical, step);
    const tn_link *probe = &join->chain->links[physical->probe];
    descent d = {p, &physical->steps[step], .build = &join->chain->links[build],
                 .build_name = physical->sides[build].name, .target.part = probe->parts[part]};
    TN_NEW(d.filter, p->arena, 1);
    d.filter->part = part;
    d.is_selective = tn_relation_is_filtered(p, join->chain->links[build].relation);
    d.target.source = d.filter;
    TN_TRY(place_in_later_builds(d, join, step));

    /* The filter keeps every match and near miss of its own step, but not those of earlier ones. */
    for (size_t earlier = 0; earlier <= step; earlier++) {
        const tn_join_step *other = &physical->steps[earlier];
        if (earlier < step && other->gives & (TN_GIVE_MATCHED_BUILD | TN_GIVE_UNMATCHED_BUILD))
            return TN_OK;
        if (may_warn_of_no_match(physical, earlier) ||
            (earlier < step && may_nearly_match(&probe->parts[part])))
            TN_TRY(add_guard(&d, (tn_filter_guard){.findings = &other->findings}));
    }
    for (size_t i = 0; i < probe->key.count; i++)
        TN_TRY(add_guard(&d, (tn_filter_guard){.profile = probe->parts[i].profile}));
    TN_TRY(
        add_guard(&d, (tn_filter_guard){.profile = join->chain->links[build].parts[part].profile}));
    return must_see_all_rows(p, &probe->key) ? TN_OK
                                             : descend(d, probe->relation, probe->key.items[part]);
}

static tn_status place_filters_of(tn_planner *p, const tn_lowered_join *join) {
    const tn_join_chain *physical = join->physical;
    if (physical->seeks_all_near_misses || physical->has_binary_key)
        return TN_OK;
    for (size_t step = 0; step + 1 < physical->count && step < MOST_FILTERS_IN_ONE_PLACE; step++)
        for (size_t part = 0; part < physical->key_parts && part < MOST_FILTERS_IN_ONE_PLACE;
             part++)
            if (drops_unmatched_probe_rows(&physical->steps[step]) &&
                is_plain_part(&join->chain->links[0].parts[part]))
                TN_TRY(place_filter(p, join, step, part));
    return TN_OK;
}

/* Other operators already point at the relation's, so the filter takes over its address. */
static tn_status add_operator(tn_planner *p, const lowered_relation *lowered) {
    tn_operator *place = (tn_operator *)lowered->flow.op, *moved;
    TN_NEW(moved, p->arena, 1);
    *moved = *place;
    const tn_operator *op = moved;
    TN_TRY(tn_runtime_filter_operator(p->arena, lowered->title, lowered->filters,
                                      lowered->filter_count, &op));
    *place = *op;
    return TN_OK;
}

tn_status tn_place_runtime_filters(tn_planner *p) {
    if (p->plan->options.run.has_no_runtime_filters)
        return TN_OK;
    for (size_t i = 0; i < p->joins->count; i++)
        TN_TRY(place_filters_of(p, &p->joins->items[i]));
    for (size_t i = 0; i < p->lowered_count; i++)
        if (p->lowered[i].filter_count)
            TN_TRY(add_operator(p, &p->lowered[i]));
    return TN_OK;
}
