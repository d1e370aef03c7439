/* Reads delimited text: the chunker gives whole records, the index finds their fields, the screen
 * drops those that are no rows, and the wanted fields are picked into a batch. */
#include "format/csv/csv.h"
#include "format/csv/escapes.h"
#include "format/csv/file.h"

static tn_status claim(tn_cursor *base, bool *found) {
    tn_csv_cursor *cursor = (tn_csv_cursor *)base;
    cursor->is_loaded = false;
    *found = false;
    if (cursor->index.columns == 0)
        return TN_OK;
    return tn_chunk_claim(&cursor->chunk, cursor->request->split_size, found);
}

static tn_status load(tn_csv_cursor *cursor) {
    TN_TRY(tn_chunk_load(&cursor->chunk));
    cursor->is_loaded = true;
    cursor->unindexed = cursor->chunk.text;
    cursor->first_line = cursor->chunk.first_line;
    cursor->index.lines = 0;
    return TN_OK;
}

static tn_status index_more(tn_csv_cursor *cursor) {
    cursor->first_line += cursor->index.lines;
    tn_csv_index_fill(&cursor->index, &cursor->file->head.dialect, cursor->unindexed);
    cursor->unindexed = tn_bytes_after(cursor->unindexed, cursor->index.text.size);
    cursor->taken = 0;
    return tn_csv_screen(cursor);
}

static tn_status next(tn_cursor *base, const tn_batch **batch) {
    tn_csv_cursor *cursor = (tn_csv_cursor *)base;
    *batch = NULL;
    tn_arena_reset(cursor->batch_arena);
    if (!cursor->is_loaded)
        TN_TRY(load(cursor));
    while (cursor->taken == cursor->index.count) {
        if (cursor->unindexed.size == 0) {
            if (cursor->chunk.text.size > 2 * TN_GIANT_RECORD)
                tn_arena_release(cursor->batch_arena);
            tn_chunk_finish(&cursor->chunk);
            return TN_OK;
        }
        TN_TRY(index_more(cursor));
    }
    size_t count = tn_min(cursor->index.count - cursor->taken, cursor->request->batch_rows);
    TN_TRY(tn_csv_pick(cursor, cursor->index.records + cursor->taken, count));
    cursor->taken += count;
    *batch = &cursor->batch;
    return TN_OK;
}

static tn_status open_cursor(tn_reader *reader, tn_arena *arena, const tn_request *request,
                             tn_cursor **opened) {
    tn_csv_file *file = (tn_csv_file *)reader;
    tn_csv_cursor *cursor;
    TN_NEW(cursor, arena, 1);
    *cursor = (tn_csv_cursor){.base = {.claim = claim, .next = next},
                              .file = file,
                              .request = request,
                              .batch_arena = tn_arena_child(arena)};
    if (!cursor->batch_arena)
        return TN_FAILED;
    *opened = &cursor->base;
    TN_TRY(tn_chunk_init(&cursor->chunk, arena, file->chunker));
    TN_TRY(tn_csv_index_init(&cursor->index, arena, reader->schema.count, request->batch_rows));
    return tn_batch_init(&cursor->batch, arena, request->pick_count, request->batch_rows);
}

/* A span is worth having only where most records are already spelt as the output wants them. */
static char span_separator(const tn_csv_dialect *dialect) {
    return dialect->quote == '"' && !dialect->is_spaced ? dialect->separator : 0;
}

tn_status tn_csv_reader_open(tn_arena *arena, tn_source *source, const tn_read_options *options,
                             tn_reader **reader) {
    tn_csv_file *file;
    TN_NEW(file, arena, 1);
    file->name = tn_source_name(source);
    file->options = options;
    TN_TRY(tn_csv_respell_escapes(arena, options, &source));
    TN_TRY(tn_csv_sniff(arena, source, options, &file->head));
    tn_csv_list_doubts(file);
    const tn_csv_dialect *dialect = &file->head.dialect;
    file->framing = tn_csv_framing_for(*dialect);
    TN_TRY(
        tn_chunker_new(arena, source, &file->framing.base, file->head.first_line, &file->chunker));

    const char *description = tn_arena_printf(
        arena, "delimited text, separator %s%s, quote %s, %s header",
        tn_show((tn_bytes){&dialect->separator, 1}).text, dialect->is_spaced ? " and a space" : "",
        dialect->quote ? tn_show((tn_bytes){&dialect->quote, 1}).text : "none",
        options->no_header ? "no" : "with a");
    file->reader =
        (tn_reader){.schema = file->head.schema,
                    .span_separator = span_separator(dialect),
                    .description = description,
                    .open_cursor = open_cursor,
                    .cutter = tn_chunker_cutter(file->chunker, tn_source_position(source))};
    *reader = &file->reader;
    return description ? TN_OK : TN_FAILED;
}
