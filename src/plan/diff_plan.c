#include "data/decimal.h"
#include "plan/diff_plan/state.h"
#include "plan/query/aggregate.h"
#include "plan/query/window.h"

static const tn_type text_type = {.kind = TN_STRING};

/* The rows of the join that differ. */
typedef struct {
    tn_relation *rows;
    const tn_expr *lacks[2], *lacks_one;
    tn_exprs keys; /* of whichever side the row has */
} differing_rows;

/* The result, in the order of its columns but for the keys. `place` orders the cells of a row. */
enum { CHANGE, COLUMN, OLD_VALUE, NEW_VALUE, PLACE, IS_WANTED, FIRST_KEY };

static tn_status join_sides(tn_diff_binder *diff, differing_rows *found) {
    tn_planner *p = &diff->join.planner;
    tn_join_input *inputs = diff->join.inputs;
    for (size_t side = 0; side < 2; side++) {
        const tn_expr *is_there;
        TN_TRY(tn_expr_literal(&p->builder, tn_value_of_boolean(true), &is_there));
        TN_TRY(tn_relation_wrap(p, TN_RELATION_COMPUTE, &inputs[side].rows));
        inputs[side].rows->name = inputs[side].scan->name;
        TN_TRY(tn_compute_add(p, inputs[side].rows, is_there, side ? "new" : "old", &is_there));
        TN_TRY(tn_planner_call(p, &found->lacks[side], "is null", is_there));
    }
    found->rows = inputs[TN_OLD_SIDE].rows;
    TN_TRY(tn_relation_join(p, &found->rows, TN_JOIN_FULL, inputs[TN_NEW_SIDE].rows));
    found->rows->is_one_to_one = true;
    for (size_t side = 0; side < 2; side++)
        found->rows->keys[side] = inputs[side].key;
    for (size_t part = 0; part < diff->join.key_count; part++) {
        const tn_expr *key;
        TN_TRY(tn_planner_call(p, &key, "first present", inputs[0].key.values.items[part],
                               inputs[1].key.values.items[part]));
        TN_TRY(tn_exprs_add(p, &found->keys, key));
    }
    return tn_planner_call(p, &found->lacks_one, "or", found->lacks[0], found->lacks[1]);
}

/* Typed columns are decoded and compared as arrays, which is as quick. */
static tn_status pair_untyped(const tn_diff_binder *diff, tn_planner *p, tn_relation *join) {
    tn_exprs columns[2] = {0};
    for (size_t c = 0; c < diff->compared_count; c++) {
        for (size_t side = 0; side < 2; side++) {
            if (diff->compared[c].values[side]->type.kind != TN_TEXT)
                return TN_OK;
            TN_TRY(tn_exprs_add(p, &columns[side], diff->compared[c].values[side]));
        }
    }
    memcpy(join->counterparts, columns, sizeof columns);
    return TN_OK;
}

static tn_status keep_differing(const tn_diff_binder *diff, tn_planner *p, differing_rows *found) {
    tn_exprs tests = {0};
    const tn_expr *any;
    TN_TRY(pair_untyped(diff, p, found->rows));
    TN_TRY(tn_exprs_add(p, &tests, found->lacks_one));
    for (size_t c = 0; c < diff->compared_count; c++)
        TN_TRY(tn_exprs_add(p, &tests, diff->compared[c].differs));
    TN_TRY(tn_exprs_any(p, &tests, &any));
    return tn_relation_filter(p, &found->rows, any);
}

/* Of a row whose key an earlier one had. */
static tn_status bind_repeat_error(const tn_diff_binder *diff, tn_planner *p,
                                   const differing_rows *found, const tn_expr **error) {
    const tn_expr *start, *comma, *ends[2];
    tn_exprs parts = {0};
    TN_TRY(tn_planner_text(p, "the key '", &start));
    TN_TRY(tn_planner_text(p, "', '", &comma));
    for (size_t part = 0; part < found->keys.count; part++) {
        TN_TRY(tn_exprs_add(p, &parts, part ? comma : start));
        TN_TRY(tn_exprs_add(p, &parts, found->keys.items[part]));
    }
    for (size_t side = 0; side < 2; side++)
        TN_TRY(tn_planner_text(
            p, tn_arena_printf(p->arena, "' " TN_REPEATED_KEY, diff->join.inputs[side].scan->name),
            &ends[side]));
    TN_TRY(tn_planner_call(p, error, "case", found->lacks[TN_OLD_SIDE], ends[TN_NEW_SIDE],
                           ends[TN_OLD_SIDE]));
    TN_TRY(tn_exprs_add(p, &parts, *error));
    TN_TRY(tn_expr_call(&p->builder, "concat", parts.items, parts.count, error));
    return tn_planner_call(p, error, "error", *error);
}

/* The join refuses a repeated key that has a match. Those that have none are all among these rows.
 */
