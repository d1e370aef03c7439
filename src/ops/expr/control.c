/* AND, OR and CASE. Each argument is evaluated in a frame of the rows that the earlier ones left
 * undecided. */
#include "data/key/native.h"
#include "ops/expr/evaluator.h"
#include "ops/kernels/kernels.h"

/* What is known of a row of an AND or an OR. The side that decides the result takes precedence over
 * a fault, and a fault over NULL. */
enum { SETTLED = 1, HAS_NULL = 2, HAS_FAULT = 4 };

/* The rows that are still in play. */
typedef struct {
    const tn_frame *frame;
    const tn_index *positions; /* of those rows in the call's own frame */
} row_set;

/* Composes two selections. */
static tn_status pick(tn_arena *arena, const tn_index *from, const tn_index *chosen, size_t count,
                      const tn_index **picked) {
    tn_index *made = from ? tn_arena_alloc(arena, count * sizeof *made) : NULL;
    if (from && !made)
        return TN_FAILED;
    for (size_t i = 0; from && i < count; i++)
        made[i] = from[chosen[i]];
    *picked = from ? made : chosen;
    return TN_OK;
}

/* Keeps the rows whose byte is 1, in a new frame. `*chosen` gets their places in the old one. */
static tn_status keep_rows(tn_evaluator *self, row_set *rest, const uint8_t *is_kept,
                           const tn_index **chosen) {
    const tn_frame *old = rest->frame;
    tn_index *places = tn_arena_alloc(self->arrays, old->count * sizeof *places);
    tn_frame *frame;
    TN_NEW(frame, self->arrays, 1);
    if (!(*chosen = places))
        return TN_FAILED;
    size_t count = tn_select_ones(is_kept, old->count, places);
    *frame = (tn_frame){.count = count, .parent = old};
    rest->frame = frame;
    bool is_same = rest->positions == old->rows;
    TN_TRY(pick(self->arrays, old->rows, places, count, &frame->rows));
    if (!is_same)
        return pick(self->arrays, rest->positions, places, count, &rest->positions);
    rest->positions = rest->frame->rows;
    return TN_OK;
}

/* Evaluates a condition, as a flat vector or as cells. */
static tn_status evaluate_truths(tn_evaluator *self, size_t step, const tn_frame *frame,
                                 tn_vector *truths) {
    TN_TRY(tn_evaluate(self, step, frame, truths));
    if (truths->encoding == TN_FLAT || truths->encoding == TN_VARIANT)
        return TN_OK;
    return tn_vector_flatten(truths, (tn_type){.kind = TN_BOOLEAN}, self->arrays, truths);
}

typedef struct {
    row_set rest;
    size_t rows;       /* of the call's own frame */
    uint8_t *known;    /* for each row of `rest` */
    uint8_t *is_open;  /* the same; also scratch */
    uint8_t settling;  /* the truth that settles a row */
    uint8_t null_mark; /* what NULL adds to `known` */
    bool has_unknown;
    tn_value *faults; /* for each of `rows`, once there is one */
} connective;

static TN_VECTORIZED void note_booleans(const uint8_t *restrict truths, size_t count,
                                        uint8_t settling, uint8_t *restrict known) {
    for (size_t i = 0; i < count; i++)
        known[i] |= truths[i] == settling;
}

static TN_VECTORIZED void note_nullable(const uint8_t *restrict truths,
                                        const uint8_t *restrict is_valid, size_t count,
                                        uint8_t settling, uint8_t null_mark,
                                        uint8_t *restrict known) {
    for (size_t i = 0; i < count; i++)
        known[i] |= (is_valid[i] & (truths[i] == settling)) | ((is_valid[i] - 1) & null_mark);
}

static tn_status note_unknown(connective *c, size_t row, const tn_value *cell, tn_arena *arena) {
    if (cell->kind == TN_FAULT && !(c->known[row] & HAS_FAULT)) {
        if (!c->faults)
            TN_NEW(c->faults, arena, c->rows);
        c->faults[tn_selected(c->rest.positions, row)] = *cell;
    }
    c->known[row] |= cell->kind == TN_FAULT ? HAS_FAULT : c->null_mark;
    c->has_unknown |= !(c->known[row] & SETTLED);
    return TN_OK;
}

