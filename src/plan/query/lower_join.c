#include "plan/join_checks.h"
#include "plan/query/estimate.h"
#include "plan/query/feedback.h"
#include "plan/query/fuzzy_join.h"
#include "plan/query/join_ranges.h"
#include "plan/query/lowered_joins.h"
#include "plan/query/summary.h"

typedef struct {
    tn_planner *planner;
    tn_key_chain *chain;
    tn_join_chain *physical;
    bool joins_scans; /* no side has a filter or a blocking operator */
    tn_exprs *kept;   /* of each side */
    const tn_relation *join;
    tn_inequalities inequalities; /* by which it searches */
    size_t bound_columns[2][2];   /* of each side, for each of those */
    const tn_expr *texts[2];      /* of each side of a fuzzy join; otherwise NULL */
} joining;

/* The conditions of the last inner joins can as well be tested after the chain. That leaves it free
 * to probe with any side. */
static tn_status postpone_conditions(tn_planner *p, tn_key_chain *chain, tn_exprs *postponed) {
    for (size_t i = chain->count - 1; i && chain->links[i].join->join == TN_JOIN_INNER; i--) {
        tn_exprs *conditions = &chain->links[i].conditions;
        for (size_t c = 0; c < conditions->count; c++)
            TN_TRY(tn_exprs_add(p, postponed, conditions->items[c]));
        conditions->count = 0;
    }
    return TN_OK;
}

static tn_status pair_keys(tn_planner *p, tn_key_chain *chain) {
    tn_key_part **sides;
    TN_NEW(sides, p->arena, chain->count);
    for (size_t part = 0; part < chain->links[0].key.count; part++) {
        for (size_t i = 0; i < chain->count; i++)
            sides[i] = &chain->links[i].parts[part];
        TN_TRY(tn_key_parts_pair(sides, chain->count, p->arena));
    }
    return TN_OK;
}

static const tn_relation *scan_of(const tn_relation *relation) {
    while (relation->kind == TN_RELATION_COMPUTE)
        relation = relation->inputs[0];
    return relation->kind == TN_RELATION_SCAN ? relation : NULL;
}

/* Where all sides are scans, they are compared by the part of their files that is read. That needs
 * no statistics. */
static uint64_t estimate_side(const joining *j, size_t number, const tn_operator *op) {
    const tn_link *link = &j->chain->links[number];
    if (!j->joins_scans)
        return tn_size_sum(tn_estimate_bytes(j->planner, link->relation, &j->kept[number]),
                           tn_estimate_bytes(j->planner, link->relation, &link->key));
    const uint64_t bytes = tn_dataset_estimate(scan_of(link->relation)->dataset);
    if (bytes == TN_UNKNOWN_SIZE)
        return bytes;
    while (op->input_count)
        op = op->inputs[0].op;
    size_t all = tn_dataset_schema(op->source.dataset)->count, read = 0;
    for (size_t i = 0; i < op->source.projected_count; i++)
        read += op->source.projection[i].count;
    return read >= all ? bytes : bytes / all * tn_max(read, 1);
}

/* The values that the join orders come first in a row, where they are quickest to reach. */
static tn_status keep_bounds(joining *j, size_t number) {
    tn_exprs *kept = &j->kept[number];
    if (j->physical->fuzzy)
        return tn_exprs_add(j->planner, kept, j->texts[number]);
    for (size_t i = 0; i < j->inequalities.count; i++) {
        const tn_expr *value = j->inequalities.items[i].sides[number];
        if (!tn_exprs_have(kept, value))
            TN_TRY(tn_exprs_add(j->planner, kept, value));
        j->bound_columns[number][i] = kept->count - 1;
    }
    return number && j->join->tie_breaker ? tn_exprs_add(j->planner, kept, j->join->tie_breaker)
                                          : TN_OK;
}

