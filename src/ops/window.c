/* The sorter's ranges never split a partition, so any worker can evaluate one on its own. */
#include "ops/window.h"

#include "ops/order/feed.h"
#include "ops/window/call.h"
#include "ops/window/output.h"
#include "ops/window/totals.h"

typedef struct {
    tn_reducer reducer;
    tn_window_def def;
    tn_window_reach reach;
    tn_order_feed feed;
    tn_window_totals *totals; /* NULL unless it applies */
    size_t totals_memory;
    tn_producer producer;
    size_t worker_memory; /* for the rows in reach, and the calls' indexes */
} window_reducer;

typedef struct {
    tn_window_input input;
    tn_frames *frames; /* the distinct ones */
    size_t frame_count;
    tn_window_call *calls;
    tn_batch output;
    tn_arena *scratch;
} window_worker;

static void widen_for_neighbour(const tn_window_call_def *call, tn_window_reach *reach) {
    const int64_t offset = call->count.constant;
    const bool is_behind = (offset > 0) == (call->function == TN_WINDOW_LAG);
    int64_t *distance = is_behind ? &reach->behind : &reach->ahead;
    if (call->count.varies)
        reach->behind = reach->ahead = TN_WHOLE_PARTITION;
    else if (call->ignores_nulls || offset == INT64_MIN)
        *distance = TN_WHOLE_PARTITION;
    else if (offset > *distance || -offset > *distance)
        *distance = offset > 0 ? offset : -offset;
}

static void widen_reach(const tn_window_call_def *call, tn_window_reach *reach) {
    const tn_window_function function = call->function;
    if (tn_window_call_sorts(call))
        reach->behind = reach->ahead = TN_WHOLE_PARTITION;
    if (tn_window_call_uses_frame(call)) {
        reach->jumps |=
            call->count.varies || call->frame.start.offset.varies || call->frame.end.offset.varies;
        const bool is_running =
            function == TN_WINDOW_AGGREGATE && tn_frame_only_grows(&call->frame);
        tn_frame_widen_reach(&call->frame, is_running, reach);
    } else if (function == TN_WINDOW_LAG || function == TN_WINDOW_LEAD) {
        widen_for_neighbour(call, reach);
    } else {
        reach->uses_peers |= function != TN_WINDOW_ROW_NUMBER && function != TN_WINDOW_NTILE;
        reach->ahead = function >= TN_WINDOW_PERCENT_RANK ? TN_WHOLE_PARTITION : reach->ahead;
    }
}

static tn_status find_frames(window_worker *self, const tn_frame *def, const tn_frames **frames) {
    for (*frames = self->frames; *frames < self->frames + self->frame_count; ++*frames)
        if (tn_frames_equal((*frames)->def, def))
            return TN_OK;
    return tn_frames_init(&self->frames[self->frame_count++], def, &self->input);
}

static tn_status open_call(window_worker *self, const tn_window_call_def *def,
                           tn_window_call *call) {
    tn_arena *arena = &self->input.worker->arena;
    *call = (tn_window_call){def, &self->input, .arena = tn_arena_child(arena)};
    TN_NEW(call->results, arena, self->input.rows.page_rows);
    if (tn_window_call_uses_frame(def))
        TN_TRY(find_frames(self, &def->frame, &call->frames));
    if (def->order_count)
        return tn_reordered_call_open(call);
    if (def->function == TN_WINDOW_AGGREGATE)
        return tn_aggregate_call_open(call);
    return def->function <= TN_WINDOW_NTILE ? tn_ranking_call_open(call) : tn_value_call_open(call);
}

static tn_status open_worker(tn_producer *producer, tn_worker *worker, void **state) {
    const window_reducer *window = TN_OWNER(producer, window_reducer, producer);
    const tn_window_def *def = &window->def;
    window_worker *self;
    TN_NEW(self, &worker->arena, 1);
    *state = self;
    self->scratch = tn_arena_child(&worker->arena);
    self->input =
        (tn_window_input){.def = def, .reach = window->reach, .shape = window->feed.shape};
    TN_TRY(tn_window_input_init(&self->input, worker, window->feed.sorter, window->worker_memory));
    TN_NEW(self->frames, &worker->arena, def->call_count);
    TN_NEW(self->calls, &worker->arena, def->call_count);
    for (size_t i = 0; i < def->call_count; i++)
        TN_TRY(open_call(self, &def->calls[i], &self->calls[i]));
    TN_TRY(tn_batch_init(&self->output, &worker->arena, def->kept_count + def->call_count, 0));
    return tn_check(worker->run->cx);
}

/* Pushes the chunk's rows from `first` on, as far as all calls have results. */
static tn_status push_rows(window_worker *self, size_t first, tn_local_state *out) {
    const tn_window_def *def = self->input.def;
    size_t end = self->input.count;
    for (tn_window_call *call = self->calls; call < self->calls + def->call_count; call++) {
        if (call->done == first) {
            tn_arena_reset(call->arena);
            TN_TRY(call->evaluate(call));
        }
        end = tn_min(end, call->done);
    }
    TN_TRY(tn_check(self->input.worker->run->cx));
    self->output.rows = end - first;
    for (size_t c = 0; c < self->output.width; c++) {
        const tn_value *cells = c < def->kept_count ? tn_window_column(&self->input, c)
                                                    : self->calls[c - def->kept_count].results;
        self->output.columns[c] = tn_vector_of_cells((tn_value *)cells + first, end - first);
    }
    return tn_window_push(out, &self->output, def->kept_count, self->scratch);
}

