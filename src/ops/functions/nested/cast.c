/* Casts to lists, structs and maps: from one another part by part, and from JSON. The fields of
 * structs are matched by name. */
#include "data/cast.h"

#include "data/print.h"
#include "ops/functions/nested/nested.h"

typedef struct {
    const tn_call *call;
    bool has_fault; /* in a part */
} caster;

static tn_value refuse(caster *c, const tn_value *value, tn_type type) {
    if (tn_call_variant(c->call) == TN_TRY_CAST)
        return (tn_value){0};
    c->has_fault = true;
    if (type.kind == TN_LIST && type.fields->type.kind == TN_TEXT)
        return tn_call_fault(
            c->call, "%.100s is not a JSON array; %s", tn_value_show(value).text,
            value->kind == TN_NESTED
                ? "name each of its fields"
                : "cut a text with substr(), or make a list of it with string_split()");
    return tn_call_fault(c->call, "%.100s cannot be read as %.100s", tn_value_show(value).text,
                         tn_type_name(type).text);
}

static tn_status cast_leaves(caster *c, tn_vector *vector, tn_type type) {
    tn_value *cells;
    TN_NEW(cells, c->call->arena, vector->count);
    TN_TRY(tn_vector_copy_cells(vector, NULL, vector->count, c->call->arena, cells));
    for (tn_value *cell = cells; cell < cells + vector->count; cell++)
        if (!tn_value_cast(cell, type, c->call->arena, cell))
            *cell = refuse(c, cell, type);
    *vector = tn_vector_of_cells(cells, vector->count);
    return tn_check(c->call->arena->cx);
}

/* Parses one level of JSON, and gives the type that it then has: `to`, with untyped parts. */
static tn_status parse_level(caster *c, tn_vector *vector, tn_type to, tn_type *from,
                             tn_value **faults) {
    tn_arena *arena = c->call->arena;
    tn_type_field *fields;
    tn_value *cells;
    TN_NEW(fields, arena, to.field_count);
    for (size_t i = 0; i < to.field_count; i++)
        fields[i] = (tn_type_field){.name = to.fields[i].name, .type.kind = TN_TEXT};
    *from = to;
    from->fields = fields;
    TN_NEW(cells, arena, vector->count);
    TN_TRY(tn_vector_copy_cells(vector, NULL, vector->count, arena, cells));
    for (size_t row = 0; row < vector->count; row++) {
        tn_value *cell = &cells[row];
        if (cell->kind == TN_NULL ||
            (cell->kind == TN_NESTED && (*cell->data == '[') == (to.kind == TN_LIST)))
            continue;
        if (!*faults)
            TN_NEW(*faults, arena, vector->count);
        (*faults)[row] = cell->kind == TN_FAULT ? *cell : refuse(c, cell, to);
        *cell = (tn_value){0};
    }
    *vector = tn_vector_of_cells(cells, vector->count);
    return TN_OK;
}

/* The field of `from` that gives a field of `to`, or TN_NO_FIELD. */
static size_t source_of(tn_type from, tn_type to, size_t field) {
    return to.kind == TN_STRUCT ? tn_type_find_field(from, tn_bytes_of(to.fields[field].name))
                                : field;
}

static tn_status cast(caster *c, tn_vector *vector, tn_type from, tn_type to) {
    tn_arena *arena = c->call->arena;
    if (tn_type_equal(from, to))
        return TN_OK;
    if (!tn_kind_has_fields(to.kind))
        return cast_leaves(c, vector, to);
    tn_value *faults = NULL;
    if (from.kind != to.kind)
        TN_TRY(parse_level(c, vector, to, &from, &faults));
    TN_TRY(tn_open_nested(vector, from, arena));
    if (to.kind != TN_STRUCT)
        TN_TRY(tn_trim_children(vector, arena));
    const tn_vector *parts = vector->children;
    vector->type = to;
    TN_NEW(vector->children, arena, to.field_count);
    for (size_t i = 0; i < to.field_count; i++) {
        size_t source = source_of(from, to, i);
        tn_vector *child = &vector->children[i];
        *child = source == TN_NO_FIELD
                     ? tn_vector_constant(to.fields[i].type, (tn_value){0}, vector->count)
                     : parts[source];
        if (source != TN_NO_FIELD)
            TN_TRY(cast(c, child, from.fields[source].type, to.fields[i].type));
    }
    for (size_t at = 0; to.kind == TN_MAP && at < vector->children->count; at++)
        if (tn_vector_is_null(vector->children, at))
            return tn_fail(arena->cx, "a key of a map cannot be read as %s, and cannot be NULL",
                           tn_type_name(to.fields->type).text);
    return faults ? tn_overlay_faults(vector, faults, arena) : TN_OK;
}

static tn_status run_cast(const tn_call *call, tn_vector *result) {
    caster c = {call, false};
    *result = *call->vectors;
    TN_TRY(cast(&c, result, call->expr->arguments[0]->type, call->expr->type));
    const tn_value *cells;
    if (c.has_fault) { /* which then stands for its whole row */
        TN_TRY(tn_all_cells(call, result, &cells));
        *result = tn_vector_of_cells(cells, call->rows);
    }
    return TN_OK;
}

static bool may_cast(tn_type from, tn_type to) {
    if (from.kind == TN_NULL || tn_type_is_readable(from) || from.kind == TN_NESTED)
        return true;
    if (!tn_kind_has_fields(to.kind))
        return !tn_kind_has_fields(from.kind) || !tn_kind_is_scalar(to.kind);
    if (from.kind != to.kind)
        return from.kind != TN_LIST && to.kind != TN_LIST && tn_kind_has_fields(from.kind);
    size_t matched = 0;
    for (size_t i = 0; i < to.field_count; i++) {
        size_t source = source_of(from, to, i);
        if (source != TN_NO_FIELD && !may_cast(from.fields[source].type, to.fields[i].type))
            return false;
        matched += source != TN_NO_FIELD;
    }
    return matched || !from.field_count;
}

tn_status tn_expr_convert_nested(tn_builder *b, tn_conversion how, tn_type type,
                                 const tn_expr **expr) {
    static const tn_function casts[] = {
        [TN_CAST] = {"cast", .vector = run_cast, .variant = TN_CAST, .can_fault = true},
        [TN_TRY_CAST] = {"try_cast", .vector = run_cast, .variant = TN_TRY_CAST},
        [TN_READ_AS] = {"read as", .vector = run_cast, .variant = TN_READ_AS, .can_fault = true},
    };
    if (!may_cast((*expr)->type, type))
        return tn_complain(b, "%.100s cannot be cast to %.100s", tn_type_name((*expr)->type).text,
                           tn_type_name(type).text);
    if (tn_type_is_readable((*expr)->type))
        TN_TRY((how == TN_TRY_CAST ? tn_expr_as_nested_or_null : tn_expr_as_nested)(b, expr));
    tn_expr call = {.function = &casts[tn_min(how, TN_READ_AS)],
                    .type = type,
                    .traits.profile = (*expr)->traits.profile};
    return tn_expr_wrap(b, call, *expr, expr);
}
