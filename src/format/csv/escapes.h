/* Files that write a quote inside quotes as `\"`, as Spark and MySQL do. */
#pragma once

#include "format/read_options.h"
#include "io/source.h"

/* Replaces `*source` with one that doubles such quotes instead, if the options name an `escape`. */
TN_MUST_USE tn_status tn_csv_respell_escapes(tn_arena *arena, const tn_read_options *options,
                                             tn_source **source);
