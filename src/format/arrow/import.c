/* From arrays to vectors: NULLs, nesting and encodings. A parent hands its child a range of rows
 * where it can, and otherwise a list of them. That one device serves dictionaries, runs, list
 * views, and the rows that a NULL parent hides. */
#include "format/arrow/fields.h"

static tn_status import(const tn_arrow_field *field, const struct ArrowArray *array,
                        tn_arrow_rows rows, tn_arena *arena, tn_vector *vector);

static void copy_bits(const uint8_t *from, size_t first, size_t count, uint64_t *to) {
    const size_t shift = first % 8, words = tn_bitmap_words(count);
    memcpy(to, from + first / 8, (shift + count + 7) / 8);
    for (size_t i = 0; shift && i < words; i++)
        to[i] = to[i] >> shift | to[i + 1] << (64 - shift);
    if (count % 64)
        to[words - 1] &= (UINT64_C(1) << count % 64) - 1;
}

/* Gives NULL if none of the rows is NULL. */
static tn_status read_validity(const struct ArrowArray *array, tn_arrow_rows rows, tn_arena *arena,
                               uint64_t **validity) {
    const uint8_t *bits = array->null_count ? array->buffers[0] : NULL;
    const size_t words = tn_bitmap_words(rows.count), offset = (size_t)array->offset;
    *validity = NULL;
    if (!rows.count || (!bits && !rows.at))
        return TN_OK;
    uint64_t *own;
    TN_NEW(own, arena, words + 1);
    if (!rows.at)
        copy_bits(bits, offset + rows.first, rows.count, own);
    for (size_t i = 0; rows.at && i < rows.count; i++) {
        const size_t at = offset + (size_t)rows.at[i];
        if (rows.at[i] >= 0 && (!bits || bits[at / 8] >> at % 8 & 1))
            tn_bit_set(own, i);
    }
    size_t present = 0;
    for (size_t i = 0; i < words; i++)
        present += (size_t)__builtin_popcountll(own[i]);
    *validity = present < rows.count ? own : NULL;
    return TN_OK;
}

static tn_status list_rows(size_t count, tn_arena *arena, tn_arrow_rows *rows, int64_t **at) {
    *at = tn_arena_alloc(arena, count * sizeof **at);
    *rows = (tn_arrow_rows){.count = count, .at = *at};
    return *at ? TN_OK : TN_FAILED;
}

/* The rows of a struct's children, which are NULL where it is. */
static tn_status rows_of_fields(const struct ArrowArray *array, tn_arrow_rows rows,
                                const uint64_t *validity, tn_arena *arena, tn_arrow_rows *inner) {
    *inner = (tn_arrow_rows){(size_t)array->offset + rows.first, rows.count, NULL};
    if (!validity && !rows.at)
        return TN_OK;
    int64_t *at;
    TN_TRY(list_rows(rows.count, arena, inner, &at));
    for (size_t i = 0; i < rows.count; i++)
        at[i] = tn_is_valid(validity, i) ? array->offset + tn_arrow_row(rows, i) : -1;
    return TN_OK;
}

static tn_status import_struct(const tn_arrow_field *field, const struct ArrowArray *array,
                               tn_arrow_rows rows, tn_arena *arena, tn_vector *vector) {
    TN_TRY(rows_of_fields(array, rows, vector->validity, arena, &rows));
    TN_NEW(vector->children, arena, field->child_count);
    for (size_t i = 0; i < field->child_count; i++)
        TN_TRY(import(&field->children[i], array->children[i], rows, arena, &vector->children[i]));
    return TN_OK;
}

typedef struct {
    uint64_t start, size;
} item_range;

static item_range items_of(const tn_arrow_field *field, const struct ArrowArray *array,
                           int64_t row) {
    const size_t at = (size_t)(array->offset + row), width = field->width;
    if (field->layout == TN_ARROW_FIXED_LIST)
        return (item_range){at * width, width};
    const uint64_t start = (uint64_t)tn_arrow_load(array->buffers[1], width, at);
    return (item_range){start,
                        field->layout == TN_ARROW_LIST_VIEW
                            ? (uint64_t)tn_arrow_load(array->buffers[2], width, at)
                            : (uint64_t)tn_arrow_load(array->buffers[1], width, at + 1) - start};
}

