#include "engine/output/typing.h"

#include "data/profile.h"
#include "engine/spool.h"

typedef enum { UNDECIDED, SPOOLING, STREAMING } mode;

struct tn_typing {
    tn_stage stage;
    tn_arena *arena;
    tn_run *run;
    tn_result_types *types;
    tn_typed_target *target;
    tn_spool *spool;

    pthread_mutex_t lock; /* guards the evidence, which is constant once rows stream */
    _Atomic mode mode;
    tn_schema schema; /* once they do */
};

tn_status tn_result_types_init(tn_result_types *types, tn_arena *arena, const tn_schema *schema,
                               const bool *is_left) {
    *types = (tn_result_types){.schema = schema};
    for (size_t c = 0; c < schema->count; c++)
        if (tn_type_is_open(schema->columns[c].type) && !(is_left && is_left[c]))
            TN_APPEND(arena, types->columns, types->count, c);
    TN_NEW(types->evidence, arena, types->count);
    TN_NEW(types->revised, arena, types->count);
    for (size_t i = 0; i < types->count; i++) {
        const tn_column *column = &schema->columns[types->columns[i]];
        tn_profile_use(tn_untyped_profile(column->type, column->traits), TN_USE_VALUE);
    }
    return tn_check(arena->cx);
}

void tn_result_types_inherit(tn_result_types *types, const tn_result_types *earlier) {
    enum { MOST_GUESSES = 4 };
    types->wrong_guesses = earlier->wrong_guesses + earlier->is_misjudged;
    types->may_guess &= earlier->may_guess && types->wrong_guesses < MOST_GUESSES;
    for (size_t i = 0; earlier->is_misjudged && types->count == earlier->count && i < types->count;
         i++)
        tn_type_evidence_add(&types->evidence[i], earlier->revised[i]);
}

/* One worker's evidence. */
typedef struct {
    tn_result_types *types;
    pthread_mutex_t *lock;
    tn_type_evidence *evidence;
    tn_arena *scratch;
} gatherer;

static tn_status gatherer_init(gatherer *self, tn_result_types *types, pthread_mutex_t *lock,
                               tn_arena *arena) {
    *self = (gatherer){types, lock, .scratch = tn_arena_child(arena)};
    TN_NEW(self->evidence, arena, types->count);
    return self->scratch ? TN_OK : TN_FAILED;
}

static tn_status gather(gatherer *self, const tn_batch *batch) {
    tn_arena_reset(self->scratch);
    for (size_t i = 0; i < self->types->count; i++) {
        const tn_value *cells;
        if (tn_type_evidence_is_final(self->evidence[i]))
            continue;
        TN_TRY(tn_vector_cells(&batch->columns[self->types->columns[i]], NULL, batch->rows,
                               self->scratch, &cells));
        tn_type_evidence_gather(&self->evidence[i], cells, batch->rows);
    }
    return TN_OK;
}

static void share_evidence(const gatherer *self) {
    for (size_t i = 0; i < self->types->count; i++)
        tn_type_evidence_add(&self->types->evidence[i], self->evidence[i]);
}

static void end_gathering(const gatherer *self) {
    pthread_mutex_lock(self->lock);
    share_evidence(self);
    pthread_mutex_unlock(self->lock);
}

typedef struct {
    tn_stage stage;
    tn_result_types *types;
    pthread_mutex_t lock;
} survey;

typedef struct {
    tn_local_state local;
    tn_stage *stage;
    gatherer gatherer;
} survey_local;

static tn_status push_surveyed(tn_local_state *local, const tn_batch *batch) {
    survey_local *self = TN_OWNER(local, survey_local, local);
    TN_TRY(gather(&self->gatherer, batch));
    if (local->next)
        return tn_push(local->next, batch);
    for (size_t i = 0; i < self->gatherer.types->count; i++)
        if (!tn_type_evidence_is_final(self->gatherer.evidence[i]))
            return TN_OK;
    self->stage->is_satisfied = true;
    return TN_OK;
}

static tn_status end_survey(tn_local_state *local) {
    end_gathering(&TN_OWNER(local, survey_local, local)->gatherer);
    return TN_OK;
}

