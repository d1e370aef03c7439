/* FROM: paths, named tables, subqueries and joins. */
#include "sql/hive/grammar.h"

static const struct {
    const char *phrase;
    tn_join_kind kind;
} joins[] = {
    {"join", TN_JOIN_INNER},       {"inner join", TN_JOIN_INNER},
    {"left join", TN_JOIN_LEFT},   {"left outer join", TN_JOIN_LEFT},
    {"right join", TN_JOIN_RIGHT}, {"right outer join", TN_JOIN_RIGHT},
    {"full join", TN_JOIN_FULL},   {"full outer join", TN_JOIN_FULL},
    {"semi join", TN_JOIN_SEMI},   {"left semi join", TN_JOIN_SEMI},
    {"anti join", TN_JOIN_ANTI},   {"left anti join", TN_JOIN_ANTI},
};

static bool are_equal(const char *a, const char *b) {
    return a == b || (a && b && !strcmp(a, b));
}

/* Two tables of one database are two reads. */
static bool is_same_read(tn_sql_read a, tn_sql_read b) {
    return !strcmp(a.path, b.path) && (!a.options || !b.options ||
                                       (are_equal(a.options->table, b.options->table) &&
                                        are_equal(a.options->query, b.options->query)));
}

static tn_status note_read(tn_parser *p, tn_sql_read read) {
    tn_statement *statement = p->statement;
    for (size_t i = 0; i < statement->read_count; i++)
        if (is_same_read(statement->reads[i], read))
            return TN_OK;
    if (statement->read_count == TN_MOST_PATHS)
        return tn_parser_refuse(p, p->token.at, "a query can name at most %d paths", TN_MOST_PATHS);
    TN_APPEND(p->arena, statement->reads, statement->read_count, read);
    return TN_OK;
}

static tn_status note_reads(tn_parser *p, const tn_from_syntax *from) {
    TN_TRY(note_read(p, (tn_sql_read){from->path, &from->options}));
    for (size_t i = 0; i < from->options.more_path_count; i++)
        TN_TRY(note_read(p, (tn_sql_read){from->options.more_paths[i], &from->options}));
    return from->options.schema ? note_read(p, (tn_sql_read){.path = from->options.schema}) : TN_OK;
}

static tn_status use_named_query(tn_parser *p, const tn_named_query *named, tn_from_syntax *from) {
    from->kind = TN_FROM_QUERY;
    from->query = named->query;
    from->query->mentioned_at = from->at;
    from->columns = named->columns;
    if (!named->view)
        return TN_OK;
    p->statement->has_first_query |= named->view->has_first_query;
    tn_parser_fingerprint_apart(p, TN_PACK(named->view->fingerprint),
                                TN_PACK(named->view->text_fingerprint));
    for (size_t i = 0; i < named->view->read_count; i++)
        TN_TRY(note_read(p, named->view->reads[i]));
    return TN_OK;
}

static tn_status refuse_table(tn_parser *p, tn_name_syntax name) {
    tn_schema known = {0};
    for (const tn_named_query *named = p->named; named; named = named->earlier)
        TN_TRY(tn_schema_add(&known, p->arena, (tn_column){.name = named->name}));
    for (size_t i = 0; i < p->request->table_count; i++)
        TN_TRY(tn_schema_add(&known, p->arena, (tn_column){.name = p->request->tables[i].name}));
    return tn_parser_refuse(
        p, name.at, "there is no table %s (a path goes in single quotes, or in -t NAME=PATH)%s%s",
        tn_show(tn_bytes_of(name.text)).text, known.count ? "; " : "",
        known.count ? tn_schema_suggest(&known, name.text).text : "");
}

