/* A nested FILTER, LIMIT or DISTINCT is a step. Beneath the group, steps become one condition for
 * the aggregates that use them. For FLATTEN they become filters and top-Ns of the bag's own rows.
 */
#include "pig/grouped_bag.h"

#include "pig/derived_bag.h"
#include "plan/query/aggregate.h"

typedef struct tn_pig_step {
    struct tn_pig_step *earlier;
    const tn_expr *test;  /* FILTER */
    const tn_expr *limit; /* the others: so many rows are kept, of those with equal `distinct` */
    tn_exprs distinct;
    tn_sort_keys order;
    const tn_expr *condition; /* beneath the group, of all the steps so far; made when needed */
} step;

static tn_status copy(tn_pig_binder *b, const tn_pig_bag *from, tn_pig_bag **to) {
    TN_NEW(*to, b->planner.arena, 1);
    **to = *from;
    return TN_OK;
}

static tn_status add_step(tn_pig_binder *b, tn_pig_bag *bag, step next) {
    next.earlier = bag->last;
    TN_NEW(bag->last, b->planner.arena, 1);
    *bag->last = next;
    return TN_OK;
}

static tn_status pair(tn_pig_binder *b, const tn_exprs *from, const tn_exprs *to,
                      tn_definitions *pairs) {
    for (size_t i = 0; i < from->count; i++)
        if (from->items[i]->kind == TN_EXPR_COLUMN)
            TN_TRY(tn_definitions_add(&b->planner, pairs, from->items[i], to->items[i]));
    return TN_OK;
}

tn_status tn_pig_localize(tn_pig_binder *b, const tn_pig_member *member, const tn_expr **expr,
                          bool *fits) {
    tn_definitions keys = {0};
    tn_exprs known = {0};
    TN_TRY(pair(b, &member->key_columns, &member->inside.keys, &keys));
    TN_TRY(tn_substitute(&b->planner, *expr, &keys, expr));
    for (size_t i = 0; i < member->inside.keys.count; i++)
        TN_TRY(tn_exprs_add(&b->planner, &known, member->inside.keys.items[i]));
    for (size_t i = 0; i < member->inside.columns.count; i++)
        TN_TRY(tn_exprs_add(&b->planner, &known, member->inside.columns.items[i]));
    *fits &= !(*expr)->is_volatile && tn_is_made_of(&b->planner, *expr, &known);
    return TN_OK;
}

static tn_status make_distinct(tn_pig_binder *b, tn_pig_bag *bag) {
    step next = {0};
    TN_TRY(tn_pig_exprs_of(b, &bag->fields, &next.distinct));
    TN_TRY(tn_pig_integer(b, 1, &next.limit));
    bag->order = (tn_sort_keys){0};
    return add_step(b, bag, next);
}

tn_status tn_pig_bag_distinct(tn_pig_binder *b, const tn_pig_bag **bag) {
    tn_pig_bag *made;
    TN_TRY(copy(b, *bag, &made));
    *bag = made;
    return make_distinct(b, made);
}

/* Pig gives them from its heap, so the last one to be kept comes first. */
tn_status tn_pig_bag_top(tn_pig_binder *b, const tn_expr *key, bool keeps_least,
                         const tn_expr *count, const tn_pig_bag **bag) {
    tn_pig_bag *made;
    step next = {.limit = count};
    TN_TRY(copy(b, *bag, &made));
    *bag = made;
    made->order = (tn_sort_keys){0};
    TN_TRY(tn_pig_order_add(b, &next.order, key, !keeps_least));
    TN_TRY(tn_pig_order_add(b, &made->order, key, keeps_least));
    return add_step(b, made, next);
}

