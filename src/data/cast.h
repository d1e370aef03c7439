/* Reading a value as another type. */
#pragma once

#include "data/schema.h"

/* Converts as SQL's CAST does. Returns false, with `to` untouched, if the value is not of that
 * type. Bytes that the result needs come from `arena`; a failure there also fails the run. */
bool tn_value_cast(const tn_value *from, tn_type type, const tn_spelling *spelling, tn_arena *arena,
                   tn_value *to);

/* Why a cast gave false, and the read option that would mend it. */
tn_shown tn_cast_complaint(const tn_value *from, tn_type type, const tn_spelling *spelling);
