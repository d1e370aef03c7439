/* SELECT TRANSFORM (...) USING 'command', which may also be written with MAP or REDUCE. */
#include "sql/hive/grammar.h"

static tn_status set(tn_parser *p, tn_storage *storage, const char *key, const char *value) {
    return tn_storage_set(storage, p->arena, key, tn_bytes_of(value));
}

static tn_status parse_property(tn_parser *p, tn_storage *storage, const char *key) {
    const char *value;
    TN_TRY(tn_parse_text(p, "a string", &value));
    return set(p, storage, key, value);
}

tn_status tn_parse_delimiter(tn_parser *p, const char **key, const char **value) {
    static const char *const clauses[][2] = {
        {"fields terminated by", "field.delim"},
        {"escaped by", "escape.delim"},
        {"collection items terminated by", "collection.delim"},
        {"map keys terminated by", "mapkey.delim"},
        {"lines terminated by", "line.delim"},
        {"null defined as", "serialization.null.format"},
    };
    *key = NULL;
    for (size_t i = 0; i < TN_COUNT(clauses) && !*key; i++)
        *key = tn_parser_accept(p, clauses[i][0]) ? clauses[i][1] : NULL;
    if (!*key)
        return TN_OK;
    const bool is_typed_empty = p->token.text.size == strlen("''");
    TN_TRY(tn_parse_text(p, "a string literal", value));
    if (!**value && !is_typed_empty) /* a NUL, which a delimiter may give by its number */
        *value = "0";
    return TN_OK;
}

static tn_status parse_delimited(tn_parser *p, tn_storage *storage) {
    for (const char *key, *value;;) {
        TN_TRY(tn_parse_delimiter(p, &key, &value));
        if (!key)
            return TN_OK;
        TN_TRY(set(p, storage, key, value));
    }
}

static tn_status parse_serde(tn_parser *p, tn_storage *storage) {
    const size_t at = p->token.at;
    const char *name, *key;
    TN_TRY(tn_parse_text(p, "the name of a class in quotes", &name));
    if (!tn_storage_use_serde(storage, name) || storage->serde != TN_SERDE_LAZY_SIMPLE)
        TN_TRY(tn_parser_note_lack(
            p, at, "the SerDe %s is not supported in TRANSFORM; use ROW FORMAT DELIMITED",
            tn_show(tn_bytes_of(name)).text));
    if (!tn_parser_accept(p, "with serdeproperties ("))
        return TN_OK;
    do {
        TN_TRY(tn_parse_text(p, "the name of a property in quotes", &key));
        TN_TRY(tn_parser_expect(p, "="));
        TN_TRY(parse_property(p, storage, key));
    } while (tn_parser_accept(p, ","));
    return tn_parser_expect(p, ")");
}

/* `keyword` brings in the class that reads or writes the records. */
static tn_status parse_format(tn_parser *p, const char *keyword, tn_storage *storage) {
    if (tn_parser_accept(p, "row format delimited"))
        TN_TRY(parse_delimited(p, storage));
    else if (tn_parser_accept(p, "row format serde"))
        TN_TRY(parse_serde(p, storage));
    else
        TN_TRY(set(p, storage, "field.delim", "\t"));
    if (!tn_parser_accept(p, keyword))
        return TN_OK;
    const size_t at = p->token.at;
    const char *name;
    TN_TRY(tn_parse_text(p, "the name of a class in quotes", &name));
    if (tn_bytes_start_with(tn_bytes_of(name),
                            tn_bytes_of("org.apache.hadoop.hive.ql.exec.TextRecord")))
        return TN_OK;
    return tn_parser_note_lack(p, at, "the class %s is not supported; TRANSFORM exchanges lines",
                               tn_show(tn_bytes_of(name)).text);
}

static tn_status parse_results(tn_parser *p, tn_schema *results) {
    const bool has_brackets = tn_parser_accept(p, "(");
    do {
        tn_name_syntax name;
        tn_column column = {.type.kind = TN_STRING};
        TN_TRY(tn_parse_word(p, &name));
        column.name = name.text;
        if (tn_parser_sees_name(p))
            TN_TRY(tn_parse_type(p, &column.type));
        TN_TRY(tn_schema_add(results, p->arena, column));
    } while (tn_parser_accept(p, ","));
    return has_brackets ? tn_parser_expect(p, ")") : TN_OK;
}

static tn_status parse_values(tn_parser *p, tn_select_syntax *select) {
    const bool is_select = tn_parser_accept(p, "select");
    tn_parser_advance(p);
    const bool has_brackets = is_select || tn_parser_sees_list_in_brackets(p);
    if (has_brackets)
        TN_TRY(tn_parser_expect(p, "("));
    do {
        tn_item_syntax item = {0};
        TN_TRY((tn_parser_sees_star(p) ? tn_parse_star : tn_parse_expression)(p, &item.value));
        TN_APPEND(p->arena, select->items, select->item_count, item);
    } while (tn_parser_accept(p, ","));
    return has_brackets ? tn_parser_expect(p, ")") : TN_OK;
}

bool tn_parser_sees_transform(const tn_parser *p) {
    return tn_parser_is_hive(p) && (tn_parser_sees(p, "select transform (") ||
                                    tn_parser_sees(p, "map") || tn_parser_sees(p, "reduce"));
}

tn_status tn_parse_transform(tn_parser *p, tn_select_syntax *select) {
    tn_transform_syntax *transform;
    TN_NEW(transform, p->arena, 1);
    TN_NEW(select->generator, p->arena, 1);
    *select->generator =
        (tn_from_syntax){.kind = TN_FROM_GENERATOR, .at = p->token.at, .transform = transform};
    TN_TRY(parse_values(p, select));
    transform->reads_json = !tn_parser_sees(p, "row format");
    TN_TRY(parse_format(p, "recordwriter", &transform->input));
    TN_TRY(tn_parser_expect(p, "using"));
    TN_TRY(tn_parse_text(p, "a command in quotes", &transform->command));
    if (tn_parser_accept(p, "as")) {
        TN_TRY(parse_results(p, &transform->results));
    } else {
        static const char *const names[] = {"key", "value"};
        for (size_t i = 0; i < TN_COUNT(names); i++)
            TN_TRY(tn_schema_add(&transform->results, p->arena,
                                 (tn_column){.name = names[i], .type.kind = TN_STRING}));
        TN_TRY(set(p, &transform->output, "serialization.last.column.takes.rest", "true"));
    }
    return parse_format(p, "recordreader", &transform->output);
}
