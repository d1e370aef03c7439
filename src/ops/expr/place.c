/* Where a fault is: a call that may meet bad data carries the line that the data came from. */
#include "ops/expr/build.h"

typedef struct {
    const tn_expr *column; /* the first that comes from an input */
    bool is_mixed;         /* another comes from elsewhere */
} source;

static void note_source(void *state, const tn_expr *column) {
    source *found = state;
    if (!column->dataset)
        return;
    const tn_expr *first = found->column ? found->column : column;
    found->column = first;
    found->is_mixed |= first->dataset != column->dataset || !first->origin != !column->origin ||
                       (first->origin && first->origin->column != column->origin->column);
}

void tn_expr_locate(tn_expr *call, const tn_expr **arguments) {
    source found = {0};
    tn_expr_visit_columns(call, note_source, &found);
    if (!found.column || found.is_mixed)
        return;
    call->dataset = found.column->dataset;
    call->has_origin = found.column->origin;
    if (call->has_origin)
        arguments[call->count++] = found.column->origin;
}

tn_value tn_call_place_fault(const tn_call *call, size_t row, const char *title, tn_bytes reason) {
    const tn_expr *expr = call->expr;
    const tn_value *origin = expr->has_origin ? &call->arguments[expr->count - 1][row] : NULL;
    tn_shown place = {""};
    if (origin && origin->kind == TN_INTEGER)
        place = tn_dataset_show_origin(expr->dataset, origin->integer);
    else if (expr->dataset)
        place = tn_show_bare(tn_bytes_of(tn_dataset_path(expr->dataset)));
    const char *message = tn_arena_printf(call->arena, "%s%s%s%.*s", place.text,
                                          *place.text ? ", " : "", title, TN_SPLAT(reason));
    return message ? tn_value_of_bytes(TN_FAULT, tn_bytes_of(message)) : (tn_value){0};
}

static tn_value path_of(const tn_call *call, const tn_value *origin) {
    const char *path = tn_dataset_origin_path(call->expr->dataset, origin->integer);
    tn_buffer_append(call->scratch, path, strlen(path)); /* a glob's match is not padded */
    return tn_call_built_text(call);
}

tn_status tn_expr_origin_path(tn_builder *b, const tn_dataset *dataset, const tn_expr *origin,
                              const tn_expr **expr) {
    static const tn_function path = {"filename", .row = path_of};
    tn_expr call = {.function = &path, .type.kind = TN_STRING, .dataset = dataset};
    return tn_expr_wrap(b, call, origin, expr);
}
