/* One worker's run of one step of a join. It is the one loop behind every kind of join. */
#pragma once

#include "ops/entry_cache.h"
#include "ops/join.h"
#include "ops/join/fuzzy_index.h"
#include "ops/join/ledger.h"
#include "ops/join/near_miss.h"
#include "ops/join/range_search.h"

typedef struct tn_closeness {
    uint8_t margin; /* how far below the most edits the best match is */
    uint8_t blocks; /* a bit for each block that has such a match, by its number modulo 8 */
} tn_closeness;

typedef struct tn_probe {
    tn_local_state local; /* takes the probe side */
    tn_join_table table;  /* set by tn_probe_use_table */
    tn_near_miss_finder near;

    /* For a table that is one block of many. A byte for each row of the next batch says whether an
     * earlier block matched it, and is updated. */
    uint8_t *matched_before;
    bool has_more_blocks;

    const tn_fuzzy_index *fuzzy_index; /* of the table, if the step is fuzzy */
    /* For a fuzzy join that takes the closest rows of many blocks: a tn_closeness for each probe
     * row. A first pass over the blocks only surveys, to fill it in. */
    tn_ledger *closeness;
    bool only_surveys;
    size_t block; /* counts those of this pass */

    tn_join_step *step; /* the rest is the probe's own */
    const tn_join_def *join;
    bool has_twins;    /* in the table */
    bool has_variants; /* in the table, and their marks will be checked */
    unsigned gives; /* with "build" for the table's side, if the roles are reversed; so below too */
    bool marks_matches;
    size_t probe_width, build_width;
    size_t probe_at, build_at; /* where the output has each side's columns */
    tn_join_observer *observer;
    const tn_pipeline *out;
    tn_run *run;
    void *condition_state;
    tn_fuzzy_search *fuzzy_search;
    tn_arena *fuzzy_texts;  /* holds those of the batch */
    tn_range_search search; /* if the step has ranges */
    bool needs_test;        /* some pending pair may fail the condition */

    const tn_batch *batch;
    size_t pending;          /* rows of output: a probe row and a build row, or NULL, for each */
    tn_index *probe_rows;    /* counted among the selected rows */
    tn_index *selected_rows; /* the same, as rows of the columns */
    tn_row **build_rows;
    tn_row **found;
    tn_row_decoder decoder; /* of build rows */
    tn_arena *scratch;      /* holds the probe side's columns of the output */
    tn_batch view;          /* the output */
    tn_entry_cache entries; /* the row that each entry of a dictionary of keys has found */
} tn_probe;

/* `out` is where the whole join's rows go. Set the local state's `next` and the table before use.
 */
TN_MUST_USE tn_status tn_probe_init(tn_probe *probe, tn_worker *worker, const tn_join_def *join,
                                    size_t step, const tn_column_type *build_types,
                                    const tn_pipeline *out);

/* Role reversal: the same for a join's one step, whose table will be of rows of the probe side, and
 * whose batches will be of the build side. The output is as before.
 * REQUIRES: tn_join_may_reverse. */
TN_MUST_USE tn_status tn_probe_init_reversed(tn_probe *probe, tn_worker *worker,
                                             const tn_join_def *join,
                                             const tn_column_type *probe_types,
                                             const tn_pipeline *out);
bool tn_join_may_reverse(const tn_join_def *join);

/* Points the probe at a table that has been built. */
void tn_probe_use_table(tn_probe *probe, const tn_join_table *table);

/* The slots and the range indexes for so many rows of a step. */
static inline uint64_t tn_join_table_bytes(const tn_join_step *step, uint64_t rows) {
    return tn_join_slots_for(rows) * sizeof(uint64_t) + rows * tn_range_index_row_bytes(step);
}

/* The columns that reach a step, without the key. */
size_t tn_join_width_before(const tn_join_def *join, size_t step);

/* Whether a step needs its build rows swept once the probe side has passed. */
bool tn_join_sweeps(const tn_join_def *join, size_t step);
bool tn_join_sweeps_any(const tn_join_def *join);

/* Whether near misses are sought by the marks of build rows; see tn_near_miss_finder. */
bool tn_join_trusts_marks(const tn_join_def *join);

/* Gives the build rows that the step wants, by their marks. */
TN_MUST_USE tn_status tn_probe_sweep(tn_probe *probe, tn_rows rows);
