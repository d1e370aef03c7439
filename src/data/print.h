/* Values as text. */
#pragma once

#include "base/buffer.h"
#include "data/value.h"

/* Appends the value as it stands in CSV output, before quoting. NULL adds nothing. */
void tn_value_print(const tn_value *value, tn_buffer *out);

/* The same as a view: of the value's own bytes if it is text, or else of `scratch`, emptied first.
 */
tn_bytes tn_value_text(const tn_value *value, tn_buffer *scratch);