static tn_status lower_side(joining *j, size_t number, const tn_column_set *carried) {
    tn_planner *p = j->planner;
    const tn_link *link = &j->chain->links[number];
    tn_column_set used;
    tn_flow flow;
    TN_TRY(tn_column_set_init(p, &used, carried));
    tn_column_set_add(&used, &link->key);
    TN_TRY(keep_bounds(j, number));
    tn_column_set_add(&used, &j->kept[number]);
    TN_TRY(tn_lower(p, link->relation, &used, &flow));
    tn_exprs listed = {0};
    const tn_exprs bounds = j->kept[number];
    TN_TRY(tn_flow_list(p, &flow, carried, &listed));
    for (size_t i = 0; i < listed.count; i++)
        if (!tn_exprs_have(&bounds, listed.items[i]))
            TN_TRY(tn_exprs_add(p, &j->kept[number], listed.items[i]));
    TN_TRY(tn_flow_key(p, &flow, &j->kept[number], &link->key, link->parts));
    for (size_t part = 0; part < link->key.count; part++)
        j->physical->has_binary_key |= link->key.items[part]->type.kind == TN_BINARY;
    j->physical->sides[number] = (tn_join_side){
        .name = link->relation->name ? link->relation->name : "an earlier result",
        .bytes = estimate_side(j, number, flow.op),
        .width = j->kept[number].count,
        .kind = link->join ? link->join->join : TN_JOIN_INNER,
        .has_condition = link->conditions.count > 0,
        .is_distinct = tn_link_is_distinct(link),
        .input = flow.op,
    };
    tn_title_add_predicates(p, &j->physical->sides[number].condition_title, " on ",
                            &link->conditions);
    return tn_check(p->arena->cx);
}

/* Semi-join reduction: the input rows that a side need not aggregate if it is the probe side, since
 * the other side's runtime filter would drop them first. */
static double count_reducible(const joining *j, size_t side) {
    const tn_link *own = &j->chain->links[side], *other = &j->chain->links[!side];
    const tn_relation *group = own->relation;
    while (group->kind == TN_RELATION_FILTER || group->kind == TN_RELATION_COMPUTE)
        group = group->inputs[0];
    if (!j->planner->optimizes || j->chain->count != 2 || group->kind != TN_RELATION_GROUP ||
        tn_join_keeps_unmatched(j->chain->links[1].join->join, side))
        return 0;
    double kept = 1;
    for (size_t part = 0; part < own->key.count; part++) {
        const tn_expr *key = own->key.items[part];
        bool is_grouped = false;
        for (size_t i = 0; i < group->group.keys.count; i++)
            is_grouped |= tn_expr_equal(group->group.keys.items[i].column, key);
        if (!is_grouped || own->parts[part].null_matches)
            continue;
        tn_value_estimate values = tn_estimate_value(j->planner, own->relation, key);
        const tn_value_estimate wanted =
            tn_estimate_value(j->planner, other->relation, other->key.items[part]);
        kept = tn_least(kept, wanted.distinct / tn_estimate_equality(&values, wanted));
    }
    return kept < 0.5 ? group->inputs[0]->estimate.rows * (1 - kept) : 0;
}

/* In bytes. A row costs something in a hash table, and in an aggregate, whatever its size. */
static double build_cost(const joining *j, size_t side) {
    enum { BUILT_ROW_BYTES = 24, GROUPED_ROW_BYTES = 16 };
    const double bytes = (double)j->physical->sides[side].bytes;
    if (j->joins_scans)
        return bytes;
    const tn_relation *relation = j->chain->links[side].relation;
    const double cost = bytes + relation->estimate.rows * BUILT_ROW_BYTES +
                        (side < 2 ? count_reducible(j, side) * GROUPED_ROW_BYTES : 0);
    /* If an eager aggregate probes, the group above finds its rows finished, and needs no table. */
    const bool finishes_groups = relation->group.is_partial && j->physical->sides[side].is_distinct;
    return finishes_groups ? 3 * cost : cost;
}

static size_t choose_probe_side(const joining *j) {
    const tn_link *links = j->chain->links;
    /* If the right side probed, it would have to list every pair to mark the left rows. */
    if (j->inequalities.count && tn_join_kind_filters(j->join->join) &&
        (j->inequalities.count == 2 || (!links->key.count && links[1].conditions.count > 1)))
        return 0;
    if (j->physical->fuzzy && (j->join->takes_closest || tn_join_kind_filters(j->join->join)))
        return 0;
    size_t largest = tn_feedback_probe_side(j->planner);
    if (largest != TN_LARGEST_SIDE)
        return largest;
    for (size_t i = 0; i < j->physical->count; i++) {
        if (links[i].relation->hint == TN_HINT_STREAM)
            return i;
        if (links[i].relation->hint != TN_HINT_BROADCAST &&
            (largest == TN_LARGEST_SIDE || build_cost(j, i) > build_cost(j, largest)))
            largest = i;
    }
    return largest;
}

