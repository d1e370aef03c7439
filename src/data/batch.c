#include "data/batch.h"

#include "data/cell_columns.h"

#include "base/assert.h"

tn_status tn_batch_init(tn_batch *batch, tn_arena *arena, size_t width, size_t capacity) {
    *batch = (tn_batch){.width = width};
    TN_NEW(batch->columns, arena, width);
    for (size_t c = 0; c < width; c++) {
        batch->columns[c].type.kind = TN_ANY;
        if (capacity)
            TN_NEW(batch->columns[c].cells, arena, capacity);
    }
    return TN_OK;
}

tn_status tn_batch_init_unset(tn_batch *batch, tn_arena *arena, size_t width, size_t capacity) {
    TN_TRY(tn_batch_init(batch, arena, width, 0));
    for (size_t c = 0; c < width; c++)
        if (!(batch->columns[c].cells = tn_arena_alloc(arena, capacity * sizeof(tn_value))))
            return TN_FAILED;
    return TN_OK;
}

static bool is_in_form(const tn_batch *batch, tn_batch_form form) {
    if (batch->selection)
        return form == TN_ANY_FORM;
    for (tn_vector *column = batch->columns; column < batch->columns + batch->width; column++) {
        if (column->encoding == TN_VARIANT)
            column->count = batch->rows;
        else if (form == TN_CELL_FORM && !tn_vector_has_cells(column))
            return false;
        TN_ASSERT(form == TN_CELL_FORM || column->count == batch->rows);
    }
    return true;
}

static tn_status convert(const tn_batch *from, tn_batch_form form, tn_arena *arena, tn_batch *to) {
    TN_TRY(tn_batch_init(to, arena, from->width, 0));
    to->rows = from->rows;
    for (size_t c = 0; c < from->width; c++) {
        const tn_vector *column = &from->columns[c];
        const tn_value *cells;
        if (form == TN_DENSE_FORM) {
            TN_TRY(tn_vector_gather(column, from->selection, from->rows, arena, &to->columns[c]));
        } else {
            TN_TRY(tn_vector_cells(column, from->selection, from->rows, arena, &cells));
            to->columns[c] = tn_vector_of_cells(cells, from->rows);
        }
    }
    return TN_OK;
}

tn_status tn_batch_in_form(const tn_batch *from, tn_batch_form form, tn_arena *arena,
                           const tn_batch **to) {
    bool is_ready = is_in_form(from, form);
    for (size_t c = 0; TN_IS_DEBUG && c < from->width; c++)
        if (from->columns[c].encoding != TN_VARIANT)
            tn_vector_verify(&from->columns[c]);
    *to = from;
    if (is_ready)
        return TN_OK;
    tn_batch *made;
    TN_NEW(made, arena, 1);
    *to = made;
    return convert(from, form, arena, made);
}

void tn_batch_gather(tn_batch *to, const tn_batch *from, const tn_index *rows, size_t count) {
    for (size_t c = 0; c < from->width; c++) {
        const tn_value *source = from->columns[c].cells;
        tn_value *target = to->columns[c].cells;
        for (size_t i = 0; i < count; i++)
            target[i] = source[rows[i]];
    }
    to->rows = count;
}

tn_status tn_batch_slice(const tn_batch *batch, size_t first, size_t rows, tn_arena *arena,
                         tn_batch *slice) {
    if (batch->selection) {
        *slice = (tn_batch){rows, batch->width, batch->columns, batch->selection + first};
        return TN_OK;
    }
    TN_TRY(tn_batch_init(slice, arena, batch->width, 0));
    for (size_t c = 0; c < batch->width; c++)
        TN_TRY(tn_vector_slice(&batch->columns[c], first, rows, arena, &slice->columns[c]));
    slice->rows = rows;
    return TN_OK;
}

static size_t cell_bytes(const tn_value *cell) {
    return tn_kind_has_bytes(cell->kind) ? tn_value_extent(cell) : 0;
}

static bool holds_bytes(const tn_vector *vector) {
    if (vector->encoding == TN_DICTIONARY)
        vector = vector->entries;
    return vector->encoding != TN_FLAT || !tn_kind_is_scalar(vector->type.kind);
}

