/* C's integers, reals and bytes, to and from each of the Avro types that they can stand for. */
#include <inttypes.h>
#include <math.h>

#include "api/avro/state.h"

const tn_avro_node tn_avro_map_key = {.kind = TN_AVRO_STRING, .type.kind = TN_STRING};

static bool has_units(const tn_avro_node *node) {
    return node->type.kind == TN_DECIMAL && !node->special;
}

static bool is_real(const tn_avro_node *node) {
    return node->kind == TN_AVRO_FLOAT || node->kind == TN_AVRO_DOUBLE;
}

static bool put_integer(int64_t number, const tn_avro_node *node, tn_buffer *out) {
    if (has_units(node))
        return tn_decimal_fits((tn_decimal){number, 0}, node->type.precision) &&
               tn_avro_put_decimal(out, node, number);
    if (is_real(node)) {
        tn_avro_put_real(out, node->kind, (double)number);
        return true;
    }
    tn_avro_put_long(out, number);
    return node->kind == TN_AVRO_LONG || (node->kind == TN_AVRO_INT && number == (int32_t)number);
}

static bool put_bytes(tn_bytes bytes, const tn_avro_node *node, tn_buffer *out) {
    size_t symbol;
    switch (node->kind) {
    case TN_AVRO_FIXED:
        tn_buffer_append(out, bytes.data, bytes.size);
        return bytes.size == node->count;
    case TN_AVRO_ENUM:
        symbol = tn_avro_find_symbol(node, bytes);
        tn_avro_put_long(out, (int64_t)symbol);
        return symbol != TN_AVRO_NONE;
    default:
        tn_avro_put_sized(out, bytes);
        return node->kind == TN_AVRO_BYTES ||
               (node->kind == TN_AVRO_STRING && tn_utf8_prefix(bytes) == bytes.size);
    }
}

static bool put_as(tn_avro_kind kind, const tn_avro_held *literal, const tn_avro_node *node,
                   tn_buffer *out) {
    switch (kind) {
    case TN_AVRO_BOOLEAN: tn_buffer_put(out, literal->integer != 0); return node->kind == kind;
    case TN_AVRO_LONG: return put_integer(literal->integer, node, out);
    case TN_AVRO_DOUBLE:
        tn_avro_put_real(out, node->kind, literal->real);
        return node->kind == kind || (node->kind == TN_AVRO_FLOAT &&
                                      isfinite((float)literal->real) == isfinite(literal->real));
    case TN_AVRO_STRING: return put_bytes(literal->bytes, node, out);
    default: return node->kind == kind;
    }
}

/* A branch of the literal's own kind comes before one that it would have to be converted for. */
static bool put_as_branch(tn_avro_kind kind, const tn_avro_held *literal, const tn_avro_node *node,
                          tn_buffer *out) {
    for (int converts = 0; converts <= 1; converts++) {
        for (size_t i = 0, start = out->size; i < node->count; i++, out->size = start) {
            tn_avro_put_long(out, (int64_t)i);
            if ((converts || node->branches[i]->kind == kind) &&
                put_as(kind, literal, node->branches[i], out))
                return true;
        }
    }
    return false;
}

bool tn_avro_put_literal(tn_avro_in *in, tn_avro_kind kind, const tn_avro_held *literal,
                         const tn_avro_node *node, tn_buffer *out) {
    if ((node->kind == TN_AVRO_UNION ? put_as_branch : put_as)(kind, literal, node, out))
        return true;
    tn_shown type = tn_avro_show(node);
    if (kind == TN_AVRO_LONG)
        return tn_avro_refuse(in, "%" PRId64 " does not fit %s", literal->integer, type.text);
    if (kind == TN_AVRO_STRING)
        return tn_avro_refuse(in, "%s does not fit %s", tn_show(literal->bytes).text, type.text);
    return tn_avro_refuse(in, "a %s does not fit %s", tn_avro_kind_name(kind), type.text);
}

static bool refuse_kind(tn_avro_in *in, const tn_avro_node *node, const char *wanted) {
    return tn_avro_refuse(in, "%s cannot be read as %s", tn_avro_show(node).text, wanted);
}

bool tn_avro_take_as_long(tn_avro_in *in, const tn_avro_node *node, int64_t *number) {
    tn_bytes bytes;
    tn_int128 units;
    if (node->kind >= TN_AVRO_BOOLEAN && node->kind <= TN_AVRO_LONG)
        return tn_avro_take_integer(in, node, number);
    if (!has_units(node))
        return refuse_kind(in, node, "an integer");
    if (!tn_avro_take_bytes(in, node, &bytes))
        return false;
    if (!tn_avro_unscaled(bytes, &units) || units != (int64_t)units)
        return tn_avro_refuse(in, "the decimal's units do not fit 64 bits");
    *number = (int64_t)units;
    return true;
}

bool tn_avro_take_as_double(tn_avro_in *in, const tn_avro_node *node, double *number) {
    int64_t integer = 0;
    if (is_real(node))
        return tn_avro_take_real(in, node, number);
    if (node->kind != TN_AVRO_INT && node->kind != TN_AVRO_LONG)
        return refuse_kind(in, node, "a double");
    bool is_sound = tn_avro_take_integer(in, node, &integer);
    *number = (double)integer;
    return is_sound;
}

bool tn_avro_take_as_bytes(tn_avro_in *in, const tn_avro_node *node, tn_bytes *bytes) {
    size_t symbol;
    if (node->kind >= TN_AVRO_BYTES && node->kind <= TN_AVRO_FIXED)
        return tn_avro_take_bytes(in, node, bytes);
    if (node->kind != TN_AVRO_ENUM)
        return refuse_kind(in, node, "bytes");
    if (!tn_avro_take_index(in, node, &symbol))
        return false;
    *bytes = node->symbols[symbol];
    return true;
}