static tn_status open_survey(tn_stage *stage, tn_worker *worker, tn_local_state **local) {
    survey *shared = TN_OWNER(stage, survey, stage);
    survey_local *self;
    TN_NEW(self, &worker->arena, 1);
    self->local =
        (tn_local_state){.push = push_surveyed, .end_pipeline = end_survey, .form = TN_DENSE_FORM};
    self->stage = stage;
    *local = &self->local;
    return gatherer_init(&self->gatherer, shared->types, &shared->lock, &worker->arena);
}

tn_status tn_type_survey_new(tn_arena *arena, tn_result_types *types, tn_stage **stage) {
    survey *self;
    TN_NEW(self, arena, 1);
    *self = (survey){{.open = open_survey}, types, PTHREAD_MUTEX_INITIALIZER};
    *stage = &self->stage;
    return TN_OK;
}

void tn_result_types_pool(tn_result_types *types, tn_journal *journal) {
    for (size_t i = 0; i < types->count; i++)
        tn_type_evidence_pool(&types->evidence[i], journal);
}

static tn_type type_of(const tn_result_types *types, size_t i) {
    return tn_narrowest_type(types->evidence[i], types->schema->columns[types->columns[i]].type);
}

tn_status tn_result_types_schema(const tn_result_types *types, tn_arena *arena, tn_schema *schema) {
    *schema = *types->schema;
    TN_NEW(schema->columns, arena, schema->count);
    for (size_t c = 0; c < schema->count; c++)
        schema->columns[c] = types->schema->columns[c];
    for (size_t i = 0; i < types->count; i++)
        schema->columns[types->columns[i]].type = type_of(types, i);
    return TN_OK;
}

typedef struct {
    tn_local_state local;
    tn_typing *typing;
    tn_worker *worker;
    gatherer gatherer;
    tn_local_state *inner; /* the spool's or the target's, from the first rows on */
    tn_batch typed;
} typing_local;

static tn_status start_streaming(tn_typing *self) {
    TN_TRY(tn_result_types_schema(self->types, self->arena, &self->schema));
    TN_TRY(self->target->set_schema(self->target, &self->schema));
    self->mode = STREAMING;
    return TN_OK;
}

/* A guess needs a fair sample of each column. One that is all NULL so far could be anything. */
static bool may_stream(const tn_typing *self, size_t rows) {
    const tn_result_types *types = self->types;
    const bool may_guess = types->may_guess && rows >= self->run->batch_rows / 4;
    for (size_t i = 0; i < types->count; i++)
        if (!tn_type_evidence_is_final(types->evidence[i]) &&
            (!may_guess || !types->evidence[i].seen || type_of(types, i).kind == TN_TEXT))
            return false;
    return true;
}

static tn_status decide(typing_local *self, const tn_batch *batch) {
    tn_typing *typing = self->typing;
    TN_TRY(gather(&self->gatherer, batch));
    tn_status status = TN_OK;
    pthread_mutex_lock(&typing->lock);
    if (typing->mode == UNDECIDED) {
        share_evidence(&self->gatherer);
        if (may_stream(typing, batch->rows))
            status = start_streaming(typing);
        if (typing->mode == UNDECIDED)
            typing->mode = SPOOLING;
    }
    pthread_mutex_unlock(&typing->lock);
    return status;
}

static tn_status fail_guess(typing_local *self, const tn_batch *batch, const tn_column *column) {
    tn_result_types *types = self->typing->types;
    tn_context *cx = self->worker->run->cx;
    TN_TRY(gather(&self->gatherer, batch));
    pthread_mutex_lock(&self->typing->lock);
    types->is_misjudged |= !types->is_whole && tn_check(cx) == TN_OK;
    for (size_t i = 0; i < types->count; i++) {
        tn_type_evidence_add(&types->revised[i], types->evidence[i]);
        tn_type_evidence_add(&types->revised[i], self->gatherer.evidence[i]);
    }
    pthread_mutex_unlock(&self->typing->lock);
    return tn_fail(cx, "column %s has a value that its earlier rows gave no sign of",
                   tn_show(tn_bytes_of(column->name)).text);
}

