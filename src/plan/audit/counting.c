/* The query that audits one join.
 *
 * Each side is grouped by the exact values that the join's condition uses, so a hot key costs one
 * row. The groups are joined by the user's own condition, whatever its kind, which gives each group
 * its number of partners. The groups that have none are joined with the other side once more, on
 * the signatures of near_keys.h. */
#include "ops/aggregates/states.h"
#include "plan/audit/steps.h"
#include "plan/query/aggregate.h"
#include "plan/query/shared.h"
#include "plan/query/unnest.h"
#include "plan/query/window.h"

/* The values of a side's groups. The last is 0, until the groups have been joined. */
enum { ID, ROWS, KEY, IS_ELIGIBLE, PARTNERS, GROUP_VALUES };

/* The values of an outcome, which is a group or a near miss. */
enum { TAG, COUNTED, WEIGHT, EXAMPLE, VERDICT, OUTCOME_VALUES };

typedef struct {
    tn_relation *group;
    tn_exprs key;    /* the side of each equality */
    tn_exprs tests;  /* the conditions on this side alone */
    tn_exprs used;   /* the group's columns that the join uses */
    tn_result first; /* use of the groups */
    tn_shared *groups;
} side;

typedef struct {
    tn_planner *planner;
    tn_relation *join;
    side sides[2];
    tn_key_part *parts; /* of the left side's key */
    bool has_residual;  /* a condition on both sides that is not an equality */
    const tn_expr *null, *zero, *one;
    tn_result *outcomes;
    size_t outcome_count;
} counting;

static tn_status integer(tn_planner *p, int64_t number, const tn_expr **literal) {
    return tn_expr_literal(&p->builder, tn_value_of_integer(number), literal);
}

static tn_status set_values(tn_planner *p, tn_result *result, const tn_expr *const *values,
                            size_t count) {
    *result = (tn_result){.relation = result->relation};
    for (size_t i = 0; i < count; i++) {
        TN_TRY(tn_exprs_add(p, &result->values, values[i]));
        TN_TRY(tn_schema_add(&result->names, p->arena, (tn_column){.name = "audit"}));
    }
    return TN_OK;
}

#define SET_VALUES(p, result, ...)                                                                 \
    set_values(p, result, (const tn_expr *const[]){__VA_ARGS__},                                   \
               TN_COUNT(((const tn_expr *const[]){__VA_ARGS__})))

/* `value` is NULL for count(*). */
static tn_status aggregate(tn_planner *p, tn_relation *group, const char *name,
                           const tn_expr *value, const tn_expr **result) {
    tn_aggregate_request request = {.name = name};
    if (value)
        TN_TRY(tn_exprs_add(p, &request.arguments, value));
    return tn_group_add_aggregate(p, group, &request, result);
}

/* `tn_relation_filter` by a call of two arguments. */
static tn_status keep(tn_planner *p, tn_result *rows, const tn_expr *a, const char *comparison,
                      const tn_expr *b) {
    const tn_expr *test;
    TN_TRY(tn_planner_call(p, &test, comparison, a, b));
    return tn_relation_filter(p, &rows->relation, test);
}

/* An as-of join gives each left row one right row, however many tie. */
static bool picks_one(const counting *c) {
    return c->join->join == TN_JOIN_MARK;
}

static tn_status add_equality(counting *c, const tn_equality *equality) {
    size_t count = c->sides[0].key.count;
    TN_APPEND(c->planner->arena, c->parts, count, equality->parts[0]);
    for (size_t s = 0; s < 2; s++)
        TN_TRY(tn_exprs_add(c->planner, &c->sides[s].key, equality->sides[s]));
    return TN_OK;
}

static tn_status classify_conditions(counting *c) {
    tn_planner *p = c->planner;
    const tn_relation *join = c->join;
    const tn_join_key *keys = join->keys;
    for (size_t i = 0; i < keys[0].values.count; i++)
        TN_TRY(add_equality(c, &(tn_equality){{keys[0].values.items[i], keys[1].values.items[i]},
                                              {keys[0].parts[i]}}));
    for (size_t i = 0; i < join->conditions.count; i++) {
        const tn_expr *test = join->conditions.items[i];
        tn_equality equality;
        if (tn_equality_between(p, join->inputs[0], join->inputs[1], test, &equality))
            TN_TRY(add_equality(c, &equality));
        else if (tn_relation_covers(p, join->inputs[0], test))
            TN_TRY(tn_exprs_add(p, &c->sides[0].tests, test));
        else if (tn_relation_covers(p, join->inputs[1], test))
            TN_TRY(tn_exprs_add(p, &c->sides[1].tests, test));
        else
            c->has_residual = true;
    }
    return TN_OK;
}

