/* The binder's internal interface. The binder turns syntax into relations, and names into
 * columns. */
#pragma once

#include "plan/query/first_query.h"
#include "plan/query/grouping_sets.h"
#include "plan/query/set_operations.h"
#include "plan/query/window.h"
#include "sql/syntax.h"

typedef struct tn_binder {
    tn_planner planner;
    const tn_sql_request *request;
    size_t depth, terms;            /* with views and aliases written out */
    struct tn_shared_query *shared; /* those bound so far whose rows can differ from run to run */
    size_t shared_count;
    struct tn_outer *outer;               /* the nearest query around the one in hand, or NULL */
    struct tn_open_recursion *recursions; /* whose steps are being bound, the innermost first */
    const tn_query_syntax *bound_again;   /* the current subquery, if a later join reads it too */

    /* For HiveQL. */
    struct tn_parsed_view *views;
    struct tn_shared_from *shared_froms;
    struct tn_view_stars *view_stars;       /* while a new view's query is bound */
    size_t transform_count;                 /* that read the query in hand */
    size_t distribution_count;              /* DISTRIBUTE BYs that no TRANSFORM has read yet */
    const tn_select_syntax *printed_select; /* whose columns get headings, not just names */
} tn_binder;

/* Whether DISTRIBUTE BY takes effect here: the rows go to several copies of a program. A spool is
 * cut into splits without regard to keys, so such rows must not be read from one. */
bool tn_obeys_distribution(const tn_binder *b);

/* The binder's own calls may name common aggregates that the dialect hides from users. */
bool tn_binder_has_aggregate(const tn_binder *b, const char *name);

/* Starts an empty plan, in the request's dialect. */
TN_MUST_USE tn_status tn_binder_init(tn_binder *b, tn_arena *arena, const tn_sql_request *request,
                                     const tn_plan_options *options);

#define tn_binder_refuse(b, at, ...)                                                               \
    tn_sql_refuse((b)->planner.arena->cx, (b)->request, at, __VA_ARGS__)

/* Gives `status`. If the planner has a complaint, records it as an error at byte `at`. */
TN_MUST_USE tn_status tn_binder_locate(tn_binder *b, size_t at, tn_status status);

/* Increments `depth`, which the caller must decrement. */
TN_MUST_USE tn_status tn_binder_enter(tn_binder *b, size_t at);

typedef struct tn_table_column {
    const tn_expr *own;    /* NULL until a dataset's column is first used */
    const tn_expr *merged; /* what its bare name means after USING, if not `own` */
    bool is_hidden;        /* from bare names and from `*`, by USING */
    bool is_join_key;      /* of USING, which Hive's `*` has first */
} tn_table_column;

/* One table of FROM. */
typedef struct tn_table {
    const char *alias; /* may be NULL */
    const tn_schema *names;
    tn_table_column *columns; /* as many as have been asked for */
    size_t column_count;
    const tn_relation *scan; /* NULL unless `names` is a dataset's, and may still grow */
    const tn_expr *origin;

    /* Set for a subquery whose star expanded this dataset's columns before all of them were
     * known. */
    tn_dataset *starred;
    size_t starred_count;
} tn_table;

typedef struct tn_table_range {
    size_t first, end;
} tn_table_range;

/* The UNNEST relations of one clause; see bind_unnest.c. */
typedef struct tn_unnests {
    tn_relation **levels;
    size_t count;
} tn_unnests;

/* One SELECT, while it is bound. */
typedef struct tn_scope {
    tn_binder *binder;
    const tn_select_syntax *select;
    tn_table *tables;
    size_t table_count;
    unsigned *item_traits;
    tn_relation *rows;  /* so far: each clause builds on them */
    tn_relation *group; /* among them, once they are grouped */
    tn_grouping_sets sets;
    struct tn_bound_aggregate *aggregates;
    size_t aggregate_count;
    struct tn_bound_subquery *subqueries;
    size_t subquery_count;
    tn_windows windows;
    tn_unnests unnests, key_unnests;
    const tn_syntax *unnested_struct; /* the call, in the item that is being bound */
    size_t struct_depth;              /* to which that is taken apart */
    struct tn_volatile_call *volatile_calls;
    size_t volatile_count;
} tn_scope;