/* Sets the vector's offsets, and gives the rows of the items. */
static tn_status select_items(const tn_arrow_field *field, const struct ArrowArray *array,
                              tn_arrow_rows rows, tn_arena *arena, tn_vector *vector,
                              tn_arrow_rows *items) {
    const uint64_t length = (uint64_t)array->children[0]->length;
    uint32_t *offsets;
    TN_NEW(offsets, arena, rows.count + 1);
    vector->offsets = offsets;
    *items = (tn_arrow_rows){0};
    bool are_adjacent = true;
    for (size_t i = 0; i < rows.count; i++) {
        const item_range range = tn_is_valid(vector->validity, i)
                                     ? items_of(field, array, tn_arrow_row(rows, i))
                                     : (item_range){0};
        if (range.start > length || range.size > length - range.start)
            return tn_arrow_malformed(arena->cx, field, "the offsets of a list are out of range");
        if (range.size && !items->count)
            items->first = range.start;
        are_adjacent &= !range.size || range.start == items->first + items->count;
        if ((items->count += range.size) > UINT32_MAX)
            return tn_arrow_fail(arena->cx, field, "has lists of more than %u items", UINT32_MAX);
        offsets[i + 1] = (uint32_t)items->count;
    }
    if (are_adjacent)
        return TN_OK;
    int64_t *at;
    TN_TRY(list_rows(items->count, arena, items, &at));
    for (size_t i = 0; i < rows.count; i++) {
        if (offsets[i] == offsets[i + 1])
            continue;
        int64_t next = (int64_t)items_of(field, array, tn_arrow_row(rows, i)).start;
        for (size_t item = offsets[i]; item < offsets[i + 1]; item++)
            at[item] = next++;
    }
    return TN_OK;
}

static tn_status import_list(const tn_arrow_field *field, const struct ArrowArray *array,
                             tn_arrow_rows rows, tn_arena *arena, tn_vector *vector) {
    tn_arrow_rows items;
    TN_TRY(select_items(field, array, rows, arena, vector, &items));
    TN_NEW(vector->children, arena, 1);
    TN_TRY(import(field->children, array->children[0], items, arena, vector->children));
    if (field->type.kind != TN_MAP)
        return TN_OK;
    vector->children = vector->children->children;
    for (size_t i = 0; i < items.count; i++)
        if (tn_vector_is_null(&vector->children[TN_MAP_KEYS], i))
            return tn_arrow_malformed(arena->cx, field, "a key of a map is NULL");
    return TN_OK;
}

/* A small dictionary of text stays one. Any other is looked up. */
static tn_status import_dictionary(const tn_arrow_field *field, const struct ArrowArray *array,
                                   tn_arrow_rows rows, tn_arena *arena, tn_vector *vector) {
    const size_t length = (size_t)array->dictionary->length;
    uint64_t *validity = vector->validity;
    tn_arrow_rows entries;
    int64_t *at;
    TN_TRY(list_rows(rows.count, arena, &entries, &at));
    for (size_t i = 0; i < rows.count; i++) {
        at[i] = -1;
        if (!tn_is_valid(validity, i))
            continue;
        const size_t row = (size_t)(array->offset + tn_arrow_row(rows, i));
        at[i] = field->is_unsigned
                    ? (int64_t)tn_arrow_load_unsigned(array->buffers[1], field->width, row)
                    : tn_arrow_load(array->buffers[1], field->width, row);
        if ((uint64_t)at[i] >= length)
            return tn_arrow_malformed(arena->cx, field, "an index is outside its dictionary");
    }
    const tn_arrow_layout layout = field->children->layout;
    if (!length || length > rows.count / 2 ||
        (layout != TN_ARROW_BYTES && layout != TN_ARROW_BYTES_VIEW))
        return import(field->children, array->dictionary, entries, arena, vector);

    tn_vector *all;
    tn_index *indices;
    TN_NEW(all, arena, 1);
    TN_NEW(indices, arena, rows.count);
    TN_TRY(
        import(field->children, array->dictionary, (tn_arrow_rows){.count = length}, arena, all));
    for (size_t i = 0; i < rows.count; i++)
        indices[i] = at[i] < 0 ? 0 : (tn_index)at[i];
    *vector = tn_vector_dictionary(all, 0, indices, rows.count);
    vector->validity = validity;
    return TN_OK;
}

