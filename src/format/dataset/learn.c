/* Finds every column of a dataset. Where records name their own fields, that takes a pass. */
#include "format/dataset/state.h"
#include "format/distributed.h"

typedef struct {
    tn_context *cx;
    tn_scan *scan;
    tn_batch_visitor *visit;
    void *state;
} pass;

static tn_status walk_splits(tn_arena *arena, const pass *p) {
    tn_scan_cursor *cursor;
    TN_TRY(tn_scan_cursor_new(arena, p->scan, &cursor));
    for (bool wants_more = true; wants_more;) {
        uint64_t number;
        TN_TRY(tn_scan_claim(cursor, &number, &wants_more));
        const tn_batch *batch = NULL;
        for (bool has_split = wants_more; has_split; has_split = batch) {
            if (!wants_more)
                tn_scan_cut_short(cursor);
            TN_TRY(tn_scan_next(cursor, &batch));
            if (batch && p->visit)
                wants_more = p->visit(p->state, tn_scan_listed_number(cursor), batch);
        }
    }
    return TN_OK;
}

static tn_status work(void *argument, size_t index) {
    (void)index;
    const pass *p = argument;
    tn_arena arena;
    tn_arena_init(&arena, p->cx);
    tn_status status = walk_splits(&arena, p);
    tn_arena_release(&arena);
    return status;
}

tn_status tn_dataset_walk(tn_dataset *dataset, tn_arena *arena, const tn_request *request,
                          tn_batch_visitor *visit, void *state) {
    pass p = {.cx = arena->cx, .visit = visit, .state = state};
    size_t affordable =
        arena->cx->memory / 4 /
        (tn_dataset_cursor_memory(dataset, request->projection, request->projected_count) + 1);
    size_t threads = tn_clamp(affordable, 1, dataset->threads);
    TN_TRY(tn_scan_new(arena, dataset, request, NULL, threads, &p.scan));
    return tn_threads_run(arena->cx, threads, work, &p);
}

tn_status tn_dataset_count_fields(tn_dataset *dataset, tn_census *census) {
    tn_arena *arena = census->numbers.arena;
    for (size_t i = 0; i < dataset->member_count; i++) {
        tn_dataset_member *member = &dataset->members[i];
        if (member->pipe && member->has_unseen_fields)
            TN_TRY(tn_dataset_copy_pipe(dataset, member));
    }
    tn_request request = {
        .batch_rows = TN_MOST_BATCH_ROWS, .split_size = 256 * TN_KIB, .census = census};
    return tn_dataset_walk(dataset, arena, &request, NULL, NULL);
}

static tn_status take_census(tn_dataset *dataset, tn_arena *arena) {
    tn_census census;
    tn_census_init(&census, arena);
    TN_TRY(tn_is_on_cluster(arena->cx)
               ? tn_cluster_storage_of(arena->cx)->take_census(arena, dataset, &census)
               : tn_dataset_count_fields(dataset, &census));
    dataset->has_unseen_fields = false;
    return tn_dataset_add_fields(dataset, &census, NULL);
}

static tn_status learn_fields(tn_dataset *dataset, size_t first) {
    (void)first;
    tn_arena arena;
    tn_arena_init(&arena, dataset->arena->cx);
    tn_status status = take_census(dataset, &arena);
    tn_arena_release(&arena);
    return status;
}

tn_status tn_dataset_learn_columns(tn_dataset *dataset) {
    if (dataset->options.declared)
        return TN_OK;
    TN_TRY(tn_dataset_read_headers(dataset));
    return dataset->has_unseen_fields ? tn_dataset_learn(dataset, learn_fields, 0, 0) : TN_OK;
}
