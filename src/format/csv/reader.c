/* Reads delimited text: the chunker gives whole records, the index finds their fields, the screen
 * drops those that are not rows, and the projected fields are copied into a batch. */
#include <inttypes.h>

#include "format/csv/advice.h"
#include "format/csv/csv.h"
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
    const tn_csv_file *file = cursor->file;
    tn_chunk *chunk = &cursor->chunk;
    TN_TRY(tn_chunk_load(chunk));
    cursor->is_loaded = true;
    cursor->footer = (tn_csv_footer){.table_size = chunk->text.size};
    if (chunk->has_ending)
        TN_TRY(tn_csv_find_footer(cursor->batch_arena, &file->head, file->options, chunk->text,
                                  chunk->first_line == file->head.first_line, &cursor->footer));
    cursor->unindexed = (tn_bytes){chunk->text.data, cursor->footer.table_size};
    cursor->first_line = chunk->first_line;
    cursor->index.lines = 0;
    return TN_OK;
}

/* After the rows above it, so that the error reported is the file's first. */
static tn_status report_footer(tn_csv_cursor *cursor) {
    const tn_csv_file *file = cursor->file;
    const tn_csv_footer *footer = &cursor->footer;
    tn_context *cx = cursor->batch_arena->cx;
    const tn_bytes text = cursor->chunk.text;
    if (footer->kind != TN_FOOTER_NOTES)
        TN_TRY(tn_chunk_await_earlier(&cursor->chunk));
    if (footer->kind == TN_FOOTER_TOO_LONG)
        return tn_fail(cx, "%s: the lines that skip_footer names are over the limit of %s",
                       file->name, tn_show_size(tn_csv_footer_reach(cx, file->options, 0)).text);
    const size_t start = (size_t)(footer->line.data - text.data);
    const uint64_t line = cursor->chunk.first_line + tn_count_line_ends(text.data, start);
    if (footer->kind == TN_FOOTER_NOTES) {
        tn_notice(cx, TN_NOTE,
                  "%s: skipped %s: the table ends above line %" PRIu64
                  " (set skip_footer to change that)",
                  file->name, tn_show(footer->line).text, line);
        return TN_OK;
    }
    tn_shown drop = tn_csv_advise_count(file->options, "skip_footer",
                                        tn_csv_footer_lines(tn_bytes_after(text, start)));
    if (footer->kind == TN_FOOTER_TABLE)
        return tn_fail(cx,
                       "%s, line %" PRIu64 ": %s starts a second table; use %s to read the first, "
                       "or %s to read the second",
                       file->name, line, tn_show(footer->line).text, drop.text,
                       tn_csv_advise_count(file->options, "skip", line - 1).text);
    return tn_fail(
        cx, "%s, line %" PRIu64 ": %s %s; use %s to drop it, or %s to keep it as a row%s",
        file->name, line, tn_show(footer->line).text,
        footer->kind == TN_FOOTER_TOTAL ? "looks like a total"
                                        : "may be a footer, since it is unlike the rows",
        drop.text, tn_csv_advise_count(file->options, "skip_footer", 0).text,
        footer->has_subtotals ? "; the subtotals further up stay, so filter those out" : "");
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
            if (cursor->footer.kind != TN_FOOTER_SILENT)
                TN_TRY(report_footer(cursor));
            if (cursor->chunk.text.size > 2 * TN_GIANT_RECORD)
                tn_arena_release(cursor->batch_arena);
            tn_chunk_finish(&cursor->chunk);
            return TN_OK;
        }
        TN_TRY(index_more(cursor));
    }
    size_t count = tn_min(cursor->index.count - cursor->taken, cursor->request->batch_rows);
    TN_TRY(tn_csv_project(cursor, cursor->index.records + cursor->taken, count, false));
    cursor->taken += count;
    cursor->batch.rows = count;
    *batch = &cursor->batch;
    return TN_OK;
}

static tn_status cut_late(tn_cursor *base, const tn_index *selection, size_t count) {
    tn_csv_cursor *cursor = (tn_csv_cursor *)base;
    const tn_csv_record *records = cursor->index.records + cursor->taken - cursor->batch.rows;
    for (size_t i = 0; selection && i < count; i++)
        cursor->selected[i] = records[selection[i]];
    return tn_csv_project(cursor, selection ? cursor->selected : records, count, true);
}

