/* From Arrow's C data interface to types and vectors.
 *
 * Foreign buffers may be unaligned and have no padding, so a vector points into one only where
 * enough of the buffer follows. Offsets, indices and views are checked against the lengths that the
 * arrays state. The caller vouches that each buffer is as long as its array's offset and length
 * imply, and that the bytes of a text array reach its last offset. */
#pragma once

#include "data/batch.h"
#include "data/schema.h"
#include "tenon_arrow.h"

/* The key of the metadata that names a field's extension type. */
#define TN_ARROW_EXTENSION_KEY "ARROW:extension:name"

typedef struct tn_arrow_field tn_arrow_field;

/* The columns of some record batches. */
typedef struct tn_arrow_columns {
    tn_schema schema;
    const tn_arrow_field *record; /* a struct of them all */
} tn_arrow_columns;

/* `from` is a struct, and is not borrowed. `source` names the input in messages. */
TN_MUST_USE tn_status tn_arrow_columns_import(tn_arena *arena, const char *source,
                                              const struct ArrowSchema *from,
                                              tn_arrow_columns *columns);

/* Checks the counts of buffers and children, and the lengths, at every level. Call it once for each
 * record batch, before the calls below. */
TN_MUST_USE tn_status tn_arrow_batch_check(tn_context *cx, const tn_arrow_columns *columns,
                                           const struct ArrowArray *batch);

/* A guess at the bytes that one column of a batch holds. It takes no pass over the rows. */
uint64_t tn_arrow_column_bytes(const tn_arrow_columns *columns, const struct ArrowArray *batch,
                               size_t column);

/* The same for `count` rows from `first` on. Long lists call for short vectors. */
uint64_t tn_arrow_range_bytes(const tn_arrow_columns *columns, const struct ArrowArray *batch,
                              size_t column, size_t first, size_t count);

/* False if the column holds a type that tenon lacks, such as a union. The check then fails, and so
 * does importing it. */
bool tn_arrow_column_is_readable(const tn_arrow_columns *columns, size_t column);
TN_MUST_USE tn_status tn_arrow_column_check(tn_context *cx, const tn_arrow_columns *columns,
                                            size_t column);

/* `count` rows of one column, from row `first` of the batch. The vector borrows from the batch and
 * from `arena`. A value that its type cannot hold is an error. Safe from any thread. */
TN_MUST_USE tn_status tn_arrow_column_import(const tn_arrow_columns *columns,
                                             const struct ArrowArray *batch, size_t column,
                                             size_t first, size_t count, tn_arena *arena,
                                             tn_vector *vector);
