/* Checks many strings for UTF-8 at once. */
#pragma once

#include "data/value.h"

/* The number of the first cell that is not UTF-8, or `count`. All of them lie within `span`. */
size_t tn_find_bad_utf8(const tn_value *cells, size_t count, tn_bytes span);
