#include "ops/aggregates/states.h"
#include "pig/grouped_bag.h"

static tn_status bind_constant(tn_pig_binder *b, const tn_pig_expr *syntax, const tn_expr **expr) {
    tn_builder *builder = &b->planner.builder;
    const tn_kind kind = syntax->type.kind;
    if (kind == TN_NULL)
        return tn_pig_null(b, syntax->type, expr);
    TN_TRY(tn_expr_literal(builder, tn_value_of_bytes(TN_STRING, syntax->text), expr));
    if (kind != TN_INTEGER)
        return tn_pig_convert(b, syntax->type, expr);
    TN_TRY(tn_expr_numeral(builder, syntax->text, expr));
    if ((*expr)->literal.kind != TN_INTEGER)
        return tn_pig_reject(b, syntax->place, "this is too large for a long; end it with BI");
    return tn_pig_label(b, (*expr)->literal.integer > INT32_MAX ? TN_PIG_LONG : syntax->type, expr);
}

/* A nested operator's bag has the name that it was assigned to. */
static bool find_assigned(const tn_pig_scope *scope, tn_bytes name, tn_pig_value *value) {
    for (size_t i = scope->assigned.count; i--;) {
        const tn_pig_expr *assignment = scope->assignments[i];
        if (!tn_bytes_equal(name, tn_bytes_of(assignment->alias)))
            continue;
        *value = scope->assigned.items[i];
        if (assignment->kind >= TN_PIG_NESTED_FILTER ||
            (assignment->kind == TN_PIG_PROJECTION && !value->name))
            value->name = assignment->alias;
        return true;
    }
    return false;
}

static tn_status look_up(const tn_pig_scope *scope, const tn_pig_expr *column, tn_pig_value *value,
                         bool *is_found) {
    size_t position = TN_NO_FIELD;
    for (*is_found = false; scope && !*is_found; scope = scope->outer) {
        if ((*is_found = find_assigned(scope, column->text, value)))
            break;
        TN_TRY(tn_pig_find_field(scope->binder, scope->fields, column, &position));
        if ((*is_found = position != TN_NO_FIELD))
            *value = scope->fields->items[position];
    }
    return TN_OK;
}

static tn_status bind_column(const tn_pig_scope *scope, const tn_pig_expr *column,
                             tn_pig_value *value) {
    tn_pig_fields selected = {0};
    bool is_found = false;
    if (column->kind == TN_PIG_NAME)
        TN_TRY(look_up(scope, column, value, &is_found));
    if (is_found)
        return TN_OK;
    TN_TRY(tn_pig_select(scope->binder, scope->fields, column, &selected));
    if (column->kind == TN_PIG_RANGE)
        return tn_pig_tuple_of(scope->binder, &selected, &value->expr);
    *value = selected.items[0];
    return TN_OK;
}

/* Fields `x` and `y` of a tuple with the name `t` make one called `t_x_y`. */
static tn_status project(tn_pig_binder *b, const char *name, const tn_pig_fields *fields,
                         tn_pig_exprs columns, tn_pig_value *value) {
    tn_pig_fields selected = {0};
    for (size_t i = 0; i < columns.count; i++)
        TN_TRY(tn_pig_select(b, fields, columns.items[i], &selected));
    const bool is_single = selected.count == 1 && !selected.items->is_open;
    *value = is_single ? selected.items[0] : (tn_pig_value){0};
    for (size_t i = 0; !is_single && name && i < selected.count; i++)
        value->name = name = selected.items[i].name ? tn_arena_printf(b->planner.arena, "%s_%s",
                                                                      name, selected.items[i].name)
                                                    : NULL;
    return is_single ? TN_OK : tn_pig_tuple_of(b, &selected, &value->expr);
}

