/* What the files behind table.h share. A table's rows are those of the batches that it holds, and
 * then those of its copy or of its stream. */
#pragma once

#include "base/os.h"
#include "format/arrow/import.h"
#include "format/arrow/table.h"

typedef struct tn_arrow_batch {
    struct ArrowArray array;
    const tn_arrow_columns *columns; /* the table's, or its copy's */
    uint64_t bytes;
    _Atomic size_t users;
    tn_arena arena; /* holds the array if it was read from the copy */
} tn_arrow_batch;

struct tn_arrow_table {
    tn_arena *arena;
    const char *path, *temp_dir;
    tn_arrow_table *earlier;
    struct ArrowArrayStream stream;
    bool is_in_memory, has_ended;
    size_t uses;
    _Atomic bool was_streamed; /* so some of its rows are gone */

    tn_arrow_columns columns;
    uint64_t rows, bytes, *column_bytes; /* of what it holds, and of its copy */
    tn_arrow_batch **held;
    size_t held_count;

    tn_file *copy; /* may be NULL */
    uint64_t copy_size;
    tn_arrow_columns copy_columns;
};

/* A batch with one user, and no array yet. */
TN_MUST_USE tn_status tn_arrow_batch_new(tn_context *cx, const tn_arrow_columns *columns,
                                         tn_arrow_batch **batch);

/* Drops a user, and releases the batch with the last. Accepts NULL. */
void tn_arrow_batch_leave(tn_arrow_batch *batch);

/* How many of the `most` rows from `first` on to import at once; at least one. `projection` may be
 * NULL, for the first `count` columns. */
size_t tn_arrow_batch_fitting_rows(const tn_arrow_batch *batch, const tn_scan_column *projection,
                                   size_t count, size_t first, size_t most, size_t memory);

/* The stream's next batch that has rows, or NULL. One thread at a time may call it. */
TN_MUST_USE tn_status tn_arrow_table_pull(tn_arrow_table *table, tn_context *cx,
                                          tn_arrow_batch **batch);

/* Adds a batch to the table's rows and bytes. */
void tn_arrow_table_count(tn_arrow_table *table, const tn_arrow_batch *batch);

/* table_copy.c */

/* Moves the rest of the stream to the copy. */
TN_MUST_USE tn_status tn_arrow_table_copy(tn_arrow_table *table);

/* Reads the batch at `*offset` of the copy, and moves that past it. Gives NULL at the end. */
TN_MUST_USE tn_status tn_arrow_copy_read(const tn_arrow_table *table, tn_context *cx,
                                         uint64_t *offset, tn_arrow_batch **batch);
