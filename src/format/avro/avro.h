/* Avro container files.
 *
 * Only resolve.c and rewrite.c know of two schemas at once. They turn the writer's bytes into the
 * bytes that the reader's schema would have given, so all else works with one schema. */
#pragma once

#include "format/reader.h"
#include "format/writer.h"

#define TN_AVRO_MAGIC "Obj\x01"

tn_reader_open tn_avro_reader_open;
tn_writer_open tn_avro_writer_open;

/* A writer for rows whose last column is a record that is already encoded by `schema`. */
TN_MUST_USE tn_status tn_avro_encoded_writer_open(tn_arena *arena, const char *schema,
                                                  tn_writer **writer);