/* The relation is made one row, which is joined to each row of the table. */
static tn_status bind_scalar(const tn_pig_scope *scope, const tn_pig_expr *syntax,
                             tn_pig_value *value) {
    tn_pig_binder *b = scope->binder;
    tn_planner *p = &b->planner;
    tn_pig_table other;
    tn_planned_state any = {.function.state = &tn_any_state};
    tn_planned_state count = {.function.state = &tn_count_state};
    TN_TRY(tn_pig_bind_node(b, syntax->arguments.items[0]->relation, &other));
    TN_TRY(project(b, NULL, &other.fields, tn_pig_rest(syntax), value));
    TN_TRY(tn_pig_materialize(b, value));
    any.value = value->expr;
    TN_TRY(tn_pig_integer(b, 1, &count.value));
    TN_TRY(tn_relation_wrap(p, TN_RELATION_GROUP, &other.relation));
    TN_TRY(tn_group_add_state(p, other.relation, any, &any.column));
    TN_TRY(tn_group_add_state(p, other.relation, count, &count.column));
    TN_TRY(tn_relation_join(p, &scope->table->relation, TN_JOIN_INNER, other.relation));

    const tn_expr *many, *failure;
    TN_TRY(tn_planner_text(
        p,
        tn_arena_printf(p->arena,
                        "%s is used as a scalar at line %zu, and has more than "
                        "one row; after a JOIN, write alias::field",
                        syntax->arguments.items[0]->text.data,
                        tn_sql_line_of(syntax->place.source->text, syntax->place.at)),
        &failure));
    TN_TRY(tn_planner_call(p, &failure, "error", failure));
    TN_TRY(tn_planner_call(p, &many, ">", count.column, count.value));
    TN_TRY(tn_planner_call(p, &value->expr, "case", many, failure, any.column));
    return tn_pig_label(b, any.value->type, &value->expr);
}

/* A projection, or a nested operator. */
static tn_status bind_applied(const tn_pig_scope *scope, const tn_pig_expr *syntax,
                              tn_pig_value *value) {
    tn_pig_binder *b = scope->binder;
    const tn_pig_expr *operand = syntax->arguments.items[0];
    const bool is_projection = syntax->kind == TN_PIG_PROJECTION;
    tn_pig_value input;
    bool is_field = true;
    if (operand->relation && is_projection)
        TN_TRY(look_up(scope, operand, &input, &is_field));
    if (!is_field)
        return bind_scalar(scope, syntax, value);
    TN_TRY(tn_pig_bind_value(scope, operand, &input));
    if (input.bag)
        TN_TRY(tn_pig_bag_apply(scope, syntax, input.bag, &value->bag));
    if (value->bag)
        return TN_OK;
    TN_TRY(tn_pig_materialize(b, &input));
    if (input.expr->type.kind == TN_BINARY) {
        tn_type type;
        TN_TRY(tn_type_list(b->planner.arena, TN_PIG_BYTEARRAY, &type));
        if (!is_projection)
            TN_TRY(tn_type_list(b->planner.arena, type, &type));
        TN_TRY(tn_pig_convert(b, type, &input.expr));
    }
    if (tn_pig_is_bag(input.expr->type))
        return tn_pig_list_apply(scope, syntax, input.expr, &value->expr);
    if (!is_projection || !tn_pig_is_tuple(input.expr->type))
        return tn_pig_reject(b, operand->place, "this is of type %s, where a %s is needed",
                             tn_pig_type_word(input.expr->type),
                             is_projection ? "tuple or a bag" : "bag");
    tn_pig_fields fields = {0};
    TN_TRY(tn_pig_fields_of(b, input.expr, &fields));
    return project(b, input.name, &fields, tn_pig_rest(syntax), value);
}

