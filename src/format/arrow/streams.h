/* The Arrow streams that a program has given a run: tables to read, and a place for the result.
 * Paths name them, as they do files and databases. */
#pragma once

#include "base/file_system.h"
#include "data/schema.h"
#include "tenon_arrow.h"

/* The path of the output that goes to the sink. */
#define TN_ARROW_OUTPUT "arrow:result"

typedef struct tn_arrow_sink {
    /* Takes over a batch, even if it fails, and may wait for room. All the batches have one schema.
     * The last call of a run has no batch. Safe from any thread. */
    tn_status (*put)(struct tn_arrow_sink *sink, const tn_schema *schema, struct ArrowArray *batch);
    bool wants_durations; /* for all intervals */
} tn_arrow_sink;

typedef struct tn_arrow_streams {
    tn_file_system files;          /* so that every context of the run can find them */
    struct tn_arrow_table *tables; /* the latest */
    tn_arrow_sink *sink;           /* may be NULL */
} tn_arrow_streams;

/* NULL if there are none. */
tn_arrow_streams *tn_arrow_streams_of(const tn_context *cx);

/* The same, but it mounts them if need be. They live as long as `arena`. */
TN_MUST_USE tn_status tn_arrow_streams_mount(tn_arena *arena, tn_arrow_streams **streams);

static inline bool tn_is_arrow_output(const char *path) {
    return path && strcmp(path, TN_ARROW_OUTPUT) == 0;
}
