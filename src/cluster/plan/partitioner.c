#include "cluster/plan/partitioner.h"

#include "cluster/outbox.h"
#include "engine/shuffle.h"

/* Unrelated to the engine's own hash, so that a reduce task's keys spread over its partitions. */
enum { SEED = 0x7e404 };

/* The start of a key parts two ranges as well as all of it, unless very many keys share it. */
typedef struct {
    uint8_t size;
    char bytes[127];
} key_start;

struct tn_partitioner {
    tn_stage stage;
    tn_cluster_task *task;
    const tn_plan_round *round;
    tn_outbox *outbox;
    tn_arena *scratch;
    tn_value keys[TN_MOST_BATCH_ROWS];
    uint32_t partitions[TN_MOST_BATCH_ROWS];

    /* Every `stride`th row is sampled. When the samples are full, every other one goes. */
    key_start *samples;
    size_t sample_count;
    uint64_t rows, stride;
};

typedef struct {
    tn_local_state local;
    tn_partitioner *partitioner;
} partitioner_local;

static void partition_by_hash(tn_partitioner *self, const tn_value *keys, size_t count) {
    const size_t reducers = self->task->orders.reducers;
    const tn_distribution *to = self->round->partitioning;
    const size_t parts = to->loose_parts;
    const size_t keyless = to->gathers_null_keys ? 0 : self->task->number % reducers;
    for (size_t i = 0; i < count; i++)
        self->partitions[i] =
            (uint32_t)(keys[i].kind == TN_NULL || to->scatters_over
                           ? keyless
                           : tn_partition_of(tn_loose_hash(parts, &keys[i], SEED), reducers));
}

static uint32_t range_of(const tn_orders *orders, tn_bytes key) {
    size_t low = 0, high = orders->splitter_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (tn_bytes_compare(orders->splitters[middle], key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

static tn_status encode_order(tn_partitioner *self, const tn_distribution *to,
                              const tn_batch *batch) {
    return tn_order_encode(to->order, to->order_count, batch, self->scratch, self->keys, NULL);
}

static tn_status choose_partitions(tn_partitioner *self, const tn_batch *batch) {
    const tn_distribution *to = self->round->partitioning;
    if (to->kind == TN_BY_HASH && !to->key) {
        partition_by_hash(self, batch->columns[batch->width - 1].cells, batch->rows);
    } else if (to->kind == TN_BY_HASH) {
        TN_TRY(tn_keys_encode(to->key, to->key_count, batch, self->scratch, self->keys));
        partition_by_hash(self, self->keys, batch->rows);
    } else {
        TN_TRY(encode_order(self, to, batch));
        for (size_t i = 0; i < batch->rows; i++)
            self->partitions[i] = range_of(&self->task->orders, tn_value_bytes(&self->keys[i]));
    }
    return TN_OK;
}

static void add_sample(tn_partitioner *self, const tn_value *key) {
    key_start *sample = &self->samples[self->sample_count++];
    sample->size = (uint8_t)tn_min(key->size, sizeof sample->bytes);
    memcpy(sample->bytes, key->data, sample->size);
    if (self->sample_count < 2 * self->task->orders.sample_size)
        return;
    self->sample_count /= 2;
    self->stride *= 2;
    for (size_t i = 0; i < self->sample_count; i++)
        self->samples[i] = self->samples[2 * i + 1];
}

static tn_status take_samples(tn_partitioner *self, const tn_batch *batch) {
    const uint64_t first = self->rows;
    self->rows += batch->rows;
    if (self->rows < (self->sample_count + 1) * self->stride)
        return TN_OK;
    TN_TRY(encode_order(self, self->round->sampled_for, batch));
    for (uint64_t row; (row = (self->sample_count + 1) * self->stride - 1) < self->rows;)
        add_sample(self, &self->keys[row - first]);
    return TN_OK;
}

static tn_status push(tn_local_state *local, const tn_batch *batch) {
    tn_partitioner *self = TN_OWNER(local, partitioner_local, local)->partitioner;
    const bool has_many = !tn_cluster_task_is_last(self->task) && self->task->orders.reducers > 1;
    if (has_many)
        TN_TRY(choose_partitions(self, batch));
    if (self->samples)
        TN_TRY(take_samples(self, batch));
    tn_arena_reset(self->scratch);
    return tn_outbox_add(self->outbox, batch, has_many ? self->partitions : NULL);
}

static tn_status open_local(tn_stage *stage, tn_worker *worker, tn_local_state **local) {
    partitioner_local *self;
    TN_NEW(self, &worker->arena, 1);
    *self = (partitioner_local){{.push = push}, TN_OWNER(stage, tn_partitioner, stage)};
    *local = &self->local;
    return TN_OK;
}

tn_status tn_partitioner_new(tn_cluster_task *task, const tn_plan_round *round, size_t tag,
                             tn_partitioner **partitioner) {
    tn_partitioner *self;
    TN_NEW(self, task->arena, 1);
    self->stage.open = open_local;
    self->task = task;
    self->round = round;
    self->stride = 1;
    *partitioner = self;
    if (round->sampled_for && tn_cluster_task_is_last(task))
        TN_NEW(self->samples, task->arena, 2 * task->orders.sample_size);
    self->scratch = tn_arena_child(task->arena);
    return self->scratch ? tn_outbox_new(task, tag, &self->outbox) : TN_FAILED;
}

tn_stage *tn_partitioner_stage(tn_partitioner *partitioner) {
    return &partitioner->stage;
}

tn_status tn_partitioner_close(tn_partitioner *partitioner) {
    for (size_t i = 0; i < partitioner->sample_count; i++) {
        tn_journal *entry = tn_cluster_task_report(partitioner->task, TN_ENTRY_SAMPLE);
        tn_journal_number(entry, partitioner->stride);
        tn_journal_bytes(entry,
                         (tn_bytes){partitioner->samples[i].bytes, partitioner->samples[i].size});
    }
    return tn_outbox_close(partitioner->outbox);
}
