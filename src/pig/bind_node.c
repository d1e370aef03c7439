/* Walks the DAG of operators. One that is wanted again is shared, or else bound again. */
#include "pig/grouped_bag.h"
#include "pig/long_bags.h"
#include "plan/query/shared.h"

typedef struct tn_pig_bound_node {
    size_t use_count;
    bool feeds_group; /* whose bags may read it a second time */
    bool may_be_scalar;
    bool is_recounted, follows_group;
    bool has_chosen, avoids_lists;
    tn_shared *shared;
    tn_pig_table table; /* of the first use, if it is shared */
} bound_node;

tn_status tn_pig_binder_init(tn_pig_binder *b, tn_arena *arena, const tn_pig_script *script,
                             const tn_plan_options *options) {
    *b = (tn_pig_binder){0};
    TN_NEW(b->nodes, arena, script->node_count);
    TN_TRY(tn_planner_init(&b->planner, arena, options));
    b->planner.builder.dialect = &tn_pig_dialect;
    return TN_OK;
}

/* A table with grouped bags is not shared, so each use of it uses its inputs again. Gives whether
 * the node may have such bags. */
static bool count_group_inputs(tn_pig_binder *b, const tn_pig_node *node) {
    bound_node *bound = &b->nodes[node->number];
    if (bound->is_recounted)
        return bound->follows_group;
    bound->is_recounted = true;
    bound->follows_group = node->kind == TN_PIG_GROUP;
    for (size_t i = 0; i < node->input_count; i++)
        bound->follows_group |= count_group_inputs(b, node->inputs[i].node);
    for (size_t i = 0; bound->follows_group && i < node->input_count; i++)
        b->nodes[node->inputs[i].node->number].use_count++;
    return bound->follows_group;
}

void tn_pig_count_use(tn_pig_binder *b, const tn_pig_node *node) {
    if (b->nodes[node->number].use_count++) {
        count_group_inputs(b, node);
        return;
    }
    for (size_t i = 0; i < node->input_count; i++) {
        b->nodes[node->inputs[i].node->number].feeds_group |= node->kind == TN_PIG_GROUP;
        tn_pig_count_use(b, node->inputs[i].node);
    }
    for (size_t i = 0; i < node->scalar_count; i++)
        b->nodes[node->scalars[i]->number].may_be_scalar = true;
}

bool tn_pig_avoids_lists(tn_pig_binder *b) {
    bound_node *bound = &b->nodes[b->node->number];
    if (!bound->has_chosen)
        bound->avoids_lists = tn_pig_expects_long_bags(b, b->can_restart);
    bound->has_chosen = true;
    b->has_avoided_list |= bound->avoids_lists;
    b->has_chosen_list |= !bound->avoids_lists;
    return bound->avoids_lists;
}

tn_status tn_pig_locate(tn_pig_binder *b, tn_pig_place place, tn_status status) {
    tn_context *cx = b->planner.arena->cx;
    if (status != TN_INVALID || b->is_located)
        return status;
    b->is_located = true;
    return tn_check(cx) == TN_OK ? tn_pig_refuse(cx, place, "%s", b->planner.builder.complaint.text)
                                 : tn_sql_locate(cx, place.source, place.at, status);
}

/* Copies a table, with the result's values for its fields and then for the keys of its order. */
static tn_status copy_table(tn_pig_binder *b, tn_pig_table from, const tn_result *result,
                            tn_pig_table *to) {
    const tn_expr **next = result->values.items;
    *to = from;
    to->relation = result->relation;
    to->fields = (tn_pig_fields){0};
    to->order = (tn_sort_keys){0};
    for (size_t i = 0; i < from.fields.count; i++) {
        tn_pig_value field = from.fields.items[i];
        TN_TRY(tn_pig_label(b, field.expr->type, next));
        field.expr = *next++;
        TN_TRY(tn_pig_fields_add(b, &to->fields, field));
    }
    for (size_t i = 0; i < from.order.count; i++) {
        TN_APPEND(b->planner.arena, to->order.items, to->order.count, from.order.items[i]);
        to->order.items[i].value = *next++;
    }
    return TN_OK;
}

