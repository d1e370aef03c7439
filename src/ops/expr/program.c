/* Lays expressions out as steps, and runs them on batches in parts that fit the memory. */
#include "ops/expr/evaluator.h"
#include "ops/functions/json_members.h"

enum { LEAST_SHARED_MEMBERS = 4, USEFUL_ROWS = 512 };

/* Finds equal steps. Each bucket holds the latest of them, counted from 1. */
typedef struct {
    uint32_t *buckets;
    size_t mask;
} step_table;

static tn_control control_of(const tn_expr *expr) {
    return expr->function ? expr->function->control : TN_NO_CONTROL;
}

static tn_status add_step(tn_program *program, tn_arena *arena, step_table known,
                          const tn_expr *expr, size_t *index) {
    uint32_t *bucket = &known.buckets[expr->hash & known.mask];
    for (size_t at = *bucket; at; at = program->steps[at - 1].next_alike)
        if (tn_expr_equal(program->steps[at - 1].expr, expr)) {
            *index = at - 1;
            program->steps[*index].is_shared = true;
            return TN_OK;
        }
    tn_step added = {.expr = expr, .input_count = expr->count - expr->absorbed};
    TN_NEW(added.inputs, arena, added.input_count);
    if (expr->function && expr->function->kernel)
        added.kernel = expr->function->kernel(expr);
    added.is_linked = control_of(expr) == TN_CONTROL_PREVIOUS;
    added.is_cheap = !expr->function || added.kernel;
    for (size_t i = 0; i < added.input_count; i++) {
        TN_TRY(add_step(program, arena, known, expr->arguments[i], &added.inputs[i]));
        const tn_step *input = &program->steps[added.inputs[i]];
        added.is_linked |= input->is_linked && control_of(expr) != TN_CONTROL_CHAIN;
        added.is_cheap &= input->is_cheap && tn_kind_is_scalar(input->expr->type.kind);
    }
    added.next_alike = *bucket;
    *index = program->step_count;
    TN_APPEND(arena, program->steps, program->step_count, added);
    if (!added.is_linked)
        *bucket = (uint32_t)program->step_count;
    return TN_OK;
}

static tn_status find_copied_columns(tn_program *program, tn_arena *arena) {
    for (size_t i = program->step_count; i--;) {
        const tn_step *s = &program->steps[i];
        if (s->expr->kind == TN_EXPR_COLUMN && s->is_copied)
            TN_APPEND(arena, program->copied, program->copied_count, s->expr->column);
        for (size_t k = 0; k < s->input_count; k++)
            program->steps[s->inputs[k]].is_copied |=
                s->is_copied || !tn_kind_is_scalar(s->expr->type.kind);
    }
    return TN_OK;
}

/* The steps that take members from one JSON object. */
typedef struct {
    size_t *steps;
    size_t count;
} member_steps;

static tn_status add_json_scan(tn_program *program, tn_arena *arena, member_steps members) {
    const tn_expr **calls;
    tn_step scan = {.input_count = 1, .is_shared = true};
    TN_NEW(calls, arena, members.count);
    for (size_t i = 0; i < members.count; i++)
        calls[i] = program->steps[members.steps[i]].expr;
    TN_TRY(tn_share_json_scan(arena, calls, members.count, &scan.expr));
    for (size_t i = 0; i < members.count; i++) {
        tn_step *member = &program->steps[members.steps[i]];
        member->expr = calls[i];
        member->inputs[1] = program->step_count;
        scan.inputs = member->inputs;
    }
    TN_APPEND(arena, program->steps, program->step_count, scan);
    return TN_OK;
}

/* Otherwise each member would be sought from the start of the object, in quadratic time. */
static tn_status share_json_scans(tn_program *program, tn_arena *arena) {
    const size_t count = program->step_count;
    member_steps *by_object = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!tn_is_json_member_call(program->steps[i].expr))
            continue;
        if (!by_object)
            TN_NEW(by_object, arena, count);
        member_steps *own = &by_object[program->steps[i].inputs[0]];
        TN_APPEND(arena, own->steps, own->count, i);
    }
    for (size_t i = 0; by_object && i < count; i++)
        if (by_object[i].count >= LEAST_SHARED_MEMBERS)
            TN_TRY(add_json_scan(program, arena, by_object[i]));
    return TN_OK;
}

