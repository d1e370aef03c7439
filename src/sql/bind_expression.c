#include "ops/aggregates.h"
#include "ops/functions/hive/types.h"
#include "ops/functions/nested/lambda.h"
#include "sql/hive/binding.h"

tn_status tn_binder_locate(tn_binder *b, size_t at, tn_status status) {
    if (status == TN_INVALID && tn_check(b->planner.arena->cx) == TN_OK)
        return tn_binder_refuse(b, at, "%s", b->planner.builder.complaint.text);
    return status;
}

tn_status tn_binder_enter(tn_binder *b, size_t at) {
    if (++b->terms > TN_MOST_TERMS)
        return tn_binder_refuse(b, at,
                                "with its views and aliases written out, the query has more "
                                "than %d terms",
                                TN_MOST_TERMS);
    if (++b->depth > 2 * TN_MOST_DEPTH)
        return tn_binder_refuse(b, at,
                                "with its views and aliases written out, this is nested more "
                                "than %d deep",
                                TN_MOST_DEPTH);
    return tn_check(b->planner.arena->cx);
}

unsigned tn_traits_of(const tn_place *place, const tn_syntax *syntax) {
    if (!syntax || syntax->kind == TN_SYNTAX_STAR)
        return 0;
    if (syntax->kind == TN_SYNTAX_NAME) {
        size_t item =
            tn_names_a_column(place, syntax) ? TN_NO_COLUMN : tn_find_alias(place, syntax);
        return item == TN_NO_COLUMN ? 0 : place->scope->item_traits[item];
    }
    if (tn_outer_with_aggregate(place, syntax))
        return 0;
    unsigned traits = syntax->query ? TN_SUBQUERIES : 0;
    if (syntax->kind == TN_SYNTAX_CALL && syntax->over)
        traits |= tn_traits_of_window(place, syntax->over);
    else if (syntax->kind == TN_SYNTAX_CALL &&
             tn_binder_has_aggregate(place->scope->binder, syntax->text))
        traits |= TN_AGGREGATES;
    if (tn_is_grouping_call(syntax))
        traits |= TN_AGGREGATES;
    for (size_t i = 0; i < syntax->arguments.count; i++)
        traits |= tn_traits_of(place, syntax->arguments.items[i]);
    for (size_t i = 0; i < syntax->order.count; i++)
        traits |= tn_traits_of(place, syntax->order.items[i].value);
    return traits;
}

tn_status tn_refuse_ungrouped(tn_binder *b, size_t at, const char *name) {
    return tn_binder_refuse(b, at,
                            "the column %s must be in GROUP BY, or inside an aggregate such as "
                            "any_value",
                            tn_show(tn_bytes_of(name)).text);
}

static tn_status bind_alias(const tn_place *place, size_t item, const tn_expr **expr) {
    tn_place at_item = *place;
    at_item.item_count = item;
    at_item.lambdas = NULL;
    return tn_bind(&at_item, place->scope->select->items[item].value, expr);
}

/* A table's name, where it is not a column's, is the struct of its columns. Otherwise `*expr` is
 * NULL. */
static tn_status bind_whole_row(const tn_place *place, const tn_syntax *name,
                                const tn_expr **expr) {
    tn_scope *scope = place->scope;
    tn_planner *p = &scope->binder->planner;
    tn_table *table = NULL;
    for (size_t i = 0; name->names.count == 1 && i < scope->table_count; i++)
        if (tn_is_called(scope->tables[i].alias, name->names.items->text))
            table = &scope->tables[i];
    if (!table)
        return TN_OK;
    TN_TRY(tn_scope_learn_columns(scope));
    if (tn_names_a_column(place, name))
        return TN_OK;
    tn_exprs fields = {0};
    for (size_t i = 0; i < table->names->count; i++) {
        const tn_bytes title = tn_bytes_of(table->names->columns[i].name);
        const tn_expr *literal;
        tn_table_column *column;
        TN_TRY(tn_expr_literal(&p->builder, tn_value_of_bytes(TN_STRING, title), &literal));
        TN_TRY(tn_table_column_at(scope->binder, table, i, &column));
        TN_TRY(tn_exprs_add(p, &fields, literal));
        TN_TRY(tn_exprs_add(p, &fields, column->own));
    }
    return tn_expr_call(&p->builder, "named_struct", fields.items, fields.count, expr);
}

