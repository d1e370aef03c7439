/* The temporary copy of a stream that is read twice. Foreign arrays may be slices of much larger
 * ones, so their rows are built into arrays of tenon's own. The file has a record for each batch of
 * those: its size and checksum, and then each array in preorder, as a header and its buffers. */
#include <xxhash.h>

#include "base/machine.h"
#include "format/arrow/export.h"
#include "format/arrow/table_state.h"

#define BATCH_BYTES (256 * TN_KIB)

typedef struct {
    uint64_t size, checksum, source_bytes;
} record_header;

typedef struct {
    int64_t length, null_count, n_buffers, n_children;
    uint64_t sizes[3];
} array_header;

static void put_array(const struct ArrowArray *array, tn_buffer *out) {
    array_header header = {
        array->length, array->null_count, array->n_buffers, array->n_children, {0}};
    for (size_t b = 0; b < (size_t)array->n_buffers; b++) /* exported buffers are padded */
        header.sizes[b] = tn_round_up(tn_arrow_buffer_size(array, b), 8);
    tn_buffer_append(out, &header, sizeof header);
    for (int64_t b = 0; b < array->n_buffers; b++)
        if (header.sizes[b])
            tn_buffer_append(out, array->buffers[b], header.sizes[b]);
    for (int64_t i = 0; i < array->n_children; i++)
        put_array(array->children[i], out);
}

static tn_status take_array(const char **at, tn_arena *arena, struct ArrowArray *array) {
    array_header header;
    memcpy(&header, *at, sizeof header);
    *at += sizeof header;
    *array = (struct ArrowArray){header.length, header.null_count, .n_buffers = header.n_buffers,
                                 .n_children = header.n_children};
    TN_NEW(array->buffers, arena, TN_COUNT(header.sizes));
    TN_NEW(array->children, arena, (size_t)header.n_children);
    for (int64_t b = 0; b < header.n_buffers; *at += header.sizes[b++])
        array->buffers[b] = *at;
    for (int64_t i = 0; i < header.n_children; i++) {
        TN_NEW(array->children[i], arena, 1);
        TN_TRY(take_array(at, arena, array->children[i]));
    }
    return TN_OK;
}

typedef struct {
    tn_arrow_table *table;
    tn_arrow_builder *builder;
    tn_batch rows;
    tn_buffer record;
    tn_arena *scratch;
    uint64_t bytes_recorded; /* of the table's `bytes` */
} copier;

static tn_status write_record(copier *c) {
    tn_arrow_table *table = c->table;
    struct ArrowArray array;
    if (!tn_arrow_builder_rows(c->builder))
        return TN_OK;
    TN_TRY(tn_arrow_builder_finish(c->builder, &array));
    c->record.size = 0;
    put_array(&array, &c->record);
    array.release(&array);
    TN_TRY(tn_check(c->record.cx));
    const record_header header = {c->record.size, XXH3_64bits(c->record.data, c->record.size),
                                  table->bytes - c->bytes_recorded};
    c->bytes_recorded = table->bytes;
    TN_TRY(tn_file_write_at(table->copy, table->copy_size, &header, sizeof header));
    table->copy_size += sizeof header + header.size;
    return tn_file_write_at(table->copy, table->copy_size - header.size, c->record.data,
                            header.size);
}

/* A column that tenon cannot read is copied as NULLs. The reader refuses it all the same. */
static tn_status copy_batch(copier *c, const tn_arrow_batch *batch) {
    const size_t length = (size_t)batch->array.length;
    tn_batch *rows = &c->rows;
    tn_arrow_table_count(c->table, batch);
    for (size_t first = 0; first < length; first += rows->rows) {
        TN_TRY(tn_check(c->record.cx));
        tn_arena_reset(c->scratch);
        rows->rows =
            tn_arrow_batch_fitting_rows(batch, NULL, rows->width, first,
                                        tn_min(length - first, TN_MOST_BATCH_ROWS), BATCH_BYTES);
        for (size_t i = 0; i < rows->width; i++) {
            rows->columns[i] = tn_vector_constant(batch->columns->schema.columns[i].type,
                                                  (tn_value){0}, rows->rows);
            if (tn_arrow_column_is_readable(batch->columns, i))
                TN_TRY(tn_arrow_column_import(batch->columns, &batch->array, i, first, rows->rows,
                                              c->scratch, &rows->columns[i]));
        }
        TN_TRY(tn_arrow_builder_add(c->builder, rows));
        if (tn_arrow_builder_bytes(c->builder) >= BATCH_BYTES)
            TN_TRY(write_record(c));
    }
    return TN_OK;
}

static tn_status copy_stream(copier *c, tn_arena *arena) {
    const tn_schema *schema = &c->table->columns.schema;
    if (!(c->scratch = tn_arena_child(arena)))
        return TN_FAILED;
    TN_TRY(tn_arrow_builder_new(arena, schema, &c->builder));
    TN_TRY(tn_batch_init(&c->rows, arena, schema->count, 0));
    TN_TRY(tn_buffer_init_in(&c->record, arena));
    for (;;) {
        tn_arrow_batch *batch;
        TN_TRY(tn_arrow_table_pull(c->table, arena->cx, &batch));
        if (!batch)
            return write_record(c);
        const tn_status status = copy_batch(c, batch);
        tn_arrow_batch_leave(batch);
        TN_TRY(status);
    }
}

tn_status tn_arrow_table_copy(tn_arrow_table *table) {
    tn_context *cx = table->arena->cx;
    struct ArrowSchema schema;
    TN_TRY(tn_arrow_schema_export(cx, &table->columns.schema, &schema));
    tn_status status =
        tn_arrow_columns_import(table->arena, table->path, &schema, &table->copy_columns);
    schema.release(&schema);
    TN_TRY(status);
    TN_NEW(table->copy, table->arena, 1);
    TN_TRY(tn_file_open_temporary(table->copy, cx, tn_machine_temp_dir(table->temp_dir)));
    TN_TRY(tn_arena_defer(table->arena, tn_file_release, table->copy));
    tn_arena arena;
    tn_arena_init(&arena, cx);
    copier c = {table, .bytes_recorded = table->bytes};
    status = copy_stream(&c, &arena);
    tn_arena_release(&arena);
    return status;
}

static tn_status read_record(const tn_arrow_table *table, uint64_t *offset, tn_arrow_batch *batch) {
    tn_context *cx = batch->arena.cx;
    record_header header;
    size_t got;
    TN_TRY(tn_file_read_at(table->copy, *offset, &header, sizeof header, &got));
    *offset += sizeof header;
    if (got < sizeof header || header.size > table->copy_size - *offset)
        return tn_fail_corrupt(cx, table->copy->name);
    char *record = tn_arena_alloc(&batch->arena, header.size);
    if (!record)
        return TN_FAILED;
    TN_TRY(tn_file_read_at(table->copy, *offset, record, header.size, &got));
    if (XXH3_64bits(record, got) != header.checksum)
        return tn_fail_corrupt(cx, table->copy->name);
    *offset += header.size;
    batch->bytes = header.source_bytes;
    const char *at = record;
    return take_array(&at, &batch->arena, &batch->array);
}

tn_status tn_arrow_copy_read(const tn_arrow_table *table, tn_context *cx, uint64_t *offset,
                             tn_arrow_batch **batch) {
    *batch = NULL;
    if (*offset == table->copy_size)
        return TN_OK;
    TN_TRY(tn_arrow_batch_new(cx, &table->copy_columns, batch));
    return read_record(table, offset, *batch);
}
