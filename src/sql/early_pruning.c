/* Binding a query needs the headers of its files, and a table may have thousands. So the parts of
 * WHERE and ON that name only its partition columns are bound ahead of the rest, and applied. */
#include "plan/query/rewrites.h"
#include "sql/binder.h"

typedef struct {
    tn_place place; /* sees one table, which has just the partition columns */
    tn_dataset *dataset;
    const tn_guard *first, *guard; /* the way up from the table to the clause in hand */
    bool may_be_lacking;           /* on that way */
} pruner;

/* After USING, a bare name may mean the other side's column. */
static bool is_taken_over(const pruner *self, const char *name) {
    for (const tn_guard *step = self->first; step != self->guard; step = step->next) {
        const tn_from_syntax *join = step->join;
        if (!join || (join->join != TN_JOIN_FULL && step->side == (join->join == TN_JOIN_RIGHT)))
            continue;
        for (size_t i = 0; i < join->using.count; i++)
            if (tn_is_called(join->using.items[i].text, name))
                return true;
    }
    return false;
}

static bool is_about_partitions(const pruner *self, const tn_syntax *syntax) {
    if (syntax->kind == TN_SYNTAX_NAME)
        return tn_spelling_of_column(&self->place, syntax) &&
               (syntax->names.count > 1 || !is_taken_over(self, syntax->names.items[0].text));
    for (size_t i = 0; i < syntax->arguments.count; i++)
        if (!is_about_partitions(self, syntax->arguments.items[i]))
            return false;
    return true;
}

static tn_status apply(const pruner *self, const tn_syntax *clause) {
    if (tn_syntax_is_call(clause, "and")) {
        for (size_t i = 0; i < clause->arguments.count; i++)
            TN_TRY(apply(self, clause->arguments.items[i]));
        return TN_OK;
    }
    if (tn_traits_of(&self->place, clause) || !is_about_partitions(self, clause))
        return TN_OK;
    tn_planner *p = &self->place.scope->binder->planner;
    const tn_expr *test;
    bool is_safe = true;
    TN_TRY(tn_bind_condition(&self->place, clause, &test));
    if (self->may_be_lacking)
        TN_TRY(tn_rejects_nulls(p, test, &is_safe));
    return is_safe ? tn_prune_partitions(p, self->dataset, test) : TN_OK;
}

static tn_status make_table(tn_planner *p, const tn_relation *scan, tn_table *table) {
    *table = (tn_table){.alias = scan->name, .names = tn_dataset_partitions(scan->dataset)};
    for (size_t c = 0; c < table->names->count; c++) {
        tn_table_column column = {0};
        tn_column_ref ref = {.column = table->names->columns[c], .origin = TN_NO_COLUMN};
        TN_TRY(tn_column_new(p, scan, ref, &column.own));
        TN_APPEND(p->arena, table->columns, table->column_count, column);
    }
    return TN_OK;
}

tn_status tn_prune_early(tn_binder *b, const tn_relation *scan, const tn_guard *guards) {
    tn_table table;
    TN_TRY(make_table(&b->planner, scan, &table));
    tn_scope scope = {.binder = b, .tables = &table, .table_count = 1};
    pruner self = {{.scope = &scope, .clause = "WHERE"}, scan->dataset, guards, guards, false};
    for (; table.column_count && self.guard; self.guard = self.guard->next) {
        const tn_guard *guard = self.guard;
        if (guard->clause)
            TN_TRY(apply(&self, guard->clause));
        if (!guard->join)
            continue;
        if (guard->side && tn_join_kind_filters(guard->join->join))
            break;
        self.may_be_lacking |= tn_join_may_lack(guard->join->join, guard->side);
    }
    return TN_OK;
}
