/* The order of lists, structs and maps: part by part, with NULL last, and a list before any longer
 * one that starts with it. Comparisons and sorts work on normalized keys that have this order. */
#include "data/order.h"

#include <stdlib.h>

#include "data/key.h"
#include "ops/functions/nested/nested.h"

enum { END_MARK = 0, PART_MARK = 1, NULL_MARK = 255 };

static bool may_be_untyped(tn_type type) {
    return type.kind == TN_TEXT || type.kind == TN_ANY;
}

/* 007 and 7 tie in order but are not equal, so the key of equality follows that of order. */
static tn_status append_equality_key(const tn_value *cell, tn_arena *arena, tn_value *key) {
    const tn_value equal = tn_key_text(TN_MATCH_TEXT, cell, arena);
    uint8_t *start = tn_arena_alloc(arena, key->size + 2 * (size_t)equal.size + sizeof(uint64_t));
    if (!start)
        return TN_FAILED;
    const uint8_t *end =
        tn_order_put_text(tn_value_bytes(&equal), mempcpy(start, key->data, key->size));
    *key = tn_value_of_bytes(TN_BINARY, tn_bytes_at(start, (size_t)(end - start)));
    return TN_OK;
}

static tn_status keys_of_leaves(const tn_vector *vector, tn_type type, tn_arena *arena,
                                tn_value *keys) {
    const tn_value *cells;
    uint32_t *sizes;
    TN_NEW(sizes, arena, vector->count);
    TN_TRY(tn_vector_cells(vector, NULL, vector->count, arena, &cells));
    tn_vector column = tn_vector_of_cells(cells, vector->count);
    const tn_order_part part = {.type = type};
    TN_TRY(tn_order_encode(&part, 1, &(tn_batch){vector->count, 1, &column, NULL}, arena, keys,
                           sizes));
    for (size_t row = 0; row < vector->count; row++) {
        keys[row].size = sizes[row];
        if (may_be_untyped(type) && cells[row].kind != TN_NULL)
            TN_TRY(append_equality_key(&cells[row], arena, &keys[row]));
    }
    return TN_OK;
}

static tn_status join_keys(const tn_vector *flat, size_t row, tn_value *const *parts,
                           tn_arena *arena, tn_value *key) {
    bool is_struct = flat->type.kind == TN_STRUCT;
    tn_range range = is_struct ? (tn_range){row, row + 1}
                               : (tn_range){flat->offsets[row], flat->offsets[row + 1]};
    size_t size = 1 + range.end - range.first;
    for (size_t i = 0; i < flat->type.field_count; i++)
        for (size_t at = range.first; at < range.end; at++)
            size += parts[i][at].size;
    char *start = tn_arena_alloc(arena, size), *end = start;
    if (!start)
        return TN_FAILED;
    bool is_valid = tn_is_valid(flat->validity, row);
    for (size_t at = range.first; is_valid && at < range.end; at++) {
        *end++ = PART_MARK;
        for (size_t i = 0; i < flat->type.field_count; i++)
            end = mempcpy(end, parts[i][at].data, parts[i][at].size);
    }
    *end++ = (char)(is_valid ? END_MARK : NULL_MARK);
    *key = tn_value_of_bytes(TN_BINARY, (tn_bytes){start, (size_t)(end - start)});
    return TN_OK;
}

tn_status tn_sort_keys_of(const tn_vector *vector, tn_type type, tn_arena *arena, tn_value **keys) {
    TN_NEW(*keys, arena, vector->count);
    if (!tn_kind_has_fields(type.kind))
        return keys_of_leaves(vector, type, arena, *keys);
    tn_vector flat = *vector;
    tn_value **parts;
    TN_TRY(tn_open_nested(&flat, type, arena));
    if (type.kind != TN_STRUCT)
        TN_TRY(tn_trim_children(&flat, arena));
    TN_NEW(parts, arena, type.field_count);
    for (size_t i = 0; i < type.field_count; i++)
        TN_TRY(tn_sort_keys_of(&flat.children[i], type.fields[i].type, arena, &parts[i]));
    for (size_t row = 0; row < flat.count; row++)
        TN_TRY(join_keys(&flat, row, parts, arena, &(*keys)[row]));
    return TN_OK;
}

