/* A table that is a path, alone or in a read function with its options. */
#include <strings.h>

#include "sql/parser.h"

static const struct {
    const char *name, *format;
} read_functions[] = {
    {"read_csv", "csv"},         {"read_csv_auto", "csv"},    {"read_json", "json"},
    {"read_json_auto", "json"},  {"read_ndjson", "json"},     {"read_avro", "avro"},
    {"read_parquet", "parquet"}, {"parquet_scan", "parquet"}, {"read_orc", "orc"},
    {"read_xlsx", "xlsx"},       {"read_db", NULL},
};

/* DuckDB's options for what tenon does in any case. NULL stands for any value. */
static const struct {
    const char *name, *value;
} needless[] = {
    {"hive_partitioning", "true"},   {"auto_detect", "true"}, {"all_varchar", NULL},
    {"compression", NULL},           {"format", "auto"},      {"format", "array"},
    {"format", "newline_delimited"},
};

/* As in DuckDB, 'data/orders.csv.gz' goes by the name `orders`. */
static const char *name_of_path(tn_arena *arena, const char *path) {
    size_t end = strlen(path);
    while (end && path[end - 1] == '/')
        end--;
    size_t start = end;
    while (start && path[start - 1] != '/')
        start--;
    return tn_arena_copy(arena, (tn_bytes){path + start, strcspn(path + start, "./")});
}

tn_status tn_parse_table_path(tn_parser *p, tn_from_syntax *from) {
    tn_read_options *options = &from->options;
    *options = p->request->options;
    const bool is_list = tn_parser_accept(p, "[");
    TN_TRY(tn_parse_path(p, &from->path));
    while (is_list && tn_parser_list_goes_on(p)) {
        const char *path;
        TN_TRY(tn_parse_path(p, &path));
        TN_APPEND(p->arena, options->more_paths, options->more_path_count, path);
    }
    if (is_list)
        TN_TRY(tn_parser_expect(p, "]"));
    options->address = (tn_input_address){TN_ADDRESS_SQL, is_list ? NULL : from->path};
    from->alias = name_of_path(p->arena, from->path);
    return from->alias ? TN_OK : TN_FAILED;
}

static const char *value_of(const tn_sql_option *option) {
    return option->value_count ? option->values[0] : "true";
}

static bool is_needless(const tn_sql_option *option) {
    const char *value = strcmp(value_of(option), "1") ? value_of(option) : "true";
    for (size_t i = 0; i < TN_COUNT(needless); i++)
        if (!strcmp(option->name, needless[i].name) &&
            (!needless[i].value || !strcasecmp(value, needless[i].value)))
            return true;
    return false;
}

/* A list replaces the one from the command line, whose items other tables share. */
static tn_status apply_read_option(tn_parser *p, const tn_sql_option *option,
                                   tn_read_options *options) {
    if (!strcmp(option->name, "nullstr"))
        options->nullstr_count = 0;
    else if (!strcmp(option->name, "names"))
        options->name_count = 0;
    else if (!strcmp(option->name, "types"))
        options->type_count = 0;
    if (!strcmp(option->name, "widths")) {
        options->widths = NULL;
        options->width_count = 0;
    }
    if (!option->is_list)
        return tn_read_options_set(options, p->arena, option->name, value_of(option));
    for (size_t i = 0; i < option->value_count; i++)
        TN_TRY(tn_read_options_add(options, p->arena, option->name, option->values[i]));
    return TN_OK;
}

/* KEY=VALUE, COLUMN.KEY=VALUE or "COLUMN.KEY"=VALUE. */
static tn_status parse_read_option(tn_parser *p, tn_sql_option *option) {
    tn_token first = p->token, second = tn_parser_peek(p);
    bool is_dotted = tn_token_is(&second, tn_bytes_of("."));
    if (!is_dotted && first.kind != TN_TOKEN_QUOTED_NAME)
        return tn_parse_option(p, option);
    if (first.kind != TN_TOKEN_QUOTED_NAME && first.kind != TN_TOKEN_WORD)
        return tn_parser_unexpected(p, "the name of an option or a column");
    const char *name = tn_token_unquote(&first, p->arena);
    if (!name)
        return TN_FAILED;
    if (is_dotted) {
        tn_parser_advance(p);
        tn_parser_advance(p);
    } else {
        p->token.kind = TN_TOKEN_WORD; /* so that it passes for the option's keyword */
    }
    TN_TRY(tn_parse_option(p, option));
    option->at = first.at;
    option->name = is_dotted ? tn_arena_printf(p->arena, "%s.%s", name, option->name) : name;
    return option->name ? TN_OK : TN_FAILED;
}

tn_status tn_parse_read_function(tn_parser *p, tn_from_syntax *from) {
    size_t found = 0;
    while (found < TN_COUNT(read_functions) && !tn_parser_accept(p, read_functions[found].name))
        found++;
    if (found == TN_COUNT(read_functions))
        return tn_parser_refuse(
            p, from->at,
            "the table function %s is not supported; there are read_csv, "
            "read_json, read_avro, read_parquet, read_orc, read_xlsx, read_db, unnest, range and "
            "generate_series",
            tn_show(p->token.text).text);
    TN_TRY(tn_parser_expect(p, "("));
    TN_TRY(tn_parse_table_path(p, from));
    if (read_functions[found].format)
        TN_TRY(
            tn_read_options_set(&from->options, p->arena, "format", read_functions[found].format));
    while (tn_parser_list_goes_on(p)) {
        tn_sql_option option;
        TN_TRY(parse_read_option(p, &option));
        from->options.address.name = NULL; /* advice adds to this call, and does not replace it */
        if (!strcmp(option.name, "filename"))
            TN_TRY(tn_option_as_switch(p, &option, &from->has_filename));
        else if (!is_needless(&option))
            TN_TRY(tn_sql_locate(p->arena->cx, p->request, option.at,
                                 apply_read_option(p, &option, &from->options)));
    }
    if (!read_functions[found].format && from->options.table) {
        const char *dot = strrchr(from->options.table, '.');
        from->alias = dot ? dot + 1 : from->options.table;
    }
    return tn_parser_expect(p, ")");
}
