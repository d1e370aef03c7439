/* The parser's internal interface. The parser uses recursive descent, with one token of
 * look-ahead. */
#pragma once

#include "sql/lexer.h"
#include "sql/syntax.h"

/* A query that FROM can name: a view, or a part of WITH. */
typedef struct tn_named_query {
    const struct tn_named_query *earlier;
    size_t count; /* of this and the earlier ones */
    const char *name;
    tn_name_list columns;
    tn_query_syntax *query;
    const tn_statement *view; /* what it reads, and its fingerprint; NULL for a part of WITH */
} tn_named_query;

/* Something that a text needs and tenon lacks. */
typedef struct tn_lack {
    size_t at;
    const char *message;
} tn_lack;

typedef struct tn_lacks {
    tn_lack *items;
    size_t count;
} tn_lacks;

typedef struct tn_parser {
    tn_arena *arena;
    const tn_sql_request *request;
    const char *home; /* for `~/`; may be NULL */
    tn_token token;
    size_t taken_end;   /* of the token before */
    size_t taken_at[3]; /* of the latest tokens before, for unsupported.c */
    size_t depth;
    const tn_named_query *named; /* in scope, the latest first */
    tn_statement *statement;
    int64_t now; /* 0 until the script asks for the time */
    bool in_output_path;
    const char *database; /* of the tables that name none; NULL for the current one */
    tn_lacks *lacks; /* if set, tn_parser_note_lack adds to it; the syntax must then not be bound */
} tn_parser;

/* Starts at byte `at` of the request's text, with an empty `statement`. */
TN_MUST_USE tn_status tn_parser_init(tn_parser *p, tn_arena *arena, const tn_sql_request *request,
                                     size_t at);

static inline bool tn_parser_is_hive(const tn_parser *p) {
    return p->request->is_hive;
}

/* Refuses an unsupported construct that the parser can skip, or adds it to `lacks` if that is
 * set. */
TN_PRINTF(3)
TN_MUST_USE tn_status tn_parser_note_lack(tn_parser *p, size_t at, const char *format, ...);

#define tn_parser_refuse(p, at, ...) tn_sql_refuse((p)->arena->cx, (p)->request, at, __VA_ARGS__)
#define tn_parser_lacks(p, at, what) tn_parser_refuse(p, at, "%s is not supported", what)

/* Fails at the current token, saying that `wanted` was expected. */
#define tn_parser_unexpected(p, wanted) (tn_parser_record_unexpected(p, wanted), TN_INVALID)
void tn_parser_record_unexpected(tn_parser *p, const char *wanted);

/* The name of the construct that the current token is part of, if tenon lacks it, and its place. */
const char *tn_unsupported_construct(const tn_parser *p, size_t *at);

/* Refuses the statement that comes next, if tenon lacks it. */
TN_MUST_USE tn_status tn_parser_check_statement(tn_parser *p);

tn_token tn_parser_peek(const tn_parser *p); /* the token after the one in hand */
void tn_parser_advance(tn_parser *p);
void tn_parser_fingerprint(tn_parser *p, const void *data, size_t size);

/* The same, with other bytes for its `text_fingerprint`. */
void tn_parser_fingerprint_apart(tn_parser *p, tn_bytes whole, tn_bytes text);

/* A phrase is keywords and symbols with a space between, such as "group by". */
bool tn_parser_sees(const tn_parser *p, const char *phrase);
bool tn_parser_accept(tn_parser *p, const char *phrase);
TN_MUST_USE tn_status tn_parser_expect(tn_parser *p, const char *phrase);

/* Whether a name comes next: one in quotes, or a word that is not reserved. */
bool tn_parser_sees_name(const tn_parser *p);

/* Whether a query comes next, after any number of opening brackets. */
bool tn_parser_sees_query(const tn_parser *p);

/* Whether a bracket comes next that holds a query and nothing else. */
bool tn_parser_sees_query_in_brackets(const tn_parser *p);

/* Whether a bracket comes next that holds a list of two items or more, and no query. */
bool tn_parser_sees_list_in_brackets(const tn_parser *p);

/* Takes the comma of a list, and says if an item follows: a list may end in a comma. */
bool tn_parser_list_goes_on(tn_parser *p);
bool tn_parser_sees_end_of_list(const tn_parser *p);

TN_MUST_USE tn_status tn_parser_check_depth(tn_parser *p, size_t depth, size_t at);

