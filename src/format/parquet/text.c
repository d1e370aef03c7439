/* The logical types that are read as text, since tenon has no type that holds them. */
#include <stdio.h>

#include "format/columnar/numbers.h"
#include "format/parquet/convert.h"

enum { UUID_SIZE = 36, INTERVAL_ROOM = 48 };

tn_status tn_parquet_uuid_text(tn_bytes bytes, tn_arena *arena, tn_value *text) {
    char *at = tn_arena_alloc(arena, UUID_SIZE);
    if (!at)
        return TN_FAILED;
    *text = tn_value_of_bytes(TN_STRING, tn_bytes_at(at, UUID_SIZE));
    for (size_t i = 0; i < 16; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *at++ = '-';
        *at++ = "0123456789abcdef"[(uint8_t)bytes.data[i] >> 4];
        *at++ = "0123456789abcdef"[bytes.data[i] & 15];
    }
    return TN_OK;
}

/* As an ISO 8601 duration. */
static char *format_interval(tn_bytes bytes, char *at) {
    struct {
        uint32_t months, days, milliseconds;
    } span;
    memcpy(&span, bytes.data, sizeof span);
    const uint32_t fraction = span.milliseconds % 1000;
    return at + snprintf(at, INTERVAL_ROOM, "P%uM%uDT%u%s%.*uS", span.months, span.days,
                         span.milliseconds / 1000, fraction ? "." : "", fraction ? 3 : 0, fraction);
}

tn_status tn_parquet_convert_to_text(const tn_parquet_place *place, tn_bytes bytes, tn_arena *arena,
                                     tn_value *text) {
    const tn_parquet_conversion conversion = place->leaf->conversion;
    const int scale = place->leaf->element->scale;
    if (bytes.size > TN_MOST_DECIMAL_BYTES)
        return tn_parquet_fail(place, "the page is corrupt: a decimal has %zu bytes", bytes.size);
    if (conversion == TN_PARQUET_FROM_UUID)
        return tn_parquet_uuid_text(bytes, arena, text);
    const bool is_interval = conversion == TN_PARQUET_FROM_INTERVAL;
    const size_t room = is_interval ? INTERVAL_ROOM : 3 * bytes.size + (size_t)scale + 3;
    char *start = tn_arena_alloc(arena, room), *end;
    if (!start)
        return TN_FAILED;
    if (is_interval) {
        end = format_interval(bytes, start);
    } else {
        end = start + room;
        start = tn_long_decimal_format(bytes, scale, end);
    }
    *text = tn_value_of_bytes(TN_STRING, tn_bytes_at(start, (size_t)(end - start)));
    return TN_OK;
}