static tn_status name_columns(const joining *j, tn_flow *flow) {
    *flow = (tn_flow){.chain = j->chain};
    for (size_t c = 0; c <= j->physical->width; c++)
        TN_TRY(tn_flow_name_next(j->planner, flow, NULL));
    for (size_t i = 0; i < j->physical->count; i++)
        for (size_t c = 0; c < j->kept[i].count; c++)
            if (j->kept[i].items[c]->kind == TN_EXPR_COLUMN)
                flow->columns[j->physical->sides[i].first_column + c] = j->kept[i].items[c]->column;
    return TN_OK;
}

static tn_status compile_conditions(joining *j, const tn_flow *flow) {
    tn_planner *p = j->planner;
    for (size_t i = 0; i < j->physical->count; i++) {
        const tn_exprs *conditions = &j->chain->links[i].conditions;
        if (!conditions->count)
            continue;
        tn_join_side *side = &j->physical->sides[i];
        const tn_expr *all, **compiled;
        TN_TRY(tn_exprs_all(p, conditions, &all));
        TN_TRY(tn_flow_compile(p, flow, &(tn_exprs){&all, 1}, &compiled));
        side->condition = compiled[0];
    }
    return tn_check(p->arena->cx);
}

static tn_status lower_sides(joining *j, const tn_column_set *wanted, const tn_exprs *postponed) {
    tn_planner *p = j->planner;
    const tn_key_chain *chain = j->chain;
    tn_column_set carried;
    TN_NEW(j->physical->sides, p->arena, chain->count);
    TN_NEW(j->kept, p->arena, chain->count);
    TN_TRY(tn_column_set_init(p, &carried, wanted));
    tn_column_set_add(&carried, postponed);
    j->joins_scans = true;
    for (size_t i = 0; i < chain->count; i++) {
        tn_column_set_add(&carried, &chain->links[i].conditions);
        j->joins_scans &= scan_of(chain->links[i].relation) != NULL;
    }
    for (size_t i = 0; i < chain->count; i++)
        TN_TRY(lower_side(j, i, &carried));
    return TN_OK;
}

/* An as-of join's search is all of the test of its inequality. */
static tn_status drop_asof_test(joining *j) {
    tn_exprs *conditions = &j->chain->links[1].conditions, others = {0};
    for (size_t i = 0; i < conditions->count; i++)
        if (conditions->items[i] != j->inequalities.items->test)
            TN_TRY(tn_exprs_add(j->planner, &others, conditions->items[i]));
    *conditions = others;
    return TN_OK;
}

static tn_status place_ranges(const joining *j) {
    tn_join_chain *chain = j->physical;
    tn_exprs tests = {0};
    chain->ranges = (tn_join_ranges){.count = j->inequalities.count, .asof = j->join->asof};
    for (size_t i = 0; i < j->inequalities.count; i++) {
        const tn_inequality *inequality = &j->inequalities.items[i];
        chain->ranges.bounds[i] =
            (tn_join_bound){j->bound_columns[chain->probe][i], j->bound_columns[!chain->probe][i],
                            inequality->is_right_above == !chain->probe, inequality->is_strict};
        TN_TRY(tn_exprs_add(j->planner, &tests, inequality->test));
    }
    chain->ranges.is_whole = !j->join->asof && tests.count == j->chain->links[1].conditions.count;
    const char *title = !j->join->asof              ? "searches by"
                        : j->join->asof->is_nearest ? "takes the nearest row, on either side of"
                                                    : "takes the closest row with";
    if (tests.count) {
        tn_title_add_predicates(j->planner, &title, " ", &tests);
        chain->search_title = title;
    }
    return tn_check(j->planner->arena->cx);
}

static size_t position_in(const tn_exprs *list, const tn_expr *expr) {
    size_t at = 0;
    while (at < list->count && !tn_expr_equal(list->items[at], expr))
        at++;
    return at;
}

