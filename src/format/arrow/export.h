/* From types and vectors to Arrow's C data interface. What these calls give is off the budget, and
 * lives until its `release` is called, whatever becomes of the run.
 *
 * The formats are n, b, c, s, i, l, C, S, I, L, f, g, d:P,S, u, z, w:N, tdD, tt?, ts?: with no zone
 * or with UTC, tDu, tin, +l, +m and +s. A type with no layout, such as untyped text or JSON, is u.
 * There are no dictionaries, every offset is 0, and `null_count` is exact. The bitmap is NULL if
 * that is 0. */
#pragma once

#include "data/batch.h"
#include "data/schema.h"
#include "tenon_arrow.h"

/* A struct with a child for each column. */
TN_MUST_USE tn_status tn_arrow_schema_export(tn_context *cx, const tn_schema *schema,
                                             struct ArrowSchema *to);

/* Gathers rows into record batches. One thread at a time may use it. */
typedef struct tn_arrow_builder tn_arrow_builder;

/* It lives as long as `arena`, and the schema must too. */
TN_MUST_USE tn_status tn_arrow_builder_new(tn_arena *arena, const tn_schema *schema,
                                           tn_arrow_builder **builder);

/* Copies a batch of any form. A fault, or a value that its column's type cannot hold, is an error.
 */
TN_MUST_USE tn_status tn_arrow_builder_add(tn_arrow_builder *builder, const tn_batch *batch);

/* What it holds now. The caller keeps that within its share of the memory. */
size_t tn_arrow_builder_rows(const tn_arrow_builder *builder);
size_t tn_arrow_builder_bytes(const tn_arrow_builder *builder);

/* Hands over the rows, perhaps none, as a struct array, and starts afresh. */
TN_MUST_USE tn_status tn_arrow_builder_finish(tn_arrow_builder *builder, struct ArrowArray *to);

/* The bytes in use of a buffer of such an array, or of one of its children. */
size_t tn_arrow_buffer_size(const struct ArrowArray *built, size_t buffer);
