/* The logical plan of a query: a tree of relations.
 *
 * Columns are numbered once for the whole query, and an expression names them by those numbers. So
 * a relation has no list of its columns, and a rewrite can move a filter or reorder joins without
 * touching any expression. Which columns travel, and where in a batch, is settled by lowering. */
#pragma once

#include "ops/expr.h"
#include "ops/grouping.h"
#include "ops/series.h"
#include "ops/window.h"
#include "plan/physical/hash_join.h"
#include "plan/plan.h"

typedef struct tn_relation tn_relation;
typedef struct tn_shared tn_shared;

typedef struct tn_exprs {
    const tn_expr **items;
    size_t count;
} tn_exprs;

/* A column that a relation makes, and its value in terms of the relation's input. */
typedef struct tn_definition {
    const tn_expr *column, *value;
} tn_definition;

typedef struct tn_definitions {
    tn_definition *items;
    size_t count;
} tn_definitions;

/* A group's state for one part of an aggregate. */
typedef struct tn_planned_state {
    const tn_expr *column, *value;
    const char *name; /* for --explain; NULL if no aggregate asked for it */
    tn_aggregate_function function;
    bool ignores_repeats;
    bool is_distinct; /* `value` is in terms of the group's `distinct` columns */
} tn_planned_state;

typedef struct tn_sort_key {
    const tn_expr *value;
    bool descending, nulls_first;
} tn_sort_key;

typedef struct tn_sort_keys {
    tn_sort_key *items;
    size_t count;
} tn_sort_keys;

/* A window function. The columns of `def` number its own arguments, from 1. Those are a stretch of
 * its window's. */
typedef struct tn_planned_call {
    const tn_expr *column;
    tn_window_call_def def;
    size_t first_argument, argument_count;
} tn_planned_call;

/* One side of a join's key, for a front end that chooses how the parts are compared. */
typedef struct tn_join_key {
    tn_exprs values;
    tn_key_part *parts;
} tn_join_key;

/* GROUP, UNION, REPEAT, RECURSION and TRANSFORM give only the columns that they make. The others
 * add to their inputs'. */
typedef enum tn_relation_kind {
    TN_RELATION_SCAN,
    TN_RELATION_CONSTANT, /* a row for each of its `arms`, which are literals */
    TN_RELATION_COMPUTE,
    TN_RELATION_FILTER,
    TN_RELATION_JOIN,
    TN_RELATION_GROUP,
    TN_RELATION_ORDER,
    TN_RELATION_LIMIT,
    TN_RELATION_UNION,  /* each input's rows, as the arm of the same number */
    TN_RELATION_REPEAT, /* its one input's rows, once as each arm */
    TN_RELATION_SERIES, /* a leaf; see unnest.h */
    TN_RELATION_UNNEST, /* each of its `computed` columns has the items of a list; see unnest.h */
    TN_RELATION_RECURSION, /* see recursion.h; so for the next */
    TN_RELATION_WORKING_TABLE,
    TN_RELATION_SHARED,    /* one use of a subquery; see shared.h. Only the first has it as input */
    TN_RELATION_TRANSFORM, /* see transform.h */
    TN_RELATION_LOWERED,   /* stands for rows of its input that lowering has made already */
} tn_relation_kind;

typedef enum tn_join_hint { TN_HINT_NONE, TN_HINT_BROADCAST, TN_HINT_STREAM } tn_join_hint;

/* Set by estimate.h, once predicates have been pushed down. */
typedef struct tn_estimate {
    double rows, row_bytes;
    bool is_unbounded; /* the rows come from a pipe, so `rows` is just some large number */
    bool is_set;
} tn_estimate;

struct tn_relation {
    tn_relation_kind kind;
    tn_join_hint hint;
    tn_relation **inputs;
    size_t input_count;
    const char *name; /* of the table that it stands for, or NULL */
    tn_estimate estimate;

    tn_dataset *dataset;     /* SCAN */
    tn_definitions computed; /* COMPUTE */
    tn_exprs conditions; /* FILTER and JOIN: all must hold. SCAN: rows that fail may be skipped */

