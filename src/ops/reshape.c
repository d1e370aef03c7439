#include "ops/reshape.h"

#include "data/print.h"

typedef struct {
    tn_stage stage;
    const size_t *kept;
    size_t kept_count;
    const tn_key_part *parts;
    size_t part_count;
    const tn_choice *choices;
    size_t choice_count;
} reshape_stage;

typedef struct {
    tn_sink sink;
    const reshape_stage *stage;
    tn_arena *batch_arena;
    tn_batch out; /* columns that are not the input's own have their room here */
} reshape_sink;

static tn_status open_sink(tn_stage *stage, tn_worker *worker, size_t width, reshape_sink **made) {
    reshape_sink *self;
    TN_NEW(self, &worker->arena, 1);
    self->stage = TN_OWNER(stage, reshape_stage, stage);
    self->batch_arena = tn_arena_child(&worker->arena);
    *made = self;
    return self->batch_arena ? tn_batch_init(&self->out, &worker->arena, width, 0) : TN_FAILED;
}

static tn_status pass_on(reshape_sink *self, size_t rows) {
    self->out.rows = rows;
    tn_status status = tn_push(self->sink.next, &self->out);
    tn_arena_reset(self->batch_arena);
    return status;
}

static tn_status push_with_key(tn_sink *sink, const tn_batch *batch) {
    reshape_sink *self = TN_OWNER(sink, reshape_sink, sink);
    const reshape_stage *stage = self->stage;
    for (size_t c = 0; c < stage->kept_count; c++)
        if (stage->kept[c] != TN_NO_COLUMN)
            self->out.columns[c] = batch->columns[stage->kept[c]];
    TN_TRY(tn_keys_encode(stage->parts, stage->part_count, batch, self->batch_arena,
                          self->out.columns[stage->kept_count]));
    return pass_on(self, batch->rows);
}

static tn_status open_key_sink(tn_stage *stage, tn_worker *worker, tn_sink **sink) {
    const reshape_stage *def = TN_OWNER(stage, reshape_stage, stage);
    const size_t rows = worker->run->batch_rows;
    reshape_sink *self;
    TN_TRY(open_sink(stage, worker, def->kept_count + 1, &self));
    TN_NEW(self->out.columns[def->kept_count], &worker->arena, rows);
    for (size_t c = 0; c < def->kept_count; c++) {
        if (def->kept[c] != TN_NO_COLUMN)
            continue;
        TN_NEW(self->out.columns[c], &worker->arena, rows);
        for (size_t row = 0; row < rows; row++)
            self->out.columns[c][row] = tn_value_of_boolean(true);
    }
    self->sink.push = push_with_key;
    *sink = &self->sink;
    return TN_OK;
}

tn_status tn_key_stage_new(tn_arena *arena, const size_t *kept, size_t kept_count,
                           const tn_key_part *parts, size_t part_count, tn_stage **stage) {
    reshape_stage *self;
    TN_NEW(self, arena, 1);
    *self = (reshape_stage){.stage = {.open = open_key_sink, .width = part_count + 2},
                            .kept = kept,
                            .kept_count = kept_count,
                            .parts = parts,
                            .part_count = part_count};
    *stage = &self->stage;
    return TN_OK;
}

static bool is_plain(const tn_choice *choice) {
    return choice->count == 1 && !choice->is_roll_call;
}

static void choose_first(const tn_choice *choice, const tn_batch *batch, tn_value *out) {
    memcpy(out, batch->columns[choice->columns[0]], batch->rows * sizeof *out);
    for (size_t i = 1; i < choice->count; i++)
        for (size_t row = 0; row < batch->rows; row++)
            if (out[row].kind == TN_NULL)
                out[row] = batch->columns[choice->columns[i]][row];
}

static tn_status call_roll(const tn_choice *choice, const tn_batch *batch, tn_arena *arena,
                           tn_value *out) {
    enum { MOST_PER_NUMBER = 8 };
    char *end = tn_arena_alloc(arena, batch->rows * choice->count * MOST_PER_NUMBER);
    if (!end)
        return TN_FAILED;
    for (size_t row = 0; row < batch->rows; row++) {
        const char *start = end;
        for (size_t i = 0; i < choice->count; i++) {
            if (batch->columns[choice->columns[i]][row].kind == TN_NULL)
                continue;
            if (end > start)
                *end++ = '+';
            tn_value number = tn_value_of_integer((int64_t)i + 1);
            end = tn_scalar_spell(&number, end);
        }
        out[row] = tn_value_of_bytes(TN_TEXT, (tn_bytes){start, (size_t)(end - start)});
    }
    return TN_OK;
}

static tn_status push_choices(tn_sink *sink, const tn_batch *batch) {
    reshape_sink *self = TN_OWNER(sink, reshape_sink, sink);
    for (size_t c = 0; c < self->out.width; c++) {
        const tn_choice *choice = &self->stage->choices[c];
        if (is_plain(choice))
            self->out.columns[c] = batch->columns[choice->columns[0]];
        else if (choice->is_roll_call)
            TN_TRY(call_roll(choice, batch, self->batch_arena, self->out.columns[c]));
        else
            choose_first(choice, batch, self->out.columns[c]);
    }
    return pass_on(self, batch->rows);
}

static tn_status open_choice_sink(tn_stage *stage, tn_worker *worker, tn_sink **sink) {
    const reshape_stage *def = TN_OWNER(stage, reshape_stage, stage);
    reshape_sink *self;
    TN_TRY(open_sink(stage, worker, def->choice_count, &self));
    for (size_t c = 0; c < def->choice_count; c++)
        if (!is_plain(&def->choices[c]))
            TN_NEW(self->out.columns[c], &worker->arena, worker->run->batch_rows);
    self->sink.push = push_choices;
    *sink = &self->sink;
    return TN_OK;
}

tn_status tn_choice_stage_new(tn_arena *arena, const tn_choice *choices, size_t count,
                              tn_stage **stage) {
    reshape_stage *self;
    TN_NEW(self, arena, 1);
    *self =
        (reshape_stage){.stage.open = open_choice_sink, .choices = choices, .choice_count = count};
    for (size_t c = 0; c < count; c++)
        self->stage.width += !is_plain(&choices[c]);
    *stage = &self->stage;
    return TN_OK;
}
