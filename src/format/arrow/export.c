/* From vectors to the buffers of Arrow's arrays. The buffers are on the budget and are used again
 * for each record batch, so they stay in the cache. */
#include "data/interval.h"
#include "data/print.h"
#include "format/arrow/export_types.h"
#include "format/columnar/coerce.h"

enum { VALIDITY, VALUES, HEAP };

struct tn_arrow_builder {
    tn_export_column record;
    tn_arena *scratch;
};

static bool has_offsets(const tn_export_column *column) {
    return column->form.layout == TN_EXPORT_LIST ||
           (column->form.layout == TN_EXPORT_BYTES && !column->form.width);
}

static void clear(tn_export_column *column) {
    column->rows = column->nulls = 0;
    for (size_t b = 0; b < column->buffer_count; b++)
        column->buffers[b].size = 0;
    if (has_offsets(column))
        tn_buffer_append(&column->buffers[VALUES], &(int32_t){0}, sizeof(int32_t));
    for (size_t i = 0; i < column->child_count; i++)
        clear(&column->children[i]);
}

static tn_status init(tn_export_column *column, tn_arena *arena, const char *name, tn_type type) {
    *column = (tn_export_column){tn_export_form_of(type), .name = name};
    const tn_export_layout layout = column->form.layout;
    column->buffer_count = layout == TN_EXPORT_NULL ? 0
                           : layout == TN_EXPORT_STRUCT
                               ? 1
                               : 2 + (layout == TN_EXPORT_BYTES && has_offsets(column));
    for (size_t b = 0; b < column->buffer_count; b++)
        TN_TRY(tn_buffer_init_in(&column->buffers[b], arena));
    column->child_count = layout == TN_EXPORT_STRUCT ? type.field_count : layout == TN_EXPORT_LIST;
    TN_NEW(column->children, arena, column->child_count);
    for (size_t i = 0; i < column->child_count && i < type.field_count; i++)
        TN_TRY(init(&column->children[i], arena, name,
                    type.kind == TN_MAP ? tn_map_entry_type(type) : type.fields[i].type));
    return TN_OK;
}

tn_status tn_arrow_builder_new(tn_arena *arena, const tn_schema *schema,
                               tn_arrow_builder **builder) {
    TN_NEW(*builder, arena, 1);
    tn_export_column *record = &(*builder)->record;
    TN_TRY(init(record, arena, "", (tn_type){.kind = TN_STRUCT}));
    TN_NEW(record->children, arena, record->child_count = schema->count);
    for (size_t c = 0; c < schema->count; c++)
        TN_TRY(init(&record->children[c], arena, schema->columns[c].name, schema->columns[c].type));
    clear(record);
    (*builder)->scratch = tn_arena_child(arena);
    return tn_check(arena->cx);
}

/* Adds `size` bytes for the caller to fill, or gives NULL. */
static void *extend(tn_buffer *buffer, size_t size) {
    char *room = tn_buffer_room(buffer, size);
    buffer->size += room ? size : 0;
    return room;
}

/* Appends `count` bits to a bitmap of `held`. If `bits` is NULL, they are all set. */
static tn_status append_bits(tn_buffer *bitmap, size_t held, const uint64_t *bits, size_t count) {
    if (!tn_buffer_room(bitmap, count / 8 + 3 * sizeof *bits))
        return TN_FAILED;
    uint64_t *to = (uint64_t *)bitmap->data + held / 64;
    const size_t shift = held % 64;
    uint64_t carry = shift ? *to : 0;
    for (size_t done = 0; done < count; done += 64) {
        uint64_t word = bits ? bits[done / 64] : UINT64_MAX;
        if (count - done < 64)
            word &= (UINT64_C(1) << (count - done)) - 1;
        *to++ = carry | word << shift;
        carry = shift ? word >> (64 - shift) : 0;
    }
    *to = carry;
    bitmap->size = (held + count + 7) / 8;
    return TN_OK;
}

static tn_status append_validity(tn_export_column *column, const uint64_t *validity, size_t count,
                                 size_t nulls) {
    tn_buffer *bitmap = &column->buffers[VALIDITY];
    if (nulls && !column->nulls)
        TN_TRY(append_bits(bitmap, 0, NULL, column->rows));
    column->nulls += nulls;
    return column->nulls ? append_bits(bitmap, column->rows, validity, count) : TN_OK;
}

