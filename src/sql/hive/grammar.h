/* The parts of HiveQL's grammar that SQL lacks, as the common parser calls them. */
#pragma once

#include "sql/hiveql.h"

/* ---- parse_words.c ---- */

/* Whether the word in hand cannot be a name. */
bool tn_hive_sees_reserved(const tn_parser *p);

TN_MUST_USE tn_status tn_parse_hive_type(tn_parser *p, tn_type *type);

/* The fields of a STRUCT, without the brackets round them. Hive writes `name: type COMMENT 'x'`. */
TN_MUST_USE tn_status tn_parse_struct_fields(tn_parser *p, tn_type *type);

/* ---- parse_operands.c ---- */

/* An operand that starts with a name, a number or a string. */
TN_MUST_USE tn_status tn_parse_hive_operand(tn_parser *p, tn_syntax **syntax);

/* An expression, or a star that stands for all its columns. */
TN_MUST_USE tn_status tn_parse_hive_argument(tn_parser *p, tn_syntax *call);

/* Takes `ANY (pattern, ...)` or `ALL (...)`. `like` is the call, which has its left side. */
TN_MUST_USE tn_status tn_parse_like_list(tn_parser *p, tn_syntax *like);

/* ---- parse_macros.c ---- */

/* Replaces a call with the body of a macro, whose `definition` is `(name type, ...) body`. */
TN_MUST_USE tn_status tn_expand_macro(tn_parser *p, const char *definition, tn_syntax **call);

/* ---- parse_clauses.c ---- */

/* Takes what follows TABLESAMPLE. */
TN_MUST_USE tn_status tn_parse_hive_sample(tn_parser *p, tn_from_syntax *from);

/* Takes any number of LATERAL VIEWs, and joins each to `*from`. */
TN_MUST_USE tn_status tn_parse_lateral_views(tn_parser *p, tn_from_syntax **from);

/* Takes a regular expression of column names as a star, if one comes next. Otherwise NULL. */
TN_MUST_USE tn_status tn_parse_column_pattern(tn_parser *p, tn_syntax **star);

/* If the expression that was just taken is a table function, takes its aliases. Its arguments
 * become the SELECT's items, and `*is_generator` is set. */
TN_MUST_USE tn_status tn_parse_generator(tn_parser *p, tn_syntax *value, tn_select_syntax *select,
                                         bool *is_generator);

/* If the query's SELECT has a generator, replaces it with the query of what that makes. */
TN_MUST_USE tn_status tn_wrap_generator(tn_parser *p, tn_query_syntax **query);

/* Takes CLUSTER BY, or DISTRIBUTE BY and SORT BY, whichever come next. */
TN_MUST_USE tn_status tn_parse_distribution(tn_parser *p, tn_order_list *order);

/* Whether a bracket comes next that holds all the keys of an ORDER BY. */
bool tn_parser_sees_keys_in_brackets(const tn_parser *p);

/* ---- parse_transform.c ---- */

/* MAP, REDUCE or SELECT TRANSFORM. */
bool tn_parser_sees_transform(const tn_parser *p);
TN_MUST_USE tn_status tn_parse_transform(tn_parser *p, tn_select_syntax *select);