static tn_status note_side(connective *c, const tn_vector *side, tn_arena *arena) {
    const size_t count = c->rest.frame->count;
    uint8_t *known = c->known;
    const uint8_t settling = c->settling;
    if (side->encoding == TN_VARIANT) {
        const tn_value *cells = side->cells;
        for (size_t i = 0; i < count; i++)
            if (TN_UNLIKELY(cells[i].kind != TN_BOOLEAN))
                TN_TRY(note_unknown(c, i, &cells[i], arena));
            else
                known[i] |= (cells[i].integer != 0) == settling;
    } else if (side->validity) {
        tn_bits_to_bytes(c->is_open, side->validity, count);
        note_nullable(side->booleans, c->is_open, count, settling, c->null_mark, known);
        c->has_unknown |= c->null_mark == HAS_NULL;
    } else {
        note_booleans(side->booleans, count, settling, known);
    }
    return TN_OK;
}

static TN_VECTORIZED size_t mark_open(const uint8_t *restrict known, size_t count,
                                      uint8_t *restrict is_open) {
    uint32_t open = 0;
    for (size_t i = 0; i < count; i++)
        open += is_open[i] = ~known[i] & SETTLED;
    return open;
}

/* Gathering rows has a cost too, so it is done only if enough of them are settled. */
static tn_status drop_settled(tn_evaluator *self, connective *c, const tn_step *next) {
    size_t count = c->rest.frame->count, open = mark_open(c->known, count, c->is_open);
    if (open * 8 > count * (next->is_light ? 1 : 6))
        return TN_OK;
    const tn_index *chosen;
    TN_TRY(keep_rows(self, &c->rest, c->is_open, &chosen));
    if (!c->has_unknown)
        memset(c->known, 0, open);
    for (size_t i = 0; c->has_unknown && i < open; i++)
        c->known[i] = c->known[chosen[i]];
    return TN_OK;
}

static TN_VECTORIZED void spread_truths(const uint8_t *restrict known, const tn_index *positions,
                                        size_t count, uint8_t settling, uint8_t *restrict truths) {
    for (size_t i = 0; !positions && i < count; i++)
        truths[i] = (known[i] & SETTLED) == settling;
    for (size_t i = 0; positions && i < count; i++)
        truths[positions[i]] = (known[i] & SETTLED) == settling;
}

static tn_status conclude(const connective *c, tn_arena *arena, tn_vector *value) {
    const size_t count = c->rest.frame->count;
    TN_TRY(tn_vector_init(value, arena, (tn_type){.kind = TN_BOOLEAN}, c->rows));
    memset(value->booleans, c->settling, c->rows);
    spread_truths(c->known, c->rest.positions, count, c->settling, value->booleans);
    if (!c->has_unknown)
        return TN_OK;
    TN_TRY(tn_vector_own_validity(value, arena));
    for (size_t i = 0; i < count; i++)
        if (c->known[i] && !(c->known[i] & SETTLED))
            tn_bit_clear(value->validity, tn_selected(c->rest.positions, i));
    for (size_t row = 0; c->faults && row < c->rows; row++)
        if (tn_bit(value->validity, row))
            c->faults[row] = tn_value_of_boolean(value->booleans[row]);
    if (c->faults)
        *value = tn_vector_of_cells(c->faults, c->rows);
    return TN_OK;
}

static tn_status combine_sides(tn_evaluator *self, const tn_step *step, const tn_frame *frame,
                               tn_vector *value) {
    tn_control control = step->expr->function->control;
    connective c = {.rest.frame = frame,
                    .rows = frame->count,
                    .settling = control == TN_CONTROL_OR,
                    .null_mark = control == TN_CONTROL_FILTER_AND ? SETTLED : HAS_NULL};
    TN_NEW(c.known, self->arrays, 2 * c.rows + 8);
    c.is_open = c.known + c.rows;
    for (size_t i = 0; i < step->input_count; i++) {
        if (i)
            TN_TRY(drop_settled(self, &c, &self->program->steps[step->inputs[i]]));
        if (!c.rest.frame->count)
            break;
        tn_vector side;
        TN_TRY(evaluate_truths(self, step->inputs[i], c.rest.frame, &side));
        TN_TRY(note_side(&c, &side, self->arrays));
    }
    return conclude(&c, self->arrays, value);
}

/* The results of a CASE: an array of 64-bit words for as long as the branches give its type, and
 * otherwise cells. A row that no branch has set is NULL. */
typedef struct {
    tn_vector words;
    uint8_t *is_valid; /* of each word */
    tn_value *cells;   /* NULL while the words are in use */
} case_results;

