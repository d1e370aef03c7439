/* Window functions, as one reducer on the engine's sorter.
 *
 * Rows are sorted by partition and order, and each worker then evaluates whole partitions. It holds
 * only the rows that the calls can still reach, in pages that spill. The output has the kept
 * columns, then one for each call. Rows that tie in the order stay in input order. */
#pragma once

#include "ops/aggregate_function.h"
#include "ops/expr.h"
#include "ops/order.h"

typedef enum tn_window_function {
    TN_WINDOW_ROW_NUMBER = TN_ROW_NUMBER,
    TN_WINDOW_RANK = TN_RANK,
    TN_WINDOW_DENSE_RANK = TN_DENSE_RANK,
    TN_WINDOW_PERCENT_RANK,
    TN_WINDOW_CUME_DIST,
    TN_WINDOW_NTILE,
    TN_WINDOW_LAG,
    TN_WINDOW_LEAD,
    TN_WINDOW_FIRST_VALUE, /* this and the later ones depend on the frame */
    TN_WINDOW_LAST_VALUE,
    TN_WINDOW_NTH_VALUE,
    TN_WINDOW_AGGREGATE,
} tn_window_function;

/* Whether its result is the value of some row. */
static inline bool tn_window_function_gives_value(tn_window_function function) {
    return function >= TN_WINDOW_LAG && function <= TN_WINDOW_NTH_VALUE;
}

/* An integer that is a constant, or else in a column. */
typedef struct tn_window_count {
    bool varies;
    int64_t constant;
    size_t column;
} tn_window_count;

typedef enum tn_frame_unit { TN_RANGE, TN_ROWS, TN_GROUPS } tn_frame_unit;

typedef enum tn_bound_kind {
    TN_UNBOUNDED,
    TN_PRECEDING,
    TN_CURRENT_ROW,
    TN_FOLLOWING
} tn_bound_kind;

typedef enum tn_exclusion {
    TN_EXCLUDE_NO_OTHERS,
    TN_EXCLUDE_CURRENT_ROW,
    TN_EXCLUDE_GROUP,
    TN_EXCLUDE_TIES
} tn_exclusion;

typedef struct tn_frame_bound {
    tn_bound_kind kind;
    tn_window_count offset; /* for RANGE, only `varies` counts */
    bool may_move_back;     /* from one row to the next */
    size_t key, limit;      /* for RANGE: the columns of the sort key, and of it plus the offset */
} tn_frame_bound;

typedef struct tn_frame {
    tn_frame_unit unit;
    tn_frame_bound start, end;
    tn_exclusion exclusion;
} tn_frame;

static inline bool tn_frame_is_whole(const tn_frame *frame) {
    return frame->start.kind == TN_UNBOUNDED && frame->end.kind == TN_UNBOUNDED &&
           frame->exclusion == TN_EXCLUDE_NO_OTHERS;
}

static inline bool tn_bound_has_offset(tn_bound_kind kind) {
    return kind == TN_PRECEDING || kind == TN_FOLLOWING;
}

bool tn_frames_equal(const tn_frame *a, const tn_frame *b);

/* One state of an aggregate. */
typedef struct tn_window_part {
    size_t input;
    tn_aggregate_function function;
    bool is_scalar; /* its input has a fixed size */
} tn_window_part;

/* Its columns are numbered among those that the window stores. */
typedef struct tn_window_call_def {
    tn_window_function function;
    tn_frame frame;

    size_t value;          /* of lag, lead and the functions that take a row of the frame */
    tn_window_count count; /* the offset of lag and lead, or the N of ntile and nth_value */
    bool ignores_nulls, default_varies;
    size_t default_column; /* the value for a row that is missing: this column, or the constant */
    tn_value default_constant;

    const tn_order_part *order; /* the ORDER BY inside a call that is not an aggregate */
    size_t order_count;

    bool is_distinct, counts_distinct; /* the second is for count(DISTINCT x) alone */
    tn_key_part distinct;
    const tn_window_part *parts;
    size_t part_count;
    const tn_expr *result; /* of the parts' states, as columns numbered from 0 */
} tn_window_call_def;

static inline bool tn_window_call_uses_frame(const tn_window_call_def *call) {
    return call->function >= TN_WINDOW_FIRST_VALUE || call->order_count;
}

typedef struct tn_window_def {
    /* Its `kept` columns are those that are stored. With `top_n`, all calls are rankings, and the
     * output may have further rows, whose ranks are over that limit. */
    tn_order_def order;
    size_t kept_count; /* so many of the first stored columns are also given */
    const tn_window_call_def *calls;
    size_t call_count;
} tn_window_def;

/* Copies `def`, but not its arrays. */
TN_MUST_USE tn_status tn_window_reducer_new(tn_arena *arena, const tn_window_def *def,
                                            tn_reducer **reducer);
