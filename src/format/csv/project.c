/* Decodes the fields that were asked for, a column at a time. */
#include "base/vectorized.h"
#include "format/csv/file.h"

static bool is_null(const tn_csv_file *file, tn_bytes raw, tn_bytes text) {
    const tn_read_options *options = file->options;
    if (raw.size != text.size && (options->no_quoted_nulls || (options->escape && text.size == 2 &&
                                                               *text.data == options->escape)))
        return false; /* it was quoted, or is `\\N` where `\N` is the NULL */
    return (!text.size && !options->is_verbatim) || tn_read_options_name_null(options, text);
}

static tn_status decode(tn_csv_cursor *cursor, const tn_csv_record *record, size_t field,
                        tn_value *value) {
    const tn_csv_dialect *dialect = &cursor->file->head.dialect;
    *value = (tn_value){0};
    if (field >= record->fields)
        return TN_OK;
    tn_bytes raw = tn_csv_raw_field(cursor, record, field), text;
    if (dialect->is_padded)
        raw = tn_csv_unpad(dialect, raw);
    TN_TRY(tn_csv_field_text(dialect, raw, cursor->batch_arena, &text));
    if (is_null(cursor->file, raw, text))
        return TN_OK;
    *value = tn_value_of_bytes(TN_TEXT, text);
    const tn_csv_sheet *sheet = cursor->file->options->as_sheet;
    return sheet ? sheet->decode(sheet, raw, cursor->first_line + record->line, field,
                                 cursor->batch_arena, value)
                 : TN_OK;
}

/* As in Hive, an empty field is NULL in a column of any type but text. */
static void clear_empty_if_typed(const tn_csv_file *file, size_t column, size_t count,
                                 tn_value *values) {
    const tn_read_options *options = file->options;
    tn_bytes name = tn_bytes_of(file->head.schema.columns[column].name);
    bool is_typed = false;
    for (size_t i = 0; i < options->type_count; i++)
        if (tn_same_name(tn_bytes_of(options->types[i].column), name))
            is_typed = !tn_kind_has_bytes(options->types[i].type.kind);
    for (size_t i = 0; is_typed && i < count; i++)
        if (!values[i].size)
            values[i] = (tn_value){0};
}

/* As tn_csv_raw, with its test out of the loop. A field's bounds are the two cuts around it. */
static TN_VECTORIZED void view_fields(const tn_csv_index *index, const tn_csv_record *records,
                                      size_t count, size_t field, tn_value *restrict values) {
    typedef uint64_t word __attribute__((may_alias));
    const uint32_t *cuts = index->cuts + field;
    uint64_t bounds[TN_MOST_BATCH_ROWS];
    if (field == 0)
        for (size_t i = 0; i < count; i++)
            bounds[i] = (uint64_t)cuts[records[i].first_cut] << 32 | (records[i].start - 1);
    else
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            bounds[i] = tn_load64(cuts + records[i].first_cut - 1);
    const uintptr_t text = (uintptr_t)index->text.data;
    word *restrict cells = (word *)values;
    for (size_t i = 0; i < count; i++) {
        const uint64_t start = (bounds[i] + 1) & UINT32_MAX, size = (bounds[i] >> 32) - start;
        cells[2 * i] = text + start;
        cells[2 * i + 1] = size ? size | (uint64_t)TN_TEXT << 32 : 0;
    }
}

static tn_status project_column(tn_csv_cursor *cursor, const tn_csv_record *records, size_t count,
                                size_t field, tn_value *values) {
    const tn_read_options *options = cursor->file->options;
    const tn_csv_dialect *dialect = &cursor->file->head.dialect;
    const char quote = dialect->quote;
    if (options->null_padding || options->nullstr_count || dialect->is_spaced ||
        dialect->is_padded || options->as_sheet) {
        for (size_t i = 0; i < count; i++)
            TN_TRY(decode(cursor, &records[i], field, &values[i]));
        if (options->is_verbatim)
            clear_empty_if_typed(cursor->file, field, count, values);
        return TN_OK;
    }
    view_fields(&cursor->index, records, count, field, values);
    if (!cursor->index.has_quotes)
        return TN_OK;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        if (TN_UNLIKELY(*values[i].data == quote))
            TN_TRY(decode(cursor, &records[i], field, &values[i]));
    return TN_OK;
}