/* Above a group, a column that is not a key gives way to an alias. */
static tn_status bind_name(const tn_place *place, const tn_syntax *name, const tn_expr **expr) {
    tn_binder *b = place->scope->binder;
    TN_TRY(tn_bind_lambda_parameter(place, name, expr));
    if (*expr)
        return TN_OK;
    bool is_column = tn_names_a_column(place, name);
    size_t item = is_column && !place->is_grouped ? TN_NO_COLUMN : tn_find_alias(place, name);
    if (item != TN_NO_COLUMN)
        return bind_alias(place, item, expr);
    tn_outer *outer = tn_outer_with_name(place, name);
    if (outer && name->names.count == 1) { /* a field of its own would come first, however late */
        TN_TRY(tn_scope_learn_columns(place->scope));
        outer = tn_names_a_column(place, name) ? NULL : outer;
    }
    if (outer)
        return tn_bind_outside(outer, name, expr);
    if (place->is_grouped)
        return tn_refuse_ungrouped(b, name->at, name->names.items[name->names.count - 1].text);
    if (b->request->is_hive)
        TN_TRY(tn_bind_virtual_column(place, name, expr));
    else if (!is_column)
        TN_TRY(bind_whole_row(place, name, expr));
    return *expr ? TN_OK : tn_bind_column(place, name, expr);
}

static tn_status refuse_function(tn_binder *b, const tn_syntax *call) {
    enum { LONG_NAME = 6 };
    size_t distance, to_aggregate;
    const tn_bytes function = tn_bytes_of(tn_function_nearest(call->text, &distance));
    const tn_bytes aggregate = tn_aggregate_nearest(call->text, &to_aggregate);
    const tn_bytes nearest = to_aggregate <= distance ? aggregate : function;
    const tn_shown name = tn_show(tn_bytes_of(call->text));
    if (tn_min(distance, to_aggregate) > (nearest.size < LONG_NAME ? 1 : 2))
        return tn_binder_refuse(b, call->at, "the function %s is not supported", name.text);
    return tn_binder_refuse(b, call->at, "the function %s is not supported; did you mean %.*s?",
                            name.text, TN_SPLAT(nearest));
}

static tn_status bind_chain(const tn_place *place, const tn_syntax *chain, const tn_expr **expr) {
    tn_planner *p = &place->scope->binder->planner;
    tn_exprs operands = {0};
    const char **operators;
    TN_TRY(tn_bind_all(place, &chain->arguments, &operands));
    TN_NEW(operators, p->arena, chain->names.count);
    for (size_t i = 0; i < chain->names.count; i++)
        operators[i] = chain->names.items[i].text;
    return tn_expr_chain(&p->builder, operands.items, operators, operands.count, expr);
}

typedef struct tn_volatile_call {
    const tn_syntax *call;
    bool is_grouped;
    const tn_expr *column;
} volatile_call;

/* The planner may evaluate an expression early, or twice. So a call such as random() becomes a
 * column of the rows at its place, which every use of its alias then reads. */
static tn_status pin_volatile(const tn_place *place, const tn_syntax *call, const tn_expr **expr) {
    tn_scope *scope = place->scope;
    tn_planner *p = &scope->binder->planner;
    if (!(*expr)->is_volatile || place->lambdas)
        return TN_OK;
    for (const volatile_call *known = scope->volatile_calls;
         known != scope->volatile_calls + scope->volatile_count; known++)
        if (known->call == call && known->is_grouped == place->is_grouped) {
            *expr = known->column;
            return TN_OK;
        }
    if (!(place->allows & TN_SUBQUERIES) || !strcmp(place->clause, "ON"))
        return tn_binder_refuse(scope->binder, call->at,
                                "%s in %s is not supported; compute it in a subquery", call->text,
                                place->clause);
    tn_relation **rows = tn_rows_at(place);
    TN_TRY(tn_relation_wrap(p, TN_RELATION_COMPUTE, rows));
    TN_TRY(tn_compute_add(p, *rows, *expr, NULL, expr));
    TN_APPEND(p->arena, scope->volatile_calls, scope->volatile_count,
              (volatile_call){call, place->is_grouped, *expr});
    return TN_OK;
}

static tn_status bind_call(const tn_place *place, const tn_syntax *call, const tn_expr **expr) {
    tn_binder *b = place->scope->binder;
    if (tn_is_window_call(b, call))
        return tn_bind_window(place, call, expr);
    tn_outer *outer = tn_outer_with_aggregate(place, call);
    if (outer)
        return tn_bind_outside(outer, call, expr);
    if (tn_compares_rows(call))
        return tn_bind_row_comparison(place, call, expr);
    if (tn_is_row(call))
        return tn_bind_row(place, call, expr);
    if (tn_binder_has_aggregate(b, call->text))
        return tn_bind_aggregate(place, call, expr);
    if (tn_syntax_is_call(call, "unnest"))
        return tn_bind_unnest(place, call, expr);
    if (tn_syntax_is_call(call, "columns") || tn_syntax_is_call(call, "*columns"))
        return tn_binder_refuse(b, call->at, "COLUMNS is not supported here");
    if (tn_is_grouping_call(call))
        return tn_bind_grouping(place, call, expr);
    if (tn_function_takes_lambda(call->text))
        return tn_bind_lambda_call(place, call, expr);
    if (tn_syntax_is_call(call, "operator chain"))
        return bind_chain(place, call, expr);
    if (b->request->is_hive && tn_is_generator(call->text))
        return tn_binder_refuse(b, call->at,
                                "%s must be the only item of its SELECT, or in a LATERAL VIEW",
                                call->text);
    if (!b->request->is_hive && !tn_function_exists(call->text)) /* Hive's parser has checked */
        return refuse_function(b, call);
    if (call->is_distinct || call->filter || call->order.count)
        return tn_binder_refuse(
            b, call->at, "%s is not an aggregate, so it takes no DISTINCT, ORDER BY or FILTER",
            call->text);
    tn_exprs arguments = {0};
    TN_TRY(tn_bind_all(place, &call->arguments, &arguments));
    return tn_dialect_call(&b->planner.builder, call->text, arguments.items, arguments.count, expr);
}

