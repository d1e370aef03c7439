/* What this process may use of the machine. */
#pragma once

#include <stddef.h>

size_t tn_machine_cores(void);

/* RAM, or the tightest limit of the process's cgroups. */
size_t tn_machine_memory(void);

/* How many files it may have open. */
size_t tn_machine_descriptors(void);

/* The folder for temporary files: `chosen` unless that is NULL, or else $TMPDIR or /tmp. */
const char *tn_machine_temp_dir(const char *chosen);

/* Seconds on a clock that never steps. */
double tn_machine_clock(void);
