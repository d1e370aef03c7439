#include "plan/query/shared.h"

#include "data/decimal.h"
#include "format/statistics.h"
#include "ops/aggregates/states.h"
#include "plan/query/feedback.h"
#include "plan/query/recursion.h"
#include "plan/query/window.h"

/* In about nanoseconds, as in join_cost.c: to read a row of a columnar file, and to make a group.
 */
#define SCAN_COST 5.0
#define GROUP_COST 60.0
#define PLANNING_COST 2e6

/* Bounds the growth of a plan in which each use gets a copy of the subquery. */
enum { MOST_COPIES = 4 };

typedef struct {
    const tn_relation *use;
    double groups, kept;
} filtered_use;

struct tn_shared {
    tn_shared *earlier;
    tn_result result; /* of the first use, whose input is the subquery */
    size_t use_count;
    tn_operator *spool; /* once a use has been lowered */
    bool is_random, is_for_join;
    tn_bytes text; /* empty unless it could as well run once for each use */
    filtered_use *filtered;
    size_t filtered_count;
    bool is_listed;                 /* in the order of lowering */
    const tn_relation *asked_about; /* the last recursion, for tn_shared_reads_working_table */
    bool reads_it, is_lowered;
    bool *is_wanted; /* by any use, for each of the relation's columns */
};

/* Whether equal values are also alike, as 1.0 and 1.00 are not. */
static bool has_one_form(const tn_planner *p, const tn_expr *value) {
    tn_kind kind = value->type.kind;
    return kind == TN_STRING || kind == TN_INTEGER || kind == TN_DATE || kind == TN_BOOLEAN ||
           tn_is_plain_text(p, value);
}

static bool depends_on_order(const tn_planner *p, const tn_planned_state *state) {
    const tn_state_type *type = state->function.state;
    if (type == &tn_count_state || p->columns[state->column->column].is_origin)
        return false;
    if (type == &tn_sum_state)
        return !tn_kind_is_exact(state->value->type.kind);
    return type != &tn_extreme_state || !has_one_form(p, state->value);
}

static bool draws_random_numbers(const tn_relation *relation) {
    bool is = relation->is_sampled;
    for (size_t i = 0; i < relation->computed.count; i++)
        is |= relation->computed.items[i].value->is_volatile;
    return is;
}

/* Whether its rows can depend on the order in which threads or tasks deliver their input. */
static bool is_volatile(const tn_planner *p, const tn_relation *relation) {
    if (relation->kind == TN_RELATION_SHARED)
        return false;
    bool is = relation->kind == TN_RELATION_LIMIT || draws_random_numbers(relation) ||
              relation->kind == TN_RELATION_RECURSION || relation->kind == TN_RELATION_TRANSFORM;
    for (size_t i = 0; i < relation->order.call_count; i++)
        is |= tn_window_call_distinguishes_peers(&relation->order.calls[i]);
    for (size_t i = 0; i < relation->group.keys.count; i++)
        is |= !has_one_form(p, relation->group.keys.items[i].value);
    for (size_t i = 0; i < relation->group.distinct.count; i++)
        is |= tn_kind_is_number(relation->group.distinct.items[i].value->type.kind) &&
              !has_one_form(p, relation->group.distinct.items[i].value);
    for (size_t i = 0; i < relation->group.state_count; i++)
        is |= depends_on_order(p, &relation->group.states[i]);
    for (size_t i = 0; i < relation->input_count && !is; i++)
        is = is_volatile(p, relation->inputs[i]);
    return is;
}

typedef struct {
    tn_planner *planner;
    tn_exprs *columns;
    tn_status status;
} column_list;

/* A column's origin comes before it. */
static void list_column(void *state, const tn_expr *column) {
    column_list *list = state;
    if (column->origin)
        list_column(list, list->planner->columns[column->origin->column].expr);
    if (list->status == TN_OK && !tn_exprs_have(list->columns, column))
        list->status = tn_exprs_add(list->planner, list->columns, column);
}

static tn_status copy_names(tn_planner *p, const tn_schema *from, tn_schema *to) {
    for (size_t c = 0; c < from->count; c++)
        TN_TRY(tn_schema_add(to, p->arena, from->columns[c]));
    return TN_OK;
}

