/* From buffered columns to a record batch. A buffered column has no value for a NULL, and no slot
 * under a NULL struct. Arrow has a place for each, so the values are spread out. */
#include "format/ipc/encoder.h"

#include "base/bytes.h"
#include "format/arrow/export_types.h"
#include "format/ipc/flatbuffers.h"
#include "format/ipc/spec.h"

enum { PREFIX_SIZE = 8 };

typedef struct {
    tn_group_encoder base;
    const tn_columnar_codec *codec;
    tn_coder *coder; /* NULL if there is no compression */
    tn_arena *scratch;
    tn_buffer nodes, extents, plain, metadata;
    tn_buffer *body;
} batch_encoder;

/* The rows of an array. `valid` has a byte for each, or is NULL if all have values. */
typedef struct {
    size_t count;
    const uint8_t *valid;
} array_rows;

static inline bool has_value(array_rows rows, size_t row) {
    return !rows.valid || rows.valid[row];
}

size_t tn_ipc_begin_message(tn_buffer *out, int kind, uint64_t body_size) {
    tn_buffer_append(out, (const uint32_t[]){TN_IPC_CONTINUATION, 0}, PREFIX_SIZE);
    const size_t root = tn_flat_begin(out);
    return tn_flat_link(TN_FLAT_PUT_TABLE(out, root, TN_IPC_V5, kind, 0, (int64_t)body_size),
                        TN_IPC_HEADER);
}

tn_status tn_ipc_end_message(tn_buffer *out) {
    tn_flat_align(out, 0);
    TN_TRY(tn_check(out->cx));
    const uint32_t size = (uint32_t)(out->size - PREFIX_SIZE);
    memcpy(out->data + sizeof size, &size, sizeof size);
    return TN_OK;
}

/* ---- Buffers ---- */

/* Room for the next buffer's plain bytes, or NULL. */
static void *begin_buffer(batch_encoder *e, size_t size) {
    return tn_buffer_room(e->coder ? &e->plain : e->body, size);
}

static tn_status end_buffer(batch_encoder *e, size_t size) {
    tn_ipc_extent extent = {e->body->size, size};
    if (e->coder && size) {
        tn_buffer_append(e->body, &extent.size, sizeof extent.size);
        TN_TRY(tn_block_compress(e->coder, (tn_bytes){e->plain.data, size}, e->body));
        extent.size = e->body->size - extent.offset;
    } else {
        e->body->size += size;
    }
    tn_flat_align(e->body, 0);
    tn_buffer_append(&e->extents, &extent, sizeof extent);
    return tn_check(e->body->cx);
}

/* A bit for each row: its next byte of `values`, or 1 if that is NULL; and 0 where it has none. */
static tn_status put_bits(batch_encoder *e, array_rows rows, const uint8_t *values) {
    const size_t size = (rows.count + 7) / 8;
    uint8_t *bits = begin_buffer(e, size);
    if (!bits)
        return TN_FAILED;
    memset(bits, 0, size);
    for (size_t row = 0; row < rows.count; row++)
        bits[row / 8] |= (uint8_t)((has_value(rows, row) && (!values || *values++)) << row % 8);
    return end_buffer(e, size);
}

static tn_status put_node(batch_encoder *e, array_rows rows, size_t values) {
    tn_buffer_append(&e->nodes, &(tn_ipc_node){rows.count, rows.count - values},
                     sizeof(tn_ipc_node));
    return rows.valid ? put_bits(e, rows, NULL) : end_buffer(e, 0);
}

static tn_status does_not_fit(const tn_column_buffer *column) {
    return tn_fail(column->values.cx, "column %s has a value that Arrow's form of %s cannot hold",
                   tn_show(tn_bytes_of(column->name)).text, tn_type_name(column->type).text);
}

/* ---- Values ---- */

/* 64-bit values, which Arrow holds as they are. */
static void spread_words(const uint64_t *values, array_rows rows, uint64_t *out) {
    if (!rows.valid)
        memcpy(out, values, rows.count * sizeof *out);
    for (size_t row = 0; rows.valid && row < rows.count; row++)
        out[row] = rows.valid[row] ? *values++ : 0;
}

