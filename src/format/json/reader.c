/* Reads JSON: the chunker gives whole records, which are checked in full, and only the wanted
 * fields are decoded. */
#include "format/json/json.h"
#include "format/json/records.h"
#include "format/json/rows.h"
#include "format/json/wrapped.h"

typedef struct {
    tn_reader base;
    const char *name;
    tn_source *source;
    uint64_t first_record; /* its offset */
    const tn_read_options *options;
    tn_json_head head;
    tn_framing line_framing;
    tn_chunker *chunker;
} json_reader;

typedef struct {
    tn_cursor base;
    json_reader *reader;
    const tn_request *request;
    tn_chunk chunk;
    bool is_loaded, has_ended;
    tn_json_records records;
    tn_json_rows rows;
    tn_buffer reason;
} json_cursor;

static tn_status claim(tn_cursor *base, bool *found) {
    json_cursor *cursor = TN_OWNER(base, json_cursor, base);
    json_reader *reader = cursor->reader;
    if (tn_source_position(reader->source) < reader->first_record)
        tn_source_skip(reader->source, reader->head.size);
    cursor->is_loaded = cursor->has_ended = false;
    return tn_chunk_claim(&cursor->chunk, cursor->request->split_size, found);
}

static tn_status load(json_cursor *cursor) {
    tn_chunk *chunk = &cursor->chunk;
    TN_TRY(tn_chunk_load(chunk));
    static const char nothing[TN_SLACK];
    if (chunk->text.size)
        ((char *)chunk->text.data)[chunk->text.size] = '\0';
    tn_json_records_init(&cursor->records, &cursor->reader->head,
                         chunk->text.size ? chunk->text : (tn_bytes){nothing, 0}, chunk->first_line,
                         chunk->is_last);
    cursor->rows.rank = chunk->number << 32;
    cursor->is_loaded = true;
    if (chunk->is_first && cursor->request->wrapped && !cursor->reader->head.is_whole)
        TN_TRY(
            tn_json_find_wrapped(chunk->text.data, cursor->request->wrapped, &(const char *){0}));
    return TN_OK;
}

static tn_status reject(json_cursor *cursor, bool can_skip) {
    tn_context *cx = cursor->reason.cx;
    TN_TRY(tn_check(cx));
    cursor->reason.size = 0;
    tn_json_records_explain(&cursor->records, &cursor->rows.object, &cursor->reason);
    bool is_skipped = can_skip && cursor->request->rejects;
    if (can_skip && !is_skipped)
        tn_buffer_printf(
            &cursor->reason, "; to skip such rows, use %s",
            tn_read_options_advice(cursor->reader->options, "ignore_errors", "true").text);
    if (!is_skipped)
        TN_TRY(tn_chunk_await_earlier(&cursor->chunk));
    TN_TRY(tn_check(cx));
    const tn_json_records *records = &cursor->records;
    tn_bad_row row = {cursor->reader->name,
                      records->line,
                      cursor->reason.data,
                      {records->start, is_skipped ? (size_t)(records->at - records->start) : 0}};
    tn_json_rows_skip(&cursor->rows);
    return tn_reject(cx, is_skipped ? cursor->request : &(tn_request){0}, &row);
}

static tn_status next(tn_cursor *base, const tn_batch **batch) {
    json_cursor *cursor = TN_OWNER(base, json_cursor, base);
    tn_json_rows *rows = &cursor->rows;
    if (!cursor->is_loaded)
        TN_TRY(load(cursor));
    tn_json_rows_clear(rows);
    while (!cursor->has_ended && rows->batch.rows < cursor->request->batch_rows) {
        tn_json_step step = tn_json_records_next(&cursor->records, &rows->object);
        if (step == TN_JSON_RECORD)
            TN_TRY(tn_json_rows_add(rows, cursor->records.line));
        else if (step == TN_JSON_END)
            cursor->has_ended = true;
        else
            TN_TRY(reject(cursor, step == TN_JSON_BAD_RECORD));
    }
    *batch = rows->batch.rows ? &rows->batch : NULL;
    if (!*batch)
        tn_chunk_finish(&cursor->chunk);
    return TN_OK;
}