/* Flags for what an expression contains, or may contain. */
enum { TN_AGGREGATES = 1, TN_WINDOWS = 2, TN_SUBQUERIES = 4 };

enum { TN_UNNESTS = 16 }; /* only what a place allows */

/* Where an expression stands. */
typedef struct tn_place {
    tn_scope *scope;
    const char *clause; /* for messages */
    unsigned allows;
    size_t first_table;                    /* that it can see */
    size_t item_count;                     /* whose aliases it can use */
    bool is_grouped;                       /* it is about groups, not rows */
    const struct tn_lambda_scope *lambdas; /* the innermost around it, or NULL */
} tn_place;

/* ---- bind_lambda.c ---- */

TN_MUST_USE tn_status tn_bind_lambda_call(const tn_place *place, const tn_syntax *call,
                                          const tn_expr **expr);

/* Gives NULL if no lambda around the place has a parameter of that name. */
TN_MUST_USE tn_status tn_bind_lambda_parameter(const tn_place *place, const tn_syntax *name,
                                               const tn_expr **expr);

/* ---- scope.c ---- */

/* Whether `name`, which may be NULL, is the one that was typed. */
bool tn_is_called(const char *name, const char *typed);

/* Makes every column of the scope's tables known. For JSON this costs a pass over the data. */
TN_MUST_USE tn_status tn_scope_learn_columns(const tn_scope *scope);

TN_MUST_USE tn_status tn_table_column_at(tn_binder *b, tn_table *table, size_t number,
                                         tn_table_column **column);

/* Adds a result as a table. Its first columns get the `new_names`. */
TN_MUST_USE tn_status tn_scope_add_result(tn_scope *scope, const char *alias,
                                          const tn_name_list *new_names, tn_result *result);

/* Finds a bare name among some tables, or refuses it. */
TN_MUST_USE tn_status tn_scope_require(tn_scope *scope, tn_table_range tables, tn_name_syntax name,
                                       tn_table_column **column);

/* Refuses an alias that none of these tables has. */
TN_MUST_USE tn_status tn_scope_refuse_table(const tn_scope *scope, tn_table_range tables,
                                            tn_name_syntax name);

/* The item that has this name as its alias, or TN_NO_COLUMN. */
size_t tn_find_alias(const tn_place *place, const tn_syntax *name);

/* Whether a table that the place can see is known to have the column that a name starts with. */
bool tn_names_a_column(const tn_place *place, const tn_syntax *name);

/* If the name is just a known column, that column's name as its table declares it. Otherwise
 * NULL. */
const char *tn_declared_column_name(const tn_place *place, const tn_syntax *name);

/* Gives the value of a name that is not an alias, as it is before any grouping. */
TN_MUST_USE tn_status tn_bind_column(const tn_place *place, const tn_syntax *name,
                                     const tn_expr **expr);

/* ---- bind_star.c ---- */

/* A column of a SELECT's result: `syntax`, or else a `column` that a star brought. */
typedef struct tn_result_item {
    const char *name;
    const char *table; /* from which a star took it; may be NULL */
    size_t number;     /* among the items as written */
    size_t at;
    const tn_syntax *syntax;
    const tn_expr *column;
} tn_result_item;

typedef struct tn_items {
    tn_result_item *items;
    size_t count;
} tn_items;

TN_MUST_USE tn_status tn_list_items(tn_scope *scope, tn_items *items);

/* These add the columns of one item, of a star, and one column. The first two keep the position and
 * the number that they are given. */
TN_MUST_USE tn_status tn_list_item(tn_scope *scope, const tn_item_syntax *written, size_t number,
                                   tn_items *items);
TN_MUST_USE tn_status tn_expand_star(tn_scope *scope, const tn_syntax *star, tn_result_item item,
                                     tn_items *items);
TN_MUST_USE tn_status tn_items_add(tn_binder *b, tn_items *items, tn_result_item item);

/* Tests a column's name with a function such as like. */
TN_MUST_USE tn_status tn_name_matches(tn_scope *scope, const char *function, const char *name,
                                      const tn_syntax *pattern, bool *matches);