/* REQUIRES: the step's inputs have been judged. */
static bool is_light(const tn_program *program, const tn_step *step) {
    const tn_control control = control_of(step->expr);
    bool is = step->kernel || control == TN_CONTROL_AND || control == TN_CONTROL_OR;
    for (size_t i = 0; is && i < step->input_count; i++) {
        const tn_step *input = &program->steps[step->inputs[i]];
        is = (input->is_light || input->is_shared) && tn_kind_is_scalar(input->expr->type.kind);
    }
    return is || step->is_cheap;
}

tn_status tn_program_new(tn_arena *arena, const tn_expr *const *exprs, size_t count,
                         const tn_program **program) {
    tn_program *made;
    TN_NEW(made, arena, 1);
    TN_NEW(made->results, arena, count);
    made->result_count = count;
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += exprs[i]->size;
    step_table known = {.mask = tn_power_of_two(tn_min(size / 2, 1 << 18)) - 1};
    TN_NEW(known.buckets, arena, known.mask + 1);
    for (size_t i = 0; i < count; i++)
        TN_TRY(add_step(made, arena, known, exprs[i], &made->results[i]));
    TN_TRY(find_copied_columns(made, arena));
    TN_TRY(share_json_scans(made, arena));
    for (tn_step *s = made->steps; s < made->steps + made->step_count; s++) {
        s->is_light = is_light(made, s);
        made->working_count += s->expr->kind != TN_EXPR_COLUMN;
        for (size_t i = 0; control_of(s->expr) == TN_CONTROL_SWITCH && i < s->input_count; i++) {
            const tn_step *branch = &made->steps[s->inputs[i]]; /* a literal one fills no array */
            made->working_count -= branch->expr->kind == TN_EXPR_LITERAL && !branch->is_shared;
        }
        if (s->is_shared || s->expr->kind != TN_EXPR_COLUMN)
            s->state = made->state_count++;
    }
    for (size_t i = 0; i < count; i++)
        made->working_count -= made->working_count && exprs[i]->kind != TN_EXPR_COLUMN;
    *program = made;
    return TN_OK;
}

bool tn_program_is_cheap(const tn_program *program) {
    bool is_cheap = true;
    for (size_t i = 0; i < program->result_count; i++)
        is_cheap &= program->steps[program->results[i]].is_cheap;
    return is_cheap;
}

/* The functions that build text are those that can make it too long, and the changes of case. */
static bool builds_text(const tn_expr *expr) {
    return expr->kind == TN_EXPR_CALL &&
           (expr->function->can_fault || tn_expr_is(expr, "upper") || tn_expr_is(expr, "lower")) &&
           (tn_kind_is_text(expr->type.kind) || tn_kind_has_fields(expr->type.kind));
}

size_t tn_program_memory(const tn_program *program) {
    for (const tn_step *s = program->steps; s < program->steps + program->step_count; s++)
        if (builds_text(s->expr))
            return TN_TEXT_ROOM;
    return 0;
}

/* A long program takes fewer rows at a time, so that its arrays stay in a small share of the
 * memory. They stay in the cache too, unless the cost of each step would then outweigh that of its
 * rows. */
static size_t rows_at_a_time(const tn_program *program, size_t memory) {
    const size_t row_size = tn_max(program->working_count, 1) * sizeof(tn_value);
    const size_t share = tn_clamp(memory / 256, 128 * TN_KIB, 64 * TN_MIB);
    return tn_min(share / row_size, tn_max(TN_MIB / row_size, USEFUL_ROWS));
}

static tn_status open_evaluator(const tn_program *program, tn_arena *arena, size_t most_rows,
                                tn_evaluator **evaluator) {
    most_rows = tn_clamp(rows_at_a_time(program, arena->cx->memory), 1, most_rows);
    tn_evaluator *self;
    TN_NEW(self, arena, 1);
    *self = (tn_evaluator){.program = program,
                           .arena = arena,
                           .most_rows = most_rows,
                           .part_rows = most_rows,
                           .cache_room = tn_min(arena->cx->memory / 512, 4 * TN_MIB),
                           .arrays = tn_arena_child(arena),
                           .bytes = tn_arena_child(arena)};
    TN_NEW(self->states, arena, program->state_count);
    TN_TRY(tn_batch_init(&self->results, arena, program->result_count, 0));
    TN_TRY(tn_buffer_init_in(&self->scratch, arena));
    *evaluator = self;
    return tn_check(arena->cx);
}

tn_status tn_evaluator_new(tn_arena *arena, const tn_expr *const *exprs, size_t count,
                           size_t most_rows, tn_evaluator **evaluator) {
    const tn_program *program;
    TN_TRY(tn_program_new(arena, exprs, count, &program));
    return open_evaluator(program, arena, most_rows, evaluator);
}

