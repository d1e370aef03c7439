#include "engine/output/arrow.h"

#include "data/interval.h"
#include "engine/output/form.h"
#include "format/arrow/export.h"
#include "format/ipc/ipc.h"

/* A worker's first batch is small, so that the first rows come soon, and its next ones double. The
 * largest fill whole huge pages. */
#define FIRST_BATCH_BYTES (256 * TN_KIB)
#define MOST_BATCH_BYTES (4 * TN_MIB)

/* A worker holds so many batches' worth: its builder as that grows, a finished batch, and its share
 * of those that wait in the sink. */
enum { BATCHES_PER_WORKER = 6, MOST_BACKLOG = 16 };

typedef struct {
    tn_local_state local;
    tn_arrow_output *output;
    tn_worker *worker;
    tn_arrow_builder *builder;
    tn_arena *scratch;
    size_t batch_bytes;
    struct ArrowArray backlog[MOST_BACKLOG];
    size_t backlog_count;
} arrow_local;

static void release_backlog(void *local) {
    arrow_local *self = local;
    for (size_t i = 0; i < self->backlog_count; i++)
        if (self->backlog[i].release)
            self->backlog[i].release(&self->backlog[i]);
}

static tn_status give_backlog(arrow_local *self) {
    tn_arrow_output *output = self->output;
    if (self->backlog_count && output->stage.takes_turns)
        TN_TRY(tn_worker_await_turn(self->worker));
    for (size_t i = 0; i < self->backlog_count; i++) {
        TN_TRY(tn_check(self->worker->run->cx));
        output->has_given = true;
        TN_TRY(output->sink->put(output->sink, &output->schema, &self->backlog[i]));
    }
    self->backlog_count = 0;
    return TN_OK;
}

static tn_status finish_batch(arrow_local *self) {
    if (!tn_arrow_builder_rows(self->builder))
        return TN_OK;
    TN_TRY(tn_arrow_builder_finish(self->builder, &self->backlog[self->backlog_count]));
    self->backlog_count++;
    return TN_OK;
}

static tn_status add_rows(arrow_local *self, const tn_batch *batch) {
    const tn_arrow_output *output = self->output;
    TN_TRY(tn_arrow_builder_add(self->builder, batch));
    if (tn_arrow_builder_bytes(self->builder) < self->batch_bytes)
        return TN_OK;
    self->batch_bytes = tn_min(2 * self->batch_bytes, output->batch_bytes);
    TN_TRY(finish_batch(self));
    const bool may_wait = output->stage.takes_turns && !tn_worker_has_turn(self->worker) &&
                          self->backlog_count < output->backlog_room;
    return may_wait ? TN_OK : give_backlog(self);
}

static tn_status push(tn_local_state *local, const tn_batch *batch) {
    arrow_local *self = TN_OWNER(local, arrow_local, local);
    atomic_fetch_add_explicit(self->output->rows, batch->rows, memory_order_relaxed);
    for (size_t first = 0, rows; first < batch->rows; first += rows) {
        tn_batch slice;
        tn_arena_reset(self->scratch);
        rows = tn_batch_copyable_rows(batch, first, NULL, batch->width);
        TN_TRY(tn_batch_slice(batch, first, rows, self->scratch, &slice));
        TN_TRY(add_rows(self, &slice));
    }
    return TN_OK;
}

static tn_status flush(tn_local_state *local) {
    arrow_local *self = TN_OWNER(local, arrow_local, local);
    TN_TRY(finish_batch(self));
    return give_backlog(self);
}

static tn_status open_local(tn_stage *stage, tn_worker *worker, tn_local_state **local) {
    tn_arrow_output *output = TN_OWNER(stage, tn_arrow_output, stage);
    arrow_local *self;
    TN_NEW(self, &worker->arena, 1);
    *self = (arrow_local){{.push = push,
                           .end_morsel = stage->takes_turns ? flush : NULL,
                           .end_pipeline = flush,
                           .form = TN_ANY_FORM},
                          output,
                          worker,
                          .scratch = tn_arena_child(&worker->arena),
                          .batch_bytes = tn_min(FIRST_BATCH_BYTES, output->batch_bytes)};
    *local = &self->local;
    if (!self->scratch)
        return TN_FAILED;
    TN_TRY(tn_arena_defer(&worker->arena, release_backlog, self));
    return tn_arrow_builder_new(&worker->arena, &output->schema, &self->builder);
}

/* REQUIRES: the type owns its fields. */
static void mark_durations(tn_type *type) {
    if (tn_type_is_interval(*type))
        type->subtype = TN_FIXED;
    for (size_t i = 0; i < type->field_count; i++)
        mark_durations((tn_type *)&type->fields[i].type);
}

static tn_status set_schema(tn_typed_target *target, const tn_schema *schema) {
    tn_arrow_output *self = TN_OWNER(target, tn_arrow_output, target);
    self->schema = *schema;
    if (!self->sink->wants_durations)
        return TN_OK;
    TN_NEW(self->schema.columns, self->arena, schema->count);
    for (size_t c = 0; c < schema->count; c++) {
        self->schema.columns[c] = schema->columns[c];
        TN_TRY(tn_type_keep(&self->schema.columns[c].type, self->arena));
        mark_durations(&self->schema.columns[c].type);
    }
    return TN_OK;
}

tn_status tn_arrow_output_new(tn_arena *arena, const tn_run *run, bool keeps_order,
                              _Atomic uint64_t *rows, tn_arrow_output **output) {
    const size_t share = run->writer_memory / run->threads;
    const size_t bytes = tn_clamp(share / BATCHES_PER_WORKER, 16 * TN_KIB, MOST_BATCH_BYTES);
    tn_arrow_output *self;
    TN_NEW(self, arena, 1);
    *self = (tn_arrow_output){{.open = open_local, .takes_turns = keeps_order},
                              {set_schema, &self->stage},
                              tn_arrow_streams_of(arena->cx)->sink,
                              arena,
                              .batch_bytes = bytes,
                              .backlog_room =
                                  tn_clamp(share / bytes / BATCHES_PER_WORKER, 1, MOST_BACKLOG),
                              .rows = rows};
    *output = self;
    return TN_OK;
}

tn_status tn_arrow_output_end(tn_arrow_output *output) {
    return output->sink->put(output->sink, &output->schema, NULL);
}

/* The keys of partitions are in the names of folders, so they must be text. */
bool tn_output_takes_intervals(const tn_output_options *options) {
    const tn_format *format = tn_output_form_of(options).format;
    const struct tn_columnar_writer *writer = format ? format->columnar_writer : NULL;
    return tn_is_arrow_output(options->path) ||
           (!options->partition_count &&
            (writer == &tn_ipc_file_writer || writer == &tn_ipc_stream_writer));
}