static tn_status convert(typing_local *self, const tn_batch *batch) {
    tn_result_types *types = self->typing->types;
    tn_arena *scratch = self->gatherer.scratch;
    tn_arena_reset(scratch);
    self->typed.rows = batch->rows;
    for (size_t c = 0; c < self->typed.width; c++)
        self->typed.columns[c] = batch->columns[c];
    for (size_t i = 0; i < types->count; i++) {
        const size_t c = types->columns[i];
        if (self->typing->schema.columns[c].type.kind == TN_TEXT)
            continue;
        const tn_column *column = &types->schema->columns[c];
        const tn_value *cells;
        bool fits;
        TN_TRY(tn_vector_cells(&batch->columns[c], NULL, batch->rows, scratch, &cells));
        TN_TRY(tn_narrow_values(types->evidence[i], column->type, cells, batch->rows, scratch,
                                &self->typed.columns[c], &fits));
        if (!fits)
            return fail_guess(self, batch, column);
    }
    return TN_OK;
}

static tn_status push(tn_local_state *local, const tn_batch *batch) {
    typing_local *self = TN_OWNER(local, typing_local, local);
    tn_typing *typing = self->typing;
    if (typing->mode == UNDECIDED)
        TN_TRY(decide(self, batch));
    const bool streams = typing->mode == STREAMING;
    if (!self->inner)
        TN_TRY(tn_local_state_open(streams ? typing->target->stage : tn_spool_stage(typing->spool),
                                   self->worker, &self->inner));
    TN_TRY(streams ? convert(self, batch) : gather(&self->gatherer, batch));
    return tn_push(self->inner, streams ? &self->typed : batch);
}

static tn_status end_morsel(tn_local_state *local) {
    tn_local_state *inner = TN_OWNER(local, typing_local, local)->inner;
    return inner && inner->end_morsel ? inner->end_morsel(inner) : TN_OK;
}

static tn_status after_turn(tn_local_state *local) {
    tn_local_state *inner = TN_OWNER(local, typing_local, local)->inner;
    return inner && inner->after_turn ? inner->after_turn(inner) : TN_OK;
}

static tn_status end_pipeline(tn_local_state *local) {
    typing_local *self = TN_OWNER(local, typing_local, local);
    if (self->typing->mode == SPOOLING)
        end_gathering(&self->gatherer);
    return self->inner && self->inner->end_pipeline ? self->inner->end_pipeline(self->inner)
                                                    : TN_OK;
}

static tn_status open_local(tn_stage *stage, tn_worker *worker, tn_local_state **local) {
    tn_typing *typing = TN_OWNER(stage, tn_typing, stage);
    typing_local *self;
    TN_NEW(self, &worker->arena, 1);
    *self = (typing_local){.local = {.push = push,
                                     .end_morsel = end_morsel,
                                     .after_turn = after_turn,
                                     .end_pipeline = end_pipeline,
                                     .form = TN_DENSE_FORM},
                           .typing = typing,
                           .worker = worker};
    *local = &self->local;
    TN_TRY(tn_batch_init(&self->typed, &worker->arena, typing->types->schema->count, 0));
    return gatherer_init(&self->gatherer, typing->types, &typing->lock, &worker->arena);
}

tn_status tn_typing_new(tn_arena *arena, tn_run *run, tn_result_types *types, bool keeps_order,
                        tn_typed_target *target, tn_typing **typing) {
    tn_typing *self;
    TN_NEW(self, arena, 1);
    *self = (tn_typing){.stage = {.open = open_local, .takes_turns = keeps_order},
                        .arena = arena,
                        .run = run,
                        .types = types,
                        .target = target,
                        .lock = PTHREAD_MUTEX_INITIALIZER};
    *typing = self;
    return types->is_whole
               ? start_streaming(self)
               : tn_spool_new(run, run->spools, types->schema->count, keeps_order, &self->spool);
}

tn_stage *tn_typing_stage(tn_typing *typing) {
    return &typing->stage;
}

tn_status tn_typing_finish(tn_typing *self) {
    if (self->mode == STREAMING)
        return TN_OK;
    self->types->is_whole = true;
    TN_TRY(start_streaming(self));
    TN_TRY(tn_spool_finish(self->spool));
    return tn_spool_read(self->spool, &(tn_pipeline){.stage = &self->stage});
}
