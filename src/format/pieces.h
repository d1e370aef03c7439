/* Divides a dataset's files into pieces, so that many processes can read it.
 *
 * Only a walk from a file's start can tell a record's start from a line break within quotes, or
 * number the lines. To spread that walk, each range of the file is surveyed from a guessed start.
 * The cut then takes each survey that starts where the one before ended, and walks again the ranges
 * of the others. A columnar file is cut anywhere: a row group belongs to the piece it starts in. */
#pragma once

#include "base/journal.h"
#include "format/dataset.h"

typedef struct tn_piece {
    size_t file;
    tn_position start; /* zero for the top of the file */
    uint64_t end;
} tn_piece;

typedef struct tn_survey {
    uint64_t start, next_start; /* both are guesses */
    tn_position reached;        /* with the lines counted from 0 */
} tn_survey;

/* The number of ranges of at most `size` bytes that cover a file. 1 if it is compressed. */
size_t tn_dataset_range_count(const tn_dataset *dataset, size_t file, uint64_t size);

bool tn_dataset_needs_survey(const tn_dataset *dataset, size_t file);

/* For any of a file's `ranges` but the last. */
TN_MUST_USE tn_status tn_dataset_survey(tn_dataset *dataset, size_t file, size_t range,
                                        size_t ranges, tn_survey *survey);

/* Gives up to `ranges` pieces, in order. Without `surveys`, it walks the whole file itself. */
TN_MUST_USE tn_status tn_dataset_cut(tn_dataset *dataset, size_t file, size_t ranges,
                                     const tn_survey *surveys, tn_piece *pieces, size_t *count);

/* The pass of tn_dataset_learn_columns, in this process. */
TN_MUST_USE tn_status tn_dataset_count_fields(tn_dataset *dataset, tn_census *census);

/* Later scans read only these, and leave the warnings and errors of tn_scan_finish to the calls
 * below. */
void tn_dataset_narrow(tn_dataset *dataset, const tn_piece *pieces, size_t count);

/* Zeroes the counts of any pass that planning made. */
void tn_dataset_forget_counts(tn_dataset *dataset);

/* Records what the latest scan counted and saw; or adds that of another process's. */
void tn_dataset_pool_counts(tn_dataset *dataset, tn_journal *journal);

/* tn_scan_finish, once the counts of all the pieces have been pooled. */
TN_MUST_USE tn_status tn_dataset_conclude(tn_dataset *dataset, const tn_request *request);

/* The file of the option `schema`, which each reader opens too, or NULL. */
const char *tn_dataset_schema_file(const tn_dataset *dataset);