static tn_status open_cursor(tn_reader *reader, tn_arena *arena, const tn_request *request,
                             tn_cursor **opened) {
    tn_csv_file *file = (tn_csv_file *)reader;
    tn_csv_cursor *cursor;
    TN_NEW(cursor, arena, 1);
    *cursor = (tn_csv_cursor){.base = {.claim = claim, .next = next, .cut_late = cut_late},
                              .file = file,
                              .request = request,
                              .batch_arena = tn_arena_child(arena)};
    if (!cursor->batch_arena)
        return TN_FAILED;
    *opened = &cursor->base;
    if (request->is_late)
        TN_NEW(cursor->selected, arena, request->batch_rows);
    TN_TRY(tn_chunk_init(&cursor->chunk, arena, file->chunker));
    TN_TRY(tn_csv_index_init(&cursor->index, arena, file->head.lead + reader->schema.count,
                             request->batch_rows));
    for (size_t p = 0; p < request->projected_count; p++)
        cursor->index.finds_needless |= request->projection[p].kind == TN_SCAN_SPAN;
    /* Late fields are never set in the rows that a filter drops. */
    return (request->is_late ? tn_batch_init : tn_batch_init_unset)(
        &cursor->batch, arena, request->projected_count, request->batch_rows);
}

/* A span is worth having only where most records are already written as the output wants them. */
static char span_separator(const tn_csv_dialect *dialect, const tn_read_options *options) {
    bool is_plain = dialect->quote == '"' && !dialect->is_spaced && !dialect->is_padded &&
                    !options->no_quoted_nulls && !options->is_verbatim;
    return is_plain ? dialect->separator : 0;
}

static bool ends_plainly(const tn_ending *ending, tn_bytes text) {
    const tn_csv_file *file = TN_OWNER(ending, tn_csv_file, ending);
    return tn_csv_ends_plainly(&file->head, file->options, text);
}

const tn_csv_sheet *tn_csv_sheet_of(const tn_reader *reader) {
    return ((const tn_csv_file *)reader)->options->as_sheet;
}

void tn_csv_table_lines(const tn_reader *reader, uint64_t *top, uint64_t *first_row) {
    const tn_csv_head *head = &((const tn_csv_file *)reader)->head;
    *first_row = head->first_line;
    *top = head->first_line - (head->header.size > 0) - (head->rule.size > 0);
}

tn_status tn_csv_reader_open(tn_arena *arena, tn_source *source, const tn_read_options *options,
                             tn_reader **reader) {
    tn_csv_file *file;
    TN_NEW(file, arena, 1);
    file->name = tn_source_name(source);
    file->options = options;
    TN_TRY(tn_csv_sniff(arena, &source, options, &file->head));
    tn_csv_list_suspects(file);
    const tn_csv_dialect *dialect = &file->head.dialect;
    file->framing = tn_csv_framing_for(*dialect);
    TN_TRY(
        tn_chunker_new(arena, source, &file->framing.base, file->head.first_line, &file->chunker));
    file->ending =
        (tn_ending){tn_csv_footer_reach(arena->cx, options, file->head.schema.count), ends_plainly};
    tn_chunker_keep_whole(file->chunker, &file->ending);

    tn_bytes separator = options->width_count        ? tn_bytes_of("widths")
                         : options->splits_at_blanks ? tn_bytes_of("blanks")
                         : options->long_delim       ? tn_bytes_of(options->long_delim)
                                                     : (tn_bytes){&dialect->separator, 1};
    const char *description =
        tn_arena_printf(arena, "delimited text, separator %s%s, quote %s, %s header",
                        tn_show(separator).text, dialect->is_spaced ? " and a space" : "",
                        dialect->quote ? tn_show((tn_bytes){&dialect->quote, 1}).text : "none",
                        options->no_header ? "no" : "with a");
    file->reader =
        (tn_reader){.schema = file->head.schema,
                    .span_separator = span_separator(dialect, options),
                    .has_late_columns = true,
                    .description = description,
                    .open_cursor = open_cursor,
                    .cutter = tn_chunker_cutter(file->chunker, tn_source_position(source))};
    *reader = &file->reader;
    return description ? TN_OK : TN_FAILED;
}
