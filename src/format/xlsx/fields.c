#include "format/xlsx/fields.h"

#include <ctype.h>
#include <utf8proc.h>

#include "data/numeral.h"

enum { ESCAPE_SIZE = sizeof "_x0000_" - 1 };

/* The UTF-16 unit that an escape at `at` stands for, or -1. */
static int32_t escaped_unit(const char *at, const char *end) {
    if (end - at < ESCAPE_SIZE || at[0] != '_' || at[1] != 'x' || at[ESCAPE_SIZE - 1] != '_')
        return -1;
    int32_t unit = 0;
    for (int i = 2; i < ESCAPE_SIZE - 1; i++) {
        if (!isxdigit((uint8_t)at[i]))
            return -1;
        unit = 16 * unit + (tn_is_digit(at[i]) ? at[i] - '0' : (at[i] | ' ') - 'a' + 10);
    }
    return unit;
}

size_t tn_xlsx_unescape(char *text, size_t size) {
    char *out = size < ESCAPE_SIZE ? NULL : memchr(text, '_', size);
    if (!out)
        return size;
    for (const char *at = out, *end = text + size; at < end;) {
        int32_t code = escaped_unit(at, end);
        if (code < 0) {
            *out++ = *at++;
            continue;
        }
        at += ESCAPE_SIZE;
        const int32_t low = escaped_unit(at, end);
        if ((code & ~0x3ff) == 0xd800 && (low & ~0x3ff) == 0xdc00) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
            at += ESCAPE_SIZE;
        }
        out += utf8proc_encode_char((code & ~0x7ff) == 0xd800 ? 0xfffd : code, (uint8_t *)out);
    }
    return (size_t)(out - text);
}

static tn_kind kind_if_unquoted(tn_bytes field) {
    if (tn_is_digit(field.data[field.size > 1 && *field.data == '-']))
        return TN_JSON_NUMBER;
    return tn_bytes_equal(field, tn_bytes_of("true")) || tn_bytes_equal(field, tn_bytes_of("false"))
               ? TN_JSON_BOOLEAN
               : TN_TEXT;
}

void tn_xlsx_put_text(tn_buffer *out, tn_bytes text) {
    /* What follows the escape for a special byte. */
    static const char special[UINT8_MAX + 1] = {
        [','] = ',', ['"'] = '"', ['\n'] = 'n', ['\r'] = 'r', ['\0'] = '0', ['\\'] = '\\'};
    char *at = text.size ? tn_buffer_room(out, 2 * text.size + 2) : NULL;
    if (!at)
        return;
    bool is_quoted = kind_if_unquoted(text) != TN_TEXT || *text.data == TN_CSV_SHEET_TOTAL ||
                     tn_xlsx_is_uncalculated(text);
    for (size_t i = 0; i < text.size && !is_quoted; i++)
        is_quoted = special[(uint8_t)text.data[i]];
    if (!is_quoted) {
        tn_buffer_append(out, text.data, text.size);
        return;
    }
    *at++ = '"';
    for (size_t i = 0; i < text.size; i++) {
        const char escaped = special[(uint8_t)text.data[i]];
        if (escaped && escaped != ',')
            *at++ = escaped == '"' ? '"' : '\\';
        *at++ = escaped ? escaped : text.data[i];
    }
    *at++ = '"';
    out->size = (size_t)(at - out->data);
}

tn_status tn_xlsx_field_value(tn_bytes field, tn_arena *arena, tn_value *value) {
    if (*field.data != '"') {
        field = tn_bytes_after(field, *field.data == TN_CSV_SHEET_TOTAL);
        *value = tn_value_of_bytes(kind_if_unquoted(field), field);
        return TN_OK;
    }
    const tn_bytes text = tn_value_bytes(value);
    if (!memchr(text.data, '\\', text.size))
        return TN_OK;
    char *copy = tn_arena_alloc(arena, text.size), *out = copy;
    if (!copy)
        return TN_FAILED;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == '\\' && i + 1 < text.size) {
            byte = text.data[++i];
            byte = byte == 'n' ? '\n' : byte == 'r' ? '\r' : byte == '0' ? '\0' : byte;
        }
        *out++ = byte;
    }
    *value = tn_value_of_bytes(TN_TEXT, (tn_bytes){copy, (size_t)(out - copy)});
    return TN_OK;
}

void tn_xlsx_string_start(tn_xlsx_string *string, const char *name) {
    if (name[0] == 't' && !name[1]) {
        string->is_open = !string->is_phonetic;
        string->run_start = string->text.size;
    } else if (strcmp(name, "rPh") == 0) {
        string->is_phonetic = true;
    }
}

void tn_xlsx_string_end(tn_xlsx_string *string, const char *name) {
    tn_buffer *text = &string->text;
    if (string->is_open && text->size > string->run_start)
        text->size = string->run_start + tn_xlsx_unescape(text->data + string->run_start,
                                                          text->size - string->run_start);
    else if (string->is_phonetic)
        string->is_phonetic = strcmp(name, "rPh") != 0;
    string->is_open = false;
}

void tn_xlsx_append_text(tn_buffer *out, tn_bytes text, const tn_xlsx_workbook *book) {
    if (out->size + text.size <= book->longest_text)
        tn_buffer_append(out, text.data, text.size);
    else
        tn_record_failure(out->cx, TN_FAILED, "%s has a text over the limit of %s; raise --memory",
                          tn_source_name(book->archive), tn_show_size(book->longest_text).text);
}
