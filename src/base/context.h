/* The state that all threads of one run share: the first failure, the memory budget, and the
 * callback for warnings. Every call here is safe from any thread. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "tenon.h"

#define TN_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define TN_ALWAYS_INLINE __attribute__((always_inline)) static inline
#define TN_COUNT(array) (sizeof(array) / sizeof *(array))

/* The struct that holds `pointer` as its `member`. */
#define TN_OWNER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* Record a failure, unless one came first, and give its status: `return tn_fail(cx, ...)`. */
#define tn_fail(cx, ...) (tn_record_failure(cx, TN_FAILED, __VA_ARGS__), TN_FAILED)
#define tn_invalid(cx, ...) (tn_record_failure(cx, TN_INVALID, __VA_ARGS__), TN_INVALID)

#define TN_KIB ((size_t)1 << 10)
#define TN_MIB ((size_t)1 << 20)
#define TN_LEAST_MEMORY (32 * TN_MIB)

enum { TN_MESSAGE_SIZE = 4096, TN_MOST_NOTICES = 32, TN_MOST_COLUMNS = 16384, TN_MOST_DEPTH = 256 };

typedef enum { TN_NOTE, TN_WARNING } tn_severity;

typedef enum tn_role { TN_LOCAL_RUN, TN_SUBMITTER, TN_TASK } tn_role;

/* The run's role on a cluster, and its mounted file systems. A child context copies this. */
typedef struct tn_site {
    tn_role role;
    struct tn_file_system *files; /* the latest mount; see base/file_system.h */
} tn_site;

/* Large blocks that were freed and are still mapped, oldest first. Only base/memory.c uses them. */
typedef struct tn_spare_blocks {
    pthread_mutex_t lock;
    struct {
        void *memory;
        size_t size;
    } blocks[128];
    size_t count;
    _Atomic size_t size;
    char *region_next,
        *region_end;    /* what is left of the huge pages that small blocks are cut from */
    size_t small_bytes; /* of the small blocks that were mapped before those */
} tn_spare_blocks;

typedef struct tn_context {
    size_t memory; /* the cap that the user set */
    /* Receives notes and warnings, one call at a time. May be NULL. */
    void (*notify)(void *listener, tn_severity severity, const char *message);
    void *listener;
    tn_site site;
    struct tn_journal *journal; /* on a cluster: what planning sees, which tasks replay */

    _Atomic int status;         /* a tn_status */
    _Atomic bool may_pass;      /* the failure is the system's, so another attempt may succeed */
    _Atomic bool was_cancelled; /* perhaps after a failure */
    /* A value outgrew tn_record_limit, so a plan that does not build it may succeed. */
    _Atomic bool has_long_value;
    _Atomic size_t allocated;
    tn_spare_blocks spare;
    _Atomic size_t largest_record; /* so far, among those of TN_GIANT_RECORD or more */

    pthread_mutex_t lock;
    char message[TN_MESSAGE_SIZE];
    size_t caret; /* if the message points into a query's line: at which character, from 1 */
    uint64_t notices[TN_MOST_NOTICES]; /* hashes of those already given */
    size_t notice_count;
} tn_context;

/* The budget covers one copy of a record this large for each stage, not one for each thread, so
 * code that copies such a record takes turns, and gives the memory back at once. */
#define TN_GIANT_RECORD (256 * TN_KIB)

static inline bool tn_is_on_cluster(const tn_context *cx) {
    return cx->site.role != TN_LOCAL_RUN;
}

void tn_context_init(tn_context *cx, size_t memory);
void tn_context_release(tn_context *cx);

/* Makes the run stop soon. Safe in a signal handler. */
void tn_context_cancel(tn_context *cx);

/* Forgets a failure, once the run's threads have ended, so that it can be tried another way. False
 * if the run was cancelled. */
bool tn_context_recover(tn_context *cx);

/* The first failure's message. Read it once the run's threads have ended. */
const char *tn_context_message(const tn_context *cx);

/* TN_OK until the run has failed or been cancelled. Long loops call it between batches. */
TN_MUST_USE static inline tn_status tn_check(const tn_context *cx) {
    return (tn_status)atomic_load_explicit(&cx->status, memory_order_relaxed);
}

TN_PRINTF(3) void tn_record_failure(tn_context *cx, tn_status status, const char *format, ...);

/* Wrap tn_fail's first argument in this for a system failure, which another attempt may not
 * meet. */
static inline tn_context *tn_blame_system(tn_context *cx) {
    cx->may_pass = true;
    return cx;
}

/* Sends the user a note or a warning. Repeats of a text are dropped, even if they name another
 * line, and so is everything after the first TN_MOST_NOTICES. */
TN_PRINTF(3) void tn_notice(tn_context *cx, tn_severity severity, const char *format, ...);

/* The largest record that a reader may accept. */
size_t tn_record_limit(const tn_context *cx);

/* Readers report each record of TN_GIANT_RECORD or more before they hand it on. */
void tn_note_giant_record(tn_context *cx, size_t size);

static inline size_t tn_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t tn_max(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t tn_clamp(size_t value, size_t least, size_t most) {
    return tn_max(least, tn_min(value, most));
}

/* `unit` is a power of two. */
static inline size_t tn_round_up(size_t value, size_t unit) {
    return (value + unit - 1) & ~(unit - 1);
}

/* The least power of two that is `value` or more. */
static inline size_t tn_power_of_two(size_t value) {
    return value <= 1 ? 1 : (size_t)2 << (63 - __builtin_clzll(value - 1));
}
