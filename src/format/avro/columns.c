#include "format/avro/columns.h"

#include "format/avro/nested.h"
#include "format/avro/shape.h"

static bool has_part_of_any_type(tn_type type) {
    for (size_t i = 0; i < type.field_count; i++)
        if (has_part_of_any_type(type.fields[i].type))
            return true;
    return type.kind == TN_ANY;
}

/* A new reference, or NULL. Each field's records get a namespace, so that no two names clash. */
static json_t *field_type(tn_arena *arena, const tn_column *column, const char *name) {
    if (column->type.kind == TN_ANY)
        return json_pack("[sssssss]", "null", "string", "long", "double", "float", "boolean",
                         "bytes");
    if (tn_kind_has_fields(column->type.kind) && !has_part_of_any_type(column->type))
        return json_pack("[so]", "null", tn_avro_nested_type(arena, column->type, name));
    const char *shape = column->traits.shape;
    if (column->type.kind != TN_NESTED || !shape)
        return json_pack("[so]", "null", tn_avro_scalar_type(column->type));
    const tn_avro_node *node;
    if (tn_avro_schema_parse(arena, column->name, tn_bytes_of(shape), &node) != TN_OK)
        return NULL;
    return json_pack("[so]", "null", tn_avro_shape_of(arena, node, name, &(size_t){SIZE_MAX}));
}

/* Names that need no change get theirs first, so that a changed one cannot push them aside. */
tn_status tn_avro_name_fields(tn_arena *arena, const char **names, size_t count) {
    tn_schema taken = {0};
    bool *is_named;
    TN_NEW(is_named, arena, count);
    for (int changes = 0; changes <= 1; changes++) {
        for (size_t c = 0; c < count; c++) {
            const char *name = tn_avro_lawful_name(arena, names[c]);
            if (!name)
                return TN_FAILED;
            if (is_named[c] || (strcmp(name, names[c]) != 0) != changes)
                continue;
            TN_TRY(tn_schema_add(&taken, arena, (tn_column){.name = name}));
            names[c] = taken.columns[taken.count - 1].name;
            is_named[c] = true;
        }
    }
    return TN_OK;
}

/* Appends the field's definition, and gives that of its type, which the caller must drop. */
static json_t *put_field(tn_arena *arena, const tn_column *column, const char *name,
                         tn_buffer *text) {
    bool is_renamed = strcmp(name, column->name) != 0;
    if (is_renamed)
        tn_notice(arena->cx, TN_NOTE,
                  "column %s is the field %s in Avro, which allows no such name",
                  tn_show(tn_bytes_of(column->name)).text, name);
    json_t *type = field_type(arena, column, name);
    json_t *field = json_pack(is_renamed ? "{ss sO sn ss}" : "{ss sO sn}", "name", name, "type",
                              type, "default", TN_AVRO_COLUMN_NAME, column->name);
    if (column->type.kind == TN_TEXT)
        json_object_set_new(field, TN_AVRO_UNTYPED, json_true());
    const char *json = tn_avro_json_text(arena, field);
    if (json)
        tn_buffer_printf(text, "%s", json);
    json_decref(field);
    return type;
}

static bool are_written_alike(const tn_column *a, const tn_column *b) {
    return memcmp(&a->type, &b->type, sizeof a->type) == 0 && tn_same_shape(a->traits, b->traits);
}

/* A field at a time, and a node for each run of one type: a tree of all of a wide table's schema
 * would not fit a small memory cap. */
static tn_status put_fields(tn_arena *arena, tn_arena *naming, const tn_schema *columns,
                            tn_avro_field *fields, tn_buffer *text) {
    const char **names;
    TN_NEW(names, naming, columns->count);
    for (size_t c = 0; c < columns->count; c++)
        names[c] = columns->columns[c].name;
    TN_TRY(tn_avro_name_fields(naming, names, columns->count));
    tn_arena *scratch = tn_arena_child(naming);
    if (!scratch)
        return TN_FAILED;
    for (size_t c = 0; c < columns->count; c++) {
        tn_arena_reset(scratch);
        const tn_column *column = &columns->columns[c];
        tn_buffer_printf(text, "%s", c ? "," : "");
        json_t *type = put_field(scratch, column, names[c], text);
        const char *json = tn_avro_json_text(scratch, type);
        json_decref(type);
        if (!json)
            return TN_FAILED;
        fields[c].name = column->name;
        if (c && are_written_alike(column - 1, column))
            fields[c].node = fields[c - 1].node;
        else
            TN_TRY(tn_avro_schema_parse(arena, column->name, tn_bytes_of(json), &fields[c].node));
    }
    return TN_OK;
}

tn_status tn_avro_describe_columns(tn_arena *arena, const tn_schema *columns, const char **text,
                                   const tn_avro_field **fields) {
    tn_avro_field *made;
    TN_NEW(made, arena, columns->count);
    tn_arena scratch;
    tn_buffer schema;
    tn_arena_init(&scratch, arena->cx);
    tn_buffer_init(&schema, arena->cx);
    tn_buffer_printf(&schema, "{\"type\":\"record\",\"name\":\"Row\",\"fields\":[");
    tn_status status = put_fields(arena, &scratch, columns, made, &schema);
    tn_buffer_printf(&schema, "]}");
    *text = tn_arena_copy(arena, tn_buffer_view(&schema));
    *fields = made;
    tn_buffer_release(&schema);
    tn_arena_release(&scratch);
    return status == TN_OK ? tn_check(arena->cx) : status;
}
