/* The hash join, as a reducer.
 *
 * The last input is the probe side. Each of the others is a build side, and becomes a hash table.
 * The probe side passes through one step for each, in tag order. Every input's batches end in their
 * key. A step's output has the columns that reached it, then its own input's, then the key of
 * whichever side the row has. A side that a row lacks is NULL.
 *
 * If the build sides fit in its reservation, the probe side passes them as it is read: a map-side
 * join. If they partly fit, the same goes for that part: a hybrid hash join. The rest of the probe
 * side is shuffled too, and the same steps run on each partition: a reduce-side join.
 *
 * A range join or an as-of join is a hash join that also keeps the rows of each key in order, and
 * searches them; see ops/join/range_index.h. With no equality, all its rows have one key. A fuzzy
 * join searches an index of its texts instead; see ops/join/fuzzy_index.h.
 */
#pragma once

#include "engine/reducer.h"
#include "ops/fuzzy.h"
#include "ops/runtime_filter.h"

typedef enum tn_strategy { TN_STRATEGY_AUTO, TN_MAP_SIDE, TN_REDUCE_SIDE } tn_strategy;

/* The rows that a step outputs. Every kind of join is a set of these flags. */
enum {
    TN_GIVE_PAIRS = 1,
    TN_GIVE_MATCHED_PROBE = 2, /* once each, with one of its matches */
    TN_GIVE_UNMATCHED_PROBE = 4,
    TN_GIVE_MATCHED_BUILD = 8, /* once each */
    TN_GIVE_UNMATCHED_BUILD = 16,
};

/* A residual predicate, tested on the pairs whose keys are equal. */
typedef struct tn_condition {
    /* Makes one worker's state in its arena. */
    tn_status (*open)(struct tn_condition *condition, tn_worker *worker, void **state);
    /* Lists the rows that pass, as a selection from its columns. `pairs` is laid out as the step's
     * output, in any form. */
    tn_status (*test)(void *state, const tn_batch *pairs, tn_index *passed, size_t *count);
} tn_condition;

/* Called once, when a build side exceeds a number of rows. It may fail the run. */
typedef struct tn_build_watch {
    uint64_t most_rows;
    tn_status (*overrun)(struct tn_build_watch *watch);
    _Atomic uint64_t rows;
} tn_build_watch;

/* Follows the key, in the message for that. It takes the side's name. */
#define TN_REPEATED_KEY "is repeated in %s; give --on the columns that identify a row"

/* An inequality between a column of each side. */
typedef struct tn_join_bound {
    size_t probe_column, build_column;
    bool is_build_above, is_strict;
} tn_join_bound;

/* A number, or a moment or a length of time. */
typedef struct tn_quantity {
    tn_wide units; /* if it is exact: nanoseconds, or a decimal's digits */
    double real;   /* if not */
    int scale;
    bool is_exact, is_time;
} tn_quantity;

/* Reads padded text such as `2`, `0.5`, `5m` or `90 seconds`. False if it is not a fixed
 * distance. */
bool tn_quantity_parse(tn_bytes text, tn_quantity *quantity);

/* An as-of join pairs a probe row with the closest build row that passes its one bound. Rows that
 * tie are ordered by the columns after the bound's. It takes the last, or the first if it looks
 * forward. A fault in the bound's build column is raised whether or not its key is probed. */
typedef struct tn_asof {
    bool is_nearest;           /* it takes the first row that fails the bound, if that is closer */
    const tn_quantity *within; /* the tolerance; may be NULL */
} tn_asof;

/* The inequalities by which a step searches. Only a join of one step can have any. A range join's
 * condition includes them, and an as-of join's does not. */
typedef struct tn_join_ranges {
    tn_join_bound bounds[2];
    size_t count;
    bool is_whole;       /* the inequalities are the whole condition */
    const tn_asof *asof; /* may be NULL */
} tn_join_ranges;

/* Columns of the probe side, and the column of the build side that each is compared with. */
typedef struct tn_join_counterparts {
    size_t *columns[2];
    size_t count;
} tn_join_counterparts;

typedef struct tn_join_step {
    unsigned gives;
    size_t width;            /* of the build side, without its key */
    tn_condition *condition; /* may be NULL */
    tn_join_ranges ranges;
    const tn_fuzzy *fuzzy; /* in place of ranges, or NULL; the condition includes it */
    tn_join_findings findings;
    tn_runtime_filter *filters; /* a list of those to publish */
    /* If set, the names of the probe side and the build side. The run then fails at a key that
     * matches and that either repeats. REQUIRES: it gives unmatched build rows, and has no
     * condition. */
    const char *unique_sides[2];
    /* The join may drop a pair in which all these columns are identical, if there are any. */
    tn_join_counterparts counterparts;
    tn_build_watch *watch; /* may be NULL */
} tn_join_step;

/* Receives the rows that the first step leaves unmatched, from any thread. */
typedef struct tn_join_observer {
    void (*unmatched)(struct tn_join_observer *observer, bool is_build, const tn_value *keys,
                      size_t count);
    bool wants_build_rows; /* which costs a mark on each match, and a walk of the table */
} tn_join_observer;

typedef struct tn_join_def {
    tn_join_step *steps;
    size_t step_count;
    size_t probe_width;     /* without its key */
    bool is_probe_distinct; /* no two of its rows have the same key, or both none */
    size_t loose_parts; /* as for tn_loose_hash: the parts of the key, or 0 to seek no near miss */
    bool seeks_all_near_misses; /* also those among keys of which some match */
    bool has_one_key;           /* there is no equality */
    bool keeps_order;           /* of the probe side */
    tn_strategy strategy;
    bool is_broadcast;    /* on a cluster, each task that has some of the probe side builds all the
                             rest */
    uint64_t build_bytes; /* an estimate for all build sides, or TN_UNKNOWN_SIZE */
    tn_join_observer *observer; /* may be NULL */
} tn_join_def;

/* Copies `def`, but not its steps. */
TN_MUST_USE tn_status tn_join_reducer_new(tn_arena *arena, const tn_join_def *def,
                                          tn_reducer **reducer);
