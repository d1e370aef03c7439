/* Tests and small rewrites of relations, which the binder and the decorrelation rules share. */
#include "plan/query/decorrelate.h"
#include "plan/query/window.h"

bool tn_gives_one_row(const tn_relation *relation) {
    switch (relation->kind) {
    case TN_RELATION_CONSTANT: return relation->arm_count == 1;
    case TN_RELATION_GROUP: return !relation->group.keys.count && !relation->group.is_partial;
    case TN_RELATION_COMPUTE: return tn_gives_one_row(relation->inputs[0]);
    case TN_RELATION_JOIN:
        return tn_gives_one_row(relation->inputs[0]) &&
               (relation->join == TN_JOIN_MARK ||
                (relation->join == TN_JOIN_INNER && !relation->conditions.count &&
                 tn_gives_one_row(relation->inputs[1])));
    default: return false;
    }
}

void tn_turn_right_join(tn_relation *join) {
    tn_relation *kept = join->inputs[1];
    join->inputs[1] = join->inputs[0];
    join->inputs[0] = kept;
    join->join = TN_JOIN_LEFT;
}

tn_sort_keys tn_order_of(const tn_relation *relation) {
    while (relation->kind == TN_RELATION_COMPUTE || relation->kind == TN_RELATION_FILTER ||
           relation->kind == TN_RELATION_LIMIT)
        relation = relation->inputs[0];
    return tn_is_plain_sort(relation) ? relation->order.keys : (tn_sort_keys){0};
}

tn_status tn_number_rows(tn_planner *p, tn_relation **rows, const tn_expr **number) {
    const tn_sort_keys keys = tn_order_of(*rows);
    if (!tn_is_plain_sort(*rows)) {
        TN_TRY(tn_relation_wrap(p, TN_RELATION_ORDER, rows));
        tn_sort_keys *own = &(*rows)->order.keys;
        for (size_t i = 0; i < keys.count; i++)
            TN_APPEND(p->arena, own->items, own->count, keys.items[i]);
    }
    return tn_window_add_rank(p, *rows, TN_ROW_NUMBER, number);
}