/* False if one does not fit. */
TN_ALWAYS_INLINE bool convert_integers(const tn_column_buffer *column, const tn_export_form *form,
                                       array_rows rows, size_t width, char *out) {
    const bool is_wide = column->storage == TN_STORE_WIDE;
    const bool is_unsigned = form->format[0] >= 'A' && form->format[0] <= 'Z';
    const int64_t factor = tn_powers_of_ten[form->type.scale - column->type.scale];
    const tn_int128 range = width < sizeof range ? (tn_int128)1 << 8 * width : 0;
    const tn_int128 least = is_unsigned ? 0 : -range / 2;
    const void *values = tn_column_values(column, 0);
    bool fits = true;
    for (size_t row = 0, next = 0; row < rows.count; row++) {
        tn_int128 value = !has_value(rows, row) ? 0
                          : is_wide             ? ((const tn_wide *)values)[next++]
                                                : ((const int64_t *)values)[next++];
        value *= factor;
        fits &= !range || (value >= least && value < least + range);
        memcpy(out + row * width, &value, width);
    }
    return fits;
}

static bool put_integers(const tn_column_buffer *column, const tn_export_form *form,
                         array_rows rows, char *out) {
    switch (form->width) {
    case 1: return convert_integers(column, form, rows, 1, out);
    case 2: return convert_integers(column, form, rows, 2, out);
    case 4: return convert_integers(column, form, rows, 4, out);
    case 8: return convert_integers(column, form, rows, 8, out);
    default: return convert_integers(column, form, rows, 16, out);
    }
}

static void put_floats(const double *values, array_rows rows, float *out) {
    for (size_t row = 0; row < rows.count; row++)
        out[row] = has_value(rows, row) ? (float)*values++ : 0;
}

static bool put_fixed_bytes(const tn_column_buffer *column, array_rows rows, size_t width,
                            char *out) {
    const uint32_t *places = tn_column_values(column, 0);
    memset(out, 0, rows.count * width);
    for (size_t row = 0; row < rows.count; row++) {
        if (!has_value(rows, row))
            continue;
        const tn_bytes value = tn_heap_bytes(column->heap.data, *places++);
        if (value.size != width)
            return false;
        memcpy(out + row * width, value.data, width);
    }
    return true;
}

static bool put_intervals(const tn_column_buffer *column, array_rows rows, size_t width,
                          char *out) {
    const tn_column_buffer *parts = column->children;
    const int64_t *lengths = tn_column_values(&parts[0], 0),
                  *months = tn_column_values(&parts[1], 0);
    bool fits = !parts[0].nulls && !parts[1].nulls;
    for (size_t row = 0; fits && row < rows.count; row++)
        fits = tn_export_interval(has_value(rows, row) ? (tn_interval){*lengths++, *months++}
                                                       : (tn_interval){0},
                                  width, out + row * width);
    return fits;
}

static tn_status put_fixed(batch_encoder *e, const tn_column_buffer *column,
                           const tn_export_form *form, array_rows rows) {
    const size_t size = rows.count * form->width;
    void *out = begin_buffer(e, size);
    if (!out)
        return TN_FAILED;
    bool fits = true;
    if (form->layout == TN_EXPORT_BYTES)
        fits = put_fixed_bytes(column, rows, form->width, out);
    else if (form->layout == TN_EXPORT_INTERVAL)
        fits = put_intervals(column, rows, form->width, out);
    else if (form->width == tn_storage_width(column->storage) && form->width == sizeof(uint64_t) &&
             form->type.scale == column->type.scale)
        spread_words(tn_column_values(column, 0), rows, out);
    else if (form->layout == TN_EXPORT_REAL)
        put_floats(tn_column_values(column, 0), rows, out);
    else
        fits = put_integers(column, form, rows, out);
    return fits ? end_buffer(e, size) : does_not_fit(column);
}

/* Of bytes or of lists. A row group is far too small to overflow them. */
static tn_status put_offsets(batch_encoder *e, const tn_column_buffer *column, array_rows rows,
                             size_t *total) {
    const uint32_t *values = tn_column_values(column, 0);
    const size_t size = (rows.count + 1) * sizeof(uint32_t);
    uint32_t *offsets = begin_buffer(e, size);
    if (!offsets)
        return TN_FAILED;
    size_t end = offsets[0] = 0;
    for (size_t row = 0; row < rows.count; row++) {
        if (has_value(rows, row))
            end += column->storage == TN_STORE_LIST
                       ? *values++
                       : tn_heap_bytes(column->heap.data, *values++).size;
        offsets[row + 1] = (uint32_t)end;
    }
    *total = end;
    return end_buffer(e, size);
}

static tn_status put_bytes(batch_encoder *e, const tn_column_buffer *column, array_rows rows) {
    size_t size;
    TN_TRY(put_offsets(e, column, rows, &size));
    char *out = begin_buffer(e, size);
    if (!out)
        return TN_FAILED;
    const uint32_t *places = tn_column_values(column, 0);
    for (size_t i = 0, count = tn_column_value_count(column); i < count; i++) {
        const tn_bytes value = tn_heap_bytes(column->heap.data, places[i]);
        out = tn_copy_padded(out, value.data, value.size);
    }
    return end_buffer(e, size);
}

