/* The header has four parts: the names of all types, so that they can point to each other; their
 * definitions, each after those that it holds; the names of their tables; and the tables.
 *
 * Each record, enum and fixed has a C type of its name. So has each array, map and union, named
 * after where it is used. A failure is noticed only at the end, as with a buffer. */
#include "cli/schema_c.h"

#include <stdio.h>

#include "base/buffer.h"
#include "cli/c_text.h"
#include "format/avro/json.h"
#include "format/avro/wire.h"

#define text(...) tn_c_printf(g->arena, __VA_ARGS__)

enum { LARGEST_ARRAY = 4096 };

/* How the header writes a node's C type, and a pointer to its table. */
typedef struct {
    const char *c, *table;
} c_name;

typedef struct c_type {
    const tn_avro_node *node;
    const char *name, *table; /* identifiers */
    bool is_entry;            /* of the map that `node` is */
    enum { NAMED, BEING_DEFINED, DEFINED } state;
    struct c_type *next;
} c_type;

typedef struct {
    tn_arena *arena;
    const char *path, *prefix;
    json_t *scope; /* the identifiers in use outside structs */
    c_type *types, **end;
    size_t depth;
    tn_buffer names, definitions, table_names, tables;
} generator;

static void define(generator *g, c_type *type);

/* What a definition says besides its structure, as the end of an initialiser. */
static const char *attributes(generator *g, const json_t *json, json_t *more) {
    static const char *const structure[] = {"type",    "name",  "namespace", "fields",
                                            "symbols", "items", "values",    "doc"};
    json_t *rest = json_is_object(json) ? json_copy((json_t *)json) : json_object();
    for (size_t i = 0; i < TN_COUNT(structure); i++)
        json_object_del(rest, structure[i]);
    json_object_update_new(rest, more);
    const char *attributes_json = json_object_size(rest) ? tn_avro_json_text(g->arena, rest) : NULL;
    json_decref(rest);
    return attributes_json ? text(", .attributes = %s", tn_c_string(g->arena, attributes_json))
                           : "";
}

/* A name with no namespace must say so, or it would take that of the record around it. */
static const char *named_attributes(generator *g, const tn_avro_node *node, json_t *more) {
    if (node->name == node->full_name && node != g->types->node)
        json_object_set_new(more, "namespace", json_string(""));
    return attributes(g, node->json, more);
}

static const char *doc(generator *g, const json_t *json, const char *before, const char *after) {
    const char *words = tn_avro_text_at(json, "doc");
    return words ? text("%s%s%s", before, tn_c_comment(g->arena, words), after) : "";
}

static const char *scalar_c_type(const tn_avro_node *node) {
    static const char *const names[] = {"char", "bool", "int32_t", "int64_t", "float", "double"};
    if (node->kind < TN_COUNT(names))
        return names[node->kind];
    bool has_units = node->type.precision && node->type.precision <= TN_MOST_SHORT_DIGITS;
    return has_units ? "int64_t" : "tn_bytes";
}

static c_name format_scalar(generator *g, const tn_avro_node *node) {
    const char *c = scalar_c_type(node);
    if (node->kind == TN_AVRO_NULL)
        return (c_name){c, "TN_AVRO_TYPE(.form = TN_C_NOTHING, .size = 1)"};
    const char *more = attributes(
        g, node->json, json_pack("{ss*}", "type", node->kind == TN_AVRO_BYTES ? "bytes" : NULL));
    return (c_name){
        c, *more ? text("TN_AVRO_TYPE(.form = TN_C_FORM_OF(%s), .size = sizeof(%s)%s)", c, c, more)
                 : text("TN_AVRO_SCALAR(%s)", c)};
}

