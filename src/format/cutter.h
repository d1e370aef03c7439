/* Finds where a file can be cut, so that other processes read the pieces side by side, and give the
 * rows and the line numbers that one reader would. */
#pragma once

#include "io/source.h"

/* The start of a record. */
typedef struct tn_position {
    uint64_t offset;
    uint64_t line; /* or the record's number */
} tn_position;

/* Only for a source whose size is known, and before any claim. Bad data is not an error here: it
 * stops a walk short, and the scan reports it. */
typedef struct tn_cutter {
    tn_position first;
    /* Moves `*offset` on to where a record probably starts. */
    tn_status (*guess)(struct tn_cutter *cutter, tn_buffer *scratch, uint64_t *offset);
    /* Moves `*place` past all the records that end by `limit`. */
    tn_status (*walk)(struct tn_cutter *cutter, tn_buffer *scratch, tn_position *place,
                      uint64_t limit);
    /* Sets the line number, after the source has been moved. */
    void (*resume)(struct tn_cutter *cutter, uint64_t line);
} tn_cutter;