size_t tn_vector_row_bytes(const tn_vector *vector, size_t row) {
    if (tn_vector_has_cells(vector))
        return cell_bytes(&vector->cells[row]);
    if (vector->encoding == TN_CONSTANT)
        return cell_bytes(&vector->constant);
    if (vector->encoding == TN_DICTIONARY)
        return tn_vector_row_bytes(vector->entries, vector->indices[row]);
    size_t bytes = 0;
    for (size_t i = 0; i < vector->type.field_count; i++) {
        bool is_struct = vector->type.kind == TN_STRUCT;
        size_t first = is_struct ? row : vector->offsets[row];
        size_t end = is_struct ? row + 1 : vector->offsets[row + 1];
        bytes += (end - first) * sizeof(int64_t);
        for (size_t at = first; at < end && holds_bytes(&vector->children[i]); at++)
            bytes += tn_vector_row_bytes(&vector->children[i], at);
    }
    return bytes;
}

/* A bound on the bytes of `count` rows, if they are of a small dictionary of short texts. Else 0.
 */
static uint64_t bound_by_entries(const tn_vector *vector, size_t count) {
    enum { SHORT_TEXT = 64 };
    if (vector->encoding != TN_DICTIONARY || !tn_vector_has_cells(vector->entries) ||
        vector->entries->count > count)
        return 0;
    size_t longest = 1;
    for (size_t i = 0; i < vector->entries->count; i++)
        longest = tn_max(longest, cell_bytes(&vector->entries->cells[i]));
    return longest <= SHORT_TEXT ? longest * count : 0;
}

/* Cells that start with a number or a date are taken for those, which hold no bytes. */
static uint64_t bytes_in(const tn_batch *batch, size_t column, size_t first, size_t count) {
    const tn_vector *vector = &batch->columns[column];
    uint64_t bytes = 0;
    if (!batch->selection && tn_vector_has_cells(vector)) {
        const tn_value *values = vector->cells + first;
        if (values->kind == TN_NULL || !tn_kind_is_scalar(values->kind))
            bytes = tn_cells_extent(values, count);
    } else if (tn_vector_has_cells(vector)) {
        for (size_t i = first; i < first + count; i++)
            bytes += cell_bytes(&vector->cells[batch->selection[i]]);
    } else if (vector->encoding == TN_CONSTANT) {
        bytes = count * cell_bytes(&vector->constant);
    } else if (!batch->selection && vector->encoding == TN_FLAT && vector->type.kind == TN_LIST) {
        const size_t start = vector->offsets[first], items = vector->offsets[first + count] - start;
        bytes = items * sizeof(int64_t);
        if (items && tn_vector_has_cells(vector->children))
            bytes += tn_cells_extent(vector->children->cells + start, items);
        else if (items)
            bytes += bytes_in(&(tn_batch){.columns = vector->children}, 0, start, items);
    } else if (holds_bytes(vector) && !(bytes = bound_by_entries(vector, count))) {
        const tn_value *entries =
            vector->encoding == TN_DICTIONARY && tn_vector_has_cells(vector->entries)
                ? vector->entries->cells
                : NULL;
        for (size_t i = first; i < first + count; i++) {
            const size_t row = tn_selected(batch->selection, i);
            bytes += entries ? cell_bytes(&entries[vector->indices[row]])
                             : tn_vector_row_bytes(vector, row);
        }
    }
    return bytes;
}

size_t tn_batch_copyable_rows(const tn_batch *batch, size_t first, const size_t *columns,
                              size_t count) {
    for (size_t rows = batch->rows - first;; rows = (rows + 1) / 2) {
        uint64_t bytes = 0;
        for (size_t c = 0; c < count; c++)
            bytes += bytes_in(batch, columns ? columns[c] : c, first, rows);
        if (bytes <= TN_GIANT_RECORD || rows == 1)
            return rows;
    }
}

bool tn_batch_may_hold_giant(const tn_context *cx, const tn_batch *batch) {
    if (!atomic_load_explicit(&cx->largest_record, memory_order_relaxed))
        return false;
    size_t widest = 0;
    for (const tn_vector *v = batch->columns; v < batch->columns + batch->width; v++) {
        size_t longest = 0;
        for (size_t i = 0; i < batch->rows; i++)
            longest = tn_max(longest, tn_vector_row_bytes(v, tn_selected(batch->selection, i)));
        widest += longest;
    }
    return widest >= TN_GIANT_RECORD;
}

tn_status tn_value_keep(tn_value *value, tn_arena *arena) {
    if (!tn_kind_has_bytes(value->kind))
        return TN_OK;
    char *copy = tn_arena_alloc(arena, tn_value_extent(value));
    if (!copy)
        return TN_FAILED;
    value->data = memcpy(copy, value->data, tn_value_extent(value));
    return TN_OK;
}
