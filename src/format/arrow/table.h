/* An ArrowArrayStream as an input. It is a dataset of one member, and counts as columnar.
 *
 * A table that is held whole is like a file: it has a size, and can be read any number of times.
 * Any other is like a pipe. If that is named twice, its rest is copied to a temporary file. */
#pragma once

#include "format/arrow/streams.h"
#include "format/formats.h"

typedef struct tn_arrow_table tn_arrow_table;

/* It stands outside the table of formats, since no option names it. */
extern const tn_format tn_arrow_stream_format;

/* Takes over the stream, even if it fails. The table lives as long as `arena`, and `temp_dir`,
 * which may be NULL, must too. */
TN_MUST_USE tn_status tn_arrow_table_add(tn_arena *arena, const tn_arrow_input *input,
                                         const char *temp_dir);

/* NULL if no table has that path. */
tn_arrow_table *tn_arrow_table_find(const tn_context *cx, const char *path);

/* Call for each use of the table, before it is opened for that. */
TN_MUST_USE tn_status tn_arrow_table_list(tn_arrow_table *table, bool will_be_reread,
                                          tn_listed_file *file);

/* As a tn_reader_open. The reader adds to `progress`, which may be NULL. */
TN_MUST_USE tn_status tn_arrow_reader_open(tn_arena *arena, tn_arrow_table *table,
                                           const tn_read_options *options,
                                           _Atomic uint64_t *progress, tn_reader **reader);

/* Up to `most` neighbouring rows of a column, from the start of one of `pieces` equal parts of the
 * batches in memory. */
TN_MUST_USE tn_status tn_arrow_table_sample(const tn_arrow_table *table, size_t column,
                                            size_t piece, size_t pieces, size_t most,
                                            tn_arena *arena, tn_vector *vector);
