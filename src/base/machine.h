/* What this process may use of the machine. */
#pragma once

#include <stddef.h>

size_t tn_machine_cores(void);

/* RAM, or the tightest limit of the process's cgroups. */
size_t tn_machine_memory(void);

/* Seconds on a clock that never steps. */
double tn_machine_clock(void);
