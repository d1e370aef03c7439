/* The FROM of a multi-insert. All the columns of its tables are one shared result, of which each
 * SELECT has a use. The planner drops the columns that none of them reads. */
#include "plan/query/shared.h"
#include "sql/hive/binding.h"

typedef struct tn_shared_from {
    struct tn_shared_from *next;
    const tn_from_syntax *syntax;
    tn_shared *shared;
    tn_table *tables;
    size_t table_count;
    bool is_distributed;
} shared_from;

/* Gives the scope those tables, with the values of this use in their columns. */
static tn_status add_tables(tn_scope *scope, const shared_from *from, const tn_result *use) {
    tn_arena *arena = scope->binder->planner.arena;
    const tn_expr **value = use->values.items;
    for (const tn_table *old = from->tables; old < from->tables + from->table_count; old++) {
        tn_table table = {.alias = old->alias, .names = old->names};
        for (size_t c = 0; c < old->column_count; c++) {
            tn_table_column column = old->columns[c];
            column.own = *value++;
            column.merged = column.merged ? *value++ : NULL;
            TN_APPEND(arena, table.columns, table.column_count, column);
        }
        TN_APPEND(arena, scope->tables, scope->table_count, table);
    }
    return TN_OK;
}

tn_status tn_share_from(tn_scope *scope, const tn_from_syntax *from, bool is_distributed,
                        tn_relation **rows) {
    tn_binder *b = scope->binder;
    if (is_distributed && tn_obeys_distribution(b))
        return TN_OK;
    tn_result all = {.relation = *rows};
    for (tn_table *table = scope->tables; table < scope->tables + scope->table_count; table++)
        for (size_t c = 0; c < table->names->count; c++) {
            const char *name = table->names->columns[c].name;
            tn_table_column *column;
            TN_TRY(tn_table_column_at(b, table, c, &column));
            TN_TRY(tn_result_add(&b->planner, name, column->own, &all));
            if (column->merged)
                TN_TRY(tn_result_add(&b->planner, name, column->merged, &all));
        }
    shared_from *first;
    TN_NEW(first, b->planner.arena, 1);
    *first = (shared_from){b->shared_froms,    from,          NULL, scope->tables,
                           scope->table_count, is_distributed};
    b->shared_froms = first;
    TN_TRY(tn_share(&b->planner, &all, &first->shared));
    scope->tables = NULL;
    scope->table_count = 0;
    *rows = all.relation;
    return add_tables(scope, first, &all);
}

tn_status tn_reuse_from(tn_scope *scope, const tn_from_syntax *from, tn_relation **rows) {
    const shared_from *first = scope->binder->shared_froms;
    while (first && first->syntax != from)
        first = first->next;
    *rows = NULL;
    if (!first || (first->is_distributed && tn_obeys_distribution(scope->binder)))
        return TN_OK;
    scope->binder->distribution_count += first->is_distributed;
    tn_result use;
    TN_TRY(tn_shared_use(&scope->binder->planner, first->shared, &use));
    *rows = use.relation;
    return add_tables(scope, first, &use);
}
