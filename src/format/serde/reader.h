/* What the readers of this folder share. */
#pragma once

#include "format/serde/rows.h"

/* Reads lines whose fields one byte separates, with the CSV scanner. */
TN_MUST_USE tn_status tn_delimited_reader_open(tn_arena *arena, tn_source *source,
                                               const tn_declared_table *table, char separator,
                                               uint64_t first_line, tn_reader **reader);

/* Replaces a source with one that lacks its byte order mark, header and footer, and is UTF-8. */
TN_MUST_USE tn_status tn_source_trim_text(tn_arena *arena, const tn_text_form *form,
                                          tn_source **source);

/* Nested values can take 32 times the room of their text, so a batch of them ends at this size. */
#define TN_MOST_NESTED_TEXT (32 * TN_KIB)

/* Whether the request projects a nested column. */
bool tn_projects_nested(const tn_declared_table *table, const tn_request *request);