static tn_status bind_lookup(const tn_pig_scope *scope, const tn_pig_expr *syntax,
                             const tn_expr **expr) {
    tn_pig_binder *b = scope->binder;
    const tn_expr *map, *key;
    tn_type type;
    TN_TRY(tn_pig_bind(scope, syntax->arguments.items[0], &map));
    TN_TRY(tn_pig_bind(scope, syntax->arguments.items[1], &key));
    TN_TRY(tn_type_map(b->planner.arena, TN_PIG_CHARARRAY, TN_PIG_BYTEARRAY, &type));
    if (map->type.kind == TN_BINARY || map->type.kind == TN_NULL)
        TN_TRY(tn_pig_convert(b, type, &map));
    if (map->type.kind != TN_MAP)
        return tn_pig_reject(b, syntax->place, "# needs a map, not type %s",
                             tn_pig_type_word(map->type));
    TN_TRY(tn_pig_convert(b, TN_PIG_CHARARRAY, &key));
    TN_TRY(tn_planner_call(&b->planner, expr, "field", map, key));
    return tn_pig_label(b, map->type.fields[TN_MAP_VALUES].type, expr);
}

static tn_status bind_cast(const tn_pig_scope *scope, const tn_pig_expr *syntax,
                           tn_pig_value *value) {
    tn_pig_binder *b = scope->binder;
    tn_type type;
    TN_TRY(tn_pig_bind_value(scope, syntax->arguments.items[0], value));
    if (value->expr)
        type = value->expr->type;
    else
        TN_TRY(tn_pig_type_of(b, value, &type));
    TN_TRY(tn_pig_complete_type(b->planner.arena, syntax->type, type, &type));
    return tn_pig_cast_value(b, type, value);
}

static tn_status bind_is_null(const tn_pig_scope *scope, const tn_pig_expr *operand,
                              const tn_expr **expr) {
    tn_planner *p = &scope->binder->planner;
    tn_pig_value value;
    TN_TRY(tn_pig_bind_value(scope, operand, &value));
    if (value.bag && !value.bag->presence)
        return tn_expr_literal(&p->builder, tn_value_of_boolean(false), expr);
    return tn_planner_call(p, expr, "is null", value.bag ? value.bag->presence : value.expr);
}

static tn_status bind_operator(const tn_pig_scope *scope, const tn_pig_expr *syntax,
                               const tn_expr **expr) {
    tn_planner *p = &scope->binder->planner;
    const bool is_logic = syntax->kind == TN_PIG_LOGIC;
    const char *name = syntax->text.data;
    tn_exprs operands = {0};
    if (is_logic && !strcmp(name, "is null"))
        return bind_is_null(scope, syntax->arguments.items[0], expr);
    for (size_t i = 0; i < syntax->arguments.count; i++) {
        TN_TRY((is_logic ? tn_pig_bind_condition : tn_pig_bind)(scope, syntax->arguments.items[i],
                                                                expr));
        TN_TRY(tn_exprs_add(p, &operands, *expr));
    }
    if (is_logic && !strcmp(name, "or"))
        return tn_exprs_any(p, &operands, expr);
    return (is_logic ? tn_expr_call : tn_pig_operator)(&p->builder, name, operands.items,
                                                       operands.count, expr);
}

/* The next branch. In FLATTEN(IsEmpty(b) ? {(0)} : b), Pig's way to write an outer join, a grouped
 * bag gives its tuples one row at a time. */
static tn_status bind_branch(const tn_pig_scope *scope, const tn_pig_expr *choice,
                             const tn_exprs *earlier, const tn_expr **expr) {
    tn_pig_binder *b = scope->binder;
    tn_pig_value value;
    TN_TRY(tn_pig_bind_value(scope, choice->arguments.items[earlier->count], &value));
    const bool is_third = earlier->count == 2;
    if (value.bag && earlier->count && choice->kind == TN_PIG_BINCOND && choice->is_flattened &&
        !scope->outer && !earlier->items[0]->is_volatile) {
        const tn_expr *when = earlier->items[0];
        if (is_third)
            TN_TRY(tn_planner_call(&b->planner, &when, "not", when));
        return tn_pig_bag_spread(b, value.bag, when, scope->table, expr);
    }
    TN_TRY(tn_pig_materialize(b, &value));
    *expr = value.expr;
    return TN_OK;
}

