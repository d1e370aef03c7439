#include "engine/run.h"

#include "base/machine.h"
#include "data/batch.h"

/* A thread's split, its index of that, its pieces of output and its stack. */
#define THREAD_BUFFERS (3 * TN_MIB / 2)

/* Each has a vector for every column, which adds up in a very wide table. */
enum { BATCHES_PER_THREAD = 3 };

/* The cells of all the batches that a thread may hold. Few of a deep plan's are in use at once, and
 * short batches cost more than cache misses do, so they get a share of the memory. */
#define LEAST_BATCH_BYTES (512 * TN_KIB)
#define MOST_BATCH_BYTES (8 * TN_MIB)
enum { BATCH_SHARE = 64 };

/* A split is as large as will stay in a core's own cache. */
#define SPLIT_SIZE (256 * TN_KIB)

/* A record at the limit can be in this many places at once on its way from reader to writer. The
 * first few megabytes of that come out of the budget's grace. */
enum { GIANT_COPIES = 6 };
#define GIANT_GRACE (6 * TN_MIB)

/* Beside a writer, all the operators together count as at most this many. */
enum { MOST_SHARES_OF_POOL = 3 };

size_t tn_default_memory(void) {
    return tn_max(tn_machine_memory() / 2, TN_LEAST_MEMORY);
}

static size_t less(size_t total, size_t part) {
    return total - tn_min(total, part);
}

tn_status tn_run_init(tn_run *run, tn_arena *arena, const tn_run_options *options,
                      tn_demand demand) {
    tn_context *cx = arena->cx;
    size_t row_bytes = tn_max(demand.columns, 1) * sizeof(tn_value);
    size_t most_threads = options->threads ? options->threads : tn_machine_cores();
    size_t batch_bytes =
        tn_clamp(cx->memory / BATCH_SHARE / most_threads, LEAST_BATCH_BYTES, MOST_BATCH_BYTES);
    size_t batch_rows = tn_clamp(batch_bytes / row_bytes, 1, TN_MOST_BATCH_ROWS);
    size_t per_thread = THREAD_BUFFERS + demand.cursor + 2 * batch_rows * row_bytes +
                        BATCHES_PER_THREAD * demand.columns * sizeof(tn_vector);
    /* The plan of a very wide table may already hold most of the memory. */
    size_t for_threads = tn_min(cx->memory / 4, less(cx->memory, cx->allocated) / 2);
    size_t threads = tn_clamp(most_threads, 1, for_threads / per_thread);

    size_t spool_room = demand.has_spools ? cx->memory / 16 : 0;
    size_t set_aside = cx->allocated + TN_SPILL_MEMORY + spool_room + demand.codecs +
                       demand.scan_caches + threads * per_thread +
                       less(GIANT_COPIES * tn_record_limit(cx), GIANT_GRACE);
    size_t for_rows = tn_max(less(cx->memory, set_aside), cx->memory / 16);
    size_t sharers = tn_min(demand.reducers, MOST_SHARES_OF_POOL) + demand.writers;
    size_t writer_memory = for_rows / tn_max(sharers, 1);
    *run = (tn_run){
        .cx = cx,
        .threads = threads,
        .batch_rows = batch_rows,
        .split_size = options->split_size ? options->split_size : SPLIT_SIZE,
        .pool = options->quota ? options->quota : for_rows - demand.writers * writer_memory,
        .is_overcommitted = for_rows > less(cx->memory, set_aside),
        .is_pool_for_each = options->quota,
        .most_reservations = demand.reducers,
        .writer_memory = options->quota ? options->quota : writer_memory,
        .temp_dir = tn_machine_temp_dir(options->temp_dir),
    };
    if (spool_room) {
        TN_NEW(run->spools, arena, 1);
        *run->spools = (tn_spool_pool){arena, spool_room};
    }
    return tn_spill_new(arena, run->temp_dir, &run->spill);
}
