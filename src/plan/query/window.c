#include "plan/query/window.h"

#include "data/key/native.h"
#include "ops/aggregates/states.h"
#include "ops/dialect.h"
#include "ops/expr/build.h"
#include "plan/query/flow.h"

/* A call that has no window yet. */
typedef struct {
    tn_planner *planner;
    const tn_window_request *request;
    tn_window_call_def def;
    tn_exprs arguments;
    tn_exprs sources; /* the values that its results come from, if it is not a ranking */
} draft;

static tn_status add_argument(draft *d, const tn_expr *value, size_t *number) {
    *number = d->arguments.count + 1;
    return tn_exprs_add(d->planner, &d->arguments, value);
}

static tn_status add_count(draft *d, const char *user, const tn_expr *value,
                           tn_window_count *count) {
    tn_builder *b = &d->planner->builder;
    if (tn_kind_is_number(value->type.kind) && value->type.kind != TN_INTEGER)
        TN_TRY(tn_expr_cast(b, value, (tn_type){.kind = TN_INTEGER}, false, &value));
    TN_TRY(tn_expr_coerce(b, user, 'i', &value));
    count->varies = value->kind != TN_EXPR_LITERAL || value->literal.kind != TN_INTEGER;
    count->constant = count->varies ? 0 : value->literal.integer;
    return count->varies ? add_argument(d, value, &count->column) : TN_OK;
}

/* The key, moved by an offset as `key + offset` would move it. */
static tn_status shift_key(tn_planner *p, const tn_expr *key, const tn_expr *offset,
                           const tn_expr *unit, bool is_subtracted, const tn_expr **shifted) {
    if (!unit)
        return tn_planner_call(p, shifted, is_subtracted ? "-" : "+", key, offset);
    if (is_subtracted)
        TN_TRY(tn_planner_call(p, &offset, "negate", offset));
    return tn_planner_call(p, shifted, "date_add", key, offset, unit);
}

/* A FLOAT key moves in its own precision, so that 0.2 is within 0.1 of 0.3. */
static tn_status shift_float(tn_planner *p, const tn_expr *key, const tn_expr *offset,
                             bool is_subtracted, const tn_expr **shifted) {
    const tn_type single = {.kind = TN_FLOAT};
    TN_TRY(tn_expr_cast(&p->builder, offset, single, false, &offset));
    TN_TRY(shift_key(p, key, offset, NULL, is_subtracted, shifted));
    return tn_expr_cast(&p->builder, *shifted, single, false, shifted);
}

static tn_status add_range_bound(draft *d, const tn_bound_request *asked, tn_frame_bound *bound) {
    tn_planner *p = d->planner;
    if (d->request->order.count != 1)
        return tn_complain(&p->builder, "a RANGE frame with an offset needs one ORDER BY value");
    const tn_sort_key *sort = d->request->order.items;
    const tn_expr *key = sort->value, *limit, *zero;
    if (key->type.kind == TN_STRING || key->type.kind == TN_BINARY)
        return tn_complain(&p->builder, "a RANGE frame with an offset must be ordered by a number, "
                                        "a date or a timestamp");
    const bool is_subtracted = (asked->kind == TN_PRECEDING) != sort->descending;
    if (key->type.kind == TN_FLOAT && !asked->unit && asked->offset->type.kind != TN_DOUBLE)
        TN_TRY(shift_float(p, key, asked->offset, is_subtracted, &limit));
    else
        TN_TRY(shift_key(p, key, asked->offset, asked->unit, is_subtracted, &limit));
    if (tn_type_is_readable(key->type)) {
        TN_TRY(tn_expr_literal(&p->builder, tn_value_of_integer(0), &zero));
        TN_TRY(shift_key(p, key, zero, asked->unit, false, &key));
    }
    if (tn_kind_is_real(limit->type.kind) && limit->type.kind != key->type.kind)
        TN_TRY(tn_expr_cast(&p->builder, key, limit->type, false, &key));
    bound->offset.varies = asked->offset->kind != TN_EXPR_LITERAL;
    /* Adding months can reverse two timestamps, since the last days of a month merge. */
    bound->may_move_back = asked->unit || bound->offset.varies;
    TN_TRY(add_argument(d, key, &bound->key));
    return add_argument(d, limit, &bound->limit);
}

