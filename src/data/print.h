/* Values as text. */
#pragma once

#include "base/text.h"
#include "data/value.h"

/* Appends the value as it stands in CSV output, before quoting. NULL adds nothing. */
void tn_value_print(const tn_value *value, tn_buffer *out);

/* The same as a view: of the value's own bytes if it is text, or else of `scratch`, emptied first.
 */
tn_bytes tn_value_text(const tn_value *value, tn_buffer *scratch);

enum { TN_SCALAR_ROOM = 64 };

/* Writes a value whose kind is scalar into TN_SCALAR_ROOM bytes, and returns the end. */
char *tn_scalar_spell(const tn_value *value, char *room);

/* For a message. Only text is in quotes. */
tn_shown tn_value_show(const tn_value *value);
