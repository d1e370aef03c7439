#include "plan/query/unnest.h"

#include "plan/query/summary.h"

static tn_status new_column(tn_planner *p, const tn_relation *maker, tn_column like,
                            const tn_expr **column) {
    if (!like.name)
        return TN_FAILED;
    return tn_column_new(p, maker, (tn_column_ref){.column = like, .origin = TN_NO_COLUMN}, column);
}

static tn_status new_position(tn_planner *p, const tn_relation *maker, const tn_expr **column) {
    return new_column(p, maker, (tn_column){.name = "ordinality", .type.kind = TN_INTEGER}, column);
}

tn_status tn_unnest_add(tn_planner *p, tn_relation *unnest, const tn_expr *list, const char *name,
                        const tn_expr **item) {
    if (list->type.kind != TN_LIST)
        TN_TRY(tn_planner_call(p, &list, "items of", list));
    if ((*item = tn_definitions_find(&unnest->computed, list)))
        return TN_OK;
    const tn_column like = {.name = name ? name : "unnest",
                            .type = list->type.fields->type,
                            .traits.profile = list->traits.profile};
    TN_TRY(new_column(p, unnest, like, item));
    return tn_definitions_add(p, &unnest->computed, *item, list);
}

tn_status tn_unnest_position(tn_planner *p, tn_relation *unnest, const tn_expr **position) {
    if (!unnest->unnest.position)
        TN_TRY(new_position(p, unnest, &unnest->unnest.position));
    *position = unnest->unnest.position;
    return TN_OK;
}

tn_status tn_relation_replicate(tn_planner *p, tn_relation **relation, const tn_expr *count) {
    const tn_expr *unused;
    TN_TRY(tn_relation_wrap(p, TN_RELATION_UNNEST, relation));
    TN_TRY(new_column(p, *relation, (tn_column){.name = "copy"}, &unused));
    return tn_definitions_add(p, &(*relation)->computed, unused, count);
}

tn_status tn_relation_series(tn_planner *p, tn_series series, const char *name,
                             tn_relation **relation) {
    const tn_expr *column;
    *relation = NULL;
    TN_TRY(tn_relation_wrap(p, TN_RELATION_SERIES, relation));
    (*relation)->series = series;
    TN_TRY(new_column(p, *relation, (tn_column){.name = name, .type = series.type}, &column));
    TN_TRY(tn_exprs_add(p, &(*relation)->columns, column));
    TN_TRY(new_position(p, *relation, &column));
    return tn_exprs_add(p, &(*relation)->columns, column);
}

/* A list whose items are not wanted still decides the number of rows. */
tn_status tn_lower_unnest(tn_planner *p, const tn_relation *unnest, const tn_column_set *wanted,
                          tn_flow *flow) {
    const tn_definitions *made = &unnest->computed;
    const tn_expr *position = unnest->unnest.position;
    tn_exprs lists = {0}, values = {0};
    tn_column_set used;
    tn_type *types;
    TN_NEW(types, p->arena, made->count);
    for (size_t i = 0; i < made->count; i++) {
        types[i] = made->items[i].value->type;
        TN_TRY(tn_exprs_add(p, &lists, made->items[i].value));
    }
    TN_TRY(tn_column_set_init(p, &used, wanted));
    tn_column_set_add(&used, &lists);
    TN_TRY(tn_lower(p, unnest->inputs[0], &used, flow));
    TN_TRY(tn_flow_list(p, flow, wanted, &values));
    const tn_unnest_def def = {.kept = values.count,
                               .lists = types,
                               .list_count = made->count,
                               .gives_position = position && wanted->has[position->column],
                               .is_outer = unnest->unnest.is_outer};
    for (size_t i = 0; i < lists.count; i++)
        TN_TRY(tn_exprs_add(p, &values, lists.items[i]));
    TN_TRY(tn_flow_select(p, flow, &values));
    for (size_t i = 0; i < made->count; i++)
        flow->columns[def.kept + i] = made->items[i].column->column;
    if (def.gives_position)
        TN_TRY(tn_flow_name_next(p, flow, position));
    const char *title = def.is_outer ? "Outer unnest" : "Unnest";
    tn_title_add(p, &title, ": ", &lists);
    flow->chain = NULL;
    return tn_unnest_operator(p->arena, title, def, &flow->op);
}

tn_status tn_lower_series(tn_planner *p, const tn_relation *series, tn_flow *flow) {
    *flow = (tn_flow){0};
    for (size_t c = 0; c < series->columns.count; c++)
        TN_TRY(tn_flow_name_next(p, flow, series->columns.items[c]));
    return tn_series_operator(p->arena, series->series, &flow->op);
}