/* Puts a group's column in the place of each key, test or other column of its side. */
static tn_status use_group(void *state, const tn_expr *node, const tn_expr **column) {
    counting *c = state;
    tn_planner *p = c->planner;
    for (side *s = c->sides; s < c->sides + 2; s++) {
        if (!tn_exprs_have(&s->key, node) && !tn_exprs_have(&s->tests, node) &&
            (node->kind != TN_EXPR_COLUMN || !tn_relation_makes(p, s->group, node->column)))
            continue;
        if (node->kind == TN_EXPR_COLUMN && p->columns[node->column].is_origin && !picks_one(c))
            TN_TRY(tn_group_add_state(p, s->group,
                                      (tn_planned_state){.value = node,
                                                         .function = {&tn_any_state, NULL},
                                                         .ignores_repeats = true},
                                      column));
        else
            TN_TRY(tn_group_add_key(p, s->group, node, column));
        return tn_exprs_add(p, &s->used, *column);
    }
    return TN_OK;
}

static tn_status regroup(void *state, const tn_expr **expr) {
    return tn_expr_rewrite(&((counting *)state)->planner->builder, *expr, use_group, state, expr);
}

/* Untyped text is trimmed, and is NULL if nothing is left, as it is in a key. */
static tn_status part_as_text(tn_planner *p, const tn_expr *value, bool shows_null,
                              const tn_expr **text) {
    const tn_expr *literal;
    TN_TRY(tn_expr_group_label(&p->builder, value, text));
    TN_TRY(tn_expr_cast(&p->builder, *text, (tn_type){.kind = TN_STRING}, false, text));
    if (value->type.kind == TN_TEXT) {
        TN_TRY(tn_planner_text(p, "", &literal));
        TN_TRY(tn_planner_call(p, text, "nullif", *text, literal));
    }
    TN_TRY(tn_planner_text(p, TN_AUDIT_NULL_PART, &literal));
    return shows_null ? tn_planner_call(p, text, "coalesce", *text, literal) : TN_OK;
}

/* The key as text, or NULL if it can match nothing. A join with no key shows all that it uses. */
static tn_status key_as_text(counting *c, const side *s, const tn_expr **text) {
    tn_planner *p = c->planner;
    const tn_definitions *all = &s->group->group.keys;
    const tn_expr *separator;
    tn_exprs pieces = {0};
    TN_TRY(tn_planner_text(p, TN_KEY_PART_SEPARATOR, &separator));
    for (size_t i = 0; i < (s->key.count ? s->key.count : all->count); i++) {
        const tn_expr *part =
            s->key.count ? tn_definitions_find(all, s->key.items[i]) : all->items[i].column;
        if (!s->key.count &&
            (p->columns[part->column].is_origin || tn_exprs_have(&s->tests, all->items[i].value)))
            continue;
        TN_TRY(part_as_text(p, part, !s->key.count || c->parts[i].null_matches, &part));
        if (pieces.count)
            TN_TRY(tn_exprs_add(p, &pieces, separator));
        TN_TRY(tn_exprs_add(p, &pieces, part));
    }
    return pieces.count
               ? tn_expr_call(&p->builder, "strict concat", pieces.items, pieces.count, text)
               : tn_planner_text(p, "", text);
}

static tn_status share_groups(counting *c, side *s) {
    tn_planner *p = c->planner;
    const tn_definitions *keys = &s->group->group.keys;
    const tn_expr *values[GROUP_VALUES] = {[ID] = c->zero, [IS_ELIGIBLE] = c->one, c->zero};
    tn_exprs columns = {0};
    for (size_t i = 0; i < keys->count; i++)
        TN_TRY(tn_exprs_add(p, &columns, keys->items[i].column));
    if (columns.count)
        TN_TRY(tn_expr_call(&p->builder, "identity of", columns.items, columns.count, &values[ID]));
    TN_TRY(aggregate(p, s->group, "count", NULL, &values[ROWS]));
    TN_TRY(key_as_text(c, s, &values[KEY]));
    for (size_t i = 0; i < s->tests.count; i++)
        TN_TRY(tn_planner_call(p, &values[IS_ELIGIBLE], "case",
                               tn_definitions_find(keys, s->tests.items[i]), values[IS_ELIGIBLE],
                               c->zero));
    s->first.relation = s->group;
    if (!columns.count) /* an aggregate of no rows gives one */
        TN_TRY(keep(p, &s->first, values[ROWS], ">", c->zero));
    TN_TRY(set_values(p, &s->first, values, GROUP_VALUES));
    for (size_t i = 0; i < s->used.count; i++)
        TN_TRY(tn_exprs_add(p, &s->first.values, s->used.items[i]));
    return tn_share(p, &s->first, &s->groups);
}

