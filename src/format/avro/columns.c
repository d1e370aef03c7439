#include "format/avro/columns.h"

#include "data/calendar.h"
#include "data/numeral.h"
#include "format/avro/json.h"

enum { MILLISECONDS = 3, SCALE_IF_UNKNOWN = 9 };

static json_t *logical(const char *base, json_t *name) {
    return json_pack("{ss so}", "type", base, "logicalType", name);
}

static json_t *decimal_type(tn_type type) {
    bool has_scale = type.scale != TN_UNKNOWN_SCALE;
    return json_pack("{ss ss si si}", "type", "bytes", "logicalType", "decimal", "precision",
                     has_scale && type.precision ? type.precision : TN_MOST_DIGITS, "scale",
                     has_scale ? type.scale : SCALE_IF_UNKNOWN);
}

static json_t *timestamp_type(tn_type type) {
    const char *unit = type.scale == MILLISECONDS     ? "millis"
                       : type.scale > TN_MICROSECONDS ? "nanos"
                                                      : "micros";
    const char *zone = type.kind == TN_TIMESTAMP ? "" : "local-";
    return logical("long", json_sprintf("%stimestamp-%s", zone, unit));
}

static json_t *present_type(tn_type type) {
    switch (type.kind) {
    case TN_BOOLEAN: return json_string("boolean");
    case TN_INTEGER: return json_string("long");
    case TN_DECIMAL: return decimal_type(type);
    case TN_DOUBLE: return json_string("double");
    case TN_FLOAT: return json_string("float");
    case TN_DATE: return logical("int", json_string("date"));
    case TN_TIME:
        return type.scale == MILLISECONDS ? logical("int", json_string("time-millis"))
                                          : logical("long", json_string("time-micros"));
    case TN_TIMESTAMP:
    case TN_LOCAL_TIMESTAMP: return timestamp_type(type);
    case TN_BINARY: return json_string("bytes");
    default: return json_string("string");
    }
}

static json_t *field_type(tn_type type) {
    if (type.kind == TN_ANY)
        return json_pack("[sssssss]", "null", "string", "long", "double", "float", "boolean",
                         "bytes");
    return json_pack("[so]", "null", present_type(type));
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

static json_t *describe_field(tn_context *cx, const tn_column *column, const char *name) {
    bool is_renamed = strcmp(name, column->name) != 0;
    if (is_renamed)
        tn_notice(cx, TN_NOTE, "column %s is the field %s in Avro, which allows no such name",
                  tn_show(tn_bytes_of(column->name)).text, name);
    return json_pack("{ss so sn so*}", "name", name, "type", field_type(column->type), "default",
                     TN_AVRO_COLUMN_NAME, is_renamed ? json_string(column->name) : NULL);
}

tn_status tn_avro_schema_of_columns(tn_arena *arena, const tn_schema *columns, const char **text) {
    const char **names;
    TN_NEW(names, arena, columns->count);
    TN_TRY(name_fields(arena, columns, names));
    json_t *fields = json_array();
    for (size_t c = 0; c < columns->count; c++)
        json_array_append_new(fields, describe_field(arena->cx, &columns->columns[c], names[c]));
    json_t *record = json_pack("{ss ss so}", "type", "record", "name", "Row", "fields", fields);
    *text = tn_avro_json_text(arena, json_array_size(fields) == columns->count ? record : NULL);
    json_decref(record);
    return tn_check(arena->cx);
}
