#include "ops/functions/macros.h"

#include <stdlib.h>

#include "data/schema.h"
#include "ops/dialect.h"

enum { MOST_ARGUMENTS = 8 };

static tn_status call_by_name(tn_builder *b, const char *name, const tn_expr *const *arguments,
                              size_t count, const tn_expr **expr) {
    return *name == '.' ? tn_dialect_call(b, name + 1, arguments, count, expr)
                        : tn_expr_call(b, name, arguments, count, expr);
}

static tn_status expand(tn_call_draft *draft, const char **at, const tn_expr **expr) {
    tn_builder *b = draft->builder;
    const bool is_text = **at == '\'';
    const tn_bytes word = {*at + is_text, strcspn(*at + is_text, is_text ? "'" : "(,)")};
    *at = word.data + word.size + is_text;
    if (is_text)
        return tn_expr_literal(b, tn_value_of_bytes(TN_STRING, word), expr);
    if (*word.data == '$') {
        *expr = draft->arguments[word.data[1] - '1'];
        return TN_OK;
    }
    if (**at != '(')
        return tn_expr_literal(b, tn_value_of_integer(strtoll(word.data, NULL, 10)), expr);
    const char *name = tn_arena_copy(b->arena, word);
    if (!name)
        return TN_FAILED;
    if (!strncmp(*at, "($*)", 4)) {
        *at += 4;
        return call_by_name(b, name, draft->arguments, draft->call.count, expr);
    }
    const tn_expr *arguments[MOST_ARGUMENTS];
    size_t count = 0;
    while (*(*at)++ != ')')
        TN_TRY(expand(draft, at, &arguments[count++]));
    return call_by_name(b, name, arguments, count, expr);
}

tn_status tn_bind_definition(tn_call_draft *draft, const char *definition) {
    return expand(draft, &definition, &draft->instead);
}

tn_status tn_bind_macro(tn_call_draft *draft) {
    const char *at = draft->call.function->definition;
    for (size_t count = strcspn(draft->call.function->takes, "|");
         count < draft->call.count && strchr(at, ';'); count++)
        at = strchr(at, ';') + 1;
    return tn_bind_definition(draft, at);
}

/* list_aggregate(x, 'sum') is list_sum(x). */
static tn_status bind_list_aggregate(tn_call_draft *draft) {
    static const char *const known[] = {"sum",    "avg",   "min",  "max",       "count",
                                        "median", "first", "last", "string_agg"};
    const tn_value *given = &draft->arguments[1]->literal;
    for (size_t i = 0; i < TN_COUNT(known); i++)
        if (tn_same_name(tn_value_bytes(given), tn_bytes_of(known[i]))) {
            const char *name = tn_arena_printf(draft->builder->arena, "list_%s", known[i]);
            return name ? tn_expr_call(draft->builder, name, draft->arguments, 1, &draft->instead)
                        : TN_FAILED;
        }
    return tn_complain(draft->builder, "%.60s in list_aggregate is not supported; unnest the list",
                       tn_show(tn_value_bytes(given)).text);
}

const tn_function tn_macro_functions[] = {
    {"add", "aa", MEANS("+($*)")},
    {"subtract", "aa", MEANS("-($*)")},
    {"multiply", "aa", MEANS("*($*)")},
    {"divide", "aa", MEANS("div($*)")},
    {"fdiv", "aa", MEANS("floor(/($*))")},
    {"fmod", "aa", MEANS("pmod($*)")},
    {"cot", "d", MEANS("/(1,tan($1))")},
    {"isfinite", "d", MEANS("not(or(isnan($1),isinf($1)))")},
    {"even", "d", MEANS("*(*(ceil(/(abs($1),2)),2),sign($1))")},
    {"isnull", "a", MEANS("is null($1)")},
    {"isnotnull", "a", MEANS("not(is null($1))")},

    {"bit_length", "a", MEANS("*(strlen($1),8)")},
    {"ord", "t", MEANS("unicode($1)")},
    {"space", "i", MEANS("repeat(' ',$1)")},
    {"like_escape", "ttt", MEANS("like($*)")},
    {"ilike_escape", "ttt", MEANS("ilike($*)")},
    {"parse_filename", "t", MEANS("regexp_extract($1,'[^/\\\\]*$')")},
    {"string_to_array", "tt", MEANS("string_split($*)"), .alias = "split"},
    {"str_split_regex", "tc|c", MEANS("string_split_regex($*)")},

    {"century", "m", MEANS("div(+(year($1),99),100)")},
    {"decade", "m", MEANS("div(year($1),10)")},
    {"millennium", "m", MEANS("div(+(year($1),999),1000)")},
    {"yearweek", "m", MEANS("+(*(isoyear($1),100),week($1))")},
    {"days_in_month", "m", MEANS("day(last_day($1))")},
    {"millisecond", "a", MEANS("date_part('millisecond',$1)")},
    {"microsecond", "a", MEANS("date_part('microsecond',$1)")},
    {"from_utc_timestamp", "mc", MEANS("timezone($2,to_timestamp(epoch($1)))")},

    {"json_extract_path", "aa", MEANS("json_extract($*)"), .alias = "json_extract_path_text"},
    {"json_quote", "a", MEANS("to_json($1)"), .alias = "row_to_json"},

    {"list_pack", "|a*", MEANS("list_value($*)")},
    {"list_cat", "a*", MEANS("list_concat($*)"), .alias = "array_cat"},
    {"list_element", "aa", MEANS("list_extract($*)")},
    {"list_indexof", "aa", MEANS("list_position($*)"), .alias = "array_indexof"},
    {"list_first", "a", MEANS("list_extract($1,1)")},
    {"list_last", "a", MEANS("list_extract($1,-1)")},
    {"list_unique", "a", MEANS("length(list_distinct($1))"), .alias = "array_unique"},
    {"array_pop_back", "a", MEANS("list_slice($1,1,-2)")},
    {"array_pop_front", "a", MEANS("list_slice($1,2,-1)")},
    {"list_has_any", "aa", MEANS(">(length(list_intersect($*)),0)"), .alias = "array_has_any"},
    {"list_has_all", "aa", MEANS("=(length(list_intersect($*)),list_unique($2))"),
     .alias = "array_has_all"},
    {"list_aggregate", "ac", .bind = bind_list_aggregate, .alias = "list_aggr"},
    {"list_string_agg", "a", MEANS("case(>(list_count($1),0),array_to_string($1,','))")},
    {"list_median", "a", MEANS("middle item(list_sort($1),list_count($1))")},
    {"middle item", "ai",
     MEANS("/(+(list_extract($1,div(+($2,1),2)),list_extract($1,+(div($2,2),1))),2)")},
    {"sort nulls first", "a", MEANS("list_sort($1,'asc','nulls first')")},
    {"reverse sort nulls first", "a", MEANS("list_sort($1,'desc','nulls first')")},
    {"list subscripts", "a", MEANS("generate_series(1,cardinality($1))")},
    {"contained in", "aa", MEANS("list_has_all($2,$1)")},
    {"in list", "aa", MEANS("contains($2,$1)")},
    {"size", "a", MEANS("cardinality($1)")},
    {"sort_array", "a", MEANS("list_sort($1)")},
    {"map_contains_value", "aa", MEANS("list_has(map_values($1),$2)")},
    {0},
};
