#include "engine/row_collector.h"

typedef struct {
    tn_local_state local;
    tn_worker *worker;
    tn_row_collector *collector;
} collector_state;

static tn_status push(tn_local_state *local, const tn_batch *batch) {
    const collector_state *self = TN_OWNER(local, collector_state, local);
    TN_TRY(tn_worker_await_turn(self->worker));
    for (size_t row = 0; row < batch->rows; row++) {
        for (size_t c = 0; c < batch->width; c++)
            if (batch->columns[c].cells[row].kind == TN_FAULT)
                return tn_raise(self->worker->run->cx, &batch->columns[c].cells[row]);
        TN_TRY(self->collector->take(self->collector, batch, row));
    }
    return TN_OK;
}

static tn_status open_local(tn_stage *stage, tn_worker *worker, tn_local_state **local) {
    collector_state *self;
    TN_NEW(self, &worker->arena, 1);
    *self = (collector_state){{.push = push}, worker, TN_OWNER(stage, tn_row_collector, stage)};
    *local = &self->local;
    return TN_OK;
}

void tn_row_collector_init(tn_row_collector *collector, tn_row_taker *take) {
    *collector = (tn_row_collector){{.open = open_local, .takes_turns = true}, take};
}