static tn_status refuse_row(const tn_export_column *column, const tn_vector *vector, size_t row,
                            tn_arena *scratch) {
    tn_value value;
    TN_TRY(tn_vector_value(vector, row, scratch, &value));
    return tn_fail(scratch->cx,
                   "column %s has the value %s, which its type in Arrow, %s, cannot hold; CAST the "
                   "column to a type that does",
                   tn_show(tn_bytes_of(column->name)).text, tn_value_show(&value).text,
                   tn_type_name(column->form.type).text);
}

static tn_status append_booleans(tn_export_column *column, const tn_vector *vector,
                                 tn_arena *scratch) {
    uint64_t *bits;
    TN_NEW(bits, scratch, tn_bitmap_words(vector->count));
    for (size_t i = 0; i < vector->count; i++)
        bits[i / 64] |= (uint64_t)(vector->booleans[i] & 1) << i % 64;
    return append_bits(&column->buffers[VALUES], column->rows, bits, vector->count);
}

static void find_range(const tn_export_form *form, tn_int128 *least, tn_int128 *most) {
    const bool is_unsigned = form->type.subtype >= TN_UINT8 && form->type.subtype <= TN_UINT64;
    if (form->width == sizeof(tn_int128)) {
        *most = tn_power_of_ten(form->type.precision) - 1;
        *least = -*most;
        return;
    }
    *most = ((tn_int128)1 << (8 * form->width - !is_unsigned)) - 1;
    *least = is_unsigned ? 0 : -*most - 1;
    if (form->type.kind == TN_TIME) /* Arrow has no 24:00:00 */
        *most = 86400 * tn_power_of_ten(form->type.scale) - 1;
}

/* A quick test of all the rows, NULLs included. */
static bool are_within(const tn_vector *vector, tn_int128 least, tn_int128 most) {
    if (vector->is_wide)
        return false;
    const int64_t low = least < INT64_MIN ? INT64_MIN : (int64_t)least;
    const uint64_t span = (uint64_t)(most > INT64_MAX ? INT64_MAX : most) - (uint64_t)low;
    bool is_outside = false;
    for (size_t i = 0; span != UINT64_MAX && i < vector->count; i++)
        is_outside |= (uint64_t)vector->integers[i] - (uint64_t)low > span;
    return !is_outside;
}

#define NARROW(type, from)                                                                         \
    for (size_t i = 0, count = vector->count; i < count; i++)                                      \
    ((type *)to)[i] = (type)(from)[i]

static tn_status append_integers(tn_export_column *column, const tn_vector *vector,
                                 tn_arena *scratch) {
    const size_t width = column->form.width;
    const int64_t *integers = vector->integers;
    char *to = extend(&column->buffers[VALUES], vector->count * width);
    if (!to)
        return TN_FAILED;
    tn_int128 least, most;
    find_range(&column->form, &least, &most);
    if (!are_within(vector, least, most)) {
        for (size_t i = 0; i < vector->count; i++) {
            const tn_int128 value = !tn_is_valid(vector->validity, i) ? 0
                                    : vector->is_wide                 ? vector->wides[i]
                                                                      : integers[i];
            if (value < least || value > most)
                return refuse_row(column, vector, i, scratch);
            memcpy(to + i * width, &value, width);
        }
        return TN_OK;
    }
    switch (width) {
    case 1: NARROW(int8_t, integers); break;
    case 2: NARROW(int16_t, integers); break;
    case 4: NARROW(int32_t, integers); break;
    case 8: memcpy(to, integers, vector->count * width); break;
    default: NARROW(tn_wide, integers);
    }
    return TN_OK;
}

static tn_status append_reals(tn_export_column *column, const tn_vector *vector) {
    void *to = extend(&column->buffers[VALUES], vector->count * column->form.width);
    if (!to)
        return TN_FAILED;
    if (column->form.width == sizeof(double))
        memcpy(to, vector->reals, vector->count * sizeof(double));
    else
        NARROW(float, vector->reals);
    return TN_OK;
}

