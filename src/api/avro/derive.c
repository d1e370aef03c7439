/* From a table that describes a C type to its schema, by way of JSON. The schema has the table's
 * shape, so the two can be walked side by side. */
#include "api/avro/state.h"
#include "base/text.h"
#include "format/avro/json.h"

#define SOURCE "a tn_avro_type"
#define LACKS "libtenon " TN_VERSION " does not have such "

typedef struct {
    const tn_avro_type *type;
    const char *full_name;
} named_type;

typedef struct {
    tn_arena *arena;
    named_type *named;
    size_t named_count, depth;
    const char *member; /* the innermost one being read */
} deriver;

/* Makes `*json` a new reference, or NULL. The caller drops it even after a failure. */
static tn_status derive(deriver *d, const tn_avro_type *type, const char *space, json_t **json);

static void complain(const deriver *d, const char *reason) {
    tn_record_failure(d->arena->cx, TN_INVALID, SOURCE " is wrong%s%s: %s",
                      d->member ? " at member " : "",
                      d->member ? tn_show(tn_bytes_of(d->member)).text : "", reason);
}

#define refuse(d, reason) (complain(d, reason), TN_INVALID)

static tn_status check_name(const deriver *d, const char *name) {
    return !name || tn_utf8_prefix(tn_bytes_of(name)) == strlen(name)
               ? TN_OK
               : refuse(d, "a name is not UTF-8");
}

/* Once names are checked, Jansson fails only for want of memory. */
static tn_status check_made(const deriver *d, bool is_made) {
    return is_made ? TN_OK : tn_fail(d->arena->cx, "out of memory for an Avro schema");
}

static bool is_integer_size(size_t size) {
    return size == 1 || size == 2 || size == 4 || size == 8;
}

static size_t size_of(const tn_avro_type *type) {
    return type->form == TN_C_DATUM ? sizeof(tn_avro_datum) : type->size;
}

static tn_status read_attributes(deriver *d, const char *text, json_t **json) {
    *json = NULL;
    if (text)
        TN_TRY(tn_avro_json_parse(d->arena, SOURCE, tn_bytes_of(text), json));
    return !text || json_is_object(*json) ? TN_OK : refuse(d, "`attributes` must be a JSON object");
}

/* `size` is the room that the C object has for it. */
static tn_status derive_part(deriver *d, const tn_avro_type *type, size_t size, const char *space,
                             json_t *into, const char *key) {
    if (type && size_of(type) != size)
        return refuse(d, "its size in C is not that of the type that it is said to have");
    json_t *json;
    tn_status status = derive(d, type, space, &json);
    int error = key ? json_object_set_new(into, key, json) : json_array_append_new(into, json);
    return status == TN_OK ? check_made(d, !error) : status;
}

static tn_status derive_fields(deriver *d, const tn_avro_type *type, const char *space,
                               json_t *fields) {
    const char *outer = d->member;
    if (!type->members)
        return refuse(d, "a struct needs `members`");
    for (const tn_avro_member *member = type->members; member->name; member++) {
        d->member = member->name;
        if (member->offset + member->size > type->size)
            return refuse(d, "it lies outside its struct");
        if (member->extension)
            return refuse(d, LACKS "an `extension`");
        TN_TRY(check_name(d, member->name));
        json_t *attributes, *field = json_pack("{ss}", "name", member->name);
        TN_TRY(check_made(d, json_array_append_new(fields, field) == 0));
        TN_TRY(read_attributes(d, member->attributes, &attributes));
        TN_TRY(check_made(d, !attributes || json_object_update(field, attributes) == 0));
        TN_TRY(derive_part(d, member->type, member->size, space, field, "type"));
    }
    d->member = outer;
    return TN_OK;
}