    tn_join_kind join;
    bool is_for_subquery; /* decorrelation made or changed it, so it may well match nothing */
    bool is_distinct;     /* of a RECURSION */
    bool keeps_order; /* the chain that ends in this join follows its first input, on one thread */
    bool is_one_to_one; /* a full join, which fails at a key that matches and is repeated */
    bool is_sampled;    /* a COMPUTE that draws random numbers, which differ for each use of it */
    bool takes_closest; /* a fuzzy join, in which a left row gets only its closest matches */
    /* In place of equalities among the conditions. If only the right side has one, the left is a
     * join, whose rows go on with the key of the sides that they have. */
    tn_join_key keys[2];
    /* Columns of each side, in pairs. A filter above drops the rows in which all are identical. */
    tn_exprs counterparts[2];
    const tn_asof *asof;           /* of a mark join, or NULL; see join_ranges.h */
    const tn_expr *tie_breaker;    /* a column of its right side, or NULL */
    struct tn_join_checks *checks; /* of the chain that ends in this join; may be NULL */
    struct {
        const void *identity; /* set if the user wrote this join; the same in each copy of it */
        const char *obstacle; /* why --audit cannot count it, or NULL */
    } written;

    struct {
        tn_definitions keys, distinct;
        const tn_expr *frequency; /* the rows that had each of the `distinct` values; or NULL */
        tn_planned_state *states;
        size_t state_count;
        bool is_exact;          /* it merges only rows whose keys nothing could tell apart */
        bool is_partial;        /* a pre-aggregation, whose rows are aggregated again */
        bool groups_faults;     /* a fault in a key makes a group, for a later operator to raise */
        bool is_distinct_phase; /* it drops the repeats of DISTINCT arguments for the next group */
    } group;

    struct {
        tn_exprs partition;
        tn_sort_keys keys;
        tn_planned_call *calls; /* with any, it is a window; see window.h */
        size_t call_count;
        tn_exprs arguments;
        uint64_t top_n; /* as in tn_order_def */
        tn_ranking top_n_by;
    } order;

    uint64_t offset, limit;
    tn_series series;

    struct {
        const tn_expr *position; /* may be NULL */
        bool is_outer;
    } unnest;

    const tn_relation *recursion; /* of a WORKING_TABLE */
    const struct tn_transform_def *transform;
    const struct tn_flow *flow; /* of a LOWERED */

    tn_shared *shared;
    const tn_relation *first_use;

    tn_exprs columns, *arms; /* each arm has a value for each column */
    size_t arm_count;
};

typedef struct tn_planned_column {
    const tn_expr *expr;
    const tn_relation *maker;
    tn_scan_column projected;                      /* if a scan makes it */
    const struct tn_column_statistics *statistics; /* likewise; may be NULL */
    bool may_fault, is_origin, is_plain_text;
    bool is_verdict; /* of a test that has dropped rows already, and can now only raise a fault */
    bool is_spooled; /* it is read back from a spool */
    bool is_held;    /* a join's table holds it, so it should not travel in a span too */
} tn_planned_column;

/* As with tn_builder, a call may return TN_INVALID with only the builder's complaint set, and no
 * failure recorded. */
typedef struct tn_planner {
    tn_arena *arena;
    tn_builder builder;
    tn_plan *plan;
    struct tn_lowered_joins *joins;
    tn_planned_column *columns;
    size_t column_count, relation_count;
    tn_shared *shared;    /* the latest of a list */
    bool optimizes;       /* it may use the rewrites that only save time */
    struct tn_loop *loop; /* while the step of a recursion is lowered */
    struct tn_lowered_relation *lowered;
    size_t lowered_count;
} tn_planner;

TN_MUST_USE tn_status tn_exprs_add(tn_planner *p, tn_exprs *exprs, const tn_expr *expr);
bool tn_exprs_have(const tn_exprs *exprs, const tn_expr *expr);
bool tn_exprs_equal(const tn_exprs *a, const tn_exprs *b);
bool tn_sort_keys_equal(const tn_sort_keys *a, const tn_sort_keys *b);