/* ---- bind_columns.c ---- */

/* Adds the item once for each column that a COLUMNS in it picks, or else as it is. */
TN_MUST_USE tn_status tn_expand_columns(tn_scope *scope, tn_result_item item, const char *alias,
                                        tn_items *items);

/* Replaces a condition, which may be NULL, with the AND of those copies. */
TN_MUST_USE tn_status tn_expand_condition(tn_scope *scope, const tn_syntax **condition);

TN_MUST_USE tn_status tn_item_as_syntax(tn_binder *b, const tn_result_item *item,
                                        tn_syntax **syntax);

/* ---- bind_pivot.c, bind_summary.c ---- */

TN_MUST_USE tn_status tn_bind_pivot(tn_binder *b, const tn_from_syntax *from, tn_result *result);
TN_MUST_USE tn_status tn_bind_unpivot(tn_binder *b, const tn_from_syntax *from, tn_result *result);
TN_MUST_USE tn_status tn_bind_summary(tn_binder *b, const tn_from_syntax *from, tn_result *result);

typedef struct tn_sql_first_query tn_sql_first_query;
typedef tn_status tn_first_binder(tn_binder *b, const tn_sql_first_query *query, tn_result *result);

/* A first query about a table. `bind` is given a binder of its own, which sees no outer query. */
struct tn_sql_first_query {
    tn_first_query base;
    const tn_binder *asker;
    const tn_from_syntax *from;
    tn_first_binder *bind;
};

tn_sql_first_query tn_sql_first_query_of(const tn_binder *b, const void *identity,
                                         const tn_from_syntax *from, tn_first_binder *bind);

/* ---- bind_unnest.c ---- */

TN_MUST_USE tn_status tn_bind_unnest(const tn_place *place, const tn_syntax *call,
                                     const tn_expr **expr);

/* Adds an item that has just been bound. A struct that it unnested gives a column for each field.
 */
TN_MUST_USE tn_status tn_result_add_item(tn_scope *scope, const tn_result_item *item,
                                         const tn_expr *value, tn_result *result);

TN_MUST_USE tn_status tn_place_unnests(tn_scope *scope, const tn_unnests *unnests,
                                       tn_relation **rows);

/* Adds the function's table to the scope. Unless `*rows` is NULL, it runs for each of those, and
 * sees the tables from `first_table` on. */
TN_MUST_USE tn_status tn_bind_table_function(tn_scope *scope, const tn_from_syntax *from,
                                             size_t first_table, bool is_outer, tn_relation **rows);

/* ---- bind_expression.c ---- */

/* Which of TN_AGGREGATES, TN_WINDOWS and TN_SUBQUERIES it has. NULL has none. */
unsigned tn_traits_of(const tn_place *place, const tn_syntax *syntax);

TN_MUST_USE tn_status tn_bind(const tn_place *place, const tn_syntax *syntax, const tn_expr **expr);
TN_MUST_USE tn_status tn_bind_all(const tn_place *place, const tn_syntax_list *list,
                                  tn_exprs *exprs);
TN_MUST_USE tn_status tn_bind_condition(const tn_place *place, const tn_syntax *syntax,
                                        const tn_expr **expr);

/* Refuses a column that is used above a group but is not among its keys. */
TN_MUST_USE tn_status tn_refuse_ungrouped(tn_binder *b, size_t at, const char *name);

/* ---- bind_grouping.c ---- */

bool tn_is_grouping_call(const tn_syntax *syntax);
TN_MUST_USE tn_status tn_bind_grouping(const tn_place *place, const tn_syntax *call,
                                       const tn_expr **expr);

/* ---- bind_aggregate.c, bind_window.c ---- */

TN_MUST_USE tn_status tn_bind_aggregate(const tn_place *place, const tn_syntax *call,
                                        const tn_expr **expr);

/* Binds the arguments at `inside`, and adds the aggregate's states to the group of `scope`. */
TN_MUST_USE tn_status tn_bind_aggregate_into(tn_scope *scope, const tn_place *inside,
                                             const tn_syntax *call, const tn_expr **expr);

