/* Pairs as Hadoop's TextOutputFormat writes them: the key, a tab, the value and LF. */
#pragma once

#include "format/writer.h"

/* The bytes need not be padded. TN_NOTHING is left out with its tab. */
TN_MUST_USE tn_status tn_lines_add(tn_buffer *lines, tn_bytes key, tn_bytes value);

/* The same for batches of a key and a value. */
tn_writer tn_lines_writer(void);