static tn_status add_bound(draft *d, const tn_bound_request *asked, tn_frame_bound *bound) {
    bound->kind = asked->kind;
    if (!tn_bound_has_offset(asked->kind))
        return TN_OK;
    if (d->request->unit == TN_RANGE)
        return add_range_bound(d, asked, bound);
    TN_TRY(add_count(d, "a frame's offset", asked->offset, &bound->offset));
    bound->may_move_back = bound->offset.varies;
    return bound->offset.constant < 0
               ? tn_complain(&d->planner->builder, "the offset of a frame cannot be negative")
               : TN_OK;
}

static tn_status add_frame(draft *d) {
    const tn_window_request *request = d->request;
    tn_frame *frame = &d->def.frame;
    *frame = (tn_frame){.unit = request->unit, .exclusion = request->exclusion};
    TN_TRY(add_bound(d, &request->bounds[0], &frame->start));
    TN_TRY(add_bound(d, &request->bounds[1], &frame->end));
    if (!request->order.count && frame->unit != TN_ROWS) { /* all rows are peers */
        frame->start.kind = frame->start.kind == TN_CURRENT_ROW ? TN_UNBOUNDED : frame->start.kind;
        frame->end.kind = frame->end.kind == TN_CURRENT_ROW ? TN_UNBOUNDED : frame->end.kind;
    }
    if (frame->start.kind == TN_UNBOUNDED && frame->end.kind == TN_UNBOUNDED)
        frame->unit = TN_ROWS;
    return TN_OK;
}

/* The default takes the value's type, where that is fixed. */
static tn_status add_value(draft *d) {
    tn_builder *b = &d->planner->builder;
    const tn_expr *both[] = {d->request->value, d->request->default_value};
    const tn_type type = both[0]->type;
    if (both[1] && both[1]->type.kind != TN_NULL) {
        if (type.kind != TN_NULL && type.kind != TN_TEXT && type.kind != TN_ANY &&
            type.scale != TN_UNKNOWN_SCALE && !tn_type_equal(type, both[1]->type))
            TN_TRY(tn_expr_cast(b, both[1], tn_type_plain(type), false, &both[1]));
        TN_TRY(tn_expr_unify(b, both, 2));
        d->def.default_varies =
            both[1]->kind != TN_EXPR_LITERAL || tn_kind_has_bytes(both[1]->literal.kind);
        if (d->def.default_varies)
            TN_TRY(add_argument(d, both[1], &d->def.default_column));
        else
            d->def.default_constant = both[1]->literal;
        TN_TRY(tn_exprs_add(d->planner, &d->sources, both[1]));
    }
    TN_TRY(add_argument(d, both[0], &d->def.value));
    return tn_exprs_add(d->planner, &d->sources, both[0]);
}

static tn_status add_aggregate(draft *d) {
    tn_planner *p = d->planner;
    const tn_relation *group = d->request->group;
    const tn_definitions *distinct = &group->group.distinct;
    d->def.is_distinct = distinct->count;
    d->def.counts_distinct = distinct->count && !strcmp(d->request->name, "count");
    if (distinct->count) {
        const tn_expr *key = distinct->items->value;
        TN_TRY(tn_expr_groupable(&p->builder, &key));
        TN_TRY(tn_grouping_part(p, key, false, &d->def.distinct));
        TN_TRY(add_argument(d, key, &d->def.distinct.column));
    }
    tn_window_part *parts;
    size_t *positions;
    TN_NEW(parts, p->arena, group->group.state_count);
    TN_NEW(positions, p->arena, p->column_count);
    for (size_t i = 0; i < group->group.state_count; i++) {
        const tn_planned_state *state = &group->group.states[i];
        positions[state->column->column] = i;
        parts[i].function = state->function;
        const tn_expr *input;
        TN_TRY(tn_substitute(p, state->value, distinct, &input));
        TN_TRY(add_argument(d, input, &parts[i].input));
        parts[i].is_scalar = tn_kind_is_scalar(input->type.kind);
    }
    d->def.parts = parts;
    d->def.part_count = group->group.state_count;
    TN_TRY(tn_exprs_add(p, &d->sources, d->request->aggregate));
    return tn_expr_remap(&p->builder, d->request->aggregate, positions, &d->def.result);
}