tn_status tn_pig_bag_apply(const tn_pig_scope *scope, const tn_pig_expr *syntax,
                           const tn_pig_bag *bag, const tn_pig_bag **result) {
    tn_pig_binder *b = scope->binder;
    const tn_pig_scope inside = tn_pig_scope_within(scope, &bag->fields);
    const tn_pig_exprs rest = tn_pig_rest(syntax);
    tn_pig_bag *made;
    step next = {0};
    bool fits = true;
    *result = NULL;
    TN_TRY(copy(b, bag, &made));
    if (syntax->kind != TN_PIG_PROJECTION) /* the others take a null bag for an empty one */
        made->presence = NULL;
    if (syntax->kind == TN_PIG_NESTED_FILTER || syntax->kind == TN_PIG_NESTED_FOREACH)
        TN_TRY(tn_pig_bag_apply_to_rows(scope, syntax, made, result));
    if (*result)
        return TN_OK;
    switch (syntax->kind) {
    case TN_PIG_PROJECTION:
        made->fields = (tn_pig_fields){0};
        made->tuple_alias = NULL;
        for (size_t i = 0; i < rest.count; i++)
            TN_TRY(tn_pig_select(b, &bag->fields, rest.items[i], &made->fields));
        break;
    case TN_PIG_NESTED_FILTER:
        TN_TRY(tn_pig_bind_condition(&inside, rest.items[0], &next.test));
        TN_TRY(tn_pig_localize(b, bag->member, &next.test, &fits));
        TN_TRY(add_step(b, made, next));
        break;
    case TN_PIG_NESTED_LIMIT:
        TN_TRY(tn_pig_bind(scope, rest.items[0], &next.limit));
        TN_TRY(tn_pig_convert(b, TN_PIG_LONG, &next.limit));
        TN_TRY(tn_pig_localize(b, bag->member, &next.limit, &fits));
        next.order = bag->order;
        TN_TRY(add_step(b, made, next));
        break;
    case TN_PIG_NESTED_ORDER:
        made->order = (tn_sort_keys){0};
        TN_TRY(tn_pig_bind_sort_keys(&inside, rest, &made->order));
        for (size_t i = 0; i < made->order.count; i++)
            TN_TRY(tn_pig_localize(b, bag->member, &made->order.items[i].value, &fits));
        break;
    case TN_PIG_NESTED_DISTINCT: TN_TRY(make_distinct(b, made)); break;
    case TN_PIG_NESTED_FOREACH: return tn_pig_bag_generate(&inside, rest, made, result);
    case TN_PIG_NESTED_CROSS: return tn_pig_bag_cross(scope, syntax->arguments, result);
    default: fits = false;
    }
    *result = fits ? made : NULL;
    return TN_OK;
}

static tn_status rename_order(tn_pig_binder *b, const tn_sort_keys *from,
                              const tn_definitions *names, tn_sort_keys *to) {
    for (size_t i = 0; i < from->count; i++) {
        tn_sort_key key = from->items[i];
        TN_TRY(tn_substitute(&b->planner, key.value, names, &key.value));
        TN_APPEND(b->planner.arena, to->items, to->count, key);
    }
    return TN_OK;
}

/* The test for the rows that a step keeps. `among` may be NULL, or select those that count. */
static tn_status test_step(tn_pig_binder *b, const step *s, const tn_exprs *keys,
                           const tn_expr *among, const tn_definitions *names, tn_relation **rows,
                           const tn_expr **test) {
    tn_planner *p = &b->planner;
    if (s->test)
        return tn_substitute(p, s->test, names, test);
    tn_exprs partition = {0};
    tn_sort_keys order = {0};
    const tn_expr *value, *number;
    for (size_t i = 0; i < keys->count; i++)
        TN_TRY(tn_exprs_add(p, &partition, keys->items[i]));
    for (size_t i = 0; i < s->distinct.count; i++) {
        TN_TRY(tn_substitute(p, s->distinct.items[i], names, &value));
        TN_TRY(tn_exprs_add(p, &partition, value));
    }
    if (among)
        TN_TRY(tn_exprs_add(p, &partition, among));
    TN_TRY(rename_order(b, &s->order, names, &order));
    TN_TRY(tn_pig_rank(b, rows, &partition, order, TN_ROW_NUMBER, &number));
    TN_TRY(tn_substitute(p, s->limit, names, &value));
    return tn_planner_call(p, test, "<=", number, value);
}

/* Which rows of the group's input are in the bag after this step. NULL for all. */
static tn_status condition_after(tn_pig_binder *b, const tn_pig_member *member, step *s,
                                 const tn_expr **condition) {
    *condition = s ? s->condition : member->test;
    if (!s || s->condition)
        return TN_OK;
    const tn_expr *test;
    TN_TRY(condition_after(b, member, s->earlier, condition));
    TN_TRY(test_step(b, s, &member->inside.keys, *condition, &(tn_definitions){0},
                     member->group->inputs, &test));
    TN_TRY(tn_pig_conjoin(b, condition, test));
    s->condition = *condition;
    return TN_OK;
}