static c_type *find_type(generator *g, const tn_avro_node *node, const char *name, bool is_entry) {
    for (c_type *type = g->types; node->name && type; type = type->next)
        if (type->node == node)
            return type;
    c_type *type = tn_arena_zeroed(g->arena, 1, sizeof *type);
    if (!type)
        return NULL;
    name = node->name ? text("%s%s", g->prefix, *node->name ? node->name : "Record") : name;
    name = tn_c_identifier(g->arena, g->scope, name);
    *type = (c_type){node,     name,  tn_c_identifier(g->arena, g->scope, text("%s_type", name)),
                     is_entry, NAMED, NULL};
    *g->end = type;
    g->end = &type->next;
    tn_buffer_printf(&g->table_names, "static const tn_avro_type %s;\n", type->table);
    if (node->kind >= TN_AVRO_RECORD)
        tn_buffer_printf(&g->names, "typedef struct %s %s;\n", name, name);
    else
        define(g, type);
    return type;
}

/* A type that `is_held`, and not pointed to, must be defined first. */
static c_name format_type(generator *g, c_type *type, bool is_held) {
    if (!type)
        return (c_name){"", ""};
    if (is_held)
        define(g, type);
    return (c_name){type->name, text("&%s", type->table)};
}

static c_name format_pointer(generator *g, const tn_avro_node *record, bool is_null_last) {
    c_name item = format_type(g, find_type(g, record, NULL, false), false);
    return (c_name){text("const %s *", item.c),
                    text("TN_AVRO_TYPE(.form = TN_C_POINTER, .size = sizeof(void *), .item = %s, "
                         ".item_size = sizeof(%s)%s)",
                         item.table, item.c, is_null_last ? ", .is_null_last = 1" : "")};
}

/* `name` is for a type that has none of its own. */
static c_name c_name_of(generator *g, const tn_avro_node *node, const char *name, bool is_held) {
    const tn_avro_node *present = tn_avro_nullable_of(node);
    if (present && present->kind == TN_AVRO_RECORD)
        return format_pointer(g, present, node->branches[0] == present);
    if (node->kind < TN_AVRO_FIXED)
        return format_scalar(g, node);
    return format_type(g, find_type(g, node, name, false), is_held);
}

static bool is_pointer(c_name type) {
    return strchr(type.c, '*') != NULL;
}

static const char *declare(generator *g, c_name type, const char *name) {
    return text("%s%s%s;", type.c, is_pointer(type) ? "" : " ", name);
}

static void put_table(generator *g, const c_type *type, const char *form, const char *rest) {
    tn_buffer_printf(&g->tables,
                     "\nstatic const tn_avro_type %s = {\n    .form = %s, .size = sizeof(%s)%s};\n",
                     type->table, form, type->name, rest);
}

static void put_struct(generator *g, const c_type *type, const char *members) {
    tn_buffer_printf(&g->definitions, "\n%sstruct %s {\n%s};\n", doc(g, type->node->json, "", "\n"),
                     type->name, members);
}

static const char *companion(generator *g, const c_type *type, const char *member) {
    return text(",\n    .companion = offsetof(%s, %s), .companion_size = TN_C_SIZE(%s, %s)",
                type->name, member, type->name, member);
}

static const char *item_of(generator *g, c_name item) {
    return text(",\n    .item = %s, .item_size = sizeof(%s)", item.table, item.c);
}

static const char *string_of(const tn_buffer *buffer) {
    return tn_buffer_view(buffer).data;
}

static void define_record(generator *g, const c_type *type, tn_buffer *body, tn_buffer *rows) {
    const tn_avro_node *node = type->node;
    json_t *scope = json_object();
    for (const tn_avro_field *field = node->fields; field < node->fields + node->count; field++) {
        const char *name = tn_c_identifier(g->arena, scope, field->name);
        const char *own = strcmp(name, field->name) != 0 ? field->name : NULL;
        c_name member = c_name_of(g, field->node, text("%s_%s", type->name, name), true);
        tn_buffer_printf(body, "    %s%s\n", declare(g, member, name),
                         doc(g, field->json, " ", ""));
        tn_buffer_printf(rows, "        {TN_AVRO_FIELD_OF(%s, %s, %s)%s},\n", type->name, name,
                         member.table, attributes(g, field->json, json_pack("{ss*}", "name", own)));
    }
    json_decref(scope);
    put_struct(g, type, node->count ? string_of(body) : "    char nothing;\n");
    put_table(g, type, "TN_C_STRUCT",
              text(", .name = %s%s,\n    .members = (const tn_avro_member[]){\n%s        {0}}",
                   tn_c_string(g->arena, node->full_name), named_attributes(g, node, json_object()),
                   string_of(rows)));
}

