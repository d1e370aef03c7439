/* The nodes of expressions, and the walks over them. */
#include <stdarg.h>
#include <stdio.h>

#include "base/hash.h"
#include "data/real.h"
#include "ops/expr/build.h"

/* Walks recurse, and visit a shared part once for each use. A query within the parser's limits can
 * pass these only by building on its own aliases again and again. */
enum { MOST_DEPTH = 8 * TN_MOST_DEPTH, MOST_SIZE = 1 << 22 };

void tn_record_complaint(tn_builder *b, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(b->complaint.text, sizeof b->complaint.text, format, arguments);
    va_end(arguments);
}

static uint64_t mix(uint64_t hash, uint64_t word) {
    return tn_fold_product(hash ^ word ^ 0x243f6a8885a308d3, 0x9e3779b97f4a7c15);
}

static uint64_t own_hash(const tn_expr *node) {
    const tn_value *value = &node->literal;
    if (node->function)
        return tn_name_hash(tn_bytes_of(node->function->name));
    if (node->kind == TN_EXPR_COLUMN)
        return node->column;
    return tn_kind_has_bytes(value->kind) ? tn_hash_padded(value->data, value->size, 0)
                                          : (uint64_t)value->integer;
}

tn_status tn_expr_seal(tn_builder *b, const tn_expr *node, const tn_expr **expr) {
    tn_expr *sealed;
    TN_NEW(sealed, b->arena, 1);
    *sealed = *node;
    sealed->can_fault = node->function && (node->function->can_fault || node->has_own_faults);
    if (node->function && node->type.subtype && !b->dialect && !tn_expr_is(node, "field") &&
        !tn_expr_is(node, "make interval"))
        sealed->type = tn_type_plain(node->type);
    sealed->hash = mix(node->kind, own_hash(node));
    sealed->depth = sealed->size = 1;
    for (size_t i = 0; i < node->count; i++) {
        const tn_expr *argument = node->arguments[i];
        sealed->can_fault |= argument->can_fault;
        sealed->is_volatile |= argument->is_volatile;
        sealed->hash = mix(sealed->hash, argument->hash);
        sealed->depth = tn_max(sealed->depth, argument->depth + 1);
        sealed->size += argument->size;
    }
    if (sealed->depth > MOST_DEPTH || sealed->size > MOST_SIZE)
        return tn_complain(b, "this expression is too large once its names are written out");
    *expr = sealed;
    return TN_OK;
}

tn_status tn_expr_column(tn_builder *b, const tn_column_ref *ref, const tn_expr **expr) {
    tn_expr node = {.kind = TN_EXPR_COLUMN,
                    .type = ref->column.type,
                    .traits = ref->column.traits,
                    .column = ref->index,
                    .name = ref->column.name,
                    .dataset = ref->dataset};
    if (ref->dataset && ref->origin != TN_NO_COLUMN) {
        tn_column_ref origin = {ref->origin, {.name = "line", .type.kind = TN_INTEGER}, NULL, 0};
        TN_TRY(tn_expr_column(b, &origin, &node.origin));
    }
    return tn_expr_seal(b, &node, expr);
}

static tn_type type_of(const tn_value *value) {
    if (tn_kind_is_exact(value->kind)) {
        int scale = tn_decimal_of(value).scale;
        return (tn_type){.kind = value->kind == TN_INTEGER ? TN_INTEGER : TN_DECIMAL,
                         .scale = scale};
    }
    return (tn_type){.kind = tn_kind_is_untyped(value->kind) ? TN_TEXT : value->kind,
                     .scale = value->scale};
}

tn_status tn_expr_literal(tn_builder *b, tn_value value, const tn_expr **expr) {
    TN_TRY(tn_value_keep(&value, b->arena));
    tn_expr node = {.kind = TN_EXPR_LITERAL, .type = type_of(&value), .literal = value};
    return tn_expr_seal(b, &node, expr);
}

