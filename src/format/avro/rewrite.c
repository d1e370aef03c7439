/* Follows a plan: the writer's bytes in, the reader's bytes out. */
#include "format/avro/resolve.h"

enum { LONG_DIGITS = 19 };

static bool copy(tn_avro_in *in, const tn_avro_node *node, tn_buffer *out) {
    const char *start = in->at;
    if (!tn_avro_skip(in, node))
        return false;
    tn_buffer_append(out, start, (size_t)(in->at - start));
    return true;
}

static bool widen(tn_avro_in *in, const tn_avro_plan *plan, tn_buffer *out) {
    int64_t integer;
    double real;
    if (plan->writer->kind == TN_AVRO_FLOAT) {
        if (!tn_avro_take_real(in, plan->writer, &real))
            return false;
    } else {
        if (!tn_avro_take_integer(in, plan->writer, &integer))
            return false;
        real = plan->reader->kind == TN_AVRO_FLOAT ? (double)(float)integer : (double)integer;
    }
    tn_avro_put_real(out, plan->reader->kind, real);
    return true;
}

static bool rescale_time(tn_avro_in *in, const tn_avro_plan *plan, tn_buffer *out) {
    int64_t written;
    if (!tn_avro_take_integer(in, plan->writer, &written))
        return false;
    tn_int128 units = written;
    if (!tn_avro_rescale(&units, plan->writer->type.scale, plan->reader->type.scale, LONG_DIGITS) ||
        units != (int64_t)units)
        return tn_avro_refuse(in, "%lld, a %s, does not fit %s exactly", (long long)written,
                              tn_avro_show(plan->writer).text, tn_avro_show(plan->reader).text);
    tn_avro_put_long(out, (int64_t)units);
    return true;
}

static bool rescale_decimal(tn_avro_in *in, const tn_avro_plan *plan, tn_buffer *out) {
    const tn_avro_node *reader = plan->reader;
    tn_bytes bytes;
    tn_int128 units;
    if (!tn_avro_take_bytes(in, plan->writer, &bytes))
        return false;
    return (tn_avro_unscaled(bytes, &units) &&
            tn_avro_rescale(&units, plan->writer->type.scale, reader->type.scale,
                            reader->type.precision) &&
            tn_avro_put_decimal(out, reader, units)) ||
           tn_avro_refuse(in, "the %s does not fit %s exactly",
                          tn_type_name(plan->writer->type).text, tn_type_name(reader->type).text);
}

static bool renumber(tn_avro_in *in, const tn_avro_plan *plan, tn_buffer *out) {
    size_t index;
    if (!tn_avro_take_index(in, plan->writer, &index))
        return false;
    if (plan->numbers[index] == TN_AVRO_NONE)
        return tn_avro_refuse(in, "%s is not a symbol of %s, which has no default",
                              tn_show(plan->writer->symbols[index]).text,
                              tn_avro_show(plan->reader).text);
    tn_avro_put_long(out, (int64_t)plan->numbers[index]);
    return true;
}

/* Finds where each of the writer's fields starts, and then visits them in the reader's order.
 * `marks` is a stack of those places, which inner records may move. */
static bool rewrite_fields(tn_avro_in *in, const tn_avro_plan *plan, tn_buffer *marks,
                           tn_buffer *out) {
    size_t base = marks->size, size = plan->writer->count * sizeof in->at;
    const char **starts = (const char **)tn_buffer_room(marks, size);
    if (!starts)
        return false;
    bool checks = in->checks;
    size_t empties = in->empties;
    in->checks = false;
    for (size_t i = 0; i < plan->writer->count; i++) {
        starts[i] = in->at;
        if (!tn_avro_skip(in, plan->writer->fields[i].node))
            return tn_avro_blame(in, plan->writer->fields[i].name);
    }
    in->checks = checks;
    in->empties = empties;
    marks->size += size;

    const char *end = in->at;
    for (size_t i = 0; i < plan->reader->count; i++) {
        if (plan->numbers[i] == TN_AVRO_NONE) {
            tn_buffer_append(out, plan->defaults[i].data, plan->defaults[i].size);
            continue;
        }
        in->at = ((const char **)(marks->data + base))[plan->numbers[i]];
        if (!tn_avro_rewrite(in, plan->parts[i], marks, out))
            return tn_avro_blame(in, plan->reader->fields[i].name);
    }
    in->at = end;
    marks->size = base;
    return true;
}

static bool rewrite_items(tn_avro_in *in, const tn_avro_plan *plan, tn_buffer *marks,
                          tn_buffer *out) {
    for (size_t count; tn_avro_take_count(in, plan->writer, &count);) {
        tn_avro_put_long(out, (int64_t)count);
        if (!count)
            return true;
        for (tn_bytes key; count; count--) {
            if (plan->writer->kind == TN_AVRO_MAP) {
                if (!tn_avro_take_string(in, &key))
                    return false;
                tn_avro_put_sized(out, key);
            }
            if (!tn_avro_rewrite(in, plan->parts[0], marks, out) || tn_check(out->cx) != TN_OK)
                return false;
        }
    }
    return false;
}

bool tn_avro_rewrite(tn_avro_in *in, const tn_avro_plan *plan, tn_buffer *marks, tn_buffer *out) {
    const tn_avro_node *writer = plan->writer;
    size_t branch;
    switch (plan->action) {
    case TN_AVRO_COPY:
        /* Of two scalars, the reader's is the stricter only where bytes become a string. */
        return copy(in, writer->kind == TN_AVRO_BYTES ? plan->reader : writer, out);
    case TN_AVRO_WIDEN: return widen(in, plan, out);
    case TN_AVRO_RESCALE:
        return (writer->type.kind == TN_DECIMAL ? rescale_decimal : rescale_time)(in, plan, out);
    case TN_AVRO_RENUMBER: return renumber(in, plan, out);
    case TN_AVRO_EACH_FIELD:
        return tn_avro_enter(in, writer) && rewrite_fields(in, plan, marks, out) &&
               tn_avro_leave(in);
    case TN_AVRO_EACH_ITEM:
        return tn_avro_enter(in, writer) && rewrite_items(in, plan, marks, out) &&
               tn_avro_leave(in);
    case TN_AVRO_FROM_BRANCH:
        return tn_avro_take_index(in, writer, &branch) &&
               tn_avro_rewrite(in, plan->parts[branch], marks, out);
    case TN_AVRO_TO_BRANCH:
        tn_avro_put_long(out, (int64_t)plan->numbers[0]);
        return tn_avro_rewrite(in, plan->parts[0], marks, out);
    default: return tn_avro_refuse(in, "%s", plan->mismatch);
    }
}