/* Pig's CASE is a chain of binconds, and a bincond whose condition is null is null. */
static tn_status bind_choice(const tn_pig_scope *scope, const tn_pig_expr *syntax,
                             const tn_expr **expr) {
    tn_pig_binder *b = scope->binder;
    tn_planner *p = &b->planner;
    const size_t count = syntax->arguments.count;
    tn_exprs parts = {0}, arguments = {0};
    tn_type type = {0};
    for (size_t i = 0; i < count; i++) {
        const bool is_test = i % 2 == 0 && i + 1 < count;
        TN_TRY(is_test ? tn_pig_bind_condition(scope, syntax->arguments.items[i], expr)
                       : bind_branch(scope, syntax, &parts, expr));
        TN_TRY(tn_exprs_add(p, &parts, *expr));
        if (!is_test && !tn_pig_widen(&type, (*expr)->type))
            return tn_pig_reject(b, syntax->place,
                                 "the branches have the types %s and %s; cast one",
                                 tn_pig_type_word(type), tn_pig_type_word((*expr)->type));
    }
    const tn_expr *null, *is_unknown;
    TN_TRY(tn_pig_null(b, type, &null));
    for (size_t i = 0; i < count; i++) {
        if (i % 2 == 0 && i + 1 < count) {
            TN_TRY(tn_planner_call(p, &is_unknown, "is null", parts.items[i]));
            TN_TRY(tn_exprs_add(p, &arguments, is_unknown));
            TN_TRY(tn_exprs_add(p, &arguments, null));
        } else {
            TN_TRY(tn_pig_convert(b, type, &parts.items[i]));
        }
        TN_TRY(tn_exprs_add(p, &arguments, parts.items[i]));
    }
    TN_TRY(tn_expr_call(&p->builder, "case", arguments.items, arguments.count, expr));
    return tn_pig_label(b, type, expr);
}

/* `{a, (b, c)}`: an item that is not a tuple gets one of its own. */
static tn_status make_bag(tn_pig_binder *b, tn_pig_fields items, const tn_expr **bag) {
    tn_exprs tuples = {0};
    tn_type open;
    TN_TRY(tn_pig_exprs_of(b, &items, &tuples));
    for (size_t i = 0; i < tuples.count; i++)
        if (!tn_pig_is_tuple(tuples.items[i]->type))
            TN_TRY(tn_pig_tuple_of(b, &(tn_pig_fields){&(tn_pig_value){.expr = tuples.items[i]}, 1},
                                   &tuples.items[i]));
    TN_TRY(tn_type_list(b->planner.arena, TN_PIG_BYTEARRAY, &open));
    return tn_pig_list_of(b, tuples, open, bag);
}

static tn_status make_map(tn_pig_binder *b, tn_pig_fields items, const tn_expr **map) {
    tn_exprs arguments = {0};
    tn_type type;
    TN_TRY(tn_pig_exprs_of(b, &items, &arguments));
    if (arguments.count)
        return tn_pig_call(&b->planner, &(tn_pig_udf){.name = "TOMAP"}, &arguments, map);
    TN_TRY(tn_type_map(b->planner.arena, TN_PIG_CHARARRAY, TN_PIG_BYTEARRAY, &type));
    TN_TRY(tn_expr_call(&b->planner.builder, "map", NULL, 0, map));
    return tn_expr_cast(&b->planner.builder, *map, type, false, map);
}

static tn_status bind_constructor(const tn_pig_scope *scope, const tn_pig_expr *syntax,
                                  const tn_expr **expr) {
    tn_pig_fields items = {0};
    TN_TRY(tn_pig_bind_items(scope, syntax->arguments, &items));
    if (syntax->kind == TN_PIG_TUPLE)
        return tn_pig_tuple_of(scope->binder, &items, expr);
    return (syntax->kind == TN_PIG_BAG ? make_bag : make_map)(scope->binder, items, expr);
}

