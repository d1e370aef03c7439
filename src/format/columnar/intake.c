#include "format/columnar/intake.h"

#include "data/calendar.h"
#include "format/columnar/coerce.h"

enum { MOST_REMEMBERED = 1 << 16 };

/* There is one for each column of the table, at any depth. */
struct tn_intake {
    tn_vector vector; /* flat; for bytes, it has cells or is a dictionary of cells */
    size_t nulls, heap_size;
    /* For each entry of the dictionary `identity`, one more than its offset in the heap, or 0. */
    tn_buffer offsets;
    uint64_t identity;
    size_t most_entries;
    tn_intake *children;
};

static tn_status init(tn_intake *self, tn_arena *arena, tn_type type, size_t memory) {
    self->most_entries = tn_min(memory / sizeof(uint32_t), MOST_REMEMBERED);
    if (!type.field_count)
        return tn_buffer_init_in(&self->offsets, arena);
    TN_NEW(self->children, arena, type.field_count);
    for (size_t i = 0; i < type.field_count; i++)
        TN_TRY(init(&self->children[i], arena, type.fields[i].type, memory / type.field_count));
    return TN_OK;
}

tn_status tn_intake_new(tn_arena *arena, tn_type row_type, size_t memory, tn_intake **intake) {
    TN_NEW(*intake, arena, 1);
    return init(*intake, arena, row_type, memory);
}

/* ---- Preparing ---- */

/* Gives a bit for each kind that occurs. */
static inline uint32_t measure_cells(tn_intake *self, const tn_value *cells,
                                     const tn_index *indices, const uint64_t *validity) {
    size_t size = 0, values = 0;
    uint32_t kinds = 0;
    for (size_t i = 0; i < self->vector.count; i++) {
        const tn_value *cell = &cells[tn_selected(indices, i)];
        bool is_value = cell->kind != TN_NULL && tn_is_valid(validity, i);
        kinds |= 1U << cell->kind;
        values += is_value;
        size += cell->size;
    }
    self->nulls = self->vector.count - values;
    self->heap_size = size + values * sizeof(uint32_t);
    return kinds;
}

static tn_status prepare_bytes(tn_intake *self, const tn_column_buffer *column, tn_arena *scratch) {
    tn_vector *vector = &self->vector;
    const uint32_t others = ~tn_stored_kinds(column->type);
    if (vector->encoding == TN_DICTIONARY && vector->identity &&
        vector->entries->count <= self->most_entries && tn_vector_has_cells(vector->entries) &&
        !(measure_cells(self, vector->entries->cells, vector->indices, vector->validity) & others))
        return TN_OK;
    const tn_value *cells;
    TN_TRY(tn_vector_cells(vector, NULL, vector->count, scratch, &cells));
    *vector = tn_vector_of_cells(cells, vector->count);
    if (measure_cells(self, cells, NULL, NULL) & others) {
        TN_TRY(tn_coerce_to_bytes(column->type, vector, scratch));
        measure_cells(self, vector->cells, NULL, NULL);
    }
    return TN_OK;
}

/* Leaves the cells as they are unless all are timestamps or NULL. */
static tn_status flatten_as_wide_timestamps(tn_vector *vector, tn_type type, tn_arena *scratch) {
    tn_vector wide;
    TN_TRY(tn_vector_init_wide(&wide, scratch, type, vector->count));
    TN_TRY(tn_vector_own_validity(&wide, scratch));
    for (size_t i = 0; i < vector->count; i++) {
        const tn_value *cell = &vector->cells[i];
        if (cell->kind == TN_NULL)
            tn_bit_clear(wide.validity, i);
        else if (cell->kind != type.kind)
            return TN_OK;
        wide.wides[i] = cell->integer * tn_power_of_ten(TN_NANOSECONDS - cell->scale);
    }
    *vector = wide;
    return TN_OK;
}