/* For a record that the output would write differently. */
static tn_status reencode(tn_csv_cursor *cursor, const tn_csv_record *record,
                          const tn_scan_column *projected, tn_value *span) {
    const char separator = cursor->file->reader.span_separator;
    size_t last = tn_min(projected->column + projected->count, record->fields) - 1;
    size_t size = projected->column <= last
                      ? tn_csv_raw(&cursor->index, record, projected->column, last).size
                      : 0;
    char *start = tn_arena_alloc(cursor->batch_arena, tn_csv_room(size, projected->count)),
         *out = start;
    if (!start)
        return TN_FAILED;
    for (size_t field = projected->column; field < projected->column + projected->count; field++) {
        tn_value value;
        TN_TRY(decode(cursor, record, field, &value));
        out = tn_csv_put_field(out, tn_value_bytes(&value), separator);
        *out++ = separator;
    }
    *span = tn_value_of_bytes(TN_SPAN, (tn_bytes){start, (size_t)(out - start) - 1});
    return TN_OK;
}

/* Any quoted field counts as a possible match, since encoding it again costs only time. */
static bool may_hold_named_null(const tn_csv_cursor *cursor, const tn_csv_record *record,
                                const tn_scan_column *projected) {
    for (size_t field = projected->column; field < projected->column + projected->count; field++) {
        tn_bytes raw = tn_csv_raw(&cursor->index, record, field, field);
        if (*raw.data == '"' || tn_read_options_name_null(cursor->file->options, raw))
            return true;
    }
    return false;
}

static tn_status project_span(tn_csv_cursor *cursor, const tn_csv_record *records, size_t count,
                              const tn_scan_column *projected, tn_value *spans) {
    const tn_csv_index index = cursor->index;
    const size_t first = projected->column, last = first + projected->count - 1;
    const bool has_nullstr = cursor->file->options->nullstr_count;
    for (size_t i = 0; i < count; i++) {
        const tn_csv_record *record = &records[i];
        if (TN_UNLIKELY(record->marks & (TN_CSV_ODD | TN_CSV_NEEDLESS) || last >= record->fields ||
                        (has_nullstr && may_hold_named_null(cursor, record, projected))))
            TN_TRY(reencode(cursor, record, projected, &spans[i]));
        else
            spans[i] = tn_value_of_bytes(TN_SPAN, tn_csv_raw(&index, record, first, last));
    }
    return TN_OK;
}

tn_status tn_csv_project(tn_csv_cursor *cursor, const tn_csv_record *records, size_t count,
                         bool is_late_pass) {
    const tn_request *request = cursor->request;
    const int64_t origin = request->origin + (int64_t)cursor->first_line;
    for (size_t p = 0; p < request->projected_count; p++) {
        const tn_scan_column *projected = &request->projection[p];
        tn_value *values = cursor->batch.columns[p].cells;
        if (is_late_pass != (request->is_late && request->is_late[p]))
            continue;
        switch (projected->kind) {
        case TN_SCAN_COLUMN:
            TN_TRY(project_column(cursor, records, count,
                                  cursor->file->head.lead + projected->column, values));
            break;
        case TN_SCAN_SPAN: TN_TRY(project_span(cursor, records, count, projected, values)); break;
        case TN_SCAN_ORIGIN:
            for (size_t i = 0; i < count; i++)
                values[i] = tn_value_of_integer(origin + records[i].line);
            break;
        }
    }
    return TN_OK;
}
