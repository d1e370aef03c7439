/* The parsers of the statements that write no rows. */
#pragma once

#include "hive/statement.h"

/* Takes any statement, to the end of the text. */
TN_MUST_USE tn_status tn_hive_parse_statement(tn_parser *p, tn_hive_session *session,
                                              tn_hive_statement **statement);

/* Points `self` at a new struct whose first member, `base`, is the statement. */
#define TN_NEW_STATEMENT(self, p, statement, function)                                             \
    do {                                                                                           \
        TN_NEW(self, (p)->arena, 1);                                                               \
        (self)->base.run = (function);                                                             \
        *(statement) = &(self)->base;                                                              \
    } while (0)

/* Takes the rest of a statement that would only tune Hive, and so does nothing. */
tn_hive_parser tn_hive_parse_ignored;

tn_hive_parser tn_hive_parse_select; /* query.c */
tn_hive_parser tn_hive_parse_create_database, tn_hive_parse_alter_database, tn_hive_parse_use;
tn_hive_parser tn_hive_parse_create_table, tn_hive_parse_view; /* CREATE or ALTER VIEW */
tn_hive_parser tn_hive_parse_drop_database, tn_hive_parse_drop_table, tn_hive_parse_truncate;
tn_hive_parser tn_hive_parse_alter_table, tn_hive_parse_msck, tn_hive_parse_analyze;
tn_hive_parser tn_hive_parse_show, tn_hive_parse_show_create, tn_hive_parse_describe;
tn_hive_parser tn_hive_parse_set, tn_hive_parse_reset, tn_hive_parse_time_zone;
tn_hive_parser tn_hive_parse_resources, tn_hive_parse_macro, tn_hive_parse_function;
tn_hive_parser tn_hive_parse_shell, tn_hive_parse_source, tn_hive_parse_exit, tn_hive_parse_dfs;

/* Takes the rest of a command, which is not cut into tokens, without comments or surrounding
 * whitespace. */
TN_MUST_USE tn_status tn_hive_parse_rest(tn_parser *p, bool has_comments, char **text);

/* The same as words, in which quotes group if `has_quotes`. A NULL follows the last. */
TN_MUST_USE tn_status tn_hive_parse_words(tn_parser *p, bool has_quotes, char ***words,
                                          size_t *count);

/* Gives a new session the variables and the settings of its request. */
TN_MUST_USE tn_status tn_hive_take_settings(tn_hive_session *session);

/* An empty buffer that is released with `arena`, for tn_hive_print. With hive.cli.print.header it
 * starts with the line `header`, unless that is NULL. */
TN_MUST_USE tn_status tn_hive_begin_listing(const tn_hive_session *session, tn_arena *arena,
                                            const char *header, tn_buffer **out);
TN_MUST_USE tn_status tn_hive_print(const tn_hive_session *session, const tn_buffer *text);
