/* Where bad rows go: into the run's error, or, with `ignore_errors`, into a count and a file. */
#pragma once

#include "base/buffer.h"

typedef struct tn_bad_row {
    const char *file;
    uint64_t line;
    const char *reason; /* names the column, the value and the option that would fix it */
    tn_bytes text;
} tn_bad_row;

/* Receives the rows that were skipped, from any thread. */
typedef struct tn_rejects {
    tn_status (*add)(struct tn_rejects *rejects, const tn_bad_row *row);
} tn_rejects;
