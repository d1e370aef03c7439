#include "format/serde/sqoop.h"

#include "base/hex.h"
#include "data/calendar.h"
#include "data/cast.h"
#include "data/print.h"

/* As toString() of java.sql's classes: a time has no fraction, and a timestamp always has one. */
static char *format_scalar(tn_value value, tn_type type, char *room) {
    if (value.kind == TN_TIME) {
        tn_moment moment = tn_moment_of(&value);
        moment.nanoseconds -= moment.nanoseconds % TN_SECOND;
        return tn_moment_format(moment, TN_TIME, room);
    }
    if (value.kind != TN_TIMESTAMP && value.kind != TN_LOCAL_TIMESTAMP)
        return tn_hive_format_scalar(&value, type, room);
    value.kind = TN_LOCAL_TIMESTAMP;
    room = tn_hive_format_scalar(&value, type, room);
    return tn_moment_of(&value).nanoseconds % TN_SECOND ? room : stpcpy(room, ".0");
}

/* As Hadoop's BytesWritable: `00 ff`. */
static void put_hex(tn_bytes bytes, tn_buffer *out) {
    char *at = tn_buffer_room(out, 3 * bytes.size);
    for (size_t i = 0; at && i < bytes.size; i++) {
        *at++ = "0123456789abcdef"[(uint8_t)bytes.data[i] >> 4];
        *at++ = "0123456789abcdef"[bytes.data[i] & 15];
        *at++ = ' ';
    }
    out->size += at && bytes.size ? 3 * bytes.size - 1 : 0;
}

static void put_string(tn_bytes text, const char *replacement, tn_buffer *out) {
    size_t start = 0;
    for (size_t i = 0; replacement && i < text.size; i++) {
        if (text.data[i] != '\n' && text.data[i] != '\r' && text.data[i] != '\1')
            continue;
        tn_buffer_append(out, text.data + start, i - start);
        tn_buffer_append(out, replacement, strlen(replacement));
        start = i + 1;
    }
    tn_buffer_append(out, text.data + start, text.size - start);
}

static bool is_delimiter(const tn_sqoop_form *form, char byte) {
    return byte == form->separator || byte == form->line_end;
}

static bool needs_escape(const tn_sqoop_form *form, char byte) {
    return form->escape &&
           (byte == form->escape || (form->quote ? byte == form->quote : is_delimiter(form, byte)));
}

/* Escapes and quotes, in place, the field that runs from `start` to the buffer's end. */
static void protect(const tn_sqoop_form *form, size_t start, tn_buffer *out) {
    size_t escapes = 0, from = out->size;
    bool is_quoted = form->always_quotes;
    for (size_t i = start; i < from; i++) {
        escapes += needs_escape(form, out->data[i]);
        is_quoted |= is_delimiter(form, out->data[i]);
    }
    is_quoted &= form->quote != 0;
    const size_t more = escapes + (is_quoted ? 2 : 0);
    if (!more || !tn_buffer_room(out, more))
        return;
    char *to = out->data + (out->size += more);
    if (is_quoted)
        *--to = form->quote;
    while (from > start) {
        *--to = out->data[--from];
        if (needs_escape(form, *to))
            *--to = form->escape;
    }
    if (is_quoted)
        *--to = form->quote;
}

tn_status tn_print_sqoop_row(tn_row_printer *printer, const tn_sqoop_form *form, size_t row,
                             tn_buffer *out) {
    for (size_t c = 0, count = printer->columns->count; c < count; c++) {
        const size_t start = out->size;
        char *room = tn_buffer_room(out, TN_SCALAR_ROOM);
        tn_value cell;
        TN_TRY(room ? tn_printed_cell(printer, &printer->vectors[c], row, &cell) : TN_FAILED);
        if (cell.kind == TN_NULL)
            put_string(tn_bytes_of(form->is_string[c] ? form->null_string : form->null_other), NULL,
                       out);
        else if (tn_kind_is_scalar(cell.kind))
            out->size += (size_t)(format_scalar(cell, printer->vectors[c].type, room) - room);
        else if (cell.kind == TN_BINARY)
            put_hex(tn_value_bytes(&cell), out);
        else
            put_string(tn_value_bytes(&cell), form->replacement, out);
        if (form->quote || form->escape)
            protect(form, start, out);
        tn_buffer_put(out, (char)(c + 1 < count ? form->separator : form->line_end));
    }
    return tn_check(out->cx);
}

