/* Lines for --explain, put together from clauses. A failure shows in the context. */
#pragma once

#include "plan/query/relation.h"

/* Appends `lead` and the expressions to `*line`, which may be NULL. Does nothing without any. */
void tn_tell(tn_planner *p, const char **line, const char *lead, const tn_exprs *exprs);

/* The same for conditions. Those that have dropped their rows already are left out. */
void tn_tell_tests(tn_planner *p, const char **line, const char *lead, const tn_exprs *tests);