/* The column has a slot for each of the parent's rows that has a value. */
static tn_status find_rows(batch_encoder *e, const tn_column_buffer *column, array_rows *rows) {
    const uint8_t *own = (const uint8_t *)column->validity.data;
    if (!column->nulls)
        return TN_OK;
    uint8_t *valid = NULL;
    if (rows->valid)
        TN_NEW(valid, e->scratch, rows->count);
    for (size_t row = 0; valid && row < rows->count; row++)
        valid[row] = rows->valid[row] && *own++;
    rows->valid = valid ? valid : own;
    return TN_OK;
}

static tn_status put_column(batch_encoder *e, const tn_column_buffer *column, array_rows rows) {
    const tn_export_form form = tn_export_form_of(column->type);
    if (form.layout == TN_EXPORT_NULL) {
        tn_buffer_append(&e->nodes, &(tn_ipc_node){rows.count, rows.count}, sizeof(tn_ipc_node));
        return TN_OK;
    }
    TN_TRY(find_rows(e, column, &rows));
    TN_TRY(put_node(e, rows, tn_column_value_count(column)));
    if (form.width)
        return put_fixed(e, column, &form, rows);
    if (form.layout == TN_EXPORT_BOOLEAN)
        return put_bits(e, rows, tn_column_values(column, 0));
    if (form.layout == TN_EXPORT_BYTES)
        return put_bytes(e, column, rows);
    if (form.layout == TN_EXPORT_LIST) {
        size_t items;
        TN_TRY(put_offsets(e, column, rows, &items));
        rows = (array_rows){.count = items};
    }
    if (column->type.kind == TN_MAP)
        TN_TRY(put_node(e, rows, rows.count));
    for (size_t i = 0; i < column->type.field_count; i++)
        TN_TRY(put_column(e, &column->children[i], rows));
    return TN_OK;
}

static void put_pairs(tn_buffer *out, size_t link, const tn_buffer *pairs) {
    tn_flat_begin_vector(out, link, pairs->size / sizeof(tn_ipc_node));
    tn_buffer_append(out, tn_buffer_view(pairs).data, pairs->size);
}

static tn_status encode(tn_group_encoder *base, const tn_column_buffer *table,
                        tn_row_group *group) {
    batch_encoder *e = TN_OWNER(base, batch_encoder, base);
    tn_buffer *out = &e->metadata;
    e->body = &group->data;
    e->nodes.size = e->extents.size = out->size = 0;
    for (size_t i = 0; i < table->type.field_count; i++) {
        TN_TRY(put_column(e, &table->children[i], (array_rows){.count = table->slots}));
        tn_arena_reset(e->scratch);
    }
    const size_t link = tn_ipc_begin_message(out, TN_IPC_BATCH, group->data.size);
    const size_t batch =
        TN_FLAT_PUT_TABLE(out, link, (int64_t)table->slots, 0, 0, e->coder ? 0 : TN_FLAT_ABSENT);
    put_pairs(out, tn_flat_link(batch, TN_IPC_NODES), &e->nodes);
    put_pairs(out, tn_flat_link(batch, TN_IPC_BUFFERS), &e->extents);
    if (e->coder)
        TN_FLAT_PUT_TABLE(out, tn_flat_link(batch, TN_IPC_COMPRESSION), e->codec->id);
    TN_TRY(tn_ipc_end_message(out));
    group->head = (tn_bytes){tn_arena_copy(&group->arena, tn_buffer_view(out)), out->size};
    return group->head.data ? TN_OK : TN_FAILED;
}

tn_status tn_ipc_encoder_open(tn_arena *arena, const tn_columnar_layout *layout,
                              tn_group_encoder **encoder) {
    batch_encoder *e;
    TN_NEW(e, arena, 1);
    *e = (batch_encoder){{encode}, layout->codec, .scratch = tn_arena_child(arena)};
    *encoder = &e->base;
    tn_buffer *const buffers[] = {&e->nodes, &e->extents, &e->plain, &e->metadata};
    for (size_t i = 0; i < TN_COUNT(buffers); i++)
        TN_TRY(tn_buffer_init_in(buffers[i], arena));
    if (layout->codec->compression != TN_UNCOMPRESSED)
        TN_TRY(tn_coder_new(arena, layout->codec->compression, &e->coder));
    return tn_check(arena->cx);
}