static tn_status refuse_repeats(const tn_diff_binder *diff, tn_planner *p, differing_rows *found) {
    const tn_expr *number, *one, *is_first, *error;
    TN_TRY(tn_relation_wrap(p, TN_RELATION_ORDER, &found->rows));
    for (size_t side = 0; side < 2; side++) {
        for (size_t part = 0; part < found->keys.count; part++) {
            const tn_expr *key = diff->join.inputs[side].key.values.items[part];
            TN_TRY(tn_expr_groupable(&p->builder, &key));
            TN_TRY(tn_exprs_add(p, &found->rows->order.partition, key));
        }
    }
    TN_TRY(tn_window_add_rank(p, found->rows, TN_ROW_NUMBER, &number));
    TN_TRY(tn_expr_literal(&p->builder, tn_value_of_integer(1), &one));
    TN_TRY(tn_planner_call(p, &is_first, "=", number, one));
    TN_TRY(bind_repeat_error(diff, p, found, &error));
    TN_TRY(tn_planner_call(p, &is_first, "case", is_first, is_first, error));
    return tn_relation_filter(p, &found->rows, is_first);
}

/* Of the cells that an added or removed row does not use. A table shows NULL only for a value. */
static tn_status bind_unused(tn_planner *p, const tn_expr **unused) {
    const char *format = p->plan->options.output.format;
    return format && strcmp(format, "table") == 0
               ? tn_planner_text(p, "", unused)
               : tn_expr_literal(&p->builder, (tn_value){0}, unused);
}

/* The arm for one column, or with NULL that for a row which one side lacks. */
static tn_status bind_arm(tn_planner *p, const differing_rows *found, const tn_compared *column,
                          size_t place, tn_exprs *arm) {
    const tn_expr *values[FIRST_KEY], *unused, *added, *removed;
    TN_TRY(bind_unused(p, &unused));
    TN_TRY(tn_expr_literal(&p->builder, tn_value_of_integer((int64_t)place), &values[PLACE]));
    for (size_t side = 0; side < 2; side++)
        TN_TRY(tn_expr_cast(&p->builder, column ? column->values[side] : unused, text_type, false,
                            &values[OLD_VALUE + side]));
    if (column) {
        TN_TRY(tn_planner_text(p, "changed", &values[CHANGE]));
        TN_TRY(tn_planner_text(p, column->name, &values[COLUMN]));
        TN_TRY(tn_planner_call(p, &values[IS_WANTED], "not", found->lacks_one));
        TN_TRY(tn_planner_call(p, &values[IS_WANTED], "and", values[IS_WANTED], column->differs));
    } else {
        TN_TRY(tn_planner_text(p, "added", &added));
        TN_TRY(tn_planner_text(p, "removed", &removed));
        TN_TRY(
            tn_planner_call(p, &values[CHANGE], "case", found->lacks[TN_OLD_SIDE], added, removed));
        values[COLUMN] = values[OLD_VALUE];
        values[IS_WANTED] = found->lacks_one;
    }
    for (size_t i = 0; i < FIRST_KEY + found->keys.count; i++)
        TN_TRY(tn_exprs_add(p, arm, i < FIRST_KEY ? values[i] : found->keys.items[i - FIRST_KEY]));
    return TN_OK;
}

static tn_status unpivot(const tn_diff_binder *diff, tn_planner *p, differing_rows *found,
                         tn_exprs *columns) {
    static const char *const names[] = {"change", "column", "old", "new", "place", "differs"};
    TN_TRY(tn_relation_wrap(p, TN_RELATION_REPEAT, &found->rows));
    tn_relation *repeat = found->rows;
    TN_NEW(repeat->arms, p->arena, repeat->arm_count = diff->compared_count + 1);
    for (size_t i = 0; i < repeat->arm_count; i++)
        TN_TRY(bind_arm(p, found, i ? &diff->compared[i - 1] : NULL, i, &repeat->arms[i]));
    const tn_exprs *last = &repeat->arms[repeat->arm_count - 1];
    for (size_t c = 0; c < last->count; c++) {
        const tn_expr *column;
        if (c < FIRST_KEY)
            TN_TRY(tn_column_new(p, repeat,
                                 (tn_column_ref){.column = {names[c], .type = last->items[c]->type},
                                                 .origin = TN_NO_COLUMN},
                                 &column));
        else
            TN_TRY(tn_column_for(p, repeat, last->items[c], NULL, NULL, &column));
        TN_TRY(tn_exprs_add(p, &repeat->columns, column));
    }
    *columns = repeat->columns;
    return tn_relation_filter(p, &found->rows, columns->items[IS_WANTED]);
}

static tn_status add_sort_key(tn_planner *p, tn_relation *order, const tn_expr *value) {
    TN_APPEND(p->arena, order->order.keys.items, order->order.keys.count,
              (tn_sort_key){.value = value});
    return TN_OK;
}