static bool ends_in_aggregate(const tn_relation *relation) {
    if (relation->kind == TN_RELATION_GROUP || relation->order.call_count)
        return true;
    if (relation->kind == TN_RELATION_SHARED || relation->kind == TN_RELATION_UNNEST)
        return false;
    const bool is_filter =
        relation->kind == TN_RELATION_JOIN && tn_join_kind_filters(relation->join);
    bool does = relation->input_count > 0;
    for (size_t i = 0; does && i < (is_filter ? 1 : relation->input_count); i++)
        does = ends_in_aggregate(relation->inputs[i]);
    return does;
}

bool tn_has_unshared_join(const tn_relation *relation) {
    bool has = relation->kind == TN_RELATION_JOIN;
    for (size_t i = 0; relation->kind != TN_RELATION_SHARED && i < relation->input_count && !has;
         i++)
        has = tn_has_unshared_join(relation->inputs[i]);
    return has;
}

tn_status tn_share_if_useful(tn_planner *p, tn_bytes text, tn_result *result, tn_shared **shared) {
    *shared = NULL;
    const bool is_needed = is_volatile(p, result->relation);
    if (!is_needed && tn_feedback_inlines(p, text)) {
        tn_shared *single_use; /* keeps a query around it from being shared for its sake */
        return tn_share(p, result, &single_use);
    }
    const bool is_useful = is_needed || (p->optimizes && ends_in_aggregate(result->relation));
    const bool is_for_join = !is_useful && p->optimizes && !p->plan->options.repeats_joins &&
                             tn_has_unshared_join(result->relation);
    if (!is_useful && !is_for_join)
        return TN_OK;
    TN_TRY(tn_share(p, result, shared));
    (*shared)->is_for_join = is_for_join;
    if (!is_needed)
        (*shared)->text = text;
    return TN_OK;
}

static double rows_read(const tn_relation *relation) {
    if (relation->kind == TN_RELATION_SHARED || !relation->input_count)
        return relation->estimate.rows;
    double rows = 0;
    for (size_t i = 0; i < relation->input_count; i++)
        rows += rows_read(relation->inputs[i]);
    return rows;
}

static bool is_expanding_join(const tn_shared *shared) {
    enum { FEW_ROWS = 100000, MOST_GROWTH = 2 };
    const tn_relation *subquery = shared->result.relation->inputs[0];
    return shared->is_for_join &&
           subquery->estimate.rows > MOST_GROWTH * rows_read(subquery) + FEW_ROWS;
}

tn_status tn_shared_note_filter(tn_planner *p, const tn_relation *use, double groups, double kept) {
    tn_shared *shared = use->shared;
    for (size_t i = 0; i < shared->filtered_count; i++)
        if (shared->filtered[i].use == use) {
            shared->filtered[i].kept = tn_least(shared->filtered[i].kept, kept);
            return TN_OK;
        }
    TN_APPEND(p->arena, shared->filtered, shared->filtered_count,
              (filtered_use){use, groups, kept});
    return TN_OK;
}

static bool reads_only_columnar_files(const tn_relation *relation) {
    if (relation->kind == TN_RELATION_SCAN)
        return tn_dataset_is_columnar(relation->dataset);
    bool does = relation->kind != TN_RELATION_SHARED;
    for (size_t i = 0; does && i < relation->input_count; i++)
        does = reads_only_columnar_files(relation->inputs[i]);
    return does;
}

/* Whether the groups that runtime filters would spare cost more than a scan for each use. */
static bool is_cheaper_inlined(const tn_shared *shared) {
    const tn_relation *subquery = shared->result.relation->inputs[0];
    if (!shared->text.size || shared->filtered_count < shared->use_count ||
        shared->use_count > MOST_COPIES || !reads_only_columnar_files(subquery))
        return false;
    double spared = shared->filtered->groups;
    for (size_t i = 0; i < shared->filtered_count; i++)
        spared -= shared->filtered[i].groups * shared->filtered[i].kept;
    return spared * GROUP_COST >
           (double)(shared->use_count - 1) * rows_read(subquery) * SCAN_COST + PLANNING_COST;
}

tn_status tn_reconsider_spools(tn_planner *p, tn_plan_options *options, bool *should_replan) {
    *should_replan = false;
    /* On a cluster, runtime filters stop at the aggregate's shuffle. */
    const bool may_inline = !tn_feedback_inlines_any(p) && !tn_is_on_cluster(p->arena->cx);
    for (const tn_shared *shared = p->shared; shared; shared = shared->earlier) {
        if (!shared->spool)
            continue;
        if (is_expanding_join(shared)) {
            *should_replan = options->repeats_joins = true;
        } else if (may_inline && is_cheaper_inlined(shared)) {
            *should_replan = true;
            TN_TRY(tn_feedback_add_inlined(p->arena, shared->text, options));
        }
    }
    return TN_OK;
}

