/* Reads one column of the table, by assembling its lists, maps and structs from the levels of the
 * leaves that are wanted. One thread at a time. */
#pragma once

#include "format/parquet/column.h"
#include "format/reader.h"

typedef struct tn_parquet_field {
    const tn_parquet_node *node;       /* NULL for a struct's field that is not read */
    struct tn_parquet_field *children; /* one for each field of the type */
    tn_parquet_column *column;         /* of a leaf */
} tn_parquet_field;

/* The leaves that some fields read. */
typedef struct tn_parquet_columns {
    tn_parquet_column **items;
    size_t count;
} tn_parquet_columns;

/* `wanted` is as in tn_scan_column. Appends the leaves that it will read to `columns`, which the
 * caller starts and seeks. */
TN_MUST_USE tn_status tn_parquet_field_init(
    tn_parquet_field *field, tn_parquet_workspace *workspace, const tn_parquet_file *file,
    const tn_parquet_node *node, const tn_field_projection *wanted, tn_parquet_columns *columns);

/* The selected rows of a batch. The vector borrows from the columns and from `arena`. */
TN_MUST_USE tn_status tn_parquet_field_read(const tn_parquet_field *field, uint64_t row,
                                            size_t count, tn_parquet_selection selection,
                                            tn_arena *arena, tn_vector *vector);
