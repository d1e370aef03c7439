/* Keys as values again, and as text for messages. */
#include <stdio.h>

#include "data/canonical.h"
#include "data/key/native.h"
#include "data/key/parts.h"
#include "data/print.h"

static tn_value read_identity(tn_bytes part) {
    if (part.data[1] & TN_PART_HAS_READING) {
        tn_value text = {.data = part.data + 4, .kind = TN_TEXT};
        memcpy(&text.scale, part.data + 2, sizeof text.scale);
        text.size = (uint32_t)(part.size - 4 - text.scale);
        return text;
    }
    return tn_value_of_bytes((tn_kind)part.data[1], tn_bytes_after(part, 3));
}

static inline tn_value read_part(const tn_key_part *part, tn_bytes bytes) {
    const tn_kind kind = part->type.kind == TN_STRING ? TN_STRING : TN_TEXT;
    if (!bytes.size || (uint8_t)bytes.data[0] < (uint8_t)TN_KIND_MARK)
        return tn_value_of_bytes(kind, bytes);
    if (bytes.data[0] == TN_NULL_MARK)
        return bytes.size > 1 ? tn_value_of_bytes(kind, tn_bytes_after(bytes, 1)) : (tn_value){0};
    if (part->match == TN_MATCH_TEXT || part->match == TN_MATCH_VARCHAR)
        return tn_value_of_bytes(kind, bytes);
    return tn_part_is_native(bytes) ? tn_native_part_read(bytes) : read_identity(bytes);
}

/* Gives numbers their column's scale, and parses those that had no native key. */
static tn_status restore_numbers(int scale, tn_value *values, size_t count, tn_arena *arena) {
    for (tn_value *value = values; value < values + count; value++) {
        if (value->kind == TN_NULL || (tn_key_is_native(value) && value->scale == scale))
            continue;
        tn_numeral numeral;
        tn_decimal number;
        const bool fits =
            tn_key_is_native(value)
                ? tn_decimal_rescale(tn_decimal_of(value), tn_max(scale, value->scale),
                                     TN_TOWARD_ZERO, &number)
                : tn_numeral_parse(tn_value_bytes(value), '.', &numeral) &&
                      tn_numeral_to_decimal(&numeral, scale, &number);
        if (fits)
            TN_TRY(tn_decimal_value(number, arena, value));
    }
    return TN_OK;
}

bool tn_key_is_decodable(tn_type type) {
    return type.kind == TN_STRING || type.kind == TN_BOOLEAN || type.kind == TN_DATE ||
           (tn_kind_is_exact(type.kind) && tn_layout_of(type) == TN_LAYOUT_INTEGER);
}

tn_status tn_keys_decode(const tn_key_part *parts, size_t count, const tn_value *keys, size_t rows,
                         tn_arena *arena, tn_value *const *columns) {
    for (size_t row = 0; count && row < rows; row++) {
        if (tn_key_is_native(&keys[row])) {
            if (columns[0])
                columns[0][row] = keys[row];
            continue;
        }
        tn_bytes rest = tn_value_bytes(&keys[row]);
        for (size_t p = 0; p < count; p++) {
            tn_bytes part = p + 1 < count ? tn_key_take_part(&rest) : rest;
            if (columns[p])
                columns[p][row] = read_part(&parts[p], part);
        }
    }
    for (size_t p = 0; p < count; p++)
        if (columns[p] && parts[p].match == TN_MATCH_NUMBER)
            TN_TRY(restore_numbers(parts[p].type.scale, columns[p], rows, arena));
    return TN_OK;
}

static tn_shown show_native(tn_value key) {
    _Static_assert((int)TN_MOMENT_ROOM <= (int)TN_SCALAR_ROOM, "either is written to one array");
    char room[TN_SCALAR_ROOM + TN_SLACK] = {0};
    const bool is_moment = tn_kind_is_instant(key.kind) && key.scale <= TN_NANOSECONDS;
    const char *end =
        is_moment ? tn_canonical_moment(tn_moment_of(&key), room) : tn_scalar_format(&key, room);
    return tn_show((tn_bytes){room, (size_t)(end - room)});
}

/* A part of a BLOB can look like a native key by chance. Only the forms that are made are read. */
static tn_shown show_part(tn_bytes part) {
    if (!tn_part_is_native(part))
        return tn_show(part);
    const tn_value key = tn_native_part_read(part);
    const bool is_made = key.kind == TN_DATE ? key.integer == (int32_t)key.integer
                         : key.kind == TN_LOCAL_TIMESTAMP
                             ? key.scale == TN_MICROSECONDS || key.scale == TN_NANOSECONDS
                             : key.kind < TN_DATE;
    return is_made ? show_native(key) : tn_show(part);
}

tn_shown tn_key_show(size_t part_count, const tn_value *key) {
    tn_shown shown = {"NULL"};
    if (tn_key_is_native(key))
        return key->kind == TN_NULL ? shown : show_native(*key);
    tn_bytes rest = tn_value_bytes(key);
    for (size_t p = 0, size = 0; p < part_count && size < sizeof shown.text; p++) {
        const tn_bytes part = p + 1 < part_count ? tn_key_take_part(&rest) : rest;
        size +=
            (size_t)snprintf(shown.text + size, sizeof shown.text - size, "%s%.120s", p ? ", " : "",
                             (part_count > 1 ? show_part(part) : tn_show(part)).text);
    }
    return shown;
}
