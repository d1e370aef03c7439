/* Values in the form of a text COPY. */
#pragma once

#include "format/database/driver.h"

void tn_postgres_put_array(tn_bytes list, tn_buffer *text);

/* Appends a row of a text COPY. */
TN_MUST_USE tn_status tn_postgres_encode(const tn_value *row, size_t count, tn_buffer *out);