tn_status tn_expr_numeral(tn_builder *b, tn_bytes text, const tn_expr **expr) {
    tn_numeral numeral;
    tn_decimal number;
    tn_value value;
    if (!tn_numeral_parse(text, '.', &numeral))
        return tn_complain(b, "%s is not a number", tn_show(text).text);
    if (tn_numeral_to_decimal(&numeral, TN_UNKNOWN_SCALE, &number))
        TN_TRY(tn_decimal_value(number, b->arena, &value));
    else
        value = tn_value_of_double(tn_numeral_to_real(&numeral, false));
    if (value.kind == TN_DOUBLE && __builtin_isinf(value.real))
        return tn_complain(b, "%s is too large even for a DOUBLE", tn_show(text).text);
    return tn_expr_literal(b, value, expr);
}

bool tn_expr_is(const tn_expr *expr, const char *name) {
    return expr->kind == TN_EXPR_CALL && strcmp(expr->function->name, name) == 0;
}

static bool are_identical(const tn_value *a, const tn_value *b) {
    if (a->kind != b->kind)
        return false;
    return tn_kind_has_bytes(a->kind)
               ? a->size == b->size && tn_bytes_equal((tn_bytes){a->data, tn_value_extent(a)},
                                                      (tn_bytes){b->data, tn_value_extent(b)})
               : a->integer == b->integer && a->scale == b->scale;
}

bool tn_expr_equal(const tn_expr *a, const tn_expr *b) {
    if (a == b)
        return true;
    if (a->hash != b->hash || a->kind != b->kind || a->column != b->column ||
        a->function != b->function || a->count != b->count || !tn_type_equal(a->type, b->type) ||
        a->type.subtype != b->type.subtype || a->type.precision != b->type.precision ||
        !are_identical(&a->literal, &b->literal) ||
        (a->owns_profile && a->traits.profile != b->traits.profile))
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!tn_expr_equal(a->arguments[i], b->arguments[i]))
            return false;
    return true;
}

void tn_expr_visit_columns(const tn_expr *expr, void (*visit)(void *state, const tn_expr *column),
                           void *state) {
    if (expr->kind == TN_EXPR_COLUMN)
        visit(state, expr);
    for (size_t i = 0; i < expr->count; i++)
        tn_expr_visit_columns(expr->arguments[i], visit, state);
}

tn_status tn_expr_rewrite(tn_builder *b, const tn_expr *from, tn_expr_replacer *replace,
                          void *state, const tn_expr **expr) {
    const tn_expr *replacement = NULL, **arguments = NULL;
    TN_TRY(replace(state, from, &replacement));
    for (size_t i = 0; !replacement && i < from->count; i++) {
        const tn_expr *argument;
        TN_TRY(tn_expr_rewrite(b, from->arguments[i], replace, state, &argument));
        if (argument == from->arguments[i])
            continue;
        if (!arguments) {
            TN_NEW(arguments, b->arena, from->count);
            memcpy(arguments, from->arguments, from->count * sizeof *arguments);
        }
        arguments[i] = argument;
    }
    if (!arguments) {
        *expr = replacement ? replacement : from;
        return TN_OK;
    }
    tn_expr node = *from;
    node.arguments = arguments;
    return tn_expr_seal(b, &node, expr);
}

typedef struct {
    tn_builder *builder;
    const size_t *positions;
} remapping;

static tn_status move_column(void *state, const tn_expr *node, const tn_expr **replacement) {
    const remapping *remap = state;
    if (node->kind != TN_EXPR_COLUMN)
        return TN_OK;
    tn_expr moved = *node;
    moved.column = remap->positions[node->column];
    moved.origin = NULL;
    return tn_expr_seal(remap->builder, &moved, replacement);
}

tn_status tn_expr_remap(tn_builder *b, const tn_expr *from, const size_t *positions,
                        const tn_expr **expr) {
    return tn_expr_rewrite(b, from, move_column, &(remapping){b, positions}, expr);
}