static tn_status append_intervals(tn_export_column *column, const tn_vector *vector,
                                  tn_arena *scratch) {
    const size_t width = column->form.width;
    const tn_value *lengths, *months;
    TN_TRY(tn_vector_cells(&vector->children[0], NULL, vector->count, scratch, &lengths));
    TN_TRY(tn_vector_cells(&vector->children[1], NULL, vector->count, scratch, &months));
    char *to = extend(&column->buffers[VALUES], vector->count * width);
    if (!to)
        return TN_FAILED;
    for (size_t i = 0; i < vector->count; i++, to += width) {
        if (width == sizeof(int64_t) && months[i].integer)
            return tn_fail(scratch->cx,
                           "column %s has an interval of months, which a duration cannot hold; "
                           "CAST it AS VARCHAR",
                           tn_show(tn_bytes_of(column->name)).text);
        if (lengths[i].kind > TN_INTEGER || months[i].kind > TN_INTEGER ||
            !tn_export_interval((tn_interval){lengths[i].integer, months[i].integer}, width, to))
            return refuse_row(column, vector, i, scratch);
    }
    return TN_OK;
}

typedef struct {
    size_t bytes;
    uint32_t kinds; /* a bit for each that occurs */
} cell_census;

static cell_census count_cells(const tn_value *cells, size_t count) {
    cell_census census = {0};
    for (size_t i = 0; i < count; i++) {
        census.bytes += cells[i].size;
        census.kinds |= 1U << cells[i].kind;
    }
    return census;
}

static tn_status append_cell_validity(tn_export_column *column, const tn_vector *vector,
                                      bool has_nulls, tn_arena *scratch) {
    uint64_t *validity = NULL;
    size_t nulls = 0;
    if (has_nulls)
        TN_NEW(validity, scratch, tn_bitmap_words(vector->count));
    for (size_t i = 0; has_nulls && i < vector->count; i++) {
        const bool is_valid = vector->cells[i].kind != TN_NULL;
        validity[i / 64] |= (uint64_t)is_valid << i % 64;
        nulls += !is_valid;
    }
    return append_validity(column, validity, vector->count, nulls);
}

static tn_status append_fixed(tn_export_column *column, const tn_vector *vector,
                              tn_arena *scratch) {
    const size_t width = column->form.width;
    char *to = extend(&column->buffers[VALUES], vector->count * width);
    if (!to)
        return TN_FAILED;
    for (size_t i = 0; i < vector->count; i++, to += width) {
        const tn_value *cell = &vector->cells[i];
        if (cell->kind == TN_NULL)
            memset(to, 0, width);
        else if (cell->size == width)
            memcpy(to, cell->data, width);
        else
            return refuse_row(column, vector, i, scratch);
    }
    return TN_OK;
}

static tn_status check_offset(const tn_export_column *column, size_t offset, tn_context *cx) {
    return offset <= INT32_MAX
               ? TN_OK
               : tn_fail(cx, "column %s has more than 2 GiB, or 2^31 items, in one record batch",
                         tn_show(tn_bytes_of(column->name)).text);
}

static tn_status append_bytes(tn_export_column *column, tn_vector vector, tn_arena *scratch) {
    const tn_value *cells;
    const size_t count = vector.count;
    TN_TRY(tn_vector_cells(&vector, NULL, count, scratch, &cells));
    vector = tn_vector_of_cells(cells, count);
    cell_census census = count_cells(cells, count);
    if (census.kinds & ~tn_stored_kinds(column->form.type)) {
        TN_TRY(tn_coerce_to_bytes(column->form.type, &vector, scratch));
        census = count_cells(cells = vector.cells, count);
    }
    TN_TRY(append_cell_validity(column, &vector, census.kinds >> TN_NULL & 1, scratch));
    if (column->form.width)
        return append_fixed(column, &vector, scratch);

    tn_buffer *heap = &column->buffers[HEAP];
    TN_TRY(check_offset(column, heap->size + census.bytes, scratch->cx));
    int32_t *offsets = extend(&column->buffers[VALUES], count * sizeof *offsets);
    char *to = extend(heap, census.bytes);
    if (!offsets || !to)
        return TN_FAILED;
    const char *start = heap->data;
    for (size_t i = 0; i < count; i++) {
        if (cells[i].size)
            to = tn_copy_padded(to, cells[i].data, cells[i].size);
        offsets[i] = (int32_t)(to - start);
    }
    return TN_OK;
}

static tn_status append(tn_export_column *column, tn_vector vector, tn_arena *scratch);