/* The values of the pairs are the left side's ID and ROWS, and then the right side's. */
static tn_status join_groups(counting *c, tn_result *pairs) {
    tn_planner *p = c->planner;
    tn_relation *join = c->join;
    for (size_t s = 0; s < 2; s++) {
        side *own = &c->sides[s];
        own->group = join->inputs[s];
        TN_TRY(tn_relation_wrap(p, TN_RELATION_GROUP, &own->group));
        own->group->group.is_exact = true;
        own->group->hint = TN_HINT_NONE;
    }
    TN_TRY(tn_relation_each_expr(join, regroup, c));
    for (size_t s = 0; s < 2; s++) {
        TN_TRY(share_groups(c, &c->sides[s]));
        join->inputs[s] = c->sides[s].first.relation;
    }
    join->join = picks_one(c) ? join->join : TN_JOIN_INNER;
    join->checks = NULL;
    join->keeps_order = false;
    const tn_expr **left = c->sides[0].first.values.items, **right = c->sides[1].first.values.items;
    pairs->relation = join;
    if (picks_one(c))
        TN_TRY(keep(p, pairs, right[ROWS], ">", c->zero));
    return SET_VALUES(p, pairs, left[ID], left[ROWS], right[ID], right[ROWS]);
}

/* Gives the side's groups with their PARTNERS. */
static tn_status count_partners(counting *c, size_t s, tn_result pairs, tn_result *groups) {
    static const char *const functions[] = {
        [ROWS] = "sum", [KEY] = "max", [IS_ELIGIBLE] = "sum", [PARTNERS] = "sum"};
    tn_planner *p = c->planner;
    tn_result parts[2] = {[1] = pairs};
    TN_TRY(tn_shared_use(p, c->sides[s].groups, &parts[0]));
    const tn_expr **paired = pairs.values.items, *values[GROUP_VALUES];
    TN_TRY(SET_VALUES(p, &parts[1], paired[s ? 2 : 0], c->zero, c->null, c->zero,
                      picks_one(c) && !s ? c->one : paired[s ? 1 : 3]));
    TN_TRY(tn_unite(p, parts, 2));
    groups->relation = parts->relation;
    TN_TRY(tn_relation_wrap(p, TN_RELATION_GROUP, &groups->relation));
    TN_TRY(tn_group_add_key(p, groups->relation, parts->values.items[ID], &values[ID]));
    for (size_t v = ROWS; v < GROUP_VALUES; v++)
        TN_TRY(aggregate(p, groups->relation, functions[v], parts->values.items[v], &values[v]));
    return set_values(p, groups, values, GROUP_VALUES);
}

static tn_status add_outcome(counting *c, tn_result outcome) {
    TN_APPEND(c->planner->arena, c->outcomes, c->outcome_count, outcome);
    return TN_OK;
}

static tn_status tag_for(counting *c, size_t s, int outcome, const tn_expr **tag) {
    return integer(c->planner, (int64_t)s * TN_OUTCOME_COUNT + outcome, tag);
}

static tn_status judge_groups(counting *c, size_t s, tn_result groups) {
    tn_planner *p = c->planner;
    const tn_expr **group = groups.values.items, *matched, *unmatched, *null_key, *tag, *weight;
    const tn_expr *is_matched, *is_null, *counted = group[ROWS];
    TN_TRY(tag_for(c, s, TN_MATCHED, &matched));
    TN_TRY(tag_for(c, s, TN_UNMATCHED, &unmatched));
    TN_TRY(tag_for(c, s, TN_NULL_KEY, &null_key));
    TN_TRY(tn_planner_call(p, &is_matched, ">", group[PARTNERS], c->zero));
    TN_TRY(tn_planner_call(p, &is_null, "is null", group[KEY]));
    TN_TRY(tn_planner_call(p, &tag, "case", is_matched, matched, is_null, null_key, unmatched));
    TN_TRY(tn_planner_call(p, &weight, "case", is_matched, group[PARTNERS], group[ROWS]));
    if (picks_one(c) && s)
        TN_TRY(tn_planner_call(p, &counted, "case", is_matched, c->one, group[ROWS]));
    TN_TRY(SET_VALUES(p, &groups, tag, counted, weight, group[KEY], c->null));
    return add_outcome(c, groups);
}