tn_status tn_parse_table_name(tn_parser *p, const char **database, const char **name) {
    const tn_token next = tn_parser_peek(p);
    tn_name_syntax first = {0}, last;
    if (tn_token_is(&next, tn_bytes_of("."))) {
        TN_TRY(tn_parse_word(p, &first));
        tn_parser_advance(p);
    }
    TN_TRY(first.text ? tn_parse_word(p, &last) : tn_parse_name(p, "a table", &last));
    const char *dot = first.text ? NULL : strchr(last.text, '.'); /* as in `database.name` */
    *database = dot ? tn_arena_copy(p->arena, (tn_bytes){last.text, (size_t)(dot - last.text)})
                    : first.text;
    *name = dot ? dot + 1 : last.text;
    return tn_check(p->arena->cx);
}

static const tn_named_query *find_named_query(const tn_parser *p, const char *name) {
    const tn_named_query *named = p->named;
    while (named && !tn_same_name(tn_bytes_of(named->name), tn_bytes_of(name)))
        named = named->earlier;
    return named;
}

static tn_status parse_catalog_table(tn_parser *p, tn_from_syntax *from) {
    TN_TRY(tn_parse_table_name(p, &from->database, &from->path));
    from->alias = from->path;
    const tn_named_query *named = from->database ? NULL : find_named_query(p, from->path);
    from->kind = TN_FROM_CATALOG;
    from->database = from->database ? from->database : p->database;
    return named ? use_named_query(p, named, from) : TN_OK;
}

static tn_status parse_named_table(tn_parser *p, tn_from_syntax *from) {
    tn_name_syntax name;
    TN_TRY(tn_parse_name(p, "a table", &name));
    if (tn_parser_sees(p, "."))
        return tn_parser_refuse(p, name.at,
                                "a table's name with a dot is not supported; a path goes in single "
                                "quotes");
    from->alias = name.text;
    const tn_named_query *named = find_named_query(p, name.text);
    if (named)
        return use_named_query(p, named, from);
    for (size_t i = 0; i < p->request->table_count; i++) {
        const tn_sql_table *table = &p->request->tables[i];
        if (tn_same_name(tn_bytes_of(table->name), tn_bytes_of(name.text))) {
            from->path = table->path;
            from->options = table->options;
            return TN_OK;
        }
    }
    return refuse_table(p, name);
}

static tn_status parse_alias(tn_parser *p, tn_from_syntax *from) {
    if (!tn_parser_accept(p, "as") && (!tn_parser_sees_name(p) || tn_parser_sees_transform(p)))
        return TN_OK;
    tn_name_syntax alias;
    TN_TRY(tn_parse_name(p, "a name for the table", &alias));
    from->alias = alias.text;
    from->has_own_alias = true;
    if (!tn_parser_sees(p, "("))
        return TN_OK;
    from->columns = (tn_name_list){0};
    return tn_parse_names_in_brackets(p, &from->columns);
}

static bool sees_table_function(const tn_parser *p) {
    return tn_parser_sees(p, "unnest (") || tn_parser_sees(p, "range (") ||
           tn_parser_sees(p, "generate_series (");
}

static tn_status parse_table_function(tn_parser *p, tn_from_syntax *from) {
    from->kind = TN_FROM_FUNCTION;
    TN_TRY(tn_parse_operand(p, &from->function));
    if (from->function->kind != TN_SYNTAX_CALL || from->function->over ||
        !(tn_syntax_is_call(from->function, "unnest") ||
          tn_syntax_is_call(from->function, "range") ||
          tn_syntax_is_call(from->function, "generate_series")))
        return tn_parser_refuse(p, from->function->at, "this cannot follow a table function");
    from->alias = from->function->text;
    from->has_ordinality = tn_parser_accept(p, "with ordinality");
    return TN_OK;
}