static tn_status open_results(case_results *results, tn_type type, size_t count, tn_arena *arena) {
    *results = (case_results){.words.count = count};
    if (tn_layout_of(type) != TN_LAYOUT_INTEGER && tn_layout_of(type) != TN_LAYOUT_REAL) {
        TN_NEW(results->cells, arena, count);
        return TN_OK;
    }
    TN_NEW(results->is_valid, arena, count);
    TN_TRY(tn_vector_init(&results->words, arena, type, count));
    memset(results->words.data, 0, count * sizeof(int64_t));
    return TN_OK;
}

static tn_status close_results(case_results *results, tn_arena *arena, tn_vector *value) {
    const size_t count = results->words.count;
    *value = results->cells ? tn_vector_of_cells(results->cells, count) : results->words;
    if (!results->cells && memchr(results->is_valid, 0, count)) {
        TN_NEW(value->validity, arena, tn_bitmap_words(count));
        tn_bytes_to_bits(value->validity, results->is_valid, count);
    }
    return TN_OK;
}

static tn_status use_cells(case_results *results, tn_arena *arena) {
    if (results->cells)
        return TN_OK;
    tn_vector words;
    const tn_value *cells;
    TN_TRY(close_results(results, arena, &words));
    TN_TRY(tn_vector_cells(&words, NULL, words.count, arena, &cells));
    results->cells = (tn_value *)cells;
    return TN_OK;
}

/* False unless the branch has words of the results' type, or is a constant NULL. */
static bool fill_words(case_results *results, const tn_vector *branch, const tn_index *rows,
                       const tn_index *positions, size_t count) {
    const uint32_t tag = tn_type_tag(results->words.type);
    char *restrict words = results->words.data;
    uint8_t *restrict is_valid = results->is_valid;
    if (branch->encoding == TN_CONSTANT) {
        const tn_value constant = branch->constant;
        const bool has_value = constant.kind != TN_NULL;
        if (has_value && tn_scalar_tag(&constant) != tag)
            return false;
        if (!positions)
            memset(is_valid, has_value, count);
        for (size_t i = 0; !positions && i < count; i++)
            memcpy(words + 8 * i, &constant.integer, 8);
        for (size_t i = 0; positions && i < count; i++) {
            memcpy(words + 8 * (size_t)positions[i], &constant.integer, 8);
            is_valid[positions[i]] = has_value;
        }
        return true;
    }
    if (branch->encoding != TN_FLAT || branch->is_wide || tn_type_tag(branch->type) != tag)
        return false;
    const char *from = branch->data;
    const uint64_t *validity = branch->validity;
    for (size_t i = 0; i < count; i++) {
        memcpy(words + 8 * tn_selected(positions, i), from + 8 * tn_selected(rows, i), 8);
        is_valid[tn_selected(positions, i)] = tn_is_valid(validity, tn_selected(rows, i));
    }
    return true;
}

/* Evaluates a branch of a CASE for the rows that took it. */
static tn_status fill_branch(tn_evaluator *self, size_t step, const row_set *taken,
                             case_results *all) {
    const size_t count = taken->frame->count;
    if (!count)
        return TN_OK;
    tn_vector branch;
    const tn_index *rows;
    TN_TRY(tn_evaluate_in_place(self, step, taken->frame, &branch, &rows));
    if (!all->cells && fill_words(all, &branch, rows, taken->positions, count))
        return TN_OK;
    TN_TRY(use_cells(all, self->arrays));
    tn_value *results = all->cells;
    const tn_index *positions = taken->positions;
    if (branch.encoding == TN_CONSTANT) {
        const tn_value constant = branch.constant;
        for (size_t i = 0; i < count; i++)
            results[tn_selected(positions, i)] = constant;
        return TN_OK;
    }
    if (!positions)
        return tn_vector_copy_cells(&branch, rows, count, self->bytes, results);
    const tn_value *cells;
    if (rows && !tn_vector_has_cells(&branch)) {
        TN_TRY(tn_vector_gather(&branch, rows, count, self->arrays, &branch));
        rows = NULL;
    }
    TN_TRY(tn_call_cells(&branch, count, self->arrays, self->bytes, &cells));
    for (size_t i = 0; i < count; i++)
        results[positions[i]] = cells[tn_selected(rows, i)];
    return TN_OK;
}

/* A CASE at work. Its frame keeps decided rows for as long as testing them again costs less than
 * gathering the others. */
