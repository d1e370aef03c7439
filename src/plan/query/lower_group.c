#include "ops/constant_rows.h"
#include "plan/query/key_chain.h"

/* What a group's rows carry: a value for each wanted slot, then one for each wanted key. */
typedef struct {
    tn_exprs values, columns;
    tn_fold *folds;
    size_t state_count;
} payload;

static tn_status carry(tn_planner *p, payload *load, const tn_expr *column, const tn_expr *value,
                       tn_fold fold) {
    size_t count = load->values.count;
    TN_APPEND(p->arena, load->folds, count, fold);
    TN_TRY(tn_exprs_add(p, &load->columns, column));
    return tn_exprs_add(p, &load->values, value);
}

static tn_status list_payload(tn_planner *p, const tn_relation *group, const tn_column_set *wanted,
                              payload *load) {
    *load = (payload){0};
    for (size_t i = 0; i < group->group.slot_count; i++) {
        const tn_slot *slot = &group->group.slots[i];
        if (wanted->has[slot->column->column])
            TN_TRY(carry(p, load, slot->column, slot->value, slot->fold));
    }
    load->state_count = load->values.count;
    for (size_t i = 0; i < group->group.keys.count; i++) {
        const tn_definition *key = &group->group.keys.items[i];
        if (wanted->has[key->column->column])
            TN_TRY(carry(p, load, key->column, key->value, (tn_fold){tn_fold_any, NULL}));
    }
    return TN_OK;
}

/* Without GROUP BY there is one group even of no rows, so a row of empty states is added. */
static tn_status make_empty_row(tn_planner *p, size_t width, tn_job_input *input) {
    tn_value *row;
    TN_NEW(row, p->arena, width + 1);
    TN_TRY(tn_keys_encode(NULL, 0, &(tn_batch){.rows = 1}, p->arena, &row[width]));
    tn_reducer *reducer;
    tn_flow flow;
    TN_TRY(tn_constant_rows_new(p->arena, row, 1, width + 1, &reducer));
    TN_TRY(tn_flow_from_job(p, &flow, NULL, 0, reducer));
    reducer->summary = "an empty row, in case there is no other";
    *input = flow.input;
    return TN_OK;
}

static const char *summarise(tn_planner *p, const tn_relation *group, const tn_exprs *key,
                             bool follows_join_key) {
    if (!key->count)
        return "aggregate all rows";
    const char *text = tn_summarise(
        p, group->group.is_partial ? "aggregate before the join, by " : "group by ", key, ", ");
    if (!text || !follows_join_key)
        return text;
    return tn_arena_printf(p->arena, "%s, in the join's job, since that includes its key", text);
}

static tn_status show_labels(tn_planner *p, const payload *load, tn_flow *flow) {
    tn_exprs shown = {0};
    for (size_t i = 0; i < load->columns.count; i++) {
        const tn_expr *value = load->columns.items[i];
        if (i >= load->state_count)
            TN_TRY(tn_expr_group_label(&p->builder, value, &value));
        TN_TRY(tn_exprs_add(p, &shown, value));
    }
    TN_TRY(tn_flow_select(p, flow, &shown));
    for (size_t i = 0; i < shown.count; i++)
        flow->columns[i] = load->columns.items[i]->column;
    return TN_OK;
}

static tn_status lower_input(tn_planner *p, const tn_relation *group, const payload *load,
                             tn_exprs *key, tn_flow *flow) {
    tn_key_part *parts;
    TN_NEW(parts, p->arena, group->group.keys.count);
    for (size_t i = 0; i < group->group.keys.count; i++) {
        TN_TRY(tn_exprs_add(p, key, group->group.keys.items[i].value));
        parts[i] = tn_grouping_part(key->items[i]);
        if (group->group.is_exact)
            parts[i].match = TN_MATCH_IDENTICAL;
    }
    tn_column_set used;
    TN_TRY(tn_column_set_init(p, &used, NULL));
    tn_column_set_add_all(&used, &load->values);
    tn_column_set_add_all(&used, key);
    TN_TRY(tn_lower(p, group->inputs[0], &used, flow));
    return tn_flow_key(p, flow, &load->values, key, parts);
}

tn_status tn_lower_group(tn_planner *p, const tn_relation *group, const tn_column_set *wanted,
                         tn_flow *flow) {
    payload load;
    tn_exprs key = {0};
    TN_TRY(list_payload(p, group, wanted, &load));
    TN_TRY(lower_input(p, group, &load, &key, flow));
    tn_job_input inputs[2] = {flow->input};
    if (!key.count)
        TN_TRY(make_empty_row(p, load.values.count, &inputs[1]));

    tn_grouping_def def = {.folds = load.folds, .fold_count = load.values.count};
    def.follows_join_key = flow->chain && tn_key_chain_is_fixed_by(flow->chain, &key);
    tn_reducer *reducer;
    TN_TRY(tn_grouping_reducer_new(p->arena, &def, &reducer));
    reducer->summary = summarise(p, group, &key, def.follows_join_key);
    p->plan->job_count += !def.follows_join_key && !group->group.is_partial;

    TN_TRY(tn_flow_from_job(p, flow, inputs, key.count ? 1 : 2, reducer));
    for (size_t i = 0; i < load.columns.count; i++)
        TN_TRY(tn_flow_name_next(p, flow, load.columns.items[i]));
    TN_TRY(tn_flow_name_next(p, flow, NULL));
    return group->group.is_exact ? TN_OK : show_labels(p, &load, flow);
}
