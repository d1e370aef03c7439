#include "format/avro/json.h"

#include <malloc.h>

#include "base/bytes.h"
#include "base/text.h"

/* Jansson's tree takes up to about this many bytes for each byte of compact text. */
enum { TREE_BYTES = 14 };

static size_t string_size(tn_bytes text) {
    size_t size = 1;
    while (size < text.size && text.data[size] != '"')
        size += text.data[size] == '\\' ? 2 : 1;
    return tn_min(size + 1, text.size);
}

/* 0 if no comment starts here, or it never ends. */
static size_t comment_size(tn_bytes text) {
    bool is_line = tn_bytes_start_with(text, tn_bytes_of("//"));
    if (!is_line && !tn_bytes_start_with(text, tn_bytes_of("/*")))
        return 0;
    tn_bytes ending = tn_bytes_of(is_line ? "\n" : "*/");
    const char *end = memmem(text.data + 2, text.size - 2, ending.data, ending.size);
    return end ? (size_t)(end - text.data) + ending.size : is_line ? text.size : 0;
}

static size_t non_finite_size(tn_bytes text) {
    static const char *const words[] = {"NaN", "Infinity", "-Infinity"};
    for (size_t i = 0; i < TN_COUNT(words); i++)
        if (tn_bytes_start_with(text, tn_bytes_of(words[i])))
            return strlen(words[i]);
    return 0;
}

/* Avro's Java library allows comments, and Python's write a default of NaN without quotes. */
static void make_strict(tn_bytes text, tn_buffer *out) {
    for (size_t size; text.size; text = tn_bytes_after(text, size)) {
        if ((size = comment_size(text))) {
            for (size_t i = 0; i < size; i++)
                tn_buffer_put(out, text.data[i] == '\n' ? '\n' : ' ');
        } else if ((size = non_finite_size(text))) {
            tn_buffer_printf(out, "\"%.*s\"", (int)size, text.data);
        } else {
            size = *text.data == '"' ? string_size(text) : *text.data == '/' ? text.size : 1;
            tn_buffer_append(out, text.data, size);
        }
    }
}

typedef struct {
    tn_context *cx;
    json_t *json;
    size_t charged;
} held_tree;

static void release_tree(void *object) {
    held_tree *tree = object;
    json_decref(tree->json);
    if (tree->charged > TN_MIB)
        malloc_trim(0); /* or the pages would stay resident, outside the budget */
    tn_refund(tree->cx, tree->charged);
}

tn_status tn_avro_json_parse(tn_arena *arena, const char *source, tn_bytes text, json_t **json) {
    tn_context *cx = arena->cx;
    held_tree *tree;
    TN_NEW(tree, arena, 1);
    TN_TRY(tn_charge(cx, text.size * TREE_BYTES));
    *tree = (held_tree){.cx = cx, .charged = text.size * TREE_BYTES};
    TN_TRY(tn_arena_defer(arena, release_tree, tree));

    tn_buffer strict;
    tn_buffer_init(&strict, cx);
    make_strict(text, &strict);
    text = tn_buffer_view(&strict);
    json_error_t error;
    *json = tree->json = json_loadb(text.data, text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    tn_buffer_release(&strict);
    if (*json)
        return tn_check(cx);
    if (json_error_code(&error) == json_error_stack_overflow)
        return tn_fail(cx, "%s: bad Avro schema: its nesting is past the limit of %d deep", source,
                       TN_MOST_DEPTH);
    return tn_fail(cx, "%s: bad Avro schema: line %d, column %d is not JSON: %s", source,
                   error.line, error.column, tn_show_bare(tn_bytes_of(error.text)).text);
}

const char *tn_avro_json_text(tn_arena *arena, const json_t *json) {
    const size_t flags = JSON_COMPACT | JSON_ENCODE_ANY;
    size_t size = json_dumpb(json, NULL, 0, flags);
    char *text = tn_arena_zeroed(arena, size + 1, 1);
    if (text && size && json_dumpb(json, text, size, flags) == size)
        return text;
    tn_record_failure(arena->cx, TN_FAILED, "out of memory for an Avro schema");
    return NULL;
}
