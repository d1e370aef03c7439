/* The names that a query may call, for completion. A name may come more than once. */
#pragma once

#include "base/bytes.h"

typedef void tn_name_visitor(void *state, tn_bytes name);

void tn_list_functions(tn_name_visitor *visit, void *state);
void tn_list_aggregates_by_name(tn_name_visitor *visit, void *state);
