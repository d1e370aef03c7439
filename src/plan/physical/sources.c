/* The operators that the engine runs by their role alone. */
#include "ops/constant_rows.h"
#include "plan/physical/operators.h"

tn_status tn_scan_operator(tn_arena *arena, tn_row_source source, const tn_operator **op) {
    static const tn_operator_class type = {.role = TN_SOURCE};
    const tn_operator draft = {&type, .source = source, .title = "Scan",
                               .width = source.projected_count, .order = TN_MAKES_ORDER};
    return tn_operator_new(arena, draft, op);
}

tn_status tn_values_operator(tn_arena *arena, tn_value *values, size_t rows, size_t width,
                             const tn_operator **op) {
    tn_feeder *feeder;
    TN_TRY(tn_constant_rows_new(arena, values, rows, width, &feeder));
    const char *title = tn_arena_printf(arena, "Values: %zu row%s", rows, tn_plural(rows));
    return tn_feeder_operator_new(arena, title, feeder, width, op);
}

tn_status tn_series_operator(tn_arena *arena, tn_series series, const tn_operator **op) {
    tn_feeder *feeder;
    TN_TRY(tn_series_rows_new(arena, series, &feeder));
    const char *title = tn_arena_printf(arena, "Series: %s row%s", tn_show_count(series.count).text,
                                        tn_plural(series.count));
    return tn_feeder_operator_new(arena, title, feeder, 2, op);
}

tn_status tn_union_operator(tn_arena *arena, const tn_operator *const *inputs, size_t count,
                            const tn_operator **op) {
    static const tn_operator_class type = {.role = TN_UNION_ALL};
    tn_operator draft = {&type, .title = "Union all", .width = inputs[0]->width};
    for (size_t i = 0; i < count; i++)
        TN_APPEND(arena, draft.inputs, draft.input_count,
                  (tn_operator_input){inputs[i], .needs = &tn_by_split, .needs_order = true});
    return tn_operator_new(arena, draft, op);
}

tn_status tn_spool_operator(tn_arena *arena, size_t width, bool is_ordered, tn_operator **op) {
    static const tn_operator_class type = {.role = TN_SPOOL};
    TN_NEW(*op, arena, 1);
    **op = (tn_operator){&type,
                         .title = "Spool",
                         .width = width,
                         .distribution = &tn_by_split,
                         .order = is_ordered ? TN_MAKES_ORDER : TN_LOSES_ORDER,
                         .is_ordered = is_ordered};
    return TN_OK;
}

tn_status tn_spool_operator_attach(tn_arena *arena, tn_operator *spool, const tn_operator *input) {
    TN_APPEND(arena, spool->inputs, spool->input_count,
              (tn_operator_input){input, .needs_order = true});
    return TN_OK;
}