tn_status tn_program_open(const tn_program *program, tn_worker *worker, tn_evaluator **evaluator) {
    TN_TRY(open_evaluator(program, &worker->arena, worker->run->batch_rows, evaluator));
    (*evaluator)->worker = worker;
    return TN_OK;
}

/* Running out of room is not a failure here. The caller asks, and tries again with fewer rows. */
static tn_status run(tn_evaluator *self, const tn_batch *batch, size_t first, size_t rows,
                     const tn_batch **results) {
    if (self->bytes->held > TN_TEXT_ROOM)
        tn_arena_release(self->bytes); /* one of its blocks, if kept, could fill the room alone */
    tn_arena_reset(self->bytes);
    tn_arena_reset(self->arrays);
    self->is_out_of_room = false;
    self->batch = batch;
    self->first = first;
    self->run++;
    self->all = (tn_frame){batch->selection ? batch->selection + first : NULL, rows, NULL};
    tn_status status = TN_OK;
    for (size_t i = 0; i < self->program->result_count && status == TN_OK; i++)
        status =
            tn_evaluate(self, self->program->results[i], &self->all, &self->results.columns[i]);
    if (self->scratch.capacity > TN_GIANT_RECORD)
        tn_buffer_release(&self->scratch);
    self->results.rows = rows;
    *results = &self->results;
    return tn_check(self->arena->cx);
}

tn_status tn_evaluator_run(tn_evaluator *evaluator, const tn_batch *batch,
                           const tn_batch **results) {
    TN_TRY(run(evaluator, batch, 0, batch->rows, results));
    return tn_batch_in_form(*results, TN_CELL_FORM, evaluator->bytes, results);
}

static tn_status run_giant(tn_evaluator *self, const tn_batch *batch, size_t row,
                           const tn_batch **results) {
    tn_arena_release(self->bytes);
    TN_TRY(tn_worker_begin_giant(self->worker));
    self->holds_giant = true;
    self->room = 0;
    tn_status status = run(self, batch, row, 1, results);
    if (status != TN_OK)
        tn_evaluator_end_part(self);
    return status;
}

/* The workers share room for one record at the limit. */
static tn_status run_row(tn_evaluator *self, const tn_batch *batch, size_t row,
                         const tn_batch **results) {
    const tn_program *program = self->program;
    size_t bytes = 0;
    for (size_t i = 0; i < program->copied_count; i++)
        bytes += tn_vector_row_bytes(&batch->columns[program->copied[i]],
                                     tn_selected(batch->selection, row));
    self->room =
        tn_max(TN_TEXT_ROOM, tn_record_limit(self->bytes->cx) / self->worker->run->threads);
    if (bytes > self->room / 4) /* a function's scratch is a few times its argument */
        return run_giant(self, batch, row, results);
    TN_TRY(run(self, batch, row, 1, results));
    return tn_evaluator_has_room(self) ? TN_OK : run_giant(self, batch, row, results);
}

tn_status tn_evaluator_run_part(tn_evaluator *evaluator, const tn_batch *batch, size_t first,
                                const tn_batch **results) {
    const tn_program *program = evaluator->program;
    if (!evaluator->worker)
        return run(evaluator, batch, first, tn_min(batch->rows - first, evaluator->most_rows),
                   results);
    size_t rows =
        tn_min(tn_batch_copyable_rows(batch, first, program->copied, program->copied_count),
               evaluator->part_rows);
    /* What functions such as `repeat` will build is only known by trying. */
    for (; rows > 1; rows = evaluator->part_rows = (rows + 3) / 4) {
        evaluator->room = TN_TEXT_ROOM;
        TN_TRY(run(evaluator, batch, first, rows, results));
        if (tn_evaluator_has_room(evaluator))
            break;
    }
    if (rows == 1)
        TN_TRY(run_row(evaluator, batch, first, results));
    if (evaluator->bytes->held <= TN_TEXT_ROOM / 4)
        evaluator->part_rows = tn_min(2 * evaluator->part_rows, evaluator->most_rows);
    return TN_OK;
}

void tn_evaluator_end_part(tn_evaluator *evaluator) {
    if (evaluator->bytes->held > TN_TEXT_ROOM)
        tn_arena_release(evaluator->bytes);
    if (evaluator->holds_giant)
        tn_worker_end_giant(evaluator->worker);
    evaluator->holds_giant = false;
}
