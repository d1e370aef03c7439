/* Expressions: typed trees that never change once built, and so may share their parts. Every
 * operator is a call of a row in the table of functions, and every conversion is a call too.
 *
 * Evaluation itself never fails on a value. A value that cannot be computed becomes a TN_FAULT,
 * which passes through calls, shuffles and aggregates as NULL would, and is raised by the filter,
 * key, sort or writer that uses it. So any part of a tree may be computed early, on rows that are
 * dropped later. */
#pragma once

#include "data/key.h"
#include "format/dataset.h"

typedef enum tn_expr_kind { TN_EXPR_COLUMN, TN_EXPR_LITERAL, TN_EXPR_CALL } tn_expr_kind;

typedef struct tn_expr {
    tn_expr_kind kind;
    tn_type type; /* TN_NULL for the literal NULL */
    tn_text_traits traits;
    bool has_own_faults; /* of a call: it can fault, though its function usually cannot */
    bool passes_values;  /* of a call: its text is that of an argument, with its reading */
    bool owns_profile;   /* or else, if it is untyped, the call applies a profile of its own */
    bool can_fault;      /* by a call in this tree; its columns may hold faults besides */
    bool is_volatile;    /* a call in this tree, such as random(), differs each time that it runs */

    size_t column;
    const char *name;             /* of the column, or of the one that a conversion reads */
    const tn_dataset *dataset;    /* that it came from; may be NULL */
    const struct tn_expr *origin; /* of a column; may be NULL */

    tn_value literal;

    const struct tn_function *function;
    const struct tn_expr *const *arguments;
    size_t count;
    bool has_origin; /* its last argument is the line that a fault will name */
    void *prepared;  /* what the function made of its constant arguments */
    size_t absorbed; /* the last arguments, which `prepared` stands for */

    uint64_t hash;
    size_t depth, size;
} tn_expr;

typedef struct tn_field_watch tn_field_watch;

/* A call that is given one returns TN_INVALID with the reason in `complaint` and nothing recorded,
 * so that the caller can say where in the query it is. Trees live as long as `arena`. */
typedef struct tn_builder {
    tn_arena *arena;
    tn_profiler *profiler;           /* NULL if computed text is read as typed */
    struct tn_profiled_call **calls; /* a hash table of those that own a profile */
    tn_shown complaint;
    tn_field_watch *fields; /* the nested ones that its trees ask for by name */
    const char *temp_folder;
    struct tn_value_store *values; /* of its holistic aggregates; made on first use */
    uint64_t random_calls;
    const struct tn_dialect *dialect; /* see ops/dialect.h; NULL for tenon's SQL */
    const char *time_zone;            /* of a dialect's session; NULL for UTC */
    bool has_simple_dates;            /* its date patterns are those of SimpleDateFormat */
} tn_builder;

typedef struct tn_column_ref {
    size_t index;     /* any numbering, until tn_expr_remap makes it a position in a batch */
    tn_column column; /* the name is borrowed */
    /* For messages. With a dataset, `origin` is the index of its TN_SCAN_ORIGIN column, or
     * TN_NO_COLUMN. A conversion takes that column as one more argument, so it shows in a walk only
     * where it is needed. */
    const tn_dataset *dataset;
    size_t origin;
} tn_column_ref;

TN_MUST_USE tn_status tn_expr_column(tn_builder *b, const tn_column_ref *ref, const tn_expr **expr);

/* Copies the value's bytes. Quoted text is a TN_STRING. */
TN_MUST_USE tn_status tn_expr_literal(tn_builder *b, tn_value value, const tn_expr **expr);

/* A numeral as typed: exact if it fits 38 digits, or else a double. */
TN_MUST_USE tn_status tn_expr_numeral(tn_builder *b, tn_bytes text, const tn_expr **expr);

/* Calls a function, named in any letter case, converting the arguments as it needs. A call of
 * literals is constant-folded. The operators go by these names:
 *
 *   + - * / % div ||  negate               = <> < <= > >= <=>
 *   and, or (two or more)  not             "is null"  "is true"  "is false"
 *   between(x, low, high)  in(x, a, ...)   like, ilike (text, pattern [, escape])
 *   case(when, then, ... [, else])         field(nested, 'name' or position from 1)
 *   "required field"(nested, 'name') for nested.name
 *   date_add(x, count, 'unit') for x + INTERVAL count unit; date_part('unit', x) for EXTRACT
 *
 * Seven more serve the planner: "may hold"(x) is true where x is true or a fault, for a filter that
 * runs early and again in its own place; "raise faults"(x) is x, but fails the run at a fault;
 * "unless faulty"(x, y) is x, or the fault that y is;
 * "first present"(x, ...) is the first that is not NULL, unconverted; "list present"(x, ...) is the
 * positions of all those, as in `1+3`;
 * "identity of"(x, ...) is bytes that are equal only where all the arguments are identical;
 * "only row"(x, count) is x, or a fault if the count is over 1. */