TN_MUST_USE tn_status tn_definitions_add(tn_planner *p, tn_definitions *definitions,
                                         const tn_expr *column, const tn_expr *value);

/* The column that has this value, or NULL. */
const tn_expr *tn_definitions_find(const tn_definitions *definitions, const tn_expr *value);

/* The value of this column, or NULL. */
const tn_expr *tn_definitions_value(const tn_definitions *definitions, const tn_expr *column);

/* Whether it is a function of these values alone. */
bool tn_is_made_of(const tn_planner *p, const tn_expr *expr, const tn_exprs *values);

/* How to sort by a key that is this column of a batch. */
TN_MUST_USE tn_status tn_order_part_for(tn_planner *p, const tn_sort_key *key, size_t column,
                                        tn_order_part *part);

/* Adds the sides of an AND one by one, and nothing for TRUE. */
TN_MUST_USE tn_status tn_exprs_add_conjuncts(tn_planner *p, tn_exprs *exprs, const tn_expr *test);

/* The OR, and the AND, of one condition or more. */
TN_MUST_USE tn_status tn_exprs_any(tn_planner *p, const tn_exprs *tests, const tn_expr **any);
TN_MUST_USE tn_status tn_exprs_all(tn_planner *p, const tn_exprs *tests, const tn_expr **all);

/* `tn_planner_call(p, &result, "+", a, b)` */
#define tn_planner_call(p, result, name, ...)                                                      \
    tn_expr_call(&(p)->builder, name, (const tn_expr *const[]){__VA_ARGS__},                       \
                 TN_COUNT(((const tn_expr *const[]){__VA_ARGS__})), result)

/* A VARCHAR literal. Fails if `text` is NULL, as it is when formatting it has failed. */
TN_MUST_USE tn_status tn_planner_text(tn_planner *p, const char *text, const tn_expr **literal);

/* A BIGINT literal. */
TN_MUST_USE tn_status tn_planner_integer(tn_planner *p, uint64_t number, const tn_expr **literal);

/* An expression's name, or else its SQL text, truncated. NULL on failure. */
TN_MUST_USE const char *tn_planner_describe(tn_planner *p, const tn_expr *expr);

/* Whether a call in it, or one behind its columns, may give a fault. */
bool tn_may_fault(const tn_planner *p, const tn_expr *expr);

/* Whether its values can only be TN_TEXT or NULL, and never the JSON kinds. */
bool tn_is_plain_text(const tn_planner *p, const tn_expr *expr);

/* Whether equal values of the expression also have the same bytes, ignoring surrounding spaces. The
 * run checks that. */
bool tn_groups_as_typed(const tn_planner *p, const tn_expr *expr);

/* Evaluates an expression with all its columns NULL. */
TN_MUST_USE tn_status tn_value_without_row(tn_planner *p, const tn_expr *expr, tn_value *value);

/* Puts each definition's value in the place of its column. */
TN_MUST_USE tn_status tn_substitute(tn_planner *p, const tn_expr *from,
                                    const tn_definitions *definitions, const tn_expr **expr);

/* Makes a column that `maker` produces. The planner assigns its number. */
TN_MUST_USE tn_status tn_column_new(tn_planner *p, const tn_relation *maker, tn_column_ref ref,
                                    const tn_expr **column);

/* The same for one whose rows come from any of these values. */
TN_MUST_USE tn_status tn_column_like(tn_planner *p, const tn_relation *maker, tn_column_ref ref,
                                     const tn_exprs *values, const tn_expr **column);

/* For a text that is made from the rows of one input, a column of that input which has an origin.
 * Otherwise NULL. */
const tn_expr *tn_text_source(const tn_expr *value);

/* A column that holds `value`. Without a name, it is shown as that expression. With an `origin`,
 * which may be NULL, that column records where in its source the value came from. */
TN_MUST_USE tn_status tn_column_for(tn_planner *p, const tn_relation *maker, const tn_expr *value,
                                    const char *name, const tn_expr *origin,
                                    const tn_expr **column);

/* Adds a column to the scan's projection, and gives a reference to it. A column of the file carries
 * the scan's origin. */
