/* Writes CSV, tab-separated text, and CSV for Excel. */
#include "data/decimal.h"
#include "data/print.h"
#include "format/csv/csv.h"
#include "format/csv/dialect.h"

typedef struct {
    tn_writer base;
    const tn_layout *layout;
    char separator;   /* a field that holds it is quoted */
    tn_bytes delim;   /* what parts fields: that byte, and perhaps more */
    tn_bytes nullstr; /* padded */
    bool is_for_excel, has_header;
} csv_writer;

typedef struct {
    tn_encoder base;
    const csv_writer *writer;
    tn_buffer scratch;
} csv_encoder;

static bool is_signed_numeral(tn_bytes text) {
    size_t digits = 0, points = 0, at = 1;
    for (; at < text.size && text.data[at] != 'e' && text.data[at] != 'E'; at++) {
        digits += text.data[at] >= '0' && text.data[at] <= '9';
        points += text.data[at] == '.' || text.data[at] == ',';
    }
    if (!digits || digits + points != at - 1)
        return false;
    if (at++ == text.size)
        return true;
    at += at < text.size && (text.data[at] == '+' || text.data[at] == '-');
    size_t exponent = at;
    while (at < text.size && text.data[at] >= '0' && text.data[at] <= '9')
        at++;
    return at > exponent && at == text.size;
}

/* Some spreadsheets look past leading white space. */
static bool would_run_as_formula(tn_bytes text) {
    if (text.size && (text.data[0] == '\t' || text.data[0] == '\r'))
        return true;
    while (text.size && (uint8_t)text.data[0] <= ' ')
        text = tn_bytes_after(text, 1);
    char first = text.size ? text.data[0] : 0;
    return first == '=' || first == '@' ||
           ((first == '+' || first == '-') && !is_signed_numeral(tn_bytes_trim(text)));
}

/* Appends any value, and a separator. `fields` is how many the column stands for. */
static tn_status put_value(csv_encoder *encoder, const tn_value *value, size_t fields,
                           tn_buffer *out) {
    const csv_writer *writer = encoder->writer;
    if (value->kind == TN_FAULT)
        return tn_fail(out->cx, "%.*s", TN_SPLAT(tn_value_bytes(value)));
    const bool is_null = value->kind == TN_NULL;
    tn_bytes text = is_null ? writer->nullstr : tn_value_text(value, &encoder->scratch);
    bool is_defused = writer->is_for_excel && !is_null && would_run_as_formula(text);
    char *start = tn_buffer_room(out, tn_csv_room(text.size, fields));
    if (!start)
        return TN_FAILED;
    char *end = tn_csv_put_field(start + is_defused, text, writer->separator);
    if (!is_null && !is_defused && text.size && tn_bytes_equal(text, writer->nullstr)) {
        start[0] = '"'; /* which tells it from a NULL */
        end = mempcpy(start + 1, text.data, text.size);
        *end++ = '"';
    }
    if (is_defused) {
        bool is_quoted = start[1] == '"';
        start[0] = '"';
        start[is_quoted] = '\'';
    }
    memset(end, writer->separator, fields);
    out->size += (size_t)(end - start) + fields;
    if (writer->delim.size > 1)
        tn_buffer_append(out, writer->delim.data + 1, writer->delim.size - 1);
    return TN_OK;
}

static bool is_bare(const csv_writer *writer, tn_bytes row) {
    if (writer->delim.size == 1)
        return tn_csv_is_bare(row, writer->separator);
    while (row.size && (tn_bytes_start_with(row, writer->delim) || tn_is_blank(row.data[0])))
        row = tn_bytes_after(row, tn_bytes_start_with(row, writer->delim) ? writer->delim.size : 1);
    return !row.size;
}

/* Readers skip a line of bare separators, so such a row gets quotes round its first field. */
static void protect_bare_row(const csv_writer *writer, size_t start, tn_buffer *out) {
    size_t size = out->size - start;
    if (!is_bare(writer, (tn_bytes){out->data + start, size}) || !tn_buffer_room(out, 2))
        return;
    char *row = out->data + start;
    size_t first = (size_t)((char *)rawmemchr(row, writer->separator) - row);
    memmove(row + first + 2, row + first, size - first);
    memmove(row + 1, row, first);
    row[0] = row[first + 1] = '"';
    out->size += 2;
}

