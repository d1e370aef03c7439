/* Files that tenon cannot read, and that would otherwise be taken for text. */
#pragma once

#include "io/source.h"

/* Refuses such a file by name, from its magic bytes or its suffix. Consumes nothing. */
TN_MUST_USE tn_status tn_source_refuse_foreign(tn_context *cx, tn_source *source);

/* Gives a name such as "Parquet" or "ORC" if the source has the magic bytes of one, or else NULL.
 */
TN_MUST_USE tn_status tn_source_detect_columnar(tn_context *cx, tn_source *source,
                                                const char **format);

/* For callers that read only from the start of a file. */
TN_MUST_USE tn_status tn_source_refuse_columnar(tn_context *cx, tn_source *source);

/* For callers that read only text. Refuses Parquet, ORC and Avro. */
TN_MUST_USE tn_status tn_source_require_text(tn_context *cx, tn_source *source);

/* Whether a file with this name and start is a Hadoop SequenceFile. */
bool tn_is_sequence_file(const char *name, tn_bytes start);
