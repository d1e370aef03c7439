/* PostgreSQL's types, and their form in a binary COPY. */
#pragma once

#include "format/database/driver.h"

/* Whether the type is one that has a form of its own here. */
bool tn_postgres_knows(unsigned oid);

/* Sets all but the name, from a type's OID and modifier. */
void tn_postgres_column(tn_result_column *column, unsigned oid, int modifier, bool is_array);
void tn_postgres_as_text(tn_result_column *column);

/* As JDBC gives them, char(n) keeps its padding and an array is the server's text. */
void tn_postgres_keep_form(tn_result_column *column, unsigned oid);

/* Appends the expression that selects it, given its number in the subquery `t`. */
void tn_postgres_put_selection(const tn_fetched *field, tn_buffer *sql);

/* The bytes that a row, or the trailer, is known to lack after `start`. 0 if it is whole. */
size_t tn_postgres_missing_bytes(tn_bytes start);

/* Sets the fetch's vectors from rows in its `wire`. Row i is the bytes from bounds[i] up to
 * bounds[i + 1]. */
TN_MUST_USE tn_status tn_postgres_decode(const tn_connection *c, const tn_fetch *fetch,
                                         const size_t *bounds, size_t rows);

void tn_postgres_put_type(tn_type type, bool is_key, tn_buffer *sql);
