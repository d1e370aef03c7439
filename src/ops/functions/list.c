/* IN with a list. It means an OR of equalities, and is one unless the list is of constants that all
 * read the left side alike: those are searched as a sorted set of keys. */
#include <stdlib.h>

#include "ops/expr/build.h"

typedef struct {
    tn_key_part part;
    tn_bytes *keys;
    size_t count;
    bool has_null;
} key_set;

static int compare_keys(const void *a, const void *b) {
    const tn_bytes *x = a, *y = b;
    return x->size == y->size ? tn_bytes_compare(*x, *y) : x->size < y->size ? -1 : 1;
}

static tn_value is_member(const tn_call *call, const tn_value *x) {
    const key_set *set = call->expr->prepared;
    tn_value key = tn_key_spell(&set->part, x, call->arena);
    tn_bytes bytes = tn_value_bytes(&key);
    bool is_found =
        key.kind == TN_BINARY && bsearch(&bytes, set->keys, set->count, sizeof bytes, compare_keys);
    return is_found || !set->has_null ? tn_value_of_boolean(is_found) : (tn_value){0};
}

/* The first equality with a value, if all the others with one are of the same form. */
static const tn_expr *model_of(const tn_expr *const *equalities, size_t count, tn_key_part *part) {
    const tn_expr *model = NULL, *sides[2];
    for (size_t i = 0; i < count; i++) {
        const tn_expr *equality = equalities[i];
        tn_key_part parts[2];
        if (!tn_expr_as_keys(equality, sides, parts) || sides[1]->kind != TN_EXPR_LITERAL)
            return NULL;
        if (sides[1]->literal.kind == TN_NULL)
            continue;
        if (!model) {
            model = equality;
            part->match = parts[0].match;
        }
        if (parts[0].match != part->match ||
            !tn_expr_equal(model->arguments[0], equality->arguments[0]))
            return NULL;
    }
    return model;
}

static tn_status fill_set(tn_draft *draft, const tn_expr *const *equalities, key_set *set) {
    tn_arena *arena = draft->builder->arena;
    TN_NEW(set->keys, arena, draft->call.absorbed);
    for (size_t i = 0; i < draft->call.absorbed; i++) {
        const tn_value *item = &equalities[i]->arguments[1]->literal;
        set->has_null |= item->kind == TN_NULL;
        tn_value key = item->kind == TN_NULL ? *item : tn_key_spell(&set->part, item, arena);
        if (key.kind == TN_BINARY)
            set->keys[set->count++] = tn_value_bytes(&key);
    }
    qsort(set->keys, set->count, sizeof *set->keys, compare_keys);
    return tn_check(arena->cx);
}

static tn_status bind_in(tn_draft *draft) {
    tn_builder *b = draft->builder;
    size_t count = draft->call.count - 1;
    const tn_expr **equalities;
    TN_NEW(equalities, b->arena, count);
    for (size_t i = 0; i < count; i++) {
        const tn_expr *sides[] = {draft->arguments[0], draft->arguments[i + 1]};
        TN_TRY(tn_expr_call(b, "=", sides, 2, &equalities[i]));
    }
    key_set *set;
    TN_NEW(set, b->arena, 1);
    const tn_expr *model = model_of(equalities, count, &set->part);
    if (!model)
        return tn_expr_call(b, "or", equalities, count, &draft->instead);
    draft->arguments[0] = model->arguments[0];
    draft->call.prepared = set;
    draft->call.absorbed = count;
    return fill_set(draft, equalities, set);
}

const tn_function tn_list_functions[] = {
    {"in", "aa*", TN_BOOLEAN, is_member, .bind = bind_in},
    {0},
};