/* Whether the call has OVER, or a clause that only a window function takes. */
bool tn_is_window_call(const tn_binder *b, const tn_syntax *call);
bool tn_is_window_function(const char *name);
unsigned tn_traits_of_window(const tn_place *place, const tn_window_syntax *window);
TN_MUST_USE tn_status tn_bind_window(const tn_place *place, const tn_syntax *call,
                                     const tn_expr **expr);

/* The ORDER BY inside a call. */
TN_MUST_USE tn_status tn_bind_sort_keys(const tn_place *place, const tn_syntax *call,
                                        tn_sort_keys *keys);

/* ---- bind_outer.c ---- */

/* The outer scope of a subquery: the clause that contains it, or the tables to the left of a
 * lateral one. */
typedef struct tn_outer {
    struct tn_outer *next;
    const tn_place *place;
    size_t at;   /* a view or a part of WITH that is written before this cannot see it */
    size_t uses; /* of its names, so far */
} tn_outer;

/* A count that grows whenever the query being bound uses an outer column or a working table. */
size_t tn_count_outer_uses(const tn_binder *b);

tn_outer *tn_outer_seen_by(const tn_binder *b, const tn_query_syntax *query);

/* The nearest outer scope that has the name. NULL if none has it, or if the place itself does. */
tn_outer *tn_outer_with_name(const tn_place *place, const tn_syntax *name);

/* An aggregate of outer columns alone belongs to the nearest of their queries. Otherwise NULL. */
tn_outer *tn_outer_with_aggregate(const tn_place *place, const tn_syntax *call);

TN_MUST_USE tn_status tn_bind_outside(tn_outer *outer, const tn_syntax *syntax,
                                      const tn_expr **expr);

/* ---- bind_subquery.c ---- */

/* The rows to which a subquery in this place is joined. */
tn_relation **tn_rows_at(const tn_place *place);

typedef struct tn_subquery {
    tn_result result;
    bool is_correlated;
} tn_subquery;

/* Binds the query of an expression. Unless `width` is 0, it must have so many columns, or be one
 * struct of so many fields.
 */
TN_MUST_USE tn_status tn_bind_inner_query(const tn_place *place, const tn_syntax *syntax,
                                          size_t width, tn_subquery *subquery);

/* The value of any expression that has a query, from joins that it adds to the rows. */
TN_MUST_USE tn_status tn_bind_subquery(const tn_place *place, const tn_syntax *syntax,
                                       const tn_expr **expr);

/* Whether each subquery in it has been joined beneath the group, so that it may be a key. */
bool tn_subqueries_precede_group(const tn_place *place, const tn_syntax *syntax);

/* ---- bind_scalar.c ---- */

TN_MUST_USE tn_status tn_bind_scalar_subquery(const tn_place *place, const tn_syntax *syntax,
                                              const tn_expr **expr);
TN_MUST_USE tn_status tn_bind_array_subquery(const tn_place *place, const tn_syntax *syntax,
                                             const tn_expr **expr);

/* Adds a column to a result, and gives a name for it. */
TN_MUST_USE tn_status tn_add_named_value(tn_planner *p, tn_result *result, const tn_expr *value,
                                         size_t at, tn_syntax **name);

/* Replaces a result with the one row of these aggregates of its columns. */
TN_MUST_USE tn_status tn_bind_over_result(tn_binder *b, tn_result *result,
                                          const tn_syntax *const *calls, size_t count);

/* ---- bind_quantified.c ---- */

/* Whether it is EXISTS, IN or another ANY that asks a join for a matching row. */
bool tn_is_membership_test(const tn_syntax *syntax);

/* Binds a membership test. Without `seeks_nulls`, it gives false instead of NULL. */
TN_MUST_USE tn_status tn_bind_membership(const tn_place *place, const tn_syntax *syntax,
                                         bool seeks_nulls, const tn_expr **expr);
TN_MUST_USE tn_status tn_keep_by_membership(const tn_place *place, const tn_syntax *syntax,
                                            bool is_negated);

