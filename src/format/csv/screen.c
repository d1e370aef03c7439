/* Decides which records are rows. Nearly all pass a few cheap tests; the rest are examined. */
#include <inttypes.h>
#include <stdio.h>

#include "format/csv/file.h"

static tn_bytes text_of(const tn_csv_cursor *cursor, const tn_csv_record *record) {
    return (tn_bytes){cursor->index.text.data + record->start, record->end - record->start};
}

static tn_shown show_column(const tn_csv_file *file, size_t field) {
    const tn_schema *schema = &file->reader.schema;
    return tn_show(tn_bytes_of(schema->columns[tn_min(field, schema->count - 1)].name));
}

/* The fields after the last column, as they stand. */
static tn_bytes surplus_of(const tn_csv_cursor *cursor, const tn_csv_record *record) {
    uint32_t start = cursor->index.cuts[record->first_cut + cursor->index.columns - 1] + 1;
    return (tn_bytes){cursor->index.text.data + start, record->end - start};
}

static bool holds_only_empty_fields(const tn_csv_dialect *dialect, tn_bytes text) {
    const char empty_quotes[] = {dialect->quote, dialect->quote};
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        const char *cut = memchr(at, dialect->separator, (size_t)(end - at));
        tn_bytes field = tn_bytes_trim((tn_bytes){at, (size_t)((cut ? cut : end) - at)});
        if (field.size && !(dialect->quote && tn_bytes_equal(field, (tn_bytes){empty_quotes, 2})))
            return false;
        at = cut ? cut + 1 : end;
    }
    return true;
}

static const char *advise_on_quotes(tn_bytes raw) {
    return memmem(raw.data, raw.size, "\\\"", 2)
               ? "if \\\" stands for a quote in this file, set the read option escape='\\'"
               : "if quotes are plain text in this file, set the read option quote=''";
}

/* Says what is wrong with a record, if anything is. */
static bool find_fault(const tn_csv_cursor *cursor, const tn_csv_record *record, bool may_be_binary,
                       char *reason, size_t room) {
    const tn_csv_file *file = cursor->file;
    size_t columns = cursor->index.columns;
    bool is_suspect = may_be_binary || record->marks & TN_CSV_ODD;
    for (size_t f = 0; is_suspect && f < tn_min(record->fields, columns); f++) {
        tn_bytes raw = tn_csv_raw_field(cursor, record, f);
        if (!tn_csv_field_is_sound(&file->head.dialect, raw))
            return snprintf(reason, room,
                            "column %s: the quote that opens %s does not close at the end of the "
                            "field; %s",
                            show_column(file, f).text, tn_show(raw).text, advise_on_quotes(raw));
        if (may_be_binary && tn_utf8_prefix(raw) < raw.size)
            return snprintf(reason, room,
                            "column %s: %s is not UTF-8; name the file's encoding with a read "
                            "option such as encoding=latin1",
                            show_column(file, f).text, tn_show(raw).text);
    }
    if (record->fields < columns && !file->options->null_padding)
        return snprintf(reason, room,
                        "the row %s has %" PRIu32 " of %zu fields, and none for column %s; the "
                        "read option null_padding=true fills such rows with NULL",
                        tn_show(text_of(cursor, record)).text, record->fields, columns,
                        show_column(file, record->fields).text);
    if (record->fields > columns &&
        !holds_only_empty_fields(&file->head.dialect, surplus_of(cursor, record)))
        return snprintf(reason, room,
                        "the row has more than %zu field%s: %s follows column %s; check the read "
                        "options delim and quote, or skip such rows with ignore_errors=true",
                        columns, tn_plural(columns), tn_show(surplus_of(cursor, record)).text,
                        show_column(file, columns - 1).text);
    return false;
}