static void define_enum(generator *g, const c_type *type, tn_buffer *body, tn_buffer *symbols) {
    const tn_avro_node *node = type->node;
    for (size_t i = 0; i < tn_max(node->count, 1); i++) {
        const char *wanted = text("%s_%s", type->name, node->count ? node->symbols[i].data : "");
        tn_buffer_printf(body, "    %s,\n", tn_c_identifier(g->arena, g->scope, wanted));
        if (node->count)
            tn_buffer_printf(symbols, "%s, ", tn_c_string(g->arena, node->symbols[i].data));
    }
    tn_buffer_printf(&g->definitions, "\n%stypedef enum %s {\n%s} %s;\n",
                     doc(g, node->json, "", "\n"), type->name, string_of(body), type->name);
    put_table(g, type, "TN_C_ENUM",
              text(", .name = %s%s,\n    .symbols = (const char *const[]){%sNULL}",
                   tn_c_string(g->arena, node->full_name), named_attributes(g, node, json_object()),
                   string_of(symbols)));
}

static void define_fixed(generator *g, const c_type *type) {
    const tn_avro_node *node = type->node;
    bool is_array = node->type.kind != TN_DECIMAL && node->count && node->count <= LARGEST_ARRAY;
    tn_buffer_printf(&g->definitions, "\n%stypedef %s %s%s;\n", doc(g, node->json, "", "\n"),
                     is_array ? "uint8_t" : scalar_c_type(node), type->name,
                     is_array ? text("[%zu]", node->count) : "");
    put_table(
        g, type, text("TN_C_FORM_OF(%s)", type->name),
        named_attributes(g, node, json_pack("{ss ss}", "type", "fixed", "name", node->full_name)));
}

static void define_entry(generator *g, const c_type *type) {
    c_name value = c_name_of(g, type->node->items, text("%s_value", type->name), true);
    put_struct(g, type, text("    tn_bytes key;\n    %s\n", declare(g, value, "value")));
    put_table(
        g, type, "TN_C_STRUCT",
        text(",\n    .members = (const tn_avro_member[]){\n        {TN_AVRO_FIELD(%s, key)},\n"
             "        {TN_AVRO_FIELD_OF(%s, value, %s)},\n        {0}}",
             type->name, type->name, value.table));
}

static void define_collection(generator *g, const c_type *type) {
    const tn_avro_node *node = type->node;
    bool is_map = node->kind == TN_AVRO_MAP;
    c_name item =
        is_map ? format_type(g, find_type(g, node, text("%s_entry", type->name), true), false)
               : c_name_of(g, node->items, text("%s_item", type->name), false);
    put_struct(g, type,
               is_pointer(item) ? text("    %sconst *items;\n    size_t count;\n", item.c)
                                : text("    const %s *items;\n    size_t count;\n", item.c));
    put_table(g, type, is_map ? "TN_C_DICTIONARY" : "TN_C_LIST",
              text("%s%s%s", attributes(g, node->json, json_object()), item_of(g, item),
                   companion(g, type, "count")));
}

static void define_optional(generator *g, const c_type *type, const tn_avro_node *present) {
    c_name item = c_name_of(g, present, text("%s_value", type->name), true);
    put_struct(g, type, text("    %s\n    bool is_set;\n", declare(g, item, "value")));
    put_table(g, type, "TN_C_OPTIONAL",
              text("%s%s%s", type->node->branches[0] == present ? ", .is_null_last = 1" : "",
                   item_of(g, item), companion(g, type, "is_set")));
}

