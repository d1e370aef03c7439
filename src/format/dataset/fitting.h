/* Fits the batches of one file to the columns that were asked of its dataset: in their order, with
 * partitions and missing columns filled in, and their own `nullstr`, their profiles and their
 * declared types applied. One thread uses it. */
#pragma once

#include "format/dataset/state.h"

typedef struct tn_fitting {
    tn_request request; /* for the file's reader */
    bool is_needless;   /* the reader's batches are what was asked for */

    const tn_dataset *dataset; /* the rest is the fitting's own */
    const tn_open_file *file;
    size_t *from;         /* for each column of `batch`: the reader's, or TN_NO_COLUMN */
    size_t listed_number; /* of the file */
    struct tn_refinement *refinements;
    size_t refinement_count;
    tn_batch refined; /* the reader's columns */
    struct tn_fitted_cast *casts;
    size_t cast_count;
    struct tn_partition_check *checks;
    size_t check_count;
    size_t origin; /* the reader's column that says where a cast or a check failed */
    tn_batch batch, survivors;
    tn_index *surviving_rows;
    tn_arena *batch_arena;
} tn_fitting;

/* `wanted` numbers the dataset's columns. The fitting lives as long as `arena`. */
TN_MUST_USE tn_status tn_fitting_init(tn_fitting *fitting, tn_arena *arena,
                                      const tn_dataset *dataset, const tn_open_file *file,
                                      const tn_request *wanted);

/* Replaces a batch of the reader's. With `ignore_errors`, the result may have no rows. */
TN_MUST_USE tn_status tn_fitting_apply(tn_fitting *fitting, const tn_batch **batch);

/* Whether it may find fault with a row, so that no runtime filter may drop rows before it. */
static inline bool tn_fitting_checks_rows(const tn_fitting *fitting) {
    return fitting->refinement_count || fitting->cast_count || fitting->check_count;
}

/* Whether it needs the values of one of the reader's projected columns, and does not just pass them
 * on. */
bool tn_fitting_reads(const tn_fitting *fitting, size_t projected);