static tn_status bind_value(const tn_pig_scope *scope, const tn_pig_expr *syntax,
                            tn_pig_value *value) {
    switch (syntax->kind) {
    case TN_PIG_CONSTANT: return bind_constant(scope->binder, syntax, &value->expr);
    case TN_PIG_NAME:
    case TN_PIG_POSITION:
    case TN_PIG_RANGE: return bind_column(scope, syntax, value);
    case TN_PIG_LOOKUP: return bind_lookup(scope, syntax, &value->expr);
    case TN_PIG_CAST: return bind_cast(scope, syntax, value);
    case TN_PIG_OPERATOR:
    case TN_PIG_LOGIC: return bind_operator(scope, syntax, &value->expr);
    case TN_PIG_CASE:
    case TN_PIG_BINCOND: return bind_choice(scope, syntax, &value->expr);
    case TN_PIG_CALL: return tn_pig_bind_call(scope, syntax, value);
    case TN_PIG_TUPLE:
    case TN_PIG_BAG:
    case TN_PIG_MAP: return bind_constructor(scope, syntax, &value->expr);
    default: return bind_applied(scope, syntax, value);
    }
}

tn_status tn_pig_bind_value(const tn_pig_scope *scope, const tn_pig_expr *syntax,
                            tn_pig_value *value) {
    *value = (tn_pig_value){0};
    TN_TRY(tn_check(scope->binder->planner.arena->cx));
    return tn_pig_locate(scope->binder, syntax->place, bind_value(scope, syntax, value));
}

tn_status tn_pig_bind(const tn_pig_scope *scope, const tn_pig_expr *syntax, const tn_expr **expr) {
    tn_pig_value value;
    TN_TRY(tn_pig_bind_value(scope, syntax, &value));
    TN_TRY(tn_pig_materialize(scope->binder, &value));
    *expr = value.expr;
    return TN_OK;
}

tn_status tn_pig_bind_condition(const tn_pig_scope *scope, const tn_pig_expr *syntax,
                                const tn_expr **expr) {
    TN_TRY(tn_pig_bind(scope, syntax, expr));
    const tn_type type = (*expr)->type;
    if (type.kind != TN_BOOLEAN && type.kind != TN_BINARY && type.kind != TN_NULL)
        return tn_pig_reject(scope->binder, syntax->place, "a condition is of type boolean, not %s",
                             tn_pig_type_word(type));
    return tn_pig_convert(scope->binder, (tn_type){.kind = TN_BOOLEAN}, expr);
}

tn_status tn_pig_bind_items(const tn_pig_scope *scope, tn_pig_exprs items, tn_pig_fields *values) {
    for (size_t i = 0; i < items.count; i++) {
        tn_pig_value value;
        if (items.items[i]->kind == TN_PIG_RANGE) {
            TN_TRY(tn_pig_select(scope->binder, scope->fields, items.items[i], values));
        } else {
            TN_TRY(tn_pig_bind_value(scope, items.items[i], &value));
            TN_TRY(tn_pig_fields_add(scope->binder, values, value));
        }
    }
    return TN_OK;
}

tn_status tn_pig_bind_sort_keys(const tn_pig_scope *scope, tn_pig_exprs items,
                                tn_sort_keys *order) {
    for (size_t i = 0; i < items.count; i++) {
        tn_pig_fields values = {0};
        tn_exprs keys = {0};
        TN_TRY(tn_pig_bind_items(scope, (tn_pig_exprs){&items.items[i], 1}, &values));
        TN_TRY(tn_pig_exprs_of(scope->binder, &values, &keys));
        for (size_t k = 0; k < keys.count; k++)
            TN_TRY(tn_pig_order_add(scope->binder, order, keys.items[k],
                                    items.items[i]->is_descending));
    }
    return TN_OK;
}