TN_MUST_USE tn_status tn_scan_project(tn_planner *p, const tn_relation *scan,
                                      tn_scan_column projected, const tn_expr *origin,
                                      const tn_expr **column);

/* Puts a new relation in the place of `*relation`, which becomes its input unless it is NULL. */
TN_MUST_USE tn_status tn_relation_wrap(tn_planner *p, tn_relation_kind kind,
                                       tn_relation **relation);
TN_MUST_USE tn_status tn_relation_filter(tn_planner *p, tn_relation **relation,
                                         const tn_expr *test);
TN_MUST_USE tn_status tn_relation_join(tn_planner *p, tn_relation **left, tn_join_kind kind,
                                       tn_relation *right);

/* Adds a column to a COMPUTE relation. `name` may be NULL. */
TN_MUST_USE tn_status tn_compute_add(tn_planner *p, tn_relation *compute, const tn_expr *value,
                                     const char *name, const tn_expr **column);

/* Adds a column to a relation that has `arms`, with one of `values` for each arm. */
TN_MUST_USE tn_status tn_arms_add_column(tn_planner *p, tn_relation *relation, tn_column_ref ref,
                                         const tn_exprs *values, const tn_expr **column);

/* Gives a CONSTANT relation one more column, with a row for each of these literals of one type. */
TN_MUST_USE tn_status tn_constant_add_column(tn_planner *p, tn_relation *constant, const char *name,
                                             const tn_exprs *values, const tn_expr **column);

/* Adds a key to a group, or finds it there. Its column has the origin of `value`, if any. */
TN_MUST_USE tn_status tn_group_add_key(tn_planner *p, tn_relation *group, const tn_expr *value,
                                       const tn_expr **column);

/* The same for a state, whose `column` is made here. */
TN_MUST_USE tn_status tn_group_add_state(tn_planner *p, tn_relation *group, tn_planned_state state,
                                         const tn_expr **column);

/* Visits each expression that the relation itself evaluates, and may replace it. */
typedef tn_status tn_expr_visitor(void *state, const tn_expr **expr);
TN_MUST_USE tn_status tn_relation_each_expr(tn_relation *relation, tn_expr_visitor *visit,
                                            void *state);

bool tn_relation_contains(const tn_relation *tree, const tn_relation *sought);

/* Whether the column is made by this relation or beneath it. */
bool tn_relation_makes(const tn_planner *p, const tn_relation *relation, size_t column);

/* Whether tn_relation_makes holds for all of the expression's columns, and for any of them. */
bool tn_relation_covers(const tn_planner *p, const tn_relation *relation, const tn_expr *expr);
bool tn_relation_touches(const tn_planner *p, const tn_relation *relation, const tn_expr *expr);

/* Whether the expression uses columns of the relation, and no others. */
static inline bool tn_relation_supplies(const tn_planner *p, const tn_relation *relation,
                                        const tn_expr *expr) {
    return tn_relation_touches(p, relation, expr) && tn_relation_covers(p, relation, expr);
}

/* For lowering: the estimated bytes of its rows, or TN_UNKNOWN_SIZE. */
uint64_t tn_relation_estimate(const tn_relation *relation);

/* Whether a row of the join can lack its left (0) or right (1) side. */
static inline bool tn_join_may_lack(tn_join_kind kind, size_t side) {
    return kind == TN_JOIN_FULL ||
           (side ? kind == TN_JOIN_LEFT || kind == TN_JOIN_MARK : kind == TN_JOIN_RIGHT);
}

static inline bool tn_join_keeps_unmatched(tn_join_kind kind, size_t side) {
    return tn_join_may_lack(kind, !side) || (kind == TN_JOIN_ANTI && !side);
}

/* One equality of a join's key: the left input's side, then the right's. */
typedef struct tn_equality {
    const tn_expr *sides[2];
    tn_key_part parts[2];
} tn_equality;

bool tn_equality_between(const tn_planner *p, const tn_relation *left, const tn_relation *right,
                         const tn_expr *test, tn_equality *equality);
