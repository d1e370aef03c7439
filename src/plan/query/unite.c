#include "plan/query/query_plan.h"

typedef struct {
    const tn_expr *column;
    tn_exprs values;
} united_origin;

/* Where every value has an origin, the union's column does too. The latest dataset can tell the
 * origins of all the others. */
static tn_status add_origin(tn_planner *p, tn_relation *all, const tn_exprs *values,
                            united_origin *latest, tn_column_ref *ref) {
    tn_exprs origins = {0};
    for (size_t i = 0; i < values->count; i++) {
        const tn_expr *source = tn_text_source(values->items[i]);
        if (!source)
            return TN_OK;
        TN_TRY(tn_exprs_add(p, &origins, source->origin));
    }
    if (!latest->column || !tn_exprs_equal(&origins, &latest->values)) {
        latest->values = origins;
        TN_TRY(tn_arms_add_column(p, all, (tn_column_ref){.column.name = "line"}, &origins,
                                  &latest->column));
    }
    ref->dataset = p->plan->datasets[p->plan->dataset_count - 1];
    ref->origin = latest->column->column;
    return TN_OK;
}

tn_status tn_unite(tn_planner *p, tn_result *parts, size_t count) {
    tn_relation *all = NULL;
    TN_TRY(tn_relation_wrap(p, TN_RELATION_UNION, &all));
    TN_NEW(all->arms, p->arena, all->arm_count = count);
    for (size_t i = 0; i < count; i++)
        TN_APPEND(p->arena, all->inputs, all->input_count, parts[i].relation);
    parts->relation = all;
    united_origin origin = {0};
    tn_exprs values = {.count = count};
    TN_NEW(values.items, p->arena, count);
    for (size_t c = 0; c < parts->names.count; c++) {
        tn_column_ref ref = {.column.name = parts->names.columns[c].name, .origin = TN_NO_COLUMN};
        for (size_t i = 0; i < count; i++)
            values.items[i] = parts[i].values.items[c];
        TN_TRY(tn_expr_unify(&p->builder, values.items, count));
        TN_TRY(add_origin(p, all, &values, &origin, &ref));
        TN_TRY(tn_arms_add_column(p, all, ref, &values, &parts->values.items[c]));
    }
    return TN_OK;
}