/* They only spare work, so there are none unless the join carries all of them. */
static tn_status place_counterparts(const joining *j) {
    tn_join_counterparts placed = {.count = j->join->counterparts->count};
    for (size_t side = 0; placed.count && side < 2; side++) {
        size_t *columns;
        TN_NEW(columns, j->planner->arena, placed.count);
        placed.columns[side != j->physical->probe] = columns;
        for (size_t i = 0; i < placed.count; i++) {
            columns[i] = position_in(&j->kept[side], j->join->counterparts[side].items[i]);
            if (columns[i] == j->kept[side].count)
                return TN_OK;
        }
    }
    j->physical->counterparts = placed;
    return TN_OK;
}

/* Says so if a join has nothing to search by, and more than one row on each side. */
static tn_status count_pairs(const joining *j) {
    tn_planner *p = j->planner;
    tn_relation *const *sides = j->join->inputs;
    if (j->physical->key_parts || j->physical->search_title || sides[0]->estimate.rows <= 1 ||
        sides[1]->estimate.rows <= 1)
        return TN_OK;
    if (sides[0]->estimate.is_unbounded || sides[1]->estimate.is_unbounded) {
        j->physical->search_title = "tries every pair";
        return TN_OK;
    }
    const uint64_t pairs =
        (uint64_t)tn_least(sides[0]->estimate.rows * sides[1]->estimate.rows + 0.5, 1e19);
    p->plan->pairs_to_try = tn_size_sum(p->plan->pairs_to_try, pairs);
    j->physical->search_title =
        tn_arena_printf(p->arena, "tries every pair: about %s", tn_show_count(pairs).text);
    return tn_check(p->arena->cx);
}

static tn_status arrange(const joining *j, tn_join_checks *checks) {
    tn_planner *p = j->planner;
    tn_join_chain *chain = j->physical;
    TN_NEW(chain->by_key, p->arena, 1);
    *chain->by_key = (tn_distribution){TN_BY_HASH, .loose_parts = tn_join_chain_loose_parts(chain),
                                       .is_co_partitioned = true};
    j->chain->by_key = chain->by_key;
    tn_join_chain_arrange(chain, choose_probe_side(j));
    TN_TRY(place_ranges(j));
    TN_TRY(place_counterparts(j));
    if (tn_is_on_cluster(p->arena->cx) && !(checks && tn_join_checks_validate(checks)))
        tn_join_chain_may_broadcast(chain, p->plan->options.broadcast_size);
    return checks ? tn_join_checks_attach(checks, p->arena, chain) : TN_OK;
}

tn_status tn_lower_join(tn_planner *p, const tn_relation *join, const tn_column_set *wanted,
                        tn_flow *flow) {
    joining j = {.planner = p, .join = join, .inequalities = tn_join_inequalities(p, join)};
    tn_exprs postponed = {0};
    TN_NEW(j.chain, p->arena, 1);
    TN_NEW(j.physical, p->arena, 1);
    TN_TRY(tn_key_chain_find(p, join, j.chain));
    TN_TRY(pair_keys(p, j.chain));
    if (join->asof)
        TN_TRY(drop_asof_test(&j));
    else if (!j.inequalities.count && !join->checks && !tn_join_stands_alone(p, join))
        TN_TRY(postpone_conditions(p, j.chain, &postponed));
    *j.physical = (tn_join_chain){.count = j.chain->count,
                                  .key_parts = j.chain->links[0].key.count,
                                  .seeks_all_near_misses = join->checks,
                                  .strategy = p->plan->options.strategy,
                                  .is_one_to_one = join->is_one_to_one,
                                  .keeps_order = join->keeps_order};
    TN_TRY(tn_plan_fuzzy_search(p, j.chain, j.physical, j.texts));
    if (j.physical->fuzzy)
        j.inequalities.count = 0;
    TN_TRY(lower_sides(&j, wanted, &postponed));
    TN_TRY(arrange(&j, join->checks));
    TN_TRY(count_pairs(&j));
    TN_TRY(name_columns(&j, flow));
    TN_TRY(compile_conditions(&j, flow));
    TN_TRY(tn_hash_join_operator(p->arena, j.physical, &flow->op));
    if (!j.joins_scans && !j.physical->fuzzy)
        TN_TRY(tn_feedback_watch(p, j.chain, j.physical));
    TN_TRY(tn_lowered_joins_add(p, j.chain, j.physical));
    p->plan->job_count++;
    return tn_flow_filter(p, flow, &postponed, wanted);
}