static tn_status parse_source(tn_parser *p, tn_from_syntax *from) {
    if (tn_parser_is_hive(p) && !tn_parser_sees(p, "(") && !tn_parser_sees(p, "values ("))
        return parse_catalog_table(p, from);
    tn_parser ahead = *p;
    ahead.token = tn_parser_peek(p);
    if (tn_parser_sees(p, "lateral") && sees_table_function(&ahead))
        tn_parser_advance(p);
    if (sees_table_function(p))
        return parse_table_function(p, from);
    if (tn_parser_sees(p, "(") || tn_parser_sees(p, "values (")) {
        from->kind = TN_FROM_QUERY;
        return tn_parser_sees(p, "(") ? tn_parse_query_in_brackets(p, &from->query)
                                      : tn_parse_values(p, &from->query);
    }
    if (p->token.kind == TN_TOKEN_STRING || p->token.kind == TN_TOKEN_PARAMETER ||
        tn_parser_sees(p, "["))
        return tn_parse_table_path(p, from);
    if (tn_parser_sees_name(p) && tn_parser_sees(&ahead, "("))
        return tn_parse_read_function(p, from);
    return parse_named_table(p, from);
}

/* Makes a table of its own, which can have an alias, of all the columns of `*from`. */
static tn_status wrap_in_query(tn_parser *p, tn_from_syntax **from) {
    tn_query_syntax *query;
    TN_TRY(tn_query_of_table(p, *from, &query));
    TN_NEW(*from, p->arena, 1);
    **from = (tn_from_syntax){.kind = TN_FROM_QUERY, .at = query->at, .query = query};
    return TN_OK;
}

static tn_status parse_joins_in_brackets(tn_parser *p, tn_from_syntax **table) {
    TN_TRY(tn_parser_check_depth(p, p->depth++, p->token.at));
    tn_parser_advance(p);
    TN_TRY(tn_parse_from(p, table));
    p->depth--;
    TN_TRY(tn_parser_expect(p, ")"));
    const bool is_table =
        tn_parser_sees(p, "as") || tn_parser_sees_name(p) || tn_parser_sees(p, "tablesample");
    return is_table ? wrap_in_query(p, table) : TN_OK;
}

/* Hive has TABLESAMPLE before the alias, and DuckDB after it. */
static tn_status parse_tablesample(tn_parser *p, tn_from_syntax *from) {
    if (from->sample || !tn_parser_accept(p, "tablesample"))
        return TN_OK;
    return tn_parser_is_hive(p) ? tn_parse_hive_sample(p, from) : tn_parse_sample(p, &from->sample);
}

tn_status tn_parse_table(tn_parser *p, tn_from_syntax **table) {
    const char *prefix = NULL;
    if (tn_parser_sees(p, "lateral (")) /* any subquery may use the tables to its left */
        tn_parser_advance(p);
    if (tn_parser_is_hive(p) &&
        (tn_parser_sees(p, "table ( values") || tn_parser_sees(p, "lateral table ( values")))
        (void)(tn_parser_accept(p, "table") || tn_parser_accept(p, "lateral table"));
    if (tn_parser_sees(p, "rows from ("))
        return tn_parser_lacks(p, p->token.at, "ROWS FROM");
    TN_TRY(tn_parse_prefix_alias(p, &prefix));
    if (tn_parser_sees(p, "(") && !tn_parser_sees_query_in_brackets(p)) {
        TN_TRY(parse_joins_in_brackets(p, table));
    } else {
        TN_NEW(*table, p->arena, 1);
        (*table)->at = p->token.at;
        TN_TRY(parse_source(p, *table));
        if ((*table)->kind == TN_FROM_PATH)
            TN_TRY(note_reads(p, *table));
    }
    if (prefix) {
        (*table)->alias = prefix;
        (*table)->has_own_alias = true;
    }
    TN_TRY(parse_tablesample(p, *table));
    TN_TRY(parse_alias(p, *table));
    TN_TRY(parse_tablesample(p, *table));
    while (tn_parser_sees_pivot_clause(p)) {
        TN_TRY(tn_parse_pivot_clause(p, table));
        TN_TRY(parse_alias(p, *table));
    }
    return tn_parser_is_hive(p) ? tn_parse_lateral_views(p, table) : TN_OK;
}