static int compare_rows(const void *a, const void *b, void *keys) {
    tn_index x = *(const tn_index *)a, y = *(const tn_index *)b;
    const tn_value *key = keys;
    int order = tn_bytes_compare(tn_value_bytes(&key[x]), tn_value_bytes(&key[y]));
    return order ? order : (x > y) - (x < y);
}

void tn_sort_by_keys(tn_index *rows, size_t count, const tn_value *keys) {
    enum { MOST_INSERTED = 12 };
    if (count > MOST_INSERTED)
        qsort_r(rows, count, sizeof *rows, compare_rows, (void *)keys);
    for (size_t i = 1; count <= MOST_INSERTED && i < count; i++) {
        const tn_index row = rows[i];
        size_t at = i;
        for (; at && compare_rows(&rows[at - 1], &row, (void *)keys) > 0; at--)
            rows[at] = rows[at - 1];
        rows[at] = row;
    }
}

static tn_status make_sort_keys(const tn_call *call, tn_vector *result) {
    const tn_expr *from = call->expr->arguments[0];
    tn_value *keys;
    TN_TRY(tn_sort_keys_of(call->vectors, from->type, call->arena, &keys));
    for (size_t row = 0; row < call->rows; row++)
        if (tn_vector_is_null(call->vectors, row))
            keys[row] = (tn_value){0};
    *result = tn_vector_of_cells(keys, call->rows);
    return TN_OK;
}

tn_status tn_expr_sortable(tn_builder *b, const tn_expr **expr) {
    static const tn_function sort_key = {"sort key", "a", TN_BINARY, .vector = make_sort_keys};
    return tn_kind_has_fields((*expr)->type.kind) ? tn_expr_apply(b, &sort_key, expr, 1, expr)
                                                  : TN_OK;
}

/* Whether equal values of the type can print differently, as 0.0 and -0.0 or 1.5 and 1.50 do. */
static bool has_many_forms(tn_type type) {
    return tn_kind_is_real(type.kind) ||
           (type.kind == TN_DECIMAL && type.scale == TN_UNKNOWN_SCALE);
}

static bool has_part(tn_type type, bool (*is_such)(tn_type)) {
    for (size_t i = 0; i < type.field_count; i++)
        if (has_part(type.fields[i].type, is_such))
            return true;
    return is_such(type);
}

/* Untyped parts have no profile that could tell the versions 1.1 and 1.10 from one number, so
 * values with those are grouped as they are written. */
tn_status tn_expr_groupable(tn_builder *b, const tn_expr **expr) {
    const tn_type type = (*expr)->type;
    return has_part(type, has_many_forms) && !has_part(type, may_be_untyped)
               ? tn_expr_sortable(b, expr)
               : TN_OK;
}

tn_status tn_expr_comparable(tn_builder *b, const tn_expr *sides[2]) {
    for (size_t i = 0; i < 2; i++)
        if (tn_kind_has_fields(sides[!i]->type.kind) && sides[i]->kind == TN_EXPR_LITERAL &&
            sides[i]->type.kind == TN_STRING)
            TN_TRY(tn_expr_convert(b, TN_READ_AS, sides[!i]->type, &sides[i]));
    const tn_type left = sides[0]->type, right = sides[1]->type;
    if (!tn_kind_has_fields(left.kind) || !tn_kind_has_fields(right.kind))
        return TN_OK;
    TN_TRY(tn_expr_unify(b, sides, 2));
    if (!tn_kind_has_fields(sides[0]->type.kind))
        return tn_complain(b, "%.100s cannot be compared with %.100s; CAST one of them",
                           tn_type_name(left).text, tn_type_name(right).text);
    TN_TRY(tn_expr_sortable(b, &sides[0]));
    return tn_expr_sortable(b, &sides[1]);
}
