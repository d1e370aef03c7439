/* The hash join operator. It runs a chain of joins on one key: the probe side passes through a hash
 * table of each build side. */
#pragma once

#include "engine/operator.h"
#include "ops/expr.h"
#include "ops/join.h"

typedef enum tn_join_kind {
    TN_JOIN_INNER,
    TN_JOIN_LEFT,
    TN_JOIN_RIGHT,
    TN_JOIN_FULL,
    TN_JOIN_SEMI,
    TN_JOIN_ANTI,
    TN_JOIN_MARK, /* each row once, with the columns of one of its matches, or NULLs */
} tn_join_kind;

/* What a user calls each kind, up to a NULL in the place of TN_JOIN_MARK, which only SQL plans. */
extern const char *const tn_join_kind_names[];

/* Whether the join only picks among the rows of its first side. */
static inline bool tn_join_kind_filters(tn_join_kind kind) {
    return kind == TN_JOIN_SEMI || kind == TN_JOIN_ANTI;
}

typedef struct tn_join_side {
    const char *name;       /* for --explain */
    uint64_t bytes;         /* a guess at what its rows hold, or TN_UNKNOWN_SIZE */
    size_t width;           /* without its key */
    tn_join_kind kind;      /* how it joins all the sides before it */
    bool has_condition;     /* besides the key */
    bool may_match_nothing; /* in SQL: for its join, no match at all is an ordinary answer */
    bool is_distinct;       /* no two of its rows have the same key, or both none */

    /* Set by tn_join_chain_arrange. Its columns start here in the output, and in conditions. */
    size_t first_column;

    /* Needed only by tn_hash_join_operator. The input's batches end in their key. */
    const tn_operator *input;
    const tn_expr *condition;
    const char *condition_title;
} tn_join_side;

/* The sides are in the order that the user wrote them. A row that has lost some sides to an outer
 * join goes on with the key of those that it has. */
typedef struct tn_join_chain {
    tn_join_side *sides;
    size_t count;
    size_t key_parts;
    bool has_binary_key;               /* in which letters and zeros mean nothing */
    bool seeks_all_near_misses;        /* as in tn_join_def */
    bool is_one_to_one;                /* of two sides; as in tn_join_step */
    tn_join_counterparts counterparts; /* likewise, once it is arranged */
    tn_strategy strategy;
    tn_join_observer *observer; /* may be NULL */
    tn_join_ranges ranges;      /* of a chain of two sides, once it is arranged */
    const tn_fuzzy *fuzzy;      /* likewise; may be NULL */
    const char *search_title; /* for --explain: how it finds pairs, if not by their key; or NULL */

    bool keeps_order;        /* of the probe side, which the caller runs on one thread */
    tn_distribution *by_key; /* that all sides need, unless the build sides are broadcast */

    bool is_broadcast;         /* set by tn_join_chain_may_broadcast */
    tn_distribution scattered; /* likewise; the probe side needs it, if it has `scatters_over` */
    size_t probe;              /* which side; set by tn_join_chain_arrange */
    size_t width;              /* likewise; of the output, without the key that ends it */
    tn_join_step *steps;       /* set by tn_hash_join_operator; a run leaves its findings in them */
} tn_join_chain;

#define TN_LARGEST_SIDE SIZE_MAX

/* Whether the chain's meaning allows this side to be the probe side. */
bool tn_join_chain_can_probe(const tn_join_chain *chain, size_t side);

/* Picks the probe side: `wanted`, if it can be, or else the largest. */
void tn_join_chain_arrange(tn_join_chain *chain, size_t wanted);

/* The side that a step builds, once the chain is arranged. */
static inline size_t tn_join_chain_build_side(const tn_join_chain *chain, size_t step) {
    return step + (step >= chain->probe);
}

/* For a cluster, once the chain is arranged: whether each task can build all the other sides, so
 * that the probe side is never shuffled. They may hold `most_bytes`. */
void tn_join_chain_may_broadcast(tn_join_chain *chain, uint64_t most_bytes);

/* Records the findings of its steps in this process, or adds another's. */
void tn_join_chain_pool(tn_join_chain *chain, tn_journal *journal);

static inline size_t tn_join_chain_loose_parts(const tn_join_chain *chain) {
    return chain->has_binary_key ? 0 : chain->key_parts;
}

/* Borrows the chain, which must be arranged. */
TN_MUST_USE tn_status tn_hash_join_operator(tn_arena *arena, tn_join_chain *chain,
                                            const tn_operator **op);
