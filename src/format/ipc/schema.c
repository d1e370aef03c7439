#include "format/ipc/schema.h"

#include <stdlib.h>
#include <string.h>

#include "format/arrow/import.h"
#include "format/ipc/spec.h"

enum { ENDIANNESS, FIELDS };
enum { NAME, IS_NULLABLE, TYPE_KIND, TYPE, ENCODING, CHILDREN, METADATA };
enum { KEY, VALUE };
enum { ENCODING_ID, INDEX_TYPE };

// clang-format off
enum {
    NULL_TYPE = 1, INT, FLOATING_POINT, BINARY, UTF8, BOOL, DECIMAL, DATE, TIME, TIMESTAMP,
    INTERVAL, LIST, STRUCT, UNION, FIXED_BINARY, FIXED_LIST, MAP, DURATION, LARGE_BINARY,
    LARGE_UTF8, LARGE_LIST, RUN_END_ENCODED, BINARY_VIEW, UTF8_VIEW, LIST_VIEW, LARGE_LIST_VIEW,
};
// clang-format on

/* A type's table holds up to two numbers that choose its format. */
typedef struct {
    const char *format; /* or its start, if it ends in a colon */
    tn_ipc_layout layout;
    size_t width;
    int64_t kind, first, second;
} type_form;

static const type_form forms[] = {
    {"n", TN_IPC_NULL, 0, NULL_TYPE, 0, 0},
    {"b", TN_IPC_BITS, 0, BOOL, 0, 0},
    {"c", TN_IPC_FIXED, 1, INT, 8, true},
    {"s", TN_IPC_FIXED, 2, INT, 16, true},
    {"i", TN_IPC_FIXED, 4, INT, 32, true},
    {"l", TN_IPC_FIXED, 8, INT, 64, true},
    {"_pli128", TN_IPC_FIXED, 16, INT, 128, true}, /* of Polars */
    {"C", TN_IPC_FIXED, 1, INT, 8, false},
    {"S", TN_IPC_FIXED, 2, INT, 16, false},
    {"I", TN_IPC_FIXED, 4, INT, 32, false},
    {"L", TN_IPC_FIXED, 8, INT, 64, false},
    {"_plu128", TN_IPC_FIXED, 16, INT, 128, false},
    {"e", TN_IPC_FIXED, 2, FLOATING_POINT, 0, 0},
    {"f", TN_IPC_FIXED, 4, FLOATING_POINT, 1, 0},
    {"g", TN_IPC_FIXED, 8, FLOATING_POINT, 2, 0},
    {"d:", TN_IPC_FIXED, 0, DECIMAL, 0, 0},
    {"w:", TN_IPC_FIXED, 0, FIXED_BINARY, 0, 0},
    {"tdD", TN_IPC_FIXED, 4, DATE, 0, 0},
    {"tdm", TN_IPC_FIXED, 8, DATE, 1, 0},
    {"tts", TN_IPC_FIXED, 4, TIME, 0, 32},
    {"ttm", TN_IPC_FIXED, 4, TIME, 1, 32},
    {"ttu", TN_IPC_FIXED, 8, TIME, 2, 64},
    {"ttn", TN_IPC_FIXED, 8, TIME, 3, 64},
    {"tss:", TN_IPC_FIXED, 8, TIMESTAMP, 0, 0},
    {"tsm:", TN_IPC_FIXED, 8, TIMESTAMP, 1, 0},
    {"tsu:", TN_IPC_FIXED, 8, TIMESTAMP, 2, 0},
    {"tsn:", TN_IPC_FIXED, 8, TIMESTAMP, 3, 0},
    {"tDs", TN_IPC_FIXED, 8, DURATION, 0, 0},
    {"tDm", TN_IPC_FIXED, 8, DURATION, 1, 0},
    {"tDu", TN_IPC_FIXED, 8, DURATION, 2, 0},
    {"tDn", TN_IPC_FIXED, 8, DURATION, 3, 0},
    {"tiM", TN_IPC_FIXED, 4, INTERVAL, 0, 0},
    {"tiD", TN_IPC_FIXED, 8, INTERVAL, 1, 0},
    {"tin", TN_IPC_FIXED, 16, INTERVAL, 2, 0},
    {"z", TN_IPC_BYTES, 4, BINARY, 0, 0},
    {"u", TN_IPC_BYTES, 4, UTF8, 0, 0},
    {"Z", TN_IPC_BYTES, 8, LARGE_BINARY, 0, 0},
    {"U", TN_IPC_BYTES, 8, LARGE_UTF8, 0, 0},
    {"vz", TN_IPC_VIEWS, 16, BINARY_VIEW, 0, 0},
    {"vu", TN_IPC_VIEWS, 16, UTF8_VIEW, 0, 0},
    {"+s", TN_IPC_STRUCT, 0, STRUCT, 0, 0},
    {"+w:", TN_IPC_FIXED_LIST, 0, FIXED_LIST, 0, 0},
    {"+l", TN_IPC_LIST, 4, LIST, 0, 0},
    {"+m", TN_IPC_LIST, 4, MAP, 0, 0},
    {"+L", TN_IPC_LIST, 8, LARGE_LIST, 0, 0},
    {"+vl", TN_IPC_LIST_VIEW, 4, LIST_VIEW, 0, 0},
    {"+vL", TN_IPC_LIST_VIEW, 8, LARGE_LIST_VIEW, 0, 0},
    {"+r", TN_IPC_RUNS, 0, RUN_END_ENCODED, 0, 0},
    {"+us:", TN_IPC_UNION, 1, UNION, 0, 0},
    {"+ud:", TN_IPC_UNION, 2, UNION, 1, 0},
};

