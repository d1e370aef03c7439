#include "format/avro/wire.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { MOST_EMPTIES = 1 << 20 };

void tn_avro_set_problem(tn_avro_in *in, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(in->problem.text, sizeof in->problem.text, format, arguments);
    va_end(arguments);
}

bool tn_avro_blame(tn_avro_in *in, const char *field) {
    tn_shown inner = in->path;
    snprintf(in->path.text, sizeof in->path.text, "%.60s%s%.180s", field, *inner.text ? "." : "",
             inner.text);
    return false;
}

tn_shown tn_avro_show_problem(const tn_avro_in *in) {
    if (!in->path.text[0])
        return in->problem;
    tn_shown shown;
    snprintf(shown.text, sizeof shown.text, "field %.70s: %.170s",
             tn_show(tn_bytes_of(in->path.text)).text, in->problem.text);
    return shown;
}

const char *tn_avro_peek_slowly(const char *at, size_t room, int64_t *value) {
    uint64_t bits = 0;
    *value = 0;
    for (size_t i = 0; i < room; i++) {
        uint8_t byte = (uint8_t)at[i];
        if (i == TN_AVRO_LONG_SIZE - 1 && byte > 1)
            break;
        bits |= (uint64_t)(byte & 0x7f) << 7 * i;
        if (byte < 0x80) {
            *value = tn_avro_unzigzag(bits);
            return at + i + 1;
        }
    }
    return NULL;
}

bool tn_avro_take_long(tn_avro_in *in, int64_t *value) {
    size_t room = (size_t)(in->end - in->at);
    bool has_room = room >= TN_AVRO_LONG_SIZE;
    const char *next =
        has_room ? tn_avro_peek_long(in->at, value) : tn_avro_peek_slowly(in->at, room, value);
    if (!next)
        return tn_avro_refuse(in, has_room ? "a number is longer than 64 bits"
                                           : "the data ends too soon");
    in->at = next;
    return true;
}

bool tn_avro_take_raw(tn_avro_in *in, uint64_t size, tn_bytes *bytes) {
    if (size > (size_t)(in->end - in->at))
        return tn_avro_refuse(in, "a length of %" PRId64 " is impossible with %td bytes left",
                              (int64_t)size, in->end - in->at);
    *bytes = (tn_bytes){in->at, size};
    in->at += size;
    return true;
}

bool tn_avro_take_sized(tn_avro_in *in, tn_bytes *bytes) {
    int64_t size;
    return tn_avro_take_long(in, &size) && tn_avro_take_raw(in, (uint64_t)size, bytes);
}

bool tn_avro_take_string(tn_avro_in *in, tn_bytes *text) {
    if (!tn_avro_take_sized(in, text))
        return false;
    return tn_utf8_prefix(*text) == text->size ||
           tn_avro_refuse(in, "%s is not UTF-8; a reader `schema` can take it as bytes",
                          tn_show(*text).text);
}

bool tn_avro_take_integer(tn_avro_in *in, const tn_avro_node *node, int64_t *value) {
    if (node->kind == TN_AVRO_BOOLEAN) {
        tn_bytes byte;
        if (!tn_avro_take_raw(in, 1, &byte))
            return false;
        *value = (uint8_t)*byte.data;
        return *value <= 1 || tn_avro_refuse(in, "%" PRId64 " is not a boolean", *value);
    }
    if (!tn_avro_take_long(in, value))
        return false;
    return node->kind == TN_AVRO_LONG || *value == (int32_t)*value ||
           tn_avro_refuse(in, "%" PRId64 " is too large for an int", *value);
}

bool tn_avro_take_real(tn_avro_in *in, const tn_avro_node *node, double *value) {
    float narrow;
    tn_bytes bytes;
    bool is_float = node->kind == TN_AVRO_FLOAT;
    if (!tn_avro_take_raw(in, is_float ? sizeof narrow : sizeof *value, &bytes))
        return false;
    if (is_float) {
        memcpy(&narrow, bytes.data, sizeof narrow);
        *value = narrow;
    } else {
        memcpy(value, bytes.data, sizeof *value);
    }
    return true;
}

bool tn_avro_take_bytes(tn_avro_in *in, const tn_avro_node *node, tn_bytes *bytes) {
    switch (node->kind) {
    case TN_AVRO_FIXED: return tn_avro_take_raw(in, node->count, bytes);
    case TN_AVRO_STRING: return tn_avro_take_string(in, bytes);
    default: return tn_avro_take_sized(in, bytes);
    }
}

bool tn_avro_take_index(tn_avro_in *in, const tn_avro_node *node, size_t *index) {
    int64_t value;
    if (!tn_avro_take_long(in, &value))
        return false;
    *index = (size_t)value;
    return *index < node->count ||
           tn_avro_refuse(in, "the %s has no %s number %" PRId64, tn_avro_show(node).text,
                          node->kind == TN_AVRO_ENUM ? "symbol" : "branch", value);
}

bool tn_avro_take_branch(tn_avro_in *in, const tn_avro_node **node) {
    size_t branch;
    if ((*node)->kind != TN_AVRO_UNION)
        return true;
    if (!tn_avro_take_index(in, *node, &branch))
        return false;
    *node = (*node)->branches[branch];
    return true;
}

static bool count_empties(tn_avro_in *in, uint64_t count) {
    in->empties += tn_min(count, MOST_EMPTIES + 1);
    return in->empties <= MOST_EMPTIES ||
           tn_avro_refuse(in, "it is past the limit of %s values that take no bytes",
                          tn_show_count(MOST_EMPTIES).text);
}

