/* Long chains of binary operators, in trees of bounded depth.
 *
 * `||` is associative, so its chain is a balanced tree. Others are not, since doubles round and
 * sums overflow. They are cut into segments, the arguments of one call, in each of which a
 * placeholder stands for the value of the segment before. */
#include "ops/dialect.h"
#include "ops/expr/build.h"
#include "ops/expr/evaluator.h"

enum { SEGMENT_LINKS = 32 };

static tn_status concatenate(tn_builder *b, const tn_expr *const *operands, size_t count,
                             const tn_expr **expr) {
    const tn_expr *halves[2];
    *expr = operands[0];
    if (count == 1)
        return TN_OK;
    TN_TRY(concatenate(b, operands, count / 2, &halves[0]));
    TN_TRY(concatenate(b, operands + count / 2, count - count / 2, &halves[1]));
    return tn_expr_call(b, "||", halves, 2, expr);
}

/* A call with no arguments yet, whose values are those of `value`. */
static tn_expr call_like(const tn_function *function, const tn_expr *value) {
    return (tn_expr){.kind = TN_EXPR_CALL,
                     .function = function,
                     .type = value->type,
                     .traits = value->traits,
                     .passes_values = true};
}

tn_status tn_expr_chain(tn_builder *b, const tn_expr *const *operands, const char *const *operators,
                        size_t count, const tn_expr **expr) {
    static const tn_function chain = {"chain", .control = TN_CONTROL_CHAIN};
    static const tn_function previous = {"previous", .control = TN_CONTROL_PREVIOUS};
    size_t joined = 1;
    while (joined < count && !strcmp(operators[joined - 1], "||"))
        joined++;
    const tn_expr *sides[2], **segments = NULL;
    size_t segment_count = 0;
    TN_TRY(concatenate(b, operands, joined, &sides[0]));
    for (size_t i = joined; i < count; i++) {
        if (i % SEGMENT_LINKS == 0 && sides[0]->kind == TN_EXPR_CALL) {
            TN_APPEND(b->arena, segments, segment_count, sides[0]);
            const tn_expr placeholder = call_like(&previous, sides[0]);
            TN_TRY(tn_expr_seal(b, &placeholder, &sides[0]));
        }
        sides[1] = operands[i];
        TN_TRY(tn_dialect_call(b, operators[i - 1], sides, 2, &sides[0]));
    }
    *expr = sides[0];
    if (!segment_count)
        return TN_OK;
    TN_APPEND(b->arena, segments, segment_count, sides[0]);
    tn_expr call = call_like(&chain, sides[0]);
    call.arguments = segments;
    call.count = segment_count;
    return tn_expr_seal(b, &call, expr);
}

tn_status tn_evaluate_chain(tn_evaluator *self, const tn_step *step, const tn_frame *frame,
                            tn_vector *value) {
    const tn_vector outer = self->previous;
    for (size_t i = 0; i < step->input_count; i++) {
        TN_TRY(tn_evaluate(self, step->inputs[i], frame, value));
        self->previous = *value;
    }
    self->previous = outer;
    return TN_OK;
}
