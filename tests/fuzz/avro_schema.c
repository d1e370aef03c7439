/* An input is a writer's schema, a reader's schema, and a value, with a line break after each of
 * the first two. If the value can be resolved, the result must be just one value of the reader's.
 * A schema that Jansson can read must be read as the same tree. */
#include "format/avro/decode.h"
#include "format/avro/json.h"
#include "format/avro/resolve.h"
#include "support/fuzz.h"

static tn_status compare_trees(tn_arena *arena, tn_bytes text) {
    json_t *ours,
        *theirs = json_loadb(text.data, text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    tn_status status = tn_avro_json_parse(arena, "schema", text, &ours);
    /* Jansson overlooks a NUL after a number or a word. */
    REQUIRE(!theirs || memchr(text.data, '\0', text.size) ||
            (status == TN_OK && json_equal(ours, theirs)));
    json_decref(theirs);
    return status;
}

static tn_status take_schema(tn_arena *arena, tn_bytes *rest, const tn_avro_node **node) {
    const char *end = memchr(rest->data, '\n', rest->size);
    tn_bytes line = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
    *rest = tn_bytes_after(*rest, line.size + (end != NULL));
    TN_TRY(compare_trees(arena, line));
    return tn_avro_schema_parse(arena, "schema", line, node);
}

static tn_status resolve_value(tn_arena *arena, tn_bytes rest) {
    const tn_avro_node *writer, *reader;
    const tn_avro_plan *plan;
    TN_TRY(take_schema(arena, &rest, &writer));
    TN_TRY(take_schema(arena, &rest, &reader));
    TN_TRY(tn_avro_resolve(arena, writer, reader, TN_AVRO_READING, &plan));
    tn_buffer *buffers;
    TN_NEW(buffers, arena, 2);
    TN_TRY(tn_buffer_init_in(&buffers[0], arena));
    TN_TRY(tn_buffer_init_in(&buffers[1], arena));

    tn_avro_in in;
    tn_avro_in_over(&in, rest);
    if (!tn_avro_rewrite(&in, plan, &buffers[0], &buffers[1]) || !buffers[1].size)
        return TN_FAILED;
    TN_TRY(tn_check(arena->cx));
    tn_avro_in_over(&in, tn_buffer_view(&buffers[1]));
    REQUIRE(tn_avro_skip(&in, reader) ? in.at == in.end : strstr(in.problem.text, "limit") != NULL);
    tn_value value;
    tn_avro_in_over(&in, tn_buffer_view(&buffers[1]));
    REQUIRE(!tn_avro_decode(&in, reader, arena, &buffers[0], &value) || in.at == in.end);
    return TN_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tn_context cx;
    tn_arena arena;
    tn_context_init(&cx, TN_LEAST_MEMORY);
    tn_arena_init(&arena, &cx);
    resolve_value(&arena, (tn_bytes){(const char *)data, size});
    tn_arena_release(&arena);
    REQUIRE(cx.allocated == 0);
    tn_context_release(&cx);
    return 0;
}