/* Makes a flat vector of integers as wide as the column's storage. */
static tn_status match_width(const tn_column_buffer *column, tn_vector *vector, tn_arena *scratch) {
    const bool is_wide = column->storage == TN_STORE_WIDE;
    if (vector->is_wide == is_wide)
        return TN_OK;
    const tn_vector from = *vector;
    vector->is_wide = is_wide;
    if (!(vector->data = tn_arena_alloc(scratch, from.count * tn_storage_width(column->storage))))
        return TN_FAILED;
    for (size_t i = 0; i < from.count; i++) {
        if (is_wide) {
            vector->wides[i] = from.integers[i];
            continue;
        }
        vector->integers[i] = (int64_t)from.wides[i];
        if (vector->integers[i] != from.wides[i] && tn_is_valid(from.validity, i))
            return tn_fail(scratch->cx,
                           "column %s has a value that is too large for its type, %s; cast it to "
                           "DECIMAL(38,%d)",
                           tn_show(tn_bytes_of(column->name)).text, tn_type_name(column->type).text,
                           column->type.scale);
    }
    return TN_OK;
}

static tn_status prepare(tn_intake *self, const tn_column_buffer *column, tn_arena *scratch,
                         size_t *bytes);

static tn_status prepare_children(tn_intake *self, const tn_column_buffer *column,
                                  tn_arena *scratch, size_t *bytes) {
    const tn_vector *vector = &self->vector;
    size_t first = 0, count = vector->count;
    tn_index *present = NULL;
    if (column->storage == TN_STORE_LIST) {
        first = vector->offsets[0];
        count = vector->offsets[vector->count] - first;
    } else if (self->nulls) {
        TN_NEW(present, scratch, vector->count + 1);
        count = 0;
        for (size_t i = 0; i < vector->count; i++) {
            present[count] = (tn_index)i;
            count += tn_bit(vector->validity, i);
        }
    }
    for (size_t i = 0; i < column->type.field_count; i++) {
        tn_vector *child = &self->children[i].vector;
        *child = (tn_vector){0};
        if (count)
            TN_TRY(present ? tn_vector_gather(&vector->children[i], present, count, scratch, child)
                           : tn_vector_slice(&vector->children[i], first, count, scratch, child));
        TN_TRY(prepare(&self->children[i], &column->children[i], scratch, bytes));
    }
    return TN_OK;
}

static tn_status prepare(tn_intake *self, const tn_column_buffer *column, tn_arena *scratch,
                         size_t *bytes) {
    tn_vector *vector = &self->vector;
    if (!vector->count)
        return TN_OK;
    /* Even a slot that stores less needs as much for its level or code when it is encoded. */
    *bytes += vector->count * tn_max(tn_storage_width(column->storage), sizeof(uint32_t));
    if (column->storage == TN_STORE_BYTES) {
        TN_TRY(prepare_bytes(self, column, scratch));
        *bytes += self->heap_size;
        return TN_OK;
    }
    TN_TRY(tn_coerce_to_flat(column->type, vector, scratch));
    if (vector->encoding != TN_FLAT && tn_is_wide_timestamp(column->type))
        TN_TRY(flatten_as_wide_timestamps(vector, column->type, scratch));
    if (vector->encoding != TN_FLAT)
        return tn_coerce_refuse(column->name, column->type, vector, scratch);
    self->nulls = tn_flat_null_count(vector);
    if (tn_kind_has_fields(column->type.kind))
        return prepare_children(self, column, scratch, bytes);
    return tn_layout_of(column->type) == TN_LAYOUT_INTEGER ? match_width(column, vector, scratch)
                                                           : TN_OK;
}

tn_status tn_intake_prepare(tn_intake *intake, const tn_column_buffer *table,
                            const tn_vector *columns, tn_arena *scratch, size_t *bytes) {
    *bytes = 0;
    if (!table->type.field_count)
        return tn_fail(scratch->cx, "the result has rows but no columns to store them in; select "
                                    "a column, or write JSON");
    intake->vector.count = columns[0].count;
    for (size_t i = 0; i < table->type.field_count; i++) {
        intake->children[i].vector = columns[i];
        TN_TRY(prepare(&intake->children[i], &table->children[i], scratch, bytes));
    }
    return TN_OK;
}

/* ---- Copying. `validity` is NULL unless the prepared rows have NULLs. ---- */

static inline char *put_in_heap(char *to, const tn_value *cell) {
    memcpy(to, &cell->size, sizeof cell->size);
    return tn_copy_padded(to + sizeof cell->size, cell->data, cell->size);
}