static tn_status describe(tn_pig_binder *b, const tn_pig_bag *bag, tn_pig_grouped_bag *rows) {
    *rows = (tn_pig_grouped_bag){0};
    tn_pig_value first;
    TN_TRY(tn_pig_field_at(b, &bag->fields, 0, &first));
    TN_TRY(tn_pig_fields_are_open(&bag->fields)
               ? tn_exprs_add(&b->planner, &rows->fields, first.expr)
               : tn_pig_exprs_of(b, &bag->fields, &rows->fields));
    step *last = bag->last;
    rows->is_distinct =
        last && last->distinct.count == 1 && tn_exprs_equal(&last->distinct, &rows->fields);
    return condition_after(b, bag->member, rows->is_distinct ? last->earlier : last, &rows->filter);
}

static tn_status if_present(tn_pig_binder *b, const tn_pig_bag *bag, tn_type type,
                            const tn_expr **value) {
    if (bag->presence)
        TN_TRY(tn_planner_call(&b->planner, value, "case", bag->presence, *value));
    return tn_pig_label(b, type, value);
}

/* Whether a row of the table may have no row of the group, and so nulls for its aggregates. */
static bool may_lack_group(const tn_pig_bag *bag) {
    return bag->member->derivation || bag->has_group;
}

tn_status tn_pig_bag_aggregate(tn_pig_binder *b, const tn_pig_bag *bag, const tn_pig_udf *function,
                               const tn_expr **value) {
    tn_pig_grouped_bag rows;
    TN_TRY(describe(b, bag, &rows));
    TN_TRY(tn_pig_aggregate(&b->planner, bag->member->group, function, &rows, value));
    if (!may_lack_group(bag) || strncmp(tn_pig_function_name(function->name), "COUNT", 5) != 0)
        return if_present(b, bag, (*value)->type, value);
    const tn_expr *zero;
    TN_TRY(tn_pig_integer(b, 0, &zero));
    TN_TRY(tn_planner_call(&b->planner, value, "coalesce", *value, zero));
    return if_present(b, bag, TN_PIG_LONG, value);
}

tn_status tn_pig_bag_size(tn_pig_binder *b, const tn_pig_bag *bag, const tn_expr **size) {
    return tn_pig_bag_aggregate(b, bag, &(tn_pig_udf){.name = "COUNT_STAR"}, size);
}

tn_status tn_pig_bag_reduce(tn_pig_binder *b, const tn_pig_bag *bag, const char *function,
                            const tn_expr **value) {
    tn_pig_bag values = *bag;
    values.fields = (tn_pig_fields){&(tn_pig_value){.expr = *value}, 1};
    return tn_pig_bag_aggregate(b, &values, &(tn_pig_udf){.name = function}, value);
}

tn_status tn_pig_materialize(tn_pig_binder *b, tn_pig_value *value) {
    const tn_pig_bag *bag = value->bag;
    if (!bag)
        return TN_OK;
    tn_planner *p = &b->planner;
    tn_aggregate_request request = {.name = "list", .order = bag->order};
    const tn_expr *tuple, *empty;
    TN_TRY(tn_pig_tuple_of(b, &bag->fields, &tuple));
    TN_TRY(tn_exprs_add(p, &request.arguments, tuple));
    TN_TRY(condition_after(b, bag->member, bag->last, &request.filter));
    TN_TRY(tn_group_add_aggregate(p, bag->member->group, &request, &value->expr));
    TN_TRY(tn_pig_list_of(b, (tn_exprs){0}, tuple->type, &empty));
    if (request.filter || may_lack_group(bag))
        TN_TRY(tn_planner_call(p, &value->expr, "coalesce", value->expr, empty));
    value->bag = NULL;
    return if_present(b, bag, empty->type, &value->expr);
}

tn_status tn_pig_cast_value(tn_pig_binder *b, tn_type type, tn_pig_value *value) {
    const tn_type tuple = tn_pig_is_bag(type) ? type.fields->type : (tn_type){0};
    if (!value->bag || tn_pig_fields_are_open(&value->bag->fields) || tuple.kind != TN_STRUCT ||
        tuple.field_count != value->bag->fields.count) {
        tn_type actual;
        TN_TRY(tn_pig_type_of(b, value, &actual));
        if (value->bag && tn_type_equal(type, actual))
            return TN_OK;
        TN_TRY(tn_pig_materialize(b, value));
        return tn_pig_convert(b, type, &value->expr);
    }
    tn_pig_bag *made;
    TN_TRY(copy(b, value->bag, &made));
    made->fields = (tn_pig_fields){0};
    made->tuple_alias = tuple.fields->struct_name;
    for (size_t i = 0; i < tuple.field_count; i++) {
        tn_pig_value field = {tn_pig_alias_of(&tuple.fields[i]),
                              .expr = value->bag->fields.items[i].expr};
        TN_TRY(tn_pig_convert(b, tuple.fields[i].type, &field.expr));
        TN_TRY(tn_pig_fields_add(b, &made->fields, field));
    }
    value->bag = made;
    return TN_OK;
}

