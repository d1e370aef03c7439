/* Decides which records are rows. Nearly all pass a few cheap tests; the rest are examined. */
#include <inttypes.h>
#include <stdio.h>

#include "base/bytes.h"
#include "format/csv/advice.h"
#include "format/csv/cells.h"
#include "format/csv/file.h"

static tn_bytes text_of(const tn_csv_cursor *cursor, const tn_csv_record *record) {
    return (tn_bytes){cursor->index.text.data + record->start, record->end - record->start};
}

static tn_shown show_column(const tn_csv_file *file, size_t field) {
    const tn_schema *schema = &file->reader.schema;
    field -= tn_min(field, file->head.lead);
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

static tn_shown advise(const tn_csv_cursor *cursor, const char *key, const char *value) {
    return tn_read_options_advice(cursor->file->options, key, value);
}

static bool find_fault_in_field(const tn_csv_cursor *cursor, tn_bytes raw, size_t field,
                                bool may_be_binary, char *reason, size_t room) {
    const tn_csv_file *file = cursor->file;
    if (!tn_csv_field_is_sound(&file->head.dialect, raw)) {
        bool has_escape = !file->options->escape && memmem(raw.data, raw.size, "\\\"", 2);
        return snprintf(reason, room,
                        "column %s: the quote that opens %s does not close at the end of the "
                        "field; if %s in this file, use %s",
                        show_column(file, field).text, tn_show(raw).text,
                        has_escape ? "\\\" stands for a quote" : "quotes are plain text",
                        has_escape ? advise(cursor, "escape", "\\").text
                                   : advise(cursor, "quote", "").text);
    }
    if (may_be_binary && tn_utf8_prefix(raw) < raw.size)
        return snprintf(reason, room,
                        "column %s: %s is not UTF-8; name the file's encoding, as with %s",
                        show_column(file, field).text, tn_show(raw).text,
                        tn_csv_advise_encoding(file->options, raw).text);
    return false;
}

/* Says what is wrong with a record, if anything is. */
static bool find_fault(const tn_csv_cursor *cursor, const tn_csv_record *record, bool may_be_binary,
                       char *reason, size_t room) {
    const tn_csv_file *file = cursor->file;
    size_t columns = cursor->index.columns;
    bool is_suspect = may_be_binary || record->marks & TN_CSV_ODD;
    for (size_t f = 0; is_suspect && f < tn_min(record->fields, columns); f++)
        if (find_fault_in_field(cursor, tn_csv_raw_field(cursor, record, f), f, may_be_binary,
                                reason, room))
            return true;
    if (record->fields < columns && !file->options->null_padding)
        return snprintf(reason, room,
                        "the row %s has %" PRIu32 " of %zu fields, and none for column %s; use %s "
                        "to fill such rows with NULL",
                        tn_show(text_of(cursor, record)).text, record->fields, columns,
                        show_column(file, record->fields).text,
                        advise(cursor, "null_padding", "true").text);
    if (record->fields <= columns ||
        holds_only_empty_fields(&file->head.dialect, surplus_of(cursor, record)))
        return false;
    const tn_csv_sheet *sheet = file->options->as_sheet;
    if (sheet) {
        sheet->explain(sheet, surplus_of(cursor, record), reason, room);
        return true;
    }
    char remedy[2 * sizeof(tn_shown)];
    if (columns == 1 && !file->options->width_count)
        snprintf(remedy, sizeof remedy, "use %s if each line is one value",
                 tn_csv_advise_one_column(file->options, cursor->index.text).text);
    else
        snprintf(remedy, sizeof remedy, "check the read options %s",
                 file->options->width_count ? "widths and skip" : "delim and quote");
    return snprintf(reason, room,
                    "the row has more than %zu field%s: %s follows column %s; %s, or skip such "
                    "rows with %s",
                    columns, tn_plural(columns), tn_show(surplus_of(cursor, record)).text,
                    show_column(file, columns - 1).text, remedy,
                    advise(cursor, "ignore_errors", "true").text);
}

/* Adds what else a line with the wrong number of fields may be. */
static void suggest_cause(const tn_csv_cursor *cursor, const tn_csv_record *record, char *reason,
                          size_t room) {
    enum { FOOTER_LINES = 20, FOOTER_SIZE = 4096 };
    const tn_csv_file *file = cursor->file;
    const tn_chunk *chunk = &cursor->chunk;
    const tn_bytes text = text_of(cursor, record);
    const tn_bytes rest = tn_bytes_after(chunk->text, (size_t)(text.data - chunk->text.data));
    const char escaped_cut[] = {'\\', file->head.dialect.separator};
    const size_t used = strlen(reason);
    reason += used;
    room -= used;
    if (*text.data == '#')
        snprintf(reason, room, "; if it is a comment, use %s", advise(cursor, "comment", "#").text);
    else if (!file->options->escape && !file->options->as_sheet &&
             (memmem(text.data, text.size, escaped_cut, 2) || tn_has_suffix(text, "\\")))
        snprintf(reason, room, "; if this is a dump with escapes, use %s",
                 advise(cursor, "escape", "\\").text);
    else if (escaped_cut[1] == '\t' && !file->options->has_quote &&
             memchr(text.data, '"', text.size))
        snprintf(reason, room, "; if quotes are plain text, use %s",
                 advise(cursor, "quote", "").text);
    else if (cursor->footer.has_odd_end && rest.size < FOOTER_SIZE &&
             tn_csv_footer_lines(rest) <= FOOTER_LINES)
        snprintf(reason, room, "; if it starts a footer, use %s",
                 tn_csv_advise_count(file->options, "skip_footer", tn_csv_footer_lines(rest)).text);
}

/* Files with these separators seldom quote, so a quote in them may well be text. */
static bool suspects_quotes(const tn_csv_file *file) {
    return file->head.dialect.separator < ' ' && !file->options->has_quote;
}

/* Whether two or more of a record's lines would be whole rows if quotes were plain text. */
static bool swallows_rows(const tn_csv_head *head, tn_bytes text) {
    size_t rows = 0, fields = 1;
    for (size_t at = 0; at <= text.size; at++) {
        if (at < text.size && text.data[at] != '\n' && text.data[at] != '\r') {
            fields += text.data[at] == head->dialect.separator;
            continue;
        }
        rows += fields > 1 && fields >= head->schema.count && fields <= head->fields;
        fields = 1;
    }
    return rows > 1;
}

/* In one column a blank line is a NULL. In more, it is not a row. */
static bool keeps_blank_lines(const tn_csv_file *file) {
    return file->head.fields == 1 && !file->head.has_double_cr;
}

static void report_header(tn_csv_file *file, tn_context *cx) {
    if (atomic_exchange(&file->has_warned_of_header, true))
        return;
    if (file->head.schema.count > 1)
        tn_notice(cx, TN_NOTE, "%s: skipped the lines that repeat the header", file->name);
    else
        tn_notice(
            cx, TN_WARNING,
            "%s: a row repeats the header, and is read as data, since the table has one column",
            file->name);
}

static tn_status examine(tn_csv_cursor *cursor, tn_csv_record *record, bool may_be_binary,
                         bool *is_row) {
    tn_csv_file *file = cursor->file;
    const tn_csv_head *head = &file->head;
    tn_context *cx = cursor->batch_arena->cx;
    const uint64_t line = cursor->first_line + record->line;
    const tn_bytes text = text_of(cursor, record);
    *is_row = false;
    if (!file->options->is_verbatim && tn_csv_is_bare(text, head->dialect.separator)) {
        *is_row = keeps_blank_lines(file);
        cursor->index.cuts[record->first_cut] = record->start; /* its one field is empty */
        return TN_OK;
    }
    if (tn_csv_repeats_header(head, text))
        report_header(file, cx);
    if (tn_csv_is_furniture(head, text) ||
        (head->dialect.is_padded && record->fields < cursor->index.columns &&
         tn_csv_is_rule(text, head->dialect.separator)))
        return TN_OK;
    if (record->marks & TN_CSV_BROKEN && suspects_quotes(file) && swallows_rows(head, text)) {
        TN_TRY(tn_chunk_await_earlier(&cursor->chunk));
        return tn_fail(
            cx,
            "%s, line %" PRIu64 ": a quote runs on over lines that look like whole rows; "
            "use %s if quotes are plain text, or %s if they enclose one field",
            file->name, line, advise(cursor, "quote", "").text, advise(cursor, "quote", "\"").text);
    }
    char reason[2048];
    *is_row = !find_fault(cursor, record, may_be_binary, reason, sizeof reason);
    if (*is_row)
        return TN_OK;
    if (!cursor->request->rejects) {
        TN_TRY(tn_chunk_await_earlier(&cursor->chunk));
        if (record->fields != cursor->index.columns &&
            !(record->marks & TN_CSV_ODD && record->marks & TN_CSV_BROKEN))
            suggest_cause(cursor, record, reason, sizeof reason);
    }
    return tn_reject(cx, cursor->request, &(tn_bad_row){file->name, line, reason, text});
}

static void suspect_lines_like(tn_csv_file *file, tn_bytes line) {
    if (!line.size)
        return;
    const uint8_t first = (uint8_t)line.data[0];
    uint32_t least = (uint32_t)line.size, end = least + 1;
    if (file->suspects[first].count) {
        end = (uint32_t)tn_max(end, file->suspects[first].least + file->suspects[first].count);
        least = (uint32_t)tn_min(least, file->suspects[first].least);
    }
    file->suspects[first].least = least;
    file->suspects[first].count = end - least;
}

void tn_csv_list_suspects(tn_csv_file *file) {
    const tn_csv_head *head = &file->head;
    for (size_t first = 0; !file->options->is_verbatim && first < TN_COUNT(file->suspects); first++)
        if (tn_csv_is_bare_start((char)first, head->dialect.separator) ||
            (char)first == TN_CSV_BOM[0])
            file->suspects[first].count = UINT32_MAX;
    suspect_lines_like(file, head->header);
    suspect_lines_like(file, head->requoted);
    suspect_lines_like(file, head->rule);
    suspect_lines_like(file, head->comment);
}

/* Counts the records, from the first, that are plainly rows. */
static size_t count_sound(const tn_csv_cursor *cursor, const tn_csv_record *records, size_t count) {
    const tn_csv_file *file = cursor->file;
    const uint8_t *text = (const uint8_t *)cursor->index.text.data;
    const uint32_t columns = (uint32_t)cursor->index.columns;
    const uint32_t marks = TN_CSV_ODD | (suspects_quotes(file) ? TN_CSV_BROKEN : 0);
    const tn_csv_record *record = records;
    while (record < records + count && record->fields == columns && !(record->marks & marks) &&
           record->end - record->start - file->suspects[text[record->start]].least >=
               file->suspects[text[record->start]].count)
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