/* Copies the next field to `out`, and leaves `rest->data` NULL after the last. Gives the field's
 * end, or NULL if its quotes or escapes are malformed. */
static char *take_field(const tn_sqoop_form *form, tn_bytes *rest, char *out) {
    const char *at = rest->data, *end = at + rest->size;
    bool is_open = form->quote && at < end && *at == form->quote;
    for (at += is_open; at < end && (is_open || *at != form->separator); *out++ = *at++) {
        const bool is_escape = form->escape && *at == form->escape;
        const bool is_doubled = at + 1 < end && at[1] == *at;
        if (is_open && *at == form->quote && !(is_escape && is_doubled)) {
            is_open = false;
            at++;
            break;
        }
        if (is_escape && ++at == end)
            return NULL;
    }
    *rest = at < end ? (tn_bytes){at + 1, (size_t)(end - at - 1)} : (tn_bytes){0};
    return is_open || (at < end && *at != form->separator) ? NULL : out;
}

static bool parse_hex(char *text, size_t size, tn_value *value) {
    size_t count = 0;
    for (size_t i = 0; i < size; i += 3) {
        if (i + 2 > size || tn_hex_number(text + i, 2) < 0 || (i + 2 < size && text[i + 2] != ' '))
            return false;
    }
    for (size_t i = 0; i < size; i += 3)
        text[count++] = (char)tn_hex_number(text + i, 2);
    *value = tn_value_of_bytes(TN_BINARY, (tn_bytes){text, count});
    return true;
}

static bool parse_value(char *text, size_t size, tn_type type, tn_arena *arena, tn_value *value) {
    const tn_value field = tn_value_of_bytes(TN_STRING, (tn_bytes){text, size});
    if (type.kind == TN_BINARY)
        return parse_hex(text, size, value);
    *value = field;
    if (type.kind == TN_INTEGER && memchr(text, '.', size)) /* a cast would round it */
        return false;
    return type.kind == TN_STRING || tn_value_cast(&field, type, arena, value);
}

tn_status tn_split_sqoop(tn_row_decoder *decoder, tn_bytes record, tn_arena *arena,
                         tn_value *fields, size_t count) {
    const tn_sqoop_form *form = decoder->table->storage.sqoop;
    const tn_column *columns = decoder->table->columns.columns;
    char *start = tn_arena_alloc(arena, record.size + 1), *end;
    if (!start)
        return TN_FAILED;
    record.data = record.data ? record.data : "";
    for (size_t c = 0; c < count && !decoder->problem; c++, start = end) {
        if (!record.data) {
            decoder->problem =
                tn_arena_printf(arena, "it has %zu field%s, and none for the column %s", c,
                                tn_plural(c), tn_show(tn_bytes_of(columns[c].name)).text);
            break;
        }
        if (!(end = take_field(form, &record, start))) {
            decoder->problem = tn_arena_printf(
                arena, "field %zu ends within quotes or an escape, or has text after its quotes",
                c + 1);
            break;
        }
        const tn_bytes text = {start, (size_t)(end - start)};
        const bool is_null =
            form->is_string[c] ? tn_bytes_equal(text, tn_bytes_of(form->null_string))
                               : !text.size || tn_bytes_equal(text, tn_bytes_of(form->null_other));
        if (!is_null && !parse_value(start, text.size, columns[c].type, arena, &fields[c]))
            decoder->problem = tn_arena_printf(
                arena, "%s is not a valid %s, as the column %s needs", tn_show(text).text,
                tn_type_name(columns[c].type).text, tn_show(tn_bytes_of(columns[c].name)).text);
    }
    return tn_check(arena->cx);
}