static tn_status cut_late(tn_cursor *base, const tn_index *selection, size_t count) {
    return tn_json_rows_cut_late(&TN_OWNER(base, json_cursor, base)->rows, selection, count);
}

static tn_status open_cursor(tn_reader *base, tn_arena *arena, const tn_request *request,
                             tn_cursor **opened) {
    json_reader *reader = TN_OWNER(base, json_reader, base);
    json_cursor *cursor;
    TN_NEW(cursor, arena, 1);
    *cursor = (json_cursor){.base = {.claim = claim, .next = next, .cut_late = cut_late},
                            .reader = reader,
                            .request = request};
    *opened = &cursor->base;
    TN_TRY(tn_buffer_init_in(&cursor->reason, arena));
    TN_TRY(tn_json_rows_init(&cursor->rows, arena, reader->name, reader->options, request));
    return tn_chunk_init(&cursor->chunk, arena, reader->chunker);
}

/* Faults are left for the scan to report. A record that the copy cuts off is one of them. */
static tn_status sample(tn_reader *base, tn_census *census, tn_wrapped *wrapped, bool *is_whole) {
    const json_reader *reader = TN_OWNER(base, json_reader, base);
    const tn_json_head *head = &reader->head;
    tn_arena *arena = census->numbers.arena;
    tn_request request = {.census = census};
    tn_json_rows rows;
    tn_json_records records;
    if (wrapped)
        TN_TRY(tn_json_find_wrapped(head->start.data, wrapped, &(const char *){0}));
    TN_TRY(tn_json_rows_init(&rows, arena, reader->name, reader->options, &request));
    tn_json_records_init(&records, head, head->start, head->first_line, head->is_whole);
    tn_json_step step;
    while ((step = tn_json_records_next(&records, &rows.object)) == TN_JSON_RECORD)
        TN_TRY(tn_json_rows_add(&rows, records.line));
    *is_whole = head->is_whole && step == TN_JSON_END;
    return tn_check(arena->cx);
}

/* If the start of the file ends within an array of its first record, that may pass the limit. */
static tn_status advise_on_overlong(json_reader *reader, tn_arena *arena, tn_framing *framing) {
    tn_wrapped wrapped = {.arena = arena};
    const char *path = NULL;
    tn_names_init(&wrapped.fields, arena);
    if (!reader->head.is_whole)
        TN_TRY(tn_json_find_wrapped(reader->head.start.data, &wrapped, &path));
    if (path)
        framing->overlong_hint =
            tn_arena_printf(arena, "one object that wraps all the records; to read those, use %s",
                            tn_read_options_advice(reader->options, "records", path).text);
    return tn_check(arena->cx);
}

tn_status tn_json_reader_open(tn_arena *arena, tn_source *source, const tn_read_options *options,
                              tn_reader **opened) {
    static const char *const descriptions[] = {[TN_JSON_LINES] = "JSON Lines",
                                               [TN_JSON_ARRAY] = "a JSON array of objects",
                                               [TN_JSON_INDENTED] = "indented JSON objects"};
    json_reader *reader;
    TN_NEW(reader, arena, 1);
    reader->name = tn_source_name(source);
    reader->source = source;
    reader->options = options;
    TN_TRY(tn_json_read_head(arena, source, &reader->head));
    const tn_json_framing *framing = &reader->head.framing;
    reader->base = (tn_reader){.has_late_columns = true,
                               .description = descriptions[framing->form],
                               .open_cursor = open_cursor,
                               .sample = sample};
    *opened = &reader->base;
    bool is_lines = framing->form == TN_JSON_LINES;
    reader->line_framing = *tn_line_framing();
    tn_framing *used = is_lines ? &reader->line_framing : &reader->head.framing.base;
    if (!options->records)
        TN_TRY(advise_on_overlong(reader, arena, used));
    TN_TRY(tn_chunker_new(arena, source, used, reader->head.first_line, &reader->chunker));
    reader->first_record = tn_source_position(source) + reader->head.size;
    if (is_lines)
        reader->base.cutter = tn_chunker_cutter(reader->chunker, reader->first_record);
    return TN_OK;
}