typedef struct {
    row_set rest;
    uint8_t *is_open, *takes; /* for each row of `rest` */
    size_t open_count;
    case_results results;
} case_state;

/* Closes the open rows that `takes` marks, unmarks the others, and gives their count. */
static TN_VECTORIZED size_t close_taken(uint8_t *restrict takes, uint8_t *restrict is_open,
                                        size_t count) {
    uint32_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        taken += takes[i] &= is_open[i];
        is_open[i] ^= takes[i];
    }
    return taken;
}

/* Marks the rows for which a condition holds. A fault is the result of its row. */
static tn_status mark_taken(case_state *c, const tn_vector *when, tn_arena *arena) {
    const size_t count = c->rest.frame->count;
    const tn_value *cells = when->cells;
    if (when->encoding == TN_FLAT) {
        tn_true_rows(when, count, c->takes);
        return TN_OK;
    }
    for (size_t i = 0; i < count; i++) {
        c->takes[i] = (cells[i].kind == TN_BOOLEAN) & (cells[i].integer != 0);
        if (TN_UNLIKELY(cells[i].kind == TN_FAULT) && c->is_open[i]) {
            TN_TRY(use_cells(&c->results, arena));
            c->results.cells[tn_selected(c->rest.positions, i)] = cells[i];
            c->is_open[i] = false;
            c->open_count--;
        }
    }
    return TN_OK;
}

static tn_status drop_decided(tn_evaluator *self, case_state *c) {
    if (c->open_count == c->rest.frame->count)
        return TN_OK;
    TN_TRY(keep_rows(self, &c->rest, c->is_open, &(const tn_index *){NULL}));
    memset(c->is_open, 1, c->open_count);
    return TN_OK;
}

static tn_status try_branch(tn_evaluator *self, case_state *c, size_t condition, size_t branch) {
    if (!self->program->steps[condition].is_light || 2 * c->open_count <= c->rest.frame->count)
        TN_TRY(drop_decided(self, c));
    tn_vector when;
    TN_TRY(evaluate_truths(self, condition, c->rest.frame, &when));
    TN_TRY(mark_taken(c, &when, self->arrays));
    const size_t count = close_taken(c->takes, c->is_open, c->rest.frame->count);
    if (!count)
        return TN_OK;
    c->open_count -= count;
    row_set taken = c->rest;
    TN_TRY(keep_rows(self, &taken, c->takes, &(const tn_index *){NULL}));
    return fill_branch(self, branch, &taken, &c->results);
}

static tn_status choose(tn_evaluator *self, const tn_step *step, const tn_frame *frame,
                        tn_vector *value) {
    case_state c = {.rest.frame = frame, .open_count = frame->count};
    TN_TRY(open_results(&c.results, step->expr->type, frame->count, self->arrays));
    TN_NEW(c.takes, self->arrays, 2 * frame->count + 8);
    c.is_open = memset(c.takes + frame->count + 8, 1, frame->count);
    /* A literal is cheaper to write everywhere, and then overwrite, than to select rows for. */
    const size_t last = step->inputs[step->input_count - 1];
    const bool has_else = step->input_count % 2;
    const bool has_plain_else =
        has_else && self->program->steps[last].expr->kind == TN_EXPR_LITERAL;
    if (has_plain_else)
        TN_TRY(fill_branch(self, last, &c.rest, &c.results));
    for (size_t i = 0; i + 1 < step->input_count && c.open_count; i += 2)
        TN_TRY(try_branch(self, &c, step->inputs[i], step->inputs[i + 1]));
    if (has_else && !has_plain_else) {
        TN_TRY(drop_decided(self, &c));
        TN_TRY(fill_branch(self, last, &c.rest, &c.results));
    }
    return close_results(&c.results, self->arrays, value);
}

tn_status tn_evaluate_control(tn_evaluator *self, const tn_step *step, const tn_frame *frame,
                              tn_vector *value) {
    switch (step->expr->function->control) {
    case TN_CONTROL_CASE: return choose(self, step, frame, value);
    case TN_CONTROL_SWITCH: return tn_evaluate_switch(self, step, frame, value);
    case TN_CONTROL_CHAIN: return tn_evaluate_chain(self, step, frame, value);
    case TN_CONTROL_PREVIOUS: *value = self->previous; return TN_OK;
    default: return combine_sides(self, step, frame, value);
    }
}
