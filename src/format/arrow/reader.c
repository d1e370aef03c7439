/* Reads an Arrow table. A split is a range of one record batch's rows, so all threads share a large
 * batch. The batch is released when the last cursor has left it. */
#include "format/arrow/table_state.h"

/* Claims and turns are rare at this many times the size of a split of text. */
enum { SPLIT_FACTOR = 8 };

typedef struct {
    tn_reader base;
    tn_arrow_table *table;
    tn_context *cx;
    _Atomic uint64_t *progress;

    /* Only claims use these. */
    size_t next_held;
    uint64_t copy_offset;
    tn_arrow_batch *batch;
    size_t next_row;         /* of that batch */
    uint64_t rows_before;    /* that batch */
    uint64_t bytes_reported; /* of that batch, to `progress` */
} arrow_reader;

typedef struct {
    tn_cursor base;
    arrow_reader *reader;
    const tn_request *request;
    tn_arena *scratch;
    tn_batch rows;
    uint64_t
        *identities; /* for each projected column: of its dictionary in this record batch, or 0 */
    tn_arrow_batch *batch;
    size_t next_row, end_row;
    uint64_t rows_before;
} arrow_cursor;

static void release_reader(void *self) {
    tn_arrow_batch_leave(((arrow_reader *)self)->batch);
}

static void release_cursor(void *self) {
    tn_arrow_batch_leave(((arrow_cursor *)self)->batch);
}

static tn_status advance(arrow_reader *reader) {
    tn_arrow_table *table = reader->table;
    reader->rows_before += reader->next_row;
    reader->next_row = reader->bytes_reported = 0;
    tn_arrow_batch_leave(reader->batch);
    reader->batch = NULL;
    if (reader->next_held < table->held_count) {
        reader->batch = table->held[reader->next_held++];
        reader->batch->users++;
        return TN_OK;
    }
    if (table->copy)
        return tn_arrow_copy_read(table, reader->cx, &reader->copy_offset, &reader->batch);
    if (table->has_ended)
        return TN_OK;
    table->was_streamed = true;
    return tn_arrow_table_pull(table, reader->cx, &reader->batch);
}

/* The last split of a batch is never a sliver. */
static size_t split_rows(const arrow_reader *reader, const tn_request *request) {
    const tn_arrow_batch *batch = reader->batch;
    const size_t length = (size_t)batch->array.length, rest = length - reader->next_row;
    const size_t rows = request->split_size * SPLIT_FACTOR / tn_max(batch->bytes / length, 1);
    const size_t whole = rows > request->batch_rows ? rows - rows % request->batch_rows : rows + 1;
    return rest < whole + whole / 2 ? rest : whole;
}

static void report_progress(arrow_reader *reader) {
    const tn_arrow_batch *batch = reader->batch;
    const uint64_t bytes =
        (uint64_t)((tn_uint128)batch->bytes * reader->next_row / (uint64_t)batch->array.length);
    if (reader->progress)
        *reader->progress += bytes - reader->bytes_reported;
    reader->bytes_reported = bytes;
}

static tn_status claim(tn_cursor *base, bool *found) {
    arrow_cursor *self = TN_OWNER(base, arrow_cursor, base);
    arrow_reader *reader = self->reader;
    if (!reader->batch || reader->next_row == (size_t)reader->batch->array.length)
        TN_TRY(advance(reader));
    if (!(*found = reader->batch))
        return TN_OK;
    if (self->batch != reader->batch) {
        tn_arrow_batch_leave(self->batch);
        self->batch = reader->batch;
        self->batch->users++;
        for (size_t p = 0; p < self->rows.width; p++)
            self->identities[p] = 0;
    }
    self->rows_before = reader->rows_before;
    self->next_row = reader->next_row;
    self->end_row = reader->next_row += split_rows(reader, self->request);
    report_progress(reader);
    return TN_OK;
}

