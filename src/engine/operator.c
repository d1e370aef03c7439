#include "engine/operator.h"

#include "base/assert.h"

const tn_distribution tn_by_split = {.kind = TN_BY_SPLIT}, tn_single = {.kind = TN_SINGLE},
                      tn_broadcast = {.kind = TN_BROADCAST};

/* Rows stay in the process where they are, and a broadcast input is in all of them. */
static const tn_distribution *distribution_of(const tn_operator *op) {
    if (op->type->role == TN_EXCHANGE)
        return op->distribution;
    for (size_t i = 0; op->type->role != TN_SPOOL && i < op->input_count; i++)
        if (op->inputs[i].needs != &tn_broadcast)
            return op->inputs[i].op->distribution;
    return &tn_by_split;
}

static bool is_ordered(const tn_operator *op) {
    bool is = op->order == TN_MAKES_ORDER;
    for (size_t i = 0; op->order == TN_KEEPS_ORDER && i < op->input_count; i++)
        is |= op->inputs[i].op->is_ordered;
    return is;
}

tn_status tn_operator_new(tn_arena *arena, tn_operator draft, const tn_operator **made) {
    tn_operator *op;
    TN_NEW(op, arena, 1);
    *op = draft;
    TN_NEW(op->inputs, arena, draft.input_count);
    for (size_t i = 0; i < draft.input_count; i++)
        op->inputs[i] = draft.inputs[i];
    op->distribution = distribution_of(op);
    op->is_ordered = is_ordered(op);
    *made = op;
    return tn_check(arena->cx);
}

tn_status tn_operator_stack(tn_arena *arena, tn_operator draft, tn_operator_input input,
                            const tn_operator **op) {
    input.op = *op;
    draft.inputs = &input;
    draft.input_count = 1;
    return tn_operator_new(arena, draft, op);
}

tn_status tn_feeder_operator_new(tn_arena *arena, const char *title, tn_feeder *feeder,
                                 size_t width, const tn_operator **op) {
    static const tn_operator_class type = {.role = TN_SOURCE};
    return tn_operator_new(arena,
                           (tn_operator){&type, .source.feeder = feeder, .title = title,
                                         .width = width, .order = TN_MAKES_ORDER},
                           op);
}

tn_status tn_outputs_operator_new(tn_arena *arena, const tn_operator *const *inputs, size_t count,
                                  const tn_operator **op) {
    static const tn_operator_class type = {.role = TN_OUTPUTS};
    tn_operator draft = {&type, .title = "Outputs"};
    for (size_t i = 0; i < count; i++)
        TN_APPEND(arena, draft.inputs, draft.input_count, (tn_operator_input){.op = inputs[i]});
    *op = inputs[0];
    return count > 1 ? tn_operator_new(arena, draft, op) : TN_OK;
}

bool tn_operator_input_is_satisfied(const tn_operator_input *input) {
    const tn_distribution *needs = input->needs, *has = input->op->distribution;
    if (!needs || has == needs || has == input->accepts)
        return true;
    return has == &tn_single && !needs->is_co_partitioned &&
           (needs->kind == TN_BY_HASH || needs->kind == TN_BY_RANGE);
}

uint64_t tn_operator_measure(const tn_operator *op) {
    while (op->type->role == TN_STREAMING)
        op = op->inputs[0].op;
    const tn_feeder *feeder = op->source.feeder;
    return feeder && feeder->measure ? feeder->measure(feeder) : TN_UNKNOWN_SIZE;
}

tn_status tn_spool_visit_find(tn_spool_visit **list, tn_arena *arena, const tn_operator *spool,
                              tn_spool_visit **visit) {
    for (*visit = *list; *visit; *visit = (*visit)->earlier)
        if ((*visit)->spool == spool)
            return TN_OK;
    TN_NEW(*visit, arena, 1);
    **visit = (tn_spool_visit){spool, NULL, *list ? (*list)->number + 1 : 1, *list};
    *list = *visit;
    return TN_OK;
}

typedef struct {
    tn_arena *arena;
    bool has_exchanges;
    tn_spool_visit *spools;
} verifier;

static void verify_shape(const tn_operator *op, tn_operator_role role) {
    TN_ASSERT(op->title);
    TN_ASSERT((role == TN_SOURCE) == (op->input_count == 0));
    TN_ASSERT((role == TN_SOURCE) == (op->source.dataset || op->source.feeder));
    TN_ASSERT((role == TN_STREAMING) == (op->type->make_stage != NULL));
    TN_ASSERT((role == TN_BLOCKING) == (op->type->make_reducer != NULL));
    TN_ASSERT(op->input_count < 2 || role == TN_BLOCKING || role == TN_UNION_ALL ||
              role == TN_OUTPUTS);
    TN_ASSERT(!op->source.dataset || op->width == op->source.projected_count);
    TN_ASSERT(op->distribution == distribution_of(op));
    TN_ASSERT(op->is_ordered == is_ordered(op));
}

static bool passes_rows(tn_operator_role role) {
    return role == TN_UNION_ALL || role == TN_SPOOL || role == TN_EXCHANGE;
}

static void verify_input(const verifier *v, const tn_operator *op, const tn_operator_input *input) {
    TN_ASSERT(input->least_width <= input->op->width);
    TN_ASSERT(!passes_rows(op->type->role) || input->op->width == op->width);
    TN_ASSERT(v->has_exchanges ? tn_operator_input_is_satisfied(input)
                               : op->type->role != TN_EXCHANGE);
    TN_ASSERT(!input->needs_order || !input->needs || input->needs->kind != TN_BY_HASH);
}

static tn_status verify(verifier *v, const tn_operator *op) {
    tn_spool_visit *visit = NULL;
    if (op->type->role == TN_SPOOL) {
        TN_TRY(tn_spool_visit_find(&v->spools, v->arena, op, &visit));
        TN_ASSERT(visit->result != visit); /* a cycle */
        if (visit->result)
            return TN_OK;
        visit->result = visit;
    }
    verify_shape(op, op->type->role);
    for (size_t i = 0; i < op->input_count; i++) {
        verify_input(v, op, &op->inputs[i]);
        TN_TRY(verify(v, op->inputs[i].op));
    }
    if (visit)
        visit->result = v;
    return TN_OK;
}

tn_status tn_operator_verify(tn_arena *arena, const tn_operator *root, bool has_exchanges) {
    return TN_IS_DEBUG ? verify(&(verifier){arena, has_exchanges, NULL}, root) : TN_OK;
}