static void warn_of_doubts(tn_csv_cursor *cursor, const tn_csv_record *record, uint64_t line) {
    tn_csv_file *file = cursor->file;
    tn_context *cx = cursor->batch_arena->cx;
    tn_bytes text = text_of(cursor, record);
    if (tn_bytes_start_with(text, tn_bytes_of(TN_CSV_BOM))) /* as where files were concatenated */
        text = tn_bytes_after(text, strlen(TN_CSV_BOM));
    if (text.size && tn_bytes_equal(text, file->head.header) &&
        !atomic_exchange(&file->told_of_header, true))
        tn_notice(cx, TN_WARNING,
                  "%s, line %" PRIu64 ": this repeats the header; it is read as data", file->name,
                  line);
    if (record->marks & TN_CSV_BROKEN && file->head.dialect.separator == '\t' &&
        !atomic_exchange(&file->told_of_break, true))
        tn_notice(cx, TN_WARNING,
                  "%s, line %" PRIu64 ": a quoted field runs over a line break; if those are two "
                  "stray quotes, set the read option quote=''",
                  file->name, line);
}

static tn_status examine(tn_csv_cursor *cursor, const tn_csv_record *record, bool may_be_binary,
                         bool *is_row) {
    tn_csv_file *file = cursor->file;
    tn_context *cx = cursor->batch_arena->cx;
    uint64_t line = cursor->first_line + record->line;
    *is_row = false;
    if (tn_csv_is_bare(text_of(cursor, record), file->head.dialect.separator)) {
        if (cursor->index.columns == 1 && !atomic_exchange(&file->told_of_blank, true))
            tn_notice(cx, TN_NOTE,
                      "%s, line %" PRIu64 ": blank lines are skipped, not read as NULL; a NULL "
                      "row is written \"\"",
                      file->name, line);
        return TN_OK;
    }
    char reason[1024];
    if (find_fault(cursor, record, may_be_binary, reason, sizeof reason)) {
        if (!cursor->request->rejects)
            TN_TRY(tn_chunk_await_earlier(&cursor->chunk));
        return tn_reject(cx, cursor->request,
                         &(tn_bad_row){file->name, line, reason, text_of(cursor, record)});
    }
    warn_of_doubts(cursor, record, line);
    *is_row = true;
    return TN_OK;
}

void tn_csv_list_doubts(tn_csv_file *file) {
    const tn_csv_head *head = &file->head;
    if (head->header.size)
        file->doubts[(uint8_t)head->header.data[0]] = 1;
    for (size_t first = 0; first < TN_COUNT(file->doubts); first++)
        if (tn_csv_is_bare_start((char)first, head->dialect.separator) ||
            (char)first == TN_CSV_BOM[0])
            file->doubts[first] = UINT32_MAX;
}

/* Counts the records, from the first, that are plainly rows. */
static size_t count_sound(const tn_csv_cursor *cursor, const tn_csv_record *records, size_t count) {
    const tn_csv_file *file = cursor->file;
    const uint8_t *text = (const uint8_t *)cursor->index.text.data;
    const uint32_t columns = (uint32_t)cursor->index.columns;
    const uint32_t marks = TN_CSV_ODD | (file->head.dialect.separator == '\t' ? TN_CSV_BROKEN : 0);
    const uint32_t header_size = (uint32_t)file->head.header.size;
    const tn_csv_record *record = records;
    while (record < records + count && record->fields == columns && !(record->marks & marks) &&
           ((record->end - record->start) ^ header_size) >= file->doubts[text[record->start]])
        record++;
    return (size_t)(record - records);
}

tn_status tn_csv_screen(tn_csv_cursor *cursor) {
    tn_csv_index *index = &cursor->index;
    const bool may_be_binary = !index->is_ascii && tn_utf8_prefix(index->text) < index->text.size;

    size_t kept = 0;
    for (size_t i = 0; i < index->count; i++) {
        size_t sound =
            may_be_binary ? 0 : count_sound(cursor, index->records + i, index->count - i);
        if (kept != i)
            memmove(index->records + kept, index->records + i, sound * sizeof *index->records);
        kept += sound;
        if ((i += sound) == index->count)
            break;
        bool is_row;
        TN_TRY(examine(cursor, &index->records[i], may_be_binary, &is_row));
        index->records[kept] = index->records[i];
        kept += is_row;
    }
    index->count = kept;
    return TN_OK;
}