/* Of the right rows that tie in an as-of join, all but one are unmatched. */
static tn_status judge_ties(counting *c, tn_result groups) {
    tn_planner *p = c->planner;
    const tn_expr **group = groups.values.items, *tag, *others;
    TN_TRY(keep(p, &groups, group[PARTNERS], ">", c->zero));
    TN_TRY(keep(p, &groups, group[ROWS], ">", c->one));
    TN_TRY(tag_for(c, 1, TN_UNMATCHED, &tag));
    TN_TRY(tn_planner_call(p, &others, "-", group[ROWS], c->one));
    TN_TRY(SET_VALUES(p, &groups, tag, others, others, group[KEY], c->null));
    return add_outcome(c, groups);
}

static tn_status expand_signatures(tn_planner *p, tn_result *rows, const char *function,
                                   const tn_expr *key, const tn_expr *ignored,
                                   const tn_expr **signature) {
    TN_TRY(tn_planner_call(p, signature, function, key, ignored));
    TN_TRY(tn_relation_wrap(p, TN_RELATION_UNNEST, &rows->relation));
    return tn_unnest_add(p, rows->relation, *signature, "signature", signature);
}

static tn_status ignored_differences(counting *c, const tn_expr **flags) {
    int64_t ignored = 0;
    for (size_t i = 0; i < c->sides[0].key.count; i++)
        ignored |= (c->parts[i].ignore_case ? TN_IGNORES_CASE : 0) |
                   (c->parts[i].match == TN_MATCH_LOOSE ? TN_IGNORES_ZEROS : 0);
    return integer(c->planner, ignored, flags);
}

static tn_status judge_near_misses(counting *c, size_t s, tn_result misses) {
    tn_planner *p = c->planner;
    const tn_expr **group = misses.values.items, *key, *rows, *ignored, *signatures[2];
    const tn_expr *verdict, *test, *tag, *first_tag;
    tn_result candidates;
    TN_TRY(ignored_differences(c, &ignored));
    TN_TRY(keep(p, &misses, group[PARTNERS], "=", c->zero));
    TN_TRY(keep(p, &misses, group[IS_ELIGIBLE], ">", c->zero));
    TN_TRY(tn_relation_wrap(p, TN_RELATION_GROUP, &misses.relation));
    TN_TRY(tn_group_add_key(p, misses.relation, group[KEY], &key));
    TN_TRY(aggregate(p, misses.relation, "sum", group[ROWS], &rows));
    TN_TRY(expand_signatures(p, &misses, "signatures of miss", key, ignored, &signatures[0]));

    TN_TRY(tn_shared_use(p, c->sides[!s].groups, &candidates));
    const tn_expr *candidate = candidates.values.items[KEY];
    TN_TRY(keep(p, &candidates, candidates.values.items[IS_ELIGIBLE], ">", c->zero));
    TN_TRY(tn_relation_wrap(p, TN_RELATION_COMPUTE, &candidates.relation));
    TN_TRY(tn_compute_add(p, candidates.relation, candidate, "candidate", &candidate));
    TN_TRY(expand_signatures(p, &candidates, "signatures of candidate", candidate, ignored,
                             &signatures[1]));
    candidates.relation->hint = TN_HINT_STREAM;

    TN_TRY(tn_relation_join(p, &misses.relation, TN_JOIN_INNER, candidates.relation));
    TN_TRY(tn_planner_call(p, &test, "=", signatures[0], signatures[1]));
    TN_TRY(tn_exprs_add(p, &misses.relation->conditions, test));
    TN_TRY(tn_planner_call(p, &verdict, "near miss", key, candidate, ignored));
    TN_TRY(tn_relation_wrap(p, TN_RELATION_GROUP, &misses.relation));
    TN_TRY(tn_group_add_key(p, misses.relation, key, &key));
    TN_TRY(aggregate(p, misses.relation, "max", rows, &rows));
    TN_TRY(aggregate(p, misses.relation, "min", verdict, &verdict));

    TN_TRY(tn_planner_call(p, &tag, "ascii", verdict));
    TN_TRY(keep(p, &misses, tag, ">", c->zero));
    TN_TRY(tag_for(c, s, -'0', &first_tag));
    TN_TRY(tn_planner_call(p, &tag, "+", tag, first_tag));
    TN_TRY(SET_VALUES(p, &misses, tag, rows, rows, key, verdict));
    return add_outcome(c, misses);
}

