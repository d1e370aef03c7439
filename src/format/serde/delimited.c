/* The quick way with delimited text. The CSV scanner, with no quote, indexes a batch's separators,
 * and then only the projected columns are decoded, each in one loop. A batch in which something is
 * escaped is split a record at a time instead. */
#include "format/csv/index.h"
#include "format/serde/reader.h"

typedef struct {
    tn_reader base;
    const tn_declared_table *table;
    tn_csv_dialect dialect;
    tn_chunker *chunker;
} delimited_reader;

typedef struct {
    tn_cursor base;
    const delimited_reader *reader;
    const tn_request *request;
    tn_row_decoder *decoder;
    bool has_nested, may_have_escapes;

    tn_chunk chunk;
    bool is_loaded;
    tn_bytes rest; /* of the chunk, after what is indexed */
    tn_csv_index index;
    uint64_t first_line; /* of the index */
    size_t taken;        /* of its records */

    tn_csv_record *records; /* of the batch */
    tn_arena *batch_arena;
    tn_batch batch;
} delimited_cursor;

static void view_fields(const tn_csv_index *index, const tn_csv_record *records, size_t count,
                        size_t field, tn_value *restrict values) {
    const char *text = index->text.data;
    const uint32_t *cuts = index->cuts + field;
    for (size_t i = 0; i < count; i++) {
        if (TN_UNLIKELY(field >= records[i].fields)) {
            values[i] = (tn_value){0};
            continue;
        }
        const uint32_t *cut = cuts + records[i].first_cut;
        const uint32_t start = field ? cut[-1] + 1 : records[i].start;
        values[i] = tn_value_of_bytes(TN_TEXT, (tn_bytes){text + start, *cut - start});
    }
}

static tn_status decode_projected(delimited_cursor *self, const tn_scan_column *projected,
                                  size_t count, tn_vector *vector) {
    const tn_csv_record *records = self->records;
    tn_value *fields = tn_arena_alloc(self->batch_arena, count * sizeof *fields);
    if (!fields)
        return TN_FAILED;
    if (projected->kind == TN_SCAN_ORIGIN) {
        const int64_t origin = self->request->origin + (int64_t)self->first_line;
        for (size_t i = 0; i < count; i++)
            fields[i] = tn_value_of_integer(origin + records[i].line);
        *vector = tn_vector_of_cells(fields, count);
        return TN_OK;
    }
    view_fields(&self->index, records, count, projected->column, fields);
    if (tn_column_takes_rest(self->decoder, projected->column))
        for (size_t i = 0; i < count; i++)
            if (fields[i].kind != TN_NULL)
                fields[i].size =
                    (uint32_t)(self->index.text.data + records[i].end - fields[i].data);
    return tn_decode_column(self->decoder, projected->column, fields, count, self->batch_arena,
                            vector);
}

static bool bounds_field(const tn_text_form *form, char byte) {
    return byte == *form->separator.data || byte == '\n' || byte == '\r';
}

/* A field that is just `\N` does not count. */
static bool has_escapes(const tn_text_form *form, tn_bytes text) {
    const char *end = text.data + text.size;
    for (const char *at = text.data; (at = memchr(at, form->escape, (size_t)(end - at))); at += 2)
        if (!tn_bytes_equal(form->null_text, (tn_bytes){at, tn_min(2, (size_t)(end - at))}) ||
            form->null_text.size != 2 || bounds_field(form, at[1]) ||
            (at > text.data && !bounds_field(form, at[-1])) ||
            (at + 2 < end && !bounds_field(form, at[2])))
            return true;
    return false;
}

static tn_status split_records(delimited_cursor *self, size_t count) {
    tn_value *lines;
    TN_NEW(lines, self->batch_arena, count);
    for (size_t i = 0; i < count; i++) {
        const tn_csv_record *record = &self->records[i];
        lines[i] = tn_value_of_bytes(TN_TEXT, (tn_bytes){self->index.text.data + record->start,
                                                         record->end - record->start});
    }
    return self->decoder->decode(self->decoder, lines, count, self->batch_arena,
                                 self->batch.columns);
}

