/* The generic view. It reads the encoded bytes where they lie. */
#include "api/avro/state.h"
#include "data/print.h"
#include "format/avro/decode.h"

tn_avro_kind tn_avro_kind_of(tn_avro_datum datum) {
    return tn_avro_encoded(datum).node->kind;
}

const char *tn_avro_name_of(tn_avro_datum datum) {
    return tn_avro_encoded(datum).node->full_name;
}

static tn_avro_held open_datum(tn_avro_datum datum, tn_avro_in *in) {
    tn_avro_held held = tn_avro_encoded(datum);
    tn_avro_in_over(in, held.bytes);
    return held;
}

int64_t tn_avro_long(tn_avro_datum datum) {
    tn_avro_in in;
    tn_avro_held held = open_datum(datum, &in);
    int64_t number = 0;
    if (!tn_avro_take_as_long(&in, held.node, &number))
        tn_avro_report(held.task, __func__, &in);
    return number;
}

double tn_avro_double(tn_avro_datum datum) {
    tn_avro_in in;
    tn_avro_held held = open_datum(datum, &in);
    double number = 0;
    if (!tn_avro_take_as_double(&in, held.node, &number))
        tn_avro_report(held.task, __func__, &in);
    return number;
}

tn_bytes tn_avro_bytes(tn_avro_datum datum) {
    tn_avro_in in;
    tn_avro_held held = open_datum(datum, &in);
    tn_bytes bytes = tn_bytes_of("");
    if (!tn_avro_take_as_bytes(&in, held.node, &bytes))
        tn_avro_report(held.task, __func__, &in);
    return bytes;
}

tn_bytes tn_avro_text(tn_avro_datum datum) {
    tn_avro_in in;
    tn_avro_held held = open_datum(datum, &in);
    tn_task *task = held.task;
    tn_value value;
    if (task && tn_avro_skip(&in, held.node)) {
        held.bytes.size -= tn_avro_rest(&in).size;
        tn_avro_in_over(&in, tn_task_keep(task, held.bytes)); /* a copy is padded */
        if (tn_avro_decode(&in, held.node, task->scratch, &task->text, &value))
            return tn_task_keep(task, tn_value_text(&value, &task->text));
    }
    tn_avro_report(task, __func__, &in);
    return tn_bytes_of("");
}

tn_avro_items tn_avro_items_of(tn_avro_datum datum) {
    tn_avro_held held = tn_avro_encoded(datum);
    if (held.node->kind != TN_AVRO_NULL && held.node->kind < TN_AVRO_RECORD)
        tn_error(held.task, "%s has no fields or items", tn_avro_show(held.node).text);
    size_t fields = held.node->kind == TN_AVRO_RECORD ? held.node->count : 0;
    return (tn_avro_items){tn_bytes_of(""), tn_avro_wrap(held), fields};
}

/* Steps to the start of the next part, and gives its node, or NULL at the end. `internal_count` is
 * what is left of the fields, or of the block of items. */
static bool find_part(tn_avro_items *items, tn_avro_in *in, const tn_avro_node *node,
                      const tn_avro_node **part) {
    size_t *left = &items->internal_count;
    if (!*left && node->items && !tn_avro_take_count(in, node, left))
        return false;
    if (!*left)
        return true;
    if (node->kind == TN_AVRO_RECORD) {
        const tn_avro_field *field = &node->fields[node->count - *left];
        items->name = tn_bytes_of(field->name);
        *part = field->node;
    } else {
        *part = node->items;
    }
    --*left;
    return node->kind != TN_AVRO_MAP || tn_avro_take_string(in, &items->name);
}

