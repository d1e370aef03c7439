/* Evaluates the steps of a program on demand, from the results down. */
#include "ops/expr/evaluator.h"

/* The cells of a literal are laid out once, and not for each batch. */
static tn_status literal_cells(tn_evaluator *self, const tn_step *step, const tn_value **cells) {
    tn_step_state *state = &self->states[step->state];
    if (!state->cells) {
        TN_NEW(state->cells, self->arena, self->most_rows);
        for (size_t row = 0; row < self->most_rows; row++)
            state->cells[row] = step->expr->literal;
    }
    *cells = state->cells;
    return TN_OK;
}

static tn_call call_of(tn_evaluator *self, const tn_step *step, const tn_vector *arguments,
                       size_t rows) {
    return (tn_call){.expr = step->expr,
                     .vectors = arguments,
                     .rows = rows,
                     .arena = self->bytes,
                     .arrays = self->arrays,
                     .scratch = &self->scratch,
                     .room = self->room,
                     .is_out_of_room = &self->is_out_of_room};
}

static tn_status apply(tn_evaluator *self, const tn_step *step, tn_call *call, tn_vector *value) {
    const tn_value **cells;
    TN_NEW(cells, self->arrays, step->input_count);
    for (size_t i = 0; i < step->input_count && !step->expr->function->vector; i++) {
        const tn_step *input = &self->program->steps[step->inputs[i]];
        if (input->expr->kind == TN_EXPR_LITERAL && call->rows <= self->most_rows)
            TN_TRY(literal_cells(self, input, &cells[i]));
    }
    TN_TRY(tn_call_apply(call, cells, value));
    return tn_evaluator_has_room(self) ? TN_OK : TN_FAILED;
}

tn_status tn_evaluate_call(tn_evaluator *self, const tn_step *step, const tn_vector *arguments,
                           size_t rows, tn_vector *value) {
    tn_call call = call_of(self, step, arguments, rows);
    return step->kernel && step->kernel(&call, value) ? TN_OK : apply(self, step, &call, value);
}

static tn_status evaluate_function(tn_evaluator *self, const tn_step *step, const tn_frame *frame,
                                   tn_vector *value) {
    tn_vector *arguments = tn_arena_alloc(self->arrays, step->input_count * sizeof *arguments);
    if (!arguments)
        return TN_FAILED;
    /* The line that a fault would name is not gathered unless the kernel declines. */
    size_t count = tn_expr_value_count(step->expr);
    for (size_t i = 0; i < count; i++)
        TN_TRY(tn_evaluate(self, step->inputs[i], frame, &arguments[i]));
    tn_call call = call_of(self, step, arguments, frame->count);
    if (step->kernel && step->kernel(&call, value))
        return TN_OK;
    bool is_done = false;
    TN_TRY(tn_evaluate_distinct(self, step, arguments, frame->count, value, &is_done));
    if (is_done)
        return TN_OK;
    if (step->expr->has_origin)
        TN_TRY(tn_evaluate(self, step->inputs[count], frame, &arguments[count]));
    return apply(self, step, &call, value);
}

/* The vector whose rows a frame's `rows` number. */
static tn_status whole_column(tn_evaluator *self, const tn_step *step, tn_vector *column) {
    *column = self->batch->columns[step->expr->column];
    return self->batch->selection
               ? TN_OK
               : tn_vector_slice(column, self->first, self->all.count, self->arrays, column);
}

tn_status tn_evaluate_in_place(tn_evaluator *self, size_t index, const tn_frame *frame,
                               tn_vector *value, const tn_index **rows) {
    const tn_step *step = &self->program->steps[index];
    bool is_column = step->expr->kind == TN_EXPR_COLUMN;
    *rows = is_column ? frame->rows : NULL;
    return is_column ? whole_column(self, step, value) : tn_evaluate(self, index, frame, value);
}

static tn_status evaluate_afresh(tn_evaluator *self, const tn_step *step, const tn_frame *frame,
                                 tn_vector *value) {
    if (step->expr->kind == TN_EXPR_CALL && !step->expr->function->control)
        return evaluate_function(self, step, frame, value);
    if (step->expr->kind == TN_EXPR_CALL) {
        const tn_call call = call_of(self, step, NULL, frame->count);
        TN_TRY(tn_evaluate_control(self, step, frame, value));
        return tn_call_add_readings(&call, value);
    }
    TN_TRY(whole_column(self, step, value));
    return tn_vector_gather(value, frame->rows, frame->count, self->arrays, value);
}

/* Takes a frame's rows from the value of a step in an enclosing frame. */
static tn_status narrow_value(tn_evaluator *self, const tn_step_state *state, const tn_frame *frame,
                              tn_vector *value) {
    const tn_index *outer = state->frame->rows, *positions = frame->rows;
    if (state->frame->count == frame->count) {
        positions = NULL;
    } else if (outer) {
        tn_index *found;
        TN_NEW(found, self->arrays, frame->count);
        for (size_t at = 0, i = 0; i < frame->count; at++) {
            found[i] = (tn_index)at;
            i += outer[at] == frame->rows[i];
        }
        positions = found;
    }
    return tn_vector_gather(&state->value, positions, frame->count, self->arrays, value);
}

static bool encloses(const tn_evaluator *self, const tn_frame *outer, const tn_frame *inner) {
    if (outer == &self->all)
        return true;
    while (inner && inner != outer && inner->count <= outer->count)
        inner = inner->parent;
    return inner == outer;
}

/* A shared call that two unrelated frames need is evaluated for all rows the second time, so no
 * step runs more than twice. That is safe since errors are values. */
tn_status tn_evaluate(tn_evaluator *self, size_t index, const tn_frame *frame, tn_vector *value) {
    const tn_step *step = &self->program->steps[index];
    if (step->expr->kind == TN_EXPR_LITERAL) {
        *value = tn_vector_constant(step->expr->type, step->expr->literal, frame->count);
        return TN_OK;
    }
    if (!step->is_shared)
        return evaluate_afresh(self, step, frame, value);
    tn_step_state *state = &self->states[step->state];
    bool is_column = step->expr->kind == TN_EXPR_COLUMN, has_run = state->run == self->run;
    if (!has_run || (is_column ? state->frame != frame : !encloses(self, state->frame, frame))) {
        const tn_frame *covering = has_run && !is_column ? &self->all : frame;
        TN_TRY(evaluate_afresh(self, step, covering, &state->value));
        state->frame = covering;
        state->narrowed_frame = NULL;
        state->run = self->run;
    }
    if (state->frame == frame) {
        *value = state->value;
        return TN_OK;
    }
    if (state->narrowed_frame != frame)
        TN_TRY(narrow_value(self, state, frame, &state->narrowed));
    state->narrowed_frame = frame;
    *value = state->narrowed;
    return TN_OK;
}
