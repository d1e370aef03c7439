#include "api/receiver.h"

#include "engine/sort/stored.h"

#define MOST_HELD (16 * TN_MIB)

struct tn_receiver {
    tn_worker *worker;
    tn_callbacks link;
    tn_chain_def def;
    tn_chain chain; /* gives `receive` a task, to count and to fail with */
    tn_buffer held; /* of held_pairs */
    size_t room;
};

typedef struct __attribute__((packed, may_alias)) {
    uint32_t output, key_size, value_size;
    bool has_key, has_value;
    char bytes[];
} held_pair;

tn_status tn_receiver_new(tn_execution *execution, tn_worker *worker, size_t room,
                          tn_receiver **made) {
    tn_receiver *receiver;
    TN_NEW(receiver, &worker->arena, 1);
    *receiver = (tn_receiver){
        .worker = worker,
        .link.argument = execution->job->output.argument,
        .def = {&receiver->link, 1},
        .chain = {.execution = execution, .def = &receiver->def},
        .room = tn_min(room, MOST_HELD),
    };
    *made = receiver;
    TN_TRY(tn_buffer_init_in(&receiver->held, &worker->arena));
    return tn_chain_init(&receiver->chain, &worker->arena);
}

static tn_status deliver(tn_receiver *receiver, size_t output, tn_bytes key, tn_bytes value) {
    tn_task *task = receiver->chain.tasks;
    const tn_job *job = tn_task_job(task);
    const char *name = output ? job->output_names[output - 1] : NULL;
    return tn_task_settle(task, job->output.receive(task, name, key, value));
}

static tn_status deliver_held(tn_receiver *receiver) {
    TN_TRY(tn_worker_await_turn(receiver->worker));
    for (size_t at = 0; at < receiver->held.size;) {
        const held_pair *pair = (const held_pair *)(receiver->held.data + at);
        tn_bytes key = {pair->has_key ? pair->bytes : NULL, pair->key_size};
        tn_bytes value = {pair->has_value ? pair->bytes + key.size : NULL, pair->value_size};
        TN_TRY(deliver(receiver, pair->output, key, value));
        at += sizeof *pair + key.size + value.size;
    }
    receiver->held.size = 0;
    return TN_OK;
}

tn_status tn_receiver_add(tn_receiver *receiver, size_t output, tn_bytes key, tn_bytes value) {
    size_t size = sizeof(held_pair) + key.size + value.size;
    if (receiver->held.size + size > receiver->room) {
        TN_TRY(deliver_held(receiver));
        return deliver(receiver, output, key, value);
    }
    held_pair *pair = (held_pair *)tn_buffer_room(&receiver->held, size);
    if (!pair)
        return TN_FAILED;
    *pair = (held_pair){(uint32_t)output, (uint32_t)key.size, (uint32_t)value.size,
                        key.data != NULL, value.data != NULL};
    tn_copy_exact(tn_copy_exact(pair->bytes, key), value);
    receiver->held.size += size;
    return TN_OK;
}

tn_status tn_receiver_flush(tn_receiver *receiver) {
    if (receiver->held.size)
        TN_TRY(deliver_held(receiver));
    return tn_chain_end(&receiver->chain);
}
