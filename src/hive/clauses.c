#include "hive/clauses.h"

#include "base/bytes.h"
#include "base/path_syntax.h"
#include "catalog/type_names.h"
#include "data/cast.h"
#include "data/print.h"
#include "format/serde/print.h"
#include "hive/script.h"
#include "sql/hiveql.h"

tn_status tn_hive_parse_name(tn_parser *p, const tn_hive_session *session, tn_hive_name *name) {
    name->at = p->token.at;
    TN_TRY(tn_parse_table_name(p, &name->database, &name->name));
    if (!name->database)
        name->database = session->database;
    return TN_OK;
}

tn_status tn_hive_parse_identifier(tn_parser *p, const char **name) {
    tn_name_syntax word;
    TN_TRY(tn_parse_word(p, &word));
    *name = word.text;
    return TN_OK;
}

tn_status tn_hive_parse_labelled_text(tn_parser *p, const char *keyword, const char **text) {
    return tn_parser_accept(p, keyword) ? tn_parse_text(p, "a string literal", text) : TN_OK;
}

tn_status tn_hive_parse_properties(tn_parser *p, tn_properties *properties) {
    TN_TRY(tn_parser_expect(p, "("));
    do {
        const char *key, *value;
        TN_TRY(tn_parse_text(p, "a property's name in quotes", &key));
        TN_TRY(tn_parser_expect(p, "="));
        TN_TRY(tn_parse_text(p, "a property's value in quotes", &value));
        TN_TRY(tn_properties_set(properties, p->arena, key, value));
    } while (tn_parser_accept(p, ","));
    return tn_parser_expect(p, ")");
}

tn_status tn_hive_add_properties(tn_properties *properties, tn_arena *arena,
                                 const tn_properties *added) {
    for (size_t i = 0; i < added->count; i++)
        TN_TRY(tn_properties_set(properties, arena, added->items[i].key, added->items[i].value));
    return TN_OK;
}

tn_status tn_hive_parse_location(tn_parser *p, const tn_hive_session *session, const char **typed) {
    const size_t at = p->token.at;
    const char *resolved;
    TN_TRY(tn_parse_text(p, "a path in quotes", typed));
    TN_TRY(tn_hive_check_is_filled(p, session, at, tn_bytes_of(*typed)));
    if (session->lacks_values || !session->is_checking || (**typed && !tn_path_is_uri(*typed)))
        return TN_OK;
    return tn_sql_locate(p->arena->cx, p->request, at,
                         tn_catalog_resolve_path(p->arena, *typed, &resolved));
}

tn_status tn_hive_skip_brackets(tn_parser *p) {
    TN_TRY(tn_parser_expect(p, "("));
    for (size_t open = 1; open; tn_parser_advance(p)) {
        if (p->token.kind == TN_TOKEN_END || p->token.kind == TN_TOKEN_BAD)
            return tn_parser_unexpected(p, "')'");
        open += tn_parser_sees(p, "(");
        open -= tn_parser_sees(p, ")");
    }
    return TN_OK;
}

tn_status tn_hive_parse_partition_value(tn_parser *p, const char **value) {
    if (tn_parser_accept(p, "date") || tn_parser_accept(p, "timestamp") ||
        p->token.kind == TN_TOKEN_STRING)
        return tn_parse_text(p, "a string literal", value);
    if (tn_parser_accept(p, "null")) {
        *value = "";
        return TN_OK;
    }
    if (tn_parser_sees(p, "true") || tn_parser_sees(p, "false") ||
        (p->token.kind == TN_TOKEN_WORD && tn_hive_find_variable(p->token.text).size))
        return tn_parse_keyword(p, value);
    const char *sign = tn_parser_accept(p, "-") ? "-" : "";
    if (p->token.kind != TN_TOKEN_NUMBER)
        return tn_parser_unexpected(p, "a number or a string literal");
    tn_bytes number = p->token.text;
    while (number.data[number.size - 1] > '9') /* the suffix of its type */
        number.size--;
    *value = tn_arena_printf(p->arena, "%s%.*s", sign, TN_SPLAT(number));
    tn_parser_advance(p);
    return tn_check(p->arena->cx);
}