static tn_status add_own_order(draft *d) {
    const tn_sort_keys *keys = &d->request->own_order;
    tn_order_part *parts;
    TN_NEW(parts, d->planner->arena, keys->count);
    for (size_t i = 0, column; i < keys->count; i++) {
        TN_TRY(add_argument(d, keys->items[i].value, &column));
        TN_TRY(tn_order_part_for(d->planner, &keys->items[i], column, &parts[i]));
    }
    d->def.order = parts;
    d->def.order_count = keys->count;
    return TN_OK;
}

static bool are_alike(const tn_window_call_def *a, const tn_window_call_def *b) {
    bool are = a->function == b->function && tn_frames_equal(&a->frame, &b->frame) &&
               a->count.varies == b->count.varies && a->count.constant == b->count.constant &&
               a->ignores_nulls == b->ignores_nulls && a->default_varies == b->default_varies &&
               a->default_constant.integer == b->default_constant.integer &&
               tn_scalar_tag(&a->default_constant) == tn_scalar_tag(&b->default_constant) &&
               a->part_count == b->part_count && a->is_distinct == b->is_distinct &&
               a->order_count == b->order_count;
    for (size_t i = 0; are && i < a->order_count; i++)
        are = a->order[i].descending == b->order[i].descending &&
              a->order[i].nulls_first == b->order[i].nulls_first;
    for (size_t i = 0; are && i < a->part_count; i++)
        are = tn_aggregate_functions_equal(a->parts[i].function, b->parts[i].function);
    return are && (!a->result || tn_expr_equal(a->result, b->result));
}

static tn_status make_column(const draft *d, const tn_relation *window, const tn_expr **column) {
    tn_planner *p = d->planner;
    const tn_window_function function = d->def.function;
    const bool is_fraction = function == TN_WINDOW_PERCENT_RANK || function == TN_WINDOW_CUME_DIST;
    tn_column_ref ref = {
        .column = {.name = d->request->name, .type.kind = is_fraction ? TN_DOUBLE : TN_INTEGER},
        .origin = TN_NO_COLUMN};
    if (p->builder.dialect == &tn_hive_dialect && !is_fraction)
        ref.column.type.subtype = TN_INT32;
    if (d->sources.count) {
        const tn_expr *last = d->sources.items[d->sources.count - 1];
        const tn_expr *source = tn_text_source(last);
        ref.column.type = last->type;
        ref.dataset = source ? source->dataset : NULL;
        TN_TRY(tn_expr_shared_traits(&p->builder, d->sources.items, d->sources.count,
                                     &ref.column.traits));
    }
    TN_TRY(d->sources.count ? tn_column_like(p, window, ref, &d->sources, column)
                            : tn_column_new(p, window, ref, column));
    p->columns[(*column)->column].may_fault |= d->def.count.varies;
    return TN_OK;
}

static tn_status add_call(const draft *d, tn_relation *window, const tn_expr **column) {
    tn_planner *p = d->planner;
    tn_exprs *arguments = &window->order.arguments;
    for (size_t i = 0; i < window->order.call_count; i++) {
        const tn_planned_call *known = &window->order.calls[i];
        bool is_same =
            known->argument_count == d->arguments.count && are_alike(&known->def, &d->def);
        for (size_t a = 0; is_same && a < d->arguments.count; a++)
            is_same =
                tn_expr_equal(arguments->items[known->first_argument + a], d->arguments.items[a]);
        *column = known->column;
        if (is_same)
            return TN_OK;
    }
    TN_TRY(make_column(d, window, column));
    TN_APPEND(p->arena, window->order.calls, window->order.call_count,
              (tn_planned_call){*column, d->def, arguments->count, d->arguments.count});
    for (size_t i = 0; i < d->arguments.count; i++)
        TN_TRY(tn_exprs_add(p, arguments, d->arguments.items[i]));
    return TN_OK;
}

/* Whether the order of the window makes no difference to what the call may give. */
static bool takes_any_order(const tn_window_call_def *def) {
    const tn_frame *frame = &def->frame;
    return def->function == TN_WINDOW_AGGREGATE && frame->start.kind == TN_UNBOUNDED &&
           frame->end.kind == TN_UNBOUNDED && frame->exclusion <= TN_EXCLUDE_CURRENT_ROW;
}