tn_status tn_from_add_join(tn_parser *p, size_t at, tn_join_kind kind, tn_from_syntax *right,
                           tn_from_syntax **from) {
    tn_from_syntax *left = *from;
    TN_NEW(*from, p->arena, 1);
    **from = (tn_from_syntax){.kind = TN_FROM_JOIN,
                              .at = at,
                              .join = kind,
                              .left = left,
                              .right = right,
                              .depth = tn_max(left->depth, right->depth) + 1};
    return tn_parser_check_depth(p, (*from)->depth, at);
}

/* Hive takes it for a cross join, but more often the condition was forgotten. */
static tn_status refuse_bare_join(tn_parser *p) {
    if (p->token.kind != TN_TOKEN_END && !tn_parser_sees(p, "where") &&
        !tn_parser_sees(p, "join") && !tn_parser_sees(p, ")") && !tn_parser_sees(p, ";"))
        return tn_parser_unexpected(p, "ON or USING");
    return tn_parser_refuse(p, p->taken_end,
                            "a JOIN without ON or USING is not supported; for every pair, write "
                            "CROSS JOIN");
}

static tn_status parse_joins(tn_parser *p, tn_from_syntax **from) {
    TN_TRY(tn_parse_table(p, from));
    for (;;) {
        size_t at = p->token.at, found = 0;
        const bool is_natural = tn_parser_accept(p, "natural");
        const bool is_asof = !is_natural && tn_parser_accept(p, "asof");
        bool is_cross = !is_natural && !is_asof &&
                        (tn_parser_accept(p, "cross join") ||
                         (tn_parser_is_hive(p) && tn_parser_accept(p, ",")));
        while (!is_cross && found < TN_COUNT(joins) && !tn_parser_accept(p, joins[found].phrase))
            found++;
        if (found == TN_COUNT(joins))
            return is_natural || is_asof ? tn_parser_unexpected(p, "JOIN") : TN_OK;
        if (is_asof && tn_join_keeps_unmatched(joins[found].kind, 1))
            return tn_parser_refuse(
                p, at,
                "this kind of ASOF JOIN is not supported; write ASOF JOIN or ASOF LEFT JOIN");
        tn_from_syntax *right;
        TN_TRY(tn_parse_table(p, &right));
        TN_TRY(tn_from_add_join(p, at, joins[found].kind, right, from));
        (*from)->is_natural = is_natural;
        (*from)->is_asof = is_asof;
        if ((is_cross && !tn_parser_is_hive(p)) || is_natural)
            continue;
        if (tn_parser_accept(p, "on"))
            TN_TRY(tn_parse_expression(p, &(*from)->on));
        else if (!tn_parser_sees(p, "using sample") && tn_parser_accept(p, "using"))
            TN_TRY(tn_parse_names_in_brackets(p, &(*from)->using));
        else if (!tn_parser_is_hive(p))
            return refuse_bare_join(p);
    }
}

tn_status tn_parse_from(tn_parser *p, tn_from_syntax **from) {
    TN_TRY(parse_joins(p, from));
    while (tn_parser_list_goes_on(p)) {
        tn_from_syntax *right;
        TN_TRY(parse_joins(p, &right));
        TN_TRY(tn_from_add_join(p, right->at, TN_JOIN_INNER, right, from));
    }
    return TN_OK;
}

tn_status tn_query_of_table(tn_parser *p, tn_from_syntax *table, tn_query_syntax **query) {
    tn_select_syntax *select;
    TN_NEW(select, p->arena, 1);
    TN_NEW(*query, p->arena, 1);
    **query = (tn_query_syntax){.at = table->at, .select = select};
    select->from = table;
    return tn_select_add_star(p, select);
}

tn_status tn_parse_table_as_query(tn_parser *p, tn_query_syntax **query) {
    tn_from_syntax *table;
    TN_TRY(tn_parse_table(p, &table));
    return tn_query_of_table(p, table, query);
}
