#include "format/database/postgres_text.h"

#include "data/json/escapes.h"
#include "data/print.h"

/* The size of the string or the object that `json` starts with. */
static size_t measure_item(const char *json) {
    size_t size = 0, depth = 0;
    bool is_quoted = false;
    do {
        const char byte = json[size++];
        size += byte == '\\';
        is_quoted ^= byte == '"';
        depth += is_quoted ? 0 : (size_t)((byte == '{') - (byte == '}'));
    } while (is_quoted || depth);
    return size;
}

/* A string or an object becomes an element in quotes, and an inner list a further dimension. */
void tn_postgres_put_array(tn_bytes list, tn_buffer *text) {
    for (const char *at = list.data, *end = at + list.size; at < end;) {
        if (*at != '"' && *at != '{') {
            tn_buffer_put(text, (char)(*at == '[' ? '{' : *at == ']' ? '}' : *at));
            at++;
            continue;
        }
        tn_bytes item = {at, measure_item(at)};
        char *out = tn_buffer_room(text, 3 * item.size + 2);
        if (!out)
            return;
        at += item.size;
        if (*item.data == '"') { /* it is unescaped beyond the room that its copy can need */
            char *plain = out + 2 * item.size + 2;
            item = (tn_bytes){plain,
                              tn_json_unescape((tn_bytes){item.data + 1, item.size - 2}, plain)};
        }
        *out++ = '"';
        for (size_t i = 0; i < item.size; *out++ = item.data[i++])
            if (item.data[i] == '"' || item.data[i] == '\\')
                *out++ = '\\';
        *out++ = '"';
        text->size = (size_t)(out - text->data);
    }
}

static char *put_escaped(char *out, tn_bytes text) {
    for (size_t i = 0; i < text.size; i++) {
        const char byte = text.data[i];
        if (TN_UNLIKELY(byte == '\\' || byte == '\t' || byte == '\n' || byte == '\r'))
            *out++ = '\\';
        *out++ = (char)(byte == '\t' ? 't' : byte == '\n' ? 'n' : byte == '\r' ? 'r' : byte);
    }
    return out;
}

static char *put_hex(char *out, tn_bytes bytes) {
    out = stpcpy(out, "\\\\x");
    for (size_t i = 0; i < bytes.size; i++) {
        *out++ = "0123456789abcdef"[(uint8_t)bytes.data[i] >> 4];
        *out++ = "0123456789abcdef"[bytes.data[i] & 15];
    }
    return out;
}

tn_status tn_postgres_encode(const tn_value *row, size_t count, tn_buffer *out) {
    for (const tn_value *value = row; value < row + count; value++) {
        const size_t size = tn_kind_has_bytes(value->kind) ? value->size : 0;
        char *end = tn_buffer_room(out, 2 * size + TN_SCALAR_ROOM);
        if (!end)
            return TN_FAILED;
        end = value->kind == TN_NULL     ? stpcpy(end, "\\N")
              : value->kind == TN_BINARY ? put_hex(end, tn_value_bytes(value))
              : value->kind == TN_STRING ? put_escaped(end, tn_value_bytes(value))
                                         : tn_scalar_format(value, end);
        *end++ = value + 1 < row + count ? '\t' : '\n';
        out->size = (size_t)(end - out->data);
    }
    return TN_OK;
}
