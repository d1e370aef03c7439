/* Pairs as Hadoop's TextOutputFormat writes them: the key, a tab, the value and LF. */
#pragma once

#include "format/writer.h"

/* Its batches are a key and a value, which need not be padded. A NULL is left out with its tab. */
tn_writer tn_lines_writer(void);