static inline char *copy_cells(const tn_vector *vector, const char *heap, char *to,
                               uint32_t *offsets, uint8_t *validity) {
    const tn_value *cells = vector->cells;
    for (size_t i = 0, count = vector->count; i < count; i++) {
        const tn_value cell = cells[i];
        if (validity && !(validity[i] = cell.kind != TN_NULL))
            continue;
        *offsets++ = (uint32_t)(to - heap);
        to = put_in_heap(to, &cell);
    }
    return to;
}

/* Each entry goes in the heap once, when it is first used. */
static inline char *copy_entries(const tn_intake *self, const char *heap, char *to,
                                 uint32_t *offsets, uint8_t *validity) {
    const tn_vector vector = self->vector;
    const tn_value *cells = vector.entries->cells;
    uint32_t *known = (uint32_t *)self->offsets.data;
    for (size_t i = 0; i < vector.count; i++) {
        tn_index entry = vector.indices[i];
        if (validity &&
            !(validity[i] = tn_is_valid(vector.validity, i) && cells[entry].kind != TN_NULL))
            continue;
        if (TN_UNLIKELY(!known[entry])) {
            known[entry] = (uint32_t)(to - heap) + 1;
            to = put_in_heap(to, &cells[entry]);
        }
        *offsets++ = known[entry] - 1;
    }
    return to;
}

static tn_status copy_bytes(tn_intake *self, tn_column_buffer *column, uint32_t *offsets,
                            uint8_t *validity) {
    const tn_vector *vector = &self->vector;
    char *to = tn_buffer_room(&column->heap, self->heap_size);
    if (!to)
        return TN_FAILED;
    const char *heap = column->heap.data;
    if (vector->encoding != TN_DICTIONARY) {
        to = validity ? copy_cells(vector, heap, to, offsets, validity)
                      : copy_cells(vector, heap, to, offsets, NULL);
    } else {
        /* A column that shares no bytes has been emptied since the offsets were noted. */
        if (self->identity != vector->identity || !column->shares_bytes) {
            size_t size = vector->entries->count * sizeof *offsets;
            if (!tn_buffer_room(&self->offsets, size))
                return TN_FAILED;
            memset(self->offsets.data, 0, size);
            self->identity = vector->identity;
            column->shares_bytes = true;
        }
        to = validity ? copy_entries(self, heap, to, offsets, validity)
                      : copy_entries(self, heap, to, offsets, NULL);
    }
    column->heap.size = (size_t)(to - heap);
    return TN_OK;
}

/* Every value is stored, and those of NULLs are overwritten by the next. */
static inline void copy_present(const tn_vector *vector, size_t width, const uint8_t *validity,
                                char *to) {
    const char *from = vector->data;
    for (size_t i = 0, count = vector->count; i < count; i++) {
        memcpy(to, from + i * width, width);
        to += validity[i] * width;
    }
}

static void copy_lengths(const tn_vector *vector, const uint8_t *validity, uint32_t *lengths) {
    for (size_t i = 0; i < vector->count; i++) {
        *lengths = vector->offsets[i + 1] - vector->offsets[i];
        lengths += !validity || validity[i];
    }
}

static tn_status copy(tn_intake *self, tn_column_buffer *column) {
    const tn_vector *vector = &self->vector;
    if (!vector->count)
        return TN_OK;
    const size_t width = tn_storage_width(column->storage);
    const size_t size = (vector->count - self->nulls) * width;
    uint8_t *validity;
    TN_TRY(tn_column_buffer_extend(column, vector->count, self->nulls, &validity));
    char *to = tn_buffer_room(&column->values, size);
    if (!to)
        return TN_FAILED;
    column->values.size += size;
    if (column->storage == TN_STORE_BYTES)
        return copy_bytes(self, column, (uint32_t *)to, validity);
    for (size_t i = 0; validity && i < vector->count; i++)
        validity[i] = tn_bit(vector->validity, i);
    if (column->storage == TN_STORE_LIST)
        copy_lengths(vector, validity, (uint32_t *)to);
    else if (width && !validity)
        memcpy(to, vector->data, size);
    else if (width == sizeof(int64_t))
        copy_present(vector, sizeof(int64_t), validity, to);
    else if (width)
        copy_present(vector, width, validity, to);
    for (size_t i = 0; i < column->type.field_count; i++)
        TN_TRY(copy(&self->children[i], &column->children[i]));
    return TN_OK;
}

tn_status tn_intake_copy(tn_intake *intake, tn_column_buffer *table) {
    return copy(intake, table);
}
