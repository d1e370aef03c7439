/* Binds a script's operators to relations.
 *
 * A GROUP does not build its bags. Each stays a grouped bag: the rows of the group's input, with
 * the nested operators that have been applied to it. An aggregate of one becomes a state of the
 * group, and FLATTEN a join with those rows. Only a use that needs the value makes it a list.
 *
 * Likewise the order of a table is only noted, and sorted where rows are written, cut or numbered.
 */
#pragma once

#include "pig/functions.h"
#include "pig/schema.h"
#include "pig/syntax.h"

typedef struct tn_pig_bag tn_pig_bag;

/* A field, or the value of an expression. */
typedef struct tn_pig_value {
    const char *name; /* may be NULL */
    const tn_expr *expr;
    const tn_pig_bag *bag; /* in place of `expr` */
    bool is_open;          /* an open tuple, which stands for as many fields as it has */
} tn_pig_value;

typedef struct tn_pig_fields {
    tn_pig_value *items;
    size_t count;
} tn_pig_fields;

typedef struct tn_pig_table {
    tn_relation *relation;
    tn_pig_fields fields;
    tn_sort_keys order;
    bool is_order_promised; /* by ORDER, and not just what Pig's shuffle leaves */
    bool is_random;         /* random numbers were drawn after its bags were grouped */
    size_t dimension_count; /* of the rows of a CUBE: its first fields */
} tn_pig_table;

typedef struct tn_pig_binder {
    tn_planner planner;
    struct tn_pig_bound_node *nodes; /* by number */
    bool is_dry;                     /* it opens no file, and so needs declared schemas */
    bool has_several_outputs, is_located;
    const tn_pig_node *node;                                            /* that is being bound */
    bool can_restart, has_restarted, has_avoided_list, has_chosen_list; /* see long_bags.h */
} tn_pig_binder;

/* What the names in an expression can mean. */
typedef struct tn_pig_scope {
    tn_pig_binder *binder;
    tn_pig_table *table; /* scalars are joined to its rows */
    const tn_pig_fields *fields;
    tn_pig_fields assigned; /* in a nested block: the value of each of these */
    tn_pig_expr *const *assignments;
    const struct tn_pig_scope *outer; /* of a nested operator */
    size_t lambda_depth;
} tn_pig_scope;

#define tn_pig_reject(b, place, ...)                                                               \
    ((b)->is_located = true, tn_pig_refuse((b)->planner.arena->cx, place, __VA_ARGS__))

/* ---- bind_node.c ---- */

TN_MUST_USE tn_status tn_pig_binder_init(tn_pig_binder *b, tn_arena *arena,
                                         const tn_pig_script *script,
                                         const tn_plan_options *options);

/* Call it for each output before any is bound, so that common work is known. */
void tn_pig_count_use(tn_pig_binder *b, const tn_pig_node *node);

/* Each call gives the rows in columns of their own. */
TN_MUST_USE tn_status tn_pig_bind_node(tn_pig_binder *b, const tn_pig_node *node,
                                       tn_pig_table *table);

/* Whether the operator that is being bound should keep bags grouped where lists would be quicker.
 * The answer is the same each time that it is bound. */
bool tn_pig_avoids_lists(tn_pig_binder *b);

/* Gives `status`. A refusal that has no place yet gets this one. */
TN_MUST_USE tn_status tn_pig_locate(tn_pig_binder *b, tn_pig_place place, tn_status status);

/* ---- bind_operators.c, bind_join.c, bind_group.c, bind_foreach.c ---- */

typedef tn_status tn_pig_node_binder(tn_pig_binder *b, const tn_pig_node *node,
                                     tn_pig_table *table);

/* These start from the table of their one input. */
tn_pig_node_binder tn_pig_bind_filter, tn_pig_bind_assert, tn_pig_bind_foreach,
    tn_pig_bind_distinct, tn_pig_bind_order, tn_pig_bind_limit, tn_pig_bind_sample,
    tn_pig_bind_rank, tn_pig_bind_dimensions, tn_pig_bind_stream;

tn_pig_node_binder tn_pig_bind_load, tn_pig_bind_group, tn_pig_bind_join, tn_pig_bind_union;

