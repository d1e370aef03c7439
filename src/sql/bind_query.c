/* UNION, INTERSECT, EXCEPT, LIMIT and OFFSET. */
#include "ops/limit.h"
#include "plan/query/shared.h"
#include "sql/binder.h"
#include "sql/lexer.h"

static tn_status combine(tn_planner *p, const tn_query_syntax *query, tn_result *parts,
                         size_t count) {
    if (tn_join_kind_filters(query->filter))
        return tn_filter_by_part(p, query->filter, query->keeps_repeats, parts);
    if (query->is_by_name)
        TN_TRY(tn_align_by_name(p, parts, count));
    return tn_unite(p, parts, count);
}

static tn_status bind_parts(tn_binder *b, const tn_query_syntax *query, tn_result *result) {
    tn_result *parts;
    TN_NEW(parts, b->planner.arena, query->part_count);
    size_t count = 0;
    for (size_t i = 0; i < query->part_count; i++) {
        tn_result *part = &parts[count++];
        size_t at = query->parts[i]->at;
        TN_TRY(tn_bind_query(b, query->parts[i], part));
        if (!query->is_by_name && part->values.count != parts->values.count)
            return tn_binder_refuse(b, at,
                                    "the parts of this query differ in their columns: %zu here, "
                                    "and %zu in the first",
                                    part->values.count, parts->values.count);
        bool ends_distinct = i + 1 == query->distinct_parts;
        if (count > 1 && (ends_distinct || i + 1 == query->part_count)) {
            TN_TRY(tn_binder_locate(b, at, combine(&b->planner, query, parts, count)));
            count = 1;
        }
        if (ends_distinct)
            TN_TRY(tn_drop_repeats(&b->planner, parts));
    }
    *result = *parts;
    return TN_OK;
}

/* Its ORDER BY is that of a SELECT * from the parts. */
static tn_status bind_union(tn_binder *b, const tn_query_syntax *query, tn_result *result) {
    *result = (tn_result){0};
    if (query->is_values)
        TN_TRY(tn_bind_values(b, query, result));
    if (!result->relation)
        TN_TRY(bind_parts(b, query, result));
    if (!query->order.count && !query->order.distribution.count)
        return TN_OK;
    tn_item_syntax star = {.value = &(tn_syntax){.kind = TN_SYNTAX_STAR, .at = query->at}};
    tn_scope scope = {.binder = b, .select = &(tn_select_syntax){.items = &star, .item_count = 1}};
    TN_TRY(tn_scope_add_result(&scope, NULL, &(tn_name_list){0}, result));
    scope.rows = result->relation;
    return tn_bind_select(&scope, &query->order, result);
}

tn_status tn_bind_count(tn_binder *b, const char *clause, const tn_syntax *syntax,
                        uint64_t *count) {
    if (!syntax)
        return TN_OK;
    const tn_expr *value;
    const tn_place place = {.scope = &(tn_scope){.binder = b}, .clause = clause};
    TN_TRY(tn_bind(&place, syntax, &value));
    if (value->kind == TN_EXPR_LITERAL && value->literal.kind == TN_NULL)
        return TN_OK;
    TN_TRY(tn_expr_cast(&b->planner.builder, value, (tn_type){.kind = TN_INTEGER}, true, &value));
    if (value->kind != TN_EXPR_LITERAL || value->literal.kind != TN_INTEGER ||
        value->literal.integer < 0)
        return tn_binder_refuse(b, syntax->at, "%s takes a number of rows, 0 or more", clause);
    *count = (uint64_t)value->literal.integer;
    return TN_OK;
}

static tn_status bind_limit(tn_binder *b, const tn_query_syntax *query, tn_relation **rows) {
    if (tn_limit_has_subquery(b, query))
        return tn_bind_limit_by_subquery(b, query, rows);
    TN_TRY(tn_relation_wrap(&b->planner, TN_RELATION_LIMIT, rows));
    (*rows)->limit = TN_NO_LIMIT;
    TN_TRY(tn_bind_count(b, "LIMIT", query->limit, &(*rows)->limit));
    return tn_bind_count(b, "OFFSET", query->offset, &(*rows)->offset);
}

static tn_status bind_query(tn_binder *b, const tn_query_syntax *query, tn_result *result) {
    if (query->is_working_table)
        return tn_bind_working_table(b, query, result);
    if (query->working_table)
        return tn_bind_recursive_query(b, query, result);
    bool is_limited = query->limit || query->offset;
    if (query->select) {
        tn_scope scope = {.binder = b, .select = query->select};
        TN_TRY(tn_bind_from(&scope, NULL));
        TN_TRY(tn_bind_select(&scope, &query->order, result));
    } else {
        TN_TRY(bind_union(b, query, result));
    }
    return is_limited ? bind_limit(b, query, &result->relation) : TN_OK;
}

typedef struct tn_shared_query {
    tn_query_syntax syntax;
    tn_shared *shared;
    bool is_as_written, is_distributed;
} shared_query;

/* Whether a SELECT was written out twice, so that one result can serve both. */
static bool is_repeated(const tn_binder *b, const shared_query *known,
                        const tn_query_syntax *query) {
    return b->planner.optimizes && known->is_as_written && query->written == query &&
           query->select && !query->shows_sort_keys && known->syntax.names == query->names &&
           tn_same_tokens(b->request->is_hive, known->syntax.text, query->text, tn_bytes_equal) &&
           !tn_shared_is_random(known->shared);
}

/* The same syntax is bound again for each mention of a view, a part of WITH or an alias, and for
 * the second join of NOT IN. The last is shared if it joins, or nesting would double the plan. */
static tn_status bind_or_reuse(tn_binder *b, const tn_query_syntax *query, tn_result *result) {
    for (size_t i = 0; i < b->shared_count; i++) {
        const tn_query_syntax *known = &b->shared[i].syntax;
        if (b->shared[i].is_distributed && tn_obeys_distribution(b))
            continue;
        if ((known->select == query->select && known->parts == query->parts &&
             known->limit == query->limit) ||
            is_repeated(b, &b->shared[i], query)) {
            b->distribution_count += b->shared[i].is_distributed;
            return tn_shared_use(&b->planner, b->shared[i].shared, result);
        }
    }
    const size_t outer_uses = tn_count_outer_uses(b), distributions = b->distribution_count;
    const bool is_bound_again = b->bound_again == query;
    TN_TRY(bind_query(b, query, result));
    const bool is_distributed = b->distribution_count > distributions;
    if (b->depth == 1 || query->shows_sort_keys || tn_count_outer_uses(b) > outer_uses ||
        (is_distributed && tn_obeys_distribution(b)))
        return TN_OK;
    tn_shared *shared;
    TN_TRY(is_bound_again && tn_has_unshared_join(result->relation)
               ? tn_share(&b->planner, result, &shared)
               : tn_share_if_useful(&b->planner, query->text, result, &shared));
    if (shared)
        TN_APPEND(b->planner.arena, b->shared, b->shared_count,
                  (shared_query){*query, shared, query->written == query, is_distributed});
    return TN_OK;
}

tn_status tn_bind_query(tn_binder *b, const tn_query_syntax *query, tn_result *result) {
    TN_TRY(tn_binder_enter(b, query->at));
    tn_outer *outer = b->outer;
    b->outer = tn_outer_seen_by(b, query);
    tn_status status = tn_binder_locate(b, query->at, bind_or_reuse(b, query, result));
    b->outer = outer;
    b->depth--;
    return status;
}