/* Takes any word, reserved or not, or a name in quotes. */
TN_MUST_USE tn_status tn_parse_word(tn_parser *p, tn_name_syntax *name);
TN_MUST_USE tn_status tn_parse_keyword(tn_parser *p, const char **lower_case);
TN_MUST_USE tn_status tn_parse_name(tn_parser *p, const char *wanted, tn_name_syntax *name);
TN_MUST_USE tn_status tn_parse_names_in_brackets(tn_parser *p, tn_name_list *names);

/* Replaces each `${name}` in the text of the token at `at`. */
TN_MUST_USE tn_status tn_parser_fill_parameters(tn_parser *p, size_t at, const char *typed,
                                                const char **text);

/* The value of the current token, if that is a parameter with a type; or else NULL. */
const tn_parameter *tn_parser_typed_parameter(const tn_parser *p);

/* Takes that token, as a literal. */
TN_MUST_USE tn_status tn_parse_typed_parameter(tn_parser *p, tn_syntax **syntax);

/* Takes the right side of `IN ${list}` or `IN (${list})`, if that comes next. */
TN_MUST_USE tn_status tn_parse_in_parameter(tn_parser *p, tn_syntax *call, bool *is_taken);

/* Warns of each parameter that the script never names. */
void tn_parser_note_unused_parameters(const tn_parser *p);

/* Whether a parameter's value is a number: 12 or -0.5, but not a code such as 007 or 1e3. */
bool tn_is_plain_numeral(const char *value);

/* Takes a string or a parameter. */
TN_MUST_USE tn_status tn_parse_text(tn_parser *p, const char *wanted, const char **text);

/* The same, with the home folder for a leading `~/`. */
TN_MUST_USE tn_status tn_parse_path(tn_parser *p, const char **path);

TN_MUST_USE tn_status tn_parse_option(tn_parser *p, tn_sql_option *option);
TN_MUST_USE tn_status tn_option_as_switch(tn_parser *p, const tn_sql_option *option, bool *is_on);

/* Takes read_csv(...) or the like. */
TN_MUST_USE tn_status tn_parse_read_function(tn_parser *p, tn_from_syntax *from);

/* Takes a path, which is then read with the request's options and goes by its file's name. */
TN_MUST_USE tn_status tn_parse_table_path(tn_parser *p, tn_from_syntax *from);

TN_MUST_USE tn_status tn_syntax_new(tn_parser *p, tn_syntax_kind kind, const char *text, size_t at,
                                    tn_syntax **syntax);
TN_MUST_USE tn_status tn_syntax_add(tn_parser *p, tn_syntax *call, tn_syntax *argument);

/* Makes `*operand` the first argument of a new call, which takes its place. */
TN_MUST_USE tn_status tn_syntax_wrap(tn_parser *p, const char *name, size_t at,
                                     tn_syntax **operand);

TN_MUST_USE tn_status tn_parse_expression(tn_parser *p, tn_syntax **syntax);
TN_MUST_USE tn_status tn_parse_concatenation(tn_parser *p, tn_syntax **syntax); /* stops at IN */
TN_MUST_USE tn_status tn_parse_operand(tn_parser *p, tn_syntax **syntax);
TN_MUST_USE tn_status tn_parse_dotted_name(tn_parser *p, tn_syntax **syntax);

/* `receiver` is the x of x.f(), which is the first argument, or else NULL. */
TN_MUST_USE tn_status tn_parse_call(tn_parser *p, tn_syntax *receiver, tn_syntax **syntax);

/* Microseconds since 1970. A script has one such time, which a cluster's tasks share. It is part of
 * the statement's fingerprint, in whole `unit`s, so that a stored result is not taken as current.
 */
int64_t tn_parser_read_clock(tn_parser *p, int64_t unit);

TN_MUST_USE tn_status tn_parse_expressions(tn_parser *p, tn_syntax_list *list);
TN_MUST_USE tn_status tn_parse_order(tn_parser *p, tn_order_list *order);

/* (query), EXISTS (query) or ARRAY (query). */
bool tn_parser_sees_subquery(const tn_parser *p);
TN_MUST_USE tn_status tn_parse_subquery(tn_parser *p, tn_syntax **syntax);

/* The right side of IN (query), or of a comparison with ANY or ALL. `*syntax` is the operator's
 * call, with its left side, which began at `start`. */
bool tn_parser_sees_quantified(const tn_parser *p, const char *name);
TN_MUST_USE tn_status tn_parse_quantified(tn_parser *p, size_t start, tn_syntax **syntax);

TN_MUST_USE tn_status tn_parse_type(tn_parser *p, tn_type *type);

