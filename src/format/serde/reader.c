/* Any text SerDe over any source of records: an inner reader gives lines or a SequenceFile's
 * values, and a row decoder turns them into columns. */
#include "format/serde/reader.h"

#include <inttypes.h>

#include "format/lines.h"
#include "format/sequence/sequence.h"
#include "format/serde/serde.h"

typedef struct {
    tn_reader base, *records;
    const tn_declared_table *table;
    const char *name;
    uint64_t lines_before;
} serde_reader;

enum { RECORD, ORIGIN };

typedef struct {
    tn_cursor base, *inner;
    const serde_reader *reader;
    tn_scan_column projection[2];
    tn_request request; /* for the inner cursor */
    tn_row_decoder *decoder;
    size_t most_text;

    const tn_batch *records; /* NULL when they have all been taken */
    size_t taken;
    tn_arena *batch_arena;
    tn_batch batch;
} serde_cursor;

bool tn_projects_nested(const tn_declared_table *table, const tn_request *request) {
    for (const tn_scan_column *projected = request->projection;
         projected < request->projection + request->projected_count; projected++)
        if (projected->kind == TN_SCAN_COLUMN &&
            tn_kind_has_fields(table->columns.columns[projected->column].type.kind))
            return true;
    return false;
}

static tn_status next(tn_cursor *base, const tn_batch **batch) {
    serde_cursor *self = TN_OWNER(base, serde_cursor, base);
    tn_row_decoder *decoder = self->decoder;
    tn_arena_reset(self->batch_arena);
    if (!self->records || self->taken == self->records->rows) {
        TN_TRY(self->inner->next(self->inner, &self->records));
        self->taken = 0;
    }
    *batch = self->records ? &self->batch : NULL;
    if (!self->records)
        return TN_OK;
    const tn_value *records = self->records->columns[RECORD].cells + self->taken;
    const tn_value *origins = self->records->columns[ORIGIN].cells + self->taken;
    size_t rows = 0;
    for (size_t size = 0; self->taken + rows < self->records->rows && size < self->most_text;)
        size += records[rows++].size;
    self->taken += self->batch.rows = rows;
    TN_TRY(decoder->decode(decoder, records, rows, self->batch_arena, self->batch.columns));
    if (decoder->problem)
        return tn_fail(self->batch_arena->cx, "%s, %s %" PRId64 ": %s", self->reader->name,
                       decoder->table->storage.is_sequence_file ? "record" : "line",
                       origins[decoder->bad].integer - self->request.origin +
                           (int64_t)self->reader->lines_before,
                       decoder->problem);
    for (size_t p = 0; p < decoder->projected_count; p++)
        if (decoder->projection[p].kind == TN_SCAN_ORIGIN)
            self->batch.columns[p] = tn_vector_of_cells(origins, rows);
    return TN_OK;
}

static tn_status claim(tn_cursor *base, bool *found) {
    serde_cursor *self = TN_OWNER(base, serde_cursor, base);
    self->records = NULL;
    return self->inner->claim(self->inner, found);
}

static tn_status open_cursor(tn_reader *base, tn_arena *arena, const tn_request *request,
                             tn_cursor **opened) {
    const serde_reader *reader = TN_OWNER(base, serde_reader, base);
    serde_cursor *self;
    TN_NEW(self, arena, 1);
    *self = (serde_cursor){
        .base = {.claim = claim, .next = next},
        .reader = reader,
        .projection = {[RECORD] = {.column = reader->records->schema.count - 1, .count = 1},
                       [ORIGIN] = {.kind = TN_SCAN_ORIGIN}},
        .request = *request,
        .most_text =
            tn_projects_nested(reader->table, request) ? TN_MOST_NESTED_TEXT : 256 * TN_KIB,
        .batch_arena = tn_arena_child(arena)};
    if (!self->batch_arena)
        return TN_FAILED;
    self->request.projection = self->projection;
    self->request.projected_count = TN_COUNT(self->projection);
    TN_TRY(tn_row_decoder_new(arena, reader->table, request->projection, request->projected_count,
                              &self->decoder));
    TN_TRY(tn_batch_init(&self->batch, arena, request->projected_count, 0));
    *opened = &self->base;
    return reader->records->open_cursor(reader->records, arena, &self->request, &self->inner);
}

static tn_status open_reader(tn_arena *arena, tn_source *source, const tn_declared_table *table,
                             const tn_text_form *form, tn_reader **opened) {
    static const tn_read_options defaults;
    const bool is_sequence_file = table->storage.is_sequence_file;
    if (!is_sequence_file)
        TN_TRY(tn_source_trim_text(arena, form, &source));
    const char separator = *form->separator.data;
    if (!is_sequence_file && form->separator.size == 1 && separator != '\n' && separator != '\r' &&
        (form->serde == TN_SERDE_LAZY_SIMPLE || form->serde == TN_SERDE_PIG_STORAGE))
        return tn_delimited_reader_open(arena, source, table, separator, 1 + form->header_lines,
                                        opened);
    serde_reader *reader;
    TN_NEW(reader, arena, 1);
    *reader = (serde_reader){.base.open_cursor = open_cursor,
                             .table = table,
                             .name = tn_source_name(source),
                             .lines_before = is_sequence_file ? 0 : form->header_lines};
    TN_TRY((is_sequence_file ? tn_sequence_rows_open
                             : tn_lines_reader_open)(arena, source, &defaults, &reader->records));
    reader->base.cutter = reader->records->cutter;
    *opened = &reader->base;
    return TN_OK;
}

tn_status tn_serde_reader_open(tn_arena *arena, tn_source *source, const tn_read_options *options,
                               tn_reader **reader) {
    const tn_declared_table *table = options->declared;
    tn_text_form form;
    TN_TRY(tn_text_form_init(&form, arena->cx, &table->storage));
    TN_TRY(open_reader(arena, source, table, &form, reader));
    (*reader)->schema = table->columns;
    (*reader)->description =
        table->storage.is_sequence_file ? "a SequenceFile, as declared" : "text, as declared";
    return TN_OK;
}