/* ---- Reading ---- */

typedef struct {
    tn_arena *arena;
    const char *name;
    tn_ipc_schema *schema;
    size_t column;
    size_t fields_left; /* tables may be shared, so a small buffer could describe a vast tree */
} schema_reader;

static const type_form *find_form(int64_t kind, tn_flat_table type) {
    const bool is_milliseconds = kind == DATE || kind == TIME || kind == DURATION; /* by default */
    const bool has_enum = is_milliseconds || kind == FLOATING_POINT || kind == TIMESTAMP ||
                          kind == INTERVAL || kind == UNION;
    const int64_t first = kind == INT ? tn_flat_number(type, 0, 4, 0)
                          : has_enum  ? tn_flat_number(type, 0, 2, is_milliseconds)
                                      : 0;
    const int64_t second = kind == INT    ? tn_flat_number(type, 1, 1, false) != 0
                           : kind == TIME ? tn_flat_number(type, 1, 4, 32)
                                          : 0;
    for (const type_form *form = forms; form < forms + TN_COUNT(forms); form++)
        if (form->kind == kind && form->first == first && form->second == second)
            return form;
    return NULL;
}

static tn_status read_type(const schema_reader *r, int64_t kind, tn_flat_table type,
                           tn_ipc_field *field) {
    const type_form *form = find_form(kind, type);
    if (!form)
        return tn_fail(r->arena->cx, "%s: the field %s has an Arrow type that tenon does not know",
                       r->name, tn_show(tn_bytes_of(field->described.name)).text);
    const char *format = form->format;
    field->layout = form->layout;
    field->width = form->width;
    if (kind == DECIMAL) {
        const int bits = (int)tn_flat_number(type, 2, 4, 128);
        field->width = (size_t)bits / 8;
        format = tn_arena_printf(r->arena, "d:%d,%d,%d", (int)tn_flat_number(type, 0, 4, 0),
                                 (int)tn_flat_number(type, 1, 4, 0), bits);
    } else if (kind == FIXED_BINARY || kind == FIXED_LIST) {
        field->width = (size_t)tn_flat_number(type, 0, 4, 0);
        format = tn_arena_printf(r->arena, "%s%zu", format, field->width);
    } else if (kind == TIMESTAMP) {
        format = tn_arena_printf(r->arena, "%s%s", format, tn_flat_string(type, 1));
    }
    if (field->width > INT32_MAX)
        return tn_ipc_corrupt(r->arena->cx, r->name, "a type has a negative size");
    field->described.format = format;
    return format ? TN_OK : TN_FAILED;
}