/* `*size` is the block's size in bytes if the writer gave it, or else negative. */
static bool take_block_head(tn_avro_in *in, const tn_avro_node *node, size_t *count,
                            int64_t *size) {
    int64_t value;
    *size = -1;
    if (!tn_avro_take_long(in, &value) || (value < 0 && !tn_avro_take_long(in, size)))
        return false;
    *count = value < 0 ? -(uint64_t)value : (uint64_t)value;
    if (node->kind == TN_AVRO_ARRAY && node->items->is_empty)
        return count_empties(in, *count);
    size_t room = tn_min((size_t)(in->end - in->at), (size_t)*size);
    return *count <= room ||
           tn_avro_refuse(in, "a count of %zu items is impossible with %zu bytes left", *count,
                          room);
}

bool tn_avro_take_count(tn_avro_in *in, const tn_avro_node *node, size_t *count) {
    int64_t size;
    return take_block_head(in, node, count, &size);
}

bool tn_avro_enter(tn_avro_in *in, const tn_avro_node *node) {
    if (++in->depth > TN_MOST_DEPTH)
        return tn_avro_refuse(in, "its nesting is past the limit of %d deep", TN_MOST_DEPTH);
    return !node->is_empty || count_empties(in, node->count);
}

static bool skip_fields(tn_avro_in *in, const tn_avro_node *node) {
    for (size_t i = 0; i < node->count; i++)
        if (!tn_avro_skip(in, node->fields[i].node))
            return tn_avro_blame(in, node->fields[i].name);
    return true;
}

static bool skip_text(tn_avro_in *in) {
    tn_bytes text;
    return in->checks ? tn_avro_take_string(in, &text) : tn_avro_take_sized(in, &text);
}

/* A block's size would be a shortcut, but a wrong one would make skipping and reading disagree. */
static bool skip_items(tn_avro_in *in, const tn_avro_node *node) {
    size_t count;
    int64_t size;
    while (take_block_head(in, node, &count, &size)) {
        if (!count)
            return true;
        if (node->kind == TN_AVRO_ARRAY && node->items->is_empty)
            continue;
        for (; count; count--)
            if ((node->kind == TN_AVRO_MAP && !skip_text(in)) || !tn_avro_skip(in, node->items))
                return false;
    }
    return false;
}

bool tn_avro_skip(tn_avro_in *in, const tn_avro_node *node) {
    int64_t integer;
    size_t index;
    tn_bytes bytes;
    if (node->is_empty)
        return true;
    switch (node->kind) {
    case TN_AVRO_BOOLEAN:
        return in->checks ? tn_avro_take_integer(in, node, &integer)
                          : tn_avro_take_raw(in, 1, &bytes);
    case TN_AVRO_INT:
    case TN_AVRO_LONG:
        return in->checks ? tn_avro_take_integer(in, node, &integer)
                          : tn_avro_take_long(in, &integer);
    case TN_AVRO_ENUM:
        return in->checks ? tn_avro_take_index(in, node, &index) : tn_avro_take_long(in, &integer);
    case TN_AVRO_FLOAT: return tn_avro_take_raw(in, sizeof(float), &bytes);
    case TN_AVRO_DOUBLE: return tn_avro_take_raw(in, sizeof(double), &bytes);
    case TN_AVRO_STRING: return skip_text(in);
    case TN_AVRO_RECORD:
        return tn_avro_enter(in, node) && skip_fields(in, node) && tn_avro_leave(in);
    case TN_AVRO_ARRAY:
    case TN_AVRO_MAP: return tn_avro_enter(in, node) && skip_items(in, node) && tn_avro_leave(in);
    case TN_AVRO_UNION:
        return tn_avro_take_index(in, node, &index) && tn_avro_skip(in, node->branches[index]);
    default: return tn_avro_take_bytes(in, node, &bytes);
    }
}

bool tn_avro_unscaled(tn_bytes bytes, tn_int128 *value) {
    *value = bytes.size && (int8_t)bytes.data[0] < 0 ? -1 : 0;
    for (size_t i = 0; i < bytes.size; i++) {
        if (__builtin_mul_overflow(*value, 256, value))
            return false;
        *value |= (uint8_t)bytes.data[i];
    }
    return *value == (int64_t)*value || tn_avro_rescale(value, 0, 0, TN_MOST_DIGITS);
}

void tn_avro_put_sized(tn_buffer *out, tn_bytes bytes) {
    tn_avro_put_long(out, (int64_t)bytes.size);
    tn_buffer_append(out, bytes.data, bytes.size);
}

void tn_avro_put_real(tn_buffer *out, tn_avro_kind kind, double value) {
    float narrow = (float)value;
    if (kind == TN_AVRO_FLOAT)
        tn_buffer_append(out, &narrow, sizeof narrow);
    else
        tn_buffer_append(out, &value, sizeof value);
}

bool tn_avro_put_decimal(tn_buffer *out, const tn_avro_node *node, tn_int128 units) {
    size_t size = 1;
    for (tn_int128 rest = units >> 7; rest != 0 && rest != -1; rest >>= 8)
        size++;
    if (node->kind == TN_AVRO_BYTES)
        tn_avro_put_long(out, (int64_t)size);
    else if (size <= node->count)
        size = node->count;
    else
        return false;
    char *room = tn_buffer_room(out, size);
    if (!room)
        return false;
    out->size += size;
    for (; size; units >>= 8)
        room[--size] = (char)units;
    return true;
}

bool tn_avro_rescale(tn_int128 *units, int from, int to, int digits) {
    for (; from < to; from++)
        if (__builtin_mul_overflow(*units, 10, units))
            return false;
    for (; from > to; from--, *units /= 10)
        if (*units % 10)
            return false;
    tn_int128 limit = tn_power_of_ten(digits);
    return *units<limit && * units> - limit;
}