/* Replaces the definition with a reference if the type has been seen. Else gives its namespace. */
static tn_status name_type(deriver *d, const tn_avro_type *type, const char **space,
                           json_t **json) {
    for (size_t i = 0; i < d->named_count; i++) {
        if (memcmp(d->named[i].type, type, sizeof *type) == 0) {
            json_decref(*json);
            *json = json_string(d->named[i].full_name);
            return check_made(d, *json);
        }
    }
    const char *name = tn_avro_text_at(*json, "name"), *own = tn_avro_text_at(*json, "namespace");
    if (!name)
        return refuse(d, "a struct or an enum needs a `name`");
    const char *dot = strrchr(name, '.');
    *space = dot   ? tn_arena_copy(d->arena, (tn_bytes){name, (size_t)(dot - name)})
             : own ? own
                   : *space;
    if (*space && **space && !dot)
        name = tn_arena_printf(d->arena, "%s.%s", *space, name);
    TN_TRY(tn_check(d->arena->cx));
    TN_APPEND(d->arena, d->named, d->named_count, (named_type){type, name});
    return TN_OK;
}

static json_t *start_definition(const tn_avro_type *type) {
    const char *keyword_end = type->name ? strchr(type->name, ' ') : NULL; /* `struct Order` */
    const char *name = keyword_end ? keyword_end + 1 : type->name;
    switch (type->form) {
    case TN_C_NOTHING: return json_pack("{ss}", "type", "null");
    case TN_C_BOOL: return json_pack("{ss}", "type", "boolean");
    case TN_C_SIGNED: return json_pack("{ss}", "type", type->size <= 4 ? "int" : "long");
    case TN_C_UNSIGNED: return json_pack("{ss}", "type", type->size < 4 ? "int" : "long");
    case TN_C_REAL: return json_pack("{ss}", "type", type->size == 4 ? "float" : "double");
    case TN_C_OCTETS:
        return json_pack("{ss so sI}", "type", "fixed", "name",
                         type->name ? json_string(type->name)
                                    : json_sprintf("Fixed%zu", type->size),
                         "size", (json_int_t)type->size);
    case TN_C_ENUM: return json_pack(name ? "{ss ss}" : "{ss}", "type", "enum", "name", name);
    case TN_C_STRUCT: return json_pack(name ? "{ss ss}" : "{ss}", "type", "record", "name", name);
    case TN_C_LIST: return json_pack("{ss}", "type", "array");
    case TN_C_DICTIONARY: return json_pack("{ss}", "type", "map");
    default: return json_pack("{ss}", "type", "string");
    }
}

static tn_status derive_entries(deriver *d, const tn_avro_type *type, const char *space,
                                json_t *json) {
    const tn_avro_member *pair = type->item ? type->item->members : NULL;
    if (!pair || !pair[0].name || !pair[1].name || pair[2].name || !pair[0].type ||
        pair[0].type->form < TN_C_BYTES || pair[0].type->form > TN_C_CHARS ||
        type->item->size != type->item_size)
        return refuse(d, "a dictionary's entry must be a struct of a text and a value");
    return derive_part(d, pair[1].type, pair[1].size, space, json, "values");
}

static tn_status derive_definition(deriver *d, const tn_avro_type *type, const char *space,
                                   json_t **json) {
    json_t *attributes, *list;
    TN_TRY(read_attributes(d, type->attributes, &attributes));
    TN_TRY(check_name(d, type->name));
    *json = start_definition(type);
    TN_TRY(check_made(d, *json));
    const char *key;
    json_t *value;
    json_object_foreach(attributes, key, value) {
        /* Only a scalar may be given another "type", such as the bytes of a decimal. */
        if (type->form < TN_C_ENUM || !json_object_get(*json, key))
            TN_TRY(check_made(d, json_object_set(*json, key, value) == 0));
    }
    if (type->form == TN_C_ENUM || type->form == TN_C_STRUCT || json_object_get(*json, "name"))
        TN_TRY(name_type(d, type, &space, json));
    if (!json_is_object(*json))
        return TN_OK;
    switch (type->form) {
    case TN_C_ENUM:
        TN_TRY(check_made(d, json_object_set_new(*json, "symbols", list = json_array()) == 0));
        for (const char *const *symbol = type->symbols; symbol && *symbol; symbol++) {
            TN_TRY(check_name(d, *symbol));
            TN_TRY(check_made(d, json_array_append_new(list, json_string(*symbol)) == 0));
        }
        return type->symbols ? TN_OK : refuse(d, "an enum needs `symbols`");
    case TN_C_STRUCT:
        TN_TRY(check_made(d, json_object_set_new(*json, "fields", list = json_array()) == 0));
        return derive_fields(d, type, space, list);
    case TN_C_LIST: return derive_part(d, type->item, type->item_size, space, *json, "items");
    case TN_C_DICTIONARY: return derive_entries(d, type, space, *json);
    default: break;
    }
    if (json_object_size(*json) == 1) {
        json_t *name = json_incref(json_object_get(*json, "type"));
        json_decref(*json);
        *json = name;
    }
    return TN_OK;
}