static void define_choice(generator *g, const c_type *type, tn_buffer *body, tn_buffer *tables) {
    const char *tags = "";
    json_t *scope = json_object();
    for (size_t i = 0; i < type->node->count; i++) {
        const tn_avro_node *node = type->node->branches[i];
        const char *word = node->name ? node->name : tn_avro_kind_name(node->kind);
        c_name branch = node->kind == TN_AVRO_RECORD
                            ? format_pointer(g, node, false)
                            : c_name_of(g, node, text("%s_%s", type->name, word), true);
        tags = text("%s        %s,\n", tags,
                    tn_c_identifier(g->arena, g->scope, text("%s_is_%s", type->name, word)));
        tn_buffer_printf(body, "        %s\n",
                         declare(g, branch, tn_c_identifier(g->arena, scope, text("as_%s", word))));
        tn_buffer_printf(tables, "        %s,\n", branch.table);
    }
    json_decref(scope);
    put_struct(
        g, type,
        *tags ? text("    union {\n%s    };\n    enum {\n%s    } branch;\n", string_of(body), tags)
              : "    int branch;\n");
    put_table(g, type, "TN_C_CHOICE",
              text("%s,\n    .branches = (const tn_avro_type *const[]){\n%s        NULL}",
                   companion(g, type, "branch"), string_of(tables)));
}

static void define(generator *g, c_type *type) {
    const tn_avro_node *node = type->node;
    if (type->state == BEING_DEFINED || g->depth > 2 * (size_t)TN_MOST_DEPTH)
        tn_record_failure(g->arena->cx, TN_FAILED,
                          "%s: %s holds itself, or nests past the limit of %d deep", g->path,
                          tn_avro_show(node).text, TN_MOST_DEPTH);
    if (type->state == DEFINED || tn_check(g->arena->cx) != TN_OK)
        return;
    type->state = BEING_DEFINED;
    g->depth++;
    tn_buffer body, table;
    tn_buffer_init(&body, g->arena->cx);
    tn_buffer_init(&table, g->arena->cx);
    if (node->kind == TN_AVRO_RECORD)
        define_record(g, type, &body, &table);
    else if (node->kind == TN_AVRO_ENUM)
        define_enum(g, type, &body, &table);
    else if (node->kind == TN_AVRO_FIXED)
        define_fixed(g, type);
    else if (node->items)
        (type->is_entry ? define_entry : define_collection)(g, type);
    else if (tn_avro_nullable_of(node))
        define_optional(g, type, tn_avro_nullable_of(node));
    else
        define_choice(g, type, &body, &table);
    tn_buffer_release(&body);
    tn_buffer_release(&table);
    g->depth--;
    type->state = DEFINED;
}

/* A file may list several types as a union. */
static tn_status generate(generator *g, const tn_avro_node *root) {
    bool is_list = root->kind == TN_AVRO_UNION;
    for (size_t i = 0; i < (is_list ? root->count : 1); i++)
        c_name_of(g, is_list ? root->branches[i] : root, text("%sValue", g->prefix), true);
    for (c_type *type = g->types; type; type = type->next)
        define(g, type);
    if (!g->types)
        return tn_fail(g->arena->cx, "%s is only %s, which needs no C type of its own", g->path,
                       tn_avro_show(root).text);
    return tn_check(g->arena->cx);
}

tn_status tn_print_c_header(tn_arena *arena, const char *path, const char *prefix) {
    const tn_avro_node *root;
    TN_TRY(tn_avro_schema_load(arena, path, &root));
    generator *g;
    TN_NEW(g, arena, 1);
    *g = (generator){.arena = arena, .path = path, .prefix = prefix, .end = &g->types};
    tn_buffer *parts[] = {&g->names, &g->definitions, &g->table_names, &g->tables};
    for (size_t i = 0; i < TN_COUNT(parts); i++)
        TN_TRY(tn_buffer_init_in(parts[i], arena));
    g->scope = json_object();
    tn_status status = generate(g, root);
    json_decref(g->scope);
    if (status == TN_OK)
        printf("/* Written by `tenon schema --c`. Change the schema, not this file. */\n"
               "#pragma once\n\n#include <tenon_avro.h>\n\n%s%s\n%s%s",
               string_of(parts[0]), string_of(parts[1]), string_of(parts[2]), string_of(parts[3]));
    return status;
}
