#include "engine/row_source.h"

typedef struct {
    tn_producer producer;
    tn_scan *scan;
} scan_producer;

static tn_status open_cursor(tn_producer *producer, tn_worker *worker, void **state) {
    tn_scan_cursor *cursor;
    TN_TRY(tn_scan_cursor_new(&worker->arena, TN_OWNER(producer, scan_producer, producer)->scan,
                              &cursor));
    *state = cursor;
    return TN_OK;
}

static tn_status claim_split(void *cursor, tn_worker *worker, bool *found) {
    return tn_scan_claim(cursor, &worker->morsel, found);
}

static tn_status read_split(tn_producer *producer, void *cursor, tn_worker *worker,
                            tn_local_state *out) {
    (void)producer;
    for (;;) {
        if (tn_worker_may_stop(worker))
            tn_scan_cut_short(cursor);
        const tn_batch *batch;
        TN_TRY(tn_scan_next(cursor, &batch));
        if (!batch)
            return TN_OK;
        TN_TRY(tn_push(out, batch));
    }
}

static tn_status scan(const tn_row_source *input, tn_run *run, tn_arena *arena,
                      const tn_pipeline *out) {
    const tn_request request = {.projection = input->projection,
                                .projected_count = input->projected_count,
                                .batch_rows = run->batch_rows,
                                .split_size = run->split_size,
                                .rejects = run->rejects};
    scan_producer self = {{.open = open_cursor, .claim = claim_split, .produce = read_split}, NULL};
    TN_TRY(tn_scan_new(arena, input->dataset, &request, input->pushdown, run->threads, &self.scan));
    if (tn_dataset_is_plain_file(input->dataset))
        self.producer.most_workers = tn_dataset_estimate(input->dataset) / run->split_size + 1;
    TN_TRY(tn_pipeline_run(run, &self.producer, out));
    return tn_scan_finish(self.scan);
}

tn_status tn_row_source_run(const tn_row_source *source, tn_run *run, const tn_pipeline *out) {
    if (tn_pipeline_is_satisfied(out))
        return TN_OK;
    if (source->feeder)
        return source->feeder->feed(source->feeder, run, out);
    tn_arena arena;
    tn_arena_init(&arena, run->cx);
    tn_status status = scan(source, run, &arena, out);
    tn_arena_release(&arena);
    return status;
}

tn_demand tn_row_source_demand(const tn_row_source *source) {
    if (!source->dataset)
        return (tn_demand){0};
    return (tn_demand){.columns = source->projected_count,
                       .codecs = tn_dataset_codec_memory(source->dataset),
                       .cursor = tn_dataset_cursor_memory(source->dataset, source->projection,
                                                          source->projected_count)};
}
