/* Reads one top-level column of an ORC file, for one thread. It moves only forward. */
#pragma once

#include "format/orc/stripe.h"
#include "format/reader.h"

typedef struct tn_orc_column tn_orc_column;

/* What some rows take once they are decoded. */
typedef struct tn_orc_weight {
    uint64_t total;
    uint64_t largest; /* no one row takes more */
} tn_orc_weight;

/* The column lives as long as `arena`, and `input` must too. */
TN_MUST_USE tn_status tn_orc_column_new(tn_arena *arena, tn_orc_input *input,
                                        const tn_orc_footer *footer,
                                        const tn_scan_column *projected, tn_orc_column **column);

/* Whether its rows differ in size, so that they must be weighed before they are read. */
bool tn_orc_column_varies(const tn_orc_column *column);

/* Goes to a row, by the row index where that saves work. The caller stays a user of the stripe. */
TN_MUST_USE tn_status tn_orc_column_move(tn_orc_column *column, tn_orc_stripe *stripe,
                                         uint64_t row);

/* Adds the next `rows` rows to `*weight`, by looking ahead at their lengths. It stops early once
 * the total passes `limit`, and with `is_fatal` that is an error. */
TN_MUST_USE tn_status tn_orc_column_weigh(tn_orc_column *column, size_t rows, uint64_t limit,
                                          bool is_fatal, tn_orc_weight *weight);

/* The vector borrows from `arena`, and lasts until the next call on the column.
 * REQUIRES: if the column varies, at least these rows were weighed, and kept within the limit. */
TN_MUST_USE tn_status tn_orc_column_read(tn_orc_column *column, size_t rows, tn_arena *arena,
                                         tn_vector *vector);
