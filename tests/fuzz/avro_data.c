/* The Avro reader must give one outcome however its input is split, and rows that are sound JSON.
 *
 * An input is a container file. As nearly any edit of one breaks a size in it, an input may instead
 * be a schema, a line break, a byte with the number of records, and those records. */
#include <jansson.h>

#include "../read_dataset.h"
#include "base/hash.h"
#include "format/avro/avro.h"
#include "format/avro/wire.h"
#include "support/memory_file.h"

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

static void check_rows(tn_bytes rows) {
    enum { LENIENT = JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL | JSON_DISABLE_EOF_CHECK };
    json_error_t error;
    json_t *first = rows.size ? json_loadb(rows.data, rows.size, LENIENT, &error) : json_null();
    REQUIRE(first || json_error_code(&error) == json_error_null_byte_in_key);
    json_decref(first);
}

static outcome run(const char *path, size_t split_size) {
    tn_context cx;
    tn_arena arena;
    tn_buffer rows;
    tn_context_init(&cx, TN_LEAST_MEMORY);
    tn_arena_init(&arena, &cx);
    tn_buffer_init(&rows, &cx);
    outcome o = {read_all(&arena, path, split_size, &rows), 0};
    if (o.status == TN_OK) {
        o.hash = XXH3_64bits(rows.data, rows.size);
        check_rows(tn_buffer_view(&rows));
    }
    tn_buffer_release(&rows);
    tn_arena_release(&arena);
    REQUIRE(cx.allocated == 0 && o.status == tn_check(&cx));
    tn_context_release(&cx);
    return o;
}

static memory_file container_of(tn_bytes input) {
    const char *line_end = memchr(input.data, '\n', input.size), *marker = "sixteen bytes...";
    const tn_bytes schema = {input.data, line_end ? (size_t)(line_end - input.data) : input.size};
    if (tn_bytes_start_with(input, tn_bytes_of(TN_AVRO_MAGIC)) || schema.size + 2 > input.size)
        return memory_file_of(input.data, input.size);
    tn_context cx;
    tn_buffer out;
    tn_context_init(&cx, TN_LEAST_MEMORY);
    tn_buffer_init(&out, &cx);
    tn_buffer_printf(&out, TN_AVRO_MAGIC);
    tn_avro_put_long(&out, 1);
    tn_avro_put_sized(&out, tn_bytes_of("avro.schema"));
    tn_avro_put_sized(&out, schema);
    tn_avro_put_long(&out, 0);
    tn_buffer_printf(&out, "%s", marker);
    for (int block = 0; block < 2; block++) {
        tn_avro_put_long(&out, (uint8_t)line_end[1]);
        tn_avro_put_sized(&out, tn_bytes_after(input, schema.size + 2));
        tn_buffer_printf(&out, "%s", marker);
    }
    memory_file file = memory_file_of(out.data, out.size);
    tn_buffer_release(&out);
    tn_context_release(&cx);
    return file;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const memory_file file = container_of((tn_bytes){(const char *)data, size});
    outcome whole = run(file.path, TN_MIB), split = run(file.path, 1 + size % 67);
    REQUIRE(whole.status == split.status && whole.hash == split.hash);
    close(file.fd);
    return 0;
}
