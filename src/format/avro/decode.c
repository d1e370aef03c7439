#include "format/avro/decode.h"

#include <inttypes.h>

#include "data/batch.h"
#include "data/decimal.h"
#include "data/json/encode.h"
#include "data/json/escapes.h"

enum { SECONDS_PER_DAY = 86400 };

static bool keep_text(tn_arena *arena, const char *text, tn_value *value) {
    if (text)
        *value = tn_value_of_bytes(TN_STRING, tn_bytes_of(text));
    return tn_check(arena->cx) == TN_OK;
}

static bool format_uuid(tn_bytes bytes, tn_arena *arena, tn_value *value) {
    uint64_t high = __builtin_bswap64(tn_load64(bytes.data));
    uint64_t low = __builtin_bswap64(tn_load64(bytes.data + 8));
    return keep_text(arena,
                     tn_arena_printf(arena, "%08x-%04x-%04x-%04x-%012" PRIx64,
                                     (uint32_t)(high >> 32), (uint16_t)(high >> 16), (uint16_t)high,
                                     (uint16_t)(low >> 48), low << 16 >> 16),
                     value);
}

static bool format_duration(tn_bytes bytes, tn_arena *arena, tn_value *value) {
    struct {
        uint32_t months, days, milliseconds;
    } span;
    memcpy(&span, bytes.data, sizeof span);
    uint32_t fraction = span.milliseconds % 1000;
    return keep_text(arena,
                     tn_arena_printf(arena, "P%uM%uDT%u%s%.*uS", span.months, span.days,
                                     span.milliseconds / 1000, fraction ? "." : "",
                                     fraction ? 3 : 0, fraction),
                     value);
}

static bool make_decimal(tn_avro_in *in, tn_bytes bytes, int64_t scale, tn_arena *arena,
                         tn_value *value) {
    tn_int128 units;
    if (!tn_avro_unscaled(bytes, &units) || scale > TN_MOST_DIGITS || scale < -TN_MOST_DIGITS ||
        (scale < 0 && !tn_avro_rescale(&units, (int)scale, 0, TN_MOST_DIGITS)))
        return tn_avro_refuse(in, "the decimal is past the limit of %d digits", TN_MOST_DIGITS);
    return tn_decimal_value((tn_decimal){units, scale < 0 ? 0 : (int)scale}, arena, value) == TN_OK;
}

static bool make_big_decimal(tn_avro_in *in, tn_bytes bytes, tn_arena *arena, tn_value *value) {
    tn_avro_in inner;
    tn_avro_in_over(&inner, bytes);
    int64_t scale;
    if (!tn_avro_take_sized(&inner, &bytes) || !tn_avro_take_long(&inner, &scale))
        return tn_avro_refuse(in, "the big-decimal is corrupt: %s", inner.problem.text);
    return make_decimal(in, bytes, scale, arena, value);
}

static bool decode_bytes(tn_avro_in *in, const tn_avro_node *node, tn_arena *arena,
                         tn_value *value) {
    tn_bytes bytes;
    if (!tn_avro_take_bytes(in, node, &bytes))
        return false;
    switch (node->special) {
    case TN_AVRO_FIXED_UUID: return format_uuid(bytes, arena, value);
    case TN_AVRO_DURATION: return format_duration(bytes, arena, value);
    case TN_AVRO_BIG_DECIMAL: return make_big_decimal(in, bytes, arena, value);
    case TN_AVRO_ORDINARY: break;
    }
    if (node->type.kind == TN_DECIMAL)
        return make_decimal(in, bytes, node->type.scale, arena, value);
    *value = tn_value_of_bytes(node->type.kind, bytes);
    return true;
}

static bool check_time(tn_avro_in *in, const tn_avro_node *node, int64_t units) {
    int64_t day = (int64_t)SECONDS_PER_DAY * (node->kind == TN_AVRO_INT ? 1000 : 1000000);
    return (units >= 0 && units <= day) ||
           tn_avro_refuse(in, "%" PRId64 " is not a time of day", units);
}