tn_status tn_pig_table_may_lack(tn_pig_binder *b, tn_pig_table *table) {
    for (tn_pig_value *f = table->fields.items; f < table->fields.items + table->fields.count;
         f++) {
        tn_pig_bag *made;
        if (!f->bag || f->bag->presence)
            continue;
        TN_TRY(copy(b, f->bag, &made));
        f->bag = made;
        TN_TRY(tn_expr_literal(&b->planner.builder, tn_value_of_boolean(true), &made->presence));
        TN_TRY(tn_pig_compute(b, &table->relation, &(tn_exprs){&made->presence, 1}));
        if (!made->has_group)
            made->has_group = made->presence;
    }
    return tn_pig_table_settle(b, table, false);
}

static tn_status take_steps(tn_pig_binder *b, const step *s, const tn_definitions *names,
                            tn_pig_keyed_rows *rows) {
    const tn_expr *test;
    if (!s)
        return TN_OK;
    TN_TRY(take_steps(b, s->earlier, names, rows));
    TN_TRY(test_step(b, s, &rows->keys, NULL, names, &rows->relation, &test));
    return tn_relation_filter(&b->planner, &rows->relation, test);
}

/* A bag in a bag's tuple is grouped again once those tuples are rows, and its list goes unused. */
static void restore_bag(const tn_pig_keyed_rows *rows, tn_pig_value *field) {
    for (size_t c = 0; c < rows->sources.count && !field->bag; c++)
        if (rows->sources.items[c].bag && tn_expr_equal(field->expr, rows->columns.items[c]))
            *field = (tn_pig_value){field->name, .bag = rows->sources.items[c].bag};
}

bool tn_pig_bag_holds_bag(const tn_pig_bag *bag, size_t position) {
    tn_pig_keyed_rows rows = bag->member->inside;
    tn_pig_value field = bag->fields.items[position];
    rows.sources = bag->member->own.sources;
    restore_bag(&rows, &field);
    return field.bag;
}

tn_status tn_pig_bag_read(tn_pig_binder *b, const tn_pig_bag *bag, tn_pig_keyed_rows *rows) {
    tn_definitions names = {0};
    TN_TRY(tn_pig_member_read(b, bag->member, rows));
    TN_TRY(pair(b, &bag->member->inside.columns, &rows->columns, &names));
    TN_TRY(pair(b, &bag->member->inside.keys, &rows->keys, &names));
    TN_TRY(take_steps(b, bag->last, &names, rows));
    const tn_pig_keyed_rows whole = *rows;
    rows->columns = (tn_exprs){0};
    rows->sources = (tn_pig_fields){0};
    for (size_t i = 0, width = bag->fields.count; i < width + bag->order.count; i++) {
        const tn_expr *own =
                          i < width ? bag->fields.items[i].expr : bag->order.items[i - width].value,
                      *value;
        TN_TRY(tn_substitute(&b->planner, own, &names, &value));
        TN_TRY(tn_pig_label(b, own->type, &value));
        TN_TRY(tn_exprs_add(&b->planner, &rows->columns, value));
        if (i >= width)
            continue;
        tn_pig_value field = bag->fields.items[i];
        field.expr = value;
        restore_bag(&whole, &field);
        TN_TRY(tn_pig_fields_add(b, &rows->sources, field));
    }
    return TN_OK;
}

tn_status tn_pig_bag_join(tn_pig_binder *b, const tn_pig_bag *bag, tn_join_kind kind,
                          const tn_definitions *replaced, const tn_pig_keyed_rows *rows,
                          tn_relation **outer) {
    tn_planner *p = &b->planner;
    const tn_exprs *keys = &bag->member->key_columns;
    TN_TRY(tn_relation_join(p, outer, kind, rows->relation));
    for (size_t i = 0; i < keys->count; i++) {
        const tn_expr *key = keys->items[i], *test;
        if (rows->keys.items[i]->kind == TN_EXPR_LITERAL && keys->count == 1)
            continue;
        if (replaced)
            TN_TRY(tn_substitute(p, key, replaced, &key));
        TN_TRY(tn_planner_call(p, &test, "<=>", key, rows->keys.items[i]));
        TN_TRY(tn_exprs_add_conjuncts(p, &(*outer)->conditions, test));
    }
    return bag->has_group ? tn_exprs_add(p, &(*outer)->conditions, bag->has_group) : TN_OK;
}

