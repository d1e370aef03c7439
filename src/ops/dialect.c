#include "ops/dialect.h"

#include <ctype.h>
#include <stdlib.h>

#include "ops/aggregates/binding.h"

static bool is_word(const char *name) {
    return isalpha((unsigned char)*name) && !strchr(name, ' ');
}

const tn_function *tn_dialect_function(const tn_dialect *dialect, const char *name) {
    const tn_function *row = NULL;
    for (size_t i = 0; dialect && !row && dialect->functions[i]; i++)
        row = tn_function_in(dialect->functions[i], name);
    return row;
}

const tn_type_rules *tn_type_rules_for(const tn_builder *b, const tn_expr *const *exprs,
                                       size_t count) {
    const tn_type_rules *rules = b->dialect ? b->dialect->types : NULL;
    for (size_t i = 0; rules && i < count; i++)
        if (!rules->has_type(exprs[i]->type))
            return NULL;
    return rules;
}

tn_status tn_dialect_call(tn_builder *b, const char *name, const tn_expr *const *arguments,
                          size_t count, const tn_expr **expr) {
    const tn_function *own = tn_dialect_function(b->dialect, name);
    return own ? tn_expr_apply(b, own, arguments, count, expr)
               : tn_expr_call(b, name, arguments, count, expr);
}

bool tn_dialect_has_function(const tn_dialect *dialect, const char *name) {
    if (tn_dialect_function(dialect, name))
        return true;
    return (!dialect || !is_word(name) || tn_names_include(dialect->shared_functions, name)) &&
           tn_function_exists(name);
}

bool tn_dialect_has_aggregate(const tn_dialect *dialect, const char *name) {
    if (!dialect)
        return tn_aggregate_exists(name);
    return tn_dialect_aggregate(dialect, name) ||
           tn_names_include(dialect->shared_aggregates, name);
}

bool tn_dialect_is_volatile(const tn_dialect *dialect, const char *name) {
    const tn_function *own = tn_dialect_function(dialect, name);
    return own ? own->has_effects : tn_function_is_volatile(name);
}

typedef struct {
    tn_arena *arena;
    tn_bytes *items;
    size_t count;
} name_list;

static tn_status add_names(name_list *list, const char *names) {
    while (*names) {
        const tn_bytes name = tn_take_name(&names);
        TN_APPEND(list->arena, list->items, list->count, name);
    }
    return TN_OK;
}

static tn_status add_functions(name_list *list, const tn_function *row) {
    for (; row->name; row++) {
        if (is_word(row->name) && strcmp(row->name, "negate") != 0) /* the unary minus */
            TN_TRY(add_names(list, row->name));
        if (row->alias && is_word(row->alias))
            TN_TRY(add_names(list, row->alias));
    }
    return TN_OK;
}

static int compare_names(const void *a, const void *b) {
    const tn_bytes *x = a, *y = b;
    const int order = memcmp(x->data, y->data, tn_min(x->size, y->size));
    return order ? order : (x->size > y->size) - (x->size < y->size);
}

tn_status tn_dialect_names(const tn_dialect *dialect, tn_arena *arena, tn_bytes **names,
                           size_t *count) {
    name_list list = {.arena = arena};
    for (size_t i = 0; dialect->functions[i]; i++)
        TN_TRY(add_functions(&list, dialect->functions[i]));
    for (size_t i = 0; dialect->aggregates[i]; i++)
        for (const tn_sql_aggregate *row = dialect->aggregates[i]; row->names; row++)
            TN_TRY(add_names(&list, row->names));
    TN_TRY(add_names(&list, dialect->shared_functions));
    TN_TRY(add_names(&list, dialect->shared_aggregates));
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, compare_names);
    *names = list.items;
    *count = list.count;
    return TN_OK;
}