static tn_status evaluate_range(tn_producer *producer, void *state, tn_worker *worker,
                                tn_local_state *out) {
    (void)producer;
    window_worker *self = state;
    tn_window_input *input = &self->input;
    TN_TRY(tn_window_input_seek(input, worker->morsel));
    while (!tn_worker_may_stop(worker)) {
        TN_TRY(tn_window_input_next(input));
        if (!input->count)
            break;
        for (size_t i = 0; i < self->frame_count; i++)
            TN_TRY(tn_frames_find(&self->frames[i]));
        for (size_t i = 0; i < input->def->call_count; i++)
            self->calls[i].done = 0;
        for (size_t first = 0; first < input->count; first += self->output.rows)
            TN_TRY(push_rows(self, first, out));
    }
    return TN_OK;
}

static bool holds_partitions(const window_reducer *self) {
    return self->reach.behind > TN_MOST_BATCH_ROWS || self->reach.ahead > TN_MOST_BATCH_ROWS;
}

/* What a worker can use if it holds only a few pages of rows. */
static size_t streaming_memory(const window_reducer *self) {
    return (self->def.call_count + 1) * 2 * TN_MIB;
}

/* The sorter keeps its memory while rows are evaluated, so it gets only a part. */
static tn_status start(tn_reducer *reducer, tn_run *run, tn_arena *arena) {
    window_reducer *self = TN_OWNER(reducer, window_reducer, reducer);
    if (tn_window_totals_apply(&self->def)) {
        self->totals_memory = reducer->memory / 8 * (self->def.order.partition_count ? 3 : 7);
        TN_TRY(tn_window_totals_new(arena, run, &self->def, self->totals_memory, &self->feed.stage,
                                    &self->totals));
    }
    const size_t memory = reducer->memory - self->totals_memory;
    const size_t own = holds_partitions(self)
                           ? memory / 2
                           : tn_min(memory / 8, run->threads * streaming_memory(self));
    return tn_order_feed_start(&self->feed, run, arena, memory - own);
}

static tn_status admit(tn_reducer *reducer, size_t tag, const tn_pipeline *out,
                       const tn_pipeline **pipeline) {
    (void)tag, (void)out;
    const window_reducer *self = TN_OWNER(reducer, window_reducer, reducer);
    *pipeline = self->totals ? tn_window_totals_input(self->totals) : &self->feed.pipeline;
    return TN_OK;
}

static tn_status settle(tn_reducer *reducer) {
    window_reducer *self = TN_OWNER(reducer, window_reducer, reducer);
    tn_sorter *sorter = self->feed.sorter;
    if (self->totals)
        TN_TRY(tn_window_totals_finish(self->totals));
    TN_TRY(tn_sorter_finish(sorter));
    const size_t ranges = tn_sorter_range_count(sorter);
    const size_t workers = tn_min(tn_sorter_most_cursors(sorter), ranges);
    if (self->totals)
        self->totals_memory = tn_min(self->totals_memory, tn_window_totals_memory(self->totals));
    const size_t memory = reducer->memory - self->totals_memory;
    const size_t sorting = tn_min(tn_sorter_memory(sorter), memory - memory / 8);
    /* Cells and indexes take several times the bytes of sorted records. The rest is returned. */
    const size_t factor = holds_partitions(self) ? 16 : self->reach.ends_at_peers ? 1 : 0;
    self->worker_memory = tn_min((memory - sorting) / workers,
                                 streaming_memory(self) + factor * tn_sorter_size(sorter));
    reducer->memory = self->totals_memory + sorting + workers * self->worker_memory;
    self->producer = (tn_producer){
        .open = open_worker, .produce = evaluate_range, .morsels = ranges, .most_workers = workers};
    return TN_OK;
}

static tn_status reduce(tn_reducer *reducer, const tn_pipeline *out) {
    window_reducer *self = TN_OWNER(reducer, window_reducer, reducer);
    if (self->totals)
        TN_TRY(tn_window_totals_emit(self->totals, out));
    return tn_pipeline_run(self->feed.run, &self->producer, out);
}

tn_status tn_window_reducer_new(tn_arena *arena, const tn_window_def *def, tn_reducer **reducer) {
    enum { WORKING_COLUMNS = 4, COLUMNS_PER_CALL = 4 };
    window_reducer *self;
    TN_NEW(self, arena, 1);
    *self =
        (window_reducer){.reducer = {.start = start,
                                     .admit = admit,
                                     .settle = settle,
                                     .reduce = reduce,
                                     .width = def->order.kept_count +
                                              COLUMNS_PER_CALL * def->call_count + WORKING_COLUMNS},
                         .def = *def};
    for (size_t i = 0; i < def->call_count; i++)
        widen_reach(&def->calls[i], &self->reach);
    *reducer = &self->reducer;
    return tn_order_feed_init(&self->feed, arena, &self->def.order, true, self->reach.uses_peers);
}
