/* Values as text. */
#pragma once

#include "base/text.h"
#include "data/value.h"

/* Appends the value as it stands in CSV output, before quoting. NULL adds nothing. */
void tn_value_print(const tn_value *value, tn_buffer *out);

/* The same as a view: of the value's own bytes if it is text, or else of `scratch`, emptied first.
 */
tn_bytes tn_value_text(const tn_value *value, tn_buffer *scratch);

/* Makes text of this `kind` from bytes that are not UTF-8, as DuckDB does: all but printable ASCII
 * is written as \xFF, and so are quotes and backslashes. */
TN_MUST_USE tn_status tn_blob_escape(tn_bytes bytes, tn_kind kind, tn_arena *arena, tn_value *text);

/* The blob that prints as this text. False if there is none, or if `arena` fails. */
bool tn_base64_parse(tn_bytes text, tn_arena *arena, tn_value *blob);

enum { TN_SCALAR_ROOM = 64 };

/* Writes a value whose kind is scalar into TN_SCALAR_ROOM bytes, and returns the end. */
char *tn_scalar_format(const tn_value *value, char *room);

/* For a message. Only text is in quotes. */
tn_shown tn_value_show(const tn_value *value);