/* Takes [...], ARRAY[...], {...}, struct_pack(...) or MAP {...}. */
TN_MUST_USE tn_status tn_parse_constructor(tn_parser *p, tn_syntax **syntax);

/* Takes the rest of `x[i]` or `x[i:j]`, whose bracket was at `at`. */
TN_MUST_USE tn_status tn_parse_subscript(tn_parser *p, size_t at, tn_syntax **syntax);

/* Parses an expression, and appends it to the arguments of `call`. */
TN_MUST_USE tn_status tn_parse_argument(tn_parser *p, tn_syntax *call);

bool tn_parser_sees_interval(const tn_parser *p);

/* Adds an INTERVAL of one unit to a call as two arguments, its count and its unit. */
TN_MUST_USE tn_status tn_parse_interval(tn_parser *p, bool is_subtracted, tn_syntax *call);

/* Adds the right side of a sum or a difference. An INTERVAL of one unit makes it a date_add. */
TN_MUST_USE tn_status tn_syntax_add_shift(tn_parser *p, tn_syntax *operand, bool is_subtracted,
                                          tn_syntax *call);

bool tn_parser_sees_star(const tn_parser *p);
TN_MUST_USE tn_status tn_parse_star(tn_parser *p, tn_syntax **syntax);
TN_MUST_USE tn_status tn_parse_columns(tn_parser *p, tn_syntax **syntax); /* [*]COLUMNS(...) */

/* Takes `name:`, DuckDB's alias before a value or a table, if that comes next. */
TN_MUST_USE tn_status tn_parse_prefix_alias(tn_parser *p, const char **alias);

TN_MUST_USE tn_status tn_parse_item(tn_parser *p, tn_select_syntax *select);

/* Takes `[AS] name` after a value, if that comes next. */
TN_MUST_USE tn_status tn_parse_item_alias(tn_parser *p, const char **alias);

/* PIVOT or UNPIVOT as a query, and as a clause that takes the place of the table before it. */
bool tn_parser_sees_pivot(const tn_parser *p);
bool tn_parser_sees_pivot_clause(const tn_parser *p);
TN_MUST_USE tn_status tn_parse_pivot(tn_parser *p, tn_query_syntax **query);
TN_MUST_USE tn_status tn_parse_pivot_clause(tn_parser *p, tn_from_syntax **table);

TN_MUST_USE tn_status tn_parse_sample(tn_parser *p, tn_sample **sample);
TN_MUST_USE tn_status tn_parse_values(tn_parser *p, tn_query_syntax **query);
TN_MUST_USE tn_status tn_parse_group_by(tn_parser *p, tn_select_syntax *select);
/* Each of these takes its part of the window syntax, if that comes next. */
void tn_parse_null_treatment(tn_parser *p, tn_syntax *call);
TN_MUST_USE tn_status tn_parse_over(tn_parser *p, tn_syntax *call);
TN_MUST_USE tn_status tn_parse_window_clause(tn_parser *p, tn_select_syntax *select);
bool tn_parser_sees_window_clause(const tn_parser *p);

TN_MUST_USE tn_status tn_parse_from(tn_parser *p, tn_from_syntax **from);
TN_MUST_USE tn_status tn_parse_query(tn_parser *p, tn_query_syntax **query);
TN_MUST_USE tn_status tn_parse_query_in_brackets(tn_parser *p, tn_query_syntax **query);

TN_MUST_USE tn_status tn_select_add_star(tn_parser *p, tn_select_syntax *select);

TN_MUST_USE tn_status tn_parse_table(tn_parser *p, tn_from_syntax **table);

/* Puts a join in the place of its left side. */
TN_MUST_USE tn_status tn_from_add_join(tn_parser *p, size_t at, tn_join_kind kind,
                                       tn_from_syntax *right, tn_from_syntax **from);
TN_MUST_USE tn_status tn_query_of_table(tn_parser *p, tn_from_syntax *table,
                                        tn_query_syntax **query);

/* Takes a table, as the query that selects all of it. */
TN_MUST_USE tn_status tn_parse_table_as_query(tn_parser *p, tn_query_syntax **query);

/* Takes `name [(columns)] AS query`, and brings it into scope. */
TN_MUST_USE tn_status tn_parse_named_query(tn_parser *p, const tn_statement *view,
                                           bool is_recursive);

/* Whether the brackets that come next hold a UNION, without which no query is recursive. */
bool tn_parser_sees_union_in_brackets(const tn_parser *p);

/* Takes the query of `named`, which is in scope inside it too. */
TN_MUST_USE tn_status tn_parse_recursive_query(tn_parser *p, tn_named_query *named);
