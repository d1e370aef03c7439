#include "api/output.h"

#include "api/parts.h"
#include "api/receiver.h"

enum { PAIRS_PER_REPORT = 4096, MOST_PIECES_HELD = 256 };

struct tn_pair_writer {
    tn_collector collector;
    tn_chain *chain;
    tn_worker *worker;
    tn_stretch stretch;
    size_t unreported;

    tn_receiver *receiver; /* or else: */
    tn_parts *parts;
    tn_packer **packers;  /* by output; NULL until needed */
    tn_arena *task_arena; /* holds the named outputs' packers, of which there can be many */
};

static size_t room_to_hold(const tn_run *run) {
    return run->cx->memory / 32 / run->threads;
}

static tn_status collect(tn_collector *collector, tn_bytes key, tn_bytes value) {
    return tn_pair_writer_add(TN_OWNER(collector, tn_pair_writer, collector), TN_MAIN_OUTPUT, key,
                              value);
}

tn_status tn_pair_writer_attach(tn_chain *chain, tn_worker *worker) {
    tn_execution *execution = chain->execution;
    tn_pair_writer *writer;
    TN_NEW(writer, &worker->arena, 1);
    *writer = (tn_pair_writer){
        .collector = {.collect = collect, .end_point = TN_TO_OUTPUT},
        .chain = chain,
        .worker = worker,
        .stretch.partition = TN_MAP_SIDE_PARTITION,
        .parts = execution->parts,
    };
    chain->writer = writer;
    if (!writer->parts)
        return tn_receiver_new(execution, worker, room_to_hold(worker->run), &writer->receiver);
    TN_NEW(writer->packers, &worker->arena, 1 + execution->job->output_name_count);
    writer->task_arena = tn_arena_child(&worker->arena);
    return writer->task_arena ? TN_OK : TN_FAILED;
}

tn_collector *tn_pair_writer_collector(tn_pair_writer *writer) {
    return &writer->collector;
}

void tn_pair_writer_aim(tn_pair_writer *writer, tn_stretch stretch) {
    writer->stretch = stretch;
}

/* The first task of a part file has none before it to wait for. */
static bool must_wait(const tn_pair_writer *writer) {
    return !writer->stretch.is_first || !writer->chain->execution->job->output.folder;
}

static tn_status ready_packer(tn_pair_writer *writer, size_t output) {
    tn_packer **packer = &writer->packers[output];
    if (!*packer) {
        bool is_main = output == TN_MAIN_OUTPUT;
        tn_arena *arena = is_main ? &writer->worker->arena : writer->task_arena;
        size_t pieces = is_main ? room_to_hold(writer->worker->run) / TN_PIECE_SIZE : 1;
        TN_NEW(*packer, arena, 1);
        TN_TRY(tn_packer_init(*packer, arena, tn_parts_packing(writer->parts, output),
                              tn_clamp(pieces, 1, MOST_PIECES_HELD)));
    }
    (*packer)->in_order = must_wait(writer) ? writer->worker : NULL;
    return tn_parts_outlet(writer->parts, writer->stretch.partition, output, &(*packer)->outlet);
}

static bool has_line_break(tn_bytes text) {
    return text.size && (memchr(text.data, '\n', text.size) || memchr(text.data, '\r', text.size));
}

static tn_status pack(tn_pair_writer *writer, size_t output, tn_bytes key, tn_bytes value) {
    bool is_line = output != TN_MAIN_OUTPUT || !writer->chain->execution->job->writer;
    if (is_line && (has_line_break(key) || has_line_break(value)))
        return tn_error(writer->chain->tasks, "%s holds a line break, so it cannot be on one line",
                        tn_show(has_line_break(key) ? key : value).text);
    if (!writer->packers[output] || !writer->packers[output]->outlet)
        TN_TRY(ready_packer(writer, output));
    tn_value halves[2] = {tn_value_of_half(key), tn_value_of_half(value)};
    tn_value *columns[2] = {&halves[0], &halves[1]};
    return tn_packer_add(writer->packers[output], &(tn_batch){1, 2, columns});
}

static void report_pairs(tn_pair_writer *writer) {
    if (writer->unreported)
        writer->chain->execution->pairs_out += writer->unreported;
    writer->unreported = 0;
}

tn_status tn_pair_writer_add(tn_pair_writer *writer, size_t output, tn_bytes key, tn_bytes value) {
    if (++writer->unreported == PAIRS_PER_REPORT)
        report_pairs(writer);
    return writer->receiver ? tn_receiver_add(writer->receiver, output, key, value)
                            : pack(writer, output, key, value);
}

static tn_status flush_packers(tn_pair_writer *writer) {
    for (size_t output = 0; output <= writer->chain->execution->job->output_name_count; output++) {
        tn_packer *packer = writer->packers[output];
        if (!packer || !packer->outlet)
            continue;
        TN_TRY(tn_packer_flush(packer));
        packer->outlet = NULL;
        if (output != TN_MAIN_OUTPUT)
            writer->packers[output] = NULL;
    }
    tn_arena_reset(writer->task_arena);
    return TN_OK;
}

tn_status tn_pair_writer_flush(tn_pair_writer *writer) {
    report_pairs(writer);
    if (writer->receiver)
        return tn_receiver_flush(writer->receiver);
    TN_TRY(flush_packers(writer));
    if (!writer->stretch.is_last)
        return TN_OK;
    if (must_wait(writer))
        TN_TRY(tn_worker_await_turn(writer->worker));
    return tn_parts_end_partition(writer->parts, writer->stretch.partition);
}