static tn_status share(tn_pig_binder *b, const tn_pig_node *node, tn_pig_table *table) {
    bound_node *bound = &b->nodes[node->number];
    const bool is_stream = node->kind == TN_PIG_STREAM;
    if (bound->use_count < 2 && !bound->feeds_group && !bound->may_be_scalar && !is_stream)
        return TN_OK;
    if (table->is_random) /* a second binding would draw other numbers */
        TN_TRY(tn_pig_table_settle(b, table, true));
    tn_result result = {.relation = table->relation};
    for (size_t i = 0; i < table->fields.count; i++)
        if (table->fields.items[i].bag)
            return TN_OK;
    TN_TRY(tn_pig_exprs_of(b, &table->fields, &result.values));
    for (size_t i = 0; i < table->order.count; i++)
        TN_TRY(tn_exprs_add(&b->planner, &result.values, table->order.items[i].value));
    const bool must = is_stream || (b->has_several_outputs && bound->use_count > 1);
    TN_TRY(must ? tn_share(&b->planner, &result, &bound->shared)
                : tn_share_if_useful(&b->planner, (tn_bytes){0}, &result, &bound->shared));
    table->relation = result.relation;
    return bound->shared ? copy_table(b, *table, &result, &bound->table) : TN_OK;
}

static tn_status bind_anew(tn_pig_binder *b, const tn_pig_node *node, tn_pig_table *table) {
    static const struct {
        tn_pig_node_binder *bind;
        bool binds_inputs;
    } binders[] = {
        [TN_PIG_LOAD] = {tn_pig_bind_load, true},
        [TN_PIG_GROUP] = {tn_pig_bind_group, true},
        [TN_PIG_JOIN] = {tn_pig_bind_join, true},
        [TN_PIG_UNION] = {tn_pig_bind_union, true},
        [TN_PIG_FILTER] = {.bind = tn_pig_bind_filter},
        [TN_PIG_FOREACH] = {.bind = tn_pig_bind_foreach},
        [TN_PIG_DISTINCT] = {.bind = tn_pig_bind_distinct},
        [TN_PIG_ORDER] = {.bind = tn_pig_bind_order},
        [TN_PIG_LIMIT] = {.bind = tn_pig_bind_limit},
        [TN_PIG_SAMPLE] = {.bind = tn_pig_bind_sample},
        [TN_PIG_RANK] = {.bind = tn_pig_bind_rank},
        [TN_PIG_DIMENSIONS] = {.bind = tn_pig_bind_dimensions},
        [TN_PIG_STREAM] = {.bind = tn_pig_bind_stream},
        [TN_PIG_ASSERT] = {.bind = tn_pig_bind_assert},
    };
    if (!binders[node->kind].binds_inputs)
        TN_TRY(tn_pig_bind_node(b, node->inputs->node, table));
    const uint64_t random_calls = b->planner.builder.random_calls;
    const tn_pig_node *outer = b->node;
    b->node = node;
    TN_TRY(binders[node->kind].bind(b, node, table));
    b->node = outer;
    table->is_random |=
        !binders[node->kind].binds_inputs && b->planner.builder.random_calls != random_calls;
    return share(b, node, table);
}

tn_status tn_pig_bind_node(tn_pig_binder *b, const tn_pig_node *node, tn_pig_table *table) {
    const bound_node *bound = &b->nodes[node->number];
    if (!bound->shared)
        return tn_pig_locate(b, node->place, bind_anew(b, node, table));
    tn_result result;
    TN_TRY(tn_shared_use(&b->planner, bound->shared, &result));
    return copy_table(b, bound->table, &result, table);
}
