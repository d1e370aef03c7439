#include "format/avro/schema.h"

#include <stdarg.h>
#include <stdio.h>

#include "format/avro/json.h"

typedef struct {
    tn_arena *arena;
    const char *source;
    const char *field; /* the innermost one being read */
    json_t *numbers;   /* from full names to places in `named` */
    tn_avro_node **named;
    size_t named_count, depth;
    const tn_avro_node
        *primitives[TN_AVRO_STRING + 1]; /* those written as a bare name are shared */
} parser;

static tn_status parse(parser *p, const json_t *json, const char *space, const tn_avro_node **node);

static TN_PRINTF(2) void complain(const parser *p, const char *format, ...) {
    char reason[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    tn_record_failure(p->arena->cx, TN_FAILED, "%s: bad Avro schema%s%s: %s", p->source,
                      p->field ? " at field " : "",
                      p->field ? tn_show(tn_bytes_of(p->field)).text : "", reason);
}

#define refuse(...) (complain(__VA_ARGS__), TN_FAILED)

static bool find_kind(const char *name, tn_avro_kind *kind) {
    if (strcmp(name, "error") == 0)
        name = "record";
    for (*kind = TN_AVRO_NULL; *kind < TN_AVRO_UNION; ++*kind)
        if (strcmp(name, tn_avro_kind_name(*kind)) == 0)
            return true;
    return false;
}

static const char *qualify(parser *p, const char *name, const char *space) {
    if (name[0] == '.')
        return name + 1;
    return strchr(name, '.') || !*space ? name : tn_arena_printf(p->arena, "%s.%s", space, name);
}

static tn_status look_up(parser *p, const char *name, const char *space,
                         const tn_avro_node **node) {
    const char *full_name = qualify(p, name, space);
    if (!full_name)
        return TN_FAILED;
    const json_t *number = json_object_get(p->numbers, full_name);
    if (!number)
        number = json_object_get(p->numbers, name);
    if (!number || !p->named)
        return refuse(p, "the type %s is not defined", tn_show(tn_bytes_of(name)).text);
    *node = p->named[json_integer_value(number)];
    return TN_OK;
}

/* Names the node before its fields are read, so that they can refer to it. */
static tn_status define(parser *p, tn_avro_node *node, const char *space) {
    const char *name = tn_avro_text_at(node->json, "name"),
               *own_space = tn_avro_text_at(node->json, "namespace");
    if (!name && (p->depth > 1 || node->kind != TN_AVRO_RECORD))
        return refuse(p, "each %s needs a \"name\"", tn_avro_kind_name(node->kind));
    node->full_name = qualify(p, name ? name : "", own_space ? own_space : space);
    if (!node->full_name)
        return TN_FAILED;
    const char *dot = strrchr(node->full_name, '.');
    node->name = dot ? dot + 1 : node->full_name;
    if (json_object_get(p->numbers, node->full_name))
        return refuse(p, "%s is defined twice", tn_show(tn_bytes_of(node->full_name)).text);
    if (json_object_set_new(p->numbers, node->full_name, json_integer((json_int_t)p->named_count)))
        return refuse(p, "out of memory");
    TN_APPEND(p->arena, p->named, p->named_count, node);
    return TN_OK;
}

static tn_status parse_field(parser *p, const json_t *json, const char *space,
                             tn_avro_field *field) {
    const char *name = tn_avro_text_at(json, "name");
    if (!name)
        return refuse(p, "each field needs a \"name\"");
    *field = (tn_avro_field){.name = tn_arena_copy(p->arena, tn_bytes_of(name)), .json = json};
    if (!field->name)
        return TN_FAILED;
    const char *order = tn_avro_text_at(json, "order"), *outer = p->field;
    if (order && strcmp(order, "descending") == 0)
        field->order = TN_AVRO_DESCENDING;
    if (order && strcmp(order, "ignore") == 0)
        field->order = TN_AVRO_IGNORED;
    p->field = field->name;
    TN_TRY(parse(p, json_object_get(json, "type"), space, &field->node));
    p->field = outer;
    return TN_OK;
}

static tn_status parse_record(parser *p, tn_avro_node *node) {
    const json_t *fields = json_object_get(node->json, "fields");
    if (!json_is_array(fields))
        return refuse(p, "%s needs a list of \"fields\"", tn_avro_show(node).text);
    node->count = json_array_size(fields);
    if (node->count > TN_MOST_COLUMNS)
        return refuse(p, "%s is past the limit of %s columns", tn_avro_show(node).text,
                      tn_show_count(TN_MOST_COLUMNS).text);
    size_t prefix = (size_t)(node->name - node->full_name);
    const char *space = tn_arena_copy(p->arena, (tn_bytes){node->full_name, prefix - !!prefix});
    if (!space)
        return TN_FAILED;
    TN_NEW(node->fields, p->arena, node->count);
    bool is_empty = true;
    for (size_t i = 0; i < node->count; i++) {
        TN_TRY(parse_field(p, json_array_get(fields, i), space, &node->fields[i]));
        is_empty &= node->fields[i].node->is_empty;
    }
    node->is_empty = is_empty;
    return TN_OK;
}

static tn_status parse_enum(parser *p, tn_avro_node *node) {
    const json_t *symbols = json_object_get(node->json, "symbols");
    if (!json_is_array(symbols))
        return refuse(p, "%s needs a list of \"symbols\"", tn_avro_show(node).text);
    node->count = json_array_size(symbols);
    TN_NEW(node->symbols, p->arena, node->count);
    for (size_t i = 0; i < node->count; i++) {
        const char *symbol = json_string_value(json_array_get(symbols, i));
        if (!symbol)
            return refuse(p, "the symbols of %s must be strings", tn_avro_show(node).text);
        node->symbols[i] = (tn_bytes){tn_arena_copy(p->arena, tn_bytes_of(symbol)), strlen(symbol)};
    }
    return tn_check(p->arena->cx);
}

static tn_status parse_fixed(parser *p, tn_avro_node *node) {
    const json_t *size = json_object_get(node->json, "size");
    json_int_t bytes = json_is_integer(size) ? json_integer_value(size) : -1;
    if (bytes < 0 || bytes > INT32_MAX)
        return refuse(p, "%s needs a \"size\" in bytes", tn_avro_show(node).text);
    node->count = (size_t)bytes;
    node->is_empty = bytes == 0;
    return TN_OK;
}

static tn_status parse_union(parser *p, tn_avro_node *node, const char *space) {
    node->count = json_array_size(node->json);
    TN_NEW(node->branches, p->arena, node->count);
    for (size_t i = 0; i < node->count; i++) {
        const json_t *branch = json_array_get(node->json, i);
        TN_TRY(parse(p, branch, space, &node->branches[i]));
        if (node->branches[i]->kind == TN_AVRO_UNION)
            return refuse(p, "a union cannot be a branch of another");
    }
    return TN_OK;
}

static tn_status parse_parts(parser *p, tn_avro_node *node, const char *space) {
    if (node->kind >= TN_AVRO_FIXED && node->kind <= TN_AVRO_RECORD)
        TN_TRY(define(p, node, space));
    switch (node->kind) {
    case TN_AVRO_FIXED: return parse_fixed(p, node);
    case TN_AVRO_ENUM: return parse_enum(p, node);
    case TN_AVRO_RECORD: return parse_record(p, node);
    case TN_AVRO_ARRAY: return parse(p, json_object_get(node->json, "items"), space, &node->items);
    case TN_AVRO_MAP: return parse(p, json_object_get(node->json, "values"), space, &node->items);
    case TN_AVRO_UNION: return parse_union(p, node, space);
    default: return TN_OK;
    }
}

static tn_status parse(parser *p, const json_t *json, const char *space,
                       const tn_avro_node **node) {
    const json_t *type = json_is_object(json) ? json_object_get(json, "type") : json;
    if (type != json && (json_is_object(type) || json_is_array(type)))
        return parse(p, type, space, node);
    if (!json_is_string(type) && !json_is_array(type))
        return refuse(p, "a type is missing: expected a name, a list, or an object with \"type\"");
    tn_avro_kind kind = TN_AVRO_UNION;
    if (json_is_string(type) &&
        (!find_kind(json_string_value(type), &kind) || (type == json && kind > TN_AVRO_STRING)))
        return look_up(p, json_string_value(type), space, node);
    bool is_bare = json_is_string(json);
    if (is_bare && (*node = p->primitives[kind]))
        return TN_OK;

    tn_avro_node *made;
    TN_NEW(made, p->arena, 1);
    *made = (tn_avro_node){
        .kind = kind, .type = {.kind = TN_NESTED}, .is_empty = kind == TN_AVRO_NULL, .json = json};
    bool nests = kind >= TN_AVRO_RECORD && kind != TN_AVRO_UNION;
    p->depth += nests;
    if (p->depth > TN_MOST_DEPTH)
        return refuse(p, "its nesting is past the limit of %d deep", TN_MOST_DEPTH);
    TN_TRY(parse_parts(p, made, space));
    p->depth -= nests;
    tn_avro_set_type(made);
    if (is_bare)
        p->primitives[kind] = made;
    *node = made;
    return TN_OK;
}

tn_status tn_avro_schema_parse(tn_arena *arena, const char *source, tn_bytes text,
                               const tn_avro_node **root) {
    json_t *tree;
    TN_TRY(tn_avro_json_parse(arena, source, text, &tree));
    parser p = {.arena = arena, .source = source, .numbers = json_object()};
    tn_status status = parse(&p, tree, "", root);
    json_decref(p.numbers);
    return status;
}

const tn_avro_node *tn_avro_nullable_of(const tn_avro_node *node) {
    if (node->kind != TN_AVRO_UNION || node->count != 2)
        return NULL;
    bool first = node->branches[0]->kind == TN_AVRO_NULL;
    bool second = node->branches[1]->kind == TN_AVRO_NULL;
    return first == second ? NULL : node->branches[first];
}

size_t tn_avro_find_symbol(const tn_avro_node *node, tn_bytes symbol) {
    for (size_t i = 0; i < node->count; i++)
        if (tn_bytes_equal(node->symbols[i], symbol))
            return i;
    return TN_AVRO_NONE;
}