static tn_status read_field(schema_reader *r, tn_flat_table from, size_t depth, size_t node,
                            tn_ipc_field *field);

/* The first child's node is `field->end_node`. */
static tn_status read_children(schema_reader *r, tn_flat_vector from, size_t depth,
                               tn_ipc_field *field) {
    if (from.count > r->fields_left)
        return tn_ipc_corrupt(r->arena->cx, r->name, "its schema repeats its own parts");
    r->fields_left -= from.count;
    field->child_count = from.count;
    field->described.n_children = (int64_t)from.count;
    TN_NEW(field->children, r->arena, from.count);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): an array of pointers
    TN_NEW(field->described.children, r->arena, from.count);
    for (size_t i = 0; i < from.count; i++) {
        tn_ipc_field *child = &field->children[i];
        r->column = depth ? r->column : i;
        TN_TRY(read_field(r, tn_flat_item_table(from, i), depth + 1, field->end_node, child));
        field->described.children[i] = &child->described;
        field->end_node = child->end_node;
    }
    return TN_OK;
}

static void start_field(tn_flat_table from, size_t node, tn_ipc_field *field) {
    *field = (tn_ipc_field){
        .node = node, .end_node = node + 1, .described.name = tn_flat_string(from, NAME)};
}

/* Of a field's metadata, only the name of its extension type is kept. */
static tn_status read_extension(const schema_reader *r, tn_flat_table from, tn_ipc_field *field) {
    enum { MOST_PAIRS = 64, MOST_NAME = 64 }; /* fields may share one long list, or one long text */
    const tn_flat_vector pairs = tn_flat_items(from, METADATA, TN_FLAT_LINK_SIZE);
    for (size_t i = 0; i < tn_min(pairs.count, MOST_PAIRS); i++) {
        const tn_flat_table pair = tn_flat_item_table(pairs, i);
        if (strcmp(tn_flat_string(pair, KEY), TN_ARROW_EXTENSION_KEY) != 0)
            continue;
        const char *name = tn_flat_string(pair, VALUE);
        const int32_t head[] = {1, sizeof TN_ARROW_EXTENSION_KEY - 1};
        const int32_t size = (int32_t)strnlen(name, MOST_NAME);
        char *to =
            tn_arena_alloc(r->arena, sizeof head + (size_t)head[1] + sizeof size + MOST_NAME);
        if (!(field->described.metadata = to))
            return TN_FAILED;
        to = mempcpy(mempcpy(to, head, sizeof head), TN_ARROW_EXTENSION_KEY, (size_t)head[1]);
        memcpy(mempcpy(to, &size, sizeof size), name, (size_t)size);
        break;
    }
    return TN_OK;
}

static tn_status read_values(schema_reader *r, tn_flat_table from, size_t depth, size_t node,
                             tn_ipc_field *field) {
    start_field(from, node, field);
    TN_TRY(read_type(r, tn_flat_number(from, TYPE_KIND, 1, 0), tn_flat_child(from, TYPE), field));
    TN_TRY(read_extension(r, from, field));
    const tn_flat_vector children = tn_flat_items(from, CHILDREN, TN_FLAT_LINK_SIZE);
    const size_t wanted = field->layout == TN_IPC_RUNS ? 2 : field->layout > TN_IPC_STRUCT;
    if (children.count != wanted && field->layout != TN_IPC_STRUCT && field->layout != TN_IPC_UNION)
        return tn_ipc_corrupt(r->arena->cx, r->name, "a type has the wrong number of children");
    TN_TRY(read_children(r, children, depth, field));
    if (field->layout == TN_IPC_RUNS && field->children->dictionary)
        return tn_ipc_corrupt(r->arena->cx, r->name, "the ends of runs have a dictionary");
    return TN_OK;
}

