/* The Avro reader must give one outcome however its input is split, and rows that are sound JSON.
 * Written as Avro again, they must read the same.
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
    uint64_t hash;   /* of what was written */
    bool loses_type; /* some values of a column may go to Avro as text */
} outcome;

static tn_status read_all(tn_arena *arena, const char *path, size_t split_size,
                          tn_writer_open *open_writer, tn_buffer *rows, outcome *o) {
    tn_dataset *dataset;
    TN_TRY(tn_dataset_open(arena, path, &(tn_read_options){.format = "avro"}, &dataset));
    tn_dataset_allow(dataset, 1, NULL);
    TN_TRY(tn_dataset_read_headers(dataset));
    const tn_schema *schema = tn_dataset_schema(dataset);
    for (const tn_column *c = schema->columns; c < schema->columns + schema->count; c++)
        o->loses_type |= c->type.kind == TN_ANY || (c->type.kind == TN_NESTED && !c->traits.shape);
    return read_dataset(arena, dataset, split_size, open_writer, rows);
}

static void check_rows(tn_bytes rows) {
    enum { LENIENT = JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL | JSON_DISABLE_EOF_CHECK };
    json_error_t error = {0};
    json_t *first = rows.size ? json_loadb(rows.data, rows.size, LENIENT, &error) : json_null();
    REQUIRE(first || json_error_code(&error) == json_error_null_byte_in_key);
    json_decref(first);
}

/* Writes Avro to `copy`, if that is given, and else JSON. */
static outcome run(const char *path, size_t split_size, memory_file *copy) {
    tn_context cx;
    tn_arena arena;
    tn_buffer rows;
    tn_context_init(&cx, TN_LEAST_MEMORY);
    tn_arena_init(&arena, &cx);
    tn_buffer_init(&rows, &cx);
    outcome o = {0};
    o.status = read_all(&arena, path, split_size, copy ? tn_avro_writer_open : tn_json_writer_open,
                        &rows, &o);
    if (copy) {
        *copy = memory_file_of(tn_buffer_view(&rows).data, rows.size);
    } else if (o.status == TN_OK) {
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
    if (!line_end || line_end + 1 == input.data + input.size ||
        tn_bytes_start_with(input, tn_bytes_of(TN_AVRO_MAGIC)))
        return memory_file_of(input.data, input.size);
    const tn_bytes schema = {input.data, (size_t)(line_end - input.data)};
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
    outcome whole = run(file.path, TN_MIB, NULL), split = run(file.path, 1 + size % 67, NULL);
    REQUIRE(whole.status == split.status && whole.hash == split.hash);
    if (whole.status == TN_OK) {
        memory_file copy;
        if (run(file.path, TN_MIB, &copy).status == TN_OK) {
            outcome again = run(copy.path, TN_MIB, NULL);
            bool may_differ = whole.loses_type || memmem(data, size, "big-decimal", 11);
            REQUIRE(again.status == TN_OK && (again.hash == whole.hash || may_differ));
        }
        close(copy.fd);
    }
    close(file.fd);
    return 0;
}