static tn_status total_outcomes(counting *c, tn_result *rows) {
    tn_planner *p = c->planner;
    const tn_expr **outcome = rows->values.items, *tag, *total;
    TN_TRY(tn_relation_wrap(p, TN_RELATION_GROUP, &rows->relation));
    TN_TRY(tn_group_add_key(p, rows->relation, outcome[TAG], &tag));
    TN_TRY(aggregate(p, rows->relation, "sum", outcome[COUNTED], &total));
    return SET_VALUES(p, rows, tag, c->zero, total, c->null, c->null);
}

static tn_status pick_examples(counting *c, tn_result *rows) {
    tn_planner *p = c->planner;
    const tn_expr **outcome = rows->values.items, *rank, *most;
    TN_TRY(tn_relation_wrap(p, TN_RELATION_ORDER, &rows->relation));
    tn_relation *window = rows->relation;
    TN_TRY(tn_exprs_add(p, &window->order.partition, outcome[TAG]));
    for (size_t v = WEIGHT; v <= EXAMPLE; v++)
        TN_APPEND(p->arena, window->order.keys.items, window->order.keys.count,
                  (tn_sort_key){outcome[v], .descending = v == WEIGHT});
    TN_TRY(tn_window_add_rank(p, window, TN_ROW_NUMBER, &rank));
    TN_TRY(integer(p, TN_AUDIT_EXAMPLES, &most));
    TN_TRY(keep(p, rows, rank, "<=", most));
    return SET_VALUES(p, rows, outcome[TAG], rank, outcome[WEIGHT], outcome[EXAMPLE],
                      outcome[VERDICT]);
}

static tn_status summarise(counting *c, tn_result *findings) {
    tn_planner *p = c->planner;
    tn_shared *outcomes;
    TN_TRY(tn_unite(p, c->outcomes, c->outcome_count));
    tn_result parts[2] = {c->outcomes[0]};
    TN_TRY(tn_share(p, &parts[0], &outcomes));
    TN_TRY(tn_shared_use(p, outcomes, &parts[1]));
    TN_TRY(total_outcomes(c, &parts[0]));
    TN_TRY(pick_examples(c, &parts[1]));
    TN_TRY(tn_unite(p, parts, 2));
    *findings = parts[0];
    return TN_OK;
}

static bool has_text_key(const counting *c) {
    for (size_t i = 0; i < c->sides[0].key.count; i++) {
        const tn_match match = c->parts[i].match;
        if ((match == TN_MATCH_TEXT || match == TN_MATCH_VARCHAR || match == TN_MATCH_LOOSE) &&
            !tn_kind_has_fields(c->sides[0].key.items[i]->type.kind))
            return true;
    }
    return false;
}

tn_status tn_audit_count(tn_planner *p, tn_relation *join, tn_audit_query *query,
                         tn_result *findings) {
    counting c = {p, .join = join};
    TN_TRY(tn_expr_literal(&p->builder, (tn_value){0}, &c.null));
    TN_TRY(integer(p, 0, &c.zero));
    TN_TRY(integer(p, 1, &c.one));
    TN_TRY(classify_conditions(&c));
    query->join.has_near_misses =
        c.sides[0].key.count && !c.has_residual && !query->skips_near_misses;
    const bool seeks_near_misses = query->join.has_near_misses && has_text_key(&c);

    tn_result pairs[2];
    tn_shared *shared;
    TN_TRY(join_groups(&c, &pairs[0]));
    TN_TRY(tn_share(p, &pairs[0], &shared));
    TN_TRY(tn_shared_use(p, shared, &pairs[1]));
    for (size_t s = 0; s < 2; s++) {
        tn_result groups, again;
        TN_TRY(count_partners(&c, s, pairs[s], &groups));
        TN_TRY(tn_share(p, &groups, &shared));
        TN_TRY(judge_groups(&c, s, groups));
        if (!seeks_near_misses && !(picks_one(&c) && s))
            continue;
        TN_TRY(tn_shared_use(p, shared, &again));
        TN_TRY(picks_one(&c) ? judge_ties(&c, again) : judge_near_misses(&c, s, again));
    }
    for (size_t s = 0; seeks_near_misses && c.sides[0].key.count == 1 && s < 2; s++) {
        const char *key = tn_planner_describe(p, c.sides[s].key.items[0]);
        query->join.sides[s].key = key ? tn_arena_printf(query->arena, "%s", key) : NULL;
    }
    return summarise(&c, findings);
}