static bool is_random(const tn_relation *relation) {
    if (relation->kind == TN_RELATION_SHARED)
        return relation->shared->is_random;
    bool is = draws_random_numbers(relation);
    for (size_t i = 0; !is && i < relation->input_count; i++)
        is = is_random(relation->inputs[i]);
    return is;
}

bool tn_shared_is_random(const tn_shared *shared) {
    return shared->is_random;
}

tn_status tn_share(tn_planner *p, tn_result *result, tn_shared **shared) {
    p->relation_count--; /* the first use is no step of the query as it was written */
    TN_TRY(tn_relation_wrap(p, TN_RELATION_SHARED, &result->relation));
    tn_shared *made;
    TN_NEW(made, p->arena, 1);
    *made = (tn_shared){.earlier = p->shared, .result.relation = result->relation, .use_count = 1};
    *shared = p->shared = result->relation->shared = made;
    result->relation->first_use = result->relation;
    made->is_random = is_random(result->relation->inputs[0]);
    column_list list = {p, &result->relation->columns, TN_OK};
    for (size_t c = 0; c < result->values.count; c++) {
        tn_expr_visit_columns(result->values.items[c], list_column, &list);
        TN_TRY(tn_exprs_add(p, &made->result.values, result->values.items[c]));
    }
    TN_TRY(list.status);
    return copy_names(p, &result->names, &made->result.names);
}

static tn_status copy_column(tn_planner *p, tn_relation *use, const tn_expr *from,
                             tn_definitions *copies) {
    const tn_expr *origin = from->origin, *copy;
    if (origin)
        TN_TRY(tn_substitute(p, p->columns[origin->column].expr, copies, &origin));
    tn_column_ref ref = {.column = {from->name, from->type, from->traits},
                         .dataset = from->dataset,
                         .origin = origin ? origin->column : TN_NO_COLUMN};
    TN_TRY(tn_column_like(p, use, ref, &(tn_exprs){&from, 1}, &copy));
    p->columns[from->column].is_spooled = true;
    TN_TRY(tn_definitions_add(p, copies, from, copy));
    return tn_exprs_add(p, &use->columns, copy);
}

tn_status tn_shared_use(tn_planner *p, tn_shared *shared, tn_result *result) {
    const tn_result *first = &shared->result;
    *result = (tn_result){0};
    TN_TRY(tn_relation_wrap(p, TN_RELATION_SHARED, &result->relation));
    result->relation->shared = shared;
    result->relation->first_use = first->relation;
    shared->use_count++;
    tn_definitions copies = {0};
    for (size_t c = 0; c < first->relation->columns.count; c++)
        TN_TRY(copy_column(p, result->relation, first->relation->columns.items[c], &copies));
    for (size_t c = 0; c < first->values.count; c++) {
        const tn_expr *value;
        TN_TRY(tn_substitute(p, first->values.items[c], &copies, &value));
        TN_TRY(tn_exprs_add(p, &result->values, value));
    }
    return copy_names(p, &first->names, &result->names);
}

tn_status tn_adopt_first_uses(tn_planner *p, const tn_relation *root, tn_relation *relation) {
    if (relation->kind == TN_RELATION_SHARED && !tn_relation_contains(root, relation->first_use))
        TN_APPEND(p->arena, relation->inputs, relation->input_count,
                  relation->shared->result.relation);
    for (size_t i = 0; i < relation->input_count; i++)
        TN_TRY(tn_adopt_first_uses(p, root, relation->inputs[i]));
    return TN_OK;
}

void tn_inline_single_uses(tn_relation **relation) {
    tn_relation *top = *relation;
    for (size_t i = 0; i < top->input_count; i++)
        tn_inline_single_uses(&top->inputs[i]);
    if (top->kind != TN_RELATION_SHARED || top->shared->use_count > 1)
        return;
    *relation = top->inputs[0];
    (*relation)->name = top->name;
    (*relation)->hint = top->hint;
}