static tn_status append_lists(tn_export_column *column, const tn_vector *vector,
                              tn_arena *scratch) {
    tn_export_column *child = column->children;
    const size_t first = vector->offsets[0], count = vector->offsets[vector->count] - first;
    TN_TRY(check_offset(column, child->rows + count, scratch->cx));
    int32_t *offsets = extend(&column->buffers[VALUES], vector->count * sizeof *offsets);
    if (!offsets)
        return TN_FAILED;
    for (size_t i = 0; i < vector->count; i++)
        offsets[i] = (int32_t)(child->rows + vector->offsets[i + 1] - first);
    if (!count)
        return TN_OK;
    const bool is_map = column->form.type.kind == TN_MAP;
    tn_vector items = *vector->children;
    if (is_map)
        items = (tn_vector){child->form.type, TN_FLAT, .count = items.count,
                            .children = vector->children};
    TN_TRY(tn_vector_slice(&items, first, count, scratch, &items));
    TN_TRY(append(child, items, scratch));
    return is_map && child->children[TN_MAP_KEYS].nulls
               ? tn_fail(scratch->cx, "column %s has a map with a NULL key, which Arrow forbids",
                         tn_show(tn_bytes_of(column->name)).text)
               : TN_OK;
}

static tn_status append_flat(tn_export_column *column, tn_vector vector, tn_arena *scratch) {
    TN_TRY(tn_coerce_to_flat(column->form.type, &vector, scratch));
    if (vector.encoding != TN_FLAT)
        return tn_coerce_refuse(column->name, column->form.type, &vector, scratch);
    TN_TRY(append_validity(column, vector.validity, vector.count, tn_flat_null_count(&vector)));
    switch (column->form.layout) {
    case TN_EXPORT_BOOLEAN: return append_booleans(column, &vector, scratch);
    case TN_EXPORT_INTEGER: return append_integers(column, &vector, scratch);
    case TN_EXPORT_REAL: return append_reals(column, &vector);
    case TN_EXPORT_INTERVAL: return append_intervals(column, &vector, scratch);
    case TN_EXPORT_LIST: return append_lists(column, &vector, scratch);
    default:
        for (size_t i = 0; i < column->child_count; i++)
            TN_TRY(append(&column->children[i], vector.children[i], scratch));
        return TN_OK;
    }
}

static tn_status append_nulls(tn_export_column *column, const tn_vector *vector,
                              tn_arena *scratch) {
    for (size_t i = 0; i < vector->count; i++) {
        if (tn_vector_is_null(vector, i))
            continue;
        tn_value value;
        TN_TRY(tn_vector_value(vector, i, scratch, &value));
        return value.kind == TN_FAULT ? tn_raise(scratch->cx, &value)
                                      : refuse_row(column, vector, i, scratch);
    }
    column->nulls += vector->count;
    return TN_OK;
}

static tn_status append(tn_export_column *column, tn_vector vector, tn_arena *scratch) {
    const tn_export_layout layout = column->form.layout;
    TN_TRY(layout == TN_EXPORT_NULL    ? append_nulls(column, &vector, scratch)
           : layout == TN_EXPORT_BYTES ? append_bytes(column, vector, scratch)
                                       : append_flat(column, vector, scratch));
    column->rows += vector.count;
    return TN_OK;
}

tn_status tn_arrow_builder_add(tn_arrow_builder *builder, const tn_batch *batch) {
    tn_export_column *record = &builder->record;
    for (size_t c = 0; batch->rows && c < record->child_count; c++) {
        tn_vector vector = batch->columns[c];
        tn_arena_reset(builder->scratch);
        if (batch->selection)
            TN_TRY(tn_vector_gather(&vector, batch->selection, batch->rows, builder->scratch,
                                    &vector));
        vector.count = batch->rows;
        TN_TRY(append(&record->children[c], vector, builder->scratch));
    }
    record->rows += batch->rows;
    return TN_OK;
}

size_t tn_arrow_builder_rows(const tn_arrow_builder *builder) {
    return builder->record.rows;
}

static size_t count_bytes(const tn_export_column *column) {
    size_t bytes = 0;
    for (size_t b = 0; b < column->buffer_count; b++)
        bytes += column->buffers[b].size;
    for (size_t i = 0; i < column->child_count; i++)
        bytes += count_bytes(&column->children[i]);
    return bytes;
}

size_t tn_arrow_builder_bytes(const tn_arrow_builder *builder) {
    return count_bytes(&builder->record);
}

tn_status tn_arrow_builder_finish(tn_arrow_builder *builder, struct ArrowArray *to) {
    TN_TRY(tn_export_array(builder->scratch->cx, &builder->record, to));
    clear(&builder->record);
    return TN_OK;
}
