/* Enforces distributions from the leaves up, in the manner of Volcano's exchange operator. */
#include "engine/exchanges.h"

typedef struct {
    tn_arena *arena;
    bool allows_ranges;
    tn_spool_visit *spools;
} enforcer;

static tn_status add_exchange(tn_arena *arena, const tn_distribution *to, const tn_operator **op) {
    static const tn_operator_class type = {.role = TN_EXCHANGE};
    static const char *const titles[] = {
        [TN_BY_SPLIT] = "Exchange: store and split",    [TN_SINGLE] = "Exchange: single partition",
        [TN_BY_HASH] = "Exchange: hash partitioning",   [TN_BROADCAST] = "Exchange: broadcast",
        [TN_BY_RANGE] = "Exchange: range partitioning",
    };
    const bool scatters = to->kind == TN_BY_HASH || to->kind == TN_BY_RANGE;
    const tn_operator draft = {
        &type, .title = to->scatters_over ? "Exchange: scatter" : titles[to->kind],
        .width = (*op)->width, .order = scatters ? TN_LOSES_ORDER : TN_KEEPS_ORDER,
        .distribution = to};
    return tn_operator_stack(arena, draft, (tn_operator_input){0}, op);
}

static tn_status satisfy(const enforcer *e, const tn_operator *op, tn_operator_input *input) {
    if (tn_operator_input_is_satisfied(input))
        return TN_OK;
    const tn_distribution *to = input->needs;
    if (to != &tn_broadcast && op->type->add_partial)
        TN_TRY(op->type->add_partial(op, e->arena, &input->op));
    return add_exchange(e->arena, to->kind == TN_BY_RANGE && !e->allows_ranges ? &tn_single : to,
                        &input->op);
}

static tn_status enforce(enforcer *e, const tn_operator **op) {
    tn_spool_visit *visit = NULL;
    if ((*op)->type->role == TN_SPOOL)
        TN_TRY(tn_spool_visit_find(&e->spools, e->arena, *op, &visit));
    if (visit && visit->result) {
        *op = visit->result;
        return TN_OK;
    }
    tn_operator draft = **op;
    TN_NEW(draft.inputs, e->arena, draft.input_count);
    for (size_t i = 0; i < draft.input_count; i++) {
        draft.inputs[i] = (*op)->inputs[i];
        TN_TRY(enforce(e, &draft.inputs[i].op));
        TN_TRY(satisfy(e, *op, &draft.inputs[i]));
    }
    TN_TRY(tn_operator_new(e->arena, draft, op));
    if (visit)
        visit->result = (void *)*op;
    return TN_OK;
}

tn_status tn_add_exchanges(tn_arena *arena, bool allows_ranges, const tn_operator **root) {
    TN_TRY(enforce(&(enforcer){arena, allows_ranges, NULL}, root));
    return tn_operator_verify(arena, *root, true);
}