/* With `has_tuple`, this is an outer join, and that column is null in the rows that it adds. */
static tn_status join_tuples(tn_pig_binder *b, const tn_pig_bag *bag, tn_pig_table *table,
                             tn_definitions *replaced, tn_pig_fields *fields,
                             const tn_expr **has_tuple) {
    tn_pig_member *member = bag->member;
    const bool replaces = replaced && table->relation == member->group;
    tn_pig_keyed_rows rows = member->own;
    tn_definitions names = {0};
    if (!member->is_taken && (replaces || (replaced && replaced->count)))
        member->is_taken = true;
    else
        TN_TRY(tn_pig_member_read(b, member, &rows));
    TN_TRY(pair(b, &member->inside.columns, &rows.columns, &names));
    TN_TRY(pair(b, &member->inside.keys, &rows.keys, &names));
    TN_TRY(take_steps(b, bag->last, &names, &rows));
    TN_TRY(rename_order(b, &bag->order, &names, &table->order));
    *fields = (tn_pig_fields){0};
    for (size_t i = 0; i < bag->fields.count; i++) {
        tn_pig_value field = bag->fields.items[i];
        TN_TRY(tn_substitute(&b->planner, field.expr, &names, &field.expr));
        TN_TRY(tn_pig_label(b, bag->fields.items[i].expr->type, &field.expr));
        restore_bag(&rows, &field);
        TN_TRY(tn_pig_fields_add(b, fields, field));
    }
    if (replaces) {
        table->relation = rows.relation;
        return pair(b, &member->key_columns, &rows.keys, replaced);
    }
    if (has_tuple) {
        tn_pig_table tuples = {rows.relation, .fields = *fields};
        TN_TRY(tn_pig_table_may_lack(b, &tuples));
        rows.relation = tuples.relation;
        TN_TRY(tn_expr_literal(&b->planner.builder, tn_value_of_boolean(true), has_tuple));
        TN_TRY(tn_pig_compute(b, &rows.relation, &(tn_exprs){has_tuple, 1}));
    }
    return tn_pig_bag_join(b, bag, has_tuple ? TN_JOIN_LEFT : TN_JOIN_INNER, replaced, &rows,
                           &table->relation);
}

/* A null bag gives one row of nulls. */
tn_status tn_pig_bag_flatten(tn_pig_binder *b, const tn_pig_bag *bag, tn_pig_table *table,
                             tn_definitions *replaced, tn_pig_fields *fields) {
    const tn_expr *has_tuple, *test;
    if (!bag->presence)
        return join_tuples(b, bag, table, replaced, fields, NULL);
    TN_TRY(join_tuples(b, bag, table, NULL, fields, &has_tuple));
    TN_TRY(tn_planner_call(&b->planner, &test, "is null", bag->presence));
    TN_TRY(tn_planner_call(&b->planner, &test, "coalesce", has_tuple, test));
    return tn_relation_filter(&b->planner, &table->relation, test);
}

tn_status tn_pig_bag_spread(tn_pig_binder *b, const tn_pig_bag *bag, const tn_expr *when,
                            tn_pig_table *table, const tn_expr **list) {
    tn_planner *p = &b->planner;
    tn_pig_fields fields;
    const tn_expr *has_tuple, *tuple, *empty;
    TN_TRY(join_tuples(b, bag, table, NULL, &fields, &has_tuple));
    TN_TRY(tn_exprs_add_conjuncts(p, &table->relation->conditions, when));
    TN_TRY(tn_pig_tuple_of(b, &fields, &tuple));
    TN_TRY(tn_pig_list_of(b, (tn_exprs){&tuple, 1}, tuple->type, list));
    TN_TRY(tn_pig_list_of(b, (tn_exprs){0}, tuple->type, &empty));
    TN_TRY(tn_planner_call(p, list, "case", has_tuple, *list, empty));
    return if_present(b, bag, empty->type, list);
}
