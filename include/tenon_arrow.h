/* Arrow C streams as the inputs and the result of a join, a diff or a query. docs/arrow.md is the
 * guide, and lists the types. */
#ifndef TENON_ARROW_H
#define TENON_ARROW_H

#include "tenon.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Arrow's ABI. Its specification fixes these names and guards. ---- */

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

#endif

/* ---- Inputs ---- */

typedef struct tn_arrow_input {
    /* Any text, such as "arrow:orders". Wherever the job is given this path, it reads the stream.
     */
    const char *path;
    /* Of record batches. The job takes it over, even if the call fails, and releases it when it is
     * freed. Any of the job's threads may call it, one at a time. */
    struct ArrowArrayStream *stream;
    /* All its batches exist already, as a data frame's do. The job then holds them all, outside its
     * memory cap, and plans with their sizes. Otherwise it pulls them as it needs them. */
    bool is_in_memory;
} tn_arrow_input;

static inline void tn_job_add_arrow_input(tn_job *job, const tn_arrow_input *input);

/* ---- The result ---- */

/* Makes the job's join, diff or query, which then names no `output`, give its rows as a stream.
 * That call fills in `*stream` if it succeeds. It returns once the job is planned, and the job goes
 * on in threads of its own, a few batches ahead of the reader.
 *
 * A later failure comes from get_schema or get_next. Releasing the stream before its end cancels
 * the job, and does not wait. Schemas and batches stay valid until they are released themselves.
 *
 * The job may be freed before the stream, and then calls no more callbacks. If it is freed after
 * the stream has ended or was released, tn_job_free waits for its threads. */
TN_API void tn_job_set_arrow_output(tn_job *job, struct ArrowArrayStream *stream);

/* Call after that, for a reader that has no intervals. Each INTERVAL is then a duration in
 * microseconds, and one that has months is an error. */
TN_API void tn_job_give_durations(tn_job *job);

/* Whether the stream's next call would return at once. Waits up to `seconds` for that. */
TN_API bool tn_job_await_batch(tn_job *job, double seconds);

/* Waits for the job's threads, and gives the status of its run. Call it once the stream has ended,
 * failed or been released, before asking for the job's error, counters or statistics. */
TN_API tn_status tn_job_finish(tn_job *job);

/* See "How structs grow" in tenon.h. */
TN_API void tn_job_add_arrow_input_sized(tn_job *job, const tn_arrow_input *input, size_t size);

static inline void tn_job_add_arrow_input(tn_job *job, const tn_arrow_input *input) {
    tn_job_add_arrow_input_sized(job, input, sizeof *input);
}

#ifdef __cplusplus
}
#endif

#endif