TN_MUST_USE tn_status tn_expr_call(tn_builder *b, const char *name, const tn_expr *const *arguments,
                                   size_t count, const tn_expr **expr);

/* Applies binary operators from left to right: `operators[i]` stands before `operands[i + 1]`. The
 * depth of the result hardly depends on the count. */
TN_MUST_USE tn_status tn_expr_chain(tn_builder *b, const tn_expr *const *operands,
                                    const char *const *operators, size_t count,
                                    const tn_expr **expr);

/* The path of the file behind a TN_SCAN_ORIGIN column. */
TN_MUST_USE tn_status tn_expr_origin_path(tn_builder *b, const tn_dataset *dataset,
                                          const tn_expr *origin, const tn_expr **expr);

/* With `is_try`, what cannot be converted is NULL. */
TN_MUST_USE tn_status tn_expr_cast(tn_builder *b, const tn_expr *from, tn_type type, bool is_try,
                                   const tn_expr **expr);

/* Converts an expression to a condition, for WHERE, ON and the like. */
TN_MUST_USE tn_status tn_expr_condition(tn_builder *b, const tn_expr *from, const tn_expr **expr);

/* Converts each, in place, to the type that holds them all, as for UNION ALL. */
TN_MUST_USE tn_status tn_expr_unify(tn_builder *b, const tn_expr **exprs, size_t count);

static inline tn_profile *tn_expr_profile(const tn_expr *expr) {
    return tn_untyped_profile(expr->type, expr->traits);
}

/* The traits of values that come from any of these, which have one type. */
TN_MUST_USE tn_status tn_expr_shared_traits(tn_builder *b, const tn_expr *const *exprs,
                                            size_t count, tn_text_traits *traits);

/* Replaces a list, a struct or a map with a TN_BINARY that sorts as it does. */
TN_MUST_USE tn_status tn_expr_sortable(tn_builder *b, const tn_expr **expr);

/* The same, for the key of a group, if equal numbers in it can differ in their JSON. */
TN_MUST_USE tn_status tn_expr_groupable(tn_builder *b, const tn_expr **expr);

/* The value that a group with this key shows: untyped text trimmed, and all else as it is. */
TN_MUST_USE tn_status tn_expr_group_label(tn_builder *b, const tn_expr *key, const tn_expr **expr);

/* If `expr` is `=` or `<=>`, gives its sides as they were before any conversion, and the key part
 * of each but for its `column`. As keys, text that is not of the type just has no match. */
bool tn_expr_as_keys(const tn_expr *expr, const tn_expr *sides[2], tn_key_part parts[2]);

bool tn_function_exists(const char *name);

/* Whether the function gives a new value on each call, as random() does. */
bool tn_function_is_volatile(const char *name);

/* The function whose name is fewest edits away. */
const char *tn_function_nearest(const char *name, size_t *distance);

/* Whether this is a call of the function with that name. */
bool tn_expr_is(const tn_expr *expr, const char *name);

bool tn_expr_equal(const tn_expr *a, const tn_expr *b);

/* Calls `visit` for each column reference, repeats included. */
void tn_expr_visit_columns(const tn_expr *expr, void (*visit)(void *state, const tn_expr *column),
                           void *state);

/* Called for each node, from the top down. It leaves `*replacement` NULL to go on into the node's
 * arguments, or sets it to an expression of the same type. */
typedef tn_status tn_expr_replacer(void *state, const tn_expr *node, const tn_expr **replacement);

TN_MUST_USE tn_status tn_expr_rewrite(tn_builder *b, const tn_expr *from, tn_expr_replacer *replace,
                                      void *state, const tn_expr **expr);

/* Column `i` becomes column `positions[i]`. Do it last: the new columns have no `origin`. */
TN_MUST_USE tn_status tn_expr_remap(tn_builder *b, const tn_expr *from, const size_t *positions,
                                    const tn_expr **expr);

/* Appends an expression as SQL-like text, without its implicit conversions. */
void tn_expr_describe(const tn_expr *expr, tn_buffer *out);