/* For an ANY that is not a membership test. */
TN_MUST_USE tn_status tn_bind_by_extremes(const tn_place *place, const tn_syntax *syntax,
                                          const tn_expr **expr);

/* ---- bind_limit_subquery.c ---- */

bool tn_limit_has_subquery(tn_binder *b, const tn_query_syntax *query);
TN_MUST_USE tn_status tn_bind_limit_by_subquery(tn_binder *b, const tn_query_syntax *query,
                                                tn_relation **rows);

/* ---- bind_recursive.c ---- */

typedef struct tn_open_recursion {
    struct tn_open_recursion *next;
    const tn_query_syntax *working_table;
    tn_relation *relation;
    const tn_schema *names;
    size_t uses; /* of the working table, so far */
} tn_open_recursion;

TN_MUST_USE tn_status tn_bind_recursive_query(tn_binder *b, const tn_query_syntax *query,
                                              tn_result *result);
TN_MUST_USE tn_status tn_bind_working_table(tn_binder *b, const tn_query_syntax *table,
                                            tn_result *result);

/* ---- bind_row.c ---- */

bool tn_is_row(const tn_syntax *syntax);
TN_MUST_USE tn_status tn_bind_row(const tn_place *place, const tn_syntax *row,
                                  const tn_expr **expr);
TN_MUST_USE tn_status tn_struct_as_row(tn_planner *p, const tn_expr *value, tn_exprs *fields);

/* Whether it is a comparison, IN or BETWEEN, with a row on one side. */
bool tn_compares_rows(const tn_syntax *call);
TN_MUST_USE tn_status tn_bind_row_comparison(const tn_place *place, const tn_syntax *call,
                                             const tn_expr **expr);
TN_MUST_USE tn_status tn_compare_rows(tn_planner *p, const char *comparison, const tn_exprs *x,
                                      const tn_exprs *y, const tn_expr **test);

/* ---- bind_filter.c ---- */

/* Filters the scope's rows by a clause, which may be NULL. */
TN_MUST_USE tn_status tn_bind_filter(const tn_place *place, const tn_syntax *clause);

/* Binds the ON clause of a join, which sees the tables from `first_table` on. Other relations may
 * be put above it. */
TN_MUST_USE tn_status tn_bind_on(tn_scope *scope, size_t first_table, const tn_syntax *on,
                                 tn_relation **join);

/* ---- bind_from.c, early_pruning.c ---- */

/* A clause that the rows of a table will have to pass. */
typedef struct tn_guard {
    const struct tn_guard *next;
    const tn_syntax *clause;
    /* Or else a join on the way from the clause down to the table, and the side taken. */
    const tn_from_syntax *join;
    size_t side;
    const tn_from_syntax *subquery; /* or one that passes its rows on as they are */
} tn_guard;

/* Sets the scope's tables and rows. `outside` guards the SELECT's result, and may be NULL. */
TN_MUST_USE tn_status tn_bind_from(tn_scope *scope, const tn_guard *outside);

/* Whether a clause outside this subquery could be moved into its WHERE. */
bool tn_passes_rows_on(const tn_binder *b, const tn_from_syntax *subquery);

/* Prunes a scan's partitions before its headers are read, so that those files are never opened. */
TN_MUST_USE tn_status tn_prune_early(tn_binder *b, const tn_relation *scan, const tn_guard *guards);

/* ---- bind_select.c, bind_query.c ---- */

/* Binds all that follows FROM, given the scope's tables and rows. */
TN_MUST_USE tn_status tn_bind_select(tn_scope *scope, const tn_order_list *order,
                                     tn_result *result);

/* A constant that is 0 or more. Leaves `*count` as it is for a missing clause, and for NULL. */
TN_MUST_USE tn_status tn_bind_count(tn_binder *b, const char *clause, const tn_syntax *syntax,
                                    uint64_t *count);

/* Leaves `*result` as it is unless all the rows are constant. */
TN_MUST_USE tn_status tn_bind_values(tn_binder *b, const tn_query_syntax *query, tn_result *result);

TN_MUST_USE tn_status tn_bind_query(tn_binder *b, const tn_query_syntax *query, tn_result *result);