static tn_status read_projected(arrow_cursor *self, size_t p) {
    const tn_scan_column *projected = &self->request->projection[p];
    tn_vector *vector = &self->rows.columns[p];
    const size_t count = self->rows.rows;
    if (projected->kind == TN_SCAN_ORIGIN) {
        const int64_t first =
            self->request->origin + (int64_t)(self->rows_before + self->next_row) + 1;
        TN_TRY(tn_vector_init(vector, self->scratch, (tn_type){.kind = TN_INTEGER}, count));
        for (size_t i = 0; i < count; i++)
            vector->integers[i] = first + (int64_t)i;
        return TN_OK;
    }
    TN_TRY(tn_arrow_column_import(self->batch->columns, &self->batch->array, projected->column,
                                  self->next_row, count, self->scratch, vector));
    if (vector->encoding == TN_DICTIONARY && !self->identities[p])
        self->identities[p] = tn_dictionary_identity();
    if (vector->encoding == TN_DICTIONARY)
        vector->identity = self->identities[p];
    return TN_OK;
}

static tn_status next(tn_cursor *base, const tn_batch **batch) {
    arrow_cursor *self = TN_OWNER(base, arrow_cursor, base);
    const tn_request *request = self->request;
    *batch = NULL;
    if (self->next_row == self->end_row)
        return TN_OK;
    tn_arena_reset(self->scratch);
    self->rows.rows = tn_arrow_batch_fitting_rows(
        self->batch, request->projection, request->projected_count, self->next_row,
        tn_min(self->end_row - self->next_row, request->batch_rows),
        tn_min(request->memory / 4, 4 * TN_MIB));
    for (size_t p = 0; p < request->projected_count; p++)
        TN_TRY(read_projected(self, p));
    self->next_row += self->rows.rows;
    *batch = &self->rows;
    return TN_OK;
}

static tn_status open_cursor(tn_reader *base, tn_arena *arena, const tn_request *request,
                             tn_cursor **opened) {
    arrow_reader *reader = TN_OWNER(base, arrow_reader, base);
    for (size_t p = 0; p < request->projected_count; p++)
        if (request->projection[p].kind == TN_SCAN_COLUMN)
            TN_TRY(tn_arrow_column_check(arena->cx, &reader->table->columns,
                                         request->projection[p].column));
    arrow_cursor *self;
    TN_NEW(self, arena, 1);
    *self = (arrow_cursor){
        {.claim = claim, .next = next}, reader, request, .scratch = tn_arena_child(arena)};
    *opened = &self->base;
    if (!self->scratch)
        return TN_FAILED;
    TN_NEW(self->identities, arena, request->projected_count);
    TN_TRY(tn_batch_init(&self->rows, arena, request->projected_count, 0));
    return tn_arena_defer(arena, release_cursor, self);
}

tn_status tn_arrow_reader_open(tn_arena *arena, tn_arrow_table *table,
                               const tn_read_options *options, _Atomic uint64_t *progress,
                               tn_reader **opened) {
    if (table->was_streamed)
        return tn_invalid(arena->cx, "%s is a stream, and would have to be read twice",
                          table->path);
    const tn_schema *schema = &table->columns.schema;
    arrow_reader *reader;
    tn_column_size *sizes;
    TN_NEW(reader, arena, 1);
    TN_NEW(sizes, arena, schema->count);
    *reader = (arrow_reader){{.description = "Arrow record batches",
                              .open_cursor = open_cursor,
                              .row_count = table->rows,
                              .column_sizes = sizes},
                             table,
                             arena->cx,
                             .progress = progress};
    *opened = &reader->base;
    for (size_t c = 0; c < schema->count; c++) {
        tn_column column = schema->columns[c];
        column.name = c < options->name_count ? options->names[c] : column.name;
        TN_TRY(tn_schema_add(&reader->base.schema, arena, column));
        sizes[c].bytes = table->column_bytes[c];
    }
    return tn_arena_defer(arena, release_reader, reader);
}