/* Binds an input of a JOIN or a GROUP, and its keys. */
TN_MUST_USE tn_status tn_pig_bind_keyed(tn_pig_binder *b, const tn_pig_input *input,
                                        tn_pig_table *table, tn_exprs *keys);

/* Casts the keys of each input of the node to their common types. */
TN_MUST_USE tn_status tn_pig_unify_keys(tn_pig_binder *b, const tn_pig_node *node, tn_exprs *keys);

/* Appends the fields that an item of GENERATE makes of a value, unless that is a bag to flatten. */
TN_MUST_USE tn_status tn_pig_generate(tn_pig_binder *b, const tn_pig_expr *item, tn_pig_value value,
                                      tn_pig_fields *fields);

/* The same for the fields of a tuple of the bag, or an entry of the map, that FLATTEN expands. */
TN_MUST_USE tn_status tn_pig_generate_flattened(tn_pig_binder *b, const tn_pig_expr *item,
                                                const char *prefix, tn_pig_fields inner,
                                                tn_pig_fields *fields);

/* The list of tuples that FLATTEN expands for this value, or else NULL. */
TN_MUST_USE tn_status tn_pig_list_to_flatten(tn_pig_binder *b, const tn_pig_expr *item,
                                             const tn_expr *value, const tn_expr **list);

/* ---- fields.c ---- */

TN_MUST_USE tn_status tn_pig_fields_add(tn_pig_binder *b, tn_pig_fields *fields,
                                        tn_pig_value value);

/* Appends them as `prefix::name`. The prefix may be NULL. */
TN_MUST_USE tn_status tn_pig_fields_add_all(tn_pig_binder *b, tn_pig_fields *fields,
                                            const char *prefix, const tn_pig_fields *more);

bool tn_pig_fields_are_open(const tn_pig_fields *fields);

/* Whether the alias is `name`, or ends in `::name`. */
bool tn_pig_is_called(const char *alias, tn_bytes name);

/* The position of the field that a NAME or a POSITION means, or else TN_NO_FIELD. */
TN_MUST_USE tn_status tn_pig_find_field(tn_pig_binder *b, const tn_pig_fields *fields,
                                        const tn_pig_expr *column, size_t *position);

TN_MUST_USE tn_status tn_pig_field_at(tn_pig_binder *b, const tn_pig_fields *fields,
                                      size_t position, tn_pig_value *value);

/* Appends the fields that a NAME, a POSITION or a RANGE means. */
TN_MUST_USE tn_status tn_pig_select(tn_pig_binder *b, const tn_pig_fields *fields,
                                    const tn_pig_expr *columns, tn_pig_fields *selected);

TN_MUST_USE tn_status tn_pig_tuple_of(tn_pig_binder *b, const tn_pig_fields *fields,
                                      const tn_expr **tuple);
TN_MUST_USE tn_status tn_pig_fields_of(tn_pig_binder *b, const tn_expr *tuple,
                                       tn_pig_fields *fields);

/* All the fields as one open tuple. */
TN_MUST_USE tn_status tn_pig_open_tuple_of(tn_pig_binder *b, const tn_pig_fields *fields,
                                           const tn_expr **tuple);

/* Appends the value of each field. Grouped bags become lists. */
TN_MUST_USE tn_status tn_pig_exprs_of(tn_pig_binder *b, const tn_pig_fields *fields,
                                      tn_exprs *exprs);

/* The type that it has, or would have as a list. */
TN_MUST_USE tn_status tn_pig_type_of(tn_pig_binder *b, const tn_pig_value *value, tn_type *type);

/* ---- table.c ---- */

/* Computes each expression that is not yet a column, and replaces it with that column. */
TN_MUST_USE tn_status tn_pig_compute(tn_pig_binder *b, tn_relation **rows, tn_exprs *exprs);

/* Applies tn_pig_compute to the table's fields. With `makes_lists`, grouped bags become lists
 * first. */
TN_MUST_USE tn_status tn_pig_table_settle(tn_pig_binder *b, tn_pig_table *table, bool makes_lists);

TN_MUST_USE tn_status tn_pig_order_add(tn_pig_binder *b, tn_sort_keys *order, const tn_expr *value,
                                       bool is_descending);
