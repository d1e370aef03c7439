/* `tenon schema --c`: C types for an Avro schema, and the tables that describe them. */
#pragma once

#include "base/arena.h"

/* Prints to standard output, and only if it succeeds. */
TN_MUST_USE tn_status tn_print_c_header(tn_arena *arena, const char *path, const char *prefix);