/* The general way to write a row. */
static tn_status put_row(csv_encoder *encoder, const tn_batch *batch, const size_t *fields,
                         size_t row, tn_buffer *out) {
    size_t start = out->size;
    for (size_t c = 0; c < batch->width; c++) {
        const tn_value *value = &batch->columns[c].cells[row];
        if (value->kind == TN_SPAN) {
            if (!tn_buffer_room(out, value->size + 8)) /* grows once, for a giant one */
                return TN_FAILED;
            tn_buffer_append(out, value->data, value->size);
            tn_buffer_put(out, encoder->writer->separator);
        } else {
            TN_TRY(put_value(encoder, value, fields ? fields[c] : 1, out));
        }
    }
    TN_TRY(tn_check(out->cx));
    if (out->size > start) {
        protect_bare_row(encoder->writer, start, out);
        out->size -= encoder->writer->delim.size;
    }
    if (encoder->writer->is_for_excel)
        tn_buffer_put(out, '\r');
    tn_buffer_put(out, '\n');
    return tn_check(out->cx);
}

/* The quick way writes numbers without a look for the separator. */
static bool suits_quick_way(const csv_writer *writer) {
    return !writer->is_for_excel && !writer->nullstr.size && writer->delim.size == 1 &&
           !strchr("0123456789.-", writer->separator);
}

/* The quick way, for a row that fits before `limit`. Returns the row's end, or else NULL. */
static inline char *try_row(csv_encoder *encoder, const tn_batch *batch, const size_t *fields,
                            size_t row, char *out, const char *limit) {
    const char separator = encoder->writer->separator;
    const char *start = out;
    for (const tn_vector *column = batch->columns; column < batch->columns + batch->width;
         column++) {
        const tn_value *value = &column->cells[row];
        if (value->kind == TN_SPAN) {
            if (TN_UNLIKELY(value->size >= limit - out))
                return NULL;
            out = tn_copy_padded(out, value->data, value->size);
            *out++ = separator;
            continue;
        }
        if (tn_kind_is_short_decimal(value->kind)) {
            if (TN_UNLIKELY(limit - out <= TN_DECIMAL_ROOM))
                return NULL;
            out = tn_short_decimal_format(value, out);
            *out++ = separator;
            continue;
        }
        if (TN_UNLIKELY(value->kind == TN_FAULT))
            return NULL;
        tn_bytes text = value->kind == TN_TEXT   ? tn_value_bytes(value)
                        : value->kind == TN_NULL ? (tn_bytes){0}
                                                 : tn_value_text(value, &encoder->scratch);
        size_t count = fields ? fields[column - batch->columns] : 1;
        if (TN_UNLIKELY(tn_csv_room(text.size, count) > (size_t)(limit - out)))
            return NULL;
        out = tn_csv_put_field(out, text, separator);
        do
            *out++ = separator;
        while (--count);
    }
    if (TN_UNLIKELY(out == start || tn_csv_is_bare_start(*start, separator)) &&
        tn_csv_is_bare((tn_bytes){start, (size_t)(out - start)}, separator))
        return NULL;
    out[-1] = '\n';
    return out;
}

static tn_status encode(tn_encoder *base, const tn_batch *batch, size_t *next_row,
                        tn_buffer *piece) {
    csv_encoder *encoder = (csv_encoder *)base;
    const size_t *fields = encoder->writer->layout->fields;
    const bool may_hurry = suits_quick_way(encoder->writer);
    size_t row = *next_row;
    do {
        char *out = tn_buffer_room(piece, 4 * TN_KIB), *end;
        if (!out)
            return TN_FAILED;
        const char *limit = piece->data + piece->capacity;
        while (may_hurry && row < batch->rows && (size_t)(out - piece->data) < TN_PIECE_SIZE &&
               (end = try_row(encoder, batch, fields, row, out, limit))) {
            out = end;
            row++;
        }
        piece->size = (size_t)(out - piece->data);
        if (row < batch->rows && (piece->size < TN_PIECE_SIZE || row == *next_row))
            TN_TRY(put_row(encoder, batch, fields, row++, piece));
    } while (row < batch->rows && piece->size < TN_PIECE_SIZE);
    *next_row = row;
    if (encoder->scratch.capacity > TN_GIANT_RECORD)
        tn_buffer_release(&encoder->scratch);
    return tn_check(piece->cx);
}