TN_MUST_USE tn_status tn_pig_table_sort(tn_pig_binder *b, tn_pig_table *table);

/* Adds a window that ranks the rows of each partition. */
TN_MUST_USE tn_status tn_pig_rank(tn_pig_binder *b, tn_relation **rows, const tn_exprs *partition,
                                  tn_sort_keys order, tn_ranking ranking, const tn_expr **rank);

/* The sorted rows, for a storer or a STREAM; and the table of those that a loader gives. */
TN_MUST_USE tn_status tn_pig_rows_of(tn_pig_binder *b, tn_pig_table *table, tn_pig_rows *rows);
TN_MUST_USE tn_status tn_pig_table_of(tn_pig_binder *b, const tn_pig_rows *rows,
                                      const tn_type *schema, tn_pig_table *table);

/* ---- values.c ---- */

TN_MUST_USE tn_status tn_pig_integer(tn_pig_binder *b, int64_t number, const tn_expr **expr);
TN_MUST_USE tn_status tn_pig_null(tn_pig_binder *b, tn_type type, const tn_expr **expr);

/* Labels a result of SQL's functions, which forget that an integer is an int, with its Pig type. */
TN_MUST_USE tn_status tn_pig_label(tn_pig_binder *b, tn_type type, const tn_expr **expr);

/* Casts it, unless it has that type. */
TN_MUST_USE tn_status tn_pig_convert(tn_pig_binder *b, tn_type type, const tn_expr **expr);

/* Widens `*type`, which starts zeroed, to hold values of `other` too. */
bool tn_pig_widen(tn_type *type, tn_type other);

/* A list of these items, each cast to their common type; or of `item`, if there are none. */
TN_MUST_USE tn_status tn_pig_list_of(tn_pig_binder *b, tn_exprs items, tn_type item,
                                     const tn_expr **list);

/* `*all` AND `test`, either of which may be NULL for true. */
TN_MUST_USE tn_status tn_pig_conjoin(tn_pig_binder *b, const tn_expr **all, const tn_expr *test);

/* ---- bind_expression.c, bind_call.c ---- */

TN_MUST_USE tn_status tn_pig_bind_value(const tn_pig_scope *scope, const tn_pig_expr *syntax,
                                        tn_pig_value *value);

/* The same, with a grouped bag as a list. */
TN_MUST_USE tn_status tn_pig_bind(const tn_pig_scope *scope, const tn_pig_expr *syntax,
                                  const tn_expr **expr);
TN_MUST_USE tn_status tn_pig_bind_condition(const tn_pig_scope *scope, const tn_pig_expr *syntax,
                                            const tn_expr **expr);

/* Appends the values of these items, with each range expanded. */
TN_MUST_USE tn_status tn_pig_bind_items(const tn_pig_scope *scope, tn_pig_exprs items,
                                        tn_pig_fields *values);
TN_MUST_USE tn_status tn_pig_bind_sort_keys(const tn_pig_scope *scope, tn_pig_exprs items,
                                            tn_sort_keys *order);
TN_MUST_USE tn_status tn_pig_bind_call(const tn_pig_scope *scope, const tn_pig_expr *call,
                                       tn_pig_value *value);

/* All but the first. */
static inline tn_pig_exprs tn_pig_rest(const tn_pig_expr *syntax) {
    return (tn_pig_exprs){syntax->arguments.items + 1, syntax->arguments.count - 1};
}

static inline tn_pig_scope tn_pig_scope_of(tn_pig_binder *b, tn_pig_table *table) {
    return (tn_pig_scope){b, table, .fields = &table->fields};
}

static inline tn_pig_scope tn_pig_scope_within(const tn_pig_scope *outer,
                                               const tn_pig_fields *fields) {
    return (tn_pig_scope){outer->binder, outer->table, fields, .outer = outer,
                          .lambda_depth = outer->lambda_depth};
}

/* ---- list_bag.c ---- */

/* Applies a nested operator, or a projection, to a bag that is a list. */
TN_MUST_USE tn_status tn_pig_list_apply(const tn_pig_scope *scope, const tn_pig_expr *syntax,
                                        const tn_expr *list, const tn_expr **result);
