#include "format/avro/columns.h"

#include "format/avro/shape.h"

/* A new reference, or NULL. Each field's records get a namespace, so that no two names clash. */
static json_t *field_type(tn_arena *arena, const tn_column *column, const char *name) {
    if (column->type.kind == TN_ANY)
        return json_pack("[sssssss]", "null", "string", "long", "double", "float", "boolean",
                         "bytes");
    const char *shape = column->spelling.shape;
    if (column->type.kind != TN_NESTED || !shape)
        return json_pack("[so]", "null", tn_avro_scalar_type(column->type));
    const tn_avro_node *node;
    if (tn_avro_schema_parse(arena, column->name, tn_bytes_of(shape), &node) != TN_OK)
        return NULL;
    return json_pack("[so]", "null", tn_avro_shape_of(arena, node, name, &(size_t){SIZE_MAX}));
}

/* Names that need no change get theirs first, so that a changed one cannot push them aside. */
static tn_status name_fields(tn_arena *arena, const tn_schema *columns, const char **names) {
    tn_schema taken = {0};
    for (int changes = 0; changes <= 1; changes++) {
        for (size_t c = 0; c < columns->count; c++) {
            const char *given = columns->columns[c].name, *name = tn_avro_lawful_name(arena, given);
            if (!name)
                return TN_FAILED;
            if ((strcmp(name, given) != 0) != changes)
                continue;
            TN_TRY(tn_schema_add(&taken, arena, (tn_column){.name = name}));
            names[c] = taken.columns[taken.count - 1].name;
        }
    }
    return TN_OK;
}

static json_t *describe_field(tn_arena *arena, const tn_column *column, const char *name) {
    bool is_renamed = strcmp(name, column->name) != 0;
    if (is_renamed)
        tn_notice(arena->cx, TN_NOTE,
                  "column %s is the field %s in Avro, which allows no such name",
                  tn_show(tn_bytes_of(column->name)).text, name);
    return json_pack("{ss so sn so*}", "name", name, "type", field_type(arena, column, name),
                     "default", TN_AVRO_COLUMN_NAME, is_renamed ? json_string(column->name) : NULL);
}

tn_status tn_avro_schema_of_columns(tn_arena *arena, const tn_schema *columns, const char **text) {
    const char **names;
    TN_NEW(names, arena, columns->count);
    TN_TRY(name_fields(arena, columns, names));
    json_t *fields = json_array();
    for (size_t c = 0; c < columns->count; c++)
        json_array_append_new(fields, describe_field(arena, &columns->columns[c], names[c]));
    json_t *record = json_pack("{ss ss so}", "type", "record", "name", "Row", "fields", fields);
    *text = tn_avro_json_text(arena, json_array_size(fields) == columns->count ? record : NULL);
    json_decref(record);
    return tn_check(arena->cx);
}
