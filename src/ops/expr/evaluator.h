/* What the files that run a program share. */
#pragma once

#include "ops/expr/program.h"
#include "ops/functions/function.h"

/* For the texts that one thread builds. It does not grow with the cap, since the threads do. */
#define TN_TEXT_ROOM TN_MIB

typedef struct tn_step {
    const tn_expr *expr;
    size_t *inputs; /* the steps that give its arguments */
    size_t input_count;
    size_t next_alike; /* in the same bucket, counted from 1 */
    size_t state;      /* its place in an evaluator's `states`; a column used once has none */
    tn_kernel *kernel; /* may be NULL */
    bool is_shared;    /* it is used more than once */
    bool is_linked;    /* it reads the segment before in a chain, and so cannot be shared */
    bool is_cheap;     /* kernels do all of its work, so rows that need not run cost little */
    bool is_light;     /* the same, but for shared steps, which run once for many */
    bool is_copied;    /* its bytes may go into the text that a later step builds */
} tn_step;

struct tn_program {
    tn_step *steps;
    size_t step_count, state_count;
    size_t *results;
    size_t result_count;
    size_t working_count; /* of the steps that fill an array, and are no results */
    size_t *copied;       /* the batch's columns whose steps are copied */
    size_t copied_count;
};

/* The rows that a step runs on. Vectors that are evaluated in a frame have just those rows. */
typedef struct tn_frame {
    const tn_index *rows; /* of the batch's columns, counted from the evaluator's `first` */
    size_t count;
    const struct tn_frame *parent; /* of whose rows these are some */
} tn_frame;

typedef struct tn_step_state {
    tn_vector value; /* of a shared step */
    const tn_frame *frame;
    uint64_t run;       /* in which those two were set */
    tn_vector narrowed; /* the same, for the latest inner frame that asked */
    const tn_frame *narrowed_frame;
    tn_value *cells;                /* of a literal, once a function of cells has needed it */
    struct tn_entry_cache *entries; /* of a call that has met a dictionary */
} tn_step_state;

struct tn_evaluator {
    const tn_program *program;
    tn_arena *arena; /* lasts as long as the evaluator */
    tn_step_state *states;
    size_t most_rows;
    size_t cache_room; /* that is left for the results for dictionaries */

    const tn_batch *batch;
    size_t first;
    uint64_t run;
    tn_frame all;
    tn_vector previous; /* the latest segment of the chain in hand */
    tn_batch results;
    tn_arena *arrays, *bytes; /* of the rows in hand */
    tn_buffer scratch;
    size_t room; /* for `bytes`; 0 if the rows in hand must be finished whatever they take */
    bool is_out_of_room;

    tn_worker *worker; /* if NULL, `room` is always 0 */
    bool holds_giant;
    size_t part_rows; /* that are likely to fit `room` */
};

static inline bool tn_evaluator_has_room(const tn_evaluator *self) {
    return !self->is_out_of_room && (!self->room || self->bytes->held <= self->room);
}

/* The calls below also give TN_FAILED, with no failure recorded, when they run out of room. */

TN_MUST_USE tn_status tn_evaluate(tn_evaluator *self, size_t step, const tn_frame *frame,
                                  tn_vector *value);

/* The same, but a column is not gathered: the frame's rows of `value` are then `*rows`. */
TN_MUST_USE tn_status tn_evaluate_in_place(tn_evaluator *self, size_t step, const tn_frame *frame,
                                           tn_vector *value, const tn_index **rows);

/* Runs a step's function on `rows` rows of these arguments. */
TN_MUST_USE tn_status tn_evaluate_call(tn_evaluator *self, const tn_step *step,
                                       const tn_vector *arguments, size_t rows, tn_vector *value);

/* AND, OR and CASE, which evaluate an argument only for the rows that still need it. */
TN_MUST_USE tn_status tn_evaluate_control(tn_evaluator *self, const tn_step *step,
                                          const tn_frame *frame, tn_vector *value);

TN_MUST_USE tn_status tn_evaluate_switch(tn_evaluator *self, const tn_step *step,
                                         const tn_frame *frame, tn_vector *value);
TN_MUST_USE tn_status tn_evaluate_chain(tn_evaluator *self, const tn_step *step,
                                        const tn_frame *frame, tn_vector *value);

/* If the arguments are constants and at most one dictionary, runs the function once for each
 * distinct row where that pays, and sets `is_done`. */
TN_MUST_USE tn_status tn_evaluate_distinct(tn_evaluator *self, const tn_step *step,
                                           const tn_vector *arguments, size_t rows,
                                           tn_vector *value, bool *is_done);