static int64_t run_end(const tn_arrow_field *field, const struct ArrowArray *array, int64_t run) {
    const struct ArrowArray *ends = array->children[0];
    return tn_arrow_load(ends->buffers[1], field->children->width, (size_t)(ends->offset + run));
}

/* The first run that ends after `row`, or the number of runs. */
static int64_t find_run(const tn_arrow_field *field, const struct ArrowArray *array, int64_t row) {
    int64_t low = 0, high = array->children[0]->length;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (run_end(field, array, middle) > row)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static tn_status import_runs(const tn_arrow_field *field, const struct ArrowArray *array,
                             tn_arrow_rows rows, tn_arena *arena, tn_vector *vector) {
    tn_arrow_rows values;
    int64_t *at, run = 0, start = 0, end = 0;
    TN_TRY(list_rows(rows.count, arena, &values, &at));
    for (size_t i = 0; i < rows.count; i++) {
        if ((at[i] = tn_arrow_row(rows, i)) < 0)
            continue;
        const int64_t row = array->offset + at[i];
        if (row < start || row >= end) {
            if ((run = find_run(field, array, row)) == array->children[0]->length)
                return tn_arrow_malformed(arena->cx, field, "its runs end before its rows do");
            start = row;
            end = run_end(field, array, run);
        }
        at[i] = run;
    }
    return import(&field->children[1], array->children[1], values, arena, vector);
}

static tn_status import(const tn_arrow_field *field, const struct ArrowArray *array,
                        tn_arrow_rows rows, tn_arena *arena, tn_vector *vector) {
    if (field->layout == TN_ARROW_NULL) {
        *vector = tn_vector_constant(field->type, (tn_value){0}, rows.count);
        return TN_OK;
    }
    if (field->layout == TN_ARROW_RUNS)
        return import_runs(field, array, rows, arena, vector);
    *vector = (tn_vector){.type = field->type, .encoding = TN_FLAT, .count = rows.count};
    TN_TRY(read_validity(array, rows, arena, &vector->validity));
    switch (field->layout) {
    case TN_ARROW_DICTIONARY: return import_dictionary(field, array, rows, arena, vector);
    case TN_ARROW_STRUCT: return import_struct(field, array, rows, arena, vector);
    case TN_ARROW_FIXED_LIST:
    case TN_ARROW_LIST:
    case TN_ARROW_LIST_VIEW: return import_list(field, array, rows, arena, vector);
    case TN_ARROW_FIXED_BYTES:
    case TN_ARROW_BYTES:
    case TN_ARROW_BYTES_VIEW: return tn_arrow_import_bytes(field, array, rows, arena, vector);
    default: return tn_arrow_import_numbers(field, array, rows, arena, vector);
    }
}

tn_status tn_arrow_column_import(const tn_arrow_columns *columns, const struct ArrowArray *batch,
                                 size_t column, size_t first, size_t count, tn_arena *arena,
                                 tn_vector *vector) {
    tn_arrow_rows rows = {first, count, NULL};
    uint64_t *validity;
    TN_TRY(tn_arrow_column_check(arena->cx, columns, column));
    TN_TRY(read_validity(batch, rows, arena, &validity));
    TN_TRY(rows_of_fields(batch, rows, validity, arena, &rows));
    return import(&columns->record->children[column], batch->children[column], rows, arena, vector);
}