/* The two sides' keys may differ in type. So they sort as numbers where they are, and then as text.
 */
static tn_status sort_by_key(tn_planner *p, tn_relation *order, const tn_expr *key) {
    const tn_expr *text, *number;
    TN_TRY(tn_expr_cast(&p->builder, key, text_type, false, &text));
    TN_TRY(tn_expr_cast(&p->builder, text, (tn_type){.kind = TN_DOUBLE}, true, &number));
    TN_TRY(add_sort_key(p, order, number));
    return add_sort_key(p, order, text);
}

static tn_status add_column(tn_planner *p, tn_result *result, const char *name,
                            const tn_expr *value) {
    TN_TRY(tn_schema_add(&result->names, p->arena, (tn_column){.name = name}));
    return tn_exprs_add(p, &result->values, value);
}

static tn_status list_cells(tn_diff_binder *diff, const tn_exprs *columns, tn_result *result) {
    tn_planner *p = &diff->join.planner;
    TN_TRY(tn_relation_wrap(p, TN_RELATION_ORDER, &result->relation));
    TN_TRY(add_column(p, result, "change", columns->items[CHANGE]));
    for (size_t part = 0; part < diff->join.key_count; part++) {
        const tn_expr *key = columns->items[FIRST_KEY + part];
        TN_TRY(add_column(p, result, diff->key_names[part], key));
        TN_TRY(sort_by_key(p, result->relation, key));
    }
    for (size_t c = COLUMN; c <= NEW_VALUE; c++)
        TN_TRY(add_column(p, result, columns->items[c]->name, columns->items[c]));
    return add_sort_key(p, result->relation, columns->items[PLACE]);
}

static tn_status count_cells(tn_planner *p, const tn_exprs *columns, tn_result *result) {
    const tn_expr *keys[PLACE + 1], *count;
    TN_TRY(tn_relation_wrap(p, TN_RELATION_GROUP, &result->relation));
    for (size_t c = 0; c <= PLACE; c++)
        if (c != OLD_VALUE && c != NEW_VALUE)
            TN_TRY(tn_group_add_key(p, result->relation, columns->items[c], &keys[c]));
    TN_TRY(tn_group_add_aggregate(p, result->relation, &(tn_aggregate_request){.name = "count"},
                                  &count));
    TN_TRY(tn_relation_wrap(p, TN_RELATION_ORDER, &result->relation));
    TN_TRY(add_sort_key(p, result->relation, keys[PLACE]));
    TN_TRY(add_sort_key(p, result->relation, keys[CHANGE]));
    TN_TRY(add_column(p, result, "change", keys[CHANGE]));
    TN_TRY(add_column(p, result, "column", keys[COLUMN]));
    return add_column(p, result, "rows", count);
}

static tn_status colour_values(tn_planner *p, size_t width) {
    tn_colour *colours;
    TN_NEW(colours, p->arena, width);
    colours[width - 2] = TN_RED;
    colours[width - 1] = TN_GREEN;
    p->plan->layout.colours = colours;
    return TN_OK;
}

static tn_status bind_and_plan(tn_diff_binder *diff) {
    tn_planner *p = &diff->join.planner;
    const tn_diff_request *request = diff->request;
    differing_rows found = {0};
    tn_exprs columns;
    TN_TRY(tn_diff_bind_inputs(diff));
    TN_TRY(tn_diff_bind_columns(diff));
    TN_TRY(join_sides(diff, &found));
    TN_TRY(keep_differing(diff, p, &found));
    TN_TRY(refuse_repeats(diff, p, &found));
    TN_TRY(unpivot(diff, p, &found, &columns));
    tn_result result = {.relation = found.rows};
    TN_TRY(request->is_summary ? count_cells(p, &columns, &result)
                               : list_cells(diff, &columns, &result));
    TN_TRY(tn_planner_finish(p, &result));
    if (request->has_colour && !request->is_summary)
        TN_TRY(colour_values(p, result.names.count));
    return request->tally ? tn_diff_add_tally(diff) : TN_OK;
}

static tn_status replan(const tn_plan *plan, const tn_plan_options *options, tn_plan **again) {
    return tn_diff_plan_new(plan->arena, plan->subject, options, again);
}

tn_status tn_diff_plan_new(tn_arena *arena, const tn_diff_request *request,
                           const tn_plan_options *options, tn_plan **plan) {
    tn_diff_binder diff = {.join.request = &request->join, .request = request};
    TN_TRY(tn_planner_init(&diff.join.planner, arena, options));
    *plan = diff.join.planner.plan;
    (*plan)->replan = replan;
    (*plan)->subject = request;
    const tn_status status = bind_and_plan(&diff);
    if (status == TN_INVALID && tn_check(arena->cx) == TN_OK)
        return tn_invalid(arena->cx, "%s", diff.join.planner.builder.complaint.text);
    return status;
}
