/* A table's columns as the fields of an Avro record, for writing. */
#pragma once

#include "base/buffer.h"
#include "data/batch.h"
#include "format/avro/schema.h"

/* Holds a column's name, where that is not one that Avro allows. */
#define TN_AVRO_COLUMN_NAME "tenon.name"

/* The text of a record schema with a nullable field for each column. */
TN_MUST_USE tn_status tn_avro_schema_of_columns(tn_arena *arena, const tn_schema *columns,
                                                const char **text);

/* Appends a row as a `record` of that schema. A value that would change is an error. */
TN_MUST_USE tn_status tn_avro_put_row(const tn_avro_node *record, const tn_batch *batch, size_t row,
                                      tn_arena *scratch, tn_buffer *out);