static bool decode_scalar(tn_avro_in *in, const tn_avro_node *node, tn_arena *arena,
                          tn_value *value) {
    size_t symbol;
    *value = (tn_value){.kind = (uint16_t)node->type.kind, .scale = (uint16_t)node->type.scale};
    switch (node->kind) {
    case TN_AVRO_NULL: return true;
    case TN_AVRO_BOOLEAN:
    case TN_AVRO_INT:
    case TN_AVRO_LONG:
        return tn_avro_take_integer(in, node, &value->integer) &&
               (value->kind != TN_TIME || check_time(in, node, value->integer));
    case TN_AVRO_FLOAT:
    case TN_AVRO_DOUBLE: return tn_avro_take_real(in, node, &value->real);
    case TN_AVRO_ENUM:
        if (!tn_avro_take_index(in, node, &symbol))
            return false;
        *value = tn_value_of_bytes(TN_STRING, node->symbols[symbol]);
        return true;
    default: return decode_bytes(in, node, arena, value);
    }
}

static bool encode_json(tn_avro_in *in, const tn_avro_node *node, tn_arena *arena, tn_buffer *out);

static bool encode_key(tn_bytes key, tn_buffer *out) {
    bool is_put = tn_json_put_string(out, key);
    tn_buffer_put(out, ':');
    return is_put;
}

static bool encode_fields(tn_avro_in *in, const tn_avro_node *node, tn_arena *arena,
                          tn_buffer *out) {
    for (size_t i = 0; i < node->count; i++) {
        const tn_avro_field *field = &node->fields[i];
        if (i)
            tn_buffer_put(out, ',');
        if (!encode_key(tn_bytes_of(field->name), out) || !encode_json(in, field->node, arena, out))
            return tn_avro_blame(in, field->name);
    }
    return true;
}

static bool encode_items(tn_avro_in *in, const tn_avro_node *node, tn_arena *arena,
                         tn_buffer *out) {
    size_t start = out->size;
    for (size_t count; tn_avro_take_count(in, node, &count);) {
        if (!count)
            return true;
        for (tn_bytes key; count; count--) {
            if (out->size > start)
                tn_buffer_put(out, ',');
            if (node->kind == TN_AVRO_MAP &&
                !(tn_avro_take_string(in, &key) && encode_key(key, out)))
                return false;
            if (!encode_json(in, node->items, arena, out))
                return false;
        }
    }
    return false;
}

static bool encode_json(tn_avro_in *in, const tn_avro_node *node, tn_arena *arena, tn_buffer *out) {
    if (out->size > tn_record_limit(out->cx))
        return tn_avro_refuse(in, "as JSON, it is over the %s that --memory allows for a record",
                              tn_show_size(tn_record_limit(out->cx)).text);
    if (tn_check(out->cx) != TN_OK || !tn_avro_take_branch(in, &node))
        return false;
    if (node->type.kind != TN_NESTED) {
        tn_value value;
        return decode_scalar(in, node, arena, &value) && tn_json_put_value(out, &value);
    }
    tn_buffer_put(out, node->kind == TN_AVRO_ARRAY ? '[' : '{');
    if (!tn_avro_enter(in, node) ||
        !(node->kind == TN_AVRO_RECORD ? encode_fields : encode_items)(in, node, arena, out))
        return false;
    tn_buffer_put(out, node->kind == TN_AVRO_ARRAY ? ']' : '}');
    return tn_avro_leave(in);
}

bool tn_avro_decode(tn_avro_in *in, const tn_avro_node *node, tn_arena *arena, tn_buffer *scratch,
                    tn_value *value) {
    if (!tn_avro_take_branch(in, &node))
        return false;
    if (node->type.kind != TN_NESTED)
        return decode_scalar(in, node, arena, value);
    scratch->size = 0;
    if (!encode_json(in, node, arena, scratch))
        return false;
    *value = tn_value_of_bytes(TN_NESTED, tn_buffer_view(scratch));
    return tn_value_keep(value, arena) == TN_OK;
}