static tn_status bind_by_kind(const tn_place *place, const tn_syntax *syntax,
                              const tn_expr **expr) {
    tn_builder *builder = &place->scope->binder->planner.builder;
    switch (syntax->kind) {
    case TN_SYNTAX_NULL: return tn_expr_literal(builder, (tn_value){0}, expr);
    case TN_SYNTAX_BOOLEAN:
        return tn_expr_literal(builder, tn_value_of_boolean(*syntax->text == 't'), expr);
    case TN_SYNTAX_NUMBER:
        return (builder->dialect ? tn_hive_numeral
                                 : tn_expr_numeral)(builder, tn_bytes_of(syntax->text), expr);
    case TN_SYNTAX_STRING: {
        const tn_bytes text = {syntax->text, tn_max(syntax->string_size, strlen(syntax->text))};
        return tn_expr_literal(builder, tn_value_of_bytes(TN_STRING, text), expr);
    }
    case TN_SYNTAX_PARAMETER:
        return tn_expr_literal(builder, tn_value_of_bytes(TN_TEXT, tn_bytes_of(syntax->text)),
                               expr);
    case TN_SYNTAX_NAME: return bind_name(place, syntax, expr);
    case TN_SYNTAX_COLUMN:
        *expr = syntax->column;
        return place->is_grouped
                   ? tn_refuse_ungrouped(place->scope->binder, syntax->at, syntax->text)
                   : TN_OK;
    case TN_SYNTAX_CALL:
        TN_TRY(bind_call(place, syntax, expr));
        return pin_volatile(place, syntax, expr);
    case TN_SYNTAX_CAST:
        TN_TRY(tn_bind(place, syntax->arguments.items[0], expr));
        return tn_expr_cast(builder, *expr, syntax->type, syntax->is_try, expr);
    default: return tn_bind_subquery(place, syntax, expr);
    }
}

/* Above a group, whatever was grouped by is taken whole, as that key. */
static tn_status bind_as_key(const tn_place *place, const tn_syntax *syntax, const tn_expr **key) {
    *key = NULL;
    const unsigned traits = place->is_grouped ? tn_traits_of(place, syntax) : 0;
    if (!place->is_grouped ||
        (traits && (traits != TN_SUBQUERIES || !tn_subqueries_precede_group(place, syntax))))
        return TN_OK;
    tn_place before = *place;
    before.is_grouped = false;
    const tn_expr *value;
    TN_TRY(tn_bind(&before, syntax, &value));
    *key = value->kind == TN_EXPR_LITERAL
               ? value
               : tn_definitions_find(&place->scope->group->group.keys, value);
    return TN_OK;
}

tn_status tn_bind(const tn_place *place, const tn_syntax *syntax, const tn_expr **expr) {
    tn_binder *b = place->scope->binder;
    TN_TRY(tn_binder_enter(b, syntax->at));
    TN_TRY(bind_as_key(place, syntax, expr));
    if (!*expr)
        TN_TRY(tn_binder_locate(b, syntax->at, bind_by_kind(place, syntax, expr)));
    b->depth--;
    return TN_OK;
}

tn_status tn_bind_all(const tn_place *place, const tn_syntax_list *list, tn_exprs *exprs) {
    for (size_t i = 0; i < list->count; i++) {
        const tn_expr *expr;
        TN_TRY(tn_bind(place, list->items[i], &expr));
        TN_TRY(tn_exprs_add(&place->scope->binder->planner, exprs, expr));
    }
    return TN_OK;
}

tn_status tn_bind_condition(const tn_place *place, const tn_syntax *syntax, const tn_expr **expr) {
    tn_binder *b = place->scope->binder;
    TN_TRY(tn_bind(place, syntax, expr));
    return tn_binder_locate(b, syntax->at, tn_expr_condition(&b->planner.builder, *expr, expr));
}
