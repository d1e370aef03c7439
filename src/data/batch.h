/* A batch of rows, held as a vector for each column. A callee may read a batch until the call
 * returns, and never changes it: a stage that keeps a column passes the same vector on. */
#pragma once

#include "base/arena.h"
#include "data/vector.h"

enum { TN_MOST_BATCH_ROWS = 2048 };

typedef struct tn_batch {
    size_t rows, width;
    tn_vector *columns;
    const tn_index *selection; /* the `rows` rows of the columns that count, ascending; or NULL */
} tn_batch;

/* What the code that reads a batch can rely on. */
typedef enum tn_batch_form {
    TN_CELL_FORM,  /* no selection, and each column has `cells`; its `count` need not be set */
    TN_DENSE_FORM, /* no selection, and columns of any encoding whose `count` is `rows` */
    TN_ANY_FORM,   /* the same, or a selection from longer columns */
} tn_batch_form;

/* An empty batch of variant columns with room for `capacity` rows, all NULL. A capacity of 0 leaves
 * the columns for the caller to set. */
TN_MUST_USE tn_status tn_batch_init(tn_batch *batch, tn_arena *arena, size_t width,
                                    size_t capacity);

/* The same with its cells not set, so that a few rows touch little memory. */
TN_MUST_USE tn_status tn_batch_init_unset(tn_batch *batch, tn_arena *arena, size_t width,
                                          size_t capacity);

/* The same rows in that form: `from` itself, with its counts set, or else a copy in `arena`. */
TN_MUST_USE tn_status tn_batch_in_form(const tn_batch *from, tn_batch_form form, tn_arena *arena,
                                       const tn_batch **to);

/* Copies the chosen rows of `from` to the cells of `to`. Both are in cell form. They may be one
 * batch if `rows` ascends. */
void tn_batch_gather(tn_batch *to, const tn_batch *from, const tn_index *rows, size_t count);

/* A view of `rows` rows from `first` on, in the same form. It lives as long as `arena` and the
 * batch. */
TN_MUST_USE tn_status tn_batch_slice(const tn_batch *batch, size_t first, size_t rows,
                                     tn_arena *arena, tn_batch *slice);

/* How many rows from `first` on hold so few bytes in these `columns` that they may be copied in one
 * go; at least one. After a join, every row may point at the same long text. NULL stands for the
 * first `count` columns. */
size_t tn_batch_copyable_rows(const tn_batch *batch, size_t first, const size_t *columns,
                              size_t count);

/* Whether copying a row of this batch needs the precautions that TN_GIANT_RECORD describes. */
bool tn_batch_may_hold_giant(const tn_context *cx, const tn_batch *batch);

/* The bytes that one row of a vector points at, those of its parts included. */
size_t tn_vector_row_bytes(const tn_vector *vector, size_t row);

/* Points a value at a copy of its bytes, so that it outlives its batch. */
TN_MUST_USE tn_status tn_value_keep(tn_value *value, tn_arena *arena);