static tn_status read_field(schema_reader *r, tn_flat_table from, size_t depth, size_t node,
                            tn_ipc_field *field) {
    if (depth > TN_MOST_DEPTH)
        return tn_fail(r->arena->cx, "%s: its types are nested more than %d deep", r->name,
                       TN_MOST_DEPTH);
    const tn_flat_table encoding = tn_flat_child(from, ENCODING);
    if (from.flat->is_corrupt)
        return tn_ipc_corrupt(r->arena->cx, r->name, "its schema is damaged");
    if (!encoding.at)
        return read_values(r, from, depth, node, field);

    start_field(from, node, field);
    const tn_flat_table index = tn_flat_child(encoding, INDEX_TYPE);
    field->layout = TN_IPC_FIXED;
    field->width = sizeof(int32_t);
    field->described.format = "i";
    if (index.at)
        TN_TRY(read_type(r, INT, index, field));
    tn_ipc_schema *schema = r->schema;
    TN_NEW(field->dictionary, r->arena, 1);
    *field->dictionary = (tn_ipc_dictionary){.id = tn_flat_number(encoding, ENCODING_ID, 8, 0),
                                             .number = schema->dictionary_count,
                                             .column = r->column};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): an array of pointers
    TN_APPEND(r->arena, schema->dictionaries, schema->dictionary_count, field->dictionary);
    field->described.dictionary = &field->dictionary->values.described;
    return read_values(r, from, depth, 0, &field->dictionary->values);
}

tn_status tn_ipc_schema_read(tn_arena *arena, const char *name, tn_flat_table from,
                             tn_ipc_schema *schema) {
    if (tn_flat_number(from, ENDIANNESS, 2, 0))
        return tn_fail(arena->cx,
                       "%s is big-endian Arrow, which tenon does not read; have pyarrow read it "
                       "and write it again",
                       name);
    *schema = (tn_ipc_schema){.record = {TN_IPC_STRUCT, .described.format = "+s"}};
    schema_reader r = {arena, name, schema, 0, from.flat->bytes.size / TN_FLAT_LINK_SIZE};
    TN_TRY(read_children(&r, tn_flat_items(from, FIELDS, TN_FLAT_LINK_SIZE), 0, &schema->record));
    return from.at && !from.flat->is_corrupt
               ? TN_OK
               : tn_ipc_corrupt(arena->cx, name, "its schema is damaged");
}

/* ---- Writing ---- */

static void write_type(tn_buffer *out, size_t link, const type_form *form, const char *rest) {
    char *end;
    if (form->kind == DECIMAL) {
        const long precision = strtol(rest, &end, 10);
        TN_FLAT_PUT_TABLE(out, link, precision, strtol(end + 1, NULL, 10), 128);
    } else if (form->kind == FIXED_BINARY) {
        TN_FLAT_PUT_TABLE(out, link, strtol(rest, NULL, 10));
    } else if (form->kind == TIMESTAMP) {
        const size_t table = TN_FLAT_PUT_TABLE(out, link, form->first, *rest ? 0 : TN_FLAT_ABSENT);
        if (*rest)
            tn_flat_put_string(out, tn_flat_link(table, 1), rest);
    } else {
        tn_flat_put_table(out, link, (const int64_t[]){form->first, form->second},
                          form->kind == INT || form->kind == TIME ? 2
                                                                  : form->layout == TN_IPC_FIXED);
    }
}

static void write_children(tn_buffer *out, size_t link, const struct ArrowSchema *parent) {
    const size_t links = tn_flat_put_links(out, link, (size_t)parent->n_children);
    for (size_t i = 0; i < (size_t)parent->n_children; i++) {
        const struct ArrowSchema *field = parent->children[i];
        const type_form *form = forms;
        while (strncmp(field->format, form->format, strlen(form->format)) != 0)
            form++;
        const size_t table = TN_FLAT_PUT_TABLE(out, links + i * TN_FLAT_LINK_SIZE, 0,
                                               (field->flags & ARROW_FLAG_NULLABLE) != 0,
                                               form->kind, 0, TN_FLAT_ABSENT, 0);
        tn_flat_put_string(out, tn_flat_link(table, NAME), field->name);
        write_type(out, tn_flat_link(table, TYPE), form, field->format + strlen(form->format));
        write_children(out, tn_flat_link(table, CHILDREN), field);
    }
}

void tn_ipc_schema_write(tn_buffer *out, size_t link, const struct ArrowSchema *record) {
    write_children(out, tn_flat_link(TN_FLAT_PUT_TABLE(out, link, 0, 0), FIELDS), record);
}