bool tn_avro_next(tn_avro_items *items, tn_avro_datum *item) {
    tn_avro_in in;
    tn_avro_held whole = open_datum(items->internal, &in);
    const tn_avro_node *part = NULL;
    bool is_sound = find_part(items, &in, whole.node, &part);
    if (is_sound && part) {
        *item = tn_avro_wrap(tn_avro_hold(whole.task, part, tn_avro_rest(&in)));
        is_sound = tn_avro_skip(&in, part);
    }
    if (!is_sound)
        tn_avro_report(whole.task, "these bytes are no Avro value", &in);
    whole.bytes = tn_avro_rest(&in);
    if (is_sound && part) {
        items->internal = tn_avro_wrap(whole);
        return true;
    }
    *items = tn_avro_items_of(tn_avro_of_null(whole.task));
    return false;
}

static tn_avro_datum get_field(tn_avro_held record, const char *name) {
    tn_avro_in in;
    tn_avro_in_over(&in, record.bytes);
    const tn_avro_field *fields = record.node->fields;
    for (size_t i = 0; fields && i < record.node->count; i++) {
        if (strcmp(fields[i].name, name) == 0)
            return tn_avro_wrap(tn_avro_hold(record.task, fields[i].node, tn_avro_rest(&in)));
        if (!tn_avro_skip(&in, fields[i].node))
            tn_avro_report(record.task, "these bytes are no Avro value", &in);
    }
    if (record.node->kind != TN_AVRO_NULL)
        tn_error(record.task, "%s has no field %s", tn_avro_show(record.node).text,
                 tn_show(tn_bytes_of(name)).text);
    return tn_avro_of_null(record.task);
}

/* Of a map's entries with one key, the last counts, as in other readers. */
tn_avro_datum tn_avro_get(tn_avro_datum datum, const char *name) {
    tn_avro_held whole = tn_avro_encoded(datum);
    if (whole.node->kind != TN_AVRO_MAP)
        return get_field(whole, name);
    tn_avro_datum found = tn_avro_of_null(whole.task);
    tn_avro_items entries = tn_avro_items_of(tn_avro_wrap(whole));
    for (tn_avro_datum value; tn_avro_next(&entries, &value);)
        if (tn_bytes_equal(entries.name, tn_bytes_of(name)))
            found = value;
    return found;
}

static bool put_parts(tn_avro_in *in, const tn_avro_node *node, const tn_avro_datum *parts,
                      size_t count, tn_buffer *out) {
    bool is_record = node->kind == TN_AVRO_RECORD, is_map = node->kind == TN_AVRO_MAP;
    if (is_record ? count != node->count : !node->items || (is_map && count % 2))
        return tn_avro_refuse(in, "%s is not made of %zu parts", tn_avro_show(node).text, count);
    if (!is_record && count)
        tn_avro_put_long(out, (int64_t)(is_map ? count / 2 : count));
    for (size_t i = 0; i < count; i++) {
        tn_avro_held held = tn_avro_unwrap(parts[i]);
        const tn_avro_node *part = is_record              ? node->fields[i].node
                                   : is_map && i % 2 == 0 ? &tn_avro_map_key
                                                          : node->items;
        if (!tn_avro_put_held(in, &held, part, TN_AVRO_LOSSLESS, out))
            return is_record && tn_avro_blame(in, node->fields[i].name);
    }
    if (!is_record)
        tn_avro_put_long(out, 0);
    return true;
}

tn_avro_datum tn_avro_make(tn_task *task, const tn_avro_type *type, const tn_avro_datum *parts,
                           size_t count) {
    const tn_avro_node *node;
    tn_avro_task *buffers;
    if (tn_avro_node_of(tn_task_job(task), type, &node) != TN_OK ||
        tn_avro_task_of(task, &buffers) != TN_OK)
        return tn_avro_of_null(task);
    tn_avro_in in;
    tn_avro_in_start(&in, NULL, NULL);
    buffers->value.size = 0;
    if (put_parts(&in, node, parts, count, &buffers->value))
        return tn_avro_wrap(
            tn_avro_hold(task, node, tn_task_keep(task, tn_buffer_view(&buffers->value))));
    tn_avro_report(task, __func__, &in);
    return tn_avro_of_null(task);
}