static bool includes(const tn_exprs *all, const tn_exprs *some) {
    bool does = true;
    for (size_t i = 0; does && i < some->count; i++)
        does = tn_exprs_have(all, some->items[i]);
    return does;
}

static bool can_share(const draft *d, const tn_relation *window) {
    const tn_window_request *request = d->request;
    bool can = includes(&window->order.partition, &request->partition) &&
               includes(&request->partition, &window->order.partition);
    for (size_t i = 0; can && i < d->arguments.count; i++)
        can = tn_relation_covers(d->planner, window->inputs[0], d->arguments.items[i]);
    if (!can || tn_sort_keys_equal(&window->order.keys, &request->order))
        return can;
    if (!request->order.count)
        return takes_any_order(&d->def);
    can = !window->order.keys.count;
    for (size_t i = 0; can && i < window->order.call_count; i++)
        can = takes_any_order(&window->order.calls[i].def);
    for (size_t i = 0; can && i < request->order.count; i++)
        can = tn_relation_covers(d->planner, window->inputs[0], request->order.items[i].value);
    return can;
}

tn_status tn_window_plan(tn_planner *p, const tn_window_request *request, tn_windows *windows,
                         tn_relation **rows, const tn_expr **column) {
    draft d = {
        p, request,
        .def = {request->function, .count.constant = 1, .ignores_nulls = request->ignores_nulls}};
    TN_TRY(add_own_order(&d));
    if (tn_window_call_uses_frame(&d.def))
        TN_TRY(add_frame(&d));
    if (request->value)
        TN_TRY(add_value(&d));
    if (request->count)
        TN_TRY(add_count(&d, request->name, request->count, &d.def.count));
    if (request->aggregate)
        TN_TRY(add_aggregate(&d));

    size_t found = 0;
    while (found < windows->count && !can_share(&d, windows->items[found]))
        found++;
    if (found == windows->count) {
        TN_TRY(tn_relation_wrap(p, TN_RELATION_ORDER, rows));
        TN_APPEND(p->arena, windows->items, windows->count, *rows);
        (*rows)->order.partition = request->partition;
    }
    if (request->order.count)
        windows->items[found]->order.keys = request->order;
    return add_call(&d, windows->items[found], column);
}

tn_status tn_window_add_rank(tn_planner *p, tn_relation *window, tn_ranking ranking,
                             const tn_expr **column) {
    static const char *const names[] = {
        [TN_ROW_NUMBER] = "row_number", [TN_RANK] = "rank", [TN_DENSE_RANK] = "dense_rank"};
    const draft d = {p, &(tn_window_request){.name = names[ranking]},
                     .def = {(tn_window_function)ranking, .count.constant = 1}};
    return add_call(&d, window, column);
}

bool tn_window_only_ranks(const tn_relation *window) {
    bool does = true;
    for (size_t i = 0; does && i < window->order.call_count; i++)
        does = window->order.calls[i].def.function <= TN_WINDOW_DENSE_RANK &&
               !window->order.calls[i].def.order_count;
    return does;
}

bool tn_window_call_distinguishes_peers(const tn_planned_call *call) {
    return call->def.function == TN_WINDOW_ROW_NUMBER || call->def.function >= TN_WINDOW_NTILE ||
           call->def.order_count;
}

static void renumber_bound(tn_frame_bound *bound, const size_t *places) {
    bound->offset.column = places[bound->offset.column];
    bound->key = places[bound->key];
    bound->limit = places[bound->limit];
}

tn_status tn_window_call_renumber(tn_planner *p, tn_window_call_def *def, const size_t *places) {
    renumber_bound(&def->frame.start, places);
    renumber_bound(&def->frame.end, places);
    def->value = places[def->value];
    def->count.column = places[def->count.column];
    def->default_column = places[def->default_column];
    tn_window_part *parts;
    TN_NEW(parts, p->arena, def->part_count);
    for (size_t i = 0; i < def->part_count; i++) {
        parts[i] = def->parts[i];
        parts[i].input = places[parts[i].input];
    }
    def->parts = parts;
    def->distinct.column = places[def->distinct.column];
    tn_order_part *order;
    TN_NEW(order, p->arena, def->order_count);
    for (size_t i = 0; i < def->order_count; i++) {
        order[i] = def->order[i];
        order[i].column = places[order[i].column];
    }
    def->order = order;
    return TN_OK;
}
