/* The three things that a datum can be: encoded bytes, a C object, or a literal. */
#include "api/avro/state.h"

/* A literal has one of these for its node, and this for its type. */
static const tn_avro_type literal = {0};
static const tn_avro_node literal_nodes[] = {
    [TN_AVRO_NULL] = {.kind = TN_AVRO_NULL, .is_empty = true},
    [TN_AVRO_BOOLEAN] = {.kind = TN_AVRO_BOOLEAN, .type.kind = TN_BOOLEAN},
    [TN_AVRO_LONG] = {.kind = TN_AVRO_LONG, .type.kind = TN_INTEGER},
    [TN_AVRO_DOUBLE] = {.kind = TN_AVRO_DOUBLE, .type.kind = TN_DOUBLE},
    [TN_AVRO_STRING] = {.kind = TN_AVRO_STRING, .type.kind = TN_STRING},
};

tn_avro_datum tn_avro_wrap(tn_avro_held held) {
    tn_avro_datum datum;
    memcpy(&datum, &held, sizeof datum);
    return datum;
}

tn_avro_held tn_avro_unwrap(tn_avro_datum datum) {
    tn_avro_held held;
    memcpy(&held, &datum, sizeof held);
    return held.node ? held : (tn_avro_held){NULL, literal_nodes, &literal, {{"", 0}}};
}

static tn_avro_held encoded_null(tn_task *task) {
    return (tn_avro_held){task, &literal_nodes[TN_AVRO_NULL], NULL, {{"", 0}}};
}

static tn_avro_datum make_literal(tn_task *task, tn_avro_kind kind, tn_avro_held held) {
    held.task = task;
    held.node = &literal_nodes[kind];
    held.type = &literal;
    return tn_avro_wrap(held);
}

tn_avro_datum tn_avro_of_null(tn_task *task) {
    return make_literal(task, TN_AVRO_NULL, (tn_avro_held){0});
}

tn_avro_datum tn_avro_of_boolean(tn_task *task, bool truth) {
    return make_literal(task, TN_AVRO_BOOLEAN, (tn_avro_held){.integer = truth});
}

tn_avro_datum tn_avro_of_long(tn_task *task, int64_t number) {
    return make_literal(task, TN_AVRO_LONG, (tn_avro_held){.integer = number});
}

tn_avro_datum tn_avro_of_double(tn_task *task, double number) {
    return make_literal(task, TN_AVRO_DOUBLE, (tn_avro_held){.real = number});
}

tn_avro_datum tn_avro_of_bytes(tn_task *task, tn_bytes bytes) {
    return make_literal(task, TN_AVRO_STRING, (tn_avro_held){.bytes = bytes});
}

tn_avro_datum tn_avro_pack(tn_task *task, const tn_avro_type *type, const void *object) {
    const tn_avro_node *node;
    if (tn_avro_node_of(tn_task_job(task), type, &node) != TN_OK)
        return tn_avro_of_null(task);
    return tn_avro_wrap((tn_avro_held){task, node, type, .object = object});
}

tn_status tn_avro_report(tn_task *task, const char *what, const tn_avro_in *in) {
    if (!task)
        return TN_FAILED; /* a datum of zeros is a null that belongs to no job */
    return tn_error(task, "%s: %s", what, tn_avro_show_problem(in).text);
}

tn_avro_held tn_avro_hold(tn_task *task, const tn_avro_node *node, tn_bytes bytes) {
    if (node->kind != TN_AVRO_UNION)
        return (tn_avro_held){task, node, NULL, {bytes}};
    tn_avro_in in;
    tn_avro_in_over(&in, bytes);
    if (tn_avro_take_branch(&in, &node))
        return (tn_avro_held){task, node, NULL, {tn_avro_rest(&in)}};
    tn_avro_report(task, "these bytes are no Avro value", &in);
    return encoded_null(task);
}

static bool convert(tn_avro_in *in, tn_task *task, const tn_avro_plan *plan, tn_bytes bytes,
                    tn_buffer *out) {
    tn_avro_task *buffers;
    if (tn_avro_task_of(task, &buffers) != TN_OK)
        return false;
    in->at = bytes.data;
    in->end = bytes.data + bytes.size;
    return tn_avro_rewrite(in, plan, &buffers->marks, out);
}

/* An object is encoded by its own schema, and only then converted, if it must be. */
static bool put_packed(tn_avro_in *in, const tn_avro_held *held, const tn_avro_plan *plan,
                       tn_buffer *out) {
    if (plan->action == TN_AVRO_TO_BRANCH) {
        tn_avro_put_long(out, (int64_t)plan->numbers[0]);
        plan = plan->parts[0];
    }
    size_t start = out->size;
    if (!tn_avro_put_object(in, held->type, held->node, held->object, out))
        return false;
    if (plan->action == TN_AVRO_COPY)
        return true;
    tn_buffer *own = &held->task->text;
    own->size = 0;
    tn_buffer_append(own, tn_buffer_view(out).data + start, out->size - start);
    out->size = start;
    return convert(in, held->task, plan, tn_buffer_view(own), out);
}

bool tn_avro_put_held(tn_avro_in *in, const tn_avro_held *held, const tn_avro_node *node,
                      tn_avro_rules rules, tn_buffer *out) {
    if (held->type == &literal)
        return tn_avro_put_literal(in, held->node->kind, held, node, out);
    const tn_avro_plan *plan;
    if (tn_avro_plan_of(tn_task_job(held->task), held->node, node, rules, &plan) != TN_OK)
        return false;
    if (plan->mismatch)
        return tn_avro_refuse(in, "%s", plan->mismatch);
    return held->type ? put_packed(in, held, plan, out)
                      : convert(in, held->task, plan, held->bytes, out);
}

tn_avro_held tn_avro_encoded(tn_avro_datum datum) {
    tn_avro_held held = tn_avro_unwrap(datum);
    tn_avro_task *buffers;
    if (!held.type)
        return held;
    if (!held.task || tn_avro_task_of(held.task, &buffers) != TN_OK)
        return encoded_null(held.task);
    tn_avro_in in;
    tn_avro_in_start(&in, NULL, NULL);
    buffers->value.size = 0;
    if (tn_avro_put_held(&in, &held, held.node, TN_AVRO_LOSSLESS, &buffers->value))
        return tn_avro_hold(held.task, held.node,
                            tn_task_keep(held.task, tn_buffer_view(&buffers->value)));
    tn_avro_report(held.task, "a value is not of its Avro type", &in);
    return encoded_null(held.task);
}
