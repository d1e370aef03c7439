/* The physical plan: a DAG of operators, whose only shared nodes are spools. It is read-only once
 * planning has ended, and holds no run state. An operator declares the distribution and the order
 * that it needs of each input, so that engine/exchanges.h, engine/executor.h and a cluster can
 * work with any of them. The operators themselves are in plan/physical. */
#pragma once

#include "data/key.h"
#include "data/order.h"
#include "engine/reducer.h"
#include "engine/row_source.h"

/* How rows are divided among processes. Within one process, every distribution is satisfied. */
typedef enum tn_distribution_kind {
    TN_BY_SPLIT, /* each process reads a share of stored rows, and has received none by a shuffle */
    TN_SINGLE,
    TN_BY_HASH,
    TN_BY_RANGE,
    TN_BROADCAST, /* each process has all the rows */
} tn_distribution_kind;

/* Distributions are compared by their address, so one stays valid as columns move. */
typedef struct tn_distribution {
    tn_distribution_kind kind;

    const tn_key_part *key; /* TN_BY_HASH; NULL for the encoded key in the last column */
    size_t key_count;
    size_t loose_parts;     /* as for tn_loose_hash */
    bool gathers_null_keys; /* rows with NULL keys must reach one process too */
    bool is_co_partitioned; /* equal keys of several inputs must reach one process */
    size_t scatters_over;   /* if not 0, no key counts, and this many processes at most get rows */

    const tn_order_part *order; /* TN_BY_RANGE */
    size_t order_count;
} tn_distribution;

extern const tn_distribution tn_by_split, tn_single, tn_broadcast;

typedef enum tn_operator_role {
    TN_SOURCE,    /* starts a pipeline */
    TN_STREAMING, /* works on a batch at a time, from one input */
    TN_BLOCKING,  /* holds rows under a memory reservation, and ends its inputs' pipelines */
    TN_UNION_ALL, /* gives its inputs' rows, one input after another */
    TN_SPOOL,     /* stores its input's rows once, for all the operators that read it */
    TN_OUTPUTS,   /* the root of a plan with several outputs, which are its inputs' rows */
    TN_EXCHANGE,  /* moves rows between processes, into its distribution */
} tn_operator_role;

typedef struct tn_operator tn_operator;

/* What these calls make lives as long as `arena`. */
typedef struct tn_operator_class {
    tn_operator_role role;
    tn_status (*make_stage)(const tn_operator *op, tn_arena *arena, tn_stage **stage);
    tn_status (*make_reducer)(const tn_operator *op, tn_arena *arena, tn_reducer **reducer);
    /* Optional. Puts above `*input` a partial operator, which reduces each process's rows before
     * they are exchanged. `op` itself is then the final one. It may leave `*input` as it is. */
    tn_status (*add_partial)(const tn_operator *op, tn_arena *arena, const tn_operator **input);
} tn_operator_class;

typedef struct tn_operator_input {
    const tn_operator *op;
    const char *label;              /* for --explain; may be NULL */
    size_t least_width;             /* it reads no column from here on */
    const tn_distribution *needs;   /* NULL for any */
    const tn_distribution *accepts; /* another that will do; may be NULL */
    bool needs_order;               /* if the input's rows have an order, it takes them in that */
} tn_operator_input;

typedef enum tn_order_effect {
    TN_KEEPS_ORDER, /* its rows have an order if an input's have */
    TN_MAKES_ORDER,
    TN_LOSES_ORDER,
} tn_order_effect;

struct tn_operator {
    const tn_operator_class *type;
    const void *def;      /* its class's parameters */
    tn_row_source source; /* of a TN_SOURCE */
    const char *title;    /* for --explain; further lines give details */
    tn_operator_input *inputs;
    size_t input_count;
    const tn_operator *body; /* for --explain: a plan that it runs itself, or NULL */
    size_t width;
    uint64_t held_bytes;   /* of a TN_BLOCKING: an estimate of the rows, or TN_UNKNOWN_SIZE */
    double estimated_rows; /* for --explain; 0 if it has none of its own */
    tn_order_effect order;

    /* Properties of its output. tn_operator_new derives these, except an exchange's
     * distribution. */
    const tn_distribution *distribution;
    bool is_ordered;
};

/* Copies `draft` and its list of inputs, and derives what it gives. */
TN_MUST_USE tn_status tn_operator_new(tn_arena *arena, tn_operator draft, const tn_operator **op);

/* The same for an operator of one input, which is `*op`. */
TN_MUST_USE tn_status tn_operator_stack(tn_arena *arena, tn_operator draft, tn_operator_input input,
                                        const tn_operator **op);

/* A source that does not read a dataset. Its rows have an order. */
TN_MUST_USE tn_status tn_feeder_operator_new(tn_arena *arena, const char *title, tn_feeder *feeder,
                                             size_t width, const tn_operator **op);

/* The root of a plan whose outputs take the rows of these operators. One is its own root. */
TN_MUST_USE tn_status tn_outputs_operator_new(tn_arena *arena, const tn_operator *const *inputs,
                                              size_t count, const tn_operator **op);

/* The operator whose rows go to an output of the plan. */
static inline const tn_operator *tn_operator_of_output(const tn_operator *root, size_t output) {
    return root->type->role == TN_OUTPUTS ? root->inputs[output].op : root;
}

/* Whether the input's rows are distributed as its operator needs. */
bool tn_operator_input_is_satisfied(const tn_operator_input *input);

/* The bytes that the source of its pipeline is known to give, or TN_UNKNOWN_SIZE. */
uint64_t tn_operator_measure(const tn_operator *op);

/* A list of the spools that a walk has met, so that it enters each one once. */
typedef struct tn_spool_visit {
    const tn_operator *spool;
    void *result;
    size_t number; /* from 1 */
    struct tn_spool_visit *earlier;
} tn_spool_visit;

/* Finds the spool in the list, or adds it with a NULL result. */
TN_MUST_USE tn_status tn_spool_visit_find(tn_spool_visit **list, tn_arena *arena,
                                          const tn_operator *spool, tn_spool_visit **visit);

/* In a debug build, asserts that the plan is well formed. If it `has_exchanges`, every operator
 * must have the distribution that it needs. Otherwise there must be no exchange. */
TN_MUST_USE tn_status tn_operator_verify(tn_arena *arena, const tn_operator *root,
                                         bool has_exchanges);
