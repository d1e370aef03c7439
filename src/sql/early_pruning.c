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

static bool sees_other_rows(const tn_binder *b, const tn_syntax *syntax) {
    bool does = syntax->kind == TN_SYNTAX_CALL &&
                (syntax->over || tn_binder_has_aggregate(b, syntax->text) ||
                 tn_dialect_is_volatile(b->planner.builder.dialect, syntax->text) ||
                 !strcmp(syntax->text, "unnest") || !strcmp(syntax->text, "columns"));
    for (size_t i = 0; i < syntax->arguments.count && !does; i++)
        does = sees_other_rows(b, syntax->arguments.items[i]);
    return does;
}

bool tn_passes_rows_on(const tn_binder *b, const tn_from_syntax *subquery) {
    const tn_query_syntax *query = subquery->query;
    const tn_select_syntax *select = query->select;
    bool does = select && select->from && select->from->kind != TN_FROM_JOIN &&
                !select->from->pivot && select->from->kind != TN_FROM_SUMMARIZE &&
                select->from->kind != TN_FROM_GENERATOR && !subquery->columns.count &&
                !query->limit && !query->offset && !query->order.count &&
                !select->grouping_sets.count && !select->distinct_on.count && !select->sample &&
                !select->from->sample && !select->groups_by_all && !select->having &&
                !select->qualify && !(select->where && sees_other_rows(b, select->where));
    for (size_t i = 0; does && i < select->item_count; i++)
        does = !sees_other_rows(b, select->items[i].value);
    return does;
}

static bool ends_in(const tn_syntax *syntax, const char *name) {
    const tn_name_list *names = &syntax->names;
    return syntax->kind == TN_SYNTAX_NAME &&
           tn_is_called(names->items[names->count - 1].text, name);
}

/* Whether the result's column of this name is its table's, and no other item could pass for it. */
static bool hands_on(const tn_select_syntax *select, const char *name) {
    bool does = false;
    for (const tn_item_syntax *item = select->items; item < select->items + select->item_count;
         item++) {
        const tn_syntax *value = item->value;
        if (value->kind == TN_SYNTAX_STAR) {
            const tn_name_list *of = &value->names;
            if (of->count > 1 || (of->count && !tn_is_called(select->from->alias, of->items->text)))
                return false;
            for (size_t i = 0; value->star && i < value->star->change_count; i++)
                if (ends_in(value->star->changes[i].column, name) ||
                    tn_is_called(value->star->changes[i].name, name))
                    return false;
            if (value->star && value->star->pattern)
                return false;
            does = true;
        } else if (item->alias ? tn_is_called(item->alias, name) : ends_in(value, name)) {
            const tn_name_list *names = &value->names;
            if (!ends_in(value, name) || names->count > 2 ||
                (names->count == 2 && !tn_is_called(select->from->alias, names->items[0].text)))
                return false;
            does = true;
        }
    }
    return does;
}

/* After USING, a bare name may mean the other side's column. */
static bool is_taken_over(const tn_from_syntax *join, size_t side, const char *name) {
    if (join->join != TN_JOIN_FULL && side == (join->join == TN_JOIN_RIGHT))
        return false;
    if (join->is_natural)
        return true;
    for (size_t i = 0; i < join->using.count; i++)
        if (tn_is_called(join->using.items[i].text, name))
            return true;
    return false;
}

static bool names_a_partition(const pruner *self, const tn_syntax *syntax) {
    const char *name = tn_declared_column_name(&self->place, syntax);
    for (const tn_guard *step = self->first; name && step != self->guard; step = step->next) {
        if (step->subquery && !hands_on(step->subquery->query->select, name))
            return false;
        if (step->join && syntax->names.count == 1 && is_taken_over(step->join, step->side, name))
            return false;
    }
    return name;
}

static bool is_about_partitions(const pruner *self, const tn_syntax *syntax) {
    if (syntax->kind == TN_SYNTAX_NAME)
        return names_a_partition(self, syntax);
    if (tn_syntax_is_call(syntax, "columns") || tn_syntax_is_call(syntax, "*columns") ||
        (syntax->kind == TN_SYNTAX_CALL && tn_function_is_volatile(syntax->text)))
        return false;
    for (size_t i = 0; i < syntax->arguments.count; i++)
        if (!is_about_partitions(self, syntax->arguments.items[i]))
            return false;
    return true;
}

/* A test of the partitions that holds wherever the clause does, or NULL if there is none. */
static tn_status weaken(const pruner *self, const tn_syntax *clause, const tn_expr **test) {
    tn_planner *p = &self->place.scope->binder->planner;
    bool is_or = tn_syntax_is_call(clause, "or");
    *test = NULL;
    if (!is_or && !tn_syntax_is_call(clause, "and")) {
        if (tn_traits_of(&self->place, clause) || !is_about_partitions(self, clause))
            return TN_OK;
        return tn_bind_condition(&self->place, clause, test);
    }
    tn_exprs sides = {0};
    for (size_t i = 0; i < clause->arguments.count; i++) {
        const tn_expr *side;
        TN_TRY(weaken(self, clause->arguments.items[i], &side));
        if (side)
            TN_TRY(tn_exprs_add(p, &sides, side));
        else if (is_or)
            return TN_OK;
    }
    return sides.count ? tn_expr_call(&p->builder, clause->text, sides.items, sides.count, test)
                       : TN_OK;
}

static tn_status apply(const pruner *self, const tn_syntax *clause) {
    tn_planner *p = &self->place.scope->binder->planner;
    const tn_expr *test;
    TN_TRY(weaken(self, clause, &test));
    bool is_safe = test;
    if (test && self->may_be_lacking)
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
        if (guard->subquery)
            table.alias = guard->subquery->alias;
        if (!guard->join)
            continue;
        if (guard->side && tn_join_kind_filters(guard->join->join))
            break;
        self.may_be_lacking |= tn_join_may_lack(guard->join->join, guard->side);
    }
    return TN_OK;
}
