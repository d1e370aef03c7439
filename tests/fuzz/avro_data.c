/* The Avro reader must give one outcome however its input is split, and leave nothing allocated. */
#include <sys/mman.h>
#include <unistd.h>

#include "../read_dataset.h"
#include "base/hash.h"
#include "support/fuzz.h"

typedef struct {
    tn_status status;
    uint64_t hash; /* of the rows */
} outcome;

static tn_status read_all(tn_arena *arena, const char *path, size_t split_size, tn_buffer *rows) {
    tn_dataset *dataset;
    TN_TRY(tn_dataset_open(arena, path, &(tn_read_options){.format = "avro"}, &dataset));
    tn_dataset_allow(dataset, 1, NULL);
    TN_TRY(tn_dataset_read_headers(dataset));
    return read_dataset(arena, dataset, split_size, rows);
}

static outcome run(const char *path, size_t split_size) {
    tn_context cx;
    tn_arena arena;
    tn_buffer rows;
    tn_context_init(&cx, TN_LEAST_MEMORY);
    tn_arena_init(&arena, &cx);
    tn_buffer_init(&rows, &cx);
    outcome o = {read_all(&arena, path, split_size, &rows), 0};
    if (o.status == TN_OK)
        o.hash = XXH3_64bits(rows.data, rows.size);
    tn_buffer_release(&rows);
    tn_arena_release(&arena);
    REQUIRE(cx.allocated == 0 && o.status == tn_check(&cx));
    tn_context_release(&cx);
    return o;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int fd = memfd_create("avro", 0);
    REQUIRE(fd >= 0 && write(fd, data, size) == (ssize_t)size);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    outcome whole = run(path, TN_MIB), split = run(path, 1 + size % 67);
    REQUIRE(whole.status == split.status && whole.hash == split.hash);
    close(fd);
    return 0;
}