/* Whether its rows have an order that a spool must keep. */
static bool is_ordered(const tn_relation *relation) {
    switch (relation->kind) {
    case TN_RELATION_SHARED: return is_ordered(relation->first_use->inputs[0]);
    case TN_RELATION_ORDER: return !relation->order.partition.count;
    case TN_RELATION_TRANSFORM:
    case TN_RELATION_RECURSION: return true;
    case TN_RELATION_JOIN:
    case TN_RELATION_GROUP: return false;
    default: break;
    }
    bool is = !relation->input_count;
    for (size_t i = 0; i < relation->input_count && !is; i++)
        is = is_ordered(relation->inputs[i]);
    return is;
}

tn_status tn_lower_shared(tn_planner *p, const tn_relation *use, const tn_column_set *wanted,
                          tn_flow *flow) {
    tn_shared *shared = use->shared;
    if (!shared->spool) {
        const size_t width = tn_max(use->columns.count, 1); /* a packed row cannot be empty */
        TN_TRY(tn_spool_operator(p->arena, width, is_ordered(use), &shared->spool));
        TN_NEW(shared->is_wanted, p->arena, use->columns.count);
    }
    const tn_operator *spool = shared->spool;
    *flow = (tn_flow){.op = spool};
    for (size_t c = 0; c < spool->width; c++) {
        bool is_wanted = c < use->columns.count && wanted->has[use->columns.items[c]->column];
        if (is_wanted)
            shared->is_wanted[c] = true;
        TN_TRY(tn_flow_name_next(p, flow, is_wanted ? use->columns.items[c] : NULL));
    }
    return TN_OK;
}

static tn_status lower_spool(tn_planner *p, const tn_shared *shared) {
    const tn_relation *first = shared->result.relation;
    const tn_expr *null;
    tn_exprs values = {0};
    tn_flow flow;
    TN_TRY(tn_expr_literal(&p->builder, (tn_value){0}, &null));
    for (size_t c = 0; c < shared->spool->width; c++)
        TN_TRY(tn_exprs_add(
            p, &values,
            c < first->columns.count && shared->is_wanted[c] ? first->columns.items[c] : null));
    TN_TRY(tn_lower_for(p, first->inputs[0], &values, &flow));
    TN_TRY(tn_flow_select(p, &flow, &values));
    return tn_spool_operator_attach(p->arena, shared->spool, flow.op);
}

bool tn_shared_reads_working_table(tn_shared *shared, const tn_relation *recursion) {
    if (shared->asked_about != recursion)
        shared->reads_it = tn_reads_working_table(shared->result.relation->inputs[0], recursion);
    shared->asked_about = recursion;
    return shared->reads_it;
}

typedef struct {
    tn_shared **items;
    size_t count;
} shared_list;

/* Adds each subquery that the tree uses, after those that it uses itself. */
static tn_status list_topologically(tn_planner *p, const tn_relation *tree, shared_list *list) {
    if (tree->kind != TN_RELATION_SHARED) {
        for (size_t i = 0; i < tree->input_count; i++)
            TN_TRY(list_topologically(p, tree->inputs[i], list));
    } else if (!tree->shared->is_listed) {
        tree->shared->is_listed = true;
        TN_TRY(list_topologically(p, tree->first_use->inputs[0], list));
        TN_APPEND(p->arena, list->items, list->count, tree->shared);
    }
    return TN_OK;
}

tn_status tn_shared_list(tn_planner *p, tn_relation *root, tn_relation ***firsts, size_t *count) {
    shared_list list = {0};
    TN_TRY(list_topologically(p, root, &list));
    TN_NEW(*firsts, p->arena, list.count);
    for (*count = 0; list.count; ++*count) {
        tn_shared *shared = list.items[--list.count];
        shared->is_listed = false;
        (*firsts)[*count] = shared->result.relation;
    }
    return TN_OK;
}

/* A subquery is lowered after all of its uses. */
tn_status tn_lower_spools(tn_planner *p, const tn_relation *recursion) {
    shared_list list = {0};
    for (tn_shared *shared = p->shared; shared; shared = shared->earlier)
        shared->is_listed = false;
    for (const tn_shared *shared = p->shared; shared; shared = shared->earlier)
        TN_TRY(list_topologically(p, shared->result.relation, &list));
    while (list.count) {
        tn_shared *shared = list.items[--list.count];
        if (!shared->spool || shared->is_lowered ||
            (recursion && !tn_shared_reads_working_table(shared, recursion)))
            continue;
        shared->is_lowered = true;
        TN_TRY(lower_spool(p, shared));
    }
    return TN_OK;
}