static tn_status derive_union(deriver *d, const tn_avro_type *type, const char *space,
                              json_t *branches) {
    if (type->form != TN_C_CHOICE) {
        TN_TRY(derive_part(d, type->item, type->item_size, space, branches, NULL));
        size_t place = type->is_null_last != 0;
        return check_made(d, json_array_insert_new(branches, place, json_string("null")) == 0);
    }
    for (const tn_avro_type *const *branch = type->branches; branch && *branch; branch++) {
        if (type->size && type->offset + size_of(*branch) > type->size)
            return refuse(d, "a branch lies outside its choice");
        const tn_avro_type *part = tn_avro_branch_type(*branch);
        TN_TRY(derive_part(d, part, part == *branch ? size_of(part) : (*branch)->item_size, space,
                           branches, NULL));
    }
    return TN_OK;
}

static tn_status derive_generic(deriver *d, const tn_avro_type *type, json_t **json) {
    const tn_avro_node *node;
    if (!type->schema == !type->schema_file)
        return refuse(d, "it needs one of `schema`, `schema_file` and `form`");
    TN_TRY(type->schema ? tn_avro_schema_parse(d->arena, SOURCE, tn_bytes_of(type->schema), &node)
                        : tn_avro_schema_load(d->arena, type->schema_file, &node));
    *json = json_incref((json_t *)node->json);
    return TN_OK;
}

static bool has_sound_sizes(const tn_avro_type *type) {
    switch (type->form) {
    case TN_C_BOOL:
    case TN_C_SIGNED:
    case TN_C_UNSIGNED:
    case TN_C_ENUM: return is_integer_size(type->size);
    case TN_C_REAL: return type->size == sizeof(float) || type->size == sizeof(double);
    case TN_C_BYTES: return type->size == sizeof(tn_bytes);
    case TN_C_TEXT:
    case TN_C_POINTER: return type->size == sizeof(void *);
    case TN_C_OPTIONAL: return is_integer_size(type->companion_size);
    case TN_C_LIST:
    case TN_C_DICTIONARY: /* the member must be a pointer, and not an array */
        return is_integer_size(type->companion_size) &&
               (type->size == sizeof(void *) || (size_t)type->companion < type->size);
    case TN_C_CHOICE: return !type->size || is_integer_size(type->companion_size);
    default: return true;
    }
}

static tn_status derive(deriver *d, const tn_avro_type *type, const char *space, json_t **json) {
    *json = NULL;
    if (!type)
        return refuse(d, "a type is missing");
    if (type->form > TN_C_CHOICE || type->extension)
        return refuse(d, type->extension ? LACKS "an `extension`" : LACKS "a `form`");
    if (!has_sound_sizes(type))
        return refuse(d, "its size in C does not suit its form");
    if (++d->depth > 2 * (size_t)TN_MOST_DEPTH)
        return refuse(d, "it nests too deeply");
    if (type->form == TN_C_DATUM)
        TN_TRY(derive_generic(d, type, json));
    else if (type->form == TN_C_OPTIONAL || type->form == TN_C_POINTER || type->form == TN_C_CHOICE)
        TN_TRY(derive_union(d, type, space, *json = json_array()));
    else
        TN_TRY(derive_definition(d, type, space, json));
    d->depth--;
    return TN_OK;
}

tn_status tn_avro_derive(tn_arena *arena, const tn_avro_type *type, const tn_avro_node **node) {
    json_t *json;
    tn_status status = derive(&(deriver){.arena = arena}, type, "", &json);
    const char *text = status == TN_OK ? tn_avro_json_text(arena, json) : NULL;
    json_decref(json);
    return text ? tn_avro_schema_parse(arena, SOURCE, tn_bytes_of(text), node)
                : tn_check(arena->cx);
}