static tn_status open_encoder(tn_writer *writer, tn_arena *arena, tn_encoder **opened) {
    csv_encoder *encoder;
    TN_NEW(encoder, arena, 1);
    *encoder = (csv_encoder){.base.encode = encode, .writer = (csv_writer *)writer};
    *opened = &encoder->base;
    return tn_buffer_init_in(&encoder->scratch, arena);
}

static tn_status put_header(csv_writer *writer, tn_arena *arena, tn_buffer *out) {
    const tn_schema *schema = &writer->layout->schema;
    tn_encoder *encoder;
    tn_batch names;
    TN_TRY(open_encoder(&writer->base, arena, &encoder));
    TN_TRY(tn_batch_init(&names, arena, schema->count, 1));
    for (size_t c = 0; c < schema->count; c++) {
        *names.columns[c].cells =
            tn_value_of_bytes(TN_STRING, tn_bytes_of(schema->columns[c].name));
        TN_TRY(tn_value_keep(names.columns[c].cells, arena));
    }
    return put_row((csv_encoder *)encoder, &names, NULL, 0, out);
}

static tn_status begin(tn_writer *base, tn_buffer *out) {
    csv_writer *writer = (csv_writer *)base;
    if (writer->is_for_excel)
        tn_buffer_printf(out, "\xEF\xBB\xBF");
    if (!writer->has_header)
        return tn_check(out->cx);
    tn_arena arena;
    tn_arena_init(&arena, out->cx);
    tn_status status = put_header(writer, &arena, out);
    tn_arena_release(&arena);
    return status;
}

static tn_status open_writer(tn_arena *arena, const tn_layout *layout,
                             const tn_write_options *options, const char *usual_delim,
                             tn_writer **opened) {
    const char *delim = options->values[TN_WRITE_DELIM],
               *nullstr = options->values[TN_WRITE_NULLSTR];
    delim = delim ? delim : usual_delim;
    if (!(nullstr = tn_arena_copy(arena, tn_bytes_of(nullstr ? nullstr : ""))))
        return TN_FAILED;
    if (strchr(nullstr, *delim))
        return tn_invalid(arena->cx, "the write option `nullstr` cannot hold the separator %s",
                          tn_show((tn_bytes){delim, 1}).text);
    csv_writer *writer;
    TN_NEW(writer, arena, 1);
    *writer = (csv_writer){.base = {.begin = begin, .open_encoder = open_encoder},
                           .layout = layout,
                           .separator = *delim,
                           .delim = tn_bytes_of(delim),
                           .nullstr = tn_bytes_of(nullstr),
                           .has_header = !tn_write_option_is(options, TN_WRITE_HEADER, "false")};
    *opened = &writer->base;
    return TN_OK;
}

tn_status tn_csv_writer_open(tn_arena *arena, const tn_layout *layout,
                             const tn_write_options *options, tn_writer **writer) {
    return open_writer(arena, layout, options, ",", writer);
}

tn_status tn_tsv_writer_open(tn_arena *arena, const tn_layout *layout,
                             const tn_write_options *options, tn_writer **writer) {
    return open_writer(arena, layout, options, "\t", writer);
}

tn_status tn_excel_writer_open(tn_arena *arena, const tn_layout *layout,
                               const tn_write_options *options, tn_writer **writer) {
    TN_TRY(open_writer(arena, layout, options, ",", writer));
    TN_OWNER(*writer, csv_writer, base)->is_for_excel = true;
    return TN_OK;
}
