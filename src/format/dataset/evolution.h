/* Schema evolution: the files of a dataset may store one column with different types. The dataset's
 * type holds the values of them all. The fields of structs are unioned by name. */
#pragma once

#include "base/journal.h"
#include "format/reader.h"

/* Widens `*known` to hold the values of `other` too. New parts are copied to `arena`. */
TN_MUST_USE tn_status tn_type_widen(tn_type *known, tn_type other, tn_arena *arena);

/* The calls below relate a dataset's `type` to a file's `stored` type, which it was widened by. */

/* The stored field that gives a field of `type`, or TN_NO_FIELD if that is NULL in this file. */
size_t tn_stored_field(tn_type type, size_t field, tn_type stored);

/* Renumbers the fields of a projection. */
TN_MUST_USE tn_status tn_field_projection_for_stored(tn_arena *arena,
                                                     const tn_field_projection *fields,
                                                     tn_type type, tn_type stored,
                                                     const tn_field_projection **renumbered);

/* Replaces a vector of the stored type. The result borrows from it and from `arena`. */
TN_MUST_USE tn_status tn_vector_widen(tn_vector *vector, tn_type type, tn_arena *arena);

/* Records a type, or replays it into `arena`. */
TN_MUST_USE tn_status tn_type_journal(tn_type *type, tn_journal *journal, tn_arena *arena);
