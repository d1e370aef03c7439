/* Values as PigStorage writes them and DUMP prints them. NULL is no text at all. */
#include <stdio.h>
#include <stdlib.h>

#include "data/calendar.h"
#include "data/json/encode.h"
#include "data/offset_time.h"
#include "data/print.h"
#include "data/real.h"
#include "format/serde/print.h"

char *tn_pig_format_scalar(const tn_value *value, char *room) {
    if (tn_kind_is_real(value->kind))
        return tn_real_format_java(value, room);
    if (!tn_kind_is_instant(value->kind))
        return tn_scalar_format(value, room);
    tn_moment moment = tn_offset_time_local(value);
    const int minutes = tn_offset_time_offset(value) / 60;
    const int millis = (int)(moment.nanoseconds % TN_SECOND / (TN_SECOND / 1000));
    moment.nanoseconds -= moment.nanoseconds % TN_SECOND;
    room = tn_moment_format(moment, TN_LOCAL_TIMESTAMP, room);
    room += snprintf(room, sizeof ".000Z", ".%03uZ", (unsigned)millis % 1000);
    if (!minutes)
        return room;
    room--;
    return room + snprintf(room, sizeof "+00:00", "%c%02u:%02u", minutes < 0 ? '-' : '+',
                           (unsigned)abs(minutes) / 60 % 100, (unsigned)abs(minutes) % 60);
}

/* Java's String.hashCode, which counts in UTF-16. */
static uint32_t hash_string(tn_bytes text) {
    uint32_t hash = 0;
    for (size_t at = 0; at < text.size;) {
        uint32_t code = (uint8_t)text.data[at++];
        size_t more = (code >= 0xc0) + (code >= 0xe0) + (code >= 0xf0);
        for (code &= more ? 0x3f >> more : 0xff; more && at < text.size; more--)
            code = code << 6 | (text.data[at++] & 0x3f);
        if (code > 0xffff) {
            hash = 31 * hash + 0xd7c0 + (code >> 10);
            code = 0xdc00 | (code & 0x3ff);
        }
        hash = 31 * hash + code;
    }
    return hash;
}

static int compare_words(const void *a, const void *b) {
    return (tn_load64(a) > tn_load64(b)) - (tn_load64(a) < tn_load64(b));
}

tn_status tn_order_as_hash_map(const tn_vector *map, size_t row, bool is_dumped, tn_arena *arena,
                               tn_index **entries) {
    const size_t first = map->offsets[row], count = map->offsets[row + 1] - first;
    uint64_t *places, buckets = 16;
    TN_NEW(places, arena, count);
    TN_NEW(*entries, arena, count);
    while (count > buckets / 4 * 3)
        buckets *= 2;
    const uint64_t fewer = !is_dumped || count > 6 ? buckets : count > 3 ? 8 : 4;
    for (size_t i = 0; i < count; i++) {
        tn_value key;
        TN_TRY(tn_vector_value(&map->children[TN_MAP_KEYS], first + i, arena, &key));
        const uint32_t hash = tn_kind_has_bytes(key.kind) ? hash_string(tn_value_bytes(&key)) : 0;
        const uint64_t bucket = (hash ^ hash >> 16) & (buckets - 1);
        places[i] = (bucket % fewer * (buckets / fewer) + bucket / fewer) << 32 | (first + i);
    }
    qsort(places, count, sizeof *places, compare_words);
    for (size_t i = 0; i < count; i++)
        (*entries)[i] = (tn_index)places[i];
    return TN_OK;
}

static tn_status print_map(tn_row_printer *printer, const tn_vector *map, size_t row,
                           tn_buffer *out) {
    tn_index *entries;
    TN_TRY(tn_order_as_hash_map(map, row, printer->form.serde == TN_SERDE_PIG_DUMP,
                                printer->scratch, &entries));
    for (size_t i = 0; i < map->offsets[row + 1] - map->offsets[row]; i++) {
        if (i)
            tn_buffer_put(out, ',');
        TN_TRY(tn_print_pig(printer, &map->children[TN_MAP_KEYS], entries[i], out));
        tn_buffer_put(out, '#');
        TN_TRY(tn_print_pig(printer, &map->children[TN_MAP_VALUES], entries[i], out));
    }
    return TN_OK;
}

static tn_status print_parts(tn_row_printer *printer, const tn_vector *vector, size_t row,
                             tn_buffer *out) {
    const bool is_struct = vector->type.kind == TN_STRUCT;
    const size_t first = is_struct ? 0 : vector->offsets[row];
    const size_t end = is_struct ? vector->type.field_count : vector->offsets[row + 1];
    /* A bag holds only tuples, so the items of a Hive array get brackets. */
    const tn_kind item = is_struct ? TN_STRUCT : vector->type.fields->type.kind;
    const bool wraps = item != TN_STRUCT && item != TN_LIST && item != TN_BINARY;
    for (size_t at = first; at < end; at++) {
        if (at > first)
            tn_buffer_put(out, ',');
        if (wraps)
            tn_buffer_put(out, '(');
        TN_TRY(tn_print_pig(printer, &vector->children[is_struct ? at : 0], is_struct ? row : at,
                            out));
        if (wraps)
            tn_buffer_put(out, ')');
    }
    return TN_OK;
}

tn_status tn_print_pig(tn_row_printer *printer, const tn_vector *vector, size_t row,
                       tn_buffer *out) {
    if (tn_row_has_parts(vector, row)) {
        const tn_type type = vector->type;
        const bool is_tuple = type.kind == TN_STRUCT || type.fields->type.kind == TN_BINARY;
        const char *brackets = type.kind == TN_MAP ? "[]" : is_tuple ? "()" : "{}";
        tn_buffer_put(out, brackets[0]);
        TN_TRY((type.kind == TN_MAP ? print_map : print_parts)(printer, vector, row, out));
        tn_buffer_put(out, brackets[1]);
        return TN_OK;
    }
    tn_value cell;
    TN_TRY(tn_printed_cell(printer, vector, row, &cell));
    if (!tn_kind_is_scalar(cell.kind)) {
        tn_put_padded(out, tn_value_bytes(&cell));
        return TN_OK;
    }
    char *room = tn_buffer_room(out, TN_SCALAR_ROOM);
    if (!room)
        return TN_FAILED;
    out->size += (size_t)(tn_pig_format_scalar(&cell, room) - room);
    return TN_OK;
}
