#include "format/lines.h"

#include "format/chunker.h"

typedef struct {
    tn_reader base;
    tn_chunker *chunker;
} lines_reader;

typedef struct {
    tn_cursor base;
    const tn_request *request;
    tn_chunk chunk;
    bool is_loaded;
    tn_bytes rest;
    const char *next_lf, *next_cr; /* in `rest`, or at its end; stale once behind it */
    uint64_t line;
    tn_value *lines, *origins;
    tn_batch batch;
} lines_cursor;

static const char *find_or_end(tn_bytes text, char byte) {
    const char *found = memchr(text.data, byte, text.size);
    return found ? found : text.data + text.size;
}

static tn_bytes take_line(lines_cursor *cursor) {
    tn_bytes rest = cursor->rest;
    if (cursor->next_lf < rest.data)
        cursor->next_lf = find_or_end(rest, '\n');
    if (cursor->next_cr < rest.data)
        cursor->next_cr = find_or_end(rest, '\r');
    const char *end = cursor->next_cr < cursor->next_lf ? cursor->next_cr : cursor->next_lf;
    size_t size = (size_t)(end - rest.data);
    size_t ending = cursor->next_cr + 1 == cursor->next_lf ? 2 : 1;
    cursor->rest = tn_bytes_after(rest, tn_min(size + ending, rest.size));
    return (tn_bytes){rest.data, size};
}

static tn_status load(lines_cursor *cursor) {
    TN_TRY(tn_chunk_load(&cursor->chunk));
    cursor->is_loaded = true;
    cursor->rest = cursor->chunk.text;
    cursor->line = cursor->chunk.first_line;
    if (cursor->rest.size) {
        cursor->next_lf = find_or_end(cursor->rest, '\n');
        cursor->next_cr = find_or_end(cursor->rest, '\r');
    }
    return TN_OK;
}

static tn_status next(tn_cursor *base, const tn_batch **batch) {
    lines_cursor *cursor = TN_OWNER(base, lines_cursor, base);
    if (!cursor->is_loaded)
        TN_TRY(load(cursor));
    size_t rows = 0;
    for (; cursor->rest.size && rows < cursor->request->batch_rows; rows++) {
        cursor->lines[rows] = tn_value_of_bytes(TN_STRING, take_line(cursor));
        cursor->origins[rows] =
            tn_value_of_integer(cursor->request->origin + (int64_t)cursor->line++);
    }
    cursor->batch.rows = rows;
    *batch = rows ? &cursor->batch : NULL;
    if (!rows)
        tn_chunk_finish(&cursor->chunk);
    return TN_OK;
}

static tn_status claim(tn_cursor *base, bool *found) {
    lines_cursor *cursor = TN_OWNER(base, lines_cursor, base);
    cursor->is_loaded = false;
    return tn_chunk_claim(&cursor->chunk, cursor->request->split_size, found);
}

static tn_status open_cursor(tn_reader *base, tn_arena *arena, const tn_request *request,
                             tn_cursor **opened) {
    lines_cursor *cursor;
    TN_NEW(cursor, arena, 1);
    *cursor = (lines_cursor){.base = {.claim = claim, .next = next}, .request = request};
    TN_NEW(cursor->lines, arena, request->batch_rows);
    TN_NEW(cursor->origins, arena, request->batch_rows);
    TN_TRY(tn_batch_init(&cursor->batch, arena, request->projected_count, 0));
    for (size_t p = 0; p < request->projected_count; p++)
        cursor->batch.columns[p].cells =
            request->projection[p].kind == TN_SCAN_ORIGIN ? cursor->origins : cursor->lines;
    *opened = &cursor->base;
    return tn_chunk_init(&cursor->chunk, arena, TN_OWNER(base, lines_reader, base)->chunker);
}

tn_status tn_lines_reader_open(tn_arena *arena, tn_source *source, const tn_read_options *options,
                               tn_reader **opened) {
    lines_reader *reader;
    TN_NEW(reader, arena, 1);
    reader->base = (tn_reader){.description = "raw lines", .open_cursor = open_cursor};
    tn_column line = {.name = options->name_count ? options->names[0] : "line",
                      .type = {.kind = TN_STRING},
                      .traits.is_line = true};
    TN_TRY(tn_schema_add(&reader->base.schema, arena, line));
    TN_TRY(tn_source_skip_bom(source));
    *opened = &reader->base;
    TN_TRY(tn_chunker_new(arena, source, tn_line_framing(), 1, &reader->chunker));
    reader->base.cutter = tn_chunker_cutter(reader->chunker, tn_source_position(source));
    return TN_OK;
}