tn_status tn_hive_parse_partition_spec(tn_parser *p, tn_hive_partition_spec *spec) {
    *spec = (tn_hive_partition_spec){0};
    if (!tn_parser_accept(p, "partition ("))
        return TN_OK;
    do {
        tn_name_syntax column;
        TN_TRY(tn_parse_word(p, &column));
        tn_hive_partition_key key = {.column = column.text, .at = column.at};
        if (tn_parser_accept(p, "=") || tn_parser_accept(p, "=="))
            TN_TRY(tn_hive_parse_partition_value(p, &key.value));
        TN_APPEND(p->arena, spec->keys, spec->count, key);
    } while (tn_parser_accept(p, ","));
    return tn_parser_expect(p, ")");
}

static bool is_in_range(const tn_value *value, tn_type type) {
    const int64_t most = type.subtype == TN_INT8    ? INT8_MAX
                         : type.subtype == TN_INT16 ? INT16_MAX
                         : type.subtype == TN_INT32 ? INT32_MAX
                                                    : 0;
    return !most || (value->integer <= most && value->integer >= -most - 1);
}

/* Cuts a value to the length of its CHAR or VARCHAR, and pads a CHAR. */
static bool fit_text(tn_type type, tn_arena *arena, tn_bytes *value) {
    int size = 0, spare = type.precision;
    for (; value->data[size] && spare; spare--)
        while ((value->data[++size] & 0xC0) == 0x80)
            ;
    const char *fitted = tn_arena_printf(arena, "%.*s%*s", size, value->data,
                                         type.subtype == TN_CHAR ? spare : 0, "");
    if (fitted)
        *value = tn_bytes_of(fitted);
    return fitted != NULL;
}

bool tn_hive_normalize_value(const tn_catalog_column *column, tn_arena *arena, const char *typed,
                             tn_bytes *value) {
    const tn_bytes text =
        strcmp(typed, TN_DEFAULT_PARTITION) == 0 ? tn_bytes_of("") : tn_bytes_of(typed);
    *value = (tn_bytes){tn_arena_copy(arena, text), text.size};
    if (value->data && text.size &&
        (column->type.subtype == TN_CHAR || column->type.subtype == TN_VARCHAR))
        return fit_text(column->type, arena, value);
    if (!value->data || !text.size || !tn_kind_is_scalar(column->type.kind))
        return value->data != NULL;
    const tn_value string = tn_value_of_bytes(TN_STRING, *value);
    tn_value cast;
    if (!tn_value_cast(&string, column->type, arena, &cast) || !is_in_range(&cast, column->type) ||
        (column->type.kind == TN_INTEGER && strchr(typed, '.')))
        return false;
    if (!tn_kind_is_number(cast.kind) && cast.kind != TN_DATE && cast.kind != TN_BOOLEAN &&
        cast.kind != TN_LOCAL_TIMESTAMP)
        return true;
    char *room = tn_arena_zeroed(arena, TN_SCALAR_ROOM + 1, 1);
    if (!room)
        return false;
    *value = (tn_bytes){room, (size_t)(tn_hive_format_scalar(&cast, column->type, room) - room)};
    if (column->type.kind == TN_DECIMAL && memchr(room, '.', value->size)) {
        while (room[value->size - 1] == '0')
            value->size--;
        value->size -= room[value->size - 1] == '.';
    }
    room[value->size] = '\0';
    return true;
}

tn_status tn_hive_partition_spec_values(const tn_hive_partition_spec *spec,
                                        const tn_catalog_table *table, tn_arena *arena,
                                        tn_bytes **values) {
    const tn_catalog_columns *columns = &table->partition_columns;
    TN_NEW(*values, arena, columns->count);
    for (const tn_hive_partition_key *key = spec->keys; key < spec->keys + spec->count; key++) {
        const size_t place = tn_catalog_columns_find(columns, key->column);
        if (place == SIZE_MAX)
            return tn_invalid(arena->cx, "%s is not a partition column of %s.%s",
                              tn_show(tn_bytes_of(key->column)).text, table->database, table->name);
        if ((*values)[place].data)
            return tn_invalid(arena->cx, "the partition column %s is named twice", key->column);
        if (key->value &&
            !tn_hive_normalize_value(&columns->items[place], arena, key->value, &(*values)[place]))
            return tn_invalid(arena->cx, "%s is not a value of the partition column %s, of type %s",
                              tn_show(tn_bytes_of(key->value)).text, key->column,
                              columns->items[place].type_name);
    }
    return TN_OK;
}

tn_status tn_hive_declare_column(tn_arena *arena, const char *name, tn_type type,
                                 tn_catalog_column *column) {
    return tn_catalog_column_of_type(arena, name, type, column);
}