static tn_status decode_projection(delimited_cursor *self, size_t count, bool is_late_pass) {
    const tn_request *request = self->request;
    const bool is_split = self->decoder->form.has_escape;
    if (is_split)
        TN_TRY(split_records(self, count));
    for (size_t p = 0; p < request->projected_count; p++)
        if (is_late_pass == (request->is_late && request->is_late[p]) &&
            (!is_split || request->projection[p].kind == TN_SCAN_ORIGIN))
            TN_TRY(decode_projected(self, &request->projection[p], count, &self->batch.columns[p]));
    return TN_OK;
}

static tn_status cut_late(tn_cursor *base, const tn_index *selection, size_t count) {
    delimited_cursor *self = TN_OWNER(base, delimited_cursor, base);
    for (size_t i = 0; selection && i < count; i++)
        self->records[i] = self->records[selection[i]];
    return decode_projection(self, count, true);
}

static tn_status next(tn_cursor *base, const tn_batch **batch) {
    delimited_cursor *self = TN_OWNER(base, delimited_cursor, base);
    tn_csv_index *index = &self->index;
    tn_arena_reset(self->batch_arena);
    if (!self->is_loaded) {
        TN_TRY(tn_chunk_load(&self->chunk));
        self->is_loaded = true;
        self->rest = self->chunk.text;
        self->first_line = self->chunk.first_line;
        self->taken = index->count = index->lines = 0;
    }
    if (self->taken == index->count) {
        if (!self->rest.size) {
            tn_chunk_finish(&self->chunk);
            *batch = NULL;
            return TN_OK;
        }
        self->first_line += index->lines;
        tn_csv_index_fill(index, &self->reader->dialect, self->rest);
        self->rest = tn_bytes_after(self->rest, index->text.size);
        self->taken = 0;
    }
    const tn_csv_record *records = self->records = index->records + self->taken;
    size_t rows = tn_min(index->count - self->taken, self->request->batch_rows);
    while (self->has_nested && rows > 1 &&
           records[rows - 1].end - records->start > TN_MOST_NESTED_TEXT)
        rows /= 2;
    self->taken += self->batch.rows = rows;
    *batch = &self->batch;
    tn_text_form *form = &self->decoder->form;
    form->has_escape = self->may_have_escapes &&
                       has_escapes(form, (tn_bytes){index->text.data + records->start,
                                                    records[rows - 1].end - records->start});
    return decode_projection(self, rows, false);
}

static tn_status claim(tn_cursor *base, bool *found) {
    delimited_cursor *self = TN_OWNER(base, delimited_cursor, base);
    self->is_loaded = false;
    return tn_chunk_claim(&self->chunk, self->request->split_size, found);
}

static tn_status open_cursor(tn_reader *base, tn_arena *arena, const tn_request *request,
                             tn_cursor **opened) {
    const delimited_reader *reader = TN_OWNER(base, delimited_reader, base);
    delimited_cursor *self;
    TN_NEW(self, arena, 1);
    *self = (delimited_cursor){{claim, next, cut_late},
                               reader,
                               request,
                               .has_nested = tn_projects_nested(reader->table, request),
                               .batch_arena = tn_arena_child(arena)};
    if (!self->batch_arena)
        return TN_FAILED;
    TN_TRY(tn_row_decoder_new(arena, reader->table, request->projection, request->projected_count,
                              &self->decoder));
    self->may_have_escapes = self->decoder->form.has_escape;
    TN_TRY(tn_batch_init(&self->batch, arena, request->projected_count, 0));
    /* Rows may have more fields than the table has columns, so the index gets room for some. */
    enum { LEAST_COLUMNS = 16 };
    const size_t columns = tn_max(base->schema.count, 1);
    TN_TRY(tn_csv_index_init(&self->index, arena, tn_max(columns, LEAST_COLUMNS),
                             request->batch_rows));
    self->index.columns = columns;
    *opened = &self->base;
    return tn_chunk_init(&self->chunk, arena, reader->chunker);
}

tn_status tn_delimited_reader_open(tn_arena *arena, tn_source *source,
                                   const tn_declared_table *table, char separator,
                                   uint64_t first_line, tn_reader **opened) {
    delimited_reader *reader;
    TN_NEW(reader, arena, 1);
    *reader = (delimited_reader){.base = {.has_late_columns = true, .open_cursor = open_cursor},
                                 .table = table,
                                 .dialect.separator = separator};
    TN_TRY(tn_chunker_new(arena, source, tn_line_framing(), first_line, &reader->chunker));
    reader->base.cutter = tn_chunker_cutter(reader->chunker, tn_source_position(source));
    *opened = &reader->base;
    return TN_OK;
}
