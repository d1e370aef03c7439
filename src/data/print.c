#include "data/print.h"

#include "data/calendar.h"
#include "data/real.h"

static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

bool tn_base64_parse(tn_bytes text, tn_arena *arena, tn_value *blob) {
    char *start = tn_arena_alloc(arena, text.size), *end = start;
    if (!start || text.size % 4)
        return false;
    for (size_t i = 0; i < 2; i++)
        text.size -= text.size && text.data[text.size - 1] == '=';
    for (size_t at = 0, bits = 0; at < text.size; at++) {
        const char *letter = memchr(letters, text.data[at], sizeof letters - 1);
        if (!letter)
            return false;
        bits = bits << 6 | (size_t)(letter - letters);
        if (at % 4)
            *end++ = (char)(bits >> (6 - at % 4 * 2));
    }
    *blob = tn_value_of_bytes(TN_BINARY, (tn_bytes){start, (size_t)(end - start)});
    return true;
}

static void put_base64(tn_bytes bytes, tn_buffer *out) {
    char *room = tn_buffer_room(out, (bytes.size + 2) / 3 * 4);
    for (size_t at = 0; room && at < bytes.size; at += 3, out->size += 4) {
        uint8_t three[3] = {0};
        size_t count = tn_min(3, bytes.size - at);
        memcpy(three, bytes.data + at, count);
        unsigned bits = (unsigned)three[0] << 16 | (unsigned)three[1] << 8 | three[2];
        for (size_t i = 0; i < 4; i++)
            *room++ = (char)(i <= count ? letters[bits >> (18 - 6 * i) & 63] : '=');
    }
}

tn_status tn_blob_escape(tn_bytes bytes, tn_kind kind, tn_arena *arena, tn_value *text) {
    char *start = tn_arena_alloc(arena, 4 * bytes.size), *end = start;
    if (!start)
        return TN_FAILED;
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = (uint8_t)bytes.data[i];
        const char escape[] = {'\\', 'x', "0123456789ABCDEF"[byte >> 4],
                               "0123456789ABCDEF"[byte & 15]};
        if (byte < ' ' || byte > '~' || strchr("\\'\"", byte))
            end = mempcpy(end, escape, sizeof escape);
        else
            *end++ = (char)byte;
    }
    *text = tn_value_of_bytes(kind, (tn_bytes){start, (size_t)(end - start)});
    return TN_OK;
}

char *tn_scalar_format(const tn_value *value, char *room) {
    if (tn_kind_is_short_decimal(value->kind))
        return tn_short_decimal_format(value, room);
    if (value->kind == TN_WIDE_DECIMAL)
        return tn_decimal_format(tn_decimal_of(value), room);
    if (tn_kind_is_real(value->kind))
        return tn_real_format(value, room);
    if (value->kind == TN_BOOLEAN)
        return stpcpy(room, value->integer ? "true" : "false");
    return value->kind == TN_NULL ? room : tn_moment_format(tn_moment_of(value), value->kind, room);
}

void tn_value_print(const tn_value *value, tn_buffer *out) {
    if (tn_kind_is_scalar(value->kind)) {
        char *room = tn_buffer_room(out, TN_SCALAR_ROOM);
        if (room)
            out->size += (size_t)(tn_scalar_format(value, room) - room);
    } else if (value->kind == TN_BINARY) {
        put_base64(tn_value_bytes(value), out);
    } else {
        tn_buffer_append(out, value->data, value->size);
    }
}

tn_bytes tn_value_text(const tn_value *value, tn_buffer *scratch) {
    if (!tn_kind_is_scalar(value->kind) && value->kind != TN_BINARY)
        return tn_value_bytes(value);
    scratch->size = 0;
    tn_value_print(value, scratch);
    return tn_buffer_view(scratch);
}

tn_shown tn_value_show(const tn_value *value) {
    if (!tn_kind_is_scalar(value->kind))
        return tn_show(tn_value_bytes(value));
    tn_shown shown = {"NULL"};
    if (value->kind != TN_NULL)
        *tn_scalar_format(value, shown.text) = '\0';
    return shown;
}
